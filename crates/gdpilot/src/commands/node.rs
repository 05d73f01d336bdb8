//! A node's properties and script.

use plainspoken::{AnyValue, Command, Danger, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::require_extension;
use crate::codes::{
    CLASS_MISMATCH, INVALID_CLASS, INVALID_PARAMS, PROPERTY, PROPERTY_NOT_FOUND, SCENE,
};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::LiveTree;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.tool("node_get_property", "Read a property of a node in a scene.", get_property)
            .danger(Danger::Safe)
            .errors(SCENE)
            .errors(&[PROPERTY_NOT_FOUND])
            .external()
            .listed()
            .positional("node_path")
            .positional("property")
            .example(
                "Where the player starts",
                "gdpilot node get-property Player position --scene res://level.tscn",
            ),
        host.edit(
            "node_set_property",
            "Set a property of a node in a scene, checked by its type and read back.",
            set_property,
        )
        .errors(SCENE)
        .errors(PROPERTY)
        .requires(Rule::AnyOf(&["node_path", "batch"]))
        .idempotent()
        .listed()
        .positional("node_path")
        .positional("property")
        .positional("value")
        .example(
            "Move the player",
            "gdpilot node set-property Player position '[160, 400]' --scene res://level.tscn",
        ),
        host.edit(
            "node_set_script",
            "Attach a script to a node in a scene, or detach it.",
            set_script,
        )
        .errors(SCENE)
        .errors(&[CLASS_MISMATCH, INVALID_CLASS])
        .idempotent()
        .positional("node_path")
        .positional("script_path")
        .example(
            "Attach one",
            "gdpilot node set-script Player res://player.gd --scene res://level.tscn",
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct GetProperty {
    scene: Option<String>,
    #[serde(flatten)]
    property: PropertyPath,
}

#[derive(Deserialize, JsonSchema)]
pub struct PropertyPath {
    node_path: String,
    /// A colon descends: position:x.
    property: String,
}

#[derive(Serialize, JsonSchema)]
pub struct PropertyValue {
    value: Value,
}

impl PropertyPath {
    pub fn read(&self, nodes: &mut LiveTree) -> Result<PropertyValue> {
        let node = nodes.node(&self.node_path)?;
        let value = nodes.get_property(node.object, &self.property)?;
        Ok(PropertyValue { value: nodes.show_value(&value)? })
    }
}

fn get_property(session: &mut Session, args: GetProperty) -> Result<PropertyValue> {
    args.property.read(&mut session.workspace()?.scene(args.scene.as_deref())?)
}

#[derive(Deserialize, JsonSchema)]
struct SetProperty {
    scene: Option<String>,
    #[serde(flatten)]
    single: Assignment,
    /// Several at once.
    batch: Option<Vec<Assignment>>,
}

#[derive(Deserialize, JsonSchema)]
struct Assignment {
    node_path: Option<String>,
    property: Option<String>,
    #[serde(default, deserialize_with = "given")]
    #[schemars(skip_serializing_if = "Option::is_none")]
    value: Option<AnyValue>,
    make_unique: Option<bool>,
}

/// Null is a value here, and not the lack of one.
pub fn given<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<AnyValue>, D::Error> {
    AnyValue::deserialize(input).map(Some)
}

#[derive(Serialize, JsonSchema)]
struct Assigned {
    node_path: String,
    property: String,
    old_value: Value,
    /// As the engine read it back.
    value: Value,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    made_unique: bool,
}

#[derive(Serialize, JsonSchema)]
struct PropertiesSet {
    #[serde(flatten)]
    single: Option<Assigned>,
    /// For a batch.
    #[serde(skip_serializing_if = "Option::is_none")]
    results: Option<Vec<Assigned>>,
}

fn set_property(session: &mut Session, args: SetProperty) -> Result<PropertiesSet> {
    let mut work = session.workspace()?;
    let mut scene = work.edit_scene(args.scene.as_deref())?;
    let Some(batch) = args.batch else {
        return Ok(PropertiesSet { single: Some(assign(&mut scene, args.single)?), results: None });
    };
    let Assignment { node_path, property, value, make_unique } = args.single;
    if property.is_some() || value.is_some() {
        let message = "Only `batch` was applied, and not the `property` and `value` beside it.";
        scene.caller.warn("ARGUMENTS_IGNORED", message);
    }
    let results = batch.into_iter().zip(1..).map(|(mut item, number)| {
        item.node_path = item.node_path.or_else(|| node_path.clone());
        item.make_unique = item.make_unique.or(make_unique);
        assign(&mut scene, item).map_err(|error| error.at(format!("Item {number}")))
    });
    Ok(PropertiesSet { single: None, results: Some(results.collect::<Result<_>>()?) })
}

fn assign(scene: &mut LiveTree, assignment: Assignment) -> Result<Assigned> {
    let Assignment {
        node_path: Some(path),
        property: Some(property),
        value: Some(value),
        make_unique,
    } = assignment
    else {
        return Err(Error::new(INVALID_PARAMS, "Give node_path, property and value."));
    };
    let node = scene.node_to_change(&path)?;
    let written =
        scene.set_property(node.object, &property, &value.0, make_unique.unwrap_or(false))?;
    let (old_value, value) = (scene.show_value(&written.old)?, scene.show_value(&written.new)?);
    Ok(Assigned {
        node_path: node.path,
        property,
        old_value,
        value,
        made_unique: written.made_unique,
    })
}

#[derive(Deserialize, JsonSchema)]
struct SetScript {
    scene: Option<String>,
    node_path: String,
    /// A .gd or .cs file; empty detaches.
    script_path: String,
}

#[derive(Serialize, JsonSchema)]
struct ScriptSet {
    path: String,
    script: Option<gdpilot_project::ResPath>,
    /// The script's exported variables, with their values.
    properties: Map<String, Value>,
}

fn set_script(session: &mut Session, args: SetScript) -> Result<ScriptSet> {
    let mut work = session.workspace()?;
    let path =
        (!args.script_path.is_empty()).then(|| work.existing(&args.script_path)).transpose()?;
    path.iter().try_for_each(|path| require_extension(path, &["gd", "cs"]))?;
    let mut scene = work.edit_scene(args.scene.as_deref())?;
    let node = scene.node_to_change(&args.node_path)?;
    let script = path.as_ref().map(|path| scene.load_resource(path.as_str())).transpose()?;
    scene.set_script(node.object, script)?;
    let exports = scene.exports(node.object)?.into_iter();
    let properties = exports
        .map(|(name, value)| Ok((name, scene.show_value(&value)?)))
        .collect::<Result<_>>()?;
    Ok(ScriptSet { path: node.path, script: path, properties })
}
