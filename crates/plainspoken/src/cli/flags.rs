//! The table of flags, from which parsing, help, completions and the manifest all work.

use std::sync::LazyLock;

use crate::run::Options;
use crate::shape::{Param, Schema, Shape, Signature};
use crate::{App, Command, Result};

pub(super) static OPTIONS: LazyLock<Signature> = LazyLock::new(|| {
    Signature::from_schema(&Schema::of::<Options>().for_input()).expect("Options is a struct")
});

/// The options that a variable can supply.
const FROM_ENVIRONMENT: [&str; 5] = ["format", "timeout", "read_only", "headless", "instance_id"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    /// A field of [`Options`].
    Option,
    Setting,
    /// An argument of the command.
    Argument,
    /// A file that holds an argument of the command.
    File,
}

#[derive(Clone)]
pub(crate) struct Flag {
    /// The name after `--`.
    pub long: String,
    pub param: Param,
    pub target: Target,
    pub value_name: String,
    pub env: Vec<String>,
}

impl Flag {
    fn new(long: String, param: Param, target: Target) -> Self {
        let value_name = match &param.shape {
            Shape::Number { .. } => "N".to_owned(),
            shape if shape.json_type() == "object" => "JSON".to_owned(),
            _ => param.name.to_uppercase(),
        };
        Self { long, param, target, value_name, env: Vec::new() }
    }

    pub fn is_switch(&self) -> bool {
        matches!(self.param.shape, Shape::Boolean)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.param.shape, Shape::List { .. })
    }

    pub fn short(&self) -> Option<char> {
        match self.long.as_str() {
            "help" => Some('h'),
            "version" => Some('V'),
            _ => None,
        }
    }
}

/// The flags that every command takes: the program's settings, then the framework's options.
pub(crate) fn global(app: &App) -> Vec<Flag> {
    let settings = app.settings.iter().map(|setting| {
        let param = Param::optional(&setting.name, &setting.help, Shape::TEXT);
        let flag = Flag::new(dashed(&setting.name), param, Target::Setting);
        let value_name = setting.value_name.as_deref().map_or(flag.value_name, str::to_owned);
        Flag { value_name, env: setting.env.clone(), ..flag }
    });
    let options = OPTIONS.params.iter().map(|param| {
        let mut flag = Flag::new(dashed(&param.name), param.clone(), Target::Option);
        if FROM_ENVIRONMENT.contains(&param.name.as_str()) {
            flag.env.push(app.variable(&param.name));
        }
        match param.name.as_str() {
            "read_only" => flag.env.extend(app.read_only_env.iter().cloned()),
            "timeout" => flag.value_name = "SECONDS".into(),
            "cwd" => flag.value_name = "DIR".into(),
            "raw_payload" => flag.value_name = "JSON".into(),
            "input_file" => flag.value_name = "PATH".into(),
            "idempotency_key" => flag.value_name = "KEY".into(),
            "instance_id" => flag.value_name = "ID".into(),
            _ => {}
        }
        flag
    });
    settings.chain(options).collect()
}

/// The command's own flags.
pub(crate) fn local(app: &App, command: &Command) -> Result<Vec<Flag>> {
    let mut flags = Vec::new();
    for param in &command.signature()?.params {
        let long = flag_name(app, &param.name);
        flags.push(Flag::new(long.clone(), param.clone(), Target::Argument));
        if command.declared.long_texts.iter().any(|name| *name == param.name) {
            let help = format!("Read --{long} from a file, or from stdin for -.");
            let param = Param::optional(&param.name, &help, Shape::TEXT);
            let flag = Flag::new(format!("{long}-file"), param, Target::File);
            flags.push(Flag { value_name: "PATH".into(), ..flag });
        }
    }
    Ok(flags)
}

/// The flag for a command's argument. One that is named like a global flag, such as `format`,
/// becomes `--arg-format`, so that a global flag means the same everywhere.
pub(crate) fn flag_name(app: &App, param: &str) -> String {
    let is_taken = OPTIONS.param(param).is_some() || app.settings.iter().any(|s| s.name == param);
    if is_taken { format!("arg-{}", dashed(param)) } else { dashed(param) }
}

pub(super) fn dashed(name: &str) -> String {
    name.replace('_', "-")
}
