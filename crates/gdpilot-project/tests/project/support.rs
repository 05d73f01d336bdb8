use std::collections::BTreeMap;
use std::fs;

use gdpilot_project::{Project, ResPath};
use tempfile::TempDir;
use walkdir::WalkDir;

pub struct Fixture {
    pub project: Project,
    _folder: TempDir,
}

pub fn path(text: &str) -> ResPath {
    ResPath::parse(text).unwrap()
}

impl Fixture {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("project.godot"), "config_version=5\n").unwrap();
        let fixture = Self { project: Project::open(folder.path()).unwrap(), _folder: folder };
        files.iter().for_each(|(name, text)| fixture.write(name, text));
        fixture
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let file = self.project.os_path(&path(name));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        self.project.read(&path(name)).unwrap()
    }

    /// Every file with its bytes, and every folder.
    pub fn contents(&self) -> BTreeMap<ResPath, Option<Vec<u8>>> {
        let entries = WalkDir::new(self.project.root()).into_iter().flatten();
        entries
            .map(|e| (self.project.res_path(e.path()).unwrap(), fs::read(e.path()).ok()))
            .collect()
    }
}

/// A small game in which files mention each other in every way that is known.
pub fn game() -> Fixture {
    Fixture::new(&[
        (
            "project.godot",
            r#"config_version=5
[application]
config/name="Game"
run/main_scene="uid://level"
config/icon="res://art/a b.png"
[autoload]
State="*res://actors/state.gd"
[input]
jump={}
"#,
        ),
        ("art/a b.png", ""),
        (
            "art/a b.png.import",
            "[remap]\ntype=\"CompressedTexture2D\"\nuid=\"uid://image\"\n[deps]\nsource_file=\"res://art/a b.png\"\n",
        ),
        ("art/ship.gltf", r#"{"images": [{"uri": "a%20b.png"}]}"#),
        ("actors/state.gd", "extends Node\nconst ICON = preload(\"../art/a b.png\")\n"),
        ("actors/actor.gd", "class_name Actor\nextends Node2D\nsignal hit\nfunc on_hit(): pass\n"),
        ("actors/actor.gd.uid", "uid://actor\n"),
        (
            "actors/hero.gd",
            "extends Actor\n# res://art/a b.png\nfunc _ready():\n\tadd_to_group(&\"heroes\")\n\tState.x = $Body/Arm\n\tload(\"res://art/%s.png\" % name)\n",
        ),
        (
            "actors/hero.tscn",
            r#"[gd_scene format=3 uid="uid://hero"]
[ext_resource type="Script" path="hero.gd" id="1"]
[ext_resource type="Texture2D" uid="uid://image" path="res://art/a b.png" id="2"]
[node name="Hero" type="Node2D" groups=["players"]]
script = ExtResource("1")
[node name="Body" type="Sprite2D" parent="."]
texture = ExtResource("2")
[node name="Arm" type="Node2D" parent="Body"]
"#,
        ),
        (
            "level.tscn",
            &r#"[gd_scene format=3 uid="uid://level"]
[ext_resource type="PackedScene" uid="uid://hero" path="res://actors/hero.tscn" id="1"]
[sub_resource type="GDScript" id="2"]
script/source = "extends Node
var text = preload(\"res://art/a b.png\")
"
[node name="Level" type="Node"]
script = SubResource("2")
text = "é [img]res://art/a b.png[/img]"
[node name="Hero" parent="." instance=ExtResource("1")]
[node name="Sword" type="Area2D" parent="Hero/Body" index="0"]
[connection signal="hit" from="Hero" to="Hero" method="on_hit"]
"#
            .replace('\n', "\r\n"),
        ),
    ])
}
