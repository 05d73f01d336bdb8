//! The groups that a scene's nodes are in.

use gdpilot_engine::args;
use gdpilot_text::{Document, Literal};
use plainspoken::{Command, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::codes::{INVALID_PARAMS, INVALID_STATE, NOT_FOUND, SCENE};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::{LiveTree, Node};
use crate::workspace::Work;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit(
            "node_groups",
            "Add a node to a group, remove it from one, or list its groups.",
            manage,
        )
        .errors(SCENE)
        .requires(Rule::OneOf(&["node_path", "entries"]))
        .requires(Rule::When("action", "list".into(), &["node_path"]))
        .requires(Rule::Excludes("entries", &["group"]))
        .positional("action")
        .positional("node_path")
        .positional("group")
        .keywords(&["tag", "membership"])
        .example("Mark an enemy", "gdpilot node groups add Slime enemies --scene res://level.tscn"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Manage {
    scene: Option<String>,
    action: Action,
    node_path: Option<String>,
    group: Option<String>,
    /// It can only be true, since a scene's file holds no other kind.
    persistent: Option<bool>,
    /// Several at once.
    entries: Option<Vec<Entry>>,
}

#[derive(Deserialize, JsonSchema)]
struct Entry {
    node_path: String,
    group: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Add,
    Remove,
    List,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Membership {
    node: String,
    group: Option<String>,
    /// added, returned or removed.
    status: Option<&'static str>,
    /// All that the node is in afterwards.
    groups: Vec<String>,
    count: usize,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Managed {
    action: Action,
    #[serde(flatten)]
    single: Option<Membership>,
    /// For entries.
    results: Option<Vec<Membership>>,
}

fn manage(session: &mut Session, args: Manage) -> Result<Managed> {
    let (action, scene) = (args.action, args.scene.as_deref());
    if args.persistent == Some(false) {
        return Err(Error::new(
            INVALID_PARAMS,
            "A group that is not persistent would be gone as soon as this call ends.",
        )
        .suggest("Call add_to_group from a script, or with execute_code in a running game."));
    }
    let mut work = session.workspace()?;
    let node_path = args.node_path.unwrap_or_default();
    // What the file itself lists, as against a scene that it instances or inherits.
    let file = match action {
        Action::List => {
            let scene = &mut work.scene(scene)?;
            let node = scene.node(&node_path)?;
            return Ok(Managed { action, single: Some(membership(scene, node)?), results: None });
        }
        Action::Add => Document::default(),
        Action::Remove => saved(&mut work, scene)?,
    };
    let scene = &mut work.edit_scene(scene)?;
    let mut change = |Entry { node_path, group }| {
        if group.trim().is_empty() {
            return Err(Error::new(INVALID_PARAMS, "Give the name of a `group`."));
        }
        let node = scene.node(&node_path)?;
        let status = match action {
            Action::Remove => leave(scene, &file, &node, &group)?,
            _ => join(scene, &node, &group)?,
        };
        Ok(Membership { group: Some(group), status: Some(status), ..membership(scene, node)? })
    };
    let Some(entries) = args.entries else {
        let single = change(Entry { node_path, group: args.group.unwrap_or_default() })?;
        return Ok(Managed { action, single: Some(single), results: None });
    };
    let results = entries
        .into_iter()
        .zip(1..)
        .map(|(entry, number)| change(entry).map_err(|error| error.at(format!("Item {number}"))));
    Ok(Managed { action, single: None, results: Some(results.collect::<Result<_>>()?) })
}

fn saved(work: &mut Work, scene: Option<&str>) -> Result<Document> {
    let path = work.scene_path(scene)?;
    work.flush_for_reading(&path)?;
    let bytes = work.read_bytes(&path)?.unwrap_or_default();
    Ok(Document::parse_tolerant(&String::from_utf8_lossy(&bytes)).0)
}

fn join(scene: &mut LiveTree, node: &Node, group: &str) -> Result<&'static str> {
    if scene.engine.call(node.object, "is_in_group", args![group])?.to()? {
        return Ok("returned");
    }
    scene.make_changeable(node)?;
    scene.engine.call(node.object, "add_to_group", args![group, true])?;
    Ok("added")
}

fn leave(scene: &mut LiveTree, file: &Document, node: &Node, group: &str) -> Result<&'static str> {
    if !scene.engine.call(node.object, "is_in_group", args![group])?.to()? {
        let known = membership(scene, node.clone())?.groups;
        return Err(Error::new(NOT_FOUND, format!("{} is not in the group {group:?}.", node.path))
            .suggest_nearest(group, &known, "List its groups with action=list."));
    }
    let listed = file.node(&node.path).and_then(|section| section.attribute("groups"));
    let mut names = listed.iter().filter_map(Literal::as_list).flatten();
    if !names.any(|name| name.as_str() == Some(group)) {
        let message = format!("Another scene or a script puts {} in {group:?}.", node.path);
        return Err(Error::new(INVALID_STATE, message)
            .suggest("Remove it in the scene that this one instances or inherits."));
    }
    scene.engine.call(node.object, "remove_from_group", args![group])?;
    Ok("removed")
}

/// Most of the engine's own groups end in the id of a viewport or canvas, which is long.
fn is_internal(group: &str) -> bool {
    let digits = group.bytes().rev().take_while(u8::is_ascii_digit).count();
    group.starts_with('_') && digits > 6 || ["_viewports", "_picking_viewports"].contains(&group)
}

fn membership(scene: &mut LiveTree, node: Node) -> Result<Membership> {
    let mut groups: Vec<String> = scene.engine.call(node.object, "get_groups", args![])?.to()?;
    groups.retain(|group| !is_internal(group));
    groups.sort();
    Ok(Membership { node: node.path, group: None, status: None, count: groups.len(), groups })
}
