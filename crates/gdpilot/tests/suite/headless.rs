//! What differs with no display, and that nothing else does.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, data, repository};

const TOOL: &str = "@tool\nextends Node\nfunc greet():\n\tprint(\"hello there\")\n";

fn scene(script: &str) -> String {
    format!(
        "[gd_scene format=3]\n\n[ext_resource type=\"Script\" path=\"{script}\" id=\"1\"]\n\n\
         [node name=\"Root\" type=\"Node\"]\nscript = ExtResource(\"1\")\n"
    )
}

#[test]
fn the_committed_table_is_current() {
    let committed = fs::read_to_string(repository().join("docs/headless-table.md")).unwrap();
    let current = Sandbox::new(&[]).program.run(&["reference", "--topic", "headless"]).stdout;
    assert!(committed == current, "run `cargo xtask docs`");
}

#[test]
fn each_guard_follows_the_handshake() {
    let mut sandbox = Sandbox::new(&[
        ("s.tscn", &scene("res://hidden/tool.gd")),
        ("hidden/.gdignore", ""),
        ("hidden/tool.gd", TOOL),
        ("old.gd", "extends Node\n\nvar a: int = \"text\"\n"),
        ("stats.gd", "class_name Stats\nconst LIVES = 3\n"),
        ("user.gd", "extends Node\nvar lives := Stats.LIVES\n"),
    ]);
    assert_eq!(data(sandbox.cli(&["status"]))["editor"]["headless"], Value::Null);
    sandbox.ok("editor_wait_for_idle", json!({}));
    assert_eq!(sandbox.ok("editor_wait_for_idle", json!({}))["was_scanning"], false);
    let is_headless = sandbox.ok("status", json!({}))["editor"]["headless"].as_bool().unwrap();

    let errors_after = |sandbox: &mut Sandbox, id: &Value| {
        let query = json!({ "level_filter": ["error"], "since_id": id });
        let page = sandbox.ok("editor_get_console", query);
        assert_eq!(page["headless_hint"].is_string(), is_headless);
        let entries = page["entries"].as_array().unwrap().iter();
        let placed = entries.filter(|entry| entry["file"].is_string());
        let mut places: Vec<_> =
            placed.map(|e| format!("{}:{}", e["file"].as_str().unwrap(), e["line"])).collect();
        places.sort();
        places.dedup();
        (places, page)
    };
    let (places, page) = errors_after(&mut sandbox, &json!(0));
    assert_eq!(places, ["res://old.gd:3"]);
    sandbox.write("new.gd", "extends Node\n\n\nfunc (\n");
    sandbox.write("stats.gd", "class_name Stats\n");
    let (places, page) = errors_after(&mut sandbox, &page["next_id"]);
    assert_eq!(places, ["res://new.gd:4", "res://user.gd:2"]);
    assert!(page["entries"].to_string().contains("Expected function name"), "{page:#}");
    assert_eq!(errors_after(&mut sandbox, &page["next_id"]).1["returned"], 0);
    sandbox.write("new.gd", "extends Node\nfunc (\n");
    sandbox.ok("editor_get_console", json!({ "clear_buffer": true }));
    assert_eq!(errors_after(&mut sandbox, &json!(0)).0, ["res://new.gd:2"]);
    sandbox.fails("editor_get_console", json!({ "source": "file" }), "LOG_UNAVAILABLE");

    let call = |method| json!({ "scene": "s.tscn", "node_path": ".", "method_name": method });
    sandbox.ok("node_call_method", call("greet"));
    let found = sandbox.ok("editor_get_console", json!({ "text_filter": "HELLO" }));
    assert_eq!(found["entries"][0]["message"], "hello there");
    assert_eq!(found["headless_hint"].is_string(), is_headless);
    let everything = sandbox.ok("editor_get_console", json!({}));
    assert!(
        everything.get("headless_hint").is_none() && !everything.to_string().contains("first_scan"),
        "{everything:#}"
    );

    // Nothing watches a folder that Godot ignores, so the live node goes stale.
    sandbox.write("hidden/tool.gd", format!("{TOOL}func added():\n\treturn 2\n"));
    let stale = sandbox.fails("node_call_method", call("added"), "INVALID_METHOD");
    assert_eq!(stale["error"].to_string().contains("editor_refresh"), is_headless);
    sandbox.ok("editor_refresh", json!({ "file_paths": ["hidden/tool.gd"] }));
    assert_eq!(sandbox.ok("node_call_method", call("added"))["result"], 2);

    let shot = sandbox.call("editor_screenshot", json!({}));
    if is_headless {
        assert_eq!(shot["error"]["code"], "HEADLESS_UNSUPPORTED");
        assert!(shot["error"]["suggestion"].as_str().unwrap().contains("scene_screenshot"));
    } else {
        assert!(share_of(&data(shot), |[r, g, b]| r.min(g).min(b) > 150) > 0.001);
    }
    sandbox.ok("game_start", json!({ "scene_path": "s.tscn", "display": "none" }));
    sandbox.fails("runtime_screenshot", json!({}), "HEADLESS_UNSUPPORTED");
    sandbox.ok("execute_code", json!({ "code": "print('played')" }));
    let played = sandbox.ok("editor_get_console", json!({ "source": "file" }));
    assert_eq!(played["entries"][0]["message"], "played");
}

