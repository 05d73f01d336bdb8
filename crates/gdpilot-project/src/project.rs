use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use gdpilot_text::{Document, SyntaxError};

use crate::res_path::UID_SCHEME;
use crate::{Error, Index, ResPath, Result, Settings};

/// The largest file that is read whole.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// A folder that holds a `project.godot`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    root: PathBuf,
}

impl Project {
    /// Takes the project's folder, or its `project.godot`.
    pub fn open(path: &Path) -> Result<Self> {
        let folder = path.parent().filter(|_| path.ends_with("project.godot")).unwrap_or(path);
        match dunce::canonicalize(folder) {
            Ok(root) if root.join("project.godot").is_file() => Ok(Self { root }),
            _ => Err(Error::NotAProject(folder.to_owned())),
        }
    }

    /// The nearest project at or above `start`.
    pub fn find(start: &Path) -> Result<Self> {
        let nearest = start.ancestors().find_map(|folder| Self::open(folder).ok());
        nearest.ok_or_else(|| Error::NoProjectAbove(start.to_owned()))
    }

    /// Absolute, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn settings(&self) -> Result<Settings> {
        let path = ResPath::project_file();
        let text = self.read(&path)?;
        // To the engine it is one line, so its opening comment would hide every setting.
        if text.starts_with(';') && text.trim_end().contains('\r') && !text.contains('\n') {
            let message = "the lines end in CR alone, which Godot cannot read; use LF".into();
            return Err(Error::Syntax { path, error: SyntaxError { line: 1, message } });
        }
        let document = Document::parse_config(&text);
        let settings = Settings::new(document.map_err(|error| Error::Syntax { path, error })?);
        if settings.is_for_godot_3() { Err(Error::Godot3(self.root.clone())) } else { Ok(settings) }
    }

    /// Reads a path as a user gives it: `res://`, `uid://`, relative to the root, or absolute. It
    /// need not exist, but it must lie inside the project even after following links.
    pub fn resolve(&self, text: &str) -> Result<ResPath> {
        if text.starts_with(UID_SCHEME) {
            return Index::build(self).resolve(self, text);
        }
        let denied = |cause| Error::Denied { path: text.to_owned(), cause };
        let path = if Path::new(text).is_absolute() {
            let inside = real_path(Path::new(text)).and_then(|real| self.res_path(&real));
            inside.ok_or_else(|| denied("it lies outside the project"))?
        } else {
            ResPath::parse(text)?
        };
        match real_path(&self.os_path(&path)) {
            // Windows and macOS find a file in any letter case, but an exported game does not.
            Some(real) if real.starts_with(&self.root) => {
                let is_same =
                    |spelled: &ResPath| spelled.as_str().eq_ignore_ascii_case(path.as_str());
                Ok(self.res_path(&real).filter(is_same).unwrap_or(path))
            }
            _ => Err(denied("a link takes it outside the project")),
        }
    }

    pub fn os_path(&self, path: &ResPath) -> PathBuf {
        let mut full = self.root.clone();
        full.extend(path.parts());
        full
    }

    /// `None` outside the project, and for names that the engine cannot address.
    pub fn res_path(&self, path: &Path) -> Option<ResPath> {
        let relative = path.strip_prefix(&self.root).ok()?.to_str()?;
        // A backslash in a name would be read as a slash, and so stand for another file.
        ResPath::parse(relative).ok().filter(|_| cfg!(windows) || !relative.contains('\\'))
    }

    pub fn exists(&self, path: &ResPath) -> bool {
        self.os_path(path).exists()
    }

    pub fn read(&self, path: &ResPath) -> Result<String> {
        self.read_if_present(path)?.ok_or_else(|| Error::NotFound(path.clone()))
    }

    pub fn read_if_present(&self, path: &ResPath) -> Result<Option<String>> {
        self.read_bytes(path)?.map(|bytes| text_of(path, bytes)).transpose()
    }

    /// `None` if there is no such file.
    pub fn read_bytes(&self, path: &ResPath) -> Result<Option<Vec<u8>>> {
        let failed = |source| Error::Read { path: path.clone(), source };
        let file = self.os_path(path);
        match file.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            // Opening a pipe would wait for ever.
            Ok(found) if !found.is_file() => {
                Err(failed(io::Error::other("it is not a plain file")))
            }
            Ok(found) if found.len() > MAX_FILE_BYTES => Err(Error::TooLarge(path.clone())),
            _ => fs::read(file).map(Some).map_err(failed),
        }
    }

    /// Reads a `.tscn` or `.tres` file.
    pub fn document(&self, path: &ResPath) -> Result<Document> {
        Document::parse(&self.read(path)?)
            .map_err(|error| Error::Syntax { path: path.clone(), error })
    }
}

/// A file's bytes as the text that they must be.
pub fn text_of(path: &ResPath, bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|_| Error::Read {
        path: path.clone(),
        source: io::Error::new(ErrorKind::InvalidData, "it is not UTF-8 text"),
    })
}

/// Follows links in the part of the path that exists. `None` for a link that leads nowhere.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok())?;
    let mut real = dunce::canonicalize(existing).ok()?;
    real.extend(path.strip_prefix(existing).ok()?);
    Some(real)
}
