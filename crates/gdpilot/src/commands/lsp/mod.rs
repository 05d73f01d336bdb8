//! Code intelligence for GDScript. Lines and columns count from 1, going in and coming out.

mod answer;
mod client;
mod connection;
mod diagnostics;
mod locations;
mod names;
mod position;

use plainspoken::{Command, Danger, Rule};

use crate::codes::{LSP_PORT_CONFLICT, LSP_UNAVAILABLE};
use crate::host::Handlers;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let asking = |command: Command| {
        command.errors(&[LSP_UNAVAILABLE, LSP_PORT_CONFLICT]).positional("file_path")
    };
    let pointing = |command: Command| {
        asking(command)
            .requires(Rule::OneOf(&["column", "symbol"]))
            .positional("line")
            .positional("symbol")
    };
    let commands = [
        host.tool(
            "lsp_diagnostics",
            "List the errors and warnings in one script or shader.",
            diagnostics::of_file,
        )
        .positional("file_path")
        .keywords(&["problems"])
        .example("One script", "gdpilot lsp diagnostics res://player.gd"),
        host.tool(
            "lsp_project_diagnostics",
            "List the errors in every GDScript file. `check` also covers scenes and resources.",
            diagnostics::of_project,
        )
        .keywords(&["problems", "warnings", "scripts"])
        .example("With warnings", "gdpilot lsp project-diagnostics --include-warnings"),
        asking(host.tool(
            "lsp_symbols",
            "Outline a script: its functions, variables, signals and classes, with their lines.",
            names::symbols,
        ))
        .keywords(&["methods", "structure", "declared"])
        .example("The player's", "gdpilot lsp symbols res://player.gd"),
        pointing(host.tool(
            "lsp_hover",
            "The type, signature and documentation of a name in a script.",
            names::hover,
        ))
        .keywords(&["variable", "symbol", "tooltip"])
        .example("A name on line 12", "gdpilot lsp hover res://player.gd 12 velocity"),
        pointing(host.tool(
            "lsp_completion",
            "What could be typed at a place in a script.",
            names::completion,
        ))
        .keywords(&["autocomplete", "suggestions", "cursor"])
        .example("After a dot", "gdpilot lsp completion res://player.gd 12 velocity."),
        pointing(host.tool(
            "lsp_definition",
            "Find where a function, variable or class that a script uses is declared.",
            locations::definition,
        ))
        .keywords(&["go to", "defined", "symbol"])
        .example("A function", "gdpilot lsp definition res://player.gd 12 jump"),
        pointing(host.tool(
            "lsp_references",
            "Find every use of a function, variable or signal in the project's scripts.",
            locations::references,
        ))
        .keywords(&["usages", "callers", "called", "symbol"])
        .example("Who calls it?", "gdpilot lsp references res://player.gd 30 jump"),
    ];
    commands.map(|command| command.danger(Danger::Safe).external()).into()
}
