//! A tree of nodes inside an engine: a scene in the editor, or a running game.
//!
//! Everything here works the same on both, so each piece of logic serves both kinds of tool.

mod classes;
mod editable;
mod methods;
mod new_nodes;
mod nodes;
mod pitfalls;
mod problems;
mod properties;
mod scripts;
mod signals;
mod signatures;
mod slots;
mod storage;
mod tree;
pub mod variables;

use std::cell::RefCell;
use std::collections::HashSet;

pub use editable::Gap;
use gdpilot_engine::{Engine, Object};
use gdpilot_project::{Project, ResPath};
pub use methods::{Called, declares_method, stale_instance_hint};
pub use nodes::{Node, check_node_name, child_path, node_paths};
pub use problems::{Problem, Problems};
pub use signals::Connection;
pub use tree::{TreeNode, tree_text};

use crate::host::Caller;

pub struct LiveTree<'a> {
    pub engine: &'a mut Engine,
    /// A scene's root, or a game's root window.
    pub root: Object,
    pub place: Place<'a>,
    pub project: &'a Project,
    pub caller: &'a Caller<'a>,
}

#[derive(Clone, Copy)]
pub enum Place<'a> {
    Scene {
        path: &'a ResPath,
        /// Nodes that come from the scene that this one inherits, the root among them.
        inherited: &'a HashSet<Object>,
        gaps: &'a RefCell<Vec<Gap>>,
    },
    /// The editor, at work on this resource file.
    Resource(&'a ResPath),
    /// The editor, outside any scene.
    Editor,
    Game,
}
