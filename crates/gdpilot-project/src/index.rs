//! What every file declares and refers to, with the tables that look it up in reverse.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use crate::facts::{Facts, Format, Link, Script};
use crate::res_path::{SIDECARS, UID_SCHEME};
use crate::{Autoload, Change, ChangeKind, Error, Project, ResPath, Result, ScriptInfo};

/// Files by key. A key is a uid, an identifier or a [`path_key`], and no two of those look alike.
#[derive(Default)]
pub(crate) struct Table(HashMap<String, BTreeSet<ResPath>>);

impl Table {
    pub fn get(&self, key: &str) -> impl Iterator<Item = &ResPath> + use<'_> {
        self.0.get(key).into_iter().flatten()
    }

    fn insert(&mut self, key: &str, path: &ResPath) {
        match self.0.get_mut(key) {
            Some(paths) => drop(paths.insert(path.clone())),
            None => drop(self.0.insert(key.to_owned(), [path.clone()].into())),
        }
    }

    fn remove(&mut self, key: &str, path: &ResPath) {
        if self.0.get_mut(key).is_some_and(|paths| paths.remove(path) && paths.is_empty()) {
            self.0.remove(key);
        }
    }
}

/// Letter case is dropped, since some file systems ignore it.
pub(crate) fn path_key(path: &ResPath) -> String {
    path.as_str().to_lowercase()
}

/// The key of the files that may depend on anything.
pub(crate) const ANYTHING: &str = "*";

#[derive(Default)]
pub struct Index {
    pub(crate) files: BTreeMap<ResPath, Facts>,
    pub(crate) declarers: Table,
    pub(crate) users: Table,
    pub(crate) autoloads: Vec<Autoload>,
}

impl Index {
    /// Reads the whole project in parallel. A damaged file yields what can be read of it.
    pub fn build(project: &Project) -> Self {
        let mut index = Self::default();
        index.add(project, project.files());
        index
    }

    /// Reads again only the files that changed.
    pub fn update(&mut self, project: &Project, changes: &[Change]) {
        for Change { path, .. } in changes {
            if let Some(facts) = self.files.remove(path) {
                self.for_each_key(path, &facts, Table::remove);
            }
        }
        let present = changes.iter().filter(|change| change.kind != ChangeKind::Removed);
        self.add(project, present.map(|change| change.path.clone()).collect());
    }

    fn add(&mut self, project: &Project, paths: Vec<ResPath>) {
        if paths.contains(&ResPath::project_file()) {
            self.autoloads = project.settings().map(|s| s.autoloads()).unwrap_or_default();
        }
        let read: Vec<_> = paths.par_iter().map(|path| Facts::read(project, path)).collect();
        for (path, facts) in paths.into_iter().zip(read) {
            self.for_each_key(&path, &facts, Table::insert);
            self.files.insert(path, facts);
        }
    }

    fn for_each_key(&mut self, path: &ResPath, facts: &Facts, act: fn(&mut Table, &str, &ResPath)) {
        let own_key = path_key(path);
        let class_name = facts.script.as_ref().and_then(|script| script.info.class_name.as_ref());
        let csharp_name = facts.is_global_csharp.then(|| path.stem().to_owned());
        for key in facts.uid.iter().chain(class_name).chain(&csharp_name).chain([&own_key]) {
            act(&mut self.declarers, key, path);
        }
        for link in &facts.links {
            for key in link.path.as_ref().map(path_key).iter().chain(&link.uid) {
                act(&mut self.users, key, path);
            }
        }
        for key in facts.names.iter().map(String::as_str).chain(facts.is_opaque.then_some(ANYTHING))
        {
            act(&mut self.users, key, path);
        }
    }

    /// Like [`Project::resolve`], with no search for a uid.
    pub fn resolve(&self, project: &Project, text: &str) -> Result<ResPath> {
        if !text.starts_with(UID_SCHEME) {
            return project.resolve(text);
        }
        let path = self.path_of_uid(text).ok_or_else(|| Error::UnknownUid(text.to_owned()))?;
        project.resolve(path.as_str())
    }

    /// Of several files with this uid, the first by path.
    pub fn path_of_uid(&self, uid: &str) -> Option<&ResPath> {
        self.holders(uid).next()
    }

    /// The files that have this uid. A sidecar that outlived its file counts for nothing.
    pub(crate) fn holders(&self, uid: &str) -> impl Iterator<Item = &ResPath> {
        let owners = self.declarers.get(uid).filter_map(|path| match path.sidecar_owner() {
            Some(owner) => self.files.get_key_value(&owner).map(|(owner, _)| owner),
            None => Some(path),
        });
        owners.filter(move |path| self.uid_of(path) == Some(uid))
    }

    pub fn uid_of(&self, path: &ResPath) -> Option<&str> {
        let own = self.files.get(path).filter(|_| path.sidecar_owner().is_none())?;
        let beside = |extension| self.files.get(&path.sidecar(extension))?.uid.as_deref();
        own.uid.as_deref().or_else(|| SIDECARS.into_iter().find_map(beside))
    }

    pub fn script(&self, path: &ResPath) -> Option<&ScriptInfo> {
        Some(&self.code(path)?.info)
    }

    pub(crate) fn code(&self, path: &ResPath) -> Option<&Script> {
        self.files.get(path)?.script.as_deref()
    }

    /// The script with this `class_name`. Of several, the first by path.
    pub fn class(&self, name: &str) -> Option<&ResPath> {
        self.declarers.get(name).find(|path| Format::of(path) == Format::Script)
    }

    /// Every `class_name` with its script.
    pub fn classes(&self) -> impl Iterator<Item = (&str, &ResPath)> {
        let scripts =
            self.files.iter().filter_map(|(path, facts)| Some((facts.script.as_ref()?, path)));
        scripts.filter_map(|(script, path)| Some((script.info.class_name.as_deref()?, path)))
    }

    /// The file that a `res://` path or a uid stands for. It need not exist.
    pub fn locate(&self, text: &str) -> Option<ResPath> {
        self.path_of_uid(text).cloned().or_else(|| ResPath::parse(text).ok())
    }

    /// The file with this path, or else one whose path differs only in letter case.
    pub(crate) fn spelled_like(&self, path: &ResPath) -> Option<&ResPath> {
        let exact = self.files.get_key_value(path).map(|(path, _)| path);
        exact.or_else(|| self.declarers.get(&path_key(path)).next())
    }

    /// Where the engine would look: at the uid's file, or else at the path.
    pub(crate) fn target<'a>(&'a self, link: &'a Link) -> Option<&'a ResPath> {
        let holders = || link.uid.iter().flat_map(|uid| self.holders(uid));
        let by_uid = holders()
            .find(|holder| Some(*holder) == link.path.as_ref())
            .or_else(|| holders().next());
        by_uid.or_else(|| link.path.as_ref().map(|path| self.spelled_like(path).unwrap_or(path)))
    }

    pub(crate) fn files_within<'a>(
        &'a self,
        place: &'a ResPath,
    ) -> impl Iterator<Item = (&'a ResPath, &'a Facts)> {
        let near =
            self.files.range(place..).take_while(|(p, _)| p.as_str().starts_with(place.as_str()));
        near.filter(|(path, _)| path.is_within(place))
    }
}
