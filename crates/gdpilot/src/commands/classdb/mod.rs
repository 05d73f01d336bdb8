//! Looking up classes and their documentation.

mod catalogue;
mod extension;
mod info;
mod prose;
mod reference;
mod search;

use plainspoken::{Command, Danger};

use crate::codes::UNKNOWN_CLASS;
use crate::host::Handlers;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let commands = [
        host.tool("classdb_get_info", "A class's properties, methods, signals and constants, with the documentation of this Godot version or of your script.", info::get_info)
            .positional("class_name")
            .positional("member")
            .keywords(&["api", "docs", "methods", "reference", "help", "signature", "arguments", "function"])
            .example("A whole class", "gdpilot classdb get-info Timer")
            .example("One method in full", "gdpilot classdb get-info CharacterBody2D move_and_slide"),
        host.tool("classdb_search", "Find engine and script classes by name, base class, member or purpose.", search::search)
            .positional("pattern")
            .keywords(&["api", "docs", "types", "subclasses", "inherit", "which", "kinds"])
            .example("Kinds of 2D shape", "gdpilot classdb search --base-class Shape2D")
            .example("By purpose", "gdpilot classdb search --text 'countdown'"),
    ];
    commands.map(|command| command.danger(Danger::Safe).errors(&[UNKNOWN_CLASS]).external()).into()
}
