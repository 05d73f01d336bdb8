//! Collision polygons traced from what a sprite shows.

use gdpilot_engine::{Object, Type, Variant, args};
use plainspoken::Command;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::preset::given;
use crate::codes::{CLASS_MISMATCH, INVALID_STATE, PROPERTY, SCENE};
use crate::commands::Status;
use crate::commands::scene_nodes::{Added, add_node};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::LiveTree;

/// More islands than this are noise, which nobody wants a node for.
const MAX_POLYGONS: usize = 256;

type Rect = [f64; 4];

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit(
            "collision_from_texture",
            "Trace the opaque parts of a sprite into CollisionPolygon2D nodes.",
            trace,
        )
        .errors(SCENE)
        .errors(PROPERTY)
        .errors(&[CLASS_MISMATCH])
        .idempotent()
        .positional("sprite_path")
        .keywords(&["hitbox", "outline", "alpha", "shape", "polygon"])
        .example(
            "Fit a body to its picture",
            "gdpilot collision from-texture Rock/Sprite2D --scene res://level.tscn",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Trace {
    scene: Option<String>,
    /// A Sprite2D or TextureRect. Its frame, region, flips and transform count.
    sprite_path: String,
    /// Default: the sprite's parent.
    parent_path: Option<String>,
    /// Default: SPRITE_collision. Further islands are numbered.
    target_name: Option<String>,
    /// How far the outline may stray, in pixels. Default 2.
    #[schemars(range(min = 0, max = 10))]
    simplification: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
struct Traced {
    /// Of the first polygon.
    #[serde(flatten)]
    first: Added,
    /// Absent, like total_points, if a node of that name was left as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    polygon_count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_points: Option<usize>,
}

fn trace(session: &mut Session, args: Trace) -> Result<Traced> {
    let mut work = session.workspace()?;
    let scene = &mut work.edit_scene(args.scene.as_deref())?;
    let (sprite, class) = scene.node_among(&args.sprite_path, &["Sprite2D", "TextureRect"])?;
    let sprite_path = scene.node(&args.sprite_path)?.path;
    let above = sprite_path.rsplit_once('/').map_or(".", |(parent, _)| parent);
    let parent = scene.node(args.parent_path.as_deref().unwrap_or(above))?;
    let outlines = outlines(scene, sprite, class, args.simplification.unwrap_or(2.0))
        .map_err(|error| error.at(&sprite_path))?;

    // The transform goes into the points, since physics does not take well to scaled shapes.
    let to_parent = match scene.is_a(parent.object, "CanvasItem")? {
        true => "parent.get_global_transform().affine_inverse() * sprite.get_global_transform()",
        false => "sprite.get_global_transform()",
    };
    let inputs = [("parent", parent.object.into()), ("sprite", sprite.into())];
    let [xx, xy, yx, yy, ox, oy] = scene.engine.evaluate(to_parent, &inputs)?.to()?;
    let name = match args.target_name {
        Some(name) => name,
        None => format!("{}_collision", scene.ask::<String>(sprite, "get_name", args![])?),
    };
    let mut added = Vec::new();
    for (number, outline) in (1..).zip(&outlines) {
        let points: Vec<_> =
            outline.iter().map(|[x, y]| [xx * x + yx * y + ox, xy * x + yy * y + oy]).collect();
        let name = if number == 1 { name.clone() } else { format!("{name}{number}") };
        added.push(add_node(
            scene,
            &parent.path,
            "CollisionPolygon2D",
            Some(&name),
            &given(json!({ "polygon": points })),
        )?);
        if added[0].status == Status::Returned {
            return Ok(Traced { first: added.remove(0), polygon_count: None, total_points: None });
        }
    }
    if !scene.is_a(parent.object, "CollisionObject2D")? {
        let message = format!(
            "{} is no body or area, so nothing collides with the polygon there.",
            parent.path
        );
        scene.caller.warn("NOT_A_BODY", message);
    }
    Ok(Traced {
        first: added.remove(0),
        polygon_count: Some(outlines.len()),
        total_points: Some(outlines.iter().map(Vec::len).sum()),
    })
}

/// At least one outline, in the sprite's own space.
fn outlines(
    scene: &mut LiveTree,
    sprite: Object,
    class: &str,
    tolerance: f64,
) -> Result<Vec<Vec<[f64; 2]>>> {
    let unfit = |message: &str, advice: &str| Error::new(INVALID_STATE, message).suggest(advice);
    let texture: Option<Object> = scene.ask(sprite, "get_texture", args![])?;
    let texture = texture.ok_or_else(|| unfit("It has no texture.", "Set its texture first."))?;
    let image: Option<Object> = scene.ask(texture, "get_image", args![])?;
    let image =
        image.ok_or_else(|| unfit("Its texture has no pixels to read.", "Use an image file."))?;
    let image: Object = scene.ask(image, "duplicate", args![])?;
    scene.order(image, "decompress", args![])?;
    let size: [f64; 2] = scene.ask(image, "get_size", args![])?;
    let (source, [left, top, width, height]) = match class {
        "Sprite2D" => sprite_rects(scene, sprite, size)?,
        _ => ([0.0, 0.0, size[0], size[1]], control_rect(scene, sprite, size)?),
    };
    let pixels = |rect: Rect| Variant::Math(Type::Rect2i, rect.map(f64::floor).into());
    let shown = scene.order(image, "get_region", args![pixels(source)])?;
    let bitmap = scene.engine.create("BitMap")?;
    scene.order(bitmap, "create_from_image_alpha", args![shown])?;
    let whole = pixels([0.0, 0.0, source[2], source[3]]);
    let mut outlines: Vec<Vec<[f64; 2]>> =
        scene.ask(bitmap, "opaque_to_polygons", args![whole, tolerance])?;
    outlines.retain(|outline| outline.len() >= 3);
    if outlines.is_empty() || outlines.len() > MAX_POLYGONS {
        let message = format!(
            "Its picture has {} opaque areas; 1 to {MAX_POLYGONS} can be traced.",
            outlines.len()
        );
        return Err(unfit(&message, "Change the texture or `simplification`."));
    }
    let flips =
        [scene.ask(sprite, "is_flipped_h", args![])?, scene.ask(sprite, "is_flipped_v", args![])?];
    let share = |axis: usize, at: f64| {
        if flips[axis] { 1.0 - at / source[2 + axis] } else { at / source[2 + axis] }
    };
    for point in outlines.iter_mut().flatten() {
        *point = [left + share(0, point[0]) * width, top + share(1, point[1]) * height];
    }
    Ok(outlines)
}

/// The part of the texture that is drawn, and where.
fn sprite_rects(scene: &mut LiveTree, sprite: Object, size: [f64; 2]) -> Result<(Rect, Rect)> {
    let [x, y, width, height] = match scene.ask(sprite, "is_region_enabled", args![])? {
        true => scene.ask(sprite, "get_region_rect", args![])?,
        false => [0.0, 0.0, size[0], size[1]],
    };
    let width = width / scene.ask::<f64>(sprite, "get_hframes", args![])?;
    let height = height / scene.ask::<f64>(sprite, "get_vframes", args![])?;
    let [column, row] = scene.ask(sprite, "get_frame_coords", args![])?;
    Ok((
        [x + column * width, y + row * height, width, height],
        scene.ask(sprite, "get_rect", args![])?,
    ))
}

fn control_rect(scene: &mut LiveTree, control: Object, size: [f64; 2]) -> Result<Rect> {
    let room: [f64; 2] = scene.ask(control, "get_size", args![])?;
    let fit = (room[0] / size[0]).min(room[1] / size[1]);
    let (scale, is_centered) = match scene.ask::<i64>(control, "get_stretch_mode", args![])? {
        0 => return Ok([0.0, 0.0, room[0], room[1]]),
        mode @ (2 | 3) => (1.0, mode == 3),
        mode @ (4 | 5) => (fit, mode == 5),
        _ => {
            return Err(Error::new(INVALID_STATE, "It tiles or crops its texture.")
                .suggest("Give it another stretch_mode."));
        }
    };
    let [width, height] = size.map(|length| length * scale);
    let margin = |spare: f64| if is_centered { spare / 2.0 } else { 0.0 };
    Ok([margin(room[0] - width), margin(room[1] - height), width, height])
}
