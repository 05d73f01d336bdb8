//! Changes on disk, from when they are noticed until the editor is told of them.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use gdpilot_project::{Change, ChangeKind, Index, ResPath};

use super::{Work, Workspace};
use crate::error::Result;

#[derive(Default)]
pub struct Backlog {
    pub changes: BTreeMap<ResPath, ChangeKind>,
    /// Files whose entry in the editor's index is out of date: their uid, class or existence.
    pub reindex: BTreeSet<ResPath>,
    /// The changed files and all that depends on them.
    pub affected: BTreeSet<ResPath>,
    /// Those of them whose loaded copy is out of date, which after our own save it is not.
    pub outdated: BTreeSet<ResPath>,
    /// Those of them that more than a change to scripts has reached.
    pub rebuilt: BTreeSet<ResPath>,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn paths(&self) -> BTreeSet<ResPath> {
        self.changes.keys().cloned().collect()
    }

    pub fn len(&self) -> usize {
        self.changes.len()
    }

    fn note_outdated(&mut self, affected: BTreeSet<ResPath>) {
        self.outdated.extend(affected.iter().cloned());
        self.affected.extend(affected);
    }
}

impl Workspace {
    fn take_in(&mut self, changes: Vec<Change>) -> BTreeSet<ResPath> {
        let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        let identity = |index: &Index, path: &ResPath| {
            (index.uid_of(path).map(str::to_owned), index.script(path).cloned())
        };
        let before: Vec<_> = paths.iter().map(|path| identity(&self.index, path)).collect();
        let mut affected = self.index.affected_by(&paths);
        self.index.update(&self.launcher.project, &changes);
        affected.extend(self.index.affected_by(&paths));
        for (Change { path, kind }, before) in changes.into_iter().zip(before) {
            let is_same = kind == ChangeKind::Modified
                && path.has_extension(&["gd", "tscn", "tres"])
                && before == identity(&self.index, &path);
            self.backlog.reindex.extend((!is_same).then(|| path.clone()));
            // If it had taken another file's uid, that file gets it back.
            let heir = before.0.and_then(|uid| self.index.path_of_uid(&uid));
            self.backlog.reindex.extend(heir.filter(|heir| **heir != path).cloned());
            let earlier = self.backlog.changes.entry(path).or_insert(kind);
            if (*earlier, kind) != (ChangeKind::Added, ChangeKind::Modified) {
                *earlier = kind;
            }
        }
        self.checker.forget(&affected);
        self.unvalidated
            .paths
            .extend(affected.iter().filter(|p| p.has_extension(&["gd"])).cloned());
        affected
    }

    pub(super) fn announce_saved_scenes(&mut self) {
        for path in mem::take(&mut self.saved_scenes) {
            let mut affected =
                self.take_in(vec![Change { path: path.clone(), kind: ChangeKind::Modified }]);
            affected.remove(&path);
            self.backlog.rebuilt.extend(affected.iter().cloned());
            self.backlog.note_outdated(affected);
            self.backlog.affected.insert(path);
        }
    }

    pub(super) fn note_changes(&mut self, changes: Vec<Change>) {
        let is_script = |change: &Change| {
            let path = change.path.sidecar_owner().unwrap_or(change.path.clone());
            path.has_extension(&["gd"]) && change.kind != ChangeKind::Removed
        };
        let others = changes.iter().filter(|change| !is_script(change));
        let others: Vec<_> = others.map(|change| change.path.clone()).collect();
        let are_mixed = others.len() < changes.len();
        let before = are_mixed.then(|| self.index.affected_by(&others));
        let affected = self.take_in(changes);
        match before {
            Some(before) => self
                .backlog
                .rebuilt
                .extend(before.into_iter().chain(self.index.affected_by(&others))),
            None => self.backlog.rebuilt.extend(affected.iter().cloned()),
        }
        self.backlog.note_outdated(affected);
    }
}

impl Work<'_> {
    pub(super) fn notice_changes(&mut self) -> Result<()> {
        let changes = self.space.watcher.changes();
        if changes.is_empty() {
            return Ok(());
        }
        self.space.announce_saved_scenes();
        self.space.note_changes(changes);
        // Loaded scenes may now be dropped, and edits from earlier in a batch must not go with them.
        self.flush()
    }

    /// Takes the `.uid` and `.import` files that the editor has just written as known to it.
    pub(super) fn absorb_sidecars(&mut self) -> Result<()> {
        let is_sidecar = |path: &ResPath| path.sidecar_owner().is_some();
        let (sidecars, others): (Vec<_>, Vec<_>) =
            self.space.watcher.changes().into_iter().partition(|c| is_sidecar(&c.path));
        self.space.take_in(sidecars);
        self.space.note_changes(others);
        let backlog = &mut self.space.backlog;
        backlog.reindex.retain(|path| !is_sidecar(path));
        let sidecars = backlog.changes.extract_if(.., |path, _| is_sidecar(path));
        let created: Vec<_> =
            sidecars.filter(|(_, kind)| *kind == ChangeKind::Added).map(|(path, _)| path).collect();
        if !created.is_empty() {
            let list = crate::values::abridged(created.iter().map(ResPath::as_str));
            self.caller
                .warn("SIDECARS_CREATED", format!("Godot made {list}, to be committed too."));
        }
        Ok(())
    }
}
