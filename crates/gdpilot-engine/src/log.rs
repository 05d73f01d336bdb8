//! What an engine has printed and raised, within a fixed amount of memory.

use std::collections::VecDeque;

use crate::{Error, Result, Variant};

const MAX_ENTRIES: usize = 10_000;
const MAX_MESSAGE_BYTES: usize = 4_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    Info,
    Warning,
    Error,
}

/// Who reported an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Print,
    Engine,
    Script,
    Shader,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: String,
    pub file: String,
    pub line: u32,
}

impl Frame {
    pub fn is_in_project(&self) -> bool {
        self.file.starts_with("res://")
    }
}

impl TryFrom<Variant> for Frame {
    type Error = Error;
    fn try_from(variant: Variant) -> Result<Self> {
        let [function, file, line] = variant.into_tuple()?;
        let line = line.to::<i64>()?.try_into().unwrap_or(0);
        Ok(Self { function: function.to()?, file: file.to()?, line })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub level: Level,
    pub origin: Origin,
    pub message: String,
    /// The failed condition of an engine error, or the name of a script warning.
    pub code: String,
    /// Where it was raised, which may be in the engine's own source.
    pub site: Option<Frame>,
    /// The project's script calls that led here, innermost first.
    pub stack: Vec<Frame>,
    /// Counts up from 1. A repeat takes a new id, so a reader sees that it happened again.
    pub id: u64,
    /// How many times in a row it was logged. The repeats have the ids just below `id`.
    pub count: u64,
}

impl Entry {
    /// The innermost place in the project that is known.
    pub fn location(&self) -> Option<&Frame> {
        self.site.iter().chain(&self.stack).find(|frame| frame.is_in_project())
    }

    pub(crate) fn printed(fields: Variant) -> Result<Self> {
        let [text, to_stderr] = fields.into_tuple()?;
        let text: String = text.to()?;
        let level = if to_stderr.to()? { Level::Warning } else { Level::Info };
        Ok(Self::new(level, Origin::Print, text.strip_suffix('\n').unwrap_or(&text)))
    }

    pub(crate) fn raised(fields: Variant) -> Result<Self> {
        let [error_type, code, rationale, site, stack] = fields.into_tuple()?;
        let (level, origin) = match error_type.to::<i64>()? {
            1 => (Level::Warning, Origin::Engine),
            2 => (Level::Error, Origin::Script),
            3 => (Level::Error, Origin::Shader),
            _ => (Level::Error, Origin::Engine),
        };
        let (code, rationale): (String, String) = (code.to()?, rationale.to()?);
        let mut entry = if rationale.is_empty() {
            Self::new(level, origin, &code)
        } else {
            Self { code, ..Self::new(level, origin, &rationale) }
        };
        entry.site = Some(site.to()?);
        entry.stack = stack.to::<Vec<Frame>>()?.into_iter().filter(Frame::is_in_project).collect();
        Ok(entry)
    }

    fn new(level: Level, origin: Origin, text: &str) -> Self {
        let mut message = text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)].to_owned();
        if message.len() < text.len() {
            message += &format!("… ({} more bytes)", text.len() - message.len());
        }
        let (code, site, stack) = Default::default();
        Self { level, origin, message, code, site, stack, id: 0, count: 1 }
    }

    fn repeats(&self, other: &Self) -> bool {
        (self.level, &self.message, &self.site, &self.stack)
            == (other.level, &other.message, &other.site, &other.stack)
    }
}

/// Prints and problems are capped apart, so that a flood of prints cannot push out an error.
#[derive(Debug, Default)]
pub struct Log {
    prints: VecDeque<Entry>,
    problems: VecDeque<Entry>,
    last_id: u64,
    dropped: u64,
}

impl Log {
    pub(crate) fn push(&mut self, mut entry: Entry) {
        let entries =
            if entry.origin == Origin::Print { &mut self.prints } else { &mut self.problems };
        let previous_id = self.last_id;
        self.last_id += 1;
        match entries.back_mut() {
            Some(last) if last.id == previous_id && last.repeats(&entry) => {
                last.id = self.last_id;
                last.count += 1;
            }
            _ => {
                if entries.len() == MAX_ENTRIES {
                    self.dropped += entries.pop_front().map_or(0, |oldest| oldest.count);
                }
                entry.id = self.last_id;
                entries.push_back(entry);
            }
        }
    }

    pub(crate) fn forget_problems(&mut self, is_ours: impl Fn(&Entry) -> bool) {
        self.problems.retain(|entry| !is_ours(entry));
    }

    /// Ids go on counting, so a mark from before stays valid.
    pub fn clear(&mut self) {
        *self = Self { last_id: self.last_id, ..Self::default() };
    }

    /// Pass this to `since` later to get what has come in between.
    pub fn last_id(&self) -> u64 {
        self.last_id
    }

    /// How many of the oldest entries made room for newer ones.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    pub fn since(&self, id: u64) -> Vec<Entry> {
        let mut entries: Vec<_> = after(&self.prints, id).chain(self.problems_since(id)).collect();
        entries.sort_by_key(|entry| entry.id);
        entries
    }

    pub fn problems_since(&self, id: u64) -> impl Iterator<Item = Entry> {
        after(&self.problems, id)
    }
}

fn after(entries: &VecDeque<Entry>, id: u64) -> impl Iterator<Item = Entry> {
    let newer = entries.range(entries.partition_point(|entry| entry.id <= id)..);
    newer.map(move |entry| Entry { count: entry.count.min(entry.id - id), ..entry.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_are_counted_from_where_the_reader_left_off() {
        let mut log = Log::default();
        let tick = Entry::new(Level::Info, Origin::Print, "tick");
        (0..5).for_each(|_| log.push(tick.clone()));
        assert_eq!(log.since(0).iter().map(|entry| entry.count).collect::<Vec<_>>(), [5]);
        assert_eq!(log.since(3)[0].count, 2);
        assert!(log.since(5).is_empty());
    }

    #[test]
    fn a_flood_of_prints_keeps_an_early_error() {
        let mut log = Log::default();
        log.push(Entry::new(Level::Error, Origin::Script, "early"));
        for line in 0..MAX_ENTRIES + 7 {
            log.push(Entry::new(Level::Info, Origin::Print, &line.to_string()));
        }
        assert_eq!((log.since(0)[0].message.as_str(), log.dropped()), ("early", 7));
    }
}
