//! What a person has open, and what of it they have not saved.

use std::collections::BTreeSet;

use gdpilot_engine::{Call, Object, Variant, args};
use gdpilot_project::{ResPath, Step};
use gdpilot_text::Document;

use super::resources::is_as_saved;
use crate::codes::{BUSY, SAVE_FAILED, UNSAVED_CHANGES};
use crate::error::{Error, Result};
use crate::workspace::editor::Editor;
use crate::workspace::{Work, snapshot};

pub struct Tab {
    pub path: ResPath,
    pub root: Object,
    pub is_unsaved: bool,
    pub is_in_front: bool,
}

impl Editor {
    /// Calls a method of the bridge's `tabs.gd`.
    pub(in crate::workspace) fn ask_tabs(
        &mut self,
        method: &str,
        arguments: Vec<Variant>,
    ) -> Result<Variant> {
        let tabs = self.person.as_ref().expect("it is a person's editor").fittings.tabs;
        Ok(self.engine.call(tabs, method, arguments)?)
    }

    /// The tabs of scenes that have a file. The managed editor has none.
    pub(in crate::workspace) fn tabs(&mut self) -> Result<Vec<Tab>> {
        if self.person.is_none() {
            return Ok(Vec::new());
        }
        let mut tabs = Vec::new();
        for row in self.ask_tabs("scenes", args![])?.into_items()? {
            let [path, root, _, is_unsaved, is_in_front] = row.into_tuple()?;
            let path = path.as_str().filter(|path| !path.is_empty()).map(ResPath::parse);
            if let Some(Ok(path)) = path {
                let (is_unsaved, is_in_front) = (is_unsaved.to()?, is_in_front.to()?);
                tabs.push(Tab { path, root: root.to()?, is_unsaved, is_in_front });
            }
        }
        Ok(tabs)
    }

    pub(super) fn tab(&mut self, path: &ResPath) -> Result<Option<Tab>> {
        Ok(self.tabs()?.into_iter().find(|tab| tab.path == *path))
    }

    /// Calls a method of `tabs.gd` with the tab in front, and then puts back the one that was
    /// there. Returns false if the person has since closed, changed or saved it.
    pub(super) fn in_tab(
        &mut self,
        tab: &Tab,
        method: &str,
        arguments: Vec<Variant>,
    ) -> Result<bool> {
        let arguments = args![tab.path.as_str(), tab.is_unsaved, method, arguments];
        Ok(self.ask_tabs("in_tab", arguments)?.to()?)
    }

    pub(super) fn close_tab(&mut self, tab: &Tab) -> Result<()> {
        let (path, is_unsaved) = (tab.path.as_str(), tab.is_unsaved);
        self.forget_snapshots();
        let previous: i64 = self.ask_tabs("select", args![path, is_unsaved])?.to()?;
        if previous < 0 || !self.ask_tabs("close", args![path, is_unsaved, previous])?.to()? {
            return Err(just_changed(&tab.path));
        }
        Ok(())
    }

    pub(super) fn open_tab(&mut self, path: &ResPath) -> Result<()> {
        self.forget_snapshots();
        match self.tab(path)? {
            Some(tab) => self.ask_tabs("select", args![path.as_str(), tab.is_unsaved])?,
            None => {
                self.engine.call("EditorInterface", "open_scene_from_path", args![path.as_str()])?
            }
        };
        Ok(())
    }

    pub(in crate::workspace) fn evict_scenes<'p>(
        &mut self,
        paths: impl Iterator<Item = &'p ResPath>,
    ) -> Result<()> {
        let Some(tabs) = self.person.as_ref().map(|person| person.fittings.tabs) else {
            return Ok(());
        };
        self.engine.call_all(paths.map(|path| Call::new(tabs, "evict", args![path.as_str()])))?;
        Ok(())
    }

    /// The scenes and scripts with unsaved changes, and those of the `resources` that have any.
    pub(in crate::workspace) fn unsaved_files<'p>(
        &mut self,
        resources: impl Iterator<Item = (&'p ResPath, Option<&'p [u8]>)>,
    ) -> Result<BTreeSet<ResPath>> {
        if self.person.is_none() {
            return Ok(BTreeSet::new());
        }
        let mut names: Vec<String> = self.ask_tabs("unsaved_scripts", args![])?.to()?;
        let mut parts = Vec::new();
        for (path, text) in resources.filter(|(p, _)| p.has_extension(EDITED_IN_PLACE)) {
            let text = text.filter(|_| path.has_extension(&["tres"])).unwrap_or_default();
            let (document, _) = Document::parse_tolerant(&String::from_utf8_lossy(text));
            let embedded = document.sections().filter(|section| section.tag() == "sub_resource");
            parts.extend(embedded.filter_map(|part| Some(format!("{path}::{}", part.text("id")?))));
            parts.push(path.to_string());
        }
        let cached = |part: &String| Call::new("ResourceLoader", "get_cached_ref", args![part]);
        let objects = self.engine.call_all(parts.iter().map(cached))?;
        let mut with_flagged_parts = BTreeSet::new();
        for (part, object) in parts.iter().zip(objects).filter(|(_, o)| *o != Variant::Nil) {
            if self.engine.call("EditorInterface", "is_object_edited", vec![object])?.to()? {
                match part.split_once("::") {
                    Some((file, _)) => _ = with_flagged_parts.insert(file),
                    None => names.push(part.clone()),
                }
            }
        }
        for file in with_flagged_parts {
            if !is_as_saved(&mut self.engine, file)? {
                names.push(file.to_owned());
            }
        }
        let files = names.iter().filter_map(|name| name.split("::").next());
        let files = files.filter(|name| !name.is_empty()).filter_map(|n| ResPath::parse(n).ok());
        let scenes = self.tabs()?.into_iter().filter(|tab| tab.is_unsaved).map(|tab| tab.path);
        Ok(files.chain(scenes).collect())
    }
}

