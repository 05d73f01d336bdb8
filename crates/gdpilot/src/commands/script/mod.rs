//! Reading, writing and compiling scripts and shaders.

mod source;

use gdpilot_project::{Diagnostic, Edit, Project, ResPath, Severity};
use plainspoken::{Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use source::{Source, plain};

use super::require_extension;
use crate::codes::{FILE_TOO_LARGE, INVALID_PARAMS, NOT_FOUND, NOT_UNIQUE};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};

const SOURCES: &[&str] = &["gd", "cs", "gdshader", "gdshaderinc"];
const COMPILED: &[&str] = &["gd", "gdshader"];
const PAGE_BYTES: usize = 256 << 10;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.reader("script_read", "Read a script or shader.", read)
            .errors(&[FILE_TOO_LARGE])
            .positional("file_path")
            .text(|data| data["content"].as_str().unwrap_or_default().to_owned())
            .example("Its first lines", "gdpilot script read res://player.gd --end-line 20"),
        host.edit("script_write", "Create or replace a script or shader, then compile it.", write)
            .idempotent()
            .listed()
            .positional("file_path")
            .long_text("content")
            .example(
                "From a file",
                "gdpilot script write res://enemy.gd --content 'extends Node2D'",
            ),
        host.edit(
            "script_edit",
            "Replace exact text in a script or shader, then compile it.",
            edit,
        )
        .errors(&[NOT_UNIQUE])
        .listed()
        .positional("file_path")
        .long_text("old_string")
        .long_text("new_string")
        .example(
            "Change a number",
            "gdpilot script edit res://player.gd --old-string 220.0 --new-string 300.0",
        ),
        host.tool(
            "script_check",
            "Compile one script or shader. A broken one is a result, with valid: false.",
            check,
        )
        .danger(Danger::Safe)
        .external()
        .positional("file_path")
        .keywords(&["validate", "syntax", "errors", "lint"])
        .example("Does it compile?", "gdpilot script check res://player.gd"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Read {
    file_path: String,
    /// Counted from 1.
    #[schemars(range(min = 1))]
    start_line: Option<usize>,
    /// The last line to return.
    #[schemars(range(min = 1))]
    end_line: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Lines {
    content: String,
    start_line: usize,
    end_line: usize,
    returned: usize,
    total_lines: usize,
    has_more: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_start_line: Option<usize>,
}

fn read(project: &Project, args: Read) -> Result<Lines> {
    let path = project.resolve(&args.file_path)?;
    require_extension(&path, SOURCES)?;
    let text = plain(&project.read(&path)?);
    let (total_lines, start_line) = (text.lines().count(), args.start_line.unwrap_or(1));
    if start_line > args.end_line.unwrap_or(usize::MAX).min(total_lines.max(1)) {
        let message =
            format!("start_line is past end_line, or past the file's {total_lines} lines.");
        return Err(Error::new(INVALID_PARAMS, message));
    }
    let wanted =
        text.split_inclusive('\n').take(args.end_line.unwrap_or(usize::MAX)).skip(start_line - 1);
    let (mut content, mut returned) = (String::new(), 0);
    for line in wanted {
        if returned > 0 && content.len() + line.len() > PAGE_BYTES {
            break;
        }
        content += line;
        returned += 1;
    }
    let end_line = start_line - 1 + returned;
    let next_start_line = (end_line < total_lines).then_some(end_line + 1);
    Ok(Lines {
        content,
        start_line,
        end_line,
        returned,
        total_lines,
        has_more: next_start_line.is_some(),
        next_start_line,
    })
}

#[derive(Deserialize, JsonSchema)]
struct Write {
    file_path: String,
    content: String,
}

#[derive(Serialize, JsonSchema)]
struct Written {
    file_path: ResPath,
    bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    replacements: Option<usize>,
    /// Absent where it was not compiled: in a dry run, and for C# and shader includes.
    #[serde(flatten)]
    verdict: Option<Verdict>,
}

#[derive(Serialize, JsonSchema)]
struct Verdict {
    valid: bool,
    diagnostics: Vec<Diagnostic>,
}

fn write(session: &mut Session, args: Write) -> Result<Written> {
    let work = session.workspace()?;
    let path = work.resolve(&args.file_path)?;
    require_extension(&path, SOURCES)?;
    let before = work.read(&path)?;
    let after = Source::new(before.as_deref().unwrap_or(&args.content)).respell(&args.content);
    save(session, Edit { path, before, after: Some(after) }, None)
}

#[derive(Deserialize, JsonSchema)]
struct Replace {
    file_path: String,
    old_string: String,
    new_string: String,
    replace_all: Option<bool>,
}

fn edit(session: &mut Session, args: Replace) -> Result<Written> {
    let old = plain(&args.old_string);
    if old.is_empty() || args.old_string == args.new_string {
        return Err(Error::new(INVALID_PARAMS, "old_string is empty, or the same as new_string."));
    }
    let work = session.workspace()?;
    let path = work.resolve(&args.file_path)?;
    require_extension(&path, SOURCES)?;
    let before = work.read(&path)?.ok_or_else(|| gdpilot_project::Error::NotFound(path.clone()))?;
    let source = Source::new(&before);
    let places = source.find(&old);
    if places.is_empty() {
        return Err(Error::new(NOT_FOUND, format!("{path} does not contain old_string."))
            .suggest("Copy it from script_read; tabs and spaces must match."));
    }
    let mut starts = Vec::from_iter(places.iter().map(|place| place.start));
    // The last may overlap the one before it, as two of three equal lines do.
    starts.extend(source.text.rfind(&old).filter(|last| starts.last() != Some(last)));
    if starts.len() > 1 && args.replace_all != Some(true) {
        let lines = starts.iter().take(20).map(|start| source.line_of(*start));
        let message = format!("old_string occurs {} times in {path}.", starts.len());
        return Err(Error::new(NOT_UNIQUE, message)
            .context("lines", lines.collect::<Vec<_>>())
            .suggest("Give more of the text around it, or set replace_all."));
    }
    let after = source.replace(&places, &args.new_string);
    save(session, Edit { path, before: Some(before), after: Some(after) }, Some(places.len()))
}

fn save(session: &mut Session, edit: Edit, replacements: Option<usize>) -> Result<Written> {
    let (file_path, bytes) = (edit.path.clone(), edit.after.as_ref().map_or(0, String::len));
    session.workspace()?.write(edit)?;
    let is_compiled = file_path.has_extension(COMPILED) && !session.caller.dry_run;
    // The text is the user's work, and stays whether or not an engine can be had.
    let verdict =
        is_compiled.then(|| verdict(session, &file_path)).transpose().unwrap_or_else(|error| {
            session.caller.warn(
                "NOT_CHECKED",
                format!("It is written, but was not compiled: {}", error.message()),
            );
            None
        });
    Ok(Written { file_path, bytes, replacements, verdict })
}

fn verdict(session: &mut Session, path: &ResPath) -> Result<Verdict> {
    let diagnostics = session.workspace()?.verdicts(std::slice::from_ref(path))?;
    Ok(Verdict {
        valid: diagnostics.iter().all(|found| found.severity != Severity::Error),
        diagnostics,
    })
}

#[derive(Deserialize, JsonSchema)]
struct Check {
    file_path: String,
}

#[derive(Serialize, JsonSchema)]
struct Checked {
    file_path: ResPath,
    #[serde(flatten)]
    verdict: Verdict,
}

fn check(session: &mut Session, args: Check) -> Result<Checked> {
    let file_path = session.workspace()?.existing(&args.file_path)?;
    require_extension(&file_path, COMPILED)?;
    Ok(Checked { verdict: verdict(session, &file_path)?, file_path })
}
