//! Edits keep every line that they were not asked to change, however damaged the scene is.

use serde_json::{Value, json};

use crate::support::{Sandbox, added_lines};

const BROKEN: &str = "extends Node2D\n@export var speed = 1\n@export var friend: Node\nfunc f(:\n";
const PART: &str = r#"[gd_scene format=3]

[node name="Part" type="Node2D"]

[node name="Inner" type="Sprite2D" parent="."]
position = Vector2(1, 1)
"#;

const INHERITING: &str = r#"[gd_scene format=3]

[ext_resource type="PackedScene" path="res://part.tscn" id="1"]

[node name="Root" instance=ExtResource("1")]

[node name="Inner" parent="." index="0"]
visible = false

[node name="B" type="Node2D" parent="." index="1"]

[node name="A" type="Node2D" parent="." index="2"]
"#;

/// A scene whose node `A` has these resources above it, this header and these lines.
fn scene(resources: &str, header: &str, lines: &str) -> String {
    format!(
        "[gd_scene format=3]\n\n{resources}\n\n[node name=\"Root\" type=\"Node2D\"]\n\n\
         [node name=\"B\" type=\"Node2D\" parent=\".\"]\n\n[node name=\"A\" parent=\".\" {header}]\n{lines}\n"
    )
}

fn external(class: &str, file: &str) -> String {
    format!("[ext_resource type=\"{class}\" path=\"res://{file}\" id=\"1\"]")
}

fn hard_scenes() -> Vec<(&'static str, String)> {
    let (plain, instance) = ("type=\"Node2D\"", "instance=ExtResource(\"1\")");
    let scripted = "script = ExtResource(\"1\")\nspeed = 7\nfriend = NodePath(\"../B\")";
    let exporting = "type=\"Node2D\" node_paths=PackedStringArray(\"friend\")";
    let inside = "\n[node name=\"Inner\" parent=\"A\" index=\"0\"]\nposition = Vector2(5, 5)\n\n\
        [node name=\"Extra\" type=\"Node\" parent=\"A/Inner\"]\n\n[editable path=\"A\"]";
    let commented =
        "; why\nposition = Vector2( 1.50,2 ) ; here\nno_such_property = {\"a\": 1}\n\n; the end";
    let older = "[gd_scene load_steps=2 format=2]\n\n[sub_resource type=\"CircleShape2D\" id=1]\nradius = 3.0\n\n\
        [node name=\"Root\" type=\"Node2D\"]\n\n[node name=\"B\" type=\"Position2D\" parent=\".\"]\n\n\
        [node name=\"A\" type=\"CollisionShape2D\" parent=\".\"]\nshape = SubResource( 1 )\n";
    vec![
        ("broken_script", scene(&external("Script", "broken.gd"), exporting, scripted)),
        ("missing_script", scene(&external("Script", "gone.gd"), exporting, scripted)),
        ("csharp", scene(&external("Script", "Player.cs"), exporting, scripted)),
        (
            "nested_csharp",
            scene(&external("PackedScene", "with_csharp.tscn"), instance, "speed = 9"),
        ),
        (
            "missing_texture",
            scene(
                &external("Texture2D", "gone.png"),
                "type=\"Sprite2D\"",
                "texture = ExtResource(\"1\")",
            ),
        ),
        (
            "missing_scene",
            scene(
                &external("PackedScene", "gone.tscn"),
                instance,
                &format!("rotation = 1.0\n{inside}"),
            ),
        ),
        ("damaged_scene", scene(&external("PackedScene", "damaged.tscn"), instance, inside)),
        (
            "absent_class",
            scene(
                "[sub_resource type=\"SpineData\" id=\"1\"]\nbones = 3",
                "type=\"SpineSprite\"",
                "data = SubResource(\"1\")\nskin = \"red\"",
            ),
        ),
        ("comments", scene("; no resources", plain, commented)),
        ("crlf", scene("", plain, commented).replace('\n', "\r\n")),
        (
            "byte_order_mark",
            format!(
                "\u{feff}{}",
                scene(
                    &external("PackedScene", "part.tscn").replace("res://", ""),
                    instance,
                    inside
                )
            ),
        ),
        ("editable", scene(&external("PackedScene", "part.tscn"), instance, inside)),
        ("inherited", INHERITING.to_owned()),
        ("older_format", older.to_owned()),
    ]
}

