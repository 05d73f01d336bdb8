//! How to start one MCP server, and which of its tools do each piece of work.
//!
//! `xtask/bench/gdpilot.toml` explains the format.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{process, workspace};

pub type Words = Vec<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mapping {
    pub name: String,
    #[serde(default)]
    install: Vec<Words>,
    #[serde(default)]
    pub prepare: Vec<Words>,
    #[serde(default)]
    pub env: HashMap<String, String>,
    pub server: Option<Words>,
    pub cli: Option<Words>,
    pub editor: Option<Words>,
    pub stop: Option<Words>,
    #[serde(default)]
    pub calls: HashMap<Work, Vec<Call>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    Open,
    FirstRead,
    Tree,
    Get,
    Add,
    AddHundred,
    PlaceHundred,
    CheckOne,
    CheckAll,
    StartGame,
    StartVisibleGame,
    QueryGame,
    Screenshot,
    StopGame,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub tool: String,
    #[serde(default = "no_arguments")]
    pub args: Value,
    #[serde(default = "once")]
    pub times: usize,
    pub expect: Option<String>,
}

fn no_arguments() -> Value {
    json!({})
}

fn once() -> usize {
    1
}

impl Mapping {
    pub fn parse(text: &str) -> Result<Self> {
        toml::from_str(text).context("a mapping is not valid")
    }

    pub fn with_calls_of(self, other: &Self) -> Self {
        Self { calls: other.calls.clone(), ..self }
    }

    pub fn home(&self) -> PathBuf {
        workspace::target_dir().join("peers").join(&self.name)
    }

    pub fn install(&self) -> Result<()> {
        let (home, steps) = (self.home(), format!("{:?}", self.install));
        let stamp = home.join("installed.txt");
        if self.install.is_empty() || fs::read_to_string(&stamp).is_ok_and(|done| done == steps) {
            return Ok(());
        }
        eprintln!("Installing {} into {}", self.name, home.display());
        fs::create_dir_all(&home)?;
        let mut blanks = Blanks::default();
        blanks.set("home", home.display());
        for step in &self.install {
            process::run(&mut blanks.command(step)).context("--alone leaves the peers out")?;
        }
        Ok(fs::write(stamp, steps)?)
    }
}

/// The values of the `{names}` in a mapping.
#[derive(Default)]
pub struct Blanks {
    values: Vec<(String, String)>,
    names_given: usize,
}

impl Blanks {
    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.values.push((format!("{{{name}}}"), value.to_string()));
    }

    /// What `{new}` last stood for.
    pub fn newest_name(&self) -> String {
        format!("Added{}", self.names_given)
    }

    pub fn text(&mut self, template: &str) -> String {
        self.names_given += usize::from(template.contains("{new}"));
        let name = self.newest_name();
        let text = template.replace("{new}", &name).replace("{last}", &name);
        self.values.iter().fold(text, |text, (name, value)| text.replace(name, value))
    }

    pub fn command(&mut self, words: &Words) -> Command {
        let mut words = words.iter().map(|word| self.text(word));
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words);
        command
    }

    pub fn json(&mut self, template: &Value) -> Value {
        match template {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.iter().map(|item| self.json(item)).collect(),
            Value::Object(fields) => match template["times"].as_u64() {
                Some(times) => {
                    let items = template["items"].as_array().into_iter().flatten();
                    (0..times).flat_map(|_| items.clone()).map(|item| self.json(item)).collect()
                }
                None => fields.iter().map(|(key, value)| (key, self.json(value))).collect(),
            },
            other => other.clone(),
        }
    }
}
