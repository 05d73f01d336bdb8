//! Searching a scene, mapping it, and its nodes' groups, anchors, properties and signals.

use serde_json::{Value, json};

use crate::support::Sandbox;

const FOE: &str = "class_name Foe extends Area2D\nsignal hurt(amount: int)\n@export var health := 3\nvar _mood := 0\nfunc ouch(_amount): pass\n";
const PART: &str =
    "[gd_scene format=3]\n\n[node name=\"Part\" type=\"Node2D\" groups=[\"parts\"]]\n";
const LEVEL: &str = r#"[gd_scene format=3]

[ext_resource type="Script" path="res://foe.gd" id="1"]
[ext_resource type="PackedScene" path="res://part.tscn" id="2"]

[sub_resource type="RectangleShape2D" id="1"]
size = Vector2(20, 10)

[sub_resource type="PlaceholderTexture2D" id="2"]
size = Vector2(8, 4)

[sub_resource type="SpriteFrames" id="3"]
animations = [{"frames": [{"duration": 1.0, "texture": SubResource("2")}], "loop": true, "name": &"default", "speed": 5.0}]

[sub_resource type="BoxShape3D" id="4"]

[node name="Level" type="Node2D"]

[node name="Slime" type="Area2D" parent="."]
position = Vector2(100, 0)
scale = Vector2(2, 2)
script = ExtResource("1")
health = 9

[node name="Shape" type="CollisionShape2D" parent="Slime"]
shape = SubResource("1")

[node name="Bat" type="Area2D" parent="."]
process_mode = 3
script = ExtResource("1")

[node name="Coin" type="Sprite2D" parent="."]
position = Vector2(110, 0)
texture = SubResource("2")

[node name="Spark" type="AnimatedSprite2D" parent="."]
position = Vector2(500, 0)
sprite_frames = SubResource("3")

[node name="Blank" type="Sprite2D" parent="."]

[node name="Part" parent="." instance=ExtResource("2")]

[node name="Crate" type="CSGBox3D" parent="."]
size = Vector3(2, 4, 6)

[node name="Hull" type="CollisionShape3D" parent="."]
shape = SubResource("4")

[node name="Hud" type="CanvasLayer" parent="."]

[node name="Panel" type="Control" parent="Hud"]

[node name="List" type="VBoxContainer" parent="Hud/Panel"]
offset_right = 100.0
offset_bottom = 40.0

[connection signal="hurt" from="Slime" to="Bat" method="ouch"]
"#;

fn paths(data: &Value) -> Vec<&str> {
    data["nodes"].as_array().unwrap().iter().map(|node| node["path"].as_str().unwrap()).collect()
}

#[test]
fn a_scene_is_searched_mapped_and_arranged() {
    let mut project = Sandbox::new(&[("foe.gd", FOE), ("part.tscn", PART), ("level.tscn", LEVEL)]);
    project.ok("scene_open", json!({ "file_path": "level.tscn" }));
    queries(&mut project);
    members(&mut project);
    spatial_map(&mut project);
    assert_eq!(project.read("level.tscn"), LEVEL);
    groups_and_layout(&mut project);

    let tiles = json!({ "tile_set": { "type": "NewResource", "class": "TileSet" } });
    project.ok("scene_create_node", json!({ "class_name": "TileMapLayer", "properties": tiles }));
    let mut size = |cells: Value| {
        project.ok(
            "node_call_method",
            json!({ "node_path": "TileMapLayer", "method_name": "set_cell", "args": cells }),
        );
        project.ok("scene_spatial_map", json!({ "class": "TileMapLayer" }))["nodes"][0]["size"]
            .take()
    };
    assert_eq!(size(json!([[2, 2], -1])), Value::Null);
    assert_eq!(size(json!([[2, 2], 0, [0, 0]])), json!([16.0, 16.0]));
    for (class, properties, cells, expected) in [
        (
            "TileMap",
            tiles,
            [json!([0, [2, 2], 0, [0, 0]]), json!([0, [3, 2], 0, [0, 0]])],
            json!([[32.0, 32.0], [64.0, 48.0]]),
        ),
        (
            "GridMap",
            json!({ "position": [1, 0, 0] }),
            [json!([[-1, 0, 0], 0]), json!([[1, 0, 2], 0])],
            json!([[-1.0, 0.0, 0.0], [5.0, 2.0, 6.0]]),
        ),
    ] {
        project.ok("scene_create_node", json!({ "class_name": class, "properties": properties }));
        let method = if class == "GridMap" { "set_cell_item" } else { "set_cell" };
        for args in cells {
            project.ok(
                "node_call_method",
                json!({ "node_path": class, "method_name": method, "args": args }),
            );
        }
        let map = project.ok("scene_spatial_map", json!({ "class": class }));
        assert_eq!(map["nodes"][0]["bounds"], expected);
    }

    project.write("boss.gd", "extends Foe\n@export var rage := 1\n");
    let swapped =
        project.ok("node_set_script", json!({ "node_path": "Slime", "script_path": "boss.gd" }));
    assert_eq!(swapped["properties"], json!({ "health": 9, "rage": 1 }));
    assert!(project.read("level.tscn").contains("health = 9"));

    let needs = project.ok("asset_get_dependencies", json!({ "file_path": "level.tscn" }));
    assert!(needs["dependencies"].to_string().contains("res://part.tscn"));
    project.fails("asset_get_dependencies", json!({ "file_path": "gone.tscn" }), "NOT_FOUND");
    project.fails("scene_delete", json!({ "file_path": "part.tscn" }), "IN_USE");
    project.ok("scene_delete", json!({ "file_path": "level.tscn" }));
    assert_eq!(project.fresh_engine("return ResourceLoader.exists('res://level.tscn')"), false);
}

