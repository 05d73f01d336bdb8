//! Moving, deleting, undoing, comparing and merging files.

use std::process::Command;
#[cfg(unix)]
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Sandbox, data};

#[test]
fn the_example_still_loads_after_moves_and_is_whole_after_undo() {
    let mut project = Sandbox::example();
    project.ok("scene_get_tree", json!({ "scene": "level.tscn" }));
    // Only the engine can write these, and it compresses the first.
    project.fresh_engine(
        "var texture = AtlasTexture.new()\ntexture.atlas = load(\"res://art/oak.svg\")\n\
         ResourceSaver.save(texture, \"res://packed.res\", ResourceSaver.FLAG_COMPRESS)\nResourceSaver.save(texture, \"res://plain.res\")",
    );
    let users = project.ok("asset_get_references", json!({ "file_path": "art/oak.svg" }));
    let users: Vec<_> =
        users["references"].as_array().unwrap().iter().map(|user| &user["file"]).collect();
    assert_eq!(
        json!(users),
        json!(["res://level.tscn", "res://menu.tscn", "res://packed.res", "res://plain.res"])
    );
    let textures =
        project.ok("asset_list", json!({ "class_filter": "Texture2D", "name_glob": "P*" }));
    assert_eq!(textures["entries"][0]["class"], "AtlasTexture");
    project.fails("file_move", json!({ "source_path": "art", "dest_path": "gfx" }), "IN_USE");
    for file in ["packed.res", "plain.res"] {
        project.ok("resource_delete", json!({ "file_path": file }));
    }

    let before = project.files();
    let preview = project
        .ok("file_move", json!({ "source_path": "art", "dest_path": "a/b", "dry_run": true }));
    assert!(
        preview["diff"].as_str().unwrap().contains("rename to a/b") && project.files() == before
    );
    for (from, to) in [
        ("art", "a/b"),
        ("firefly.gd", "z/"),
        ("score.gd", "z"),
        ("level.tscn", "a/first level.tscn"),
    ] {
        project.ok("file_move", json!({ "source_path": from, "dest_path": to }));
    }
    assert_eq!(
        project.fresh_engine("return load(\"res://a/first level.tscn\").instantiate().name"),
        "Level"
    );
    assert_eq!(project.ok("check", json!({ "strict": true }))["diagnostics"], json!([]));
    // There is no such folder, so this would be the script's whole name.
    project.fails("file_move", json!({ "source_path": "menu.gd", "dest_path": "ui" }), "IN_USE");
    project.fails(
        "file_move",
        json!({ "source_path": "menu.gd", "dest_path": "level.gd" }),
        "ALREADY_EXISTS",
    );
    project.fails("script_delete", json!({ "file_path": "z/firefly.gd" }), "IN_USE");
    project.fails("folder_delete", json!({ "path": "a" }), "DIR_NOT_EMPTY");
    project.fails("folder_delete", json!({ "path": "a", "recursive": true }), "IN_USE");
    project.fails(
        "folder_delete",
        json!({ "path": "res://", "recursive": true }),
        "FOLDER_PROTECTED",
    );
    project.ok("folder_delete", json!({ "path": "a", "recursive": true, "force": true }));
    project.ok("script_write", json!({ "file_path": "new/new.gd", "content": "extends Node\n" }));

    project.write("new/new.gd", "extends Node2D\n");
    project.fails("undo", json!({}), "CHANGED_ON_DISK");
    project.write("new/new.gd", "extends Node\n");
    project.ok("undo", json!({ "count": 6 }));
    assert!(project.files() == before && !project.root.join("new").exists());
    assert_eq!(project.ok("check", json!({ "strict": true }))["diagnostics"], json!([]));
}

#[test]
fn the_table_of_resource_classes_agrees_with_the_engine() {
    let bases = Sandbox::new(&[]).fresh_engine(
        "var bases = {}\nfor base in [\"Texture\", \"Material\", \"Mesh\", \"AudioStream\", \"Font\", \"Shape2D\", \"Shape3D\"]:\n\
         \tfor name in ClassDB.get_inheriters_from_class(base):\n\t\tbases[name] = ClassDB.get_parent_class(name)\nreturn bases",
    );
    assert!(bases.as_object().unwrap().len() > 50);
    for (class, base) in bases.as_object().unwrap() {
        assert_eq!(gdpilot_project::resource_base(class), base.as_str(), "{class}");
    }
}

