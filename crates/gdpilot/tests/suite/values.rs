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
    let own = "@export var friend: Node2D\n@export_flags('Fire', 'Water', 'Air') var elements := 0";
    let script = format!("extends Node\n{own}\n{}", exports.collect::<String>());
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

    sandbox.ok(
        "node_set_property",
        assignment("Label", "theme_override_colors/font_color", Value::Null),
    );
    assert!(!sandbox.read("s.tscn").contains("font_color"));
    flags_are_given_by_name(&mut sandbox);
    properties_may_come_in_any_order(&mut sandbox);
    what_the_game_would_not_see_is_refused(&mut sandbox);
    what_may_surprise_is_pointed_out(&mut sandbox);
    a_path_reaches_into_items(&mut sandbox);
    what_is_read_of_a_resource_can_be_written(&mut sandbox);
}

fn flags_are_given_by_name(sandbox: &mut Sandbox) {
    for (node, property, value, bits) in [
        ("Label", "size_flags_horizontal", json!("expand | Shrink End"), 10),
        ("A", "elements", json!(["Fire", "air"]), 5),
        ("A", "elements", json!("3"), 3),
        ("A", "elements", json!([]), 0),
    ] {
        assert_eq!(
            sandbox.ok("node_set_property", assignment(node, property, value))["value"],
            bits
        );
    }
    let slip = assignment("A", "elements", "Fire|Watr");
    let refusal = sandbox.fails("node_set_property", slip, "INVALID_VALUE");
    assert_eq!(refusal["error"]["context"]["nearest"], "Water");
    let constant = assignment("Label", "size_flags_horizontal", "SIZE_EXPAND_FILL");
    sandbox.fails("node_set_property", constant, "INVALID_VALUE");
}

fn properties_may_come_in_any_order(sandbox: &mut Sandbox) {
    let node = |class: &str, properties| json!({ "class_name": class, "properties": properties });
    for (args, line, warnings) in [
        (node("Sprite2D", json!({ "frame": 3, "hframes": 4 })), "frame = 3", 0),
        (node("HSlider", json!({ "value": 500, "max_value": 900 })), "\nvalue = 500", 0),
        (node("VSlider", json!({ "value": 500, "max_value": 70 })), "\nvalue = 70", 1),
        (node("HScrollBar", json!({ "value": 500 })), "\nvalue = 100", 1),
        (node("XROrigin3D", json!({ "world_scale": 2 })), "world_scale = 2", 0),
        (node("ItemList", json!({ "item_0/text": "one", "item_count": 1 })), "\"one\"", 0),
    ] {
        let reply = sandbox.call("scene_create_node", args);
        assert!(sandbox.read("s.tscn").contains(line), "{reply:#}");
        assert_eq!(reply["warnings"].as_array().unwrap().len(), warnings, "{reply:#}");
    }
    let mut unsaved = node("Label", json!({ "rotation": 1, "text": "a" }));
    sandbox.ok("scene_create_node", json!({ "class_name": "VBoxContainer" }));
    unsaved["parent_path"] = "VBoxContainer".into();
    sandbox.fails("scene_create_node", unsaved, "SET_FAILED");
}

const PART_SCRIPT: &str = "extends Node\nsignal done\n@export var friend: Node\n\
    @export var next: Resource\n@export var tiny := 0.0\n@export var way: NodePath\n";
const PART: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://part.gd" id="1"]
[node name="Part" type="Node" node_paths=PackedStringArray("friend")]
script = ExtResource("1")
friend = NodePath("Inner")
metadata/mark = 1
[node name="Inner" type="ItemList" parent="."]
theme_override_constants/v_separation = 9
item_count = 1
item_0/disabled = true
"#;
const WHOLE: &str = r#"[gd_scene format=3]
[ext_resource type="PackedScene" path="res://part.tscn" id="1"]
[sub_resource type="CircleShape2D" id="round"]
[node name="Whole" type="Node"]
metadata/note = 1
[node name="Part" parent="." instance=ExtResource("1")]
[node name="Later" parent="." instance_placeholder="res://part.tscn"]
[node name="A" type="CollisionShape2D" parent="."]
shape = SubResource("round")
[node name="B" type="CollisionShape2D" parent="."]
unique_name_in_owner = true
shape = SubResource("round")
[connection signal="done" from="Part" to="." method="print_tree"]
"#;

