//! Values as Godot spells them.

use std::fmt::{self, Display, Formatter};

use crate::scanner::{Scanner, SyntaxError, check_size};

/// A value in a scene, resource or config file.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(String),
    /// `&"name"`
    StringName(String),
    /// A type name, as in `Array[int]`. It is not a value by itself.
    Ident(String),
    Array(Vec<Literal>),
    Dictionary(Vec<(Literal, Literal)>),
    /// `Vector2(1, 2)`, `Array[int]([1])`, `ExtResource("1")`, `NodePath("a")`
    Call {
        name: String,
        type_args: Vec<Literal>,
        args: Vec<Literal>,
    },
    /// `Object(InputEventKey,"keycode":32)`
    Object {
        class: String,
        properties: Vec<(String, Literal)>,
    },
}

impl Literal {
    /// Reads one value, with nothing but space and comments around it.
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        check_size(text)?;
        let mut scanner = Scanner::new(text);
        scanner.whole_value().map_err(|fault| fault.locate(text))
    }

    /// A constructor without type arguments.
    pub fn call(name: &str, args: impl IntoIterator<Item = Literal>) -> Self {
        Self::Call { name: name.into(), type_args: Vec::new(), args: args.into_iter().collect() }
    }

    /// The text of a string or string name.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) | Self::StringName(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Self::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The value of a float or an integer.
    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Self::Float(value) => Some(value),
            Self::Int(value) => Some(value as f64),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match *self {
            Self::Bool(value) => Some(value),
            _ => None,
        }
    }

    /// The items of an array or typed array, or the arguments of a packed array.
    pub fn as_list(&self) -> Option<&[Literal]> {
        match self {
            Self::Array(items) => Some(items),
            Self::Call { name, args, .. } if name == "Array" => args.first()?.as_list(),
            Self::Call { name, args, .. } if name.ends_with("Array") => Some(args),
            _ => None,
        }
    }

    /// A dictionary's entry, or an object's property, by its string key.
    pub fn get(&self, key: &str) -> Option<&Literal> {
        match self {
            Self::Dictionary(entries) => {
                entries.iter().rfind(|(k, _)| k.as_str() == Some(key)).map(|(_, value)| value)
            }
            Self::Object { properties, .. } => {
                properties.iter().rfind(|(k, _)| k == key).map(|(_, value)| value)
            }
            Self::Call { name, args, .. } if name == "Dictionary" => args.first()?.get(key),
            _ => None,
        }
    }
}

macro_rules! literal_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Literal {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

literal_from!(bool => Bool, i64 => Int, f64 => Float, &str => String, String => String);

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => {
                let digits = float_digits(*value);
                let whole = value.is_finite() && !digits.contains(['.', 'e']);
                write!(f, "{digits}{}", if whole { ".0" } else { "" })
            }
            Self::String(text) => f.write_str(&quote(text)),
            Self::StringName(text) => write!(f, "&{}", quote_on_one_line(text)),
            Self::Ident(name) => f.write_str(name),
            Self::Array(items) => list(f, ["[", ", ", "]"], items, |f, item| item.fmt(f)),
            Self::Dictionary(entries) if entries.is_empty() => f.write_str("{}"),
            Self::Dictionary(entries) => {
                list(f, ["{\n", ",\n", "\n}"], entries, |f, (k, v)| write!(f, "{k}: {v}"))
            }
            Self::Call { name, type_args, args } => {
                f.write_str(name)?;
                if !type_args.is_empty() {
                    list(f, ["[", ", ", "]"], type_args, |f, item| item.fmt(f))?;
                }
                list(f, ["(", ", ", ")"], args, |f, arg| match arg {
                    Self::Float(value) => f.write_str(&float_digits(*value)),
                    Self::String(text) => f.write_str(&quote_on_one_line(text)),
                    other => other.fmt(f),
                })
            }
            Self::Object { class, properties } => {
                write!(f, "Object({class}")?;
                list(f, [",", ",", ")\n"], properties, |f, (k, v)| write!(f, "{}:{v}", quote(k)))
            }
        }
    }
}

fn list<T>(
    f: &mut Formatter,
    [open, separator, close]: [&str; 3],
    items: &[T],
    write: impl Fn(&mut Formatter, &T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            f.write_str(separator)?;
        }
        write(f, item)?;
    }
    f.write_str(close)
}

/// The shortest digits. Like Godot, this drops the noise of a fraction that was a 32-bit float.
fn float_digits(value: f64) -> String {
    if value == 0.0 {
        return "0".into();
    }
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    let single = value as f32;
    let was_single = f64::from(single) == value && value.fract() != 0.0;
    let scientific = if was_single { format!("{single:e}") } else { format!("{value:e}") };
    let (mantissa, exponent) = scientific.split_once('e').expect("`{:e}` writes an exponent");
    match exponent.parse::<i32>().expect("an exponent is an integer") {
        -4..15 if was_single => single.to_string(),
        -4..15 => value.to_string(),
        exponent => format!("{mantissa}e{exponent:+03}"),
    }
}

/// Spells `text` as a Godot string. Line breaks stay as they are, as in Godot's own files.
pub fn quote(text: &str) -> String {
    escape(text, |_| None)
}

/// The spelling that Godot uses in section headers, string names and constructors.
pub(crate) fn quote_on_one_line(text: &str) -> String {
    escape(text, |c| match c {
        '\u{8}' => Some('b'),
        '\u{c}' => Some('f'),
        '\n' => Some('n'),
        '\r' => Some('r'),
        '\t' => Some('t'),
        '\'' => Some('\''),
        _ => None,
    })
}

fn escape(text: &str, letter: impl Fn(char) -> Option<char>) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    for c in text.chars() {
        match letter(c).or(matches!(c, '"' | '\\').then_some(c)) {
            Some(letter) => out.extend(['\\', letter]),
            // A bare NUL would end the file for Godot.
            None if c == '\0' => out.push_str("\\u0000"),
            None => out.push(c),
        }
    }
    out.push('"');
    out
}