#[cfg(unix)]
#[test]
fn a_move_that_is_killed_midway_is_taken_back_by_the_next_call() {
    let project = Sandbox::new(&[("base.gd", "extends Node\n")]);
    (0..3000)
        .for_each(|n| project.write(&format!("users/{n:04}.gd"), "extends \"res://base.gd\"\n"));
    let before = project.files();
    data(project.cli(&["folder", "create", "users"]));
    let host = project.cli(&["status"])["data"]["host_pid"].to_string();
    let moving = project.program.start(&["file", "move", "base.gd", "moved.gd"]);
    let deadline = Instant::now() + Duration::from_secs(60);
    while !project.read("users/0000.gd").contains("moved") {
        assert!(Instant::now() < deadline);
    }
    assert!(Command::new("kill").args(["-KILL", &host]).status().unwrap().success());
    assert_eq!(moving.finish().envelope()["error"]["code"], "DISCONNECTED");
    assert!(project.files() != before, "it was midway");

    while crate::support::is_running(&host.parse::<u64>().unwrap().into()) {}
    assert_eq!(project.cli(&["project", "map"])["warnings"][0]["code"], "ROLLED_BACK");
    assert!(project.files() == before);
}

const SCENE: &str = "[gd_scene format=3]\n\n[node name=\"Root\" type=\"Node2D\"]\nz_index = 1\n";

/// The scene with one more node, which has a resource with the same id as any other's.
fn with_node(name: &str) -> String {
    let shape = format!(
        "[sub_resource type=\"CircleShape2D\" id=\"1\"]\nradius = {}.0\n\n[node",
        name.len()
    );
    let node = format!(
        "\n[node name=\"{name}\" type=\"CollisionShape2D\" parent=\".\"]\nshape = SubResource(\"1\")\n"
    );
    SCENE.replace("[node", &shape) + &node
}

#[test]
fn git_merges_scenes_by_their_nodes() {
    let project = Sandbox::new(&[("a.tscn", SCENE), (".gitattributes", "*.tscn merge=gdpilot\n")]);
    let driver = format!("merge.gdpilot.driver='{}' merge %O %A %B", env!("CARGO_BIN_EXE_gdpilot"));
    let git = |args: &str| {
        let mut git = Command::new("git");
        git.env("GIT_CONFIG_GLOBAL", "").env("GDPILOT_STATE_DIR", project.dir.path().join("state"));
        git.args(["-c", &driver, "-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        git.args(args.split(' ')).current_dir(&project.root).output().unwrap().status.success()
    };
    assert!(git("init -b base") && git("add .") && git("commit -m base"));
    let branch = |name: &str, text: &str| {
        assert!(git(&format!("checkout -b {name} base")));
        project.write("a.tscn", text);
        assert!(git("commit -am change"));
    };
    branch("clash", &with_node("Ours").replace("4.0", "9.0"));
    branch("theirs", &with_node("Theirs"));
    branch("ours", &with_node("Ours"));
    assert!(git("merge theirs -m merge"));
    let radii = "return load(\"res://a.tscn\").instantiate().get_children().map(func(n): return [n.name, n.shape.radius])";
    assert_eq!(project.fresh_engine(radii), json!([["Ours", 4.0], ["Theirs", 6.0]]));

    let changes =
        |args: &[&str]| data(project.cli(&[&["scene", "diff"], args].concat()))["changes"].take();
    assert_eq!(changes(&["a.tscn"]), json!([]));
    let since = changes(&["HEAD~1:res://a.tscn"]);
    let added: Vec<&Value> =
        since.as_array().unwrap().iter().map(|change| &change["item"]["kind"]).collect();
    assert_eq!(json!(added), json!(["embedded_resource", "node"]));
    let tree = |first, second| {
        json!({ "name": "R", "class": "Node", "children": [{ "name": first }, { "name": second }] })
            .to_string()
    };
    assert_eq!(changes(&[&tree("A", "B"), &tree("B", "A")])[0]["change"], "reordered");

    let before = project.files();
    let refusal = project.program.run(&["merge", "gone.tscn", "a.tscn", "a.tscn"]);
    assert!(refusal.stderr.contains("READ_FAILED") && project.files() == before);

    assert!(!git("merge clash -m merge"));
    assert!(project.read("a.tscn").contains("<<<<<<< conflicts\n; Both sides added"));
}
