//! What holds for the whole process: the global flags and the machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::variable;
use crate::error::Fault;
use crate::extension::Settings;
use crate::gui::machine::Machine;
use crate::nearest::did_you_mean;
use crate::{App, Command, Error, Result, Setting, codes};

const CLI_TIMEOUT: Duration = Duration::from_secs(120);
/// MCP clients commonly give up after 60 s.
const MCP_TIMEOUT: Duration = Duration::from_secs(50);

/// The flags that every command takes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Options {
    /// How to print the reply. The default is plain at a terminal, and json in a pipe or in CI.
    pub format: Option<Format>,
    /// Keep only these fields of the data, separated by commas.
    pub fields: Option<String>,
    /// The directory that relative paths start from.
    pub cwd: Option<String>,
    /// Seconds to allow the command; 0 for no limit.
    #[schemars(range(min = 0))]
    pub timeout: Option<f64>,
    /// Say what would change, and change nothing.
    pub dry_run: bool,
    /// Go ahead with a command that asks for confirmation.
    pub confirm_destructive: bool,
    /// For a day, a repeat of this call with the same key returns the first result.
    pub idempotency_key: Option<String>,
    /// Hide and refuse every command that writes or runs code.
    pub read_only: bool,
    /// Open no windows. With =false, act as if a person were watching a display.
    pub headless: Option<bool>,
    /// Keep this caller's state apart from other callers'.
    #[schemars(regex(pattern = r"^[A-Za-z0-9][A-Za-z0-9_.-]*$"), length(max = 64))]
    pub instance_id: Option<String>,
    /// The command's arguments as one JSON object, in place of its flags.
    pub raw_payload: Option<String>,
    /// Read the command's JSON input from a file, or from stdin for -.
    pub input_file: Option<String>,
    /// Check the arguments and run nothing.
    pub validate_only: bool,
    /// Exit 1 if there is any warning.
    pub warnings_as_errors: bool,
    /// While running, print a JSON line every so many milliseconds.
    pub heartbeat_ms: Option<u64>,
    /// Print nothing on stderr.
    pub quiet: bool,
    /// Print progress on stderr even in a pipe.
    pub verbose: bool,
    /// Print the checked arguments, without secrets, and progress on stderr.
    pub debug: bool,
    /// Print the settings in force and where each came from.
    pub show_config: bool,
    /// Print the command's parameters, output schema and exit codes as JSON.
    pub schema: bool,
    /// Print the JSON Schema of the command's data.
    pub output_schema: bool,
    /// Print help.
    pub help: bool,
    /// Print the version.
    pub version: bool,
}

