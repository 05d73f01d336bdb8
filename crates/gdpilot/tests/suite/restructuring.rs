//! Renaming, moving, copying and deleting nodes, as a fresh engine then sees it.

use serde_json::{Value, json};

use crate::support::Sandbox;

const HERO_SCRIPT: &str = "extends Node2D\n@export var hand: Node2D\n@export var aim: NodePath\n\
    func on_timeout() -> void:\n\t$Body/Arm.hide()\n";
const HERO: &str = r#"[gd_scene format=3]

[ext_resource type="Script" path="res://hero.gd" id="1"]

[sub_resource type="Animation" id="wave"]
tracks/0/type = "value"
tracks/0/path = NodePath("Body/Arm:rotation")
tracks/1/type = "value"
tracks/1/path = NodePath("Body:visible")

[sub_resource type="AnimationLibrary" id="all"]
_data = {
&"wave": SubResource("wave")
}

[node name="Hero" type="Node2D" node_paths=PackedStringArray("hand")]
script = ExtResource("1")
hand = NodePath("Body/Arm")
aim = NodePath("Body/Arm/Clock")

[node name="Body" type="Node2D" parent="."]
position = Vector2(10, 0)

[node name="Arm" type="Node2D" parent="Body"]
position = Vector2(1, 2)
unknown = "kept"

[node name="Clock" type="Timer" parent="Body/Arm"]

[node name="Player" type="AnimationPlayer" parent="."]
libraries = {
&"": SubResource("all")
}

[connection signal="timeout" from="Body/Arm/Clock" to="." method="on_timeout"]
"#;
const LEVEL: &str = r#"[gd_scene format=3]

[ext_resource type="PackedScene" path="res://hero.tscn" id="1"]

[node name="Level" type="Node"]

[node name="Hero" parent="." instance=ExtResource("1")]

[node name="Sword" type="Node" parent="Hero/Body/Arm"]
"#;

const WIRING: &str = r#"var hero = load("res://hero.tscn").instantiate()
var player = hero.find_children("", "AnimationPlayer")[0]
var wave = player.get_animation("wave")
var name_of = func(node): return node.name if node else null
var animated = range(wave.get_track_count()).map(func(n): return name_of.call(player.get_node(player.root_node).get_node(wave.track_get_path(n))))
var clocks = hero.find_children("", "Timer").map(func(clock): return clock.timeout.is_connected(hero.on_timeout))
return [name_of.call(hero.hand), name_of.call(hero.get_node_or_null(hero.aim)), animated, clocks]"#;

fn manage(project: &mut Sandbox, mut args: Value) -> Value {
    args["scene"] = "hero.tscn".into();
    project.ok("node_manage", args)
}

