//! A summary of the project that fits a budget.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use crate::facts::Format;
use crate::index::path_key;
use crate::{Index, ResPath, Settings};

/// Room for the keys, the counts and `omitted`.
const OVERHEAD: usize = 450;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct ProjectMap {
    pub name: Option<String>,
    pub main_scene: Option<String>,
    /// How many files of each kind there are.
    pub counts: BTreeMap<&'static str, usize>,
    /// Each autoload's script or scene.
    pub autoloads: BTreeMap<String, String>,
    pub input_actions: Vec<String>,
    pub groups: Vec<String>,
    /// Each `class_name`'s script.
    pub classes: BTreeMap<String, String>,
    /// Each scene's root class.
    pub scenes: BTreeMap<String, String>,
    /// What each script extends.
    pub scripts: BTreeMap<String, String>,
    /// Present when something was left out: what each folder holds, to ask for by `path_prefix`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub folders: BTreeMap<String, String>,
    /// How many of each list did not fit. The most used are the ones that are kept.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub omitted: BTreeMap<&'static str, usize>,
}

type Entries = Vec<(String, String)>;

impl Index {
    /// Describes what is within `folder`, in about `max_bytes` of JSON at most.
    pub fn map(&self, settings: &Settings, folder: &ResPath, max_bytes: usize) -> ProjectMap {
        let shown = |target: String| self.locate(&target).map_or(target, |path| path.to_string());
        let keys = |tag| settings.entries(tag).map(|entry| entry.key().to_owned());
        let mut files: Vec<_> = self.assets(folder).collect();
        let mut map = ProjectMap {
            name: settings.text("application/config/name"),
            main_scene: settings.main_scene().map(shown),
            ..ProjectMap::default()
        };
        files.iter().for_each(|path| *map.counts.entry(self.kind_of(path)).or_default() += 1);
        let folders = folder_sizes(folder, &files);
        files.retain(|path| matches!(self.kind_of(path), "scenes" | "scripts"));
        files.sort_by_cached_key(|p| {
            (p.relative().starts_with("addons/"), Reverse(self.use_count(p)))
        });

        let groups = files.iter().flat_map(|path| self.files[*path].groups.iter().cloned());
        let groups: BTreeSet<_> = groups.chain(keys("global_group")).collect();
        let class =
            |path: &&ResPath| Some((self.script(path)?.class_name.clone()?, path.to_string()));
        let of_kind = |kind| {
            let files = files.iter().filter(|path| self.kind_of(path) == kind);
            files.map(|path| (path.to_string(), self.base_of(path))).collect()
        };
        let mut lists: [(_, Entries); 7] = [
            (
                "autoloads",
                settings.autoloads().into_iter().map(|a| (a.name, shown(a.target))).collect(),
            ),
            ("input_actions", keys("input").map(|name| (name, String::new())).collect()),
            ("groups", groups.into_iter().map(|name| (name, String::new())).collect()),
            ("classes", files.iter().filter_map(class).collect()),
            ("scenes", of_kind("scenes")),
            ("scripts", of_kind("scripts")),
            ("folders", Entries::new()),
        ];
        let heading: usize = map.name.iter().chain(&map.main_scene).map(String::len).sum();
        let room = max_bytes.saturating_sub(OVERHEAD + heading);
        if lists.iter().flat_map(|(_, entries)| entries).map(size).sum::<usize>() > room {
            lists[6].1 = folders;
            map.omitted = share(room, &mut lists);
        }
        let [autoloads, actions, groups, classes, scenes, scripts, folders] = lists.map(|(_, l)| l);
        let names = |entries: Entries| entries.into_iter().map(|(name, _)| name).collect();
        (map.input_actions, map.groups) = (names(actions), names(groups));
        [map.autoloads, map.classes, map.scenes, map.scripts, map.folders] =
            [autoloads, classes, scenes, scripts, folders].map(BTreeMap::from_iter);
        map
    }

    fn kind_of(&self, path: &ResPath) -> &'static str {
        match Format::of(path) {
            Format::Script | Format::CSharp => "scripts",
            Format::Shader => "shaders",
            _ if path.has_extension(&["tscn", "scn"]) => "scenes",
            Format::Resource | Format::Binary => "resources",
            _ if self.files.contains_key(&path.sidecar("import")) => "imported",
            _ => "other",
        }
    }

    fn use_count(&self, path: &ResPath) -> usize {
        let key = path_key(path);
        let keys = self.names_of(path).chain(self.uid_of(path)).chain([&*key]);
        keys.map(|key| self.users.get(key).count()).max().unwrap_or(0)
    }

    /// A scene's root class, or what a script extends.
    fn base_of(&self, path: &ResPath) -> String {
        match (self.script(path).map(|script| &script.extends), Format::of(path)) {
            (Some(Some(base)), _) => base.path.clone().unwrap_or_else(|| base.names.join(".")),
            (Some(None), _) => "RefCounted".into(),
            (_, Format::CSharp) => "(C#)".into(),
            (_, Format::Binary) => "(binary)".into(),
            _ => self.files[path].root_class.clone().unwrap_or("(inherited)".into()),
        }
    }
}

fn size((key, value): &(String, String)) -> usize {
    key.len() + value.len() + r#""":"","#.len()
}

/// Lets the lists take turns until the room is spent. Returns how many each lost.
fn share(mut room: usize, lists: &mut [(&'static str, Entries)]) -> BTreeMap<&'static str, usize> {
    let mut kept = vec![0; lists.len()];
    for turn in 0.. {
        let before = room;
        for ((_, entries), kept) in lists.iter().zip(&mut kept).filter(|(_, kept)| **kept == turn) {
            if let Some(left) = entries.get(turn).and_then(|entry| room.checked_sub(size(entry))) {
                (room, *kept) = (left, turn + 1);
            }
        }
        if room == before {
            break;
        }
    }
    let lost =
        lists.iter_mut().zip(kept).map(|((name, all), kept)| (*name, all.drain(kept..).count()));
    lost.filter(|(_, count)| *count > 0).collect()
}

/// The folders directly in `folder`, the fullest first.
fn folder_sizes(folder: &ResPath, files: &[&ResPath]) -> Entries {
    let (depth, mut counts) = (folder.parts().count(), BTreeMap::<_, usize>::new());
    for mut parts in files.iter().map(|file| file.parts().skip(depth)) {
        if let (Some(name), Some(_)) = (parts.next(), parts.next()) {
            *counts.entry(name).or_default() += 1;
        }
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let entry =
        |(name, count)| Some((folder.join(name).ok()?.to_string(), format!("{count} files")));
    counts.into_iter().filter_map(entry).collect()
}
