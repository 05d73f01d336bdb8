//! GPU particles with their process material, from a preset and overrides.

mod textures;

use gdpilot_engine::args;
use plainspoken::{AnyValue, Command};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::preset::{NewNode, Properties, given, resource};
use super::{invalid, unquoted};
use crate::codes::{CLASS_MISMATCH, PROPERTY, SCENE};
use crate::commands::Status;
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use textures::as_texture;

/// Each preset is a set of overrides for 3D, in metres with y up.
const PRESETS: &str = include_str!("particle_presets.json");
const PIXELS_PER_METRE: f64 = 100.0;
/// The width of a particle of scale 1 that has no texture, in metres.
const PARTICLE_SIZE: f64 = 0.1;
const OF_THE_NODE: [&str; 6] =
    ["amount", "lifetime", "explosiveness", "speed_scale", "one_shot", "local_coords"];
const RANGES: [&str; 7] = [
    "initial_velocity",
    "damping",
    "orbit_velocity",
    "scale_range",
    "angle",
    "angular_velocity",
    "hue_variation",
];
const LENGTHS: [&str; 5] =
    ["initial_velocity", "damping", "gravity", "emission_sphere_radius", "emission_box_extents"];

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("particles_create", "Add 2D or 3D particles, such as fire, smoke, rain or an explosion.", create)
            .errors(SCENE)
            .errors(PROPERTY)
            .errors(&[CLASS_MISMATCH])
            .positional("type")
            .keywords(&["effect", "emitter", "sparks", "snow", "vfx"])
            .example("A camp fire", "gdpilot particles create 2d --scene res://level.tscn --preset fire --position '[300, 420]'"),
    ]
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Space {
    #[serde(rename = "2d")]
    Flat,
    #[serde(rename = "3d")]
    Deep,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Preset {
    Fire,
    Smoke,
    Sparks,
    Rain,
    Snow,
    Explosion,
    Magic,
    Dust,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mesh {
    Quad,
    Box,
    Sphere,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum EmissionShape {
    Point,
    Sphere,
    SphereSurface,
    Box,
    Ring,
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    r#type: Space,
    #[serde(flatten)]
    node: NewNode,
    preset: Option<Preset>,
    position: Option<AnyValue>,
    /// What each particle shows.
    texture_path: Option<String>,
    /// In 3D. Default: a quad that faces the camera.
    mesh: Option<Mesh>,
    #[serde(flatten)]
    overrides: Overrides,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Overrides {
    #[schemars(range(min = 1, max = 1_000_000))]
    amount: Option<u32>,
    lifetime: Option<f64>,
    #[schemars(range(min = 0, max = 1))]
    explosiveness: Option<f64>,
    speed_scale: Option<f64>,
    one_shot: Option<bool>,
    local_coords: Option<bool>,
    /// [x, y, z], or [x, y] in 2D; likewise gravity and emission_box_extents.
    direction: Option<AnyValue>,
    #[schemars(range(min = 0, max = 180))]
    spread: Option<f64>,
    gravity: Option<AnyValue>,
    emission_shape: Option<EmissionShape>,
    emission_sphere_radius: Option<f64>,
    emission_box_extents: Option<AnyValue>,
    /// A number or {min, max}; likewise damping, orbit_velocity, scale_range, angle, angular_velocity and hue_variation.
    initial_velocity: Option<AnyValue>,
    damping: Option<AnyValue>,
    orbit_velocity: Option<AnyValue>,
    scale_range: Option<AnyValue>,
    angle: Option<AnyValue>,
    angular_velocity: Option<AnyValue>,
    hue_variation: Option<AnyValue>,
    turbulence_enabled: Option<bool>,
    turbulence_noise_strength: Option<f64>,
    particle_flag_align_y: Option<bool>,
    /// Takes the place of a preset's colours.
    color: Option<AnyValue>,
    /// A Gradient's path, or {points: [{offset, color}], interpolation}.
    color_ramp: Option<AnyValue>,
    /// A Curve's path, or {points: [[x, y]]}; likewise scale_curve.
    alpha_curve: Option<AnyValue>,
    scale_curve: Option<AnyValue>,
}

#[derive(Serialize, JsonSchema)]
struct Created {
    status: Status,
    node_path: String,
    r#type: Space,
    preset_applied: Option<Preset>,
    overrides_applied: Vec<String>,
}

fn create(session: &mut Session, args: Create) -> Result<Created> {
    let space = args.r#type;
    let overrides = given(json!(args.overrides));
    let overrides_applied = overrides.keys().cloned().collect();
    let mut settings =
        args.preset.map(|preset| preset.settings(space)).transpose()?.unwrap_or_default();
    if overrides.contains_key("color") {
        settings.shift_remove("color_ramp");
    }
    // A size has no effect on another shape than its own.
    for (size, shape) in [("emission_sphere_radius", "sphere"), ("emission_box_extents", "box")] {
        let old = settings.get("emission_shape").and_then(Value::as_str).unwrap_or_default();
        if overrides.contains_key(size) && !old.starts_with(shape) {
            settings.insert("emission_shape".into(), shape.into());
        }
    }
    if space == Space::Flat && args.texture_path.is_none() && !overrides.contains_key("scale_range")
    {
        // With no texture, a particle is one pixel wide.
        let scale = settings.entry("scale_range").or_insert(1.into());
        multiply(scale, PARTICLE_SIZE * PIXELS_PER_METRE);
    }
    settings.extend(overrides);

    let mut work = session.workspace()?;
    let scene = &mut work.edit_scene(args.node.scene.as_deref())?;
    let (mut node, mut material) = (json!({ "position": args.position }), json!({}));
    let class = match (space, args.mesh) {
        (Space::Flat, Some(_)) => return Err(invalid("Only 3D particles have a `mesh`.")),
        (Space::Flat, None) => {
            if let Value::Object(position) = &mut node["position"] {
                position.retain(|axis, at| axis != "z" || at.as_f64() != Some(0.0));
            }
            node["texture"] = json!(args.texture_path);
            material = json!({ "particle_flag_disable_z": true, "gravity": [0, 98, 0] });
            "GPUParticles2D"
        }
        (Space::Deep, mesh) => {
            node["draw_pass_1"] = mesh.unwrap_or(Mesh::Quad).resource(args.texture_path);
            "GPUParticles3D"
        }
    };
    let mut textures = Vec::new();
    for (name, value) in settings {
        let at = |error: Error| error.at(&name);
        match (name.as_str(), unquoted(&value)) {
            ("color_ramp" | "alpha_curve" | "scale_curve", value) => {
                textures.push((as_texture(scene, &name, value).map_err(at)?, name));
            }
            ("direction" | "gravity" | "emission_box_extents", Value::Array(flat))
                if flat.len() == 2 =>
            {
                material[name] = json!([flat[0], flat[1], 0]);
            }
            (name, value) if RANGES.contains(&name) => {
                let ([min, max], name) =
                    (range(&value).map_err(at)?, name.trim_end_matches("_range"));
                material[format!("{name}_min")] = min.into();
                material[format!("{name}_max")] = max.into();
            }
            (name, value) if OF_THE_NODE.contains(&name) => node[name] = value,
            (name, value) => material[name] = value,
        }
    }
    node["process_material"] = resource("ParticleProcessMaterial", material);
    let added = args.node.add_to(scene, class, node)?;
    let is_new = added.status == Status::Created;
    for (texture, name) in textures.into_iter().filter(|_| is_new) {
        let emitter = scene.node(&added.path)?.object;
        let material = scene.ask(emitter, "get_process_material", args![])?;
        scene.engine.set(material, &name, texture)?;
    }
    Ok(Created {
        status: added.status,
        node_path: added.path,
        r#type: space,
        preset_applied: args.preset.filter(|_| is_new),
        overrides_applied: if is_new { overrides_applied } else { Vec::new() },
    })
}

impl Preset {
    fn settings(self, space: Space) -> Result<Properties> {
        let mut presets: Value = serde_json::from_str(PRESETS)?;
        let mut settings = given(presets[json!(self).as_str().unwrap_or_default()].take());
        for (name, value) in settings.iter_mut().filter(|_| space == Space::Flat) {
            if LENGTHS.contains(&name.as_str()) {
                multiply(value, PIXELS_PER_METRE);
            }
            if name == "direction" || name == "gravity" {
                multiply(&mut value[1], -1.0);
            }
        }
        Ok(settings)
    }
}

fn multiply(value: &mut Value, factor: f64) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| multiply(item, factor)),
        number => *number = json!(number.as_f64().map(|number| number * factor)),
    }
}

impl Mesh {
    fn resource(self, texture: Option<String>) -> Value {
        let size = PARTICLE_SIZE;
        let mut material = json!({ "vertex_color_use_as_albedo": true, "vertex_color_is_srgb": true, "transparency": "alpha", "shading_mode": "unshaded", "albedo_texture": texture });
        let (class, mut mesh) = match self {
            Self::Quad => {
                material["billboard_mode"] = "particle billboard".into();
                material["billboard_keep_scale"] = true.into();
                ("QuadMesh", json!({ "size": [size, size] }))
            }
            Self::Box => ("BoxMesh", json!({ "size": [size, size, size] })),
            Self::Sphere => (
                "SphereMesh",
                json!({ "radius": size / 2.0, "height": size, "radial_segments": 8, "rings": 4 }),
            ),
        };
        mesh["material"] = resource("StandardMaterial3D", material);
        resource(class, mesh)
    }
}

fn range(value: &Value) -> Result<[f64; 2]> {
    let ends = match value {
        Value::Array(ends) if ends.len() == 2 => [&ends[0], &ends[1]],
        Value::Object(ends) if ends.len() == 2 => [&value["min"], &value["max"]],
        _ => [value; 2],
    };
    match ends.map(Value::as_f64) {
        [Some(min), Some(max)] if min <= max => Ok([min, max]),
        _ => Err(invalid(format!(
            "Give a number, or a min and a max that is no smaller, not {value}."
        ))),
    }
}
