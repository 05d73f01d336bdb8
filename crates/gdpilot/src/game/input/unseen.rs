//! Mouse events that the engine's GUI acts on, and that no script sees.

use gdpilot_engine::{Call, Object, args};

use super::Properties;
use super::aim::{Point, vector};
use crate::error::Result;
use crate::game::Play;

/// The engine shows no script an event from this device.
const INTERNAL_DEVICE: i32 = -2;

impl Play<'_> {
    /// Lets the engine's own hit test say what is at the point.
    pub(super) fn hover(&mut self, point: Point) -> Result<()> {
        self.push_unseen("InputEventMouseMotion", point, Vec::new())
    }

    /// Takes the keyboard from any embedded window, which only a click beside it does.
    pub(super) fn focus_main_window(&mut self) -> Result<()> {
        const NOWHERE: Point = [-1e6; 2];
        let windows = self.embedded_windows()?;
        if !self.for_each("node.has_focus()", &windows)?.contains(&true.into()) {
            return Ok(());
        }
        for pressed in [true, false] {
            let button = vec![("button_index", 1.into()), ("pressed", pressed.into())];
            self.push_unseen("InputEventMouseButton", NOWHERE, button)?;
        }
        self.hover(self.game.inputs.pointer.position)
    }

    fn push_unseen(&mut self, class: &str, point: Point, mut properties: Properties) -> Result<()> {
        properties.push(("device", INTERNAL_DEVICE.into()));
        properties.extend(["position", "global_position"].map(|name| (name, vector(point))));
        let event = self.game.engine.create(class)?;
        let setters =
            properties.into_iter().map(|(name, value)| Call::new(event, "set", args![name, value]));
        let push = Call::new(self.game.root, "push_input", args![event]);
        Ok(self.game.engine.call_all(setters.chain([push])).map(drop)?)
    }

    /// From the back to the front.
    pub(super) fn embedded_windows(&mut self) -> Result<Vec<Object>> {
        Ok(self.game.engine.call(self.game.root, "get_embedded_subwindows", args![])?.to()?)
    }
}
