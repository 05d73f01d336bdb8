//! Seeded random play, which saves what breaks the game as a playtest.

use std::time::Instant;

use fastrand::Rng;
use gdpilot_engine::{Call, Object, args};
use gdpilot_project::ResPath;

use super::outcome::{Failure, Outcome};
use super::player::{Case, Player, Stage, Verdict};
use super::playtest::{Playtest, SUFFIX};
use super::shrink::shrink;
use super::step::{Spot, Step};
use crate::codes::{NOT_CLICKABLE, TIMEOUT};
use crate::error::Result;

/// Each attempt to shrink costs the start of a game.
const MAX_ATTEMPTS: usize = 200;
/// What a start counts for, so that a game that quits at once cannot keep us for ever.
const START_COST_FRAMES: u64 = 120;
/// For games that read keys rather than actions, and for menus.
const KEYS: [&str; 12] =
    ["Left", "Right", "Up", "Down", "W", "A", "S", "D", "Space", "Enter", "Escape", "Tab"];
const TEXTS: [&str; 5] = ["a", "0", "-1", "Zoë 猫", "%s {0}"];

struct Monkey {
    random: Rng,
    window: [u32; 2],
    /// The project's own input actions, each with whether it is down.
    actions: Vec<(String, bool)>,
    /// What it has done to the present game.
    steps: Vec<Step>,
}

/// Plays `frames` frames, in a new game whenever one quits.
pub fn run(stage: Stage, case: &Case, frames: u64, window: [u32; 2]) -> Outcome {
    let started = Instant::now();
    let random = Rng::with_seed(case.playtest.seed() as u64);
    let mut monkey = Monkey { random, window, actions: Vec::new(), steps: Vec::new() };
    let (mut left, mut played) = (frames, 0);
    let mut outcome = loop {
        let outcome = stage.play(case, None, |player| monkey.play(player, left));
        let ran = outcome.frames.unwrap_or(0);
        (left, played) = (left.saturating_sub(ran.max(START_COST_FRAMES)), played + ran);
        match outcome.failure {
            Some(_) => break saved(stage, case, monkey.steps, outcome),
            None if left == 0 => break Outcome { frames: Some(played), ..outcome },
            None => {}
        }
    };
    outcome.seconds = started.elapsed().as_secs_f64();
    outcome
}

impl Monkey {
    fn play(&mut self, player: &mut Player, frames: u64) -> Verdict {
        self.steps.clear();
        self.actions = actions(player).map_err(Failure::from)?;
        while player.frame() < frames && !player.has_quit {
            let input = self.choose(player).map_err(Failure::from)?;
            for step in [input, Step::Wait { wait: self.random.u32(1..=20) }] {
                if player.has_quit {
                    break;
                }
                self.steps.push(step.clone());
                match player.perform(&step) {
                    Err(failure) if failure.code == NOT_CLICKABLE.name() => drop(self.steps.pop()),
                    verdict => verdict?,
                }
            }
        }
        Ok(())
    }

    fn choose(&mut self, player: &mut Player) -> Result<Step> {
        if shows_file_dialog(player)? {
            return Ok(Step::Key { key: "Escape".into(), frames: Some(1) });
        }
        let random = &mut self.random;
        let roll = random.u8(..20);
        if roll < 12 && !self.actions.is_empty() {
            let index = random.usize(..self.actions.len());
            let (action, is_down) = &mut self.actions[index];
            *is_down = !*is_down;
            return Ok(match *is_down {
                true => Step::Press { press: action.clone() },
                false => Step::Release { release: action.clone() },
            });
        }
        if roll.is_multiple_of(2)
            && let Some(step) = use_control(player, random)?
        {
            return Ok(step);
        }
        Ok(match random.u8(..3) {
            0 => Step::Click {
                click: Spot::Pixel(self.window.map(|side| random.u32(..side.max(1)).into())),
            },
            _ => Step::Key {
                key: KEYS[random.usize(..KEYS.len())].into(),
                frames: Some(random.u32(1..=20)),
            },
        })
    }
}

