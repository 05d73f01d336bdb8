//! What GDScript and shader code declare and refer to.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::lexer::{Dialect, Token, tokens};
use super::{Facts, Format, LinkKind, Source};
use crate::ResPath;

/// What a script says about its own class.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ScriptInfo {
    pub class_name: Option<String>,
    /// Absent means `RefCounted`.
    pub extends: Option<Extends>,
    pub is_tool: bool,
    pub is_abstract: bool,
    /// As the script spells it.
    pub icon: Option<String>,
}

/// A base class as the script spells it: `Node`, `Outer.Inner`, `"base.gd"` or `"base.gd".Inner`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Extends {
    /// A path, which may be relative to the script, or a uid.
    pub path: Option<String>,
    /// The names between the dots.
    pub names: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Script {
    pub info: ScriptInfo,
    pub methods: BTreeSet<String>,
    pub signals: BTreeSet<String>,
    pub variables: BTreeSet<String>,
    /// The node paths that it follows from its own node, by line.
    pub node_paths: Vec<(usize, String)>,
}

impl Script {
    /// Reads code that is built into this file.
    pub fn of_text(file: &ResPath, code: &str) -> Self {
        read(&Source::new(file, code), &mut Facts::default())
    }
}

pub(super) fn read(source: &Source, facts: &mut Facts) -> Script {
    let tokens: Vec<_> = tokens(source.text, Dialect::GdScript).collect();
    let mut names: Vec<_> = tokens.iter().filter_map(Token::word).collect();
    names.sort_unstable();
    names.dedup();
    facts.names.extend(names.into_iter().map(str::to_owned));
    let mut script = Script { info: header(&tokens), ..Script::default() };
    for (at, token) in tokens.iter().enumerate() {
        let (before, after) = (&tokens[..at], &tokens[at + 1..]);
        if let Some(text) = token.text() {
            match link_kind(before, after) {
                LinkKind::String => facts.links.extend(source.links_within(token)),
                kind => facts.links.extend(source.link(kind, &text, token.span())),
            }
        }
        let declared = after.first().and_then(Token::word).filter(|_| !token.is_indented);
        match token.word() {
            Some("func") => script.methods.extend(declared.map(Into::into)),
            Some("signal") => script.signals.extend(declared.map(Into::into)),
            Some("var") => script.variables.extend(declared.map(Into::into)),
            Some("add_to_group") => facts.groups.extend(string_argument(after)),
            _ => {}
        }
        script
            .node_paths
            .extend(node_path(before, token, after).map(|p| (source.line_of(token.start), p)));
        // Any constant expression may be preloaded.
        facts.is_opaque |= token.is("preload")
            && !matches!(after, [_, path, end, ..] if path.text().is_some() && ends_argument(end));
    }
    script
}

/// The string that is a call's whole first argument.
fn string_argument(after_name: &[Token]) -> Option<String> {
    let (string, end) = match after_name {
        [open, mark, string, end, ..] if open.is("(") && (mark.is("&") || mark.is("^")) => {
            (string, end)
        }
        [open, string, end, ..] if open.is("(") => (string, end),
        _ => return None,
    };
    string.text().filter(|_| ends_argument(end)).map(Into::into)
}

/// The path in `$A/B`, `%A`, `$"A B"` or `get_node("A")`, if one starts at this token.
fn node_path(before: &[Token], token: &Token, after: &[Token]) -> Option<String> {
    let touches = |a: &Token, b: &Token| a.span().end == b.start;
    let previous = before.last();
    match token.spelling {
        _ if token.is_string() => None,
        "get_node" | "get_node_or_null" | "has_node" => match before {
            [.., owner, dot] if dot.is(".") && !owner.is("self") => None,
            _ => string_argument(after),
        },
        // After a value it is the remainder or a format, and after these it is inside a path.
        "%" if previous.is_some_and(|p| {
            p.is_string() || touches(p, token) && !"([{,=:".contains(p.spelling)
        }) =>
        {
            None
        }
        "$" | "%" => {
            let mut path = token.spelling.trim_start_matches('$').to_owned();
            if let Some(quoted) =
                after.first().filter(|s| s.start == token.start + 2).and_then(Token::text)
            {
                return Some(path + &quoted);
            }
            let is_part = |t: &Token| t.word().is_some() || t.is("/") || t.is("%");
            let pairs = [token].into_iter().chain(after).zip(after);
            path.extend(
                pairs.take_while(|(a, b)| touches(a, b) && is_part(b)).map(|(_, b)| b.spelling),
            );
            (path.len() > usize::from(token.is("%"))).then_some(path)
        }
        _ => None,
    }
}