fn queries(project: &mut Sandbox) {
    let filter = |property: &str, operator: &str, value: Value| json!({ "property_filters": [{ "property": property, "operator": operator, "value": value }] });
    for (query, found) in [
        (json!({ "class_filter": "Foe" }), vec!["Slime", "Bat"]),
        (json!({ "class_filter": "Control", "max_depth": 2 }), vec!["Hud/Panel"]),
        (json!({ "name_pattern": "s?a*" }), vec!["Slime/Shape", "Spark"]),
        (json!({ "group_filter": "parts" }), vec!["Part"]),
        (json!({ "root_path": "Hud", "offset": 1, "limit": 1 }), vec!["Hud/Panel"]),
        (filter("health", "gt", json!(3.5)), vec!["Slime"]),
        (filter("position:x", "gt", json!(100)), vec!["Coin", "Spark"]),
        (filter("position", "eq", json!([110, 0])), vec!["Coin"]),
        (filter("process_mode", "eq", json!("Always")), vec!["Bat"]),
        (filter("texture", "eq", Value::Null), vec!["Blank"]),
    ] {
        assert_eq!(paths(&project.ok("scene_query", query.clone())), found, "{query}");
    }
    let page = project.ok(
        "scene_query",
        json!({ "class_filter": "Foe", "limit": 1, "include_properties": ["health"] }),
    );
    assert_eq!((&page["total_matches"], &page["next_offset"]), (&json!(2), &json!(1)));
    assert_eq!((&page["offset"], &page["limit"]), (&json!(0), &json!(1)));
    assert_eq!(page["nodes"][0]["properties"]["health"], 9);
    project.fails("scene_query", json!({ "class_filter": "Sprite" }), "UNKNOWN_CLASS");
    project.fails("scene_query", filter("position", "lt", json!([1, 1])), "INVALID_PARAMS");
    project.fails("scene_query", filter("health", "eq", json!("lots")), "INVALID_VALUE");
}

fn members(project: &mut Sandbox) {
    let mut names = |mask: &str, visibility: &str| {
        let listed = project.ok(
            "node_get_property_list",
            json!({ "node_path": "Slime", "mask": mask, "visibility": visibility }),
        );
        let all = listed["properties"].as_array().unwrap().iter();
        all.map(|p| format!("{}={}", p["name"].as_str().unwrap(), p["value"])).collect::<Vec<_>>()
    };
    assert_eq!(names("script", "all"), ["health=9", "_mood=null"]);
    assert_eq!(names("script", "private"), ["_mood=null"]);
    let (common, all) = (names("common", "all"), names("all", "all"));
    assert!(common.contains(&"monitoring=true".into()) && common.contains(&"health=9".into()));
    assert!(!common.contains(&"z_index=0".into()) && all.contains(&"z_index=0".into()));
    assert!(names("groups", "all").contains(&"Transform=null".into()));

    let signals =
        project.ok("signal_list", json!({ "node_path": "Slime", "include_connections": true }));
    let wire = json!({ "target_path": "Bat", "method_name": "ouch", "flags": 2 });
    assert_eq!(
        signals["signals"][0],
        json!({ "name": "hurt", "args": [{ "name": "amount", "type": "int" }], "connections": [wire] })
    );
    for tool in ["signal_list", "node_get_property_list"] {
        project.fails(tool, json!({ "node_path": "Slim" }), "NOT_FOUND");
    }
}

