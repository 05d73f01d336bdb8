//! Turning cells, rectangles and maps drawn as text into tiles and terrain.

use std::collections::{BTreeMap, HashMap};

use gdpilot_engine::{Object, Type, Variant, args};
use plainspoken::AnyValue;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::map::{Map, MapPath, Tile, Xy};
use super::{AtlasCell, source, terrains};
use crate::codes::{INVALID_STATE, SET_FAILED};
use crate::commands::content::{MAX_CELLS, NumberOrName, each, invalid};
use crate::error::{Error, Result};
use crate::host::Session;
use crate::live::LiveTree;

/// The bits of an alternative's number that are not flips.
const ALTERNATIVE: u16 = 0xfff;

#[derive(Deserialize, JsonSchema)]
pub struct Paint {
    #[serde(flatten)]
    map: MapPath,
    /// Painted first, then rows, then cells.
    #[serde(default)]
    regions: Vec<Region>,
    /// The map as text, a letter a cell. A space or a dot that is not in the legend leaves its cell alone.
    #[serde(default)]
    rows: Vec<String>,
    /// What each letter paints, with a cell's fields: {"X": {"atlas_x": 1}, "g": {"terrain": "grass"}}.
    #[serde(default)]
    legend: HashMap<String, Brush>,
    /// [x, y] of the first letter. Default: [0, 0].
    origin: Option<AnyValue>,
    #[serde(default)]
    cells: Vec<Cell>,
}

#[derive(Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
struct Brush {
    /// -1 erases. Default: the first source.
    source_id: Option<i32>,
    atlas_x: Option<u16>,
    atlas_y: Option<u16>,
    alternative_tile: Option<u16>,
    /// In place of a tile, a terrain's number or name. Tiles that fit are chosen, here and next door.
    terrain: Option<NumberOrName>,
    #[serde(default)]
    terrain_set: u32,
}

#[derive(Deserialize, JsonSchema)]
struct Cell {
    x: i16,
    y: i16,
    #[serde(flatten)]
    brush: Brush,
}

#[derive(Deserialize, JsonSchema)]
struct Region {
    #[serde(flatten)]
    corner: Cell,
    #[schemars(range(min = 1))]
    width: u16,
    #[schemars(range(min = 1))]
    height: u16,
}

#[derive(Serialize, JsonSchema)]
pub struct Painted {
    /// With the neighbours that terrain has changed.
    cells_written: usize,
    cells_unchanged: usize,
    total: usize,
}

#[derive(Clone, Copy)]
enum Stroke {
    Tile(Option<Tile>),
    /// A terrain set, and a terrain of it.
    Terrain(u32, i64),
}

impl Brush {
    fn check(&self, scene: &mut LiveTree, set: Object) -> Result<Stroke> {
        if let Some(terrain) = &self.terrain {
            if self.source_id.is_some()
                || self.atlas_x.or(self.atlas_y).or(self.alternative_tile).is_some()
            {
                return Err(invalid("Give a terrain or a tile, not both."));
            }
            let known = terrains(scene, set, self.terrain_set)?;
            return Ok(Stroke::Terrain(self.terrain_set, terrain.among("terrain", &known)?));
        }
        if self.source_id == Some(-1) {
            return Ok(Stroke::Tile(None));
        }
        let (id, source) = source(scene, set, self.source_id.map(i64::from))?;
        let [atlas_x, atlas_y, alternative_tile] =
            [self.atlas_x, self.atlas_y, self.alternative_tile].map(Option::unwrap_or_default);
        AtlasCell { atlas_x, atlas_y }.require(
            scene,
            source,
            (alternative_tile & ALTERNATIVE).into(),
        )?;
        let atlas_coords = Xy { x: atlas_x.into(), y: atlas_y.into() };
        Ok(Stroke::Tile(Some(Tile { source_id: id as u16, atlas_coords, alternative_tile })))
    }
}

