//! One call's writes, which all stay or all go.
//!
//! The engine only computes a scene's change. The difference between its saves from before and
//! after is merged into the user's file, so whatever the engine dropped from both survives.

use std::borrow::Cow;
use std::mem;
use std::time::{Duration, Instant};

use gdpilot_engine::Engine;
use gdpilot_project::{
    Breakage, Edit, Record, Relocation, Repair, ResPath, Scenes, Step, Transaction, repair_paths,
    text_of,
};
use gdpilot_text::{Conflict, Document};

use super::cycles::newly_held;
use super::editor::Editor;
use super::scenes::{LoadedScene, Source, require_text};
use super::slot::Slot;
use super::snapshots::{parse, snapshot};
use super::{Work, Workspace};
use crate::codes::SAVE_FAILED;
use crate::error::{Error, Result};
use crate::live::{Gap, LiveTree};

/// What the current call has written, or in a dry run would have.
#[derive(Default)]
pub struct Writes {
    transaction: Option<Transaction>,
    /// The earlier calls that it takes back.
    undone: Vec<Record>,
}

impl Workspace {
    pub fn has_writes(&self) -> bool {
        self.writes.transaction.is_some() || self.has_unsaved_scenes()
    }

    pub(super) fn has_unsaved_scenes(&self) -> bool {
        self.unsaved_scenes().next().is_some()
    }

    fn unsaved_scenes(&self) -> impl Iterator<Item = &ResPath> {
        let scenes = match &self.editor {
            Slot::Ready(editor) => &editor.scenes[..],
            _ => &[],
        };
        scenes.iter().filter(|scene| scene.is_edited).map(|scene| &scene.path)
    }
}

impl LoadedScene {
    fn source(&self) -> &Source {
        self.source.as_ref().expect("only a text scene can be edited")
    }

    /// The engine's save as it is now, and the user's file with the same change.
    fn merged(&self, engine: &mut Engine, moves: &[(&str, &str)]) -> Result<(Document, Document)> {
        let refused = |conflict| unmergeable(&self.path, &conflict);
        let (changed, gaps) = (snapshot(engine, self.root)?, self.gaps.borrow());
        let mut base = self.base.as_ref().expect("edit_scene took a snapshot");
        let mut file = Cow::Borrowed(&self.source().document);
        for Gap { from, to } in gaps.iter() {
            file = Cow::Owned(gdpilot_text::apply(base, from, &file).map_err(refused)?);
            base = to;
        }
        let file = gdpilot_text::apply_with_moves(base, &changed, &file, moves).map_err(refused)?;
        Ok((changed, file))
    }
}

pub(super) fn unmergeable(path: &ResPath, conflict: &Conflict) -> Error {
    Error::new(SAVE_FAILED, conflict.to_string())
        .at(path.as_str())
        .suggest("The file is unchanged. Run check on it, or edit its text.")
}

