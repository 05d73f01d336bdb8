//! A player's animations and libraries.

use gdpilot_engine::{Call, Variant, args};
use gdpilot_project::ResPath;
use plainspoken::{Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::listing::list;
use super::mentions::Mentions;
use super::{Player, check_name, split_name};
use crate::codes::{ALREADY_EXISTS, INVALID_STATE, PROPERTY, SCENE};
use crate::commands::Status;
use crate::commands::content::files::{Held, change_held, comes_back};
use crate::commands::content::{RESOURCE_FILE, invalid, needed, unknown, warn_unused};
use crate::error::{Error, Result};
use crate::host::{Caller, Handlers, Session};
use crate::workspace::Work;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("animation_edit", "Create, rename or remove a player's animations and libraries; set length, looping and autoplay.", edit)
            .danger(Danger::Destructive)
            .errors(SCENE)
            .errors(PROPERTY)
            .errors(RESOURCE_FILE)
            .errors(&[ALREADY_EXISTS])
            .positional("action")
            .positional("player_path")
            .positional("animation_name")
            .keywords(&["new", "clip", "loop", "library"])
            .example("A loop that starts by itself", "gdpilot animation edit create AnimationPlayer bob --scene res://level.tscn --length 2 --loop-mode linear --autoplay"),
        host.tool("animation_list", "List a player's animations with their tracks.", list)
            .danger(Danger::Safe)
            .errors(SCENE)
            .errors(PROPERTY)
            .external()
            .positional("player_path")
            .example("What can play", "gdpilot animation list AnimationPlayer --scene res://level.tscn"),
    ]
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    /// Make the animation and its library if need be, then as set.
    Create,
    Set,
    Rename,
    Remove,
    AddLibrary,
    RemoveLibrary,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LoopMode {
    None,
    Linear,
    PingPong,
}

#[derive(Deserialize, JsonSchema)]
struct Edit {
    action: Action,
    #[serde(flatten)]
    player: Player,
    /// NAME, or LIBRARY/NAME.
    animation_name: Option<String>,
    /// In seconds.
    #[schemars(range(min = 0.001))]
    length: Option<f64>,
    loop_mode: Option<LoopMode>,
    /// Play it when the scene starts.
    autoplay: Option<bool>,
    /// For rename; the library stays the same. Players, trees and tracks that name it follow.
    new_name: Option<String>,
    /// Default: the one in animation_name, or else the unnamed library.
    #[serde(default)]
    library_name: String,
    /// For add_library: a file that holds it, made if absent. Default: it is saved in the scene.
    file_path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Edited {
    /// For create and add_library.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    /// The player's, afterwards.
    animations: Vec<String>,
    /// For rename: the files in which the old name was replaced.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    updated_files: Vec<ResPath>,
}

fn edit(session: &mut Session, args: Edit) -> Result<Edited> {
    let (caller, action) = (session.caller, args.action);
    let sets = matches!(action, Action::Create | Action::Set);
    warn_unused(
        caller,
        &[
            ("length", args.length.is_some() && !sets),
            ("loop_mode", args.loop_mode.is_some() && !sets),
            ("autoplay", args.autoplay.is_some() && !sets),
            ("new_name", args.new_name.is_some() && action != Action::Rename),
            ("file_path", args.file_path.is_some() && action != Action::AddLibrary),
        ],
    );
    let work = &mut session.workspace()?;
    let (mut is_new, mut updated_files) = (None, Vec::new());
    match action {
        Action::Create => is_new = Some(args.set(work, &args.full_name()?)?),
        Action::Set => _ = args.set(work, &args.full_name()?)?,
        Action::Rename => updated_files = args.rename(work, caller)?,
        Action::Remove => args.remove(work, caller)?,
        Action::AddLibrary => is_new = Some(args.add_library(work)?),
        Action::RemoveLibrary => args.remove_library(work, caller)?,
    }
    let scene = &mut work.scene(args.player.scene.as_deref())?;
    let player = args.player.find(scene)?;
    Ok(Edited {
        status: is_new.map(|is_new| if is_new { Status::Created } else { Status::Returned }),
        animations: scene.ask(player, "get_animation_list", args![])?,
        updated_files,
    })
}

impl Edit {
    fn full_name(&self) -> Result<String> {
        let name = needed(self.animation_name.as_deref(), "animation_name")?;
        match (self.library_name.as_str(), split_name(name)?.0) {
            ("", _) => Ok(name.to_owned()),
            (library, "") => Ok(format!("{library}/{name}")),
            (library, named) if library == named => Ok(name.to_owned()),
            (library, _) => Err(invalid(format!("{name} is not in the library {library:?}."))),
        }
    }

