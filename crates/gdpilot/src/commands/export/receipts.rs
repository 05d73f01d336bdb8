//! Which files are this project's earlier exports. A name cannot tell: a web export writes an
//! `index.html` and an `index.png`, and so do people.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use gdpilot_project::Project;
use walkdir::WalkDir;

use crate::error::Result;
use crate::host::StateDir;

/// A small file for each exported path, so that exports side by side share nothing.
pub struct Receipts(PathBuf);

impl Receipts {
    pub fn of(project: &Project) -> Result<Self> {
        let state = StateDir::of(project, None)?;
        state.create()?;
        Ok(Self(state.path().join("exports")))
    }

    pub fn write(&self, exported: &Path) -> io::Result<()> {
        fs::create_dir_all(&self.0)?;
        fs::write(self.receipt(exported)?, stamp(exported)?)
    }

    /// Whether an export wrote this file or folder, and nothing has changed it since.
    pub fn cover(&self, path: &Path) -> bool {
        let receipt = self.receipt(path).and_then(fs::read_to_string);
        receipt.is_ok_and(|receipt| stamp(path).is_ok_and(|stamp| stamp == receipt))
    }

    fn receipt(&self, path: &Path) -> io::Result<PathBuf> {
        let digest = blake3::hash(dunce::canonicalize(path)?.as_os_str().as_encoded_bytes());
        Ok(self.0.join(&digest.to_hex()[..32]))
    }
}

fn stamp(path: &Path) -> io::Result<String> {
    let mut stamp = String::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let entry = entry?;
        let facts = entry.metadata()?;
        if !facts.is_dir() {
            let age = facts.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
            let name = entry.file_name().display();
            stamp += &format!("{} {} {name}\n", facts.len(), age.as_nanos());
        }
    }
    Ok(stamp)
}
