//! What names an animation follows it when it is renamed, in whichever file it is.

use serde_json::json;

use crate::support::Sandbox;

const HERO: &str = r#"[gd_scene format=3]

[ext_resource type="Script" path="res://hero.gd" id="1"]
[ext_resource type="AnimationLibrary" path="res://shared.tres" id="2"]
[ext_resource type="AnimationNodeBlendSpace1D" path="res://gait.tres" id="3"]

[sub_resource type="Animation" id="run"]

[sub_resource type="Animation" id="stop"]

[sub_resource type="AnimationLibrary" id="own"]
_data = {
&"run": SubResource("run"),
&"stop": SubResource("stop")
}

[node name="Hero" type="Node"]
script = ExtResource("1")

; A note.
[node name="Player" type="AnimationPlayer" parent="."]
libraries/ = SubResource("own")
libraries/more = ExtResource("2")
autoplay = &"run"
next/run = &"stop"
next/stop = &"more/wave"
blend_times = [&"run", &"stop", 0.5, &"stop", &"more/wave", 0.25]

[node name="Gait" type="AnimationTree" parent="."]
tree_root = ExtResource("3")
anim_player = NodePath("../Player")
"#;

const SHARED: &str = r#"[gd_resource type="AnimationLibrary" format=3]

[sub_resource type="Animation" id="wave"]

[resource]
_data = {
&"wave": SubResource("wave")
}
"#;

const GAIT: &str = r#"[gd_resource type="AnimationNodeBlendSpace1D" format=3]

[sub_resource type="AnimationNodeAnimation" id="a"]
animation = &"run"

[resource]
blend_point_0/node = SubResource("a")
blend_point_0/pos = 0.0
"#;

/// It has the shared library under another name.
const TWIN: &str = r#"[gd_scene format=3]

[ext_resource type="AnimationLibrary" path="res://shared.tres" id="1"]

[node name="Twin" type="AnimationPlayer"]
libraries/ = ExtResource("1")
autoplay = &"wave"
"#;

pub fn users_follow_an_animation(sandbox: &mut Sandbox) {
    sandbox.write("hero.gd", "extends Node\nfunc go():\n\t$Player.play('run')\n");
    for (path, text) in
        [("shared.tres", SHARED), ("gait.tres", GAIT), ("hero.tscn", HERO), ("twin.tscn", TWIN)]
    {
        sandbox.write(path, text);
    }
    a_level_directs_the_hero(sandbox);

    let hero = json!({ "scene": "hero.tscn", "player_path": "Player", "action": "rename" });
    let mut edit = sandbox.tool("animation_edit", hero);
    edit.fails(json!({ "animation_name": "run", "new_name": "more/dash" }), "INVALID_PARAMS");
    let files = json!(["res://gait.tres", "res://hero.tscn", "res://level.tscn"]);
    let preview = edit.ok(json!({ "animation_name": "run", "new_name": "dash", "dry_run": true }));
    assert_eq!((&preview["updated_files"], &*edit.sandbox.read("hero.tscn")), (&files, HERO));
    let args = edit.with(json!({ "animation_name": "run", "new_name": "dash" }));
    let renamed = edit.sandbox.call("animation_edit", args);
    assert_eq!(renamed["data"]["updated_files"], files, "{renamed:#}");
    assert!(renamed["warnings"].to_string().contains("old name: res://hero.gd:3."), "{renamed:#}");
    let expected = HERO.replace("&\"run\"", "&\"dash\"").replace("next/run", "next/dash");
    assert_eq!(edit.sandbox.read("hero.tscn"), expected);
    edit.ok(json!({ "animation_name": "more/wave", "new_name": "greet" }));
    let set_up = "var level = load('res://level.tscn').instantiate()
        var player = level.get_node('Hero/Player')
        var cut = level.get_node('Director').get_animation('cut')";
    sandbox.confirm(
        set_up,
        "player.get_animation_list() == PackedStringArray(['dash', 'more/greet', 'stop'])
        player.autoplay == 'dash' and player.animation_get_next('dash') == 'stop'
        player.animation_get_next('stop') == 'more/greet' and player.get_blend_time('stop', 'more/greet') == 0.25
        load('res://gait.tres').get_blend_point_node(0).animation == 'dash'
        level.get_node('Tree').tree_root.get_node('run').animation == 'dash'
        cut.animation_track_get_key_animation(0, 0) == 'dash' and cut.method_track_get_params(1, 0) == ['dash']
        level.get_node('Director').autoplay == 'run'
        load('res://twin.tscn').instantiate().autoplay == 'greet'",
    );

    // The tree now also drives a player that keeps its names.
    let other = "[ext_resource type=\"AnimationRootNode\" path=\"res://gait.tres\" id=\"1\"]\n\
        [node name=\"Other\" type=\"AnimationTree\"]\ntree_root = ExtResource(\"1\")\n";
    sandbox.write("other.tscn", format!("[gd_scene format=3]\n{other}"));
    let mut edit =
        sandbox.tool("animation_edit", json!({ "scene": "hero.tscn", "player_path": "Player" }));
    edit.warns(
        json!({ "action": "rename", "animation_name": "dash", "new_name": "race" }),
        "STILL_USED",
    );
    edit.warns(json!({ "action": "remove", "animation_name": "race" }), "STILL_USED");
    edit.ok(json!({ "action": "remove_library", "library_name": "more" }));
    sandbox.confirm(
        set_up,
        "load('res://gait.tres').get_blend_point_node(0).animation == 'dash'
        player.autoplay == '' and player.get('blend_times') == [] and player.animation_get_next('stop') == ''",
    );
    if sandbox.ok("status", json!({}))["editor"]["headless"] == false {
        a_person_s_change_to_part_of_a_file_is_kept(sandbox);
    }
}

