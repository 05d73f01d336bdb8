//! Adding nodes to a scene.

use std::collections::BTreeSet;

use gdpilot_engine::{Call, Object, args};
use gdpilot_project::ResPath;
use plainspoken::{AnyValue, Command, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Status, warn_ignored};
use crate::codes::*;
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::{LiveTree, Node, check_node_name, child_path};

const GEN_EDIT_STATE_INSTANCE: i32 = 1;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("scene_create_node", "Add a node to a scene. One of that name and class is left as it is.", create_node)
            .errors(SCENE)
            .errors(PROPERTY)
            .errors(&[CLASS_MISMATCH])
            .idempotent()
            .listed()
            .positional("class_name")
            .keywords(&["add", "child", "new"])
            .example(
                "A named timer",
                r#"gdpilot scene create-node Timer --scene res://level.tscn --node-name Spawn --properties '{"wait_time": 2}'"#,
            ),
        host.edit("scene_instantiate", "Place one or many instances of a scene in another.", instantiate)
            .errors(SCENE)
            .errors(PROPERTY)
            .errors(&[CLASS_MISMATCH])
            .requires(Rule::Excludes("instances", &["as_name", "transform", "properties"]))
            .positional("scene_path")
            .keywords(&["instance", "spawn", "prefab", "add"])
            .example(
                "One more firefly",
                r#"gdpilot scene instantiate res://firefly.tscn --scene res://level.tscn --transform '{"position": [200, 300]}'"#,
            ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct CreateNode {
    scene: Option<String>,
    /// An engine class or a class_name.
    class_name: String,
    /// Default: the root.
    parent_path: Option<String>,
    node_name: Option<String>,
    properties: Option<Map<String, Value>>,
    /// Make it reachable as %Name.
    unique_name: Option<bool>,
    /// A Control's: 0 free, 1 anchors.
    layout_mode: Option<u8>,
}

#[derive(Serialize, JsonSchema)]
pub struct Added {
    pub(super) status: Status,
    pub path: String,
}

fn create_node(session: &mut Session, args: CreateNode) -> Result<Added> {
    let mut properties = args.properties.unwrap_or_default();
    properties.extend(args.layout_mode.map(|mode| ("layout_mode".to_owned(), mode.into())));
    properties.extend(args.unique_name.map(|on| ("unique_name_in_owner".to_owned(), on.into())));
    let name = args.node_name.as_deref().unwrap_or(&args.class_name);
    let mut work = session.workspace()?;
    let mut scene = work.edit_scene(args.scene.as_deref())?;
    let parent_path = args.parent_path.as_deref().unwrap_or(".");
    add_node(&mut scene, parent_path, &args.class_name, Some(name), &properties)
}

/// A node that has the name and class already is left as it is. With no name, there is always a
/// new node, numbered if need be.
pub fn add_node(
    scene: &mut LiveTree,
    parent_path: &str,
    class: &str,
    name: Option<&str>,
    properties: &Map<String, Value>,
) -> Result<Added> {
    let parent = scene.node(parent_path)?;
    name.map(check_node_name).transpose()?;
    let mut plain = scene.plain_properties(class, properties)?;
    while let Some(node) = scene.add_child(&parent, class, name)? {
        scene.make_changeable(&parent)?;
        let is_set = match plain.take() {
            Some(plain) => scene.set_plainly(node.object, plain)?,
            None => scene.set_properties(node.object, properties).map(|()| true)?,
        };
        if is_set {
            return Ok(Added { status: Status::Created, path: node.path });
        }
        scene.engine.call(node.object, "free", args![])?;
    }

    let name = name.unwrap_or(class);
    let (path, existing) = (child_path(&parent.path, name), scene.child(parent.object, name)?);
    let object = existing.ok_or_else(|| name_taken(&path, "node that has just gone"))?;
    let lineage = scene.lineage_of(object)?;
    let engine_class: String = scene.engine.call(object, "get_class", args![])?.to()?;
    if lineage[0] != class && engine_class != class {
        return Err(name_taken(&path, &lineage[0]));
    }
    let ignored: Vec<_> = properties.keys().map(|name| (name.as_str(), true)).collect();
    warn_ignored(scene.caller, &path, &ignored);
    Ok(Added { status: Status::Returned, path })
}

fn name_taken(path: &str, by: &str) -> Error {
    Error::new(CLASS_MISMATCH, format!("{path} exists, and is a {by}."))
        .suggest("Give another name.")
}

#[derive(Deserialize, JsonSchema)]
struct Instantiate {
    /// The scene to change.
    scene: Option<String>,
    /// The scene to place in it.
    scene_path: String,
    /// Default: the root.
    parent_path: Option<String>,
    /// Default: the placed scene's root name, numbered if that is taken.
    as_name: Option<String>,
    /// Any of position, rotation and scale, or a tagged transform.
    transform: Option<Map<String, Value>>,
    properties: Option<Map<String, Value>>,
    /// Place several.
    instances: Option<Vec<Instance>>,
}

#[derive(Default, Deserialize, JsonSchema)]
struct Instance {
    name: Option<String>,
    position: Option<AnyValue>,
    rotation: Option<AnyValue>,
    scale: Option<AnyValue>,
    properties: Option<Map<String, Value>>,
}

#[derive(Serialize, JsonSchema)]
struct Instantiated {
    /// Of the first instance.
    #[serde(flatten)]
    first: Added,
    class_name: String,
    count: usize,
    /// Every instance's path.
    instances: Vec<String>,
    /// For `instances`: which were created, and which were there already.
    #[serde(skip_serializing_if = "Option::is_none")]
    results: Option<Vec<Added>>,
}

fn instantiate(session: &mut Session, args: Instantiate) -> Result<Instantiated> {
    let mut work = session.workspace()?;
    let source = work.scene_path(Some(&args.scene_path))?;
    let target = work.scene_path(args.scene.as_deref())?;
    work.flush_for_reading(&source)?;
    let mut scene = work.edit_scene(Some(target.as_str()))?;
    let parent = scene.node_to_change(args.parent_path.as_deref().unwrap_or("."))?;
    let packed = scene.load_resource(source.as_str())?;
    if !scene.engine.call(packed, "is_class", args!["PackedScene"])?.to()? {
        return Err(Error::new(INVALID_PATH, format!("{source} is not a scene."))
            .suggest("Give a .tscn file or a 3D model."));
    }

    let mut properties = args.properties.unwrap_or_default();
    match args.transform {
        Some(whole) if whole.contains_key("type") || whole.contains_key("origin") => {
            properties.insert("transform".into(), whole.into());
        }
        parts => properties.extend(parts.into_iter().flatten()),
    }
    let single =
        Instance { name: args.as_name, properties: Some(properties), ..Instance::default() };
    let (is_batch, mut placed) = (args.instances.is_some(), Vec::new());
    for instance in args.instances.unwrap_or_else(|| vec![single]) {
        placed.push(place(&mut scene, &parent, (packed, &source), instance)?);
    }
    let (status, first) =
        placed.first().ok_or_else(|| Error::new(INVALID_PARAMS, "`instances` is empty."))?;
    refuse_cycle(&mut scene, first.object, &source, &target)?;
    let results =
        placed.iter().map(|(status, node)| Added { status: *status, path: node.path.clone() });
    Ok(Instantiated {
        results: is_batch.then(|| results.collect()),
        first: Added { status: *status, path: first.path.clone() },
        class_name: scene.lineage_of(first.object)?.remove(0),
        count: placed.len(),
        instances: placed.into_iter().map(|(_, node)| node.path).collect(),
    })
}

fn place(
    scene: &mut LiveTree,
    parent: &Node,
    (packed, source): (Object, &ResPath),
    instance: Instance,
) -> Result<(Status, Node)> {
    let Instance { name, position, rotation, scale, properties } = instance;
    let mut properties = properties.unwrap_or_default();
    let placement = [("position", position), ("rotation", rotation), ("scale", scale)];
    properties
        .extend(placement.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.0))));
    if let Some(name) = &name {
        check_node_name(name)?;
        if let Some(object) = scene.child(parent.object, name)? {
            let node = Node { object, path: child_path(&parent.path, name) };
            if scene.engine.get(object, "scene_file_path")?.as_str() != Some(source.as_str()) {
                return Err(name_taken(&node.path, &scene.lineage_of(object)?[0]));
            }
            warn_ignored(scene.caller, &node.path, &[("properties", !properties.is_empty())]);
            return Ok((Status::Returned, node));
        }
    }
    let object: Option<Object> =
        scene.engine.call(packed, "instantiate", args![GEN_EDIT_STATE_INSTANCE])?.to()?;
    let object = object.ok_or_else(|| {
        Error::new(LOAD_FAILED, format!("The engine cannot instantiate {source}."))
            .suggest("Run check on it.")
    })?;
    let name = name.map_or_else(|| scene.engine.get(object, "name")?.to(), Ok)?;
    let node = scene.adopt(parent, object, &name)?;
    scene.set_properties(object, &properties)?;
    Ok((Status::Created, node))
}

/// A scene that contains itself, however indirectly, never loads again.
fn refuse_cycle(
    scene: &mut LiveTree,
    instance: Object,
    source: &ResPath,
    target: &ResPath,
) -> Result<()> {
    let rows = scene.engine.walk(instance, -1)?;
    let files: BTreeSet<_> =
        rows.into_iter().map(|row| row.scene_file).filter(|file| !file.is_empty()).collect();
    for file in files {
        let packed = scene.load_resource(&file)?;
        let mut state: Option<Object> = scene.engine.call(packed, "get_state", args![])?.to()?;
        while let Some(current) = state {
            let [path, base] = scene.engine.call_each([
                Call::new(current, "get_path", args![]),
                Call::new(current, "get_base_scene_state", args![]),
            ])?;
            if path.as_str() == Some(target.as_str()) {
                return Err(Error::new(
                    INVALID_PARAMS,
                    format!("{source} is or contains {target}, which would then contain itself."),
                )
                .suggest("Instantiate it from a script while the game runs."));
            }
            state = base.to()?;
        }
    }
    Ok(())
}
