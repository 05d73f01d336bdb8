//! What a property accepts, from its entry in the engine's property list.

use std::fmt;

use gdpilot_engine::{Type, Variant};

use crate::error::Result;

const HINT_ENUM: i64 = 2;
const HINT_FLAGS: i64 = 6;
const HINT_RESOURCE_TYPE: i64 = 17;
const HINT_TYPE_STRING: i64 = 23;
const HINT_ARRAY_TYPE: i64 = 31;
const HINT_NODE_TYPE: i64 = 34;
const HINT_DICTIONARY_TYPE: i64 = 38;

#[derive(Clone, Debug, PartialEq)]
pub enum Expected {
    Any,
    Plain(Type),
    /// An int that has names for its values.
    Enum(Vec<(String, i64)>),
    /// An int that has names for its bits.
    Flags(Vec<(String, i64)>),
    /// An object of one of these classes; with none, any object.
    Object(Vec<String>),
    Array(Box<Expected>),
    Dictionary(Box<[Expected; 2]>),
}

pub struct Declaration {
    pub expected: Expected,
    pub usage: i64,
}

impl Declaration {
    pub const STORAGE: i64 = 1 << 1;
    pub const EDITOR: i64 = 1 << 2;
    pub const SCRIPT_VARIABLE: i64 = 1 << 12;
    /// Groups, categories and subgroups are listed like properties.
    const HEADING: i64 = 0b111 << 6;

    /// `None` for a heading.
    pub fn new(entry: &Variant) -> Result<Option<Self>> {
        let (kind, usage): (i64, i64) = (entry.field("type")?, entry.field("usage")?);
        let (hint, class): (String, String) =
            (entry.field("hint_string")?, entry.field("class_name")?);
        let expected = match Expected::new(kind, entry.field("hint")?, &hint) {
            Expected::Object(classes) if classes.is_empty() => Expected::classes(&class),
            expected => expected,
        };
        Ok((usage & Self::HEADING == 0).then_some(Self { expected, usage }))
    }
}

/// The type of a property or argument in one of the engine's lists, as GDScript spells it.
pub fn type_name(entry: &Variant) -> Result<String> {
    Ok(match Declaration::new(entry)?.map_or(Expected::Any, |declared| declared.expected) {
        Expected::Enum(_) | Expected::Flags(_) => Type::Int.name().to_owned(),
        other => other.to_string(),
    })
}

/// The list that a dictionary has under this key.
pub fn items<'a>(entry: &'a Variant, key: &str) -> &'a [Variant] {
    let Variant::Dictionary(fields) = entry else { return &[] };
    match fields.iter().find(|(name, _)| name.as_str() == Some(key)) {
        Some((_, Variant::Array(items))) => items,
        _ => &[],
    }
}

impl Expected {
    pub fn of(kind: Type) -> Self {
        match kind {
            Type::Nil => Self::Any,
            Type::Object => Self::Object(Vec::new()),
            Type::Array => Self::Array(Box::new(Self::Any)),
            Type::Dictionary => Self::Dictionary(Box::new([Self::Any, Self::Any])),
            plain => Self::Plain(plain),
        }
    }

    /// What a dictionary here takes as keys, and as values.
    pub fn entry(&self) -> &[Self; 2] {
        match self {
            Self::Dictionary(pair) => pair,
            _ => &[Self::Any, Self::Any],
        }
    }

    fn new(kind: i64, hint: i64, text: &str) -> Self {
        let pair = |part: fn(&str) -> Self| {
            let (key, value) = text.split_once(';').unwrap_or((text, ""));
            Self::Dictionary(Box::new([part(key), part(value)]))
        };
        match (Type::from_id(kind).unwrap_or(Type::Nil), hint) {
            (Type::Int, HINT_ENUM) if !text.is_empty() => Self::Enum(enum_values(text)),
            (Type::Int, HINT_FLAGS) if !text.is_empty() => Self::Flags(flag_values(text)),
            (Type::Object, HINT_RESOURCE_TYPE | HINT_NODE_TYPE) => Self::classes(text),
            (Type::Array, HINT_TYPE_STRING) => Self::Array(Box::new(Self::encoded(text))),
            (Type::Array, HINT_ARRAY_TYPE) => Self::Array(Box::new(Self::named(text))),
            (Type::Dictionary, HINT_TYPE_STRING) => pair(Self::encoded),
            (Type::Dictionary, HINT_DICTIONARY_TYPE) => pair(Self::named),
            (kind, _) => Self::of(kind),
        }
    }

