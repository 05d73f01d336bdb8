//! The editor itself: its log, its scans, and what it holds loaded.

use std::collections::BTreeSet;
use std::mem;
use std::time::{Instant, SystemTime};

use gdpilot_engine::{Engine, Log, args};
use gdpilot_project::{Change, ChangeKind, ResPath};

use super::{Work, Workspace};
use crate::error::Result;

/// The scripts whose errors the editor's log may not have yet.
pub struct Unvalidated {
    /// Those that were written after this time, which is before the host began to watch.
    older: Option<SystemTime>,
    pub paths: BTreeSet<ResPath>,
}

impl Unvalidated {
    pub fn since(last_in_step: Option<SystemTime>) -> Self {
        Self { older: last_in_step.or(Some(SystemTime::UNIX_EPOCH)), paths: BTreeSet::new() }
    }
}

impl Work<'_> {
    /// The editor, once it has compiled each script that has changed or depends on a change.
    pub fn revalidated_editor(&mut self) -> Result<&mut Engine> {
        self.flush()?;
        self.editor()?;
        let Workspace { editor, launcher, index, watcher, unvalidated, .. } = &mut *self.space;
        let (editor, project) = (editor.started(), &launcher.project);
        let mut paths = mem::take(&mut unvalidated.paths);
        if let Some(time) = unvalidated.older.take() {
            let written_at = |path| project.os_path(path).metadata()?.modified();
            let newer = watcher.files().filter(|path| written_at(path).is_ok_and(|at| at >= time));
            paths.extend(index.affected_by(&Vec::from_iter(newer.cloned())));
        }
        let scripts: Vec<_> = paths.iter().filter(|path| path.has_extension(&["gd"])).collect();
        editor.judge(project, index).examine(&scripts, self.caller)?;
        Ok(&mut editor.engine)
    }

    /// The log as it stands, before the editor is told of any change.
    pub fn running_editor_log(&mut self) -> Option<&mut Log> {
        self.space.editor.ready().map(|editor| editor.engine.log_mut())
    }

    /// Has the editor take these files as changed, whatever the watcher has seen.
    pub fn refresh(&mut self, paths: Vec<ResPath>) -> Result<()> {
        self.flush()?;
        self.space.announce_saved_scenes();
        let changes = paths.into_iter().map(|path| Change { path, kind: ChangeKind::Modified });
        self.space.note_changes(changes.collect());
        let changed = self.space.backlog.paths();
        self.revalidated_editor()?;
        self.reload_tabs(&changed)
    }

    /// For after a move: a game that is started without us finds uids and classes by the paths in
    /// the engine's caches.
    pub(super) fn update_caches(&mut self) {
        let has_caches =
            self.project().root().join(".godot/global_script_class_cache.cfg").exists();
        if has_caches && let Err(error) = self.ensure_imported() {
            let message =
                format!("Open the project in Godot before running it. {}", error.message());
            self.caller.warn("NOT_IMPORTED", message);
        }
    }

    /// How many changes on disk the editor has yet to hear of.
    pub fn pending_changes(&self) -> usize {
        self.space.backlog.len()
    }

    /// Runs frames until no scan is under way. Returns whether one was.
    pub fn wait_for_scan(&mut self, limit: Option<Instant>) -> Result<bool> {
        self.flush()?;
        let caller = self.caller;
        let mut was_scanning = self.space.editor.ready().is_none() || self.pending_changes() > 0;
        let limit = limit.unwrap_or(caller.deadline);
        self.started_editor_by(limit)?;
        let editor = self.editor()?;
        loop {
            editor.settle()?;
            if !editor.engine.call(editor.filesystem, "is_scanning", args![])?.to()? {
                return Ok(was_scanning);
            }
            was_scanning = true;
            if editor.engine.is_out_of_time() || Instant::now() >= limit {
                return Err(super::slot::still_starting());
            }
            caller.ensure_waiting()?;
        }
    }
}
