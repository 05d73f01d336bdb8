//! Gradient, curve and noise files.

mod noise;

use gdpilot_engine::{Object, Type, Variant, args};
use gdpilot_project::ResPath;
use plainspoken::{AnyValue, Command};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::files::change_or_make_file;
use super::{RESOURCE_FILE, each, invalid, needed, warn_unused, within};
use crate::codes::PROPERTY;
use crate::error::Result;
use crate::host::{Handlers, Session};
use crate::live::LiveTree;
use noise::edit_noise;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let commands = [
        host.edit("procedural_edit_gradient", "Make or change a Gradient file.", edit_gradient)
            .keywords(&["color", "ramp", "fade"])
            .example("Dusk", r#"gdpilot procedural edit-gradient res://dusk.tres --points '[{"offset": 0, "color": "orange"}, {"offset": 1, "color": "navy"}]'"#),
        host.edit("procedural_edit_curve", "Make or change a Curve file.", edit_curve)
            .keywords(&["easing", "falloff", "graph"])
            .example("A falling line", r#"gdpilot procedural edit-curve res://fade.tres --points '[{"position": [0, 1]}, {"position": [1, 0]}]'"#),
        host.edit("procedural_edit_noise", "Make or change a FastNoiseLite file.", edit_noise)
            .idempotent()
            .keywords(&["perlin", "simplex", "random", "heightmap"])
            .example("Rolling hills", "gdpilot procedural edit-noise res://hills.tres --noise-type perlin --frequency 0.02"),
    ];
    commands
        .map(|command| command.errors(RESOURCE_FILE).errors(PROPERTY).positional("file_path"))
        .into()
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    #[default]
    Set,
    AddPoint,
    RemovePoint,
    /// For a curve.
    Clear,
}

impl Action {
    fn check(
        self,
        session: &mut Session,
        file: &str,
        has_points: bool,
        has_index: bool,
    ) -> Result<()> {
        let removes = matches!(self, Self::RemovePoint | Self::Clear);
        let unused =
            [("points", has_points && removes), ("index", has_index && self != Self::RemovePoint)];
        warn_unused(session.caller, &unused);
        if removes {
            session.workspace()?.existing(file)?;
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Interpolation {
    Linear,
    Cubic,
    Constant,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stop {
    /// From 0 to 1.
    offset: f64,
    color: AnyValue,
}

impl Stop {
    fn read(self, tree: &mut LiveTree) -> Result<(f64, Variant)> {
        if !(0.0..=1.0).contains(&self.offset) {
            return Err(invalid(format!("An offset is from 0 to 1, not {}.", self.offset)));
        }
        Ok((self.offset, tree.argument("color", &self.color, Type::Color)?))
    }
}

#[derive(Deserialize, JsonSchema)]
struct EditGradient {
    /// A .tres path.
    file_path: String,
    #[serde(default)]
    action: Action,
    points: Option<Vec<Stop>>,
    /// For remove_point, in order of offset.
    index: Option<u32>,
    interpolation_mode: Option<Interpolation>,
}

#[derive(Serialize, JsonSchema)]
struct Points {
    file_path: ResPath,
    point_count: i64,
}

fn edit_gradient(session: &mut Session, args: EditGradient) -> Result<Points> {
    args.action.check(session, &args.file_path, args.points.is_some(), args.index.is_some())?;
    let (file_path, point_count) =
        change_or_make_file(session, &args.file_path, "Gradient", |tree, gradient| {
            // The engine sorts the points only when it is next sampled.
            let sort = |tree: &mut LiveTree| tree.order(gradient, "sample", args![0.0]);
            match args.action {
                Action::Set => {
                    args.points.map_or(Ok(()), |points| set_stops(tree, gradient, points))?
                }
                Action::AddPoint => {
                    for (offset, color) in
                        each("points", needed(args.points, "points")?, |stop| stop.read(tree))?
                    {
                        tree.order(gradient, "add_point", args![offset, color])?;
                    }
                    sort(tree)?;
                }
                Action::RemovePoint
                    if tree.ask::<i64>(gradient, "get_point_count", args![])? > 1 =>
                {
                    sort(tree)?;
                    remove_point(tree, gradient, args.index)?;
                }
                Action::RemovePoint | Action::Clear => {
                    return Err(invalid("A gradient keeps at least one point."));
                }
            }
            tree.set_given(gradient, json!({ "interpolation_mode": args.interpolation_mode }))?;
            tree.ask(gradient, "get_point_count", args![])
        })?;
    Ok(Points { file_path, point_count })
}

pub fn set_stops(tree: &mut LiveTree, gradient: Object, stops: Vec<Stop>) -> Result<()> {
    let mut stops = each("points", stops, |stop| stop.read(tree))?;
    if stops.is_empty() {
        return Err(invalid("A gradient has at least one point."));
    }
    stops.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (offsets, colors) = stops.into_iter().map(|(offset, color)| (offset.into(), color)).unzip();
    tree.order(gradient, "set_offsets", args![Variant::Packed(Type::PackedFloat32Array, offsets)])?;
    tree.order(gradient, "set_colors", args![Variant::Packed(Type::PackedColorArray, colors)])
        .map(drop)
}

fn remove_point(tree: &mut LiveTree, points: Object, index: Option<u32>) -> Result<()> {
    let index =
        within(needed(index, "index")?, tree.ask(points, "get_point_count", args![])?, "point")?;
    tree.order(points, "remove_point", args![index]).map(drop)
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum TangentMode {
    #[default]
    Free,
    Linear,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct CurvePoint {
    /// [x, y].
    position: AnyValue,
    #[serde(default)]
    left_tangent: f64,
    #[serde(default)]
    right_tangent: f64,
    #[serde(default)]
    left_mode: TangentMode,
    #[serde(default)]
    right_mode: TangentMode,
}

impl CurvePoint {
    pub fn straight(position: AnyValue) -> Self {
        Self {
            position,
            left_mode: TangentMode::Linear,
            right_mode: TangentMode::Linear,
            ..Self::default()
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct EditCurve {
    /// A .tres path.
    file_path: String,
    #[serde(default)]
    action: Action,
    /// The curve's limits grow to hold them.
    points: Option<Vec<CurvePoint>>,
    /// For remove_point.
    index: Option<u32>,
    min_value: Option<f64>,
    max_value: Option<f64>,
}

fn edit_curve(session: &mut Session, args: EditCurve) -> Result<Points> {
    args.action.check(session, &args.file_path, args.points.is_some(), args.index.is_some())?;
    let (file_path, point_count) =
        change_or_make_file(session, &args.file_path, "Curve", |tree, curve| {
            if args.action == Action::Clear || args.action == Action::Set && args.points.is_some() {
                tree.order(curve, "clear_points", args![])?;
            }
            match args.action {
                Action::Set => add_curve_points(tree, curve, args.points.unwrap_or_default())?,
                Action::AddPoint => add_curve_points(tree, curve, needed(args.points, "points")?)?,
                Action::RemovePoint => remove_point(tree, curve, args.index)?,
                Action::Clear => {}
            }
            // Each limit is held to its own side of the other, so the order matters.
            let rises = args.min_value >= Some(tree.ask(curve, "get_max_value", args![])?);
            let mut limits =
                [json!({ "min_value": args.min_value }), json!({ "max_value": args.max_value })];
            limits.rotate_left(rises.into());
            limits.into_iter().try_for_each(|limit| tree.set_given(curve, limit))?;
            tree.ask(curve, "get_point_count", args![])
        })?;
    Ok(Points { file_path, point_count })
}

/// The engine would move a point that is outside the curve's limits, so those are widened.
pub fn add_curve_points(tree: &mut LiveTree, curve: Object, points: Vec<CurvePoint>) -> Result<()> {
    each("points", points, |point| {
        let position = tree.argument("position", &point.position, Type::Vector2)?;
        for (axis, at) in ["domain", "value"].into_iter().zip(position.clone().to::<[f64; 2]>()?) {
            for (end, widest) in [("min", f64::min as fn(f64, f64) -> f64), ("max", f64::max)] {
                let limit = format!("{end}_{axis}");
                let old = tree.engine.get(curve, &limit)?.to()?;
                tree.engine.set(curve, &limit, widest(old, at))?;
            }
        }
        let CurvePoint { left_tangent, right_tangent, left_mode, right_mode, .. } = point;
        tree.order(
            curve,
            "add_point",
            args![position, left_tangent, right_tangent, left_mode as i32, right_mode as i32],
        )
    })
    .map(drop)
}
