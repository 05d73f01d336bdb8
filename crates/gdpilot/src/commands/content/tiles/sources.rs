//! Making a tile set, and its atlases and alternative tiles.

mod alternatives;

use gdpilot_engine::{Call, Object, Type, Variant, args};
use gdpilot_project::ResPath;
use plainspoken::{AnyValue, Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{TILE_SET, atlas, full_outline, source};
use crate::codes::ALREADY_EXISTS;
use crate::commands::content::engine::vector2i;
use crate::commands::content::files::{Made, NewFile, change_file};
use crate::commands::content::{invalid, unquoted};
use crate::error::Result;
use crate::host::{Handlers, Session};
use crate::live::LiveTree;
use alternatives::{add_alternative, remove_alternative};

/// Beyond this, the size of a tile has been mistaken.
const MAX_TILES: f64 = 16_384.0;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("tileset_create", "Make a TileSet file from a texture, with a tile for each cell of its grid.", create)
            .errors(&[ALREADY_EXISTS])
            .idempotent()
            .keywords(&["tiles", "atlas", "new"])
            .example("Solid ground", "gdpilot tileset create res://ground.tres --texture-path res://ground.png --tile-size '[32, 32]'"),
        host.edit("tileset_add_source", "Add another texture to a TileSet, with a tile for each cell.", add_source)
            .keywords(&["atlas", "tiles"])
            .example("Scenery", "gdpilot tileset add-source res://ground.tres --texture-path res://plants.png"),
        host.edit("tileset_remove_source", "Remove a source from a TileSet, with its tiles.", remove_source)
            .danger(Danger::Destructive)
            .keywords(&["atlas", "delete"])
            .example("The second one", "gdpilot tileset remove-source res://ground.tres --source-id 1"),
        host.edit("tileset_add_alternative", "Add a flipped, turned or tinted variant of a tile, with the same collision.", add_alternative)
            .keywords(&["mirror", "rotate"])
            .example("Mirrored", "gdpilot tileset add-alternative res://ground.tres --atlas-x 0 --atlas-y 0 --flip-h"),
        host.edit("tileset_remove_alternative", "Remove a variant of a tile.", remove_alternative)
            .danger(Danger::Destructive)
            .keywords(&["delete"])
            .example("The first one", "gdpilot tileset remove-alternative res://ground.tres --atlas-x 0 --atlas-y 0 --alternative-id 1"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Sheet {
    texture_path: String,
    /// [width, height]. Default: the set's, which for a new one is 16 by 16.
    tile_size: Option<AnyValue>,
    /// [x, y] pixels before the first tile.
    margins: Option<AnyValue>,
    /// [x, y] pixels between tiles.
    separation: Option<AnyValue>,
}

impl Sheet {
    fn tile_size(&self, tree: &mut LiveTree, set: Object) -> Result<Variant> {
        let Some(given) = &self.tile_size else { return tree.order(set, "get_tile_size", args![]) };
        match tree.argument("tile_size", given, Type::Vector2i)? {
            Variant::Math(_, sides) if sides.iter().any(|side| *side < 1.0) => {
                Err(invalid("The sides in `tile_size` are at least 1."))
            }
            size => Ok(size),
        }
    }

    /// Returns the new source's id.
    fn add_to(&self, tree: &mut LiveTree, set: Object, is_solid: bool) -> Result<i64> {
        let ((texture, size), tile_size) =
            (tree.texture(&self.texture_path)?, self.tile_size(tree, set)?);
        let atlas = tree.engine.create("TileSetAtlasSource")?;
        tree.set_given(atlas, json!({ "margins": self.margins, "separation": self.separation }))?;
        tree.order(atlas, "set_texture_region_size", args![tile_size])?;
        tree.order(atlas, "set_texture", args![texture])?;
        let [columns, rows] = tree.ask(atlas, "get_atlas_grid_size", args![])?;
        if !(1.0..=MAX_TILES).contains(&(columns * rows)) {
            let message = format!(
                "{} is {size:?} pixels, which makes {} tiles; an atlas has 1 to {MAX_TILES}.",
                self.texture_path,
                columns * rows
            );
            return Err(invalid(message).suggest("Give the right tile_size."));
        }
        let cells: Vec<_> = (0..rows as i32)
            .flat_map(|y| (0..columns as i32).map(move |x| vector2i([x, y])))
            .collect();
        tree.order_all(
            cells.iter().map(|cell| Call::new(atlas, "create_tile", args![cell.clone()])),
        )?;
        let id = tree.ask(set, "add_source", args![atlas])?;
        if is_solid {
            let outline = full_outline(tree, set)?;
            let tiles = tree.order_all(
                cells.into_iter().map(|cell| Call::new(atlas, "get_tile_data", args![cell, 0])),
            )?;
            tree.order_all(Variant::Array(tiles).to::<Vec<Object>>()?.into_iter().flat_map(
                |tile| {
                    [
                        Call::new(tile, "add_collision_polygon", args![0]),
                        Call::new(
                            tile,
                            "set_collision_polygon_points",
                            args![0, 0, outline.clone()],
                        ),
                    ]
                },
            ))?;
        }
        Ok(id)
    }
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    #[serde(flatten)]
    file: NewFile,
    #[serde(flatten)]
    sheet: Sheet,
    /// Make each tile solid. Default: true.
    physics: Option<bool>,
    /// A bit mask, or a list of layer numbers or names. Default 1, as for collision_mask.
    collision_layer: Option<AnyValue>,
    collision_mask: Option<AnyValue>,
}

#[derive(Serialize, JsonSchema)]
struct Created {
    source_id: i64,
    tile_size: Value,
    atlas_grid: Grid,
    tiles_created: i64,
    physics: bool,
}

#[derive(Serialize, JsonSchema)]
struct Grid {
    columns: u32,
    rows: u32,
}

fn create(session: &mut Session, args: Create) -> Result<Made<Created>> {
    let is_solid = args.physics.unwrap_or(true);
    let masks =
        [("collision_layer", args.collision_layer), ("collision_mask", args.collision_mask)];
    let fill = |tree: &mut LiveTree, set| {
        let tile_size = args.sheet.tile_size(tree, set)?;
        tree.order(set, "set_tile_size", args![tile_size])?;
        if is_solid {
            tree.order(set, "add_physics_layer", args![])?;
        }
        for (name, mask) in masks.into_iter().filter_map(|(name, mask)| Some((name, mask?.0))) {
            if !is_solid {
                return Err(invalid(format!("`{name}` needs `physics`.")));
            }
            let mask = match unquoted(&mask) {
                Value::Array(layers) => json!({ "type": "LayerMask", "layers": layers }),
                mask => mask,
            };
            tree.set_property(set, &format!("physics_layer_0/{name}"), &mask, false)?;
        }
        args.sheet.add_to(tree, set, is_solid).map(drop)
    };
    args.file.make(session, TILE_SET, fill, |tree, set| {
        let ((source_id, _), atlas) = (source(tree, set, None)?, atlas(tree, set, None)?);
        let [columns, rows] =
            tree.ask::<[f64; 2]>(atlas, "get_atlas_grid_size", args![])?.map(|count| count as u32);
        let tile_size = tree.order(set, "get_tile_size", args![])?;
        Ok(Created {
            source_id,
            tile_size: tree.show_value(&tile_size)?,
            atlas_grid: Grid { columns, rows },
            tiles_created: tree.ask(atlas, "get_tiles_count", args![])?,
            physics: tree.ask::<i64>(set, "get_physics_layers_count", args![])? > 0,
        })
    })
}

#[derive(Deserialize, JsonSchema)]
struct AddSource {
    file_path: String,
    #[serde(flatten)]
    sheet: Sheet,
    /// Make each tile solid on the first physics layer.
    #[serde(default)]
    physics: bool,
}

#[derive(Serialize, JsonSchema)]
struct SourceAdded {
    path: ResPath,
    new_source_id: i64,
}

fn add_source(session: &mut Session, args: AddSource) -> Result<SourceAdded> {
    let (path, new_source_id) = change_file(session, &args.file_path, TILE_SET, |tree, set| {
        if args.physics && tree.ask::<i64>(set, "get_physics_layers_count", args![])? == 0 {
            tree.order(set, "add_physics_layer", args![])?;
        }
        args.sheet.add_to(tree, set, args.physics)
    })?;
    Ok(SourceAdded { path, new_source_id })
}

#[derive(Deserialize, JsonSchema)]
struct RemoveSource {
    file_path: String,
    source_id: u32,
}

#[derive(Serialize, JsonSchema)]
struct SourceRemoved {
    path: ResPath,
    removed_source_id: i64,
}

fn remove_source(session: &mut Session, args: RemoveSource) -> Result<SourceRemoved> {
    let (path, removed_source_id) =
        change_file(session, &args.file_path, TILE_SET, |tree, set| {
            let (id, _) = source(tree, set, Some(args.source_id.into()))?;
            tree.order(set, "remove_source", args![id]).map(|_| id)
        })?;
    Ok(SourceRemoved { path, removed_source_id })
}
