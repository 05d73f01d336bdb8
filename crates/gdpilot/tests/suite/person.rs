//! A person's own editor: opened by gdpilot or with the add-on, edited in, undone in and protected.

use std::env;
use std::fs::File;
use std::time::{Duration, SystemTime};

use gdpilot_engine::Godot;
use plainspoken::testing::Program;
use serde_json::{Value, json};

use crate::support::{Desktop, Sandbox, added_lines, data, is_running, wait_until};

const SETTINGS: &str = "; Kept by hand.\nconfig_version=5\n\n[rendering]\n\n\
    renderer/rendering_method=\"gl_compatibility\"\n";
const COIN: &str = "[gd_scene format=3]\n\n[node name=\"Coin\" type=\"Node2D\"]\nz_index = 1\n";
const LEVEL: &str = r#"[gd_scene format=3]

[ext_resource type="PackedScene" path="res://coin.tscn" id="1"]
[ext_resource type="Script" path="res://hero.gd" id="2"]

; The first level.
[node name="Level" type="Node2D"]

[node name="Hero" type="Node2D" parent="."]
script = ExtResource("2")

[node name="Coin" parent="." instance=ExtResource("1")]
"#;
const HERO: &str = "@tool\nextends Node2D\n";

fn project() -> Sandbox {
    let files = [
        ("project.godot", SETTINGS),
        ("coin.tscn", COIN),
        ("level.tscn", LEVEL),
        ("hero.gd", HERO),
    ];
    Sandbox::new(&files).with_hand()
}

fn set(scene: &str, node: &str, property: &str, value: impl Into<Value>) -> Value {
    json!({ "scene": scene, "node_path": node, "property": property, "value": value.into() })
}

fn add(name: &str) -> Value {
    json!({ "scene": "level.tscn", "class_name": "Timer", "node_name": name })
}

