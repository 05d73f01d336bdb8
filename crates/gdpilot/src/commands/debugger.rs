//! Breakpoints, stepping and variables.

use gdpilot_engine::Resume;
use gdpilot_project::ResPath;
use plainspoken::{Command, Danger, Effect};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::game::{Stepped, Which, stepped};
use super::{NoArguments, require_extension};
use crate::codes::*;
use crate::error::{Error, Result};
use crate::game::{Pause, Variables};
use crate::host::{Handlers, Session};
use crate::snippet::tokens::{logical_lines, tokens};

/// A line that starts with one of these is no place where the engine can stop.
const DECLARATIONS: [&str; 10] =
    ["@", "extends", "class_name", "class", "signal", "const", "enum", "func", "static", "else"];

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let at_a_break = [
        host.tool(
            "debug_continue",
            "Go on from a pause, to the next one or to the end of the game_step.",
            go_on,
        )
        .errors(&[CONDITION_NOT_MET, NOT_CLICKABLE])
        .keywords(&["resume"])
        .example("Go on", "gdpilot debug continue"),
        host.tool("debug_step", "Run one line of a paused script.", step)
            .positional("mode")
            .keywords(&["next", "over", "into", "out"])
            .example("Into the call on this line", "gdpilot debug step into"),
        host.tool("debug_evaluate", "Evaluate an expression where a script is paused.", evaluate)
            .errors(&[EXECUTE_FAILED])
            .positional("expression")
            .keywords(&["watch", "inspect"])
            .example("With local variables", "gdpilot debug evaluate 'velocity * delta'"),
    ];
    let at_a_break = at_a_break.map(|command| {
        let command = command.danger(Danger::Mutating).effect(Effect::Updated).runs_code();
        command.errors(&[GAME_NOT_RUNNING, INVALID_STATE]).external()
    });
    let others = [
        host.tool(
            "debug_set_breakpoint",
            "Make games pause at a line of a script, or no longer.",
            set,
        )
        .danger(Danger::Mutating)
        .idempotent()
        .positional("file_path")
        .positional("line")
        .keywords(&["debugger", "pause", "stop"])
        .example("Before game start", "gdpilot debug set-breakpoint res://player.gd 20"),
        host.tool("debug_list_breakpoints", "List the breakpoints.", list)
            .danger(Danger::Safe)
            .example("All of them", "gdpilot debug list-breakpoints"),
        host.tool(
            "debug_state",
            "Say whether the game is paused in a script, with its stack.",
            state,
        )
        .danger(Danger::Safe)
        .external()
        .keywords(&["debugger", "backtrace", "where"])
        .example("Where it is", "gdpilot debug state"),
        host.tool("debug_get_variables", "Read the variables of a paused script.", variables)
            .danger(Danger::Safe)
            .errors(&[GAME_NOT_RUNNING, INVALID_STATE])
            .external()
            .keywords(&["debugger", "locals", "members"])
            .example("The caller's", "gdpilot debug get-variables --level 1"),
    ];
    others.into_iter().chain(at_a_break).collect()
}

