use serde_json::json;

use crate::support::Sandbox;

const FACE: &str = r#"@tool
extends MeshInstance3D
func _init():
	var arrays = []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = PackedVector3Array([Vector3.ZERO, Vector3.UP, Vector3.RIGHT])
	var made = ArrayMesh.new()
	made.add_blend_shape("smile")
	made.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays, [arrays])
	mesh = made
"#;

#[test]
fn animations_and_trees_are_saved_where_they_live() {
    let mut sandbox =
        Sandbox::new(&[("face.gd", FACE), ("main.gd", "extends Node\nfunc step(foot):\n\tpass\n")]);
    sandbox.ok("sound_generate", json!({ "file_path": "step.wav" }));
    sandbox.stage(
        "Node",
        &[
            ("Hero", "Sprite2D", json!({})),
            ("Face", "MeshInstance3D", json!({ "script": "res://face.gd" })),
            ("Voice", "AudioStreamPlayer", json!({})),
            ("Player", "AnimationPlayer", json!({})),
            ("Other", "AnimationPlayer", json!({})),
            ("Tree", "AnimationTree", json!({ "anim_player": "../Player" })),
        ],
    );
    sandbox.ok("node_set_script", json!({ "node_path": ".", "script_path": "main.gd" }));
    clips(&mut sandbox);
    keys(&mut sandbox);
    trees(&mut sandbox);
    sandbox.confirm(
        "var player = main.get_node('Player')
        var walk = player.get_animation('walk')
        var machine = main.get_node('Tree').tree_root
        var blend = machine.get_node('mix')
        var moves = load('res://moves.tres')",
        "player.get_animation_list() == PackedStringArray(['idle', 'moves/jump', 'walk'])
        player.autoplay == 'idle' and player.get_animation('idle').loop_mode == Animation.LOOP_PINGPONG
        walk.length == 2.0
        range(walk.get_track_count()).map(walk.track_get_type) == [0, 0, 1, 2, 3, 4, 5, 6, 7, 8]
        walk.value_track_interpolate(0, 1.0) == Vector2(5, 10)
        walk.value_track_get_update_mode(1) == Animation.UPDATE_DISCRETE
        walk.track_get_key_value(2, 0) == Vector3(1, 2, 3)
        walk.track_get_key_value(3, 0).is_equal_approx(Quaternion(Vector3.UP, PI / 2))
        walk.track_get_key_value(5, 0) == 0.5
        walk.method_track_get_name(6, 0) == 'step' and walk.method_track_get_params(6, 0) == ['left']
        walk.bezier_track_get_key_out_handle(7, 0) == Vector2(0.5, 1)
        walk.audio_track_get_key_stream(8, 0).resource_path == 'res://step.wav'
        walk.animation_track_get_key_animation(9, 0) == 'wave'
        moves.get_animation('jump').track_get_key_value(0, 0) == Color.RED
        machine.get_node('idle').animation == 'idle' and not machine.has_node('spare')
        machine.get_transition_count() == 2 and machine.get_transition(1).xfade_time == 0.25
        machine.get_transition(1).advance_mode == AnimationNodeStateMachineTransition.ADVANCE_MODE_AUTO
        blend.get('node_connections').size() == 6 and blend.get_node('a').play_mode == 1
        main.get_node('Tree').get('parameters/conditions/moving') == false",
    );

    blend_spaces(&mut sandbox);
    super::renaming::users_follow_an_animation(&mut sandbox);
    a_tree_strikes_no_pose_in_the_editor(&mut sandbox);
    sandbox.ok(
        "scene_create_inherited",
        json!({ "file_path": "child.tscn", "base_scene": "main.tscn" }),
    );
    let inherited = json!({ "scene": "child.tscn", "action": "set", "player_path": "Player", "animation_name": "walk", "length": 9 });
    sandbox.fails("animation_edit", inherited, "INVALID_STATE");
    libraries_of_an_older_scene(&mut sandbox);
}

/// As Godot saved it before 4.6.
const OLDER: &str = r#"[gd_scene format=3]

[sub_resource type="AnimationLibrary" id="1"]

[sub_resource type="AnimationLibrary" id="2"]

[node name="Older" type="AnimationPlayer"]
libraries = {
"kept": SubResource("1"),
"spare": SubResource("2")
}
"#;

