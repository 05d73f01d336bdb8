//! Reading a user's value by the type that its place declares.

use gdpilot_engine::{Type, Variant, args};
use serde_json::{Map, Value};

use super::shapes::{read_float, read_math};
use super::show::ABRIDGED;
use super::{Expected, literal, names};
use crate::codes::INVALID_VALUE;
use crate::error::{Error, Result};
use crate::live::LiveTree;

const SHOWN_BYTES: usize = 120;
/// Where a tagged value may keep its content.
pub(super) const CONTENT_KEYS: [&str; 4] = ["value", "values", "path", "id"];

impl LiveTree<'_> {
    /// Reads tagged JSON, plain JSON, or either of them or a Godot literal as text.
    pub fn read_value(&mut self, value: &Value, expected: &Expected) -> Result<Variant> {
        // Flags and some MCP clients can only send text, so here it may be anything.
        let parsed = value.as_str().filter(|_| *expected == Expected::Any).and_then(literal::parse);
        self.read(parsed.as_ref().unwrap_or(value), expected)
    }

    fn read(&mut self, value: &Value, expected: &Expected) -> Result<Variant> {
        let wrong = |why: &str| mismatch(value, expected, why);
        match (value, expected) {
            (Value::Object(object), _) if object.get("type").is_some_and(Value::is_string) => {
                self.read_tagged(object, expected, wrong)
            }
            (Value::String(text), _) => self.read_text(text, expected, wrong),
            (Value::Null, Expected::Any | Expected::Object(_)) => Ok(Variant::Nil),
            (Value::Bool(flag), Expected::Any | Expected::Plain(Type::Bool)) => Ok((*flag).into()),
            (Value::Number(number), Expected::Any) => Ok(number
                .as_i64()
                .map_or_else(|| number.as_f64().unwrap_or_default().into(), Variant::Int)),
            (Value::Number(_), Expected::Plain(Type::Float)) => {
                read_float(value).map(Variant::Float).ok_or_else(|| wrong(""))
            }
            (Value::Number(_), Expected::Plain(Type::Int) | Expected::Flags(_)) => {
                whole(value).map(Variant::Int).ok_or_else(|| wrong("it takes a whole number"))
            }
            (Value::Number(_), Expected::Plain(Type::Rid)) => {
                value.as_u64().map(Variant::Rid).ok_or_else(|| wrong(""))
            }
            (Value::Number(_), Expected::Enum(values)) => {
                let known = whole(value).filter(|n| values.iter().any(|(_, known)| known == n));
                known.map(Variant::Int).ok_or_else(|| wrong(""))
            }
            (Value::Number(_) | Value::Bool(_), Expected::Plain(Type::String)) => {
                Err(wrong("put it in quotes to make it text"))
            }
            (Value::Array(items), Expected::Flags(flags)) => {
                let names: Option<Vec<_>> = items.iter().map(Value::as_str).collect();
                names::flags(flags, names.ok_or_else(|| wrong("a list holds names"))?, wrong)
            }
            (Value::Array(items), Expected::Any) => Ok(self.read_items(items, expected)?.into()),
            (Value::Array(items), Expected::Array(item)) => {
                Ok(self.read_items(items, item)?.into())
            }
            (Value::Object(object), Expected::Any | Expected::Dictionary(_)) => {
                let entries: Vec<_> = object.iter().map(|(k, v)| (k.as_str().into(), v)).collect();
                self.read_entries(&entries, expected)
            }
            (_, Expected::Plain(kind)) if kind.components().is_some() => {
                read_math(*kind, value).map_err(|why| wrong(&why))
            }
            (Value::Array(items), Expected::Plain(kind)) if kind.element().is_some() => {
                self.read_packed(*kind, items)
            }
            (Value::Array(_), Expected::Plain(Type::Int)) => {
                Err(wrong("for a list of layers, give {\"type\": \"LayerMask\", \"layers\": […]}"))
            }
            (_, Expected::Object(_)) => Err(wrong(
                "give a res:// path, a node's path, null, or {\"type\": \"NewResource\", \"class\": …}",
            )),
            _ => Err(wrong("")),
        }
    }

    fn read_text(
        &mut self,
        text: &str,
        expected: &Expected,
        wrong: impl Fn(&str) -> Error,
    ) -> Result<Variant> {
        let parsed = || literal::parse(text).filter(|parsed| !parsed.is_string());
        match expected {
            Expected::Any | Expected::Plain(Type::String) => return Ok(text.into()),
            Expected::Plain(Type::StringName) if !text.starts_with("&\"") => {
                return Ok(Variant::StringName(text.into()));
            }
            Expected::Plain(Type::NodePath) if !text.starts_with("NodePath(") => {
                return Ok(Variant::node_path(text));
            }
            Expected::Plain(Type::Color)
                if let color @ Variant::Math(..) = self.engine.color(text)? =>
            {
                return Ok(color);
            }
            Expected::Plain(Type::Float) if let Ok(number) = text.trim().parse::<f64>() => {
                return Ok(number.into());
            }
            Expected::Enum(values) if let Some(value) = names::enum_value(values, text) => {
                return Ok(value.into());
            }
            Expected::Flags(flags) if parsed().is_none() => {
                return names::flags(flags, text.split('|'), wrong);
            }
            Expected::Object(classes) if parsed().is_none() => {
                return self.read_reference(text, classes, wrong);
            }
            _ => {}
        }
        self.read(&parsed().ok_or_else(|| wrong(""))?, expected)
    }

    fn read_tagged(
        &mut self,
        object: &Map<String, Value>,
        expected: &Expected,
        wrong: impl Fn(&str) -> Error,
    ) -> Result<Variant> {
        let tag = object["type"].as_str().unwrap_or_default();
        if object.contains_key(ABRIDGED) {
            return Err(wrong("its properties were left out when it was read, and would be lost"));
        }
        let content = CONTENT_KEYS.iter().find_map(|key| object.get(*key));
        let kind = match tag {
            "Resource" | "ResourceRef" | "NewResource" | "Node" => Type::Object,
            "LayerMask" => Type::Int,
            _ => Type::from_name(tag).ok_or_else(|| {
                let mut tags: Vec<_> = Type::ALL.iter().map(|kind| kind.name()).collect();
                tags.extend(["Resource", "NewResource", "LayerMask"]);
                let advice = "A dictionary with its own \"type\" key is written \
                    {\"type\": \"Dictionary\", \"entries\": [{\"key\": …, \"value\": …}]}.";
                Error::new(INVALID_VALUE, format!("{tag:?} is not a type."))
                    .suggest_nearest(tag, &tags, advice)
            })?,
        };
        let own = Expected::of(kind);
        let target = if *expected == Expected::Any { &own } else { expected };
        if !converts(kind, target) {
            return Err(wrong(""));
        }
        match (tag, target) {
            ("LayerMask", _) => self.read_layer_mask(object),
            (_, Expected::Object(classes)) => self.read_object(object, classes, wrong),
            (_, Expected::Dictionary(_))
                if let Some(Value::Array(entries)) = object.get("entries") =>
            {
                let entries =
                    entries.iter().map(|e| Some((e.get("key")?.clone(), e.get("value")?)));
                let entries: Option<Vec<_>> = entries.collect();
                self.read_entries(
                    &entries.ok_or_else(|| wrong("each entry needs a `key` and a `value`"))?,
                    target,
                )
            }
            (_, Expected::Plain(kind)) if kind.components().is_some() => {
                read_math(*kind, content.unwrap_or(&object.clone().into()))
                    .map_err(|why| wrong(&why))
            }
            ("Callable" | "Signal", _) => {
                Err(wrong("only code can make one; use signal_manage to connect"))
            }
            ("RID", _) if content.is_none_or(Value::is_null) => Ok(Variant::Rid(0)),
            _ => self.read(content.ok_or_else(|| wrong("it needs a `value`"))?, target),
        }
    }

    fn read_items(&mut self, items: &[Value], item: &Expected) -> Result<Vec<Variant>> {
        let read = |(n, value)| self.read(value, item).map_err(|e| e.at(format!("Item {n}")));
        items.iter().enumerate().map(read).collect()
    }

    fn read_entries(
        &mut self,
        entries: &[(Value, &Value)],
        expected: &Expected,
    ) -> Result<Variant> {
        let [key_type, value_type] = expected.entry();
        let mut read = Vec::new();
        for (key, value) in entries {
            let at = |error: Error| error.at(format!("Key {key}"));
            read.push((
                self.read(key, key_type).map_err(at)?,
                self.read(value, value_type).map_err(at)?,
            ));
        }
        Ok(Variant::Dictionary(read))
    }

    fn read_packed(&mut self, kind: Type, items: &[Value]) -> Result<Variant> {
        let read = self.read_items(items, &Expected::of(kind.element().unwrap_or(Type::Nil)))?;
        let range: std::ops::RangeInclusive<i64> = match kind {
            Type::PackedByteArray => 0..=255,
            Type::PackedInt32Array => i32::MIN.into()..=i32::MAX.into(),
            _ => return Ok(Variant::Packed(kind, read)),
        };
        let numbers: Vec<i64> = Variant::Array(read.clone()).to()?;
        if let Some(number) = numbers.iter().find(|number| !range.contains(number)) {
            return Err(Error::new(
                INVALID_VALUE,
                format!("{number} does not fit a {}.", kind.name()),
            ));
        }
        Ok(match kind {
            Type::PackedByteArray => Variant::Bytes(numbers.into_iter().map(|n| n as u8).collect()),
            _ => Variant::Packed(kind, read),
        })
    }

    fn read_layer_mask(&mut self, object: &Map<String, Value>) -> Result<Variant> {
        let category = object.get("category").and_then(Value::as_str).unwrap_or("2d_physics");
        let invalid = |message: String| Error::new(INVALID_VALUE, message);
        let layers = object.get("layers").and_then(Value::as_array);
        let layers =
            layers.ok_or_else(|| invalid("A LayerMask needs a list of `layers`.".into()))?;
        let settings = (1..=32).map(|layer| {
            let setting = format!("layer_names/{category}/layer_{layer}");
            gdpilot_engine::Call::new("ProjectSettings", "get_setting", args![setting, ""])
        });
        let names: Vec<String> = Variant::Array(self.engine.call_all(settings)?).to()?;
        let mut mask = 0_i64;
        for layer in layers {
            let name = layer.as_str().filter(|name| !name.is_empty());
            let named = name.and_then(|name| {
                names.iter().position(|n| n.to_lowercase() == name.to_lowercase())
            });
            let numbered = || whole(layer).filter(|n| (1..=32).contains(n)).map(|n| n as usize - 1);
            mask |= 1
                << named.or_else(numbered).ok_or_else(|| {
                    invalid(format!("{layer} is not a {category} layer.")).suggest_nearest(
                        name.unwrap_or_default(),
                        &names,
                        "Give a number from 1 to 32, or a layer's name.",
                    )
                })?;
        }
        Ok(mask.into())
    }
}

