//! Choosing a game's display and clock, and booting it.

use gdpilot_engine::{
    DebugOptions, Debugger, Entry, GameOptions, Level, Log, Object, Origin, Role, Screen, UserData,
    VirtualDisplay,
};
use gdpilot_project::ResPath;
use schemars::JsonSchema;
use serde::Deserialize;

use super::debugging::outlast_run;
use super::{Clock, Display, Game, Run};
use crate::codes::{COMPILATION_FAILED, HEADLESS_UNSUPPORTED, LOAD_FAILED};
use crate::error::{Error, Result};
use crate::host::{Caller, Desk, Launcher};
use crate::live::Problems;

pub const DEFAULT_SEED: i64 = 1;
pub const NO_DISPLAY_ADVICE: &str = "Start the game with display=none: all but screenshots work \
    there. To verify without playing, use script_check, scene_get_tree and editor_get_console.";

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DisplayChoice {
    #[default]
    Auto,
    None,
    Virtual,
    Window,
}

pub struct Plan {
    pub scene: ResPath,
    pub display: Display,
    pub clock: Clock,
    pub seed: i64,
    /// With any, or with `breaks_on_errors`, the game runs under the debugger.
    pub breakpoints: Vec<(String, u32)>,
    pub breaks_on_errors: bool,
    pub user_data: UserData,
}

impl Plan {
    /// A repeatable game: stepped, and with the default seed.
    pub fn new(scene: ResPath, display: Display) -> Self {
        let (clock, seed, breakpoints) = (Clock::Stepped, DEFAULT_SEED, Vec::new());
        Self {
            scene,
            display,
            clock,
            seed,
            breakpoints,
            breaks_on_errors: false,
            user_data: UserData::Empty,
        }
    }
}

impl DisplayChoice {
    /// Refuses, before anything has started, a display that cannot be had.
    pub fn resolve(self, desk: &Desk) -> Result<Display> {
        Ok(match self {
            Self::None => Display::None,
            Self::Virtual => VirtualDisplay::find_server().map(|_| Display::Virtual)?,
            Self::Window if desk.display.is_some() => Display::Window,
            Self::Window => {
                let message = "display=window needs a display, and there is none.";
                return Err(Error::new(HEADLESS_UNSUPPORTED, message).suggest(NO_DISPLAY_ADVICE));
            }
            Self::Auto if desk.is_watched() => Display::Window,
            Self::Auto if VirtualDisplay::find_server().is_ok() => Display::Virtual,
            Self::Auto if desk.display.is_some() => Display::Window,
            Self::Auto => Display::None,
        })
    }
}

impl Game {
    /// Returns a game that has run its first frame, or is at a break in it. The project must have been imported.
    pub fn start(launcher: &Launcher, caller: &Caller, plan: Plan) -> Result<Self> {
        let Plan { scene, display, clock, seed, breakpoints, breaks_on_errors, user_data } = plan;
        let is_debugged = breaks_on_errors || !breakpoints.is_empty();
        let debugger = is_debugged.then(Debugger::listen).transpose()?;
        let settings = launcher.project.settings()?;
        let frames_per_second = settings.physics_ticks_per_second();
        let options = GameOptions {
            scene: scene.to_string(),
            screen: match display {
                Display::None => Screen::None,
                Display::Virtual => Screen::Virtual,
                Display::Window => Screen::Window(caller.desk.display.clone().unwrap_or_default()),
            },
            window: settings.window_size(),
            stepped_fps: (clock == Clock::Stepped).then_some(frames_per_second),
            seed,
            user_data,
            main_loop: settings.text("application/run/main_loop_type"),
            debug: debugger.as_ref().map(|it| DebugOptions {
                port: it.port(),
                breaks_on_errors,
                breakpoints: breakpoints.clone(),
            }),
        };
        let (godot, started_at) = (launcher.godot(caller)?, std::time::SystemTime::now());
        let mut engine = launcher.launch(&godot, Role::Game(options), caller.deadline)?;
        let is_paused = !outlast_run(&mut engine, debugger.as_ref())?;
        let booted = if is_paused { Ok(()) } else { engine.wait_until_ready() };
        refuse_broken_scripts(engine.log())?;
        let failed = |error: Error| error.with_data(Problems::since(engine.log(), 0));
        if booted.is_err() && engine.log().problems_since(0).any(|entry| is_about(&entry, &scene)) {
            let error = Error::new(LOAD_FAILED, format!("The engine cannot load {scene}."));
            return Err(failed(error.suggest("Run check on it.")));
        }
        booted.map_err(|error| failed(Error::from(error).at("While the game was starting")))?;

        let inputs = Default::default();
        let mut game = Self {
            engine,
            root: Object(0),
            scene,
            display,
            clock,
            frames_per_second,
            drawn_frame: 0,
            particles_frame: 0,
            seed,
            history: Vec::new(),
            frame: 0,
            inputs,
            started_at,
            reloaded: Default::default(),
            reported: 0,
            has_quit: false,
            debugger,
            unfinished: is_paused.then_some(Run::Boot),
            interrupted: None,
            stepping_among: None,
            breakpoints,
            twin: None,
        };
        if !is_paused {
            game.finish_boot()?;
        }
        Ok(game)
    }

    pub(super) fn finish_boot(&mut self) -> Result<()> {
        self.root = self.engine.get(self.engine.tree(), "root")?.to()?;
        Ok(())
    }
}

fn is_about(entry: &Entry, scene: &ResPath) -> bool {
    entry.message.starts_with("Failed loading scene") && entry.message.contains(scene.as_str())
}

/// The engine would run on with those nodes unscripted, which looks like a game and is none.
fn refuse_broken_scripts(log: &Log) -> Result<()> {
    let broken = log.problems_since(0).find(|entry| {
        (entry.level, entry.origin) == (Level::Error, Origin::Script)
            && entry.message.starts_with("Parse Error")
            && entry.location().is_some()
    });
    let Some(entry) = broken else { return Ok(()) };
    let place = entry.location().map(|at| format!("{}:{}", at.file, at.line)).unwrap_or_default();
    Err(Error::new(COMPILATION_FAILED, entry.message)
        .at(place)
        .with_data(Problems::since(log, 0))
        .suggest("Repair the script, then start again; check lists every such error."))
}
