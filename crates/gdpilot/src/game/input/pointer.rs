//! The mouse, and fingers on the screen.

use std::collections::HashMap;

use gdpilot_engine::{Type, Variant, args};

use super::Properties;
use super::aim::{Aim, Point, vector};
use crate::error::Result;
use crate::game::{Clock, Display, Play};

/// In the window's pixels.
#[derive(Default)]
pub struct Pointer {
    pub position: Point,
    button_mask: i64,
    fingers: HashMap<i64, Point>,
    /// The first one down, which the engine may also report as the mouse.
    first_finger: Option<i64>,
}

impl Play<'_> {
    /// Goes one of `steps_left` equal steps. With `relative`, the event reports that much motion.
    pub(super) fn move_pointer(
        &mut self,
        to: Option<Point>,
        steps_left: u64,
        relative: Option<Point>,
        keys: Properties,
    ) -> Result<()> {
        let from = self.game.inputs.pointer.position;
        let to = step(from, to, steps_left);
        // Even for no distance, since a person may have moved a real one.
        self.place_pointer(to)?;
        if from == to && relative.is_none() {
            return Ok(());
        }
        let motion = motion(relative.unwrap_or([to[0] - from[0], to[1] - from[1]]));
        self.send_mouse("InputEventMouseMotion", [motion, keys].concat())
    }

    fn place_pointer(&mut self, to: Point) -> Result<()> {
        self.game.inputs.pointer.position = to;
        // With a display, `get_mouse_position` asks that and not the last event. In a window on the
        // wall clock, the pointer is the person's.
        if let (Display::Virtual, _) | (Display::Window, Clock::Stepped) =
            (self.game.display, self.game.clock)
        {
            let pixel = Variant::Math(Type::Vector2i, to.into());
            self.game.engine.call("DisplayServer", "warp_mouse", args![pixel])?;
        }
        Ok(())
    }

    pub(super) fn press_button(
        &mut self,
        aim: &Aim,
        index: i64,
        pressed: bool,
        keys: Properties,
    ) -> Result<()> {
        let is_wheel = (4..=7).contains(&index);
        let to = self.locate(aim, pressed && !is_wheel)?;
        self.move_pointer(to, 1, None, keys.clone())?;
        let (mask, bit) = (&mut self.game.inputs.pointer.button_mask, 1 << (index - 1));
        *mask = if pressed { *mask | bit } else { *mask & !bit };
        let button = vec![("button_index", index.into()), ("pressed", pressed.into())];
        self.send_mouse("InputEventMouseButton", [button, keys].concat())
    }

    fn send_mouse(&mut self, class: &str, own: Properties) -> Result<()> {
        let Pointer { position, button_mask, .. } = self.game.inputs.pointer;
        let mut properties = [self.game.inputs.held_modifiers(), own].concat();
        properties.extend(["position", "global_position"].map(|name| (name, vector(position))));
        properties.push(("button_mask", button_mask.into()));
        self.send(class, properties)
    }

    pub(super) fn put_finger(&mut self, finger: i64, aim: &Aim, pressed: bool) -> Result<()> {
        let to = self.locate(aim, pressed)?.unwrap_or(self.finger(finger));
        let pointer = &mut self.game.inputs.pointer;
        pointer.first_finger = pointer.first_finger.or(pressed.then_some(finger));
        self.send_touch("InputEventScreenTouch", finger, to, vec![("pressed", pressed.into())])?;
        self.game.inputs.pointer.first_finger.take_if(|first| *first == finger && !pressed);
        Ok(())
    }

    pub(super) fn slide_finger(&mut self, finger: i64, aim: &Aim, steps_left: u64) -> Result<()> {
        let from = self.finger(finger);
        let to = step(from, self.locate(aim, false)?, steps_left);
        let motion = motion([to[0] - from[0], to[1] - from[1]]);
        self.send_touch("InputEventScreenDrag", finger, to, motion)
    }

    fn finger(&self, finger: i64) -> Point {
        self.game.inputs.pointer.fingers.get(&finger).copied().unwrap_or_default()
    }

    fn send_touch(
        &mut self,
        class: &str,
        finger: i64,
        at: Point,
        mut properties: Properties,
    ) -> Result<()> {
        self.game.inputs.pointer.fingers.insert(finger, at);
        if self.game.inputs.pointer.first_finger == Some(finger)
            && self.game.engine.call("Input", "is_emulating_mouse_from_touch", args![])?.to()?
        {
            self.place_pointer(at)?;
        }
        properties.extend([("index", finger.into()), ("position", vector(at))]);
        self.send(class, properties)
    }
}

fn step(from: Point, to: Option<Point>, steps_left: u64) -> Point {
    let to = to.unwrap_or(from);
    [0, 1].map(|axis| (from[axis] + (to[axis] - from[axis]) / steps_left as f64).round())
}

fn motion(relative: Point) -> Properties {
    ["relative", "screen_relative"].map(|name| (name, vector(relative))).into()
}
