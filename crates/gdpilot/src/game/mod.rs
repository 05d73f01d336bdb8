//! A running game. With a stepped clock it is frozen, except while a call runs frames.

mod contact_sheet;
mod debugging;
mod expression;
mod framing;
mod history;
mod input;
mod items;
mod particles;
mod picture;
mod registry;
mod reload;
mod screen;
mod search;
mod shot;
mod start;
mod state;
mod twin;
mod waiting;

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

pub use contact_sheet::ContactSheet;
pub use debugging::{Pause, Variables};
pub use framing::View;
use gdpilot_engine::{Condition, Debugger, Engine, Log, Object, args};
use gdpilot_project::{Project, ResPath};
pub use history::{Act, Moment};
pub use input::InputEvent;
use input::Inputs;
pub use registry::{GameStatus, Games};
use schemars::JsonSchema;
pub use screen::Widget;
pub use search::{Criteria, Found};
use serde::{Deserialize, Serialize};
pub use shot::{Shot, ShotOptions};
pub use start::{DEFAULT_SEED, DisplayChoice, NO_DISPLAY_ADVICE, Plan};
pub use twin::{Twin, UNREPEATABLE_ADVICE};
pub use waiting::{Until, Waited};

use crate::codes::TIMEOUT;
use crate::error::{Error, Result};
use crate::host::Caller;
use crate::live::{LiveTree, Node, Place, Problems};

/// How long frames run before we look whether the caller is still there.
const SLICE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Display {
    None,
    Virtual,
    Window,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    Stepped,
    Realtime,
}

pub struct Game {
    engine: Engine,
    /// The root window.
    root: Object,
    pub scene: ResPath,
    pub display: Display,
    pub clock: Clock,
    pub seed: i64,
    pub frames_per_second: u32,
    history: Vec<Moment>,
    /// Frames run since the one in which it booted.
    frame: u64,
    /// The frame of the last picture.
    drawn_frame: u64,
    /// The frame that GPU particles have been run up to.
    particles_frame: u64,
    inputs: Inputs,
    /// A file that was written after this is newer than the game's copy, unless it was `reloaded`.
    started_at: SystemTime,
    reloaded: HashMap<ResPath, reload::WrittenAt>,
    /// The log's last entry that a reply has covered.
    reported: u64,
    pub has_quit: bool,
    debugger: Option<Debugger>,
    /// The run that the engine has yet to answer, because it is at a break.
    unfinished: Option<Run>,
    interrupted: Option<waiting::Wait>,
    /// During a debugger's step and the pause that it ends in, the breakpoints that it could hit.
    stepping_among: Option<Vec<(String, u32)>>,
    breakpoints: Vec<(String, u32)>,
    /// The game that it is compared with, and the object that takes its own fingerprints.
    twin: Option<(Twin, Object)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Run {
    Boot,
    Frames,
}

/// A game in the hands of one call.
pub struct Play<'a> {
    pub game: &'a mut Game,
    project: &'a Project,
    caller: &'a Caller<'a>,
}

/// Why frames stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    AllRun,
    ConditionHeld,
    /// The game quit by itself, with exit code 0.
    Quit,
}

impl Game {
    /// Begins a call, which has the game until the result is dropped.
    pub fn play<'a>(
        &'a mut self,
        project: &'a Project,
        caller: &'a Caller<'a>,
    ) -> Result<Play<'a>> {
        let play = self.debug(project, caller);
        play.game.let_breaks_pass(true);
        play.game.ensure_unpaused()?;
        if play.game.clock == Clock::Realtime {
            let frames: i64 =
                play.game.engine.call("Engine", "get_process_frames", args![])?.to()?;
            play.game.frame = frames as u64;
        }
        Ok(play)
    }

    /// Like `play`, for a call that can deal with a game that is paused in a script.
    pub fn debug<'a>(&'a mut self, project: &'a Project, caller: &'a Caller<'a>) -> Play<'a> {
        self.engine.set_deadline(caller.deadline);
        Play { game: self, project, caller }
    }

    pub fn frame(&self) -> u64 {
        self.frame
    }

    pub fn log(&self) -> &Log {
        self.engine.log()
    }

    /// What the game has raised since this was last asked.
    pub fn new_problems(&mut self) -> Problems {
        let log = self.engine.log();
        Problems::since(log, std::mem::replace(&mut self.reported, log.last_id()))
    }
}

