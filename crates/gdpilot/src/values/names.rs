//! Ints that are given by name: an enum's value, or a set of flags.

use gdpilot_engine::Variant;

use crate::error::{Error, Result};

/// Takes the inspector's "Word Smart", and the script's `AUTOWRAP_WORD_SMART` that ends in it.
pub fn enum_value(values: &[(String, i64)], text: &str) -> Option<i64> {
    let given = words(text);
    let is_constant = text.contains('_') && text == text.to_uppercase();
    let named = values.iter().map(|(name, value)| (words(name), *value));
    let matches = named.filter(|(name, _)| {
        !name.is_empty() && (given == *name || is_constant && given.ends_with(name))
    });
    matches
        .max_by_key(|(name, _)| name.len())
        .map(|(_, value)| value)
        .filter(|_| text.parse::<f64>().is_err())
}

/// Only whole names count, since a constant such as `SIZE_EXPAND_FILL` ends in one and means two.
pub fn flags<'n>(
    flags: &[(String, i64)],
    given: impl IntoIterator<Item = &'n str>,
    wrong: impl Fn(&str) -> Error,
) -> Result<Variant> {
    let mut bits = 0;
    for name in given.into_iter().map(str::trim) {
        let exact = flags.iter().find(|(known, _)| known == name);
        let alike = || flags.iter().find(|(known, _)| words(known) == words(name));
        let Some((_, value)) = exact.or_else(alike) else {
            let known: Vec<_> = flags.iter().map(|(known, _)| known).collect();
            let advice = "Give a list of these names, names joined by |, or a number.";
            return Err(
                wrong(&format!("{name:?} is no flag")).suggest_nearest(name, &known, advice)
            );
        };
        bits |= value;
    }
    Ok(Variant::Int(bits))
}

fn words(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
