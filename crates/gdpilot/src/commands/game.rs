//! Starting, stepping, steering and stopping a game.

use gdpilot_engine::UserData;
use plainspoken::{Command, Danger, Effect, GuiOperation, HeadlessBehavior, Needs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::codes::*;
use crate::error::{Error, Result};
use crate::game::{
    Clock, DEFAULT_SEED, Display, DisplayChoice, Game, GameStatus, InputEvent, NO_DISPLAY_ADVICE,
    Pause, Plan, Play, Until, Waited,
};
use crate::host::{Handlers, Session};
use crate::live::Problems;

/// Ten seconds of game time, at the usual rate.
const UNTIL_FRAMES: u64 = 600;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.on_screen("game_start", "Start the game, frozen after its first frame. Needs no display.", start)
            .danger(Danger::Mutating)
            .runs_code()
            .errors(&[ALREADY_PLAYING, COMPILATION_FAILED, HEADLESS_UNSUPPORTED, LOAD_FAILED, NO_SCENE])
            .gui_operations(&[GuiOperation::AppLaunch])
            .gui_when_choice("display", "window")
            .gui_needs(Needs::Display)
            .headless_behavior(HeadlessBehavior::Error)
            .headless_advice(NO_DISPLAY_ADVICE)
            .when_headless("`auto` is `virtual`, else `none`; `virtual` without Xvfb is `HEADLESS_UNSUPPORTED`.")
            .spawns_background("gdpilot game stop", None)
            .external()
            .listed()
            .positional("scene_path")
            .keywords(&["run", "play", "launch", "playtest"])
            .example("Play a level, repeatably", "gdpilot game start res://level.tscn --seed 1"),
        host.tool("game_step", "Run frames of the game. Returns the errors raised meanwhile.", step)
            .danger(Danger::Mutating)
            .effect(Effect::Updated)
            .runs_code()
            .errors(&[GAME_NOT_RUNNING, GAME_PAUSED, CONDITION_NOT_MET, NOT_CLICKABLE, NOT_UNIQUE])
            .external()
            .listed()
            .positional("frames")
            .keywords(&["advance", "wait", "tick", "time"])
            .example("Two seconds", "gdpilot game step 120")
            .example("Until something happens", "gdpilot game step --until 'Score.points > 0'"),
        host.tool("input_simulate", "Queue input for the next game_step. A press lasts until released.", simulate)
            .danger(Danger::Mutating)
            .effect(Effect::Updated)
            .runs_code()
            .errors(&[GAME_NOT_RUNNING, GAME_PAUSED, NOT_CLICKABLE, NOT_UNIQUE])
            .listed()
            .positional("events")
            .keywords(&["key", "click", "mouse", "type", "press"])
            .example(
                "Hold an action",
                r#"gdpilot input simulate '{"event_type": "action", "event_data": {"action": "move_right"}}'"#,
            ),
        host.tool("game_stop", "End the game. Its log stays readable.", stop)
            .danger(Danger::Destructive)
            .idempotent()
            .previews()
            .listed()
            .example("End it", "gdpilot game stop"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Start {
    /// main (default), current, or a path.
    scene_path: Option<String>,
    #[serde(default)]
    display: DisplayChoice,
    /// Default: stepped, unless a person watches.
    clock: Option<Clock>,
    seed: Option<i64>,
    /// Pause at script errors.
    debugger: Option<bool>,
    /// Keep what it writes to user://.
    keep_saves: Option<bool>,
    #[serde(default)]
    if_running: IfRunning,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum IfRunning {
    #[default]
    Fail,
    Return,
    Restart,
    Alongside,
}

#[derive(Serialize, JsonSchema)]
struct Started {
    /// `started` or `already_running`.
    status: &'static str,
    effect: Effect,
    #[serde(flatten)]
    game: GameStatus,
    /// Always true: a game that is not ready is an error.
    runtime_ready: bool,
    #[serde(flatten)]
    progress: Progress,
}

fn start(session: &mut Session, args: Start) -> Result<Started> {
    let (host, caller) = (session.host, session.caller);
    let display = args.display.resolve(&caller.desk)?;
    let running = host.games.own(caller);
    match (&running, args.if_running) {
        (Some(game), IfRunning::Fail) => {
            return Err(Error::new(ALREADY_PLAYING, format!("Game {} is running.", game.game))
                .suggest(
                    "End it with game_stop, or set if_running to restart, return or alongside.",
                ));
        }
        (Some(game), IfRunning::Return) => {
            return started(session, game.clone(), "already_running", Effect::Noop);
        }
        _ => {}
    }

    let main_scene = session.project().settings()?.main_scene();
    let mut work = session.workspace()?;
    let scene = match args.scene_path.as_deref() {
        None | Some("main") => work.scene_path(Some(&main_scene.ok_or_else(|| {
            Error::new(NO_SCENE, "The project has no main scene.")
                .suggest("Give scene_path, or set application/run/main_scene.")
        })?))?,
        Some("current") => work.scene_path(None)?,
        named => work.scene_path(named)?,
    };
    work.ensure_imported()?;
    session.release_workspace();

    if let (Some(game), IfRunning::Restart) = (running, args.if_running) {
        host.games.stop(Some(game.game), caller);
    }
    let is_watched = display == Display::Window && caller.desk.is_watched();
    let clock = args.clock.unwrap_or(if is_watched { Clock::Realtime } else { Clock::Stepped });
    caller.progress("Starting the game");
    let breakpoints =
        host.games.breakpoints.lock().clone().into_iter().filter(|_| args.debugger != Some(false));
    let plan = Plan {
        clock,
        seed: args.seed.unwrap_or(DEFAULT_SEED),
        breakpoints: breakpoints.map(|(file, line)| (file.to_string(), line)).collect(),
        breaks_on_errors: args.debugger == Some(true),
        user_data: match args.keep_saves {
            Some(true) => UserData::Kept(host.launcher.state.saves()),
            _ => UserData::CopyOf(host.launcher.state.saves()),
        },
        ..Plan::new(scene, display)
    };
    let game = Game::start(&host.launcher, caller, plan)?;
    caller.ensure_waiting()?;
    started(session, host.games.add(game, caller), "started", Effect::Created)
}

fn started(
    session: &mut Session,
    game: GameStatus,
    status: &'static str,
    effect: Effect,
) -> Result<Started> {
    let progress = session.debug(Some(game.game), Progress::new)?;
    Ok(Started { status, effect, game, runtime_ready: true, progress })
}

/// Where the game is after a call.
#[derive(Serialize, JsonSchema)]
pub struct Progress {
    /// Frames run since the game started.
    pub frame: u64,
    /// Present if the game quit by itself.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    exited: bool,
    /// Present while the debugger holds the game in the middle of the next frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    paused: Option<Pause>,
    #[serde(flatten)]
    pub problems: Problems,
}

impl Progress {
    pub fn new(play: &mut Play) -> Result<Self> {
        let (frame, exited) = (play.game.frame(), play.game.has_quit);
        if exited {
            play.tree()
                .caller
                .warn("GAME_EXITED", format!("The game quit by itself in frame {frame}."));
        }
        Ok(Self { frame, exited, paused: play.pause()?, problems: play.game.new_problems() })
    }
}

#[derive(Deserialize, JsonSchema)]
struct Step {
    game: Option<u64>,
    /// Default 1; with `until`, a limit of 600.
    frames: Option<u64>,
    /// Stop once this holds: $Player.position.x > 90.
    until: Option<String>,
    /// Or at this signal: Player.died.
    until_signal: Option<String>,
    /// Return a hash of the game's state.
    hash: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Stepped {
    #[serde(flatten)]
    progress: Progress,
    frames_run: u64,
    /// Present if `until_signal` fired.
    #[serde(skip_serializing_if = "Option::is_none")]
    signal_args: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state_hash: Option<String>,
}

fn step(session: &mut Session, args: Step) -> Result<Stepped> {
    let is_waiting = args.until.is_some() || args.until_signal.is_some();
    let frames = args.frames.unwrap_or(if is_waiting { UNTIL_FRAMES } else { 1 });
    let until = Until { expression: args.until, signal: args.until_signal };
    let hash = args.hash == Some(true);
    session.play(args.game, |play| stepped(play, hash, |play| play.wait(frames, &until)))
}

/// Runs frames. Reaching a break is a success, and a failure still says how far the game got.
pub fn stepped(
    play: &mut Play,
    hash: bool,
    run: impl FnOnce(&mut Play) -> Result<Waited>,
) -> Result<Stepped> {
    let first = play.game.frame();
    let (signal_args, failure) = match run(play) {
        Ok(waited) => (waited.signal_args, None),
        Err(error) if error.is(GAME_PAUSED) => (None, None),
        Err(error) if error.is(CONDITION_NOT_MET) || play.game.frame() > first => {
            (None, Some(error))
        }
        Err(error) => return Err(error),
    };
    let progress = Progress::new(play)?;
    let can_hash = failure.is_none() && !progress.exited && progress.paused.is_none();
    let state_hash =
        (hash && can_hash).then(|| play.snapshot()).transpose()?.map(|state| state.hash());
    let stepped = Stepped { frames_run: progress.frame - first, progress, signal_args, state_hash };
    match failure {
        Some(error) => Err(error.with_data(stepped)),
        None => Ok(stepped),
    }
}

#[derive(Deserialize, JsonSchema)]
struct Simulate {
    game: Option<u64>,
    events: Vec<InputEvent>,
}

#[derive(Serialize, JsonSchema)]
struct Queued {
    total: usize,
    /// Step this many frames for all queued input to arrive. On the wall clock they have run.
    frames_needed: u64,
    #[serde(flatten)]
    progress: Progress,
}

fn simulate(session: &mut Session, args: Simulate) -> Result<Queued> {
    session.play(args.game, |play| {
        let mut frames_needed = play.queue_inputs(&args.events)?;
        let progress = match play.game.clock {
            Clock::Stepped => Progress::new(play)?,
            Clock::Realtime => {
                let frames = std::mem::take(&mut frames_needed);
                stepped(play, false, |play| play.wait(frames, &Until::default()))?.progress
            }
        };
        Ok(Queued { total: args.events.len(), frames_needed, progress })
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct Which {
    pub game: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
struct Stopped {
    was_running: bool,
    effect: Effect,
}

fn stop(session: &mut Session, Which { game }: Which) -> Result<Stopped> {
    let was_running = match session.caller.dry_run {
        true => session.debug(game, |_| Ok(())).is_ok(),
        false => session.host.games.stop(game, session.caller).is_some(),
    };
    Ok(Stopped { was_running, effect: if was_running { Effect::Deleted } else { Effect::Noop } })
}
