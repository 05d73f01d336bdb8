//! The grammar of values. One pass either builds a [`Literal`] or only checks it, which is how
//! documents are read: without allocating.

use std::borrow::Cow;
use std::ops::Range;

use serde::Serialize;

use crate::property::{Mention, ResourceKind};
use crate::{Literal, MAX_NESTING, MAX_SIZE};

/// Text that Godot cannot read, or would misread.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct SyntaxError {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

/// A syntax error at a byte offset.
#[derive(Debug)]
pub(crate) struct Fault {
    pub at: usize,
    pub message: String,
}

impl Fault {
    pub fn locate(self, text: &str) -> SyntaxError {
        SyntaxError { line: 1 + count_lines(&text.as_bytes()[..self.at]), message: self.message }
    }
}

pub(crate) type Scan<T> = Result<T, Box<Fault>>;

#[cold]
pub(crate) fn fail<T>(at: usize, message: impl Into<String>) -> Scan<T> {
    Err(Box::new(Fault { at, message: message.into() }))
}

pub(crate) fn count_lines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

pub(crate) fn check_size(text: &str) -> Result<(), SyntaxError> {
    if text.len() <= MAX_SIZE {
        return Ok(());
    }
    let message = format!("the text is larger than the limit of {} MiB", MAX_SIZE >> 20);
    Err(SyntaxError { line: 1, message })
}

