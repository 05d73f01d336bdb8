//! The parameters that a method or a signal declares.

use gdpilot_engine::{Call, Object, Variant, args};

use super::{LiveTree, Node};
use crate::codes::INVALID_PARAMS;
use crate::error::{Error, Result};
use crate::values::{Declaration, Expected};

const TAKES_ANY_NUMBER: i64 = 16;

pub struct Signature {
    pub name: String,
    pub parameters: Vec<(String, Expected)>,
    pub required: usize,
    takes_more: bool,
}

impl LiveTree<'_> {
    pub fn method_signature(&mut self, object: Object, name: &str) -> Result<Option<Signature>> {
        let [class, script] = self.engine.call_each([
            Call::new(object, "get_class", args![]),
            Call::new(object, "get_script", args![]),
        ])?;
        let class: String = class.to()?;
        // With the engine's hundreds of methods, a list takes milliseconds to make.
        match script.to::<Option<Object>>()? {
            Some(script)
                if !self.engine.class_fact("class_has_method", &[&class, name])?.to()? =>
            {
                self.signature(script, "get_script_method_list", name)
            }
            _ => self.signature(object, "get_method_list", name),
        }
    }

    /// The name and type of each.
    pub fn signal_parameters(
        &mut self,
        node: &Node,
        name: &str,
    ) -> Result<Vec<(String, Expected)>> {
        self.require_signal(node, name)?;
        let signal = self.signature(node.object, "get_signal_list", name)?;
        Ok(signal.map(|signal| signal.parameters).unwrap_or_default())
    }

    fn signature(&mut self, object: Object, list: &str, name: &str) -> Result<Option<Signature>> {
        match self.engine.entry(object, list, name)? {
            Variant::Nil => Ok(None),
            entry => Signature::new(&entry).map(Some),
        }
    }
}

impl Signature {
    fn new(entry: &Variant) -> Result<Self> {
        let list = |key| entry.entry(key)?.into_items();
        let mut parameters = Vec::new();
        for parameter in list("args")? {
            let expected = Declaration::new(&parameter)?.map_or(Expected::Any, |d| d.expected);
            parameters.push((parameter.field("name")?, expected));
        }
        Ok(Self {
            name: entry.field("name")?,
            required: parameters.len().saturating_sub(list("default_args")?.len()),
            takes_more: entry.field::<i64>("flags")? & TAKES_ANY_NUMBER != 0,
            parameters,
        })
    }

    pub fn takes(&self, count: usize) -> bool {
        count >= self.required && (count <= self.parameters.len() || self.takes_more)
    }

    pub fn expected_at(&self, index: usize) -> &Expected {
        self.parameters.get(index).map_or(&Expected::Any, |(_, expected)| expected)
    }

    pub(super) fn require_count(&self, count: usize) -> Result<()> {
        if self.takes(count) {
            return Ok(());
        }
        let parameters = self.parameters.iter().enumerate().map(|(index, (name, expected))| {
            format!("{name}{}: {expected}", if index < self.required { "" } else { "?" })
        });
        let signature = format!("{}({})", self.name, Vec::from_iter(parameters).join(", "));
        Err(Error::new(INVALID_PARAMS, format!("{signature} cannot take {count} arguments.")))
    }
}
