//! Carries the difference between two documents, `base` and `changed`, into a third, `file`.

mod comments;
mod config;
mod conflict;
mod content;
mod former;
mod layout;
mod nodes;
mod order;
mod resources;
mod wires;

use foldhash::HashSet;

pub use conflict::Conflict;

use self::layout::Layout;
use crate::link::Link;
use crate::outline::{Outline, ROOT};
use crate::{Document, Reference};

/// Makes in `file` the change that lies between `base` and `changed`, and keeps every other byte.
///
/// `base` and `changed` are the engine's saves of one loaded scene or resource, before and after
/// an operation; `file` is the text it was loaded from. What the engine dropped or respelled is
/// the same in both saves, so it is no part of the change.
pub fn apply(base: &Document, changed: &Document, file: &Document) -> Result<Document, Conflict> {
    apply_with_moves(base, changed, file, &[])
}

/// Like [`apply`], told which nodes were renamed or reparented, as (path in `base`, path in
/// `changed`). Godot before 4.6 writes no `unique_id`, so without this a move there reads as a
/// deletion and an addition.
pub fn apply_with_moves(
    base: &Document,
    changed: &Document,
    file: &Document,
    moves: &[(&str, &str)],
) -> Result<Document, Conflict> {
    patch(Mode::Apply, [base, changed, file], moves).map_err(|mut all| all.swap_remove(0))
}

/// Merges two edited versions of `ancestor`. The result keeps the ids and spelling of `ours`.
pub fn merge(
    ancestor: &Document,
    ours: &Document,
    theirs: &Document,
) -> Result<Document, Vec<Conflict>> {
    if ours.to_string() == ancestor.to_string() {
        return Ok(theirs.clone());
    }
    patch(Mode::Merge, [ancestor, theirs, ours], &[])
}

/// What it means when `file` differs from `base`.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// It spells the same thing another way, or has more than the engine saw. The change wins.
    Apply,
    /// It has changes of its own, which may conflict.
    Merge,
}

struct Patch<'a> {
    mode: Mode,
    base: &'a Outline<'a>,
    changed: &'a Outline<'a>,
    file: &'a Outline<'a>,
    /// From `base` to `changed`.
    edit: Link<'a>,
    /// From `base` to `file`.
    origin: Link<'a>,
    /// From `changed` to `file`.
    target: Link<'a>,
    /// The sections of `file`, at the same positions, and then the new ones.
    out: Layout,
    /// For each section of `changed`, the new section that was made from it.
    copies: Vec<Option<usize>>,
    /// Resources of `changed` that have an id in `out` and still need their content.
    pending: Vec<usize>,
    new_ids: HashSet<Reference<'static>>,
    needs_format_4: bool,
    conflicts: Vec<Conflict>,
}

fn patch(
    mode: Mode,
    documents: [&Document; 3],
    moves: &[(&str, &str)],
) -> Result<Document, Vec<Conflict>> {
    let outlines = documents.map(Outline::new);
    let [base, changed, file] = &outlines;
    let kind = |side: usize| (documents[side].style.config, outlines[side].node_at(ROOT).is_some());
    // Git gives an empty ancestor for a file that both sides added.
    if kind(1) != kind(2) || (kind(0) != kind(1) && !base.sections.is_empty()) {
        return Err(vec![Conflict::DifferentKinds]);
    }
    if let Some(path) = base.repeated_path().or(changed.repeated_path()) {
        return Err(vec![Conflict::Repeated(path.into())]);
    }
    let mut edit = Link::versions(base, changed, moves);
    let origin = match mode {
        Mode::Apply => Link::loaded(base, file),
        Mode::Merge => Link::versions(base, file, &[]),
    };
    if mode == Mode::Apply {
        resources::detach_unfiled_edits(&mut edit, &origin);
    }
    let mut patch = Patch {
        mode,
        base,
        changed,
        file,
        target: Link::siblings(&edit, &origin),
        edit,
        origin,
        out: Layout::new(documents[2]),
        copies: vec![None; changed.sections.len()],
        pending: Vec::new(),
        new_ids: HashSet::default(),
        needs_format_4: false,
        conflicts: Vec::new(),
    };
    if documents[2].style.config {
        patch.merge_config();
    } else {
        patch.merge_scene_or_resource();
    }
    if mode == Mode::Merge {
        patch.merge_comments(documents[0], documents[1], documents[2]);
    }
    if patch.conflicts.is_empty() { Ok(patch.out.finish()) } else { Err(patch.conflicts) }
}

impl Patch<'_> {
    fn merge_scene_or_resource(&mut self) {
        self.merge_resources();
        let Some(tree) = self.merge_nodes() else { return };
        self.order_nodes(&tree);
        self.merge_wires(&tree);
        self.settle_resources();
    }

    /// The section of `out` that stands for a section of `changed`.
    fn destination(&self, changed: usize) -> Option<usize> {
        self.target.forward(changed).or(self.copies[changed])
    }

    /// Reports a change to something that `file` lacks.
    fn missing(&mut self, subject: String) {
        self.conflicts.push(match self.mode {
            Mode::Apply => Conflict::NotInFile(subject),
            Mode::Merge => Conflict::ChangedAndDeleted(subject),
        });
    }

    /// Removes a section of `file`, which in a merge must be `unchanged` from its base.
    fn delete(&mut self, section: usize, unchanged: fn(&Link, usize, usize) -> bool) {
        let is_unchanged = |base| unchanged(&self.origin, base, section);
        if self.mode == Mode::Merge && !self.origin.backward(section).is_some_and(is_unchanged) {
            self.conflicts.push(Conflict::ChangedAndDeleted(self.file.describe(section)));
        }
        self.out.remove(section);
    }

    /// Whether the change removed the counterpart of a section of `file`.
    fn is_dropped(&self, section: usize) -> bool {
        self.origin.backward(section).is_some_and(|base| self.edit.forward(base).is_none())
    }
}
