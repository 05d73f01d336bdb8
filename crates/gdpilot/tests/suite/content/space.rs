use serde_json::json;

use crate::support::Sandbox;

#[test]
fn geometry_is_built_in_two_and_three_dimensions() {
    let mut sandbox = Sandbox::new(&[]);
    let frames = json!([{ "fill_color": "clear" }, { "shape": "triangle", "direction": "right" }]);
    sandbox.ok(
        "texture_generate",
        json!({ "file_path": "sheet.png", "width": 32, "height": 32, "frames": frames }),
    );
    sandbox.ok("resource_write", json!({ "file_path": "route.tres", "type": "Curve2D" }));
    let sprite = json!({ "texture": "res://sheet.png", "hframes": 2, "frame": 1, "flip_h": true, "position": [100, 0], "scale": [2, 2] });
    sandbox.stage(
        "Node",
        &[
            ("Body", "StaticBody2D", json!({})),
            ("Body/Sprite", "Sprite2D", sprite),
            ("Route", "Path2D", json!({})),
            ("Shared", "Path2D", json!({ "curve": "res://route.tres" })),
            ("Field", "NavigationRegion2D", json!({})),
            ("Region", "NavigationRegion3D", json!({})),
            ("Ball", "RigidBody3D", json!({})),
        ],
    );
    flat(&mut sandbox);
    deep(&mut sandbox);
    particles(&mut sandbox);
    let mut inherit = sandbox.tool(
        "scene_create_inherited",
        json!({ "file_path": "night.tscn", "base_scene": "main.tscn" }),
    );
    inherit.ok(json!({ "root_name": "Night" }));
    assert_eq!(inherit.ok(json!({}))["status"], "returned");
    inherit.fails(
        json!({ "file_path": "main.tscn", "base_scene": "night.tscn", "if_exists": "replace" }),
        "INVALID_PARAMS",
    );
    inherit.fails(json!({ "base_scene": "absent.tscn" }), "NOT_FOUND");

    sandbox.confirm(
        "var at = main.get_node
        var traced = at.call('Body/Sprite_collision').polygon
        var world = at.call('WorldEnvironment').environment
        var fire = at.call('Fire').process_material
        var night = load('res://night.tscn')",
        "at.call('Route').curve.point_count == 2 and at.call('Route').curve.get_point_position(0) == Vector2(5, 5)
        at.call('rail/Path2D').curve.point_count == 2
        load('res://route.tres').get_point_out(0) == Vector2(3, 0)
        Geometry2D.is_point_in_polygon(Vector2(125, 22), traced) and not Geometry2D.is_point_in_polygon(Vector2(75, 22), traced)
        at.call('Field').navigation_polygon.get_outline_count() == 1 and at.call('Field').navigation_polygon.vertices.has(Vector2(95, 95))
        at.call('Floor').mesh.size == Vector3(4, 1, 4) and at.call('Floor').mesh.material.albedo_color == Color.RED
        at.call('Floor/StaticBody3D/CollisionShape3D').shape.size == Vector3(4, 1, 4)
        at.call('Ball/CollisionShape3D').shape.radius == 1.0 and at.call('Ball/CollisionShape3D').position == Vector3.UP
        at.call('MeshInstance3D4/StaticBody3D/CollisionShape3D').shape.points.size() == 6
        at.call('Sun').shadow_enabled and at.call('Sun').rotation_degrees.is_equal_approx(Vector3(-45, 0, 0))
        (-at.call('Camera3D').basis.z).is_equal_approx(Vector3(-3, -4, -5).normalized()) and at.call('Camera3D').current
        world.sky.sky_material.sky_top_color == Color.NAVY_BLUE and world.fog_enabled and world.tonemap_mode == 1
        world.ambient_light_source == Environment.AMBIENT_SOURCE_COLOR
        at.call('Region/Grid').get_used_cells().size() == 24 and at.call('Region/Grid').get_cell_item_orientation(Vector3i(1, 0, 1)) == 16
        load('res://blocks.tres').get_item_shapes(0)[0].size == Vector3(2, 2, 2) and load('res://blocks.tres').get_item_name(1) == 'ramp'
        at.call('Region').navigation_mesh.get_polygon_count() > 2 and at.call('Region').navigation_mesh.agent_height == 1.0
        at.call('Fire').amount == 5 and fire.direction.y < 0 and fire.initial_velocity_min == 7.0 and fire.initial_velocity_max == 9.0
        fire.color_ramp.gradient.get_point_count() == 3 and fire.scale_curve.curve.sample(0.5) == 2.0
        at.call('Puff').position == Vector2(1, 2) and at.call('Puff').process_material.emission_shape == 1
        at.call('GPUParticles3D').draw_pass_1 is QuadMesh and main.find_children('*', 'GPUParticles3D').size() == 8
        night.get_state().get_base_scene_state() != null and night.instantiate().name == 'Night' and night.instantiate().has_node('Fire')",
    );
}

