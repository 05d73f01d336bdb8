//! What a handler works with: the host, its caller, and the workspace once it asks for it.

use std::sync::Arc;

use gdpilot_engine::Resident;
use gdpilot_project::{Project, Step};
use parking_lot::FairMutexGuard;
use serde_json::Value;

use super::{Caller, Host, Reach};
use crate::error::{Error, Result};
use crate::workspace::{Work, Workspace};

/// Writes that were not committed are taken back when it is dropped.
pub struct Session<'a> {
    pub host: &'a Host,
    pub caller: &'a Caller<'a>,
    workspace: Option<FairMutexGuard<'a, Option<Workspace>>>,
    /// Whether a step of the call has changed something other than files.
    pub(super) has_acted: bool,
}

impl<'a> Session<'a> {
    pub(super) fn new(host: &'a Host, caller: &'a Caller<'a>) -> Self {
        Self { host, caller, workspace: None, has_acted: false }
    }

    pub fn project(&self) -> &'a Project {
        &self.host.launcher.project
    }

    /// Runs a tool and commits what it wrote.
    pub(super) fn run(&mut self, tool: &str, args: Value) -> Result<Value> {
        let summary = summary(tool, &args);
        let outcome = self.run_permitted(tool, args);
        let failure = outcome.as_ref().err().map(|error| error.message().to_owned());
        self.host.editor_status.note_call(summary, failure.unwrap_or_default());
        outcome
    }

    fn run_permitted(&mut self, tool: &str, args: Value) -> Result<Value> {
        let handler = self.host.handlers.get(tool)?;
        if handler.reach != Reach::Reads && Resident::forbids_writing(self.project().root()) {
            let message = "A person has switched on Read-only in their editor's gdpilot dock.";
            return Err(Error::new(plainspoken::codes::READ_ONLY, message)
                .suggest("Use tools that only read, or ask them to switch it off."));
        }
        let mut data = handler.run(self, args)?;
        let edits = self.commit(tool)?;
        handler.describe_edits(&mut data, &edits, self.has_acted, self.caller.dry_run);
        Ok(data)
    }

    /// Waits its turn, then keeps the workspace to the end of the call.
    pub fn workspace(&mut self) -> Result<Work<'_>> {
        let guard = match &mut self.workspace {
            Some(guard) => guard,
            empty => {
                let turn = self.host.workspace.try_lock_until(self.caller.deadline);
                empty.insert(turn.ok_or_else(|| Caller::busy("the project"))?)
            }
        };
        let workspace = guard.get_or_insert_with(|| {
            Workspace::new(Arc::clone(&self.host.launcher), self.host.editor_status.clone())
        });
        workspace.begin(self.caller)
    }

    /// Lets others have the workspace, unless this call has written and may yet take that back.
    pub fn release_workspace(&mut self) {
        if self.held().is_some_and(|workspace| !workspace.has_writes()) {
            self.end_work();
        }
    }

    /// Whether the call has written a file, or in a dry run would have.
    pub fn has_writes(&mut self) -> bool {
        self.held().is_some_and(|workspace| workspace.has_writes())
    }

    /// Saves the scenes that earlier steps of a batch have edited.
    pub fn flush(&mut self) -> Result<()> {
        let caller = self.caller;
        self.held().map_or(Ok(()), |workspace| workspace.resume(caller).flush())
    }

    fn commit(&mut self, tool: &str) -> Result<Vec<Step>> {
        let caller = self.caller;
        self.held().map_or(Ok(Vec::new()), |workspace| workspace.resume(caller).commit(tool))
    }

    fn held(&mut self) -> Option<&mut Workspace> {
        self.workspace.as_mut()?.as_mut()
    }

    fn end_work(&mut self) {
        let caller = self.caller;
        if let Some(workspace) = self.held() {
            workspace.resume(caller).end();
        }
        self.workspace = None;
    }
}

/// A call in a few words, for the dock.
fn summary(tool: &str, args: &Value) -> String {
    const TELLING: [&str; 6] =
        ["file_path", "node_path", "node_name", "property", "method_name", "name"];
    let words = TELLING.iter().filter_map(|name| args[name].as_str()).filter(|word| *word != ".");
    let words = words.map(|word| word.trim_start_matches("res://"));
    Vec::from_iter([tool].into_iter().chain(words)).join(" ").chars().take(120).collect()
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.end_work();
    }
}
