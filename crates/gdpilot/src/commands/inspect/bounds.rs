//! Where nodes are, and the axis-aligned box that each fills.

use gdpilot_engine::{Call, Type, Variant, args};

use super::{Found, Survey};
use crate::error::Result;
use crate::live::LiveTree;

/// For each class, an expression for its extent in its own space: a box or points. It fails, and
/// so gives null, where there is no texture, shape or cell.
const EXTENTS: &[(&str, &str)] = &[
    ("Control", "Rect2(Vector2(), size)"),
    ("Sprite2D", "[texture.get_size(), get_rect()][1]"),
    (
        "AnimatedSprite2D",
        "Rect2(offset - sprite_frames.get_frame_texture(animation, frame).get_size() * float(centered) / 2, \
         sprite_frames.get_frame_texture(animation, frame).get_size())",
    ),
    ("CollisionShape2D", "shape.get_rect()"),
    ("CollisionPolygon2D", "polygon"),
    ("Polygon2D", "Transform2D(0, offset) * polygon"),
    ("Line2D", "points"),
    ("Path2D", "curve.tessellate()"),
    ("TileMapLayer", TILES),
    ("TileMap", TILES),
    ("GeometryInstance3D", "get_aabb()"),
    ("CollisionShape3D", "shape.get_debug_mesh().get_aabb()"),
    ("Path3D", "curve.tessellate()"),
];
/// All four corners count, since an isometric map's are its leftmost, top, rightmost and bottom.
const TILES: &str = "[Rect2(map_to_local(get_used_rect().position), Vector2())\
    .expand(map_to_local(get_used_rect().end - Vector2i(1, 1)))\
    .expand(map_to_local(Vector2i(get_used_rect().position.x, get_used_rect().end.y - 1)))\
    .expand(map_to_local(Vector2i(get_used_rect().end.x - 1, get_used_rect().position.y)))\
    .grow_individual(tile_set.tile_size.x / 2.0, tile_set.tile_size.y / 2.0, \
    tile_set.tile_size.x / 2.0, tile_set.tile_size.y / 2.0)][int(not get_used_rect().has_area())]";
/// The box of a GridMap's cells, from the lowest and the highest of their coordinates.
const CELLS: &str = "map.get_global_transform() * AABB(map.map_to_local(Vector3i(low)) - map.cell_size / 2, \
    (high - low + Vector3(1, 1, 1)) * map.cell_size)";
/// Bodies and areas are as large as their shapes.
const SHAPES: [&str; 3] = ["CollisionShape2D", "CollisionPolygon2D", "CollisionShape3D"];
const TOLERANCE: f64 = 1e-4;

#[derive(Clone, Debug)]
pub struct Bounds {
    pub min: Vec<f64>,
    pub max: Vec<f64>,
}

impl Bounds {
    pub fn point(point: &[f64]) -> Self {
        Self { min: point.to_vec(), max: point.to_vec() }
    }

    /// From a corner and then a size.
    pub fn boxed(numbers: &[f64]) -> Self {
        let (corner, size) = numbers.split_at(numbers.len() / 2);
        let far: Vec<_> = corner.iter().zip(size).map(|(start, length)| start + length).collect();
        Self::point(corner).merge(&Self::point(&far))
    }

    fn of(extent: &Variant) -> Option<Self> {
        match extent {
            Variant::Math(Type::Rect2 | Type::Aabb, numbers) => Some(Self::boxed(numbers)),
            Variant::Math(_, point) => Some(Self::point(point)),
            Variant::Packed(_, points) => {
                points.iter().filter_map(Self::of).reduce(|a, b| a.merge(&b))
            }
            _ => None,
        }
    }

    fn merge(&self, other: &Self) -> Self {
        let pick = |a: &[f64], b: &[f64], by: fn(f64, f64) -> f64| {
            a.iter().zip(b).map(|(a, b)| by(*a, *b)).collect()
        };
        Self {
            min: pick(&self.min, &other.min, f64::min),
            max: pick(&self.max, &other.max, f64::max),
        }
    }

    pub fn size(&self) -> Vec<f64> {
        self.max.iter().zip(&self.min).map(|(max, min)| max - min).collect()
    }