impl Paint {
    /// The last stroke on each cell.
    fn plan(&self, scene: &mut LiveTree, set: Object) -> Result<BTreeMap<Xy, Stroke>> {
        let area: u64 = self
            .regions
            .iter()
            .map(|region| u64::from(region.width) * u64::from(region.height))
            .sum();
        if area > MAX_CELLS {
            return Err(invalid(format!(
                "The regions have {area} cells; one call paints at most {MAX_CELLS}."
            )));
        }
        let [left, top] = match &self.origin {
            Some(origin) => scene
                .argument("origin", origin, Type::Vector2i)?
                .to::<[f64; 2]>()?
                .map(|at| at as i64),
            None => [0, 0],
        };
        let (mut plan, mut strokes) = (BTreeMap::new(), HashMap::new());
        let mut put = |x: i64, y: i64, brush| {
            let stroke = match strokes.get(brush) {
                Some(stroke) => *stroke,
                None => *strokes.entry(brush).or_insert(Brush::check(brush, scene, set)?),
            };
            // The engine would paint it, and then save it somewhere else.
            let (Ok(x), Ok(y)) = (i16::try_from(x), i16::try_from(y)) else {
                return Err(invalid(format!(
                    "({x}, {y}) is outside a map, which runs from -32768 to 32767."
                )));
            };
            plan.insert(Xy { x: x.into(), y: y.into() }, stroke);
            Ok(())
        };
        each("regions", &self.regions, |Region { corner, width, height }| {
            let mut cells =
                (0..i64::from(*height)).flat_map(|y| (0..i64::from(*width)).map(move |x| (x, y)));
            cells.try_for_each(|(x, y)| {
                put(x + i64::from(corner.x), y + i64::from(corner.y), &corner.brush)
            })
        })?;
        each("rows", self.rows.iter().zip(top..), |(row, y)| {
            row.chars().zip(left..).try_for_each(|(letter, x)| {
                match self.legend.get(&*letter.encode_utf8(&mut [0; 4])) {
                    Some(brush) => put(x, y, brush),
                    None if " .".contains(letter) => Ok(()),
                    None => Err(invalid(format!("{letter:?} is not in the legend."))),
                }
            })
        })?;
        each("cells", &self.cells, |cell| put(cell.x.into(), cell.y.into(), &cell.brush))?;
        Ok(plan)
    }
}

pub fn paint(session: &mut Session, args: Paint) -> Result<Painted> {
    let mut work = session.workspace()?;
    let scene = &mut work.edit_scene(args.map.scene.as_deref())?;
    let map = Map::find(scene, &args.map)?;
    let set = scene.engine.get(map.node, "tile_set")?.to::<Option<Object>>()?.ok_or_else(|| {
        Error::new(INVALID_STATE, format!("{} has no tile set.", args.map.node_path))
            .suggest("Make one with tileset_create, and set it as the node's tile_set.")
    })?;
    let (plan, before) = (args.plan(scene, set)?, map.cells(scene)?);
    scene.node_to_change(&args.map.node_path)?;

    let (mut calls, mut patches) = (Vec::new(), BTreeMap::<_, Vec<Xy>>::new());
    for (&at, stroke) in &plan {
        match *stroke {
            Stroke::Tile(tile) if tile.as_ref() == before.get(&at) => {}
            Stroke::Tile(None) => calls.push(map.call("erase_cell", args![at])),
            Stroke::Tile(Some(Tile { source_id, atlas_coords, alternative_tile })) => {
                calls.push(map.call(
                    "set_cell",
                    args![at, u32::from(source_id), atlas_coords, u32::from(alternative_tile)],
                ));
            }
            Stroke::Terrain(terrain_set, terrain) => {
                patches.entry((terrain_set, terrain)).or_default().push(at)
            }
        }
    }
    scene.order_all(calls)?;
    for ((terrain_set, terrain), cells) in patches {
        paint_terrain(scene, &map, terrain_set, terrain, &cells)?;
    }
    // Until this, an erased cell is saved too.
    scene.order(map.node, "update_internals", args![])?;

    let after = map.cells(scene)?;
    if after.is_empty() && !before.is_empty() {
        map.require_saved_empty(scene)?;
    }
    let cells_unchanged = plan.keys().filter(|at| before.get(at) == after.get(at)).count();
    let neighbours = before
        .iter()
        .filter(|(at, tile)| !plan.contains_key(at) && after.get(at) != Some(tile))
        .count();
    let cells_written = plan.len() - cells_unchanged + neighbours;
    Ok(Painted { cells_written, cells_unchanged, total: cells_written + cells_unchanged })
}

fn paint_terrain(
    scene: &mut LiveTree,
    map: &Map,
    terrain_set: u32,
    terrain: i64,
    cells: &[Xy],
) -> Result<()> {
    let list: Vec<_> = cells.iter().copied().map(Variant::from).collect();
    // Empty neighbours must count, as they do in Godot's editor, or no edge would get an edge tile.
    scene.order_all([
        map.call("set_cells_terrain_connect", args![list, terrain_set, terrain, false])
    ])?;
    let tiles =
        scene.engine.call_all(cells.iter().map(|&at| map.call("get_cell_tile_data", args![at])))?;
    let mut checked = HashMap::new();
    for (at, tile) in cells.iter().zip(tiles) {
        let found = match tile.to::<Option<Object>>()? {
            None => -1,
            Some(tile) if checked.contains_key(&tile) => checked[&tile],
            Some(tile) => {
                *checked.entry(tile).or_insert(scene.ask::<i64>(tile, "get_terrain", args![])?)
            }
        };
        if found != terrain {
            return Err(Error::new(
                SET_FAILED,
                format!("The tile set has no tile of that terrain to fit ({}, {}).", at.x, at.y),
            )
            .suggest("Give tiles the terrain and its edges with tileset_edit_terrain."));
        }
    }
    Ok(())
}
