//! Authoring a game's content: animation, tiles, geometry, 3D, particles, themes and sound.

pub mod animation;
pub mod audio_buses;
pub mod collision;
mod engine;
mod files;
pub mod gridmap;
pub mod navigation;
pub mod particles;
pub mod path;
pub mod placeholders;
mod preset;
pub mod procedural;
pub mod theme;
pub mod three_d;
pub mod tiles;

use plainspoken::Code;
use serde_json::Value;

use crate::codes::{CLASS_MISMATCH, INVALID_PARAMS, INVALID_STATE, LOAD_FAILED, NOT_FOUND};
use crate::error::{Error, Result};
use crate::host::Caller;
use crate::values::abridged;

/// What changing a resource in its own file can meet.
const RESOURCE_FILE: &[Code] = &[LOAD_FAILED, CLASS_MISMATCH, INVALID_STATE];
/// Of a tile map or grid map, in one call.
const MAX_CELLS: u64 = 1 << 20;
const CELLS_PER_PAGE: usize = 200;

/// An argument that only some actions need.
fn needed<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| invalid(format!("This action needs `{name}`.")))
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(INVALID_PARAMS, message)
}

/// Names the flagged arguments, which were given to an action that has no use for them.
fn warn_unused(caller: &Caller, arguments: &[(&str, bool)]) {
    let unused: Vec<_> = arguments.iter().filter(|(_, is)| *is).map(|(name, _)| *name).collect();
    if !unused.is_empty() {
        let message = format!("This action does not use {}.", unused.join(", "));
        caller.warn("ARGUMENTS_IGNORED", message);
    }
}

/// A value that a command line has given as JSON text, or else the value itself.
fn unquoted(value: &Value) -> Value {
    let parsed = value.as_str().and_then(|text| plainspoken::parse_json(text).ok());
    parsed.unwrap_or_else(|| value.clone())
}

/// Says that there is no `kind` of thing called `name`, and what there is.
fn unknown<S: AsRef<str>>(kind: &str, name: &str, known: &[S]) -> Error {
    let advice = match abridged(known.iter().map(AsRef::as_ref)) {
        list if list.is_empty() => format!("Add the {kind} first."),
        list => format!("There are: {list}."),
    };
    Error::new(NOT_FOUND, format!("There is no {kind} {name:?}."))
        .suggest_nearest(name, known, &advice)
}

/// An index, provided that it is below `count`.
fn within(index: u32, count: i64, kind: &str) -> Result<i64> {
    if i64::from(index) < count {
        return Ok(index.into());
    }
    let advice = match count {
        0 => format!("Add a {kind} first."),
        _ => format!("Give a number from 0 to {}.", count - 1),
    };
    Err(Error::new(NOT_FOUND, format!("There is no {kind} {index}.")).suggest(advice))
}

/// Does each item of the argument `list`, and names the one that fails.
fn each<I, T>(
    list: &str,
    items: impl IntoIterator<Item = I>,
    mut work: impl FnMut(I) -> Result<T>,
) -> Result<Vec<T>> {
    let done = items.into_iter().enumerate();
    done.map(|(at, item)| work(item).map_err(|error| error.at(format!("{list}[{at}]")))).collect()
}

/// A thing that goes by a number and may have a name.
#[derive(Clone, PartialEq, Eq, Hash, serde::Deserialize, schemars::JsonSchema)]
#[serde(untagged)]
enum NumberOrName {
    Number(i32),
    Name(String),
}

impl NumberOrName {
    /// Its number among the `known`. Everywhere in the engine, -1 stands for none.
    fn among(&self, kind: &str, known: &[(i64, String)]) -> Result<i64> {
        let text = match self {
            Self::Number(number) => number.to_string(),
            Self::Name(name) => name.clone(),
        };
        let named = known.iter().find(|(_, name)| *name == text).map(|(number, _)| *number);
        let is_known =
            |given: &i64| *given == -1 || known.iter().any(|(number, _)| number == given);
        named.or_else(|| text.parse().ok().filter(is_known)).ok_or_else(|| {
            unknown(kind, &text, &known.iter().map(|(_, name)| name).collect::<Vec<_>>())
        })
    }
}
