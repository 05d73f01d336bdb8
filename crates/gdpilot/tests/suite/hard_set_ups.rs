//! Projects and machines on which other tools hang, go blind or show a stale picture.
#![cfg(target_os = "linux")]

use std::io::Read;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use std::{env, fs, thread};

use gdpilot_engine::Godot;
use serde_json::{Value, json};

use crate::support::{Sandbox, data, wait_until};

const SETTINGS: &str = "config_version=5\n\n[application]\n\nrun/main_scene=\"res://main.tscn\"\n\n\
    [display]\n\nwindow/size/viewport_width=3840\nwindow/size/viewport_height=2160\n\n\
    [rendering]\n\nrenderer/rendering_method=\"gl_compatibility\"\n";
const SCENE: &str = "[gd_scene format=3]\n\n[ext_resource type=\"Script\" path=\"res://main.gd\" id=\"1\"]\n\n\
    [node name=\"Main\" type=\"ColorRect\"]\nanchor_right = 1.0\nanchor_bottom = 1.0\n\
    color = Color(1, 0, 0, 1)\nscript = ExtResource(\"1\")\n";
const TURNS_GREEN: &str = "extends ColorRect\nfunc _process(_delta):\n\
    \tif Engine.get_process_frames() == 30:\n\t\tcolor = Color.GREEN\n";

#[test]
fn a_4k_game_with_a_blend_file_is_pictured_from_an_empty_environment() {
    let mut project = Sandbox::new(&[
        ("project.godot", SETTINGS),
        ("main.tscn", SCENE),
        ("main.gd", TURNS_GREEN),
        ("model.blend", "BLENDER-v400"),
        ("icon.svg", r#"<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>"#),
    ]);
    let godot = Godot::locate(env::var("GDPILOT_GODOT").ok().as_deref(), &project.root).unwrap();
    let odd_place = project.dir.path().join("Gödot \"4\" (it's here)");
    symlink(fs::canonicalize(godot).unwrap(), &odd_place).unwrap();
    let mut bare = Command::new(env!("CARGO_BIN_EXE_gdpilot"));
    bare.env_clear().env("GDPILOT_STATE_DIR", project.dir.path().join("state"));
    bare.env("DISPLAY", ":4321").current_dir(&project.root).args(["game", "start", "--godot"]);
    let started: Value =
        serde_json::from_slice(&bare.arg(odd_place).output().unwrap().stdout).unwrap();
    assert_eq!(data(started)["display"], "virtual", "nothing answers at that DISPLAY");

    for (frames, frame, colour) in [(1, 1, [255, 0, 0]), (30, 31, [0, 255, 0])] {
        project.ok("game_step", json!({ "frames": frames }));
        let shot = project.ok("runtime_screenshot", json!({ "image_response_mode": "both" }));
        let full = image::open(shot["path"].as_str().unwrap()).unwrap().to_rgb8();
        assert_eq!((full.dimensions(), full[(3800, 2100)].0), ((3840, 2160), colour));
        assert_eq!((&shot["frame"], &shot["returned"]), (&json!(frame), &json!("2000x1125")));
    }
    project.ok("game_stop", json!({}));

    // With no Blender to be found, the engine by itself imports nothing at all.
    assert_eq!(project.fresh_engine("return load('res://icon.svg').get_width()"), 8);
    assert_eq!(project.read("project.godot"), SETTINGS);

    project.write("shop.gd", "const MODEL = preload(\"model.blend\")\n");
    let check = project.cli(&["check"]);
    assert!(check["data"]["diagnostics"].to_string().contains("model.blend"), "{check:#}");

    project.write("state.gd", "extends Node\nfunc f(:\n");
    project
        .write("project.godot", format!("{SETTINGS}\n[autoload]\n\nState=\"*res://state.gd\"\n"));
    let refusal = project.fails("game_start", json!({ "display": "none" }), "COMPILATION_FAILED");
    assert!(refusal["error"]["message"].as_str().unwrap().contains("state.gd:2"));
}

/// Blender is too large to install for a test. This exports one node wherever Godot asks, and
/// refuses to be a server.
const BLENDER: &str = r#"#!/bin/sh
case "$*" in
--version) echo "Blender 4.5.0" ;;
*xmlrpc*) touch "$0.served" ;;
*open_mainfile*)
    sink=$(printf %s "$*" | sed -n "s/.*'filepath': '\(.*\.gltf\)'.*/\1/p" | tr -d '\\')
    echo '{"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],"nodes":[{"name":"Cube"}]}' > "$sink"
esac
"#;