/// The engine flags every part of a loaded file as edited, which did not stop the renames above.
fn a_person_s_change_to_part_of_a_file_is_kept(sandbox: &mut Sandbox) {
    let declared = r#"const GDPILOT_TOOL = {"name": "gait_touch", "description": "Change it."}"#;
    let run =
        "func run(_args): load('res://gait.tres').get_blend_point_node(0).set('play_mode', 1)";
    sandbox.write("gdpilot_tools/touch.gd", format!("@tool\n{declared}\n{run}\n"));
    sandbox.ok("scene_get_tree", json!({ "scene": "hero.tscn" }));
    sandbox.ok("gait_touch", json!({}));
    let change = json!({ "file_path": "gait.tres", "properties": { "sync": true } });
    sandbox.fails("resource_write", change, "UNSAVED_CHANGES");
}

fn a_level_directs_the_hero(sandbox: &mut Sandbox) {
    sandbox.ok("scene_create", json!({ "file_path": "level.tscn" }));
    sandbox.ok("scene_open", json!({ "file_path": "level.tscn" }));
    sandbox.ok("scene_instantiate", json!({ "scene_path": "hero.tscn", "parent_path": "." }));
    sandbox.node("Director", "AnimationPlayer", &json!({}));
    sandbox.node("Tree", "AnimationTree", &json!({ "anim_player": "../Hero/Player" }));
    let namesake = json!({ "action": "create", "player_path": "Director", "animation_name": "run", "autoplay": true });
    sandbox.ok("animation_edit", namesake);
    let cut = json!({ "action": "add", "player_path": "Director", "animation_name": "cut", "track_path": "Hero/Player", "time": 0 });
    let mut key = sandbox.tool("animation_keyframe", cut);
    key.ok(json!({ "track_type": "animation", "value": "run" }));
    key.ok(json!({ "track_type": "method", "value": { "method": "play", "args": ["run"] } }));
    let mut tree = sandbox.tool("animationtree_edit", json!({ "node_path": "Tree" }));
    tree.ok(json!({ "action": "set_root" }));
    tree.ok(json!({ "action": "add_node", "node_name": "run" }));
    sandbox.ok("scene_open", json!({ "file_path": "main.tscn" }));
}
