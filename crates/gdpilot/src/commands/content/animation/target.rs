//! What each type of track may point at, and what its keys hold.

use gdpilot_engine::{Object, Type, Variant, args};
use plainspoken::AnyValue;
use serde_json::{Value, json};

use super::tracks::TrackType;
use crate::codes::{INVALID_METHOD, INVALID_VALUE, NOT_FOUND};
use crate::commands::content::{invalid, unknown, unquoted};
use crate::error::{Error, Result};
use crate::live::LiveTree;
use crate::values::{Declaration, Expected};

/// What is known of a track's target. It holds no object, since the keys may be written to
/// another file after the scene has gone.
pub struct Target {
    kind: TrackType,
    /// A value track's property.
    expected: Expected,
    /// The methods or animations that a key may name.
    names: Vec<String>,
}

impl Target {
    /// Refuses a path that would animate nothing, which the engine only mentions as the game runs.
    pub fn check(
        scene: &mut LiveTree,
        player: Object,
        path: &str,
        kind: TrackType,
    ) -> Result<Self> {
        let (node_path, part) = path.split_once(':').unwrap_or((path, ""));
        let node = find_node(scene, player, node_path)?;
        let mut target = Self { kind, expected: Expected::Any, names: Vec::new() };
        let mut require = |classes: &[&'static str]| scene.one_of(node, node_path, classes);
        match (kind, part) {
            (TrackType::Value | TrackType::Bezier | TrackType::BlendShape, "") => {
                return Err(invalid(format!("{path:?} names no property."))
                    .suggest("Write it as Node:property, or give another track_type."));
            }
            (TrackType::Value | TrackType::Bezier, _) => {
                target.expected = property_type(scene, node, part)?
            }
            (TrackType::BlendShape, _) => {
                require(&["MeshInstance3D"])?;
                scene.get_property(node, &format!("blend_shapes/{part}"))?;
            }
            (TrackType::Position | TrackType::Rotation | TrackType::Scale, "") => {
                _ = require(&["Node3D"])?
            }
            (TrackType::Position | TrackType::Rotation | TrackType::Scale, bone) => {
                require(&["Skeleton3D"])?;
                if scene.ask::<i64>(node, "find_bone", args![bone])? < 0 {
                    let bones: String = scene.ask(node, "get_concatenated_bone_names", args![])?;
                    return Err(unknown(
                        "bone",
                        bone,
                        &bones.split_terminator(',').collect::<Vec<_>>(),
                    ));
                }
            }
            (TrackType::Method, "") => {
                target.names = scene.member_names(node, "get_method_list")?
            }
            (TrackType::Audio, "") => {
                _ = require(&["AudioStreamPlayer", "AudioStreamPlayer2D", "AudioStreamPlayer3D"])?
            }
            (TrackType::Animation, "") => {
                require(&["AnimationPlayer"])?;
                target.names = scene.ask(node, "get_animation_list", args![])?;
                target.names.push("[stop]".into());
            }
            _ => {
                return Err(invalid(format!(
                    "A track of this type takes only a node's path, not {path:?}."
                )));
            }
        }
        if kind == TrackType::Bezier
            && !matches!(
                target.expected,
                Expected::Plain(Type::Float | Type::Int) | Expected::Flags(_)
            )
        {
            return Err(invalid(format!(
                "A bezier track moves one number, and {part} is {}.",
                target.expected
            ))
            .suggest("Name one component, as in position:x."));
        }
        Ok(target)
    }

    /// Whether the keys jump, as Godot's editor has it for a new track.
    pub fn is_discrete(&self) -> bool {
        let blends = |kind: Type| {
            kind == Type::Float || kind.components().is_some() || kind.element().is_some()
        };
        !matches!(self.expected, Expected::Plain(kind) if blends(kind))
    }

    /// A key, in the form that `track_insert_key` takes.
    pub fn read_key(&self, tree: &mut LiveTree, value: &AnyValue) -> Result<Variant> {
        let json = &unquoted(&value.0);
        let mut read =
            |name: &str, value: &Value, kind| tree.argument(name, &AnyValue(value.clone()), kind);
        let entries = |entries: Vec<(&str, Variant)>| {
            Variant::Dictionary(
                entries.into_iter().map(|(key, value)| (key.into(), value)).collect(),
            )
        };
        Ok(match self.kind {
            TrackType::Value => {
                tree.read_value(&value.0, &self.expected).map_err(|error| error.at("value"))?
            }
            TrackType::Position | TrackType::Scale => read("value", json, Type::Vector3)?,
            TrackType::BlendShape => read("value", json, Type::Float)?,
            TrackType::Rotation => match json.as_array().map(Vec::len) {
                Some(3) => {
                    let inputs = [
                        ("degrees", read("value", json, Type::Vector3)?),
                        ("unit", read("", &json!({}), Type::Quaternion)?),
                    ];
                    tree.engine.evaluate("unit.from_euler(degrees * PI / 180.0)", &inputs)?
                }
                _ => {
                    let inputs = [("turn", read("value", json, Type::Quaternion)?)];
                    if tree.engine.evaluate("turn.length()", &inputs)?.to::<f64>()? < 0.5 {
                        return Err(Error::new(
                            INVALID_VALUE,
                            "A rotation is a unit quaternion, or [x, y, z] in degrees.",
                        ));
                    }
                    tree.engine.evaluate("turn.normalized()", &inputs)?
                }
            },
            TrackType::Bezier if json.is_array() => {
                let numbers = read("value", json, Type::PackedFloat64Array)?.into_items()?;
                if numbers.len() != 5 {
                    return Err(Error::new(
                        INVALID_VALUE,
                        "A bezier key as a list is the value and two handles: 5 numbers.",
                    ));
                }
                numbers.into()
            }
            TrackType::Bezier => {
                let [number, arriving, leaving] = fields(
                    json,
                    [
                        ("value", Value::Null),
                        ("in_handle", json!([-0.25, 0])),
                        ("out_handle", json!([0.25, 0])),
                    ],
                )?;
                let [in_x, in_y] = read("in_handle", &arriving, Type::Vector2)?.to()?;
                let [out_x, out_y] = read("out_handle", &leaving, Type::Vector2)?.to()?;
                args![read("value", &number, Type::Float)?, in_x, in_y, out_x, out_y].into()
            }
            TrackType::Method => {
                let [method, arguments] =
                    fields(json, [("method", Value::Null), ("args", json!([]))])?;
                let method = self.named(&method, "method").map_err(|error| {
                    Error::new(INVALID_METHOD, error.message()).suggest_nearest(
                        method.as_str().unwrap_or_default(),
                        &self.names,
                        "Add it to the node's script first.",
                    )
                })?;
                entries(vec![("method", method), ("args", read("args", &arguments, Type::Array)?)])
            }
            TrackType::Audio => {
                let [stream, start, end] = fields(
                    json,
                    [("stream", Value::Null), ("start_offset", 0.into()), ("end_offset", 0.into())],
                )?;
                let (start, end) = (
                    read("start_offset", &start, Type::Float)?,
                    read("end_offset", &end, Type::Float)?,
                );
                let stream = tree.resource_argument("stream", &stream, "AudioStream")?;
                entries(vec![("stream", stream), ("start_offset", start), ("end_offset", end)])
            }
            TrackType::Animation => self.named(&value.0, "animation")?,
        })
    }

    fn named(&self, value: &Value, kind: &str) -> Result<Variant> {
        let name = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match self.names.contains(&name) {
            true => Ok(Variant::StringName(name)),
            false => Err(unknown(kind, &name, &self.names)),
        }
    }
}

/// The fields of a key, or their defaults. A bare value stands for the first.
fn fields<const N: usize>(key: &Value, mut fields: [(&str, Value); N]) -> Result<[Value; N]> {
    match key.as_object().filter(|object| !object.contains_key("type")) {
        None => fields[0].1 = key.clone(),
        Some(object) => {
            let names = fields.each_ref().map(|(name, _)| *name);
            for (name, value) in object {
                let at = names.iter().position(|known| known == name);
                fields[at.ok_or_else(|| {
                    invalid(format!("This key has {}, and no {name:?}.", names.join(", ")))
                })?]
                .1 = value.clone();
            }
        }
    }
    Ok(fields.map(|(_, value)| value))
}

fn find_node(scene: &mut LiveTree, player: Object, path: &str) -> Result<Object> {
    let root_path: String = scene.engine.get(player, "root_node")?.to()?;
    let root = scene
        .child(player, &root_path)?
        .filter(|root| scene.path_of(*root).is_ok_and(|path| path.is_some()));
    let root = root.ok_or_else(|| {
        Error::new(
            NOT_FOUND,
            format!("The player's root_node, {root_path:?}, is not in the scene."),
        )
        .suggest("Set root_node to the node that track paths start from.")
    })?;
    if let Some(node) = scene.child(root, if path.is_empty() { "." } else { path })? {
        return Ok(node);
    }
    let paths = crate::live::node_paths(&scene.engine.walk(root, -1)?, ".");
    let start = scene.path_of(root)?.unwrap_or_default();
    Err(unknown("node", path, &paths).at(format!("Track paths start from {start:?}")))
}

fn property_type(scene: &mut LiveTree, node: Object, property: &str) -> Result<Expected> {
    let current = scene.get_property(node, property)?;
    if current != Variant::Nil && scene.get_indexed(node, property)? == Variant::Nil {
        let message = format!("A track cannot reach an item of an array, as {property} does.");
        return Err(invalid(message).suggest("Animate the array as a whole."));
    }
    let declared = match scene.engine.declaration(node, property)? {
        Variant::Nil => None,
        entry => Declaration::new(&entry)?.map(|declaration| declaration.expected),
    };
    Ok(match (declared, current) {
        (Some(declared), _) if declared != Expected::Any => declared,
        (None, Variant::Nil) => Expected::Object(Vec::new()),
        (_, current) => Expected::of(current.kind()),
    })
}
