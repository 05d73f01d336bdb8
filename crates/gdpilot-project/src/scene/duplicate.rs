//! Copying a node in a scene's text, so that the copy also has what the engine did not load.

use gdpilot_text::{Document, Section, quote};

use super::node_path::{Fate, Paths, Relocation, is_within};
use crate::facts::node_path_literals;

/// They lead to the original.
const ID_PATHS: [&str; 4] = ["parent_id_path", "owner_uid_path", "from_uid_path", "to_uid_path"];

/// Copies a node that the scene creates, with its descendants and the connections from them, to
/// the path `to`. As in the editor, the copy shares the original's resources.
pub fn duplicate_node(scene: &mut Document, from: &str, to: &str) {
    let relocation = Relocation { from: from.into(), to: Some(to.into()) };
    let paths = Paths::new(scene);
    let [parent, old_parent] = [to, from].map(|path| split(path).0);
    // Where the scene does not make all the siblings itself, the others' indices must stay true.
    let is_indexed = scene.node(from).is_some_and(|node| node.attribute("index").is_some());
    let neighbour = if parent == old_parent && !is_indexed { from } else { parent };
    for tag in ["editable", "connection", "node"] {
        let of_kind = || scene.sections().enumerate().filter(|(_, section)| section.tag() == tag);
        let copies: Vec<_> =
            of_kind().filter_map(|(_, section)| copy(section, &paths, &relocation)).collect();
        let is_near = |s: &Section| s.node_path().is_some_and(|path| is_within(&path, neighbour));
        if let Some((last, _)) = of_kind().rfind(|(_, s)| is_near(s)).or(of_kind().next_back()) {
            scene.insert_sections(last + 1, copies);
        }
    }
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or((".", path))
}

/// `None` for a section that is no part of the node.
fn copy(original: &Section, paths: &Paths, relocation: &Relocation) -> Option<Section> {
    let subject =
        original.node_path().or_else(|| original.text("from")).or_else(|| original.text("path"));
    let subject = subject.filter(|path| is_within(path, &relocation.from))?;
    let mut copy = original.clone();
    for key in ["parent", "owner", "from", "to", "path"] {
        if let Some(path) = original.text(key).filter(|path| is_within(path, &relocation.from)) {
            copy.set_attribute(key, relocation.follow(&path)?);
        }
    }
    for key in ID_PATHS {
        copy.remove_attribute(key);
    }
    if original.tag() != "node" {
        return Some(copy);
    }
    if subject == relocation.from {
        let (parent, name) = split(relocation.to.as_ref()?);
        copy.set_attribute("name", name);
        copy.set_attribute("parent", parent);
        copy.remove_attribute("index");
    }
    if original.attribute("type").or(original.attribute("instance")).is_some() {
        copy.remove_attribute("unique_id");
        copy.remove_property("unique_name_in_owner");
    }
    for property in original.properties() {
        let mut raw = property.raw().to_owned();
        for (span, old) in node_path_literals(property.raw()).into_iter().rev() {
            if let Fate::Respelled(new) = paths.fate(relocation, &subject, &old)
                && !old.contains('%')
            {
                raw.replace_range(span, &quote(&new));
            }
        }
        if raw != property.raw() {
            copy.set_raw_property(property.key(), &raw);
        }
    }
    Some(copy)
}
