//! The pictures and reports that a caller names a file for. They are written outside undo, so each
//! replaces only an earlier one.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::codes::{ALREADY_EXISTS, INVALID_PATH, WRITE_FAILED};
use crate::error::{Error, Result};

/// Our pictures and pages name this as their maker, near their start.
pub const MAKER: &str = "gdpilot";
const HEAD_BYTES: u64 = 1024;

#[derive(Clone, Copy)]
pub enum Output {
    Picture,
    Junit,
    Html,
}

impl Output {
    /// Its extension, what it is called, and what an earlier one holds.
    fn facts(self) -> (&'static str, &'static str, String) {
        match self {
            Self::Picture => ("png", "screenshot", format!("tEXtSoftware\0{MAKER}")),
            Self::Junit => ("xml", "JUnit report", "<testsuite".into()),
            Self::Html => ("html", "test report", format!(r#""generator" content="{MAKER}""#)),
        }
    }

    /// Refuses a name of another kind, and a file that would be lost.
    pub fn admit(self, path: &Path) -> Result<()> {
        let ((extension, kind, mark), name) = (self.facts(), path.display());
        if !path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension)) {
            return Err(Error::new(INVALID_PATH, format!("{name} does not end in .{extension}.")));
        }
        let is_spare =
            |head: &[u8]| head.is_empty() || String::from_utf8_lossy(head).contains(&mark);
        if !path.is_file() || head(path).is_ok_and(|head| is_spare(&head)) {
            return Ok(());
        }
        Err(Error::new(ALREADY_EXISTS, format!("{name} exists, and is not an earlier {kind}."))
            .suggest("Give another name, or delete that file first."))
    }
}

fn head(path: &Path) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head).map(|_| head)
}

pub fn save(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let saved =
        fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, contents));
    saved.map_err(|why| {
        Error::new(WRITE_FAILED, format!("Could not write {}: {why}.", path.display()))
    })
}
