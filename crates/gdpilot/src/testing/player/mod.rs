//! Performing a playtest's steps on a game of its own.

mod checks;

use std::time::{Duration, Instant};

pub use checks::expect;
use gdpilot_engine::Level;
use gdpilot_project::{Project, ResPath};

use super::baseline::{self, Tolerance};
use super::outcome::{Failure, Kind, LogLine, Outcome, StepTrace, Trace, abridged};
use super::playtest::{Playtest, Source};
use super::step::Step;
use crate::codes::*;
use crate::error::{Error, Result};
use crate::game::{Act, Display, DisplayChoice, Game, Plan, Play, Stop, Twin, Until};
use crate::host::{Caller, Launcher};

pub const DEFAULT_TIMEOUT_SECONDS: u32 = 120;
/// Comparing two games after each frame takes several times as long as the frame.
const TWIN_SLOWDOWN: u64 = 5;

pub type Verdict<T = ()> = Result<T, Box<Failure>>;

/// A playtest that is ready to be played.
#[derive(Clone)]
pub struct Case {
    pub kind: Kind,
    pub name: String,
    pub scene: ResPath,
    pub playtest: Playtest,
    /// Absent for steps of our own making.
    pub source: Option<Source>,
}

#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub launcher: &'a Launcher,
    pub caller: &'a Caller<'a>,
    /// Whether pictures and hashes that differ become the expected ones.
    pub update: bool,
    /// Whether to use a display even where no step needs one, and so picture any failure.
    pub on_display: bool,
}

pub struct Player<'a> {
    game: Game,
    case: &'a Case,
    project: &'a Project,
    caller: &'a Caller<'a>,
    update: bool,
    pub has_quit: bool,
    /// The log's last entry that has been looked at.
    seen: u64,
    new_hashes: Vec<(usize, String)>,
    trace: Trace,
}

impl Case {
    pub fn outcome(&self) -> Outcome {
        let file = self.source.as_ref().map_or(&self.scene, |source| &source.path);
        Outcome::passed(self.kind, file, &self.name)
    }
}

impl Stage<'_> {
    pub fn replay(self, case: &Case, twin: Option<Twin>) -> Outcome {
        let mut outcome = self.play(case, twin, |player| {
            let mut moments = Vec::new();
            for step in &case.playtest.steps {
                player.perform(step)?;
                moments.push(player.game.history().len());
            }
            player.require_input_delivered(&moments)
        });
        let unreached = case.playtest.steps.iter().skip(outcome.trace.steps.len());
        let unreached = unreached.map(|step| StepTrace { text: step.to_string(), frames: None });
        outcome.trace.steps.extend(unreached);
        outcome
    }

    /// Starts the case's game, and leaves the steps to `script`.
    pub fn play(
        self,
        case: &Case,
        twin: Option<Twin>,
        script: impl FnOnce(&mut Player) -> Verdict,
    ) -> Outcome {
        let started = Instant::now();
        let seconds = case.playtest.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let seconds = u64::from(seconds) * if twin.is_some() { TWIN_SLOWDOWN } else { 1 };
        let caller = &self.caller.branch(Duration::from_secs(seconds));
        let mut outcome = match self.start(case, caller) {
            Err(error) => case.outcome().failed(start_failure(error)),
            Ok(game) => {
                let (has_quit, seen, new_hashes, trace) = Default::default();
                let (project, update) = (&self.launcher.project, self.update);
                let mut player = Player {
                    game,
                    case,
                    project,
                    caller,
                    update,
                    has_quit,
                    seen,
                    new_hashes,
                    trace,
                };
                let paired = twin.map_or(Ok(()), |twin| player.play()?.pair_with(twin));
                let verdict = player.judge(paired).and_then(|()| script(&mut player));
                player.conclude(verdict)
            }
        };
        outcome.seconds = started.elapsed().as_secs_f64();
        if let Some(failure) = outcome.failure.as_mut().filter(|f| f.code == TIMEOUT.name()) {
            let (message, advice) = match self.is_out_of_time() {
                true => (
                    "The whole run was out of time.".into(),
                    "Raise --timeout, or run fewer tests.",
                ),
                false => (
                    format!("It had not ended after {seconds} seconds."),
                    "Look for an endless loop, or raise timeout_seconds.",
                ),
            };
            (failure.message, failure.suggestion) = (message, Some(advice.into()));
        }
        outcome
    }

    /// A game stops running frames a little before the deadline.
    pub fn is_out_of_time(self) -> bool {
        self.caller.deadline <= Instant::now() + Duration::from_secs(1)
    }

    fn start(self, case: &Case, caller: &Caller) -> Result<Game> {
        caller.ensure_waiting()?;
        let display = match self.on_display || case.playtest.needs_display() {
            false => Display::None,
            true => DisplayChoice::Virtual.resolve(&caller.desk).or_else(|cause| {
                let advice = "This test needs a display. On Linux, install Xvfb and Mesa.";
                DisplayChoice::Window.resolve(&caller.desk).map_err(|_| cause.suggest(advice))
            })?,
        };
        let plan = Plan { seed: case.playtest.seed(), ..Plan::new(case.scene.clone(), display) };
        Game::start(self.launcher, caller, plan)
    }
}