impl Options {
    /// Whether something about the program is to be printed in place of running a command.
    pub fn asks_for_facts(&self) -> bool {
        self.version || self.schema || self.output_schema || self.show_config
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Format {
    /// One envelope.
    Json,
    /// One envelope, always on one line.
    Jsonl,
    /// The data as a tab-separated table.
    Tsv,
    /// Text for people.
    Plain,
}

pub(crate) struct Session {
    pub app: App,
    pub options: Options,
    pub settings: BTreeMap<String, String>,
    pub cwd: PathBuf,
    pub machine: Machine,
    pub served: bool,
    pub audit_log: Option<PathBuf>,
    pub trace_id: Option<String>,
    pub max_output_bytes: usize,
}

impl Session {
    /// Always gives a session, so that even `faults` can be reported in the format asked for.
    pub fn new(
        app: App,
        options: Options,
        given: &BTreeMap<String, String>,
        served: bool,
        faults: &mut Vec<Fault>,
    ) -> Self {
        let cwd = working_directory(options.cwd.as_deref()).unwrap_or_else(|fault| {
            faults.push(fault);
            PathBuf::new()
        });
        let mut settings = BTreeMap::new();
        for setting in &app.settings {
            match given.get(&*setting.name).map(|value| setting.resolve(value, &cwd)) {
                Some(Ok(value)) => drop(settings.insert(setting.name.to_string(), value)),
                Some(Err(fault)) => faults.push(fault),
                None => {}
            }
        }
        // An MCP result must stay under 1 MB, and escaping the envelope into it can double it.
        let default_cap = if served { 400 << 10 } else { 1 << 20 };
        let max_output_bytes = byte_limit(&app, "MAX_OUTPUT_BYTES", default_cap);
        let mut session = Self {
            machine: Machine::detect(options.headless),
            trace_id: variable(&app.variable("TRACE_ID")).or_else(|| variable("TOOL_TRACE_ID")),
            max_output_bytes: max_output_bytes.unwrap_or_else(|fault| {
                faults.push(fault);
                default_cap
            }),
            audit_log: None,
            app,
            options,
            settings,
            cwd,
            served,
        };
        session.audit_log = super::audit::location(&session);
        session
    }

    /// Finds a command by its MCP name or its dotted path.
    pub fn find_tool(&self, name: &str, overrides: &Settings) -> Result<Arc<Command>> {
        let fixed = || {
            self.fixed_commands()
                .filter(|c| !(c.declared.hidden || self.served && c.declared.cli_only))
        };
        let found = fixed().find(|command| command.name == name);
        if let Some(command) =
            found.or_else(|| fixed().find(|command| command.dotted_path() == name))
        {
            return Ok(Arc::clone(command));
        }
        let (extensions, refused) = self.extensions(overrides);
        let found =
            extensions.iter().find(|command| command.name == name || command.dotted_path() == name);
        found.cloned().ok_or_else(|| {
            let offered = fixed().chain(&extensions).filter(|command| self.offers(command));
            let hint = did_you_mean(name, offered.map(|command| command.name()));
            Error::new(codes::UNKNOWN_TOOL, format!("There is no tool `{name}`.{hint}"))
                .suggest("Search for one with discover_tools.")
                .with_refusals(&refused)
        })
    }

    /// Whether `--read-only` lets the command be seen and run.
    pub fn offers(&self, command: &Command) -> bool {
        !self.options.read_only || command.is_read_only()
    }

    /// The time that a command gets, if it is limited.
    pub fn timeout(&self, declared: Option<Duration>) -> Option<Duration> {
        let limit = match self.options.timeout {
            Some(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
            None if self.served => {
                declared.filter(|limit| !limit.is_zero()).unwrap_or(MCP_TIMEOUT).min(MCP_TIMEOUT)
            }
            None => declared.unwrap_or(CLI_TIMEOUT),
        };
        (!limit.is_zero()).then_some(limit)
    }

    /// Where this user's and instance's state is kept. Nothing is created.
    pub fn state_dir(&self) -> Option<PathBuf> {
        let root = dirs::state_dir().or_else(dirs::data_local_dir)?.join(&*self.app.name);
        Some(match &self.options.instance_id {
            Some(instance) => root.join("instances").join(instance),
            None => root,
        })
    }
}

fn working_directory(given: Option<&str>) -> Result<PathBuf, Fault> {
    let fault = |reason: &dyn std::fmt::Display| {
        let name = given.unwrap_or(".");
        Fault::new("cwd", format!("The working directory {name:?} cannot be used: {reason}."))
    };
    match given.map_or_else(std::env::current_dir, std::path::absolute) {
        Ok(path) if given.is_none() || path.is_dir() => Ok(path),
        Ok(_) => Err(fault(&"it is not a directory")),
        Err(cause) => Err(fault(&cause)),
    }
}

/// A size in one of the program's own variables.
pub(crate) fn byte_limit(app: &App, suffix: &str, default: usize) -> Result<usize, Fault> {
    let name = app.variable(suffix);
    let Some(text) = variable(&name) else { return Ok(default) };
    let fault = || Fault::new(&name, format!("{name} must be a number above 0, not {text:?}."));
    text.parse().ok().filter(|bytes| *bytes > 0).ok_or_else(fault)
}

impl Setting {
    pub(crate) fn resolve(&self, value: &str, cwd: &Path) -> Result<String, Fault> {
        let name = &*self.name;
        if !self.is_path {
            Ok(value.to_owned())
        } else if value.is_empty() || value.contains(char::is_control) {
            Err(Fault::new(name, format!("`{name}` must be a path, not {value:?}.")))
        } else {
            Ok(cwd.join(value).components().collect::<PathBuf>().to_string_lossy().into_owned())
        }
    }
}
