//! The manifest and `--schema`: everything that the commands declare, as JSON.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::exits::{SHARED_CODES, error_codes, exit_table};
use crate::cli::flags::{self, Flag};
use crate::cli::{children, flag_name};
use crate::json::{digest, to_value};
use crate::run::Session;
use crate::shape::Shape;
use crate::{
    App, Call, Code, Command, Danger, GuiOperation, HeadlessBehavior, Object, Result, Rule,
};

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The etag of a manifest you already have. If nothing has changed, the data is null.
    etag: Option<String>,
}

pub(super) fn command() -> Command {
    let about = "Describe every command, flag, exit code and variable as JSON.";
    Command::new("manifest", about, |call: &Call, args: Args| {
        let manifest = build(&call.session)?;
        if args.etag.is_some_and(|etag| manifest["etag"] == etag) {
            call.set_meta("not_modified", true);
            return Ok(Value::Null);
        }
        Ok(manifest)
    })
    .danger(Danger::Safe)
    .text(|manifest| format!("{manifest:#}"))
}

pub(crate) fn build(session: &Session) -> Result<Value> {
    let app = &session.app;
    let shared = exit_table(None, SHARED_CODES.iter().chain(&app.errors));
    let mut commands = Object::new();
    for command in app.visible().filter(|command| session.offers(command)) {
        let mut entry = entry(app, command)?;
        if let Value::Object(exits) = &mut entry["exit_codes"] {
            exits.retain(|number, exit| shared[number] != *exit);
        }
        commands.insert(command.dotted_path(), entry);
    }
    let variables = variables(app).into_iter();
    let variables = variables.map(|(name, about)| json!({ "name": name, "description": about }));
    let mut manifest = json!({
        "schema_version": "3.21",
        "framework_version": app.version,
        "etag": null,
        "flags": flag_table(&flags::global(app)),
        "exit_codes": shared,
        "env_vars": variables.collect::<Value>(),
        "dependencies": app.dependencies,
        "commands": commands,
    });
    manifest["etag"] = digest(&manifest.to_string()).into();
    Ok(manifest)
}

/// `CMD --schema`: the manifest's entry, and what that closed format has no place for.
pub(crate) fn schema(app: &App, command: &Command) -> Result<Value> {
    let declared = &command.declared;
    let mut schema = entry(app, command)?;
    schema["parameters"] = schema["flags"].clone();
    schema["schema_version"] = command.output_version().into();
    schema["idempotent"] = (declared.idempotent || command.is_read_only()).into();
    schema["runs_code"] = declared.runs_code.into();
    schema["dry_run"] = (declared.previews || command.is_read_only()).into();
    schema["error_codes"] =
        error_codes(app, command).map(|c| (c.name(), c.exit().number())).collect();
    let extras = [
        ("mcp_tool", (!declared.cli_only).then(|| command.name().into())),
        ("confirm_flag", declared.needs_confirmation.then(|| "confirm-destructive".into())),
        ("protocol", command.is_builtin(super::MCP).then(|| "mcp-stdio".into())),
        ("gui_needs", declared.gui.behavior.map(|_| to_value(declared.gui.needs))),
        ("gui_when", declared.gui.only_when.map(|param| flag_name(app, param).into())),
        ("gui_when_choice", declared.gui.only_choice.map(Value::from)),
        ("deprecated_in", declared.deprecated.as_ref().map(|(since, _)| to_value(since))),
    ];
    set_present(&mut schema, extras);
    Ok(schema)
}

fn entry(app: &App, command: &Command) -> Result<Value> {
    let declared = &command.declared;
    let flags = flags::local(app, command)?;
    let codes: Vec<Code> = error_codes(app, command).collect();
    let mut entry = json!({
        "description": command.description,
        "danger_level": declared.danger,
        "required_scopes": [],
        "flags": flag_table(&flags),
        "exit_codes": exit_table(Some(command), &codes),
        "output_schema": output_schema(command),
    });
    let list = |items: Vec<Value>| (!items.is_empty()).then(|| items.into());
    let flag_names = |params: &[&str]| params.iter().map(|p| flag_name(app, p)).collect::<Value>();
    let positionals = declared.positionals.iter();
    let positionals =
        positionals.filter_map(|name| flags.iter().find(|flag| flag.param.name == *name));
    let subcommands = children(app, &command.path).into_iter();
    let subcommands = subcommands.map(|word| format!("{}.{word}", command.dotted_path()).into());
    let (background, editor) = (declared.background.as_ref(), declared.editor_alternatives);
    let subprocess = declared.subprocess.as_ref().map(|child| {
        json!({
            "binary": child.binary,
            "user_controlled_args": flag_names(child.from_params),
            "hardcoded_args": child.fixed_args,
        })
    });
    let optional = [
        ("positionals", list(positionals.map(positional).collect())),
        ("examples", list(declared.examples.iter().map(to_value).collect())),
        ("subcommands", list(subcommands.collect())),
        ("builtin", declared.builtin.then_some(true.into())),
        (
            "gui_operations",
            list(declared.gui.operations.iter().map(|op| op.name().into()).collect()),
        ),
        ("headless_behavior", declared.gui.behavior.map(to_value)),
        ("requires_editor", editor.map(|_| true.into())),
        ("non_interactive_alternatives", editor.map(flag_names)),
        ("requires", list(declared.rules.iter().map(|rule| describe_rule(app, rule)).collect())),
        ("steps", list(declared.steps.iter().map(to_value).collect())),
        ("subprocess", subprocess),
        ("has_network_io", declared.uses_network.then_some(true.into())),
        ("spawns_background_process", background.map(|_| true.into())),
        ("cleanup_command", background.map(|(cleanup, _)| to_value(cleanup))),
        (
            "max_lifetime_seconds",
            background.and_then(|(_, life)| Some((*life)?.as_secs().max(1).into())),
        ),
        ("config_write_scope", declared.config_scope.map(to_value)),
    ];
    set_present(&mut entry, optional);
    Ok(entry)
}

