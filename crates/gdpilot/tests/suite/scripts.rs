//! Reading, writing and compiling scripts.

use serde_json::json;

use crate::support::{Sandbox, data};

const WINDOWS: &str = "\u{feff}extends Node\r\n\r\nvar a := 1\r\nvar b := 1\r\n";

#[test]
fn reading_needs_no_host_and_gives_plain_lines() {
    let sandbox = Sandbox::new(&[("w.gd", WINDOWS)]);
    let page = data(sandbox.cli(&["script", "read", "w.gd", "--end-line", "3"]));
    assert_eq!(page["content"], "extends Node\n\nvar a := 1\n");
    assert_eq!((&page["total_lines"], &page["next_start_line"]), (&json!(4), &json!(4)));
    assert_eq!(
        sandbox.cli(&["script", "read", "w.gd", "--start-line", "9"])["error"]["code"],
        "INVALID_PARAMS"
    );
    assert_eq!(data(sandbox.cli(&["status"]))["host_pid"], json!(null));
}

#[test]
fn a_write_keeps_the_files_spelling_and_is_compiled() {
    let mut sandbox = Sandbox::new(&[("w.gd", WINDOWS)]);
    let edit = |old, new| json!({ "file_path": "w.gd", "old_string": old, "new_string": new });
    assert_eq!(
        sandbox.fails("script_edit", edit(":= 1", ""), "NOT_UNIQUE")["error"]["context"]["lines"],
        json!([3, 4])
    );
    sandbox.fails("script_edit", edit("var c", ""), "NOT_FOUND");
    assert_eq!(
        sandbox.ok("script_edit", edit("1\nvar b := 1", "2\nvar b := \"$1\""))["valid"],
        true
    );
    assert_eq!(
        sandbox.read("w.gd"),
        "\u{feff}extends Node\r\n\r\nvar a := 2\r\nvar b := \"$1\"\r\n"
    );
    sandbox.ok("script_write", json!({ "file_path": "w.gd", "content": "extends Node2D\n" }));
    assert_eq!(sandbox.read("w.gd"), "\u{feff}extends Node2D\r\n");

    sandbox.write("w.gd", "a\na\na\n");
    let overlapping = sandbox.fails("script_edit", edit("a\na\n", ""), "NOT_UNIQUE");
    assert_eq!(overlapping["error"]["context"]["lines"], json!([1, 2]));

    let user = "extends Node\n\nfunc _ready():\n\tprint(Stats.new().health)\n";
    let broken = sandbox.ok("script_write", json!({ "file_path": "new/user.gd", "content": user }));
    assert_eq!((&broken["valid"], &broken["diagnostics"][0]["line"]), (&json!(false), &json!(4)));
    // The verdict follows what the script depends on, whoever changes that.
    let mut is_valid_with = |stats: &str| {
        sandbox.write("stats.gd", stats);
        sandbox.ok("script_check", json!({ "file_path": "new/user.gd" }))["valid"] == true
    };
    assert!(is_valid_with("class_name Stats\nvar health := 1\n"));
    assert!(!is_valid_with("class_name Stats\nvar health := 1\nfunc _init(_needed):\n\tpass\n"));
    assert!(is_valid_with("class_name Stats\nvar health := 2\n"));
    assert!(!is_valid_with("class_name Other\nvar health := 2\n"));

    let shader = json!({ "file_path": "s.gdshader", "content": "shader_type canvas_item;\nvoid fragment() { COLOR = x; }\n" });
    assert_eq!(sandbox.ok("script_write", shader)["diagnostics"][0]["line"], 2);
    sandbox.fails(
        "script_write",
        json!({ "file_path": "project.godot", "content": "" }),
        "INVALID_PATH",
    );
}
