//! A whole file.

use std::fmt;

use crate::parser;
use crate::text::{Style, Text, has_comment};
use crate::{Literal, Section, SyntaxError};

pub(crate) const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A scene, resource or config file that prints back byte for byte.
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub(crate) byte_order_mark: bool,
    pub(crate) sections: Vec<Section>,
    /// The space and comments after the last section.
    pub(crate) tail: Text,
    /// The text had no final line break. One is supplied on reading and dropped on printing, so
    /// that edits deal in whole lines.
    pub(crate) unterminated: bool,
    pub(crate) style: Style,
}

impl Document {
    /// Reads a `.tscn` or `.tres` file.
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        strict(Self::parse_tolerant(text))
    }

    /// Reads a file in the format of `project.godot`.
    pub fn parse_config(text: &str) -> Result<Self, SyntaxError> {
        strict(Self::parse_config_tolerant(text))
    }

    /// Reads what it can of a damaged scene or resource. Unreadable lines are kept like comments.
    pub fn parse_tolerant(text: &str) -> (Self, Vec<SyntaxError>) {
        parser::parse(text, false)
    }

    /// Reads what it can of a damaged config file.
    pub fn parse_config_tolerant(text: &str) -> (Self, Vec<SyntaxError>) {
        parser::parse(text, true)
    }

    pub fn has_byte_order_mark(&self) -> bool {
        self.byte_order_mark
    }

    pub fn sections(&self) -> std::slice::Iter<'_, Section> {
        self.sections.iter()
    }

    pub fn sections_mut(&mut self) -> std::slice::IterMut<'_, Section> {
        self.sections.iter_mut()
    }

    /// The first section with this tag.
    pub fn section(&self, tag: &str) -> Option<&Section> {
        self.sections().find(|section| section.tag() == tag)
    }

    /// The node at `path`, spelled like [`Section::node_path`].
    pub fn node(&self, path: &str) -> Option<&Section> {
        self.sections().find(|section| section.node_path().as_deref() == Some(path))
    }

    /// Looks up a config value. The section of keys before any header is `""`.
    pub fn get(&self, section: &str, key: &str) -> Option<Literal> {
        let mut sections = self.sections().rev().filter(|other| other.tag() == section);
        sections.find_map(|section| section.property(key)).map(|property| property.value())
    }

    /// Sets a config value, adding its section if need be.
    pub fn set(&mut self, section: &str, key: &str, value: impl Into<Literal>) {
        self.config_section(section, key).set_property(key, value);
    }

    /// Removes a config value, and its section if that leaves it empty. Returns whether the value
    /// was there.
    pub fn remove(&mut self, section: &str, key: &str) -> bool {
        let mut removed = false;
        self.retain_sections(|other| {
            let touched = other.tag() == section && other.remove_property(key);
            removed |= touched;
            !(touched && other.is_bare() && other.style.config)
        });
        removed
    }

    /// The section that holds `key`, or should.
    fn config_section(&mut self, tag: &str, key: &str) -> &mut Section {
        let named = || self.sections().enumerate().filter(|(_, section)| section.tag() == tag);
        let holder = named().rfind(|(_, section)| section.property(key).is_some());
        if let Some((index, _)) = holder.or_else(|| named().next_back()) {
            return &mut self.sections[index];
        }
        // Godot sorts the sections of project.godot; other files grow at the end.
        let index = if tag.is_empty() || self.sections.is_sorted_by_key(Section::tag) {
            self.sections().take_while(|section| section.tag() < tag).count()
        } else {
            self.sections.len()
        };
        self.insert_section(index, tag)
    }

    /// Adds an empty section before the one at `index`, spaced as Godot would.
    ///
    /// # Panics
    /// If `index` is greater than the number of sections.
    pub fn insert_section(&mut self, index: usize, tag: &str) -> &mut Section {
        self.insert_sections(index, [Section::new(tag, self.style)]);
        &mut self.sections[index]
    }

    /// Like [`insert_section`](Self::insert_section), for copies of this document's own sections.
    pub fn insert_sections(&mut self, index: usize, sections: impl IntoIterator<Item = Section>) {
        let mut rest = self.sections.split_off(index);
        for section in sections {
            self.push_new(Section { gap: Text::default(), ..section });
        }
        if let Some(next) = rest.first_mut().filter(|_| self.sections.len() > index) {
            self.respace(next);
        }
        self.sections.append(&mut rest);
    }

    /// Adds a section at the end, with the gap that Godot would leave unless it brings comments.
    pub(crate) fn push_new(&mut self, mut section: Section) {
        if let Some(before) = self.sections.last_mut() {
            before.end_lines();
            if stands_apart(before, &section) && section.gap.is_empty() {
                section.gap = self.style.newline().into();
            }
        }
        self.sections.push(section);
    }

    /// Fits the gap of the section that is to follow a new one.
    pub(crate) fn respace(&self, next: &mut Section) {
        let [earlier @ .., new] = &self.sections[..] else { return };
        let heads_list = earlier.last().is_some_and(|before| stands_apart(before, new));
        if heads_list && !stands_apart(new, next) && !has_comment(&next.gap) {
            next.gap = Text::default();
        } else if earlier.is_empty() && next.gap.is_empty() {
            next.gap = self.style.newline().into();
        }
    }

    /// Removes sections with the comments that touch them. Comments that stand free are kept.
    pub fn retain_sections(&mut self, mut keep: impl FnMut(&mut Section) -> bool) {
        // The space that the sections just removed leave behind.
        let mut orphaned: Option<String> = None;
        let mut first = true;
        self.sections.retain_mut(|section| {
            let kept = keep(section);
            if !kept {
                let gap = orphaned.get_or_insert_default();
                merge_gaps(gap, &section.gap);
            } else if let Some(mut gap) = orphaned.take() {
                // Only a list hands the blank line above its head on to the next entry.
                if !has_comment(&gap) && !is_listed(section) {
                    gap.clear();
                }
                merge_gaps(&mut gap, &section.gap);
                section.gap = if first { gap.trim_ascii_start() } else { &gap }.into();
            }
            first &= !kept;
            kept
        });
        if let Some(gap) = orphaned.filter(|gap| has_comment(gap)) {
            self.tail = Text::join(&[gap.trim_ascii_end(), self.style.newline(), &self.tail]);
        }
    }
}