fn flat(sandbox: &mut Sandbox) {
    let mut path =
        sandbox.tool("path2d_edit_curve", json!({ "node_path": "Route", "action": "add" }));
    let line = json!([{ "position": [0, 0] }, { "position": { "x": 30, "y": 40 } }]);
    assert_eq!(path.ok(json!({ "action": "set", "points": line }))["point_count"], 2);
    path.ok(json!({ "points": [{ "position": [5, 5] }], "index": 1 }));
    path.ok(json!({ "action": "remove", "index": 0 }));
    path.ok(
        json!({ "node_path": "Shared", "points": [{ "position": [1, 1], "out_handle": [3, 0] }] }),
    );
    path.fails(json!({ "action": "remove", "index": 2 }), "NOT_FOUND");
    path.fails(json!({ "action": "set", "points": [{ "position": [1, 2, 3] }] }), "INVALID_VALUE");

    sandbox.ok("node_manage", json!({ "action": "duplicate", "node_path": "Route" }));
    let twin = json!({ "node_path": "Route2", "action": "clear", "dry_run": true });
    sandbox.tool("path2d_edit_curve", twin).warns(json!({}), "RESOURCE_SHARED");

    let local = json!({ "type": "NewResource", "class": "Curve2D", "properties": { "resource_local_to_scene": true } });
    sandbox.ok("scene_create", json!({ "file_path": "rail.tscn" }));
    sandbox.ok(
        "scene_create_node",
        json!({ "scene": "rail.tscn", "class_name": "Path2D", "properties": { "curve": local } }),
    );
    sandbox.ok("scene_instantiate", json!({ "scene_path": "rail.tscn" }));
    sandbox.ok(
        "path2d_edit_curve",
        json!({ "node_path": "rail/Path2D", "action": "set", "points": line }),
    );

    let mut trace = sandbox.tool("collision_from_texture", json!({}));
    assert_eq!(trace.ok(json!({ "sprite_path": "Body/Sprite" }))["polygon_count"], 1);
    assert!(trace.ok(json!({ "sprite_path": "Body/Sprite" })).get("total_points").is_none());
    trace.fails(json!({ "sprite_path": "Body" }), "INVALID_CLASS");

    let square = |from, to| json!([[from, from], [to, from], [to, to], [from, to]]);
    let mut field =
        sandbox.tool("navigation_edit", json!({ "node_path": "Field", "action": "set" }));
    field.fails(json!({ "outlines": [square(0, 4)] }), "INVALID_STATE");
    field.ok(json!({ "outlines": [square(200, 300)], "properties": { "agent_radius": 5 } }));
    assert_eq!(
        field.ok(json!({ "action": "add_outline", "outline": square(0, 100) }))["polygon_count"],
        2
    );
    field.ok(json!({ "action": "remove_outline", "index": 0 }));
}

