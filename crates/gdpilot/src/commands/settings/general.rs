//! Any project setting, by its name.

use gdpilot_engine::{Call, Object, Variant, args};
use gdpilot_project::{ResPath, Settings};
use gdpilot_text::Literal;
use plainspoken::{AnyValue, Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::codes::{INVALID_PARAMS, INVALID_VALUE, PROPERTY_NOT_FOUND};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::LiveTree;
use crate::values::{Declaration, Expected, show_literal, within_hint};

const SECRET_WORDS: [&str; 3] = ["password", "token", "secret"];
/// Sections in which the names are the user's own.
const OPEN_SECTIONS: [&str; 6] =
    ["autoload", "global_group", "importer_defaults", "input", "shader_globals", "editor_plugins"];

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.tool("project_get_settings", "Read project settings: those in project.godot, or with a prefix all that match, defaults included.", get)
            .danger(Danger::Safe)
            .external()
            .positional("prefix")
            .keywords(&["configuration", "window", "resolution", "gravity", "renderer"])
            .example("The window's", "gdpilot project get-settings display/window/size"),
        host.edit("project_set_setting", "Change a project setting, checked by its type. Null restores the default.", set)
            .errors(&[PROPERTY_NOT_FOUND, INVALID_VALUE])
            .idempotent()
            .positional("setting")
            .positional("value")
            .keywords(&["configuration", "main scene", "window", "resolution", "fullscreen", "gravity", "renderer", "title"])
            .example("The scene that runs first", "gdpilot project set-setting application/run/main_scene res://menu.tscn"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Get {
    /// Such as display/window.
    #[serde(default)]
    prefix: String,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    settings: Map<String, Value>,
    count: usize,
    /// How many texts were left out since their name has password, token, secret or key in it.
    filtered_secret_count: usize,
}

fn get(session: &mut Session, Get { prefix }: Get) -> Result<Listed> {
    let mut work = session.workspace()?;
    let file = work.config(&ResPath::project_file())?;
    let mut settings = Map::new();
    if !prefix.is_empty() {
        let mut editor = work.editor_tree()?;
        let mut names = known_settings(&mut editor)?;
        names.retain(|name| name.starts_with(&prefix) && !name.starts_with("input/"));
        let defaults = names
            .iter()
            .map(|name| Call::new("ProjectSettings", "property_get_revert", args![name]));
        for (value, name) in editor.engine.call_all(defaults)?.iter().zip(names) {
            settings.insert(name, editor.show_value(value)?);
        }
        settings.retain(|_, default| !default.is_null());
    }
    for section in file.sections().filter(|section| !section.tag().is_empty()) {
        for entry in section.properties() {
            let name = format!("{}/{}", section.tag(), entry.key());
            if name.starts_with(&prefix) {
                settings.insert(name, show_literal(&entry.value()));
            }
        }
    }
    let all = settings.len();
    settings.retain(|name, value| !is_secret(name, value));
    Ok(Listed { count: settings.len(), filtered_secret_count: all - settings.len(), settings })
}

fn is_secret(name: &str, value: &Value) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphabetic()).map(|word| word.trim_end_matches('s'));
    // Within a word, `key` is mostly part of `keyboard`.
    let is_telling = SECRET_WORDS.iter().any(|word| name.contains(word))
        || words.any(|word| word.ends_with("key"));
    let is_public = ["layer_names/", "input/"].iter().any(|section| name.starts_with(section));
    let has_secret_entry =
        |entries: &Map<_, _>| entries.iter().any(|(key, value)| is_secret(key, value));
    !is_public && (is_telling && has_text(value) || value.as_object().is_some_and(has_secret_entry))
}

fn has_text(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.is_empty() && !text.contains("res://"),
        Value::Array(items) => items.iter().any(has_text),
        Value::Object(entries) => {
            entries.iter().any(|(key, value)| key != "type" && has_text(value))
        }
        _ => false,
    }
}

fn known_settings(editor: &mut LiveTree) -> Result<Vec<String>> {
    let settings = singleton(editor)?;
    let mut names = editor.member_names(settings, "get_property_list")?;
    names.retain(|name| name.contains('/'));
    Ok(names)
}

fn singleton(editor: &mut LiveTree) -> Result<Object> {
    Ok(editor.engine.call("Engine", "get_singleton", args!["ProjectSettings"])?.to()?)
}

