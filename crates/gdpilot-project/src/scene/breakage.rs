//! What else may break when a scene's node is renamed, moved or deleted.

use std::collections::{BTreeSet, HashMap, HashSet};

use gdpilot_text::{Property, ResourceKind, Section};
use schemars::JsonSchema;
use serde::Serialize;

use super::node_path::{Fate, Paths, Relocation, is_within, join};
use super::retarget::{agreed_and_disputed, animated_node, holders};
use super::{Scene, SceneNode, Scenes};
use crate::ResPath;
use crate::facts::node_path_literals;

/// Instances of instances multiply, so a look at one scene stops after this many nodes.
const MAX_VISITED: usize = 200_000;

/// A place that names the node and is left alone: in another file, or shared with other nodes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Breakage {
    pub file: ResPath,
    pub line: Option<usize>,
    /// The node path that stands there. Absent for a binary file, which was not read.
    pub node_path: Option<String>,
    /// What it should become. Absent where its node is gone.
    pub replacement: Option<String>,
}

/// A node path in a file, which is followed from the node `base`.
struct Mention {
    file: ResPath,
    line: usize,
    base: String,
    path: String,
}

impl Mention {
    fn new(file: &ResPath, line: usize, base: &str, path: &str) -> Self {
        Self { file: file.clone(), line, base: base.into(), path: path.into() }
    }

    fn broken_by(&self, relocation: &Relocation, paths: &Paths) -> Option<Breakage> {
        let replacement = match paths.fate(relocation, &self.base, &self.path) {
            Fate::Kept => return None,
            Fate::Respelled(new) => Some(new),
            Fate::Dangling => None,
        };
        let (file, node_path) = (self.file.clone(), Some(self.path.clone()));
        Some(Breakage { file, line: Some(self.line), node_path, replacement })
    }
}

