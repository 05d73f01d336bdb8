//! One input action, as `project.godot` stores it.

use gdpilot_engine::{Variant, args};
use gdpilot_project::ResPath;
use gdpilot_text::Literal;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::binding::{Binding, describe};
use crate::codes::{INVALID_PARAMS, INVALID_VALUE, NOT_FOUND};
use crate::error::{Error, Result};
use crate::workspace::Work;

pub const SECTION: &str = "input";
const DEFAULT_DEADZONE: f64 = 0.5;

pub struct Action {
    name: String,
    /// The dictionary in the file, which may have entries that we do not know.
    entries: Vec<(Literal, Literal)>,
    pub events: Vec<Literal>,
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    name: String,
    pub deadzone: Option<f64>,
    events: Vec<Value>,
}

impl Action {
    pub fn new(name: String) -> Result<Self> {
        let is_refused = |c: char| c.is_control() || "/:=\\\"".contains(c);
        if name.trim().is_empty() || name.contains(is_refused) {
            return Err(Error::new(
                INVALID_PARAMS,
                format!("{name:?} cannot be an action's name."),
            )
            .suggest("Give a name that is not empty and has none of / : = \\ \""));
        }
        let entries = vec![("deadzone".into(), DEFAULT_DEADZONE.into())];
        Ok(Self { name, entries, events: Vec::new() })
    }

    /// The project's own, or else the engine's, such as `ui_accept`.
    pub fn find(work: &mut Work, name: &str) -> Result<Option<Self>> {
        let stored = match work.config(&ResPath::project_file())?.get(SECTION, name) {
            Some(stored) => stored,
            None if !name.starts_with("ui_") => return Ok(None),
            None => {
                let mut editor = work.editor_tree()?;
                let setting = format!("{SECTION}/{name}");
                match editor.engine.call(
                    "ProjectSettings",
                    "property_get_revert",
                    args![setting],
                )? {
                    Variant::Nil => return Ok(None),
                    built_in => editor.literal(built_in)?,
                }
            }
        };
        Self::read(name, stored).map(Some)
    }

    /// All of the project's own.
    pub fn all(work: &Work) -> Result<Vec<Self>> {
        stored(work)?.into_iter().map(|(name, stored)| Self::read(&name, stored)).collect()
    }

    fn read(name: &str, stored: Literal) -> Result<Self> {
        let events = stored.get("events").and_then(Literal::as_list).unwrap_or_default().to_vec();
        let Literal::Dictionary(entries) = stored else {
            return Err(Error::new(
                INVALID_VALUE,
                format!("input/{name} in project.godot is not a dictionary."),
            )
            .suggest("Clear it with project_set_setting, then add the action again."));
        };
        Ok(Self { name: name.to_owned(), entries, events })
    }

    pub fn require(work: &mut Work, name: &str) -> Result<Self> {
        if let Some(action) = Self::find(work, name)? {
            return Ok(action);
        }
        let known = Vec::from_iter(stored(work)?.into_iter().map(|(name, _)| name));
        Err(Error::new(NOT_FOUND, format!("The project has no input action {name:?}."))
            .suggest_nearest(name, &known, "Add it with input_map_action."))
    }

    pub fn set(&mut self, key: &str, value: Literal) {
        match self.entries.iter_mut().find(|(known, _)| known.as_str() == Some(key)) {
            Some((_, old)) => *old = value,
            None => self.entries.push((key.into(), value)),
        }
    }

    /// Returns the event as it is shown, and false if it was bound already.
    pub fn bind(&mut self, work: &mut Work, binding: &Binding) -> Result<(Value, bool)> {
        let event = binding.literal(&mut work.editor_tree()?)?;
        let shown = describe(&mut work.editor_tree()?, &event)?;
        let is_new = !self.show(work)?.events.contains(&shown);
        self.events.extend(is_new.then_some(event));
        Ok((shown, is_new))
    }

    /// Returns the event that was taken off, as it is shown.
    pub fn unbind(&mut self, work: &mut Work, binding: &Binding) -> Result<Value> {
        let event = binding.literal(&mut work.editor_tree()?)?;
        let mut unwanted = describe(&mut work.editor_tree()?, &event)?;
        let bound = self.show(work)?.events;
        // The engine's own actions bind a key's label, and users' actions mostly its place.
        if let (false, Some(Value::Bool(is_physical))) =
            (bound.contains(&unwanted), unwanted.get_mut("physical"))
        {
            *is_physical ^= true;
        }
        if !bound.contains(&unwanted) {
            return Err(Error::new(
                NOT_FOUND,
                format!("That event is not bound to {}.", self.name),
            )
            .context("events", &bound)
            .suggest("Give one of the events in this error's context."));
        }
        let mut bound = bound.into_iter();
        self.events.retain(|_| bound.next().as_ref() != Some(&unwanted));
        Ok(unwanted)
    }

    pub fn save(&mut self, work: &mut Work) -> Result<()> {
        self.set("events", Literal::Array(self.events.clone()));
        let stored = Literal::Dictionary(self.entries.clone());
        work.set_setting(&format!("{SECTION}/{}", self.name), Some(stored)).map(drop)
    }

    pub fn show(&self, work: &mut Work) -> Result<Shown> {
        let events = self.events.iter().map(|event| describe(&mut work.editor_tree()?, event));
        let deadzone = self.entries.iter().find(|(key, _)| key.as_str() == Some("deadzone"));
        let deadzone = deadzone.and_then(|(_, value)| value.as_float());
        Ok(Shown { name: self.name.clone(), deadzone, events: events.collect::<Result<_>>()? })
    }
}

fn stored(work: &Work) -> Result<Vec<(String, Literal)>> {
    let file = work.config(&ResPath::project_file())?;
    let entries =
        file.sections().filter(|section| section.tag() == SECTION).flat_map(|s| s.properties());
    Ok(entries.map(|entry| (entry.key().to_owned(), entry.value())).collect())
}