#[derive(Deserialize, JsonSchema)]
struct Set {
    /// Such as display/window/size/viewport_width. Add .mobile or another feature tag to override it there.
    setting: String,
    value: AnyValue,
    /// It is a setting of your own: take its name and value unchecked.
    custom: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Changed {
    key: String,
    value: Value,
    /// Whether project.godot had it.
    was_set_before: bool,
    /// What project.godot had, unless that is a secret.
    previous_value: Value,
}

fn set(session: &mut Session, Set { setting, value, custom }: Set) -> Result<Changed> {
    let is_plain = |part: &str| !part.is_empty() && !part.contains(char::is_control);
    let is_section = |(section, _): (&str, _)| !section.contains(['[', ']', ' ', '\\']);
    if !setting.split('/').all(is_plain) || !setting.split_once('/').is_some_and(is_section) {
        return Err(Error::new(INVALID_PARAMS, format!("{setting:?} cannot be a setting's name."))
            .suggest("Give a section and a name, such as application/config/name."));
    }
    let mut work = session.workspace()?;
    let is_set = Settings::new(work.config(&ResPath::project_file())?).get(&setting).is_some();
    let literal = match &value.0 {
        Value::Null if is_set => None,
        value => {
            let mut editor = work.editor_tree()?;
            let entry = match custom {
                Some(true) => None,
                _ => declaration(&mut editor, &setting)?,
            };
            read(&mut editor, value, entry).map_err(|error| error.at(&setting))?
        }
    };
    let value = literal.as_ref().map(show_literal).unwrap_or_default();
    let previous = work.set_setting(&setting, literal)?.as_ref().map(show_literal);
    let was_set_before = previous.is_some();
    let previous_value = previous.filter(|value| !is_secret(&setting, value)).unwrap_or_default();
    Ok(Changed { key: setting, value, was_set_before, previous_value })
}

/// `None` to restore the default.
fn read(editor: &mut LiveTree, value: &Value, entry: Option<Variant>) -> Result<Option<Literal>> {
    let declared = entry.as_ref().map(Declaration::new).transpose()?.flatten();
    let expected = declared.map_or(Expected::Any, |declared| declared.expected);
    // On a command line, null arrives as text.
    if value.is_null() || value == "null" {
        return Ok(None);
    }
    let value = editor.read_value(value, &expected)?;
    let value = match entry {
        Some(entry) => within_hint(editor.project, &entry, value)?,
        None => value,
    };
    editor.literal(value).map(Some)
}

/// The setting's entry in the property list, or `None` for a new one of the user's own.
fn declaration(editor: &mut LiveTree, setting: &str) -> Result<Option<Variant>> {
    let settings = singleton(editor)?;
    let general = setting.split('.').next().unwrap_or(setting);
    for name in [general, setting] {
        if let entry @ Variant::Dictionary(_) = editor.engine.declaration(settings, name)? {
            return Ok(Some(entry));
        }
    }
    let (section, leaf) = (setting.split('/').next(), general.rsplit('/').next());
    if section.is_some_and(|section| OPEN_SECTIONS.contains(&section)) {
        return Ok(None);
    }
    // A misspelt or misplaced setting would be saved, and then do nothing.
    let known = known_settings(editor)?;
    let mut siblings =
        known.iter().map(String::as_str).filter(|name| name.split('/').next() == section);
    let is_misplaced = |name: &&str| name.rsplit('/').next() == leaf;
    let defaults =
        known.iter().map(|name| Call::new("ProjectSettings", "property_get_revert", args![name]));
    let defaults = editor.engine.call_all(defaults)?;
    let built_in = known.iter().zip(defaults).filter(|(_, default)| *default != Variant::Nil);
    let near = plainspoken::nearest(general, built_in.map(|(name, _)| name.as_str()));
    if let Some(near) = siblings.find(is_misplaced).or(near) {
        return Err(Error::new(
            PROPERTY_NOT_FOUND,
            format!("The engine has no setting {setting}."),
        )
        .suggest(format!("Did you mean {near:?}? For a setting of your own, set custom."))
        .context("nearest", near));
    }
    editor.caller.warn(
        "CUSTOM_SETTING",
        format!("The engine has no setting {setting}; only your code will read it."),
    );
    Ok(None)
}
