//! gdpilot: edit, check, play and photograph a Godot 4 project, with or without a display.

mod codes;
mod commands;
mod engines;
mod error;
mod game;
mod host;
mod live;
mod output;
mod snippet;
mod testing;
mod values;
mod workspace;

use std::env;
use std::process::ExitCode;

use plainspoken::{App, Command, Setting};

use host::Handlers;

const INSTRUCTIONS: &str = "\
Edits, checks and plays a Godot 4 project; no display or open editor is needed. Edits are saved at \
once and change only the lines asked for. Files that you change by other means are noticed without \
a refresh. The usual loop: edit (scene_*, node_*, script_*), check, game_start, input_simulate, \
game_step, then runtime_get_property or runtime_screenshot. The game is frozen between calls, so \
input takes effect in the next game_step, whose reply lists any errors. Node paths are relative to \
the scene's root (\".\", \"Player/Sprite\"); in a game they start at /root. A value is JSON ([1, 2], \
\"#ff0000\", \"res://a.png\") or a Godot literal (\"Vector2(1, 2)\"). Use batch for many edits. \
More tools than are listed exist: find them with discover_tools and run them with call_tool.";

fn main() -> ExitCode {
    let mut handlers = Handlers::default();
    let commands = commands::all(&mut handlers);
    if let [_, flag, project] = &env::args_os().collect::<Vec<_>>()[..]
        && flag == host::SERVE_ARGUMENT
    {
        return host::serve(project.as_ref(), handlers);
    }
    app(commands).run()
}

fn app(commands: Vec<Command>) -> App {
    let project = Setting::new("project", "The project's folder. By default, the nearest upward");
    let godot = Setting::new("godot", "The Godot executable; by default it is searched for");
    App::new("gdpilot", env!("CARGO_PKG_VERSION"), env!("CARGO_PKG_DESCRIPTION"))
        .instructions(INSTRUCTIONS)
        .setting(
            project
                .value_name("DIR")
                .path()
                .env(&["GDPILOT_PROJECT", "GODOT_MCP_PROJECT_PATH"])
                .per_call(),
        )
        .setting(godot.value_name("PATH").env(&["GDPILOT_GODOT", "GODOT"]))
        .read_only_env(&["GODOT_MCP_READ_ONLY"])
        .env_var(
            "GDPILOT_STATE_DIR",
            "Where hosts keep their state, in place of the user's cache folder",
        )
        .env_var("GDPILOT_MIRROR", "A server for `engine install`, in place of the official one")
        .env_var(
            workspace::DISPLAY_VARIABLE,
            "With `virtual`, a host that starts gives its editor a virtual display",
        )
        .env_var(
            gdpilot_engine::BLENDER_VARIABLE,
            "The Blender with which a host that starts imports .blend files, or `none`",
        )
        .errors(codes::COMMON)
        .commands(commands)
        .extensions(commands::find_extensions)
        .vocabulary(commands::VOCABULARY)
        .on_serve(host::warm_up)
}

#[test]
fn every_declaration_is_sound_and_every_example_parses() {
    app(commands::all(&mut Handlers::default())).verify().unwrap();
}
