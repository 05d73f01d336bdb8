//! What `project.godot` holds.

mod action;
mod autoloads;
mod binding;
mod general;
mod input_map;
mod layers;

use plainspoken::Command;

use crate::host::Handlers;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let mut commands = general::commands(host);
    commands.extend(autoloads::commands(host));
    commands
}

pub use input_map::commands as input_commands;
pub use layers::commands as layer_commands;
