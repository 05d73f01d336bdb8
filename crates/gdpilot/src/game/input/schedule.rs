//! Laying an event out over frames, as the signals that a real device would send.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use gdpilot_engine::args;

use super::aim::Aim;
use super::events::{Data, InputEvent, Kind, invalid, numbered, point};
use super::{EventId, Properties, Queued, Signal, keyboard};
use crate::codes::NOT_FOUND;
use crate::error::{Error, Result};
use crate::game::Play;

const MOUSE_BUTTONS: [&str; 9] = [
    "left",
    "right",
    "middle",
    "wheel_up",
    "wheel_down",
    "wheel_left",
    "wheel_right",
    "xbutton1",
    "xbutton2",
];
const JOYPAD_BUTTONS: [&str; 21] = [
    "a",
    "b",
    "x",
    "y",
    "back",
    "guide",
    "start",
    "left_stick",
    "right_stick",
    "left_shoulder",
    "right_shoulder",
    "dpad_up",
    "dpad_down",
    "dpad_left",
    "dpad_right",
    "misc1",
    "paddle1",
    "paddle2",
    "paddle3",
    "paddle4",
    "touchpad",
];
const JOYPAD_AXES: [&str; 6] =
    ["left_x", "left_y", "right_x", "right_y", "trigger_left", "trigger_right"];
const DRAG_FRAMES: u64 = 10;
const MAX_DRAG_FRAMES: u64 = 10_000;
const MAX_NOTCHES: f64 = 1000.0;

/// Events laid out over frames, before they join the queue.
pub(super) struct Schedule {
    pub frame: u64,
    /// The event that is being laid out.
    pub event: EventId,
    pub signals: Vec<Queued>,
    /// When each key, button or action last goes down or up.
    pub last_change: HashMap<String, u64>,
}

impl Schedule {
    pub fn add(&mut self, signal: Signal) {
        self.push(signal, None);
    }

    fn push(&mut self, signal: Signal, change: Option<(String, bool)>) {
        let (frame, event) = (self.frame, self.event);
        let is_first = self.signals.last().is_none_or(|last| last.event != event);
        self.signals.push(Queued { frame, signal, change, event, is_first });
    }

    /// A control that went down and up within one frame would be missed by a script that polls it.
    fn change(&mut self, control: &str, is_down: bool, signal: Signal) {
        let earliest = self.last_change.get(control).map_or(0, |frame| frame + 1);
        self.frame = self.frame.max(earliest);
        self.last_change.insert(control.to_owned(), self.frame);
        self.push(signal, Some((control.to_owned(), is_down)));
    }

    /// With `hold`, it lets go after that many frames, while later events go on from now.
    fn switch(&mut self, control: &str, (is_down, hold): Press, signal: impl Fn(bool) -> Signal) {
        self.change(control, is_down, signal(is_down));
        if let Some(frames) = hold {
            let now = self.frame;
            self.frame += frames;
            self.change(control, false, signal(false));
            self.frame = now;
        }
    }

    /// Moves in equal steps, one a frame.
    fn glide(&mut self, frames: u64, step: impl Fn(u64) -> Signal) {
        for steps_left in (1..=frames).rev() {
            self.frame += 1;
            self.add(step(steps_left));
        }
        self.frame += 1;
    }
}

/// Whether it goes down, and for how many frames.
type Press = (bool, Option<u64>);

