//! The editor's life: started in the background, kept warm, replaced when it is gone.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};
use std::{env, thread};

use gdpilot_engine::{Godot, Resident};

use super::Work;
use super::backlog::Backlog;
use super::editor::{Editor, Kind};
use super::imports::ImportFiles;
use super::status::EditorStatus;
use crate::codes::{ENGINE_EXITED, FILESYSTEM_NOT_READY, INTERNAL, INVALID_PARAMS};
use crate::error::{Error, Result};
use crate::host::Launcher;

/// Read by the host. With `virtual`, the editor that it starts is like a person's.
pub const DISPLAY_VARIABLE: &str = "GDPILOT_EDITOR_DISPLAY";

pub enum Slot {
    Off,
    Starting(Start),
    Ready(Box<Editor>),
}

pub struct Start {
    kind: Kind,
    godot: Option<Godot>,
    outcome: Receiver<Result<Editor>>,
    thread: thread::JoinHandle<bool>,
}

impl Start {
    fn in_background(
        kind: Kind,
        godot: Option<Godot>,
        start: impl FnOnce() -> Result<Editor> + Send + 'static,
    ) -> Self {
        let (sender, outcome) = mpsc::channel();
        let thread = thread::spawn(move || sender.send(start()).is_ok());
        Self { kind, godot, outcome, thread }
    }

    /// Lets a start whose process has been ended tidy up after its import.
    pub fn abandon(self) {
        if self.kind != Kind::Attached {
            let _ = self.outcome.recv_timeout(Duration::from_secs(5));
        }
    }
}

impl Work<'_> {
    /// Starts an editor in the background, unless the right one is there or on its way.
    pub fn begin_starting_editor(&mut self) -> Result<()> {
        if self.space.editor.kind() == Some(&Kind::Attached) {
            return Ok(());
        }
        let godot = self.space.launcher.godot(self.caller)?;
        let is_usable = match &self.space.editor {
            Slot::Off => false,
            Slot::Starting(start) => start.godot.as_ref() == Some(&godot),
            Slot::Ready(editor) => {
                editor.godot.as_ref() == Some(&godot) && editor.engine.is_alive()
            }
        };
        if is_usable {
            return Ok(());
        }
        if self.space.has_unsaved_scenes() {
            return Err(Error::new(ENGINE_EXITED, "The editor ended during the edit."));
        }
        self.space.editor = Slot::Off;
        let (launcher, status) = (Arc::clone(&self.space.launcher), self.space.status.clone());
        // The link to a person's editor may have been lost in this very call.
        if let Some(resident) = Resident::find(self.project().root()) {
            self.space.editor = Slot::attaching(launcher, resident, status);
            return Ok(());
        }
        let (kind, settings) = (managed_kind()?, self.project().settings()?);
        let imports: Vec<_> =
            self.files().filter(|f| f.has_extension(&["import"])).cloned().collect();
        let wants_blender = self.space.blender().is_some();
        self.space.backlog = Backlog::default();
        self.space.editor =
            Slot::Starting(Start::in_background(kind, Some(godot.clone()), move || {
                let originals = ImportFiles::remember(&launcher.project, imports);
                let editor =
                    Editor::start(&launcher, kind, godot, settings, wants_blender, &status);
                originals.restore(&launcher.project);
                editor
            }));
        Ok(())
    }

    pub(super) fn started_editor(&mut self) -> Result<&mut Editor> {
        self.started_editor_by(self.caller.deadline)
    }

    /// Waits for the editor. The start goes on if the time runs out first.
    pub(super) fn started_editor_by(&mut self, limit: Instant) -> Result<&mut Editor> {
        self.begin_starting_editor()?;
        if let Slot::Starting(start) = &self.space.editor {
            self.caller.progress("Starting the editor and importing");
            let outcome = self.caller.wait_for(|tick| match start.outcome.recv_timeout(tick) {
                Err(RecvTimeoutError::Timeout) => (Instant::now() >= limit).then_some(None),
                Err(_) => {
                    Some(Some(Err(Error::new(INTERNAL, "The editor's start was cut short."))))
                }
                Ok(outcome) => Some(Some(outcome)),
            });
            let (outcome, kind) = (outcome.flatten().ok_or_else(still_starting)?, start.kind);
            self.space.editor = Slot::Off;
            let has_quit = outcome.as_ref().is_err_and(|error| error.is(ENGINE_EXITED));
            if kind == Kind::Attached && has_quit && Resident::find(self.project().root()).is_none()
            {
                return self.started_editor_by(limit);
            }
            self.space.editor = Slot::Ready(Box::new(outcome?));
            if kind != Kind::Attached {
                self.absorb_sidecars()?;
                if self.space.backlog.is_empty() {
                    self.space.record_imported();
                }
            }
        }
        let editor = self.space.editor.started();
        editor.engine.set_deadline(self.caller.deadline);
        Ok(editor)
    }
}

fn managed_kind() -> Result<Kind> {
    match env::var(DISPLAY_VARIABLE).unwrap_or_default().as_str() {
        "" | "none" => Ok(Kind::Headless),
        "virtual" => Ok(Kind::Virtual),
        other => Err(Error::new(INVALID_PARAMS, format!("{DISPLAY_VARIABLE} is {other:?}."))
            .suggest("Make it none or virtual, and run `gdpilot stop`.")),
    }
}

pub(super) fn still_starting() -> Error {
    let error = Error::new(FILESYSTEM_NOT_READY, "The editor is still starting and importing.")
        .suggest("Repeat the call: the import goes on in the background.");
    Error(error.0.retry_after(Duration::from_secs(2)))
}

impl Slot {
    pub fn ready(&mut self) -> Option<&mut Editor> {
        match self {
            Self::Ready(editor) => Some(editor),
            _ => None,
        }
    }

    /// The editor, once this call has made sure of it.
    pub fn started(&mut self) -> &mut Editor {
        self.ready().expect("the editor has started")
    }

    /// Whether using the editor would mean waiting for it to start.
    pub fn is_cold(&self) -> bool {
        match self {
            Self::Off => true,
            Self::Starting(start) => !start.thread.is_finished(),
            Self::Ready(_) => false,
        }
    }

    pub fn kind(&self) -> Option<&Kind> {
        match self {
            Self::Off => None,
            Self::Starting(start) => Some(&start.kind),
            Self::Ready(editor) => Some(&editor.kind),
        }
    }

    pub fn attaching(launcher: Arc<Launcher>, resident: Resident, status: EditorStatus) -> Self {
        let attach = move || Editor::attach(&launcher, &resident, &status);
        Self::Starting(Start::in_background(Kind::Attached, None, attach))
    }

    /// Takes up a person's editor that has answered, without waiting for one that has not.
    pub fn finish_attaching(&mut self) {
        if let Self::Starting(Start { kind: Kind::Attached, outcome, .. }) = self {
            match outcome.try_recv() {
                Ok(Ok(editor)) => *self = Self::Ready(Box::new(editor)),
                Err(TryRecvError::Empty) => {}
                _ => *self = Self::Off,
            }
        }
    }
}
