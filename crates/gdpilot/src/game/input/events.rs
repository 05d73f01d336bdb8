//! The events that users give.

use gdpilot_engine::{Type, Variant};
use plainspoken::AnyValue;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::Properties;
use super::aim::Aim;
use crate::codes::INVALID_PARAMS;
use crate::error::{Error, Result};
use crate::values::read_math;

#[skip_serializing_none]
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct InputEvent {
    pub(super) event_type: Kind,
    #[serde(default)]
    #[schemars(skip_serializing_if = "always")]
    pub(super) event_data: Data,
    /// Release it after this many frames.
    pub(super) hold_frames: Option<u32>,
    pub(super) delay_before_frames: Option<u32>,
    pub(super) delay_before_ms: Option<u32>,
    pub(super) delay_after_ms: Option<u32>,
}

/// Keeps an empty default out of the schema.
fn always(_: &Data) -> bool {
    true
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Action,
    Key,
    SendText,
    Click,
    ClickNode,
    MouseButton,
    MouseMotion,
    Drag,
    Scroll,
    Touch,
    TouchDrag,
    JoypadButton,
    JoypadMotion,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct Data {
    pub action: Option<String>,
    pub pressed: Option<bool>,
    pub strength: Option<f64>,
    /// A name such as Space.
    pub keycode: Option<AnyValue>,
    pub physical_keycode: Option<AnyValue>,
    pub unicode: Option<u32>,
    /// [x, y] in screenshot pixels.
    pub position: Option<AnyValue>,
    pub world_position: Option<AnyValue>,
    pub node_path: Option<String>,
    /// To type, or to click on.
    pub text: Option<String>,
    pub submit: Option<bool>,
    /// A drag's end: point or node.
    pub to: Option<AnyValue>,
    pub relative: Option<AnyValue>,
    pub button_index: Option<AnyValue>,
    pub double_click: Option<bool>,
    pub click_delay_ms: Option<u32>,
    pub axis: Option<AnyValue>,
    pub axis_value: Option<f64>,
    /// Joypad or finger.
    pub device: Option<u8>,
    pub shift: Option<bool>,
    pub ctrl: Option<bool>,
    pub alt: Option<bool>,
    pub meta: Option<bool>,
}

impl Kind {
    /// The fields of `event_data` that it reads.
    fn fields(self) -> String {
        const AIM: &str = "node_path text position world_position";
        const KEYS: &str = "shift ctrl alt meta";
        match self {
            Self::Action => "action pressed strength".to_owned(),
            Self::Key => format!("keycode physical_keycode unicode pressed {KEYS}"),
            Self::SendText => "text node_path submit".to_owned(),
            Self::Click | Self::ClickNode => {
                format!("{AIM} button_index double_click click_delay_ms {KEYS}")
            }
            Self::MouseButton => format!("{AIM} button_index pressed {KEYS}"),
            Self::MouseMotion | Self::Scroll => format!("{AIM} relative {KEYS}"),
            Self::Drag => format!("{AIM} to button_index {KEYS}"),
            Self::Touch => format!("{AIM} pressed device"),
            Self::TouchDrag => format!("{AIM} to device"),
            Self::JoypadButton => "button_index pressed device".to_owned(),
            Self::JoypadMotion => "axis axis_value device".to_owned(),
        }
    }
}

impl InputEvent {
    /// A field that would be ignored is a sign that another event was meant.
    pub(super) fn refuse_stray_fields(&self) -> Result<()> {
        let (given, fields) = (serde_json::to_value(self)?, self.event_type.fields());
        let mut names = given["event_data"].as_object().into_iter().flatten().map(|(name, _)| name);
        match names.find(|name| !fields.split(' ').any(|field| field == *name)) {
            Some(name) => Err(invalid(format!("{} takes no `{name}`.", given["event_type"]))
                .suggest(format!("It takes: {}.", fields.replace(' ', ", ")))),
            None => Ok(()),
        }
    }
}

impl Data {
    pub fn modifiers(&self) -> Properties {
        let keys = [
            ("shift_pressed", self.shift),
            ("ctrl_pressed", self.ctrl),
            ("alt_pressed", self.alt),
            ("meta_pressed", self.meta),
        ];
        keys.into_iter().filter_map(|(name, held)| Some((name, held?.into()))).collect()
    }

    pub fn aim(&self) -> Result<Aim> {
        let aims = [
            self.node_path.clone().map(Aim::Node),
            self.text.clone().map(Aim::Text),
            point(&self.position)?.map(Aim::Pixel),
            in_world(&self.world_position)?,
        ];
        let mut given = aims.into_iter().flatten();
        match (given.next(), given.next()) {
            (aim, None) => Ok(aim.unwrap_or(Aim::Here)),
            _ => Err(invalid("Give only one of node_path, text, position and world_position.")),
        }
    }

    pub fn required_aim(&self) -> Result<Aim> {
        match self.aim()? {
            Aim::Here => Err(invalid("Say where: node_path, text, position or world_position.")),
            aim => Ok(aim),
        }
    }

    /// A point is of the same kind as the start's.
    pub fn destination(&self) -> Result<Aim> {
        let path = self.to.as_ref().and_then(|AnyValue(to)| to.as_str());
        let place = match self.world_position {
            Some(_) => in_world(&self.to),
            None => point(&self.to).map(|pixel| pixel.map(Aim::Pixel)),
        };
        match (place, path) {
            (Ok(None), _) => Err(invalid("A drag needs `to`: a point or a node's path.")),
            (Ok(Some(aim)), _) => Ok(aim),
            (Err(_), Some(path)) => Ok(Aim::Node(path.to_owned())),
            (Err(error), None) => Err(error),
        }
    }
}

/// Three numbers are a place in 3D, and two are one in 2D.
fn in_world(given: &Option<AnyValue>) -> Result<Option<Aim>> {
    match vector(Type::Vector3, given) {
        Ok(place) => Ok(place.map(Aim::Space)),
        Err(_) => Ok(point(given)?.map(Aim::World)),
    }
}

pub(super) fn point(given: &Option<AnyValue>) -> Result<Option<[f64; 2]>> {
    Ok(vector(Type::Vector2, given)?.map(Variant::to).transpose()?)
}

fn vector(kind: Type, given: &Option<AnyValue>) -> Result<Option<Variant>> {
    let Some(AnyValue(given)) = given else { return Ok(None) };
    let parsed: Option<Value> = given.as_str().and_then(|text| plainspoken::parse_json(text).ok());
    let vector = read_math(kind, parsed.as_ref().unwrap_or(given))
        .map_err(|why| invalid(format!("{given} is not a point: {why}.")))?;
    Ok(Some(vector))
}

/// A number from `first` on, or the name that it has among `names`.
pub(super) fn numbered(field: &str, given: &AnyValue, first: i64, names: &[&str]) -> Result<i64> {
    let text = given.0.as_str().map_or_else(|| given.0.to_string(), str::to_lowercase);
    let mut choices = (first..).zip(names);
    match choices.find(|(number, name)| text == **name || text == number.to_string()) {
        Some((number, _)) => Ok(number),
        None => Err(invalid(format!("{} is no `{field}` of this event.", given.0))
            .suggest(format!("From {first} up, they are: {}.", names.join(", ")))),
    }
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new(INVALID_PARAMS, message)
}
