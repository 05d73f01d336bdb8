//! A `[header]` and the properties under it.

use std::borrow::Cow;
use std::fmt;

use crate::literal::quote_on_one_line;
use crate::property::unquote;
use crate::text::{Style, Text, has_comment};
use crate::{Literal, Property, Reference, ResourceKind};

/// The order in which Godot writes the attributes of every kind of header.
const ATTRIBUTE_ORDER: &[&str] = &[
    "name",
    "type",
    "script_class",
    "load_steps",
    "format",
    "uid",
    "path",
    "id",
    "parent",
    "parent_id_path",
    "owner",
    "owner_uid_path",
    "index",
    "unique_id",
    "node_paths",
    "groups",
    "instance_placeholder",
    "instance",
    "signal",
    "from",
    "to",
    "method",
    "flags",
    "from_uid_path",
    "to_uid_path",
    "unbinds",
    "binds",
];

/// One section of a [`Document`](crate::Document).
#[derive(Clone, Debug, Default)]
pub struct Section {
    /// The blank lines before the section, and comments that stand free between them.
    pub(crate) gap: Text,
    /// The comments directly above the header, the bracket and the tag.
    pub(crate) open: Text,
    pub(crate) tag: Text,
    pub(crate) attributes: Vec<Property>,
    /// The closing bracket and the rest of its line.
    pub(crate) close: Text,
    pub(crate) properties: Vec<Property>,
    /// The comments directly below the last property.
    pub(crate) tail: Text,
    pub(crate) line: usize,
    pub(crate) style: Style,
}

impl Section {
    /// `node` for `[node name="A"]`. In a config file this is the section's name, which is empty
    /// for the keys before any header.
    pub fn tag(&self) -> &str {
        &self.tag
    }

    /// The header's line, counted like [`Property::line`].
    pub fn line(&self) -> usize {
        self.line
    }

