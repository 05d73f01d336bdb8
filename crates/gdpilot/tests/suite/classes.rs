//! Looking up classes: the engine's, the scripts' and an extension's.

use serde_json::{Value, json};

use crate::support::{Sandbox, data};

const FOE: &str = "class_name Foe extends \"base.gd\"\n## Something that bites.\n\n## Hit points. More is harder.\n@export var health := 3\nfunc broken(:\n";

#[test]
fn the_engine_s_and_the_project_s_classes_are_documented() {
    let project = Sandbox::new(&[("foe.gd", FOE), ("base.gd", "extends Timer\nsignal died\n")]);
    let call = |tool: &str, args: Value| project.cli(&["call", tool, &args.to_string()]);
    let info = |args: Value| data(call("classdb_get_info", args));
    let search = |args: Value| {
        let found = data(call("classdb_search", args));
        Vec::from_iter(
            found["classes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|class| class["name"].as_str().unwrap().to_owned()),
        )
    };

    let timer = info(json!({ "class_name": "Timer" }));
    let names = |list: &Value| {
        Vec::from_iter(list.as_array().unwrap().iter().map(|member| member["name"].clone()))
    };
    let mut reflected =
        project.fresh_engine("return ClassDB.class_get_property_list('Timer', true)");
    reflected.as_array_mut().unwrap().sort_by_key(|property| property["name"].to_string());
    assert_eq!(names(&timer["properties"]), names(&reflected));
    assert_eq!(timer["enums"]["TimerProcessCallback"].as_array().unwrap().len(), 2);
    let wait = &info(json!({ "class_name": "Foe", "member": "wait_time" }))["properties"][0];
    assert_eq!((&wait["value"], &wait["defined_in"]), (&json!("1.0"), &json!("Timer")));
    assert!(wait["description"].as_str().unwrap().contains("**Note:**"), "{wait}");
    assert_eq!(
        info(json!({ "class_name": "@GDScript", "member": "preload" }))["methods"][0]["return_type"],
        "Resource"
    );
    let paged = info(
        json!({ "class_name": "Label", "sections": ["theme_items"], "limit": 2, "offset": 1 }),
    );
    assert_eq!((&paged["returned"], &paged["next_offset"]), (&json!(2), &json!(3)));

    let foe = info(json!({ "class_name": "Foe", "include_inherited": true }));
    assert_eq!(foe["inheritance_chain"], json!(["res://base.gd", "Timer", "Node", "Object"]));
    assert_eq!(
        (&foe["description"], &foe["properties"][0]["description"]),
        (&json!("Something that bites."), &json!("Hit points."))
    );
    assert_eq!(foe["signals"][0]["defined_in"], "res://base.gd");
    project.write("foe.gd", FOE.replace("bites", "stings"));
    assert_eq!(search(json!({ "text": "stings" })), ["Foe"]);
    assert_eq!(search(json!({ "base_class": "Timer" })), ["Foe", "Timer"]);
    assert_eq!(search(json!({ "text": "move_and_slide", "pattern": "3d" })), ["CharacterBody3D"]);
    assert!(!search(json!({ "base_class": "Shape2D" })).contains(&"Shape2D".into()));

    assert_eq!(
        call("classdb_get_info", json!({ "class_name": "Tiemr" }))["error"]["context"]["nearest"],
        "Timer"
    );
    assert_eq!(
        call("classdb_get_info", json!({ "class_name": "Timer", "member": "x" }))["error"]["code"],
        "NOT_FOUND"
    );
    assert_eq!(
        call("classdb_search", json!({ "base_class": "../x" }))["error"]["code"],
        "UNKNOWN_CLASS"
    );
    assert_eq!(data(project.cli(&["status"]))["editor"]["running"], false);
    assert_eq!(project.files().len(), 3);
}

#[cfg(target_os = "linux")]
#[test]
fn an_extension_s_classes_are_listed() {
    let manifest = "[configuration]\nentry_symbol = \"beacon_init\"\ncompatibility_minimum = \"4.4\"\n\
        [libraries]\nlinux = \"res://beacon.so\"\n";
    let mut project = Sandbox::new(&[
        ("beacon.c", include_str!("classes/beacon.c")),
        ("beacon.gdextension", manifest),
        ("lamp.gd", "class_name Lamp extends Beacon\n"),
    ]);
    let mut compiler = std::process::Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-o", "beacon.so", "beacon.c"]).current_dir(&project.root);
    assert!(compiler.status().unwrap().success());

    let beacon = project.ok("classdb_get_info", json!({ "class_name": "Beacon" }));
    assert_eq!([&beacon["source"], &beacon["parent"]], ["extension", "Node"]);
    assert_eq!(beacon["properties"], json!([{ "name": "range", "type": "float" }]));
    let times = json!([{ "name": "times", "type": "int" }]);
    assert_eq!(beacon["signals"], json!([{ "name": "flashed", "args": times }]));
    assert_eq!(beacon["enums"], json!({ "Mode": ["MODE_SLOW"] }));
    let value = project
        .fresh_engine("return str(ClassDB.class_get_integer_constant('Beacon', 'MODE_SLOW'))");
    assert_eq!(beacon["constants"][0]["value"], value);
    let flash = project.ok("classdb_get_info", json!({ "class_name": "Lamp", "member": "flash" }));
    let declared = json!({ "name": "flash", "args": times, "return_type": "void", "flags": ["static"], "defined_in": "Beacon" });
    assert_eq!(flash["methods"][0], declared);
    let found = project.ok("classdb_search", json!({ "text": "beacon" }));
    assert_eq!(
        [&found["classes"][0]["name"], &found["classes"][1]["name"]],
        ["Beacon", "BeaconPanel"]
    );
    project.fails(
        "classdb_get_info",
        json!({ "class_name": "Beacon", "member": "x" }),
        "NOT_FOUND",
    );
}
