use serde_json::json;

use crate::support::Sandbox;

#[test]
fn resource_files_are_made_and_changed() {
    let mut sandbox = Sandbox::new(&[]);
    placeholders(&mut sandbox);
    sprite_frames(&mut sandbox);
    theme(&mut sandbox);
    procedural(&mut sandbox);
    buses(&mut sandbox);
    sandbox.confirm(
        "var sheet = load('res://art/sheet.png').get_image()
        var beep = load('res://beep.wav')
        var hero = load('res://hero.tres')
        var theme = load('res://theme.tres')
        var curve = load('res://curve.tres')
        var noise = load('res://noise.tres')",
        "sheet.get_size() == Vector2i(32, 32) and sheet.get_pixel(8, 8) == Color.RED and sheet.get_pixel(0, 0).a == 0
        sheet.get_pixel(16, 8) == Color.WHITE and sheet.get_pixel(18, 8) == Color.BLUE
        range(16).any(func(x): return sheet.get_pixel(x, 23) == Color.BLACK)
        is_equal_approx(beep.get_length(), 0.5) and not beep.stereo
        hero.get_animation_names() == PackedStringArray(['idle', 'run']) and hero.get_animation_speed('run') == 12
        range(hero.get_frame_count('run')).map(func(at): return hero.get_frame_texture('run', at).region.position) == [Vector2(16, 16), Vector2(0, 16)]
        not hero.get_animation_loop('idle') and hero.get_frame_duration('idle', 0) == 2
        load('res://one.tres').get_frame_texture('default', 0).resource_path == 'res://art/sheet.png'
        theme.get_stylebox('normal', 'Button').corner_radius_bottom_left == 8 and theme.get_stylebox('normal', 'Button').corner_radius_top_left == 0
        theme.get_color('font_color', 'Title') == Color.GOLD and theme.get_type_variation_base('Title') == 'Label'
        theme.default_font_size == 20 and theme.has_icon('icon', 'Button') and not theme.has_constant('separation', 'VBoxContainer')
        load('res://ramp.tres').colors == PackedColorArray([Color.GREEN, Color.BLUE]) and load('res://ramp.tres').interpolation_mode == 1
        curve.point_count == 2 and curve.get_point_position(1) == Vector2(1, 5) and curve.min_value == -1
        noise.noise_type == FastNoiseLite.TYPE_VALUE_CUBIC and noise.fractal_octaves == 2 and noise.cellular_return_type == FastNoiseLite.RETURN_DISTANCE2_MUL
        range(AudioServer.bus_count).map(AudioServer.get_bus_name) == ['Master', 'Steps']
        AudioServer.get_bus_send(1) == 'Master' and AudioServer.get_bus_volume_db(1) == -6 and AudioServer.is_bus_mute(1)
        AudioServer.get_bus_effect_count(1) == 1 and AudioServer.get_bus_effect(1, 0).room_size == 0.25
        load('res://default_bus_layout.tres').get_meta('mixed_by') == 'ear'
        main.get_node('Voice').bus == 'Steps'",
    );
}

fn placeholders(sandbox: &mut Sandbox) {
    let mut draw = sandbox.tool(
        "texture_generate",
        json!({ "file_path": "art/sheet.png", "width": 16, "height": 16 }),
    );
    draw.fails(json!({ "fill_color": "blurple" }), "INVALID_VALUE");
    draw.fails(json!({ "label": "Too long" }), "INVALID_PARAMS");
    draw.fails(json!({ "file_path": "a.jpg" }), "INVALID_PATH");
    assert_eq!(draw.ok(json!({ "dry_run": true }))["effect"], "would_create");
    assert_eq!(draw.ok(json!({}))["class"], "CompressedTexture2D");
    let frames = json!([{ "shape": "circle" }, { "fill_color": [0, 0, 255], "outline_color": "#fff" }, { "label": "H" }]);
    draw.ok(json!({ "frames": frames, "columns": 2, "fill_color": "red", "if_exists": "replace" }));
    draw.warns(json!({}), "ARGUMENTS_IGNORED");

    let mut sound = sandbox.tool("sound_generate", json!({ "file_path": "beep.wav" }));
    sound.ok(json!({ "frequency": 100, "end_frequency": 300, "duration": 0.5, "volume": 0.5 }));
    sound.fails(json!({ "if_exists": "fail" }), "ALREADY_EXISTS");
    let wav = &sandbox.files()["beep.wav"];
    let samples: Vec<i16> = hound::WavReader::new(&wav[..]).unwrap().samples().flatten().collect();
    let cycles = samples.windows(2).filter(|pair| pair[0] > 0 && pair[1] <= 0).count();
    assert_eq!((cycles, samples.iter().max().map(|peak| peak / 100)), (100, Some(163)));
}

