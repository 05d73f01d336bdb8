//! What a user's tool says of itself, and the command that this makes.

use std::time::Duration;

use gdpilot_project::{ClassDoc, MemberKind, Project, ResPath, dictionary_constant};
use gdpilot_text::Literal;
use plainspoken::codes::REGISTRATION_ERROR;
use plainspoken::{Command, Danger, Effect, GuiOperation, HeadlessBehavior};
use serde::Deserialize;
use serde_json::{Value, json};

use super::running::{self, Run};
use crate::codes::{COMPILATION_FAILED, EXECUTE_FAILED, INVALID_PARAMS, SCENE, WRITING};
use crate::error::{Error, Result};

const FOLDER: &str = "gdpilot_tools";
const CONSTANT: &str = "GDPILOT_TOOL";
const FORMAT_VERSION: u32 = 1;
const OPERATIONS: [GuiOperation; 4] = [
    GuiOperation::BrowserOpen,
    GuiOperation::FileOpen,
    GuiOperation::DesktopNotification,
    GuiOperation::AppLaunch,
];

/// The scripts in the project's own tools folder, then in those of add-ons that are not disabled.
pub fn scripts(project: &Project) -> Vec<ResPath> {
    let children = |folder: &ResPath| {
        let entries = project.os_path(folder).read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<_> =
            entries.filter_map(|entry| project.res_path(&entry.path())).collect();
        paths.sort();
        paths
    };
    let is_enabled = |addon: &ResPath| {
        let Some(manifest) = addon.join("plugin.cfg").ok().filter(|file| project.exists(file))
        else {
            return true;
        };
        let enabled =
            project.settings().ok().and_then(|settings| settings.get("editor_plugins/enabled"));
        enabled
            .iter()
            .filter_map(Literal::as_list)
            .flatten()
            .any(|entry| entry.as_str() == Some(manifest.as_str()))
    };
    let addons = ResPath::parse("addons").map(|folder| children(&folder)).unwrap_or_default();
    let owners = [ResPath::root()].into_iter().chain(addons);
    let folders = owners.filter_map(|owner| {
        owner.join(FOLDER).ok().filter(|folder| project.exists(folder) && is_enabled(&owner))
    });
    folders
        .flat_map(|folder| children(&folder))
        .filter(|file| file.has_extension(&["gd"]))
        .collect()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    version: Option<u32>,
    name: String,
    description: String,
    input_schema: Option<Value>,
    #[serde(default)]
    read_only: bool,
    #[serde(default)]
    destructive: bool,
    #[serde(default)]
    idempotent: bool,
    /// Whether `run` also takes a scene's root.
    #[serde(default)]
    scene: bool,
    /// Whether it changes nothing but that scene, so that it can be previewed and taken back.
    #[serde(default)]
    scene_only: bool,
    group: Option<String>,
    #[serde(default)]
    keywords: Vec<String>,
    timeout_seconds: Option<u32>,
    #[serde(default)]
    gui_operations: Vec<String>,
    headless_behavior: Option<Behavior>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Behavior {
    EmitInOutput,
    Skip,
    Error,
}

fn misdeclared(script: &ResPath, message: impl Into<String>) -> Error {
    Error::new(REGISTRATION_ERROR, message).at(script.as_str())
}

impl Declaration {
    /// `None` for a script that declares no tool, such as one that others share.
    pub fn read(project: &Project, script: &ResPath) -> Result<Option<Self>> {
        let text = project.read(script)?;
        let Some(constant) = dictionary_constant(&text, CONSTANT) else { return Ok(None) };
        let constant = constant.map_err(|(line, why)| {
            Error::new(REGISTRATION_ERROR, why).at(format!("{script}:{line}"))
        })?;
        if constant["version"].as_u64().is_some_and(|version| version > FORMAT_VERSION.into()) {
            return Err(misdeclared(script, "It is written for a newer gdpilot."));
        }
        let found: Self = serde_json::from_value(constant)
            .map_err(|cause| misdeclared(script, format!("{CONSTANT}: {cause}.")))?;
        let members = ClassDoc::of_script(&text).members;
        let run = members
            .iter()
            .find(|(kind, member)| *kind == MemberKind::Methods && member.name == "run");
        let wanted = if found.scene { "run(args, root)" } else { "run(args)" };
        let problem = match () {
            () if found.version == Some(0) => "Versions start at 1.".into(),
            () if !text
                .lines()
                .any(|line| line.trim_start_matches('\u{feff}').starts_with("@tool")) =>
            {
                "It must start with @tool.".into()
            }
            () if run.and_then(|(_, run)| run.args.as_ref()).map(Vec::len)
                != Some(1 + usize::from(found.scene)) =>
            {
                format!("It must have `func {wanted}`.")
            }
            () if found.read_only && found.destructive => {
                "It cannot be both read_only and destructive.".into()
            }
            () if found.scene_only && (!found.scene || !found.gui_operations.is_empty()) => {
                "scene_only needs `scene`, and rules out gui_operations.".into()
            }
            () => return Ok(Some(found)),
        };
        Err(misdeclared(script, problem))
    }

    fn run(&self, script: ResPath, args: Value) -> Run {
        let Self { scene: takes_scene, read_only, scene_only, .. } = *self;
        Run { script, takes_scene, read_only, scene_only, args }
    }

    /// A batch promises all or nothing, which only holds of what is written through the workspace.
    pub fn as_step(&self, script: ResPath, args: Value) -> Result<Run> {
        if (self.read_only || self.scene_only) && self.gui_operations.is_empty() {
            return Ok(self.run(script, args));
        }
        Err(Error::new(INVALID_PARAMS, "What this tool does could not be taken back.").suggest(
            "Call it by itself. A step is declared read_only or scene_only, and has no gui_operations.",
        ))
    }

    pub fn into_command(self, script: ResPath) -> Result<Command> {
        let run = self.run(script.clone(), Value::Null);
        let operation = |name: &String| {
            OPERATIONS.into_iter().find(|known| known.name() == name).ok_or_else(|| {
                misdeclared(
                    &script,
                    format!(
                        "{name:?} is none of {}.",
                        OPERATIONS.map(GuiOperation::name).join(", ")
                    ),
                )
            })
        };
        let operations: Vec<_> =
            self.gui_operations.iter().map(operation).collect::<Result<_>>()?;
        let mut schema = self.input_schema.unwrap_or_else(|| json!({ "type": "object" }));
        if !schema.is_object() || !matches!(schema["properties"], Value::Null | Value::Object(_)) {
            return Err(misdeclared(&script, "input_schema must be a JSON Schema for an object."));
        }
        if self.scene {
            schema["properties"]["scene"] = json!({ "type": "string" });
        }
        let handler = move |call: &_, args| Ok(running::call(call, Run { args, ..run.clone() })?);
        let keywords: Vec<_> = self.keywords.iter().map(String::as_str).collect();
        let mut command = Command::from_schema(self.name, self.description, schema, handler)
            .errors(&[SCENE, WRITING, &[COMPILATION_FAILED, EXECUTE_FAILED]].concat())
            .external()
            .keywords(&keywords)
            .gui_operations(&operations);
        command = match (self.read_only, self.destructive) {
            (true, _) => command.danger(Danger::Safe),
            (_, true) => command.danger(Danger::Destructive).effect(Effect::Updated).runs_code(),
            _ => command.danger(Danger::Mutating).effect(Effect::Updated).runs_code(),
        };
        command = match self.group {
            Some(group) => command.group(group),
            None => command.group("extensions").listed(),
        };
        if self.scene_only && !self.read_only {
            command = command.previews();
        }
        if self.idempotent {
            command = command.idempotent();
        }
        if let Some(seconds) = self.timeout_seconds {
            command = command.timeout(Duration::from_secs(seconds.max(1).into()));
        }
        Ok(match self.headless_behavior {
            Some(Behavior::EmitInOutput) => {
                command.headless_behavior(HeadlessBehavior::EmitInOutput)
            }
            Some(Behavior::Skip) => command.headless_behavior(HeadlessBehavior::Skip),
            Some(Behavior::Error) => command.headless_behavior(HeadlessBehavior::Error),
            None => command,
        })
    }
}
