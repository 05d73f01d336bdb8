//! The project's default bus layout.

mod layout;

use gdpilot_text::quote;
use layout::{Bus, Effect, layout_of, read};
use plainspoken::{Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::preset::Properties;
use super::{RESOURCE_FILE, invalid, needed, unknown, warn_unused, within};
use crate::codes::PROPERTY;
use crate::commands::{NoArguments, Status, warn_ignored};
use crate::error::Result;
use crate::host::{Caller, Handlers, Session};
use crate::live::LiveTree;
use crate::values::abridged;
use crate::workspace::Work;

const LAYOUT: &str = "AudioBusLayout";

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.tool("audiobus_list", "Read the project's audio buses and their effects.", list)
            .danger(Danger::Safe)
            .errors(RESOURCE_FILE)
            .external()
            .keywords(&["audio", "mixer", "volume"])
            .example("The mixer", "gdpilot audiobus list"),
        host.edit(
            "audiobus_edit",
            "Add, change or remove an audio bus or one of its effects.",
            edit,
        )
        .danger(Danger::Destructive)
        .errors(RESOURCE_FILE)
        .errors(PROPERTY)
        .positional("action")
        .positional("bus_name")
        .keywords(&["audio", "mixer", "volume", "reverb", "music", "sfx", "mute"])
        .example("A quieter bus for music", "gdpilot audiobus edit add_bus Music --volume-db -6"),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Buses {
    bus_count: usize,
    buses: Vec<Bus>,
}

fn list(session: &mut Session, _: NoArguments) -> Result<Buses> {
    let mut work = session.workspace()?;
    let path = work.bus_layout_path()?;
    let buses = match work.exists(&path) {
        true => work.read_resource(&path, |tree, layout| {
            tree.one_of(layout, path.as_str(), &[LAYOUT])?;
            read(tree, layout)
        })?,
        false => vec![Bus { name: "Master".into(), ..Bus::default() }],
    };
    Ok(Buses { bus_count: buses.len(), buses })
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    AddBus,
    RemoveBus,
    SetBus,
    AddEffect,
    RemoveEffect,
}

#[derive(Deserialize, JsonSchema)]
struct Edit {
    action: Action,
    bus_name: Option<String>,
    /// In place of bus_name.
    bus_index: Option<u32>,
    /// An earlier bus. Default for a new one: Master.
    send_to: Option<String>,
    #[schemars(range(min = -80, max = 24))]
    volume_db: Option<f32>,
    solo: Option<bool>,
    mute: Option<bool>,
    effect: Option<EffectArgument>,
}

#[derive(Deserialize, JsonSchema)]
struct EffectArgument {
    /// AudioEffectReverb, or just Reverb. Without `index`, remove_effect takes the first of it.
    r#type: Option<String>,
    /// Its place in the chain. Default for add_effect: the end.
    index: Option<u32>,
    enabled: Option<bool>,
    properties: Option<Properties>,
}

#[derive(Serialize, JsonSchema)]
struct Edited {
    action: Action,
    bus_name: String,
    bus_count: usize,
    /// For add_bus.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effect_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effect_index: Option<usize>,
}

fn edit(session: &mut Session, args: Edit) -> Result<Edited> {
    let caller = session.caller;
    let mut work = session.workspace()?;
    let path = work.bus_layout_path()?;
    let edited = work.rebuild_resource(&path, Some(LAYOUT), |tree, layout| {
        let mut buses = read(tree, layout)?;
        let edited = args.apply(tree, &mut buses)?;
        Ok((layout_of(tree, layout, &buses)?, edited))
    })?;
    if edited.action == Action::RemoveBus {
        warn_of_players(&work, caller, &edited.bus_name);
    }
    Ok(edited)
}

/// The engine sends a player whose bus is gone to the master, and says nothing.
fn warn_of_players(work: &Work, caller: &Caller, bus: &str) {
    let ends = ["bus = &", "bus = ", "bus_name = &"].map(|key| format!("{key}{}", quote(bus)));
    let mut places = Vec::new();
    for file in work.files().filter(|file| file.has_extension(&["tscn", "gd"])) {
        let text = work.read(file).ok().flatten().unwrap_or_default();
        let lines = text.lines().zip(1..);
        let lines = lines.filter(|(line, _)| ends.iter().any(|end| line.trim_end().ends_with(end)));
        places.extend(lines.map(|(_, number)| format!("{file}:{number}")));
    }
    if !places.is_empty() {
        let list = abridged(places.iter().map(String::as_str));
        caller.warn("STILL_USED", format!("These name {bus}, and now play on the master: {list}."));
    }
}

impl Edit {
    fn apply(self, tree: &mut LiveTree, buses: &mut Vec<Bus>) -> Result<Edited> {
        let sets = matches!(self.action, Action::AddBus | Action::SetBus);
        let settings = [
            ("send_to", self.send_to.is_some()),
            ("volume_db", self.volume_db.is_some()),
            ("solo", self.solo.is_some()),
            ("mute", self.mute.is_some()),
        ];
        let takes_effect = matches!(self.action, Action::AddEffect | Action::RemoveEffect);
        warn_unused(tree.caller, &settings.map(|(name, is_given)| (name, is_given && !sets)));
        warn_unused(tree.caller, &[("effect", self.effect.is_some() && !takes_effect)]);
        let mut status = None;
        if self.action == Action::AddBus {
            let name =
                needed(self.bus_name.clone().filter(|name| !name.trim().is_empty()), "bus_name")?;
            let exists = buses.iter().any(|bus| bus.name == name);
            buses.extend((!exists).then(|| Bus { name, send: "Master".into(), ..Bus::default() }));
            status = Some(if exists { Status::Returned } else { Status::Created });
        }
        let at = match &self.bus_name {
            Some(name) => position(buses, name)?,
            None => {
                within(needed(self.bus_index, "bus_name")?, buses.len() as i64, "bus")? as usize
            }
        };
        let (bus_name, mut effect) = (buses[at].name.clone(), None);
        match self.action {
            Action::AddBus if status == Some(Status::Returned) => {
                warn_ignored(tree.caller, &bus_name, &settings);
            }
            Action::AddBus | Action::SetBus => self.set(buses, at)?,
            Action::RemoveBus if at == 0 => {
                return Err(invalid("The master bus cannot be removed."));
            }
            Action::RemoveBus => {
                let removed = buses.remove(at);
                let senders = buses.iter_mut().filter(|bus| bus.send == removed.name);
                senders.for_each(|bus| bus.send = removed.send.clone());
            }
            Action::AddEffect => {
                effect = Some(needed(self.effect, "effect")?.add(tree, &mut buses[at].effects)?)
            }
            Action::RemoveEffect => {
                effect = Some(needed(self.effect, "effect")?.remove(&mut buses[at].effects)?)
            }
        }
        let (effect_index, effect_type) = effect.unzip();
        Ok(Edited {
            action: self.action,
            bus_name,
            bus_count: buses.len(),
            status,
            effect_type: effect_type.flatten(),
            effect_index,
        })
    }

    fn set(&self, buses: &mut [Bus], at: usize) -> Result<()> {
        if let Some(target) = &self.send_to {
            if position(buses, target)? >= at {
                return Err(invalid(format!(
                    "A bus can only send to one before it, and {target} is not."
                )));
            }
            buses[at].send = target.clone();
        }
        let bus = &mut buses[at];
        bus.volume_db = self.volume_db.unwrap_or(bus.volume_db);
        bus.solo = self.solo.unwrap_or(bus.solo);
        bus.mute = self.mute.unwrap_or(bus.mute);
        Ok(())
    }
}

fn position(buses: &[Bus], name: &str) -> Result<usize> {
    let names: Vec<_> = buses.iter().map(|bus| &bus.name).collect();
    names.iter().position(|known| *known == name).ok_or_else(|| unknown("bus", name, &names))
}

impl EffectArgument {
    fn class(&self) -> Result<String> {
        let name = needed(self.r#type.as_deref(), "effect.type")?;
        Ok(format!("AudioEffect{}", name.trim_start_matches("AudioEffect")))
    }

    fn add(self, tree: &mut LiveTree, chain: &mut Vec<Effect>) -> Result<(usize, Option<String>)> {
        let (class, count) = (self.class()?, chain.len() as i64);
        let at = self.index.map_or(Ok(count), |at| within(at, count + 1, "place"))? as usize;
        let object = tree.instantiate(&class, "AudioEffect")?;
        tree.set_properties(object, self.properties.iter().flatten())?;
        chain.insert(
            at,
            Effect {
                r#type: Some(class.clone()),
                enabled: self.enabled.unwrap_or(true),
                object: Some(object),
            },
        );
        Ok((at, Some(class)))
    }

    fn remove(self, chain: &mut Vec<Effect>) -> Result<(usize, Option<String>)> {
        let classes: Vec<_> =
            chain.iter().map(|effect| effect.r#type.clone().unwrap_or_default()).collect();
        let at = match self.index {
            Some(at) => within(at, chain.len() as i64, "effect")? as usize,
            None => {
                let class = self.class()?;
                classes
                    .iter()
                    .position(|known| *known == class)
                    .ok_or_else(|| unknown("effect", &class, &classes))?
            }
        };
        if self.class().is_ok_and(|class| class != classes[at]) {
            return Err(invalid(format!("Effect {at} is an {}.", classes[at])));
        }
        Ok((at, chain.remove(at).r#type))
    }
}
