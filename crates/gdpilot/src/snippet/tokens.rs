//! GDScript as tokens that add up to the text again, for rewriting it. It accepts any text.

use std::sync::LazyLock;

use regex::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let quoted =
        ["\"\"\"", "'''", "\"", "'"].map(|quote| format!(r"{quote}(?:\\.|[^\\])*?{quote}"));
    let pattern = format!(
        r"(?s)^(?:(r?(?:{}))|(\w+)|(\n)|((?:[ \t\r]|\\\r?\n)+|#[^\n]*)|[=!<>:]=|&&|\|\||->|<<|>>|.)",
        quoted.join("|")
    );
    Regex::new(&pattern).expect("the pattern is valid")
});
static NODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^[$%](?:"[^"\n]*"|'[^'\n]*'|/?%?\w+(?:/%?\w+)*)"#).expect("the pattern is valid")
});
/// After one of these, `%` begins a node's name rather than a remainder.
const BEFORE_OPERANDS: [&str; 11] =
    ["and", "or", "not", "in", "if", "elif", "else", "while", "match", "return", "await"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Word,
    Newline,
    /// Spaces, a comment, or a backslash that joins two lines.
    Blank,
    /// `$Path` or `%Name`.
    Node,
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    /// How many brackets it is inside. A bracket is not inside itself.
    pub depth: usize,
}

impl Token<'_> {
    pub fn is_code(&self) -> bool {
        !matches!(self.kind, Kind::Newline | Kind::Blank)
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// The path of a [`Kind::Node`], as a string literal.
    pub fn node_path(&self) -> String {
        let (sign, rest) = self.text.split_at(1);
        let path =
            rest.strip_prefix(['"', '\'']).map_or(rest, |quoted| &quoted[..quoted.len() - 1]);
        serde_json::json!(format!("{}{path}", sign.trim_matches('$'))).to_string()
    }

    fn ends_operand(&self) -> bool {
        match self.kind {
            Kind::Word => !BEFORE_OPERANDS.contains(&self.text),
            Kind::Mark => matches!(self.text, ")" | "]" | "}"),
            kind => kind != Kind::Newline,
        }
    }
}

pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut all, mut start, mut depth, mut follows_operand) = (Vec::new(), 0, 0_usize, false);
    while let rest = &source[start..]
        && let Some(found) = TOKEN.captures(rest)
    {
        let is_remainder = follows_operand && rest.starts_with('%');
        let (kind, text) = match NODE.find(rest).filter(|_| !is_remainder) {
            Some(node) => (Kind::Node, node.as_str()),
            None => {
                let kinds = [Kind::Text, Kind::Word, Kind::Newline, Kind::Blank];
                let kind = (1..).zip(kinds).find(|(group, _)| found.get(*group).is_some());
                (kind.map_or(Kind::Mark, |(_, kind)| kind), &rest[..found[0].len()])
            }
        };
        depth = depth.saturating_sub(matches!(text, ")" | "]" | "}").into());
        let token = Token { kind, text, start, depth };
        depth += usize::from(matches!(text, "(" | "[" | "{"));
        if kind != Kind::Blank {
            follows_operand = token.ends_operand();
        }
        start = token.end();
        all.push(token);
    }
    all
}

/// The code tokens of each statement's line, with the lines that brackets join to it.
pub fn logical_lines<'a>(tokens: &[Token<'a>]) -> Vec<Vec<Token<'a>>> {
    let lines = tokens.split(|token| token.kind == Kind::Newline && token.depth == 0);
    let lines = lines.map(|line| Vec::from_iter(line.iter().copied().filter(Token::is_code)));
    lines.filter(|line| !line.is_empty()).collect()
}

/// The parts of an expression between those of the `operators` that are outside all brackets.
pub fn split_at<'a>(expression: &'a str, operators: &[&str]) -> Vec<&'a str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for token in tokens(expression) {
        if token.depth == 0 && operators.contains(&token.text) {
            parts.push(expression[start..token.start].trim());
            start = token.end();
        }
    }
    parts.push(expression[start..].trim());
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_add_up_to_any_text() {
        let pieces = ["\"", "'", "\\", "\n", "$", "%", "a", "é", " ", "#", "(", "]", "/", "\"\"\""];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text: String = (0..rng.usize(..12)).filter_map(|_| rng.choice(pieces)).collect();
            assert_eq!(tokens(&text).iter().map(|token| token.text).collect::<String>(), text);
        }
    }

    #[test]
    fn nodes_are_told_from_remainders_and_text() {
        let all = tokens("$A/%B.x %y and %C or '$D' # $E\n%\"F's G\"");
        let nodes = all.iter().filter(|token| token.kind == Kind::Node).map(Token::node_path);
        assert_eq!(nodes.collect::<Vec<_>>(), ["\"A/%B\"", "\"%C\"", "\"%F's G\""]);
        assert_eq!(split_at("(a or b) or 'c or d'", &["or"]), ["(a or b)", "'c or d'"]);
    }
}
