//! Putting our entry into a client's JSON or TOML, and leaving every other byte.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use similar::{DiffTag, TextDiff};
use toml_edit::{Array, DocumentMut, Item, Table};

use super::clients::Client;

const NAME: &str = "gdpilot";

/// The reason is a phrase that quotes nothing of the file, which may hold secrets.
type Result<T> = std::result::Result<T, String>;

#[derive(Serialize, JsonSchema)]
pub struct Entry {
    pub command: String,
    pub args: Vec<String>,
}

impl Entry {
    /// Keeps what the user gave our server, such as `--read-only`, but for the flags that we set.
    fn inherit(&mut self, command: Option<&str>, old: &[String]) -> Result<()> {
        // With `wsl` or `cargo run` in front, some of the arguments are not ours to keep.
        let program = command.and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or(NAME);
        if !program.contains(NAME) && old.first().is_some_and(|first| first != "mcp") {
            return Err(format!("its {NAME} entry starts another program"));
        }
        let ours: Vec<_> = self.args.iter().filter(|arg| arg.starts_with("--")).cloned().collect();
        let Some(subcommand) = old.iter().position(|arg| arg == "mcp") else { return Ok(()) };
        let mut old = old[..subcommand].iter().chain(&old[subcommand + 1..]);
        while let Some(arg) = old.next() {
            match arg.split_once('=') {
                None if ours.contains(arg) => drop(old.next()),
                Some((flag, _)) if ours.iter().any(|own| own == flag) => {}
                _ => self.args.push(arg.clone()),
            }
        }
        Ok(())
    }
}

/// Sets the entry, or with none removes it. A text of `None` is a file that does not exist.
pub fn edit(
    client: Client,
    text: Option<&str>,
    entry: Option<&mut Entry>,
) -> Result<Option<String>> {
    if text.is_none() && entry.is_none() {
        return Ok(None);
    }
    let text = text.unwrap_or_default();
    let body = text.trim_start_matches('\u{feff}');
    let edited = match client {
        Client::Codex => edit_toml(client, body, entry)?,
        _ => edit_json(client, body, entry)?,
    };
    Ok(Some(text[..text.len() - body.len()].to_owned() + &edited))
}

fn edit_json(client: Client, text: &str, entry: Option<&mut Entry>) -> Result<String> {
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let root = CstRootNode::parse(text, &options)
        .map_err(|error| format!("line {}: {}", error.line_display(), error.kind()))?;
    let key = client.servers_key();
    let Some(entry) = entry else {
        let servers = root.object_value().and_then(|top| top.object_value(key));
        servers.and_then(|servers| servers.get(NAME)).into_iter().for_each(|ours| ours.remove());
        return Ok(root.to_string());
    };
    let old = root.to_serde_value().unwrap_or_default();
    let old = &old[key][NAME];
    let as_text = |arg: &Value| arg.as_str().map_or_else(|| arg.to_string(), String::from);
    let old_args: Vec<_> = old["args"].as_array().into_iter().flatten().map(as_text).collect();
    entry.inherit(old["command"].as_str(), &old_args)?;
    let mut ours = json!({ "type": "stdio", "command": entry.command, "args": entry.args });
    if let (Some(ours), false) = (ours.as_object_mut(), client.names_transport()) {
        ours.shift_remove("type");
    }
    let top = root.object_value_or_create().ok_or("it holds no object")?;
    merge_json(top, &json!({ key: { NAME: ours } }), false)?;
    Ok(root.to_string())
}

/// Sets what differs, and only that.
fn merge_json(object: CstObject, wanted: &Value, in_one_line: bool) -> Result<()> {
    let is_empty = object.properties().is_empty();
    let is_one_line = !object.to_string().contains('\n') && (in_one_line || !is_empty);
    let mut additions = Vec::new();
    for (key, value) in wanted.as_object().into_iter().flatten() {
        match only(&object, key)? {
            None if is_one_line => additions.push(format!("\"{key}\":{value}")),
            None => drop(object.append(key, structured(value))),
            Some(present) if value.is_object() => {
                let inner = present.object_value().ok_or(format!("{key} is not an object"))?;
                merge_json(inner, value, is_one_line)?;
            }
            Some(present) if present.to_serde_value().as_ref() == Some(value) => {}
            Some(present) => present.set_value(structured(value)),
        }
    }
    if !additions.is_empty() {
        // `append` would spread the user's line over many. A number is taken as raw text.
        let opening = format!("{{{}{}", additions.join(","), if is_empty { "" } else { "," });
        let text = object.to_string().replacen('{', &opening, 1);
        object.replace_with(CstInputValue::Number(text));
    }
    Ok(())
}

