//! The places that name an animation, and keeping them true when it is renamed.
//!
//! The engine says which properties mean this animation, and their text is then changed. So a
//! scene that only inherits such a property gains no override of it.

mod search;

use std::collections::{BTreeMap, BTreeSet};

use gdpilot_engine::args;
use gdpilot_project::{Edit, ResPath};
use gdpilot_text::{Document, Literal, Section};
use search::Search;

use super::Player;
use crate::codes::{LOAD_FAILED, PARSE_ERROR, SAVE_FAILED};
use crate::error::{Error, Result};
use crate::host::Caller;
use crate::values::abridged;
use crate::workspace::Work;

/// The property in which a library has its animations by name.
const CONTENTS: &str = "_data";

/// Where a node or resource is saved.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Home {
    file: ResPath,
    part: Part,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Node(String),
    Embedded(String),
    /// The resource that the file is.
    Main,
}

impl Part {
    fn of(section: &Section) -> Option<Self> {
        match section.tag() {
            "node" => section.node_path().map(Self::Node),
            "sub_resource" => section.text("id").map(Self::Embedded),
            tag => (tag == "resource").then_some(Self::Main),
        }
    }
}

/// A property that holds the name, if it is saved at all.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mention {
    /// With `next/`, any that starts so.
    property: String,
    /// With the library's name in front, which may differ between players.
    name: String,
}

type InFile = BTreeMap<Part, BTreeSet<Mention>>;

pub struct Mentions {
    library: Home,
    files: BTreeMap<ResPath, InFile>,
    /// Those with a player that has the library, and the names by which they know the animations.
    scenes: BTreeMap<ResPath, BTreeSet<String>>,
    /// Scenes that may have such a player, and are binary or do not load.
    unread: Vec<ResPath>,
}

impl Mentions {
    /// Of these animations of one library, in every scene that has the library.
    pub(super) fn find(
        work: &mut Work,
        player: &Player,
        library: &str,
        names: &[&str],
    ) -> Result<Self> {
        // Only what has been saved has an id.
        work.flush()?;
        let path = work.scene_path(player.scene.as_deref())?;
        let scene = &mut work.scene(Some(path.as_str()))?;
        let player = player.find(scene)?;
        let library = scene.ask(player, "get_animation_library", args![library])?;
        let library = search::home_of(scene, &path, library)?;
        let mut candidates = work.index().affected_by(std::slice::from_ref(&library.file));
        candidates.insert(path.clone());
        let mut found =
            Self { library, files: BTreeMap::new(), scenes: BTreeMap::new(), unread: Vec::new() };
        found.unread.extend(candidates.iter().filter(|file| file.has_extension(&["scn"])).cloned());
        for other in candidates.into_iter().filter(|file| file.has_extension(&["tscn"])) {
            // Most levels only place a character, and need not be loaded.
            let text = work.read(&other).ok().flatten().unwrap_or_default();
            let signs = ["AnimationLibrary", "tree_root"];
            if !names.iter().chain(&signs).any(|sign| text.contains(sign)) {
                continue;
            }
            match work.scene(Some(other.as_str())) {
                Ok(mut scene) => Search::run(&mut scene, &other, names, &mut found)?,
                Err(error) if error.is(LOAD_FAILED) || error.is(PARSE_ERROR) => {
                    found.unread.push(other)
                }
                Err(error) => return Err(error),
            }
        }
        Ok(found)
    }

    /// For a change to one scene, which others that have the library do not notice.
    pub fn keep_to(&mut self, work: &mut Work, scene: ResPath) {
        let affected = work.index().affected_by(&[scene]);
        self.scenes.retain(|path, _| affected.contains(path));
        self.files.retain(|path, _| affected.contains(path) || !path.has_extension(&["tscn"]));
        self.unread.retain(|path| affected.contains(path));
    }

    /// Gives the one animation that was looked for a new name. Returns the files that changed.
    pub fn rename(&self, work: &mut Work, new_name: &str) -> Result<Vec<ResPath>> {
        let (mut changed, mut is_renamed) = (Vec::new(), self.library.part == Part::Main);
        for (file, parts) in &self.files {
            let Some((before, mut document)) = read(work, file)? else { continue };
            if self.serves_others(work, file) {
                continue;
            }
            for section in document.sections_mut() {
                let mentions = Part::of(section).and_then(|part| parts.get(&part));
                for mention in mentions.into_iter().flatten() {
                    is_renamed |= mention.rename(section, new_name) && mention.property == CONTENTS;
                }
            }
            let after = document.to_string();
            if after != before {
                work.write(Edit { path: file.clone(), before: Some(before), after: Some(after) })?;
                changed.push(file.clone());
            }
        }
        if !is_renamed {
            let message = format!("The library is not in the text of {}.", self.library.file);
            return Err(Error::new(SAVE_FAILED, message).suggest("Change it where it is made."));
        }
        Ok(changed)
    }