/// Random play in one would save over the user's real files, or delete them.
fn shows_file_dialog(player: &mut Player) -> Result<bool> {
    let mut play = player.play()?;
    let engine = play.tree().engine;
    let root: Object = engine.get(engine.tree(), "root")?.to()?;
    let windows: Vec<Object> = engine.call(root, "get_embedded_subwindows", args![])?.to()?;
    let tests = windows.into_iter().map(|it| Call::new(it, "is_class", args!["FileDialog"]));
    Ok(engine.call_all(tests)?.contains(&true.into()))
}

/// Clicks or types into one of the controls that a player could use now, if there are any.
fn use_control(player: &mut Player, random: &mut Rng) -> Result<Option<Step>> {
    let mut controls = player.play()?.visible_ui()?;
    controls.retain(|control| control.interactive && !control.disabled);
    Ok(random.choice(controls).map(|control| match control.class.ends_with("Edit") {
        true => {
            Step::Type { text: TEXTS[random.usize(..TEXTS.len())].into(), into: Some(control.path) }
        }
        false if control.item => {
            Step::Click { click: Spot::Pixel(control.centre().map(|at| (at as u32).into())) }
        }
        false => Step::Click { click: Spot::Node(control.path) },
    }))
}

fn actions(player: &mut Player) -> Result<Vec<(String, bool)>> {
    let all: Vec<String> =
        player.play()?.tree().engine.call("InputMap", "get_actions", args![])?.to()?;
    Ok(all.into_iter().filter(|name| !name.starts_with("ui_")).map(|name| (name, false)).collect())
}

/// The outcome of the fewest steps that fail as `found` did, with those steps as a file to write.
fn saved(stage: Stage, case: &Case, steps: Vec<Step>, mut found: Outcome) -> Outcome {
    let is_the_games = |failure: &Failure| {
        failure.step.is_some() && (failure.code != TIMEOUT.name() || !stage.is_out_of_time())
    };
    let Some(first) = found.failure.clone().filter(is_the_games) else { return found };
    let replay = |steps: &[Step]| {
        let playtest = Playtest::new(&case.scene, case.playtest.seed, steps.to_vec());
        let outcome = stage.replay(&Case { playtest, ..case.clone() }, None);
        outcome.failure.as_ref().is_some_and(|failure| is_same(failure, &first)).then_some(outcome)
    };
    let (total, mut attempts) = (steps.len(), 0..MAX_ATTEMPTS);
    // A hang would cost its whole time limit at every attempt.
    let is_repeatable = first.code != TIMEOUT.name() && replay(&steps).is_some();
    let steps = match is_repeatable {
        true => shrink(steps, |steps| attempts.next().and_then(|_| replay(steps))?.failure?.step),
        false => steps,
    };
    let note = match is_repeatable {
        true => format!("Shrunk from {total} steps to {}.", steps.len()),
        false => "Not shrunk, since it hangs or did not happen a second time.".to_owned(),
    };
    found = is_repeatable.then(|| replay(&steps)).flatten().unwrap_or(found);
    let mut playtest = Playtest::new(&case.scene, case.playtest.seed, steps);
    playtest.name =
        Some(format!("Found by the monkey: {}", first.message.lines().next().unwrap_or_default()));
    if let (Ok(text), Some(failure)) = (playtest.to_toml(), &mut found.failure) {
        // Named after its contents, it replaces no file of the user's.
        let digest = &blake3::hash(text.as_bytes()).to_hex()[..8];
        let path = ResPath::parse(&format!("playtests/monkey-{digest}{SUFFIX}"))
            .expect("the path is valid");
        if !stage.launcher.project.exists(&path) {
            let (path, after) = (path.clone(), Some(text.into()));
            found.trace.writes.push(gdpilot_project::Step::Write { path, before: None, after });
        }
        (failure.playtest, failure.suggestion) = (Some(path), Some(note));
    }
    found
}

/// A message may hold values that change with the steps, which a place in a script does not.
fn is_same(a: &Failure, b: &Failure) -> bool {
    (&a.code, &a.file, a.line) == (&b.code, &b.file, b.line)
        && (a.line.is_some() || a.message.lines().next() == b.message.lines().next())
}