impl Play<'_> {
    pub fn tree(&mut self) -> LiveTree<'_> {
        let Self { game, project, caller } = self;
        LiveTree { engine: &mut game.engine, root: game.root, place: Place::Game, project, caller }
    }

    fn current_scene(&mut self) -> Result<Option<Object>> {
        let engine = &mut self.game.engine;
        Ok(engine.get(engine.tree(), "current_scene")?.to()?)
    }

    /// The node that a user's code is about. Without a path, or with `.`, the current scene.
    pub fn scope(&mut self, path: Option<&str>) -> Result<Node> {
        match (path.filter(|path| !matches!(*path, "." | "self")), self.current_scene()?) {
            (None, Some(object)) => {
                Ok(Node { object, path: self.tree().path_of(object)?.unwrap_or_default() })
            }
            (path, _) => self.tree().node(path.unwrap_or("/root")),
        }
    }

    /// Runs frames, with each queued input delivered just before the frame that it is due in.
    /// Fails with `GAME_PAUSED` at a break.
    pub fn step(&mut self, frames: u64, until: Option<&Condition>) -> Result<Stop> {
        let stop = self.run_frames(frames, until);
        self.game.let_breaks_pass(true);
        stop
    }

    fn run_frames(&mut self, frames: u64, until: Option<&Condition>) -> Result<Stop> {
        let (start, end) = (self.game.frame, self.game.frame.saturating_add(frames));
        while self.game.frame < end {
            if self.game.engine.is_out_of_time() {
                let done = self.game.frame - start;
                let message = format!("Time ran out after {done} of {frames} frames.");
                return Err(Error::new(TIMEOUT, message)
                    .context("frame", self.game.frame)
                    .suggest("The game is still there: step again for the rest."));
            }
            self.caller.ensure_waiting()?;
            // Another thread's break does not hold up the frames.
            self.game.ensure_unpaused()?;
            if self.game.inputs.next_frame().is_some_and(|due| due <= self.game.frame) {
                self.game.let_breaks_pass(true);
                self.deliver_due_inputs()?;
            }
            let game = &mut *self.game;
            // One at a time under the debugger, so that a break is in a frame that we know.
            let most =
                if game.has_debugger() || game.twin.is_some() { game.frame + 1 } else { end };
            let frames = game.inputs.next_frame().unwrap_or(most).min(most) - game.frame;
            game.let_breaks_pass(false);
            game.engine.start_run(frames, SLICE, until);
            game.unfinished = Some(Run::Frames);
            let stop = self.finish_run()?;
            if stop != Stop::Quit {
                self.compare_with_twin()?;
            }
            if stop != Stop::AllRun {
                return Ok(stop);
            }
        }
        Ok(Stop::AllRun)
    }

    fn finish_run(&mut self) -> Result<Stop> {
        let game = &mut *self.game;
        while !debugging::outlast_run(&mut game.engine, game.debugger.as_ref())? {
            game.ensure_unpaused()?;
        }
        let (run, outcome) = (game.unfinished.take(), game.engine.finish_run());
        match outcome {
            Ok(_) if run == Some(Run::Boot) => game.finish_boot().map(|()| Stop::AllRun),
            Ok(ran) => {
                game.frame += ran.frames;
                Ok(if ran.condition_held { Stop::ConditionHeld } else { Stop::AllRun })
            }
            Err(error) => {
                if let gdpilot_engine::Error::Exited { code, frames_run, .. } = error {
                    game.frame += frames_run;
                    game.has_quit = code == Some(0);
                }
                if game.has_quit { Ok(Stop::Quit) } else { Err(error.into()) }
            }
        }
    }
}

impl Drop for Play<'_> {
    fn drop(&mut self) {
        self.warn_of_passed_break();
        self.game.let_breaks_pass(false);
        // An interrupted wait still needs the objects that it was handed.
        if self.game.unfinished.is_none() && self.game.ensure_unpaused().is_ok() {
            self.game.interrupted = None;
            self.game.engine.done();
        }
    }
}

fn shortened(text: &str, max_bytes: usize) -> String {
    let cut = text.floor_char_boundary(max_bytes);
    format!("{}{}", &text[..cut], if cut < text.len() { "…" } else { "" })
}
