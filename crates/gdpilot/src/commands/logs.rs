//! What an engine has printed and raised.

use std::fmt::Write;

use gdpilot_engine::{Entry, Log, Origin};
use plainspoken::{Command, Danger};
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::codes::{GAME_NOT_RUNNING, INVALID_PARAMS, LOG_UNAVAILABLE};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::Problem;

const DEFAULT_LIMIT: usize = 200;
/// Some MCP clients cut a reply at 10 KiB.
const DEFAULT_BYTES: usize = 9_000;
const HEADLESS_HINT: &str = "This headless editor logs the errors of scripts that it has loaded or \
    that have changed, and keeps them after a repair. Other scripts are not compiled, and a game \
    has its own log. For a script's present state use script_check; for the project's, check.";

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.tool(
            "debugger_get_log",
            "Read the game's output and errors, also after it has ended.",
            game_log,
        )
        .danger(Danger::Safe)
        .errors(&[GAME_NOT_RUNNING])
        .external()
        .keywords(&["print", "console", "stdout", "crash"])
        .text(|data| text(&data["lines"]))
        .example("Only errors", "gdpilot debugger get-log --level-filter error"),
        host.tool(
            "editor_get_console",
            "Read the editor's output and errors. Changed scripts are compiled first.",
            console,
        )
        .danger(Danger::Safe)
        .errors(&[LOG_UNAVAILABLE])
        .when_headless(
            "Adds `headless_hint` whenever `level_filter` has `error` or `text_filter` is set.",
        )
        .external()
        .listed()
        .keywords(&["log", "output", "parse", "print"])
        .text(|data| text(&data["entries"]))
        .example("Only errors", "gdpilot editor get-console --level-filter error"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Query {
    /// Default 200, or as many as fit in 9 KB.
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<usize>,
    /// Read on after this `next_id`. Without it, the newest lines are returned.
    since_id: Option<i64>,
    level_filter: Option<Vec<Level>>,
    /// Keep lines that contain this, in any case.
    text_filter: Option<String>,
    /// Read text_filter as a regular expression.
    is_regex: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    Info,
    Warning,
    Error,
}

#[derive(Serialize, JsonSchema)]
struct Line {
    id: u64,
    level: Level,
    #[serde(flatten)]
    content: Problem,
}

#[derive(Serialize, JsonSchema)]
struct Page {
    returned: usize,
    /// How many lines pass the filters.
    total_lines: usize,
    has_more: bool,
    next_id: u64,
    /// How many of the oldest lines are no longer kept.
    dropped: u64,
}

impl Query {
    fn pattern(&self) -> Result<Regex> {
        let text = self.text_filter.as_deref().unwrap_or_default();
        let pattern =
            if self.is_regex == Some(true) { text.to_owned() } else { regex::escape(text) };
        RegexBuilder::new(&pattern).case_insensitive(true).build().map_err(|cause| {
            Error::new(INVALID_PARAMS, "text_filter is not a regular expression.")
                .detail(cause.to_string())
        })
    }

    fn page(&self, log: &Log) -> Result<(Vec<Line>, Page)> {
        let (pattern, since) =
            (self.pattern()?, self.since_id.and_then(|id| u64::try_from(id).ok()));
        let lines = log.since(since.unwrap_or(0)).into_iter().filter(|e| !is_progress(e));
        let lines = lines.map(|entry| {
            let level = match entry.level {
                gdpilot_engine::Level::Info => Level::Info,
                gdpilot_engine::Level::Warning => Level::Warning,
                gdpilot_engine::Level::Error => Level::Error,
            };
            Line { id: entry.id, level, content: entry.into() }
        });
        let lines = lines.filter(|line| {
            self.level_filter.as_ref().is_none_or(|levels| levels.contains(&line.level))
        });
        let mut lines: Vec<_> =
            lines.filter(|line| pattern.is_match(&line.content.message)).collect();
        let limit = self.limit.unwrap_or_else(|| match since {
            Some(_) => fitting(lines.iter()),
            None => fitting(lines.iter().rev()),
        });
        let total_lines = lines.len();
        let has_more = total_lines > limit;
        let mut next_id = log.last_id();
        if has_more && since.is_some() {
            lines.truncate(limit);
            next_id = lines[limit - 1].id;
        } else if has_more {
            lines.drain(..total_lines - limit);
        }
        let page =
            Page { returned: lines.len(), total_lines, has_more, next_id, dropped: log.dropped() };
        Ok((lines, page))
    }
}

/// How many of these lines make a page of the default size. At least one.
fn fitting<'l>(lines: impl Iterator<Item = &'l Line>) -> usize {
    let mut bytes = 0;
    let fits = |line: &&Line| {
        bytes += serde_json::to_string(line).map_or(0, |text| text.len());
        bytes <= DEFAULT_BYTES
    };
    lines.take(DEFAULT_LIMIT).take_while(fits).count().max(1)
}

