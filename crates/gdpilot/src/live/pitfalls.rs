//! Writes that the editor takes, and that would not do in the game what they seem to.

use gdpilot_engine::{Call, Object, Variant, args};

use super::{LiveTree, Place};
use crate::codes::SET_FAILED;
use crate::error::{Error, Result};
use crate::values::Declaration;

/// The engine takes floats that are nearer than this for equal.
const EPSILON: f64 = 1e-5;

impl LiveTree<'_> {
    /// Looks at a node's property that has just changed from `old` to `new`.
    pub(super) fn check_change(
        &mut self,
        object: Object,
        property: &str,
        (old, new): (&Variant, &Variant),
    ) -> Result<()> {
        let (cause, advice) = match (old, new) {
            (_, Variant::Float(number)) if *number != 0.0 && number.abs() < EPSILON => (
                "a number that is this near to its default",
                "Set it from a script, or keep it in a larger unit.",
            ),
            (Variant::Object(old), Variant::Nil) if self.is_node(*old)? => (
                "null in place of a node that an instanced or inherited scene sets",
                "Clear it in that scene, or from a script.",
            ),
            (_, Variant::NodePath(path)) => return self.warn_if_astray(object, property, path),
            // Metadata, theme overrides and list items are not stored once they are taken off.
            _ if property.contains('/') && !self.is_stored(object, property)? => (
                "the taking off of a value that an instanced or inherited scene sets",
                "Take it off in that scene, or give it another value here.",
            ),
            _ => return Ok(()),
        };
        if self.survives_saving(object, property, new)? {
            return Ok(());
        }
        Err(Error::new(SET_FAILED, format!("Godot does not save {cause}.")).suggest(advice))
    }

    /// Among an instance's own children, Godot saves a node's place only in an inherited scene.
    pub fn require_saved_place(&mut self, parent: Object, node: Object) -> Result<()> {
        let Place::Scene { inherited, .. } = self.place else { return Ok(()) };
        let is_instance = self.engine.get(parent, "scene_file_path")?.as_str() != Some("");
        let is_own = self.engine.get(parent, "owner")? == self.root.into();
        if !is_instance || !is_own || inherited.contains(&self.root) {
            return Ok(());
        }
        let children: Vec<Object> = self.engine.call(parent, "get_children", args![])?.to()?;
        let later = children.into_iter().skip_while(|child| *child != node);
        let owners = self.engine.call_all(later.map(|n| Call::new(n, "get_owner", args![])))?;
        if !owners.contains(&parent.into()) {
            return Ok(());
        }
        let message = "Godot does not save a node's place ahead of an instance's own children.";
        Err(Error::new(SET_FAILED, message)
            .suggest("Keep it behind them, or add it in the instance's own scene."))
    }

    fn is_stored(&mut self, object: Object, property: &str) -> Result<bool> {
        let entry = self.engine.declaration(object, property)?;
        Ok(entry != Variant::Nil && entry.field::<i64>("usage")? & Declaration::STORAGE != 0)
    }

    fn is_node(&mut self, object: Object) -> Result<bool> {
        let is_scene = matches!(self.place, Place::Scene { .. });
        Ok(is_scene && self.engine.call(object, "is_class", args!["Node"])?.to()?)
    }

    /// `None` for a resource, or outside a scene.
    fn path_in_scene(&mut self, object: Object) -> Result<Option<String>> {
        if self.is_node(object)? { self.path_of(object) } else { Ok(None) }
    }

    fn survives_saving(&mut self, object: Object, property: &str, value: &Variant) -> Result<bool> {
        let Some(path) = self.path_in_scene(object)? else { return Ok(true) };
        let saved = self.once_reloaded(&path, property)?;
        Ok(saved.is_none_or(|saved| saved == *value))
    }

    /// A `NodePath` is followed from its own node, whereas the tools name nodes from the root.
    fn warn_if_astray(&mut self, object: Object, property: &str, path: &str) -> Result<()> {
        let nodes = path.split(':').next().filter(|n| !n.is_empty() && !n.starts_with('/'));
        let Some((nodes, own)) = nodes.zip(self.path_in_scene(object)?) else { return Ok(()) };
        let depth = if own == "." { 0 } else { own.split('/').count() };
        let leaves_scene = nodes.split('/').take_while(|step| *step == "..").count() > depth;
        if leaves_scene || self.child(object, nodes)?.is_some() {
            return Ok(());
        }
        let mut message = format!("{property} is followed from {own}, and leads to no node.");
        if let Some(meant) = self.child(self.root, nodes)? {
            let way: String = self.engine.call(object, "get_path_to", args![meant])?.to()?;
            message += &format!(" For {nodes}, give {way:?}.");
        }
        self.caller.warn("PATH_LEADS_NOWHERE", message);
        Ok(())
    }

    /// The engine takes the flag back without saying why.
    pub(super) fn require_free_unique_name(&mut self, node: Object) -> Result<()> {
        let name: String = self.engine.get(node, "name")?.to()?;
        let holder = self.child(node, &format!("%{name}"))?.filter(|holder| *holder != node);
        match holder.map(|holder| self.path_of(holder)).transpose()?.flatten() {
            Some(holder) => Err(Error::new(SET_FAILED, format!("{holder} is %{name} already."))
                .suggest("Rename one of the two with node_manage.")),
            None => Ok(()),
        }
    }

    /// Of an embedded resource that is about to be changed through one of its users.
    pub fn warn_if_shared(&mut self, resource_path: &str, subject: &str, remedy: &str) {
        let (Place::Scene { path, .. }, Some((_, id))) =
            (self.place, resource_path.split_once("::"))
        else {
            return;
        };
        let text = self.project.read(path).unwrap_or_default();
        let users = text.matches(&format!("SubResource(\"{id}\")")).count();
        if users > 1 {
            let message = format!(
                "{subject} is shared by {users} users, and changes for all. To change it for one, undo this and {remedy}."
            );
            self.caller.warn("RESOURCE_SHARED", message);
        }
    }
}