fn what_the_game_would_not_see_is_refused(sandbox: &mut Sandbox) {
    sandbox.write("part.gd", PART_SCRIPT);
    for (file, text) in [("part.tscn", PART), ("other.tscn", PART), ("whole.tscn", WHOLE)] {
        sandbox.write(file, text);
    }
    sandbox.ok("scene_open", json!({ "file_path": "whole.tscn" }));
    for (args, code) in [
        (assignment("Part", "friend", Value::Null), "SET_FAILED"),
        (assignment("Part", "metadata/mark", Value::Null), "SET_FAILED"),
        (
            assignment("Part/Inner", "theme_override_constants/v_separation", Value::Null),
            "SET_FAILED",
        ),
        (assignment("Part/Inner", "item_0/disabled", false), "SET_FAILED"),
        (assignment(".", "metadata/a", json!([{ "type": "Node", "path": "A" }])), "INVALID_VALUE"),
        (assignment("Part", "tiny", 1e-7), "SET_FAILED"),
        (assignment("Later/Inner", "process_priority", 1), "INVALID_STATE"),
        (assignment("Part", "next", "res://whole.tscn"), "INVALID_PARAMS"),
    ] {
        sandbox.fails("node_set_property", args, code);
    }
    let wire = json!({ "action": "connect", "node_path": ".", "signal_name": "ready", "target_path": "Later/Inner", "method_name": "print_tree" });
    sandbox.fails("signal_manage", wire, "INVALID_STATE");
    let link = |from: &str, to: &str| json!({ "tool": "node_set_property", "args": { "scene": from, "node_path": ".", "property": "next", "value": to } });
    let both_ways = [link("part.tscn", "other.tscn"), link("other.tscn", "part.tscn")];
    sandbox.fails("batch", json!({ "calls": both_ways }), "INVALID_PARAMS");
    let pass = |file: &str, next: Value| json!({ "file_path": file, "type": "StandardMaterial3D", "properties": { "next_pass": next } });
    sandbox.ok("resource_write", pass("first.tres", Value::Null));
    sandbox.ok("resource_write", pass("second.tres", "first.tres".into()));
    sandbox.fails("resource_write", pass("first.tres", "second.tres".into()), "INVALID_PARAMS");
}

fn what_may_surprise_is_pointed_out(sandbox: &mut Sandbox) {
    let namesake =
        json!({ "class_name": "Node", "parent_path": "A", "node_name": "B", "unique_name": true });
    let refusal = sandbox.fails("scene_create_node", namesake, "SET_FAILED");
    assert!(refusal["error"]["message"].to_string().contains("B is %B already"), "{refusal:#}");
    let mut warning = |tool: &str, args: Value| {
        let reply = sandbox.call(tool, args);
        assert_eq!(reply["ok"], true, "{reply:#}");
        reply["warnings"][0]["message"].as_str().unwrap_or_default().to_owned()
    };
    let set = "node_set_property";
    assert!(warning(set, assignment("Part", "way", "A")).ends_with("give \"../A\"."));
    assert_eq!(warning(set, assignment("Part", "way", "../A")), "");
    assert!(warning(set, assignment("A", "shape:radius", 3)).contains("shared by 2"));
    assert_eq!(warning(set, assignment(".", "metadata/note", Value::Null)), "");
    let detach = json!({ "node_path": "Part", "script_path": "" });
    assert!(warning("node_set_script", detach).contains("connections of done"));
    assert!(!sandbox.read("whole.tscn").contains("metadata"));
}

