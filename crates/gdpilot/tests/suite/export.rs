//! Exporting, with the real Linux templates.

use std::fs;
use std::process::Command;

use gdpilot_engine::{Godot, Supervisor};
use serde_json::{Value, json};

use crate::support::{Sandbox, data};

const PRESETS: &str = "export_presets.cfg";
const PROGRAM: &str = "build/fireflies.x86_64";

/// The engine's settings go to the sandbox, where there are no templates at first.
fn export(sandbox: &Sandbox, args: &[&str]) -> Value {
    let home = sandbox.dir.path().join("home");
    let variables = ["XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"];
    let program = variables.iter().fold(sandbox.program.clone(), |it, name| it.env(name, &home));
    program.envelope(&[&["export"], args].concat())
}

#[track_caller]
fn refused(sandbox: &Sandbox, args: &[&str], code: &str, words: &str) {
    let error = export(sandbox, args)["error"].take();
    assert_eq!(error["code"], code, "in {error:#}");
    assert!(error.to_string().contains(words), "no {words:?} in {error:#}");
}

/// The official template if it is installed, else the one that Debian puts beside the editor.
fn install_template(sandbox: &Sandbox) {
    let named = std::env::var("GDPILOT_GODOT").ok();
    let path = Godot::locate(named.as_deref(), &sandbox.root).unwrap();
    let godot = Godot::probe(&Supervisor::default(), &path).unwrap();
    let name = format!("linux_release.{}", std::env::consts::ARCH.replace("aarch64", "arm64"));
    let debians = fs::canonicalize(path).unwrap().with_file_name("godot-template-release");
    let template = [godot.templates().join(&name), debians].into_iter().find(|file| file.exists());
    let folder = sandbox.dir.path().join("home/godot/export_templates").join(&godot.build);
    fs::create_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(template.expect("a Linux template"), folder.join(name)).unwrap();
}

#[test]
fn the_example_exports_runs_and_holds_nothing_of_ours() {
    let sandbox = Sandbox::example();
    refused(&sandbox, &["Linx"], "NOT_FOUND", "Linux");
    refused(&sandbox, &["--output", "player.gd"], "PATH_DENIED", "no earlier export");
    refused(&sandbox, &["--output", "art"], "INVALID_PATH", "is a folder");
    let sources = sandbox.files();
    refused(&sandbox, &[], "TEMPLATES_MISSING", "linux_release");
    assert!(sandbox.files() == sources);

    install_template(&sandbox);
    sandbox.write(PROGRAM, "an old build");
    refused(&sandbox, &[], "ALREADY_EXISTS", PROGRAM);
    let exported = export(&sandbox, &["--overwrite"]);
    let mut warnings = exported["warnings"].as_array().unwrap().iter();
    assert!(warnings.all(|warning| warning["code"] == "ENGINE_ERROR"), "{exported:#}");
    assert_eq!(data(exported)["smoke"], json!({ "ran": true }));
    let mut built = sandbox.files();
    built.retain(|path, bytes| sources.get(path) != Some(bytes));
    assert_eq!(Vec::from_iter(built.keys()), ["build/fireflies.pck", PROGRAM]);
    let pack = String::from_utf8_lossy(&built["build/fireflies.pck"]).to_lowercase();
    assert!(pack.contains("player.gdc"));
    for ours in ["gdpilot", "bridge", "playtest"] {
        assert!(!pack.contains(ours), "the pack holds {ours:?}");
    }
    let mut game = Command::new(sandbox.root.join(PROGRAM));
    game.args(["--headless", "--verbose", "--quit-after", "3"])
        .env("XDG_DATA_HOME", sandbox.dir.path());
    let run = game.output().unwrap();
    assert!(
        run.status.success() && String::from_utf8_lossy(&run.stdout).contains("menu"),
        "{run:?}"
    );

    // Its own program may go, but a side file that is no longer its own may not.
    sandbox.write("build/fireflies.pck", "levels that a player made");
    let error = export(&sandbox, &["--smoke-frames", "0"])["error"].take();
    assert_eq!(error["code"], "ALREADY_EXISTS", "{error:#}");
    let message = error["message"].as_str().unwrap();
    assert!(message.contains("fireflies.pck") && !message.contains("x86_64"), "{message}");
    built.insert("build/fireflies.pck".into(), b"levels that a player made".into());

    // It works in the editor, but the preset leaves the file out.
    sandbox.write("words.txt", "glow");
    let reader =
        "\nfunc _init():\n\tFileAccess.open('res://words.txt', FileAccess.READ).get_line()\n";
    sandbox.write("score.gd", sandbox.read("score.gd") + reader);
    refused(&sandbox, &[], "SMOKE_FAILED", "res://score.gd:");
    sandbox.write("score.gd", "extends Node\nvar = 1\n");
    refused(&sandbox, &[], "CHECK_FAILED", "error");
    let mut left = sandbox.files();
    left.retain(|path, _| path.starts_with("build") || path.starts_with(".export"));
    assert!(left == built, "a failed export has changed the last good one");

    sandbox.write(PRESETS, sandbox.read(PRESETS).repeat(2).replacen("preset.0", "preset.1", 2));
    refused(&sandbox, &[], "NOT_UNIQUE", "Linux, Linux");
}

#[test]
fn the_suggested_preset_exports_from_a_folder_whose_name_godot_misreads() {
    let sandbox = Sandbox::new(&[]);
    let project = "My%20Repo/game";
    data(sandbox.cli(&["project", "create", project]));
    let presets = format!("{project}/{PRESETS}");
    let args = ["--project", project, "--output", "My%20Repo/game.pck"];

    let error = export(&sandbox, &args)["error"].take();
    assert_eq!(error["code"], "NOT_FOUND", "{error:#}");
    let (_, preset) = error["suggestion"].as_str().unwrap().split_once('\n').unwrap();
    sandbox.write(&presets, format!("\u{feff}{preset}"));
    refused(&sandbox, &args, "PARSE_ERROR", "byte-order mark");
    sandbox.write(&presets, preset.replace("build/", "C:/Users/Ann/"));
    refused(&sandbox, &args[..2], "INVALID_PATH", "Windows drive");

    let architecture = std::env::consts::ARCH.replace("aarch64", "arm64");
    sandbox.write(&presets, preset.replace("\"x86_64\"", &format!("{architecture:?}")));
    let exported = export(&sandbox, &args);
    data(sandbox.cli(&["stop", "--project", project]));
    assert_eq!(exported["warnings"], json!([]), "{exported:#}");
    assert_eq!(data(exported)["smoke"], json!({ "ran": true }));
    assert!(sandbox.root.join("My%20Repo/game.pck").is_file());
}