/// Points at the first error that the engine raised, if it raised any.
fn start_failure(error: Error) -> Failure {
    let first = error.0.data()["errors"][0].clone();
    let mut failure = Failure::from(error);
    if let Some(cause) = first["message"].as_str().filter(|text| !failure.message.contains(text)) {
        failure.message += &format!("\n{cause}");
    }
    let (file, line) = (first["file"].as_str(), first["line"].as_u64());
    Failure { file: file.map(str::to_owned), line: line.map(|line| line as u32), ..failure }
}

impl Player<'_> {
    pub fn frame(&self) -> u64 {
        self.game.frame()
    }

    pub fn play(&mut self) -> Result<Play<'_>> {
        self.game.play(self.project, self.caller)
    }

    pub fn perform(&mut self, step: &Step) -> Verdict {
        let first = self.frame();
        let mut outcome = self.attempt(step);
        let next = self.case.playtest.steps.get(self.trace.steps.len() + 1);
        let may_quit =
            self.case.source.is_none() || matches!(next.unwrap_or(step), Step::QuitsWithin { .. });
        if self.has_quit && !may_quit {
            outcome = Err(Error::new(ENGINE_EXITED, "The game quit by itself.")
                .suggest("If it should, end the playtest with { quits_within = 1 }."));
        }
        let frames = Some([first, self.frame()]);
        self.trace.steps.push(StepTrace { text: step.to_string(), frames });
        self.judge(outcome)
    }

    /// An error that the game raised comes first, since it is the likely cause of any other.
    fn judge(&mut self, outcome: Result<()>) -> Verdict {
        let (log, allowed) = (self.game.log(), &self.case.playtest.allow_errors);
        let raised =
            log.problems_since(std::mem::replace(&mut self.seen, log.last_id())).find(|entry| {
                entry.level == Level::Error
                    && !allowed.iter().any(|text| entry.message.contains(text))
            });
        let failure = match (raised, outcome) {
            (Some(entry), _) => Failure::from(&entry),
            (None, Err(error)) => error.into(),
            (None, Ok(())) => return Ok(()),
        };
        self.fail_at(self.trace.steps.len(), failure)
    }

    /// `step` counts from 1, and is 0 before the first.
    fn fail_at(&self, step: usize, failure: Failure) -> Verdict {
        let step = Some(step).filter(|number| *number > 0);
        let failure = Failure { step, frame: Some(self.frame()), ..failure };
        Err(Box::new(match &self.case.source {
            Some(source) => failure.placed(&source.path, step.and_then(|n| source.line_of(n - 1))),
            None => failure,
        }))
    }

    /// `moments` has the length of the game's history after each step.
    fn require_input_delivered(&self, moments: &[usize]) -> Verdict {
        let matters = self.case.kind == Kind::Playtest && !self.has_quit;
        let Some((moment, frames)) = self.game.undelivered_input().filter(|_| matters) else {
            return Ok(());
        };
        let message = format!(
            "The test ended before this step's input reached the game. Add {{ wait = {frames} }} after it."
        );
        let step = moments.partition_point(|length| *length <= moment) + 1;
        self.fail_at(step, Error::new(INVALID_STATE, message).into())
    }

    fn attempt(&mut self, step: &Step) -> Result<()> {
        if let Some((event, frames)) = step.gesture() {
            self.play()?.queue_inputs(&[serde_json::from_value(event)?])?;
            return self.advance(frames);
        }
        match step.clone() {
            Step::Wait { wait } => self.advance(wait.into()),
            Step::Until { until, within } => {
                self.wait_for(&Until { expression: Some(until), signal: None }, within)
            }
            Step::Signal { signal, within } => {
                let signal =
                    if signal.contains(['.', ':']) { signal } else { format!("self.{signal}") };
                self.wait_for(&Until { expression: None, signal: Some(signal) }, within)
            }
            Step::Expect { expect: expression } => expect(&mut self.play()?, &expression),
            Step::Input { input } => self.play()?.perform(&Act::Input(input)),
            Step::Set { set, to } => {
                let mut play = self.play()?;
                let (node_path, property) = match set.split_once(':') {
                    Some((node, property)) => (node.to_owned(), property.to_owned()),
                    None => (play.scope(None)?.path, set),
                };
                play.perform(&Act::Set { node_path, property, value: to.unwrap_or_default().0 })
            }
            Step::Run { run, on } => self.play()?.perform(&Act::Code { code: run, scope_path: on }),
            Step::Screenshot { screenshot, tolerance, threshold, region } => {
                self.screenshot(&screenshot, region, Tolerance { share: tolerance, threshold })
            }
            Step::Hash { hash } => self.hash(&hash),
            Step::QuitsWithin { quits_within: frames } => {
                self.advance(frames.into())?;
                let message = format!("The game did not quit within {frames} frames.");
                self.has_quit.then_some(()).ok_or_else(|| Error::new(CONDITION_NOT_MET, message))
            }
            _ => unreachable!("every other step is a gesture"),
        }
    }

    fn advance(&mut self, frames: u64) -> Result<()> {
        self.has_quit = self.has_quit || self.play()?.step(frames, None)? == Stop::Quit;
        Ok(())
    }

    fn conclude(mut self, verdict: Verdict) -> Outcome {
        if verdict.is_err()
            && self.trace.pictures.is_empty()
            && let Ok(picture) = self.play().and_then(|mut play| play.picture())
        {
            self.trace.pictures.push(("failure", baseline::encode(&picture)));
        }
        if let Some(source) = self.case.source.as_ref().filter(|_| !self.new_hashes.is_empty()) {
            let after = source.with_hashes(&self.new_hashes).into();
            self.write(source.path.clone(), Some(source.text.clone().into()), after);
        }
        let frames = Some(self.frame());
        self.trace.log = abridged(self.game.log().since(0).iter().map(LogLine::from).collect());
        let mut outcome = Outcome { frames, trace: self.trace, ..self.case.outcome() };
        if let Err(failure) = verdict {
            // What a failing test saw is not what anyone should expect.
            outcome.trace.writes.clear();
            outcome = outcome.failed(*failure);
        }
        outcome
    }

    fn write(&mut self, path: ResPath, before: Option<Vec<u8>>, after: Vec<u8>) {
        self.trace.writes.push(gdpilot_project::Step::Write { path, before, after: Some(after) });
    }
}
