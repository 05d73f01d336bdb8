//! Whether this machine and project have what gdpilot needs.

use std::env::consts;
use std::fmt::Write;
use std::path::Path;

use gdpilot_engine::{Blender, Godot, Supervisor, Version, VirtualDisplay};
use gdpilot_project::Project;
use plainspoken::{Call, Command, Danger};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::NoArguments;
use crate::codes::DOCTOR_CHECKS_FAILED;
use crate::engines::{self, Needs};
use crate::error::{Error, Result};
use crate::host::{Handlers, StateDir, project_of};

pub(super) const USE_A_COPY: &str = "Make that folder writable, or work on a copy of the project.";
/// Each package manager, and how it installs Xvfb with Mesa's software renderer.
const DISPLAY_PACKAGES: [(&str, &[&str]); 4] = [
    ("apt-get", &["update", "install -y xvfb libgl1 libgl1-mesa-dri libglx-mesa0 libegl1"]),
    ("dnf", &["install -y xorg-x11-server-Xvfb mesa-libGL mesa-dri-drivers"]),
    ("pacman", &["-S --needed --noconfirm xorg-server-xvfb mesa"]),
    ("zypper", &["install -y xorg-x11-server-Xvfb Mesa-libGL1 Mesa-dri"]),
];

pub fn commands(_: &mut Handlers) -> Vec<Command> {
    let description = "Check that the engine, a display and the project are usable, and say how to fix what is not.";
    vec![
        Command::new("doctor", description, |call, NoArguments {}| Ok(doctor(call)?))
            .danger(Danger::Safe)
            .errors(&[DOCTOR_CHECKS_FAILED])
            .keywords(&["diagnose", "setup", "install", "health"])
            .text(text)
            .example("Check the set-up", "gdpilot doctor"),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Report {
    checks: Vec<Check>,
}

#[derive(Default, Serialize, JsonSchema)]
struct Check {
    name: &'static str,
    ok: bool,
    /// Whether most tools work without it.
    optional: bool,
    /// What was found.
    detail: Option<String>,
    version: Option<String>,
    /// The oldest version with which everything works.
    required: Option<String>,
    error: Option<String>,
    /// A command that puts it right, and runs as it stands.
    fix: Option<String>,
    /// What to do where no command can.
    suggestion: Option<String>,
}

impl Check {
    fn found(name: &'static str, detail: impl ToString) -> Self {
        Self { name, ok: true, detail: Some(detail.to_string()), ..Self::default() }
    }

    fn lacking(name: &'static str, error: impl Into<String>) -> Self {
        Self { name, error: Some(error.into()), ..Self::default() }
    }

    fn failed(name: &'static str, error: &Error) -> Self {
        let suggestion = error.0.to_json()["suggestion"].as_str().map(str::to_owned);
        Self { suggestion, ..Self::lacking(name, error.message()) }
    }

    /// Gives a failed check its command, if there is one.
    fn fix(self, command: impl FnOnce() -> Option<String>) -> Self {
        match (!self.ok).then(command).flatten() {
            Some(fix) => Self { fix: Some(fix), suggestion: None, ..self },
            None => self,
        }
    }

    fn suggest(self, advice: &str) -> Self {
        Self { suggestion: Some(advice.into()), ..self }
    }

    fn optional(self) -> Self {
        Self { optional: true, ..self }
    }
}

fn doctor(call: &Call) -> Result<Report> {
    let project = project_of(call).and_then(|project| Ok((Needs::of(&project)?, project)));
    let no_needs = Needs::default();
    let needs = project.as_ref().map_or(&no_needs, |(needs, _)| needs);
    let godot = engines::locate(call).and_then(|path| Godot::probe(&Supervisor::default(), &path));
    let godot = godot.map_err(Error::from);

    let mut checks = vec![engine(call, &godot, needs)];
    if let (Ok(godot), true) = (&godot, needs.templates) {
        checks.push(export_templates(godot).optional());
    }
    checks.extend(needs.dotnet.then(|| dotnet().optional()));
    checks.extend(project.iter().find_map(|(_, project)| blender(project)).map(Check::optional));
    checks.extend(project.iter().find_map(|(_, project)| imports(project)).map(Check::optional));
    // Elsewhere, screenshots use a window.
    checks.extend(cfg!(target_os = "linux").then(|| virtual_display().optional()));
    match &project {
        Ok((_, project)) => checks.extend([
            Check::found("project", project.root().display()),
            state_folder(call, project),
            main_scene(call, project)?.optional(),
        ]),
        Err(error) => checks.push(Check::failed("project", error)),
    }

    let failed = checks.iter().filter(|check| !check.ok && !check.optional);
    let failed: Vec<_> = failed.map(|check| check.name).collect();
    if failed.is_empty() {
        return Ok(Report { checks });
    }
    Err(Error::new(DOCTOR_CHECKS_FAILED, format!("These checks failed: {}.", failed.join(", ")))
        .suggest("Run each failed check's `fix`, or follow its `suggestion`.")
        .with_data(Report { checks }))
}

fn engine(call: &Call, godot: &Result<Godot>, needs: &Needs) -> Check {
    let saved_with = needs.series.map(|(major, minor)| Version::new(major, minor, 0));
    let required = saved_with.unwrap_or(Version::WITH_LOGGER).max(Version::WITH_LOGGER);
    let unfit = |godot: &Godot, cause| {
        Check::lacking("godot", format!("{} {cause}.", godot.path.display()))
            .suggest("Name another editor with --godot or GDPILOT_GODOT.")
    };
    let check = match godot {
        Err(error) => Check::failed("godot", error),
        Ok(godot) if godot.version < required => unfit(godot, format!("is older than {required}")),
        Ok(godot) if needs.dotnet && !godot.has_dotnet() => unfit(godot, "cannot run C#".into()),
        Ok(godot) => Check::found("godot", godot.path.display()),
    };
    // A new editor is only chosen over the present one if it is of the project's own version.
    let would_be_used = godot.is_err() || saved_with == Some(required);
    let helps = would_be_used && call.setting("godot").is_none();
    let install = || own_command(call, "engine install").filter(|_| helps);
    let version = godot.as_ref().ok().map(|godot| godot.version.to_string());
    Check { version, required: Some(required.to_string()), ..check.fix(install) }
}

fn export_templates(godot: &Godot) -> Check {
    let folder = godot.templates();
    if engines::holds_templates(&folder) {
        return Check::found("export_templates", folder.display());
    }
    let is_usual = folder == Godot::usual_templates(&godot.build);
    Check::lacking("export_templates", format!("There are none in {}.", folder.display()))
        .suggest("Get them in that editor, under Editor > Manage Export Templates.")
        .fix(|| is_usual.then(|| engines::templates_fix(godot)))
}

fn dotnet() -> Check {
    match which::which("dotnet") {
        Ok(path) => Check::found("dotnet", path.display()),
        Err(_) => Check::lacking("dotnet", "C# cannot be built: dotnet is not on PATH.")
            .suggest("Install the .NET SDK, version 8 or later.")
            .fix(|| match consts::OS {
                "windows" => Some("winget install Microsoft.DotNet.SDK.8".into()),
                "macos" => Some("brew install --cask dotnet-sdk".into()),
                // Each distribution has its own source and name for it.
                _ => None,
            }),
    }
}

fn blender(project: &Project) -> Option<Check> {
    project.settings().ok().filter(|settings| settings.imports_blend_files())?;
    project.files().iter().find(|file| file.has_extension(&["blend"]))?;
    let Some(path) = Blender::locate(project.root()) else {
        let advice = "Put it on PATH or name it with GDPILOT_BLENDER. Then run `gdpilot stop`.";
        return Some(Check::lacking("blender", ".blend files need Blender.").suggest(advice));
    };
    Some(match Blender::probe(&Supervisor::default(), path) {
        Ok(blender) => Check::found("blender", blender.path.display()),
        Err(error) => Check::failed("blender", &error.into()),
    })
}

fn imports(project: &Project) -> Option<Check> {
    Some(Check::lacking("imports", import_obstacle(project)?).suggest(USE_A_COPY))
}

/// Without its imports and its list of classes, the engine finds faults in sound files.
pub(super) fn import_obstacle(project: &Project) -> Option<String> {
    let own = project.root().join(".godot");
    let folder = if own.exists() { &own } else { project.root() };
    let cause = gdpilot_engine::write_obstacle(folder)?;
    Some(format!("Godot cannot import, since it cannot write in {}: {cause}.", folder.display()))
}

fn virtual_display() -> Check {
    let multiarch = format!("/usr/lib/{}-linux-gnu", consts::ARCH);
    let folders = [&*multiarch, "/usr/lib64", "/usr/lib", "/run/opengl-driver/lib"];
    let has_mesa = folders.iter().any(|dir| Path::new(dir).join("libGLX_mesa.so.0").exists());
    let lack = match VirtualDisplay::find_server() {
        Ok(server) if has_mesa => return Check::found("virtual_display", server.display()),
        Ok(_) => "Mesa's OpenGL",
        Err(_) => "Xvfb",
    };
    let install = || {
        let (manager, steps) =
            DISPLAY_PACKAGES.iter().find(|(name, _)| which::which(name).is_ok())?;
        let sudo = if which::which("sudo").is_ok() { "sudo " } else { "" };
        let steps: Vec<_> = steps.iter().map(|step| format!("{sudo}{manager} {step}")).collect();
        Some(steps.join(" && "))
    };
    Check::lacking("virtual_display", format!("Screenshots need a window: {lack} was not found."))
        .suggest("Install Xvfb and Mesa.")
        .fix(install)
}

fn state_folder(call: &Call, project: &Project) -> Check {
    let state = StateDir::of(project, call.instance_id());
    match state.and_then(|state| state.create().map(|()| state)) {
        Ok(state) => Check::found("state_folder", state.path().display()),
        Err(error) => Check::failed("state_folder", &error),
    }
}

fn main_scene(call: &Call, project: &Project) -> Result<Check> {
    if let Some(scene) = project.settings()?.main_scene() {
        return Ok(Check::found("main_scene", scene));
    }
    let scenes = project.files().into_iter().filter(|file| file.has_extension(&["tscn", "scn"]));
    let likeliest = scenes
        .min_by_key(|scene| (!scene.stem().eq_ignore_ascii_case("main"), scene.parts().count()));
    let set = || {
        let scene = shlex::try_quote(likeliest.as_ref()?.as_str()).ok()?;
        own_command(call, &format!("project set-setting application/run/main_scene {scene}"))
    };
    Ok(Check::lacking("main_scene", "The project has no main scene.")
        .suggest("Make a scene with scene_create first.")
        .fix(set))
}

/// A command line for the same project as this call's.
fn own_command(call: &Call, words: &str) -> Option<String> {
    Some(match call.setting("project") {
        Some(project) => format!("gdpilot {words} --project {}", shlex::try_quote(project).ok()?),
        None => format!("gdpilot {words}"),
    })
}

fn text(data: &Value) -> String {
    let mut text = String::new();
    for check in data["checks"].as_array().into_iter().flatten() {
        let field = |name: &str| check[name].as_str().unwrap_or_default();
        let mark = match (check["ok"] == true, check["optional"] == true) {
            (true, _) => "ok",
            (false, true) => "absent",
            (false, false) => "FAILED",
        };
        let found = [field("detail"), field("version"), field("error")].join(" ");
        let _ = writeln!(text, "{mark:7}{:18}{}", field("name"), found.trim());
        if let Some(suggestion) = check["suggestion"].as_str() {
            let _ = writeln!(text, "{:25}{suggestion}", "");
        }
        if let Some(fix) = check["fix"].as_str() {
            let _ = writeln!(text, "{:25}Fix: {fix}", "");
        }
    }
    text
}
