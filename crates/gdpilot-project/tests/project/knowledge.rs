use gdpilot_project::{Index, ResPath, Scenes};

use crate::support::{Fixture, game, path};

fn references(fixture: &Fixture, place: &str) -> Vec<String> {
    let found = Index::build(&fixture.project).references(&fixture.project, &path(place));
    found
        .iter()
        .map(|r| format!("{}:{} {:?}", r.file.relative(), r.line.unwrap(), r.kind))
        .collect()
}

#[test]
fn references_are_found_by_path_uid_and_name() {
    let game = game();
    assert_eq!(
        references(&game, "art/a b.png"),
        [
            "actors/hero.tscn:3 ExtResource",
            "actors/state.gd:2 Preload",
            "art/ship.gltf:1 Uri",
            "level.tscn:5 Preload",
            "level.tscn:9 String",
            "project.godot:5 String",
        ]
    );
    assert_eq!(references(&game, "level.tscn"), ["project.godot:4 Setting"]);
    assert_eq!(references(&game, "actors/actor.gd"), ["actors/hero.gd:1 Name"]);
    assert_eq!(
        references(&game, "actors/state.gd"),
        ["actors/hero.gd:5 Name", "project.godot:7 Setting"]
    );
    assert_eq!(
        references(&game, "actors"),
        ["level.tscn:2 ExtResource", "project.godot:7 Setting"]
    );
}

#[test]
fn dependencies_come_nearest_first_and_once() {
    let game = game();
    let found = Index::build(&game.project).dependencies(&game.project, &path("level.tscn"), true);
    let names: Vec<_> = found.iter().map(|d| d.path.as_ref().unwrap().file_name()).collect();
    assert_eq!(names, ["hero.tscn", "a b.png", "hero.gd", "actor.gd", "state.gd"]);
    assert_eq!(found[1].class.as_deref(), Some("CompressedTexture2D"));
    assert_eq!(found[3].via, Some(path("actors/hero.gd")));
}

#[test]
fn a_scene_is_filled_in_from_its_instances() {
    let game = game();
    game.write("moved.tscn", game.read("level.tscn").replace("actors/hero.tscn", "stale.tscn"));
    let scene = Scenes::new(&game.project, None).get(&path("moved.tscn")).unwrap();
    let hero = scene.root.find("Hero").unwrap();
    assert_eq!(hero.scenes, [path("actors/hero.tscn")]);
    assert_eq!(hero.script.as_ref().unwrap().file, path("actors/hero.gd"));
    assert_eq!(hero.groups, ["players"]);
    assert!(hero.find("Body").unwrap().children.keys().eq(["Sword", "Arm"]));
}

#[test]
fn the_map_names_everything_or_says_what_it_left_out() {
    let game = game();
    let map = |bytes| {
        Index::build(&game.project).map(&game.project.settings().unwrap(), &ResPath::root(), bytes)
    };
    let whole = map(8000);
    assert_eq!(whole.main_scene.as_deref(), Some("res://level.tscn"));
    assert_eq!(whole.groups, ["heroes", "players"]);
    assert_eq!(whole.input_actions, ["jump"]);
    assert_eq!(whole.scripts["res://actors/hero.gd"], "Actor");
    assert!(whole.omitted.is_empty());

    (0..300).for_each(|n| game.write(&format!("many/{n}.gd"), format!("class_name C{n}")));
    let cut = map(2000);
    assert!(serde_json::to_string(&cut).unwrap().len() <= 2000);
    assert_eq!(cut.scripts.len() + cut.omitted["scripts"], 303);
    assert!(cut.classes.contains_key("Actor"), "the most used are kept");
    assert_eq!(cut.folders["res://many"], "300 files");
}

#[test]
fn settings_whose_lines_end_in_carriage_returns_are_not_read_as_none() {
    let game = game();
    game.write(
        "project.godot",
        format!("; Notes\n{}", game.read("project.godot")).replace('\n', "\r"),
    );
    let error = game.project.settings().err().unwrap().to_string();
    assert!(error.contains("CR alone"), "{error}");
}