    /// On each axis, the space between the two; negative where they reach into each other.
    fn gaps(&self, other: &Self) -> impl Iterator<Item = f64> {
        (0..self.min.len()).map(|i| (self.min[i] - other.max[i]).max(other.min[i] - self.max[i]))
    }

    pub fn distance(&self, other: &Self) -> f64 {
        self.gaps(other).map(|gap| gap.max(0.0).powi(2)).sum::<f64>().sqrt()
    }

    /// Boxes that only touch do not.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.gaps(other).all(|gap| gap < -TOLERANCE)
    }

    pub fn contains(&self, other: &Self) -> bool {
        (0..self.min.len()).all(|i| {
            self.min[i] <= other.min[i] + TOLERANCE && other.max[i] <= self.max[i] + TOLERANCE
        })
    }
}

pub struct Placed<'a> {
    pub node: &'a Found,
    pub position: Vec<f64>,
    pub bounds: Option<Bounds>,
    /// Its canvas or 3D world. Nodes in different ones have no distance.
    pub world: Variant,
}

/// The nodes that have a place in 2D or 3D, in the survey's order.
pub fn place<'a>(scene: &mut LiveTree, survey: &'a Survey) -> Result<Vec<Placed<'a>>> {
    let mut placed: Vec<Option<Placed>> = survey.nodes.iter().map(|_| None).collect();
    for (class, world) in [("CanvasItem", "get_canvas()"), ("Node3D", "get_world_3d().scenario")] {
        for (at, answer) in
            evaluate(scene, survey, class, &format!("[get_global_transform().origin, {world}]"))?
        {
            if let Ok([Variant::Math(_, position), world]) = answer.into_tuple() {
                placed[at] =
                    Some(Placed { node: &survey.nodes[at], position, bounds: None, world });
            }
        }
    }
    for (class, extent) in EXTENTS {
        for (at, extent) in
            evaluate(scene, survey, class, &format!("get_global_transform() * ({extent})"))?
        {
            let bounds = Bounds::of(&extent).filter(|bounds| bounds.min != bounds.max);
            placed[at].iter_mut().for_each(|placed| placed.bounds.clone_from(&bounds));
        }
    }
    for (at, cells) in evaluate(scene, survey, "GridMap", "PackedVector3Array(get_used_cells())")? {
        if let Some((placed, Bounds { min, max })) = placed[at].as_mut().zip(Bounds::of(&cells)) {
            let [low, high] = [min, max].map(|cell| Variant::Math(Type::Vector3, cell));
            let inputs = [("map", placed.node.row.node.into()), ("low", low), ("high", high)];
            placed.bounds = Bounds::of(&scene.engine.evaluate(CELLS, &inputs)?);
        }
    }
    let mut ancestors: Vec<usize> = Vec::new();
    for (at, node) in survey.nodes.iter().enumerate() {
        ancestors.truncate(node.row.depth);
        let is_body = |at: &&usize| {
            ["CollisionObject2D", "CollisionObject3D"]
                .iter()
                .any(|class| survey.is(&survey.nodes[**at], class))
        };
        if SHAPES.iter().any(|class| survey.is(node, class))
            && let Some(shape) = placed[at].as_ref().and_then(|shape| shape.bounds.clone())
            && let Some(body) =
                ancestors.last().filter(is_body).and_then(|parent| placed[*parent].as_mut())
            && body.position.len() == shape.min.len()
        {
            body.bounds =
                Some(body.bounds.as_ref().map_or(shape.clone(), |others| others.merge(&shape)));
        }
        ancestors.push(at);
    }
    Ok(placed.into_iter().flatten().collect())
}

/// The expression's value on each node of a class, by its place in the survey.
fn evaluate(
    scene: &mut LiveTree,
    survey: &Survey,
    class: &str,
    formula: &str,
) -> Result<Vec<(usize, Variant)>> {
    let nodes = || survey.nodes.iter().enumerate().filter(|(_, node)| survey.is(node, class));
    if nodes().next().is_none() {
        return Ok(Vec::new());
    }
    let expression = scene.engine.create("Expression")?;
    scene.engine.call(expression, "parse", args![formula])?;
    let run = nodes()
        .map(|(_, node)| Call::new(expression, "execute", args![Vec::new(), node.row.node, false]));
    Ok(nodes().map(|(at, _)| at).zip(scene.engine.call_all(run)?).collect())
}
