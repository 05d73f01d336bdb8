//! One key, button or stick direction of an input action, as users give it and as files store it.

use gdpilot_engine::{Variant, args};
use gdpilot_text::Literal;
use plainspoken::AnyValue;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::codes::INVALID_PARAMS;
use crate::error::{Error, Result};
use crate::live::LiveTree;
use crate::values::KEY_MASK;

const ALL_DEVICES: i64 = -1;
/// Each modifier with its bit in a keycode.
const MODIFIERS: [(&str, u8); 4] = [("shift", 25), ("alt", 26), ("meta", 27), ("ctrl", 28)];

/// The engine's constants without their prefix, in order.
struct Names {
    prefix: &'static str,
    first: i64,
    last: i64,
    names: &'static str,
}

const MOUSE_BUTTONS: Names = Names {
    prefix: "mouse_button_",
    first: 1,
    last: 9,
    names: "left right middle wheel_up wheel_down wheel_left wheel_right xbutton1 xbutton2",
};
const JOY_BUTTONS: Names = Names {
    prefix: "joy_button_",
    first: 0,
    last: 127,
    names: "a b x y back guide start left_stick right_stick left_shoulder right_shoulder \
        dpad_up dpad_down dpad_left dpad_right",
};
const JOY_AXES: Names = Names {
    prefix: "joy_axis_",
    first: 0,
    last: 9,
    names: "left_x left_y right_x right_y trigger_left trigger_right",
};

impl Names {
    fn read(&self, field: &str, given: &Option<AnyValue>) -> Result<i64> {
        let Some(AnyValue(given)) = given else { return Ok(self.first) };
        let text = given.as_str().unwrap_or_default().to_lowercase();
        let name = text.strip_prefix(self.prefix).unwrap_or(&text);
        let named = self.names.split(' ').zip(self.first..).find(|(known, _)| *known == name);
        let number = named.map(|(_, number)| number).or(given.as_i64()).or(text.parse().ok());
        number.filter(|number| (self.first..=self.last).contains(number)).ok_or_else(|| {
            let names = self.names.replace(' ', ", ");
            Error::new(INVALID_PARAMS, format!("{given} is no {field}.")).suggest(format!(
                "Give a number from {} to {}, or one of {names}.",
                self.first, self.last
            ))
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Binding {
    #[serde(rename = "type")]
    kind: Kind,
    /// A name such as Space or Ctrl+S, or a code.
    keycode: Option<AnyValue>,
    /// Bind the key's place on the keyboard, whatever the layout. Default true.
    physical: Option<bool>,
    shift: Option<bool>,
    ctrl: Option<bool>,
    alt: Option<bool>,
    meta: Option<bool>,
    /// A number, or a name such as left, wheel_up, a, start or dpad_up.
    button_index: Option<AnyValue>,
    /// It has no effect: a binding matches both press and release.
    #[expect(dead_code, reason = "the toolkit takes it")]
    pressed: Option<bool>,
    /// A number, or a name such as left_x or trigger_right.
    axis: Option<AnyValue>,
    /// The stick's direction: -1 or 1.
    axis_value: Option<f64>,
    /// Default -1, which is every device.
    device: Option<i64>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Key,
    MouseButton,
    JoypadButton,
    JoypadMotion,
}

impl Binding {
    /// The event as the editor would save it.
    pub fn literal(&self, editor: &mut LiveTree) -> Result<Literal> {
        let invalid = |message: &str| Error::new(INVALID_PARAMS, message);
        let mut keycode = 0;
        let (class, mut properties): (_, Vec<(&str, Variant)>) = match self.kind {
            Kind::Key => {
                keycode = editor.keycode(
                    &self.keycode.as_ref().ok_or_else(|| invalid("A key needs a `keycode`."))?.0,
                )?;
                let field =
                    if self.physical == Some(false) { "keycode" } else { "physical_keycode" };
                ("InputEventKey", vec![(field, (keycode & KEY_MASK).into())])
            }
            Kind::MouseButton => {
                let button = MOUSE_BUTTONS.read("mouse button", &self.button_index)?;
                ("InputEventMouseButton", vec![("button_index", button.into())])
            }
            Kind::JoypadButton => {
                let button = JOY_BUTTONS.read("joypad button", &self.button_index)?;
                ("InputEventJoypadButton", vec![("button_index", button.into())])
            }
            Kind::JoypadMotion => {
                let direction = self.axis_value.filter(|value| *value != 0.0);
                let direction = direction
                    .ok_or_else(|| invalid("A stick needs an `axis_value` of -1 or 1."))?;
                let axis = JOY_AXES.read("joypad axis", &self.axis)?;
                (
                    "InputEventJoypadMotion",
                    vec![("axis", axis.into()), ("axis_value", direction.signum().into())],
                )
            }
        };
        let held = [self.shift, self.alt, self.meta, self.ctrl];
        if matches!(self.kind, Kind::JoypadButton | Kind::JoypadMotion)
            && held.contains(&Some(true))
        {
            return Err(invalid("Only a key or a mouse button can need shift, ctrl, alt or meta."));
        }
        properties.push(("device", self.device.unwrap_or(ALL_DEVICES).into()));
        let event = editor.engine.create(class)?;
        for (name, value) in properties {
            editor.engine.set(event, name, value)?;
        }
        for ((name, bit), held) in MODIFIERS.into_iter().zip(held) {
            if held == Some(true) || keycode >> bit & 1 == 1 {
                editor.engine.set(event, &format!("{name}_pressed"), true)?;
            }
        }
        editor.literal(event.into())
    }
}

/// A stored event in the shape of a [`Binding`]. Two that are shown alike match the same input.
pub fn describe(editor: &mut LiveTree, event: &Literal) -> Result<Value> {
    let Literal::Object { class, .. } = event else { return Ok(event.to_string().into()) };
    let number = |name| event.get(name).and_then(Literal::as_int).unwrap_or(0);
    let mut shown = match class.as_str() {
        "InputEventKey" => {
            let codes = ["keycode", "physical_keycode", "key_label"].map(number);
            let code = codes.into_iter().find(|code| *code != 0).unwrap_or(0);
            let name: String = editor.engine.call("OS", "get_keycode_string", args![code])?.to()?;
            json!({ "type": "key", "keycode": name, "physical": codes[0] == 0 && codes[1] != 0 })
        }
        "InputEventMouseButton" => {
            json!({ "type": "mouse_button", "button_index": number("button_index") })
        }
        "InputEventJoypadButton" => {
            json!({ "type": "joypad_button", "button_index": number("button_index") })
        }
        "InputEventJoypadMotion" => {
            let direction = event.get("axis_value").and_then(Literal::as_float).map(f64::signum);
            json!({ "type": "joypad_motion", "axis": number("axis"), "axis_value": direction })
        }
        other => json!({ "type": other }),
    };
    let is_on = |name: &str| event.get(name).and_then(Literal::as_bool) == Some(true);
    for (name, _) in MODIFIERS {
        if is_on(&format!("{name}_pressed"))
            || name == "ctrl" && is_on("command_or_control_autoremap")
        {
            shown[name] = true.into();
        }
    }
    if class.starts_with("InputEventJoypad") && number("device") != ALL_DEVICES {
        shown["device"] = number("device").into();
    }
    Ok(shown)
}
