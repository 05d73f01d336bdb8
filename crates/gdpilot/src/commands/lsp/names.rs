//! What a script declares, what a name in it means, and what could be typed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::answer::{kind, list, ordinal, text};
use super::client::Client;
use super::position::{Cursor, Position, Script, is_in_name};
use crate::error::Result;
use crate::host::Session;

/// The protocol's numbered kinds, from 1.
const SYMBOL_KINDS: &str = "File Module Namespace Package Class Method Property Field Constructor Enum \
    Interface Function Variable Constant String Number Boolean Array Object Key Null EnumMember Struct Signal";
const COMPLETION_KINDS: &str = "Text Method Function Constructor Field Variable Class Interface Module \
    Property Unit Value Enum Keyword NodePath Color File Reference Folder EnumMember Constant Struct Signal";

#[derive(Serialize, JsonSchema)]
pub struct Symbols {
    /// The script's class, with its members as children.
    symbols: Vec<Symbol>,
    /// With the children.
    count: usize,
}

#[derive(Serialize, JsonSchema)]
struct Symbol {
    name: String,
    kind: &'static str,
    /// Its declaration.
    detail: Option<String>,
    start_line: usize,
    end_line: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Symbol>,
}

pub fn symbols(session: &mut Session, script: Script) -> Result<Symbols> {
    fn read(found: &Value, last_line: usize, count: &mut usize) -> Vec<Symbol> {
        let symbols = list(found).map(|symbol| {
            *count += 1;
            Symbol {
                name: text(&symbol["name"]).unwrap_or_default(),
                kind: kind(SYMBOL_KINDS, &symbol["kind"]),
                detail: text(&symbol["detail"]),
                start_line: ordinal(&symbol["range"]["start"]["line"]),
                end_line: ordinal(&symbol["range"]["end"]["line"]).min(last_line),
                children: read(&symbol["children"], last_line, count),
            }
        });
        symbols.collect()
    }
    let caller = session.caller;
    let mut work = session.workspace()?;
    let (path, text) = script.read(&work)?;
    let mut client = Client::connect(&mut work, caller)?;
    let params = json!({ "textDocument": client.open(&path, &text) });
    let (found, mut count) = (client.request("textDocument/documentSymbol", params)?, 0);
    Ok(Symbols { symbols: read(&found, text.lines().count().max(1), &mut count), count })
}

#[derive(Serialize, JsonSchema)]
pub struct Hover {
    /// The place that was asked about, which `symbol` may have picked.
    position: Place,
    /// Null where there is no name, or none that the engine can resolve.
    contents: Option<String>,
    /// Where the type is unknown: members of that name in any class, the first ten.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    guesses: Vec<String>,
}

/// Counted from 1.
#[derive(Serialize, JsonSchema)]
struct Place {
    line: usize,
    column: usize,
}

pub fn hover(session: &mut Session, position: Position) -> Result<Hover> {
    let (position, found) = position.ask(session, |client, Cursor { params, .. }| {
        let at = &params["position"];
        let place = Place { line: ordinal(&at["line"]), column: ordinal(&at["character"]) };
        Ok((place, client.request("textDocument/hover", params)?))
    })?;
    Ok(Hover {
        position,
        contents: text(&found["contents"]),
        guesses: list(&found["contents"]).filter_map(text).take(10).collect(),
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct Complete {
    #[serde(flatten)]
    position: Position,
    /// Default 10.
    #[schemars(range(min = 1, max = 50))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Completions {
    /// Those that start with what is typed come first, then those that contain it.
    completions: Vec<Completion>,
    count: usize,
    total: usize,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Completion {
    label: String,
    kind: &'static str,
    /// Its declaration.
    detail: Option<String>,
    /// The first paragraph.
    documentation: Option<String>,
}

pub fn completion(
    session: &mut Session,
    Complete { mut position, limit }: Complete,
) -> Result<Completions> {
    position.may_be_partial = true;
    position.ask(session, |client, Cursor { params, before, .. }| {
        let typed = before.rsplit(|c| !is_in_name(c)).next().unwrap_or_default().to_lowercase();
        let found = client.request("textDocument/completion", params)?;
        // The server leaves the narrowing to its client.
        let fitting = list(&found).filter_map(|item| {
            Some((text(&item["label"])?.to_lowercase().find(&typed)? > 0, item))
        });
        let mut fitting: Vec<_> = fitting.collect();
        fitting.sort_by_key(|(is_within, _)| *is_within);
        let describe = |(_, item): &(bool, &Value)| {
            let help =
                text(&client.request("completionItem/resolve", (*item).clone())?["documentation"])
                    .unwrap_or_default();
            let mut paragraphs =
                help.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned);
            let (label, kind) =
                (text(&item["label"]).unwrap_or_default(), kind(COMPLETION_KINDS, &item["kind"]));
            Ok(Completion {
                label,
                kind,
                detail: paragraphs.next(),
                documentation: paragraphs.next(),
            })
        };
        let completions: Vec<_> =
            fitting.iter().take(limit.unwrap_or(10)).map(describe).collect::<Result<_>>()?;
        Ok(Completions { count: completions.len(), total: fitting.len(), completions })
    })
}
