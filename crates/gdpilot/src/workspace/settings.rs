//! `project.godot` and other config files, which are edited as text and never saved by the engine.

use std::collections::BTreeSet;

use gdpilot_engine::{Call, Engine, Object, Variant, args};
use gdpilot_project::{Edit, ResPath, Settings};
use gdpilot_text::{Document, Literal};

use super::Work;
use super::editor::{Editor, Kind, editor_parts};
use super::loader::load_errors;
use crate::codes::INVALID_VALUE;
use crate::error::{Error, Result};
use crate::live::LiveTree;

/// Sections of `project.godot` that the editor only reads as it starts.
const READ_AT_START: &[&str] =
    &["debug", "editor", "editor_plugins", "filesystem", "importer_defaults", "shader_globals"];

/// What is left to do once an editor has been told of changed settings.
#[derive(Default)]
pub struct Aftermath {
    pub needs_restart: bool,
    pub has_new_autoloads: bool,
}

impl Work<'_> {
    /// A config file, with the earlier writes of a dry run.
    pub fn config(&self, path: &ResPath) -> Result<Document> {
        let text =
            self.read(path)?.ok_or_else(|| gdpilot_project::Error::NotFound(path.clone()))?;
        let syntax = |error| gdpilot_project::Error::Syntax { path: path.clone(), error };
        Ok(Document::parse_config(&text).map_err(syntax)?)
    }

    /// Changes a config file. Only the lines that `change` touches differ afterwards.
    pub fn edit_config<T>(
        &mut self,
        path: &ResPath,
        change: impl FnOnce(&mut Document) -> Result<T>,
    ) -> Result<T> {
        let mut document = self.config(path)?;
        let before = Some(document.to_string());
        let outcome = change(&mut document)?;
        self.write(Edit { path: path.clone(), before, after: Some(document.to_string()) })?;
        Ok(outcome)
    }

    /// Sets or removes a setting such as `application/config/name`. Returns what the file had.
    pub fn set_setting(&mut self, name: &str, value: Option<Literal>) -> Result<Option<Literal>> {
        // This refuses a project for Godot 3.
        self.project().settings()?;
        let (section, key) = name.split_once('/').unwrap_or(("", name));
        self.edit_config(&ResPath::project_file(), |file| {
            let old = file.get(section, key);
            match value {
                // An equal value keeps its spelling.
                _ if value == old => {}
                Some(value) => file.set(section, key, value),
                None => _ = file.remove(section, key),
            }
            Ok(old)
        })
    }
}

/// A moment after a plugin has touched an autoload, the editor would rewrite all of `project.godot`.
pub fn stop_saving(engine: &mut Engine) -> Result<()> {
    for dialog in editor_parts(engine, "ProjectSettingsEditor")? {
        let timers: Vec<Object> =
            engine.call(dialog, "find_children", args!["*", "Timer", false, false])?.to()?;
        engine
            .call_all(timers.into_iter().map(|t| Call::new(t, "set_block_signals", args![true])))?;
    }
    Ok(())
}

impl Editor {
    pub(super) fn adopt_settings(&mut self, settings: Settings) -> Result<Aftermath> {
        let entries = |settings: &Settings| -> BTreeSet<(String, String, String)> {
            let sections = settings.document().sections();
            let entries = sections.flat_map(|section| {
                section.properties().map(|p| (section.tag().into(), p.key().into(), p.raw().into()))
            });
            entries.collect()
        };
        let (old, new) = (entries(&self.settings), entries(&settings));
        let changed: BTreeSet<_> = old.symmetric_difference(&new).map(|entry| &*entry.0).collect();
        // A person's editor is not the one that reports warnings.
        let matters = |section: &str| self.person.is_none() || section != "debug";
        let aftermath = Aftermath {
            needs_restart: changed.iter().any(|s| READ_AT_START.contains(s) && matters(s)),
            has_new_autoloads: changed.contains("autoload"),
        };
        if aftermath.needs_restart && self.kind != Kind::Attached {
            return Ok(aftermath);
        }
        let file = self.engine.create("ConfigFile")?;
        self.engine.call(file, "load", args![ResPath::project_file().as_str()])?;
        for (section, key, _) in old.symmetric_difference(&new) {
            let name = format!("{section}/{key}");
            let value = if settings.get(&name).is_some() {
                self.engine.call(file, "get_value", args![section, key])?
            } else {
                self.engine.call("ProjectSettings", "property_get_revert", args![&name])?
            };
            self.engine.call("ProjectSettings", "set_setting", args![name, value])?;
        }
        self.settings = settings;
        Ok(aftermath)
    }

    /// Returns false if one could not be made, which leaves its name unknown to the compiler.
    pub(super) fn update_autoloads(&mut self) -> Result<bool> {
        let mark = self.engine.log().last_id();
        let pages = editor_parts(&mut self.engine, "EditorAutoloadSettings")?;
        self.engine
            .call_all(pages.iter().map(|page| Call::new(*page, "update_autoload", args![])))?;
        Ok(!pages.is_empty() && load_errors(&self.engine, mark).is_none())
    }
}

impl LiveTree<'_> {
    /// The value as the engine would write it in a config file.
    pub fn literal(&mut self, value: Variant) -> Result<Literal> {
        let text: String = self.engine.evaluate("var_to_str(value)", &[("value", value)])?.to()?;
        Literal::parse(&text).map_err(|error| {
            Error::new(INVALID_VALUE, format!("The value cannot be stored: {}", error.message))
        })
    }
}
