//! `check` finds each planted fault once and at its line, with an editor and without.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, data};

const SETTINGS: &str = "config_version=5\n\n[autoload]\n\nState=\"*res://state.gd\"\nHud=\"*uid://bhud\"\n\n\
    [shader_globals]\n\nwind={\n\"type\": \"float\",\n\"value\": 0.0\n}\n";
/// It leaves a trace if any of it runs.
const STATE: &str = "extends Node\nvar score := 0\nfunc _init():\n\ttrace()\nfunc _ready():\n\ttrace()\n\
    func _process(_delta):\n\ttrace()\nfunc trace():\n\tFileAccess.open(\"res://ran.txt\", FileAccess.WRITE)\n";
const IMAGE: &str = "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"4\" height=\"4\"/>";
const MAIN: &str = r#"[gd_scene format=3]

[ext_resource type="Script" path="res://hero.gd" id="1"]
[ext_resource type="Texture2D" path="res://dot.svg" id="2"]

[sub_resource type="GDScript" id="code"]
script/source = "extends Timer
var laps: int = 0
"

[sub_resource type="Shader" id="paint"]
code = "shader_type canvas_item;
void fragment() { COLOR.r = 1.0; }
"

[node name="Main" type="Sprite2D"]
texture = ExtResource("2")
script = ExtResource("1")

[node name="Timer" type="Timer" parent="."]
script = SubResource("code")

[connection signal="timeout" from="Timer" to="." method="hurt"]
[connection signal="timeout" from="Timer" to="." method="queue_free"]
"#;

const SOUND: &[(&str, &str)] = &[
    ("project.godot", SETTINGS),
    ("state.gd", STATE),
    ("hud.tscn", "[gd_scene format=3 uid=\"uid://bhud\"]\n\n[node name=\"Hud\" type=\"Label\"]\n"),
    (
        "actor.gd",
        "class_name Actor\nextends Node2D\nfunc hurt() -> void:\n\tState.score -= 1\n\tHud.text = \"\"\n@export var speed := 1\n",
    ),
    ("hero.gd", "extends Actor\nconst DOT = preload(\"res://dot.svg\")\n"),
    ("user.gd", "extends Node\nvar actor := Actor.new()\nfunc f():\n\tactor.hurt()\n"),
    (
        "tool.gd",
        "@tool\nextends EditorPlugin\nfunc f():\n\tEditorInterface.get_selection().clear()\n",
    ),
    ("dot.svg", IMAGE),
    ("notes.txt", ""),
    ("main.tscn", MAIN),
    (
        "outer.tscn",
        "[gd_scene format=3]\n\n[ext_resource type=\"PackedScene\" path=\"res://main.tscn\" id=\"1\"]\n\n[node name=\"Outer\" instance=ExtResource(\"1\")]\nflip_h = true\nspeed = 2\n",
    ),
    ("loot.gd", "extends Resource\n@export var gold := 0\n"),
    (
        "loot.tres",
        "[gd_resource type=\"Resource\" format=3]\n[ext_resource type=\"Script\" path=\"res://loot.gd\" id=\"1\"]\n\
         [resource]\nscript = ExtResource(\"1\")\nresource_name = \"a\"\ngold = 5\nmetadata/a = 1\n",
    ),
    (
        "shape.tres",
        "[gd_resource type=\"CircleShape2D\" format=3 uid=\"uid://bshape\"]\n\n[resource]\nradius = 2.0\n",
    ),
    (
        "sway.gdshader",
        "shader_type spatial;\n#include \"wind.gdshaderinc\"\nvoid vertex() {\n\tVERTEX.x += gust();\n}\n",
    ),
    ("wind.gdshaderinc", "global uniform float wind;\nfloat gust() {\n\treturn wind;\n}\n"),
];