    /// Returns whether the animation is new.
    fn set(&self, work: &mut Work, name: &str) -> Result<bool> {
        let (may_create, mut is_new) = (self.action == Action::Create, false);
        if may_create || self.length.is_some() || self.loop_mode.is_some() {
            is_new = self.player.change(work, name, may_create, |tree, animation, is_new| {
                tree.set_given(
                    animation,
                    json!({ "length": self.length, "loop_mode": self.loop_mode }),
                )?;
                Ok(is_new)
            })?;
        } else {
            // This way, an imported animation can be made to start by itself.
            self.player.animation(&mut work.scene(self.player.scene.as_deref())?, name)?;
        }
        match self.autoplay {
            Some(true) => self.change_autoplay(work, |_| Some(name.to_owned()))?,
            Some(false) => self.change_autoplay(work, |old| (old == name).then(String::new))?,
            None => {}
        }
        Ok(is_new)
    }

    fn change_autoplay(
        &self,
        work: &mut Work,
        new: impl FnOnce(&str) -> Option<String>,
    ) -> Result<()> {
        let scene = &mut work.edit_scene(self.player.scene.as_deref())?;
        let player = self.player.find(scene)?;
        if let Some(name) = new(scene.engine.get(player, "autoplay")?.as_str().unwrap_or_default())
        {
            scene.node_to_change(&self.player.player_path)?;
            scene.set_given(player, json!({ "autoplay": name }))?;
        }
        Ok(())
    }

    /// The library of an animation that exists, provided that it can be changed from this scene.
    fn library_of(&self, work: &mut Work, full_name: &str) -> Result<Held> {
        let scene = &mut work.edit_scene(self.player.scene.as_deref())?;
        self.player.animation(scene, full_name)?;
        let library = self.player.library(scene, split_name(full_name)?.0)?;
        Held::new(scene, &self.player.player_path, library)
    }

    fn rename(&self, work: &mut Work, caller: &Caller) -> Result<Vec<ResPath>> {
        let (full_name, scene) = (self.full_name()?, self.player.scene.as_deref());
        let (library_name, name) = split_name(&full_name)?;
        let new_name = needed(self.new_name.as_deref(), "new_name")?;
        let new_name = match split_name(new_name)? {
            (library, new_name) if library.is_empty() || library == library_name => new_name,
            _ => return Err(invalid("A renamed animation stays in its library.")),
        };
        let held = self.library_of(work, &full_name)?;
        if work.scene(scene)?.ask(held.object, "has_animation", args![new_name])? {
            return Err(taken(&format!("animation {new_name:?}")));
        }
        let mentions = Mentions::find(work, &self.player, library_name, &[name])?;
        // In a scene it is renamed as text, like its mentions: the engine would drop what plays next.
        if held.file.is_some() {
            change_held(work, scene, held, |tree, library| {
                tree.order(library, "rename_animation", args![name, new_name])
            })?;
        }
        let updated = mentions.rename(work, new_name)?;
        mentions.warn_of_rest(work, caller)?;
        Ok(updated)
    }

    fn remove(&self, work: &mut Work, caller: &Caller) -> Result<()> {
        let full_name = self.full_name()?;
        let (library_name, name) = split_name(&full_name)?;
        self.library_of(work, &full_name)?;
        let mentions = Mentions::find(work, &self.player, library_name, &[name])?;
        self.forget(work, |other| other == full_name)?;
        let held = self.library_of(work, &full_name)?;
        change_held(work, self.player.scene.as_deref(), held, |tree, library| {
            tree.order(library, "remove_animation", args![name])
        })?;
        mentions.warn_of_rest(work, caller)
    }