/// Joins the gaps on both sides of a removed section into one.
fn merge_gaps(gap: &mut String, next: &str) {
    if has_comment(gap) {
        gap.push_str(next.trim_ascii_start());
    } else if !next.is_empty() {
        next.clone_into(gap);
    }
}

/// Whether Godot leaves a blank line between two sections.
fn stands_apart(before: &Section, after: &Section) -> bool {
    !is_listed(after) || before.tag() != after.tag()
}

/// Whether Godot writes sections of this kind on consecutive lines.
fn is_listed(section: &Section) -> bool {
    !section.style.config && matches!(section.tag(), "ext_resource" | "connection" | "editable")
}

fn strict((document, errors): (Document, Vec<SyntaxError>)) -> Result<Document, SyntaxError> {
    errors.into_iter().next().map_or(Ok(document), Err)
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.byte_order_mark {
            f.write_str(BYTE_ORDER_MARK)?;
        }
        let sections = self.sections().flat_map(|s| [&*s.gap].into_iter().chain(s.pieces()));
        let mut held = "";
        sections
            .chain([&*self.tail])
            .filter(|piece| !piece.is_empty())
            .try_for_each(|piece| f.write_str(std::mem::replace(&mut held, piece)))?;
        if self.unterminated {
            held = held.strip_suffix(self.style.newline()).unwrap_or(held);
        }
        f.write_str(held)
    }
}
