//! Giving a new node its properties without listing them, which is most of what a write costs.
//!
//! This decides nothing. At the first surprise it gives up, and `set_properties` starts over on
//! another node, to succeed or to say why not.

use gdpilot_engine::{Call, Object, Type, args};
use serde_json::{Map, Value};

use super::LiveTree;
use crate::error::Result;
use crate::values::{Declaration, Expected, is_close};

/// A property of an engine class, with the value that it is to get.
pub struct Plain<'a> {
    name: &'a str,
    value: &'a Value,
    expected: Expected,
    /// Otherwise it is saved by changing another, as a `Node3D`'s position is.
    is_stored: bool,
}

impl LiveTree<'_> {
    /// `None` unless the class declares them all, and none needs more than setting.
    pub fn plain_properties<'a>(
        &mut self,
        class: &str,
        properties: &'a Map<String, Value>,
    ) -> Result<Option<Vec<Plain<'a>>>> {
        if !self.is_engine_class(class)? {
            return Ok(None);
        }
        let mut plain = Vec::new();
        for (name, value) in properties {
            let entry = self.engine.class_declaration(class, name)?;
            let declared = entry.map(Declaration::new).transpose()?.flatten();
            let Some(Declaration { expected, usage }) = declared else { return Ok(None) };
            let is_stored = usage & Declaration::STORAGE != 0;
            let is_plain = match expected {
                Expected::Any | Expected::Array(_) | Expected::Dictionary(_) => false,
                Expected::Plain(Type::NodePath) => false,
                Expected::Plain(kind) => is_stored || kind.components().is_some(),
                _ => is_stored && !super::properties::FIRST.contains(&name.as_str()),
            };
            if !is_plain {
                return Ok(None);
            }
            plain.push(Plain { name, value, expected, is_stored });
        }
        Ok(Some(plain))
    }

    /// Whether the node took each value as given, and a save will keep it.
    pub fn set_plainly(&mut self, node: Object, properties: Vec<Plain>) -> Result<bool> {
        let mut to_be_stored = Vec::new();
        for Plain { name, value, expected, is_stored } in properties {
            let read = self.read_value(value, &expected);
            let wanted = match read.and_then(|it| self.require_savable(&it, &expected).map(|()| it))
            {
                Err(_) if self.engine.is_alive() => return Ok(false),
                read => read?,
            };
            let before = (!is_stored).then(|| self.stored(node)).transpose()?;
            let get = || Call::new(node, "get", args![name]);
            let set = Call::new(node, "set", args![name, wanted.clone()]);
            let mark = self.engine.log().last_id();
            let [old, _, new] = self.engine.call_each([get(), set, get()])?;
            if !is_close(&new, &wanted) {
                return Ok(false);
            }
            self.warn_of_complaint(name, self.first_error_since(mark));
            match before {
                _ if new == old => {}
                Some(before) if before == self.stored(node)? => return Ok(false),
                Some(_) => {}
                None => to_be_stored.push(name),
            }
        }
        self.are_packed(node, &to_be_stored)
    }

    fn are_packed(&mut self, node: Object, properties: &[&str]) -> Result<bool> {
        if properties.is_empty() {
            return Ok(true);
        }
        let names: Vec<String> = self.packed_alone(node)?.field("names").unwrap_or_default();
        // The first is the node's own.
        Ok(properties.iter().all(|property| names.iter().skip(1).any(|name| name == property)))
    }
}