/// The editor compares times in whole seconds.
fn backdate(sandbox: &Sandbox, path: &str) {
    let file = File::options().write(true).open(sandbox.root.join(path)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
}

#[track_caller]
fn assert_no_prompt(sandbox: &mut Sandbox) {
    sandbox.by_hand("refocus()");
    assert_eq!(sandbox.by_hand("dialogs()"), json!([]));
}

#[test]
fn an_editor_that_gdpilot_opens() {
    let (mut sandbox, mut desktop) = (project().with_editor_display("none"), Desktop::new());
    sandbox.ok("editor_wait_for_idle", json!({}));
    let (managed, files) = (sandbox.ok("status", json!({}))["editor"].take(), sandbox.files());

    let open = |sandbox: &Sandbox, desktop: &Desktop| {
        data(desktop.show(&sandbox.program, sandbox).envelope(&[
            "editor",
            "open",
            "--headless=false",
        ]))
    };
    Desktop::skip_script_help(&sandbox);
    desktop.editor = open(&sandbox, &desktop)["pid"].take();
    assert!(!is_running(&managed["pid"]));
    assert_eq!(open(&sandbox, &desktop)["effect"], "noop");
    sandbox.ok("scene_open", json!({ "file_path": "level.tscn" }));
    let editor = sandbox.ok("status", json!({}))["editor"].take();
    assert_eq!((&editor["pid"], &editor["headless"]), (&desktop.editor, &json!(false)));
    assert!(sandbox.files() == files);
    // An import shows its progress only if the editor has found the right tree.
    assert_eq!(
        sandbox.ok("editor_get_console", json!({ "text_filter": "current_window" }))["returned"],
        0
    );

    edits_are_steps_of_the_history(&mut sandbox);
    unsaved_work_is_never_overwritten(&mut sandbox);
    other_files_follow(&mut sandbox);
    a_scan_does_not_stop_a_removal(&mut sandbox);
    a_scan_hides_no_change(&mut sandbox);
    tabs_change_within_one_call(&mut sandbox);
    a_long_call_lets_frames_run(&mut sandbox);

    // The editor outlasts the host, and so do the steps.
    sandbox.ok("scene_create_node", add("Last"));
    data(sandbox.cli(&["stop"]));
    assert!(is_running(&desktop.editor));
    sandbox.by_hand("press_undo()");
    assert!(!sandbox.read("level.tscn").contains("Last"));

    sandbox.ok("scene_create_node", add("Shown"));
    assert_eq!(sandbox.by_hand("in_dock('ItemList').get_item_text(1)"), "scene_create_node Shown");
    assert_eq!(sandbox.by_hand("in_dock('Label').text"), "● Connected");
    sandbox.by_hand("in_dock('CheckButton').set_pressed(true)");
    sandbox.fails("scene_create_node", add("Refused"), "READ_ONLY");
    sandbox.fails("game_start", json!({ "scene_path": "level.tscn" }), "READ_ONLY");
    let shot = sandbox.ok("editor_screenshot", json!({}));
    assert!(shot["width"].as_u64().unwrap() > 1000);

    desktop.close_editor();
    wait_until("it is gone", || sandbox.ok("status", json!({}))["editor"]["running"] == false);
    sandbox.ok("scene_create_node", add("Afterwards"));
    assert_eq!(sandbox.ok("status", json!({}))["editor"]["headless"], true);
}

fn edits_are_steps_of_the_history(sandbox: &mut Sandbox) {
    let calls =
        [add("A"), add("B")].map(|args| json!({ "tool": "scene_create_node", "args": args }));
    sandbox.by_hand("editor.get_selection().add_node(scene.get_node('Hero'))");
    sandbox.ok("batch", json!({ "calls": calls }));
    let with_timers = sandbox.read("level.tscn");
    assert_eq!(added_lines(LEVEL, &with_timers).len(), 2);
    // A file's time counts in seconds, and only a later one makes the editor ask.
    std::thread::sleep(Duration::from_millis(1100));
    sandbox.ok("node_set_property", set("level.tscn", "A", "wait_time", 4));
    assert_eq!(
        sandbox.by_hand("steps(scene)"),
        json!(["gdpilot: batch in level.tscn", "gdpilot: node_set_property in level.tscn"])
    );
    assert_eq!(sandbox.by_hand("scene.get_node('A').wait_time"), 4.0);
    assert_eq!(sandbox.by_hand("editor.get_selection().get_selected_nodes()[0].name"), "Hero");
    assert_no_prompt(sandbox);

    sandbox.by_hand("press_undo()");
    assert_eq!(sandbox.by_hand("scene.get_node('A').wait_time"), 1.0);
    assert_eq!(sandbox.read("level.tscn"), with_timers);
    sandbox.by_hand("press_undo()");
    assert_eq!(sandbox.by_hand("scene.get_child_count()"), 2);
    assert_eq!(sandbox.read("level.tscn"), LEVEL);
    sandbox.by_hand("press_undo(true)");
    assert_eq!(sandbox.by_hand("scene.get_child_count()"), 4);
    assert_eq!(sandbox.read("level.tscn"), with_timers);

    // An instance in the front tab follows its scene, and a failed batch leaves no trace.
    sandbox.ok("node_set_property", set("coin.tscn", ".", "z_index", 2));
    assert_eq!(sandbox.by_hand("scene.get_node('Coin').z_index"), 2);
    std::thread::sleep(Duration::from_millis(1100));
    let read = json!({ "tool": "script_read", "args": { "file_path": "none.gd" } });
    let calls = json!([{ "tool": "scene_create_node", "args": add("C") }, read]);
    sandbox.fails("batch", json!({ "calls": calls }), "NOT_FOUND");
    assert_no_prompt(sandbox);
}

fn unsaved_work_is_never_overwritten(sandbox: &mut Sandbox) {
    sandbox.by_hand("change(scene.get_node('Hero'), 'rotation', 0.5)");
    sandbox.fails("scene_create_node", add("C"), "UNSAVED_CHANGES");
    sandbox.fails("scene_close", json!({ "file_path": "level.tscn" }), "UNSAVED_CHANGES");
    let tree = sandbox.call("scene_get_tree", json!({}));
    assert_eq!(tree["warnings"][0]["code"], "UNSAVED_CHANGES");

    // Nor does an edit in another tab cost it its mark, or leave it with the old values as its own.
    sandbox.ok("scene_open", json!({ "file_path": "coin.tscn" }));
    sandbox.ok("scene_open", json!({ "file_path": "level.tscn" }));
    sandbox.ok("node_set_property", set("coin.tscn", ".", "z_index", 3));
    assert_eq!(sandbox.by_hand("scene.name"), "Level");
    sandbox.fails("scene_create_node", add("C"), "UNSAVED_CHANGES");
    sandbox.ok("scene_close", json!({ "file_path": "coin.tscn" }));
    sandbox.ok("node_set_property", set("coin.tscn", ".", "z_index", 4));
    sandbox.ok("editor_save_scene", json!({ "file_path": "copy.tscn" }));
    assert!(sandbox.read("copy.tscn").contains("rotation = 0.5"));
    assert_eq!(sandbox.ok("editor_save_scene", json!({}))["effect"], "updated");
    let saved = sandbox.read("level.tscn");
    assert!(saved.contains("rotation = 0.5") && !saved.contains("z_index"), "{saved}");

    // Their own step still finds its node, once ours is undone.
    sandbox.by_hand("change(scene.get_node('Hero'), 'rotation', 1.0)");
    sandbox.ok("editor_save_scene", json!({}));
    sandbox.ok("scene_create_node", add("C"));
    sandbox.by_hand("[press_undo(), press_undo()]");
    assert_eq!(
        sandbox.by_hand("[scene.has_node('C'), scene.get_node('Hero').rotation]"),
        json!([false, 0.5])
    );
    sandbox.ok("editor_save_scene", json!({}));

    let write = |text: &str| json!({ "file_path": "hero.gd", "content": format!("{HERO}{text}") });
    sandbox.by_hand("editor.edit_script(scene.get_node('Hero').get_script())");
    for text in ["var one := 1\n", "@export var lives := 3\n"] {
        sandbox.ok("script_write", write(text));
        assert_eq!(sandbox.by_hand("code().text"), format!("{HERO}{text}"));
    }
    assert_eq!(sandbox.by_hand("scene.get_node('Hero').lives"), 3);
    assert_no_prompt(sandbox);
    sandbox.by_hand("code().insert_text('# Mine\\n', 2, 0)");
    sandbox.fails("script_write", write(""), "UNSAVED_CHANGES");
    sandbox.fails(
        "file_move",
        json!({ "source_path": "hero.gd", "dest_path": "h.gd" }),
        "UNSAVED_CHANGES",
    );
    sandbox.by_hand("[code().undo(), editor.set_main_screen_editor('2D')]");
}

/// Whenever a scan ends, the editor marks the tab of a missing file as unsaved.
fn a_scan_does_not_stop_a_removal(sandbox: &mut Sandbox) {
    sandbox.write("spare.tscn", COIN);
    sandbox.ok("scene_open", json!({ "file_path": "spare.tscn" }));
    sandbox.by_hand("announce_files_each_frame(true)");
    sandbox.ok("file_move", json!({ "source_path": "spare.tscn", "dest_path": "extra.tscn" }));
    assert_eq!(sandbox.by_hand("scene.scene_file_path"), "res://extra.tscn");
    sandbox.ok("scene_open", json!({ "file_path": "level.tscn" }));
    sandbox.ok("file_move", json!({ "source_path": "extra.tscn", "dest_path": "behind.tscn" }));
    assert_eq!(sandbox.by_hand("scene.scene_file_path"), "res://level.tscn");
    sandbox.ok("scene_delete", json!({ "file_path": "behind.tscn" }));
    let calls = json!([
        { "tool": "scene_create", "args": { "file_path": "brief.tscn", "root_type": "Node" } },
        { "tool": "scene_open", "args": { "file_path": "brief.tscn" } },
        { "tool": "script_read", "args": { "file_path": "none.gd" } },
    ]);
    sandbox.fails("batch", json!({ "calls": calls }), "NOT_FOUND");
    sandbox.ok("scene_open", json!({ "file_path": "level.tscn" }));
    assert_eq!(sandbox.by_hand("Array(editor.get_open_scenes())"), json!(["res://level.tscn"]));
    sandbox.by_hand("announce_files_each_frame(false)");
}

fn a_scan_hides_no_change(sandbox: &mut Sandbox) {
    sandbox.ok("script_write", json!({ "file_path": "old.gd", "content": "class_name Old\n" }));
    sandbox.write("tint.tres", "[gd_resource type=\"StyleBoxLine\" format=3]\n\n[resource]\n");
    sandbox.by_hand("editor.edit_resource(open('tint.tres'))");
    sandbox.by_hand("scan_slowly()");
    sandbox.ok("script_delete", json!({ "file_path": "old.gd" }));
    assert_eq!(sandbox.by_hand("classes()"), json!([]));

    // It may also reload a script before we hear of the change, and leaves new variables null.
    let get = json!({ "scene": "level.tscn", "node_path": "Hero", "method_name": "get", "args": ["late"] });
    sandbox.ok("node_call_method", get.clone());
    sandbox.by_hand("add_line('res://hero.gd', 'var late := 7')");
    assert_eq!(sandbox.ok("node_call_method", get)["result"], 7);

    // A scan reads a resource again if its time is not the one that the editor knows.
    sandbox.write("tint.tres", sandbox.read("tint.tres") + "thickness = 2\n");
    backdate(sandbox, "tint.tres");
    sandbox.by_hand("[open('tint.tres').set('thickness', 3), refocus()]");
    assert_eq!(sandbox.by_hand("open('tint.tres').thickness"), 3);
}

fn tabs_change_within_one_call(sandbox: &mut Sandbox) {
    let open = |scene| json!({ "tool": "scene_open", "args": { "file_path": scene } });
    let edit =
        |scene, z| json!({ "tool": "node_set_property", "args": set(scene, ".", "z_index", z) });
    let fronts = [
        (vec![open("coin.tscn"), edit("coin.tscn", 5), open("moved.tscn")], "res://moved.tscn"),
        (vec![open("level.tscn"), edit("level.tscn", 5)], "res://level.tscn"),
        (vec![open("hand.tscn")], "res://hand.tscn"),
    ];
    for (calls, front) in fronts {
        sandbox.ok("batch", json!({ "calls": calls }));
        assert_eq!(sandbox.by_hand("scene.scene_file_path"), front);
    }
    for scene in ["hand.tscn", "moved.tscn"] {
        sandbox.ok("scene_close", json!({ "file_path": scene }));
    }

    // The editor rebuilds the tab that comes to the front, if an instance in it has changed.
    sandbox.ok("scene_open", json!({ "file_path": "level.tscn" }));
    sandbox.by_hand("change(scene, 'rotation', 0.5)");
    sandbox.ok("scene_open", json!({ "file_path": "coin.tscn" }));
    backdate(sandbox, "coin.tscn");
    sandbox.ok("scene_close", json!({ "file_path": "coin.tscn" }));
    sandbox.fails("scene_create_node", add("D"), "UNSAVED_CHANGES");
    sandbox.ok("scene_open", json!({ "file_path": "level.tscn" }));
    sandbox.ok("editor_save_scene", json!({}));
}

fn a_long_call_lets_frames_run(sandbox: &mut Sandbox) {
    let calls = [600, 0].map(|msec| {
        let args = json!({ "scene": "hand.tscn", "node_path": ".", "method_name": "frame_after", "args": [msec] });
        json!({ "tool": "node_call_method", "args": args })
    });
    let results = sandbox.ok("batch", json!({ "calls": calls }))["results"].take();
    assert!(results[1]["result"].as_u64().unwrap() > results[0]["result"].as_u64().unwrap());
}

fn other_files_follow(sandbox: &mut Sandbox) {
    let logged = sandbox.ok("editor_get_console", json!({}));
    std::thread::sleep(Duration::from_millis(1100));
    sandbox
        .ok("project_set_setting", json!({ "setting": "application/config/name", "value": "New" }));
    assert!(sandbox.read("project.godot").starts_with("; Kept by hand."));
    assert_no_prompt(sandbox);

    sandbox.ok("script_write", json!({ "file_path": "new/made.gd", "content": "extends Node\n" }));
    sandbox.by_hand("press_undo()");
    assert!(!sandbox.root.join("new/made.gd").exists());

    sandbox.ok("scene_open", json!({ "file_path": "copy.tscn" }));
    let calls = json!([
        { "tool": "file_move", "args": { "source_path": "copy.tscn", "dest_path": "moved.tscn" } },
        { "tool": "scene_get_tree", "args": { "scene": "moved.tscn" } },
    ]);
    let failing = json!([calls[0], { "tool": "scene_get_tree", "args": { "scene": "copy.tscn" } }]);
    sandbox.fails("batch", json!({ "calls": failing }), "NOT_FOUND");
    assert_eq!(sandbox.by_hand("scene.scene_file_path"), "res://copy.tscn");
    sandbox.ok("batch", json!({ "calls": calls }));
    assert_eq!(sandbox.by_hand("scene.scene_file_path"), "res://moved.tscn");
    sandbox.write("moved.tscn", sandbox.read("moved.tscn").replace("\"Hero\"", "\"Twin\""));
    sandbox.ok("editor_refresh", json!({}));
    assert_eq!(sandbox.by_hand("scene.has_node('Twin')"), true);
    sandbox.ok("scene_close", json!({ "file_path": "moved.tscn" }));
    assert_eq!(sandbox.by_hand("Array(editor.get_open_scenes())"), json!(["res://level.tscn"]));
    let errors = json!({ "level_filter": ["error"], "since_id": logged["next_id"] });
    let errors = sandbox.ok("editor_get_console", errors);
    assert_eq!(errors["entries"], json!([]));
}

#[test]
fn an_editor_with_the_add_on() {
    let (mut sandbox, mut desktop) = (project(), Desktop::new());
    let preset = "[preset.0]\nname=\"All\"\nplatform=\"Linux\"\nexport_filter=\"all_resources\"\n\
        include_filter=\"*\"\nexclude_filter=\"\"\n[preset.0.options]\n";
    sandbox.write("export_presets.cfg", preset);
    let files = sandbox.files();
    data(sandbox.cli(&["addon", "install", "--dry-run"]));
    assert!(sandbox.files() == files);
    assert_eq!(data(sandbox.cli(&["addon", "install"]))["effect"], "created");
    assert_eq!(data(sandbox.cli(&["addon", "install"]))["effect"], "noop");
    assert_eq!(data(sandbox.cli(&["addon", "remove"]))["effect"], "deleted");
    assert!(sandbox.files() == files && !sandbox.root.join("addons").exists());
    data(sandbox.cli(&["addon", "install"]));

    let godot = Godot::locate(env::var("GDPILOT_GODOT").ok().as_deref(), &sandbox.root).unwrap();
    let godot = desktop.show(&Program::new(godot).cwd(&sandbox.root), &sandbox);
    let pack = sandbox.dir.path().join("game.zip");
    godot.run(&["--headless", "--export-pack", "All", pack.to_str().unwrap()]);
    let pack = String::from_utf8_lossy(&std::fs::read(pack).unwrap()).into_owned();
    assert!(pack.contains("hero.gd") && !pack.contains("addons/"));

    Desktop::skip_script_help(&sandbox);
    let quiet =
        ["--disable-render-loop", "--audio-driver", "Dummy", "--lsp-port", "0", "--dap-port", "0"];
    let _editor = godot.start(&[&["--editor", "level.tscn"], &quiet[..]].concat());
    wait_until("the add-on answers", || {
        desktop.editor = data(sandbox.cli(&["status"]))["editor"]["pid"].take();
        desktop.editor.is_number()
    });
    sandbox.ok("scene_create_node", add("A"));
    assert_eq!(sandbox.ok("status", json!({}))["editor"]["attached"], true);
    assert_eq!(
        sandbox.by_hand("steps(scene)"),
        json!(["gdpilot: scene_create_node in level.tscn"])
    );
    assert_eq!(sandbox.ok("check", json!({}))["diagnostics"], json!([]));
}
