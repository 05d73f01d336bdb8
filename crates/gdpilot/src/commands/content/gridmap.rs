//! The cells of a GridMap.

mod library;

use std::collections::BTreeMap;

use gdpilot_engine::{Call, Object, Type, Variant, args};
use library::{edit_library, items_of};
use plainspoken::{Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CELLS_PER_PAGE, MAX_CELLS, NumberOrName, RESOURCE_FILE, each, invalid};
use crate::codes::{INVALID_STATE, PROPERTY, SCENE};
use crate::commands::paging::{Page, Window};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::LiveTree;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("meshlibrary_edit", "Make a MeshLibrary file for a GridMap, or add and replace its items.", edit_library)
            .errors(RESOURCE_FILE)
            .errors(PROPERTY)
            .positional("file_path")
            .keywords(&["mesh", "library", "blocks", "3d"])
            .example("One kind of block", r#"gdpilot meshlibrary edit res://blocks.tres --items '[{"name": "stone", "primitive": "box", "size": [2, 2, 2]}]'"#),
        host.edit("gridmap_set_cells", "Place or erase items in a GridMap's cells, singly or by the box.", set_cells)
            .errors(SCENE)
            .errors(PROPERTY)
            .idempotent()
            .requires(plainspoken::Rule::AnyOf(&["cells", "regions"]))
            .positional("node_path")
            .keywords(&["3d", "level", "blocks", "voxel", "paint"])
            .example("A floor", r#"gdpilot gridmap set-cells Level --scene res://world.tscn --regions '[{"x": 0, "y": 0, "z": 0, "width": 8, "depth": 8, "item": "stone"}]'"#),
        host.tool("gridmap_read_cells", "Read a GridMap's cells.", read_cells)
            .danger(Danger::Safe)
            .errors(SCENE)
            .errors(PROPERTY)
            .external()
            .positional("node_path")
            .example("All of them", "gdpilot gridmap read-cells Level --scene res://world.tscn"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct GridPath {
    scene: Option<String>,
    node_path: String,
}

#[derive(Deserialize, JsonSchema)]
struct SetCells {
    #[serde(flatten)]
    grid: GridPath,
    /// Filled first.
    #[serde(default)]
    regions: Vec<Region>,
    #[serde(default)]
    cells: Vec<NewCell>,
}

#[derive(Deserialize, JsonSchema)]
struct NewCell {
    x: i16,
    y: i16,
    z: i16,
    /// A number or a name in the mesh library; -1 erases.
    item: NumberOrName,
    /// One of the 24 rotations. About y, 16 is 90 degrees, 10 is 180 and 22 is 270.
    #[serde(default)]
    #[schemars(range(max = 23))]
    orientation: u8,
}

#[derive(Deserialize, JsonSchema)]
struct Region {
    #[serde(flatten)]
    corner: NewCell,
    /// Along x. Default 1, as for height along y and depth along z.
    width: Option<u16>,
    height: Option<u16>,
    depth: Option<u16>,
}

#[derive(Serialize, JsonSchema)]
struct Placed {
    cells_written: usize,
    cells_unchanged: usize,
    total: usize,
}

/// The item and orientation of each cell that is not empty.
type Contents = BTreeMap<[i16; 3], (i64, i64)>;

/// Read from the form in which they are saved, three 32-bit numbers each, in one round trip.
fn contents(scene: &mut LiveTree, grid: Object) -> Result<Contents> {
    let numbers: Vec<i64> = scene.engine.get(grid, "data")?.field("cells")?;
    let cells = numbers.as_chunks().0.iter().map(|&[xy, z, cell]| {
        ([xy as i16, (xy >> 16) as i16, z as i16], (cell & 0xffff, (cell >> 16) & 0x1f))
    });
    Ok(cells.collect())
}

fn set_cells(session: &mut Session, args: SetCells) -> Result<Placed> {
    let mut work = session.workspace()?;
    let scene = &mut work.edit_scene(args.grid.scene.as_deref())?;
    let (grid, _) = scene.node_among(&args.grid.node_path, &["GridMap"])?;
    let library =
        scene.engine.get(grid, "mesh_library")?.to::<Option<Object>>()?.ok_or_else(|| {
            Error::new(INVALID_STATE, format!("{} has no mesh library.", args.grid.node_path))
                .suggest("Make one with meshlibrary_edit, and set it as the node's mesh_library.")
        })?;
    let (items, mut plan, mut volume) = (items_of(scene, library)?, BTreeMap::new(), 0);
    let mut fill = |cell: &NewCell, size: [u16; 3]| {
        let item = cell.item.among("item", &items)?;
        volume += size.iter().map(|&side| u64::from(side)).product::<u64>();
        let span = |first: i16, count: u16| {
            Some(first..=first.checked_add_unsigned(count.checked_sub(1)?)?)
        };
        let (Some(xs), Some(ys), Some(zs), ..=MAX_CELLS) =
            (span(cell.x, size[0]), span(cell.y, size[1]), span(cell.z, size[2]), volume)
        else {
            return Err(invalid(format!(
                "A region has sides of at least 1 and ends by 32767, and a call fills at most {MAX_CELLS} cells."
            )));
        };
        for (x, y) in xs.flat_map(|x| ys.clone().map(move |y| (x, y))) {
            plan.extend(
                zs.clone().map(|z| {
                    ([x, y, z], (item >= 0).then_some((item, i64::from(cell.orientation))))
                }),
            );
        }
        Ok(())
    };
    each("regions", &args.regions, |region| {
        fill(
            &region.corner,
            [region.width, region.height, region.depth].map(|side| side.unwrap_or(1)),
        )
    })?;
    each("cells", &args.cells, |cell| fill(cell, [1; 3]))?;

    let (before, total) = (contents(scene, grid)?, plan.len());
    plan.retain(|at, wanted| before.get(at) != wanted.as_ref());
    scene.node_to_change(&args.grid.node_path)?;
    scene.order_all(plan.iter().map(|(at, wanted)| {
        let (item, orientation) = wanted.unwrap_or((-1, 0));
        Call::new(
            grid,
            "set_cell_item",
            args![Variant::Math(Type::Vector3i, at.map(f64::from).into()), item, orientation],
        )
    }))?;
    Ok(Placed { cells_written: plan.len(), cells_unchanged: total - plan.len(), total })
}

#[derive(Serialize, JsonSchema)]
struct Cells {
    /// Each item's name by its number.
    items: BTreeMap<i64, String>,
    cells: Vec<Cell>,
    total_cells: usize,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize, JsonSchema)]
struct Cell {
    x: i16,
    y: i16,
    z: i16,
    item: i64,
    orientation: i64,
}

#[derive(Deserialize, JsonSchema)]
struct ReadCells {
    #[serde(flatten)]
    grid: GridPath,
    #[serde(flatten)]
    window: Window,
}

fn read_cells(session: &mut Session, ReadCells { grid: args, window }: ReadCells) -> Result<Cells> {
    let mut work = session.workspace()?;
    let scene = &mut work.scene(args.scene.as_deref())?;
    let (grid, _) = scene.node_among(&args.node_path, &["GridMap"])?;
    let library: Option<Object> = scene.engine.get(grid, "mesh_library")?.to()?;
    let items = library.map(|library| items_of(scene, library)).transpose()?;
    let cells = contents(scene, grid)?.into_iter().map(|([x, y, z], (item, orientation))| Cell {
        x,
        y,
        z,
        item,
        orientation,
    });
    let (mut cells, mut page) = (cells.collect(), Page::default());
    let total_cells = window.cut(&mut cells, CELLS_PER_PAGE, &mut page);
    Ok(Cells { items: items.into_iter().flatten().collect(), cells, total_cells, page })
}
