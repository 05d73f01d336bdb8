//! The points of a blend space.

use gdpilot_engine::{Object, Type, Variant, args};
use plainspoken::AnyValue;

use super::graph::{Graph, Kind};
use crate::codes::{ALREADY_EXISTS, NOT_UNIQUE};
use crate::commands::Status;
use crate::commands::content::{invalid, unknown};
use crate::error::{Error, Result};
use crate::live::LiveTree;
use crate::values::is_close;

/// The engine's limit.
const MAX_POINTS: usize = 64;

struct Point {
    position: Variant,
    /// The animation that it plays, or else its class.
    content: String,
}

fn content_of(tree: &mut LiveTree, node: Object) -> Result<String> {
    match tree.engine.get(node, "animation")?.as_str() {
        Some(animation) => Ok(animation.to_owned()),
        None => tree.ask(node, "get_class", args![]),
    }
}

impl Graph {
    fn points(&self, tree: &mut LiveTree) -> Result<Vec<Point>> {
        let count: i64 = tree.ask(self.object, "get_blend_point_count", args![])?;
        let points = (0..count).map(|at| {
            let node = tree.ask(self.object, "get_blend_point_node", args![at])?;
            let position = tree.order(self.object, "get_blend_point_position", args![at])?;
            Ok(Point { position, content: content_of(tree, node)? })
        });
        points.collect()
    }

    /// The number of a point, given as that or as the animation that it plays.
    pub fn point(&self, tree: &mut LiveTree, name: &str) -> Result<i64> {
        let count: i64 = tree.ask(self.object, "get_blend_point_count", args![])?;
        if let Some(number) = name.parse().ok().filter(|number| (0..count).contains(number)) {
            return Ok(number);
        }
        let contents: Vec<_> = self.points(tree)?.into_iter().map(|point| point.content).collect();
        let mut playing = (0..).zip(&contents).filter(|(_, content)| *content == name);
        match (playing.next(), playing.next()) {
            (Some((number, _)), None) => Ok(number),
            (None, _) => Err(unknown("point", name, &contents)),
            _ => Err(Error::new(NOT_UNIQUE, format!("Several points play {name:?}."))
                .suggest("Give its number, which animationtree_list shows.")),
        }
    }

    pub fn add_point(
        &self,
        tree: &mut LiveTree,
        node: Object,
        position: &AnyValue,
    ) -> Result<Status> {
        let (position, points) = (self.make_room(tree, position)?, self.points(tree)?);
        match points.iter().position(|point| is_close(&point.position, &position)) {
            Some(at) if points[at].content == content_of(tree, node)? => {
                return Ok(Status::Returned);
            }
            Some(at) => return Err(taken(at)),
            None if points.len() == MAX_POINTS => {
                return Err(invalid(format!("A blend space has at most {MAX_POINTS} points.")));
            }
            None => tree.order(self.object, "add_blend_point", args![node, position])?,
        };
        if tree.engine.get(self.object, "auto_triangles")? == false.into() {
            let message =
                "The new point is in no triangle, so it has no weight. Set auto_triangles.";
            tree.caller.warn("POINT_UNUSED", message);
        }
        Ok(Status::Created)
    }

    pub(super) fn move_point(
        &self,
        tree: &mut LiveTree,
        name: &str,
        position: &AnyValue,
    ) -> Result<()> {
        let (point, position) = (self.point(tree, name)?, self.make_room(tree, position)?);
        match self.points(tree)?.iter().position(|other| is_close(&other.position, &position)) {
            Some(at) if at as i64 != point => Err(taken(at)),
            _ => tree
                .order(self.object, "set_blend_point_position", args![point, position])
                .map(drop),
        }
    }

    /// Reads a position, and widens the space to hold it, or the editor would not show the point.
    fn make_room(&self, tree: &mut LiveTree, position: &AnyValue) -> Result<Variant> {
        let kind = if self.kind == Kind::Space1D { Type::Float } else { Type::Vector2 };
        let position = tree.argument("position", position, kind)?;
        for (limit, widest) in [("min_space", f64::min as fn(_, _) -> _), ("max_space", f64::max)] {
            let wide = match (tree.engine.get(self.object, limit)?, &position) {
                (Variant::Math(_, old), Variant::Math(_, new)) => {
                    Variant::vector2(widest(old[0], new[0]), widest(old[1], new[1]))
                }
                (old, new) => widest(old.to()?, new.clone().to()?).into(),
            };
            tree.engine.set(self.object, limit, wide)?;
        }
        Ok(position)
    }
}

fn taken(point: usize) -> Error {
    Error::new(ALREADY_EXISTS, format!("Point {point} is at that position."))
        .suggest("Give another position, or remove that point.")
}
