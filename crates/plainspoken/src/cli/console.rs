//! The one owner of stdout and stderr.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use super::text;
use crate::call::ProgressSink;
use crate::json::to_line;
use crate::run::{Format, Options, Reply, variable};
use crate::{Error, Exit};

const ERASE_LINE: &str = "\r\x1b[K";
/// A longer status would wrap, and then could not be erased.
const STATUS_WIDTH: usize = 78;

static STATUS_SHOWN: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub(super) struct Console {
    pub format: Format,
    quiet: bool,
    verbose: bool,
    /// Whether stderr is a terminal that may get colour and a status line.
    styled: bool,
    /// Whether stdout is a terminal outside CI.
    watched: bool,
}

impl Console {
    pub fn new(options: &Options, prints_document: bool) -> Self {
        let watched = io::stdout().is_terminal() && variable("CI").is_none();
        let default = if watched || prints_document { Format::Plain } else { Format::Json };
        Self {
            format: options.format.unwrap_or(default),
            quiet: options.quiet,
            verbose: options.verbose || options.debug,
            styled: io::stderr().is_terminal() && colour_allowed(),
            watched,
        }
    }

    pub fn prints_json(self) -> bool {
        matches!(self.format, Format::Json | Format::Jsonl)
    }

    pub fn styles_stdout(self) -> bool {
        self.watched && colour_allowed()
    }

    pub fn progress(self) -> Option<ProgressSink> {
        let shows_status = self.watched && self.styled && !self.verbose;
        let shown = self.verbose || self.watched && io::stderr().is_terminal();
        (shown && !self.quiet).then(|| -> ProgressSink {
            Box::new(move |message| {
                let line = text::printable(message).replace(['\r', '\n'], " ");
                if shows_status {
                    let status: String = line.chars().take(STATUS_WIDTH).collect();
                    STATUS_SHOWN.store(true, Ordering::Relaxed);
                    self.note(&format!("{ERASE_LINE}{status}"));
                } else {
                    self.note(&format!("{line}\n"));
                }
            })
        })
    }

    /// Prints a reply, and returns how the process should end.
    pub fn reply(self, reply: Reply) -> Exit {
        if STATUS_SHOWN.swap(false, Ordering::Relaxed) {
            self.note(ERASE_LINE);
        }
        let exit = reply.exit();
        let written = match self.format {
            Format::Json | Format::Jsonl => self.json(&reply.into_envelope()),
            Format::Tsv | Format::Plain => {
                let body = match self.format {
                    Format::Tsv => text::tsv(&reply.data),
                    _ => text::plain(&reply),
                };
                let written = self.print(&body);
                self.remarks(&reply);
                written
            }
        };
        if exit == Exit::Success { written } else { exit }
    }

    pub fn json(self, value: &Value) -> Exit {
        match self.watched && self.format != Format::Jsonl {
            true => self.print(&format!("{value:#}\n")),
            false => self.print(&(to_line(value) + "\n")),
        }
    }

    /// Writes to stdout. A reader that has left is no failure; a full disk is.
    pub fn print(self, text: &str) -> Exit {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                self.note(&format!("error: Cannot write the output: {cause}.\n"));
                Exit::GeneralError
            }
            _ => Exit::Success,
        }
    }

    /// Writes to stderr, whose failure there is nowhere to report.
    pub fn note(self, text: &str) {
        if !self.quiet {
            let _ = io::stderr().write_all(text.as_bytes());
        }
    }

    /// What text formats put on stderr: the rest of the envelope.
    fn remarks(self, reply: &Reply) {
        for warning in &reply.warnings {
            self.labelled("warning", "33", warning.message());
        }
        let page = reply.meta.get("pagination").unwrap_or(&Value::Null);
        if let Some(cursor) = page["next_cursor"].as_str() {
            let (returned, total) = (&page["returned"], &page["total"]);
            let more = format!("{returned} of {total} shown; add --cursor {cursor} or --limit 0.");
            self.labelled("note", "36", &more);
        }
        if let Some(error) = &reply.error {
            self.explain(error);
        } else if reply.meta.contains_key("dry_run") {
            self.labelled("note", "36", "This was a dry run; nothing was changed.");
        } else if reply.meta.contains_key("validation_only") {
            self.labelled("note", "36", "The arguments are valid; nothing was run.");
        }
    }

    fn explain(self, error: &Error) {
        let failure = &*error.0;
        let label = format!("error[{}]", failure.code);
        if failure.faults.len() > 1 {
            failure.faults.iter().for_each(|fault| self.labelled(&label, "31", &fault.message));
        } else {
            self.labelled(&label, "31", &failure.message);
        }
        let advice = [
            ("detail", &failure.detail),
            ("needs", &failure.fix_required),
            ("hint", &failure.suggestion),
            ("run", &failure.fix_command),
        ];
        for (label, text) in advice {
            if let Some(text) = text {
                self.labelled(&format!("  {label}"), "36", text);
            }
        }
    }

    fn labelled(self, label: &str, colour: &str, message: &str) {
        let message = text::printable(message.trim_end());
        match self.styled {
            true => self.note(&format!("\x1b[1;{colour}m{label}:\x1b[0m {message}\n")),
            false => self.note(&format!("{label}: {message}\n")),
        }
    }
}

fn colour_allowed() -> bool {
    // The classic Windows console prints escape sequences as they are.
    let understood =
        !cfg!(windows) || variable("WT_SESSION").or_else(|| variable("TERM")).is_some();
    understood
        && std::env::var_os("NO_COLOR").is_none()
        && ["CI", "GITHUB_ACTIONS", "JENKINS_URL"].iter().all(|name| variable(name).is_none())
        && variable("TERM").is_none_or(|term| term != "dumb")
}
