use gdpilot_project::{Index, MovePlan, Transaction};

use crate::support::{Fixture, game, path};

fn perform(fixture: &Fixture, from: &str, to: &str) -> MovePlan {
    let project = &fixture.project;
    let plan = Index::build(project).plan_move(project, &path(from), &path(to)).unwrap();
    Transaction::unrecorded(project).perform(plan.steps.clone()).unwrap();
    assert_eq!(Index::build(project).lint(project, &project.files()), []);
    plan
}

#[test]
fn a_moved_file_takes_its_sidecar_and_every_mention_along() {
    let game = game();
    let level = game.read("level.tscn");
    let plan = perform(&game, "art/a b.png", "actors/new/é c.png");
    assert_eq!(game.read("level.tscn"), level.replace("art/a b", "actors/new/é c"));
    assert!(game.read("actors/state.gd").contains("preload(\"new/é c.png\")"));
    assert!(game.read("art/ship.gltf").contains("\"../actors/new/%C3%A9%20c.png\""));
    assert!(game.read("actors/new/é c.png.import").contains("res://actors/new/é c.png"));
    assert_eq!(plan.rewritten.len(), 6);
    let doubts: Vec<_> = plan.doubtful.iter().map(|r| (r.file.relative(), r.line)).collect();
    assert_eq!(doubts, [("actors/hero.gd", Some(6))]);
}

#[test]
fn a_folder_that_moves_and_moves_back_leaves_every_byte() {
    for folder in ["actors", "art"] {
        let game = game();
        game.write("level.tscn", format!("\u{feff}{}", game.read("level.tscn")));
        let before = game.contents();
        let hero = game.read("actors/hero.tscn");
        let plan = Index::build(&game.project)
            .plan_move(&game.project, &path(folder), &path("x/y"))
            .unwrap();
        Transaction::unrecorded(&game.project).perform(plan.steps).unwrap();
        assert!(!game.read("level.tscn").contains(&format!("res://{folder}")));
        if folder == "actors" {
            assert_eq!(game.read("x/y/hero.tscn"), hero);
            assert!(game.read("x/y/state.gd").contains("\"../../art/a b.png\""));
        }
        let plan = Index::build(&game.project)
            .plan_move(&game.project, &path("x/y"), &path(folder))
            .unwrap();
        Transaction::unrecorded(&game.project).perform(plan.steps).unwrap();
        std::fs::remove_dir(game.project.root().join("x")).unwrap();
        assert_eq!(game.contents(), before);
    }
}

#[test]
fn a_playtest_follows_its_scene() {
    let game = game();
    let playtest = "# The hero's\nscene = 'res://level.tscn'\n";
    game.write("a.playtest.toml", playtest);
    perform(&game, "level.tscn", "first.tscn");
    assert_eq!(game.read("a.playtest.toml"), playtest.replace("level", "first"));
}

#[test]
fn each_path_of_a_list_in_one_string_follows_its_file() {
    let game = game();
    let script = "var a = \"res://art/a b.png, res://art/ship.gltf|res://art/a b.png user://b\"\n";
    game.write("list.gd", script);
    perform(&game, "art", "pictures");
    assert_eq!(game.read("list.gd"), script.replace("art/", "pictures/"));
}