impl Play<'_> {
    pub(super) fn schedule(&mut self, event: &InputEvent, schedule: &mut Schedule) -> Result<()> {
        event.refuse_stray_fields()?;
        let data = &event.event_data;
        let rate = u64::from(self.game.frames_per_second);
        let frames = |ms: Option<u32>| (u64::from(ms.unwrap_or(0)) * rate).div_ceil(1000);
        schedule.frame +=
            frames(event.delay_before_ms) + u64::from(event.delay_before_frames.unwrap_or(0));
        let (hold, device) = (event.hold_frames.map(u64::from), data.device.unwrap_or(0).into());
        let press = (data.pressed.unwrap_or(true), hold);
        match event.event_type {
            Kind::Action => {
                let strength = within("strength", data.strength.unwrap_or(1.0), 0.0..=1.0)?;
                let action = self.action(data)?;
                let properties = vec![("action", action.into()), ("strength", strength.into())];
                let signal = |down| Signal::switch("InputEventAction", &properties, down);
                schedule.switch(&format!("action {action}"), press, signal);
            }
            Kind::Key => {
                let (code, properties) = self.key(data)?;
                let signal = |down| Signal::switch(keyboard::EVENT, &properties, down);
                schedule.switch(&keyboard::control(code), press, signal);
            }
            Kind::SendText => keyboard::schedule_text(data, schedule)?,
            Kind::MouseMotion => {
                let (aim, relative) = (data.aim()?, point(&data.relative)?);
                if relative.is_none() {
                    data.required_aim()?;
                }
                schedule.add(Signal::Move { aim, steps_left: 1, relative, keys: data.modifiers() });
            }
            Kind::MouseButton => self.button(data, data.aim()?, press, false, schedule)?,
            Kind::Click | Kind::ClickNode => {
                let hold = hold.unwrap_or(frames(data.click_delay_ms)).max(1);
                self.button(data, data.required_aim()?, (true, Some(hold)), false, schedule)?;
                // What the click opens or closes is there for the next event.
                schedule.frame += hold + 1;
                if data.double_click == Some(true) {
                    self.button(data, Aim::Here, (true, Some(hold)), true, schedule)?;
                    schedule.frame += hold + 1;
                }
            }
            Kind::Drag => {
                let (to, frames) = (data.destination()?, drag_frames(hold)?);
                self.button(data, data.required_aim()?, (true, None), false, schedule)?;
                schedule.glide(frames, |steps_left| Signal::Move {
                    aim: to.clone(),
                    steps_left,
                    relative: None,
                    keys: data.modifiers(),
                });
                self.button(data, Aim::Here, (false, None), false, schedule)?;
                schedule.frame += 1;
            }
            Kind::Scroll => scroll(data, schedule)?,
            Kind::Touch => {
                let aim = if press.0 { data.required_aim()? } else { data.aim()? };
                self.touch(device, aim, press, schedule)?;
            }
            Kind::TouchDrag => {
                let (to, frames) = (data.destination()?, drag_frames(hold)?);
                self.touch(device, data.required_aim()?, (true, None), schedule)?;
                schedule.glide(frames, |steps_left| Signal::Slide {
                    finger: device,
                    aim: to.clone(),
                    steps_left,
                });
                self.touch(device, Aim::Here, (false, None), schedule)?;
                schedule.frame += 1;
            }
            Kind::JoypadButton | Kind::JoypadMotion => joypad(event, device, press, schedule)?,
        }
        schedule.frame += frames(event.delay_after_ms);
        Ok(())
    }

    fn button(
        &mut self,
        data: &Data,
        aim: Aim,
        press: Press,
        is_second: bool,
        schedule: &mut Schedule,
    ) -> Result<()> {
        let named = data.button_index.as_ref();
        let index =
            named.map_or(Ok(1), |given| numbered("button_index", given, 1, &MOUSE_BUTTONS))?;
        self.refuse_early_miss(&aim, press, schedule)?;
        schedule.switch(&format!("button {index}"), press, |pressed| {
            let mut keys = data.modifiers();
            keys.extend((pressed && is_second).then(|| ("double_click", true.into())));
            let aim = if pressed == press.0 { aim.clone() } else { Aim::Here };
            Signal::Button { aim, index, pressed, keys }
        });
        Ok(())
    }

    fn touch(
        &mut self,
        finger: i64,
        aim: Aim,
        press: Press,
        schedule: &mut Schedule,
    ) -> Result<()> {
        self.refuse_early_miss(&aim, press, schedule)?;
        schedule.switch(&format!("finger {finger}"), press, |pressed| {
            let aim = if pressed == press.0 { aim.clone() } else { Aim::Here };
            Signal::Touch { finger, aim, pressed }
        });
        Ok(())
    }

    /// Where nothing can change before a press is due, this call can already say that it would miss.
    fn refuse_early_miss(&mut self, aim: &Aim, press: Press, schedule: &Schedule) -> Result<()> {
        let is_first = schedule.signals.is_empty() && self.game.inputs.queue.is_empty();
        if press.0 && is_first && schedule.frame == self.game.frame {
            self.locate(aim, true)?;
        }
        Ok(())
    }

    fn action<'d>(&mut self, data: &'d Data) -> Result<&'d str> {
        let action =
            data.action.as_deref().ok_or_else(|| invalid("event_data needs an `action`."))?;
        let engine = &mut self.game.engine;
        if engine.call("InputMap", "has_action", args![action])?.to()? {
            return Ok(action);
        }
        let known: Vec<String> = engine.call("InputMap", "get_actions", args![])?.to()?;
        let own: Vec<_> =
            known.iter().filter(|name| !name.starts_with("ui_")).map(String::as_str).collect();
        Err(Error::new(NOT_FOUND, format!("The project has no input action {action:?}."))
            .suggest_nearest(action, &known, &format!("Its own actions are: {}.", own.join(", "))))
    }
}

