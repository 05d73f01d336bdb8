//! Making sure that a change inside an instance is saved, and that nothing else in there is.
//!
//! The engine saves an instance's nodes only once it has "Editable Children" on. From then on it
//! writes every value that differs from the instance's file, such as a null for a texture that did
//! not load. Those are no part of the edit.

use std::collections::HashSet;

use gdpilot_engine::{Call, Object, args};
use gdpilot_text::{Document, Section};

use super::{LiveTree, Node, Place};
use crate::codes::INVALID_STATE;
use crate::error::{Error, Result};
use crate::workspace::snapshot;

/// A stretch of an edit that does not count: it pauses at one snapshot and goes on from another.
pub struct Gap {
    pub from: Document,
    pub to: Document,
}

impl LiveTree<'_> {
    /// Like `node`, for one that is about to be changed.
    pub fn node_to_change(&mut self, given: &str) -> Result<Node> {
        let node = self.node(given)?;
        self.make_changeable(&node).map(|()| node)
    }

    pub fn is_changeable(&mut self, node: &Node) -> Result<bool> {
        Ok(self.closed_instances_around(node)?.is_empty())
    }

    /// Call this before any of the node's properties is changed.
    pub fn make_changeable(&mut self, node: &Node) -> Result<()> {
        self.keep_changes(node, &[])
    }

    /// Like `make_changeable`, where these properties have been changed already.
    pub fn keep_changes(&mut self, node: &Node, changed: &[&str]) -> Result<()> {
        let Place::Scene { gaps, .. } = self.place else { return Ok(()) };
        let instances = self.closed_instances_around(node)?;
        if instances.is_empty() {
            return Ok(());
        }
        let from = snapshot(self.engine, self.root)?;
        for instance in instances {
            self.engine.call(self.root, "set_editable_instance", args![instance, true])?;
            let path = self.path_of(instance)?.unwrap_or_default();
            let message =
                format!("{path} now has editable children, so that this change is saved.");
            self.caller.warn("MADE_EDITABLE", message);
        }
        let mut to = snapshot(self.engine, self.root)?;
        keep_only_new_overrides(&mut to, &from);
        if let Some(section) =
            to.sections_mut().find(|s| s.node_path().as_ref() == Some(&node.path))
        {
            section.retain_properties(|property| !changed.contains(&property.key()));
        }
        gaps.borrow_mut().push(Gap { from, to });
        Ok(())
    }

    /// Refuses a node that the game's copy of the scene would not have.
    pub fn require_saved(&mut self, node: &Node) -> Result<()> {
        self.closed_instances_around(node).map(drop)
    }

    fn closed_instances_around(&mut self, node: &Node) -> Result<Vec<Object>> {
        let (mut current, mut closed) = (node.object, Vec::new());
        while current != self.root {
            let owner: Option<Object> = self.engine.call(current, "get_owner", args![])?.to()?;
            current = owner.ok_or_else(|| {
                let message =
                    format!("{} is made by a script, and is not saved in the scene.", node.path);
                Error::new(INVALID_STATE, message).suggest("Change the script that makes it.")
            })?;
            if current == self.root {
                break;
            }
            let [is_placeholder, is_editable] = self.engine.call_each([
                Call::new(current, "get_scene_instance_load_placeholder", args![]),
                Call::new(self.root, "is_editable_instance", args![current]),
            ])?;
            if is_placeholder.to()? {
                let message = format!(
                    "{} is inside a placeholder, which has no nodes when the game loads this scene.",
                    node.path
                );
                return Err(Error::new(INVALID_STATE, message)
                    .suggest("Change the placeholder itself, or the scene that it stands for."));
            }
            if !is_editable.to::<bool>()? {
                closed.push(current);
            }
        }
        Ok(closed)
    }
}

/// Whatever else has come into view, such as an `[editable]` line or a new node, is still to be saved.
fn keep_only_new_overrides(open: &mut Document, closed: &Document) {
    let identity = |section: &Section| {
        let wire = ["path", "signal", "from", "to", "method"].map(|name| section.text(name));
        (section.node_path(), wire)
    };
    let known: HashSet<_> = closed.sections().map(identity).collect();
    open.retain_sections(|section| match section.tag() {
        "node" if section.is_override() => true,
        "node" | "connection" | "editable" => known.contains(&identity(section)),
        _ => true,
    });
}
