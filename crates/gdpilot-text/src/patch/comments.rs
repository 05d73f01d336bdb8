//! Carries over the comments that the other side of a merge wrote or removed.
//!
//! Comments are told apart by their text alone, so one that merely slid to a neighbouring line is
//! not a change. They never conflict: two rewordings of one comment are both kept.

use foldhash::{HashMap, HashSet};

use super::{Conflict, Patch};
use crate::scanner::Scanner;
use crate::text::{Style, Text};
use crate::{Document, Section};

/// A stretch of a section where comments can stand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot<'a> {
    Gap,
    AboveHeader,
    BesideHeader,
    Above(&'a str),
    Beside(&'a str),
    Tail,
}

/// How many more times each comment has to appear, or fewer if negative.
type Balance<'a> = HashMap<&'a str, isize>;

impl<'a> Patch<'a> {
    pub(super) fn merge_comments(
        &mut self,
        base: &'a Document,
        changed: &'a Document,
        file: &'a Document,
    ) {
        let [old, new, ours] = [base, changed, file].map(|d| tally(d.sections(), &d.tail));
        let live = (0..self.out.len()).filter(|&section| !self.out.is_removed(section));
        let merged = tally(live.map(|section| &self.out[section]), &self.out.document.tail);
        let mut balance = Balance::default();
        for &comment in old.keys().chain(new.keys()) {
            let [old, new, ours, merged] =
                [&old, &new, &ours, &merged].map(|tally| tally.get(comment).copied().unwrap_or(0));
            let due = match new.cmp(&old) {
                std::cmp::Ordering::Greater => (new.max(ours) - merged).clamp(0, new - old),
                _ => (new - merged).clamp(new - old, 0),
            };
            balance.insert(comment, due);
        }
        if balance.values().all(|due| *due == 0) {
            return;
        }

        let style = self.out.document.style;
        let mut theirs = vec![HashMap::default(); self.out.len()];
        for (index, section) in changed.sections().enumerate() {
            let Some(out) = self.destination(index) else { continue };
            theirs[out].extend(slots(section));
        }
        for (out, theirs) in theirs.iter().enumerate() {
            if !self.out.is_removed(out) {
                rewrite_slots(&mut self.out[out], |slot, text| {
                    let theirs = theirs.get(&slot).copied().unwrap_or_default();
                    settle(slot, text, theirs, &mut balance, style)
                });
            }
        }
        let tail = &mut self.out.document.tail;
        *tail = settle(Slot::Gap, tail, &changed.tail, &mut balance, style).as_str().into();

        let mut homeless: Vec<_> = balance.into_iter().filter(|(_, due)| *due > 0).collect();
        homeless.sort();
        let conflict = |(text, _)| Conflict::ChangedAndDeleted(format!("the comment `{text}`"));
        self.conflicts.extend(homeless.into_iter().map(conflict));
    }
}

/// Removes from `text` the comments that have to go, and adds those of `theirs` that are due.
fn settle(slot: Slot, text: &str, theirs: &str, balance: &mut Balance, style: Style) -> String {
    let mut take = |comment: &str, sign: isize| {
        balance
            .get_mut(comment)
            .filter(|due| due.signum() == sign)
            .map(|due| *due -= sign)
            .is_some()
    };
    let beside = matches!(slot, Slot::BesideHeader | Slot::Beside(_));
    let [present, kept] = [text, theirs].map(|side| comments(side).collect::<HashSet<_>>());
    let mut out = String::new();
    for line in text.split_inclusive('\n') {
        let is_gone = |c| !kept.contains(c) && take(c, -1);
        if !comments(line).next().is_some_and(is_gone) {
            out.push_str(line);
        }
    }
    let mut added = String::new();
    for comment in comments(theirs) {
        if !present.contains(comment) && take(comment, 1) {
            added.extend([comment, style.newline()]);
        }
    }
    match (beside, added.is_empty()) {
        (true, true) if out.is_empty() && !text.is_empty() => style.newline().into(),
        (_, true) => out,
        (true, false) => [out.trim_ascii_end(), " ", &added].concat(),
        (false, false) if slot == Slot::Gap => {
            let start = if out.is_empty() { style.newline() } else { &out };
            [start, &added, style.newline()].concat()
        }
        (false, false) => out + &added,
    }
}

fn comments(space: &str) -> impl Iterator<Item = &str> {
    space.lines().filter_map(|line| Some(line[line.find(';')?..].trim_ascii_end()))
}

fn tally<'a>(sections: impl Iterator<Item = &'a Section>, tail: &'a str) -> Balance<'a> {
    let mut tally = Balance::default();
    for comment in sections.flat_map(slots).map(|(_, text)| text).chain([tail]).flat_map(comments) {
        *tally.entry(comment).or_default() += 1;
    }
    tally
}

/// Where the header's opening bracket stands in `open`, and where its closing one ends in `close`.
fn brackets(section: &Section) -> (usize, usize) {
    let [open, close] = [&section.open, &section.close].map(|text| {
        let mut scanner = Scanner::checking(text);
        scanner.skip_space();
        scanner.at
    });
    (open, section.close.len().min(close + 1))
}

fn slots(section: &Section) -> impl Iterator<Item = (Slot<'_>, &str)> {
    let (open, close) = brackets(section);
    let own = [
        (Slot::Gap, &*section.gap),
        (Slot::AboveHeader, &section.open[..open]),
        (Slot::BesideHeader, &section.close[close..]),
        (Slot::Tail, &*section.tail),
    ];
    let properties = section.properties();
    let around = properties
        .flat_map(|p| [(Slot::Above(p.key()), p.lead()), (Slot::Beside(p.key()), p.trail())]);
    own.into_iter().chain(around)
}

fn rewrite_slots(section: &mut Section, mut rewrite: impl FnMut(Slot, &str) -> String) {
    let (open, close) = brackets(section);
    let above = rewrite(Slot::AboveHeader, &section.open[..open]);
    let beside = rewrite(Slot::BesideHeader, &section.close[close..]);
    section.gap = rewrite(Slot::Gap, &section.gap).as_str().into();
    section.open = Text::join(&[&above, &section.open[open..]]);
    section.close = Text::join(&[&section.close[..close], &beside]);
    for property in &mut section.properties {
        let lead = rewrite(Slot::Above(property.key()), property.lead());
        let trail = rewrite(Slot::Beside(property.key()), property.trail());
        property.set_lead(&lead);
        property.set_trail(&trail);
    }
    section.tail = rewrite(Slot::Tail, &section.tail).as_str().into();
}
