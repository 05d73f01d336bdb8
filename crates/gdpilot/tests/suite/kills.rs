//! Whatever is killed or stuck in the middle of a call, the reply is true and the next call works.

use std::fs;

use plainspoken::testing::{McpClient, Running};
use serde_json::{Value, json};

use crate::support::processes::{children_of, kill, wait_until};
use crate::support::{Sandbox, data, is_running};

/// `stall` says that it has begun by making a file, and lasts until that is removed.
const STALLING: &str = r#"@tool
extends Node2D
@export var stalls := false:
	set(value):
		if value and is_inside_tree():
			stall()
func stall():
	FileAccess.open("res://.stalled", FileAccess.WRITE).close()
	while FileAccess.file_exists("res://.stalled"):
		OS.delay_msec(5)
func _process(_delta):
	if Engine.get_process_frames() == 5 and not Engine.is_editor_hint():
		stall()
"#;

fn scene(script: &str) -> String {
    format!(
        "[gd_scene format=3]\n\n[ext_resource type=\"Script\" path=\"res://{script}\" id=\"1\"]\n\n\
         [node name=\"Root\" type=\"Node2D\"]\nscript = ExtResource(\"1\")\n"
    )
}

#[test]
fn each_process_can_be_killed_midway() {
    let project = Sandbox::new(&[("a.gd", STALLING), ("a.tscn", &scene("a.gd"))]);
    data(project.cli(&["scene", "get-tree", "a.tscn"]));
    a_killed_client_leaves_no_half_of_its_batch(&project);
    a_killed_editor_is_replaced(&project);
    a_killed_game_or_display_is_reported(&project);
    a_killed_server_takes_only_its_own_game_along(&project);
    a_killed_host_leaves_nothing(&project);
}

fn status(project: &Sandbox) -> Value {
    data(project.cli(&["status"]))
}

fn until_stalled(project: &Sandbox) {
    wait_until("the script stalls", || project.root.join(".stalled").exists());
}

fn release(project: &Sandbox) {
    fs::remove_file(project.root.join(".stalled")).unwrap();
}

/// A batch that has written one file and is stuck in the editor.
fn stalled_batch(project: &Sandbox) -> Running {
    let calls = json!({ "calls": [
        { "tool": "scene_create", "args": { "file_path": "new/b.tscn" } },
        { "tool": "node_set_property", "args": { "scene": "a.tscn", "node_path": ".", "property": "stalls", "value": true } },
        { "tool": "scene_create_node", "args": { "scene": "a.tscn", "class_name": "Node" } },
    ] });
    let client = project.program.start(&["call", "batch", &calls.to_string()]);
    until_stalled(project);
    assert!(project.root.join("new/b.tscn").exists());
    client
}

/// Returns the warnings of the next call.
fn assert_recovers(project: &Sandbox) -> Value {
    let mut next = project.cli(&["scene", "get-tree", "a.tscn"]);
    assert_eq!(next["data"]["tree"]["name"], "Root", "{next:#}");
    assert_eq!(project.read("a.tscn"), scene("a.gd"));
    assert!(!project.root.join("new").exists());
    next["warnings"].take()
}

fn a_killed_client_leaves_no_half_of_its_batch(project: &Sandbox) {
    drop(stalled_batch(project));
    release(project);
    assert_recovers(project);
}

fn a_killed_editor_is_replaced(project: &Sandbox) {
    let client = stalled_batch(project);
    kill(&status(project)["editor"]["pid"]);
    assert_eq!(client.finish().envelope()["error"]["code"], "ENGINE_EXITED");
    release(project);
    assert_recovers(project);
}

fn a_killed_game_or_display_is_reported(project: &Sandbox) {
    for victim in ["game", "display"] {
        // The editor may have one too, and ids wrap around.
        let displays = || children_of(&status(project)["host_pid"], "Xvfb");
        let others = displays();
        let game = data(project.cli(&["game", "start", "a.tscn", "--display", "virtual"]));
        let display = displays().into_iter().find(|pid| !others.contains(pid)).unwrap();
        let step = project.program.start(&["game", "step", "30"]);
        until_stalled(project);
        kill(if victim == "game" { &game["pid"] } else { &display });
        assert_eq!(step.finish().envelope()["error"]["code"], "ENGINE_EXITED", "{victim}");
        release(project);
        wait_until("both have ended", || !is_running(&game["pid"]) && !is_running(&display));
        assert_eq!(status(project)["games"], json!([]));
    }
}

