//! A person's own editor: preferred to the managed one, and never the worse for our edits.
//!
//! Edits are computed on private copies of scenes, as in the managed editor. Two things are added
//! on the way to the disk: no file with unsaved changes is written, and each call's writes are
//! shown as one step of the undo history.

mod resources;
mod showing;
mod tabs;

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use gdpilot_engine::{Call, Fittings, Resident, args};
use gdpilot_project::ResPath;

use super::editor::{Editor, Kind};
use super::slot::Slot;
use super::{Work, Workspace};
use crate::error::Result;

pub struct Person {
    fittings: Fittings,
    /// What the current call has written to, even if it has since taken that back.
    touched: BTreeSet<ResPath>,
    /// The tabs that it has closed on the way.
    closed: Vec<tabs::Tab>,
    is_editing: bool,
}

impl Person {
    pub(super) fn new(fittings: Fittings) -> Self {
        Self { fittings, touched: BTreeSet::new(), closed: Vec::new(), is_editing: false }
    }
}

impl Workspace {
    pub(super) fn has_person(&self) -> bool {
        self.editor.kind().is_some_and(|kind| *kind != Kind::Headless)
    }

    /// Retires the managed editor once a person has opened the project, and forgets theirs once
    /// they have closed it.
    pub(super) fn prefer_person(&mut self) {
        if self.has_writes() {
            return;
        }
        if let Slot::Ready(editor) = &self.editor
            && editor.person.is_some()
            && !editor.engine.is_alive()
        {
            self.editor = Slot::Off;
        }
        if !self.has_person()
            && let Some(resident) = Resident::find(self.launcher.project.root())
        {
            self.status.end_process();
            self.editor =
                Slot::attaching(Arc::clone(&self.launcher), resident, self.status.clone());
        }
    }

    /// For the host to call between calls.
    pub fn tend(&mut self) {
        self.prefer_person();
        self.editor.finish_attaching();
        self.show_calls();
    }

    fn show_calls(&mut self) {
        let Some(Editor { engine, person: Some(person), .. }) = self.editor.ready() else { return };
        for (summary, failure) in self.status.take_calls() {
            engine.tell(Call::new(person.fittings.bridge, "show_call", args![summary, failure]));
        }
    }
}

impl Editor {
    /// While an edit is under way, the editor holds its frames back a little longer, and answers
    /// only between its scans. Returns whether one was.
    pub(super) fn set_editing(&mut self, is_editing: bool) -> bool {
        let Some(person) = &mut self.person else { return false };
        if person.is_editing != is_editing {
            let bridge = person.fittings.bridge;
            self.engine.tell(Call::new(bridge, "set", args!["is_editing", is_editing]));
        }
        mem::replace(&mut person.is_editing, is_editing)
    }
}

impl Work<'_> {
    /// The person's editor if there is one, not yet told of changes. It starts no other.
    fn persons_editor(&mut self) -> Result<Option<&mut Editor>> {
        if !self.space.has_person() {
            return Ok(None);
        }
        Ok(Some(self.started_editor()?).filter(|editor| editor.person.is_some()))
    }

    /// Leaves the person's editor as the end of a call should, whether or not that succeeded.
    pub(super) fn end_for_person(&mut self) {
        if self.caller.ensure_waiting().is_ok() {
            self.show_person(None, &[]);
        }
        self.space.show_calls();
        let Some(editor) = self.space.editor.ready().filter(|e| e.person.is_some()) else { return };
        editor.set_editing(false);
        editor.engine.done();
        // Frames run until the next call.
        editor.forget_snapshots();
    }
}