fn deep(sandbox: &mut Sandbox) {
    let mut mesh = sandbox.tool("3d_create_primitive", json!({ "collision": true }));
    mesh.ok(json!({ "primitive": "box", "name": "Floor", "size": [4, 1, 4], "material": { "type": "StandardMaterial3D", "albedo_color": "red" } }));
    mesh.ok(json!({ "primitive": "sphere", "parent_path": "Ball", "size": [2, 2, 2], "position": [0, 1, 0] }));
    for primitive in ["cylinder", "capsule", "plane", "prism"] {
        mesh.ok(json!({ "primitive": primitive }));
    }
    mesh.fails(json!({ "primitive": "box", "size": [1, 0, 1] }), "INVALID_PARAMS");
    mesh.fails(
        json!({ "primitive": "box", "material": { "albedo": "red" } }),
        "PROPERTY_NOT_FOUND",
    );
    sandbox.ok("3d_create_light", json!({ "light_type": "directional", "name": "Sun", "shadow": true, "rotation": [-45, 0, 0] }));
    sandbox.fails(
        "3d_create_light",
        json!({ "light_type": "omni", "name": "Sun" }),
        "CLASS_MISMATCH",
    );
    sandbox.ok(
        "3d_create_camera",
        json!({ "position": [3, 4, 5], "look_at": [0, 0, 0], "current": true }),
    );
    sandbox.fails("3d_create_camera", json!({ "look_at": [0, 0, 0] }), "INVALID_PARAMS");
    sandbox.fails(
        "3d_setup_environment",
        json!({ "sky": { "type": "Gradient" } }),
        "INVALID_VALUE",
    );
    sandbox.ok("3d_setup_environment", json!({ "sky": { "sky_top_color": "navy_blue" }, "ambient_light": { "energy": 0.5 }, "fog": {}, "tonemap": "reinhardt" }));

    let mut library = sandbox.tool("meshlibrary_edit", json!({ "file_path": "blocks.tres" }));
    library.ok(json!({ "items": [{ "name": "stone", "primitive": "box" }, { "name": "ramp", "primitive": "prism" }] }));
    let replaced = library
        .ok(json!({ "items": [{ "name": "stone", "primitive": "box", "size": [2, 2, 2] }] }));
    assert_eq!(replaced["items"], json!({ "0": "stone", "1": "ramp" }));
    library.fails(json!({ "items": [{ "name": "air" }] }), "INVALID_PARAMS");
    let bake =
        json!({ "node_path": "Region", "action": "bake", "properties": { "agent_height": 1 } });
    sandbox.fails("navigation_edit", bake.clone(), "INVALID_STATE");
    sandbox.node("Region/Grid", "GridMap", &json!({ "mesh_library": "res://blocks.tres" }));
    let mut grid = sandbox.tool("gridmap_set_cells", json!({ "node_path": "Region/Grid" }));
    grid.ok(
        json!({ "regions": [{ "x": 0, "y": 0, "z": 0, "width": 5, "depth": 5, "item": "stone" }] }),
    );
    grid.ok(json!({ "cells": [{ "x": 2, "y": 0, "z": 2, "item": -1 }, { "x": 1, "y": 0, "z": 1, "item": 0, "orientation": 16 }] }));
    grid.fails(json!({ "cells": [{ "x": 0, "y": 0, "z": 0, "item": "stnoe" }] }), "NOT_FOUND");
    let cells = sandbox.ok("gridmap_read_cells", json!({ "node_path": "Region/Grid" }));
    assert_eq!(cells["cells"][6], json!({ "x": 1, "y": 0, "z": 1, "item": 0, "orientation": 16 }));
    sandbox.fails("gridmap_read_cells", json!({ "node_path": "Region" }), "INVALID_CLASS");
    sandbox.ok("navigation_edit", bake);
    let far = json!([{ "x": -32768, "y": -1, "z": -2, "item": 1, "orientation": 23 }]);
    let mut grid = sandbox.tool("gridmap_set_cells", json!({ "node_path": "Region/Grid" }));
    grid.ok(json!({ "cells": far }));
    let cells = sandbox.ok("gridmap_read_cells", json!({ "node_path": "Region/Grid", "limit": 1 }));
    assert_eq!(cells["cells"], far);
    sandbox.ok("undo", json!({}));
}

fn particles(sandbox: &mut Sandbox) {
    let mut create = sandbox.tool("particles_create", json!({ "type": "2d" }));
    let curve = json!({ "points": [[0, 1], [1, 3]] });
    create.ok(json!({ "name": "Fire", "preset": "fire", "amount": 5, "initial_velocity": { "min": 7, "max": 9 }, "scale_curve": curve }));
    let flat = json!({ "x": 1, "y": 2, "z": 0 });
    create.ok(json!({ "name": "Puff", "position": flat, "emission_sphere_radius": 5 }));
    for preset in ["fire", "smoke", "sparks", "rain", "snow", "explosion", "magic", "dust"] {
        let reply =
            create.sandbox.call("particles_create", json!({ "type": "3d", "preset": preset }));
        assert_eq!((&reply["ok"], &reply["warnings"]), (&json!(true), &json!([])), "in {reply:#}");
    }
    create.fails(json!({ "angle": { "min": 9, "max": 1 } }), "INVALID_PARAMS");
    create.fails(json!({ "color_ramp": "res://route.tres" }), "INVALID_CLASS");
}
