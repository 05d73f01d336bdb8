//! The editor's own index and cache of the project's files.

use std::collections::BTreeSet;
use std::time::Duration;

use gdpilot_engine::{Call, Object, Variant, args};
use gdpilot_project::{ChangeKind, Project, ResPath};

use super::editor::{Editor, await_scan};
use super::imports::ImportFiles;
use super::loader::CACHE_MODE_REPLACE;
use crate::error::Result;

/// Files that are loaded as they are. Any other type that the engine can load is imported.
pub const NATIVE: &[&str] =
    &["gd", "cs", "tscn", "scn", "tres", "res", "gdshader", "gdshaderinc", "json"];

impl Editor {
    /// Updates the editor's index of files, uids and classes. Returns the files to import.
    pub(super) fn reindex(
        &mut self,
        project: &Project,
        paths: &BTreeSet<ResPath>,
    ) -> Result<Vec<ResPath>> {
        let source_of = |path: &ResPath| match path.sidecar_owner() {
            Some(source) => Some(source).filter(|source| project.exists(source)),
            None => Some(path.clone()),
        };
        let sources: BTreeSet<_> = paths.iter().filter_map(source_of).collect();
        let (present, gone): (Vec<_>, Vec<_>) =
            sources.into_iter().partition(|p| project.exists(p));
        // Removals first, or the engine would forget a moved file's uid along with its old path.
        let update =
            |path: &ResPath| Call::new(self.filesystem, "update_file", args![path.as_str()]);
        self.engine.call_all(gone.iter().map(update))?;
        self.discover_folders(project, &present)?;
        let mut calls = Vec::new();
        let mut assets = Vec::new();
        for path in present {
            // The first call gives a new script its uid, and only the second stores that.
            let is_new_script = !project.exists(&path.sidecar("uid"));
            for _ in 0..1 + usize::from(is_new_script && path.has_extension(NATIVE)) {
                calls.push(Call::new(self.filesystem, "update_file", args![path.as_str()]));
            }
            assets.extend((!path.has_extension(NATIVE)).then_some(path));
        }
        self.engine.call_all(calls)?;
        if !assets.is_empty() {
            let query = "get_recognized_extensions_for_type";
            let known: Vec<String> = self.engine.call("ResourceLoader", query, args![""])?.to()?;
            let known: Vec<_> = known.iter().map(String::as_str).collect();
            let types = assets
                .iter()
                .map(|path| Call::new(self.filesystem, "get_file_type", args![path.as_str()]));
            let mut types = self.engine.call_all(types)?.into_iter();
            // A file that has a type before it was ever imported is loaded as it is.
            assets.retain(|path| {
                let is_typed = types.next().is_some_and(|kind| {
                    !matches!(kind.as_str(), Some("" | "TextFile" | "OtherFile"))
                });
                project.exists(&path.sidecar("import")) || path.has_extension(&known) && !is_typed
            });
        }
        Ok(assets)
    }

    /// `update_file` ignores a file in a folder that no scan has seen.
    fn discover_folders(&mut self, project: &Project, files: &[ResPath]) -> Result<()> {
        let folders: BTreeSet<_> = files.iter().map(ResPath::parent).collect();
        // The quick scan misses a folder that was made in the same second as its last look.
        for scan in ["scan_sources", "scan"] {
            let find =
                |f: &ResPath| Call::new(self.filesystem, "get_filesystem_path", args![f.as_str()]);
            let found = self.engine.call_all(folders.iter().map(find))?;
            if found.into_iter().all(|folder| matches!(folder.to(), Ok(Some::<Object>(_)))) {
                break;
            }
            let originals =
                ImportFiles::remember(project, files.iter().map(|f| f.sidecar("import")));
            self.forget_snapshots();
            self.engine.call(self.filesystem, scan, args![])?;
            await_scan(&mut self.engine, self.filesystem)?;
            self.engine.run(1, Duration::MAX, None)?;
            originals.restore(project);
        }
        Ok(())
    }

    pub(super) fn import(&mut self, project: &Project, assets: &[ResPath]) -> Result<()> {
        let originals = ImportFiles::remember(project, assets.iter().map(|a| a.sidecar("import")));
        let paths = Variant::strings(assets.iter().map(ResPath::as_str));
        let imported = self.engine.call(self.filesystem, "reimport_files", args![paths]);
        originals.restore(project);
        Ok(imported.map(drop)?)
    }

    /// Brings the engine's cached copy of a resource up to date, if something still holds one.
    pub(super) fn refresh_cached(&mut self, path: &ResPath, kind: ChangeKind) -> Result<()> {
        let path = path.as_str();
        if !self.engine.call("ResourceLoader", "has_cached", args![path])?.to()? {
            return Ok(());
        }
        if kind != ChangeKind::Removed {
            self.engine.call("ResourceLoader", "load", args![path, "", CACHE_MODE_REPLACE])?;
        } else if let Some(cached) =
            self.engine.call("ResourceLoader", "load", args![path])?.to::<Option<Object>>()?
        {
            self.engine.call(cached, "set_path", args![""])?;
        }
        Ok(())
    }
}
