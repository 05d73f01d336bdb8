//! No answer is stale after an edit to a dependency, a named class or an autoload.

use serde_json::{Value, json};

use crate::support::{Sandbox, data};

const USER: &str = "extends Node\nconst Limits = preload(\"limits.gd\")\n\
    @export var stats: Stats\nfunc total() -> int:\n\treturn Limits.MOST + Stats.LEAST + State.score()\n";
const PART: &str = "[gd_scene format=3]\n\n[ext_resource type=\"Script\" path=\"res://part.gd\" id=\"1\"]\n\
    [ext_resource type=\"Shape2D\" path=\"res://shape.tres\" id=\"2\"]\n\n\
    [node name=\"Part\" type=\"CollisionShape2D\"]\nz_index = 1\nshape = ExtResource(\"2\")\nscript = ExtResource(\"1\")\n";
const FILES: &[(&str, &str)] = &[
    ("project.godot", "config_version=5\n\n[autoload]\n\nState=\"*res://state.gd\"\n"),
    ("state.gd", "extends Node\nvar unrelated := 0\nfunc score() -> int:\n\treturn 0\n"),
    ("other_state.gd", "extends Node\nfunc score(_player: int) -> int:\n\treturn 0\n"),
    ("limits.gd", "const MOST = 9\n"),
    ("base.gd", "extends Resource\nconst LEAST = 1\n"),
    ("stats.gd", "class_name Stats\nextends \"base.gd\"\n"),
    ("user.gd", USER),
    ("body.gd", "class_name Body\nextends CollisionShape2D\n@export var mass := 1\n"),
    ("part.gd", "extends Body\n"),
    ("shape.tres", "[gd_resource type=\"CircleShape2D\" format=3]\n\n[resource]\nradius = 1.0\n"),
    ("part.tscn", PART),
    (
        "main.tscn",
        "[gd_scene format=3]\n\n[ext_resource type=\"PackedScene\" path=\"res://part.tscn\" id=\"1\"]\n\n\
         [node name=\"Main\" type=\"Node\"]\n\n[node name=\"Part\" parent=\".\" instance=ExtResource(\"1\")]\n",
    ),
];

/// In this file, this text becomes that. The file is sound, and yet `user.gd` no longer compiles.
const BREAKS: &[(&str, &str, &str)] = &[
    ("limits.gd", "MOST", "MANY"),
    ("base.gd", "LEAST", "FEWER"),
    ("state.gd", "-> int:\n\treturn 0", "-> String:\n\treturn \"\""),
    ("stats.gd", "Stats", "Facts"),
    ("project.godot", "state.gd", "other_state.gd"),
    ("project.godot", "State=", "Status="),
    ("project.godot", "*res", "res"),
];

/// In this file, this text becomes that, and this property of the instance goes from 1 to 2.
const CHANGES: &[(&str, &str, &str, &str)] = &[
    ("part.tscn", "z_index = 1", "z_index = 2", "z_index"),
    ("shape.tres", "1.0", "2.0", "shape:radius"),
    ("body.gd", ":= 1", ":= 2", "mass"),
];

fn broken_files(project: &Sandbox) -> Value {
    let report = project.cli(&["check", "user.gd"]);
    let mut files: Vec<_> =
        report["data"]["diagnostics"].as_array().unwrap().iter().map(|d| &d["file"]).collect();
    files.dedup();
    json!(files)
}

fn each_break_is_seen_and_so_is_its_repair(project: &Sandbox) {
    assert_eq!(broken_files(project), json!([]));
    for (file, old, new) in BREAKS {
        let sound = project.read(file);
        project.write(file, sound.replace(old, new));
        assert_eq!(broken_files(project), json!(["res://user.gd"]), "{file}: {new}");
        project.write(file, sound);
        assert_eq!(broken_files(project), json!([]), "{file}: {old}");
    }
}

fn an_autoload_that_was_broken_when_added_is_known_once_mended(project: &Sandbox) {
    project.write("music.gd", "extends Node\nfunc play(:\n");
    project.write("project.godot", project.read("project.godot") + "Music=\"*res://music.gd\"\n");
    project.write("jukebox.gd", "func start():\n\tMusic.play()\n");
    assert_eq!(project.cli(&["check", "music.gd"])["ok"], false);
    project.write("music.gd", "extends Node\nfunc play():\n\tpass\n");
    data(project.cli(&["check", "jukebox.gd"]));
}

#[test]
fn verdicts_scenes_and_imports_follow_what_they_depend_on() {
    let project = Sandbox::new(FILES);
    data(project.cli(&["editor", "wait-for-idle"]));
    let editor = || data(project.cli(&["status"]))["editor"]["pid"].take();
    let first = editor();
    each_break_is_seen_and_so_is_its_repair(&project);
    assert_eq!(editor(), first, "an editor can be told of autoloads");
    an_autoload_that_was_broken_when_added_is_known_once_mended(&project);
    for (file, old, new, property) in CHANGES {
        let read = || {
            let line = ["node", "get-property", "Part", property, "--scene", "main.tscn"];
            data(project.cli(&line))["value"].as_f64()
        };
        assert_eq!(read(), Some(1.0));
        project.write(file, project.read(file).replace(old, new));
        assert_eq!(read(), Some(2.0), "{file}");
    }

    data(project.cli(&["stop"]));
    each_break_is_seen_and_so_is_its_repair(&project);

    // A game skips the import if nothing has changed since the last one.
    data(project.cli(&["stop"]));
    project.write("late.gd", "class_name Late\nextends Body\nvar answer := 42\n");
    project.write("part.gd", "extends Late\n");
    data(project.cli(&["game", "start", "main.tscn", "--display", "none"]));
    assert_eq!(data(project.cli(&["runtime", "get-property", "Part", "answer"]))["value"], 42);

    // So does one whose host has never seen the project.
    data(project.cli(&["stop"]));
    let stranger = project.program.env("GDPILOT_INSTANCE_ID", "another");
    let started = stranger.envelope(&["game", "start", "main.tscn", "--display", "none"]);
    let status = stranger.envelope(&["status"]);
    data(stranger.envelope(&["stop"]));
    data(started);
    assert_eq!(data(status)["editor"]["running"], false);
}
