//! Finding a project's faults without running it.

mod csharp;
mod examine;
mod formats;

use std::thread;
use std::time::Duration;

use gdpilot_project::{Diagnostic, Project, ResPath, Watcher};
use plainspoken::{Call, Command, Danger, GuiOperation, HeadlessBehavior};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::doctor;
use crate::codes::{CHECK_FAILED, INVALID_PARAMS};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session, forward, project_of};

/// How often `--watch` looks, and how long the files must then have been left alone.
const WATCH_TICK: Duration = Duration::from_millis(150);
/// An agent pays for every line, and repairs the first ones first.
const MAX_LISTED_OVER_MCP: usize = 40;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    host.add("check", false, check);
    let description = "Find what is broken: scripts, shaders, scenes, resources, references and imports. Runs no game code. Fails on any error.";
    vec![
        Command::forwarding::<Check, Report>("check", description, |call, args| {
            Ok(run(call, args)?)
        })
        .danger(Danger::Safe)
        .errors(&[CHECK_FAILED])
        .external()
        .listed()
        .timeout(Duration::from_secs(1800))
        .positional("paths")
        .prints_document_when("report")
        .streams_when("watch")
        .gui_operations(&[GuiOperation::DesktopNotification])
        .headless_behavior(HeadlessBehavior::Skip)
        .gui_when("notify")
        .keywords(&["lint", "validate", "errors", "compile"])
        .text(formats::for_terminal)
        .example("The whole project", "gdpilot check")
        .example("Annotations in a GitHub workflow", "gdpilot check --report github")
        .example("Again at every change", "gdpilot check --watch --notify"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Check {
    /// Files or folders. Default: all.
    paths: Option<Vec<String>>,
    /// Fail on warnings too.
    strict: Option<bool>,
    /// Also render the result in this form; the CLI then prints only that.
    report: Option<formats::Form>,
    /// CLI only: check again at every change.
    watch: Option<bool>,
    /// Show the result as a desktop notification.
    notify: Option<bool>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Report {
    files_checked: usize,
    errors: usize,
    warnings: usize,
    /// Errors first.
    diagnostics: Vec<Finding>,
    /// How many more there are than are listed. Narrow `paths` to see them.
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted: Option<usize>,
    /// What could not be checked here, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    not_checked: Vec<Unchecked>,
    #[serde(skip_serializing_if = "Option::is_none")]
    report: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Finding {
    #[serde(flatten)]
    diagnostic: Diagnostic,
    /// The text of that line.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// Other places with the same cause, as `file:line`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    also_at: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Unchecked {
    reason: String,
    count: usize,
    /// The first ten.
    files: Vec<ResPath>,
}

impl Unchecked {
    fn new(reason: impl Into<String>, files: &[ResPath]) -> Self {
        Self {
            reason: reason.into(),
            count: files.len(),
            files: files.iter().take(10).cloned().collect(),
        }
    }
}

impl Report {
    fn summary(&self) -> String {
        let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let (errors, warnings) = (counted(self.errors, "error"), counted(self.warnings, "warning"));
        format!("{errors} and {warnings} in {}.", counted(self.files_checked, "file"))
    }

    fn into_outcome(self, project: &Project, strict: Option<bool>) -> Result<Self> {
        if self.errors == 0 && (self.warnings == 0 || strict != Some(true)) {
            return Ok(self);
        }
        let advice = match doctor::import_obstacle(project) {
            Some(cause) => format!("{cause} The errors may come of that. {}", doctor::USE_A_COPY),
            None => "Repair what is listed, then check again.".into(),
        };
        Err(Error::new(CHECK_FAILED, self.summary()).suggest(advice).with_data(self))
    }
}

/// The host's half.
fn check(session: &mut Session, args: Check) -> Result<Report> {
    if [args.watch, args.notify].contains(&Some(true)) || args.report.is_some() {
        return Err(Error::new(
            INVALID_PARAMS,
            "watch, notify and report are not for a step of a batch.",
        ));
    }
    let report = examine::examine(session, &args.paths.unwrap_or_default())?;
    report.into_outcome(session.project(), args.strict)
}

/// The client's half.
fn run(call: &Call, args: Value) -> Result<Value> {
    let (args, project): (Check, _) = (serde_json::from_value(args)?, project_of(call)?);
    let mut last = None;
    if args.watch != Some(true) {
        return run_once(call, &project, &args, &mut last);
    }
    let mut watcher = Watcher::new(project.clone());
    loop {
        let outcome = run_once(call, &project, &args, &mut last);
        call.checkpoint()?;
        call.emit(outcome.map_err(Into::into));
        let mut has_changed = false;
        loop {
            thread::sleep(WATCH_TICK);
            call.checkpoint()?;
            match watcher.changes().is_empty() {
                true if has_changed => break,
                true => {}
                false => has_changed = true,
            }
        }
    }
}

/// `last` is the summary that was last notified, which is not shown twice.
fn run_once(
    call: &Call,
    project: &Project,
    args: &Check,
    last: &mut Option<String>,
) -> Result<Value> {
    let data = match forward(call, "check", json!({ "paths": args.paths })) {
        Err(error) if error.is(CHECK_FAILED) => error.0.data().clone(),
        other => other?,
    };
    let mut report: Report = serde_json::from_value(data)?;
    report.report = args.report.map(|form| form.render(&report, project));
    if call.is_served() && report.diagnostics.len() > MAX_LISTED_OVER_MCP {
        report.omitted = Some(report.diagnostics.drain(MAX_LISTED_OVER_MCP..).count());
    }
    if args.notify == Some(true) && last.replace(report.summary()) != Some(report.summary()) {
        // The verdict matters more than its announcement.
        if let Err(error) = call.launcher()?.notify("gdpilot check", &report.summary()) {
            call.warn(plainspoken::Warning::new("NOT_NOTIFIED", error.message().to_owned()));
        }
    }
    Ok(serde_json::to_value(report.into_outcome(project, args.strict)?)?)
}
