//! Every type of value is written, read back and found on disk; a wrong one changes nothing.

use serde_json::{Value, json};

use crate::support::Sandbox;

/// A declared type, and a value as the engine itself spells it.
const LITERALS: &[(&str, &str)] = &[
    ("bool", "true"),
    ("int", "9007199254740993"),
    ("float", "0.1"),
    ("Vector2", "Vector2(1.5, -2)"),
    ("Vector2i", "Vector2i(1, -2)"),
    ("Rect2", "Rect2(1, 2, 3.5, 4)"),
    ("Rect2i", "Rect2i(1, 2, 3, 4)"),
    ("Vector3", "Vector3(1, 2, inf)"),
    ("Vector3i", "Vector3i(1, 2, 3)"),
    ("Transform2D", "Transform2D(1, 2, 3, 4, 5, 6)"),
    ("Vector4", "Vector4(1, 2, 3, 4.5)"),
    ("Vector4i", "Vector4i(1, 2, 3, 4)"),
    ("Plane", "Plane(0, 1, 0, 5)"),
    ("Quaternion", "Quaternion(0, 1, 0, 0)"),
    ("AABB", "AABB(1, 2, 3, 4, 5, 6)"),
    ("Basis", "Basis(1, 2, 3, 4, 5, 6, 7, 8, 9)"),
    ("Transform3D", "Transform3D(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)"),
    ("Projection", "Projection(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)"),
    ("Color", "Color(1, 0.5, 0, 0.25)"),
    ("StringName", "&\"idle\""),
    ("NodePath", "NodePath(\"../A:b\")"),
    ("Dictionary", "{\n1: Vector2(1, 2),\n\"type\": [1, 2.0]\n}"),
    ("Dictionary[String, int]", "Dictionary[String, int]({\n\"a\": 1\n})"),
    ("Array", "[1, 2.0, \"three\", Color(1, 1, 1, 1), null]"),
    ("Array[Vector2]", "Array[Vector2]([Vector2(1, 2)])"),
    ("PackedByteArray", "PackedByteArray(0, 255)"),
    ("PackedInt32Array", "PackedInt32Array(1, -2)"),
    ("PackedInt64Array", "PackedInt64Array(1, 5000000000)"),
    ("PackedFloat32Array", "PackedFloat32Array(0.5, 2)"),
    ("PackedFloat64Array", "PackedFloat64Array(0.1, 2)"),
    ("PackedStringArray", "PackedStringArray(\"a\", \"ü\")"),
    ("PackedVector2Array", "PackedVector2Array(1, 2, 3, 4)"),
    ("PackedVector3Array", "PackedVector3Array(1, 2, 3)"),
    ("PackedColorArray", "PackedColorArray(1, 0, 0, 1)"),
    ("PackedVector4Array", "PackedVector4Array(1, 2, 3, 4)"),
];

const SCENE: &str = r#"[gd_scene format=3]

[ext_resource type="Script" path="res://all.gd" id="1"]

[node name="Root" type="Node2D"]

[node name="A" type="Node" parent="."]
script = ExtResource("1")

[node name="B" type="Node" parent="."]
script = ExtResource("1")

[node name="Sprite" type="Sprite2D" parent="."]

[node name="Label" type="Label" parent="."]
"#;
const MATERIAL: &str = "[gd_resource type=\"CanvasItemMaterial\" format=3 uid=\"uid://b1material\"]\n\n[resource]\nblend_mode = 1\n";

fn assignment(node: &str, property: &str, value: impl Into<Value>) -> Value {
    json!({ "node_path": node, "property": property, "value": value.into() })
}

