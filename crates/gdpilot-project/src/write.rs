//! The steps by which files change. Each is atomic, checks what it replaces, and has a reverse.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::project::real_path;
use crate::{Error, Project, ResPath, Result, Transaction, modes};

/// Starts the name of a file that is still being written. The dot hides it from the editor.
pub(crate) const UNFINISHED: &str = ".gdpilot-";

/// The most that one removal keeps for undo.
pub const MAX_REMOVED_BYTES: u64 = 1 << 30;

/// Closes the files that it is sent.
static CLOSER: LazyLock<SyncSender<File>> = LazyLock::new(|| {
    let (sender, files) = mpsc::sync_channel(16);
    thread::spawn(move || files.into_iter().for_each(drop));
    sender
});

/// One text file's change. `None` means that the file does not exist.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub path: ResPath,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Edit {
    pub fn reversed(&self) -> Self {
        Self { path: self.path.clone(), before: self.after.clone(), after: self.before.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// Creates, replaces or removes a file. `None` means that it does not exist.
    Write {
        path: ResPath,
        #[serde(with = "serde_bytes")]
        before: Option<Vec<u8>>,
        #[serde(with = "serde_bytes")]
        after: Option<Vec<u8>>,
    },
    /// Moves a file or a folder to where nothing is.
    Move {
        from: ResPath,
        to: ResPath,
    },
    MakeFolder(ResPath),
    /// A folder that is not empty stays.
    RemoveFolder(ResPath),
    /// Gives a file this Unix mode. Ahead of a removal it changes nothing, and in reverse restores it.
    KeepMode {
        path: ResPath,
        mode: u32,
    },
}

impl From<Edit> for Step {
    fn from(Edit { path, before, after }: Edit) -> Self {
        Self::Write { path, before: before.map(Into::into), after: after.map(Into::into) }
    }
}

impl Step {
    pub fn reversed(self) -> Self {
        match self {
            Self::Write { path, before, after } => {
                Self::Write { path, before: after, after: before }
            }
            Self::Move { from, to } => Self::Move { from: to, to: from },
            Self::MakeFolder(path) => Self::RemoveFolder(path),
            Self::RemoveFolder(path) => Self::MakeFolder(path),
            Self::KeepMode { .. } => self,
        }
    }

    /// What it changes; for a move, the destination.
    pub fn path(&self) -> &ResPath {
        match self {
            Self::Write { path, .. } | Self::Move { to: path, .. } => path,
            Self::MakeFolder(path) | Self::RemoveFolder(path) => path,
            Self::KeepMode { path, .. } => path,
        }
    }

    /// The file or folder that it moves, or the file that it removes.
    pub fn vacated(&self) -> Option<&ResPath> {
        match self {
            Self::Move { from: path, .. } | Self::Write { path, after: None, .. } => Some(path),
            _ => None,
        }
    }

    /// Whether it leaves something at its path.
    pub(crate) fn needs_parent(&self) -> bool {
        !matches!(self, Self::Write { after: None, .. } | Self::RemoveFolder(_))
    }
}

impl Project {
    /// Makes every edit or none, with no record. It refuses if a file does not hold `before`.
    pub fn write(&self, edits: &[Edit]) -> Result<()> {
        Transaction::unrecorded(self).perform(edits.iter().cloned().map(Step::from).collect())
    }

    /// Refuses a path that may not be changed, and otherwise says where it really is.
    pub fn ensure_writable(&self, path: &ResPath) -> Result<PathBuf> {
        let denied = |cause| Error::Denied { path: path.to_string(), cause };
        let target = real_path(&self.os_path(path)).filter(|real| real.starts_with(self.root()));
        let target = target.ok_or_else(|| denied("a link takes it outside the project"))?;
        if target == self.root() {
            return Err(denied("it is the project itself"));
        }
        if [".git", ".godot"].iter().any(|folder| target.starts_with(self.root().join(folder))) {
            return Err(denied("that folder belongs to git or to the engine"));
        }
        // A rename would get past the file's own protection.
        if target.metadata().is_ok_and(|file| file.is_file() && file.permissions().readonly()) {
            let source = io::Error::new(ErrorKind::PermissionDenied, "the file is read-only");
            return Err(Error::Write { path: path.clone(), source });
        }
        Ok(target)
    }

    /// The steps that remove a file, or a folder with all that is in it, hidden or not.
    pub fn removal(&self, path: &ResPath) -> Result<Vec<Step>> {
        self.ensure_writable(path)?;
        let (mut steps, mut size) = (Vec::new(), 0);
        let walk = WalkDir::new(self.os_path(path)).follow_root_links(false);
        for entry in walk.contents_first(true).sort_by_file_name() {
            let entry = entry.map_err(|e| Error::Read { path: path.clone(), source: e.into() })?;
            let denied = |cause| Error::Denied { path: entry.path().display().to_string(), cause };
            let path = self.res_path(entry.path()).ok_or_else(|| denied("its name is unusable"))?;
            if entry.file_type().is_dir() {
                steps.push(Step::RemoveFolder(path));
                continue;
            }
            if !entry.file_type().is_file() {
                return Err(denied("it is a link or a special file, which undo could not restore"));
            }
            let before = self.read_bytes(&path)?;
            size += before.as_ref().map_or(0, Vec::len) as u64;
            if size > MAX_REMOVED_BYTES {
                return Err(denied("it brings the removal past the 1 GiB that undo can keep"));
            }
            let mode = entry.path().metadata().ok().and_then(|file| modes::unusual(&file));
            steps.extend(mode.map(|mode| Step::KeepMode { path: path.clone(), mode }));
            steps.push(Step::Write { path, before, after: None });
        }
        Ok(steps)
    }

    /// Takes a step whose preconditions have been checked.
    pub(crate) fn take(&self, step: &Step) -> Result<()> {
        let place = self.os_path(step.path());
        let outcome = match step {
            Step::Write { path, after: Some(bytes), .. } => {
                replace_file(&self.ensure_writable(path)?, bytes)
            }
            Step::Write { after: None, .. } => fs::remove_file(place),
            Step::Move { from, .. } => fs::rename(self.os_path(from), place),
            Step::MakeFolder(_) => fs::create_dir(place),
            Step::RemoveFolder(_) => fs::remove_dir(place),
            Step::KeepMode { mode, .. } => modes::set(&place, *mode),
        };
        outcome.map_err(|source| Error::Write { path: step.path().clone(), source })
    }
}

/// Replaces any file so that it is always wholly old or wholly new.
pub fn replace_file(target: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    // Opened plainly, so that a new file gets the usual mode.
    let mut builder = tempfile::Builder::new();
    let mut file = builder.prefix(UNFINISHED).make_in(folder, |path| File::create_new(path))?;
    // A file is freed by whoever closes it last, which can take longer than all the rest.
    let old = File::open(target).ok().filter(|_| cfg!(unix));
    if let Ok(old) = target.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    file.into_temp_path().persist(target)?;
    if let Some(old) = old {
        let _ = CLOSER.try_send(old);
    }
    Ok(())
}
