//! One definition per tool gives both the command that clients see and the handler in the host.

use std::collections::HashMap;

use gdpilot_project::{Project, Step, touched};
use plainspoken::{Call, Command, Danger};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Session, StateDir, forward, forward_with_desk, preview, project_of};
use crate::codes::{INVALID_PARAMS, WRITING};
use crate::error::{Error, Result};

pub trait Input: DeserializeOwned + JsonSchema + 'static {}
impl<T: DeserializeOwned + JsonSchema + 'static> Input for T {}

pub trait Output: Serialize + JsonSchema + 'static {}
impl<T: Serialize + JsonSchema + 'static> Output for T {}

type Run = Box<dyn Fn(&mut Session, Value) -> Result<Value> + Send + Sync>;

pub struct Handler {
    run: Run,
    pub reach: Reach,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Reads,
    /// It changes project files, and only through the workspace.
    Edits,
    /// It does things that cannot be previewed or taken back, such as running frames.
    Acts,
}

/// The reply of a tool that edits files.
#[derive(JsonSchema)]
#[allow(dead_code, reason = "it only describes what `describe_edits` adds")]
pub struct Edited<O> {
    #[serde(flatten)]
    data: O,
    /// `created`, `updated`, `deleted` or `noop`; in a dry run `would_create` and so on.
    effect: String,
    /// In a dry run, the change as a unified diff.
    diff: Option<String>,
    /// In a dry run, the files that would change.
    would_affect: Option<HashMap<String, Vec<String>>>,
}

#[derive(Default)]
pub struct Handlers {
    by_name: HashMap<&'static str, Handler>,
}

impl Handlers {
    /// A tool that runs in the host.
    pub fn tool<A: Input, O: Output>(
        &mut self,
        name: &'static str,
        description: &'static str,
        handler: fn(&mut Session, A) -> Result<O>,
    ) -> Command {
        self.add(name, false, handler);
        forwarded::<A, O>(name, description)
    }

    /// A tool that may open a window, and is told of its caller's [`Desk`](super::Desk).
    pub fn on_screen<A: Input, O: Output>(
        &mut self,
        name: &'static str,
        description: &'static str,
        handler: fn(&mut Session, A) -> Result<O>,
    ) -> Command {
        self.add(name, false, handler);
        let run = move |call: &Call, args| Ok(forward_with_desk(call, name, args)?);
        Command::forwarding::<A, O>(name, description, run)
    }

    /// A tool that changes project files through the workspace, which gives it a dry run.
    pub fn edit<A: Input, O: Output>(
        &mut self,
        name: &'static str,
        description: &'static str,
        handler: fn(&mut Session, A) -> Result<O>,
    ) -> Command {
        self.add(name, true, handler);
        forwarded::<A, Edited<O>>(name, description)
            .danger(Danger::Mutating)
            .previews()
            .errors(WRITING)
    }

    /// A tool that only reads files. It needs no host, but can also be a step of a batch.
    pub fn reader<A: Input, O: Output>(
        &mut self,
        name: &'static str,
        description: &'static str,
        handler: fn(&Project, A) -> Result<O>,
    ) -> Command {
        self.add(name, false, move |session: &mut Session, args| {
            session.flush()?;
            handler(session.project(), args)
        });
        let run = move |call: &Call, args| {
            let project = project_of(call)?;
            project.settings().err().filter(is_godot_3).map_or(Ok(()), |e| Err(Error::from(e)))?;
            let state = StateDir::of(&project, call.instance_id()).ok();
            if let Some(news) = state.and_then(|state| state.recover(&project)) {
                call.warn(plainspoken::Warning::new("ROLLED_BACK", news));
            }
            Ok(handler(&project, args)?)
        };
        Command::new(name, description, run).danger(Danger::Safe).external()
    }

    /// Only the host's half, for a command whose client has more to do than forward it.
    pub fn add<A: Input, O: Output>(
        &mut self,
        name: &'static str,
        edits: bool,
        handler: impl Fn(&mut Session, A) -> Result<O> + Send + Sync + 'static,
    ) {
        let run: Run = Box::new(move |session, args| {
            Ok(serde_json::to_value(handler(session, plainspoken::decode(&args)?)?)?)
        });
        let reach = if edits { Reach::Edits } else { Reach::Acts };
        self.by_name.insert(name, Handler { run, reach });
    }

    /// Learns from the finished declarations which tools only read.
    pub fn note_readers(&mut self, commands: &[Command]) {
        for command in commands.iter().filter(|command| command.is_read_only()) {
            if let Some(handler) = self.by_name.get_mut(command.name()) {
                handler.reach = Reach::Reads;
            }
        }
    }

    pub fn get(&self, name: &str) -> Result<&Handler> {
        self.by_name.get(name).ok_or_else(|| {
            Error::new(INVALID_PARAMS, format!("{name} cannot be a step of a batch."))
                .suggest("Call it by itself.")
        })
    }
}

/// A damaged `project.godot` is no reason to refuse to read other files.
fn is_godot_3(error: &gdpilot_project::Error) -> bool {
    matches!(error, gdpilot_project::Error::Godot3(_))
}

fn forwarded<A: Input, O: JsonSchema>(name: &'static str, description: &'static str) -> Command {
    let run = move |call: &Call, args| Ok(forward(call, name, args)?);
    Command::forwarding::<A, O>(name, description, run)
}

impl Handler {
    pub fn run(&self, session: &mut Session, args: Value) -> Result<Value> {
        session.has_acted |= self.reach == Reach::Acts;
        (self.run)(session, args)
    }

    pub(super) fn describe_edits(
        &self,
        data: &mut Value,
        edits: &[Step],
        has_acted: bool,
        dry_run: bool,
    ) {
        if self.reach != Reach::Edits {
            return;
        }
        let (done, planned) = match edits {
            [] if has_acted => ("updated", "would_update"),
            [] => ("noop", "would_noop"),
            _ => preview::effect(edits),
        };
        data["effect"] = if dry_run { planned } else { done }.into();
        if dry_run {
            data["would_affect"] = serde_json::json!({ "files": touched(edits) });
            data["diff"] = edits.iter().map(preview::diff).collect::<String>().into();
        }
    }
}
