//! A scene's tree, read from its file and from those of its instances.

use std::collections::VecDeque;

use gdpilot_project::{Project, ResPath, SceneNode, Scenes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::not_found;
use crate::codes::NOT_FOUND;
use crate::commands::require_extension;
use crate::error::{Error, Result};
use crate::live::child_path;

/// JSON readers refuse much deeper nesting.
const MAX_DEPTH: usize = 50;

#[derive(Deserialize, JsonSchema)]
pub struct Outline {
    scene: String,
    /// Start here, not at the root.
    node_path: Option<String>,
    /// Default: all.
    max_depth: Option<i64>,
    /// Default 100, the shallowest first; 0 is all.
    max_nodes: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Outlined {
    tree: OutlineNode,
    /// Whether any node's `child_count` says that children were left out.
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
struct OutlineNode {
    name: String,
    /// Null where only the engine can tell: in a model, a binary scene or a missing one.
    class: Option<String>,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    script: Option<String>,
    /// The scene that this node is an instance of, or that the root inherits.
    #[serde(skip_serializing_if = "Option::is_none")]
    instance: Option<ResPath>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    groups: Vec<String>,
    /// It can be reached as %Name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unique: bool,
    /// How many of its children are left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    child_count: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<OutlineNode>,
}

impl OutlineNode {
    fn new(name: &str, path: String, node: &SceneNode) -> Self {
        Self {
            name: name.to_owned(),
            class: node.class.clone(),
            path,
            script: node
                .script
                .as_ref()
                .map(|s| if s.is_built_in() { "built-in".into() } else { s.file.to_string() }),
            instance: node.scenes.first().cloned(),
            groups: node.groups.clone(),
            unique: node.is_unique,
            child_count: None,
            children: Vec::new(),
        }
    }
}

pub fn outline(project: &Project, args: Outline) -> Result<Outlined> {
    let path = project.resolve(&args.scene)?;
    if !project.exists(&path) {
        return Err(not_found(project, &path));
    }
    require_extension(&path, &["tscn", "escn"]).map_err(|error| {
        error.suggest("Give a .tscn file. scene_get_tree also reads binary and imported scenes.")
    })?;
    let scene = Scenes::new(project, None).get(&path)?;
    if scene.name.is_empty() {
        return Err(Error::no_root(&path));
    }
    let start = args.node_path.as_deref().unwrap_or(".").trim_end_matches('/');
    let top = scene.root.find(start).ok_or_else(|| {
        Error::new(NOT_FOUND, format!("{path} has no node {start:?}."))
            .suggest("Leave node_path out to see them.")
    })?;
    let max_depth =
        args.max_depth.and_then(|depth| depth.try_into().ok()).unwrap_or(MAX_DEPTH).min(MAX_DEPTH);
    // Instances of instances multiply, so even "all" has an end.
    let max_nodes = args.max_nodes.map_or(100, |count| if count == 0 { 100_000 } else { count });

    let name =
        start.rsplit('/').next().filter(|name| !matches!(*name, "" | ".")).unwrap_or(&scene.name);
    let mut rows =
        vec![(0, OutlineNode::new(name, if start.is_empty() { "." } else { start }.into(), top))];
    let mut queue = VecDeque::from([(0, 0, top)]);
    while let Some((row, depth, node)) = queue.pop_front() {
        let room = if depth < max_depth { max_nodes.saturating_sub(rows.len()) } else { 0 };
        for (name, child) in node.children.iter().take(room) {
            queue.push_back((rows.len(), depth + 1, child));
            rows.push((row, OutlineNode::new(name, child_path(&rows[row].1.path, name), child)));
        }
        rows[row].1.child_count = node.children.len().checked_sub(room).filter(|left| *left > 0);
    }
    let truncated = rows.iter().any(|(_, node)| node.child_count.is_some());
    loop {
        let (parent, mut node) = rows.pop().expect("the first row ends the loop");
        node.children.reverse();
        match rows.get_mut(parent) {
            Some((_, parent)) => parent.children.push(node),
            None => return Ok(Outlined { tree: node, truncated }),
        }
    }
}