/// In this file, this text becomes that, and gives exactly this.
const FAULTS: &[(&str, &str, &str, &str)] = &[
    ("actor.gd", "-= 1", "-= ", "actor.gd:4 error PARSE_ERROR"),
    ("actor.gd", "-> void", "-> Nothing", "actor.gd:3 error PARSE_ERROR"),
    ("actor.gd", "speed", "pace", "outer.tscn:7 warning MISSING_PROPERTY"),
    ("loot.gd", "gold", "coins", "loot.tres:6 warning MISSING_PROPERTY"),
    ("state.gd", ":= 0", ": int = \"a\"", "state.gd:2 error PARSE_ERROR"),
    ("user.gd", "actor.hurt()", "actor.hurt(1)", "user.gd:4 error PARSE_ERROR"),
    ("user.gd", "actor.hurt()", "var unused = 1", "user.gd:4 warning UNUSED_VARIABLE"),
    ("hero.gd", "dot.svg", "gone.svg", "hero.gd:2 error MISSING_FILE"),
    ("sway.gdshader", "gust()", "gale()", "sway.gdshader:4 error SHADER_ERROR"),
    ("wind.gdshaderinc", "return wind", "return wand", "wind.gdshaderinc:3 error SHADER_ERROR"),
    ("main.tscn", "int = 0", "int = nope", "main.tscn:8 error PARSE_ERROR"),
    ("main.tscn", "COLOR.r", "COLOUR.r", "main.tscn:13 error SHADER_ERROR"),
    ("main.tscn", "(\"2\")", "(\"2\"", "main.tscn:18 error PARSE_ERROR"),
    ("main.tscn", "dot.svg", "gone.svg", "main.tscn:4 error MISSING_FILE"),
    ("main.tscn", "dot.svg", "notes.txt", "main.tscn:17 error LOAD_FAILED"),
    ("main.tscn", "dot.svg", "Dot.svg", "main.tscn:4 error CASE_MISMATCH"),
    (
        "main.tscn",
        "path=\"res://dot",
        "uid=\"uid://bnone\" path=\"res://dot",
        "main.tscn:4 warning BROKEN_UID",
    ),
    ("main.tscn", "\"hurt", "\"heal", "main.tscn:23 error MISSING_METHOD"),
    ("main.tscn", "\"Sprite2D", "\"Sprite3D", "main.tscn:18 error SCRIPT_MISMATCH"),
    ("main.tscn", "[gd_scene", "\u{feff}[gd_scene", "main.tscn:1 error PARSE_ERROR"),
    ("shape.tres", "CircleShape2D", "SpineData", "shape.tres:1 error UNKNOWN_CLASS"),
    ("shape.tres", "format=3", "format=9", "shape.tres:1 error LOAD_FAILED"),
    ("shape.tres", "bshape", "bhud", "shape.tres:1 error DUPLICATE_UID"),
    ("dot.svg", "<svg", "not an image", "dot.svg:0 error IMPORT_FAILED"),
];

fn findings(envelope: &Value) -> Vec<String> {
    let list = envelope["data"]["diagnostics"].as_array().unwrap_or_else(|| panic!("{envelope:#}"));
    let describe = |found: &Value| {
        let [file, severity, code] =
            ["file", "severity", "code"].map(|key| found[key].as_str().unwrap());
        format!(
            "{}:{} {severity} {code}",
            &file["res://".len()..],
            found["line"].as_u64().unwrap_or(0)
        )
    };
    assert_eq!(envelope["ok"], envelope["data"]["errors"] == 0);
    list.iter().map(describe).collect()
}

fn has_editor(project: &Sandbox) -> bool {
    project.cli(&["status"])["data"]["editor"]["running"] == true
}

