//! What a GDScript class declares, with its `##` comments, read without compiling it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::brackets::{bracketed, items, levels, split};
use super::lexer::{Dialect, Token, tokens};

/// The documentation of a script's class, or of one of the engine's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ClassDoc {
    /// In Godot's BBCode, like every description here.
    pub description: String,
    pub members: Vec<(MemberKind, Member)>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum MemberKind {
    Properties,
    Methods,
    Signals,
    Constants,
    ThemeItems,
    Constructors,
    Operators,
    Annotations,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Member {
    pub name: String,
    /// Absent where a script leaves it to be inferred. A value in an enum has the enum's name.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<Member>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub return_type: Option<String>,
    /// A constant's value, or a default, as code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// Such as static, virtual, vararg or @export.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// What to use in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deprecated: Option<String>,
    /// The base class that it comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub defined_in: Option<String>,
}

impl ClassDoc {
    /// Reads the outermost class of any text, whether or not it compiles.
    pub fn of_script(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let tokens: Vec<_> = tokens(text, Dialect::GdScript).collect();
        let (code, mut class) = (Code(text), Self::default());
        // What precedes a declaration on lines of its own: annotations, and comments above those.
        let (mut flags, mut above, mut end, mut is_header) = (Vec::new(), Vec::new(), 0, true);
        for line in code.lines(&tokens) {
            let gap = text.get(end..code.outer(&line[0]).start).unwrap_or_default();
            end = code.outer(&line[line.len() - 1]).end;
            if line[0].is_indented {
                continue;
            }
            let (free, touching) = comments(gap, line[0].start == tokens[0].start);
            above.extend(touching);
            let declaration = take_flags(line, &mut flags);
            let members = code.members(declaration);
            if is_header && class.description.is_empty() {
                let is_own = |keyword: &Token| keyword.is("extends") || keyword.is("class_name");
                let own =
                    if declaration.first().is_some_and(is_own) { &above } else { &Vec::new() };
                class.description = if free.is_empty() { own } else { &free }.join("\n");
            }
            if declaration.is_empty() {
                continue;
            }
            let beside = text[end..].lines().next().and_then(|rest| rest.trim().strip_prefix("##"));
            let description = Some(above.join("\n")).filter(|text| !text.is_empty());
            let description = description.or(beside.map(|text| text.trim().to_owned()));
            is_header &= members.is_empty();
            for (kind, member) in members {
                let description = member.description.clone().or(description.clone());
                class.members.push((kind, Member { flags: flags.clone(), description, ..member }));
            }
            (flags, above) = Default::default();
        }
        if is_header && class.description.is_empty() {
            class.description = comments(&format!("{}\n\n", &text[end..]), end == 0).0.join("\n");
        }
        class
    }
}

/// The `##` lines in the space before a statement: the first block that stands free, and the one
/// that touches it.
fn comments(gap: &str, starts_line: bool) -> (Vec<String>, Vec<String>) {
    let (mut free, mut block) = (Vec::new(), Vec::new());
    for line in gap.lines().skip(usize::from(!starts_line)) {
        match line.strip_prefix("##") {
            Some(text) => block.push(text.trim().to_owned()),
            None if free.is_empty() => free = std::mem::take(&mut block),
            None => block.clear(),
        }
    }
    (free, block)
}

/// Moves annotations and `static` to `flags`, and returns the rest of the line.
fn take_flags<'t, 'a>(mut line: &'t [Token<'a>], flags: &mut Vec<String>) -> &'t [Token<'a>] {
    loop {
        line = match line {
            [at, name, rest @ ..] if at.is("@") => {
                // These are about the lines around it.
                let is_heading = ["_group", "_subgroup", "_category"]
                    .iter()
                    .any(|end| name.spelling.ends_with(end));
                flags.extend((!is_heading).then(|| format!("@{}", name.spelling)));
                if rest.first().is_some_and(|open| open.is("(")) { bracketed(rest).1 } else { rest }
            }
            [word, rest @ ..] if word.is("static") => {
                flags.push("static".into());
                rest
            }
            _ => return line,
        };
    }
}

#[derive(Clone, Copy)]
struct Code<'a>(&'a str);

impl<'a> Code<'a> {
    /// A token's place, quotes included.
    fn outer(self, token: &Token) -> std::ops::Range<usize> {
        let (span, before) = (token.span(), &self.0[..token.start]);
        let is_triple = before.ends_with("\"\"\"") || before.ends_with("'''");
        let quotes = usize::from(token.is_string()) * if is_triple { 3 } else { 1 };
        span.start - quotes..self.0.ceil_char_boundary(span.end + quotes)
    }