/// The lines on which a script, or a file with built-in scripts, uses a global name.
pub(crate) fn lines_naming(file: &ResPath, text: &str, name: &str) -> Vec<usize> {
    let source = Source::new(file, text);
    if Format::of(file) != Format::Script {
        let code = text.find("script/source").unwrap_or(0);
        return vec![source.line_of(code + text[code..].find(name).unwrap_or(0))];
    }
    let tokens: Vec<_> = tokens(text, Dialect::GdScript).collect();
    let is_other =
        |before: &Token| [".", "$", "var", "func", "const", "class"].iter().any(|w| before.is(w));
    let uses = (0..tokens.len())
        .filter(|&at| tokens[at].is(name) && !tokens[..at].last().is_some_and(is_other));
    uses.map(|at| source.line_of(tokens[at].start)).collect()
}

pub(super) fn read_csharp(source: &Source, facts: &mut Facts) {
    for token in tokens(source.text, Dialect::CLike) {
        facts.is_global_csharp |= token.is("GlobalClass");
        if token.is_string() {
            facts.links.extend(source.links_within(&token));
        }
    }
}

fn ends_argument(token: &Token) -> bool {
    token.is(")") || token.is(",")
}

/// What the string between these tokens is used for.
fn link_kind(before: &[Token], after: &[Token]) -> LinkKind {
    let (before, call) = match before {
        [.., last] if last.is("extends") => return LinkKind::Extends,
        [before @ .., call, open] if open.is("(") && after.first().is_some_and(ends_argument) => {
            (before, call.word())
        }
        _ => return LinkKind::String,
    };
    match (before, call) {
        (_, Some("preload")) => LinkKind::Preload,
        ([.., at], Some("icon")) if at.is("@") => LinkKind::Icon,
        ([.., owner, dot], _) if dot.is(".") && !owner.is("ResourceLoader") => LinkKind::String,
        (_, Some("load")) => LinkKind::Load,
        _ => LinkKind::String,
    }
}

/// Reads the statements before the first member.
fn header(tokens: &[Token]) -> ScriptInfo {
    let mut info = ScriptInfo::default();
    let mut saw_abstract = false;
    for (at, token) in tokens.iter().enumerate().filter(|(_, token)| !token.is_indented) {
        match (token.word(), &tokens[at + 1..]) {
            (Some("var" | "const" | "func" | "signal" | "enum" | "class"), _) => break,
            (Some("class_name"), [name, ..]) => {
                info.class_name = name.word().map(str::to_owned);
                info.is_abstract |= saw_abstract;
            }
            (Some("extends"), [first, rest @ ..]) => {
                let inner = rest.chunks_exact(2).take_while(|pair| pair[0].is("."));
                let names = [first].into_iter().chain(inner.map(|pair| &pair[1]));
                let names = names.filter_map(Token::word).map(str::to_owned).collect();
                info.extends = Some(Extends { path: first.text().map(Into::into), names });
                info.is_abstract |= saw_abstract;
            }
            (_, [name, rest @ ..]) if token.is("@") => match name.word() {
                Some("tool") => info.is_tool = true,
                Some("abstract") => saw_abstract = true,
                Some("icon") => info.icon = rest.get(1).and_then(Token::text).map(Into::into),
                _ => {}
            },
            _ => {}
        }
    }
    info
}

pub(super) fn read_shader(source: &Source, facts: &mut Facts) {
    let mut is_included = false;
    for token in tokens(source.text, Dialect::CLike) {
        if let Some(text) = token.text().filter(|_| is_included) {
            facts.links.extend(source.link(LinkKind::Include, &text, token.span()));
        }
        is_included = token.is("include");
    }
}
