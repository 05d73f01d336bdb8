//! Breakpoints, stepping and variables.

use serde_json::{Value, json};

use super::{assert_warns, project};
use crate::support::processes::wait_until;
use crate::support::{Sandbox, data, is_running};

const COUNTER: &str = "extends Node
var total = 0
func _ready():
	total = 100
func _physics_process(_delta):
	var step = 2
	# Line 7.
	total = add(total, step)
	print(total)
	step = 0
static func add(a, b):
	var sum = a + b
	return sum
func _input(_event):
	var nothing = null
	nothing.call_it()
func in_thread():
	var own = 'thread'
	return own
";

impl Sandbox {
    fn break_at(&mut self, line: u32, enabled: bool) -> Value {
        self.call(
            "debug_set_breakpoint",
            json!({ "file_path": "counter.gd", "line": line, "enabled": enabled }),
        )
    }

    /// The line at which the call leaves the game paused.
    #[track_caller]
    fn pauses(&mut self, tool: &str, args: Value) -> Value {
        self.ok(tool, args)["paused"]["line"].take()
    }
}

#[test]
fn the_debugger_pauses_steps_and_never_hangs() {
    let mut game = project(&[("counter", COUNTER)]);
    assert_eq!(game.ok("debug_state", json!({}))["active"], false);
    game.start("counter", "none");
    let undisturbed = game.step(20)["state_hash"].take();
    assert_warns(&game.break_at(4, true), "RESTART_NEEDED");
    assert_eq!(game.break_at(99, true)["error"]["code"], "INVALID_PARAMS");

    let start = game.start("counter", "none");
    assert_eq!(start["paused"]["source"], "total = 100");
    game.refuses("runtime_get_tree", json!({}), "GAME_PAUSED", "res://counter.gd:4");
    assert_eq!(game.pauses("debug_continue", json!({})), Value::Null);
    game.fails("debug_continue", json!({}), "INVALID_STATE");

    stepping(&mut game);
    assert_eq!(game.step(0)["state_hash"], undisturbed);
    other_callers(&mut game);
    errors(&mut game);
}

fn stepping(game: &mut Sandbox) {
    let moved = game.break_at(7, true);
    assert_warns(&moved, "BREAKPOINT_MOVED");
    let paused = game.ok("game_step", json!({ "until": "total >= 142" }))["paused"].take();
    assert_eq!((&paused["line"], &paused["locals"]["step"]), (&json!(8), &json!(2)));
    let members = game.ok("debug_get_variables", json!({}))["members"].take();
    assert_eq!(members["total"], 102);
    assert!(members["self"]["name"].as_str().unwrap().starts_with("Main:<Node"), "{members}");
    assert_eq!(game.ok("debug_evaluate", json!({ "expression": "total * step" }))["result"], 204);
    game.refuses("debug_evaluate", json!({ "expression": "totl" }), "EXECUTE_FAILED", "totl");
    game.fails("debug_evaluate", json!({ "expression": "1 +" }), "EXECUTE_FAILED");

    assert_eq!(game.pauses("debug_step", json!({ "mode": "into" })), 12);
    let now = game.ok("debug_state", json!({}))["paused"].take();
    assert_eq!((&paused["reason"], &now["reason"]), (&json!("breakpoint"), &json!("step")));
    let stack = &now["stack"];
    assert_eq!((&stack[0]["function"], &stack[1]["line"]), (&json!("add"), &json!(8)));
    assert_eq!(game.ok("debug_get_variables", json!({ "level": 1 }))["locals"]["step"], 2);
    game.fails("debug_get_variables", json!({ "level": 2 }), "INVALID_PARAMS");
    game.fails("debug_evaluate", json!({ "expression": "a" }), "INVALID_STATE");
    assert_eq!(game.pauses("debug_step", json!({ "mode": "out" })), 9);
    assert_eq!(game.pauses("debug_step", json!({ "mode": "into" })), 10);

    assert_eq!(game.pauses("debug_continue", json!({})), 8);
    game.break_at(12, true);
    let inside = game.ok("debug_step", json!({}))["paused"].take();
    assert_eq!((&inside["line"], &inside["reason"]), (&json!(12), &json!("breakpoint")));
    game.break_at(12, false);
    assert_eq!(game.pauses("debug_step", json!({ "mode": "out" })), 9);
    game.break_at(8, false);
    let end = game.ok("debug_continue", json!({}));
    assert_eq!(
        (&end["frame"], &end["paused"], &end["errors"]),
        (&json!(20), &Value::Null, &json!([]))
    );
}

fn other_callers(game: &mut Sandbox) {
    // A step past the last line ends with the frame.
    game.break_at(10, true);
    assert_eq!(game.pauses("game_step", json!({ "frames": 50 })), 10);
    let end = game.ok("debug_step", json!({}));
    assert_eq!((&end["frame"], &end["paused"]), (&json!(21), &Value::Null));
    game.break_at(10, false);

    game.break_at(19, true);
    assert_warns(&game.call("execute_code", json!({ "code": "in_thread()" })), "BREAKPOINT_PASSED");
    game.execute("var later = func(): OS.delay_msec(1); set_meta('t', Thread.new()); get_meta('t').start(in_thread)\n\
        get_tree().process_frame.connect(later, CONNECT_ONE_SHOT)");
    assert_eq!(game.pauses("game_step", json!({ "frames": 100_000 })), 19);
    assert_eq!(game.ok("debug_get_variables", json!({}))["locals"]["own"], "thread");
    let pid = game.ok("game_start", json!({ "if_running": "return" }))["pid"].take();
    game.ok("game_stop", json!({}));
    assert!(!is_running(&pid));
    assert_eq!(game.ok("debug_list_breakpoints", json!({}))["count"], 2);
    game.break_at(4, false);

    let args = json!({ "scene_path": "counter.tscn", "display": "none", "clock": "realtime" });
    game.ok("game_start", args);
    game.break_at(9, true);
    wait_until("it pauses", || data(game.cli(&["debug", "state"]))["breaked"] == true);
    assert_eq!(game.pauses("debug_step", json!({})), 10);
    game.break_at(9, false);
    game.ok("debug_continue", json!({}));
    game.step(2);
}

fn errors(game: &mut Sandbox) {
    let key = json!({ "events": super::event("key", json!({ "keycode": "A" })) });
    game.start("counter", "none");
    game.ok("input_simulate", key.clone());
    let passed = game.ok("game_step", json!({ "frames": 3 }));
    assert_eq!((&passed["frame"], &passed["errors"][0]["line"]), (&json!(3), &json!(16)));

    let debug = json!({ "scene_path": "counter.tscn", "display": "none", "debugger": true, "if_running": "restart" });
    game.ok("game_start", debug.clone());
    game.fails("execute_code", json!({ "code": "_input(null)" }), "EXECUTE_FAILED");
    game.fails("execute_code", json!({ "code": "var" }), "PARSE_ERROR");
    game.ok("input_simulate", key);
    let paused = game.ok("game_step", json!({ "frames": 3 }))["paused"].take();
    assert_eq!((&paused["reason"], &paused["line"]), (&json!("error"), &json!(16)));
    assert_eq!(paused["locals"]["nothing"], Value::Null);
    assert_eq!(game.ok("debug_continue", json!({}))["frame"], 3);

    game.write("counter.gd", "extends Node\nvar = 1\n");
    game.refuses("game_start", debug, "COMPILATION_FAILED", "res://counter.gd:2");
}