    /// Lines that brackets or a backslash join are one.
    fn lines<'t>(self, tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
        let (mut lines, mut first) = (Vec::new(), 0);
        for (at, (token, is_outside)) in levels(tokens).enumerate().skip(1) {
            let gap = self.0[tokens[at - 1].span().end..token.start]
                .trim_start_matches(['"', '\'', ' ', '\t']);
            let closes = [")", "]", "}"].iter().any(|mark| token.is(mark));
            if is_outside && !closes && gap.contains('\n') && !gap.starts_with('\\') {
                lines.push(&tokens[std::mem::replace(&mut first, at)..at]);
            }
        }
        lines.extend((first < tokens.len()).then(|| &tokens[first..]));
        lines
    }

    /// The tokens' text, on one line and cut short if it is long.
    fn spelling(self, tokens: &[Token]) -> Option<String> {
        const LONGEST: usize = 120;
        let text = self.0.get(self.outer(tokens.first()?).start..self.outer(tokens.last()?).end)?;
        let start = &text[..text.floor_char_boundary(LONGEST)];
        let more = if start.len() < text.len() { "…" } else { "" };
        Some(start.lines().map(str::trim).collect::<Vec<_>>().join(" ") + more)
    }

    fn members(self, line: &[Token]) -> Vec<(MemberKind, Member)> {
        let [keyword, rest @ ..] = line else { return Vec::new() };
        let (kind, member) = match keyword.word() {
            Some("var") => (MemberKind::Properties, self.variable(rest)),
            Some("const") => (MemberKind::Constants, self.variable(rest)),
            Some("func") => (MemberKind::Methods, self.callable(rest)),
            Some("signal") => (MemberKind::Signals, self.callable(rest)),
            Some("enum") => return self.enum_values(rest),
            _ => return Vec::new(),
        };
        Vec::from_iter(member.map(|member| (kind, member)))
    }

    /// `name: Type = value`, where a further colon starts a setter.
    fn variable(self, tokens: &[Token]) -> Option<Member> {
        let is_rest = tokens.first()?.is(".");
        let (name, rest) = tokens.get(if is_rest { 3 } else { 0 }..)?.split_first()?;
        let (typed, value) = split(rest, "=");
        let type_name = split(split(typed, ":").1, ":").0;
        // In `var x: set = f`, what looks like a type and a value is neither.
        let is_accessor = |word: &Token| word.is("set") || word.is("get");
        let has_accessor = typed.iter().any(is_accessor);
        Some(Member {
            name: name.word()?.to_owned(),
            type_name: self
                .spelling(type_name)
                .filter(|_| !type_name.first().is_some_and(is_accessor)),
            value: self.spelling(split(value, ":").0).filter(|_| !has_accessor),
            flags: Vec::from_iter(is_rest.then(|| "vararg".into())),
            ..Member::default()
        })
    }

    fn list<'t>(self, tokens: &'t [Token<'a>]) -> impl Iterator<Item = (Member, &'t [Token<'a>])> {
        items(tokens).filter_map(move |item| Some((self.variable(item)?, item)))
    }

    fn callable(self, tokens: &[Token]) -> Option<Member> {
        let (name, rest) = tokens.split_first()?;
        let (parameters, rest) = bracketed(rest);
        Some(Member {
            name: name.word()?.to_owned(),
            args: Some(self.list(parameters).map(|(parameter, _)| parameter).collect()),
            return_type: self.spelling(split(split(rest, ":").0, ">").1),
            ..Member::default()
        })
    }

    fn enum_values(self, tokens: &[Token]) -> Vec<(MemberKind, Member)> {
        let name = tokens.first().and_then(Token::word);
        let mut next = Some(0_i64);
        let values =
            self.list(bracketed(&tokens[usize::from(name.is_some())..]).0).map(|(member, item)| {
                let value = member.value.clone().or(next.map(|number| number.to_string()));
                next = value.as_ref().and_then(|value| value.parse::<i64>().ok()?.checked_add(1));
                let after = self
                    .0
                    .get(self.outer(&item[item.len() - 1]).end..)
                    .and_then(|rest| rest.lines().next());
                let beside = after
                    .and_then(|rest| rest.trim_start_matches([',', ' ', '\t']).strip_prefix("##"));
                let description = beside.map(|text| text.trim().to_owned());
                (
                    MemberKind::Constants,
                    Member { type_name: name.map(Into::into), value, description, ..member },
                )
            });
        values.collect()
    }
}
