//! Finding the players, trees and tracks of one scene that use a library's animations.

use std::collections::HashMap;

use gdpilot_engine::{Object, args};
use gdpilot_project::ResPath;

use super::{CONTENTS, Home, Mention, Mentions, Part};
use crate::commands::content::animation::graph::Graph;
use crate::commands::content::animation::tracks::{TrackType, tracks_of};
use crate::commands::content::animation::tree::player_of;
use crate::error::Result;
use crate::live::LiveTree;

/// A player's properties that are the name of one animation.
const NAMING: [&str; 3] = ["autoplay", "current_animation", "assigned_animation"];

pub struct Search<'s, 't> {
    scene: &'s mut LiveTree<'t>,
    path: &'s ResPath,
    found: &'s mut Mentions,
    /// The players that have the library, and what each calls the animations.
    names: HashMap<Object, Vec<String>>,
}

impl<'s, 't> Search<'s, 't> {
    pub fn run(
        scene: &'s mut LiveTree<'t>,
        path: &'s ResPath,
        names: &[&str],
        found: &'s mut Mentions,
    ) -> Result<()> {
        let arguments = args!["*", "AnimationMixer", true, false];
        let mut mixers: Vec<Object> = scene.ask(scene.root, "find_children", arguments)?;
        mixers.extend(scene.is_a(scene.root, "AnimationMixer")?.then_some(scene.root));
        let mut search = Self { scene, path, found, names: HashMap::new() };
        mixers.iter().try_for_each(|mixer| search.in_libraries(*mixer, names))?;
        if !search.names.is_empty() {
            for mixer in mixers {
                search.in_tree(mixer)?;
                search.in_tracks(mixer)?;
            }
        }
        Ok(())
    }

    fn note(&mut self, home: &Home, property: &str, name: &str) {
        let file = self.found.files.entry(home.file.clone()).or_default();
        let mention = Mention { property: property.to_owned(), name: name.to_owned() };
        file.entry(home.part.clone()).or_default().insert(mention);
    }

    fn in_libraries(&mut self, mixer: Object, names: &[&str]) -> Result<()> {
        let node = self.scene.path_of(mixer)?.unwrap_or_default();
        let node = Home { file: self.path.clone(), part: Part::Node(node) };
        for prefix in self.scene.ask::<Vec<String>>(mixer, "get_animation_library_list", args![])? {
            let library = self.scene.ask(mixer, "get_animation_library", args![&prefix])?;
            let home = home_of(self.scene, self.path, library)?;
            for name in names.iter().filter(|_| home == self.found.library).collect::<Vec<_>>() {
                if home.part != Part::Main {
                    self.note(&home, CONTENTS, name);
                }
                let full =
                    if prefix.is_empty() { name.to_string() } else { format!("{prefix}/{name}") };
                for property in NAMING.into_iter().chain(["blend_times", "next/"]) {
                    self.note(&node, property, &full);
                }
                self.found.scenes.entry(self.path.clone()).or_default().insert(full.clone());
                self.names.entry(mixer).or_default().push(full);
            }
        }
        Ok(())
    }

    fn in_tree(&mut self, mixer: Object) -> Result<()> {
        let Some(root) = self.scene.engine.get(mixer, "tree_root")?.to()? else { return Ok(()) };
        let player = player_of(self.scene, mixer)?;
        let Some(names) = self.names.get(&player).cloned() else { return Ok(()) };
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if let Some(graph) = Graph::of(self.scene, node)? {
                for name in graph.names(self.scene)? {
                    pending.push(graph.node(self.scene, &name)?);
                }
            } else if let Some(plays) = self.scene.engine.get(node, "animation")?.as_str()
                && names.iter().any(|name| name == plays)
            {
                let home = home_of(self.scene, self.path, node)?;
                self.note(&home, "animation", plays);
            }
        }
        Ok(())
    }

    /// Those that have another player play something, by a key of their own, a call or a property.
    fn in_tracks(&mut self, mixer: Object) -> Result<()> {
        let start: String = self.scene.engine.get(mixer, "root_node")?.to()?;
        let Some(start) = self.scene.child(mixer, &start)? else { return Ok(()) };
        for name in self.scene.ask::<Vec<String>>(mixer, "get_animation_list", args![])? {
            let animation = self.scene.ask(mixer, "get_animation", args![name])?;
            for track in tracks_of(self.scene, animation)? {
                let (node, property) =
                    track.track_path.split_once(':').unwrap_or((&track.track_path, ""));
                let plays = matches!(track.track_type, TrackType::Animation | TrackType::Method)
                    || NAMING.contains(&property);
                let target = if plays { self.scene.child(start, node)? } else { None };
                for name in target.and_then(|it| self.names.get(&it)).cloned().unwrap_or_default() {
                    let home = home_of(self.scene, self.path, animation)?;
                    self.note(&home, &format!("tracks/{}/keys", track.track_idx), &name);
                }
            }
        }
        Ok(())
    }
}

/// What has no path in the project was made in this scene, or in a copy that stands in for it.
pub(super) fn home_of(
    scene: &mut LiveTree,
    scene_path: &ResPath,
    resource: Object,
) -> Result<Home> {
    let path: String = scene.ask(resource, "get_path", args![])?;
    let (file, part) = match path.split_once("::") {
        Some((file, id)) => (file, Part::Embedded(id.to_owned())),
        None if path.is_empty() => {
            ("", Part::Embedded(scene.ask(resource, "get_scene_unique_id", args![])?))
        }
        None => (&*path, Part::Main),
    };
    let file = file.starts_with("res://").then(|| scene.project.resolve(file)).transpose()?;
    Ok(Home { file: file.unwrap_or_else(|| scene_path.clone()), part })
}
