//! Renaming, moving, copying and deleting nodes, with whatever points at them.

use std::collections::HashSet;

use gdpilot_engine::{Call, Object, args};
use gdpilot_project::{Breakage, Relocation, Repair, ResPath, duplicate_node};
use plainspoken::{Command, Danger, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::codes::{ALREADY_EXISTS, INVALID_PARAMS, PROPERTY, SCENE};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::{LiveTree, Node, check_node_name, child_path};
use crate::workspace::Work;

const MAX_LISTED: usize = 50;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("node_manage", "Rename, reparent, reorder or duplicate a node. Its scene's connections, NodePaths and animation tracks follow.", manage)
            .errors(SCENE)
            .errors(PROPERTY)
            .errors(&[ALREADY_EXISTS])
            .requires(Rule::When("action", "rename".into(), &["new_name"]))
            .requires(Rule::When("action", "reparent".into(), &["new_parent_path"]))
            .requires(Rule::When("action", "reorder".into(), &["new_index"]))
            .positional("action")
            .positional("node_path")
            .keywords(&["rename", "reparent", "move", "reorder", "duplicate", "copy"])
            .example("A better name", "gdpilot node manage rename Player --new-name Keeper --scene res://level.tscn"),
        host.edit("scene_delete_node", "Remove a node, its children, and their connections and animation tracks. Reports what else names it.", delete)
            .danger(Danger::Destructive)
            .errors(SCENE)
            .listed()
            .positional("node_path")
            .example("Remove the timer", "gdpilot scene delete-node Spawn --scene res://level.tscn"),
    ]
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Rename,
    Reparent,
    Reorder,
    Duplicate,
}

#[derive(Deserialize, JsonSchema)]
struct Manage {
    scene: Option<String>,
    action: Action,
    node_path: String,
    /// For duplicate and reparent it is optional.
    new_name: Option<String>,
    new_parent_path: Option<String>,
    /// For reparent. Default: true.
    keep_global_transform: Option<bool>,
    /// Among its siblings, from 0; -1 is last.
    new_index: Option<i64>,
    /// For duplicate. Default: beside the original.
    parent_path: Option<String>,
    /// To set on it afterwards.
    properties: Option<Map<String, Value>>,
}

#[derive(Serialize, JsonSchema)]
struct Managed {
    action: Action,
    /// Of the node afterwards, or of its copy.
    path: String,
    /// The same as `path`.
    new_path: String,
    class: String,
    old_name: String,
    new_name: String,
    old_index: i64,
    new_index: i64,
    #[serde(flatten)]
    effects: Effects,
}

#[derive(Default, Serialize, JsonSchema)]
struct Effects {
    /// Paths in this scene that were changed to stay right.
    repaired: Vec<Repair>,
    /// Places in scripts and other files that name the node. They were not changed.
    may_break: Vec<Breakage>,
    /// How many more of both there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted: Option<usize>,
}

/// Has the engine make the change, and then keeps the scene's paths true.
fn relocate(
    work: &mut Work,
    scene: &ResPath,
    relocation: Relocation,
    change: impl FnOnce(&mut LiveTree) -> Result<()>,
) -> Result<Effects> {
    let (mut repaired, mut may_break) = work.relocate_node(scene, &relocation, change)?;
    let omitted =
        repaired.len().saturating_sub(MAX_LISTED) + may_break.len().saturating_sub(MAX_LISTED);
    repaired.truncate(MAX_LISTED);
    may_break.truncate(MAX_LISTED);
    Ok(Effects { repaired, may_break, omitted: Some(omitted).filter(|count| *count > 0) })
}

fn parent_path(node: &Node) -> &str {
    node.path.rsplit_once('/').map_or(".", |(parent, _)| parent)
}