#[test]
fn a_blend_file_is_imported_if_there_is_a_blender() {
    let mut project = Sandbox::new(&[]);
    let blender = project.dir.path().join("Blender 4");
    project.program = project.program.env("GDPILOT_BLENDER", &blender);
    let diagnosis = |project: &Sandbox| {
        let checks = project.cli(&["doctor"])["data"]["checks"].take();
        let mut checks = checks.as_array().unwrap().iter();
        checks.find(|check| check["name"] == "blender").map(|check| check["ok"] == true)
    };
    assert_eq!(diagnosis(&project), None);
    project.write("model.blend", "BLENDER");
    let settings = project.read("project.godot");
    project
        .write("project.godot", settings.clone() + "[filesystem]\nimport/blender/enabled=false\n");
    assert_eq!(diagnosis(&project), None);
    project.write("project.godot", &settings);
    assert_eq!(diagnosis(&project), Some(false));
    assert_eq!(project.cli(&["check"])["error"]["code"], "ENGINE_INVALID");

    fs::write(&blender, BLENDER).unwrap();
    fs::set_permissions(&blender, fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(diagnosis(&project), Some(true));
    let tree = project.ok("scene_get_tree", json!({ "scene": "model.blend" }));
    assert!(tree.to_string().contains("Cube"), "{tree:#}");
    assert!(!blender.with_extension("served").exists());
    assert_eq!(project.read("project.godot"), settings);
}

#[test]
fn a_check_does_not_wait_for_an_editor_that_is_slow_to_start() {
    let dawdler = "@tool\nextends Node\nfunc _init():\n\
        \twhile FileAccess.file_exists(\"res://.wait\"):\n\t\tOS.delay_msec(10)\n";
    let settings = "config_version=5\n\n[autoload]\n\nSlow=\"*res://slow.gd\"\n";
    let mut project =
        Sandbox::new(&[("project.godot", settings), ("slow.gd", dawdler), ("a.gd", "")])
            .with_editor_display("none");
    data(project.cli(&["editor", "wait-for-idle"]));
    data(project.cli(&["stop"]));

    project.write(".wait", "");
    project.write("a.gd", "var a: int = \"one\"\n");
    project.fails("editor_wait_for_idle", json!({ "timeout_ms": 100 }), "FILESYSTEM_NOT_READY");
    assert_eq!(project.call("check", json!({}))["data"]["diagnostics"][0]["file"], "res://a.gd");
}

/// A real editor cannot be made to quit between being found and answering.
#[test]
fn an_editor_that_quits_as_it_is_reached_gives_way_to_our_own() {
    let scene = "[gd_scene format=3]\n\n[node name=\"A\" type=\"Node\"]\n";
    let project = Sandbox::new(&[("a.tscn", scene)]).with_editor_display("none");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = json!({
        "version": env!("CARGO_PKG_VERSION"), "project": project.root, "pid": 0, "read_only": false,
        "port": listener.local_addr().unwrap().port(), "host_secret": "a", "editor_secret": "b",
    });
    project.write(".godot/gdpilot_editor.json", address.to_string());
    // It hangs up on each caller, and is gone after the first that speaks.
    let editor = thread::spawn(move || {
        listener.incoming().flatten().any(|mut caller| caller.read(&mut [0]).is_ok_and(|n| n > 0))
    });
    data(project.cli(&["scene", "create-node", "Timer", "--scene", "a.tscn"]));
    assert!(editor.join().unwrap());
    assert_eq!(data(project.cli(&["status"]))["editor"]["attached"], false);
}

#[test]
fn a_plugin_s_autoload_does_not_have_the_settings_rewritten() {
    let settings = "; Mine.\nconfig_version=5\n\n[editor_plugins]\n\n\
        enabled=PackedStringArray(\"res://addons/a/plugin.cfg\")\n\n\
        [rendering]\n\nrenderer/rendering_method=\"gl_compatibility\"\n";
    // The editor waits 1.5 seconds of its own time before it saves.
    let plugin = "@tool\nextends EditorPlugin\nfunc _enter_tree():\n\
        \tadd_autoload_singleton(\"Helper\", \"res://addons/a/helper.gd\")\n\
        \tget_tree().create_timer(2).timeout.connect(print.bind(\"overdue\"))\n";
    let manifest =
        "[plugin]\nname=\"a\"\ndescription=\"\"\nauthor=\"\"\nversion=\"\"\nscript=\"plugin.gd\"\n";
    let mut project = Sandbox::new(&[
        ("project.godot", settings),
        ("addons/a/plugin.cfg", manifest),
        ("addons/a/plugin.gd", plugin),
        ("addons/a/helper.gd", "extends Node\n"),
    ]);
    wait_until("the time has passed", || {
        project.ok("editor_wait_for_idle", json!({}));
        project.ok("editor_get_console", json!({ "text_filter": "overdue" }))["returned"] == 1
    });
    assert_eq!(project.read("project.godot"), settings);
}
