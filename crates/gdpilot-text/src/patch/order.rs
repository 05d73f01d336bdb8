//! Puts node sections in an order that loads to the right tree, moving as few as it can.
//!
//! Godot adds children in the order of their sections, and then moves each to its `index`, if it
//! has one. It writes an `index` only where inherited children may stand among a scene's own.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::nodes::Tree;
use super::{Conflict, Mode, Patch};
use crate::Section;
use crate::link::Link;
use crate::outline::{ROOT, ancestors};
use crate::sequence::out_of_order;

/// A node of `out`, with its sections in `base` and `changed`, which also rank it there.
#[derive(Clone, Copy)]
struct Member {
    node: usize,
    base: Option<usize>,
    changed: Option<usize>,
    arrived: bool,
    is_override: bool,
}

impl Patch<'_> {
    pub(super) fn order_nodes(&mut self, tree: &Tree) {
        let Some(root) = self.file.node_at(ROOT) else { return };
        let families = self.families(tree);
        let bereaved = self.bereaved();
        let mut moves = vec![false; families.len()];
        let mut children = Vec::with_capacity(families.len());
        for (head, family) in families.iter().enumerate() {
            children.push(self.arrange(head, family, bereaved.contains(&head), &mut moves));
        }

        // Visit the nodes that stay, children first, to learn where each one's lines end.
        let mut staying = vec![(root, 0)];
        let mut visited = 0;
        while let Some(&(head, depth)) = staying.get(visited) {
            staying.extend(children[head].iter().filter(|&&n| !moves[n]).map(|&n| (n, depth + 1)));
            visited += 1;
        }
        let mut ends = vec![0; families.len()];
        let mut blocks = Vec::new();
        for &(head, depth) in staying.iter().rev() {
            let stayers = children[head].iter().filter(|&&node| !moves[node]);
            ends[head] = stayers.map(|&node| ends[node]).fold(head + 1, usize::max);
            let mut before = ends[head];
            for (rank, &node) in children[head].iter().enumerate().rev() {
                if moves[node] {
                    blocks.push((before, Reverse(depth), head, rank));
                } else {
                    before = node.max(head + 1);
                }
            }
        }
        blocks.sort();
        for (before, _, head, rank) in blocks {
            let mut stack = vec![children[head][rank]];
            while let Some(node) = stack.pop() {
                self.out.place(node, before);
                stack.extend(children[node].iter().rev());
            }
        }
    }

    /// For each node that the scene creates, the sections that hang from it with no other such
    /// node between: its children, and the overrides and additions inside it if it is an instance.
    fn families(&self, tree: &Tree) -> Vec<Vec<Member>> {
        let mut sources = vec![None; self.out.len()];
        for &node in &self.changed.nodes {
            if let Some(out) = self.destination(node) {
                sources[out] = Some(node);
            }
        }
        let nodes = self.out.tagged("node").filter_map(|n| Some((n, tree.paths[n].as_deref()?)));
        let nodes: Vec<_> = nodes.map(|(n, path)| (n, path, self.out[n].is_override())).collect();
        let heads: HashMap<_, _> = nodes
            .iter()
            .rev()
            .filter(|node| !node.2)
            .map(|&(node, path, _)| (path, node))
            .collect();
        let mut families = vec![Vec::new(); self.out.len()];
        for (node, path, is_override) in nodes {
            if let Some(&head) = ancestors(path).skip(1).find_map(|(above, _)| heads.get(above)) {
                let (base, arrived) = (self.origin.backward(node), tree.arrived[node]);
                families[head].push(Member {
                    node,
                    base,
                    changed: sources[node],
                    arrived,
                    is_override,
                });
            }
        }
        families
    }

    /// The nodes of `out` whose family lost a member on either side.
    fn bereaved(&self) -> HashSet<usize> {
        let sides = [Some(&self.edit), (self.mode == Mode::Merge).then_some(&self.origin)];
        let left = |&&node: &&usize| {
            let stays =
                |side: &&Link| side.forward(node).is_some_and(|to| side.same_parent(node, to));
            !self.base.is_override(node) && !sides.iter().flatten().all(stays)
        };
        let head = |node: usize| self.origin.forward(node).filter(|_| !self.base.is_override(node));
        let parents =
            self.base.nodes.iter().filter(left).filter_map(|&node| self.base.parent(node));
        parents.filter_map(|parent| Some(self.base.follow(parent, head)?.0)).collect()
    }

    /// Returns a family in its new order, and marks the members whose lines have to move.
    fn arrange(
        &mut self,
        head: usize,
        family: &[Member],
        bereaved: bool,
        moves: &mut [bool],
    ) -> Vec<usize> {
        let is_kept = |m: &&Member| {
            let at_home = |base| self.mode == Mode::Apply || self.origin.same_parent(base, m.node);
            !m.arrived && !m.is_override && m.changed.is_some() && m.base.is_some_and(at_home)
        };
        let kept: Vec<Member> = family.iter().filter(is_kept).copied().collect();
        let mut by_base = kept.clone();
        by_base.sort_by_key(|member| member.base);
        let reordered = !by_base.is_sorted_by_key(|member| member.changed);
        let last_kept = kept.iter().filter_map(|member| member.changed).max();
        let inserted = family.iter().any(|m| m.arrived && !m.is_override && m.changed < last_kept);

        // In a file that orders its nodes by `index`, only appending is safe without a re-sort.
        let resort = reordered || (self.mode == Mode::Apply && (inserted || bereaved));
        if resort {
            let ranks: Vec<_> = kept.iter().filter_map(|member| member.changed).collect();
            let ours_reordered = !kept.is_sorted_by_key(|member| member.base);
            if self.mode == Mode::Merge && ours_reordered && !ranks.is_sorted() {
                let subject = format!("the order of the children of {}", self.file.describe(head));
                self.conflicts.push(Conflict::ChangedTwice(subject));
            }
            for (member, moved) in kept.iter().zip(out_of_order(&ranks)) {
                moves[member.node] = moved;
            }
        }
        family.iter().for_each(|member| moves[member.node] |= member.arrived);
        let family = interleave(family, moves);

        let created: Vec<_> = family.iter().filter(|m| !m.is_override).copied().collect();
        let shifted = bereaved || created.len() > kept.len();
        created.iter().for_each(|member| self.merge_index(member, resort, shifted));
        if self.mode == Mode::Merge && created.iter().any(|member| member.arrived) {
            self.spread_indices(&created);
        }
        family.iter().map(|member| member.node).collect()
    }

    /// `shifted` says that siblings came or went, which explains a changed index on both sides.
    fn merge_index(&mut self, member: &Member, resorted: bool, shifted: bool) {
        let Some(changed) = member.changed else { return };
        let old = member.base.and_then(|base| self.base.sections[base].child_index());
        let new = self.changed.sections[changed].child_index();
        let current = self.out[member.node].child_index();
        let merged = match (self.mode, old, new, current) {
            _ if new == current => return,
            (Mode::Apply, ..)
                if old != new || member.arrived || (resorted && current.is_some()) =>
            {
                new
            }
            _ if old == new || member.base.is_none() => return,
            _ if old == current => new,
            (_, Some(old), Some(new), Some(current)) if shifted => {
                Some((current + new).saturating_sub(old))
            }
            _ => {
                let subject = format!("the position of {}", self.changed.describe(changed));
                return self.conflicts.push(Conflict::ChangedTwice(subject));
            }
        };
        set_index(&mut self.out[member.node], merged);
    }

    /// Two sides may have given one index to different nodes.
    fn spread_indices(&mut self, members: &[Member]) {
        let mut next_free = HashMap::default();
        for member in members {
            let section = &mut self.out[member.node];
            let Some(index) = section.child_index() else { continue };
            let free = next_free.entry(section.text("parent")).or_insert(index);
            if index < *free {
                set_index(section, Some(*free));
            }
            *free = index.max(*free) + 1;
        }
    }
}

/// Puts each member that moves before the first one that stays and follows it in `changed`.
fn interleave(family: &[Member], moves: &[bool]) -> Vec<Member> {
    let (mut movers, stayers): (Vec<Member>, Vec<_>) = family.iter().partition(|m| moves[m.node]);
    movers.sort_by_key(|member| member.changed);
    // Overrides load the same in any order, so those of a file may be in none.
    let overrides_guide = stayers.iter().filter_map(|member| member.changed).is_sorted();
    let mut movers = movers.into_iter().peekable();
    let mut order = Vec::with_capacity(family.len());
    for stayer in stayers {
        if overrides_guide || !stayer.is_override {
            order.extend(std::iter::from_fn(|| movers.next_if(|m| m.changed < stayer.changed)));
        }
        order.push(stayer);
    }
    order.extend(movers);
    order
}

fn set_index(node: &mut Section, index: Option<usize>) {
    match index {
        Some(index) => node.set_attribute("index", index.to_string()),
        None => drop(node.remove_attribute("index")),
    }
}
