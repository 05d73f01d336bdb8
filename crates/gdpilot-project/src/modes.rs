//! Unix file modes, which other systems do not have.

use std::fs::Metadata;
use std::io;
use std::path::Path;

/// The mode of a file that is executable or private, which a new file would not be.
#[cfg(unix)]
pub fn unusual(file: &Metadata) -> Option<u32> {
    let mode = std::os::unix::fs::MetadataExt::mode(file) & 0o777;
    (mode & 0o755 != 0o644).then_some(mode)
}

#[cfg(unix)]
pub fn set(file: &Path, mode: u32) -> io::Result<()> {
    if unusual(&file.metadata()?) == Some(mode) {
        // Another user's file may be removed, but not changed.
        return Ok(());
    }
    std::fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
pub fn unusual(_: &Metadata) -> Option<u32> {
    None
}

#[cfg(not(unix))]
pub fn set(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}
