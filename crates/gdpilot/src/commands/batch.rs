//! Many calls as one.

use plainspoken::{Call, Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::codes::*;
use crate::error::{Error, Result};
use crate::host::{Edited, Handlers, Reach, Session, forward_with_desk};

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    host.add("batch", true, batch);
    let description = "Run tools in order, stopping at the first failure. Edits are all-or-nothing, and one step for undo.";
    vec![
        Command::forwarding::<Batch, Edited<Results>>("batch", description, checked_and_forwarded)
            .danger(Danger::Destructive)
            .previews()
            .runs_code()
            .external()
            .errors(WRITING)
            .listed()
            .positional("calls")
            .example(
                "Add two nodes in one write",
                r#"gdpilot batch '[{"tool": "scene_create_node", "args": {"class_name": "Timer"}}, {"tool": "scene_create_node", "args": {"class_name": "Label"}}]'"#,
            ),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Batch {
    calls: Vec<Step>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Step {
    tool: String,
    #[serde(default)]
    args: Map<String, Value>,
    /// Set by our client. It is another than `tool` for one of the project's own.
    #[serde(default)]
    #[schemars(skip)]
    handler: String,
}

#[derive(Serialize, JsonSchema)]
struct Results {
    /// Each call's `data`.
    results: Vec<Value>,
}

/// Every call's arguments are checked before the first one runs.
fn checked_and_forwarded(call: &Call, args: Value) -> plainspoken::Result<Value> {
    let Batch { calls } = serde_json::from_value(args).map_err(Error::from)?;
    let own_tools = super::extensions::Steps::of(call)?;
    let calls = calls.into_iter().enumerate().map(|(index, Step { tool, args, .. })| {
        let prepared = call.prepare(&tool, args.into()).map_err(Error::from);
        let (handler, args) = prepared
            .and_then(|args| own_tools.handler(&tool, args))
            .map_err(|error| at_step(error, index, &tool))?;
        Ok(json!({ "tool": tool, "handler": handler, "args": args }))
    });
    Ok(forward_with_desk(call, "batch", json!({ "calls": calls.collect::<Result<Vec<_>>>()? }))?)
}

fn batch(session: &mut Session, Batch { calls }: Batch) -> Result<Results> {
    let mut handlers = Vec::new();
    for (index, Step { tool, handler, .. }) in calls.iter().enumerate() {
        let handler =
            session.host.handlers.get(handler).map_err(|error| at_step(error, index, tool))?;
        if ["batch", "undo"].contains(&tool.as_str())
            || session.caller.dry_run && handler.reach == Reach::Acts
        {
            let error = Error::new(INVALID_PARAMS, "It cannot be a step of this batch.");
            return Err(at_step(error.suggest("Call it by itself."), index, tool));
        }
        handlers.push(handler);
    }
    let mut results = Vec::new();
    for (index, (Step { tool, args, .. }, handler)) in calls.into_iter().zip(handlers).enumerate() {
        match session.caller.ensure_waiting().and_then(|()| handler.run(session, args.into())) {
            Ok(data) => results.push(data),
            Err(error) => {
                let failed = error.0.data().clone();
                let data = json!({ "results": results, "failed": failed, "edits_kept": false });
                let error = with_limit_of_previews(error, session);
                return Err(at_step(error, index, &tool).with_data(data));
            }
        }
    }
    Ok(Results { results })
}

/// The engine reads only the disk, so in a dry run it may miss what the real batch would find.
fn with_limit_of_previews(error: Error, session: &mut Session) -> Error {
    let misses = [NOT_FOUND, UNKNOWN_CLASS, PROPERTY_NOT_FOUND, INVALID_METHOD, LOAD_FAILED];
    if !(session.caller.dry_run
        && session.has_writes()
        && misses.into_iter().any(|code| error.is(code)))
    {
        return error;
    }
    error.suggest(
        "In a dry run, a step cannot use a script, resource or instance that an earlier one would \
         write. If that is the cause, run the batch for real; undo takes it back.",
    )
}

fn at_step(error: Error, index: usize, tool: &str) -> Error {
    error.at(format!("Call {} ({tool})", index + 1)).context("failed_call", index + 1)
}
