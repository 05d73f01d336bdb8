//! Showing a call's writes in the person's editor, as one step of their undo history.

use std::collections::BTreeSet;
use std::mem;

use gdpilot_engine::{Call, Object, Variant, args};
use gdpilot_project::{ResPath, Step};

use super::tabs::Tab;
use crate::error::Result;
use crate::workspace::editor::Editor;
use crate::workspace::loader::{CACHE_MODE_IGNORE, GEN_EDIT_STATE_MAIN};
use crate::workspace::{Work, Workspace};

/// A step holds its files' old and new contents for as long as the editor runs.
const MAX_STEP_BYTES: usize = 16 << 20;

impl Work<'_> {
    /// The writes are on disk and stay there, so a failure here is only a warning.
    pub(in crate::workspace) fn show_person(&mut self, tool: Option<&str>, steps: &[Step]) {
        let person = self.space.editor.ready().and_then(|editor| editor.person.as_mut());
        let Some(person) = person.filter(|person| !person.touched.is_empty()) else { return };
        let (touched, closed) = (mem::take(&mut person.touched), mem::take(&mut person.closed));
        if let Err(error) = self.show(tool.unwrap_or_default(), steps, &touched, &closed) {
            let message = format!("The person's editor may not show this: {}", error.message());
            self.caller.warn("NOT_SHOWN", message);
        }
    }

    fn show(
        &mut self,
        tool: &str,
        steps: &[Step],
        touched: &BTreeSet<ResPath>,
        closed: &[Tab],
    ) -> Result<()> {
        if steps.iter().any(|step| step.vacated().is_some()) {
            self.space.editor.started().close_gone_scripts(steps)?;
        }
        self.notice_changes()?;
        self.editor_tree()?;
        let Workspace { editor, index, launcher, .. } = &mut *self.space;
        let Some(editor) = editor.ready().filter(|e| e.person.is_some()) else { return Ok(()) };

        if touched.contains(&ResPath::project_file()) {
            editor.ask_tabs("keep_settings", args![])?;
        }
        for path in touched.iter().filter(|path| path.has_extension(&["gd"])) {
            editor.ask_tabs("show_text", args![path.as_str()])?;
        }

        let written: Vec<_> = steps.iter().map(|step| step.path().clone()).collect();
        let scenes = written.iter().filter(|path| path.has_extension(&["tscn", "scn"]));
        // The editor updates the instances in a tab only as that comes to the front.
        let built_from = index.affected_by(&Vec::from_iter(scenes.cloned()));
        let (title, replays) = (title(tool, &written), replays(steps));
        if replays.is_none() {
            let message = "This is too large for the editor's undo history; the undo tool has it.";
            self.caller.warn("NOT_IN_EDITOR_HISTORY", message);
        }
        let step = |root: Option<Object>| {
            let [forward, backward] =
                replays.clone().unwrap_or([args![], args![]].map(Variant::from));
            args![title.as_str(), forward, backward, root]
        };
        let mut is_recorded = steps.is_empty() || replays.is_none();
        for tab in editor.tabs()? {
            let is_written = written.contains(&tab.path);
            if !is_written && touched.contains(&tab.path) {
                // Written and taken back: only the file's time has changed.
                editor.in_tab(&tab, "put_again", args![])?;
            } else if is_written || tab.is_in_front && built_from.contains(&tab.path) {
                let is_shown = !tab.is_unsaved && editor.replace_root(&tab, step)?;
                is_recorded |= is_shown;
                if is_written && !is_shown {
                    let message = format!("The tab of {} still has its old contents.", tab.path);
                    self.caller.warn("NOT_SHOWN", message);
                }
            }
        }
        if !is_recorded {
            editor.ask_tabs("add_step", step(None))?;
        }
        editor.reopen_tabs(closed, |path| fate(path, steps).filter(|p| launcher.project.exists(p)))
    }

    /// Closes the tabs of scenes that are about to be moved or removed: any frame without its file
    /// can mark a tab as unsaved. They open again as the call ends, wherever their files then are.
    pub(in crate::workspace) fn close_departing_tabs(&mut self, paths: &[&ResPath]) -> Result<()> {
        let editor =
            self.space.editor.ready().filter(|_| !self.caller.dry_run && !paths.is_empty());
        let Some(editor) = editor else { return Ok(()) };
        let goes = |tab: &Tab| !tab.is_unsaved && paths.iter().any(|path| tab.path.is_within(path));
        while let Some(tab) = editor.tabs()?.into_iter().find(goes) {
            editor.close_tab(&tab)?;
            editor.person.as_mut().expect("it has tabs").closed.push(tab);
        }
        Ok(())
    }

    /// Gives each tab without unsaved changes what its file holds now, if that is one of these.
    pub(in crate::workspace) fn reload_tabs(&mut self, paths: &BTreeSet<ResPath>) -> Result<()> {
        let Some(editor) = self.persons_editor()? else { return Ok(()) };
        for tab in editor.tabs()?.iter().filter(|tab| paths.contains(&tab.path) && !tab.is_unsaved)
        {
            // With no steps of its own, undoing it leaves the tab unsaved.
            let own = Step::Write { path: tab.path.clone(), before: None, after: None };
            let [forward, backward] = replays(&[own]).expect("it is empty");
            let title = format!("reload {}", tab.path.file_name());
            editor
                .replace_root(tab, |root| args![&title, forward.clone(), backward.clone(), root])?;
        }
        let mut scripts = paths.iter().filter(|path| path.has_extension(&["gd"]));
        scripts.try_for_each(|path| editor.ask_tabs("show_text", args![path.as_str()]).map(drop))
    }
}

