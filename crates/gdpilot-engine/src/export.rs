//! Exporting a project, and running what comes of it. Neither has the bridge in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use crate::{Error, Godot, Process, Result, Supervisor, arguments, platform};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExportKind {
    Release,
    Debug,
    /// Only the project's data, which needs no template.
    Pack,
}

/// A process that ends by itself, and whose whole log is kept.
pub struct Job {
    pub process: Arc<Process>,
    log: PathBuf,
}

impl Job {
    /// It runs with the user's own settings, which hold the templates, SDKs and signing keys.
    pub fn export(
        supervisor: &Supervisor,
        scratch: &Path,
        godot: &Godot,
        project: &Path,
        (preset, kind): (&str, ExportKind),
        target: &Path,
    ) -> Result<Self> {
        let target = arguments::seen_from(project, target).map_err(Error::io("use that path"))?;
        let mut command = Command::new(&godot.path);
        arguments::name_project(&mut command, project);
        command.args(["--language", "en", "--lsp-port", "0", "--dap-port", "0"]);
        command.arg(match kind {
            ExportKind::Release => "--export-release",
            ExportKind::Debug => "--export-debug",
            ExportKind::Pack => "--export-pack",
        });
        command.arg(preset).arg(target);
        Self::start(supervisor, command, scratch.join("export.log"))
    }

    /// Runs an exported program, or the engine on a `pack`, with a `user://` of its own.
    pub fn smoke(
        supervisor: &Supervisor,
        scratch: &Path,
        program: &Path,
        pack: Option<&Path>,
        frames: u32,
    ) -> Result<Self> {
        let home =
            tempfile::tempdir_in(scratch).map_err(Error::io("make a scratch folder"))?.keep();
        let mut command = Command::new(program);
        command.args(["--fixed-fps", "60", "--quit-after", &frames.to_string()]).current_dir(&home);
        if let Some(pack) = pack {
            arguments::name_pack(&mut command, pack);
        }
        platform::redirect_user_dirs(&mut command, &home, &home);
        Self::start(supervisor, command, home.join("smoke.log"))
    }

    fn start(supervisor: &Supervisor, mut command: Command, log: PathBuf) -> Result<Self> {
        command.args(["--headless", "--no-header", "--log-file"]).arg(&log);
        let process = supervisor.spawn(command, false).map_err(Error::io("start the program"))?;
        Ok(Self { process, log })
    }

    /// Each distinct error, in the order of the log.
    pub fn errors(&self) -> Vec<LoggedError> {
        // One that could not start has written no log.
        let log = fs::read(&self.log).unwrap_or_else(|_| self.process.output().into_bytes());
        errors_in(&String::from_utf8_lossy(&log))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct LoggedError {
    pub message: String,
    /// The script and line, as `res://a.gd:7`.
    pub place: Option<String>,
}

/// An error runs from its heading to the indented line that says where it was raised.
fn errors_in(log: &str) -> Vec<LoggedError> {
    const MAX_ERRORS: usize = 20;
    let (mut errors, mut lines) = (Vec::new(), log.lines().peekable());
    while let Some(line) = lines.next().filter(|_| errors.len() < MAX_ERRORS) {
        let headings = ["ERROR: ", "SCRIPT ERROR: ", "SHADER ERROR: ", "USER ERROR: "];
        let Some(first) = headings.iter().find_map(|heading| line.strip_prefix(heading)) else {
            continue;
        };
        let mut message = first.to_owned();
        let is_end = |line: &str| line.trim_start().starts_with("at: ") || line.contains("ERROR: ");
        while let Some(more) = lines.next_if(|line| !is_end(line)) {
            message += &format!("\n{more}");
        }
        let mut place = None;
        while let Some(site) = lines.next_if(|line| line.starts_with([' ', '\t'])) {
            let script = site.split_once("(res://").and_then(|(_, rest)| rest.strip_suffix(')'));
            place = place.or(script.map(|script| format!("res://{script}")));
        }
        let error = LoggedError { message: message.trim().to_owned(), place };
        if !errors.contains(&error) {
            errors.push(error);
        }
    }
    errors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_read_with_their_lines_and_places() {
        let log = "a print\nERROR: Two\r\nlines\r\n\r\n   at: f (core/a.cpp:1)\r\n   backtrace:\n    \
            [0] _ready (res://a (1).gd:7)\nWARNING: no\nSCRIPT ERROR: Cut short";
        let errors: Vec<_> = errors_in(log).into_iter().map(|e| (e.message, e.place)).collect();
        let first = ("Two\nlines".to_owned(), Some("res://a (1).gd:7".to_owned()));
        assert_eq!(errors, [first, ("Cut short".to_owned(), None)]);
    }
}
