//! Two games in step, each on its own thread, which compare their states after every frame.

use std::sync::mpsc::{self, Receiver, Sender};

use gdpilot_engine::{Object, Variant, args};

use super::Play;
use super::state::{PLACEMENT, Snapshot};
use crate::codes::NOT_REPEATABLE;
use crate::error::{Error, Result};

pub const UNREPEATABLE_ADVICE: &str = "Look for the wall clock (Time), randomize(), a \
    RandomNumberGenerator with no seed, a thread or the end of a sound.";

/// One game's end of the line to the other.
pub struct Twin {
    fingerprints: Line<i64>,
    states: Line<Snapshot>,
}

struct Line<T>(Sender<T>, Receiver<T>);

impl Twin {
    pub fn pair() -> [Self; 2] {
        let ([a, b], [c, d]) = (Line::pair(), Line::pair());
        [Self { fingerprints: a, states: c }, Self { fingerprints: b, states: d }]
    }
}

impl<T> Line<T> {
    fn pair() -> [Self; 2] {
        let ((to_a, at_a), (to_b, at_b)) = (mpsc::channel(), mpsc::channel());
        [Self(to_b, at_a), Self(to_a, at_b)]
    }

    /// `None` once the other game has ended, which it does by its own deadline.
    fn swap(&self, own: T) -> Option<T> {
        let _ = self.0.send(own);
        self.1.recv().ok()
    }
}

impl Play<'_> {
    /// From now on, a frame after which the two games differ fails with `NOT_REPEATABLE`.
    pub fn pair_with(&mut self, twin: Twin) -> Result<()> {
        let engine = &mut self.game.engine;
        let path = engine.scratch().join("fingerprint.gd").display().to_string();
        let script: Object = engine.call("ResourceLoader", "load", args![path])?.to()?;
        let reader: Object =
            engine.call(script, "new", args![Variant::strings(PLACEMENT)])?.to()?;
        // It must outlast this call.
        engine.call(reader, "reference", args![])?;
        self.game.twin = Some((twin, reader));
        self.compare_with_twin()
    }

    pub(super) fn compare_with_twin(&mut self) -> Result<()> {
        let Some((twin, reader)) = &self.game.twin else { return Ok(()) };
        let own = self.game.engine.call(*reader, "take", args![self.game.root])?.to()?;
        if twin.fingerprints.swap(own).is_none_or(|other| other == own) {
            return Ok(());
        }
        let state = self.snapshot()?;
        let other = self.game.twin.as_ref().and_then(|(twin, _)| twin.states.swap(state.clone()));
        let Some(difference) = other.and_then(|other| state.first_difference(&other)) else {
            return Ok(());
        };
        let message = format!("Two runs differ in frame {}: {difference}.", self.game.frame);
        Err(Error::new(NOT_REPEATABLE, message).suggest(UNREPEATABLE_ADVICE))
    }
}
