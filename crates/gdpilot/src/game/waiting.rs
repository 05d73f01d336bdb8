//! Running frames until something happens.

use gdpilot_engine::{Condition, Object, args};
use serde_json::Value;

use super::{Play, Stop};
use crate::codes::{CONDITION_NOT_MET, FAILED, GAME_PAUSED, INVALID_PARAMS};
use crate::error::{Error, Result};

/// Either ends the wait. With neither, all the frames run.
#[derive(Clone, Default)]
pub struct Until {
    pub expression: Option<String>,
    /// A node's path, a dot, and the signal's name.
    pub signal: Option<String>,
}

pub struct Waited {
    /// Present if the signal fired.
    pub signal_args: Option<Value>,
}

/// A wait that is under way, and that a breakpoint may interrupt.
pub(super) struct Wait {
    start: u64,
    end: u64,
    until: Until,
    pub condition: Option<Condition>,
    listener: Option<Object>,
}

impl Play<'_> {
    /// Fails, saying what was still lacking, if the frames run out or the game quits first.
    pub fn wait(&mut self, frames: u64, until: &Until) -> Result<Waited> {
        let listener = until.signal.as_deref().map(|signal| self.listen(signal)).transpose()?;
        let condition = (until.expression.is_some() || listener.is_some())
            .then(|| self.either(until.expression.as_deref(), listener))
            .transpose()?;
        let (start, until) = (self.game.frame, until.clone());
        let wait = Wait { start, end: start.saturating_add(frames), until, condition, listener };
        self.carry_on(wait, None)
    }

    /// `stop` is how the frame that was interrupted has ended, if one was.
    pub(super) fn carry_on(&mut self, wait: Wait, stop: Option<Stop>) -> Result<Waited> {
        let left = wait.end.saturating_sub(self.game.frame);
        let stop = match stop.filter(|stop| *stop != Stop::AllRun) {
            Some(stop) => stop,
            None => match self.step(left, wait.condition.as_ref()) {
                Err(error) if error.is(GAME_PAUSED) => {
                    self.game.interrupted = Some(wait);
                    return Err(error);
                }
                outcome => outcome?,
            },
        };
        if wait.condition.is_some() && stop != Stop::ConditionHeld {
            return Err(self.not_met(&wait, stop)?);
        }
        let heard = wait.listener.map(|listener| self.game.engine.get(listener, "heard"));
        let signal_args =
            heard.transpose()?.map(|args| self.tree().show_value(&args)).transpose()?;
        Ok(Waited { signal_args: signal_args.filter(|args| !args.is_null()) })
    }

    fn not_met(&mut self, wait: &Wait, stop: Stop) -> Result<Error> {
        let Until { expression, signal } = &wait.until;
        let mut lacking = Vec::from_iter(signal.iter().map(|name| format!("{name} has not fired")));
        if let Some(text) = expression {
            let seen = if stop == Stop::Quit { None } else { self.unmet(text)? };
            lacking.push(seen.unwrap_or_else(|| format!("`{text}` has not held")));
        }
        let (frames, lacking) = (self.game.frame - wait.start, lacking.join(", and "));
        let ending = if stop == Stop::Quit { " the game quit, and" } else { "," };
        Ok(Error::new(CONDITION_NOT_MET, format!("After {frames} frames{ending} {lacking}."))
            .suggest("Allow more frames, or look at the game with runtime_get_tree."))
    }

    fn listen(&mut self, given: &str) -> Result<Object> {
        let (path, name) = given.rsplit_once(['.', ':']).ok_or_else(|| {
            Error::new(INVALID_PARAMS, format!("{given:?} does not say whose signal it is."))
                .suggest("Give a node's path, a dot and the signal, such as Player.died.")
        })?;
        let node = self.scope(Some(path))?;
        let count = self.tree().signal_parameters(&node, name)?.len() as i64;
        let listener: Option<Object> =
            self.game.engine.primitive("listen", args![node.object, name, count])?.to()?;
        listener.ok_or_else(|| Error::new(FAILED, format!("The engine did not connect {given}.")))
    }
}
