//! Keeping a scene's `NodePath`s and animation tracks on their nodes.
//!
//! It works on the text, so it also reaches what the engine did not load, such as the values of a
//! script that does not compile.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ptr;

use gdpilot_text::{Document, Literal, Property, Reference, ResourceKind, Section, quote};
use schemars::JsonSchema;
use serde::Serialize;

use super::node_path::{Fate, Paths, Relocation};
use crate::facts::node_path_literals;

/// A path in the scene that was changed to stay right.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Repair {
    /// The node that has it or its resource, by its old path.
    pub node: String,
    pub property: String,
    pub old: String,
    /// Absent where its node is gone: the track is removed, or the property emptied.
    pub new: Option<String>,
}

/// A value whose paths are followed from the node `base`.
pub(super) struct Holder<'a> {
    pub node: String,
    pub section: &'a Section,
    pub property: &'a Property,
    pub base: String,
}

/// The property that says where the paths in a node's resources start. It is `..` by default.
fn base_property(node: &Section) -> Option<&'static str> {
    let has = |prefix| node.properties().any(|property| property.key().starts_with(prefix));
    let is_mixer =
        matches!(node.text("type").as_deref(), Some("AnimationPlayer" | "AnimationTree"));
    if is_mixer || has("libraries") || has("tree_root") {
        Some("root_node")
    } else {
        has("replication_config").then_some("root_path")
    }
}

/// Where the paths in a node's animations or replication settings start.
pub(super) fn animated_node(paths: &Paths, node: &Section, path: &str) -> Option<String> {
    let stated =
        node.property(base_property(node)?).and_then(|p| node_path_literals(p.raw()).pop());
    paths.target(path, stated.as_ref().map_or("..", |(_, text)| text))
}

/// Every value that holds a `NodePath`. An animation counts for each node that plays it, and any
/// other resource that nodes share for the first.
pub(super) fn holders<'a>(scene: &'a Document, paths: &Paths) -> Vec<Holder<'a>> {
    let is_embedded = |resource: &Reference| resource.kind == ResourceKind::Embedded;
    let embedded = scene.sections().filter_map(|s| Some((s.resource().filter(is_embedded)?, s)));
    let embedded: HashMap<_, _> = embedded.collect();
    let (mut found, mut claimed) = (Vec::new(), HashSet::new());
    for (node, path) in scene.sections().filter_map(|node| Some((node, node.node_path()?))) {
        let animated = animated_node(paths, node, &path);
        let mut pending = vec![node];
        while let Some(section) = pending.pop() {
            let player = animated.is_some().then_some(ptr::from_ref(node));
            let used = section.references().filter_map(|used| embedded.get(&used).copied());
            pending.extend(used.filter(|used| claimed.insert((player, ptr::from_ref(*used)))));
            for property in section.properties().filter(|p| p.raw().contains("NodePath")) {
                let is_own = section.tag() == "node" && property.key() != "root_motion_track";
                let base = match (property.key(), &animated) {
                    ("viewport_path", _) if !is_own => ".",
                    (_, Some(animated)) if !is_own => animated,
                    _ => &path,
                };
                found.push(Holder { node: path.clone(), section, property, base: base.into() });
            }
        }
    }
    found
}

/// The holders that outlast a relocation, apart from those that share a value and need different
/// things of it. Those come second.
pub(super) fn agreed_and_disputed<'a>(
    scene: &'a Document,
    paths: &Paths,
    relocation: &Relocation,
) -> (Vec<Holder<'a>>, Vec<Holder<'a>>) {
    let mut holders = holders(scene, paths);
    holders.retain(|holder| relocation.follow(&holder.node).is_some());
    let (mut needs, mut disputed) = (HashMap::new(), HashSet::new());
    for Holder { property, base, .. } in &holders {
        let literals = node_path_literals(property.raw());
        let fates =
            Vec::from_iter(literals.iter().map(|(_, old)| paths.fate(relocation, base, old)));
        let value = ptr::from_ref(*property);
        if *needs.entry(value).or_insert_with(|| fates.clone()) != fates {
            disputed.insert(value);
        }
    }
    holders.into_iter().partition(|holder| !disputed.contains(&ptr::from_ref(holder.property)))
}

