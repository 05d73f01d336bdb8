//! A run's results, and the forms in which people and CI servers read them.

mod html;
mod junit;

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use gdpilot_project::ResPath;
pub use html::html;
pub use junit::junit;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::outcome::{Kind, Outcome, Status};
use crate::error::Result;
use crate::host::StateDir;
use crate::output::save;

const PAGE: &str = "report.html";
const KEPT_RUNS: usize = 10;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// On the wall clock.
    pub seconds: f64,
    /// Failures first. Over MCP, only the first failures.
    pub tests: Vec<Outcome>,
    /// Baselines and playtests that were written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub written: Vec<ResPath>,
    /// The HTML report.
    pub report_path: PathBuf,
}

impl Report {
    pub fn new(mut tests: Vec<Outcome>, seconds: f64) -> Self {
        tests.iter_mut().for_each(|test| test.seconds = rounded(test.seconds));
        tests.sort_by(|a, b| (a.status, &a.file).cmp(&(b.status, &b.file)));
        let count = |status| tests.iter().filter(|test| test.status == status).count();
        let [passed, failed, skipped] =
            [Status::Passed, Status::Failed, Status::Skipped].map(count);
        Self { passed, failed, skipped, seconds: rounded(seconds), tests, ..Self::default() }
    }

    pub fn summary(&self) -> String {
        format!("{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }

    /// Saves the page and the pictures in a new folder, for which the oldest ones make room.
    /// Returns the page.
    pub fn keep(&mut self, state: &StateDir, project_name: &str) -> Result<String> {
        runs(state).iter().rev().skip(KEPT_RUNS - 1).for_each(|old| drop(fs::remove_dir_all(old)));
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let folder = reports(state).join(now.as_micros().to_string());
        for (index, test) in self.tests.iter_mut().enumerate() {
            for (role, png) in &test.trace.pictures {
                let path = folder.join(format!("{}-{role}.png", index + 1));
                save(&path, png)?;
                test.failure.iter_mut().for_each(|failure| failure.pictures.push(path.clone()));
            }
        }
        self.report_path = folder.join(PAGE);
        let page = html(self, project_name);
        save(&self.report_path, &page).map(|()| page)
    }

    /// For a terminal, where the last lines are the ones in view: failures come last.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for test in self.tests.iter().filter(|test| test.status != Status::Failed) {
            let _ = match &test.skip_reason {
                Some(reason) => writeln!(text, "skip  {}: {}", title(test), indented(reason)),
                None => writeln!(text, "ok    {} ({})", title(test), duration(test)),
            };
        }
        for test in &self.tests {
            let Some(failure) = &test.failure else { continue };
            let _ = writeln!(text, "FAIL  {}", title(test));
            let saved = failure.playtest.as_ref().map(|path| format!("Saved as {path}"));
            let pictures = failure.pictures.iter().map(|path| path.display().to_string());
            let notes = [failure.whereabouts(), failure.message.clone()].into_iter();
            for note in notes.chain(failure.suggestion.clone()).chain(saved).chain(pictures) {
                let _ = writeln!(text, "      {}", indented(&note));
            }
        }
        text.extend(self.written.iter().map(|path| format!("wrote {path}\n")));
        let _ = writeln!(text, "\n{} in {:.1} s.", self.summary(), self.seconds);
        text + "For steps, logs and pictures: gdpilot report open\n"
    }
}

/// The page of the newest run.
pub fn latest(state: &StateDir) -> Option<PathBuf> {
    runs(state).iter().rev().map(|run| run.join(PAGE)).find(|page| page.exists())
}

fn rounded(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0
}

fn reports(state: &StateDir) -> PathBuf {
    state.path().join("reports")
}

/// Oldest first.
fn runs(state: &StateDir) -> Vec<PathBuf> {
    let entries = fs::read_dir(reports(state)).into_iter().flatten().flatten();
    let mut runs: Vec<_> = entries.map(|entry| entry.path()).collect();
    runs.sort();
    runs
}

fn title(test: &Outcome) -> String {
    match test.kind {
        Kind::Gut | Kind::Gdunit4 => format!("{} › {}", test.file.relative(), test.name),
        _ => test.name.clone(),
    }
}

fn duration(test: &Outcome) -> String {
    let frames = test.frames.map(|frames| format!("{frames} frames, ")).unwrap_or_default();
    format!("{frames}{:.2} s", test.seconds)
}

fn indented(text: &str) -> String {
    text.replace('\n', "\n      ")
}

/// Without the characters that XML forbids, even when they are escaped.
fn printable(text: &str) -> String {
    let is_forbidden = |letter| matches!(letter, '\0'..'\t' | '\u{b}' | '\u{c}' | '\u{e}'..' ' | '\u{fffe}' | '\u{ffff}');
    text.replace(is_forbidden, "\u{fffd}")
}
