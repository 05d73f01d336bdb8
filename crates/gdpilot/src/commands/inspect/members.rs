//! A node's properties and signals.

use std::collections::HashSet;

use gdpilot_engine::{Object, Variant, args};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::commands::Visibility;
use crate::error::Result;
use crate::host::Session;
use crate::live::{Connection, LiveTree};
use crate::values::{Declaration, is_bulk, items, type_name};

/// What is common to most nodes, and often set.
const ESSENTIALS: [&str; 8] = [
    "position",
    "rotation",
    "scale",
    "size",
    "visible",
    "modulate",
    "collision_layer",
    "collision_mask",
];
/// Classes of whose many properties only the essentials count as common.
const GENERAL: [&str; 7] =
    ["Node", "Node2D", "Node3D", "Control", "GeometryInstance3D", "PhysicsBody2D", "PhysicsBody3D"];

#[derive(Deserialize, JsonSchema)]
pub struct ListProperties {
    scene: Option<String>,
    node_path: String,
    #[serde(default)]
    mask: Mask,
    /// For the script mask. A private name starts with an underscore.
    #[serde(default)]
    visibility: Visibility,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mask {
    /// Exports, those of its own class, and basics such as position.
    #[default]
    Common,
    All,
    /// The inspector's headings.
    Groups,
    /// Its script's variables, exported or not.
    Script,
}

#[derive(Serialize, JsonSchema)]
pub struct Properties {
    path: String,
    class: String,
    mask: Mask,
    count: usize,
    properties: Vec<Property>,
}

#[skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
struct Property {
    name: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    /// A PropertyHint, where there is one.
    hint: Option<i64>,
    hint_string: Option<String>,
    /// Absent for bulk data, and for a variable that only a running game has.
    value: Option<Value>,
    visibility: Option<Visibility>,
    /// For a heading.
    usage: Option<i64>,
}

pub fn properties(session: &mut Session, args: ListProperties) -> Result<Properties> {
    let mut work = session.workspace()?;
    let scene = &mut work.scene(args.scene.as_deref())?;
    let node = scene.node(&args.node_path)?;
    let class: String = scene.engine.call(node.object, "get_class", args![])?.to()?;
    let entries = match args.mask {
        Mask::Script => scene.script_variables(node.object)?,
        _ => scene.engine.call(node.object, "get_property_list", args![])?.into_items()?,
    };
    let mut common = common_names(scene, &class)?;
    common.extend(scene.exports(node.object)?.into_iter().map(|(name, _)| name));
    let mut properties = Vec::new();
    for entry in entries {
        let (name, usage): (String, i64) = (entry.field("name")?, entry.field("usage")?);
        let is_heading = Declaration::new(&entry)?.is_none();
        let visibility = Visibility::of(&name);
        let is_settable = usage & (Declaration::EDITOR | Declaration::STORAGE) != 0;
        let is_wanted = match args.mask {
            Mask::Groups => is_heading,
            _ if is_heading => false,
            Mask::All => is_settable,
            Mask::Script => args.visibility.covers(visibility),
            Mask::Common => usage & Declaration::EDITOR != 0 && common.contains(&name),
        };
        if is_wanted && is_heading {
            properties.push(Property { name, usage: Some(usage), ..Property::default() });
        } else if is_wanted {
            let value = scene.engine.get(node.object, &name)?;
            let hint = Some(entry.field("hint")?).filter(|hint| *hint != 0);
            properties.push(Property {
                kind: Some(type_name(&entry)?),
                hint_string: hint.map(|_| entry.field("hint_string")).transpose()?,
                hint,
                value: Some(scene.show_briefly(&value)?)
                    .filter(|shown| is_settable && !is_bulk(shown)),
                visibility: (args.mask == Mask::Script).then_some(visibility),
                name,
                usage: None,
            });
        }
    }
    Ok(Properties { path: node.path, class, mask: args.mask, count: properties.len(), properties })
}

fn common_names(scene: &mut LiveTree, class: &str) -> Result<HashSet<String>> {
    let mut names: HashSet<_> = ESSENTIALS.map(String::from).into();
    let lineage = scene.lineage(class)?;
    let specific = lineage.iter().take_while(|class| !GENERAL.contains(&class.as_str())).count();
    for class in &lineage[..specific.max(1)] {
        for entry in scene
            .engine
            .call("ClassDB", "class_get_property_list", args![class, true])?
            .into_items()?
        {
            names.insert(entry.field("name")?);
        }
    }
    Ok(names)
}

#[derive(Deserialize, JsonSchema)]
pub struct ListSignals {
    scene: Option<String>,
    node_path: String,
    include_connections: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Signals {
    path: String,
    /// Its script's first, then those of its own class.
    signals: Vec<Signal>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Signal {
    name: String,
    args: Vec<Argument>,
    connections: Option<Vec<Wire>>,
}

#[derive(Serialize, JsonSchema)]
struct Argument {
    name: String,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Serialize, JsonSchema)]
struct Wire {
    target_path: String,
    method_name: String,
    /// 1 is deferred, 2 stored in a scene, 4 one-shot, and 32 stored in another scene than this.
    flags: i64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    binds: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unbinds: Option<i64>,
}

pub fn signals(session: &mut Session, args: ListSignals) -> Result<Signals> {
    let mut work = session.workspace()?;
    let scene = &mut work.scene(args.scene.as_deref())?;
    let node = scene.node(&args.node_path)?;
    let mut signals = Vec::new();
    for entry in scene.engine.call(node.object, "get_signal_list", args![])?.into_items()? {
        let name: String = entry.field("name")?;
        let argument =
            |entry: &Variant| Ok(Argument { name: entry.field("name")?, kind: type_name(entry)? });
        let arguments = items(&entry, "args").iter().map(argument).collect::<Result<_>>()?;
        let connections = args
            .include_connections
            .filter(|wanted| *wanted)
            .map(|_| wires(scene, node.object, &name));
        signals.push(Signal { name, args: arguments, connections: connections.transpose()? });
    }
    Ok(Signals { path: node.path, signals })
}

/// Leaves out the connections that the engine makes for itself.
fn wires(scene: &mut LiveTree, node: Object, signal: &str) -> Result<Vec<Wire>> {
    let mut wires = Vec::new();
    for Connection { target, method, flags, binds, unbinds } in scene.connections(node, signal)? {
        if let Some(target) = target.filter(|_| flags & Connection::PERSIST != 0)
            && let Some(target_path) = scene.path_of(target)?
        {
            let binds = binds.iter().map(|bind| scene.show_briefly(bind)).collect::<Result<_>>()?;
            let unbinds = Some(unbinds).filter(|count| *count > 0);
            wires.push(Wire { target_path, method_name: method, flags, binds, unbinds });
        }
    }
    Ok(wires)
}
