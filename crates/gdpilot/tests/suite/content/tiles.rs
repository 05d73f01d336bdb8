use serde_json::json;

use crate::support::Sandbox;

#[test]
fn a_tile_set_is_built_and_painted_with() {
    let mut sandbox = Sandbox::new(&[]);
    sandbox.ok("texture_generate", json!({ "file_path": "tiles.png", "width": 64, "height": 32 }));
    sources(&mut sandbox);
    sandbox
        .write("set.tres", sandbox.read("set.tres").replace("[resource]", "; A note.\n[resource]"));
    tile_data(&mut sandbox);
    assert!(sandbox.read("set.tres").contains("; A note.\n"));
    maps(&mut sandbox);
    sandbox.confirm(
        "var set = load('res://set.tres')
        var atlas = set.get_source(0)
        var tile = func(x, y, alternative = 0): return atlas.get_tile_data(Vector2i(x, y), alternative)
        var ground = main.get_node('Ground')",
        "set.get_source_count() == 2 and set.get_source(2).get_tiles_count() == 2
        set.get_physics_layer_collision_layer(0) == 5 and set.get_physics_layers_count() == 2
        set.get_terrain_sets_count() == 1 and set.get_terrain_name(0, 0) == 'grass'
        tile.call(0, 0).get_collision_polygon_points(0, 0)[2] == Vector2(8, 8)
        tile.call(1, 0).is_collision_polygon_one_way(0, 0)
        tile.call(2, 0).get_collision_polygons_count(0) == 0
        tile.call(3, 0, 1).flip_h and tile.call(3, 0, 1).get_collision_polygon_points(0, 0)[0] == Vector2(8, 8)
        atlas.get_alternative_tiles_count(Vector2i(3, 0)) == 2
        tile.call(0, 0).get_navigation_polygon(0).get_vertices().has(Vector2(8, 8))
        tile.call(0, 0).get_occluder_polygon(0, 0).polygon.size() == 4 and tile.call(0, 0).probability == 0.5
        atlas.get_tile_animation_total_duration(Vector2i(0, 1)) == 0.75 and not atlas.has_tile(Vector2i(2, 1))
        tile.call(0, 0).get_custom_data('push') == Vector2(1, 2)
        ground.get_used_cells().size() == 10 and ground.tile_map_data.size() == 2 + 12 * 10
        ground.get_cell_atlas_coords(Vector2i(-2, -1)) == Vector2i(3, 1)
        ground.get_cell_alternative_tile(Vector2i(1, 5)) == 1
        range(3).map(func(x): return ground.get_cell_atlas_coords(Vector2i(x, 9)).x) == [0, 1, 2]
        main.get_node('Old').get_cell_atlas_coords(0, Vector2i(-3, 4)) == Vector2i(1, 0)",
    );
}

fn sources(sandbox: &mut Sandbox) {
    let sheet = json!({ "file_path": "set.tres", "texture_path": "tiles.png" });
    let mut create = sandbox.tool("tileset_create", sheet.clone());
    create.fails(json!({ "tile_size": [128, 128] }), "INVALID_PARAMS");
    create.fails(json!({ "collision_layer": ["nowhere"] }), "INVALID_VALUE");
    assert_eq!(create.ok(json!({ "collision_layer": [1, 3] }))["tiles_created"], 8);
    create.warns(json!({}), "ARGUMENTS_IGNORED");
    let mut add = sandbox.tool("tileset_add_source", sheet);
    add.ok(json!({}));
    assert_eq!(add.ok(json!({ "tile_size": [32, 32] }))["new_source_id"], 2);
    add.fails(json!({ "texture_path": "set.tres" }), "INVALID_CLASS");
    let mut remove =
        sandbox.tool("tileset_remove_source", json!({ "file_path": "set.tres", "source_id": 1 }));
    remove.ok(json!({}));
    remove.fails(json!({}), "NOT_FOUND");

    let mut layers = sandbox.tool("tileset_setup_layers", json!({ "file_path": "set.tres" }));
    let wanted = json!({ "physics_layers": 2, "terrain_sets": [{ "mode": "match_sides", "terrains": ["grass", "mud"] }], "custom_data": [{ "name": "push", "type": "vector2" }] });
    layers.ok(wanted.clone());
    assert_eq!(layers.ok(wanted)["effect"], "noop");
    layers.fails(
        json!({ "physics_layers": 0, "custom_data": [{ "name": "push" }] }),
        "ALREADY_EXISTS",
    );
}

