//! Cutting a run of tokens at marks that stand outside all brackets.

use super::lexer::Token;

/// Each token, with whether it stands outside all brackets. Brackets themselves may.
pub(super) fn levels<'t, 'a>(
    tokens: &'t [Token<'a>],
) -> impl Iterator<Item = (&'t Token<'a>, bool)> {
    let mut depth = 0_usize;
    tokens.iter().map(move |token| {
        let is_one_of = |marks: [&str; 3]| usize::from(marks.iter().any(|mark| token.is(mark)));
        depth = depth.saturating_sub(is_one_of([")", "]", "}"]));
        let is_outside = depth == 0;
        depth += is_one_of(["(", "[", "{"]);
        (token, is_outside)
    })
}

/// Splits at the first `mark` outside brackets.
pub(super) fn split<'t, 'a>(
    tokens: &'t [Token<'a>],
    mark: &str,
) -> (&'t [Token<'a>], &'t [Token<'a>]) {
    let at = levels(tokens).position(|(token, is_outside)| is_outside && token.is(mark));
    at.map_or((tokens, &[]), |at| (&tokens[..at], &tokens[at + 1..]))
}

/// What is inside the bracket that the tokens start with, and what follows it.
pub(super) fn bracketed<'t, 'a>(tokens: &'t [Token<'a>]) -> (&'t [Token<'a>], &'t [Token<'a>]) {
    let close = levels(tokens).skip(1).position(|(_, is_outside)| is_outside);
    close.map_or((&[], &[]), |length| (&tokens[1..=length], &tokens[length + 2..]))
}

/// What stands between commas. A trailing one is allowed.
pub(super) fn items<'t, 'a>(mut tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let items = std::iter::from_fn(move || {
        let item;
        (item, tokens) = Some(split(tokens, ",")).filter(|_| !tokens.is_empty())?;
        Some(item)
    });
    items.filter(|item| !item.is_empty())
}
