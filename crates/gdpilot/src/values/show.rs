//! The engine's values as JSON that can be given back as input.

use gdpilot_engine::{Call, Object, Variant, args};
use serde_json::{Map, Value, json};

use super::Declaration;
use super::shapes::{show_float, show_math};
use crate::error::Result;
use crate::live::LiveTree;

/// How many levels of embedded resources a single value is shown with.
const EMBEDDED_LEVELS: u8 = 3;
/// Marks a resource that is shown without its properties, and so cannot be given back.
pub(super) const ABRIDGED: &str = "abridged";

impl LiveTree<'_> {
    /// With the properties of embedded resources.
    pub fn show_value(&mut self, value: &Variant) -> Result<Value> {
        self.show(value, EMBEDDED_LEVELS)
    }

    /// With resources by name only.
    pub fn show_briefly(&mut self, value: &Variant) -> Result<Value> {
        self.show(value, 0)
    }

    /// A dictionary of property values as an object, with resources by name only.
    pub fn show_properties(&mut self, properties: &Variant) -> Result<Map<String, Value>> {
        self.show_fields(properties, 0)
    }

    fn show_fields(&mut self, properties: &Variant, levels: u8) -> Result<Map<String, Value>> {
        let Variant::Dictionary(entries) = properties else { return Ok(Map::new()) };
        let fields = entries.iter().map(|(name, value)| {
            Ok((name.as_str().unwrap_or_default().to_owned(), self.show(value, levels)?))
        });
        fields.collect()
    }

    fn show(&mut self, value: &Variant, levels: u8) -> Result<Value> {
        to_json(value, &mut |object| self.show_object(object, levels))
    }

    fn show_object(&mut self, object: Object, levels: u8) -> Result<Value> {
        let [class, is_node, path] = self.engine.call_each([
            Call::new(object, "get_class", args![]),
            Call::new(object, "is_class", args!["Node"]),
            Call::new(object, "get", args!["resource_path"]),
        ])?;
        let class: String = class.to()?;
        if is_node.to()?
            && let Some(path) = self.path_of(object)?
        {
            return Ok(path.into());
        }
        Ok(match path.as_str() {
            None => json!({ "type": "Object", "class": class }),
            Some(path) if !path.is_empty() && !path.contains("::") => {
                json!({ "type": "Resource", "class": class, "path": path })
            }
            Some(_) if levels == 0 => json!({ "type": "Resource", "class": class, ABRIDGED: true }),
            Some(_) => {
                let stored = self.engine.values([object], Declaration::STORAGE, &[], true)?;
                let properties = self.show_fields(&stored[0], levels - 1)?;
                json!({ "type": "Resource", "class": class, "properties": properties })
            }
        })
    }
}

/// Whether a value is too long to show unless it is asked for by name.
pub fn is_bulk(shown: &Value) -> bool {
    fn size(value: &Value) -> usize {
        match value {
            Value::Array(items) => items.iter().map(size).sum(),
            Value::Object(fields) => fields.values().map(size).sum(),
            _ => 1,
        }
    }
    size(shown) > 256
}

/// For a message or a hash: objects are told apart only by `name`.
pub fn plain_json(value: &Variant, name: impl Fn(Object) -> Value) -> Value {
    to_json(value, &mut |object| Ok(name(object))).unwrap_or_default()
}

fn to_json(value: &Variant, object: &mut dyn FnMut(Object) -> Result<Value>) -> Result<Value> {
    let tag = value.kind().name();
    let mut list =
        |items: &[Variant]| items.iter().map(|v| to_json(v, object)).collect::<Result<Vec<_>>>();
    Ok(match value {
        Variant::Nil => Value::Null,
        Variant::Bool(flag) => json!(flag),
        Variant::Int(number) => json!(number),
        Variant::Float(number) => show_float(*number),
        Variant::String(text) | Variant::StringName(text) => json!(text),
        Variant::NodePath(path) => json!({ "type": tag, "path": path }),
        Variant::Math(kind, numbers) => show_math(*kind, numbers),
        Variant::Rid(id) => json!({ "type": tag, "id": id }),
        Variant::Callable => json!({ "type": tag }),
        Variant::Signal(_, name) => json!({ "type": tag, "name": name }),
        Variant::Array(items) => list(items)?.into(),
        Variant::Bytes(bytes) => json!({ "type": tag, "values": bytes }),
        Variant::Packed(_, items) => json!({ "type": tag, "values": list(items)? }),
        Variant::Object(id) => object(*id)?,
        Variant::Dictionary(entries) => {
            let is_field = |key: &Variant| matches!(key, Variant::String(name) | Variant::StringName(name) if name != "type");
            let shown = entries.iter().map(|(k, v)| Ok((to_json(k, object)?, to_json(v, object)?)));
            let shown = shown.collect::<Result<Vec<_>>>()?.into_iter();
            if entries.iter().all(|(key, _)| is_field(key)) {
                Value::Object(
                    shown.map(|(k, v)| (k.as_str().unwrap_or_default().into(), v)).collect(),
                )
            } else {
                let entries: Vec<_> = shown.map(|(k, v)| json!({ "key": k, "value": v })).collect();
                json!({ "type": tag, "entries": entries })
            }
        }
    })
}

/// Whether the engine kept what was written, as far as 32-bit floats and its own types allow.
pub fn is_close(a: &Variant, b: &Variant) -> bool {
    let near = |a: f64, b: f64| {
        a == b || a.is_nan() && b.is_nan() || (a - b).abs() <= 1e-5 * a.abs().min(b.abs()).max(1.0)
    };
    match (a, b) {
        (Variant::Float(a), Variant::Float(b)) => near(*a, *b),
        (Variant::Float(a), Variant::Int(b)) | (Variant::Int(b), Variant::Float(a)) => {
            near(*a, *b as f64)
        }
        (Variant::Math(_, a), Variant::Math(_, b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| near(*a, *b))
        }
        (Variant::Array(a) | Variant::Packed(_, a), Variant::Array(b) | Variant::Packed(_, b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_close(a, b))
        }
        (Variant::Dictionary(a), Variant::Dictionary(b)) => {
            let same = |(a, b): (&(Variant, Variant), &(Variant, Variant))| {
                is_close(&a.0, &b.0) && is_close(&a.1, &b.1)
            };
            a.len() == b.len() && a.iter().zip(b).all(same)
        }
        _ => a == b || a.as_str().is_some() && a.as_str() == b.as_str(),
    }
}
