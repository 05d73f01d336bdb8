//! The editor that a person sees.

use std::thread;
use std::time::Duration;

use gdpilot_engine::Resident;
use plainspoken::codes::LAUNCH_FAILED;
use plainspoken::{Call, Command, Danger, Effect, GuiOperation, HeadlessBehavior, Launch};
use schemars::JsonSchema;
use serde::Serialize;

use super::NoArguments;
use crate::error::{Error, Result};
use crate::host::{self, Handlers, Session, StateDir};

const OPEN_PATIENCE: Duration = Duration::from_secs(60);
const TICK: Duration = Duration::from_millis(20);

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    // Beginning work is all that it takes to retire the managed editor.
    host.add("editor_open", false, |session: &mut Session, NoArguments {}| {
        session.workspace().map(|_| serde_json::json!({}))
    });
    vec![
        Command::new(
            "editor_open",
            "Open the project in Godot's editor, where tools then work. Nothing is added to the \
             project.",
            |call, NoArguments {}| Ok(open(call)?),
        )
        .danger(Danger::Mutating)
        .idempotent()
        .gui_operations(&[GuiOperation::AppLaunch])
        .headless_behavior(HeadlessBehavior::Error)
        .headless_advice("Editing and checking need no visible editor.")
        .example("Open the editor", "gdpilot editor open"),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Opened {
    pid: Option<u32>,
    effect: Effect,
}

fn open(call: &Call) -> Result<Opened> {
    let project = host::project_of(call)?;
    project.settings()?;
    if let Some(editor) = Resident::find(project.root()) {
        return Ok(Opened { pid: Some(editor.pid), effect: Effect::Noop });
    }
    let state = StateDir::of(&project, call.instance_id())?;
    state.create()?;
    let godot = crate::engines::locate(call)?;
    let editor = Resident::command(&godot, project.root(), &state.path().join("bridge"))?;
    if call.launcher()?.launch(editor)? == Launch::Withheld {
        return Ok(Opened { pid: None, effect: Effect::Noop });
    }
    for _ in 0..OPEN_PATIENCE.as_millis() / TICK.as_millis() {
        if let Some(editor) = Resident::find(project.root()) {
            host::ask_if_running(call, "editor_open")?;
            return Ok(Opened { pid: Some(editor.pid), effect: Effect::Created });
        }
        call.checkpoint()?;
        thread::sleep(TICK);
    }
    Err(Error::new(LAUNCH_FAILED, "Godot was started, but its editor has not answered.")
        .suggest("Run `godot --editor` in the project to see why."))
}