fn sprite_frames(sandbox: &mut Sandbox) {
    let picture = "res://art/sheet.png";
    let mut create = sandbox.tool("spriteframes_create", json!({ "file_path": "one.tres" }));
    create.fails(json!({ "animations": [{ "name": "a", "frames": [{ "texture_path": picture, "atlas": [30, 0, 8, 8] }] }] }), "INVALID_PARAMS");
    create.ok(
        json!({ "animations": [{ "name": "default", "frames": [{ "texture_path": picture }] }] }),
    );
    let mut cut = sandbox.tool(
        "spriteframes_from_spritesheet",
        json!({ "file_path": "hero.tres", "texture_path": picture, "frame_size": [16, 16] }),
    );
    cut.fails(json!({ "animations": [{ "name": "run", "frame_count": 5 }] }), "INVALID_PARAMS");
    cut.ok(json!({ "animations": [{ "name": "run", "frame_count": 3, "start_col": 1 }, { "name": "old", "frame_count": 1 }] }));
    let mut edit = sandbox
        .tool("spriteframes_edit", json!({ "file_path": "hero.tres", "animation_name": "run" }));
    edit.ok(json!({ "action": "set_fps", "fps": 12 }));
    edit.ok(json!({ "action": "remove_frame", "frame_index": 0 }));
    edit.ok(json!({ "action": "reorder_frames", "frame_index": 0, "new_index": 1 }));
    edit.fails(json!({ "action": "remove_frame", "frame_index": 2 }), "NOT_FOUND");
    edit.ok(json!({ "action": "remove_animation", "animation_name": "old" }));
    edit.shared["animation_name"] = "idle".into();
    edit.ok(json!({ "action": "add_animation" }));
    edit.ok(
        json!({ "action": "add_frame", "frames": [{ "texture_path": picture, "duration": 2 }] }),
    );
    edit.ok(json!({ "action": "set_loop", "loop": false }));
    let listed = edit.ok(json!({ "action": "list" }));
    assert_eq!(
        (&listed["effect"], &listed["animations"][1]["frame_count"]),
        (&json!("noop"), &json!(2))
    );
}

fn theme(sandbox: &mut Sandbox) {
    let item = |class, kind, name, value| json!({ "type_name": class, "property_type": kind, "property": name, "value": value });
    let mut title = item("Title", "color", "font_color", json!("gold"));
    title["base_type"] = "Label".into();
    let edits = [
        item(
            "Button",
            "stylebox",
            "normal",
            json!({ "type": "StyleBoxFlat", "corner_radius": 8, "corner_radius_top_left": 0 }),
        ),
        item("Button", "icon", "icon", json!("res://art/sheet.png")),
        item("VBoxContainer", "constant", "separation", json!(12)),
        title,
    ];
    let made = sandbox.call(
        "theme_edit",
        json!({ "file_path": "theme.tres", "edits": edits, "default_font_size": 20 }),
    );
    assert_eq!(
        (&made["data"]["edits_applied"], &made["warnings"]),
        (&json!(4), &json!([])),
        "in {made:#}"
    );
    let mut edit = sandbox.tool("theme_edit", json!({ "file_path": "theme.tres" }));
    edit.ok(json!({ "edits": [item("VBoxContainer", "constant", "separation", json!(null))] }));
    edit.warns(
        json!({ "edits": [item("Label", "color", "font_colour", json!("red"))] }),
        "UNKNOWN_THEME_ITEM",
    );
    edit.fails(
        json!({ "edits": [item("Label", "font", "font", json!("res://beep.wav"))] }),
        "INVALID_VALUE",
    );
    let no_size = item("Label", "font_size", "font_size", json!(0));
    edit.fails(json!({ "edits": [no_size] }), "INVALID_PARAMS");
    edit.fails(json!({ "file_path": "hero.tres" }), "CLASS_MISMATCH");
}