fn libraries_of_an_older_scene(sandbox: &mut Sandbox) {
    sandbox.write("older.tscn", OLDER);
    let heir = json!({ "file_path": "heir.tscn", "base_scene": "older.tscn" });
    sandbox.ok("scene_create_inherited", heir);
    let removal = json!({ "scene": "older.tscn", "player_path": ".", "action": "remove_library" });
    let mut edit = sandbox.tool("animation_edit", removal);
    edit.ok(json!({ "action": "add_library", "library_name": "new" }));
    edit.ok(json!({ "library_name": "spare" }));
    edit.shared["scene"] = "heir.tscn".into();
    edit.fails(json!({ "library_name": "kept" }), "INVALID_STATE");
    edit.ok(json!({ "action": "add_library", "library_name": "own" }));
    edit.ok(json!({ "library_name": "own" }));
    sandbox.confirm(
        "var heir = load('res://heir.tscn').instantiate()",
        "heir.get_animation_library_list() == [&'kept', &'new']",
    );
}

fn clips(sandbox: &mut Sandbox) {
    let mut edit =
        sandbox.tool("animation_edit", json!({ "player_path": "Player", "action": "create" }));
    let rest = json!({ "animation_name": "rest", "loop_mode": "ping_pong", "autoplay": true });
    assert_eq!(edit.ok(rest.clone())["status"], "created");
    assert_eq!(edit.ok(rest)["effect"], "noop");
    edit.ok(json!({ "action": "rename", "animation_name": "rest", "new_name": "idle" }));
    edit.ok(json!({ "player_path": "Other", "animation_name": "wave" }));
    let made = edit.ok(json!({ "animation_name": "one", "library_name": "old" }));
    assert_eq!(made["animations"], json!(["idle", "old/one"]));
    edit.ok(json!({ "animation_name": "two" }));
    edit.fails(
        json!({ "action": "rename", "animation_name": "two", "new_name": "idle" }),
        "ALREADY_EXISTS",
    );
    edit.ok(json!({ "action": "remove", "animation_name": "two" }));
    edit.ok(json!({ "action": "remove_library", "library_name": "old" }));
    edit.ok(json!({ "action": "add_library", "library_name": "moves", "file_path": "moves.tres" }));
    edit.fails(
        json!({ "action": "add_library", "library_name": "moves", "file_path": "more.tres" }),
        "ALREADY_EXISTS",
    );
    edit.fails(json!({ "animation_name": "a:b" }), "INVALID_PARAMS");
    edit.fails(json!({ "animation_name": "a", "player_path": "Hero" }), "INVALID_CLASS");
    edit.fails(json!({ "animation_name": "a", "player_path": "Tree" }), "INVALID_STATE");
}

fn keys(sandbox: &mut Sandbox) {
    let walk =
        json!({ "player_path": "Player", "animation_name": "walk", "track_path": "Hero:position" });
    let mut key = sandbox.tool("animation_keyframe", walk.clone());
    key.shared["action"] = "add".into();
    let keys = json!([{ "time": 0, "value": [0, 0] }, { "time": 2, "value": "Vector2(10, 20)" }]);
    assert_eq!(key.ok(json!({ "keys": keys }))["animation_created"], true);
    key.warns(
        json!({ "track_path": "./Hero:position", "time": 3, "value": [9, 9] }),
        "KEY_PAST_END",
    );
    assert_eq!(key.ok(json!({ "action": "remove", "time": 3 }))["removed_value"]["x"], 9.0);
    key.fails(json!({ "action": "remove", "time": 3 }), "NOT_FOUND");
    key.shared["time"] = 0.into();
    for (track_type, track_path, value) in [
        ("value", "Hero:visible", json!(false)),
        ("position_3d", "Face", json!([1, 2, 3])),
        ("rotation_3d", "Face", json!([0, 90, 0])),
        ("scale_3d", "Face", json!([2, 2, 2])),
        ("blend_shape", "Face:smile", json!(0.5)),
        ("method", ".", json!({ "method": "step", "args": ["left"] })),
        ("bezier", "Hero:scale:x", json!({ "value": 2, "out_handle": [0.5, 1] })),
        ("audio", "Voice", json!("res://step.wav")),
        ("animation", "Other", json!("wave")),
        ("value", "Hero:rotation", json!(1)),
    ] {
        key.ok(json!({ "track_type": track_type, "track_path": track_path, "value": value }));
    }
    key.ok(json!({ "action": "remove_track", "track_path": "Hero:rotation" }));
    for (args, code) in [
        (json!({ "value": "far" }), "INVALID_VALUE"),
        (json!({ "track_path": "Hero:scale:x", "value": 1, "transition": 2 }), "INVALID_PARAMS"),
        (json!({ "track_path": "Hreo:position", "value": [0, 0] }), "NOT_FOUND"),
        (
            json!({ "track_path": "Hero:positon", "animation_name": "new", "value": [0, 0] }),
            "PROPERTY_NOT_FOUND",
        ),
        (json!({ "track_path": "Face", "value": [0, 0, 0] }), "NOT_UNIQUE"),
        (json!({ "track_path": ".", "value": "stpe" }), "INVALID_METHOD"),
        (
            json!({ "track_path": "Hero", "track_type": "audio", "value": "res://step.wav" }),
            "INVALID_CLASS",
        ),
    ] {
        key.fails(args, code);
    }
    let scene = key.sandbox.read("main.tscn");
    key.ok(
        json!({ "animation_name": "moves/jump", "track_path": "Hero:modulate", "value": "red" }),
    );
    assert_eq!(sandbox.read("main.tscn"), scene);

    let mut read = sandbox.tool("animation_get_keys", walk);
    assert_eq!(
        read.ok(json!({}))["keys"][1],
        json!({ "time": 2.0, "value": { "type": "Vector2", "x": 10.0, "y": 20.0 }, "transition": 1.0 })
    );
    assert_eq!(
        read.fails(json!({ "animation_name": "wlak" }), "NOT_FOUND")["context"]["nearest"],
        "walk"
    );
    let listed = sandbox.ok("animation_list", json!({ "player_path": "Player" }));
    assert_eq!(listed["animations"][1]["tracks"][0]["track_path"], "Hero:modulate");
    sandbox.fails("animation_list", json!({ "player_path": "Hero" }), "INVALID_CLASS");
}