/// Says which paths that one side wrote lead to a node that the other renamed, moved or deleted.
pub fn paths_lost_in_merge(merged: &Document, sides: [&Document; 2]) -> Vec<String> {
    let made = |scene: &Document| -> HashSet<String> {
        scene.sections().filter(|s| !s.is_override()).filter_map(Section::node_path).collect()
    };
    let known: HashSet<_> = sides.into_iter().flat_map(made).collect();
    let lost = |scene: &Document| {
        let (paths, present, mut lost) = (Paths::new(scene), made(scene), BTreeSet::new());
        for Holder { property, base, .. } in holders(scene, &paths) {
            for (_, path) in node_path_literals(property.raw()) {
                let target = paths.target(&base, path.split(':').next().unwrap_or_default());
                let gone = target.filter(|node| known.contains(node) && !present.contains(node));
                lost.extend(gone.map(|node| (property.key().to_owned(), node)));
            }
        }
        lost
    };
    let already: HashSet<_> = sides.into_iter().flat_map(lost).collect();
    let new = lost(merged).into_iter().filter(|path| !already.contains(path));
    new.map(|(key, node)| {
        format!(
            "One side points `{key}` at node `{node}`, which the other renamed, moved or deleted."
        )
    })
    .collect()
}

/// Repairs `after`, which is `before` with the relocation's node already moved or deleted.
pub fn repair_paths(
    before: &Document,
    after: &mut Document,
    relocation: &Relocation,
) -> Vec<Repair> {
    let paths = Paths::new(before);
    let name = |section: &Section| {
        section.node_path().or_else(|| Some(format!(":{}", section.resource()?.id)))
    };
    let is_target = |section: &&mut Section| section.tag() != "ext_resource";
    let mut sections: HashMap<_, _> =
        after.sections_mut().filter(is_target).filter_map(|s| Some((name(s)?, s))).collect();
    let mut repairs = Vec::new();
    let mut dead: HashMap<String, (&str, BTreeSet<usize>)> = HashMap::new();
    let mut seen = HashSet::new();
    let (agreed, _) = agreed_and_disputed(before, &paths, relocation);
    for Holder { node, section, property, base } in agreed {
        let (key, mut raw) = (property.key(), property.raw().to_owned());
        let Some(place) = name(section).and_then(|name| relocation.follow(&name)) else { continue };
        let Some(target) = sections.get_mut(&place).filter(|_| seen.insert((place.clone(), key)))
        else {
            continue;
        };
        let first = repairs.len();
        for (span, old) in node_path_literals(property.raw()).into_iter().rev() {
            let new = match paths.fate(relocation, &base, &old) {
                Fate::Kept => continue,
                Fate::Respelled(new) => Some(new),
                Fate::Dangling => None,
            };
            raw.replace_range(span, &quote(new.as_deref().unwrap_or_default()));
            if let Some((list, number)) =
                entry_of(key).filter(|_| new.is_none() && section.tag() != "node")
            {
                dead.entry(place.clone()).or_insert((list, BTreeSet::new())).1.insert(number);
            }
            repairs.insert(first, Repair { node: node.clone(), property: key.into(), old, new });
        }
        // The engine has already seen to exported nodes.
        if repairs.len() > first
            && target.property(key).is_some_and(|now| now.raw() == property.raw())
        {
            target.set_raw_property(key, &raw);
        }
    }
    for (node, path) in before.sections().filter_map(|node| Some((node, node.node_path()?))) {
        let implied = base_property(node).filter(|key| node.property(key).is_none());
        let target = implied.and_then(|_| sections.get_mut(&relocation.follow(&path)?));
        // A player with no animations of its own has nothing to lose.
        let Some((key, target)) =
            implied.zip(target).filter(|_| node.references().next().is_some())
        else {
            continue;
        };
        if let Fate::Respelled(new) = paths.fate(relocation, &path, "..") {
            target.set_property(key, Literal::call("NodePath", [new.as_str().into()]));
            repairs.push(Repair {
                node: path,
                property: key.into(),
                old: "..".into(),
                new: Some(new),
            });
        }
    }
    for (place, (list, numbers)) in dead {
        remove_entries(sections.get_mut(&place).expect("it was found above"), list, &numbers);
    }
    repairs
}

/// The list and number of a key such as `tracks/3/path`.
fn entry_of(key: &str) -> Option<(&str, usize)> {
    let (list, rest) =
        key.split_once('/').filter(|(list, _)| matches!(*list, "tracks" | "properties"))?;
    Some((list, rest.split_once('/')?.0.parse().ok()?))
}

/// The engine needs the numbers of the remaining entries to have no gaps.
fn remove_entries(section: &mut Section, list: &str, numbers: &BTreeSet<usize>) {
    let number_of =
        |key: &str| entry_of(key).filter(|(own, _)| *own == list).map(|(_, number)| number);
    section.retain_properties(|property| {
        number_of(property.key()).is_none_or(|n| !numbers.contains(&n))
    });
    section.rename_properties(|key| {
        let (number, field) = (number_of(key)?, key.splitn(3, '/').nth(2)?);
        let gone = numbers.range(..number).count();
        (gone > 0).then(|| format!("{list}/{}/{field}", number - gone))
    });
}
