//! Any data as text for people, or as a table.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::Value;

use crate::run::Reply;

const TRUST_TAGS: [&str; 2] = ["_source", "_trusted"];
/// Fields that the launcher adds, which a command's own rendering does not know of.
const LAUNCH_TARGETS: [&str; 3] = ["open_url", "open_path", "open_command"];

pub(super) fn plain(reply: &Reply) -> String {
    let data = &reply.data;
    // The work is done, so a bug in its rendering must not cost the result.
    let renderer = reply.renderer.as_ref().filter(|_| !data.is_null());
    let rendered = renderer.and_then(|render| catch_unwind(AssertUnwindSafe(|| render(data))).ok());
    let Some(mut text) = rendered else { return printable(&render_text(data)) };
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    for target in LAUNCH_TARGETS.iter().filter_map(|key| data.get(key)).map(inline) {
        if data["opened"] == false && !text.contains(&target) {
            text.push_str(&format!("Open {target}\n"));
        }
    }
    printable(&text)
}

/// The default terminal rendering of data: `key: value` lines, with tables for lists of records.
///
/// A command's own [`text`](crate::Command::text) can use it for parts of its data.
pub fn render_text(data: &Value) -> String {
    let lines = if data.is_null() { Vec::new() } else { lines(data) };
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}

fn lines(value: &Value) -> Vec<String> {
    match value {
        Value::Object(object) => {
            let entries = object.iter().filter(|(key, _)| !TRUST_TAGS.contains(&key.as_str()));
            entries
                .flat_map(|(key, value)| match is_short(value) {
                    true => vec![format!("{key}: {}", inline(value))],
                    false => [vec![format!("{key}:")], indented(lines(value), "  ")].concat(),
                })
                .collect()
        }
        Value::Array(items) if is_table(items) => aligned(&rows(items, inline)),
        Value::Array(items) => {
            let item = |item| if is_short(item) { vec![inline(item)] } else { lines(item) };
            items.iter().flat_map(|value| indented(item(value), "- ")).collect()
        }
        Value::String(text) => text.lines().map(str::to_owned).collect(),
        scalar => vec![inline(scalar)],
    }
}

fn indented(lines: Vec<String>, first: &str) -> Vec<String> {
    let prefixes = std::iter::once(first).chain(std::iter::repeat("  "));
    prefixes.zip(lines).map(|(prefix, line)| format!("{prefix}{line}")).collect()
}

/// Whether a value reads well on one line.
fn is_short(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.contains('\n'),
        Value::Array(items) => {
            let is_word = |item: &Value| !item.is_array() && !item.is_object() && is_short(item);
            items.len() <= 16 && items.iter().all(is_word) && inline(value).len() <= 60
        }
        Value::Object(object) => object.is_empty(),
        _ => true,
    }
}

fn inline(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn is_table(items: &[Value]) -> bool {
    let is_row = |item: &Value| item.as_object().is_some_and(|row| row.values().all(is_short));
    items.len() > 1 && items.iter().all(is_row) && columns(items).len() <= 8
}

fn columns(items: &[Value]) -> Vec<&str> {
    let mut seen = std::collections::HashSet::<&str>::from_iter(TRUST_TAGS);
    let keys = items.iter().filter_map(Value::as_object).flat_map(|row| row.keys());
    keys.map(String::as_str).filter(|key| seen.insert(key)).collect()
}

/// A header, then one row for each object.
fn rows(items: &[Value], cell: fn(&Value) -> String) -> Vec<Vec<String>> {
    let columns = columns(items);
    let header = columns.iter().map(|name| cell(&Value::from(*name))).collect();
    let body = items.iter().map(|item| columns.iter().map(|name| cell(&item[name])).collect());
    std::iter::once(header).chain(body).collect()
}

fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..rows[0].len()).filter_map(width).collect();
    // Formatting widths are limited to 16 bits.
    let pad = |(cell, width): (&String, &usize)| format!("{cell:0$}  ", *width.min(&200));
    rows.iter().map(|row| row.iter().zip(&widths).map(pad).collect()).collect()
}

/// The data's first list of records, if possible not an empty one, as a table; any other data as a single row.
pub(super) fn tsv(data: &Value) -> String {
    let fields = data.as_object().into_iter().flat_map(|object| object.values());
    let lists =
        fields.filter(|list| list.as_array().is_some_and(|l| l.iter().all(Value::is_object)));
    let records = lists.min_by_key(|list| list.get(0).is_none());
    let rows = match records.unwrap_or(data) {
        Value::Null => Vec::new(),
        Value::Array(items) if items.is_empty() => Vec::new(),
        Value::Array(items) if items.iter().all(Value::is_object) => rows(items, tsv_cell),
        Value::Array(items) => items.iter().map(|item| vec![tsv_cell(item)]).collect(),
        record => rows(std::slice::from_ref(record), tsv_cell),
    };
    printable(&rows.iter().map(|row| row.join("\t") + "\n").collect::<String>())
}

fn tsv_cell(value: &Value) -> String {
    let text = match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    text.replace('\\', "\\\\").replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r")
}

/// Spells out control characters, so that outside text cannot drive the terminal.
pub(super) fn printable(text: &str) -> String {
    let mut output = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let ends_line = character == '\n' || character == '\r' && characters.peek() == Some(&'\n');
        if character.is_control() && character != '\t' && !ends_line {
            output.extend(character.escape_default());
        } else {
            output.push(character);
        }
    }
    output
}

#[test]
fn an_empty_list_does_not_hide_the_records_from_a_table() {
    let data =
        serde_json::json!({ "skipped": [], "found": [{ "name": "a" }], "more": [{ "b": 1 }] });
    assert_eq!(tsv(&data), "name\na\n");
    assert_eq!(tsv(&serde_json::json!({ "found": [], "count": 0 })), "");
}
