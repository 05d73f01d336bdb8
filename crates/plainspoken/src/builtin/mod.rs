//! The commands that every program gets.

mod audit_log;
mod discover;
mod documents;
mod exits;
pub(crate) mod manifest;
mod reference;
mod search;
mod skills;

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::run::{Session, admit};
use crate::{AnyValue, Command, Danger, Error, Result, codes};

pub(crate) const CALL: &str = "call";
pub(crate) const EXEC: &str = "exec";
pub(crate) const MCP: &str = "mcp";
pub(crate) const CALL_TOOL: &str = "call_tool";

#[derive(Deserialize, JsonSchema)]
pub(crate) struct CallArgs {
    /// The tool's MCP name.
    pub tool: String,
    /// Its arguments as a JSON object, or - to read them from stdin.
    pub json: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ExecArgs {
    /// Go on after a line fails.
    #[serde(default)]
    pub ignore_errors: bool,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct McpArgs {
    /// List more than the default tools: all, or groups and tools separated by commas.
    #[serde(default)]
    pub tools: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "it only gives the schema")]
struct CallToolArgs {
    /// The tool's name.
    tool: String,
    /// Its arguments.
    #[serde(default)]
    args: BTreeMap<String, AnyValue>,
}

pub(crate) fn all(program: &str) -> Vec<Command> {
    let for_people = [
        dispatcher::<McpArgs>(MCP, "Serve the commands as MCP tools on stdin and stdout.")
            .example("List every tool", format!("{program} mcp --tools all")),
        dispatcher::<CallArgs>(CALL, "Run a tool by its MCP name, with JSON arguments.")
            .positional("tool")
            .positional("json")
            .errors(&[codes::UNKNOWN_TOOL])
            .example(
                "Search the tools",
                format!("{program} call discover_tools '{{\"query\": \"list\"}}'"),
            ),
        dispatcher::<ExecArgs>(
            EXEC,
            "Run many commands in one process. Each line of stdin is an object with the command's \
             name in _cmd and its arguments beside it; each gets one envelope.",
        )
        .errors(&[codes::DISPATCH_PARSE_ERROR, codes::STDIN_TOO_LARGE, codes::INPUT_REQUIRED])
        .example("Run a plan", format!("{program} exec --input-file plan.jsonl")),
        manifest::command(),
        documents::completions(program),
        documents::man(program),
        reference::command(),
        skills::command(),
        audit_log::command(),
    ];
    let for_clients = [
        discover::command(),
        dispatcher::<CallToolArgs>(
            CALL_TOOL,
            "Run any tool by name, including those that only discover_tools shows.",
        ),
    ];
    let for_people = for_people.map(Command::cli_only);
    let mut commands: Vec<_> =
        for_people.into_iter().chain(for_clients.map(Command::listed)).collect();
    for command in &mut commands {
        command.path = command.name.replace('_', "-").into();
        command.declared.builtin = true;
    }
    commands
}

/// The handler is reached only when one dispatcher is asked to run another.
fn dispatcher<A: serde::de::DeserializeOwned + JsonSchema>(
    name: &'static str,
    about: &'static str,
) -> Command {
    let refuse = move |_: &crate::Call, _| {
        Err(Error::invalid("tool", format!("`{name}` cannot be run by way of another command.")))
    };
    Command::forwarding::<A, Value>(name, about, refuse).danger(Danger::Safe)
}

impl Command {
    pub(crate) fn is_builtin(&self, name: &str) -> bool {
        self.declared.builtin && self.name == name
    }

    /// The CLI runs these itself, since they run other commands. Each of those is gated on its own.
    pub(crate) fn is_dispatcher(&self) -> bool {
        [CALL, EXEC, MCP].iter().any(|name| self.is_builtin(name))
    }
}

/// Finds the command that a request by name is for, looking through `call_tool`.
pub(crate) fn resolve(session: &Session, name: &str, args: Value) -> Result<(Arc<Command>, Value)> {
    unwrap(session, session.find_tool(name, &session.overrides(&args))?, args)
}

/// The request inside one for `call_tool`; any other request as it is.
pub(crate) fn unwrap(
    session: &Session,
    command: Arc<Command>,
    args: Value,
) -> Result<(Arc<Command>, Value)> {
    if !command.is_builtin(CALL_TOOL) {
        return Ok((command, args));
    }
    let mut outer = admit::object(args)?;
    let Some(Value::String(tool)) = outer.shift_remove("tool") else {
        return Err(Error::invalid("tool", "`tool` is required, and its arguments go in `args`."));
    };
    // Whatever else stands beside `args`, such as `dry_run`, was meant for the tool.
    let mut args = admit::object(outer.shift_remove("args").unwrap_or_default())?;
    args.extend(outer);
    let args = Value::from(args);
    Ok((session.find_tool(&tool, &session.overrides(&args))?, args))
}