    /// A tree that has a file of its own may also drive a player whose animation keeps its name.
    fn serves_others(&self, work: &mut Work, file: &ResPath) -> bool {
        let is_ours = |file: &ResPath| self.scenes.contains_key(file) || *file == self.library.file;
        let project = work.project().clone();
        let is_other = |user: &ResPath| !is_ours(user) && !self.files.contains_key(user);
        !is_ours(file)
            && work.index().references(&project, file).iter().any(|user| is_other(&user.file))
    }

    /// Says where an old name is left, and which scripts of those scenes have it as a string.
    pub fn warn_of_rest(&self, work: &mut Work, caller: &Caller) -> Result<()> {
        work.flush()?;
        let mut places: BTreeSet<_> = self.unread.iter().map(|file| (file.clone(), None)).collect();
        for (file, parts) in &self.files {
            let Some((_, mut document)) = read(work, file)? else {
                places.insert((file.clone(), None));
                continue;
            };
            for section in document.sections_mut() {
                let line = section.line();
                let mentions = Part::of(section).and_then(|part| parts.get(&part));
                if mentions.into_iter().flatten().any(|mention| mention.rename(section, "")) {
                    places.insert((file.clone(), Some(line)));
                }
            }
        }
        let project = work.project().clone();
        for (scene, names) in &self.scenes {
            let quoted = names.iter().flat_map(|name| [format!("\"{name}\""), format!("'{name}'")]);
            let quoted: Vec<_> = quoted.collect();
            let used = work.index().dependencies(&project, scene, false);
            let used = used.into_iter().filter_map(|found| found.path);
            for script in used.filter(|file| file.has_extension(&["gd", "cs"])) {
                let text = work.read(&script).ok().flatten().unwrap_or_default();
                let lines = text.lines().zip(1..);
                let lines = lines.filter(|(line, _)| quoted.iter().any(|name| line.contains(name)));
                places.extend(lines.map(|(_, number)| (script.clone(), Some(number))));
            }
        }
        let show = |(file, line): (ResPath, Option<usize>)| match line {
            Some(line) => format!("{file}:{line}"),
            None => file.to_string(),
        };
        let places: Vec<_> = places.into_iter().map(show).collect();
        if !places.is_empty() {
            let list = abridged(places.iter().map(String::as_str));
            caller.warn("STILL_USED", format!("These may still ask for the old name: {list}."));
        }
        Ok(())
    }
}

/// `None` for a binary or imported file.
fn read(work: &Work, file: &ResPath) -> Result<Option<(String, Document)>> {
    let text = if file.has_extension(&["tscn", "tres"]) { work.read(file)? } else { None };
    Ok(text.and_then(|text| Document::parse(&text).ok().map(|document| (text, document))))
}

impl Mention {
    /// Returns whether the section had the name.
    fn rename(&self, section: &mut Section, new_name: &str) -> bool {
        let (old, prefix) = (&self.name, self.name.rfind('/').map_or(0, |slash| slash + 1));
        let new = format!("{}{new_name}", &old[..prefix]);
        let is_family = self.property.ends_with('/');
        let is_meant =
            |key: &str| key == self.property || is_family && key.starts_with(&self.property);
        let meant = section.properties().filter(|property| is_meant(property.key()));
        let meant: Vec<_> = meant.map(|it| (it.key().to_owned(), it.value())).collect();
        let mut had_it = false;
        for (key, before) in meant {
            let mut value = before.clone();
            match &mut value {
                Literal::Dictionary(entries) if key == CONTENTS => {
                    entries.iter_mut().for_each(|(name, _)| replace(name, old, &new));
                }
                value => replace(value, old, &new),
            }
            if value != before {
                section.set_property(&key, value);
                had_it = true;
            }
        }
        let own_key = format!("{}{old}", self.property);
        if is_family && section.property(&own_key).is_some() {
            section.rename_properties(|key| {
                (key == own_key).then(|| format!("{}{new}", self.property))
            });
            had_it = true;
        }
        had_it
    }
}

fn replace(value: &mut Literal, old: &str, new: &str) {
    match value {
        Literal::String(text) | Literal::StringName(text) if text == old => *text = new.to_owned(),
        Literal::Array(items) => items.iter_mut().for_each(|item| replace(item, old, new)),
        Literal::Call { name, args, .. } if name.ends_with("Array") => {
            args.iter_mut().for_each(|item| replace(item, old, new));
        }
        Literal::Dictionary(entries) => {
            // A method track's key has the name of a method beside its arguments.
            let values = entries.iter_mut().filter(|(key, _)| key.as_str() != Some("method"));
            values.for_each(|(_, value)| replace(value, old, new));
        }
        _ => {}
    }
}
