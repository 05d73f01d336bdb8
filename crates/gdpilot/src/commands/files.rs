//! Moving and deleting files and folders, without breaking what uses them.

use gdpilot_project::{Reference, ResPath, Step};
use plainspoken::{Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Status, require_extension};
use crate::codes::{
    ALREADY_EXISTS, DIR_NOT_EMPTY, FILE_TOO_LARGE, FOLDER_PROTECTED, IN_USE, INVALID_PATH,
};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::values::abridged;
use crate::workspace::Work;

/// How many files or references a reply lists.
const MAX_LISTED: usize = 50;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let deleting = |command: Command| {
        command
            .danger(Danger::Destructive)
            .needs_confirmation()
            .errors(&[IN_USE, FILE_TOO_LARGE])
            .keywords(&["remove"])
    };
    vec![
        host.edit("file_move", "Move or rename a file or folder, with its .uid and .import, and rewrite every reference to it.", move_file)
            .errors(&[ALREADY_EXISTS, IN_USE])
            .positional("source_path")
            .positional("dest_path")
            .keywords(&["rename", "folder", "refactor"])
            .example("Into a new folder", "gdpilot file move res://player.gd res://actors/player.gd"),
        deleting(host.edit("file_delete", "Delete a file with its .uid and .import. Refused while something uses it.", |s, a| delete(s, a, &[])))
            .positional("file_path")
            .example("An unused image", "gdpilot file delete res://art/old.png --confirm-destructive"),
        deleting(host.edit("scene_delete", "Delete a scene. Refused while something uses it.", |s, a| delete(s, a, &["tscn", "scn"])))
            .positional("file_path")
            .example("An old level", "gdpilot scene delete res://old.tscn --confirm-destructive"),
        deleting(host.edit("script_delete", "Delete a script or shader. Refused while something uses it.", |s, a| delete(s, a, &["gd", "cs", "gdshader", "gdshaderinc"])))
            .positional("file_path")
            .example("An old script", "gdpilot script delete res://old.gd --confirm-destructive"),
        deleting(host.edit("resource_delete", "Delete a resource. Refused while something uses it.", |s, a| delete(s, a, &["tres", "res"])))
            .positional("file_path")
            .example("An old theme", "gdpilot resource delete res://old.tres --confirm-destructive"),
        host.edit("folder_create", "Make a folder and its parents.", create_folder)
            .errors(&[ALREADY_EXISTS])
            .idempotent()
            .positional("path")
            .keywords(&["directory", "mkdir"])
            .example("A place for levels", "gdpilot folder create res://levels"),
        deleting(host.edit("folder_delete", "Delete a folder. Refused while something outside it uses what it holds.", delete_folder))
            .errors(&[DIR_NOT_EMPTY, FOLDER_PROTECTED])
            .positional("path")
            .example("With its contents", "gdpilot folder delete res://drafts --recursive --confirm-destructive"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Move {
    source_path: String,
    /// The new path. A folder that exists, or a path that ends in a slash, receives it by its old name.
    dest_path: String,
    /// Move it even if a binary file would lose it, or if it is in use and its extension changes.
    force: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Moved {
    old_path: ResPath,
    path: ResPath,
    files_rewritten: usize,
    /// The first 50 of them.
    rewritten: Vec<ResPath>,
    /// Strings from which code may build the old path, and binary files that were forced. Review them.
    may_break: Vec<Reference>,
}

fn move_file(session: &mut Session, args: Move) -> Result<Moved> {
    let project = session.project();
    let mut work = session.workspace()?;
    work.flush()?;
    let (from, mut to) = (work.existing(&args.source_path)?, work.resolve(&args.dest_path)?);
    let is_same_but_for_case = from.as_str().to_lowercase() == to.as_str().to_lowercase();
    if is_same_but_for_case {
        // Where case does not count, resolving has given back the old spelling.
        to = ResPath::parse(&args.dest_path)
            .ok()
            .filter(|given| given.as_str().eq_ignore_ascii_case(to.as_str()))
            .unwrap_or(to);
    }
    if args.dest_path.ends_with(['/', '\\'])
        || project.os_path(&to).is_dir() && !is_same_but_for_case
    {
        to = to.join(from.file_name())?;
    }
    let mut moved = Moved {
        old_path: from.clone(),
        path: to.clone(),
        files_rewritten: 0,
        rewritten: Vec::new(),
        may_break: Vec::new(),
    };
    if from == to {
        return Ok(moved);
    }
    let plan = work.index().plan_move(project, &from, &to)?;
    if !plan.broken.is_empty() && args.force != Some(true) {
        let advice = "Those are binary, and have no uid for it. Save them again in Godot first, or set force.";
        return Err(in_use(&from, plan.broken).suggest(advice));
    }
    let changes_type = project.os_path(&from).is_file() && !to.has_extension(&[extension(&from)]);
    if changes_type && args.force != Some(true) {
        let references = work.index().references(project, &from);
        if !references.is_empty() {
            let advice = format!(
                "As {to} it would no longer load. Keep its extension, end a folder's path in a slash, or set force."
            );
            return Err(in_use(&from, references).suggest(advice));
        }
    }
    work.perform(plan.steps)?;
    moved.files_rewritten = plan.rewritten.len();
    moved.rewritten.extend(plan.rewritten.into_iter().take(MAX_LISTED));
    moved.may_break.extend(plan.broken.into_iter().chain(plan.doubtful).take(MAX_LISTED));
    Ok(moved)
}

fn extension(file: &ResPath) -> &str {
    file.file_name().rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn users(references: &[Reference]) -> String {
    let mut files: Vec<_> = references.iter().map(|reference| reference.file.as_str()).collect();
    files.dedup();
    abridged(files.into_iter())
}

fn in_use(path: &ResPath, references: Vec<Reference>) -> Error {
    Error::new(IN_USE, format!("{path} is used by {}.", users(&references)))
        .context("reference_count", references.len())
        .context("references", &references[..references.len().min(MAX_LISTED)])
}

/// Returns the references that are left dangling.
fn ensure_unused(work: &mut Work, path: &ResPath, force: Option<bool>) -> Result<Vec<Reference>> {
    let project = work.project().clone();
    let mut references = work.index().references(&project, path);
    if !references.is_empty() && force != Some(true) {
        return Err(in_use(path, references).suggest("Remove those uses first, or set force."));
    }
    references.truncate(MAX_LISTED);
    Ok(references)
}

#[derive(Deserialize, JsonSchema)]
struct Delete {
    file_path: String,
    /// Delete it even though it is in use.
    force: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    path: ResPath,
    files_deleted: usize,
    directories_deleted: usize,
    /// With force, the first 50 references that now lead nowhere.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    broken: Vec<Reference>,
}

fn delete(session: &mut Session, args: Delete, extensions: &[&str]) -> Result<Deleted> {
    let project = session.project();
    let mut work = session.workspace()?;
    work.flush()?;
    let path = work.existing(&args.file_path)?;
    if project.os_path(&path).is_dir() {
        return Err(
            Error::new(INVALID_PATH, format!("{path} is a folder.")).suggest("Use folder_delete.")
        );
    } else if path == ResPath::project_file() {
        let cause = "it is what makes this folder a project";
        return Err(gdpilot_project::Error::Denied { path: path.to_string(), cause }.into());
    } else if !extensions.is_empty() {
        require_extension(&path, extensions)?;
    }
    let broken =
        ensure_unused(&mut work, &path.sidecar_owner().unwrap_or(path.clone()), args.force)?;
    let mut steps = project.removal(&path)?;
    for sidecar in path.sidecars().iter().filter(|sidecar| project.exists(sidecar)) {
        steps.extend(project.removal(sidecar)?);
    }
    remove(&mut work, path, steps, broken)
}

fn remove(
    work: &mut Work,
    path: ResPath,
    steps: Vec<Step>,
    broken: Vec<Reference>,
) -> Result<Deleted> {
    let directories_deleted =
        steps.iter().filter(|step| matches!(step, Step::RemoveFolder(_))).count();
    let files_deleted = steps.iter().filter(|step| matches!(step, Step::Write { .. })).count();
    work.perform(steps)?;
    Ok(Deleted { path, files_deleted, directories_deleted, broken })
}

#[derive(Deserialize, JsonSchema)]
struct CreateFolder {
    path: String,
}

#[derive(Serialize, JsonSchema)]
struct Folder {
    status: Status,
    path: ResPath,
}

fn create_folder(session: &mut Session, args: CreateFolder) -> Result<Folder> {
    let mut work = session.workspace()?;
    let path = work.resolve(&args.path)?;
    if work.project().os_path(&path).is_file() {
        return Err(Error::new(ALREADY_EXISTS, format!("{path} is a file."))
            .suggest("Choose another name."));
    } else if work.exists(&path) {
        return Ok(Folder { status: Status::Returned, path });
    }
    work.perform(vec![Step::MakeFolder(path.clone())])?;
    Ok(Folder { status: Status::Created, path })
}

#[derive(Deserialize, JsonSchema)]
struct DeleteFolder {
    path: String,
    /// Delete its contents too.
    recursive: Option<bool>,
    /// Delete them even though they are in use.
    force: Option<bool>,
}

fn delete_folder(session: &mut Session, args: DeleteFolder) -> Result<Deleted> {
    let project = session.project();
    let mut work = session.workspace()?;
    work.flush()?;
    let path = work.existing(&args.path)?;
    if matches!(path.relative(), "" | "addons") {
        return Err(Error::new(FOLDER_PROTECTED, format!("{path} cannot be deleted as a whole."))
            .suggest("Delete the folders in it one by one."));
    }
    let Ok(mut contents) = project.os_path(&path).read_dir() else {
        return Err(Error::new(INVALID_PATH, format!("{path} is not a folder."))
            .suggest("Use file_delete."));
    };
    if contents.next().is_some() && args.recursive != Some(true) {
        return Err(Error::new(DIR_NOT_EMPTY, format!("{path} is not empty."))
            .suggest("Set recursive to delete its contents too."));
    }
    let broken = ensure_unused(&mut work, &path, args.force)?;
    let steps = project.removal(&path)?;
    remove(&mut work, path, steps, broken)
}
