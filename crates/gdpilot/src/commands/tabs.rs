//! Saving and closing the scenes that the editor has open.

use gdpilot_project::ResPath;
use gdpilot_text::Document;
use plainspoken::{Command, Danger, Effect};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::new_scene::{refuse_cycle, write_scene};
use super::{IfExists, Status, require_extension};
use crate::codes::{ALREADY_EXISTS, SCENE, UNSAVED_CHANGES, WRITING};
use crate::error::Result;
use crate::host::{Handlers, Session};

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.tool(
            "editor_save_scene",
            "Save a person's unsaved changes to a scene, or save it under another path. Edits \
             made by tools are saved already.",
            save,
        )
        .danger(Danger::Mutating)
        .previews()
        .errors(SCENE)
        .errors(WRITING)
        .errors(&[ALREADY_EXISTS])
        .positional("file_path")
        .keywords(&["copy", "write", "save as"])
        .example(
            "Save as",
            "gdpilot editor save-scene res://level_2.tscn --scene res://level.tscn",
        ),
        host.tool(
            "scene_close",
            "Close a scene: its live nodes go, with its tab in a person's editor.",
            close,
        )
        .danger(Danger::Destructive)
        .idempotent()
        .previews()
        .errors(&[UNSAVED_CHANGES])
        .positional("file_path")
        .keywords(&["tab", "unload"])
        .example("Close the level", "gdpilot scene close res://level.tscn"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Save {
    scene: Option<String>,
    /// Write a copy here, with a uid of its own. The scene's own file stays as it is.
    file_path: Option<String>,
    /// For file_path. Default: fail.
    if_exists: Option<IfExists>,
}

#[derive(Serialize, JsonSchema)]
struct Saved {
    path: ResPath,
    /// Whether the file now holds the scene.
    saved: bool,
    effect: Effect,
}

fn save(session: &mut Session, args: Save) -> Result<Saved> {
    let is_real = !session.caller.dry_run;
    let mut work = session.workspace()?;
    let scene = work.scene_path(args.scene.as_deref())?;
    work.flush()?;
    let target = args.file_path.map(|path| work.resolve(&path)).transpose()?;
    let Some(path) = target.filter(|path| *path != scene) else {
        let effect = if work.save_tab(&scene)? { Effect::Updated } else { Effect::Noop };
        return Ok(Saved { path: scene, saved: is_real || effect == Effect::Noop, effect });
    };
    [&scene, &path].into_iter().try_for_each(|path| require_extension(path, &["tscn"]))?;
    let effect = match args.if_exists.unwrap_or(IfExists::Fail).status(&path, work.exists(&path))? {
        Status::Returned => return Ok(Saved { path, saved: false, effect: Effect::Noop }),
        Status::Created => Effect::Created,
        Status::Replaced => Effect::Updated,
    };
    refuse_cycle(&mut work, &path, &scene)?;
    let mut copy = work.scene_as_shown(&scene)?;
    make_paths_absolute(&mut copy, &scene.parent());
    write_scene(&mut work, &path, copy)?;
    Ok(Saved { path, saved: is_real, effect })
}

fn make_paths_absolute(scene: &mut Document, folder: &ResPath) {
    for resource in scene.sections_mut().filter(|section| section.tag() == "ext_resource") {
        let relative = resource.text("path").filter(|path| !path.contains("://"));
        if let Some(Ok(path)) = relative.map(|path| folder.join(&path)) {
            resource.set_attribute("path", path.as_str());
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Close {
    file_path: String,
    /// Close a person's tab even if it has unsaved changes, which are then lost.
    discard_unsaved: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Closed {
    path: ResPath,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unsaved_changes_discarded: bool,
    effect: Effect,
}

fn close(session: &mut Session, args: Close) -> Result<Closed> {
    let mut work = session.workspace()?;
    let path = work.scene_path(Some(&args.file_path))?;
    let had_changes = work.close_tab(&path, args.discard_unsaved == Some(true))?;
    let was_open = work.close_scene(&path)? || had_changes.is_some();
    Ok(Closed {
        path,
        unsaved_changes_discarded: had_changes == Some(true),
        effect: if was_open { Effect::Deleted } else { Effect::Noop },
    })
}
