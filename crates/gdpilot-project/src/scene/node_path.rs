//! What becomes of a `NodePath` when a node is renamed, moved or deleted.

use std::collections::{BTreeSet, HashMap};

use gdpilot_text::Document;

/// A node's new path from the scene's root, or `None` if it is deleted. Its descendants follow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub from: String,
    pub to: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Kept,
    Respelled(String),
    Dangling,
}

/// Reads the paths in one scene, as it was before a relocation.
pub(super) struct Paths {
    root_name: String,
    /// Where each `%Name` is, by its scene's root and its name.
    unique: HashMap<(String, String), String>,
}

pub(super) fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !matches!(*name, "" | "."))
}

pub(super) fn is_within(path: &str, ancestor: &str) -> bool {
    let mut own = names(path);
    names(ancestor).all(|name| own.next() == Some(name))
}

pub(super) fn join(parent: &str, path: &str) -> String {
    spell(names(parent).chain(names(path)))
}

fn spell<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.into_iter().collect();
    if names.is_empty() { ".".into() } else { names.join("/") }
}

/// The node and its ancestors, nearest first.
fn lineage(path: &str) -> impl Iterator<Item = String> {
    (0..=names(path).count()).rev().map(|depth| spell(names(path).take(depth)))
}

/// The shortest way between two nodes.
fn way(from: &str, to: &str) -> String {
    let shared = names(from).zip(names(to)).take_while(|(a, b)| a == b).count();
    spell(names(from).skip(shared).map(|_| "..").chain(names(to).skip(shared)))
}

impl Relocation {
    /// Where the node at `path` is afterwards.
    pub fn follow(&self, path: &str) -> Option<String> {
        if !is_within(path, &self.from) {
            return Some(path.to_owned());
        }
        Some(spell(names(self.to.as_ref()?).chain(names(path).skip(names(&self.from).count()))))
    }

    /// The same change, seen from a scene in which this one's root is at `instance`.
    pub(super) fn under(&self, instance: &str) -> Self {
        Self { from: join(instance, &self.from), to: self.to.as_ref().map(|to| join(instance, to)) }
    }
}

impl Paths {
    pub fn new(scene: &Document) -> Self {
        let root_name = scene.node(".").and_then(|root| root.text("name")).unwrap_or_default();
        let mut paths = Self { root_name, unique: HashMap::new() };
        paths.see_into(".", scene);
        paths
    }

    /// Learns the unique names of a scene whose root is at `instance`.
    pub fn see_into(&mut self, instance: &str, scene: &Document) {
        for node in scene.sections() {
            let is_unique =
                node.property("unique_name_in_owner").is_some_and(|on| on.raw() == "true");
            if let Some((name, path)) =
                is_unique.then(|| node.text("name").zip(node.node_path())).flatten()
            {
                self.unique.insert((instance.to_owned(), name), join(instance, &path));
            }
        }
    }

    /// Where `%name` leads from a node. The innermost scene that has such a name decides.
    fn unique_node(&self, from: &str, name: &str) -> Option<&String> {
        lineage(from).find_map(|scene| self.unique.get(&(scene, name.into())))
    }

    /// The node that `path` leads to from `base`. One above the root starts with `..`.
    pub fn target(&self, base: &str, path: &str) -> Option<String> {
        self.walk(base, path, |from, name| self.unique_node(from, name).cloned())
    }

    fn walk(
        &self,
        base: &str,
        path: &str,
        unique: impl Fn(&str, &str) -> Option<String>,
    ) -> Option<String> {
        let (mut steps, mut at): (_, Vec<String>) =
            (names(path), names(base).map(Into::into).collect());
        if path.starts_with('/') {
            (steps.next()? == "root" && steps.next()? == self.root_name).then(|| at.clear())?;
        }
        for step in steps {
            match step.strip_prefix('%') {
                Some(name) => at = names(&unique(&at.join("/"), name)?).map(Into::into).collect(),
                None if step == ".." && at.pop_if(|last| last != "..").is_some() => {}
                None => at.push(step.into()),
            }
        }
        Some(spell(at.iter().map(String::as_str)))
    }

    /// The nodes that a path starts from, passes or ends at, and all their ancestors. Only a
    /// change to one of these can matter to it.
    pub fn nodes_on_way(&self, base: &str, path: &str) -> BTreeSet<String> {
        let nodes = path.split(':').next().unwrap_or(path);
        let ways = nodes.match_indices('/').map(|(end, _)| &nodes[..end]).chain(["", nodes]);
        let stops = ways.filter_map(|way| self.target(base, way));
        stops.flat_map(|stop| lineage(&stop).collect::<Vec<_>>()).collect()
    }

    /// What a path that is followed from the node `base` must become.
    pub fn fate(&self, relocation: &Relocation, base: &str, path: &str) -> Fate {
        let (nodes, subnames) = path.split_at(path.find(':').unwrap_or(path.len()));
        let known = relocation.follow(base).zip(self.target(base, nodes));
        let Some((new_base, target)) = known.filter(|_| !nodes.is_empty()) else {
            return Fate::Kept;
        };
        let Some(new_target) = relocation.follow(&target) else { return Fate::Dangling };
        let holder = |from: &str, name: &str| relocation.follow(self.unique_node(from, name)?);
        let still_named = |from: &str, name: &str| {
            holder(from, name).filter(|path| names(path).last() == Some(name))
        };
        let passes_through_it = || {
            let mut detours = nodes.match_indices("/..").map(|(end, _)| &nodes[..end]);
            detours
                .any(|way| !way.ends_with("..") && self.fate(relocation, base, way) != Fate::Kept)
        };
        if self.walk(&new_base, nodes, still_named).as_ref() == Some(&new_target)
            && !passes_through_it()
        {
            return Fate::Kept;
        }
        let anchor = names(nodes).next().and_then(|first| holder(base, first.strip_prefix('%')?));
        let nodes = match anchor {
            Some(anchor) => join(
                &format!("%{}", names(&anchor).last().unwrap_or("")),
                &way(&anchor, &new_target),
            ),
            None if nodes.starts_with('/') => {
                format!("/root/{}", join(&self.root_name, &new_target))
            }
            None => way(&new_base, &new_target),
        };
        Fate::Respelled(nodes + subnames)
    }
}
