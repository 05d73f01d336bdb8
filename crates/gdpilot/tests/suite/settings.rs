//! `project.godot`: each edit changes its own lines, and a fresh engine reads it back.

use serde_json::{Value, json};

use crate::support::{Sandbox, added_lines};

const HAND_WRITTEN: &str = "; Mine.\nconfig_version=5\n\n[application]\n\n; The title.\n\
    config/name = \"Zoë\" ; here\nconfig/icon=\"res://gone.svg\"\n\n[from_the_future]\n\n\
    thing=Vector2( 1.50,2 )\napi_key=\"hunter2\"\nsecretValue=[\"hunter2\"]\n\
    server={\"password\": \"hunter2\"}\n\n; the end\n";

fn set(setting: &str, value: impl Into<Value>) -> Value {
    json!({ "setting": setting, "value": value.into() })
}

#[test]
fn settings_change_their_own_lines_alone() {
    let scene = "[gd_scene format=3]\n\n[node name=\"Main\" type=\"Node\"]\n";
    let mut project = Sandbox::new(&[("project.godot", HAND_WRITTEN), ("main.tscn", scene)]);
    let width = "display/window/size/viewport_width";
    for text in
        [HAND_WRITTEN.replace('\n', "\r\n"), format!("\u{feff}{HAND_WRITTEN}"), HAND_WRITTEN.into()]
    {
        project.write("project.godot", &text);
        project.ok("project_set_setting", set(width, 640));
        let edited = project.read("project.godot");
        assert_eq!(added_lines(&text, &edited), ["[display]", "window/size/viewport_width=640"]);
        assert_eq!(edited.contains("\n\n"), !text.contains('\r'));
        assert_eq!(project.fresh_engine(&format!("return ProjectSettings.get('{width}')")), 640);
        assert_eq!(
            project.ok("project_set_setting", set(width, Value::Null))["previous_value"],
            640
        );
        assert_eq!(project.read("project.godot"), text);
    }

    let title = "A \"quoted\"\n[title] \\";
    let changes = [
        ("application/config/name", json!(title), json!(title)),
        ("application/run/main_scene", json!("main.tscn"), json!("res://main.tscn")),
        ("physics/2d/default_gravity_vector", json!([0, -1]), json!("(0.0, -1.0)")),
        ("display/window/size/mode.mobile", json!("Fullscreen"), json!(3)),
        ("game/lives", json!(3), json!(3)),
    ];
    for (name, value, _) in &changes {
        project.ok("project_set_setting", set(name, value.clone()));
    }
    let question = format!(
        "return {}.map(ProjectSettings.get_setting)",
        json!(changes.each_ref().map(|c| c.0))
    );
    assert_eq!(project.fresh_engine(&question), json!(changes.map(|change| change.2)));
    assert!(project.read("project.godot").contains("\\\\\" ; here\n"));

    for (args, code) in [
        (set("display/window/size/viewport_widht", 1), "PROPERTY_NOT_FOUND"),
        (set("display/viewport_width", 1), "PROPERTY_NOT_FOUND"),
        (set(width, "wide"), "INVALID_VALUE"),
        (set(width, -5), "INVALID_VALUE"),
        (set("display/window/stretch/mode", "2d"), "INVALID_VALUE"),
        (set("application/run/main_scene", "res://gone.tscn"), "NOT_FOUND"),
        (set("a]\n[b/c", 1), "INVALID_PARAMS"),
    ] {
        project.fails("project_set_setting", args, code);
    }

    let all = project.ok("project_get_settings", json!({}));
    assert_eq!(
        all["settings"]["from_the_future/thing"],
        json!({ "type": "Vector2", "x": 1.5, "y": 2.0 })
    );
    assert!(all["filtered_secret_count"] == 3 && !all.to_string().contains("hunter2"));
    let window = project.ok("project_get_settings", json!({ "prefix": "display/window/size/" }));
    assert_eq!(window["settings"][width], 1152);

    let before = project.read("project.godot");
    input_actions(&mut project);
    assert_eq!(project.read("project.godot"), before);
    layers_and_autoloads(&mut project);
}

