//! Reading the language server's answers.

use serde_json::Value;

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The protocol counts from 0.
pub fn ordinal(value: &Value) -> usize {
    value.as_f64().unwrap_or_default() as usize + 1
}

pub fn kind(names: &'static str, number: &Value) -> &'static str {
    names.split(' ').nth(ordinal(number).saturating_sub(2)).unwrap_or("Other")
}

/// Plain text or markup.
pub fn text(value: &Value) -> Option<String> {
    let text = value.as_str().or(value["value"].as_str())?.trim();
    // The link that follows repeats the path as a long file:// address.
    let text = text
        .rsplit_once("Defined in [")
        .and_then(|(before, link)| Some(format!("{before}Defined in {}", link.split_once("](")?.0)))
        .unwrap_or(text.into());
    (!text.is_empty()).then_some(text)
}