#[test]
fn edits_change_their_own_lines_alone() {
    let mut project = Sandbox::new(&[
        ("broken.gd", BROKEN),
        ("Player.cs", "public partial class Player : Godot.Node2D {}"),
        ("part.tscn", PART),
        ("damaged.tscn", &PART.replace("(1, 1)", "(1,")),
        (
            "with_csharp.tscn",
            &scene(
                &external("Script", "Player.cs"),
                "type=\"Node2D\"",
                "script = ExtResource(\"1\")",
            ),
        ),
    ]);
    let mut failures = Vec::new();
    for (name, text) in hard_scenes() {
        let file = format!("{name}.tscn");
        project.write(&file, &text);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            edit_hard_scene(&mut project, &file, &text)
        }));
        failures.extend(outcome.is_err().then_some(name));
    }
    assert_eq!(failures, [""; 0]);
    a_change_on_disk_survives_the_next_edit(&mut project);
    a_dry_run_sees_its_own_earlier_steps(&mut project);
    opening_an_instance_saves_only_the_change(&mut project);
    project.write("empty.tscn", "");
    let refusal = project.fails("scene_get_tree", json!({ "scene": "empty.tscn" }), "PARSE_ERROR");
    assert_eq!(refusal["error"]["message"], "res://empty.tscn has no root node.");
    project.write("orphan.tscn", INHERITING.replace("part.tscn", "gone.tscn"));
    let refusal = project.fails(
        "scene_create_node",
        json!({ "scene": "orphan.tscn", "class_name": "Node" }),
        "LOAD_FAILED",
    );
    assert!(refusal["error"]["message"].as_str().unwrap().contains("gone.tscn"));
    project.fails(
        "scene_create_node",
        json!({ "scene": "damaged.tscn", "class_name": "Node" }),
        "PARSE_ERROR",
    );
}

fn edit_hard_scene(project: &mut Sandbox, file: &str, text: &str) {
    let with_scene = |mut args: Value| {
        args["scene"] = file.into();
        args
    };
    project
        .ok("scene_create_node", with_scene(json!({ "class_name": "Timer", "parent_path": "A" })));
    let added = added_lines(text, &project.read(file));
    assert!(
        matches!(&added[..], [line] if line.starts_with("[node name=\"Timer\"")),
        "{file}: {added:?}"
    );
    assert_eq!(project.read(file).contains("\n\n"), !text.contains('\r'), "{file}: line endings");
    project.ok("scene_delete_node", with_scene(json!({ "node_path": "A/Timer" })));
    assert_eq!(project.read(file), text);

    project.ok(
        "node_manage",
        with_scene(json!({ "action": "rename", "node_path": "B", "new_name": "C" })),
    );
    project.ok(
        "node_manage",
        with_scene(json!({ "action": "rename", "node_path": "A", "new_name": "Z" })),
    );
    assert_eq!(project.read(file), text.replace("B\"", "C\"").replace("\"A", "\"Z"));
    project.ok("undo", json!({ "count": 2 }));

    project.ok(
        "node_set_property",
        with_scene(json!({ "node_path": "B", "property": "z_index", "value": 3 })),
    );
    assert_eq!(added_lines(text, &project.read(file)), ["z_index = 3"], "{file}");
    project.ok(
        "node_manage",
        with_scene(json!({ "action": "reparent", "node_path": "A", "new_parent_path": "B" })),
    );
    let moved = project.read(file);
    let is_value = |line: &&str| {
        !line.starts_with("[node") && !line.contains("NodePath") && !line.starts_with("[editable")
    };
    assert!(text.lines().filter(is_value).all(|line| moved.contains(line)), "{moved}");
    assert_eq!(moved.contains("friend = NodePath(\"..\")"), text.contains("friend"), "{moved}");
    assert!(
        !moved.contains("unloadable") && !moved.contains("\"A/") && !moved.contains("parent=\"A"),
        "{moved}"
    );
    project.ok("undo", json!({ "count": 2 }));
    assert_eq!(project.read(file), text);
}

