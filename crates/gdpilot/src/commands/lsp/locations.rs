//! Where a name is declared, and where it is used.

use std::collections::{BTreeSet, HashMap};

use gdpilot_project::{Project, ResPath};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::answer::{list, ordinal};
use super::client::{Client, path_of};
use super::position::{Cursor, Position};
use crate::codes::NOT_FOUND;
use crate::error::{Error, Result};
use crate::host::Session;

const MAX_SOURCE_BYTES: usize = 200;

#[derive(Serialize, JsonSchema)]
struct Location {
    file_path: ResPath,
    line: usize,
    column: usize,
    /// That line's text.
    source: String,
}

fn locations(project: &Project, found: &Value) -> Vec<Location> {
    let places = list(found).filter_map(|place| {
        let start = &place["range"]["start"];
        Some((
            path_of(project, place["uri"].as_str()?)?,
            ordinal(&start["line"]),
            ordinal(&start["character"]),
        ))
    });
    let mut files: HashMap<ResPath, Vec<String>> = HashMap::new();
    let describe = |(file_path, line, column): (ResPath, usize, usize)| {
        let read = || {
            project
                .read(&file_path)
                .unwrap_or_default()
                .lines()
                .map(|line| line.trim_start_matches('\u{feff}').trim().to_owned())
                .collect()
        };
        let mut source = files
            .entry(file_path.clone())
            .or_insert_with(read)
            .get(line - 1)
            .cloned()
            .unwrap_or_default();
        source.truncate(source.floor_char_boundary(MAX_SOURCE_BYTES));
        Location { file_path, line, column, source }
    };
    places.collect::<BTreeSet<_>>().into_iter().map(describe).collect()
}

#[derive(Serialize, JsonSchema)]
pub struct Definition {
    /// Null for the engine's own names, which lsp_hover explains.
    definition: Option<Declared>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Declared {
    Once(Location),
    /// Where the type is unknown, each member of that name.
    Guesses(Vec<Location>),
}

pub fn definition(session: &mut Session, position: Position) -> Result<Definition> {
    let found = position
        .ask(session, |client, cursor| client.request("textDocument/definition", cursor.params))?;
    let mut places = locations(session.project(), &found);
    let definition = if places.len() > 1 {
        Some(Declared::Guesses(places))
    } else {
        places.pop().map(Declared::Once)
    };
    Ok(Definition { definition })
}

#[derive(Serialize, JsonSchema)]
pub struct References {
    /// With the declaration. Uses through an untyped value, in a string or in a scene are not found.
    references: Vec<Location>,
    count: usize,
}

pub fn references(session: &mut Session, position: Position) -> Result<References> {
    let found = position.ask(session, |client, cursor| {
        narrow_search(client, &cursor)?;
        let mut params = cursor.params;
        params["context"] = json!({ "includeDeclaration": true });
        client.request("textDocument/references", params)
    })?;
    let references = locations(session.project(), &found);
    // Any name that resolves finds at least itself, so none must not read as "unused".
    if references.is_empty() {
        return Err(Error::new(
            NOT_FOUND,
            "There is no name at that place that the engine can resolve.",
        )
        .suggest("Point at its declaration. Lines and columns count from 1."));
    }
    Ok(References { count: references.len(), references })
}

/// The server analyses every script, and then once more for each time that the name stands in it.
/// So the scripts that lack the name, or cannot reach its declaration, are hidden from it.
fn narrow_search(client: &mut Client, cursor: &Cursor) -> Result<()> {
    let project = client.work.project().clone();
    let found = client.request("textDocument/definition", cursor.params.clone())?;
    // The engine's own names have no declaration.
    let declared = locations(&project, &found).pop();
    if declared.as_ref().is_some_and(|declared| declared.file_path == cursor.script) {
        let params = json!({ "textDocument": cursor.params["textDocument"] });
        if !outlines(&client.request("textDocument/documentSymbol", params)?, &found[0]["range"]) {
            // It is local, and only its own script is searched.
            return Ok(());
        }
    }
    // The search is for the declared name, which for `new` or an autoload is another.
    let is_same_name = |declared: &Location| {
        let text = project.read(&declared.file_path).unwrap_or_default();
        let line = text.lines().nth(declared.line - 1).unwrap_or_default();
        line.chars().skip(declared.column - 1).collect::<String>().starts_with(&cursor.name)
    };
    let is_by_name = cursor.name != "new" && declared.as_ref().is_none_or(is_same_name);
    let facts = client.scripts().into_iter().map(|script| {
        let text = project.read(&script).ok();
        let has = |part: &str| text.as_ref().is_none_or(|text| text.contains(part));
        (!is_by_name || has(&cursor.name), has("/root/"), script)
    });
    let facts: Vec<_> = facts.collect();
    let reach = declared.map(|declared| {
        // The server guesses the type of `get_node("/root/Autoload")`, which the index does not.
        let guessing = facts.iter().filter(|(_, guesses, _)| *guesses).map(|(.., script)| script);
        let starts: Vec<_> = guessing.cloned().chain([declared.file_path]).collect();
        client.work.index().affected_by(&starts)
    });
    for (has_name, _, script) in facts {
        let may_use = has_name && reach.as_ref().is_none_or(|reach| reach.contains(&script));
        if !may_use && script != cursor.script {
            client.hide(&script);
        }
    }
    Ok(())
}

/// Whether one of these symbols, or of their members, has its name at this place.
fn outlines(symbols: &Value, name: &Value) -> bool {
    list(symbols)
        .any(|symbol| symbol["selectionRange"] == *name || outlines(&symbol["children"], name))
}
