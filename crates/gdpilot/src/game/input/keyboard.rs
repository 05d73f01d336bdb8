//! Keys, typing, and where it goes.

use gdpilot_engine::{Call, Object, Variant, args};

use super::aim::unreachable;
use super::events::{Data, invalid};
use super::schedule::Schedule;
use super::{Inputs, Properties, Signal};
use crate::error::Result;
use crate::game::Play;
use crate::values::KEY_MASK;

pub const EVENT: &str = "InputEventKey";
const SPECIAL: i64 = 1 << 22;
const KEY_TAB: i64 = SPECIAL | 0x02;
const KEY_ENTER: i64 = SPECIAL | 0x05;
/// Each one's property, its key, and its bit in the code of a name such as `Ctrl+S`.
const MODIFIERS: [(&str, i64, i64); 4] = [
    ("shift_pressed", SPECIAL | 0x15, 1 << 25),
    ("ctrl_pressed", SPECIAL | 0x16, 1 << 28),
    ("meta_pressed", SPECIAL | 0x17, 1 << 27),
    ("alt_pressed", SPECIAL | 0x18, 1 << 26),
];
const FOCUS_NONE: Variant = Variant::Int(0);
const MAX_TYPED_BYTES: usize = 100_000;

pub fn control(code: i64) -> String {
    format!("key {code}")
}

impl Inputs {
    /// Modifier keys that are down go with every key and mouse event.
    pub(super) fn held_modifiers(&self) -> Properties {
        let held = MODIFIERS.iter().filter(|(_, code, _)| self.down.contains(&control(*code)));
        held.map(|(name, ..)| (*name, true.into())).collect()
    }
}

impl Play<'_> {
    /// An input map may bind either code, so one stands in for the other.
    pub(super) fn key(&mut self, data: &Data) -> Result<(i64, Properties)> {
        let logical = data.keycode.as_ref().map(|code| self.tree().keycode(&code.0)).transpose()?;
        let physical =
            data.physical_keycode.as_ref().map(|code| self.tree().keycode(&code.0)).transpose()?;
        let full = logical.or(physical).ok_or_else(|| invalid("event_data needs a `keycode`."))?;
        let named = MODIFIERS.iter().filter(|(.., bit)| full & bit != 0);
        let mut modifiers: Properties = named.map(|(name, ..)| (*name, true.into())).collect();
        modifiers.extend(data.modifiers());
        let code = full & KEY_MASK;
        let mut properties = key_properties(code, data.unicode.unwrap_or(typed(code, &modifiers)));
        properties.extend(physical.map(|code| ("physical_keycode", (code & KEY_MASK).into())));
        properties.extend(modifiers);
        Ok((code, properties))
    }

    pub(super) fn focus(&mut self, path: &str) -> Result<()> {
        let mut node = self.tree().node(path)?;
        let engine = &mut self.game.engine;
        if engine.call(node.object, "is_class", args!["SpinBox"])?.to()? {
            node.object = engine.call(node.object, "get_line_edit", args![])?.to()?;
        }
        let [focus_mode, is_editable, is_line, window] = self.game.engine.call_each([
            Call::new(node.object, "get", args!["focus_mode"]),
            Call::new(node.object, "get", args!["editable"]),
            Call::new(node.object, "has_method", args!["is_editing"]),
            Call::new(node.object, "get_window", args![]),
        ])?;
        if [Variant::Nil, FOCUS_NONE].contains(&focus_mode) {
            return Err(unreachable(&node, "cannot take the keyboard's focus"));
        }
        if is_editable == false.into() {
            return Err(unreachable(&node, "is not editable"));
        }
        self.require_usable(&node)?;
        let window = Some(window.to::<Object>()?).filter(|window| *window != self.game.root);
        if window.is_none() {
            self.focus_main_window()?;
        }
        let steps = [
            window.map(|window| Call::new(window, "grab_focus", args![])),
            Some(Call::new(node.object, "grab_focus", args![])),
            // After Enter, a line keeps the focus and takes no more text.
            is_line.to::<bool>()?.then(|| Call::new(node.object, "edit", args![])),
        ];
        Ok(self.game.engine.call_all(steps.into_iter().flatten()).map(drop)?)
    }
}

/// The character that a key makes, where that is the same on every layout.
fn typed(code: i64, modifiers: &Properties) -> u32 {
    let mut held = modifiers.iter().filter(|(_, is_held)| *is_held == true.into());
    match (u8::try_from(code), held.next(), held.next()) {
        (Ok(key @ b' '..=b'~'), None, _) => key.to_ascii_lowercase().into(),
        (Ok(key @ b'A'..=b'Z'), Some(("shift_pressed", _)), None) => key.into(),
        _ => 0,
    }
}

pub fn schedule_text(data: &Data, schedule: &mut Schedule) -> Result<()> {
    let text = data.text.as_deref().ok_or_else(|| invalid("event_data needs a `text`."))?;
    if text.len() > MAX_TYPED_BYTES {
        return Err(invalid(format!("At most {MAX_TYPED_BYTES} bytes can be typed at once.")));
    }
    if let Some(path) = &data.node_path {
        schedule.add(Signal::Focus(path.clone()));
    }
    let enter = data.submit.unwrap_or(false).then_some('\n');
    for character in text.replace("\r\n", "\n").chars().chain(enter) {
        let mut properties = match character {
            '\n' => key_properties(KEY_ENTER, 0),
            '\t' => key_properties(KEY_TAB, 0),
            ' '..='~' => key_properties(character.to_ascii_uppercase() as i64, character.into()),
            _ => key_properties(0, character.into()),
        };
        properties.push(("shift_pressed", character.is_ascii_uppercase().into()));
        for pressed in [true, false] {
            schedule.add(Signal::switch(EVENT, &properties, pressed));
        }
    }
    // What the text submits is there for the next event.
    schedule.frame += 1;
    Ok(())
}

fn key_properties(code: i64, unicode: u32) -> Properties {
    let codes = ["keycode", "physical_keycode", "key_label"].map(|name| (name, code.into()));
    codes.into_iter().chain([("unicode", unicode.into())]).collect()
}