#[test]
fn whatever_points_at_a_node_follows_it() {
    let mut project =
        Sandbox::new(&[("hero.gd", HERO_SCRIPT), ("hero.tscn", HERO), ("level.tscn", LEVEL)]);
    let renamed = manage(
        &mut project,
        json!({ "action": "rename", "node_path": "Body/Arm", "new_name": "Leg" }),
    );
    assert_eq!(project.read("hero.tscn"), HERO.replace("Arm", "Leg"));
    assert_eq!(
        renamed["may_break"],
        json!([
            { "file": "res://hero.gd", "line": 5, "node_path": "Body/Arm", "replacement": "Body/Leg" },
            { "file": "res://level.tscn", "line": 9, "node_path": "Hero/Body/Arm", "replacement": "Hero/Body/Leg" },
        ])
    );

    manage(
        &mut project,
        json!({ "action": "reparent", "node_path": "Body/Leg", "new_parent_path": "." }),
    );
    assert!(project.read("hero.tscn").contains("position = Vector2(11, 2)\nunknown = \"kept\""));
    manage(
        &mut project,
        json!({ "action": "reparent", "node_path": "Player", "new_parent_path": "Body" }),
    );
    let copy = manage(
        &mut project,
        json!({ "action": "duplicate", "node_path": "Leg", "properties": { "z_index": 4 } }),
    );
    assert_eq!((&copy["path"], &copy["new_index"]), (&json!("Leg2"), &json!(2)));
    assert_eq!(project.read("hero.tscn").matches("unknown = \"kept\"").count(), 2);
    manage(&mut project, json!({ "action": "reorder", "node_path": "Leg2", "new_index": 0 }));
    assert_eq!(
        project.ok("scene_outline", json!({ "scene": "hero.tscn" }))["tree"]["children"][0]["name"],
        "Leg2"
    );
    assert_eq!(
        project.fresh_engine(WIRING),
        json!(["Leg", "Clock", ["Leg", "Body"], [true, true]])
    );

    let refused = [
        (json!({ "action": "rename", "node_path": "Leg", "new_name": "Body" }), "ALREADY_EXISTS"),
        (
            json!({ "action": "reparent", "node_path": "Leg", "new_parent_path": "Leg/Clock" }),
            "INVALID_PARAMS",
        ),
        (json!({ "action": "reorder", "node_path": "Leg", "new_index": 9 }), "INVALID_PARAMS"),
        (
            json!({ "action": "duplicate", "node_path": "Leg", "properties": { "nope": 1 } }),
            "PROPERTY_NOT_FOUND",
        ),
    ];
    for (mut args, code) in refused {
        args["scene"] = "hero.tscn".into();
        project.fails("node_manage", args, code);
    }

    let deleted =
        project.ok("scene_delete_node", json!({ "scene": "hero.tscn", "node_path": "Leg" }));
    assert_eq!(deleted["repaired"].as_array().unwrap().len(), 3);
    assert_eq!(project.fresh_engine(WIRING), json!([null, null, ["Body"], [true]]));
    project.ok("undo", json!({ "count": 6 }));
    assert_eq!(project.read("hero.tscn"), HERO);

    let copy = json!({ "action": "duplicate", "node_path": "Body", "new_name": "Twin01" });
    manage(&mut project, copy);
    let copy = manage(&mut project, json!({ "action": "duplicate", "node_path": "Twin01" }));
    assert_eq!(copy["path"], "Twin02");

    let ahead = json!({
        "scene": "level.tscn", "action": "reparent", "node_path": "Hero/Body/Arm/Sword",
        "new_parent_path": "Hero", "new_index": 0,
    });
    project.fails("node_manage", ahead, "SET_FAILED");

    a_shared_animation_stays_right_for_its_other_player(&mut project);
    random_edits_load_as_they_were_in_memory(&mut project);
}

fn a_shared_animation_stays_right_for_its_other_player(project: &mut Sandbox) {
    let nested = HERO.replace("Body/Arm:", "Arm:").replace("Body:", ".:");
    project.write("hero.tscn", nested.replace("Player\" parent=\".", "Player\" parent=\"Body"));
    manage(project, json!({ "action": "duplicate", "node_path": "Body" }));
    let delete = |node: &str| json!({ "scene": "hero.tscn", "node_path": node });
    let deleted = project.ok("scene_delete_node", delete("Body/Arm"));
    let track = json!({ "file": "res://hero.tscn", "line": 7, "node_path": "Arm:rotation", "replacement": null });
    assert!(deleted["may_break"].as_array().unwrap().contains(&track), "{deleted:#}");
    assert!(project.read("hero.tscn").contains("Arm:rotation"));
    project.ok("scene_delete_node", delete("Body"));
    manage(project, json!({ "action": "rename", "node_path": "Body2/Arm", "new_name": "Leg" }));
    assert!(project.read("hero.tscn").contains("Leg:rotation"));
}

/// The nodes of a `scene_get_tree` reply, in order.
fn flatten(node: &Value, rows: &mut Vec<Value>) {
    let z_index = node["properties"].get("z_index").cloned().unwrap_or(0.into());
    rows.push(json!([node["path"], node["class"], z_index]));
    node["children"].as_array().into_iter().flatten().for_each(|child| flatten(child, rows));
}

