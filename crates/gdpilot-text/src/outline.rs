//! An index of a document. Sections are named by their position in it.

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::{HashMap, HashMapExt};

use crate::section::{child_path, simplify};
use crate::{Document, Property, Reference, Section};

pub(crate) const ROOT: &str = ".";

pub(crate) type Tags<'a> = HashMap<&'a str, Vec<usize>>;

pub(crate) struct Outline<'a> {
    pub sections: &'a [Section],
    pub nodes: Vec<usize>,
    /// Connections and `[editable]` lines, which name nodes by path.
    pub wires: Vec<usize>,
    entries: Vec<Option<NodeEntry<'a>>>,
    by_path: HashMap<Rc<str>, usize>,
    resources: HashMap<Reference<'a>, usize>,
}

struct NodeEntry<'a> {
    name: Cow<'a, str>,
    parent: Option<Cow<'a, str>>,
    path: Rc<str>,
    is_override: bool,
}

impl<'a> Outline<'a> {
    pub fn new(document: &'a Document) -> Self {
        let sections = &document.sections[..];
        let mut outline = Self {
            sections,
            nodes: Vec::new(),
            wires: Vec::new(),
            entries: sections.iter().map(NodeEntry::new).collect(),
            by_path: HashMap::with_capacity(sections.len()),
            resources: HashMap::default(),
        };
        for (index, section) in sections.iter().enumerate() {
            if let Some(entry) = &outline.entries[index] {
                outline.nodes.push(index);
                outline.by_path.entry(entry.path.clone()).or_insert(index);
            } else if let Some(resource) = section.resource() {
                outline.resources.insert(resource, index);
            } else if !endpoints(section).is_empty() {
                outline.wires.push(index);
            }
        }
        outline
    }

    pub fn tagged(&self, tag: &str) -> impl Iterator<Item = usize> {
        (0..self.sections.len()).filter(move |&index| self.sections[index].tag.is(tag))
    }

    /// The sections under each tag. A config file may open a section more than once.
    pub fn by_tag(&self) -> Tags<'a> {
        let mut tags = Tags::default();
        for (index, section) in self.sections.iter().enumerate() {
            tags.entry(section.tag()).or_default().push(index);
        }
        tags
    }

    /// The properties of all sections with this tag.
    pub fn properties(&self, tags: &Tags, tag: &str) -> std::vec::IntoIter<&'a Property> {
        let sections = tags.get(tag).into_iter().flatten().map(|&index| &self.sections[index]);
        sections.flat_map(Section::properties).collect::<Vec<_>>().into_iter()
    }

    pub fn resource(&self, reference: &Reference) -> Option<usize> {
        let resources: &HashMap<Reference, usize> = &self.resources;
        resources.get(reference).copied()
    }

    pub fn node_at(&self, path: &str) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    /// A path that several sections claim, so that it is not known which of them is meant.
    pub fn repeated_path(&self) -> Option<&str> {
        let is_second = |node: &&usize| self.node_at(self.path(**node)) != Some(**node);
        self.nodes.iter().find(is_second).map(|&node| self.path(node))
    }

    pub fn is_node(&self, section: usize) -> bool {
        self.entries[section].is_some()
    }

    fn entry(&self, node: usize) -> &NodeEntry<'a> {
        self.entries[node].as_ref().expect("the section is a node")
    }

    pub fn name(&self, node: usize) -> &str {
        &self.entry(node).name
    }

    pub fn parent(&self, node: usize) -> Option<&str> {
        self.entry(node).parent.as_deref()
    }

    pub fn path(&self, node: usize) -> &str {
        &self.entry(node).path
    }

    /// Whether the section only sets properties on a node that an instanced scene creates.
    pub fn is_override(&self, node: usize) -> bool {
        self.entry(node).is_override
    }

    /// Follows `path` into another version of the scene. Returns the `counterpart` of the nearest
    /// node on the path that has one, and the rest of the path; or nothing, if the way leads
    /// through a node that this scene creates and the other version lacks.
    pub fn follow<'p, T>(
        &self,
        path: &'p str,
        counterpart: impl Fn(usize) -> Option<T>,
    ) -> Option<(T, &'p str)> {
        for (ancestor, rest) in ancestors(path) {
            let Some(node) = self.node_at(ancestor) else { continue };
            match counterpart(node) {
                Some(found) => return Some((found, rest)),
                None if self.is_override(node) => {}
                None => return None,
            }
        }
        None
    }

    /// Names a section in a sentence.
    pub fn describe(&self, index: usize) -> String {
        let section = &self.sections[index];
        let word = |name| section.word(name).unwrap_or_default();
        match section.tag() {
            tag if section.style.config => format!("section [{tag}]"),
            "node" if word("parent").is_empty() => "the root node".into(),
            "node" => format!("node `{}`", section.node_path().unwrap_or_default()),
            "ext_resource" => format!("external resource `{}`", word("path")),
            "sub_resource" => format!("embedded resource `{}`", word("id")),
            "resource" => "the resource".into(),
            "editable" => format!("the editable instance `{}`", word("path")),
            "connection" => {
                let [signal, from, method, to] = ["signal", "from", "method", "to"].map(word);
                format!("the connection from `{signal}` of `{from}` to `{method}` of `{to}`")
            }
            tag => format!("the [{tag}] header"),
        }
    }
}

impl<'a> NodeEntry<'a> {
    fn new(section: &'a Section) -> Option<Self> {
        if section.tag() != "node" || section.style.config {
            return None;
        }
        let name = section.word("name")?;
        let parent = section.word("parent").map(|parent| match parent {
            Cow::Borrowed(parent) => simplify(parent),
            Cow::Owned(parent) => simplify(&parent).into_owned().into(),
        });
        let path = parent.as_ref().map_or(ROOT.into(), |parent| child_path(parent, &name).into());
        Some(Self { name, parent, path, is_override: section.is_override() })
    }
}

/// The attributes in which a wire names nodes.
pub(crate) fn endpoints(section: &Section) -> &'static [&'static str] {
    match section.tag() {
        _ if section.style.config => &[],
        "connection" => &["from", "to"],
        "editable" => &["path"],
        _ => &[],
    }
}

/// Every way to cut `path` into a node and the way down from it, from the node itself to the root.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let cuts = path.rmatch_indices('/').map(|(at, _)| (&path[..at], &path[at + 1..]));
    [(path, "")].into_iter().chain(cuts).chain((path != ROOT).then_some((ROOT, path)))
}

/// Undoes a cut of [`ancestors`].
pub(crate) fn descend<'a>(node: &'a str, rest: &str) -> Cow<'a, str> {
    if rest.is_empty() { node.into() } else { child_path(node, rest).into() }
}
