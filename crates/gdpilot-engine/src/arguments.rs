//! Paths on Godot's command line. It trims each argument and reads `%20` as a space, with no way
//! to escape either. So `My%20Game`, as git names some clones, would be another folder.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

fn is_misread(path: &Path) -> bool {
    let path = path.to_string_lossy();
    path.contains("%20") || path.ends_with(' ')
}

/// Adds `flag` and `path`. A path that would be misread is named from inside `folder`.
fn name_from(command: &mut Command, flag: &str, folder: &Path, path: &Path) {
    match is_misread(path) {
        true => command.current_dir(folder).arg(flag).arg(relative(folder, path)),
        false => command.arg(flag).arg(path),
    };
}

pub fn name_project(command: &mut Command, project: &Path) {
    name_from(command, "--path", project, project);
}

pub fn name_pack(command: &mut Command, pack: &Path) {
    name_from(command, "--main-pack", pack.parent().unwrap_or(pack), pack);
}

/// How to spell `path` to an engine that has opened `project`.
pub fn seen_from(project: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut spellings = [path.to_owned(), relative(project, path)].into_iter();
    let misread = || io::Error::other("Godot misreads %20, and a space at the end");
    spellings.find(|path| !is_misread(path)).ok_or_else(misread)
}

fn relative(folder: &Path, path: &Path) -> PathBuf {
    let mut way = PathBuf::from(".");
    for ancestor in folder.ancestors() {
        match path.strip_prefix(ancestor) {
            Ok(rest) => return way.iter().chain(rest).collect(),
            Err(_) => way.push(".."),
        }
    }
    path.to_owned()
}