fn set_present(
    object: &mut Value,
    fields: impl IntoIterator<Item = (&'static str, Option<Value>)>,
) {
    for (key, value) in fields {
        if let Some(value) = value {
            object[key] = value;
        }
    }
}

fn flag_table(flags: &[Flag]) -> Value {
    flags.iter().map(|flag| (flag.long.clone(), flag_entry(flag))).collect()
}

fn flag_entry(flag: &Flag) -> Value {
    let param = &flag.param;
    let mut entry = typed(&param.shape, flag);
    let schema = match &param.shape {
        Shape::List { item, .. } => Some(item.lean_schema()),
        shape => (shape.json_type() == "object").then(|| shape.lean_schema()),
    };
    let pattern =
        if let Shape::Text { pattern, .. } = &param.shape { pattern.clone() } else { None };
    let env = flag.env.iter().map(|name| json!({ "name": name }));
    let optional = [
        ("default", param.default.clone()),
        ("short", flag.short().map(to_value)),
        ("pattern", pattern.map(Value::from)),
        ("schema", schema),
        ("env_vars", (!flag.env.is_empty()).then(|| env.collect())),
    ];
    set_present(&mut entry, optional);
    entry
}

fn positional(flag: &Flag) -> Value {
    let shape =
        if let Shape::List { item, .. } = &flag.param.shape { item } else { &flag.param.shape };
    let is_scalar = matches!(shape, Shape::Number { .. } | Shape::Choice(_));
    let mut entry = typed(if is_scalar { shape } else { &Shape::TEXT }, flag);
    entry["name"] = flag.long.as_str().into();
    entry["variadic"] = flag.is_list().into();
    entry
}

fn typed(shape: &Shape, flag: &Flag) -> Value {
    let (required, description) = (flag.param.required, flag.param.help());
    let mut entry =
        json!({ "type": shape.json_type(), "required": required, "description": description });
    if let Shape::Choice(_) = shape {
        entry["type"] = "enum".into();
        entry["enum_values"] = shape.choices().collect();
    }
    entry
}

fn describe_rule(app: &App, rule: &Rule) -> Value {
    let names: Vec<String> = rule.names().map(|name| flag_name(app, name)).collect();
    match rule {
        Rule::When(_, value, _) => {
            json!({ "if_flag": names[0], "if_value": value, "then_required": names[1..] })
        }
        Rule::Excludes(..) => json!({ "if_flag": names[0], "prohibited": names[1..] }),
        Rule::AnyOf(_) => json!({ "any_of": names }),
        Rule::OneOf(_) => json!({ "one_of": names }),
    }
}

/// The schema of `data`, with the fields that the framework adds.
pub(crate) fn output_schema(command: &Command) -> Value {
    let declared = &command.declared;
    let mut added = Object::new();
    let mut add = |name: &str, kind: Value| added.insert(name.to_owned(), json!({ "type": kind }));
    if declared.gui.behavior == Some(HeadlessBehavior::EmitInOutput) {
        for operation in &declared.gui.operations {
            match operation {
                GuiOperation::BrowserOpen => add("open_url", json!("string")),
                GuiOperation::FileOpen => add("open_path", json!("string")),
                GuiOperation::DesktopNotification => add("notification", json!("object")),
                GuiOperation::AppLaunch => add("open_command", json!("array")),
            };
        }
        add("opened", json!("boolean"));
    }
    if declared.danger != Some(Danger::Safe) {
        add("effect", json!("string"));
    }
    if declared.previews {
        add("would_affect", json!("object"));
    }
    if !declared.steps.is_empty() {
        add("completed_steps", json!("array"));
        add("failed_step", json!(["string", "null"]));
        add("skipped_steps", json!("array"));
    }
    if declared.external {
        add("_source", json!("string"));
        add("_trusted", json!("boolean"));
    }
    let mut schema = command.output_schema.for_output();
    schema = match schema["type"].as_str() {
        Some("array") => return schema,
        Some("null") if !added.is_empty() => json!({ "type": ["object", "null"] }),
        Some("string" | "integer" | "number" | "boolean") => {
            json!({ "type": "object", "properties": { "value": schema }, "required": ["value"] })
        }
        _ if schema.is_object() => schema,
        _ => json!({}),
    };
    for (name, property) in added {
        schema["properties"][name] = property;
    }
    schema
}

/// The variables that back no flag.
pub(super) fn variables(app: &App) -> Vec<(String, &str)> {
    let own = app.env_vars.iter().map(|(name, about)| (name.to_string(), &**about));
    let framework = [
        (app.variable("AUDIT_LOG"), "1, or a path, to log every call as a line of JSON."),
        (
            app.variable("MAX_OUTPUT_BYTES"),
            "The size at which data is cut: 1 MiB, or 400 KiB over MCP.",
        ),
        (app.variable("MAX_STDIN_BYTES"), "The most that is read from stdin: 65536."),
        (app.variable("TRACE_ID"), "An id to repeat in meta.trace_id and the audit log."),
        ("TOOL_TRACE_ID".to_owned(), "The trace id, if the program's own variable is unset."),
    ];
    own.chain(framework).collect()
}
