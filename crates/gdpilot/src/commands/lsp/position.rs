//! The script, or the place in one, that a question is about.

use gdpilot_project::ResPath;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Client;
use crate::codes::{INVALID_PARAMS, NOT_FOUND};
use crate::commands::require_extension;
use crate::error::{Error, Result};
use crate::host::Session;
use crate::workspace::Work;

#[derive(Deserialize, JsonSchema)]
pub struct Script {
    /// A .gd file.
    file_path: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Position {
    #[serde(flatten)]
    script: Script,
    /// From 1.
    #[schemars(range(min = 1))]
    line: usize,
    /// From 1, in characters; a tab is one.
    #[schemars(range(min = 1))]
    column: Option<usize>,
    /// In place of a column: text on that line. The place is at its end.
    symbol: Option<String>,
    /// Whether `symbol` may be part of a name. Else `heal` would be answered for with `health`.
    #[serde(skip)]
    pub may_be_partial: bool,
}

impl Script {
    pub fn read(&self, work: &Work) -> Result<(ResPath, String)> {
        let path = work.existing(&self.file_path)?;
        require_extension(&path, &["gd"])?;
        let text = work.read(&path)?.unwrap_or_default();
        Ok((path, text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
    }
}

/// A position that the server knows the script of.
pub struct Cursor {
    pub params: Value,
    pub script: ResPath,
    /// The name that it is in or beside.
    pub name: String,
    /// The line up to it.
    pub before: String,
}

impl Position {
    pub fn ask<T>(
        &self,
        session: &mut Session,
        ask: impl FnOnce(&mut Client, Cursor) -> Result<T>,
    ) -> Result<T> {
        let caller = session.caller;
        let mut work = session.workspace()?;
        let (path, text) = self.script.read(&work)?;
        let before =
            self.text_before(&text).map_err(|error| error.at(format!("{path}:{}", self.line)))?;
        let mut client = Client::connect(&mut work, caller)?;
        client.initialize()?;
        let after = &text.split('\n').nth(self.line - 1).unwrap_or_default()[before.len()..];
        let name =
            [before.rsplit(|c| !is_in_name(c)).next(), after.split(|c| !is_in_name(c)).next()];
        let name = name.into_iter().flatten().collect();
        let position = json!({ "line": self.line - 1, "character": before.chars().count() });
        let params = json!({ "textDocument": client.open(&path, &text), "position": position });
        ask(&mut client, Cursor { params, script: path, name, before: before.to_owned() })
    }

    fn text_before<'t>(&self, text: &'t str) -> Result<&'t str> {
        let line = text.split('\n').nth(self.line - 1);
        let line = line.ok_or_else(|| {
            Error::new(INVALID_PARAMS, format!("The script has {} lines.", text.lines().count()))
        })?;
        let missed = |code, message: String| {
            Error::new(code, message)
                .context("line_text", line)
                .suggest("Lines and columns count from 1.")
        };
        let end = match (&self.symbol, self.column.unwrap_or(1)) {
            (Some(symbol), _) => {
                let joins = |a: &str, b: &str| a.ends_with(is_in_name) && b.starts_with(is_in_name);
                let spans = || line.match_indices(symbol).map(|(at, _)| (at, at + symbol.len()));
                let whole = spans().find(|(start, end)| {
                    !joins(&line[..*start], symbol) && !joins(symbol, &line[*end..])
                });
                let found = whole.or(spans().next().filter(|_| self.may_be_partial));
                found.ok_or_else(|| missed(NOT_FOUND, format!("That line has no {symbol:?}.")))?.1
            }
            (None, column) => {
                let mut starts = line.char_indices().map(|(at, _)| at).chain([line.len()]);
                starts.nth(column - 1).ok_or_else(|| {
                    missed(INVALID_PARAMS, format!("That line ends before column {column}."))
                })?
            }
        };
        Ok(&line[..end])
    }
}

pub fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
