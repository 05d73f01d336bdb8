//! Carries over the attributes and properties of one section.

use foldhash::{HashMap, HashSet};

use super::{Conflict, Mode, Patch};
use crate::link::{BOOKKEEPING, Difference, by_key, traits};
use crate::literal::quote_on_one_line;
use crate::section::find;
use crate::text::Text;
use crate::{Literal, Property, Section};

/// Attributes that are sets of names, with the brackets around them.
const SETS: [(&str, [&str; 2]); 2] =
    [("groups", ["[", "]"]), (NODE_PATHS, ["PackedStringArray(", ")"])];

/// Lists the properties whose path stands for a node.
const NODE_PATHS: &str = "node_paths";

impl<'a> Patch<'a> {
    /// Merges a section that `changed` and `file` both have.
    pub(super) fn merge_pair(&mut self, changed: usize, file: usize) {
        let base = self.edit.backward(changed);
        let is_partial = match self.changed.sections[changed].tag() {
            "node" => self.changed.is_override(changed) && self.file.is_override(file),
            tag => matches!(tag, "gd_scene" | "gd_resource"),
        };
        if self.mode == Mode::Apply || base.is_some() || is_partial {
            self.merge_section(base, Some(changed), file);
        } else if !self.target.same_content(changed, file) {
            self.conflicts.push(Conflict::AddedTwice(self.changed.describe(changed)));
        }
    }

    /// Makes in the section `out` what changed from `base` to `changed`. A side that is absent
    /// counts as empty.
    pub(super) fn merge_section(
        &mut self,
        base: Option<usize>,
        changed: Option<usize>,
        out: usize,
    ) {
        let before = base.map(|index| &self.base.sections[index]);
        let after = changed.map(|index| &self.changed.sections[index]);
        let current = self.file.sections.get(out);
        let properties = |side: Option<&'a Section>| side.map_or(&[][..], |s| &s.properties).iter();
        let mut edits = self.edit.differences(properties(before), properties(after));
        let [old, new] = [before, after].map(|side| side.into_iter().flat_map(traits));
        let attribute_edits = self.edit.differences(old, new);
        if self.mode == Mode::Merge {
            self.merge_bookkeeping(before, after, out);
        }
        if edits.is_empty() && attribute_edits.is_empty() {
            return;
        }
        let subject = match changed {
            Some(changed) => self.changed.describe(changed),
            None => self.file.describe(out),
        };
        for edit in attribute_edits.iter().filter(|edit| SETS.iter().all(|set| set.0 != edit.key)) {
            let current = current.and_then(|section| find(&section.attributes, edit.key));
            match self.resolve(edit, current, &subject) {
                Some(Some(raw)) => self.out[out].set_raw_attribute(edit.key, &raw),
                Some(None) => drop(self.out[out].remove_attribute(edit.key)),
                None => {}
            }
        }
        for set in SETS {
            merge_set(set, [before, after], &edits, &mut self.out[out]);
        }
        if self.mode == Mode::Apply && !self.out.document.style.config {
            self.merge_former_keys(&mut edits, before, out);
        }
        self.merge_properties(&edits, properties(after), out, &subject);
    }

    /// Takes the ids that only the other side has touched. They never conflict.
    fn merge_bookkeeping(&mut self, before: Option<&Section>, after: Option<&Section>, out: usize) {
        for name in BOOKKEEPING {
            let [old, new, current] = [before, after, Some(&self.out[out])]
                .map(|side| Some(find(&side?.attributes, name)?.raw().to_owned()));
            if let Some(new) = new.filter(|_| old == current) {
                self.out[out].set_raw_attribute(name, &new);
            }
        }
    }

    /// What to write for a changed key: nothing, its removal, or a value.
    fn resolve(
        &mut self,
        edit: &Difference,
        current: Option<&Property>,
        subject: &str,
    ) -> Option<Option<String>> {
        if self.target.same(edit.after, current) {
            return current.map(|current| Some(current.raw().to_owned()));
        }
        if self.mode == Mode::Merge && !self.origin.same(edit.before, current) {
            self.conflicts.push(Conflict::ChangedTwice(format!("`{}` of {subject}", edit.key)));
            return None;
        }
        Some(edit.after.map(|value| self.translate(value)))
    }