    /// Clears the player's own settings for animations that go, or its scene would load with errors.
    fn forget(&self, work: &mut Work, goes: impl Fn(&str) -> bool) -> Result<()> {
        self.change_autoplay(work, |old| (!old.is_empty() && goes(old)).then(String::new))?;
        let scene = &mut work.edit_scene(self.player.scene.as_deref())?;
        let player = self.player.find(scene)?;
        if !scene.is_a(player, "AnimationPlayer")? {
            return Ok(());
        }
        let mut calls = Vec::new();
        for [from, to, _] in scene.engine.get(player, "blend_times")?.into_items()?.as_chunks().0 {
            if [from, to].into_iter().filter_map(Variant::as_str).any(&goes) {
                calls.push(Call::new(
                    player,
                    "set_blend_time",
                    args![from.clone(), to.clone(), 0.0],
                ));
            }
        }
        for name in scene.ask::<Vec<String>>(player, "get_animation_list", args![])? {
            let next: String = scene.ask(player, "animation_get_next", args![&name])?;
            if !next.is_empty() && goes(&next) {
                calls.push(Call::new(player, "animation_set_next", args![name, ""]));
            }
        }
        if !calls.is_empty() {
            scene.node_to_change(&self.player.player_path)?;
        }
        scene.order_all(calls).map(drop)
    }

    /// Returns whether the player lacked it.
    fn add_library(&self, work: &mut Work) -> Result<bool> {
        let name = &self.library_name;
        check_name(name)?;
        let file = self.file_path.as_deref().map(|path| work.resolve(path)).transpose()?;
        if let Some(file) = file.as_ref().filter(|file| !work.exists(file)) {
            work.create_resource(file, "AnimationLibrary", |_, _| Ok(()))?;
        }
        let scene = &mut work.edit_scene(self.player.scene.as_deref())?;
        let player = self.player.find_to_change(scene)?;
        let exists: bool = scene.ask(player, "has_animation_library", args![name])?;
        let Some(file) = file else { return self.player.library(scene, name).map(|_| !exists) };
        let library = scene.load_resource(file.as_str())?;
        scene.one_of(library, file.as_str(), &["AnimationLibrary"])?;
        if !exists {
            scene.node_to_change(&self.player.player_path)?;
            scene.order(player, "add_animation_library", args![name, library])?;
        } else if self.player.library(scene, name)? != library {
            return Err(taken(&format!("library {name:?}")));
        }
        Ok(!exists)
    }

    fn remove_library(&self, work: &mut Work, caller: &Caller) -> Result<()> {
        let scene = &mut work.edit_scene(self.player.scene.as_deref())?;
        let player = self.player.find_to_change(scene)?;
        let known: Vec<String> = scene.ask(player, "get_animation_library_list", args![])?;
        if !known.contains(&self.library_name) {
            return Err(unknown("library", &self.library_name, &known));
        }
        if self.animation_name.is_some() {
            return Err(invalid("remove_library takes `library_name`, not `animation_name`."));
        }
        let library = self.player.library(scene, &self.library_name)?;
        let names: Vec<String> = scene.ask(library, "get_animation_list", args![])?;
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let mut mentions = Mentions::find(work, &self.player, &self.library_name, &names)?;
        mentions.keep_to(work, work.scene_path(self.player.scene.as_deref())?);
        self.forget(work, |name| split_name(name).is_ok_and(|(it, _)| it == self.library_name))?;
        let scene = &mut work.edit_scene(self.player.scene.as_deref())?;
        let player = self.player.find(scene)?;
        scene.node_to_change(&self.player.player_path)?;
        scene.order(player, "remove_animation_library", args![&self.library_name])?;
        if comes_back(scene, player, &format!("libraries/{}", self.library_name))? {
            let message = format!(
                "{} has the library {:?} from another scene, so this one cannot remove it.",
                self.player.player_path, self.library_name
            );
            return Err(Error::new(INVALID_STATE, message)
                .suggest("Remove it in the scene that the player comes from."));
        }
        mentions.warn_of_rest(work, caller)
    }
}

fn taken(thing: &str) -> Error {
    Error::new(ALREADY_EXISTS, format!("The player has another {thing}."))
        .suggest("Choose another name.")
}