pub(crate) struct Scanner<'a> {
    pub text: &'a str,
    pub at: usize,
    /// The resource references passed so far.
    pub mentions: Vec<Mention>,
    /// Whether values are built. If not, each comes back as a meaningless stand-in.
    build: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, mentions: Vec::new(), build: true }
    }

    pub fn checking(text: &'a str) -> Self {
        Self { build: false, ..Self::new(text) }
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    pub fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        while self.peek().is_some_and(&wanted) {
            self.at += 1;
        }
    }

    /// Moves to the start of the next line.
    pub fn skip_line(&mut self) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1);
    }

    /// Moves past space and comments.
    pub fn skip_space(&mut self) {
        loop {
            match self.peek() {
                Some(1..=b' ') => self.at += 1,
                Some(b';') => self.skip_line(),
                _ => return,
            }
        }
    }

    #[cold]
    pub fn expected<T>(&self, what: &str) -> Scan<T> {
        match self.text[self.at..].chars().next() {
            Some(found) => fail(self.at, format!("expected {what}, found {found:?}")),
            None => {
                let last = self.text.trim_ascii_end().len();
                fail(last, format!("expected {what}, found the end of the text"))
            }
        }
    }

    pub fn expect(&mut self, byte: u8) -> Scan<()> {
        self.skip_space();
        if self.eat(byte) { Ok(()) } else { self.expected(&format!("'{}'", char::from(byte))) }
    }

    pub fn identifier(&mut self, what: &str) -> Scan<&'a str> {
        self.skip_space();
        let start = self.at;
        if !self.peek().is_some_and(|b| b.is_ascii_alphabetic() || b == b'_') {
            return self.expected(what);
        }
        self.skip_while(|b| b.is_ascii_alphanumeric() || b == b'_');
        Ok(&self.text[start..self.at])
    }

    /// Moves past the string that starts here and returns its text.
    pub fn string(&mut self) -> Scan<Cow<'a, str>> {
        let start = self.at;
        self.at += 1;
        let mut decoded = String::new();
        loop {
            let rest = &self.text[self.at..];
            let Some(length) = memchr::memchr3(b'"', b'\\', 0, rest.as_bytes()) else {
                return fail(start, "the string that starts here is never closed");
            };
            let (plain, stop) = (&rest[..length], rest.as_bytes()[length]);
            self.at += length + 1;
            match stop {
                b'"' if decoded.is_empty() => return Ok(plain.into()),
                b'"' => return Ok((decoded + plain).into()),
                b'\\' => {
                    decoded.push_str(plain);
                    decoded.push(self.escape()?);
                }
                _ => return fail(self.at, "a string holds a NUL character"),
            }
        }
    }

    fn escape(&mut self) -> Scan<char> {
        let Some(letter) = self.text[self.at..].chars().next() else {
            return self.expected("an escaped character");
        };
        self.at += letter.len_utf8();
        let mut code = match letter {
            'b' => 8,
            't' => 9,
            'n' => 10,
            'f' => 12,
            'r' => 13,
            'u' => self.hex(4)?,
            'U' => self.hex(6)?,
            other => other.into(),
        };
        if (0xd800..0xdc00).contains(&code) && self.eat(b'\\') && self.eat(b'u') {
            let low = self.hex(4)?;
            if (0xdc00..0xe000).contains(&low) {
                code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
            }
        }
        char::from_u32(code).map_or_else(|| fail(self.at, "the escape is not a character"), Ok)
    }

    fn hex(&mut self, digits: usize) -> Scan<u32> {
        (0..digits).try_fold(0, |code, _| {
            match self.peek().and_then(|b| char::from(b).to_digit(16)) {
                Some(digit) => {
                    self.at += 1;
                    Ok(code << 4 | digit)
                }
                None => self.expected("a hexadecimal digit"),
            }
        })
    }

    pub fn whole_value(&mut self) -> Scan<Literal> {
        let value = self.value(0)?;
        self.skip_space();
        if self.peek().is_none() { Ok(value) } else { self.expected("the end of the value") }
    }

    /// Moves past one value and returns where it stands.
    pub fn value_range(&mut self, depth: usize) -> Scan<Range<usize>> {
        self.skip_space();
        let start = self.at;
        self.value(depth)?;
        Ok(start..self.at)
    }

    fn value(&mut self, depth: usize) -> Scan<Literal> {
        self.skip_space();
        if depth > MAX_NESTING {
            return fail(self.at, format!("values nest deeper than the limit of {MAX_NESTING}"));
        }
        match self.text.as_bytes()[self.at..] {
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => Ok(self.number()),
            [b'"', ..] => self.string().map(|text| Literal::String(self.keep(&text))),
            [b'&' | b'@', b'"', ..] => {
                self.at += 1;
                self.string().map(|text| Literal::StringName(self.keep(&text)))
            }
            [b'[', ..] => self.list(*b"[]", |s| s.value(depth + 1)).map(Literal::Array),
            [b'{', ..] => self.list(*b"{}", |s| s.entry(depth)).map(Literal::Dictionary),
            [b'#', ..] => self.html_color(),
            [b'-', b'i', b'n', b'f', ..] => {
                self.at += 4;
                Ok(Literal::Float(f64::NEG_INFINITY))
            }
            _ => self.named(depth),
        }
    }

    fn keep(&self, text: &str) -> String {
        if self.build { text.to_owned() } else { String::new() }
    }

    pub fn number(&mut self) -> Literal {
        let start = self.at;
        self.eat(b'-');
        self.skip_while(|b| b.is_ascii_digit());
        if self.eat(b'.') {
            self.skip_while(|b| b.is_ascii_digit());
        }
        if self.eat(b'e') || self.eat(b'E') {
            let _ = self.eat(b'-') || self.eat(b'+');
            self.skip_while(|b| b.is_ascii_digit());
        }
        if !self.build {
            return Literal::Null;
        }
        let digits = &self.text[start..self.at];
        digits.parse().map(Literal::Int).unwrap_or_else(|_| {
            // Godot accepts an exponent without digits.
            let digits = digits.trim_end_matches(['e', 'E', '+', '-']);
            Literal::Float(digits.parse().expect("the scanned digits are a float"))
        })
    }

    fn html_color(&mut self) -> Scan<Literal> {
        let start = self.at;
        self.at += 1;
        self.skip_while(|b| b.is_ascii_hexdigit());
        let (channels, width, full) = match self.at - start - 1 {
            length @ (3 | 4) => (length, 1, 15.0),
            length @ (6 | 8) => (length / 2, 2, 255.0),
            _ => return fail(start, "a color has 3, 4, 6 or 8 hexadecimal digits"),
        };
        self.at = start + 1;
        let mut rgba = [1.0; 4];
        for channel in &mut rgba[..channels] {
            *channel = f64::from(self.hex(width)?) / full;
        }
        Ok(Literal::call("Color", rgba.map(Literal::Float)))
    }

    fn list<T>(
        &mut self,
        [open, close]: [u8; 2],
        item: impl FnMut(&mut Self) -> Scan<T>,
    ) -> Scan<Vec<T>> {
        self.expect(open)?;
        self.items(close, item)
    }

    fn items<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Scan<T>) -> Scan<Vec<T>> {
        let mut items = Vec::new();
        loop {
            self.skip_space();
            if self.eat(close) {
                return Ok(items);
            }
            let next = item(self)?;
            if self.build {
                items.push(next);
            }
            self.skip_space();
            if !self.eat(b',') && self.peek() != Some(close) {
                return self.expected(&format!("',' or '{}'", char::from(close)));
            }
        }
    }

    fn entry(&mut self, depth: usize) -> Scan<(Literal, Literal)> {
        let key = self.value(depth + 1)?;
        self.expect(b':')?;
        Ok((key, self.value(depth + 1)?))
    }

    /// A keyword or a constructor.
    fn named(&mut self, depth: usize) -> Scan<Literal> {
        let start = self.at;
        let name = self.identifier("a value")?;
        let mut type_args = Vec::new();
        match name {
            "true" | "false" => return Ok(Literal::Bool(name == "true")),
            "null" | "nil" => return Ok(Literal::Null),
            "inf" => return Ok(Literal::Float(f64::INFINITY)),
            "inf_neg" => return Ok(Literal::Float(f64::NEG_INFINITY)),
            "nan" => return Ok(Literal::Float(f64::NAN)),
            "Object" => return self.object(depth),
            "ExtResource" => self.mention(ResourceKind::External)?,
            "SubResource" => self.mention(ResourceKind::Embedded)?,
            "Array" | "Dictionary" => {
                let mut has_type = false;
                type_args =
                    self.list(*b"[]", |s| s.type_name(depth).inspect(|_| has_type = true))?;
                if !has_type {
                    return fail(start, format!("`{name}[]` names no type"));
                }
            }
            _ => {}
        }
        self.skip_space();
        if !self.eat(b'(') {
            return fail(start, format!("`{name}` is not a value; text needs quotes"));
        }
        let args = self.items(b')', |s| s.value(depth + 1))?;
        Ok(Literal::Call { name: self.keep(name), type_args, args })
    }

    /// Notes the id that follows, without moving.
    fn mention(&mut self, kind: ResourceKind) -> Scan<()> {
        let start = self.at;
        self.expect(b'(')?;
        self.skip_space();
        if !matches!(self.peek(), Some(b'"' | b'0'..=b'9')) {
            return self.expected("a resource id");
        }
        let id = self.value_range(0)?;
        self.expect(b')')?;
        self.mentions.push(Mention { kind, id });
        self.at = start;
        Ok(())
    }

    fn type_name(&mut self, depth: usize) -> Scan<Literal> {
        let start = self.at;
        let name = self.identifier("a type")?;
        self.skip_space();
        if self.peek() != Some(b'(') {
            return Ok(Literal::Ident(self.keep(name)));
        }
        self.at = start;
        self.value(depth + 1)
    }

    fn object(&mut self, depth: usize) -> Scan<Literal> {
        self.expect(b'(')?;
        let class = self.identifier("a class name")?;
        self.expect(b',')?;
        let properties = self.items(b')', |s| {
            let start = s.at;
            match s.entry(depth)? {
                (Literal::String(name), value) => Ok((name, value)),
                _ => fail(start, "the name of an object's property must be a string"),
            }
        })?;
        Ok(Literal::Object { class: self.keep(class), properties })
    }
}
