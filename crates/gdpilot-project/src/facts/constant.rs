//! A script's constant as JSON, for declarations that must be read without running anything.

use serde_json::Value;

use super::brackets::{bracketed, items, split};
use super::lexer::{Dialect, Token, tokens};

const MAX_DEPTH: usize = 64;

/// The dictionary that a script declares as `const NAME`, or `None` if it has no such constant.
/// The error is the line of what is not plain data, and why.
pub fn dictionary_constant(script: &str, name: &str) -> Option<Result<Value, (usize, String)>> {
    let tokens: Vec<_> = tokens(script, Dialect::GdScript).collect();
    let is_it = |pair: &[Token]| pair[0].is("const") && !pair[0].is_indented && pair[1].is(name);
    let at = tokens.windows(2).position(is_it)?;
    let rest = split(&tokens[at..], "=").1;
    let length = rest.len() - bracketed(rest).1.len();
    let read = match &rest[..length] {
        whole @ [open, .., close] if open.is("{") && close.is("}") => value(whole, 0),
        _ => Err((tokens[at].start, "it must be a dictionary in braces")),
    };
    Some(read.map_err(|(offset, why)| {
        (script[..offset].matches('\n').count() + 1, format!("{name} cannot be read: {why}."))
    }))
}

/// There is at least one token.
fn value(tokens: &[Token], depth: usize) -> Result<Value, (usize, &'static str)> {
    let fault = |why| (tokens[0].start, why);
    if depth > MAX_DEPTH {
        return Err(fault("it is nested too deeply"));
    }
    let is_one_bracket = bracketed(tokens).1.is_empty();
    match tokens {
        [open, inside @ .., close] if open.is("[") && close.is("]") && is_one_bracket => {
            items(inside).map(|item| value(item, depth + 1)).collect()
        }
        [open, inside @ .., close] if open.is("{") && close.is("}") && is_one_bracket => {
            let entry = |item: &[Token]| match item {
                [key, mark, rest @ ..]
                    if !rest.is_empty() && (mark.is("=") || mark.is(":") && key.is_string()) =>
                {
                    Ok((
                        key.text().unwrap_or(key.spelling.into()).into_owned(),
                        value(rest, depth + 1)?,
                    ))
                }
                _ => Err((item[0].start, "an entry must be \"key\": value")),
            };
            items(inside).map(entry).collect()
        }
        [open, inside @ .., close]
            if open.is("(") && close.is(")") && is_one_bracket && !inside.is_empty() =>
        {
            value(inside, depth + 1)
        }
        // Strings, joined by plus signs.
        _ if tokens.iter().step_by(2).all(Token::is_string)
            && tokens.iter().skip(1).step_by(2).all(|t| t.is("+")) =>
        {
            Ok(tokens.iter().filter_map(Token::text).collect::<String>().into())
        }
        _ => {
            let spelling: String = tokens.iter().map(|token| token.spelling).collect();
            let scalar = serde_json::from_str(&spelling.replace('_', ""))
                .ok()
                .filter(|_| !tokens.iter().any(Token::is_string));
            scalar.ok_or(fault(
                "it may hold only text, numbers, true, false, null, arrays and dictionaries",
            ))
        }
    }
}
