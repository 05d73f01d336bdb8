//! Reading a user's value where a resource or a node is expected.

use gdpilot_engine::{Object, Variant, args};
use serde_json::{Map, Value};

use super::Expected;
use super::read::CONTENT_KEYS;
use crate::codes::INVALID_VALUE;
use crate::error::{Error, Result};
use crate::live::{LiveTree, Place};

impl LiveTree<'_> {
    /// A reference by its path, or a new resource by its class.
    pub(super) fn read_object(
        &mut self,
        object: &Map<String, Value>,
        classes: &[String],
        wrong: impl Fn(&str) -> Error,
    ) -> Result<Variant> {
        let path = CONTENT_KEYS.iter().find_map(|key| object.get(*key)?.as_str());
        let path = path.filter(|path| !path.is_empty());
        let is_read = |key: &str| {
            matches!(key, "type" | "class")
                || CONTENT_KEYS.contains(&key)
                || key == "properties" && path.is_none()
        };
        if let Some(key) = object.keys().find(|key| !is_read(key)) {
            return Err(wrong(&match path {
                Some(_) => {
                    format!("a reference cannot set {key:?}; edit its file with resource_write")
                }
                None => format!("{key:?} belongs inside `properties`"),
            }));
        }
        if let Some(path) = path {
            return self.read_reference(path, classes, wrong);
        }
        let class = object.get("class").and_then(Value::as_str);
        let class = class.ok_or_else(|| wrong("it needs a `path` or a `class`"))?;
        let resource = self.new_resource(class, object.get("properties"))?;
        self.require_class(resource, classes, wrong)
    }

    /// A resource by its path or uid, or a node by its path.
    pub(super) fn read_reference(
        &mut self,
        text: &str,
        classes: &[String],
        wrong: impl Fn(&str) -> Error,
    ) -> Result<Variant> {
        let mut wants_node = classes.is_empty();
        for class in classes {
            wants_node |= self.lineage(class)?.iter().any(|base| base == "Node");
        }
        let object = match text.contains("://") || !wants_node {
            true => self.load_resource(text)?,
            false => self.node(text)?.object,
        };
        self.require_class(object, classes, wrong)
    }

    /// Godot saves a reference to a node only where a node is declared, and elsewhere a copy of it.
    pub fn require_savable(&mut self, value: &Variant, expected: &Expected) -> Result<()> {
        match (value, expected) {
            (Variant::Array(items), _) => {
                let item = if let Expected::Array(item) = expected { item } else { &Expected::Any };
                items.iter().try_for_each(|value| self.require_savable(value, item))
            }
            (Variant::Dictionary(entries), _) => entries.iter().try_for_each(|(key, value)| {
                let [key_type, value_type] = expected.entry();
                self.require_savable(key, key_type)?;
                self.require_savable(value, value_type)
            }),
            (Variant::Object(object), Expected::Any)
                if !matches!(self.place, Place::Game)
                    && self.engine.call(*object, "is_class", args!["Node"])?.to()? =>
            {
                Err(Error::new(INVALID_VALUE, "Godot would save a copy of the node here.")
                    .suggest("Give a NodePath, or use an export whose type is a node class."))
            }
            _ => Ok(()),
        }
    }

    fn require_class(
        &mut self,
        object: Object,
        classes: &[String],
        wrong: impl Fn(&str) -> Error,
    ) -> Result<Variant> {
        let lineage = self.lineage_of(object)?;
        if classes.is_empty() || classes.iter().any(|class| lineage.contains(class)) {
            return Ok(object.into());
        }
        Err(wrong(&format!("that is a {}", lineage[0])))
    }
}