fn scroll(data: &Data, schedule: &mut Schedule) -> Result<()> {
    let lacking = || invalid("A scroll needs `relative`: notches to the right, and down.");
    let [right, down] = point(&data.relative)?.ok_or_else(lacking)?;
    let mut aim = data.aim()?;
    for (notches, backwards) in [(down, 4), (right, 6)] {
        let count = within("relative", notches, -MAX_NOTCHES..=MAX_NOTCHES)?.abs().ceil() as usize;
        let index = backwards + i64::from(notches > 0.0);
        for pressed in [true, false].repeat(count) {
            // What was aimed at scrolls away.
            let aim = std::mem::replace(&mut aim, Aim::Here);
            schedule.add(Signal::Button { aim, index, pressed, keys: data.modifiers() });
        }
    }
    Ok(())
}

fn joypad(event: &InputEvent, device: i64, press: Press, schedule: &mut Schedule) -> Result<()> {
    let data = &event.event_data;
    let needs = |field| invalid(format!("event_data needs `{field}`."));
    let mut properties: Properties = vec![("device", device.into())];
    if event.event_type == Kind::JoypadButton {
        let given = data.button_index.as_ref().ok_or_else(|| needs("button_index"))?;
        let index = numbered("button_index", given, 0, &JOYPAD_BUTTONS)?;
        properties.push(("button_index", index.into()));
        let signal = |down| Signal::switch("InputEventJoypadButton", &properties, down);
        schedule.switch(&format!("joypad {device} button {index}"), press, signal);
        return Ok(());
    }
    let axis = numbered("axis", data.axis.as_ref().ok_or_else(|| needs("axis"))?, 0, &JOYPAD_AXES)?;
    let value =
        within("axis_value", data.axis_value.ok_or_else(|| needs("axis_value"))?, -1.0..=1.0)?;
    schedule.switch(
        &format!("joypad {device} axis {axis}"),
        (value != 0.0, press.1),
        |is_off_centre| {
            let value = if is_off_centre { value } else { 0.0 };
            let own = vec![("axis", axis.into()), ("axis_value", value.into())];
            Signal::Plain("InputEventJoypadMotion", [properties.clone(), own].concat())
        },
    );
    Ok(())
}

fn drag_frames(hold: Option<u64>) -> Result<u64> {
    let frames = hold.unwrap_or(DRAG_FRAMES);
    within("A drag's hold_frames", frames as f64, 1.0..=MAX_DRAG_FRAMES as f64).map(|_| frames)
}

fn within(field: &str, value: f64, range: RangeInclusive<f64>) -> Result<f64> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(invalid(format!("{field} goes from {} to {}, and is {value}.", range.start(), range.end())))
}
