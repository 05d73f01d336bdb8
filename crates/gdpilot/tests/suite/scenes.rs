//! Building scenes from nothing.

use serde_json::json;

use crate::support::{Sandbox, added_lines};

const COIN: &str =
    "class_name Coin\nextends Area2D\n@export var worth := 1\nfunc take():\n\tpass\n";

#[test]
fn a_scene_is_built_and_a_fresh_engine_finds_it_so() {
    let mut sandbox =
        Sandbox::new(&[("coin.gd", COIN), ("main.gd", "extends Node2D\nfunc start():\n\tpass\n")]);
    let coin = json!({ "file_path": "res://things/coin.tscn", "root_type": "Coin" });
    assert_eq!(sandbox.ok("scene_create", coin.clone())["status"], "created");
    let again = sandbox.call("scene_create", coin);
    assert_eq!((&again["data"]["status"], &again["warnings"]), (&json!("returned"), &json!([])));
    sandbox.fails(
        "scene_create",
        json!({ "file_path": "things/coin.tscn", "if_exists": "fail" }),
        "ALREADY_EXISTS",
    );
    sandbox.fails(
        "scene_create",
        json!({ "file_path": "a.tscn", "root_type": "Gradient" }),
        "INVALID_CLASS",
    );
    sandbox.ok(
        "scene_create",
        json!({ "file_path": "main.tscn", "root_type": "Node2D", "root_name": "Main" }),
    );
    sandbox.ok("scene_open", json!({ "file_path": "main.tscn" }));

    let button = json!({ "class_name": "Button", "node_name": "Play", "unique_name": true, "properties": { "text": "Go" } });
    let before = sandbox.files();
    let mut preview = button.clone();
    preview["dry_run"] = true.into();
    assert!(
        sandbox.ok("scene_create_node", preview)["diff"]
            .as_str()
            .unwrap()
            .contains("+text = \"Go\"")
    );
    assert!(sandbox.files() == before);
    assert_eq!(sandbox.ok("scene_create_node", button.clone())["status"], "created");
    let again = sandbox.call("scene_create_node", button);
    assert_eq!(
        (&again["data"]["effect"], &again["warnings"][0]["code"]),
        (&json!("noop"), &json!("ARGUMENTS_IGNORED"))
    );
    sandbox.fails(
        "scene_create_node",
        json!({ "class_name": "Label", "node_name": "Play" }),
        "CLASS_MISMATCH",
    );
    sandbox.fails(
        "scene_create_node",
        json!({ "class_name": "Label", "node_name": "a/b" }),
        "INVALID_PARAMS",
    );

    sandbox.ok("node_set_script", json!({ "node_path": ".", "script_path": "main.gd" }));
    sandbox.fails(
        "node_set_script",
        json!({ "node_path": "Play", "script_path": "coin.gd" }),
        "CLASS_MISMATCH",
    );
    let wire = |action, signal| json!({ "action": action, "node_path": "%Play", "signal_name": signal, "target_path": ".", "method_name": "start" });
    assert_eq!(sandbox.ok("signal_manage", wire("connect", "pressed"))["status"], "created");
    assert_eq!(sandbox.ok("signal_manage", wire("connect", "pressed"))["status"], "returned");
    sandbox.ok("signal_manage", wire("connect", "ready"));
    sandbox.ok("signal_manage", wire("disconnect", "ready"));
    sandbox.fails("signal_manage", wire("disconnect", "ready"), "NOT_FOUND");

    let instances =
        json!([{ "position": [1, 2] }, { "properties": { "worth": 5 } }, { "name": "Spare" }]);
    let placed = sandbox.ok(
        "scene_instantiate",
        json!({ "scene_path": "things/coin.tscn", "instances": instances }),
    );
    assert_eq!(placed["instances"], json!(["coin", "coin2", "Spare"]));
    assert_eq!(placed["results"][2], json!({ "status": "created", "path": "Spare" }));
    sandbox.ok("scene_delete_node", json!({ "node_path": "Spare" }));
    sandbox.fails("scene_delete_node", json!({ "node_path": "." }), "INVALID_PARAMS");
    sandbox.fails(
        "scene_instantiate",
        json!({ "scene": "things/coin.tscn", "scene_path": "main.tscn" }),
        "INVALID_PARAMS",
    );

    // What a scene instances is followed, and what it gets from there is not its to remove.
    sandbox.ok("scene_create_node", json!({ "scene": "things/coin.tscn", "class_name": "Timer" }));
    let inner = json!({ "scene": "things/coin.tscn", "action": "connect", "node_path": "Timer", "signal_name": "timeout", "target_path": ".", "method_name": "take" });
    sandbox.ok("signal_manage", inner);
    let tree = sandbox.ok("scene_get_tree", json!({}));
    assert_eq!(tree["tree"]["children"][1]["children"][0]["path"], "coin/Timer");
    sandbox.fails("scene_delete_node", json!({ "node_path": "coin/Timer" }), "INVALID_STATE");
    let inherited = json!({ "action": "disconnect", "node_path": "coin/Timer", "signal_name": "timeout", "target_path": "coin", "method_name": "take" });
    sandbox.fails("signal_manage", inherited, "INVALID_STATE");

    // A change made by other means a moment ago is kept.
    let edited = sandbox.read("main.tscn").replace("text = \"Go\"", "; a note\ntext = \"Start\"");
    sandbox.write("main.tscn", &edited);
    sandbox.ok(
        "node_set_property",
        json!({ "node_path": "coin/Timer", "property": "wait_time", "value": 3 }),
    );
    assert!(
        added_lines(&edited, &sandbox.read("main.tscn")).contains(&"wait_time = 3.0".to_owned())
    );

    let saved = sandbox.fresh_engine(
        "var s = load('res://main.tscn').instantiate()\n\
         var play = s.get_node('%Play')\n\
         return [s.get_child_count(), play.text, play.pressed.is_connected(s.start), play.ready.has_connections(),\n\
         s.get_node('coin').position.y, s.get_node('coin2').worth, s.get_node('coin/Timer').wait_time]",
    );
    assert_eq!(saved, json!([3, "Start", true, false, 2.0, 5, 3.0]));

    what_could_never_work_is_refused(&mut sandbox);
}

