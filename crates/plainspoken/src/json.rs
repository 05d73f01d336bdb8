//! Forgiving JSON input, and value types with a fixed wire form.

use std::borrow::Cow;
use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{Error, Object, Result, codes};

/// The same limit as `serde_json`'s.
const MAX_NESTING: usize = 128;

/// Parses JSON as people and agents write it: comments, trailing commas, bare keys, single quotes
/// and a byte-order mark are accepted. Nesting is limited to 128 levels.
///
/// ```
/// let value = plainspoken::parse_json("{ tags: ['a', 'b',], /* later */ }")?;
/// assert_eq!(value, serde_json::json!({ "tags": ["a", "b"] }));
/// # Ok::<(), plainspoken::Error>(())
/// ```
pub fn parse_json(text: &str) -> Result<Value> {
    serde_json::from_str(text).or_else(|_| match json5::from_str(text) {
        Ok(Relaxed(value)) => Ok(value),
        Err(cause) => Err(Error::new(codes::INVALID_JSON, format!("The JSON is broken: {cause}."))
            .suggest("Check the quotes and brackets; in a shell, put the JSON in single quotes.")),
    })
}

struct Relaxed(Value);

impl<'de> Deserialize<'de> for Relaxed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Bounded { depth: 0 }.deserialize(deserializer).map(Self)
    }
}

/// Builds a value from JSON5. `Value`'s own visitor would overflow the stack on deep input, and
/// turn `NaN` into null.
#[derive(Clone, Copy)]
struct Bounded {
    depth: usize,
}

impl Bounded {
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_NESTING {
            return Err(E::custom(format!("nested more than {MAX_NESTING} levels deep")));
        }
        Ok(Self { depth: self.depth + 1 })
    }
}

impl<'de> DeserializeSeed<'de> for Bounded {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Bounded {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Value, E> {
        let number = serde_json::Number::from_f64(value);
        number.map(Value::Number).ok_or_else(|| E::custom("a number must be finite"))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        std::iter::from_fn(|| items.next_element_seed(inner).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut object = Object::new();
        while let Some(key) = entries.next_key()? {
            object.insert(key, entries.next_value_seed(inner)?);
        }
        Ok(object.into())
    }
}

/// An argument that takes any JSON and is never coerced.
///
/// MCP clients refuse untyped properties, so they are told that it is a string. From a CLI flag it
/// is the text as typed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AnyValue(pub Value);

impl JsonSchema for AnyValue {
    fn schema_name() -> Cow<'static, str> {
        "AnyValue".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({})
    }
}

/// Bytes in a command's output, as base64.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Binary {
    r#type: &'static str,
    encoding: &'static str,
    value: String,
    size_bytes: usize,
    content_type: String,
}

impl Binary {
    /// Encodes `bytes` of a media type such as `image/png`.
    pub fn new(bytes: &[u8], content_type: impl Into<String>) -> Self {
        Self {
            r#type: "binary",
            encoding: "base64",
            value: BASE64_STANDARD.encode(bytes),
            size_bytes: bytes.len(),
            content_type: content_type.into(),
        }
    }
}

/// For side notes such as context, where a value with no JSON form must not hide the main news.
pub(crate) fn to_value(value: impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_else(|cause| format!("(not JSON: {cause})").into())
}

/// JSON on one line. `Value`'s `Display` gives the same, through a slower writer.
pub(crate) fn to_line(value: &Value) -> String {
    serde_json::to_string(value).expect("a value has a JSON form")
}

/// A stable 32-digit hash.
pub(crate) fn digest(text: &str) -> String {
    uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, text.as_bytes()).simple().to_string()
}
