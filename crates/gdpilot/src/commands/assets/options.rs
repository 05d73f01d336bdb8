//! The options in an asset's `.import` file.

use gdpilot_engine::Type;
use gdpilot_project::ResPath;
use gdpilot_text::{Document, Literal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::codes::{INVALID_PATH, PROPERTY_NOT_FOUND};
use crate::error::{Error, Result};
use crate::host::Session;
use crate::values::{Expected, show_literal};
use crate::workspace::Work;

const OPTIONS: &str = "params";
const PEERS: usize = 20;

#[derive(Deserialize, JsonSchema)]
pub struct GetOptions {
    file_path: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct SetOptions {
    file_path: String,
    /// Such as {"mipmaps/generate": true}. The ResourceImporter classes in classdb_get_info explain each.
    options: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
pub struct Options {
    path: ResPath,
    importer: Option<String>,
    options: Map<String, Value>,
}

pub fn get(session: &mut Session, args: GetOptions) -> Result<Options> {
    let work = &mut session.workspace()?;
    let path = work.existing(&args.file_path)?;
    read(work, path)
}

pub fn set(session: &mut Session, args: SetOptions) -> Result<Options> {
    let work = &mut session.workspace()?;
    let path = work.existing(&args.file_path)?;
    change(work, &path, &args.options)?;
    let mut all = read(work, path)?;
    all.options.retain(|name, _| args.options.contains_key(name));
    Ok(all)
}

fn import_file(work: &mut Work, asset: &ResPath) -> Result<Document> {
    let path = asset.sidecar("import");
    if !work.exists(&path) {
        work.ensure_imported()?;
    }
    if !work.exists(&path) {
        return Err(Error::new(INVALID_PATH, format!("{asset} is not an imported file.")).suggest(
            "Give an image, sound, font or model. For a .tres file, use resource_write.",
        ));
    }
    work.config(&path)
}

fn read(work: &mut Work, path: ResPath) -> Result<Options> {
    let file = import_file(work, &path)?;
    let entries = file.section(OPTIONS).into_iter().flat_map(|section| section.properties());
    let options =
        entries.map(|entry| (entry.key().to_owned(), show_literal(&entry.value()))).collect();
    let importer = file.get("remap", "importer").and_then(|name| Some(name.as_str()?.to_owned()));
    Ok(Options { path, importer, options })
}

pub fn change(work: &mut Work, asset: &ResPath, options: &Map<String, Value>) -> Result<()> {
    let file = import_file(work, asset)?;
    let changes = changes(work, &file, asset, options)?;
    work.edit_config(&asset.sidecar("import"), |file| {
        changes.iter().for_each(|(name, value)| file.set(OPTIONS, name, value.clone()));
        Ok(())
    })?;
    if changes.is_empty() { Ok(()) } else { work.import(asset) }
}

/// For a dry run. Only an import tells an asset's options, so they are read from others of its type.
/// Returns whether there was one.
pub fn try_on_a_peer(
    work: &mut Work,
    asset: &ResPath,
    options: &Map<String, Value>,
) -> Result<bool> {
    let extension = asset.file_name().rsplit('.').next().unwrap_or_default();
    let peers = work.files().filter_map(ResPath::sidecar_owner);
    let peers = Vec::from_iter(peers.filter(|peer| peer.has_extension(&[extension])).take(PEERS));
    let files = peers.iter().filter_map(|peer| work.config(&peer.sidecar("import")).ok());
    // One that was set to another importer has other options, and as a rule fewer.
    let fullest = files.max_by_key(|file| file.section(OPTIONS).map(|s| s.properties().count()));
    let file = fullest.filter(|file| file.section(OPTIONS).is_some());
    Ok(file.map(|file| changes(work, &file, asset, options)).transpose()?.is_some())
}

/// The options that differ from those in an `.import` file.
fn changes<'o>(
    work: &mut Work,
    file: &Document,
    asset: &ResPath,
    options: &'o Map<String, Value>,
) -> Result<Vec<(&'o String, Literal)>> {
    let mut changes = Vec::new();
    for (name, value) in options {
        let old = file.get(OPTIONS, name).ok_or_else(|| {
            let entries =
                file.section(OPTIONS).into_iter().flat_map(|section| section.properties());
            Error::new(PROPERTY_NOT_FOUND, format!("{asset} has no import option {name:?}."))
                .suggest_nearest(
                    name,
                    &Vec::from_iter(entries.map(|entry| entry.key())),
                    "List them with asset_get_import_options.",
                )
        })?;
        let mut editor = work.editor_tree()?;
        let value = editor.read_value(value, &like(&old)).map_err(|error| error.at(name))?;
        changes.extend(Some((name, editor.literal(value)?)).filter(|(_, new)| *new != old));
    }
    Ok(changes)
}

/// Importers do not publish their options' types, so the present value stands for its own.
fn like(value: &Literal) -> Expected {
    Expected::of(match value {
        Literal::Bool(_) => Type::Bool,
        Literal::Int(_) => Type::Int,
        Literal::Float(_) => Type::Float,
        Literal::String(_) => Type::String,
        Literal::Array(_) => Type::Array,
        Literal::Dictionary(_) => Type::Dictionary,
        Literal::Call { name, .. } => Type::from_name(name).unwrap_or(Type::Nil),
        _ => Type::Nil,
    })
}