fn share_of(shot: &Value, is_wanted: fn([u8; 3]) -> bool) -> f64 {
    let picture = image::open(shot["path"].as_str().unwrap()).unwrap().into_rgb8();
    picture.pixels().filter(|pixel| is_wanted(pixel.0)).count() as f64
        / picture.pixels().len() as f64
}

#[test]
fn any_scene_can_be_pictured() {
    let flat = r#"[gd_scene format=3]

[node name="Flat" type="Node2D"]

[node name="Red" type="Polygon2D" parent="."]
position = Vector2(-900, -900)
color = Color(1, 0, 0, 1)
polygon = PackedVector2Array(0, 0, 10, 0, 10, 10, 0, 10)

[node name="Green" type="ColorRect" parent="."]
offset_right = 600.0
offset_bottom = 600.0
color = Color(0, 1, 0, 1)
"#;
    let solid = r#"[gd_scene format=3]

[sub_resource type="StandardMaterial3D" id="red"]
albedo_color = Color(1, 0, 0, 1)

[node name="Box" type="CSGBox3D"]
position = Vector3(40, 7, 0)
material = SubResource("red")
"#;
    let sandbox = Sandbox::new(&[("flat.tscn", flat), ("solid.tscn", solid)]);
    let red = |[r, g, _]: [u8; 3]| r > 100 && g < 50;
    let whole = data(sandbox.cli(&["scene", "screenshot", "flat.tscn"]));
    assert_eq!(whole["view"], "fitted");
    assert!(share_of(&whole, red) > 0.0 && share_of(&whole, |[r, g, _]| g > 200 && r < 50) > 0.03);
    let node = data(sandbox.cli(&["scene", "screenshot", "flat.tscn", "--node-path", "Red"]));
    assert!(share_of(&node, red) > 0.3);
    // It has neither a camera nor a light.
    assert!(share_of(&data(sandbox.cli(&["scene", "screenshot", "solid.tscn"])), red) > 0.1);
    assert_eq!(data(sandbox.cli(&["status"]))["games"], json!([]));

    // An earlier screenshot is replaced, and a picture from elsewhere is not.
    let sprite = sandbox.dir.path().join("sprite.png");
    image::RgbImage::new(4, 4).save(&sprite).unwrap();
    let save = |path| sandbox.cli(&["scene", "screenshot", "flat.tscn", "--save-path", path]);
    assert_eq!(save("../sprite.png")["error"]["code"], "ALREADY_EXISTS");
    assert_eq!(image::image_dimensions(&sprite).unwrap(), (4, 4));
    fs::copy(node["path"].as_str().unwrap(), &sprite).unwrap();
    assert!(share_of(&data(save("../sprite.png")), red) < 0.3);
}