    pub fn attributes(&self) -> std::slice::Iter<'_, Property> {
        self.attributes.iter()
    }

    pub fn attribute(&self, name: &str) -> Option<Literal> {
        find(&self.attributes, name).map(Property::value)
    }

    /// An attribute as text. A number gives its digits, so `id=1` and `id="1"` read alike.
    pub fn text(&self, name: &str) -> Option<String> {
        self.word(name).map(Cow::into_owned)
    }

    pub(crate) fn word(&self, name: &str) -> Option<Cow<'_, str>> {
        find(&self.attributes, name).map(|attribute| unquote(attribute.raw()))
    }

    pub fn properties(&self) -> std::slice::Iter<'_, Property> {
        self.properties.iter()
    }

    /// The property `key`. Of several, the last counts, as in Godot.
    pub fn property(&self, key: &str) -> Option<&Property> {
        find(&self.properties, key)
    }

    /// A node's path from the scene's root: `.` for the root, else like `A/B`.
    pub fn node_path(&self) -> Option<String> {
        if self.tag() != "node" {
            return None;
        }
        match self.word("parent") {
            Some(parent) => Some(child_path(&simplify(&parent), &self.word("name")?)),
            None => Some(".".into()),
        }
    }

    /// Whether it only sets properties on a node that an instanced scene creates.
    pub fn is_override(&self) -> bool {
        let has = |name| find(&self.attributes, name).is_some();
        has("parent") && !(has("type") || has("instance") || has("instance_placeholder"))
    }

    /// The resource that this section declares.
    pub fn resource(&self) -> Option<Reference<'_>> {
        let kind = match self.tag() {
            "ext_resource" => ResourceKind::External,
            "sub_resource" => ResourceKind::Embedded,
            _ => return None,
        };
        Some(Reference { kind, id: self.word("id")? })
    }

    /// The resources that the attributes and properties use.
    pub fn references(&self) -> impl Iterator<Item = Reference<'_>> {
        self.attributes().chain(self.properties()).flat_map(Property::references)
    }

    /// Changes an attribute in place, or adds it where Godot would write it.
    pub fn set_attribute(&mut self, name: &str, value: impl Into<Literal>) {
        match value.into() {
            Literal::String(text) => self.set_raw_attribute(name, &quote_on_one_line(&text)),
            other => self.set_raw_attribute(name, other.to_string().trim_end()),
        }
    }

    pub(crate) fn set_raw_attribute(&mut self, name: &str, raw: &str) {
        let raw = self.style.convert(raw);
        let rank = |name: &str| ATTRIBUTE_ORDER.iter().take_while(|known| **known != name).count();
        if let Some(attribute) = self.attributes.iter_mut().rfind(|a| a.key() == name) {
            attribute.set_raw(&raw);
        } else {
            let before = self.attributes().rposition(|other| rank(other.key()) <= rank(name));
            let attribute = Property::new(" ", name, "=", &raw, "");
            self.attributes.insert(before.map_or(0, |index| index + 1), attribute);
        }
        self.separate_attributes();
    }

    /// Returns whether the attribute was there.
    pub fn remove_attribute(&mut self, name: &str) -> bool {
        let removed = self.attributes.extract_if(.., |a| a.key() == name).count() > 0;
        if removed {
            self.separate_attributes();
        }
        removed
    }

    /// Changes a property's value in place, or adds the property last.
    pub fn set_property(&mut self, key: &str, value: impl Into<Literal>) {
        self.set_raw_property(key, &value.into().to_string());
    }

    /// Like [`set_property`](Self::set_property), for a value that is already spelled out.
    pub fn set_raw_property(&mut self, key: &str, raw: &str) {
        match self.properties().rposition(|property| property.key() == key) {
            Some(index) => self.properties[index].set_raw(&self.style.convert(raw.trim_end())),
            None => {
                self.insert_properties(vec![(self.properties.len(), key, raw.trim_end().into())])
            }
        }
        self.end_lines();
    }

    /// Removes a property's lines and keeps the comments above it. Returns whether it was there.
    pub fn remove_property(&mut self, key: &str) -> bool {
        let count = self.properties.len();
        self.retain_properties(|property| property.key() != key);
        self.properties.len() < count
    }

    /// Gives each property the key that `rename` answers with, and keeps its place and comments.
    pub fn rename_properties(&mut self, rename: impl Fn(&str) -> Option<String>) {
        for old in &mut self.properties {
            if let Some(key) = rename(old.key()) {
                *old = Property::new(old.lead(), &key, self.style.equals(), old.raw(), old.trail());
            }
        }
    }

    pub fn retain_properties(&mut self, mut keep: impl FnMut(&Property) -> bool) {
        let count = self.properties.len();
        let mut orphaned = String::new();
        self.properties.retain_mut(|property| {
            let kept = keep(property);
            if !kept {
                orphaned.push_str(property.lead().trim_end_matches([' ', '\t']));
            } else if !orphaned.is_empty() {
                property.set_lead(&(std::mem::take(&mut orphaned) + property.lead()));
            }
            kept
        });
        if has_comment(&orphaned) {
            self.tail = Text::join(&[&orphaned, &self.tail]);
        }
        if self.properties.len() < count {
            self.end_lines();
        }
    }

    pub(crate) fn new(tag: &str, style: Style) -> Self {
        let mut section = Self { tag: tag.into(), style, ..Self::default() };
        if !tag.is_empty() {
            section.open = Text::join(&["[", &tag.replace(']', "\\]")]);
            section.close = Text::join(&["]", style.newline()]);
        }
        section
    }

    /// Adds properties as (position among the present ones, key, value).
    pub(crate) fn insert_properties(&mut self, mut additions: Vec<(usize, &str, String)>) {
        let style = self.style;
        additions.sort_by_key(|addition| addition.0);
        // A config section has a blank line under its header, which the first key holds.
        let mut lead = String::new();
        if style.config && !self.tag.is_empty() && additions.first().is_some_and(|a| a.0 == 0) {
            lead = self.properties.first().map_or(style.newline(), Property::blank_lead).into();
            if let Some(first) = self.properties.first_mut() {
                let rest = first.lead()[lead.len()..].to_owned();
                first.set_lead(&rest);
            }
        }
        let mut present = std::mem::take(&mut self.properties).into_iter();
        let mut passed = 0;
        for (position, key, raw) in additions {
            self.properties.extend(present.by_ref().take(position - passed));
            passed = position;
            let (lead, raw) = (std::mem::take(&mut lead), style.convert(&raw));
            self.properties.push(Property::new(&lead, key, style.equals(), &raw, style.newline()));
        }
        self.properties.extend(present);
        self.end_lines();
    }

    /// Whether the section has neither properties nor comments.
    pub(crate) fn is_bare(&self) -> bool {
        let around = [&self.open, &self.close, &self.tail];
        self.properties.is_empty() && !around.iter().any(|text| text.contains(';'))
    }

    /// A node's `index` among its parent's children.
    pub(crate) fn child_index(&self) -> Option<usize> {
        self.word("index")?.parse::<u32>().ok().map(|index| index as usize)
    }

    /// Parts attributes that touched, since an edit may have made two words of them meet.
    fn separate_attributes(&mut self) {
        for attribute in self.attributes.iter_mut().filter(|a| a.lead().is_empty()) {
            attribute.set_lead(" ");
        }
    }

    /// Parts properties that shared a line, for the same reason.
    pub(crate) fn end_lines(&mut self) {
        let texts = self.properties.iter_mut().map(|property| &mut property.text);
        for text in texts.chain([&mut self.close]) {
            if !text.is_empty() && !text.ends_with('\n') {
                *text = Text::join(&[text, self.style.newline()]);
            }
        }
    }

    /// The section's text without its gap, piece by piece.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = &str> {
        let header = self.attributes().map(|attribute| &*attribute.text);
        let body = self.properties().map(|property| &*property.text);
        [&*self.open]
            .into_iter()
            .chain(header)
            .chain([&*self.close])
            .chain(body)
            .chain([&*self.tail])
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.pieces().try_for_each(|piece| f.write_str(piece))
    }
}

pub(crate) fn find<'a>(list: &'a [Property], key: &str) -> Option<&'a Property> {
    list.iter().rfind(|property| property.key.is(key))
}

pub(crate) fn child_path(parent: &str, name: &str) -> String {
    if parent == "." { name.into() } else { [parent, "/", name].concat() }
}

/// Spells a node path as Godot writes it, so that `./A/` is `A`.
pub(crate) fn simplify(path: &str) -> Cow<'_, str> {
    let is_name = |part: &&str| !matches!(*part, "" | ".");
    if path == "." || path.split('/').all(|part| is_name(&part)) {
        return path.into();
    }
    let names: Vec<_> = path.split('/').filter(is_name).collect();
    if names.is_empty() { ".".into() } else { names.join("/").into() }
}
