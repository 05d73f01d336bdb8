//! An export is made in a new, empty folder. What is in it afterwards can only be new, and an
//! earlier export stays whole until this one has passed.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use tempfile::TempDir;

use super::receipts::Receipts;
use crate::codes::{ALREADY_EXISTS, WRITE_FAILED};
use crate::error::{Error, Result};

pub struct Staging {
    /// Hidden, which keeps the engine from importing it, and on the destination's own disk.
    pub folder: TempDir,
    home: PathBuf,
    /// Where the engine is to write the main file.
    pub target: PathBuf,
    receipts: Receipts,
    overwrite: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Artifact {
    path: PathBuf,
    /// Absent for a folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
}

impl Staging {
    pub fn beside(destination: &Path, receipts: Receipts, overwrite: bool) -> Result<Self> {
        let home = destination.parent().unwrap_or(destination).to_owned();
        let nearest = home.ancestors().find(|folder| folder.exists()).unwrap_or(&home);
        let folder = tempfile::Builder::new().prefix(".export-").tempdir_in(nearest);
        let folder = folder.map_err(unwritable(nearest))?;
        let target = folder.path().join(destination.file_name().unwrap_or_default());
        let staging = Self { folder, home, target, receipts, overwrite };
        // The other names are known only after the export.
        staging.ensure_replaceable(&[destination.to_owned()])?;
        Ok(staging)
    }

    pub fn is_empty(&self) -> bool {
        fs::read_dir(&self.folder).map_or(true, |mut entries| entries.next().is_none())
    }

    /// Moves all that was exported into place, or nothing if something else is in the way.
    pub fn publish(self) -> Result<Vec<Artifact>> {
        let entries = fs::read_dir(&self.folder).and_then(Iterator::collect);
        let mut entries: Vec<fs::DirEntry> = entries.map_err(unwritable(&self.home))?;
        entries.sort_by_key(fs::DirEntry::file_name);
        let paths = Vec::from_iter(entries.iter().map(|entry| self.home.join(entry.file_name())));
        let mut pairs = entries.iter().zip(&paths);
        if let Some((_, path)) = pairs.find(|(new, old)| old.is_dir() && !new.path().is_dir()) {
            let message =
                format!("{} is a folder, and the export has such a file.", path.display());
            return Err(Error::new(ALREADY_EXISTS, message).suggest("Export to another path."));
        }
        self.ensure_replaceable(&paths)?;
        self.move_all(entries).map_err(unwritable(&self.home))
    }

    fn ensure_replaceable(&self, paths: &[PathBuf]) -> Result<()> {
        let is_foreign =
            |path: &&PathBuf| path.symlink_metadata().is_ok() && !self.receipts.cover(path);
        let foreign = paths.iter().filter(is_foreign).map(|path| path.display().to_string());
        let foreign = Vec::from_iter(foreign).join(", ");
        if foreign.is_empty() || self.overwrite {
            return Ok(());
        }
        let message = format!(
            "The export would replace what gdpilot did not export, or what has changed since: \
             {foreign}."
        );
        Err(Error::new(ALREADY_EXISTS, message).suggest(
            "Export to another path. If it is only an older build, such as the editor's, pass \
             overwrite=true.",
        ))
    }

    fn move_all(&self, entries: Vec<fs::DirEntry>) -> io::Result<Vec<Artifact>> {
        fs::create_dir_all(&self.home)?;
        let replaced = tempfile::tempdir_in(&self.folder)?;
        let moves = entries.into_iter().map(|entry| {
            let (path, facts) = (self.home.join(entry.file_name()), entry.metadata()?);
            if facts.is_dir() && path.exists() {
                fs::rename(&path, replaced.path().join(entry.file_name()))?;
            }
            fs::rename(entry.path(), &path)?;
            self.receipts.write(&path)?;
            Ok(Artifact { path, bytes: facts.is_file().then_some(facts.len()) })
        });
        moves.collect()
    }
}

fn unwritable(folder: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| {
        Error::new(WRITE_FAILED, format!("Could not write in {}: {cause}.", folder.display()))
    }
}