fn trees(sandbox: &mut Sandbox) {
    sandbox.fails("animationtree_list", json!({ "node_path": "Tree" }), "INVALID_STATE");
    let mut edit =
        sandbox.tool("animationtree_edit", json!({ "node_path": "Tree", "action": "add_node" }));
    edit.ok(json!({ "action": "set_root" }));
    edit.ok(json!({ "node_name": "idle" }));
    edit.ok(json!({ "node_name": "spare", "animation_name": "moves/jump" }));
    edit.ok(json!({ "node_name": "mix", "node_type": "AnimationNodeBlendTree" }));
    edit.ok(json!({ "within": "mix", "node_name": "a", "animation_name": "walk" }));
    edit.ok(json!({ "within": "mix", "node_name": "fast", "node_type": "AnimationNodeTimeScale" }));
    edit.fails(json!({ "node_name": "run" }), "NOT_FOUND");
    edit.shared["action"] = "add_transition".into();
    edit.ok(json!({ "from": "Start", "to": "idle" }));
    edit.ok(json!({ "from": "idle", "to": "mix", "advance_condition": "moving" }));
    edit.ok(json!({ "from": "idle", "to": "spare" }));
    edit.ok(json!({ "from": "mix", "to": "idle", "switch_mode": "at_end" }));
    edit.ok(json!({ "within": "mix", "from": "a", "to": "fast" }));
    edit.fails(json!({ "within": "mix", "from": "fast", "to": "fast" }), "INVALID_PARAMS");
    let taken = json!({ "within": "mix", "from": "fast", "to": "output", "input": 0 });
    edit.ok(json!({ "within": "mix", "action": "add_node", "node_name": "idle" }));
    edit.ok(json!({ "within": "mix", "from": "idle", "to": "output" }));
    edit.fails(taken.clone(), "INVALID_PARAMS");
    edit.fails(json!({ "within": "mix", "from": "a", "to": "fast", "input": 1 }), "INVALID_PARAMS");
    edit.ok(json!({ "within": "mix", "action": "remove_node", "node_name": "idle" }));
    edit.ok(taken);
    edit.fails(json!({ "from": "idle", "to": "nowhere" }), "NOT_FOUND");
    edit.ok(json!({ "action": "remove_transition", "from": "mix", "to": "idle" }));
    edit.ok(json!({ "action": "remove_node", "node_name": "spare" }));
    edit.ok(json!({ "action": "set_property", "from": "idle", "to": "mix", "property": "xfade_time", "value": 0.25 }));
    edit.ok(json!({ "action": "set_property", "within": "mix", "target_node": "a", "property": "play_mode", "value": "backward" }));
    assert_eq!(edit.ok(json!({ "action": "set_root" }))["effect"], "noop");
    let condition = json!({ "node_path": "Tree", "property": "parameters/conditions/moving" });
    assert_eq!(sandbox.ok("node_get_property", condition)["value"], false);
    let listed = sandbox.ok("animationtree_list", json!({ "node_path": "Tree" }));
    assert_eq!(listed["transitions"][1]["advance_condition"], "moving");
}

