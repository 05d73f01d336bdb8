//! Telling a resource that a person has changed from one that the engine only flags as edited.
//!
//! Loading a text file leaves that flag on each resource that is embedded in it.

use std::collections::HashSet;

use gdpilot_engine::{Engine, Object, Variant, args};

use crate::error::Result;
use crate::values::Declaration;
use crate::workspace::loader::CACHE_MODE_IGNORE;

/// Whether the editor's copy holds what its file does. Saving it to see would clear the flags.
pub fn is_as_saved(engine: &mut Engine, file: &str) -> Result<bool> {
    let cached = engine.call("ResourceLoader", "get_cached_ref", args![file])?;
    if cached == Variant::Nil {
        // The editor saves a part only with the whole.
        return Ok(true);
    }
    let saved = engine.call("ResourceLoader", "load", args![file, "", CACHE_MODE_IGNORE])?;
    let (mut pending, mut seen) = (vec![(cached, saved)], HashSet::<(Object, Object)>::new());
    while let Some(pair) = pending.pop() {
        match pair {
            (a, b) if a == b => {}
            (Variant::Object(a), Variant::Object(b)) => {
                if seen.insert((a, b)) {
                    let mut both = engine.values([a, b], Declaration::STORAGE, &[], false)?;
                    pending.extend(both.pop().zip(both.pop()));
                }
            }
            (Variant::Array(a), Variant::Array(b)) if a.len() == b.len() => {
                pending.extend(a.into_iter().zip(b));
            }
            (Variant::Dictionary(a), Variant::Dictionary(b)) if a.len() == b.len() => {
                pending.extend(a.into_iter().zip(b).flat_map(|(a, b)| [(a.0, b.0), (a.1, b.1)]));
            }
            _ => return Ok(false),
        }
    }
    Ok(true)
}