fn a_change_on_disk_survives_the_next_edit(project: &mut Sandbox) {
    project.ok("scene_get_tree", json!({ "scene": "part.tscn" }));
    let theirs = PART.replace("(1, 1)", "(2, 2)");
    project.write("part.tscn", &theirs);
    project.ok("scene_create_node", json!({ "scene": "part.tscn", "class_name": "Node" }));
    assert_eq!(added_lines(&theirs, &project.read("part.tscn")).len(), 1);
}

fn a_dry_run_sees_its_own_earlier_steps(project: &mut Sandbox) {
    let step = |tool: &str, args: Value| json!({ "tool": tool, "args": args });
    let calls = [
        step("scene_create", json!({ "file_path": "new/made.tscn" })),
        step("scene_create_node", json!({ "scene": "new/made.tscn", "class_name": "Timer" })),
        step(
            "node_manage",
            json!({ "scene": "new/made.tscn", "action": "duplicate", "node_path": "Timer", "properties": { "one_shot": true } }),
        ),
        step(
            "node_manage",
            json!({ "scene": "part.tscn", "action": "rename", "node_path": "Inner", "new_name": "X" }),
        ),
    ];
    let before = project.files();
    let preview = project.ok("batch", json!({ "calls": calls, "dry_run": true }));
    let diff = preview["diff"].as_str().unwrap();
    assert!(diff.contains("+[node name=\"Timer2\"") && diff.contains("+one_shot = true"), "{diff}");
    assert!(project.files() == before && !project.root.join("new").exists());
    let tree = project.ok("scene_get_tree", json!({ "scene": "part.tscn" }));
    assert_eq!(tree["tree"]["children"][0]["name"], "Inner");
}

/// Inside the instance, a script has moved one node and a texture has not loaded.
fn opening_an_instance_saves_only_the_change(project: &mut Sandbox) {
    project.write(
        "restless.gd",
        "@tool\nextends Sprite2D\nfunc _ready():\n\t$\"../B\".position.x = 9\n\tz_index = 4\n",
    );
    let resources = format!(
        "{}\n{}",
        external("Texture2D", "gone.png"),
        external("Script", "restless.gd").replace('1', "2")
    );
    let lines = "texture = ExtResource(\"1\")\nscript = ExtResource(\"2\")";
    project.write("restless.tscn", scene(&resources, "type=\"Sprite2D\"", lines));
    let text = scene(&external("PackedScene", "restless.tscn"), "instance=ExtResource(\"1\")", "");
    let add =
        |parent| json!({ "scene": "outer.tscn", "class_name": "Timer", "parent_path": parent });
    for (tool, args, wanted) in [
        ("node_set_property", json!({ "property": "flip_h", "value": true }), "flip_h = true"),
        ("node_call_method", json!({ "method_name": "hide" }), "visible = false"),
        ("scene_create_node", add("A/A"), "[node name=\"Timer\" type=\"Timer\" parent=\"A/A\""),
    ] {
        project.write("outer.tscn", &text);
        let mut args = args;
        if tool != "scene_create_node" {
            (args["scene"], args["node_path"]) = ("outer.tscn".into(), "A/A".into());
        }
        let calls = [("scene_create_node", add("B")), (tool, args)];
        let calls = calls.map(|(tool, args)| json!({ "tool": tool, "args": args }));
        project.ok("batch", json!({ "calls": calls }));
        let mut added = added_lines(&text, &project.read("outer.tscn"));
        added.retain(|line| !line.starts_with("[node name=\"A\" parent=\"A\""));
        assert!(
            matches!(&added[..], [earlier, change, editable] if earlier.contains("parent=\"B\"")
                && change.starts_with(wanted) && editable == "[editable path=\"A\"]"),
            "{tool}: {added:#?}"
        );
    }
}
