//! Running a project's tests: playtests, bare scenes, random play, and GUT and gdUnit4 suites.

mod baseline;
mod monkey;
mod outcome;
mod player;
pub mod playtest;
pub mod record;
pub mod report;
mod select;
mod shrink;
mod step;
mod suites;
mod verify;

use std::thread;
use std::time::{Duration, Instant};

use gdpilot_engine::VirtualDisplay;
use outcome::Outcome;
pub use outcome::{Failure, Status};
use parking_lot::Mutex;
pub use player::expect;
use player::{Case, Stage};
pub use select::{Filter, Mode, Selection, Shard, Test};
pub use step::Step;
use suites::{Framework, Suite};

use crate::codes::TIMEOUT;
use crate::host::{Caller, Launcher};

/// Kept back from the call's time, so that a run that is cut short still has its report.
const REPORT_TIME: Duration = Duration::from_secs(2);
/// So that their names fit on a command line.
const MAX_SUITES_PER_PROCESS: usize = 50;

#[derive(Clone, Copy)]
pub struct Runner {
    pub jobs: usize,
    pub update: bool,
    pub verify: bool,
    /// Whether a test that fails with no display is played again on one, for a picture.
    pub picture_failures: bool,
    pub window: [u32; 2],
}

/// What one thread does at a time.
enum Job {
    Game(Case),
    Monkey(Case, u32),
    Suites(Vec<Suite>),
}

impl Runner {
    pub fn run(self, launcher: &Launcher, caller: &Caller, tests: Vec<Test>) -> Vec<Outcome> {
        let (jobs, mut outcomes) = self.plan(tests);
        let time = time_for_tests(caller);
        let (count, queue) = (jobs.len(), Mutex::new(jobs.iter().zip(1..)));
        let next = || queue.lock().next();
        let work = |caller: Caller| {
            let outcomes = std::iter::from_fn(next).flat_map(|(job, number)| {
                caller.progress(format!("Testing ({number} of {count})"));
                self.perform(job, launcher, &caller)
            });
            outcomes.collect::<Vec<_>>()
        };
        thread::scope(|threads| {
            let callers = (0..self.jobs.min(count)).map(|_| caller.branch(time));
            let workers: Vec<_> = callers.map(|caller| threads.spawn(|| work(caller))).collect();
            outcomes
                .extend(workers.into_iter().flat_map(|w| w.join().expect("tests do not panic")));
        });
        outcomes
    }

    /// The jobs, with the long ones first, and the outcomes that need none.
    fn plan(self, tests: Vec<Test>) -> (Vec<Job>, Vec<Outcome>) {
        let (mut jobs, mut suites, mut decided) = (Vec::new(), Vec::new(), Vec::new());
        for test in tests {
            match test {
                Test::Game(case) => jobs.push(Job::Game(case)),
                Test::Monkey(case, frames) => jobs.push(Job::Monkey(case, frames)),
                Test::Suite(suite) => suites.push(suite),
                Test::Decided(outcome) => decided.push(outcome),
            }
        }
        for framework in Framework::ALL {
            let own: Vec<_> = suites.extract_if(.., |suite| suite.framework == framework).collect();
            let size = own.len().div_ceil(self.jobs).clamp(1, MAX_SUITES_PER_PROCESS);
            jobs.splice(0..0, own.chunks(size).map(|batch| Job::Suites(batch.to_vec())));
        }
        (jobs, decided)
    }

    fn perform(self, job: &Job, launcher: &Launcher, caller: &Caller) -> Vec<Outcome> {
        let stage = Stage { launcher, caller, update: self.update, on_display: false };
        match job {
            Job::Suites(batch) => suites::run(launcher, caller, batch),
            Job::Monkey(case, frames) => {
                vec![monkey::run(stage, case, (*frames).into(), self.window)]
            }
            Job::Game(case) if self.verify => vec![verify::verify(stage, case)],
            Job::Game(case) => vec![self.pictured(stage, case, stage.replay(case, None))],
        }
    }

    /// Adds the picture of a second run, if that fails in the same frame and in the same way.
    fn pictured(self, stage: Stage, case: &Case, mut outcome: Outcome) -> Outcome {
        let cause = |outcome: &Outcome| {
            let failure =
                outcome.failure.as_ref().filter(|failure| failure.code != TIMEOUT.name())?;
            Some((failure.frame?, failure.message.clone()))
        };
        if self.picture_failures
            && cause(&outcome).is_some()
            && !case.playtest.needs_display()
            && VirtualDisplay::find_server().is_ok()
        {
            let again = Stage { on_display: true, ..stage }.replay(case, None);
            if cause(&again) == cause(&outcome) {
                outcome.trace.pictures = again.trace.pictures;
            }
        }
        outcome
    }
}

/// However many frames are asked for, only a game that is too slow to play counts as hung.
pub fn time_limit(frames: u32) -> Duration {
    const SLOWEST_FPS: u32 = 30;
    Duration::from_secs(player::DEFAULT_TIMEOUT_SECONDS.max(frames / SLOWEST_FPS).into())
}

fn time_for_tests(caller: &Caller) -> Duration {
    caller.deadline.saturating_duration_since(Instant::now() + REPORT_TIME)
}