fn tile_data(sandbox: &mut Sandbox) {
    let grass = |x, sides| json!({ "atlas_x": x, "atlas_y": 0, "terrain": "grass", "terrain_peering": sides });
    let first = |mut change: serde_json::Value| {
        (change["atlas_x"], change["atlas_y"]) = (0.into(), 0.into());
        change
    };
    for (tool, tiles, wrong, code) in [
        (
            "tileset_edit_physics",
            json!([{ "atlas_x": 1, "atlas_y": 0, "physics_polygon": "one_way" }, { "atlas_x": 2, "atlas_y": 0, "physics_polygon": "none" },
                { "atlas_x": 3, "atlas_y": 0, "physics_polygon": [[-8, 8], [8, -8], [8, 8]] }]),
            json!({ "atlas_x": 9, "atlas_y": 0, "physics_polygon": "full" }),
            "NOT_FOUND",
        ),
        (
            "tileset_edit_terrain",
            json!([
                grass(0, json!({ "right": 0 })),
                grass(1, json!({ "left": 0, "right": "grass" })),
                grass(2, json!({ "left": 0 }))
            ]),
            grass(0, json!({ "top_left": 0 })),
            "INVALID_PARAMS",
        ),
        (
            "tileset_edit_navigation",
            json!([first(json!({ "navigation_polygon": "full" }))]),
            first(json!({ "navigation_polygon": "full", "navigation_layer": 3 })),
            "NOT_FOUND",
        ),
        (
            "tileset_edit_visuals",
            json!([first(json!({ "occlusion_polygon": "full", "probability": 0.5 })), { "atlas_x": 0, "atlas_y": 1, "animation": { "frame_count": 3, "frame_duration": 0.25 } }]),
            first(json!({ "animation": { "frame_count": 5 } })),
            "INVALID_PARAMS",
        ),
        (
            "tileset_edit_custom_data",
            json!([first(json!({ "custom_data": { "push": [1, 2] } }))]),
            first(json!({ "custom_data": { "push": true } })),
            "INVALID_VALUE",
        ),
    ] {
        let mut edit = sandbox.tool(tool, json!({ "file_path": "set.tres" }));
        edit.fails(json!({ "tiles": [tiles[0], wrong] }), code);
        edit.ok(json!({ "tiles": tiles }));
    }
    let slope = json!({ "file_path": "set.tres", "atlas_x": 3, "atlas_y": 0 });
    let mut add = sandbox.tool("tileset_add_alternative", slope.clone());
    add.ok(json!({ "flip_h": true }));
    assert_eq!(add.ok(json!({ "modulate": "red" }))["new_alternative_id"], 2);
    add.fails(json!({ "modulate": "reddish" }), "INVALID_VALUE");
    let mut remove = sandbox.tool("tileset_remove_alternative", slope);
    remove.ok(json!({ "alternative_id": 2 }));
    remove.fails(json!({ "alternative_id": 2 }), "NOT_FOUND");
}

fn maps(sandbox: &mut Sandbox) {
    let set = json!({ "tile_set": "res://set.tres" });
    sandbox.stage(
        "Node2D",
        &[
            ("Ground", "TileMapLayer", set.clone()),
            ("Old", "TileMap", set),
            ("Bare", "TileMapLayer", json!({})),
        ],
    );
    let mut paint = sandbox.tool("tilemap_set_cells", json!({ "node_path": "Ground" }));
    let block = json!({ "regions": [{ "x": -2, "y": -1, "width": 3, "height": 2, "atlas_x": 3, "atlas_y": 1 }] });
    assert_eq!(paint.ok(block.clone())["cells_written"], 6);
    assert_eq!(paint.ok(block)["effect"], "noop");
    paint.ok(json!({ "cells": [{ "x": 0, "y": 0, "source_id": -1 }] }));
    paint.ok(json!({ "rows": ["./", "/"], "origin": [0, 5], "legend": { "/": { "atlas_x": 3, "alternative_tile": 1 } } }));
    paint.ok(
        json!({ "regions": [{ "x": 0, "y": 9, "width": 3, "height": 1, "terrain": "grass" }] }),
    );
    paint.ok(json!({ "node_path": "Old", "cells": [{ "x": -3, "y": 4, "atlas_x": 1 }] }));
    for (args, code) in [
        (
            json!({ "cells": [{ "x": 7, "y": 7 }, { "x": 0, "y": 0, "atlas_x": 1, "atlas_y": 1 }] }),
            "NOT_FOUND",
        ),
        (json!({ "cells": [{ "x": 20, "y": 20, "terrain": "mud" }] }), "SET_FAILED"),
        (json!({ "rows": ["?"] }), "INVALID_PARAMS"),
        (json!({ "regions": [{ "x": 32767, "y": 0, "width": 2, "height": 1 }] }), "INVALID_PARAMS"),
        (
            json!({ "regions": [{ "x": 0, "y": 0, "width": 30000, "height": 30000 }] }),
            "INVALID_PARAMS",
        ),
        (json!({ "node_path": "Bare", "cells": [{ "x": 0, "y": 0 }] }), "INVALID_STATE"),
    ] {
        paint.fails(args, code);
    }
    let mut read = sandbox.tool("tilemap_read_cells", json!({ "node_path": "Ground" }));
    assert_eq!(
        read.ok(json!({ "region": [-9, -9, 20, 10] }))["bounds"],
        json!({ "x": -2, "y": -1, "width": 3, "height": 2 })
    );
    assert_eq!(
        read.ok(json!({ "node_path": "Old" }))["cells"][0]["coords"],
        json!({ "x": -3, "y": 4 })
    );
    let page = read.ok(json!({ "offset": 8, "limit": 1 }));
    assert_eq!(
        [&page["cells"][0]["coords"]["y"], &page["total_cells"], &page["next_offset"]],
        [9, 10, 9]
    );
    read.fails(json!({ "node_path": "Old", "layer": 1 }), "NOT_FOUND");

    let heir = json!({ "file_path": "heir.tscn", "base_scene": "main.tscn" });
    sandbox.ok("scene_create_inherited", heir);
    let last_cell = json!({ "node_path": "Old", "cells": [{ "x": -3, "y": 4, "source_id": -1 }] });
    let mut erase = sandbox.tool("tilemap_set_cells", last_cell);
    erase.fails(json!({ "scene": "heir.tscn" }), "INVALID_STATE");
    erase.ok(json!({}));
    sandbox.ok("undo", json!({}));
}