/// Whether a value tagged as `kind` can fill the place with nothing lost, given the right numbers.
fn converts(kind: Type, target: &Expected) -> bool {
    let family = |kind: Type| match kind {
        Type::Int => Type::Float,
        Type::Vector2i => Type::Vector2,
        Type::Vector3i => Type::Vector3,
        Type::Vector4i => Type::Vector4,
        Type::Rect2i => Type::Rect2,
        Type::StringName | Type::NodePath => Type::String,
        _ if kind.element().is_some() => Type::Array,
        _ => kind,
    };
    family(kind)
        == family(match target {
            Expected::Any => kind,
            Expected::Plain(kind) => *kind,
            Expected::Enum(_) | Expected::Flags(_) => Type::Int,
            Expected::Object(_) => Type::Object,
            Expected::Array(_) => Type::Array,
            Expected::Dictionary(_) => Type::Dictionary,
        })
}

fn whole(value: &Value) -> Option<i64> {
    const EXACT_IN_A_FLOAT: f64 = (1_u64 << 53) as f64;
    let exact = |number: &f64| number.fract() == 0.0 && number.abs() <= EXACT_IN_A_FLOAT;
    value.as_i64().or_else(|| read_float(value).filter(exact).map(|number| number as i64))
}

fn mismatch(value: &Value, expected: &Expected, why: &str) -> Error {
    let given = value.to_string();
    let shown = &given[..given.floor_char_boundary(SHOWN_BYTES)];
    let rest = if shown.len() < given.len() { "…" } else { "" };
    let why = if why.is_empty() { String::new() } else { format!(": {why}") };
    Error::new(INVALID_VALUE, format!("Expected {expected}, not {shown}{rest}{why}."))
        .context("expected", expected.to_string())
        .suggest("Give JSON, tagged JSON or a Godot literal of that type.")
}
