//! The editors that `engine install` has fetched, and which editor a call gets.

mod download;
mod release;

use std::fs;
use std::path::{Path, PathBuf};

pub use download::{OFFICIAL_SERVER, Server};
use gdpilot_engine::Godot;
use gdpilot_project::Project;
use plainspoken::Call;
pub use release::{Release, VERSION_PATTERN, Wanted};

use crate::error::Result;
use crate::host::{StateDir, project_of};

/// What a project asks of its engine.
#[derive(Default)]
pub struct Needs {
    /// The major and minor version that it was last saved with.
    pub series: Option<(u32, u32)>,
    pub dotnet: bool,
    pub templates: bool,
}

impl Needs {
    pub fn of(project: &Project) -> Result<Self> {
        let features = project.settings()?.get("application/config/features");
        let features = features.as_ref().and_then(|list| list.as_list()).unwrap_or_default();
        let mut names = features.iter().filter_map(|feature| feature.as_str());
        Ok(Self {
            dotnet: names.clone().any(|name| name == "C#"),
            series: names.find_map(|name| {
                let (major, minor) = name.split_once('.')?;
                Some((major.parse().ok()?, minor.parse().ok()?))
            }),
            templates: project.root().join("export_presets.cfg").is_file(),
        })
    }

    fn are_met_by(&self, release: &Release) -> bool {
        self.series == Some(release.series()) && (release.dotnet || !self.dotnet)
    }
}

/// For a command that also works outside a project. One that the caller names must be there.
pub fn project_if_any(call: &Call) -> Result<Option<Project>> {
    match project_of(call) {
        Err(_) if call.setting("project").is_none() => Ok(None),
        project => project.map(Some),
    }
}

/// The editor that the caller names, else ours for the project's version, else the machine's own,
/// else our newest.
pub fn locate(call: &Call) -> gdpilot_engine::Result<PathBuf> {
    let named = call.setting("godot");
    let ours = if named.is_none() { installed() } else { Vec::new() };
    let editor = |release: &Release| Godot::unpacked_in(&folder_of(release).ok()?);
    let project = (!ours.is_empty()).then(|| project_of(call).ok()).flatten();
    let needs = project.and_then(|project| Needs::of(&project).ok()).unwrap_or_default();
    match ours.iter().rev().filter(|release| needs.are_met_by(release)).find_map(editor) {
        Some(fitting) => Ok(fitting),
        None => Godot::locate(named, call.cwd())
            .or_else(|error| ours.iter().rev().find_map(editor).ok_or(error)),
    }
}

/// Where a release's editor is unpacked.
pub fn folder_of(release: &Release) -> Result<PathBuf> {
    Ok(folder()?.join(release.build()))
}

/// The command that gets this editor's export templates.
pub fn templates_fix(godot: &Godot) -> String {
    let version = Release::of_build(&godot.build).map_or(godot.version.to_string(), |r| r.tag());
    format!("gdpilot engine install {version} --parts templates --dotnet={}", godot.has_dotnet())
}

fn folder() -> Result<PathBuf> {
    Ok(StateDir::shared()?.join("engines"))
}

/// Oldest first.
fn installed() -> Vec<Release> {
    let entries = folder().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let mut releases: Vec<_> =
        entries.filter_map(|entry| Release::of_build(entry.file_name().to_str()?)).collect();
    releases.sort();
    releases
}

/// Whether a whole archive of export templates was unpacked here.
pub fn holds_templates(folder: &Path) -> bool {
    folder.join("version.txt").is_file()
}
