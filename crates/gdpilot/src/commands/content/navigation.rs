//! Outlining and baking navigation regions.

use gdpilot_engine::{Call, Object, Type, Variant, args};
use plainspoken::{AnyValue, Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::files::{change_held, held_or_new};
use super::preset::Properties;
use super::{each, invalid, needed, within};
use crate::codes::{INVALID_STATE, PROPERTY, SCENE};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::LiveTree;

/// What differs between the two kinds of region.
struct Kind {
    property: &'static str,
    class: &'static str,
    server: &'static str,
    geometry: &'static str,
    /// The properties that outlining and baking change.
    results: &'static [&'static str],
    advice_when_empty: &'static str,
}

const FLAT: Kind = Kind {
    property: "navigation_polygon",
    class: "NavigationPolygon",
    server: "NavigationServer2D",
    geometry: "NavigationMeshSourceGeometryData2D",
    results: &["vertices", "polygons", "outlines"],
    advice_when_empty: "Give an outline that is wider than twice agent_radius, which `properties` can lower.",
};

const DEEP: Kind = Kind {
    property: "navigation_mesh",
    class: "NavigationMesh",
    server: "NavigationServer3D",
    geometry: "NavigationMeshSourceGeometryData3D",
    results: &["vertices", "polygons"],
    advice_when_empty: "Put the floor's meshes or static bodies under the region, or lower agent_radius in `properties`.",
};

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("navigation_edit", "Outline a NavigationRegion2D, or bake a 2D or 3D navigation mesh. Changing outlines bakes too.", edit)
            .danger(Danger::Destructive)
            .errors(SCENE)
            .errors(PROPERTY)
            .errors(super::RESOURCE_FILE)
            .positional("node_path")
            .positional("action")
            .keywords(&["navmesh", "pathfinding", "walkable", "bake"])
            .example("Bake what is under a 3D region", "gdpilot navigation edit Region bake --scene res://world.tscn"),
    ]
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Set,
    AddOutline,
    RemoveOutline,
    Clear,
    Bake,
}

#[derive(Deserialize, JsonSchema)]
struct Edit {
    scene: Option<String>,
    node_path: String,
    /// A 3D region takes bake and clear.
    action: Action,
    /// For set: lists of [x, y]. Their union is walkable, less the colliders under the region.
    outlines: Option<Vec<AnyValue>>,
    /// For add_outline: a list of [x, y].
    outline: Option<AnyValue>,
    /// For remove_outline.
    index: Option<u32>,
    /// Of the navigation polygon or mesh, such as agent_radius.
    properties: Option<Properties>,
}

#[derive(Serialize, JsonSchema)]
struct Baked {
    /// In 2D.
    #[serde(skip_serializing_if = "Option::is_none")]
    outline_count: Option<usize>,
    vertex_count: usize,
    polygon_count: usize,
}

fn edit(session: &mut Session, args: Edit) -> Result<Baked> {
    let mut work = session.workspace()?;
    // Grid maps and CSG shapes build their geometry at the end of a frame.
    work.laid_out_scene(args.scene.as_deref())?;
    let scene = &mut work.edit_scene(args.scene.as_deref())?;
    let (region, class) =
        scene.node_among(&args.node_path, &["NavigationRegion2D", "NavigationRegion3D"])?;
    let is_flat = class == "NavigationRegion2D";
    let kind = if is_flat { &FLAT } else { &DEEP };
    let held = held_or_new(scene, &args.node_path, kind.property, kind.class)?;

    // The bake needs the scene, and the resource may be saved elsewhere, so a copy is baked.
    let draft: Object = scene.ask(held.object, "duplicate", args![])?;
    scene.set_properties(draft, args.properties.iter().flatten())?;
    let has_area = match args.action {
        _ if is_flat => outline(scene, draft, &args)?,
        Action::Bake | Action::Clear => args.action == Action::Bake,
        _ => return Err(invalid("A 3D region has no outlines.").suggest("Use the action bake.")),
    };
    scene.order(draft, "clear", args![])?;
    if has_area || args.action == Action::Bake {
        bake(scene, kind, region, draft)?;
    }
    let results = scene
        .engine
        .call_all(kind.results.iter().map(|name| Call::new(draft, "get", args![*name])))?;
    let count = |at: usize| {
        results.get(at).and_then(|list| list.clone().into_items().ok()).map(|list| list.len())
    };
    let baked = Baked {
        vertex_count: count(0).unwrap_or(0),
        polygon_count: count(1).unwrap_or(0),
        outline_count: count(2),
    };
    change_held(&mut work, args.scene.as_deref(), held, |tree, resource| {
        tree.set_properties(resource, args.properties.iter().flatten())?;
        let writes = kind.results.iter().zip(results);
        tree.order_all(
            writes.map(|(name, value)| Call::new(resource, "set", args![*name, value])),
        )?;
        Ok(baked)
    })
}

/// Returns whether any outline is left.
fn outline(scene: &mut LiveTree, polygon: Object, args: &Edit) -> Result<bool> {
    let add = |scene: &mut LiveTree, outline: &AnyValue| match scene.argument(
        "outline",
        outline,
        Type::PackedVector2Array,
    )? {
        Variant::Packed(_, points) if points.len() < 3 => {
            Err(invalid("An outline has at least 3 points."))
        }
        points => scene.order(polygon, "add_outline", args![points]),
    };
    if matches!(args.action, Action::Set | Action::Clear) {
        scene.order(polygon, "clear_outlines", args![])?;
    }
    match args.action {
        Action::Set => {
            _ = each("outlines", needed(args.outlines.as_ref(), "outlines")?, |outline| {
                add(scene, outline)
            })?
        }
        Action::AddOutline => _ = add(scene, needed(args.outline.as_ref(), "outline")?)?,
        Action::RemoveOutline => {
            let count = scene.ask(polygon, "get_outline_count", args![])?;
            let index = within(needed(args.index, "index")?, count, "outline")?;
            scene.order(polygon, "remove_outline", args![index])?;
        }
        Action::Clear | Action::Bake => {}
    }
    Ok(scene.ask::<i64>(polygon, "get_outline_count", args![])? > 0)
}

fn bake(scene: &mut LiveTree, kind: &Kind, region: Object, resource: Object) -> Result<()> {
    let geometry = scene.engine.create(kind.geometry)?;
    scene.order_all([
        Call::new(kind.server, "parse_source_geometry_data", args![resource, geometry, region]),
        Call::new(kind.server, "bake_from_source_geometry_data", args![resource, geometry]),
    ])?;
    match scene.ask::<i64>(resource, "get_polygon_count", args![])? {
        0 => Err(Error::new(INVALID_STATE, "The bake found nowhere to walk.")
            .suggest(kind.advice_when_empty)),
        _ => Ok(()),
    }
}