#[test]
fn data_is_the_same_with_a_display_but_for_the_declared_guards() {
    let level = |mut args: Value| {
        args["scene"] = "res://level.tscn".into();
        args
    };
    let wick = "@tool\nextends Node2D\n@export var height := 2\nfunc double(unused):\n\treturn height * 2\n";
    let calls = [
        ("scene_open", json!({ "file_path": "level.tscn" })),
        ("scene_get_tree", json!({ "max_depth": -1, "include_properties": true })),
        (
            "scene_get_tree",
            json!({ "scene": "menu.tscn", "max_depth": -1, "include_properties": true }),
        ),
        ("scene_create", json!({ "file_path": "ui/hud.tscn", "root_type": "VBoxContainer" })),
        (
            "scene_create_node",
            json!({ "scene": "ui/hud.tscn", "class_name": "Label", "properties": { "text": "Hi" } }),
        ),
        ("scene_get_tree", json!({ "scene": "ui/hud.tscn", "include_properties": true })),
        ("script_write", json!({ "file_path": "wick.gd", "content": wick })),
        ("scene_create_node", level(json!({ "class_name": "Node2D", "node_name": "Wick" }))),
        ("node_set_script", level(json!({ "node_path": "Wick", "script_path": "wick.gd" }))),
        (
            "node_set_property",
            level(json!({ "node_path": "Wick", "property": "height", "value": 5 })),
        ),
        (
            "node_set_property",
            level(json!({ "node_path": "Wick", "property": "hight", "value": 5 })),
        ),
        (
            "node_call_method",
            level(json!({ "node_path": "Wick", "method_name": "double", "args": [0] })),
        ),
        ("node_get_property", level(json!({ "node_path": "Player", "property": "position" }))),
        ("signal_list", level(json!({ "node_path": "Player", "include_connections": true }))),
        (
            "node_manage",
            level(json!({ "action": "rename", "node_path": "Wick", "new_name": "Flame" })),
        ),
        ("resource_load", json!({ "file_path": "additive.tres" })),
        ("editor_save_scene", json!({ "file_path": "copy.tscn" })),
        ("scene_delete_node", level(json!({ "node_path": "Flame" }))),
        ("undo", json!({})),
        (
            "script_write",
            json!({ "file_path": "bad.gd", "content": "extends Node\nvar a: int = \"\"\n" }),
        ),
        ("script_check", json!({ "file_path": "wick.gd" })),
        ("check", json!({})),
        ("editor_refresh", json!({ "file_paths": ["wick.gd"] })),
        ("scene_close", json!({ "file_path": "level.tscn" })),
        ("editor_get_console", json!({ "text_filter": "nothing says this" })),
        ("editor_screenshot", json!({})),
    ];
    let [without, with] = ["none", "virtual"].map(|display| {
        let mut sandbox = Sandbox::example().with_editor_display(display);
        let replies = calls.clone().map(|(tool, args)| sandbox.call(tool, args));
        assert_eq!(sandbox.ok("status", json!({}))["editor"]["headless"], display == "none");
        replies
    });
    let table = fs::read_to_string(repository().join("docs/headless-table.md")).unwrap();
    let mut differing = Vec::new();
    for (((tool, _), without), with) in calls.iter().zip(without).zip(with) {
        let outcome = |reply: &Value| [reply["data"].clone(), reply["error"].clone()];
        if outcome(&without) != outcome(&with) {
            let is_guarded = !table.contains(&format!("| `{tool}` | The same. |"));
            assert!(is_guarded, "{tool}: {without:#}\nagainst {with:#}");
            differing.push(*tool);
        }
    }
    assert_eq!(differing, ["editor_get_console", "editor_screenshot"]);
}