fn a_killed_server_takes_only_its_own_game_along(project: &Sandbox) {
    let start = || {
        let mut client = project.program.mcp(&[]);
        let args = json!({ "scene_path": "a.tscn", "display": "none" });
        let pid = data(client.call("game_start", args))["pid"].take();
        (client, pid)
    };
    let ((mut doomed, its_game), (mut other, _)): ((McpClient, _), _) = (start(), start());
    doomed.send("tools/call", json!({ "name": "game_step", "arguments": { "frames": 30 } }));
    until_stalled(project);
    drop(doomed);
    wait_until("its game has ended", || !is_running(&its_game));
    release(project);
    assert_eq!(data(other.call("game_step", json!({ "frames": 2 })))["frame"], 2);
}

fn a_killed_host_leaves_nothing(project: &Sandbox) {
    data(project.cli(&["game", "start", "a.tscn", "--display", "virtual"]));
    let client = stalled_batch(project);
    let host = status(project)["host_pid"].take();
    let children = children_of(&host, "");
    assert!(children.len() >= 3, "an editor, a game and its display");
    kill(&host);
    assert_eq!(client.finish().envelope()["error"]["code"], "DISCONNECTED");
    wait_until("its children have ended", || !children.iter().any(is_running));
    release(project);
    assert_eq!(assert_recovers(project)[0]["code"], "ROLLED_BACK");
}

#[test]
fn endless_loops_and_floods_end_at_the_deadline() {
    let begin = "FileAccess.open('res://.stalled', FileAccess.WRITE).close()";
    let endless = format!("extends Node2D\nfunc _ready():\n\t{begin}\n\twhile true: pass\n");
    let flood = format!(
        "extends Node2D\nfunc _process(_delta):\n\tif Engine.get_process_frames() > 2:\n\t\t{begin}\n\t\twhile true: print(randi())\n"
    );
    let project = Sandbox::new(&[
        ("endless.gd", &endless),
        ("endless.tscn", &scene("endless.gd")),
        ("tool.gd", &format!("@tool\n{endless}")),
        ("tool.tscn", &scene("tool.gd")),
        ("flood.gd", &flood),
        ("flood.tscn", &scene("flood.gd")),
    ]);
    // On a slow machine the time can be up before the loop has begun. Then more is given.
    let times_out = |before: &[&str], line: &[&str]| {
        let attempts = ["2", "8", "32", "110"].into_iter().map(|seconds| {
            data(project.cli(before));
            project.cli(&[line, &["--timeout", seconds]].concat())
        });
        let mut stuck = attempts.filter(|_| fs::remove_file(project.root.join(".stalled")).is_ok());
        let mut envelope = stuck.next().expect("the loop begins");
        assert_eq!(envelope["error"]["code"], "TIMEOUT", "{envelope:#}");
        envelope["error"].take()
    };
    let start = |scene| ["game", "start", scene, "--display", "none", "--if-running", "restart"];
    let open = ["scene", "get-tree", "flood.tscn"];
    times_out(&open, &start("endless.tscn"));

    assert!(times_out(&start("flood.tscn"), &["game", "step", "10"]).to_string().len() < 20_000);
    assert!(project.cli(&["debugger", "get-log"]).to_string().len() < 50_000);

    times_out(&open, &["scene", "create-node", "Node", "--scene", "tool.tscn"]);
    assert_eq!(project.read("tool.tscn"), scene("tool.gd"));
    let host = status(&project)["host_pid"].take();
    wait_until("the stuck engines have ended", || children_of(&host, "").is_empty());
    data(project.cli(&["scene", "create-node", "Node", "--scene", "flood.tscn"]));
}
