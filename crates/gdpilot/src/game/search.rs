//! Finding nodes in a game.

use std::collections::HashSet;

use gdpilot_engine::{Call, Object, Variant, args};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Play;
use crate::codes::UNKNOWN_CLASS;
use crate::error::{Error, Result};

/// All that are given must hold.
#[derive(Deserialize, JsonSchema)]
pub struct Criteria {
    /// A pattern for the node's name, with * and ?.
    name_pattern: Option<String>,
    /// An engine class or a class_name; subclasses match.
    class_filter: Option<String>,
    group_filter: Option<String>,
    /// Part of the text that a control shows on the screen, in any case.
    text: Option<String>,
    /// Look only below this node.
    root_path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Found {
    path: String,
    class: String,
}

impl Play<'_> {
    /// In the order of the tree.
    pub fn find_nodes(&mut self, criteria: &Criteria) -> Result<Vec<Found>> {
        let Criteria { name_pattern, class_filter, group_filter, text, root_path } = criteria;
        let top = self.tree().node(root_path.as_deref().unwrap_or("/root"))?.object;
        class_filter.iter().try_for_each(|class| self.require_class(class))?;
        let (name, class) = (name_pattern.as_deref().unwrap_or("*"), class_filter.as_deref());
        let mut nodes = self.descendants(top, name, class.unwrap_or_default())?;
        if let Some(group) = group_filter {
            let tests = nodes.iter().map(|node| Call::new(*node, "is_in_group", args![group]));
            let mut is_member = self.game.engine.call_all(tests)?.into_iter();
            nodes.retain(|_| is_member.next() == Some(true.into()));
        }
        if let Some(text) = text {
            let widgets = self.visible_ui()?.into_iter().filter(|widget| widget.shows(text));
            let showing: HashSet<_> = widgets.map(|widget| widget.object).collect();
            nodes.retain(|node| showing.contains(node));
        }
        let rows = self.for_each("[node.get_path(), node.get_class()]", &nodes)?.into_iter();
        rows.map(|row| {
            let [path, class] = row.into_tuple()?;
            Ok(Found { path: path.to()?, class: class.to()? })
        })
        .collect()
    }

    fn require_class(&mut self, class: &str) -> Result<()> {
        let [engines, projects] = self.game.engine.call_each([
            Call::new("ClassDB", "get_class_list", args![]),
            Call::new("ProjectSettings", "get_global_class_list", args![]),
        ])?;
        let mut known: Vec<String> = engines.to()?;
        known.extend(projects.into_items()?.iter().flat_map(|entry| entry.field("class")));
        if known.iter().any(|name| name == class) {
            return Ok(());
        }
        Err(Error::new(UNKNOWN_CLASS, format!("There is no class {class:?}.")).suggest_nearest(
            class,
            &known,
            "Find it with classdb_search.",
        ))
    }

    pub(super) fn descendants(
        &mut self,
        top: Object,
        name: &str,
        class: &str,
    ) -> Result<Vec<Object>> {
        Ok(self.game.engine.call(top, "find_children", args![name, class, true, false])?.to()?)
    }

    /// A formula's value for each `node`, in one round trip.
    pub(super) fn for_each(&mut self, formula: &str, nodes: &[Object]) -> Result<Vec<Variant>> {
        let nodes = nodes.iter().map(|node| (*node).into());
        self.sweep(formula, ["node", "root"], nodes, self.game.root)
    }

    /// The same for each `item` of one `node`.
    pub(super) fn for_items(
        &mut self,
        formula: &str,
        node: Object,
        items: impl Iterator<Item = Variant>,
    ) -> Result<Vec<Variant>> {
        self.sweep(formula, ["item", "node"], items, node)
    }

    fn sweep(
        &mut self,
        formula: &str,
        names: [&str; 2],
        values: impl Iterator<Item = Variant>,
        fixed: Object,
    ) -> Result<Vec<Variant>> {
        let engine = &mut self.game.engine;
        let expression = engine.create("Expression")?;
        engine.call(expression, "parse", args![formula, Variant::strings(names)])?;
        let execute = |value: Variant| {
            Call::new(expression, "execute", args![args![value, fixed], Variant::Nil, false])
        };
        Ok(engine.call_all(values.map(execute))?)
    }
}