/// Files that the inspector or the shader editor changes in the engine's cache.
const EDITED_IN_PLACE: &[&str] = &["tres", "res", "material", "gdshader", "gdshaderinc"];

impl Work<'_> {
    /// Refuses steps that would write, move or remove a file with unsaved changes.
    pub(in crate::workspace) fn protect_unsaved(&mut self, steps: &[Step]) -> Result<()> {
        if steps.is_empty() || !self.space.has_person() {
            return Ok(());
        }
        let moved = steps.iter().filter_map(|step| match step {
            Step::Move { from, .. } => Some(from),
            _ => None,
        });
        let moved: Vec<_> = moved.collect();
        let inside = self.files().filter(|file| moved.iter().any(|from| file.is_within(from)));
        let inside: Vec<_> = inside.cloned().collect();
        let written = steps.iter().filter_map(|step| match step {
            Step::Write { path, before, .. } => Some((path, before.as_deref())),
            _ => None,
        });
        let files = written.chain(inside.iter().map(|file| (file, None)));

        let is_real = !self.caller.dry_run;
        let Some(editor) = self.persons_editor()? else { return Ok(()) };
        // A scan that is under way would act on the files as it found them.
        editor.set_editing(true);
        let unsaved = editor.unsaved_files(files.clone())?;
        if let Some((path, _)) = files.clone().find(|(path, _)| unsaved.contains(path)) {
            return Err(unsaved_changes(path));
        }
        let person = editor.person.as_mut().expect("it is a person's editor");
        person.touched.extend(steps.iter().filter(|_| is_real).map(|step| step.path().clone()));
        Ok(())
    }

    pub(in crate::workspace) fn warn_if_unsaved(&mut self, path: &ResPath) -> Result<()> {
        let tab = self.space.editor.ready().map(|editor| editor.tab(path)).transpose()?;
        if tab.flatten().is_some_and(|tab| tab.is_unsaved) {
            let message =
                format!("This is {path} as saved; the person's editor has changes to it.");
            self.caller.warn("UNSAVED_CHANGES", message);
        }
        Ok(())
    }

    /// Brings the scene to the front of a person's editor.
    pub(in crate::workspace) fn show_tab(&mut self, path: &ResPath) -> Result<()> {
        if !path.has_extension(&["tscn", "scn"]) || self.persons_editor()?.is_none() {
            return Ok(());
        }
        // A frame follows, and what that changes must not count as an edit.
        self.flush()?;
        self.space.editor.started().open_tab(path)
    }

    /// Has the person's editor save the scene. Returns whether it had unsaved changes.
    pub fn save_tab(&mut self, path: &ResPath) -> Result<bool> {
        let dry_run = self.caller.dry_run;
        let Some(editor) = self.persons_editor()? else { return Ok(false) };
        let Some(tab) = editor.tab(path)?.filter(|tab| tab.is_unsaved) else { return Ok(false) };
        if dry_run {
            return Ok(true);
        }
        if !editor.in_tab(&tab, "save", args![path.as_str()])? {
            return Err(just_changed(path));
        }
        if editor.tab(path)?.is_some_and(|tab| tab.is_unsaved) {
            return Err(Error::new(SAVE_FAILED, format!("The editor did not save {path}."))
                .suggest("It shows the person why."));
        }
        Ok(true)
    }

    /// The scene's text, with any changes that the person has not saved.
    pub fn scene_as_shown(&mut self, path: &ResPath) -> Result<Document> {
        if let Some(editor) = self.persons_editor()?
            && let Some(tab) = editor.tab(path)?.filter(|tab| tab.is_unsaved)
        {
            return snapshot(&mut editor.engine, tab.root);
        }
        Ok(self.source_of(path)?.document)
    }

    /// `None` if there was no such tab, and otherwise whether it had unsaved changes.
    pub fn close_tab(&mut self, path: &ResPath, may_discard: bool) -> Result<Option<bool>> {
        let dry_run = self.caller.dry_run;
        let Some(editor) = self.persons_editor()? else { return Ok(None) };
        let Some(tab) = editor.tab(path)? else { return Ok(None) };
        if tab.is_unsaved && !may_discard {
            return Err(unsaved_changes(path));
        }
        if !dry_run {
            editor.close_tab(&tab)?;
        }
        Ok(Some(tab.is_unsaved))
    }
}

fn just_changed(path: &ResPath) -> Error {
    Error::new(BUSY, format!("The person has just changed the tab of {path}."))
        .suggest("Repeat the call.")
}

fn unsaved_changes(path: &ResPath) -> Error {
    let advice = match path.has_extension(&["tscn", "scn"]) {
        true => "Ask them to save or revert it, or save it with editor_save_scene; then repeat.",
        false => "Ask them to save or revert it, then repeat the call.",
    };
    Error::new(UNSAVED_CHANGES, format!("A person has unsaved changes to {path} in their editor."))
        .context("file", path)
        .suggest(advice)
}
