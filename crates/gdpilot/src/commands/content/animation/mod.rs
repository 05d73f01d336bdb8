//! Animations and their keys, animation trees, and sprite frames.

mod blend_space;
mod graph;
mod keys;
mod libraries;
mod listing;
mod mentions;
mod sprite_frames;
mod target;
mod tracks;
mod tree;

use gdpilot_engine::{Object, args};
use plainspoken::Command;
use schemars::JsonSchema;
use serde::Deserialize;

use super::files::{Held, change_held, require_own};
use super::{invalid, unknown};
use crate::codes::INVALID_STATE;
use crate::error::{Error, Result};
use crate::host::Handlers;
use crate::live::LiveTree;
use crate::workspace::Work;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let areas = [libraries::commands, keys::commands, tree::commands, sprite_frames::commands];
    areas.into_iter().flat_map(|area| area(host)).collect()
}

#[derive(Deserialize, JsonSchema)]
struct Player {
    scene: Option<String>,
    /// An AnimationPlayer, or an AnimationTree with libraries of its own.
    player_path: String,
}

impl Player {
    fn find(&self, scene: &mut LiveTree) -> Result<Object> {
        Ok(scene.node_among(&self.player_path, &["AnimationPlayer", "AnimationTree"])?.0)
    }

    fn find_to_change(&self, scene: &mut LiveTree) -> Result<Object> {
        let player = self.find(scene)?;
        match scene.engine.get(player, "anim_player")?.as_str() {
            None | Some("") => Ok(player),
            Some(owner) => Err(Error::new(
                INVALID_STATE,
                format!("{} takes its animations from {owner}.", self.player_path),
            )
            .suggest("Give that player's path.")),
        }
    }

    fn animation(&self, scene: &mut LiveTree, name: &str) -> Result<Object> {
        let player = self.find(scene)?;
        let known: Vec<String> = scene.ask(player, "get_animation_list", args![])?;
        match known.iter().any(|known| known == name) {
            true => scene.ask(player, "get_animation", args![name]),
            false => Err(unknown("animation", name, &known)),
        }
    }

    /// The library of this name, which is added if there is none.
    fn library(&self, scene: &mut LiveTree, name: &str) -> Result<Object> {
        let player = self.find_to_change(scene)?;
        if !scene.ask::<bool>(player, "has_animation_library", args![name])? {
            check_name(name)?;
            scene.node_to_change(&self.player_path)?;
            let library = scene.engine.create("AnimationLibrary")?;
            scene.order(player, "add_animation_library", args![name, library])?;
        }
        scene.ask(player, "get_animation_library", args![name])
    }

    /// Changes an animation in whichever file holds it. `change` is told whether it is new.
    fn change<T>(
        &self,
        work: &mut Work,
        full_name: &str,
        may_create: bool,
        change: impl FnOnce(&mut LiveTree, Object, bool) -> Result<T>,
    ) -> Result<T> {
        let scene = &mut work.edit_scene(self.scene.as_deref())?;
        let (library_name, name) = split_name(full_name)?;
        if !may_create {
            self.animation(scene, full_name)?;
        }
        let library = self.library(scene, library_name)?;
        let exists = scene.ask(library, "has_animation", args![name])?;
        if exists
            && let animation = scene.ask(library, "get_animation", args![name])?
            && Held::has_own_file(scene, animation)?
        {
            let held = Held::new(scene, &self.player_path, animation)?;
            return change_held(work, self.scene.as_deref(), held, |tree, own| {
                change(tree, own, false)
            });
        }
        let held = Held::new(scene, &self.player_path, library)?;
        change_held(work, self.scene.as_deref(), held, |tree, library| {
            if !exists {
                let animation = tree.engine.create("Animation")?;
                tree.order(animation, "set_name", args![name])?;
                tree.order(library, "add_animation", args![name, animation])?;
            }
            let animation = tree.ask(library, "get_animation", args![name])?;
            require_own(tree, animation)?;
            change(tree, animation, !exists)
        })
    }
}

/// The names of the library, which may be empty, and of the animation in it.
fn split_name(full_name: &str) -> Result<(&str, &str)> {
    let (library, name) = full_name.split_once('/').unwrap_or(("", full_name));
    if name.is_empty() || full_name.starts_with('/') {
        return Err(invalid(format!("{full_name:?} is not a name or library/name.")));
    }
    check_name(name)?;
    Ok((library, name))
}

fn check_name(name: &str) -> Result<()> {
    match name.contains(['/', ':', ',', '[']) {
        true => Err(invalid(format!("{name:?} cannot name an animation or library."))
            .suggest("Leave out / : , and [")),
        false => Ok(()),
    }
}
