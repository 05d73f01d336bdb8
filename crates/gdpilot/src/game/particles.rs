//! GPU particles move only when a frame is drawn, and a stepped game draws only for a picture.

use gdpilot_engine::{Call, Object, args};

use super::Play;
use super::picture::force_draw;
use crate::error::Result;

/// The engine catches up in steps of about this many seconds.
const STEP: f64 = 1.0 / 30.0;

impl Play<'_> {
    /// Gives each emitter the time since it last moved, which it spends in the next draws. Any draw
    /// that this makes takes the `shader_time`, with the emitters held still.
    pub(super) fn catch_up_particles(&mut self, shader_time: &mut f64) -> Result<()> {
        let game = &mut *self.game;
        let missed = (game.frame - game.particles_frame) as f64 / f64::from(game.frames_per_second);
        let is_due = missed >= STEP;
        if is_due {
            game.particles_frame = game.frame;
        }
        let engine = &mut game.engine;
        let (mut before, mut after, mut is_any_emitting) = (Vec::new(), Vec::new(), false);
        for class in ["GPUParticles2D", "GPUParticles3D"] {
            let found = engine.call(game.root, "find_children", args!["*", class, true, false])?;
            for emitter in found.to::<Vec<Object>>()? {
                let questions = [
                    "can_process",
                    "is_emitting",
                    "get_one_shot",
                    "get_lifetime",
                    "get_speed_scale",
                ];
                let [runs, emits, is_burst, lifetime, speed] = engine
                    .call_each(questions.map(|method| Call::new(emitter, method, args![])))?;
                let (emits, speed): (bool, f64) = (emits.to()?, speed.to()?);
                // Nothing tells when a burst began, so it is shown early in its course.
                let lifetimes = if emits && is_burst.to()? { 0.3 } else { 2.0 };
                let time = (missed * speed).min(lifetimes * lifetime.to::<f64>()?);
                if runs.to()? {
                    is_any_emitting |= emits && is_due;
                    let request = Call::new(emitter, "request_particles_process", args![time]);
                    before.extend(is_due.then_some(request));
                    before.push(Call::new(emitter, "set_speed_scale", args![0.0]));
                    after.push(Call::new(emitter, "set_speed_scale", args![speed]));
                }
            }
        }
        if !before.is_empty() {
            // A draw only notes which emitters are in view; the one after it moves them.
            before.push(force_draw(std::mem::take(shader_time)));
            engine.call_all(before.into_iter().chain(after))?;
        }
        if is_any_emitting {
            let message = "GPU particles were run on for this picture from where their emitters are now, so trails and the age of a burst are not exact.";
            self.caller.warn("PARTICLES_APPROXIMATE", message);
        }
        Ok(())
    }
}
