//! The project as the host knows it: its files, and an editor that is kept in step with them.
//!
//! The files are the truth. Each call starts by noticing what changed on disk; the editor is told
//! only when a call needs it.

mod audio_buses;
mod backlog;
mod checker;
mod compiling;
mod cycles;
mod editor;
mod file_index;
mod hot_reload;
mod imports;
mod loader;
mod person;
mod ports;
mod resources;
mod saving;
mod scenes;
mod settings;
mod slot;
mod snapshots;
mod status;
mod sync;
mod upkeep;
mod verdicts;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use backlog::Backlog;
use editor::Editor;
use gdpilot_project::{Index, Project, ResPath, Watcher};
pub use slot::DISPLAY_VARIABLE;
use slot::Slot;
pub use snapshots::snapshot;
pub use status::EditorStatus;

use crate::error::Result;
use crate::host::{Caller, Launcher};

pub struct Workspace {
    launcher: Arc<Launcher>,
    watcher: Watcher,
    index: Index,
    editor: Slot,
    status: EditorStatus,
    /// Changes on disk that the editor has not been told of.
    backlog: Backlog,
    /// Scenes that we saved from their loaded copy. While the same scene is edited again and
    /// again, nothing else needs to hear of it.
    saved_scenes: BTreeSet<ResPath>,
    writes: saving::Writes,
    checker: checker::Checker,
    unvalidated: upkeep::Unvalidated,
    /// By caller, so that one client's `scene_open` cannot redirect another's edits.
    open_scenes: HashMap<Option<String>, ResPath>,
}

/// The workspace in the hands of one call.
pub struct Work<'a> {
    space: &'a mut Workspace,
    caller: &'a Caller<'a>,
}

impl Workspace {
    pub fn new(launcher: Arc<Launcher>, status: EditorStatus) -> Self {
        let last_in_step = launcher.state.import_record().metadata().and_then(|f| f.modified());
        Self {
            // The watcher first, so that a change made while indexing is not missed.
            watcher: Watcher::new(launcher.project.clone()),
            index: Index::build(&launcher.project),
            launcher,
            status,
            editor: Slot::Off,
            backlog: Backlog::default(),
            saved_scenes: BTreeSet::new(),
            writes: Default::default(),
            checker: Default::default(),
            unvalidated: upkeep::Unvalidated::since(last_in_step.ok()),
            open_scenes: HashMap::new(),
        }
    }

    pub fn begin<'a>(&'a mut self, caller: &'a Caller<'a>) -> Result<Work<'a>> {
        self.prefer_person();
        let mut work = self.resume(caller);
        work.recover();
        work.notice_changes()?;
        Ok(work)
    }

    /// Like `begin`, without looking at the disk.
    pub fn resume<'a>(&'a mut self, caller: &'a Caller<'a>) -> Work<'a> {
        Work { space: self, caller }
    }

    /// For when the host ends, after its children have.
    pub fn close(mut self) {
        match std::mem::replace(&mut self.editor, Slot::Off) {
            Slot::Starting(start) => start.abandon(),
            Slot::Ready(editor)
                if editor.kind != editor::Kind::Attached
                    && self.backlog.is_empty()
                    && self.watcher.changes().is_empty() =>
            {
                self.record_imported();
            }
            _ => {}
        }
    }
}

impl Work<'_> {
    pub fn project(&self) -> &Project {
        &self.space.launcher.project
    }

    /// Current as of the start of the call, and with the scenes that we have saved.
    pub fn index(&mut self) -> &Index {
        self.space.announce_saved_scenes();
        &self.space.index
    }

    pub fn files(&self) -> impl Iterator<Item = &ResPath> {
        self.space.watcher.files()
    }

    /// Reads a user's path or uid.
    pub fn resolve(&self, text: &str) -> Result<ResPath> {
        Ok(self.space.index.resolve(self.project(), text)?)
    }

    /// Like `resolve`, for a file that must exist.
    pub fn existing(&self, text: &str) -> Result<ResPath> {
        let path = self.resolve(text)?;
        if self.space.watcher.is_tracked(&path) || self.exists(&path) {
            return Ok(path);
        }
        let known: Vec<_> = self.files().map(ResPath::as_str).collect();
        let missing = crate::error::Error::from(gdpilot_project::Error::NotFound(path.clone()));
        Err(missing.suggest_nearest(path.as_str(), &known, "Check the path's spelling."))
    }

    /// The editor, started if need be and told of every change.
    fn editor(&mut self) -> Result<&mut Editor> {
        self.space.announce_saved_scenes();
        self.synced_editor()
    }
}