fn find_each(project: &Sandbox, faults: &[(&str, &str, &str, &str)]) {
    let mut wrong = Vec::new();
    for (file, old, new, expected) in faults {
        let sound = project.read(file);
        project.write(file, sound.replacen(old, new, 1));
        let envelope = project.cli(&["check"]);
        if findings(&envelope) != [*expected] {
            wrong.push(format!("{expected}: {}", envelope["data"]["diagnostics"]));
        }
        project.write(file, sound);
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(findings(&project.cli(&["check"])), [""; 0]);
}

#[test]
fn each_fault_is_found_once_at_its_line() {
    let project = Sandbox::new(SOUND);
    assert_eq!(findings(&project.cli(&["check"])), [""; 0]);
    assert!(has_editor(&project), "a fresh clone is imported first");
    find_each(&project, FAULTS);

    project.cli(&["stop"]);
    // The last two change what is imported.
    find_each(&project, &FAULTS[..FAULTS.len() - 2]);
    the_cause_is_named_even_if_it_was_not_asked_for(&project);
    csharp_is_reported_as_not_checked(&project);
    reports_come_in_each_form(&project);
    watching_reports_each_change(&project);
    assert!(!has_editor(&project), "an imported project needs no editor");
    assert!(!project.root.join("ran.txt").exists(), "none of the game's code ran");

    project.write("model.blend", "BLENDER");
    let report = data(project.cli(&["check", "model.blend"]));
    assert_eq!(report["not_checked"][0]["files"], json!(["res://model.blend"]));

    project.write("project.godot", "config_version=5\n[autoload\n");
    assert_eq!(findings(&project.cli(&["check"])), ["project.godot:2 error PARSE_ERROR"]);
}

fn the_cause_is_named_even_if_it_was_not_asked_for(project: &Sandbox) {
    let sound = project.read("actor.gd");
    project.write("actor.gd", sound.replace("-= 1", "-= "));
    assert_eq!(findings(&project.cli(&["check", "hero.gd"])), ["actor.gd:4 error PARSE_ERROR"]);
    project.write("actor.gd", sound);
}

fn csharp_is_reported_as_not_checked(project: &Sandbox) {
    project.write("cs/Ship.cs", "[GlobalClass] public partial class Ship : Sprite2D {}");
    project.write("cs/ship.tscn", MAIN.replace("hero.gd", "cs/Ship.cs"));
    project.write("cs/dock.gd", "extends Node\nvar ship: Ship\n");
    let report = data(project.cli(&["check"]));
    let unchecked: Vec<_> =
        report["not_checked"].as_array().unwrap().iter().map(|u| &u["files"]).collect();
    assert_eq!(
        json!(unchecked),
        json!([["res://cs/dock.gd", "res://cs/ship.tscn"], ["res://cs/Ship.cs"]])
    );
    fs::remove_dir_all(project.root.join("cs")).unwrap();
}

fn reports_come_in_each_form(project: &Sandbox) {
    fs::create_dir(project.dir.path().join(".git")).unwrap();
    project.write("a,b.gd", "extends Node\nconst A = preload(\"gone.gd\")\n");
    project.write("c.gd", "extends \"gone.gd\"\n");
    let report = |form| {
        let run = project.program.run(&["check", "--report", form]);
        assert_eq!(run.exit, 1);
        run.stdout
    };
    let text = "a,b.gd:2: error[MISSING_FILE]: res://gone.gd does not exist.\n    2 | const A = preload(\"gone.gd\")\n      = also at c.gd:1\n";
    assert!(report("text").starts_with(text), "{}", report("text"));
    assert!(
        report("github")
            .starts_with("::error file=Zoë's game/a%2Cb.gd,line=2,title=MISSING_FILE::")
    );
    let sarif: Value = serde_json::from_str(&report("sarif")).unwrap();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "Zo%C3%AB%27s%20game/a%2Cb.gd");
    assert_eq!(place["region"]["startLine"], 2);
    ["a,b.gd", "c.gd"].iter().for_each(|file| fs::remove_file(project.root.join(file)).unwrap());
}

fn watching_reports_each_change(project: &Sandbox) {
    let watch = project.program.start(&["check", "--watch", "--notify"]);
    let next = || serde_json::from_str::<Value>(&watch.stdout_line()).unwrap();
    let first = next();
    assert_eq!(findings(&first), [""; 0]);
    assert_eq!(
        first["warnings"].as_array().unwrap().len(),
        1,
        "with nobody to see it, the notification is skipped"
    );
    project.write("user.gd", "extends Nothing\n");
    assert_eq!(findings(&next()), ["user.gd:1 error PARSE_ERROR"]);
    #[cfg(unix)]
    {
        watch.interrupt();
        assert_eq!(watch.finish().exit, 130);
    }
}
