//! Opening and reading scenes.

use gdpilot_project::ResPath;
use plainspoken::{Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::codes::SCENE;
use crate::error::Result;
use crate::host::{Handlers, Session};
use crate::live::{LiveTree, TreeNode, tree_text};

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.tool("scene_open", "Make a scene the default for calls that give no `scene`.", open)
            .danger(Danger::Safe)
            .errors(SCENE)
            .positional("file_path")
            .example("Work on the level", "gdpilot scene open res://level.tscn"),
        host.tool("scene_get_tree", "Read a scene's nodes as the engine loads them.", get_tree)
            .danger(Danger::Safe)
            .errors(SCENE)
            .external()
            .listed()
            .positional("scene")
            .text(tree_text)
            .example("Every node", "gdpilot scene get-tree res://level.tscn --max-depth -1"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Open {
    file_path: String,
}

#[derive(Serialize, JsonSchema)]
struct Opened {
    path: ResPath,
}

fn open(session: &mut Session, Open { file_path }: Open) -> Result<Opened> {
    Ok(Opened { path: session.workspace()?.open_scene(&file_path)? })
}

#[derive(Deserialize, JsonSchema)]
struct GetTree {
    scene: Option<String>,
    #[serde(flatten)]
    extent: Extent,
}

/// How much of a tree to read.
#[derive(Deserialize, JsonSchema)]
pub struct Extent {
    /// Start here, not at the root.
    node_path: Option<String>,
    /// Default 2; -1 is all.
    max_depth: Option<i64>,
    include_properties: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Tree {
    tree: TreeNode,
}

impl Extent {
    pub fn read(&self, nodes: &mut LiveTree) -> Result<Tree> {
        let top = nodes.node(self.node_path.as_deref().unwrap_or("."))?;
        let with_properties = self.include_properties.unwrap_or(false);
        Ok(Tree { tree: nodes.tree(&top, self.max_depth.unwrap_or(2), with_properties)? })
    }
}

fn get_tree(session: &mut Session, args: GetTree) -> Result<Tree> {
    args.extent.read(&mut session.workspace()?.scene(args.scene.as_deref())?)
}
