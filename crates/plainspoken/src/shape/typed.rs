//! The only code that is made anew for each argument and output type. A program has hundreds of
//! those, so all that can be is left to functions that take no type.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, Result};

/// A JSON Schema, or the way to derive one when it is needed.
pub(crate) enum Schema {
    Given(Value),
    OfType { name: fn() -> Cow<'static, str>, derive: fn(&mut SchemaGenerator) -> schemars::Schema },
}

impl Schema {
    pub fn of<T: JsonSchema>() -> Self {
        Self::OfType { name: T::schema_name, derive: T::json_schema }
    }

    /// What may be deserialized.
    pub fn for_input(&self) -> Value {
        self.generate(SchemaSettings::draft07())
    }

    /// What is serialized.
    pub fn for_output(&self) -> Value {
        self.generate(SchemaSettings::draft07().for_serialize())
    }

    /// As `into_root_schema_for` does, which would be compiled for each type.
    fn generate(&self, mut settings: SchemaSettings) -> Value {
        let (name, derive) = match self {
            Self::Given(schema) => return schema.clone(),
            Self::OfType { name, derive } => (name, derive),
        };
        settings.inline_subschemas = true;
        let mut generator = settings.into_generator();
        let mut schema = derive(&mut generator);
        let root = schema.ensure_object();
        root.entry("title").or_insert(name().into());
        let definitions = generator.take_definitions(false);
        if !definitions.is_empty() {
            root.insert("definitions".into(), definitions.into());
        }
        generator.transforms_mut().for_each(|transform| transform.transform(&mut schema));
        schema.to_value()
    }
}

/// Deserializes checked arguments, naming the field if the type has objections of its own.
///
/// The process that a [forwarding](crate::Command::forwarding) command passes its arguments to
/// should read them with this, so that the program holds one copy of each type's deserializer.
#[inline(never)]
pub fn decode<A: DeserializeOwned>(args: &Value) -> Result<A> {
    match serde_path_to_error::deserialize(args) {
        Ok(decoded) => Ok(decoded),
        // `()` and unit structs, which stand for no arguments, deserialize only from null.
        Err(cause) if is_empty(args) => decode(&Value::Null).or(Err(objection(cause))),
        Err(cause) => Err(objection(cause)),
    }
}

fn is_empty(args: &Value) -> bool {
    args.as_object().is_some_and(|object| object.is_empty())
}

fn objection(cause: serde_path_to_error::Error<serde_json::Error>) -> Error {
    let field = cause.path().to_string();
    let reason = cause.inner().to_string();
    let reason = reason.trim_end_matches('.');
    match field.as_str() {
        "." => Error::invalid("", format!("The arguments are not valid: {reason}.")),
        _ => Error::invalid(&field, format!("`{field}` is not valid: {reason}.")),
    }
}
