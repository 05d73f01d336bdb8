//! Following a property path through resources, arrays, dictionaries and vectors.

use gdpilot_engine::{Object, Type, Variant, args};

use super::{LiveTree, Place};
use crate::codes::PROPERTY_NOT_FOUND;
use crate::error::{Error, Result};
use crate::values::{Declaration, Expected};

/// Where a property path such as `material:albedo_color:r` ends.
pub(super) struct Slot<'p> {
    pub object: Object,
    pub property: &'p str,
    /// The property and any part of it: `albedo_color:r`, or `points:0`.
    pub indexed: &'p str,
    /// The property's usage, and the type of the part.
    pub declaration: Declaration,
    /// The way to a part that is an item: each array or dictionary, with the key into it.
    steps: Vec<(Type, Variant)>,
}

impl Slot<'_> {
    pub fn is_whole(&self) -> bool {
        self.indexed == self.property
    }

    pub fn is_item(&self) -> bool {
        !self.steps.is_empty()
    }

    /// An expression for what lies this many steps inside `whole`.
    fn descent(whole: &str, depth: usize) -> String {
        (0..depth).fold(whole.to_owned(), |outer, n| format!("{outer}[keys[{n}]]"))
    }

    fn inputs(&self, value: Variant) -> [(&'static str, Variant); 5] {
        let keys = Vec::from_iter(self.steps.iter().map(|(_, key)| key.clone()));
        [
            ("object", self.object.into()),
            ("name", self.property.into()),
            ("keys", keys.into()),
            ("value", value),
            ("held", Variant::Array(Vec::new())),
        ]
    }
}

impl LiveTree<'_> {
    /// As the engine itself follows a path, which is not into arrays.
    pub fn get_indexed(&mut self, object: Object, path: &str) -> Result<Variant> {
        // With the leading colon, a slash is part of the property's name.
        Ok(self.engine.call(object, "get_indexed", args![Variant::NodePath(format!(":{path}"))])?)
    }

    pub(super) fn held_in(&mut self, slot: &Slot) -> Result<Variant> {
        if !slot.is_item() {
            return self.get_indexed(slot.object, slot.indexed);
        }
        let item = Slot::descent("object.get(name)", slot.steps.len());
        Ok(self.engine.evaluate(&item, &slot.inputs(Variant::Nil))?)
    }

    pub(super) fn put(&mut self, slot: &Slot, value: Variant) -> Result<()> {
        if let Some((kind, _)) = slot.steps.first() {
            // In the engine, since the wire would lose the other items' types, and in a copy,
            // since other instances of the scene or script may have the same array.
            let deeply = if kind.element().is_some() { "" } else { "true" };
            let last = slot.steps.len() - 1;
            let formula = format!(
                "[held.append(object.get(name).duplicate({deeply})), {}.set(keys[{last}], value), object.set(name, held[0])]",
                Slot::descent("held[0]", last)
            );
            self.engine.evaluate(&formula, &slot.inputs(value))?;
        } else if !slot.is_whole() {
            let path = Variant::NodePath(format!(":{}", slot.indexed));
            self.engine.call(slot.object, "set_indexed", args![path, value])?;
        } else if slot.property == "script" && !matches!(self.place, Place::Game) {
            self.set_script(slot.object, value.to()?)?;
        } else if let (Some(name), Variant::Nil) = (slot.indexed.strip_prefix("metadata/"), &value)
        {
            // Setting it would leave the entry in place, with null in it.
            self.engine.call(slot.object, "remove_meta", args![name])?;
        } else {
            self.engine.set(slot.object, slot.property, value)?;
        }
        Ok(())
    }

    /// `enter` is given each object on the way, and may put another in its place.
    pub(super) fn slot<'p>(
        &mut self,
        object: Object,
        path: &'p str,
        mut enter: impl FnMut(&mut Self, &Slot, Object) -> Result<Object>,
    ) -> Result<Slot<'p>> {
        let mut rest = path;
        let mut slot = self.first_slot(object, rest)?;
        while let Some(further) = rest[slot.indexed.len()..].strip_prefix(':') {
            match self.held_in(&slot)? {
                Variant::Object(inner) => {
                    let inner = enter(self, &slot, inner)?;
                    (slot, rest) = (self.first_slot(inner, further)?, further);
                }
                Variant::Math(..) if !slot.is_item() => {
                    slot.indexed = rest;
                    slot.declaration.expected = match self.held_in(&slot)? {
                        Variant::Nil => return Err(self.no_such_property(slot.object, rest)?),
                        component => Expected::of(component.kind()),
                    };
                }
                whole => {
                    let part = first_part(further);
                    let (key, expected) = item(&slot, &whole, part)?;
                    slot.steps.push((whole.kind(), key));
                    slot.indexed = &rest[..slot.indexed.len() + 1 + part.len()];
                    slot.declaration.expected = expected;
                }
            }
        }
        Ok(slot)
    }

    fn first_slot<'p>(&mut self, object: Object, path: &'p str) -> Result<Slot<'p>> {
        let property = first_part(path);
        let declaration = self.declaration(object, property)?;
        Ok(Slot { object, property, indexed: property, declaration, steps: Vec::new() })
    }

    fn declaration(&mut self, object: Object, property: &str) -> Result<Declaration> {
        if property.starts_with("metadata/") {
            return Ok(Declaration { expected: Expected::Any, usage: Declaration::STORAGE });
        }
        let declaration = match self.engine.declaration(object, property)? {
            Variant::Nil => None,
            entry => Declaration::new(&entry)?,
        };
        declaration.map_or_else(|| Err(self.no_such_property(object, property)?), Ok)
    }

    pub(super) fn no_such_property(&mut self, object: Object, property: &str) -> Result<Error> {
        let mut names: Vec<String> = Vec::new();
        for entry in self.engine.call(object, "get_property_list", args![])?.into_items()? {
            if Declaration::new(&entry)?.is_some() {
                names.push(entry.field("name")?);
            }
        }
        let advice = match self.place {
            Place::Game => "List the properties with runtime_get_tree and include_properties.",
            _ => {
                "Of a script's variables, a scene holds only those marked @export, and only while the script compiles."
            }
        };
        let class = &self.lineage_of(object)?[0];
        Ok(Error::new(PROPERTY_NOT_FOUND, format!("{class} has no property {property:?}."))
            .suggest_nearest(property, &names, advice))
    }
}