#[test]
fn every_type_is_written_by_its_declaration_and_read_back() {
    let exports =
        LITERALS.iter().enumerate().map(|(n, (kind, _))| format!("@export var v{n}: {kind}\n"));
    let script =
        format!("extends Node\n@export var friend: Node2D\n{}", exports.collect::<String>());
    let mut sandbox =
        Sandbox::new(&[("all.gd", &script), ("s.tscn", SCENE), ("add.tres", MATERIAL)]);
    sandbox.ok("scene_open", json!({ "file_path": "s.tscn" }));

    // A gets each literal, and B gets the JSON that is read from A.
    for (n, (_, literal)) in LITERALS.iter().enumerate() {
        let property = format!("v{n}");
        sandbox.ok("node_set_property", assignment("A", &property, *literal));
        let mut read =
            sandbox.ok("node_get_property", json!({ "node_path": "A", "property": property }));
        sandbox.ok("node_set_property", assignment("B", &property, read["value"].take()));
    }
    let text = "8\n\"[node name=\\\"x\\\"]\" 日本語";
    let gradient = json!({ "type": "NewResource", "class": "GradientTexture2D", "properties": { "width": 8 } });
    let batch = [
        assignment("Sprite", "position", json!([1, 2])),
        assignment("Sprite", "position:y", 5),
        assignment("Sprite", "modulate", "#ff0000"),
        assignment("Sprite", "z_index", "3"),
        assignment("Sprite", "material", "res://add.tres"),
        assignment("Sprite", "texture", gradient),
        assignment("Sprite", "texture:height", 4),
        assignment("Label", "material", "uid://b1material"),
        assignment("Label", "text", text),
        assignment("Label", "horizontal_alignment", "center"),
        assignment("Label", "theme_override_colors/font_color", "red"),
        assignment("A", "friend", "Sprite"),
        assignment("B", "friend", "Sprite"),
    ];
    sandbox.ok("node_set_property", json!({ "batch": batch }));
    sandbox.ok("node_set_property", assignment("B", "friend", Value::Null));

    let saved = sandbox.fresh_engine(&format!(
        "var s = load('res://s.tscn').instantiate()\n\
         var spell = func(node): return range({}).map(func(n): return var_to_str(s.get_node(node).get('v%d' % n)))\n\
         var p = s.get_node('Sprite')\n\
         var l = s.get_node('Label')\n\
         return [spell.call('A'), spell.call('B'), l.text, str(p.position, p.modulate, p.z_index, p.texture.get_size()),\n\
         [p.material.blend_mode, l.material.blend_mode, l.horizontal_alignment, l.get_theme_color('font_color').r8],\n\
         [s.get_node('A').friend == p, s.get_node('B').friend]]",
        LITERALS.len()
    ));
    let literals: Vec<_> = LITERALS.iter().map(|(_, literal)| *literal).collect();
    let sprite = "(1.0, 5.0)(1.0, 0.0, 0.0, 1.0)3(8.0, 4.0)";
    assert_eq!(saved, json!([literals, literals, text, sprite, [1, 1, 1, 255], [true, null]]));

    let mut brief =
        sandbox.ok("scene_get_tree", json!({ "node_path": "Sprite", "include_properties": true }));
    let abridged = brief["tree"]["properties"]["texture"].take();
    assert_eq!(abridged["class"], "GradientTexture2D");
    for (property, value, expected) in [
        ("position", json!("left"), "Vector2"),
        ("position", json!({ "type": "Vector3", "x": 1 }), "Vector2"),
        ("z_index", json!(1.5), "int"),
        ("visible", json!(1), "bool"),
        ("modulate", json!("reddish"), "Color"),
        ("texture", json!({ "a": 1 }), "Texture2D"),
        ("texture", json!("res://add.tres"), "Texture2D"),
        // Each of these has a part that would have no effect.
        (
            "texture",
            json!({ "type": "NewResource", "class": "GradientTexture2D", "width": 8 }),
            "Texture2D",
        ),
        (
            "material",
            json!({ "type": "Resource", "path": "add.tres", "properties": { "blend_mode": 2 } }),
            "CanvasItemMaterial or ShaderMaterial",
        ),
        ("metadata/a", json!({ "type": "Dictionary", "entries": [["a", 1]] }), "Variant"),
        ("texture", abridged, "Texture2D"),
    ] {
        let refusal = sandbox.fails(
            "node_set_property",
            assignment("Sprite", property, value),
            "INVALID_VALUE",
        );
        assert_eq!(refusal["error"]["context"]["expected"], expected);
    }
    sandbox.fails("node_set_property", assignment("Sprite", "z_index", 100_000), "SET_FAILED");
    sandbox.fails(
        "node_set_property",
        assignment("Sprite", "material:blend_mode", 0),
        "INVALID_STATE",
    );
    let half_good = [assignment("Sprite", "z_index", 1), assignment("Sprite", "z_indx", 1)];
    sandbox.fails("node_set_property", json!({ "batch": half_good }), "PROPERTY_NOT_FOUND");
    assert_eq!(
        sandbox.ok("node_get_property", json!({ "node_path": "Sprite", "property": "z_index" }))["value"],
        3
    );

    let mut beside = assignment("Sprite", "z_index", 9);
    beside["make_unique"] = true.into();
    beside["batch"] = json!([{ "property": "material:blend_mode", "value": 2 }]);
    let shared = sandbox.call("node_set_property", beside);
    assert_eq!(shared["data"]["results"][0]["made_unique"], true, "{shared:#}");
    assert_eq!(shared["warnings"][0]["code"], "ARGUMENTS_IGNORED");
}