fn procedural(sandbox: &mut Sandbox) {
    // Godot once saved a curve's limits under these names, which would win over the new line.
    let older =
        "[gd_resource type=\"Curve\" format=3]\n\n[resource]\nmin_value = -2.0\nmax_value = 5.0\n";
    sandbox.write("older.tres", older);
    sandbox.ok("procedural_edit_curve", json!({ "file_path": "older.tres", "max_value": 9 }));
    assert!(sandbox.read("older.tres").ends_with("[resource]\n_limits = [-2.0, 9.0, 0.0, 1.0]\n"));

    let mut ramp = sandbox.tool("procedural_edit_gradient", json!({ "file_path": "ramp.tres" }));
    ramp.ok(json!({ "points": [{ "offset": 1, "color": "blue" }, { "offset": 0, "color": "red" }], "interpolation_mode": "constant" }));
    ramp.ok(json!({ "action": "add_point", "points": [{ "offset": 0.5, "color": "green" }] }));
    ramp.ok(json!({ "action": "remove_point", "index": 0 }));
    ramp.fails(json!({ "points": [{ "offset": 2, "color": "red" }] }), "INVALID_PARAMS");
    ramp.fails(
        json!({ "file_path": "rmap.tres", "action": "remove_point", "index": 0 }),
        "NOT_FOUND",
    );
    let mut curve = sandbox.tool("procedural_edit_curve", json!({ "file_path": "curve.tres" }));
    curve
        .ok(json!({ "points": [{ "position": [0, 0] }, { "position": [1, 5] }], "min_value": -1 }));
    curve.ok(json!({ "action": "add_point", "points": [{ "position": [0.5, 1] }] }));
    curve.ok(json!({ "action": "remove_point", "index": 0 }));
    curve.fails(json!({ "action": "remove_point" }), "INVALID_PARAMS");
    let mut noise = sandbox.tool("procedural_edit_noise", json!({ "file_path": "noise.tres" }));
    noise.ok(json!({ "noise_type": "value_cubic", "cellular_return_type": "distance2_mul", "fractal_type": "ping_pong" }));
    assert_eq!(noise.ok(json!({ "octaves": 2 }))["noise_type"], "value_cubic");
    noise.fails(json!({ "file_path": "curve.tres" }), "CLASS_MISMATCH");
}

fn buses(sandbox: &mut Sandbox) {
    assert_eq!(sandbox.ok("audiobus_list", json!({}))["bus_count"], 1);
    let mut edit = sandbox.tool("audiobus_edit", json!({ "bus_name": "Steps" }));
    edit.ok(json!({ "action": "add_bus", "bus_name": "Effects" }));
    edit.ok(json!({ "action": "add_bus", "send_to": "Effects", "volume_db": -6 }));
    edit.sandbox.write(
        "default_bus_layout.tres",
        format!(
            "{}metadata/mixed_by = \"ear\"\n; A note.\n",
            edit.sandbox.read("default_bus_layout.tres")
        ),
    );
    edit.warns(
        json!({ "action": "set_bus", "mute": true, "effect": { "type": "Delay" } }),
        "ARGUMENTS_IGNORED",
    );
    edit.ok(json!({ "action": "add_effect", "effect": { "type": "AudioEffectDelay" } }));
    edit.ok(json!({ "action": "add_effect", "effect": { "type": "Reverb", "properties": { "room_size": 0.25 } } }));
    edit.ok(json!({ "action": "remove_effect", "effect": { "type": "Delay" } }));
    edit.fails(
        json!({ "action": "set_bus", "bus_name": "Effects", "send_to": "Steps" }),
        "INVALID_PARAMS",
    );
    edit.fails(json!({ "action": "add_effect", "effect": { "type": "Reverbb" } }), "UNKNOWN_CLASS");
    edit.fails(json!({ "action": "remove_bus", "bus_name": "Master" }), "INVALID_PARAMS");
    edit.ok(json!({ "action": "remove_bus", "bus_name": "Effects" }));
    let layout = sandbox.read("default_bus_layout.tres");
    sandbox.stage("Node", &[("Voice", "AudioStreamPlayer", json!({ "bus": "Steps" }))]);
    assert_eq!(
        sandbox.ok("audiobus_list", json!({}))["buses"][1]["effects"],
        json!([{ "type": "AudioEffectReverb", "enabled": true }])
    );
    assert!(layout.contains("; A note.") && layout == sandbox.read("default_bus_layout.tres"));
    let removal = json!({ "action": "remove_bus", "bus_name": "Steps", "dry_run": true });
    sandbox.tool("audiobus_edit", removal).warns(json!({}), "STILL_USED");
}
