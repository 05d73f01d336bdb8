use gdpilot_project::{Doubt, Index, Scenes};

use crate::support::{Fixture, game};

fn faults(fixture: &Fixture) -> Vec<String> {
    let (project, files) = (&fixture.project, fixture.project.files());
    let index = Index::build(project);
    let in_scenes = Scenes::new(project, Some(&index)).faults(&files).into_iter();
    let in_scenes = in_scenes
        .filter(|(_, doubt)| !matches!(doubt, Doubt::UnlessClass(_) | Doubt::UnlessExtends { .. }));
    let all = index.lint(project, &files).into_iter().chain(in_scenes.map(|(fault, _)| fault));
    all.map(|f| {
        format!("{}:{} {:?} {}", f.file.relative(), f.line.unwrap_or(0), f.severity, f.code)
    })
    .collect()
}

#[test]
fn each_fault_is_found_once_at_its_line() {
    assert_eq!(faults(&game()), [""; 0]);
    let cases = [
        ("actors/hero.tscn", "\"hero.gd", "\"gone.gd", "actors/hero.tscn:2 Error MISSING_FILE"),
        ("actors/hero.tscn", "\"hero.gd", "\"Hero.gd", "actors/hero.tscn:2 Error CASE_MISMATCH"),
        ("actors/hero.tscn", "uid://image", "uid://x", "actors/hero.tscn:3 Warning BROKEN_UID"),
        ("actors/hero.tscn", "a b.png", "old.png", "actors/hero.tscn:3 Warning STALE_PATH"),
        (
            "actors/hero.tscn",
            "Resource(\"2\")",
            "Resource(\"3\")",
            "actors/hero.tscn:7 Error PARSE_ERROR",
        ),
        (
            "actors/hero.tscn",
            "texture =",
            "<<<<<<< ours\ntexture =",
            "actors/hero.tscn:7 Error PARSE_ERROR",
        ),
        (
            "actors/hero.tscn",
            "Sprite2D\" parent=\".",
            "Node\" parent=\"X",
            "actors/hero.tscn:6 Warning MISSING_NODE",
        ),
        ("level.tscn", "\"on_hit", "\"gone", "level.tscn:12 Error MISSING_METHOD"),
        ("level.tscn", "\"hit", "\"gone", "level.tscn:12 Error MISSING_SIGNAL"),
        (
            "level.tscn",
            "uid://hero\" path=\"res://actors/hero",
            "uid://level\" path=\"res://level",
            "level.tscn:10 Error CYCLIC_SCENE",
        ),
        ("project.godot", "uid://level", "uid://x", "project.godot:4 Error BROKEN_UID"),
        ("project.godot", "state.gd", "x.gd", "project.godot:7 Error MISSING_FILE"),
        (
            "actors/actor.gd.uid",
            "uid://actor",
            "uid://image",
            "art/a b.png.import:3 Error DUPLICATE_UID",
        ),
        (
            "art/a b.png.import",
            "[deps]",
            "valid=false\n[deps]",
            "art/a b.png:0 Error IMPORT_FAILED",
        ),
    ];
    for (file, old, new, expected) in cases {
        let game = game();
        game.write(file, game.read(file).replace(old, new));
        let found = faults(&game);
        let same_kind = found.iter().filter(|f| f.ends_with(expected.rsplit(' ').next().unwrap()));
        assert_eq!(found[0], expected);
        assert!(
            found.len() == 1
                || expected.ends_with("MISSING_NODE") && same_kind.count() == found.len(),
            "{found:?}"
        );
    }
}

#[test]
fn resources_that_hold_each_other_are_found() {
    let game = game();
    for (file, held) in [("a.tres", "b.tres"), ("b.tres", "a.tres"), ("user.tres", "a.tres")] {
        let text = format!(
            "[gd_resource format=3]\n[ext_resource path=\"{held}\" id=\"1\"]\n\
             [resource]\nnext = ExtResource(\"1\")\n"
        );
        game.write(file, text);
    }
    assert_eq!(faults(&game), ["a.tres:2 Error CYCLIC_RESOURCE", "b.tres:2 Error CYCLIC_RESOURCE"]);
}