const HOLDER: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://holder.gd" id="1"]
[sub_resource type="CircleShape2D" id="round"]
[sub_resource type="Curve" id="curve"]
_data = [Vector2(0, 0.5), 0.0, 0.0, 0, 0]
point_count = 1
[sub_resource type="Animation" id="fade"]
tracks/0/type = "value"
tracks/0/path = NodePath(".:position")
tracks/0/keys = {"times": PackedFloat32Array(0.5), "transitions": PackedFloat32Array(1), "update": 1, "values": [Vector2(3, 4)]}
[node name="Holder" type="Node2D"]
script = ExtResource("1")
shapes = Array[Shape2D]([SubResource("round"), null])
points = PackedVector2Array(1, 2, 3, 4)
loose = {7: [Vector2(1, 1)], "typed": Array[int]([1])}
metadata/made = [SubResource("curve"), SubResource("fade")]
"#;

fn a_path_reaches_into_items(sandbox: &mut Sandbox) {
    let exports = "@export var shapes: Array[Shape2D]\n@export var points: PackedVector2Array";
    sandbox.write("holder.gd", format!("extends Node2D\n{exports}\n@export var loose := {{}}\n"));
    sandbox.write("holder.tscn", HOLDER);
    sandbox.ok("scene_create", json!({ "file_path": "pair.tscn" }));
    sandbox.ok("scene_open", json!({ "file_path": "pair.tscn" }));
    for name in ["A", "B"] {
        sandbox.ok("scene_instantiate", json!({ "scene_path": "holder.tscn", "as_name": name }));
    }
    for (property, value, code) in [
        ("shapes:0:radius", json!(3), "INVALID_STATE"),
        ("shapes:1", json!("res://add.tres"), "INVALID_VALUE"),
        ("shapes:2", Value::Null, "PROPERTY_NOT_FOUND"),
        ("loose:tpyed", json!(1), "PROPERTY_NOT_FOUND"),
        ("loose:typed:0", json!("text"), "SET_FAILED"),
    ] {
        sandbox.fails("node_set_property", assignment("A", property, value), code);
    }
    let batch = [
        assignment("A", "shapes:0:radius", 3),
        assignment("A", "points:1", json!([5, 6])),
        assignment("A", "loose:7:0", json!([8, 9])),
    ];
    sandbox.ok("node_set_property", json!({ "batch": batch, "make_unique": true }));
    let radius = json!({ "node_path": "B", "property": "shapes:0:radius" });
    assert_eq!(sandbox.ok("node_get_property", radius)["value"], 10.0);
    let saved = sandbox.fresh_engine(
        "return load('res://pair.tscn').instantiate().get_children().map(func(n):\n\
         \treturn str(n.shapes[0].radius, n.points, n.loose[7], n.loose.typed.is_typed()))",
    );
    let changed = "3.0[(1.0, 2.0), (5.0, 6.0)][(8.0, 9.0)]true";
    assert_eq!(saved, json!([changed, "10.0[(1.0, 2.0), (3.0, 4.0)][(1.0, 1.0)]true"]));
}

fn what_is_read_of_a_resource_can_be_written(sandbox: &mut Sandbox) {
    let made = json!({ "node_path": "A", "property": "metadata/made" });
    let read = sandbox.ok("node_get_property", made)["value"].take();
    let copy = sandbox.ok("node_set_property", assignment(".", "metadata/copy", read.clone()));
    assert_eq!(copy["value"], read);
    let saved = sandbox.fresh_engine(
        "var copy = load('res://pair.tscn').instantiate().get_meta('copy')\n\
         return [copy[0].sample(0), copy[1].track_get_key_value(0, 0).y]",
    );
    assert_eq!(saved, json!([0.5, 4.0]));
    let slip = json!({ "file_path": "a.tres", "type": "Animation", "properties": { "tracks/0/tpye": "value" } });
    sandbox.fails("resource_write", slip, "PROPERTY_NOT_FOUND");
}
