//! The reference manual, in Markdown.

use super::documents::document;
use super::{exits, manifest};
use crate::cli::flags::{self, Flag};
use crate::command::summary;
use crate::declare::quoted;
use crate::json::to_value;
use crate::shape::{Param, Shape};
use crate::{App, Code, Command, Danger, Result};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Args {
    /// Print this table instead.
    topic: Option<Topic>,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Topic {
    Headless,
}

pub(super) fn command() -> Command {
    document("reference", "Print the reference manual in Markdown.", |call, Args { topic }| {
        let app = &call.session.app;
        if let Some(Topic::Headless) = topic {
            return Ok(headless_table(app));
        }
        let mut page = format!(
            "# {name} reference\n\n{}\n\n`{name} reference` prints this page.\n\n## Commands\n\n{}",
            escape(&app.about),
            index(app, |command| format!("#{}-{}", app.name, command.path.replace(' ', "-"))),
            name = app.name,
        );
        page += &conventions(app);
        page += "\n## Each command\n";
        for command in app.visible() {
            page += &format!("\n### {} {}\n\n{}", app.name, command.path, describe(app, command)?);
        }
        Ok(page)
    })
}

/// What each command does with no display.
fn headless_table(app: &App) -> String {
    let rows = app.visible().filter(|command| !command.declared.builtin).map(|command| {
        let declared = &command.declared;
        let differences = gui_trait(app, command).into_iter();
        let differences: Vec<_> = differences.chain(declared.when_headless.map(escape)).collect();
        let cell = if differences.is_empty() { "The same.".into() } else { differences.join(" ") };
        [format!("`{}`", command.name), cell]
    });
    format!(
        "# Each tool with no display\n\n`{} reference --topic headless` prints this page.\n\n{}",
        app.name,
        table(["Tool", "With no display"], rows)
    )
}

pub(super) fn index(app: &App, link: impl Fn(&Command) -> String) -> String {
    let rows = app.visible().map(|command| {
        let name = format!("[`{}`]({})", command.path, link(command));
        [name, escape(summary(&command.description))]
    });
    table(["Command", "What it does"], rows)
}

/// What holds for every command: global flags, variables and exit codes.
pub(super) fn conventions(app: &App) -> String {
    let variables = manifest::variables(app).into_iter();
    let variables = variables.map(|(name, about)| [format!("`{name}`"), escape(about)]);
    let exits = exits::all_exits(app);
    let exits = exits.as_object().into_iter().flatten().map(|(number, exit)| {
        let field = |key: &str| exit[key].as_str().unwrap_or_default().to_owned();
        [number.clone(), field("name"), field("description"), field("side_effects")]
    });
    let mut text = format!(
        "\n## Global flags\n\n{}\n## Other variables\n\n{}\n## Exit codes\n\n{}",
        flag_table(&flags::global(app)),
        table(["Variable", "Meaning"], variables),
        table(["Exit", "Name", "Meaning", "Side effects"], exits),
    );
    if !app.errors.is_empty() {
        text +=
            &format!("\nAny command may fail with {}.\n", code_list(app.errors.iter().copied()));
    }
    text
}

/// One command, without a heading.
pub(super) fn describe(app: &App, command: &Command) -> Result<String> {
    let mut text =
        format!("{}\n\n{}\n", escape(&command.description), traits(app, command).join(" "));
    let flags = flags::local(app, command)?;
    if !flags.is_empty() {
        text += &format!("\n{}", flag_table(&flags));
    }
    let codes = code_list(exits::own_codes(command));
    if !codes.is_empty() {
        text += &format!("\nErrors: {codes}.\n");
    }
    let examples = command.declared.examples.iter();
    let examples: String =
        examples.map(|e| format!("# {}\n{}\n", e.description, e.command)).collect();
    if !examples.is_empty() {
        text += &format!("\n```sh\n{examples}```\n");
    }
    Ok(text)
}

fn traits(app: &App, command: &Command) -> Vec<String> {
    let declared = &command.declared;
    let danger = match declared.danger {
        _ if declared.builtin && command.is_read_only() => "Built in.",
        Some(Danger::Destructive) => "Destructive.",
        Some(Danger::Mutating) => "Makes changes.",
        _ => "Changes nothing.",
    };
    let editor = declared.editor_alternatives.map(|names| {
        let names = names.iter().map(|name| format!("--{}", flags::flag_name(app, name)));
        format!("Opens an editor unless given one of {}.", quoted(names))
    });
    let traits = [
        (!declared.cli_only).then(|| format!("MCP tool `{}`.", command.name)),
        Some(danger.to_owned()),
        declared.runs_code.then(|| "Runs code.".to_owned()),
        declared.previews.then(|| "Takes `--dry-run`.".to_owned()),
        declared.needs_confirmation.then(|| "Needs `--confirm-destructive`.".to_owned()),
        (!declared.positionals.is_empty())
            .then(|| format!("By position: {}.", quoted(&declared.positionals))),
        gui_trait(app, command),
        editor,
        declared
            .deprecated
            .as_ref()
            .map(|(since, new)| format!("Deprecated in {since}; use {new}.")),
    ];
    traits.into_iter().flatten().collect()
}

fn gui_trait(app: &App, command: &Command) -> Option<String> {
    let declared = &command.declared;
    declared.gui.behavior.map(|behavior| {
        let operations = quoted(declared.gui.operations.iter().map(|operation| operation.name()));
        let behavior = to_value(behavior);
        let condition = declared.gui.only_when.map(|param| {
            let choice = declared.gui.only_choice.map(|choice| format!(" {choice}"));
            format!(" with `--{}{}`", flags::flag_name(app, param), choice.unwrap_or_default())
        });
        let operations = operations + &condition.unwrap_or_default();
        format!("Uses {operations}; when headless, `{}`.", behavior.as_str().unwrap_or_default())
    })
}

fn code_list(codes: impl Iterator<Item = Code>) -> String {
    let codes = codes.map(|code| format!("`{}` ({})", code.name(), code.exit().number()));
    codes.collect::<Vec<_>>().join(", ")
}

fn flag_table(flags: &[Flag]) -> String {
    let mut rows = Vec::new();
    for flag in flags {
        let mut row = param_row(format!("--{}", flag.long), &flag.param);
        if !flag.env.is_empty() {
            row[2] += &format!(" Variable: {}.", quoted(&flag.env));
        }
        rows.push(row);
        nested_rows(&flag.param.name, &flag.param.shape, &mut rows);
    }
    table(["Flag", "Type", "Meaning"], rows)
}

/// The fields of an object argument, or of the objects in a list.
fn nested_rows(name: &str, shape: &Shape, rows: &mut Vec<[String; 3]>) {
    if let Shape::List { item, .. } = shape {
        return nested_rows(&format!("{name}[]"), item, rows);
    }
    for param in shape.merged_params().unwrap_or_default() {
        let name = format!("{name}.{}", param.name);
        rows.push(param_row(name.clone(), &param));
        nested_rows(&name, &param.shape, rows);
    }
}

fn param_row(name: String, param: &Param) -> [String; 3] {
    let required = if param.required { ", required" } else { "" };
    [format!("`{name}`"), format!("{}{required}", type_name(&param.shape)), escape(&param.help())]
}

fn type_name(shape: &Shape) -> String {
    match shape {
        Shape::Any => "any".to_owned(),
        Shape::Choice(_) => quoted(shape.choices()).replace(", ", " or "),
        Shape::List { item, .. } => format!("list of {}", type_name(item)),
        other => other.json_type().to_owned(),
    }
}

fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows =
        rows.into_iter().map(|row| row.map(|cell| cell.replace('|', "\\|").replace('\n', " ")));
    let body: String = rows.map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("| {} |\n|{}\n{body}", header.join(" | "), "---|".repeat(N))
}

/// Keeps help text from being read as HTML or emphasis. Its code spans stay as they are.
fn escape(text: &str) -> String {
    let parts = text.split('`').enumerate().map(|(index, part)| match index % 2 {
        0 => part.replace('<', "&lt;").replace('*', "\\*"),
        _ => part.to_owned(),
    });
    parts.collect::<Vec<_>>().join("`")
}
