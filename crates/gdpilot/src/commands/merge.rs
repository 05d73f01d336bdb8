//! Merging versions of a scene or resource, by nodes and properties.

use std::fs;

use gdpilot_project::paths_lost_in_merge;
use gdpilot_text::{Document, SyntaxError};
use plainspoken::{Call, Command, Danger, Effect, Warning};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::codes::{FAILED, MERGE_CONFLICT, READ_FAILED, WRITE_FAILED};
use crate::error::{Error, Result};
use crate::host::Handlers;

pub fn commands(_: &mut Handlers) -> Vec<Command> {
    vec![
        Command::new("merge", "A git merge driver for scenes, resources and project.godot. The result replaces `ours`.", |call, args| Ok(merge(call, args)?))
            .danger(Danger::Mutating)
            .effect(Effect::Updated)
            .previews()
            .cli_only()
            .prints_document()
            .errors(&[MERGE_CONFLICT, WRITE_FAILED])
            .subprocess("git", &["merge-file", "--stdout", "-L", "ours", "-L", "base", "-L", "theirs", "--"], &["base", "ours", "theirs"])
            .positional("base")
            .positional("ours")
            .positional("theirs")
            .text(|data| data["diff"].as_str().unwrap_or_default().to_owned())
            .example("As git calls it", "gdpilot merge base.tscn ours.tscn theirs.tscn"),
    ]
}

/// Git's temporary files have no extension, so the text itself says what it is.
pub(super) fn parse(text: &str) -> Result<Document, SyntaxError> {
    let first = text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with(';'));
    match first.is_none_or(|line| line.starts_with("[gd_scene") || line.starts_with("[gd_resource"))
    {
        true => Document::parse(text),
        false => Document::parse_config(text),
    }
}

#[derive(Deserialize, JsonSchema)]
struct Merge {
    /// The common ancestor's file: %O.
    base: String,
    /// This branch's file: %A.
    ours: String,
    /// The other branch's file: %B.
    theirs: String,
}

#[derive(Serialize, JsonSchema)]
struct Merged {
    conflicts: Vec<String>,
    /// In a dry run, what would change in `ours`.
    diff: Option<String>,
}

fn merge(call: &Call, args: Merge) -> Result<Merged> {
    let names = [&args.ours, &args.base, &args.theirs];
    let [ours, base, theirs] = names.map(|name| {
        fs::read_to_string(call.cwd().join(name))
            .map_err(|cause| Error::new(READ_FAILED, format!("Could not read {name}: {cause}.")))
    });
    let (ours, base, theirs) = (ours?, base?, theirs?);
    let (text, conflicts) = match [&base, &ours, &theirs].map(|text| parse(text)) {
        [Ok(base), Ok(ours), Ok(theirs)] => match gdpilot_text::merge(&base, &ours, &theirs) {
            Ok(merged) => {
                marked(merged.to_string(), paths_lost_in_merge(&merged, [&ours, &theirs]))
            }
            Err(conflicts) => {
                let conflicts = conflicts.iter().map(ToString::to_string).collect();
                marked(merge_lines(call, names)?.0, conflicts)
            }
        },
        _ => {
            call.warn(Warning::new(
                "MERGED_BY_LINES",
                "One version does not parse, so the lines were merged as git would.",
            ));
            let (text, is_clean) = merge_lines(call, names)?;
            (
                text,
                Vec::from_iter(
                    (!is_clean).then(|| "Both sides changed the same lines.".to_owned()),
                ),
            )
        }
    };
    let diff = call
        .dry_run()
        .then(|| similar::TextDiff::from_lines(&ours, &text).unified_diff().to_string());
    if !call.dry_run() {
        let failed =
            |cause| Error::new(WRITE_FAILED, format!("Could not write {}: {cause}.", args.ours));
        gdpilot_project::replace_file(&call.cwd().join(&args.ours), text.as_bytes())
            .map_err(failed)?;
    }
    if conflicts.is_empty() {
        return Ok(Merged { conflicts, diff });
    }
    Err(Error::new(MERGE_CONFLICT, conflicts.join(" "))
        .suggest("The file has conflict markers. Resolve them, then run gdpilot check on it.")
        .with_data(Merged { conflicts, diff }))
}

/// Lines can agree where nodes do not, and the file must not then pass for merged.
fn marked(mut text: String, conflicts: Vec<String>) -> (String, Vec<String>) {
    if !conflicts.is_empty() {
        let notes: String = conflicts.iter().map(|conflict| format!("; {conflict}\n")).collect();
        text += &format!("\n<<<<<<< conflicts\n{notes}=======\n>>>>>>> conflicts\n");
    }
    (text, conflicts)
}

/// Git's own merge, and whether it was clean.
fn merge_lines(call: &Call, names: [&String; 3]) -> Result<(String, bool)> {
    let git = call.subprocess(names)?;
    match git.status.code() {
        Some(conflicts @ 0..128) => {
            Ok((String::from_utf8_lossy(&git.stdout).into_owned(), conflicts == 0))
        }
        _ => Err(Error::new(FAILED, "git merge-file failed.")
            .detail(String::from_utf8_lossy(&git.stderr))),
    }
}