fn random_edits_load_as_they_were_in_memory(project: &mut Sandbox) {
    const SEEDS: u64 = 6;
    project.write("part.tscn", "[gd_scene format=3]\n\n[node name=\"Part\" type=\"Node2D\"]\n\n[node name=\"Inner\" type=\"Sprite2D\" parent=\".\"]\n\n[node name=\"Other\" type=\"Node2D\" parent=\".\"]\n");
    let mut in_memory = Vec::new();
    for seed in 0..SEEDS {
        let (scene, mut random) = (format!("random{seed}.tscn"), fastrand::Rng::with_seed(seed));
        let root = if seed % 2 == 0 { "type=\"Node2D\"" } else { "instance=ExtResource(\"1\")" };
        project.write(&scene, format!("[gd_scene format=3]\n\n[ext_resource type=\"PackedScene\" path=\"res://part.tscn\" id=\"1\"]\n\n[node name=\"Root\" {root}]\n"));
        let mut rows = Vec::new();
        let mut succeeded = 0;
        for step in 0..=60 {
            rows.clear();
            flatten(
                &project.ok(
                    "scene_get_tree",
                    json!({ "scene": scene, "max_depth": -1, "include_properties": true }),
                )["tree"],
                &mut rows,
            );
            let [node, other] = [(); 2].map(|()| &rows[random.usize(..rows.len())][0]);
            let name = format!("N{step}");
            let (tool, mut args) = match random.u8(..9) {
                _ if step == 60 => break,
                0 | 1 => (
                    "scene_create_node",
                    json!({ "class_name": "Node2D", "parent_path": node, "node_name": name }),
                ),
                2 => (
                    "scene_instantiate",
                    json!({ "scene_path": "part.tscn", "parent_path": node, "as_name": name }),
                ),
                3 => (
                    "node_set_property",
                    json!({ "node_path": node, "property": "z_index", "value": random.i8(0..3) }),
                ),
                4 => (
                    "node_manage",
                    json!({ "action": "rename", "node_path": node, "new_name": name }),
                ),
                5 => (
                    "node_manage",
                    json!({ "action": "reparent", "node_path": node, "new_parent_path": other }),
                ),
                6 => (
                    "node_manage",
                    json!({ "action": "reorder", "node_path": node, "new_index": random.i8(-1..2) }),
                ),
                7 => ("node_manage", json!({ "action": "duplicate", "node_path": node })),
                _ => ("scene_delete_node", json!({ "node_path": node })),
            };
            args["scene"] = scene.as_str().into();
            let reply = project.call(tool, args.clone());
            succeeded += usize::from(reply["ok"] == true);
            let refusals = [
                Value::Null,
                json!("INVALID_PARAMS"),
                json!("INVALID_STATE"),
                json!("ALREADY_EXISTS"),
                json!("SET_FAILED"),
            ];
            assert!(refusals.contains(&reply["error"]["code"]), "seed {seed}: {args} gave {reply}");
        }
        assert!(succeeded > 25, "seed {seed}");
        in_memory.push(rows);
    }
    let loaded = project.fresh_engine(&format!(
        "var all = []\nfor seed in {SEEDS}:\n\tvar top = load(\"res://random%d.tscn\" % seed).instantiate()\n\
         \tvar nodes = [top] + Array(top.find_children(\"*\", \"\", true, false))\n\
         \tall.append(nodes.map(func(n): return [top.get_path_to(n), n.get_class(), n.z_index]))\nreturn all"
    ));
    for (seed, rows) in in_memory.into_iter().enumerate() {
        assert_eq!(
            loaded[seed],
            json!(rows),
            "seed {seed}: {}",
            project.read(&format!("random{seed}.tscn"))
        );
    }
}
