//! One file's mention of another.

use std::cell::OnceCell;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::lexer::Token;
use crate::ResPath;
use crate::res_path::{SCHEME, UID_SCHEME};

/// What stands between the paths of a list in one string.
const SEPARATORS: [char; 5] = [' ', '\t', ',', ';', '|'];

/// How one file refers to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LinkKind {
    ExtResource,
    Extends,
    Preload,
    Load,
    Icon,
    Include,
    /// The main scene, an autoload or a plug-in's script.
    Setting,
    /// A model's texture or buffer.
    Uri,
    String,
    /// By its `class_name`, or its name as an autoload.
    Name,
}

#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub kind: LinkKind,
    pub line: Option<usize>,
    pub path: Option<ResPath>,
    /// It wins over the path if a file has it.
    pub uid: Option<String>,
    /// Where the file spells the path. A binary file has no such place.
    pub span: Option<Range<usize>>,
}

/// Text that is being read for links.
pub(super) struct Source<'a> {
    pub path: &'a ResPath,
    pub text: &'a str,
    line_starts: OnceCell<Vec<usize>>,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a ResPath, text: &'a str) -> Self {
        Self { path, text, line_starts: OnceCell::new() }
    }

    pub fn line_of(&self, at: usize) -> usize {
        let breaks = self.text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = self.line_starts.get_or_init(|| [0].into_iter().chain(breaks).collect());
        starts.partition_point(|start| *start <= at)
    }

    /// The link that `text`, spelled at `span`, makes.
    pub fn link(&self, kind: LinkKind, text: &str, span: Range<usize>) -> Option<Link> {
        let uid = text.starts_with(UID_SCHEME).then(|| text.to_owned());
        let base = if kind == LinkKind::Load { ResPath::root() } else { self.path.parent() };
        let path = base.join(text).ok().filter(|path| !text.is_empty() && *path != ResPath::root());
        let (line, span) = (Some(self.line_of(span.start)), Some(span));
        (uid.is_some() || path.is_some()).then_some(Link { kind, line, path, uid, span })
    }

    /// The paths and uids in a string of unknown use, such as `[img]res://a.png[/img]`.
    pub fn links_within(&self, string: &Token) -> Vec<Link> {
        let text = string.spelling;
        let links = text.match_indices("://").filter_map(|(colon, _)| {
            let (start, after) = (colon.checked_sub(3)?, colon + 3);
            text.get(start..after).filter(|scheme| [SCHEME, UID_SCHEME].contains(scheme))?;
            let ends = if start == 0 { ":\"\\\r\n" } else { ":\"\\\r\n'[]()<>,;" };
            let rest = text[after..].split(|c| ends.contains(c)).next()?;
            let (mention, beyond) = text[start..].split_at(after - start + rest.len());
            let mention = match beyond.starts_with("://") {
                // In a list, it ends before the next one's scheme.
                true => mention.trim_end_matches(char::is_alphabetic).trim_end_matches(SEPARATORS),
                false => mention.trim_end(),
            };
            let at = string.start + start;
            self.link(LinkKind::String, mention, at..at + mention.len())
        });
        links.collect()
    }
}
