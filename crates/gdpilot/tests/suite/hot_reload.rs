//! New code in live nodes, in the editor and in a game.

use serde_json::{Value, json};

use crate::support::Sandbox;

const SCENE: &str = r#"[gd_scene format=3]

[ext_resource type="Script" path="res://counter.gd" id="1"]
[ext_resource type="Script" path="res://plain.gd" id="2"]
[ext_resource type="Resource" path="res://tint.tres" id="3"]

[node name="Counter" type="Node2D"]
script = ExtResource("1")
late = 3
tint = ExtResource("3")

[node name="Plain" type="Node" parent="."]
script = ExtResource("2")
"#;

/// Each round also adds a variable, which moves those of the subclass.
fn base(round: usize) -> String {
    format!(
        "@tool\nextends Node2D\nvar added_{round} := {round}\n{}func inherited():\n\treturn added_{round}\n",
        "var padding := 0\n".repeat(round % 2)
    )
}

fn named(round: usize) -> String {
    format!(
        "@tool\nclass_name Rules\nconst LIMIT = {round}\nstatic func body():\n\treturn {round}\n"
    )
}

fn counter(round: usize) -> String {
    format!(
        "@tool\nextends \"base.gd\"\n@export var tint: Gradient\nvar calls := 0\nvar seen := []\n\
         func method_{round}():\n\treturn report()\n\
         func _process(_delta):\n\tseen = [{round}, inherited(), Rules.LIMIT, Rules.body()]\n\
         func report():\n\tcalls += 1\n\treturn [calls, {round}, inherited(), Rules.LIMIT, Rules.body()]\n"
    )
}

fn project() -> Sandbox {
    Sandbox::new(&[
        ("s.tscn", SCENE),
        ("base.gd", &base(0)),
        ("rules.gd", &named(0)),
        ("counter.gd", &counter(0)),
        ("plain.gd", "extends Node\nfunc play():\n\tpass\n"),
        ("tint.tres", "[gd_resource type=\"Gradient\" format=3]\n\n[resource]\n"),
    ])
}

/// Rewrites one of the three scripts in turn. `versions` says which round each is from.
fn change(sandbox: &Sandbox, round: usize, versions: &mut [usize; 3]) {
    versions[round % 3] = round;
    match round % 3 {
        0 => sandbox.write("counter.gd", counter(round)),
        1 => sandbox.write("base.gd", base(round)),
        _ => sandbox.write("rules.gd", named(round)),
    }
}

fn on(node: &str, method: &str, args: Value) -> Value {
    json!({ "scene": "s.tscn", "node_path": node, "method_name": method, "args": args })
}

#[test]
fn the_editor_reloads_a_hundred_times_out_of_a_hundred() {
    let mut sandbox = project();
    let identity = sandbox.ok("node_call_method", on(".", "get_instance_id", json!([])));
    let mut versions = [0; 3];
    for round in 1..=100 {
        change(&sandbox, round, &mut versions);
        let [own, base, named] = versions;
        let reply = sandbox.ok("node_call_method", on(".", &format!("method_{own}"), json!([])));
        assert_eq!(reply["result"], json!([round, own, base, named, named]), "round {round}");
    }
    assert_eq!(sandbox.read("s.tscn"), SCENE);

    // Our own tool, a script that is broken for a while, and a value that the file had all along.
    let broken = json!({ "file_path": "counter.gd", "content": counter(1) + "func (\n" });
    sandbox.ok("script_write", broken);
    let refusal =
        sandbox.fails("node_call_method", on(".", "report", json!([])), "COMPILATION_FAILED");
    assert_eq!(refusal["data"]["diagnostics"][0]["line"], 13);
    let extra = "@export var late := 1\n@export var speed := 5\n\
        func total(values: Array[int], scale := Vector2.ONE):\n\treturn values.reduce(func(a, b): return a + b) * scale\n\
        func crash():\n\tposition.x = 9\n\tget_node_or_null(\"None\").show()\n\
        func wait():\n\tawait get_tree().process_frame\n";
    sandbox.ok("script_write", json!({ "file_path": "counter.gd", "content": counter(1) + extra }));
    assert_eq!(sandbox.ok("node_call_method", on(".", "report", json!([])))["result"][0], 101);
    assert_eq!(sandbox.ok("node_call_method", on(".", "get", json!(["late"])))["result"], 3);
    sandbox.write("counter.gd", counter(1) + &extra.replace(":= 5", ":= 7"));
    assert_eq!(sandbox.ok("node_call_method", on(".", "get", json!(["speed"])))["result"], 7);
    assert_eq!(sandbox.ok("node_call_method", on(".", "get_instance_id", json!([]))), identity);

    let total = sandbox.ok("node_call_method", on(".", "total", json!([[1, 2], [2, 3]])));
    assert_eq!((&total["result"]["y"], &total["effect"]), (&json!(9.0), &json!("noop")));
    sandbox.fails("node_call_method", on(".", "total", json!([])), "INVALID_PARAMS");
    sandbox.fails("node_call_method", on(".", "total", json!([["x"]])), "INVALID_VALUE");
    sandbox.fails("node_call_method", on(".", "free", json!([])), "INVALID_PARAMS");
    let waiting = sandbox.call("node_call_method", on(".", "wait", json!([])));
    assert_eq!(waiting["warnings"][0]["code"], "METHOD_AWAITS", "{waiting:#}");
    let crash = sandbox.fails("node_call_method", on(".", "crash", json!([])), "EXECUTE_FAILED");
    assert_eq!(crash["data"]["errors"][0]["line"], 19);
    let typo = sandbox.fails("node_call_method", on(".", "reprot", json!([])), "INVALID_METHOD");
    assert_eq!(typo["error"]["context"]["nearest"], "report");
    let plain = sandbox.fails("node_call_method", on("Plain", "play", json!([])), "INVALID_METHOD");
    assert!(plain["error"]["suggestion"].as_str().unwrap().contains("@tool"));
    let moved = sandbox.ok("node_call_method", on(".", "translate", json!([[4, 0]])));
    assert_eq!(moved["effect"], "updated");
    let lines = crate::support::added_lines(SCENE, &sandbox.read("s.tscn"));
    assert_eq!(lines, ["position = Vector2(4, 0)"]);
}

