use gdpilot_project::{Index, Relocation, Scenes, paths_lost_in_merge, repair_paths};
use gdpilot_text::Document;

use crate::support::{game, path};

const SCENE: &str = r#"[gd_scene format=3]
[sub_resource type="Animation" id="walk"]
tracks/0/path = NodePath("Body/Arm:rotation")
tracks/0/interp = 1
; the whole hero
tracks/1/path = NodePath(".:position")
tracks/1/interp = 2
[sub_resource type="AnimationLibrary" id="all"]
_data = {"walk": SubResource("walk")}
[node name="Hero" type="Node2D"]
parts = [NodePath("Body"), NodePath("%Arm"), NodePath("/root/Hero/Body/Arm"), NodePath("../Out")]
[node name="Body" type="Node2D" parent="."]
[node name="Arm" type="Node2D" parent="Body"]
unique_name_in_owner = true
follows = NodePath("../../Player")
[node name="Player" type="AnimationPlayer" parent="."]
libraries/ = SubResource("all")
"#;

fn relocation(from: &str, to: Option<&str>) -> Relocation {
    Relocation { from: from.into(), to: to.map(Into::into) }
}

/// Checks that the repair of the scene, once `moved`, makes exactly the `expected` replacements.
fn check(relocation: Relocation, moved: &[(&str, &str)], expected: &[(&str, &str)]) {
    let replace = |text: &str, pairs: &[(&str, &str)]| {
        pairs.iter().fold(text.to_owned(), |text, (old, new)| {
            assert!(text.contains(old), "{old}");
            text.replace(old, new)
        })
    };
    let moved = replace(SCENE, moved);
    let mut after = Document::parse(&moved).unwrap();
    repair_paths(&Document::parse(SCENE).unwrap(), &mut after, &relocation);
    assert_eq!(after.to_string(), replace(&moved, expected));
}

#[test]
fn paths_follow_a_renamed_node() {
    let renamed = [("name=\"Arm", "name=\"Leg")];
    check(
        relocation("Body/Arm", Some("Body/Leg")),
        &renamed,
        &[("/Arm", "/Leg"), ("%Arm", "%Leg")],
    );
}

#[test]
fn paths_to_and_from_a_moved_node_follow_it() {
    let moved = [("parent=\"Body\"", "parent=\".\"")];
    check(
        relocation("Body/Arm", Some("Arm")),
        &moved,
        &[("Body/Arm", "Arm"), ("../../Player", "../Player")],
    );
}

#[test]
fn a_moved_player_keeps_its_root() {
    let moved = [("AnimationPlayer\" parent=\".\"", "AnimationPlayer\" parent=\"Body\"")];
    let root = ("(\"all\")\n", "(\"all\")\nroot_node = NodePath(\"../..\")\n");
    check(
        relocation("Player", Some("Body/Player")),
        &moved,
        &[("../../Player", "../Player"), root],
    );
}

#[test]
fn the_tracks_of_a_deleted_node_go_and_the_rest_close_up() {
    let arm =
        &SCENE[SCENE.find("[node name=\"Arm").unwrap()..SCENE.find("[node name=\"Player").unwrap()];
    let expected = [
        ("tracks/0/path = NodePath(\"Body/Arm:rotation\")\ntracks/0/interp = 1\n", ""),
        ("tracks/1", "tracks/0"),
        ("%Arm", ""),
        ("/root/Hero/Body/Arm", ""),
    ];
    check(relocation("Body/Arm", None), &[(arm, "")], &expected);
}

#[test]
fn scripts_and_outer_scenes_that_name_the_node_are_reported() {
    let game = game();
    game.write(
        "level.tscn",
        game.read("level.tscn")
            .replace("var text", "var b = get_node(^\\\"Hero/Body\\\") % Body; var text"),
    );
    let index = Index::build(&game.project);
    let scenes = Scenes::new(&game.project, Some(&index));
    let hero = scenes.get(&path("actors/hero.tscn")).unwrap();
    let found = scenes.breakage(&hero, &relocation("Body", Some("Torso")));
    let found: Vec<_> = found
        .iter()
        .map(|b| (b.file.relative(), b.line.unwrap(), b.replacement.as_deref().unwrap()))
        .collect();
    assert_eq!(
        found,
        [
            ("actors/hero.gd", 5, "Torso/Arm"),
            ("level.tscn", 5, "Hero/Torso"),
            ("level.tscn", 11, "Hero/Torso")
        ]
    );
}

#[test]
fn each_of_thousands_of_instances_answers_for_its_own_paths() {
    let game = game();
    let mut crowd = String::from(
        "[gd_scene format=3]\n[ext_resource path=\"actors/hero.tscn\" id=\"1\"]\n\
         [node name=\"Crowd\" type=\"Node\"]\n",
    );
    for n in 0..3000 {
        crowd += &format!(
            "[node name=\"H{n}\" parent=\".\" instance=ExtResource(\"1\")]\n\
             rival = NodePath(\"../H{}/Body/../../H{n}:position\")\n",
            (n + 1) % 3000
        );
    }
    game.write("crowd.tscn", crowd);
    let scenes = Scenes::new(&game.project, None);
    let hero = scenes.get(&path("actors/hero.tscn")).unwrap();
    let mut found = scenes.breakage(&hero, &relocation("Body", Some("Torso")));
    found.retain(|breakage| breakage.file == path("crowd.tscn"));
    assert_eq!(found.len(), 3000);
    assert!(found.iter().all(|breakage| breakage.replacement.as_deref() == Some(".:position")));
}

#[test]
fn a_merge_reports_a_new_path_to_a_node_that_the_other_side_renamed() {
    let rename =
        |text: &str| text.replace("name=\"Player", "name=\"Mixer").replace("../Player", "../Mixer");
    let pointed = SCENE.replace("parts =", "boss = NodePath(\"Player\")\nparts =");
    let [ours, theirs, merged] =
        [&rename(SCENE), &pointed, &rename(&pointed)].map(|text| Document::parse(text).unwrap());
    let lost = paths_lost_in_merge(&merged, [&ours, &theirs]);
    assert!(lost.len() == 1 && lost[0].contains("`boss` at node `Player`"), "{lost:?}");
    // What was astray on one side already is not the merge's doing.
    assert_eq!(paths_lost_in_merge(&merged, [&merged, &theirs]), [""; 0]);
}
