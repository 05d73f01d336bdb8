//! The add-on, for an editor that a person starts themselves.

use gdpilot_engine::Resident;
use gdpilot_project::{Edit, Project, ResPath, Step, Transaction, touched};
use gdpilot_text::{Document, Literal};
use plainspoken::{Call, Command, Danger, Effect};
use schemars::JsonSchema;
use serde::Serialize;

use super::NoArguments;
use crate::codes::WRITING;
use crate::error::Result;
use crate::host::{self, Handlers};

const ADDON: &str = "res://addons/gdpilot";
const MANIFEST: &str = "res://addons/gdpilot/plugin.cfg";

pub fn commands(_: &mut Handlers) -> Vec<Command> {
    let addon = |name, description, change: fn(&Project) -> Result<Vec<Step>>| {
        Command::new(name, description, move |call, NoArguments {}| Ok(apply(call, change)?))
            .danger(Danger::Mutating)
            .effect(Effect::Updated)
            .idempotent()
            .previews()
            .errors(WRITING)
            .keywords(&["plugin", "dock"])
    };
    vec![
        addon(
            "addon_install",
            "Add or update the add-on with which tools work in an editor that a person starts.",
            installation,
        )
        .example("Once per project", "gdpilot addon install"),
        addon("addon_remove", "Take the add-on out of the project.", removal)
            .example("Leave nothing behind", "gdpilot addon remove"),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Changed {
    files: Vec<ResPath>,
}

/// Needs no host, since the add-on that is being replaced may be one that no host can talk to.
fn apply(call: &Call, change: fn(&Project) -> Result<Vec<Step>>) -> Result<Changed> {
    let project = host::project_of(call)?;
    project.settings()?;
    let start = if call.dry_run() { Transaction::dry_run } else { Transaction::unrecorded };
    let mut transaction = start(&project);
    transaction.perform(change(&project)?)?;
    let steps = transaction.commit(None);
    let files: Vec<_> = touched(&steps).into_iter().cloned().collect();
    let effect = steps.iter().find_map(|step| match step {
        Step::Write { path, before: None, .. } if path.as_str() == MANIFEST => {
            Some(Effect::Created)
        }
        Step::Write { path, after: None, .. } if path.as_str() == MANIFEST => Some(Effect::Deleted),
        _ => None,
    });
    call.set_effect(effect.unwrap_or(if steps.is_empty() {
        Effect::Noop
    } else {
        Effect::Updated
    }));
    if call.dry_run() {
        call.would_affect("The add-on's files, and the list of enabled plugins.", &files);
    } else if !steps.is_empty() {
        let message = "An editor that has the project open must be restarted.";
        call.warn(plainspoken::Warning::new("EDITOR_NEEDS_RESTART", message));
    }
    Ok(Changed { files })
}

fn installation(project: &Project) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    for (name, text) in Resident::addon() {
        let path = ResPath::parse(ADDON)?.join(name)?;
        steps
            .push(Edit { before: project.read_if_present(&path)?, path, after: Some(text) }.into());
    }
    steps.push(enabling(project, true)?);
    Ok(steps)
}

/// Files that are not the add-on's own stay, and so do their folders.
fn removal(project: &Project) -> Result<Vec<Step>> {
    let (folder, mut steps) = (ResPath::parse(ADDON)?, vec![enabling(project, false)?]);
    for (name, _) in Resident::addon() {
        let file = folder.join(name)?;
        for path in [file.sidecar("uid"), file].iter().filter(|path| project.exists(path)) {
            steps.extend(project.removal(path)?);
        }
    }
    if project.exists(&folder) {
        steps.extend([folder.clone(), folder.parent()].map(Step::RemoveFolder));
    }
    Ok(steps)
}

fn enabling(project: &Project, is_enabled: bool) -> Result<Step> {
    const SECTION: &str = "editor_plugins";
    let path = ResPath::project_file();
    let before = project.read(&path)?;
    let mut file: Document = project.settings()?.document().clone();
    let mut plugins = match file.get(SECTION, "enabled") {
        Some(Literal::Call { args: items, .. } | Literal::Array(items)) => items,
        _ => Vec::new(),
    };
    if plugins.contains(&MANIFEST.into()) != is_enabled {
        plugins.retain(|plugin| plugin.as_str() != Some(MANIFEST));
        plugins.extend(is_enabled.then(|| MANIFEST.into()));
        match plugins.is_empty() {
            true => _ = file.remove(SECTION, "enabled"),
            false => file.set(SECTION, "enabled", Literal::call("PackedStringArray", plugins)),
        }
    }
    Ok(Edit { path, before: Some(before), after: Some(file.to_string()) }.into())
}
