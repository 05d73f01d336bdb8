//! Tools that a project defines for itself, in GDScript.

mod declaration;
mod running;

use std::collections::HashMap;

use gdpilot_project::{Project, ResPath, Severity};
use plainspoken::{Call, Command, Danger, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::NoArguments;
use crate::error::Result;
use crate::host::{Handlers, Session, forward, project_of};
use declaration::{Declaration, scripts};

const COMPILE: &str = "extensions_compile";

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    host.add(running::EDIT, true, running::run);
    host.add(running::ACT, false, running::run);
    let readers = [host.tool(running::READ, "", running::run), host.tool(COMPILE, "", compile)];
    host.note_readers(&readers.map(|command| command.danger(Danger::Safe)));
    let description = "List the tools that the project defines in gdpilot_tools/, and say what is wrong with any that are broken.";
    vec![
        Command::new("extensions_refresh", description, |call, NoArguments {}| Ok(refresh(call)?))
            .danger(Danger::Safe)
            .idempotent()
            .external()
            .keywords(&["custom", "own", "user-defined", "plugin", "reload", "commands"])
            .example("After writing one", "gdpilot extensions refresh"),
    ]
}

/// Reads a folder or two and runs nothing, since it is asked whenever tools are listed.
pub fn find(scope: &Scope) -> Vec<plainspoken::Result<Command>> {
    let project = scope
        .setting("project")
        .map_or_else(|| Project::find(scope.cwd()), |folder| Project::open(folder.as_ref()));
    project.map_or_else(
        |_| Vec::new(),
        |project| declared(&project).into_iter().map(|(_, command)| command).collect(),
    )
}

/// The project's tools by name, for a batch, whose steps all run in the host.
pub struct Steps(HashMap<String, (ResPath, Declaration)>);

impl Steps {
    pub fn of(call: &Call) -> Result<Self> {
        let project = project_of(call)?;
        let mut tools = HashMap::new();
        for (script, outcome) in checked(call, &project) {
            if let Ok((name, _)) = outcome {
                tools.extend(Declaration::read(&project, &script)?.map(|it| (name, (script, it))));
            }
        }
        Ok(Self(tools))
    }

    /// The host's handler for a call, and what to give it.
    pub fn handler<'t>(&self, tool: &'t str, args: Value) -> Result<(&'t str, Value)> {
        let Some((script, declaration)) = self.0.get(tool) else { return Ok((tool, args)) };
        let run = declaration.as_step(script.clone(), args)?;
        Ok((run.handler(), serde_json::to_value(run)?))
    }
}

/// Each script with its tool's name and whether that only reads, or with why it is left out.
fn checked(call: &Call, project: &Project) -> Vec<(ResPath, plainspoken::Result<(String, bool)>)> {
    let (scripts, found): (Vec<_>, Vec<_>) = declared(project).into_iter().unzip();
    if found.is_empty() {
        return Vec::new();
    }
    let facts = |command: &plainspoken::Result<Command>| {
        command.as_ref().map(|it| (it.name().to_owned(), it.is_read_only())).unwrap_or_default()
    };
    let facts: Vec<_> = found.iter().map(facts).collect();
    let outcomes = call.check_extensions(found).into_iter().zip(facts);
    scripts.into_iter().zip(outcomes.map(|(outcome, facts)| outcome.map(|()| facts))).collect()
}

fn declared(project: &Project) -> Vec<(ResPath, plainspoken::Result<Command>)> {
    let commands = scripts(project).into_iter().filter_map(|script| {
        let command = Declaration::read(project, &script)
            .transpose()?
            .and_then(|found| found.into_command(script.clone()));
        Some((script, command.map_err(Into::into)))
    });
    commands.collect()
}

#[derive(Serialize, JsonSchema)]
struct Refreshed {
    /// Always true: tools are read anew whenever they are listed or called.
    refreshed: bool,
    commands: Vec<Tool>,
    /// Each is left out, or fails when it is called. The others are not affected.
    broken: Vec<Broken>,
}

#[derive(Serialize, JsonSchema)]
struct Tool {
    name: String,
    script: ResPath,
    read_only: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Broken {
    script: ResPath,
    message: String,
}

fn refresh(call: &Call) -> Result<Refreshed> {
    let (mut commands, mut broken) = (Vec::new(), Vec::new());
    for (script, outcome) in checked(call, &project_of(call)?) {
        match outcome {
            Ok((name, read_only)) => commands.push(Tool { name, script, read_only }),
            Err(error) => broken.push(Broken { script, message: error.message().to_owned() }),
        }
    }
    if !commands.is_empty() {
        let scripts: Vec<_> = commands.iter().map(|tool| &tool.script).collect();
        broken.extend(serde_json::from_value::<Vec<Broken>>(forward(
            call,
            COMPILE,
            json!(scripts),
        )?)?);
        commands.retain(|tool| broken.iter().all(|broken| broken.script != tool.script));
    }
    Ok(Refreshed { refreshed: true, commands, broken })
}

fn compile(session: &mut Session, scripts: Vec<ResPath>) -> Result<Vec<Broken>> {
    let errors = session
        .workspace()?
        .verdicts(&scripts)?
        .into_iter()
        .filter(|found| found.severity == Severity::Error);
    let broken = errors.map(|found| Broken {
        message: format!("{}:{}: {}", found.file, found.line.unwrap_or(1), found.message),
        script: found.file,
    });
    Ok(broken.collect())
}