#[derive(Deserialize, JsonSchema)]
struct Set {
    file_path: String,
    #[schemars(range(min = 1))]
    line: u32,
    /// Default true; false removes it.
    enabled: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Breakpoint {
    file_path: ResPath,
    line: u32,
}

#[derive(Serialize, JsonSchema)]
struct WasSet {
    #[serde(flatten)]
    breakpoint: Breakpoint,
    enabled: bool,
    effect: Effect,
}

fn set(session: &mut Session, Set { file_path, line: given, enabled }: Set) -> Result<WasSet> {
    let (games, caller, enabled) = (&session.host.games, session.caller, enabled.unwrap_or(true));
    let file = match session.project().resolve(&file_path) {
        Ok(file) if !enabled => file,
        _ => session.workspace()?.existing(&file_path)?,
    };
    // One that is there can be removed whatever has become of its script.
    let line = if !enabled && games.breakpoints.lock().contains(&(file.clone(), given)) {
        given
    } else {
        require_extension(&file, &["gd"])?;
        statement_at(&session.project().read(&file)?, given).ok_or_else(|| {
            let message = format!("{file} has no statement at line {given} or after it.");
            Error::new(INVALID_PARAMS, message).suggest("Give a line inside a function.")
        })?
    };
    if line != given {
        caller.warn(
            "BREAKPOINT_MOVED",
            format!("No statement starts at line {given}; line {line} is used."),
        );
    }
    let effect = match (games.breakpoints.lock(), (file.clone(), line)) {
        (mut all, place) if enabled => all.insert(place).then_some(Effect::Created),
        (mut all, place) => all.remove(&place).then_some(Effect::Deleted),
    };
    for game in games.within_reach(caller) {
        let has_debugger = session.debug(Some(game), |play| {
            play.set_breakpoint(file.as_str(), line, enabled).map(|()| play.game.has_debugger())
        })?;
        if enabled && !has_debugger {
            let message = format!(
                "Game {game} was started without the debugger, and will not pause. \
                 Call game_start with if_running=restart."
            );
            caller.warn("RESTART_NEEDED", message);
        }
    }
    let breakpoint = Breakpoint { file_path: file, line };
    Ok(WasSet { breakpoint, enabled, effect: effect.unwrap_or(Effect::Noop) })
}

/// Where the statement that has this line starts, or else the next one.
fn statement_at(source: &str, line: u32) -> Option<u32> {
    let source = source.trim_start_matches('\u{feff}');
    let lines_before = source.split_inclusive('\n').take(line as usize - 1);
    let offset: usize = lines_before.map(str::len).sum();
    let statement = logical_lines(&tokens(source)).into_iter().find(|code| {
        let (first, last) = (code[0], code[code.len() - 1]);
        let is_member = first.text == "var" && source[..first.start].ends_with('\n');
        // A declaration can have a statement after its colon, and a lambda's body in its brackets.
        let is_one_liner = matches!(first.text, "func" | "else") && last.text != ":";
        last.end() > offset && !is_member && (is_one_liner || !DECLARATIONS.contains(&first.text))
    })?;
    let has_lambda = statement.iter().any(|token| token.text == "func" && token.start < offset);
    let start = statement.iter().find(|token| !has_lambda || token.start >= offset)?.start;
    Some(source[..start].matches('\n').count() as u32 + 1)
}

#[derive(Serialize, JsonSchema)]
struct Breakpoints {
    breakpoints: Vec<Breakpoint>,
    count: usize,
}

fn list(session: &mut Session, _: NoArguments) -> Result<Breakpoints> {
    let all = session.host.games.breakpoints.lock().clone().into_iter();
    let breakpoints: Vec<_> = all.map(|(file_path, line)| Breakpoint { file_path, line }).collect();
    Ok(Breakpoints { count: breakpoints.len(), breakpoints })
}

#[derive(Default, Serialize, JsonSchema)]
struct State {
    /// A game is running.
    active: bool,
    /// It was started with the debugger.
    can_debug: bool,
    /// It is paused in a script.
    breaked: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    paused: Option<Pause>,
}

fn state(session: &mut Session, Which { game }: Which) -> Result<State> {
    let state = session.debug(game, |play| {
        let (paused, can_debug) = (play.pause()?, play.game.has_debugger());
        Ok(State { active: true, can_debug, breaked: paused.is_some(), paused })
    });
    state
        .or_else(|error| if error.is(GAME_NOT_RUNNING) { Ok(State::default()) } else { Err(error) })
}

#[derive(Deserialize, JsonSchema)]
struct At {
    game: Option<u64>,
    /// In the stack. Default 0, the innermost.
    level: Option<u32>,
}

fn variables(session: &mut Session, At { game, level }: At) -> Result<Variables> {
    session.debug(game, |play| play.variables(level.unwrap_or(0), |_| true))
}

#[derive(Deserialize, JsonSchema)]
struct Evaluate {
    expression: String,
    #[serde(flatten)]
    at: At,
}

#[derive(Serialize, JsonSchema)]
struct Evaluated {
    result: Value,
}

fn evaluate(session: &mut Session, Evaluate { expression, at }: Evaluate) -> Result<Evaluated> {
    let level = at.level.unwrap_or(0);
    session
        .debug(at.game, |play| Ok(Evaluated { result: play.evaluate_paused(&expression, level)? }))
}

fn go_on(session: &mut Session, Which { game }: Which) -> Result<Stepped> {
    session.debug(game, |play| stepped(play, false, |play| play.resume(Resume::Continue)))
}

#[derive(Deserialize, JsonSchema)]
struct Step {
    game: Option<u64>,
    #[serde(default)]
    mode: Mode,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Over,
    Into,
    Out,
}

fn step(session: &mut Session, Step { game, mode }: Step) -> Result<Stepped> {
    let how = match mode {
        Mode::Over => Resume::Over,
        Mode::Into => Resume::Into,
        Mode::Out => Resume::Out,
    };
    session.debug(game, |play| stepped(play, false, |play| play.resume(how)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_breakpoint_goes_to_a_statement() {
        let source = "\u{feff}extends Node\r\nvar a = 1\r\nfunc f():\r\n\t# note\r\n\tg(1,\r\n\t\t2)\r\n\
            \th(func():\r\n\t\tg())\r\nfunc g(): pass\r\n";
        let found =
            Vec::from_iter((1..=10).map(|line| super::statement_at(source, line).unwrap_or(0)));
        assert_eq!(found, [5, 5, 5, 5, 5, 5, 7, 8, 9, 0]);
    }
}
