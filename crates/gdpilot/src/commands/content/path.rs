//! The curve of a Path2D or Path3D.

use gdpilot_engine::{Type, args};
use plainspoken::{AnyValue, Command};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::files::{change_held, held_or_new};
use super::{each, needed, within};
use crate::codes::{PROPERTY, SCENE};
use crate::error::Result;
use crate::host::{Handlers, Session};

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("path2d_edit_curve", "Set, add or remove the points of a Path2D's or Path3D's curve.", edit)
            .errors(SCENE)
            .errors(PROPERTY)
            .errors(super::RESOURCE_FILE)
            .positional("node_path")
            .positional("action")
            .keywords(&["route", "patrol", "bezier", "spline", "waypoint"])
            .example("A patrol route", r#"gdpilot path2d edit-curve Route set --scene res://level.tscn --points '[{"position": [0, 0]}, {"position": [200, 0]}]'"#),
    ]
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Set,
    Add,
    Remove,
    Clear,
}

#[derive(Deserialize, JsonSchema)]
struct Edit {
    scene: Option<String>,
    node_path: String,
    action: Action,
    points: Option<Vec<Point>>,
    /// The point to remove, or the one to add before. Default for add: the end.
    index: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Point {
    /// [x, y], or [x, y, z] for a Path3D.
    position: AnyValue,
    /// Relative to the position.
    in_handle: Option<AnyValue>,
    out_handle: Option<AnyValue>,
}

#[derive(Serialize, JsonSchema)]
struct Shaped {
    point_count: i64,
    baked_length: f64,
}

fn edit(session: &mut Session, args: Edit) -> Result<Shaped> {
    let mut work = session.workspace()?;
    let scene = &mut work.edit_scene(args.scene.as_deref())?;
    let (class, vector) = match scene.node_among(&args.node_path, &["Path2D", "Path3D"])?.1 {
        "Path2D" => ("Curve2D", Type::Vector2),
        _ => ("Curve3D", Type::Vector3),
    };
    let curve = held_or_new(scene, &args.node_path, "curve", class)?;
    change_held(&mut work, args.scene.as_deref(), curve, |tree, curve| {
        if matches!(args.action, Action::Set | Action::Clear) {
            tree.order(curve, "clear_points", args![])?;
        }
        let count: i64 = tree.ask(curve, "get_point_count", args![])?;
        match args.action {
            Action::Clear => {}
            Action::Remove => {
                let index = within(needed(args.index, "index")?, count, "point")?;
                tree.order(curve, "remove_point", args![index])?;
            }
            Action::Set | Action::Add => {
                let first = args.index.map_or(Ok(count), |at| within(at, count + 1, "place"))?;
                each(
                    "points",
                    needed(args.points, "points")?.into_iter().zip(first..),
                    |(point, at)| {
                        let zero = AnyValue(serde_json::json!({}));
                        let mut read = |name, value: Option<AnyValue>| {
                            tree.argument(name, value.as_ref().unwrap_or(&zero), vector)
                        };
                        let position = read("position", Some(point.position))?;
                        let (arriving, leaving) = (
                            read("in_handle", point.in_handle)?,
                            read("out_handle", point.out_handle)?,
                        );
                        tree.order(curve, "add_point", args![position, arriving, leaving, at])
                    },
                )?;
            }
        }
        Ok(Shaped {
            point_count: tree.ask(curve, "get_point_count", args![])?,
            baked_length: tree.ask(curve, "get_baked_length", args![])?,
        })
    })
}
