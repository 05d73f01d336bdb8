//! Reading the files in `cases`.
//!
//! A line that is not indented is a call: a tool and its arguments. Below it stand, indented:
//!
//! | Line | Meaning |
//! |---|---|
//! | `refuses CODE {…}` | With these arguments in place of its own, it fails and changes no byte |
//! | `replies {…}` | Its data [`fits`] this |
//! | `disk EXPRESSION` | A fresh engine finds this untrue before the stage, and true after it |
//! | `succeeds FILE TEST` | It needs a display or a set-up that only this other test has |
//!
//! `A|B` is a code that depends on the editor's display. `== Title` starts a stage. No call in
//! a stage should undo or repeat what another one in it does.

use std::fs;

use serde_json::Value;

use crate::support::repository;

/// Each builds on those before it.
const FILES: [&str; 5] = ["project", "resources", "scenes", "games", "removal"];

pub type Stage = Vec<Case>;

#[derive(Default)]
pub struct Case {
    pub tool: String,
    pub args: Value,
    pub refusals: Vec<Refusal>,
    pub reply: Option<Value>,
    pub facts: Vec<String>,
    pub succeeds_elsewhere: bool,
}

pub struct Refusal {
    pub code: String,
    pub args: Value,
}

pub fn stages() -> Vec<Stage> {
    let text = FILES.map(|name| read(&format!("every_tool/cases/{name}.txt"))).concat();
    let mut stages: Vec<Stage> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (word, rest) = first_word(line);
        if word == "==" {
            stages.push(Stage::new());
            continue;
        }
        let stage = stages.last_mut().unwrap();
        match line.starts_with(' ') {
            true => stage.last_mut().unwrap().expect(word, rest),
            false => stage.push(Case { tool: word.into(), args: json(rest), ..Case::default() }),
        }
    }
    stages
}

impl Case {
    fn expect(&mut self, word: &str, rest: &str) {
        match word {
            "refuses" => {
                let (code, changes) = first_word(rest);
                self.refusals.push(Refusal { code: code.into(), args: self.with(json(changes)) });
            }
            "replies" => self.reply = Some(json(rest)),
            "disk" => self.facts.push(rest.into()),
            "succeeds" => {
                let (file, test) = first_word(rest);
                assert!(read(file).contains(&format!("#[test]\nfn {test}(")), "no test {rest}");
                self.succeeds_elsewhere = true;
            }
            _ => panic!("{}: {word} means nothing", self.tool),
        }
    }

    pub fn with(&self, changes: Value) -> Value {
        let mut args = self.args.clone();
        args.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        args
    }
}

/// An object may have more fields than the pattern, and a list more items, unless the pattern's is
/// empty. A pattern that starts with `~` is a part of the text.
pub fn fits(value: &Value, pattern: &Value) -> bool {
    match (value, pattern) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, field)| fits(&value[name], field))
        }
        (Value::Array(items), Value::Array(wanted)) if !wanted.is_empty() => {
            wanted.iter().all(|wanted| items.iter().any(|item| fits(item, wanted)))
        }
        (Value::String(text), Value::String(part)) if part.starts_with('~') => {
            text.contains(&part[1..])
        }
        (Value::Number(number), Value::Number(wanted)) => number.as_f64() == wanted.as_f64(),
        _ => value == pattern,
    }
}

fn read(file: &str) -> String {
    fs::read_to_string(repository().join("crates/gdpilot/tests/suite").join(file)).unwrap()
}

fn first_word(text: &str) -> (&str, &str) {
    text.trim().split_once(' ').unwrap_or_else(|| panic!("{text} is cut short"))
}

fn json(text: &str) -> Value {
    text.parse().unwrap_or_else(|error| panic!("{error} in {text}"))
}
