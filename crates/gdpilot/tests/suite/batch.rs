//! Many calls as one.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn step(tool: &str, args: Value) -> Value {
    json!({ "tool": tool, "args": args })
}

#[test]
fn edits_all_stay_or_all_go() {
    let mut sandbox =
        Sandbox::new(&[("a.tscn", "[gd_scene format=3]\n\n[node name=\"A\" type=\"Node\"]\n")]);
    let script = "extends Node\n@export var lives := 3\n";
    let steps = vec![
        step("scene_create_node", json!({ "scene": "a.tscn", "class_name": "Timer" })),
        step("script_write", json!({ "file_path": "new/b.gd", "content": script })),
        step("scene_create", json!({ "file_path": "new/b.tscn" })),
        step(
            "node_set_script",
            json!({ "scene": "new/b.tscn", "node_path": ".", "script_path": "new/b.gd" }),
        ),
        step(
            "scene_instantiate",
            json!({ "scene": "a.tscn", "scene_path": "new/b.tscn", "properties": { "lives": 5 } }),
        ),
        step(
            "node_get_property",
            json!({ "scene": "a.tscn", "node_path": "b", "property": "lives" }),
        ),
    ];
    let followed_by = |last: Value| json!({ "calls": ([&steps[..], &[last]].concat()) });

    let unknown_node =
        step("scene_delete_node", json!({ "scene": "a.tscn", "node_path": "Absent" }));
    let failure = sandbox.fails("batch", followed_by(unknown_node), "NOT_FOUND");
    assert_eq!(failure["error"]["context"]["failed_call"], 7);
    assert!(!sandbox.root.join("new").exists(), "{:?}", sandbox.files().keys());
    sandbox.fails(
        "batch",
        followed_by(step("scene_open", json!({ "path": "a.tscn" }))),
        "INVALID_PARAMS",
    );
    sandbox.fails(
        "batch",
        json!({ "calls": [step("game_start", json!({}))], "dry_run": true }),
        "INVALID_PARAMS",
    );

    let preview = sandbox.fails("batch", json!({ "calls": steps, "dry_run": true }), "NOT_FOUND");
    assert!(preview["error"]["suggestion"].as_str().unwrap().starts_with("In a dry run"));

    let done = sandbox.ok("batch", json!({ "calls": steps }));
    assert_eq!(
        (&done["results"][0]["status"], &done["results"][5]["value"]),
        (&json!("created"), &json!(5))
    );
    let saved = sandbox.fresh_engine("var a = load('res://a.tscn').instantiate()\nreturn [a.has_node('Timer'), a.get_node('b').lives]");
    assert_eq!(saved, json!([true, 5]));
}