fn what_could_never_work_is_refused(sandbox: &mut Sandbox) {
    let wire = |signal, method| json!({ "action": "connect", "node_path": "Play", "signal_name": signal, "target_path": ".", "method_name": method });
    sandbox.fails("signal_manage", wire("toggled", "start"), "INVALID_METHOD");
    sandbox.fails("signal_manage", wire("pressed", "set_visible"), "INVALID_METHOD");
    sandbox.ok("signal_manage", wire("toggled", "set_visible"));
    binds_make_a_method_fit(sandbox);

    let over_its_part = json!({ "file_path": "things/coin.tscn", "if_exists": "replace" });
    sandbox.fails("editor_save_scene", over_its_part, "INVALID_PARAMS");

    let heir = |base| json!({ "file_path": "night.tscn", "base_scene": base });
    // Loading it later, while the game runs, is no cycle.
    sandbox
        .write("main.gd", sandbox.read("main.gd") + "func dusk():\n\tload('res://night.tscn')\n");
    sandbox.ok("scene_create_inherited", heir("main.tscn"));
    // It inherits a scene that only contains the coin.
    sandbox.fails("scene_create_inherited", heir("things/coin.tscn"), "ALREADY_EXISTS");

    sandbox.ok("texture_generate", json!({ "file_path": "dot.png" }));
    sandbox.fails("scene_instantiate", json!({ "scene_path": "dot.png" }), "INVALID_PATH");

    sandbox.write("empty.tscn", "");
    sandbox.fails("scene_create", json!({ "file_path": "empty.tscn" }), "PARSE_ERROR");
    sandbox.ok("scene_create", json!({ "file_path": "empty.tscn", "if_exists": "replace" }));
}

fn binds_make_a_method_fit(sandbox: &mut Sandbox) {
    let wire = |binds, unbinds: u8| json!({ "action": "connect", "node_path": "Play", "signal_name": "toggled", "target_path": ".", "method_name": "set_modulate", "binds": binds, "unbinds": unbinds, "one_shot": true });
    sandbox.fails("signal_manage", wire(json!(["red"]), 0), "INVALID_METHOD");
    sandbox.fails("signal_manage", wire(json!(["red"]), 2), "INVALID_VALUE");
    sandbox.fails("signal_manage", wire(json!([true]), 1), "INVALID_VALUE");
    for (colour, status) in [("red", "created"), ("red", "returned"), ("blue", "replaced")] {
        assert_eq!(sandbox.ok("signal_manage", wire(json!([colour]), 1))["status"], status);
    }
    let list = json!({ "node_path": "Play", "include_connections": true });
    let listed = sandbox.ok("signal_list", list).to_string();
    assert!(listed.contains(r#""flags":6,"binds":[{"type":"Color""#), "{listed}");
    let fired = sandbox.fresh_engine(
        "var s = load('res://main.tscn').instantiate()\n\
         s.get_node('Play').toggled.emit(true)\n\
         return [s.modulate.to_html(), s.get_node('Play').toggled.is_connected(s.set_modulate)]",
    );
    assert_eq!(fired, json!(["0000ffff", false]));
}
