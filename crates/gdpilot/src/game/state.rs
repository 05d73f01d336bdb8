//! A game's state, equal in two runs that went the same way.

use std::collections::HashMap;
use std::fmt;

use gdpilot_engine::{Object, Variant, args};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Play;
use crate::error::Result;
use crate::live::node_paths;
use crate::values::plain_json;

/// Where each kind of node keeps its place.
pub(super) const PLACEMENT: [&str; 5] = ["position", "rotation", "scale", "transform", "visible"];

/// The tree, each node's transform and script variables, and those of the objects that they hold.
#[derive(Clone, PartialEq, Serialize)]
pub struct Snapshot(Vec<Holder>);

/// A node, or an object that a script variable leads to.
#[derive(Clone, PartialEq, Serialize)]
struct Holder {
    /// An object's is that of its first holder, a colon, and the variable.
    path: String,
    class: String,
    values: Map<String, Value>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Difference {
    pub node: String,
    /// Absent where the trees differ; `first` and `second` are then the node's class, or null.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub property: Option<String>,
    pub first: Value,
    pub second: Value,
}

impl Play<'_> {
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let engine = &mut self.game.engine;
        let rows = engine.walk(self.game.root, -1)?;
        let paths = node_paths(&rows, "/root");
        // Instance ids differ from run to run, and paths do not.
        let mut known: HashMap<_, _> = rows.iter().map(|row| row.node).zip(paths).collect();
        // The root window's own place is the display's business.
        let mut pending: Vec<_> =
            rows.into_iter().skip(1).map(|row| (row.node, row.class)).collect();
        let mut holders = Vec::new();
        while !pending.is_empty() {
            let objects: Vec<_> =
                pending.iter().map(|(object, _)| Variant::from(*object)).collect();
            let rows =
                engine.primitive("variables", args![objects, Variant::strings(PLACEMENT)])?;
            for ((object, class), row) in
                std::mem::take(&mut pending).into_iter().zip(rows.into_items()?)
            {
                let Variant::Dictionary(entries) = row else { continue };
                let (path, mut values) = (known[&object].clone(), Map::new());
                for (name, mut value) in entries {
                    let (name, mut count): (String, _) = (name.to()?, 0);
                    visit_objects(&mut value, &mut |held| {
                        count += 1;
                        known.entry(held).or_insert_with(|| {
                            pending.push((held, "Object".to_owned()));
                            let number =
                                if count > 1 { format!("#{count}") } else { String::new() };
                            format!("{path}:{name}{number}")
                        });
                    });
                    values.insert(name, plain_json(&value, |held| json!(known[&held])));
                }
                holders.push(Holder { path, class, values });
            }
        }
        Ok(Snapshot(holders))
    }
}

/// Also blanks the ids of server resources, which depend on the display.
pub(super) fn visit_objects(value: &mut Variant, visit: &mut impl FnMut(Object)) {
    match value {
        Variant::Object(object) => visit(*object),
        Variant::Rid(id) => *id = 0,
        Variant::Array(items) => items.iter_mut().for_each(|item| visit_objects(item, visit)),
        Variant::Dictionary(entries) => {
            entries.iter_mut().flat_map(|(k, v)| [k, v]).for_each(|part| visit_objects(part, visit))
        }
        _ => {}
    }
}

impl Snapshot {
    pub fn hash(&self) -> String {
        let bytes = serde_json::to_vec(self).expect("JSON values can be written as JSON");
        blake3::hash(&bytes).to_hex()[..16].to_owned()
    }

    /// In the order of the tree. `None` exactly when the hashes are equal.
    pub fn first_difference(&self, other: &Self) -> Option<Difference> {
        let index =
            (0..self.0.len().max(other.0.len())).find(|n| self.0.get(*n) != other.0.get(*n))?;
        let (first, second) = (self.0.get(index), other.0.get(index));
        if let Some((first, second)) = first.zip(second)
            && (&first.path, &first.class) == (&second.path, &second.class)
        {
            let mut names = first.values.keys().chain(second.values.keys());
            let name = names.find(|name| first.values.get(*name) != second.values.get(*name))?;
            let value = |holder: &Holder| holder.values.get(name).cloned().unwrap_or_default();
            let (node, property) = match first.path.split_once(':') {
                Some((node, way)) => (node.to_owned(), format!("{way}:{name}")),
                None => (first.path.clone(), name.clone()),
            };
            let (first, second) = (value(first), value(second));
            return Some(Difference { node, property: Some(property), first, second });
        }
        let class = |state: &Self, path: &str| {
            json!(state.0.iter().find(|holder| holder.path == path).map(|holder| &holder.class))
        };
        let only_in_second = second.filter(|holder| class(self, &holder.path).is_null());
        let node = only_in_second.or(first).or(second)?.path.clone();
        Some(Difference {
            first: class(self, &node),
            second: class(other, &node),
            node,
            property: None,
        })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { node, property, first, second } = self;
        match property {
            Some(property) => write!(f, "{node}:{property} was {first}, and then {second}"),
            None if second.is_null() => write!(f, "{node} was only there the first time"),
            None if first.is_null() => write!(f, "{node} was only there the second time"),
            None if first == second => write!(f, "{node} had another place among its siblings"),
            None => write!(f, "{node} was a {first}, and then a {second}"),
        }
    }
}
