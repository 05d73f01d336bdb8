//! The files beside a 3D model that hold its geometry, materials and textures.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use gdpilot_project::{ResPath, Step};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::{IMPORTABLE, read_outside};
use crate::codes::ALREADY_EXISTS;
use crate::commands::IfExists;
use crate::error::{Error, Result};
use crate::workspace::Work;

/// The file's header, and that of the chunk that holds the JSON.
const GLB_HEADER_BYTES: usize = 20;

#[derive(Default)]
pub struct Companions {
    pub steps: Vec<Step>,
    /// Neither beside the source nor in the project, as the model names them.
    pub missing: Vec<String>,
}

/// Plans to copy them from the `source` folder, to the same places beside `model`.
pub fn plan(
    work: &Work,
    (model, bytes): (&ResPath, &[u8]),
    source: Option<&Path>,
    if_exists: IfExists,
) -> Result<Companions> {
    let (mut companions, mut seen) = (Companions::default(), BTreeSet::new());
    let mut pending = named_in(model, bytes);
    while let Some(name) = pending.pop() {
        if !seen.insert(name.clone()) {
            continue;
        }
        let place = model.parent().join(&name).ok();
        let file = source.filter(|_| is_below(&name)).map(|folder| folder.join(&name));
        // A model's author is not to choose which scripts or settings the project gets.
        let is_data =
            |path: &&ResPath| path.has_extension(IMPORTABLE) || path.has_extension(&["bin", "mtl"]);
        let Some((file, path)) =
            file.filter(|file| file.exists()).zip(place.as_ref().filter(is_data))
        else {
            companions.missing.extend(place.is_none_or(|path| !work.exists(&path)).then_some(name));
            continue;
        };
        let path = work.resolve(path.as_str())?;
        let (before, after) = (work.read_bytes(&path)?, read_outside(&file)?);
        let folder = &name[..name.rfind('/').map_or(0, |slash| slash + 1)];
        pending.extend(named_in(&path, &after).iter().map(|name| format!("{folder}{name}")));
        match &before {
            Some(before) if *before == after => {}
            Some(_) if !matches!(if_exists, IfExists::Replace) => {
                let message = format!("{model} needs {path}, and a different file has that path.");
                return Err(Error::new(ALREADY_EXISTS, message)
                    .suggest("Give the model a folder of its own, or set if_exists to replace."));
            }
            _ => companions.steps.push(Step::Write { path, before, after: Some(after) }),
        }
    }
    Ok(companions)
}

fn is_below(name: &str) -> bool {
    Path::new(name)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Paths from the file's own folder.
fn named_in(file: &ResPath, bytes: &[u8]) -> Vec<String> {
    let names = match file {
        _ if file.has_extension(&["gltf"]) => {
            gltf_uris(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
        }
        _ if file.has_extension(&["glb"]) => {
            gltf_uris(bytes.get(GLB_HEADER_BYTES..).unwrap_or_default())
        }
        _ if file.has_extension(&["obj", "mtl"]) => {
            String::from_utf8_lossy(bytes).lines().filter_map(wavefront_file).collect()
        }
        _ => Vec::new(),
    };
    names.iter().map(|name| name.replace('\\', "/")).collect()
}

/// Binary data may follow the JSON. The engine reports a file that has none.
fn gltf_uris(json: &[u8]) -> Vec<String> {
    let first = serde_json::Deserializer::from_slice(json).into_iter::<Value>().next();
    let model = first.and_then(Result::ok).unwrap_or_default();
    let parts =
        ["buffers", "images"].into_iter().filter_map(|kind| model[kind].as_array()).flatten();
    let uris =
        parts.filter_map(|part| part["uri"].as_str()).filter(|uri| !uri.starts_with("data:"));
    uris.map(|uri| percent_decode_str(uri).decode_utf8_lossy().into_owned()).collect()
}

/// A name may have spaces, unless options such as `-bm 0.5` come before it.
fn wavefront_file(line: &str) -> Option<String> {
    let (keyword, rest) = line.trim().split_once(char::is_whitespace)?;
    let rest = rest.trim_start();
    let name = if rest.starts_with('-') { rest.rsplit(' ').next()? } else { rest };
    (keyword == "mtllib" || keyword.starts_with("map_")).then(|| name.to_owned())
}
