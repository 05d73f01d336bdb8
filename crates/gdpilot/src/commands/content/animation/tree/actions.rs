//! What each action of `animationtree_edit` does with its arguments.

use gdpilot_engine::{Object, Type, Variant, args};
use plainspoken::AnyValue;
use serde_json::json;

use super::{Edit, Edited};
use crate::codes::CLASS_MISMATCH;
use crate::commands::content::animation::graph::{AdvanceMode, Graph, Kind};
use crate::commands::content::files::require_own;
use crate::commands::content::preset::given;
use crate::commands::content::{invalid, needed, unknown};
use crate::commands::{Status, warn_ignored};
use crate::error::{Error, Result};
use crate::live::LiveTree;

impl Edit {
    pub(super) fn ends(&self) -> Result<[&str; 2]> {
        Ok([needed(self.from.as_deref(), "from")?, needed(self.to.as_deref(), "to")?])
    }

    pub(super) fn position(&self) -> Result<&AnyValue> {
        needed(self.position.as_ref(), "position")
    }

    fn node_class(&self) -> &str {
        self.node_type.as_deref().unwrap_or("AnimationNodeAnimation")
    }

    pub(super) fn new_node(
        &self,
        tree: &mut LiveTree,
        graph: &Graph,
        animations: &[String],
    ) -> Result<Object> {
        let family =
            if graph.kind == Kind::BlendTree { "AnimationNode" } else { "AnimationRootNode" };
        let node = tree.instantiate(self.node_class(), family)?;
        if self.animation_name.is_some() || tree.is_a(node, "AnimationNodeAnimation")? {
            let animation = self.animation_name.as_ref().or(self.node_name.as_ref());
            let animation = needed(animation, "animation_name")?;
            // A tree with no animations yet is to get them later.
            if !animations.is_empty() && !animations.contains(animation) {
                return Err(unknown("animation", animation, animations));
            }
            tree.set_given(node, json!({ "animation": animation }))?;
        }
        tree.set_properties(node, self.properties.iter().flatten())?;
        Ok(node)
    }

    pub(super) fn set_root(&self, scene: &mut LiveTree) -> Result<Edited> {
        if self.place.within.is_some() {
            return Err(invalid("set_root replaces the whole tree, and takes no `within`.")
                .suggest("To nest a machine or space, use add_node with a node_type."));
        }
        let class = self.root_type.as_deref().unwrap_or("AnimationNodeStateMachine");
        let node = self.place.node(scene)?;
        let old: Option<Object> = scene.engine.get(node, "tree_root")?.to()?;
        let (root, status) = match old {
            Some(old) if scene.is_a(old, class)? => {
                warn_ignored(
                    scene.caller,
                    "The root",
                    &[("properties", self.properties.is_some())],
                );
                (old, Status::Returned)
            }
            _ => {
                scene.node_to_change(&self.place.node_path)?;
                let root = scene.instantiate(class, "AnimationRootNode")?;
                scene.set_properties(root, self.properties.iter().flatten())?;
                scene.engine.set(node, "tree_root", root)?;
                (root, if old.is_some() { Status::Replaced } else { Status::Created })
            }
        };
        let graph = Graph::new(scene, root, "root_type")?;
        Edited::new(scene, &graph, Some(status))
    }

    pub(super) fn add_node(
        &self,
        tree: &mut LiveTree,
        graph: &Graph,
        name: &str,
        animations: &[String],
    ) -> Result<Status> {
        if name.trim().is_empty() || name.contains(['/', ':']) {
            return Err(invalid(format!(
                "{name:?} cannot name a node: it is empty, or has / or :."
            )));
        }
        let (class, names) = (self.node_class(), graph.names(tree)?);
        if names.iter().any(|known| known == name) {
            let existing = graph.node(tree, name)?;
            if !tree.is_a(existing, class)? {
                return Err(Error::new(
                    CLASS_MISMATCH,
                    format!("{name} exists, and is no {class}."),
                )
                .suggest("Give another name."));
            }
            let ignored = [
                ("animation_name", self.animation_name.is_some()),
                ("position", self.position.is_some()),
                ("properties", self.properties.is_some()),
            ];
            warn_ignored(tree.caller, name, &ignored);
            return Ok(Status::Returned);
        }
        let node = self.new_node(tree, graph, animations)?;
        let position = match &self.position {
            Some(position) => tree.argument("position", position, Type::Vector2)?,
            None => Variant::vector2(
                200.0 * (1 + names.len() % 4) as f64,
                220.0 + 120.0 * (names.len() / 4) as f64,
            ),
        };
        tree.order(graph.object, "add_node", args![name, node, position])?;
        Ok(Status::Created)
    }

    pub(super) fn add_transition(&self, tree: &mut LiveTree, graph: &Graph) -> Result<Status> {
        if graph.is_space() {
            return Err(invalid("A blend space has points, and no transitions."));
        }
        let ends @ [from, to] = self.ends()?;
        let mut properties = given(
            json!({ "switch_mode": self.switch_mode, "advance_mode": self.advance_mode, "advance_condition": self.advance_condition }),
        );
        properties.extend(self.properties.clone().unwrap_or_default());
        if graph.links(tree)?.iter().any(|link| link.joins(ends) && link.enters(self.input)) {
            let ignored: Vec<_> = properties.keys().map(|name| (name.as_str(), true)).collect();
            warn_ignored(tree.caller, &format!("{from} to {to}"), &ignored);
            return Ok(Status::Returned);
        }
        if graph.kind == Kind::BlendTree {
            if let Some(name) = properties.keys().next() {
                return Err(invalid(format!("A blend tree's connection has no {name}.")));
            }
            return graph.connect(tree, ends, self.input).map(|()| Status::Created);
        }
        if from == "Start"
            || ["advance_condition", "advance_expression"]
                .iter()
                .any(|name| properties.contains_key(*name))
        {
            properties.entry("advance_mode").or_insert(json!(AdvanceMode::Auto));
        }
        let transition = tree.engine.create("AnimationNodeStateMachineTransition")?;
        tree.set_properties(transition, &properties)?;
        graph.add_transition(tree, ends, transition).map(|()| Status::Created)
    }

    pub(super) fn set_property(&self, tree: &mut LiveTree, graph: &Graph) -> Result<()> {
        let target = match self.target_node.as_ref().or(self.node_name.as_ref()) {
            Some(name) => graph.node(tree, name)?,
            None if self.from.is_some() || self.to.is_some() => {
                graph.transition(tree, self.ends()?)?
            }
            None => graph.object,
        };
        require_own(tree, target)?;
        let (property, value) =
            (needed(self.property.as_deref(), "property")?, needed(self.value.as_ref(), "value")?);
        tree.set_property(target, property, &value.0, false).map(drop)
    }
}