fn manage(session: &mut Session, args: Manage) -> Result<Managed> {
    args.new_name.as_deref().map(check_node_name).transpose()?;
    let mut work = session.workspace()?;
    let path = work.scene_path(args.scene.as_deref())?;
    // Only to read, or what follows would begin by saving an edit that is none.
    let mut scene = work.scene(Some(path.as_str()))?;
    let node = scene.own_node(&args.node_path)?;
    let new_parent = args.new_parent_path.as_deref().or(args.parent_path.as_deref());
    if node.object == scene.root
        && (!matches!(args.action, Action::Rename)
            || new_parent.is_some()
            || args.new_index.is_some())
    {
        return Err(Error::new(INVALID_PARAMS, "A scene's root can only be renamed."));
    }
    let (old_name, old_index) = name_and_index(&mut scene, node.object)?;
    let parent = scene.node(new_parent.unwrap_or(parent_path(&node)))?;
    if new_parent.is_some() && !scene.is_changeable(&parent)? {
        scene = work.edit_scene(Some(path.as_str()))?;
        scene.make_changeable(&parent)?;
    }

    let is_copy = matches!(args.action, Action::Duplicate);
    let name = match args.new_name {
        Some(name) => name,
        None if is_copy => free_name(&mut scene, &parent, &old_name)?,
        None => old_name.clone(),
    };
    let new_path =
        if node.object == scene.root { ".".to_owned() } else { child_path(&parent.path, &name) };
    if node.object != scene.root
        && (is_copy || new_path != node.path)
        && scene.child(parent.object, &name)?.is_some()
    {
        return Err(Error::new(ALREADY_EXISTS, format!("{new_path} exists."))
            .suggest("Give another new_name."));
    }
    let mut effects = Effects::default();
    if is_copy {
        work.rewrite_scene(&path, |text| duplicate_node(text, &node.path, &new_path))?;
    } else if new_path != node.path || name != old_name {
        check_move(&mut scene, &node, &parent, (name != old_name).then_some(&name))?;
        let relocation = Relocation { from: node.path.clone(), to: Some(new_path.clone()) };
        let keeps_place = args.keep_global_transform.unwrap_or(true);
        effects = relocate(&mut work, &path, relocation, |scene| {
            let object = scene.node(&node.path)?.object;
            if parent.path != parent_path(&node) {
                let parent = scene.node(&parent.path)?;
                scene.engine.call(object, "reparent", args![parent.object, keeps_place])?;
            }
            Ok(scene.engine.call(object, "set_name", args![name]).map(drop)?)
        })?;
    }

    let has_more = args.new_index.is_some() || args.properties.is_some();
    let mut scene = if has_more {
        work.edit_scene(Some(path.as_str()))?
    } else {
        work.scene(Some(path.as_str()))?
    };
    let object = scene.node(&new_path)?.object;
    args.new_index.map(|index| reorder(&mut scene, object, index)).transpose()?;
    scene.set_properties(object, &args.properties.unwrap_or_default())?;
    let (new_name, new_index) = name_and_index(&mut scene, object)?;
    let class = scene.lineage_of(object)?.remove(0);
    Ok(Managed {
        action: args.action,
        path: new_path.clone(),
        new_path,
        class,
        old_name,
        new_name,
        old_index,
        new_index,
        effects,
    })
}

fn name_and_index(scene: &mut LiveTree, node: Object) -> Result<(String, i64)> {
    let [name, index] = scene
        .engine
        .call_each([Call::new(node, "get_name", args![]), Call::new(node, "get_index", args![])])?;
    Ok((name.to()?, index.to()?))
}

/// Counts up as the editor does: `Tree`, `Tree2`, `Tree3`, and `Tree01`, `Tree02`.
fn free_name(scene: &mut LiveTree, parent: &Node, name: &str) -> Result<String> {
    let children = scene.engine.walk(parent.object, 1)?.into_iter().skip(1);
    let taken: HashSet<_> = children.map(|child| child.name).collect();
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = &name[stem.len()..];
    let (mut free, mut number) = (name.to_owned(), digits.parse().unwrap_or(1u64));
    while taken.contains(&free) {
        number = number.wrapping_add(1);
        free = format!("{stem}{number:0width$}", width = digits.len().min(20));
    }
    Ok(free)
}

fn check_move(
    scene: &mut LiveTree,
    node: &Node,
    parent: &Node,
    new_name: Option<&String>,
) -> Result<()> {
    if node.object != scene.root
        && format!("{}/", parent.path).starts_with(&format!("{}/", node.path))
    {
        return Err(Error::new(INVALID_PARAMS, format!("{} cannot go inside itself.", node.path)));
    }
    // The engine would quietly take the unique name away.
    if let Some(name) = new_name
        && scene.engine.get(node.object, "unique_name_in_owner")?.to()?
        && scene.child(scene.root, &format!("%{name}"))?.is_some()
    {
        return Err(Error::new(ALREADY_EXISTS, format!("Another node is %{name}."))
            .suggest("Give another new_name."));
    }
    Ok(())
}

fn reorder(scene: &mut LiveTree, node: Object, index: i64) -> Result<()> {
    let parent: Object = scene.engine.call(node, "get_parent", args![])?.to()?;
    let count: i64 = scene.engine.call(parent, "get_child_count", args![])?.to()?;
    if !(-count..count).contains(&index) {
        return Err(Error::new(
            INVALID_PARAMS,
            format!("new_index is {index}, and the parent has {count} children."),
        )
        .suggest(format!("Give 0 to {}, or -1 for last.", count - 1)));
    }
    scene.engine.call(parent, "move_child", args![node, index])?;
    scene.require_saved_place(parent, node)
}

#[derive(Deserialize, JsonSchema)]
struct Delete {
    scene: Option<String>,
    node_path: String,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    path: String,
    #[serde(flatten)]
    effects: Effects,
}

fn delete(session: &mut Session, args: Delete) -> Result<Deleted> {
    let mut work = session.workspace()?;
    let path = work.scene_path(args.scene.as_deref())?;
    let node = work.scene(Some(path.as_str()))?.own_node(&args.node_path)?;
    if node.path == "." {
        return Err(Error::new(INVALID_PARAMS, "A scene's root cannot be removed.")
            .suggest("Delete the whole scene with scene_delete."));
    }
    let effects =
        relocate(&mut work, &path, Relocation { from: node.path.clone(), to: None }, |scene| {
            let object = scene.node(&node.path)?.object;
            Ok(scene.engine.call(object, "free", args![]).map(drop)?)
        })?;
    Ok(Deleted { path: node.path, effects })
}