/// Of two members with one name, a client reads the last, and the user may have meant either.
fn only(object: &CstObject, key: &str) -> Result<Option<CstObjectProp>> {
    let mut found = object.properties().into_iter().filter(|member| {
        member.name().is_some_and(|name| name.decoded_value().is_ok_and(|name| name == key))
    });
    match (found.next(), found.next()) {
        (first, None) => Ok(first),
        _ => Err(format!("it has {key} twice")),
    }
}

fn structured(value: &Value) -> CstInputValue {
    match value {
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(key, value)| (key.clone(), structured(value))).collect(),
        ),
        Value::Array(items) => CstInputValue::Array(items.iter().map(structured).collect()),
        text => text.as_str().unwrap_or_default().into(),
    }
}

fn edit_toml(client: Client, text: &str, entry: Option<&mut Entry>) -> Result<String> {
    let parse = |text: &str| {
        text.parse::<DocumentMut>().map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            format!("line {}: {}", before.split(|byte| *byte == b'\n').count(), error.message())
        })
    };
    let mut document = parse(text)?;
    let before = document.to_string();
    let key = client.servers_key();
    match entry {
        Some(entry) => set_toml(&mut document, key, entry)?,
        None => remove_toml(&mut document, key),
    }
    let after = document.to_string();
    let edited = carry_over(&before, &after, text);
    if parse(&edited).ok().is_none_or(|edited| edited.to_string().trim_end() != after.trim_end()) {
        return Err("its dotted keys are in an order that the entry cannot be fitted into".into());
    }
    Ok(edited)
}

fn set_toml(document: &mut DocumentMut, key: &str, entry: &mut Entry) -> Result<()> {
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry(key).or_insert(Item::Table(implicit));
    let empty = match servers.is_inline_table() {
        true => toml_edit::value(toml_edit::InlineTable::new()),
        false => toml_edit::table(),
    };
    let servers = servers.as_table_like_mut().ok_or(format!("{key} is not a table"))?;
    let ours = servers.entry(NAME).or_insert(empty);
    let ours = ours.as_table_like_mut().ok_or(format!("{NAME} is not a table"))?;
    let old_args = ours.get("args").and_then(Item::as_array).into_iter().flatten();
    let old_args: Vec<_> = old_args.filter_map(|arg| arg.as_str()).map(String::from).collect();
    entry.inherit(ours.get("command").and_then(Item::as_str), &old_args)?;
    let mut set = |key, mut value: toml_edit::Value| match ours.get_mut(key) {
        Some(Item::Value(old)) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        _ => drop(ours.insert(key, Item::Value(value))),
    };
    set("command", entry.command.as_str().into());
    if old_args != entry.args {
        set("args", Array::from_iter(&entry.args).into());
    }
    Ok(())
}

/// The comments above our table may be about anything, so they stay.
fn remove_toml(document: &mut DocumentMut, key: &str) {
    let servers = document.get_mut(key).and_then(Item::as_table_like_mut);
    let Some(Item::Table(ours)) = servers.and_then(|servers| servers.remove(NAME)) else { return };
    let above = ours.decor().prefix().and_then(|prefix| prefix.as_str());
    if let Some(comments) = above.filter(|above| above.contains('#')) {
        let trailing = format!("{comments}{}", document.trailing().as_str().unwrap_or_default());
        document.set_trailing(trailing);
    }
}

/// Makes in `original` the change between two printings of it. Printing keeps the number of lines,
/// but not their endings, nor the order of dotted keys.
fn carry_over(before: &str, after: &str, original: &str) -> String {
    let newline = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let [old, new] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
    let original: Vec<_> = original.split_inclusive('\n').collect();
    let mut out = String::new();
    for change in TextDiff::from_slices(&old, &new).ops() {
        if change.tag() == DiffTag::Equal {
            out.extend(change.old_range().filter_map(|line| original.get(line).copied()));
            continue;
        }
        for line in &new[change.new_range()] {
            let is_open = !out.is_empty() && !out.ends_with('\n');
            out.extend([if is_open { newline } else { "" }, line, newline]);
        }
    }
    out
}
