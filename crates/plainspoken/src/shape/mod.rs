//! The shape of a command's arguments: read once from its JSON Schema, then used to coerce and
//! check input and to describe it in flags, tools and documents.

mod check;
mod describe;
mod read;
mod typed;

use std::collections::HashMap;

use serde_json::Value;

pub(crate) use typed::Schema;
pub use typed::decode;

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Any,
    Boolean,
    Number {
        whole: bool,
        range: Range,
    },
    Text {
        length: Range,
        pattern: Option<String>,
    },
    Choice(Vec<Choice>),
    List {
        item: Box<Shape>,
        length: Range,
    },
    /// `rest` is the shape of keys other than `params`; without it they are refused.
    Object {
        params: Vec<Param>,
        rest: Option<Box<Shape>>,
    },
    Union(Vec<Shape>),
    /// A type that contains itself, by its key in [`Signature::definitions`].
    Recursive(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub value: String,
    pub description: String,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Range {
    pub min: Option<f64>,
    pub max: Option<f64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Param {
    pub name: String,
    pub description: String,
    pub required: bool,
    pub default: Option<Value>,
    pub shape: Shape,
}

/// Everything that one command takes.
#[derive(Clone, Debug)]
pub(crate) struct Signature {
    root: Shape,
    definitions: HashMap<String, Shape>,
    /// The top-level arguments; for an enum, those of all its variants.
    pub params: Vec<Param>,
}

impl Signature {
    pub fn param(&self, name: &str) -> Option<&Param> {
        self.params.iter().find(|param| param.name == name)
    }
}

impl Param {
    pub fn optional(name: &str, description: &str, shape: Shape) -> Self {
        let (name, description) = (name.to_owned(), description.to_owned());
        Self { name, description, required: false, default: None, shape }
    }
}

impl Shape {
    pub const TEXT: Self = Self::Text { length: Range { min: None, max: None }, pattern: None };
    pub const COUNT: Self =
        Self::Number { whole: true, range: Range { min: Some(0.0), max: None } };

    /// The properties of an object, or of a union of objects seen as one. A property of a union
    /// is required only if every variant requires it.
    pub fn merged_params(&self) -> Option<Vec<Param>> {
        let variants = match self {
            Self::Object { params, .. } => return Some(params.clone()),
            Self::Union(variants) => variants,
            _ => return None,
        };
        let variants: Vec<_> = variants.iter().map(Self::merged_params).collect::<Option<_>>()?;
        let mut merged: Vec<Param> = Vec::new();
        for param in variants.iter().flatten() {
            if let Some(known) = merged.iter_mut().find(|known| known.name == param.name) {
                known.shape.widen(&param.shape);
                continue;
            }
            let requires = |other: &Param| other.name == param.name && other.required;
            let required = variants.iter().all(|params| params.iter().any(requires));
            merged.push(Param { required, ..param.clone() });
        }
        Some(merged)
    }

    /// Makes this shape describe `other` too.
    fn widen(&mut self, other: &Self) {
        if let (Self::Choice(known), Self::Choice(more)) = (&mut *self, other) {
            for choice in more {
                if known.iter().all(|known| known.value != choice.value) {
                    known.push(choice.clone());
                }
            }
        } else if self.json_type() != other.json_type() {
            *self = Self::Any;
        }
    }
}
