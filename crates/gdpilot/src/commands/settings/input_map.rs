//! Input actions and what is bound to them.

use plainspoken::{Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::action::{Action, SECTION, Shown};
use super::binding::Binding;
use crate::codes::{INVALID_STATE, INVALID_VALUE};
use crate::commands::{Status, warn_ignored};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit(
            "input_map_action",
            "Add an input action with its keys and buttons, update it, or remove it.",
            action,
        )
        .path("input-map action")
        .errors(&[INVALID_STATE, INVALID_VALUE])
        .idempotent()
        .positional("action")
        .positional("name")
        .keywords(&["controls", "define", "deadzone"])
        .example(
            "Jump on Space",
            r#"gdpilot input-map action add jump --events '[{"type": "key", "keycode": "Space"}]'"#,
        ),
        host.edit(
            "input_map_event",
            "Bind a key, mouse button, gamepad button or stick to an input action, or unbind it.",
            event,
        )
        .path("input-map event")
        .errors(&[INVALID_VALUE])
        .idempotent()
        .positional("action")
        .positional("name")
        .positional("event")
        .keywords(&["controls", "keyboard", "controller", "joypad", "remap", "shortcut"])
        .example(
            "Jump with a gamepad too",
            r#"gdpilot input-map event bind jump '{"type": "joypad_button", "button_index": "a"}'"#,
        ),
        host.tool(
            "input_map_list",
            "List the project's input actions with what is bound to each.",
            list,
        )
        .path("input-map list")
        .danger(Danger::Safe)
        .errors(&[INVALID_VALUE])
        .external()
        .positional("name")
        .keywords(&["controls", "keys", "bindings"])
        .example("All of them", "gdpilot input-map list"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Define {
    action: Definition,
    name: String,
    /// How far a stick must move to count. Default 0.5.
    #[schemars(range(min = 0, max = 1))]
    deadzone: Option<f64>,
    /// What to bind to it. For update, they replace those that it has.
    events: Option<Vec<Binding>>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Definition {
    Add,
    Update,
    Remove,
}

#[derive(Serialize, JsonSchema)]
struct Changed {
    /// For add and bind.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(flatten)]
    action: Shown,
}

fn action(session: &mut Session, args: Define) -> Result<Changed> {
    let Define { name, deadzone, events, .. } = args;
    let caller = session.caller;
    let work = &mut session.workspace()?;
    let (status, mut action) = match args.action {
        Definition::Remove => {
            let action = Action::require(work, &name)?.show(work)?;
            work.set_setting(&format!("{SECTION}/{name}"), None)?.ok_or_else(|| {
                Error::new(
                    INVALID_STATE,
                    format!("{name} is the engine's own action, and cannot be removed."),
                )
                .suggest("To switch it off, update it with no events.")
            })?;
            return Ok(Changed { status: None, action });
        }
        Definition::Update => (None, Action::require(work, &name)?),
        Definition::Add if let Some(action) = Action::find(work, &name)? => {
            let action = action.show(work)?;
            let differs = deadzone.is_some() && deadzone != action.deadzone;
            warn_ignored(caller, &name, &[("deadzone", differs), ("events", events.is_some())]);
            return Ok(Changed { status: Some(Status::Returned), action });
        }
        Definition::Add => (Some(Status::Created), Action::new(name)?),
    };
    if let Some(deadzone) = deadzone {
        action.set("deadzone", deadzone.into());
    }
    if let Some(events) = events {
        action.events.clear();
        for (binding, number) in events.iter().zip(1..) {
            action.bind(work, binding).map_err(|error| error.at(format!("Event {number}")))?;
        }
    }
    action.save(work)?;
    Ok(Changed { status, action: action.show(work)? })
}

#[derive(Deserialize, JsonSchema)]
struct Bind {
    action: Direction,
    /// The input action.
    name: String,
    event: Binding,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Bind,
    Unbind,
}

#[derive(Serialize, JsonSchema)]
struct Rebound {
    /// The event that was bound or unbound, spelt as in `events`.
    event: serde_json::Value,
    #[serde(flatten)]
    changed: Changed,
}

fn event(session: &mut Session, args: Bind) -> Result<Rebound> {
    let work = &mut session.workspace()?;
    let mut action = Action::require(work, &args.name)?;
    let (event, status) = match args.action {
        Direction::Bind => {
            let (event, is_new) = action.bind(work, &args.event)?;
            (event, Some(if is_new { Status::Created } else { Status::Returned }))
        }
        Direction::Unbind => (action.unbind(work, &args.event)?, None),
    };
    if status != Some(Status::Returned) {
        action.save(work)?;
    }
    Ok(Rebound { event, changed: Changed { status, action: action.show(work)? } })
}

#[derive(Deserialize, JsonSchema)]
struct List {
    /// Only this action, which may be one of the engine's, such as ui_accept.
    name: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    actions: Vec<Shown>,
}

fn list(session: &mut Session, List { name }: List) -> Result<Listed> {
    let work = &mut session.workspace()?;
    let actions = match name {
        Some(name) => vec![Action::require(work, &name)?],
        None => Action::all(work)?,
    };
    Ok(Listed { actions: actions.iter().map(|action| action.show(work)).collect::<Result<_>>()? })
}
