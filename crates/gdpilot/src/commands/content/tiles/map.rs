//! Reading and writing the cells of a TileMapLayer, or of one layer of the older TileMap.

use std::collections::BTreeMap;

use gdpilot_engine::{Call, Object, Type, Variant, args};
use plainspoken::{AnyValue, Command, Danger, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::paint::paint;
use crate::codes::{INVALID_STATE, PROPERTY, SCENE};
use crate::commands::content::files::comes_back;
use crate::commands::content::{CELLS_PER_PAGE, within};
use crate::commands::paging::{Page, Window};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::LiveTree;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.tool("tilemap_read_cells", "Read the cells of a TileMapLayer or TileMap.", read_cells)
            .danger(Danger::Safe)
            .errors(SCENE)
            .errors(PROPERTY)
            .positional("node_path")
            .keywords(&["tiles", "level"])
            .example("The top left corner", "gdpilot tilemap read-cells Ground --scene res://level.tscn --region '[0, 0, 8, 8]'"),
        host.edit("tilemap_set_cells", "Paint or erase tiles or terrain on a TileMapLayer or TileMap: cells, rectangles, or a map drawn as text.", paint)
            .errors(SCENE)
            .errors(PROPERTY)
            .requires(Rule::AnyOf(&["cells", "regions", "rows"]))
            .positional("node_path")
            .keywords(&["level", "fill", "autotile", "draw", "place"])
            .example("A floor with a step", r#"gdpilot tilemap set-cells Ground --scene res://level.tscn --rows '["  X", "XXX"]' --legend '{"X": {"atlas_x": 0, "atlas_y": 0}}'"#),
    ]
}

#[derive(Deserialize, JsonSchema)]
pub struct MapPath {
    pub scene: Option<String>,
    pub node_path: String,
    /// Of a TileMap.
    #[serde(default)]
    layer: u32,
}

pub struct Map {
    pub node: Object,
    class: &'static str,
    /// `None` for a TileMapLayer.
    layer: Option<i64>,
}

/// What a cell that is not empty holds.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct Tile {
    pub source_id: u16,
    pub atlas_coords: Xy,
    pub alternative_tile: u16,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Xy {
    pub x: i32,
    pub y: i32,
}

impl From<Xy> for Variant {
    fn from(Xy { x, y }: Xy) -> Self {
        crate::commands::content::engine::vector2i([x, y])
    }
}

impl Map {
    pub fn find(scene: &mut LiveTree, path: &MapPath) -> Result<Self> {
        let (node, class) = scene.node_among(&path.node_path, &["TileMapLayer", "TileMap"])?;
        let count = if class == "TileMap" {
            Some(scene.ask(node, "get_layers_count", args![])?)
        } else {
            None
        };
        let layer = within(path.layer, count.unwrap_or(1), "layer")?;
        Ok(Self { node, class, layer: count.map(|_| layer) })
    }

    /// Both classes have the same methods, but for a TileMap's first argument.
    pub fn call(&self, method: &str, mut arguments: Vec<Variant>) -> Call {
        arguments.splice(..0, self.layer.map(Variant::Int));
        Call::new(self.node, method, arguments)
    }

    /// The engine saves nothing for a TileMap's empty layer, not even where it overrides a full one.
    pub fn require_saved_empty(&self, scene: &mut LiveTree) -> Result<()> {
        let Some(layer) = self.layer else { return Ok(()) };
        if comes_back(scene, self.node, &format!("layer_{layer}/tile_data"))? {
            let message =
                "Godot cannot save as empty a TileMap's layer whose cells come from another scene.";
            return Err(Error::new(INVALID_STATE, message).suggest(format!(
                "Erase them in that scene, or set layer_{layer}/enabled to false."
            )));
        }
        Ok(())
    }

    /// Read from the form in which they are saved, six 16-bit numbers each, in one round trip.
    pub fn cells(&self, scene: &mut LiveTree) -> Result<BTreeMap<Xy, Tile>> {
        let property =
            self.layer.map_or("tile_map_data".into(), |layer| format!("layer_{layer}/tile_data"));
        let bytes = match scene.engine.get(self.node, &property)? {
            // These begin with a version.
            Variant::Bytes(bytes) => bytes.get(2..).unwrap_or_default().to_vec(),
            numbers => numbers
                .to::<Vec<i64>>()?
                .into_iter()
                .flat_map(|n| (n as i32).to_le_bytes())
                .collect(),
        };
        let cells = bytes.as_chunks::<2>().0.as_chunks::<6>().0.iter().filter_map(|cell| {
            let [x, y, source_id, atlas_x, atlas_y, alternative_tile] =
                cell.map(u16::from_le_bytes);
            let signed =
                |x: u16, y: u16| Xy { x: x.cast_signed().into(), y: y.cast_signed().into() };
            let tile = Tile { source_id, atlas_coords: signed(atlas_x, atlas_y), alternative_tile };
            (source_id != u16::MAX).then_some((signed(x, y), tile))
        });
        Ok(cells.collect())
    }
}

#[derive(Deserialize, JsonSchema)]
struct ReadCells {
    #[serde(flatten)]
    map: MapPath,
    /// [x, y, width, height] in cells.
    region: Option<AnyValue>,
    source_id: Option<u16>,
    #[serde(flatten)]
    window: Window,
}

#[derive(Serialize, JsonSchema)]
struct Cells {
    node_class: &'static str,
    /// Around all the cells that match. Null if none does.
    bounds: Option<Bounds>,
    cells: Vec<Cell>,
    total_cells: usize,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize, JsonSchema)]
struct Cell {
    coords: Xy,
    #[serde(flatten)]
    tile: Tile,
}

#[derive(Serialize, JsonSchema)]
struct Bounds {
    x: i32,
    y: i32,
    width: i32,
    height: i32,
}

fn read_cells(session: &mut Session, args: ReadCells) -> Result<Cells> {
    let mut work = session.workspace()?;
    let scene = &mut work.scene(args.map.scene.as_deref())?;
    let map = Map::find(scene, &args.map)?;
    let mut cells = map.cells(scene)?;
    if let Some(region) = &args.region {
        let [x, y, width, height] = scene.argument("region", region, Type::Rect2i)?.to()?;
        cells.retain(|at, _| {
            (x..x + width).contains(&at.x.into()) && (y..y + height).contains(&at.y.into())
        });
    }
    cells.retain(|_, tile| args.source_id.is_none_or(|id| id == tile.source_id));
    let span =
        |axis: fn(&Xy) -> i32| cells.keys().map(axis).min().zip(cells.keys().map(axis).max());
    let bounds = span(|at| at.x).zip(span(|at| at.y));
    let mut cells: Vec<_> = cells.into_iter().map(|(coords, tile)| Cell { coords, tile }).collect();
    cells.sort_by_key(|cell| (cell.coords.y, cell.coords.x));
    let mut page = Page::default();
    Ok(Cells {
        node_class: map.class,
        bounds: bounds.map(|((x, right), (y, bottom))| Bounds {
            x,
            y,
            width: right - x + 1,
            height: bottom - y + 1,
        }),
        total_cells: args.window.cut(&mut cells, CELLS_PER_PAGE, &mut page),
        cells,
        page,
    })
}
