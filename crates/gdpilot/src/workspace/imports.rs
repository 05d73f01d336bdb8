//! Importing, without leaving marks on the files that the user keeps in version control.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use gdpilot_engine::Blender;
use gdpilot_project::{Edit, Project, ResPath, Settings};
use gdpilot_text::Document;

use super::slot::Slot;
use super::{Work, Workspace};
use crate::codes::LOAD_FAILED;
use crate::error::{Error, Result};

/// `.import` files as they were before an import.
///
/// The engine rewrites them each time, and drops the options that its version does not know.
pub struct ImportFiles(Vec<(ResPath, String)>);

impl ImportFiles {
    pub fn remember(project: &Project, paths: impl IntoIterator<Item = ResPath>) -> Self {
        let files = paths.into_iter().filter_map(|path| Some((project.read(&path).ok()?, path)));
        Self(files.map(|(text, path)| (path, text)).collect())
    }

    /// Puts back each file that still leads to the same imported data as the engine's rewrite.
    pub fn restore(self, project: &Project) {
        for (path, original) in self.0 {
            let Ok(rewritten) = project.read(&path) else { continue };
            if rewritten == original || outputs(&rewritten) != outputs(&original) {
                continue;
            }
            let file = project.os_path(&path);
            let written_at = modified(project, &path);
            let edit = Edit { path, before: Some(rewritten), after: Some(original) };
            if let (Ok(()), Some(time)) = (project.write(&[edit]), written_at) {
                // With the time that it remembers, the engine sees no reason to import again.
                let _ = File::options().write(true).open(file).and_then(|f| f.set_modified(time));
            }
        }
    }
}

/// The part of an `.import` file that loading depends on.
fn outputs(text: &str) -> Option<Vec<(String, String)>> {
    let document = Document::parse_config(text).ok()?;
    let needed = |key: &str| ["uid", "type", "valid"].contains(&key) || key.starts_with("path");
    // With that mark, the editor loads another file than the path names.
    let entries = document.section("remap")?.properties();
    let entries =
        entries.filter(|entry| needed(entry.key()) || entry.raw().contains("has_editor_variant"));
    Some(entries.map(|entry| (entry.key().to_owned(), entry.raw().to_owned())).collect())
}

/// Our `.import` file with what the engine's says of the imported data, and our own options.
fn with_outputs(ours: &str, theirs: &str) -> Option<String> {
    let (ours, mut theirs) =
        (Document::parse_config(ours).ok()?, Document::parse_config(theirs).ok()?);
    let mut base = ours.clone();
    for document in [&mut base, &mut theirs] {
        document.retain_sections(|section| section.tag() != "params");
    }
    Some(gdpilot_text::apply(&base, &theirs, &ours).ok()?.to_string())
}

fn modified(project: &Project, path: &ResPath) -> Option<SystemTime> {
    project.os_path(path).metadata().ok()?.modified().ok()
}

impl Work<'_> {
    /// Imports an asset whose bytes or options have just been written, and fails if it then does
    /// not load. What the engine changes in an existing `.import` file counts as the call's write.
    pub fn import(&mut self, asset: &ResPath) -> Result<()> {
        if self.caller.dry_run {
            return Ok(());
        }
        let path = asset.sidecar("import");
        let ours = self.read(&path)?;
        let mark = self.space.editor.ready().map_or(0, |editor| editor.engine.log().last_id());
        let cause = self.editor_tree()?.first_error_since(mark);
        let theirs = self.read(&path)?;
        let is_valid = theirs
            .as_deref()
            .and_then(outputs)
            .is_some_and(|outputs| !outputs.contains(&("valid".into(), "false".into())));
        if let Some((ours, theirs)) = ours.zip(theirs).filter(|(ours, theirs)| ours != theirs) {
            let merged = with_outputs(&ours, &theirs).unwrap_or_else(|| theirs.clone());
            let edit = |before, after| Edit {
                path: path.clone(),
                before: Some(before),
                after: Some(after),
            };
            self.project().write(&[edit(theirs, ours.clone())])?;
            if is_valid {
                self.write(edit(ours, merged))?;
            }
        }
        if is_valid {
            return Ok(());
        }
        let message = format!("The engine cannot import {asset}. {}", cause.unwrap_or_default());
        Err(Error::new(LOAD_FAILED, message.trim_end())
            .suggest("Make sure that the file is whole, and of the type that its extension says."))
    }

    /// Makes the import cache and class index current for a game, with no editor if they are.
    pub fn ensure_imported(&mut self) -> Result<()> {
        self.flush()?;
        self.space.announce_saved_scenes();
        let is_warm = matches!(self.space.editor, Slot::Ready(_)) || self.space.has_person();
        if is_warm || !self.space.is_imported() {
            self.editor()?;
        }
        Ok(())
    }
}

impl Workspace {
    /// Where Blender is, if the project has a use for it.
    pub(super) fn blender(&self) -> Option<PathBuf> {
        self.watcher.files().find(|path| path.has_extension(&["blend"]))?;
        let project = &self.launcher.project;
        project.settings().ok().filter(Settings::imports_blend_files)?;
        Blender::locate(project.root())
    }

    /// Whether the cache is current by its own account, or else is as our editor last left it.
    pub(super) fn is_imported(&self) -> bool {
        let (project, record) = (&self.launcher.project, self.launcher.state.import_record());
        self.index.is_imported(project)
            || fs::read_to_string(record).ok() == Some(self.import_fingerprint())
    }

    pub(super) fn record_imported(&mut self) {
        self.announce_saved_scenes();
        let _ = fs::write(self.launcher.state.import_record(), self.import_fingerprint());
    }

    /// Covers all that the editor derives the contents of `.godot` from, and `.godot` itself.
    fn import_fingerprint(&self) -> String {
        let project = &self.launcher.project;
        let mut hasher = blake3::Hasher::new();
        let mut add = |fact: std::fmt::Arguments| {
            hasher.update(fact.to_string().as_bytes());
        };
        add(format_args!("{:?}\n", self.blender()));
        for path in self.watcher.files() {
            let class = self.index.script(path).filter(|script| script.class_name.is_some());
            add(format_args!("{path} {:?} {class:?}\n", self.index.uid_of(path)));
            if path.has_extension(&["import"]) || self.watcher.is_tracked(&path.sidecar("import")) {
                add(format_args!("{:?}\n", modified(project, path)));
            }
        }
        for product in ["imported", "uid_cache.bin", "global_script_class_cache.cfg"] {
            let path = project.root().join(".godot").join(product);
            add(format_args!("{:?}\n", path.metadata().and_then(|file| file.modified()).ok()));
        }
        hasher.finalize().to_hex().to_string()
    }
}