#[test]
fn a_game_reloads_a_hundred_times_out_of_a_hundred() {
    let mut sandbox = project();
    sandbox.fails("game_reload", json!({}), "GAME_NOT_RUNNING");
    sandbox.ok("game_start", json!({ "scene_path": "s.tscn", "display": "none" }));
    assert_eq!(sandbox.ok("game_reload", json!({}))["reloaded"], json!([]));
    let read = |sandbox: &mut Sandbox, property: &str| {
        assert_eq!(sandbox.ok("game_step", json!({}))["errors"], json!([]));
        let query = json!({ "node_path": "/root/Counter", "property": property });
        sandbox.ok("runtime_get_property", query)["value"].take()
    };
    let mut versions = [0; 3];
    for round in 1..=100 {
        change(&sandbox, round, &mut versions);
        assert_eq!(sandbox.ok("game_reload", json!({}))["errors"], json!([]));
        let [own, base, named] = versions;
        assert_eq!(read(&mut sandbox, "seen"), json!([own, base, named, named]), "round {round}");
    }
    let seen = read(&mut sandbox, "seen");

    sandbox.write("base.gd", base(7));
    sandbox.write("counter.gd", counter(7) + "func (\n");
    let refusal = sandbox.fails("game_reload", json!({}), "COMPILATION_FAILED");
    assert_eq!(refusal["data"]["errors"][0]["file"], "res://counter.gd");
    assert_eq!(read(&mut sandbox, "seen"), seen);

    sandbox.write("counter.gd", counter(7) + "@onready var child := $Plain\n");
    sandbox.write("tint.tres", sandbox.read("tint.tres") + "interpolation_mode = 1\n");
    assert_eq!(sandbox.call("game_reload", json!({}))["warnings"][0]["code"], "VARIABLES_UNSET");
    // Only the scene gave it this resource, so the node has kept its state throughout.
    assert_eq!(read(&mut sandbox, "tint:interpolation_mode"), 1);

    // A write counts even if its time is before that of the last reload.
    assert_eq!(sandbox.ok("game_reload", json!({}))["reloaded"], json!([]));
    sandbox.write("tint.tres", sandbox.read("tint.tres").replace("mode = 1", "mode = 2"));
    let file = std::fs::File::options().write(true).open(sandbox.root.join("tint.tres")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    sandbox.ok("game_reload", json!({}));
    assert_eq!(read(&mut sandbox, "tint:interpolation_mode"), 2);

    // The second time, it is still due.
    sandbox.write("tint.tres", sandbox.read("tint.tres") + "offsets = (\n");
    (0..2).for_each(|_| drop(sandbox.fails("game_reload", json!({}), "LOAD_FAILED")));
}
