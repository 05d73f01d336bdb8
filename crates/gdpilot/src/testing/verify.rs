//! Playing a test twice, side by side, to find the first frame in which the two runs part.

use std::thread;
use std::time::Duration;

use super::outcome::{Failure, Outcome};
use super::player::{Case, Stage};
use crate::codes::NOT_REPEATABLE;
use crate::error::Error;
use crate::game::{Twin, UNREPEATABLE_ADVICE};

pub fn verify(stage: Stage, case: &Case) -> Outcome {
    let Stage { launcher, caller, update, on_display } = stage;
    let (caller, [first, second]) = (caller.branch(Duration::MAX), Twin::pair());
    let (outcome, twin) = thread::scope(|threads| {
        let twin = threads.spawn(move || {
            Stage { launcher, caller: &caller, update, on_display }.replay(case, Some(second))
        });
        (stage.replay(case, Some(first)), twin.join().expect("playing does not panic"))
    });
    match (&outcome.failure, twin.failure) {
        (None, Some(failure)) => {
            let message = format!("One run passed, and the other did not: {}", failure.message);
            outcome.failed(Failure { code: NOT_REPEATABLE.name().into(), message, ..failure })
        }
        (None, None) if outcome.frames != twin.frames => {
            let message = "The two runs took different numbers of frames.";
            outcome.failed(Error::new(NOT_REPEATABLE, message).suggest(UNREPEATABLE_ADVICE))
        }
        _ => outcome,
    }
}