impl Work<'_> {
    /// A file's text, with the earlier writes of a dry run.
    pub fn read(&self, path: &ResPath) -> Result<Option<String>> {
        Ok(self.read_bytes(path)?.map(|bytes| text_of(path, bytes)).transpose()?)
    }

    pub fn read_bytes(&self, path: &ResPath) -> Result<Option<Vec<u8>>> {
        Ok(match &self.space.writes.transaction {
            Some(transaction) => transaction.read(path)?,
            None => self.project().read_bytes(path)?,
        })
    }

    /// Whether a file or folder is there, with the earlier writes of a dry run.
    pub fn exists(&self, path: &ResPath) -> bool {
        let transaction = self.space.writes.transaction.as_ref();
        transaction.map_or_else(|| self.project().exists(path), |t| t.exists(path))
    }

    /// Writes at once, so that later steps and the engine see it. It is undone if the call fails.
    pub fn write(&mut self, edit: Edit) -> Result<()> {
        self.perform(vec![edit.into()])
    }

    /// Like `write`, for bytes, moves, removals and folders. Missing parent folders are made.
    pub fn perform(&mut self, steps: Vec<Step>) -> Result<()> {
        self.flush()?;
        let dry_run = self.caller.dry_run;
        if let Some(editor) = self.space.editor.ready().filter(|_| dry_run) {
            // No watcher tells of these writes.
            let written = gdpilot_project::touched(&steps);
            editor.unload_scenes(|scene| written.contains(&scene.path))?;
        }
        self.transact(steps)?;
        self.notice_changes()
    }

    /// Takes the steps that reverse these calls, which then leave the record.
    pub fn undo(&mut self, calls: &[Record], steps: Vec<Step>) -> Result<()> {
        self.space.writes.undone = calls.to_vec();
        self.perform(steps)
    }

    fn transact(&mut self, mut steps: Vec<Step>) -> Result<()> {
        steps.retain(|step| !matches!(step, Step::Write { before, after, .. } if before == after));
        self.caller.ensure_waiting()?;
        self.protect_unsaved(&steps)?;
        self.close_departing_tabs(&Vec::from_iter(steps.iter().filter_map(Step::vacated)))?;
        let Workspace { launcher, writes, .. } = &mut *self.space;
        let transaction = match &mut writes.transaction {
            _ if steps.is_empty() => return Ok(()),
            Some(transaction) => transaction,
            none if self.caller.dry_run => none.insert(Transaction::dry_run(&launcher.project)),
            none => {
                none.insert(Transaction::recorded(&launcher.project, &launcher.state.history())?)
            }
        };
        Ok(transaction.perform(steps)?)
    }

    /// Takes back the writes of a call that was killed midway.
    pub(super) fn recover(&self) {
        let launcher = &self.space.launcher;
        if !self.space.has_writes()
            && let Some(news) = launcher.state.recover(&launcher.project)
        {
            self.caller.warn("ROLLED_BACK", news);
        }
    }

    /// Saves the edited scenes if this one is built from any of them.
    pub(super) fn flush_dependencies_of(&mut self, path: &ResPath) -> Result<()> {
        let others: Vec<_> = self.space.unsaved_scenes().filter(|s| *s != path).cloned().collect();
        if !others.is_empty() && self.space.index.affected_by(&others).contains(path) {
            self.flush()?;
        }
        Ok(())
    }

    /// Saves the edited scenes if the engine is about to read this one of them from disk.
    pub fn flush_for_reading(&mut self, path: &ResPath) -> Result<()> {
        if self.space.unsaved_scenes().any(|unsaved| unsaved == path) {
            self.flush()?;
        }
        self.flush_dependencies_of(path)
    }

    /// Saves the edited scenes now.
    pub fn flush(&mut self) -> Result<()> {
        let Some(editor) = self.space.editor.ready() else { return Ok(()) };
        let edited = editor.scenes.iter().enumerate().filter(|(_, scene)| scene.is_edited);
        let saves = edited.map(|(at, scene)| Ok((at, scene.merged(&mut editor.engine, &[])?)));
        let saves: Vec<_> = saves.collect::<Result<_>>()?;
        saves.into_iter().try_for_each(|(at, (base, file))| self.store(at, base, file))
    }

    fn loaded(&mut self) -> &mut Vec<LoadedScene> {
        &mut self.space.editor.started().scenes
    }

    /// Writes the file of the loaded scene at this position, which stays loaded.
    fn store(&mut self, at: usize, base: Document, document: Document) -> Result<()> {
        let (text, scene) = (document.to_string(), &self.loaded()[at]);
        let (path, before) = (scene.path.clone(), scene.source().text.clone());
        let has_changed = before != text;
        let new_files = newly_held(&path, Some(&scene.source().document), &document);
        self.refuse_cycle(&path, &new_files)?;
        self.transact(vec![
            Edit { path: path.clone(), before: Some(before), after: Some(text.clone()) }.into(),
        ])?;
        let dry_run = self.caller.dry_run;
        if has_changed && !dry_run {
            self.space.watcher.acknowledge(&path);
            self.space.saved_scenes.insert(path);
        }
        let scene = &mut self.loaded()[at];
        (scene.base, scene.source) = (Some(base), Some(Source { text, document }));
        (scene.is_edited, scene.is_pretended) = (false, dry_run);
        scene.gaps.take();
        Ok(())
    }

    /// The scene, to read, once its containers have placed what was last added to them.
    pub fn laid_out_scene(&mut self, named: Option<&str>) -> Result<LiveTree<'_>> {
        self.scene(named)?;
        self.run_editor_frame()?;
        self.scene(named)
    }

    /// Drops the loaded scenes that have changes, which then never reach their files.
    pub fn discard_scene_edits(&mut self) -> Result<()> {
        self.space
            .editor
            .ready()
            .map_or(Ok(()), |editor| editor.unload_scenes(|scene| scene.is_edited))
    }

    /// Saves first, since what a frame changes must not count as an edit.
    pub fn run_editor_frame(&mut self) -> Result<()> {
        self.flush()?;
        self.synced_editor()?.settle()
    }

    /// Changes a scene's text directly, after any edits that the engine has made to it.
    pub fn rewrite_scene(
        &mut self,
        path: &ResPath,
        change: impl FnOnce(&mut Document),
    ) -> Result<()> {
        require_text(path)?;
        self.flush()?;
        let Source { text, mut document } = self.source_of(path)?;
        change(&mut document);
        self.write(Edit {
            path: path.clone(),
            before: Some(text),
            after: Some(document.to_string()),
        })
    }

    /// Saves a `change` that renames, moves or deletes a node, and keeps the scene's paths true.
    /// Returns those that it repaired, and the places elsewhere that it may have broken.
    pub fn relocate_node(
        &mut self,
        path: &ResPath,
        relocation: &Relocation,
        change: impl FnOnce(&mut LiveTree) -> Result<()>,
    ) -> Result<(Vec<Repair>, Vec<Breakage>)> {
        self.flush()?;
        change(&mut self.edit_scene(Some(path.as_str()))?)?;
        let Workspace { editor, launcher, index, .. } = &mut *self.space;
        let editor = editor.started();
        let at = editor.scenes.len() - 1;
        let (scene, moved) = (&editor.scenes[at], relocation.to.as_deref());
        let moves = Vec::from_iter(moved.map(|to| (relocation.from.as_str(), to)));
        let (base, mut file) = scene.merged(&mut editor.engine, &moves)?;

        let scenes = Scenes::new(&launcher.project, Some(index));
        // Edits do not renumber a document's lines, and these are reported.
        let before = scenes.assume(path, parse(scene.source().text.as_bytes())?);
        let breakage = scenes.breakage(&before, relocation);
        let repairs = repair_paths(&before.document, &mut file, relocation);
        self.store(at, base, file)?;
        if !repairs.is_empty() {
            // The engine's copy still has the old paths.
            self.space.editor.started().unload_scenes(|s| s.path == *path)?;
        }
        Ok((repairs, breakage))
    }

    /// Makes the call's writes final, on record for undo by the tool's name, and returns them.
    pub fn commit(&mut self, tool: &str) -> Result<Vec<Step>> {
        self.flush()?;
        let Writes { transaction, undone } = mem::take(&mut self.space.writes);
        let steps =
            transaction.map(|t| t.commit(undone.is_empty().then_some(tool))).unwrap_or_default();
        if !self.caller.dry_run {
            undone.iter().for_each(|call| self.space.launcher.state.history().forget(call));
            for step in &steps {
                let Step::Move { from, to } = step else { continue };
                let follow =
                    |open: &mut ResPath| *open = open.moved(from, to).unwrap_or(open.clone());
                self.space.open_scenes.values_mut().for_each(follow);
            }
            self.show_person(Some(tool), &steps);
            if steps.iter().any(|step| matches!(step, Step::Move { .. })) {
                self.update_caches();
            }
        }
        Ok(steps)
    }

    /// Takes back whatever was not committed.
    pub fn end(&mut self) {
        self.space.checker.end_call();
        if let Some(transaction) = mem::take(&mut self.space.writes).transaction {
            self.roll_back(transaction);
        }
        let Some(editor) = self.editor_for_ending() else { return };
        match editor.unload_scenes(|scene| scene.is_edited || scene.is_pretended) {
            Ok(()) => {
                editor.engine.done();
                self.end_for_person();
            }
            Err(_) => self.space.editor = Slot::Off,
        }
    }

    fn roll_back(&mut self, transaction: Transaction) {
        // The files must go back whatever becomes of their tabs.
        if self.editor_for_ending().is_some() && self.caller.ensure_waiting().is_ok() {
            let _ = self.close_departing_tabs(&transaction.new_paths());
        }
        for error in transaction.roll_back() {
            self.caller.warn("NOT_ROLLED_BACK", format!("An earlier step's write stays: {error}"));
        }
    }

    /// With a deadline of its own, since the call's may be what ended it.
    fn editor_for_ending(&mut self) -> Option<&mut Editor> {
        let editor = self.space.editor.ready()?;
        editor.engine.set_deadline(Instant::now() + Duration::from_secs(10));
        Some(editor)
    }
}
