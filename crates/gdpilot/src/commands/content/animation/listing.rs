//! Reading a player's animations.

use gdpilot_engine::{Object, args};
use schemars::JsonSchema;
use serde::Serialize;

use super::Player;
use super::libraries::LoopMode;
use super::tracks::{Track, tracks_of};
use crate::error::Result;
use crate::host::Session;
use crate::live::LiveTree;

#[derive(Serialize, JsonSchema)]
pub struct Animations {
    animations: Vec<Animation>,
    autoplay: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Animation {
    name: String,
    length: f32,
    loop_mode: Option<LoopMode>,
    tracks: Vec<Track>,
}

pub(super) fn list(session: &mut Session, args: Player) -> Result<Animations> {
    let mut work = session.workspace()?;
    let scene = &mut work.scene(args.scene.as_deref())?;
    let player = args.find(scene)?;
    let names: Vec<String> = scene.ask(player, "get_animation_list", args![])?;
    let animations =
        names.into_iter().map(|name| describe(scene, player, name)).collect::<Result<_>>()?;
    let autoplay = scene.engine.get(player, "autoplay")?;
    Ok(Animations {
        animations,
        autoplay: autoplay.as_str().filter(|name| !name.is_empty()).map(str::to_owned),
    })
}

fn describe(scene: &mut LiveTree, player: Object, name: String) -> Result<Animation> {
    let animation = scene.ask(player, "get_animation", args![&name])?;
    let mode: i64 = scene.ask(animation, "get_loop_mode", args![])?;
    Ok(Animation {
        name,
        length: scene.ask::<f64>(animation, "get_length", args![])? as f32,
        loop_mode: [LoopMode::None, LoopMode::Linear, LoopMode::PingPong]
            .get(mode as usize)
            .copied(),
        tracks: tracks_of(scene, animation)?,
    })
}