fn spatial_map(project: &mut Sandbox) {
    let map = project.ok("scene_spatial_map", json!({ "detail": "full" }));
    let node = |path| &map["nodes"][paths(&map).iter().position(|known| *known == path).unwrap()];
    assert_eq!(map["space"], "mixed");
    assert_eq!(node("Slime")["bounds"], json!([[80.0, -10.0], [120.0, 10.0]]));
    // The list covers the same numbers, but on the screen and not in the world.
    assert_eq!(node("Slime")["overlaps"], json!(["Coin"]));
    assert_eq!(node("Coin")["contained_by"], json!(["Slime", "Slime/Shape"]));
    assert_eq!(node("Spark")["bounds"], json!([[496.0, -2.0], [504.0, 2.0]]));
    assert_eq!(node("Spark")["nearest"], json!({ "path": "Coin", "distance": 390.0 }));
    assert_eq!(node("Blank")["size"], Value::Null);
    assert_eq!(
        (&node("Crate")["size"], &node("Crate")["contains"]),
        (&json!([2.0, 4.0, 6.0]), &json!(["Hull"]))
    );
    assert_eq!(
        paths(&project.ok("scene_spatial_map", json!({ "center": [490, 0], "radius": 7 }))),
        ["Spark"]
    );
    assert_eq!(
        paths(
            &project
                .ok("scene_spatial_map", json!({ "region": [112, 0, 5, 5], "class": "Sprite2D" }))
        ),
        ["Coin"]
    );
    project.fails("scene_spatial_map", json!({ "region": [1, 2, 3] }), "INVALID_PARAMS");
}

fn groups_and_layout(project: &mut Sandbox) {
    let group = |action: &str, node: &str, group: &str| json!({ "action": action, "node_path": node, "group": group });
    let entries =
        ["foes", "fliers", "_wave2"].map(|group| json!({ "node_path": "Bat", "group": group }));
    project.ok("node_groups", json!({ "action": "add", "entries": entries }));
    project.ok("node_groups", group("remove", "Bat", "fliers"));
    assert_eq!(project.ok("node_groups", group("add", "Bat", "foes"))["effect"], "noop");
    assert_eq!(
        project.ok("node_groups", json!({ "action": "list", "node_path": "Bat" }))["groups"],
        json!(["_wave2", "foes"])
    );
    project.ok("node_groups", group("remove", "Bat", "_wave2"));
    project.fails("node_groups", group("remove", "Bat", "fliers"), "NOT_FOUND");
    project.fails("node_groups", group("remove", "Part", "parts"), "INVALID_STATE");

    let layout = |node: &str, preset: &str| json!({ "node_path": node, "preset": preset });
    let filled = project.ok("control_set_layout", layout("Hud/Panel", "PRESET_FULL_RECT"));
    assert_eq!(filled["final_rect"]["size"], json!({ "type": "Vector2", "x": 1152.0, "y": 648.0 }));
    project.ok("control_set_layout", json!({ "node_path": "Hud/Panel/List", "preset": "bottom_right", "inset": 10, "margins": { "left": -20 } }));
    for name in ["A", "B"] {
        let properties = json!({ "custom_minimum_size": [10, 10] });
        project.ok("scene_create_node", json!({ "class_name": "Control", "parent_path": "Hud/Panel/List", "node_name": name, "properties": properties }));
    }
    let second = project.ok("scene_spatial_map", json!({ "subtree": "Hud/Panel/List/B" }));
    assert_eq!(second["nodes"][0]["position"], json!([1022.0, 612.0]));
    project.fails("control_set_layout", layout("Hud/Panel/List/A", "CENTER"), "INVALID_STATE");
    project.fails("control_set_layout", layout("Bat", "CENTER"), "CLASS_MISMATCH");
    project.fails("control_set_layout", layout("Hud/Panel", "MIDDLE"), "INVALID_PARAMS");

    let loaded = project.fresh_engine(
        "var level = load('res://level.tscn').instantiate()\nvar list = level.get_node('Hud/Panel/List')\n\
         return [level.get_node('Bat').get_groups(), list.get_parent().anchor_right, list.anchor_left, list.offset_left, list.offset_bottom, list.grow_horizontal]",
    );
    assert_eq!(loaded, json!([["foes"], 1.0, 1.0, -130.0, -10.0, 0]));
}
