//! Telling the editor what has changed on disk.
//!
//! Its own scan compares times in whole seconds and would miss quick edits, so each file is named.

use std::collections::BTreeSet;
use std::mem;

use gdpilot_engine::args;
use gdpilot_project::{ChangeKind, ResPath};

use super::editor::{Editor, Kind};
use super::file_index::NATIVE;
use super::loader::CACHE_MODE_REPLACE;
use super::settings::Aftermath;
use super::slot::Slot;
use super::{Work, Workspace};
use crate::error::Result;

impl Work<'_> {
    pub(super) fn synced_editor(&mut self) -> Result<&mut Editor> {
        self.started_editor()?;
        if !self.space.backlog.is_empty() {
            let was_editing = self.space.editor.started().set_editing(true);
            // An editor that was told only half cannot be trusted.
            match self.work_off_backlog() {
                Ok(true) => _ = self.space.editor.started().set_editing(was_editing),
                Ok(false) => {
                    self.space.editor = Slot::Off;
                    return self.synced_editor();
                }
                Err(error) => {
                    self.space.editor = Slot::Off;
                    return Err(error);
                }
            }
        }
        Ok(self.space.editor.started())
    }

    /// Returns false where only a new editor will do.
    fn work_off_backlog(&mut self) -> Result<bool> {
        let mut backlog = mem::take(&mut self.space.backlog);
        if backlog.changes.keys().any(|path| path.has_extension(&["blend"]))
            && self.space.editor.started().skipped_blender
            && self.space.blender().is_some()
        {
            return Ok(false);
        }
        let Workspace { editor, launcher, index, .. } = &mut *self.space;
        let (editor, project) = (editor.started(), &launcher.project);
        let Aftermath { needs_restart, has_new_autoloads } =
            match backlog.changes.contains_key(&ResPath::project_file()) {
                true => editor.adopt_settings(project.settings()?)?,
                false => Aftermath::default(),
            };
        if needs_restart
            || backlog.changes.keys().any(|path| path.has_extension(&["gdextension"]))
            || !project.root().join(".godot/imported").exists()
        {
            if editor.kind != Kind::Attached {
                return Ok(false);
            }
            let message = "The person's editor takes in this change only when it is restarted.";
            self.caller.warn("EDITOR_NEEDS_RESTART", message);
        }
        let unsaved = editor.unsaved_files(backlog.changes.keys().map(|path| (path, None)))?;
        let has_scripts = backlog.changes.keys().any(|path| path.has_extension(&["gd"]));
        let tabs =
            editor.note_tab_variables(|path| has_scripts && backlog.outdated.contains(path))?;
        editor.verdicts.retain(|path, _| !backlog.affected.contains(path));
        editor.unload_scenes(|scene| {
            let gone = if scene.has_state { &backlog.rebuilt } else { &backlog.outdated };
            gone.contains(&scene.path)
        })?;
        for scene in editor.scenes.iter_mut().filter(|s| backlog.outdated.contains(&s.path)) {
            scene.note_variables(&mut editor.engine)?;
        }
        if editor.person.is_some() {
            // Or its next scan would read them again, over what the person has changed since.
            let resources = backlog.changes.keys().filter(|path| path.has_extension(&["tres"]));
            backlog.reindex.extend(resources.cloned());
        }
        let assets = editor.reindex(project, &backlog.reindex)?;
        if !assets.is_empty() {
            self.caller.progress(format!("Importing {} files", assets.len()));
            editor.import(project, &assets)?;
        }
        let (scripts, others): (Vec<_>, Vec<_>) =
            backlog.changes.iter().partition(|(path, _)| path.has_extension(&["gd"]));
        let is_scene =
            |path: &ResPath| editor.person.is_some() && path.has_extension(&["tscn", "scn"]);
        let evicted: BTreeSet<_> = backlog.affected.iter().filter(|path| is_scene(path)).collect();
        editor.evict_scenes(evicted.iter().copied())?;
        for (path, kind) in others.into_iter().filter(|(path, _)| !unsaved.contains(path)) {
            if evicted.contains(path) && *kind == ChangeKind::Modified {
                // The resources that are embedded in it are cached apart, for as long as a tab has them.
                let arguments = args![path.as_str(), "", CACHE_MODE_REPLACE];
                editor.engine.call("ResourceLoader", "load", arguments)?;
            } else if path.has_extension(NATIVE) || *kind == ChangeKind::Removed {
                editor.refresh_cached(path, *kind)?;
            }
        }
        let buses = super::audio_buses::layout_path(project, index).ok();
        if let Some(path) = buses.filter(|path| backlog.changes.contains_key(path)) {
            editor.adopt_buses(project, &path)?;
        }
        if has_new_autoloads && !editor.update_autoloads()? && editor.kind != Kind::Attached {
            return Ok(false);
        }
        let is_script = |path: &&ResPath| path.has_extension(&["gd"]);
        // The compiler reads no other setting that an editor can be told of.
        if has_new_autoloads || backlog.changes.keys().any(|path| *path != ResPath::project_file())
        {
            editor.stale_scripts.extend(backlog.affected.iter().filter(is_script).cloned());
        }
        // Other scripts compile against the loaded copies, so the changed ones cannot wait.
        let changed = scripts.into_iter().filter(|(_, kind)| **kind == ChangeKind::Modified);
        editor
            .judge(project, index)
            .compile_all(changed.map(|(path, _)| path.clone()).collect())?;
        editor.finish_tab_reloads(project, index, tabs)?;
        self.absorb_sidecars()?;
        Ok(true)
    }
}
