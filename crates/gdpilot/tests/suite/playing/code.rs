//! Running code, firing signals and changing nodes.

use serde_json::json;

use super::stepping::WALKER;
use super::{assert_warns, project};
use crate::support::{Sandbox, added_lines};

const GADGET: &str = "@tool\nextends Node2D\nsignal poked(by: float)\nfunc _init():\n\
    \tpoked.connect(func(by): position.x += by)\n";

#[test]
fn code_runs_in_the_game_and_in_the_editor() {
    let mut game = project(&[("walker", WALKER), ("gadget", GADGET)]);
    game.fails("execute_code", json!({ "code": "1" }), "GAME_NOT_RUNNING");
    game.start("walker", "none");
    statements(&mut game);
    failures(&mut game);
    nodes(&mut game);
    in_the_editor(&mut game);
}

fn statements(game: &mut Sandbox) {
    for (code, result) in [
        ("twice(GOAL) + Score.points", json!(40)),
        ("var p := position\nposition.y = p.x + 4\nself.position.y", json!(5.0)),
        ("\u{feff}  var n = 0\r\n  for i in 4:\r\n    n += i\r\n  n  # the sum\r\n", json!(6)),
        ("if state == State.WALKING:\n\treturn $Box\nreturn 0", json!("/root/Main/Box")),
        ("[1, 2].map(func(name): return name * 2)", json!([2, 4])),
        ("{name = name, text = '''a\n$b'''}", json!({ "name": "Main", "text": "a\n$b" })),
        ("var whole: int = position.y; whole", json!(5)),
        ("self is Walker and load('res://walker.tscn') != null", json!(true)),
        ("show()", json!(null)),
        ("$Box.set_rotation(0); get_meta('box', $Box).set_rotation(0)", json!(null)),
        ("await get_tree().create_timer(0.5).timeout\n_frames > 29", json!(true)),
    ] {
        assert_eq!(game.execute(code), result, "{code}");
    }
    let printed = game.ok("execute_code", json!({ "code": "print(name)", "scope_path": "Box" }));
    assert_eq!(printed["output"], json!(["Box"]));
    assert_eq!(game.ok("debugger_get_log", json!({ "level_filter": "error" }))["lines"], json!([]));
}

fn failures(game: &mut Sandbox) {
    for (code, error, words) in [
        ("Score.points = 9\nvar = 1", "PARSE_ERROR", "Line 2"),
        ("helth", "PARSE_ERROR", "helth"),
        ("\n# nothing", "INVALID_PARAMS", "no statement"),
        ("var a\n\na.b", "EXECUTE_FAILED", "Line 3"),
        ("await get_tree().process_frame\nvar a\na.b", "EXECUTE_FAILED", "Line 3"),
        ("var loop = []; loop.append(loop); loop", "FAILED", "holds itself"),
        ("stumble()", "EXECUTE_FAILED", "res://walker.gd:"),
        ("await arrived\nScore.points = 9", "EXECUTE_FAILED", "after 600 frames"),
    ] {
        game.refuses("execute_code", json!({ "code": code }), error, words);
    }
    game.execute("arrived.emit()");
    assert_eq!(game.execute("Score.points"), 0);
    game.step(1);
}

fn nodes(game: &mut Sandbox) {
    let set = json!({ "node_path": "Main", "property": "state", "value": 0 });
    let set = game.ok("runtime_set_property", set);
    assert_eq!((&set["old_value"], &set["new_value"]), (&json!(1), &json!(0)));
    let wrong = json!({ "node_path": "Box", "property": "size", "value": true });
    game.fails("runtime_set_property", wrong, "INVALID_VALUE");

    let private = json!({ "node_path": "Main", "visibility": "private" });
    let private = game.ok("runtime_get_script_vars", private);
    assert_eq!(
        (&private["count"], &private["variables"][0]["name"]),
        (&json!(1), &json!("_frames"))
    );
    let state = game.ok("runtime_get_node_state", json!({ "node_path": "Box" }));
    assert_eq!(
        (&state["class"], &state["properties"]["size"]["x"]),
        (&json!("ColorRect"), &json!(10.0))
    );

    let emit = |args| json!({ "node_path": "Score", "signal_name": "changed", "args": args, "channel": "game" });
    let emitted = game.ok("signal_emit", emit(json!([7, [1, 2]])));
    assert_eq!(
        (&emitted["listeners"], &emitted["output"]),
        (&json!(1), &json!(["7 at (1.0, 2.0)"]))
    );
    game.refuses(
        "signal_emit",
        emit(json!([7])),
        "INVALID_PARAMS",
        "changed(points: int, at: Vector2)",
    );

    game.execute("get_window().title_changed.connect(func(): print('heard'))");
    let at_root = json!({ "node_path": ".", "signal_name": "title_changed", "channel": "game" });
    assert_eq!(game.ok("signal_emit", at_root)["output"], json!(["heard"]));

    let mut animate = |mut args: serde_json::Value| {
        args["node_path"] = "AnimationPlayer".into();
        game.call("animation_player_control", args)
    };
    assert_eq!(animate(json!({ "operation": "play" }))["error"]["code"], "INVALID_STATE");
    let unknown = animate(json!({ "operation": "play", "animation_name": "fal" }));
    assert_eq!(unknown["error"]["code"], "NOT_FOUND");
    assert_eq!(
        animate(json!({ "operation": "play", "animation_name": "fall" }))["data"]["playing"],
        true
    );
    animate(json!({ "operation": "seek", "time": 0.5 }));
    let paused = animate(json!({ "operation": "pause" }))["data"].take();
    assert_eq!(
        (&paused["playing"], &paused["current_animation_position"]),
        (&json!(false), &json!(0.5))
    );
    game.step(5);
    assert_eq!(game.execute("$Box.position.y"), 30.0);
}

fn in_the_editor(game: &mut Sandbox) {
    let code = "await get_tree().process_frame\nEngine.is_editor_hint()";
    assert_eq!(
        game.ok("execute_code", json!({ "code": code, "channel": "editor" }))["result"],
        true
    );

    let before = game.read("gadget.tscn");
    let code = "var child = Timer.new()\nadd_child(child, true)\nchild.owner = self";
    game.ok("execute_code", json!({ "code": code, "scene": "gadget.tscn" }));
    let poke =
        json!({ "node_path": ".", "signal_name": "poked", "args": [5], "scene": "gadget.tscn" });
    assert_eq!(game.ok("signal_emit", poke)["listeners"], 1);
    let added = added_lines(&before, &game.read("gadget.tscn"));
    assert_eq!((added.len(), added[0].as_str()), (2, "position = Vector2(5, 0)"));
    assert!(added[1].starts_with("[node name=\"Timer\""), "{added:?}");

    // Code that fails halfway leaves nothing behind, in the file or in the editor.
    let halfway = json!({ "code": "position.x = 99\nvar a\na.b", "scene": "gadget.tscn" });
    game.fails("execute_code", halfway, "EXECUTE_FAILED");
    let left = game.ok("execute_code", json!({ "code": "position.x", "scene": "gadget.tscn" }));
    assert_eq!(left["result"], 5.0);

    let unheard = json!({ "node_path": ".", "signal_name": "arrived", "scene": "walker.tscn" });
    assert_warns(&game.call("signal_emit", unheard), "NO_LISTENERS");
}