fn input_actions(project: &mut Sandbox) {
    let key = |name: &str| json!({ "type": "key", "keycode": name });
    let event = |action: &str, name: &str, event: Value| json!({ "action": action, "name": name, "event": event });
    let stick = json!({ "type": "joypad_motion", "axis": "left_y", "axis_value": -1 });
    project.ok(
        "input_map_action",
        json!({ "action": "add", "name": "jump up", "events": [key("KEY_SPACE"), key("W")] }),
    );
    let before = project.read("project.godot");
    project.ok("input_map_event", event("bind", "jump up", stick.clone()));
    assert_eq!(added_lines(&before, &project.read("project.godot")).len(), 1);
    assert_eq!(project.ok("input_map_event", event("bind", "jump up", stick))["effect"], "noop");
    project.ok("input_map_event", event("bind", "jump up", key("Ctrl+J")));
    project.ok("input_map_event", event("unbind", "jump up", key("w")));
    project
        .ok("input_map_action", json!({ "action": "update", "name": "jump up", "deadzone": 0.25 }));
    project.ok(
        "input_map_event",
        event("bind", "ui_accept", json!({ "type": "mouse_button", "button_index": "right" })),
    );
    project.ok("input_map_event", event("unbind", "ui_accept", key("Space")));
    let bound = project.fresh_engine(
        "var texts = func(action): return InputMap.action_get_events(action).map(func(e): return e.as_text().get_slice(' (', 0).get_slice(' - ', 0))\n\
         return [texts.call('jump up'), InputMap.action_get_deadzone('jump up'), texts.call('ui_accept')]",
    );
    assert_eq!(
        bound,
        json!([
            ["Space", "Joypad Motion on Axis 1", "Ctrl+J"],
            0.25,
            ["Enter", "Kp Enter", "Right Mouse Button"]
        ])
    );
    let listed = project.ok("input_map_list", json!({}));
    assert_eq!(
        listed["actions"][0]["events"][2],
        json!({ "type": "key", "keycode": "J", "physical": true, "ctrl": true })
    );

    project.fails("input_map_event", event("bind", "jump up", key("Spacebar")), "INVALID_PARAMS");
    project.fails(
        "input_map_event",
        event("bind", "jump up", json!({ "type": "joypad_motion" })),
        "INVALID_PARAMS",
    );
    let shifted = json!({ "type": "joypad_button", "shift": true });
    project.fails("input_map_event", event("bind", "jump up", shifted), "INVALID_PARAMS");
    project.fails("input_map_event", event("unbind", "jump up", key("W")), "NOT_FOUND");
    project.fails("input_map_event", event("bind", "jump", key("W")), "NOT_FOUND");
    project.fails("input_map_list", json!({ "name": "ui_jump" }), "NOT_FOUND");
    project.fails("input_map_action", json!({ "action": "add", "name": "a/b" }), "INVALID_PARAMS");
    project.fails(
        "input_map_action",
        json!({ "action": "remove", "name": "ui_up" }),
        "INVALID_STATE",
    );
    for name in ["jump up", "ui_accept"] {
        project.ok("input_map_action", json!({ "action": "remove", "name": name }));
    }
}

fn layers_and_autoloads(project: &mut Sandbox) {
    let name = |layers: Value| json!({ "category": "2d_physics", "layers": layers });
    project.ok("layer_names_set", name(json!({ "1": "old", "3": "Foes" })));
    project.ok("layer_names_set", name(json!({ "1": "" })));
    assert_eq!(
        project.ok("layer_names_get", json!({ "category": "2d_physics" }))["layers"],
        json!({ "3": "Foes" })
    );
    let mask = json!({ "collision_mask": { "type": "LayerMask", "layers": ["foes"] } });
    project.ok(
        "scene_create_node",
        json!({ "scene": "main.tscn", "class_name": "Area2D", "properties": mask }),
    );
    assert!(project.read("main.tscn").contains("collision_mask = 4"));
    project.fails(
        "layer_names_set",
        name(json!({ "2": "fine", "33": "beyond" })),
        "INVALID_PARAMS",
    );
    project.fails("layer_names_set", name(json!({ "2": "foes" })), "INVALID_PARAMS");
    project.fails("layer_names_get", json!({ "category": "physics" }), "INVALID_PARAMS");

    project.write("high_score.gd", "extends Node\nvar best := 7\n");
    project.write("user.gd", "static func best(): return HighScore.best\n");
    let register =
        |name: &str, file: &str| json!({ "action": "register", "name": name, "script_path": file });
    project.fails("autoload_manage", register("Timer", "high_score.gd"), "INVALID_PARAMS");
    project.fails("autoload_manage", register("a b", "high_score.gd"), "INVALID_PARAMS");
    project.write("plain.gd", "extends RefCounted\n");
    project.fails("autoload_manage", register("Plain", "plain.gd"), "INVALID_CLASS");
    project.ok("autoload_manage", json!({ "action": "register", "script_path": "high_score.gd" }));
    project.fails("autoload_manage", register("HighScore", "main.tscn"), "ALREADY_EXISTS");
    assert_eq!(project.ok("autoload_manage", json!({ "action": "list" }))["count"], 1);
    let question = "return [load('res://user.gd').best(), ProjectSettings.get('layer_names/2d_physics/layer_3')]";
    assert_eq!(project.fresh_engine(question), json!([7, "Foes"]));
    let gone =
        project.call("autoload_manage", json!({ "action": "unregister", "name": "HighScore" }));
    assert!(gone["warnings"].to_string().contains("user.gd:1"), "{gone}");
    assert!(!project.read("project.godot").contains("autoload"));
}
