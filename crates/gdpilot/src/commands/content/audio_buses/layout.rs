//! An AudioBusLayout as a plain list of buses, and back.

use gdpilot_engine::{Call, Object, Variant, args};
use schemars::JsonSchema;
use serde::Serialize;

use super::LAYOUT;
use crate::error::Result;
use crate::live::LiveTree;

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Bus {
    pub index: usize,
    pub name: String,
    pub send: String,
    pub volume_db: f32,
    pub solo: bool,
    pub mute: bool,
    pub bypass_effects: bool,
    pub effects: Vec<Effect>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Effect {
    /// Null for one that did not load.
    pub r#type: Option<String>,
    pub enabled: bool,
    #[serde(skip)]
    pub object: Option<Object>,
}

pub fn read(tree: &mut LiveTree, layout: Object) -> Result<Vec<Bus>> {
    let mut buses = Vec::new();
    loop {
        let index = buses.len();
        let get = |field: &str| Call::new(layout, "get", args![format!("bus/{index}/{field}")]);
        let [name, send, volume, solo, mute, bypass] = tree
            .engine
            .call_each(["name", "send", "volume_db", "solo", "mute", "bypass_fx"].map(get))?;
        if name == Variant::Nil {
            return Ok(buses);
        }
        let mut effects = Vec::new();
        while let [effect, Variant::Bool(enabled)] = tree.engine.call_each(
            ["effect", "enabled"].map(|field| get(&format!("effect/{}/{field}", effects.len()))),
        )? {
            let object: Option<Object> = effect.to()?;
            let r#type = object.map(|effect| tree.ask(effect, "get_class", args![])).transpose()?;
            effects.push(Effect { r#type, enabled, object });
        }
        buses.push(Bus {
            index,
            name: name.to()?,
            send: send.to()?,
            volume_db: volume.to::<f64>()? as f32,
            solo: solo.to()?,
            mute: mute.to()?,
            bypass_effects: bypass.to()?,
            effects,
        });
    }
}

/// A layout can only grow, so each change makes a new one.
pub fn layout_of(tree: &mut LiveTree, old: Object, buses: &[Bus]) -> Result<Object> {
    let layout = tree.engine.create(LAYOUT)?;
    let mut calls = Vec::new();
    for name in tree.member_names(old, "get_property_list")? {
        if name == "resource_name" || name.starts_with("metadata/") {
            calls.push(Call::new(layout, "set", args![&name, tree.engine.get(old, &name)?]));
        }
    }
    for (index, bus) in buses.iter().enumerate() {
        let mut set = |field: &str, value: Variant| {
            calls.push(Call::new(layout, "set", args![format!("bus/{index}/{field}"), value]))
        };
        set("name", Variant::from(&bus.name));
        set("send", Variant::from(&bus.send));
        set("volume_db", f64::from(bus.volume_db).into());
        set("solo", bus.solo.into());
        set("mute", bus.mute.into());
        set("bypass_fx", bus.bypass_effects.into());
        for (index, effect) in bus.effects.iter().enumerate() {
            set(&format!("effect/{index}/effect"), effect.object.into());
            set(&format!("effect/{index}/enabled"), effect.enabled.into());
        }
    }
    tree.order_all(calls)?;
    Ok(layout)
}