impl Editor {
    /// Returns false for a tab that the person has just changed, and for a scene that does not
    /// load. That gets no stand-ins, which the person could save.
    fn replace_root(
        &mut self,
        tab: &Tab,
        step: impl Fn(Option<Object>) -> Vec<Variant>,
    ) -> Result<bool> {
        let arguments = args![tab.path.as_str(), "PackedScene", CACHE_MODE_IGNORE];
        let packed: Option<Object> = self.engine.call("ResourceLoader", "load", arguments)?.to()?;
        let Some(packed) = packed else { return Ok(false) };
        let root = self.engine.call(packed, "instantiate", args![GEN_EDIT_STATE_MAIN])?.to()?;
        let Some(root) = root else { return Ok(false) };
        let is_shown = self.in_tab(tab, "add_step", step(Some(root)))?;
        if !is_shown {
            self.engine.call(root, "free", args![])?;
        }
        Ok(is_shown)
    }

    /// Opens each where its file now is, and leaves in front what the person was looking at.
    fn reopen_tabs(
        &mut self,
        closed: &[Tab],
        place_of: impl Fn(&ResPath) -> Option<ResPath>,
    ) -> Result<()> {
        if closed.is_empty() {
            return Ok(());
        }
        let front = match closed.iter().find(|tab| tab.is_in_front).and_then(|t| place_of(&t.path))
        {
            None => self.tabs()?.into_iter().find(|tab| tab.is_in_front).map(|tab| tab.path),
            moved => moved,
        };
        let places = closed.iter().filter_map(|tab| place_of(&tab.path));
        places.chain(front).try_for_each(|path| self.open_tab(&path))
    }

    fn close_gone_scripts(&mut self, steps: &[Step]) -> Result<()> {
        let scripts: Vec<String> = self.ask_tabs("open_scripts", args![])?.to()?;
        let dock: Object =
            self.engine.call("EditorInterface", "get_file_system_dock", args![])?.to()?;
        let is_gone = |path: ResPath| fate(&path, steps) != Some(path);
        let gone = scripts.iter().filter(|name| ResPath::parse(name).is_ok_and(is_gone));
        self.engine.call_all(
            gone.map(|name| Call::new(dock, "emit_signal", args!["file_removed", name])),
        )?;
        Ok(())
    }
}

/// Where a file is after these steps, unless they remove it.
fn fate(path: &ResPath, steps: &[Step]) -> Option<ResPath> {
    steps.iter().try_fold(path.clone(), |at, step| match step {
        Step::Move { from, to } => Some(at.moved(from, to).unwrap_or(at)),
        Step::Write { path, after: None, .. } if at == *path => None,
        _ => Some(at),
    })
}

/// Such as `node_set_property in level.tscn`.
fn title(tool: &str, written: &[ResPath]) -> String {
    let files = written.iter().filter(|path| path.sidecar_owner().is_none());
    match Vec::from_iter(files)[..] {
        [] => tool.to_owned(),
        [only] => format!("{tool} in {}", only.file_name()),
        ref files => format!("{tool} in {} files", files.len()),
    }
}

/// The steps and their reversal, as calls of the bridge's `files.gd`, unless they are too large.
fn replays(steps: &[Step]) -> Option<[Variant; 2]> {
    let size = |step: &Step| match step {
        Step::Write { before, after, .. } => before.iter().chain(after).map(Vec::len).sum(),
        _ => 0,
    };
    if steps.iter().map(size).sum::<usize>() > MAX_STEP_BYTES {
        return None;
    }
    let call = |step: Step| {
        let bytes = |bytes: Option<Vec<u8>>| bytes.map_or(Variant::Nil, Variant::Bytes);
        Variant::from(match step {
            Step::Write { path, before, after } => {
                args!["write", args![path.as_str(), bytes(before), bytes(after)]]
            }
            Step::Move { from, to } => args!["move", args![from.as_str(), to.as_str()]],
            Step::MakeFolder(path) => args!["make_folder", args![path.as_str()]],
            Step::RemoveFolder(path) => args!["remove_folder", args![path.as_str()]],
            Step::KeepMode { path, mode } => args!["set_mode", args![path.as_str(), mode]],
        })
    };
    let forward: Vec<_> = steps.iter().cloned().map(call).collect();
    let backward: Vec<_> = steps.iter().rev().cloned().map(Step::reversed).map(call).collect();
    Some([forward.into(), backward.into()])
}