fn first_part(path: &str) -> &str {
    path.split_once(':').map_or(path, |(first, _)| first)
}

/// The key that `part` stands for in `whole`, and what the item there accepts.
fn item(slot: &Slot, whole: &Variant, part: &str) -> Result<(Variant, Expected)> {
    let name = slot.indexed;
    let missing = |why: String| Error::new(PROPERTY_NOT_FOUND, format!("{name} {why}."));
    let to_add = format!("To add one, set {name} as a whole.");
    let position = |count: usize| {
        let at = part.parse::<usize>().ok().filter(|at| *at < count);
        let why = format!("has no item {part:?}: it holds {count}, numbered from 0");
        at.ok_or_else(|| missing(why).suggest(&to_add))
    };
    let (key, kind) = match whole {
        Variant::Array(items) | Variant::Packed(_, items) => {
            position(items.len()).map(|at| (Variant::Int(at as i64), items[at].kind()))?
        }
        Variant::Bytes(bytes) => (Variant::Int(position(bytes.len())? as i64), Type::Int),
        Variant::Dictionary(entries) => {
            let spelling = |key: &Variant| match key {
                Variant::Int(number) => Some(number.to_string()),
                _ => key.as_str().map(str::to_owned),
            };
            let found = entries.iter().find(|(key, _)| spelling(key).as_deref() == Some(part));
            found.map(|(key, value)| (key.clone(), value.kind())).ok_or_else(|| {
                let keys = Vec::from_iter(entries.iter().filter_map(|(key, _)| spelling(key)));
                missing(format!("has no key {part:?}")).suggest_nearest(part, &keys, &to_add)
            })?
        }
        other => {
            let why = format!("is {}, and has no part {part:?} here", other.kind().name());
            return Err(missing(why).suggest(format!("Use {name} as a whole.")));
        }
    };
    let declared = match &slot.declaration.expected {
        Expected::Array(item) => item,
        Expected::Dictionary(pair) => &pair[1],
        _ => &Expected::Any,
    };
    // JSON alone would make a vector into an array.
    let keeps_type = kind.components().is_some() || whole.kind().element().is_some();
    Ok((key, if keeps_type { Expected::of(kind) } else { declared.clone() }))
}