/// What a headless editor prints in place of a progress bar.
fn is_progress(entry: &Entry) -> bool {
    entry.origin == Origin::Print
        && [" ] \x1b[90m\x1b[1m", "[ DONE ]\x1b"].iter().any(|mark| entry.message.contains(mark))
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Source {
    Buffer,
    File,
}

#[derive(Deserialize, JsonSchema)]
struct GameQuery {
    game: Option<u64>,
    /// A game has one log, which both name.
    source: Option<Source>,
    #[serde(flatten)]
    query: Query,
}

#[derive(Serialize, JsonSchema)]
struct GameLog {
    game: u64,
    running: bool,
    source: Source,
    lines: Vec<Line>,
    #[serde(flatten)]
    page: Page,
}

fn game_log(session: &mut Session, args: GameQuery) -> Result<GameLog> {
    session.host.games.read_log(args.game, session.caller, |log, game, running| {
        let (lines, page) = args.query.page(log)?;
        Ok(GameLog { game, running, source: args.source.unwrap_or(Source::Buffer), lines, page })
    })?
}

#[derive(Deserialize, JsonSchema)]
struct ConsoleQuery {
    #[serde(flatten)]
    query: Query,
    /// file: the game's log instead.
    source: Option<Source>,
    /// First forget the editor's old lines.
    clear_buffer: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Console {
    source: Source,
    entries: Vec<Line>,
    #[serde(flatten)]
    page: Page,
    /// What a headless editor's log covers.
    #[serde(skip_serializing_if = "Option::is_none")]
    headless_hint: Option<&'static str>,
}

fn console(session: &mut Session, args: ConsoleQuery) -> Result<Console> {
    let (query, source) = (args.query, args.source.unwrap_or(Source::Buffer));
    if args.clear_buffer == Some(true)
        && let Some(log) = session.workspace()?.running_editor_log()
    {
        log.clear();
    }
    if source == Source::File {
        let read = session.host.games.read_log(None, session.caller, |log, _, _| query.page(log));
        let (entries, page) = read.map_err(|error| match error.is(GAME_NOT_RUNNING) {
            true => Error::new(LOG_UNAVAILABLE, "source=file is a game's log, and none has run.")
                .suggest("For the editor's own output, use source=buffer."),
            false => error,
        })??;
        return Ok(Console { source, entries, page, headless_hint: None });
    }
    let mut work = session.workspace()?;
    let editor = work.revalidated_editor()?;
    let (entries, page) = query.page(editor.log())?;
    let seeks_errors = query.level_filter.iter().flatten().any(|level| *level == Level::Error)
        || query.text_filter.is_some_and(|text| !text.is_empty());
    let headless_hint = (editor.handshake().headless && seeks_errors).then_some(HEADLESS_HINT);
    Ok(Console { source, entries, page, headless_hint })
}

fn text(lines: &Value) -> String {
    let mut text = String::new();
    for line in lines.as_array().into_iter().flatten() {
        let field = |name: &str| line[name].as_str().unwrap_or_default();
        if line["file"].is_string() {
            let _ = write!(text, "{}:{}: ", field("file"), line["line"]);
        }
        if field("level") != "info" {
            let _ = write!(text, "{}: ", field("level"));
        }
        let repeats = line["count"]
            .as_u64()
            .filter(|count| *count > 1)
            .map(|count| format!(" ({count} times)"));
        let _ = writeln!(text, "{}{}", field("message"), repeats.unwrap_or_default());
    }
    text
}