    /// An element type spelt `type/hint:hint_string`.
    fn encoded(text: &str) -> Self {
        let (numbers, rest) = text.split_once(':').unwrap_or((text, ""));
        let (kind, hint) = numbers.split_once('/').unwrap_or((numbers, "0"));
        Self::new(kind.parse().unwrap_or(0), hint.parse().unwrap_or(0), rest)
    }

    /// An element type spelt as in GDScript.
    fn named(name: &str) -> Self {
        match Type::from_name(name) {
            Some(kind) => Self::of(kind),
            None if name.contains([':', '/']) => Self::encoded(name),
            // A dot marks an enum.
            None if matches!(name, "" | "Variant") || name.contains('.') => Self::Any,
            None => Self::classes(name),
        }
    }

    /// A leading dash marks a class that the editor's picker leaves out.
    fn classes(list: &str) -> Self {
        let names = list.split(',').map(str::trim).filter(|n| !n.is_empty() && !n.starts_with('-'));
        Self::Object(names.map(str::to_owned).collect())
    }
}

/// Reads `Idle,Walk,Run:10,Fly`.
fn enum_values(text: &str) -> Vec<(String, i64)> {
    let mut next = 0_i64;
    let values = text.split(',').map(|item| {
        let (name, value) = numbered(item).unwrap_or((item, next));
        next = value.wrapping_add(1);
        (name.trim().to_owned(), value)
    });
    values.collect()
}

/// Reads `Fire,Water,Both:3`. A name with no number has the bit of its place in the list.
fn flag_values(text: &str) -> Vec<(String, i64)> {
    let values = text.split(',').zip(0..).filter_map(|(item, place)| {
        let (name, value) = numbered(item).or(1_i64.checked_shl(place).map(|bit| (item, bit)))?;
        Some((name.trim().to_owned(), value))
    });
    values.filter(|(name, _)| !name.is_empty()).collect()
}

fn numbered(item: &str) -> Option<(&str, i64)> {
    item.rsplit_once(':').and_then(|(name, n)| Some((name, n.trim().parse().ok()?)))
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("Variant"),
            Self::Plain(kind) => f.write_str(kind.name()),
            Self::Enum(values) | Self::Flags(values) => {
                let names: Vec<_> =
                    values.iter().map(|(name, n)| format!("{name} = {n}")).collect();
                let joint = if matches!(self, Self::Flags(_)) { " | " } else { ", " };
                write!(f, "int ({})", names.join(joint))
            }
            Self::Object(classes) if classes.is_empty() => f.write_str("Object"),
            Self::Object(classes) => f.write_str(&classes.join(" or ")),
            Self::Array(item) if **item == Self::Any => f.write_str("Array"),
            Self::Array(item) => write!(f, "Array[{item}]"),
            Self::Dictionary(pair) if **pair == [Self::Any, Self::Any] => f.write_str("Dictionary"),
            Self::Dictionary(pair) => write!(f, "Dictionary[{}, {}]", pair[0], pair[1]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hints_are_read_as_the_engine_writes_them() {
        for (kind, hint, text, shown) in [
            (2, HINT_ENUM, "Idle,Run:10,Fly", "int (Idle = 0, Run = 10, Fly = 11)"),
            (2, HINT_FLAGS, "Fire,Both:3,,Air", "int (Fire = 1 | Both = 3 | Air = 8)"),
            (24, HINT_RESOURCE_TYPE, "Texture2D,-AtlasTexture", "Texture2D"),
            (28, HINT_TYPE_STRING, "24/17:Texture2D", "Array[Texture2D]"),
            (28, HINT_ARRAY_TYPE, "Vector2", "Array[Vector2]"),
            (27, HINT_TYPE_STRING, "4:;2:", "Dictionary[String, int]"),
            (27, HINT_DICTIONARY_TYPE, "int;Node", "Dictionary[int, Node]"),
        ] {
            assert_eq!(Expected::new(kind, hint, text).to_string(), shown);
        }
    }
}