impl Scenes<'_> {
    /// Looks at the scene as it is before the change.
    pub fn breakage(&self, scene: &Scene, relocation: &Relocation) -> Vec<Breakage> {
        let paths = Paths::new(&scene.document);
        let mut mentions = self.in_scripts(&nodes(&scene.root));
        let (_, disputed) = agreed_and_disputed(&scene.document, &paths, relocation);
        mentions.extend(disputed.iter().flat_map(|h| in_value(&scene.path, h.property, &h.base)));
        let mut found = BTreeSet::new();
        for (file, base) in self.animation_files(scene, &paths, relocation) {
            match file.has_extension(&["tres"]).then(|| self.project.document(&file)) {
                Some(Ok(document)) => {
                    let values = document.sections().flat_map(Section::properties);
                    mentions.extend(values.flat_map(|value| in_value(&file, value, &base)));
                }
                _ => found.extend([Breakage {
                    file,
                    line: None,
                    node_path: None,
                    replacement: None,
                }]),
            }
        }
        found.extend(mentions.iter().filter_map(|mention| mention.broken_by(relocation, &paths)));
        let users = self.index().affected_by(std::slice::from_ref(&scene.path));
        let users =
            users.iter().filter(|user| user.has_extension(&["tscn"]) && **user != scene.path);
        for outer in users.filter_map(|user| self.get(user).ok()) {
            found.extend(self.breakage_around(&outer, scene, relocation));
        }
        found.into_iter().collect()
    }

    /// A level may hold thousands of instances, so each path is tried only on those that it meets.
    fn breakage_around(&self, outer: &Scene, inner: &Scene, change: &Relocation) -> Vec<Breakage> {
        let all = nodes(&outer.root);
        let instances = all.iter().filter(|(_, node)| node.scenes.contains(&inner.path));
        let instances: HashSet<_> = instances.map(|(path, _)| path).collect();
        if instances.is_empty() {
            return Vec::new();
        }
        let mut paths = Paths::new(&outer.document);
        instances.iter().for_each(|instance| paths.see_into(instance, &inner.document));
        let mut found = Vec::new();
        for mention in in_sections(outer, &paths).into_iter().chain(self.in_scripts(&all)) {
            let met = paths.nodes_on_way(&mention.base, &mention.path);
            for instance in met.iter().filter(|node| instances.contains(node)) {
                found.extend(mention.broken_by(&change.under(instance), &paths));
            }
        }
        found
    }

    fn in_scripts(&self, nodes: &[(String, &SceneNode)]) -> Vec<Mention> {
        let mut mentions = Vec::new();
        for (base, attached) in
            nodes.iter().filter_map(|(path, n)| Some((path, n.script.as_ref()?)))
        {
            let Some(own) = self.script_of(attached) else { continue };
            let first_line = attached.built_in.as_ref().map_or(0, |(line, _)| *line);
            let bases = self.index().bases(&attached.file, &own.info);
            let bases = bases.filter_map(|file| Some((self.index().code(&file)?, file, 0)));
            for (script, file, first_line) in
                bases.chain([(own, attached.file.clone(), first_line)])
            {
                for (line, path) in &script.node_paths {
                    mentions.push(Mention::new(&file, first_line + line, base, path));
                }
            }
        }
        mentions
    }

    /// Each with the node that its paths start from. Other scenes may share these files, so they
    /// are not changed.
    fn animation_files(
        &self,
        scene: &Scene,
        paths: &Paths,
        relocation: &Relocation,
    ) -> Vec<(ResPath, String)> {
        let mut found = Vec::new();
        let sections = || scene.document.sections();
        let declared: HashMap<_, _> = sections().filter_map(|s| Some((s.resource()?, s))).collect();
        for (node, path) in sections().filter_map(|node| Some((node, node.node_path()?))) {
            let base = animated_node(paths, node, &path);
            let Some(base) = base.filter(|base| is_within(&relocation.from, base)) else {
                continue;
            };
            if relocation.follow(&path).is_none() || base == relocation.from {
                continue;
            }
            let (mut pending, mut seen, mut files) = (vec![node], BTreeSet::new(), BTreeSet::new());
            while let Some(section) = pending.pop() {
                for (used, resource) in
                    section.references().filter_map(|r| declared.get_key_value(&r))
                {
                    match used.kind {
                        _ if !seen.insert(resource.line()) => {}
                        ResourceKind::Embedded => pending.push(resource),
                        ResourceKind::External => files.extend(self.locate(&scene.path, resource)),
                    }
                }
            }
            let further = |file| self.index().dependencies(self.project, file, true);
            let further: Vec<_> =
                files.iter().flat_map(further).filter_map(|found| found.path).collect();
            let is_animation = |file: &&ResPath| {
                let class = self.index().class_of(file).unwrap_or_default();
                class.starts_with("Animation") || class == "SceneReplicationConfig"
            };
            let animations = files.iter().chain(&further).filter(is_animation);
            found.extend(animations.map(|file| (file.clone(), base.clone())));
        }
        found
    }
}

fn in_value(file: &ResPath, value: &Property, base: &str) -> impl Iterator<Item = Mention> {
    let paths = node_path_literals(value.raw()).into_iter();
    paths.map(|(_, path)| Mention::new(file, value.line(), base, &path))
}

/// Overrides, added children, connections and values in a scene that contains the changed one.
fn in_sections(outer: &Scene, paths: &Paths) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for section in outer.document.sections() {
        let named = match section.tag() {
            "node" if section.attribute("type").or(section.attribute("instance")).is_some() => {
                vec![section.text("parent")]
            }
            "node" => vec![section.node_path()],
            "connection" => vec![section.text("from"), section.text("to")],
            "editable" => vec![section.text("path")],
            _ => continue,
        };
        for path in named.into_iter().flatten() {
            mentions.push(Mention::new(&outer.path, section.line(), ".", &path));
        }
    }
    for holder in holders(&outer.document, paths) {
        mentions.extend(in_value(&outer.path, holder.property, &holder.base));
    }
    mentions
}

fn nodes(root: &SceneNode) -> Vec<(String, &SceneNode)> {
    let mut all = vec![(".".to_owned(), root)];
    let mut next = 0;
    while next < all.len() && all.len() < MAX_VISITED {
        let (path, node) = all[next].clone();
        all.extend(node.children.iter().map(|(name, child)| (join(&path, name), &**child)));
        next += 1;
    }
    all
}
