//! The error codes and exits that each command can end with, for the manifest and the reference.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::{App, Code, Command, Exit, HeadlessBehavior, codes};

/// What any call can end with, whatever the command.
pub(super) const SHARED_CODES: [Code; 6] = [
    codes::INTERNAL,
    codes::INVALID_PARAMS,
    codes::INVALID_JSON,
    codes::TIMEOUT,
    codes::CANCELLED,
    codes::WARNINGS_AS_ERRORS,
];

/// The codes that are this command's own, or that its declarations bring.
pub(super) fn own_codes(command: &Command) -> impl Iterator<Item = Code> {
    let declared = &command.declared;
    let refuses_headless = declared.gui.behavior == Some(HeadlessBehavior::Error);
    let has_editor = declared.editor_alternatives.is_some();
    let brought = [
        (refuses_headless, codes::HEADLESS_UNSUPPORTED),
        (refuses_headless || has_editor || declared.subprocess.is_some(), codes::LAUNCH_FAILED),
        (has_editor, codes::NO_TTY),
        (declared.needs_confirmation, codes::CONFIRMATION_REQUIRED),
        (declared.paging.is_some(), codes::INVALID_CURSOR),
        (!declared.long_texts.is_empty(), codes::STDIN_TOO_LARGE),
        (!declared.long_texts.is_empty(), codes::INPUT_REQUIRED),
    ];
    let brought = brought.into_iter().filter_map(|(applies, code)| applies.then_some(code));
    let mut seen = BTreeSet::new();
    declared.errors.iter().copied().chain(brought).filter(move |code| seen.insert(code.name()))
}

pub(super) fn error_codes<'a>(
    app: &'a App,
    command: &'a Command,
) -> impl Iterator<Item = Code> + 'a {
    let writing = [codes::READ_ONLY, codes::IDEMPOTENCY_KEY_REUSED, codes::LOCK_HELD];
    let writing = writing
        .into_iter()
        .chain((!command.declared.previews).then_some(codes::DRY_RUN_UNSUPPORTED));
    own_codes(command)
        .chain(writing.filter(|_| !command.is_read_only()))
        .chain(app.errors.iter().copied())
        .chain(SHARED_CODES)
}

pub(super) fn exit_table<'a>(
    command: Option<&Command>,
    codes: impl IntoIterator<Item = &'a Code>,
) -> Value {
    let has_steps = command.is_some_and(|command| !command.declared.steps.is_empty());
    let exits = codes.into_iter().map(|code| code.exit()).chain([Exit::Success, Exit::Terminated]);
    let exits = exits.chain(has_steps.then_some(Exit::PartialFailure));
    let mut table: BTreeMap<Exit, Value> = exits.map(|exit| (exit, exit_entry(exit))).collect();
    if command.is_some_and(|c| c.declared.gui.behavior == Some(HeadlessBehavior::Error)) {
        let entry = table.entry(Exit::Precondition).or_default();
        entry["name"] = "NO_TTY".into();
        entry["description"] =
            "GUI unavailable and headless_behavior=error, or another precondition is unmet".into();
    }
    table.into_iter().map(|(exit, entry)| (exit.number().to_string(), entry)).collect()
}

fn exit_entry(exit: Exit) -> Value {
    let (description, side_effects) = match exit {
        Exit::Success => ("The command did all it was asked to", "complete"),
        Exit::GeneralError => ("A failure that no other exit describes", "partial"),
        Exit::ArgError => ("The arguments were refused", "none"),
        Exit::PartialFailure => ("Some of the work was done before a failure", "partial"),
        Exit::Precondition => ("Something must be put right first", "none"),
        Exit::NotFound => ("The thing named does not exist", "none"),
        Exit::Conflict => ("The thing exists already, or changed meanwhile", "none"),
        Exit::PermissionDenied => ("The caller may not do this", "none"),
        Exit::AuthRequired => ("Credentials are missing or have expired", "none"),
        Exit::PaymentRequired => ("Payment is needed first", "none"),
        Exit::Timeout => ("The deadline passed", "partial"),
        Exit::RateLimited => ("Too many calls for now", "none"),
        Exit::Unavailable => ("Something is busy or down for now", "none"),
        Exit::Interrupted => ("Ended by SIGINT or by the MCP client", "partial"),
        Exit::Terminated => ("Ended by SIGTERM", "partial"),
    };
    json!({
        "name": exit,
        "description": description,
        "retryable": exit.is_retryable(),
        "side_effects": side_effects,
    })
}

/// Every exit that some command has, for the reference.
pub(super) fn all_exits(app: &App) -> Value {
    let codes: Vec<Code> = app.visible().flat_map(|command| error_codes(app, command)).collect();
    let has_steps = app.visible().any(|command| !command.declared.steps.is_empty());
    let partial = has_steps.then_some(Code::new("PARTIAL_FAILURE", Exit::PartialFailure));
    exit_table(None, codes.iter().chain(&partial))
}