fn blend_spaces(sandbox: &mut Sandbox) {
    sandbox.node("Legs", "AnimationTree", &json!({ "anim_player": "../Player" }));
    let mut edit =
        sandbox.tool("animationtree_edit", json!({ "node_path": "Legs", "action": "add_node" }));
    edit.ok(json!({ "action": "set_root", "root_type": "AnimationNodeBlendSpace2D", "properties": { "sync": true } }));
    let idle = json!({ "animation_name": "idle", "position": [0, 0] });
    edit.ok(idle.clone());
    assert_eq!(edit.ok(idle)["effect"], "noop");
    edit.ok(json!({ "animation_name": "moves/jump", "position": [5, 5] }));
    edit.ok(json!({ "animation_name": "walk", "position": [1, 0] }));
    edit.ok(json!({ "node_type": "AnimationNodeBlendSpace1D", "position": [0, -3] }));
    edit.ok(json!({ "within": "3", "node_name": "walk", "position": 0 }));
    edit.ok(json!({ "within": "3", "node_name": "walk", "position": 4 }));
    edit.ok(json!({ "within": "3", "action": "set_property", "property": "blend_mode", "value": "discrete" }));
    edit.ok(json!({ "action": "move_node", "node_name": "walk", "position": [8, 0] }));
    for (args, code) in [
        (json!({ "animation_name": "walk" }), "INVALID_PARAMS"),
        (json!({ "animation_name": "walk", "position": [0, 0] }), "ALREADY_EXISTS"),
        (json!({ "animation_name": "wlak", "position": [2, 2] }), "NOT_FOUND"),
        (json!({ "within": "3", "node_name": "idle", "position": [2, 2] }), "INVALID_VALUE"),
        (json!({ "within": "3", "action": "remove_node", "node_name": "walk" }), "NOT_UNIQUE"),
        (json!({ "within": "3", "action": "set_root" }), "INVALID_PARAMS"),
        (json!({ "action": "move_node", "node_name": "4", "position": [2, 2] }), "NOT_FOUND"),
        (json!({ "action": "add_transition", "from": "0", "to": "1" }), "INVALID_PARAMS"),
    ] {
        edit.fails(args, code);
    }
    edit.ok(json!({ "action": "remove_node", "node_name": "moves/jump" }));
    let listed = sandbox.ok("animationtree_list", json!({ "node_path": "Legs", "within": "2" }));
    assert_eq!(listed["nodes"][1]["position"], 4.0);
    sandbox.confirm(
        "var plane = main.get_node('Legs').tree_root
        var line = plane.get_blend_point_node(2)",
        "range(3).map(plane.get_blend_point_position) == [Vector2(0, 0), Vector2(8, 0), Vector2(0, -3)]
        plane.get_blend_point_count() == 3 and plane.get_blend_point_node(1).animation == 'walk'
        plane.sync and plane.min_space == Vector2(-1, -3) and plane.max_space == Vector2(8, 5)
        plane.get_triangle_point(0, 2) == 2
        line.get_blend_point_position(1) == 4 and line.max_space == 4 and line.blend_mode == 1",
    );
}

fn a_tree_strikes_no_pose_in_the_editor(sandbox: &mut Sandbox) {
    let key = json!({ "action": "add", "player_path": "Player", "animation_name": "idle", "track_path": "Hero:position", "time": 0, "value": [7, 7] });
    sandbox.ok("animation_keyframe", key);
    for mode in ["inherit", "always"] {
        sandbox.ok(
            "node_set_property",
            json!({ "node_path": "Tree", "property": "process_mode", "value": mode }),
        );
        // Each loading of a scene runs a frame.
        for _ in 0..3 {
            sandbox.write("main.tscn", sandbox.read("main.tscn") + "\n");
            sandbox.ok("scene_get_tree", json!({}));
            sandbox.ok("scene_query", json!({}));
        }
        let moved = sandbox.ok(
            "node_set_property",
            json!({ "node_path": "Hero", "property": "position:x", "value": 1 }),
        );
        assert!(sandbox.read("main.tscn").contains("position = Vector2(1, 0)"), "{moved}");
    }
}
