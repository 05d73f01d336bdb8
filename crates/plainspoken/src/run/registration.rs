//! Refuses declarations that are incomplete or contradict each other.

use std::collections::HashSet;

use super::admit::CONTROLS;
use super::page;
use crate::shape::{Shape, Signature};
use crate::{App, Command, Danger, Error, Result, codes};

/// The checks that need no schema, cheap enough for every start.
pub(crate) fn check(app: &App) -> Result<()> {
    let mut names = HashSet::with_capacity(app.commands.len());
    let mut paths = HashSet::with_capacity(app.commands.len());
    for command in &app.commands {
        if !names.insert(&command.name) || !paths.insert(&command.path) {
            return Err(command.misdeclared("another command has the same name or path"));
        }
        if let Some(problem) = contradiction(command) {
            return Err(command.misdeclared(problem));
        }
    }
    Ok(())
}

/// Every check, with all schemas derived.
pub(crate) fn verify(app: &App) -> Result<()> {
    check(app)?;
    app.commands.iter().try_for_each(|command| verify_schemas(command))
}

/// Every check, for one more command.
pub(crate) fn verify_addition<'a>(
    command: &Command,
    others: impl Iterator<Item = &'a Command>,
) -> Result<()> {
    let continues = |long: &str, short: &str| {
        long.strip_prefix(short).is_some_and(|rest| rest.starts_with(' '))
    };
    let overlap = |path: &str| {
        path == command.path || continues(&command.path, path) || continues(path, &command.path)
    };
    let taken = others.map(|other| (other.name(), &*other.path)).chain([("help", "help")]);
    for (name, path) in taken {
        if name == command.name {
            return Err(command.misdeclared("another command has the same name"));
        } else if overlap(path) {
            return Err(
                command.misdeclared(&format!("on the command line it could be taken for `{path}`"))
            );
        }
    }
    contradiction(command)
        .map_or_else(|| verify_schemas(command), |problem| Err(command.misdeclared(problem)))
}

fn verify_schemas(command: &Command) -> Result<()> {
    command.signature()?;
    let declared = &command.declared;
    let returns_effect =
        || command.output_schema.for_output()["properties"].get("effect").is_some();
    if declared.danger != Some(Danger::Safe) && declared.effect.is_none() && !returns_effect() {
        return Err(command.misdeclared("a command that writes must declare its effect"));
    }
    Ok(())
}

fn contradiction(command: &Command) -> Option<&'static str> {
    let declared = &command.declared;
    let gui = &declared.gui;
    let is_name = |name: &str| {
        name.len() <= 64
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
    };
    let rules = [
        (
            !is_name(&command.name),
            "a name has at most 64 lower-case letters, digits and underscores",
        ),
        (command.description.is_empty(), "a description is required"),
        (declared.danger.is_none(), "a danger level is required"),
        (
            !gui.operations.is_empty() && gui.behavior.is_none(),
            "gui_operations requires a headless_behavior declaration",
        ),
        (
            gui.operations.is_empty() && (gui.behavior.is_some() || gui.only_when.is_some()),
            "headless_behavior and gui_when require gui_operations",
        ),
        (
            declared.editor_alternatives.is_some_and(<[_]>::is_empty),
            "requires_editor needs at least one non-interactive alternative",
        ),
        (
            declared.needs_confirmation && declared.danger != Some(Danger::Destructive),
            "only a destructive command can need confirmation",
        ),
        (
            declared.paging.is_some() && declared.danger != Some(Danger::Safe),
            "only a safe command can be paginated, since each page runs it again",
        ),
    ];
    rules.into_iter().find_map(|(broken, problem)| broken.then_some(problem))
}

impl Command {
    /// What the command takes, derived on first use.
    pub(crate) fn signature(&self) -> Result<&Signature> {
        let derive = || self.derive_signature().map_err(|problem| self.misdeclared(&problem));
        self.signature.get_or_init(derive).as_ref().map_err(Error::clone)
    }

    fn derive_signature(&self) -> Result<Signature, String> {
        let declared = &self.declared;
        let mut signature = Signature::from_schema(&self.input_schema.for_input())
            .ok_or("its arguments must be a struct with named fields")?;

        let paging: Vec<_> = declared.paging.iter().flat_map(page::params).collect();
        let mut reserved = CONTROLS.into_iter().chain(paging.iter().map(|param| &*param.name));
        if let Some(name) = reserved.find(|name| signature.param(name).is_some()) {
            return Err(format!("the framework supplies the argument `{name}`"));
        }

        let listed = declared.positionals.iter().chain(&declared.long_texts).map(|name| &**name);
        let mut named = listed
            .chain(declared.gui.only_when)
            .chain(declared.editor_alternatives.unwrap_or_default().iter().copied())
            .chain(declared.subprocess.iter().flat_map(|child| child.from_params.iter().copied()))
            .chain(declared.rules.iter().flat_map(|rule| rule.names()).map(|name| name as &str));
        if let Some(name) = named.find(|name| signature.param(name).is_none()) {
            return Err(format!("it names the argument `{name}`, which it does not have"));
        }

        let shape = |name: &str| signature.param(name).map(|param| &param.shape);
        let can_trigger = |shape: &Shape| match declared.gui.only_choice {
            Some(choice) => shape.choices().into_iter().any(|known| known == choice),
            None => matches!(shape, Shape::Boolean),
        };
        if declared.gui.only_when.and_then(shape).is_some_and(|shape| !can_trigger(shape)) {
            return Err("gui_when must name a boolean argument, or one with that choice".into());
        }
        let mut before_last = declared.positionals.iter().rev().skip(1);
        if before_last.any(|name| matches!(shape(name), Some(Shape::List { .. }))) {
            return Err("only the last positional argument can be a list".into());
        }
        paging.iter().cloned().for_each(|param| signature.push(param));
        Ok(signature)
    }

    pub(crate) fn misdeclared(&self, problem: &str) -> Error {
        let message = format!("The command `{}` is declared wrongly: {problem}.", self.name);
        Error::new(codes::REGISTRATION_ERROR, message).context("command", &self.name)
    }
}
