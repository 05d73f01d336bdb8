//! Bringing images, sounds, fonts and models into a project, and saying how they are imported.

mod companions;
mod options;

use std::fs;
use std::path::Path;

use gdpilot_project::{MAX_FILE_BYTES, ResPath, Step};
use plainspoken::{Command, Danger, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{IfExists, Status, require_extension, warn_ignored};
use crate::codes::{
    ALREADY_EXISTS, FILE_TOO_LARGE, INVALID_PATH, INVALID_VALUE, LOAD_FAILED, NOT_FOUND,
    PROPERTY_NOT_FOUND,
};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::values::abridged;

const IMPORTABLE: &[&str] = &[
    "png", "jpg", "jpeg", "webp", "svg", "bmp", "tga", "exr", "hdr", "wav", "ogg", "mp3", "ttf",
    "otf", "ttc", "otc", "woff", "woff2", "fnt", "glb", "gltf", "fbx", "obj", "dae", "csv",
];

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit(
            "asset_import",
            "Copy an image, sound, font or 3D model into the project and import it.",
            import,
        )
        .errors(&[ALREADY_EXISTS, FILE_TOO_LARGE, LOAD_FAILED, PROPERTY_NOT_FOUND, INVALID_VALUE])
        .requires(Rule::OneOf(&["source_path", "base64_data"]))
        .idempotent()
        .positional("source_path")
        .positional("dest_path")
        .keywords(&["add", "png", "wav", "glb", "texture", "music", "download", "upload"])
        .example(
            "A sprite from elsewhere",
            "gdpilot asset import ../art/hero.png res://art/hero.png",
        ),
        host.tool(
            "asset_get_import_options",
            "Read how an image, sound, font or model is imported.",
            options::get,
        )
        .danger(Danger::Safe)
        .external()
        .positional("file_path")
        .keywords(&["settings", "compression"])
        .example("A sound's", "gdpilot asset get-import-options res://music.ogg"),
        host.edit(
            "asset_set_import_options",
            "Change how an image, sound, font or model is imported, and import it again.",
            options::set,
        )
        .errors(&[LOAD_FAILED, PROPERTY_NOT_FOUND, INVALID_VALUE])
        .idempotent()
        .positional("file_path")
        .positional("options")
        .keywords(&["settings", "reimport", "loop", "mipmaps", "compression", "texture", "music"])
        .example(
            "Loop the music",
            r#"gdpilot asset set-import-options res://music.ogg '{"loop": true}'"#,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Import {
    dest_path: String,
    /// A file anywhere on this machine, or a res:// path.
    source_path: Option<String>,
    base64_data: Option<String>,
    #[serde(default)]
    if_exists: IfExists,
    /// Import options, as for asset_set_import_options.
    #[serde(default)]
    options: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
struct Imported {
    status: Status,
    path: ResPath,
    /// What it loads as. Null in a dry run, which imports nothing.
    class: Option<String>,
    source: String,
    size_bytes: usize,
    /// The buffers, materials and textures that were copied along with a model.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    companions: Vec<ResPath>,
}

fn import(session: &mut Session, args: Import) -> Result<Imported> {
    let caller = session.caller;
    let work = &mut session.workspace()?;
    let path = work.resolve(&args.dest_path)?;
    require_extension(&path, IMPORTABLE)?;
    if !work.project().is_seen(&path) {
        return Err(Error::new(
            INVALID_PATH,
            format!("Godot would not import {path}: it is hidden, or under a .gdignore."),
        )
        .suggest("Choose another folder."));
    }
    let (bytes, source) = match &args.source_path {
        Some(inside) if inside.contains("://") => {
            let inside = work.existing(inside)?;
            (work.read_bytes(&inside)?.unwrap_or_default(), Some(work.project().os_path(&inside)))
        }
        Some(outside) => (read_outside(&caller.cwd.join(outside))?, Some(caller.cwd.join(outside))),
        None => (super::decode_base64(&args.base64_data.unwrap_or_default())?, None),
    };
    let before = work.read_bytes(&path)?;
    let status = args.if_exists.status(&path, before.is_some())?;
    let (mut size_bytes, mut companions) = (bytes.len(), Vec::new());
    if status == Status::Returned {
        let ignored = [
            ("the new data", before.as_ref() != Some(&bytes)),
            ("options", !args.options.is_empty()),
        ];
        warn_ignored(caller, path.as_str(), &ignored);
        size_bytes = before.map_or(0, |old| old.len());
    } else {
        let folder = source.as_deref().and_then(Path::parent);
        let companions::Companions { mut steps, missing } =
            companions::plan(work, (&path, &bytes), folder, args.if_exists)?;
        if !missing.is_empty() {
            let list = abridged(missing.iter().map(String::as_str));
            caller.warn(
                "PARTS_MISSING",
                format!("{path} also needs files that were not copied: {list}."),
            );
        }
        companions.extend(steps.iter().map(|step| step.path().clone()));
        steps.push(Step::Write { path: path.clone(), before, after: Some(bytes) });
        work.perform(steps)?;
        work.import(&path)?;
        if !caller.dry_run || work.exists(&path.sidecar("import")) {
            options::change(work, &path, &args.options)?;
        } else if !args.options.is_empty() && !options::try_on_a_peer(work, &path, &args.options)? {
            let message = "Only a real import can check the options of the first file of a type.";
            caller.warn("OPTIONS_NOT_CHECKED", message);
        }
    }
    let class = work.index().class_of(&path).map(str::to_owned);
    Ok(Imported {
        status,
        path,
        class,
        source: args.source_path.unwrap_or("base64".into()),
        size_bytes,
        companions,
    })
}

fn read_outside(file: &Path) -> Result<Vec<u8>> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::new(NOT_FOUND, format!("Cannot read {}: {cause}.", file.display()))
            .suggest("Give the file's full path.")
    };
    match file.metadata().map_err(|cause| unreadable(&cause))? {
        found if !found.is_file() => Err(unreadable(&"it is not a file")),
        found if found.len() > MAX_FILE_BYTES => Err(Error::new(
            FILE_TOO_LARGE,
            format!("{} is over {} MiB.", file.display(), MAX_FILE_BYTES >> 20),
        )
        .suggest("Copy it into the project yourself; it is imported without being asked.")),
        _ => fs::read(file).map_err(|cause| unreadable(&cause)),
    }
}