    /// Writes `edits` to the section `out`. New keys go where they stand in `order`, since Godot
    /// sets properties one by one and some only exist once another is set.
    pub(super) fn merge_properties(
        &mut self,
        edits: &[Difference],
        order: impl Iterator<Item = &'a Property> + Clone,
        out: usize,
        subject: &str,
    ) {
        if edits.is_empty() {
            return;
        }
        let current = by_key(self.file.sections.get(out).into_iter().flat_map(Section::properties));
        let mut values = HashMap::default();
        let mut removed = HashSet::default();
        for edit in edits {
            match self.resolve(edit, current.get(edit.key).copied(), subject) {
                Some(Some(raw)) => drop(values.insert(edit.key, raw)),
                Some(None) => drop(removed.insert(edit.key)),
                None => {}
            }
        }
        let section = &mut self.out[out];
        let keys = order.map(Property::key);
        let script_variables: HashSet<_> = keys
            .clone()
            .skip_while(|key| *key != "script")
            .skip(1)
            .filter(|key| !key.starts_with("metadata/") && !section.style.config)
            .collect();

        // Above `script`, a script's variable has no effect: take it out and write it anew.
        let script = section.properties().rposition(|property| property.key() == "script");
        let above_script = section.properties[..script.unwrap_or(0)].iter().map(Property::key);
        let misplaced = above_script.filter_map(|key| script_variables.get(key));
        removed.extend(misplaced.filter(|key| values.contains_key(*key)));
        section.retain_properties(|property| !removed.contains(property.key()));

        let positions: HashMap<String, usize> =
            section.properties().enumerate().map(|(at, p)| (p.key().to_owned(), at)).collect();
        let first_variable = script_variables.iter().filter_map(|key| positions.get(*key)).min();
        let mut additions = Vec::new();
        let mut next = 0;
        for key in keys {
            let value = values.remove(key);
            if let Some(&at) = positions.get(key) {
                next = next.max(at + 1);
                if let Some(raw) = value.filter(|raw| raw != section.properties[at].raw()) {
                    section.properties[at].set_raw(&section.style.convert(&raw));
                }
            } else if let Some(raw) = value {
                let limit = first_variable.filter(|_| key == "script");
                additions.push((limit.map_or(next, |&limit| limit.min(next)), key, raw));
            }
        }
        section.insert_properties(additions);
    }

    /// Adds a copy of a section of `changed` to `out`, in the file's ids and line endings.
    pub(super) fn copy_section(&mut self, changed: usize) -> usize {
        let section = self.translated(self.changed.sections[changed].clone());
        let copy = self.out.add(section);
        self.copies[changed] = Some(copy);
        copy
    }

    pub(super) fn translated(&mut self, mut section: Section) -> Section {
        let style = self.out.document.style;
        for property in section.attributes.iter_mut().chain(&mut section.properties) {
            let raw = self.translate(property);
            property.set_raw(&style.convert(&raw));
            property.restyle(style);
        }
        for text in [&mut section.open, &mut section.close, &mut section.tail] {
            *text = style.convert(text).as_str().into();
        }
        Section { gap: Text::default(), line: 0, style, ..section }
    }
}

/// Adds and removes the members that the change did. A property that is written also takes its
/// membership in `node_paths` along, whatever the file had.
fn merge_set(
    (name, [open, close]): (&str, [&str; 2]),
    sides: [Option<&Section>; 2],
    edits: &[Difference],
    out: &mut Section,
) {
    let [before, after] = sides.map(|side| members(side, name));
    let current = members(Some(out), name);
    let written = edits.iter().map(|edit| edit.key).filter(|_| name == NODE_PATHS);
    let [old, new] =
        [&before, &after].map(|side| side.iter().map(|m| &**m).collect::<HashSet<_>>());
    let touched: HashSet<_> = old.symmetric_difference(&new).copied().chain(written).collect();

    let kept = current.iter().filter(|m| !touched.contains(&***m) || new.contains(&***m));
    let present: HashSet<_> = current.iter().collect();
    let added = after.iter().filter(|m| touched.contains(&***m) && !present.contains(m));
    let mut merged: Vec<_> = kept.chain(added).collect();
    if merged.iter().copied().eq(&current) {
        return;
    }
    if name != NODE_PATHS && current.is_sorted() {
        merged.sort();
    }
    if merged.is_empty() {
        out.remove_attribute(name);
    } else {
        let quoted: Vec<_> = merged.iter().map(|member| quote_on_one_line(member)).collect();
        out.set_raw_attribute(name, &[open, &quoted.join(", "), close].concat());
    }
}

fn members(section: Option<&Section>, name: &str) -> Vec<String> {
    let value = section.and_then(|section| section.attribute(name));
    let items = value.as_ref().and_then(Literal::as_list).unwrap_or_default();
    items.iter().filter_map(Literal::as_str).map(String::from).collect()
}
