use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use gdpilot_project::{Error, Index, MAX_FILE_BYTES, Scenes};

use crate::support::{Fixture, path};

#[test]
fn an_absolute_path_cannot_reach_a_link_by_way_of_a_missing_folder() {
    let (fixture, outside) = (Fixture::new(&[]), tempfile::tempdir().unwrap());
    let root = fixture.project.root();
    symlink(outside.path(), root.join("out")).unwrap();
    let resolve = |name| fixture.project.resolve(root.join(name).to_str().unwrap());
    assert!(matches!(resolve("missing/../out/a.txt"), Err(Error::Denied { .. })));
    assert_eq!(resolve("missing/../a.txt").unwrap(), path("a.txt"));
}

#[test]
fn a_name_with_a_backslash_is_not_taken_for_another_file() {
    let fixture = Fixture::new(&[("keep.gd", ""), ("old/a.gd", "")]);
    fs::write(fixture.project.root().join(r"old/..\keep.gd"), "").unwrap();
    assert!(matches!(fixture.project.removal(&path("old")), Err(Error::Denied { .. })));
    assert_eq!(fixture.project.files(), ["keep.gd", "old/a.gd", "project.godot"].map(path));
}

#[test]
fn a_scene_that_names_a_pipe_is_read_without_waiting() {
    for pipe in ["pipe.gd", "pipe.res"] {
        let scene = format!(
            "[gd_scene format=3]\n[ext_resource uid=\"uid://a\" path=\"{pipe}\" id=\"1\"]\n\
             [node name=\"A\" type=\"Node\"]\nscript = ExtResource(\"1\")\n"
        );
        let fixture = Fixture::new(&[("a.tscn", &scene)]);
        let made = Command::new("mkfifo").arg(fixture.project.root().join(pipe)).status();
        assert!(made.unwrap().success());
        let scene = Scenes::new(&fixture.project, None).get(&path("a.tscn")).unwrap();
        assert_eq!(scene.root.script.as_ref().unwrap().file, path(pipe));
    }
}

#[test]
fn files_past_the_size_limit_are_not_read_into_the_index() {
    let fixture = Fixture::new(&[]);
    let project = &fixture.project;
    for name in ["huge.tscn", "huge.gltf"] {
        fs::File::create(project.root().join(name)).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    }
    let faults = Index::build(project).lint(project, &project.files());
    let faults: Vec<_> = faults.iter().map(|it| (it.file.relative(), &*it.code)).collect();
    assert_eq!(faults, [("huge.tscn", "READ_FAILED")]);
}
