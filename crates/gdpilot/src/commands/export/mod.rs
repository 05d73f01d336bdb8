//! Exporting a game, and making sure that what comes out works.
//!
//! It runs in the client, whose environment holds the signing keys that the engine reads.

mod presets;
mod receipts;
mod staging;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use gdpilot_engine::{ExportKind, Godot, Job, LoggedError, Supervisor};
use gdpilot_project::Project;
use plainspoken::{Call, Command, Danger, Effect, Warning};
use presets::Preset;
use receipts::Receipts;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use staging::{Artifact, Staging};

use crate::codes::*;
use crate::error::{Error, Result};
use crate::host::{Handlers, forward, project_of};

const SMOKE_FRAMES: u32 = 120;
/// What the engine says at exit of memory that it is about to give back anyway.
const LEAKS: [&str; 3] = ["at exit", "were leaked", "Pages in use exist"];

pub fn commands(_: &mut Handlers) -> Vec<Command> {
    let description = "Check the project, export a preset, and run the result for a moment.";
    vec![
        Command::new("export", description, |call, args| Ok(run(call, args)?))
            .danger(Danger::Mutating)
            .effect(Effect::Created)
            .runs_code()
            .errors(&[
                ALREADY_EXISTS,
                CHECK_FAILED,
                EXPORT_FAILED,
                NOT_UNIQUE,
                SMOKE_FAILED,
                TEMPLATES_MISSING,
                WRITE_FAILED,
            ])
            .external()
            .timeout(Duration::from_secs(3600))
            .steps(&["check", "export", "smoke"])
            .positional("preset")
            .keywords(&["build", "ship", "release", "package", "pck"])
            .example("The only preset, to its own path", "gdpilot export")
            .example(
                "A debug build",
                "gdpilot export Linux --debug-build --output build/game.x86_64",
            ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Export {
    /// Its name in export_presets.cfg. Default: the only one.
    preset: Option<String>,
    /// Default: the preset's path. A .pck needs no template. Over MCP, a path in the project.
    output: Option<String>,
    /// Use the debug template.
    debug_build: Option<bool>,
    /// How long the result runs. Default 120; 0 leaves that out.
    smoke_frames: Option<u32>,
    /// Export even though `check` finds errors, such as in files that the preset leaves out.
    skip_check: Option<bool>,
    /// Also replace files of the same names that gdpilot did not export.
    overwrite: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Exported {
    preset: String,
    platform: String,
    /// The main file.
    path: PathBuf,
    /// All that this call wrote.
    files: Vec<Artifact>,
    smoke: Smoke,
}

#[derive(Serialize, JsonSchema)]
struct Smoke {
    /// Whether the result was started, and ended without an error.
    ran: bool,
    /// Why not.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
}

struct Exporter<'a> {
    call: &'a Call,
    project: Project,
    preset: Preset,
    godot: Godot,
    supervisor: Arc<Supervisor>,
    scratch: &'a Path,
}

fn run(call: &Call, args: Export) -> Result<Exported> {
    let project = project_of(call)?;
    let preset = Preset::find(&project, args.preset.as_deref())?;
    let path = preset.destination(call, &project, args.output.as_deref())?;
    let kind = match args.debug_build {
        _ if path.extension().is_some_and(|ending| ending == "pck") => ExportKind::Pack,
        Some(true) => ExportKind::Debug,
        _ => ExportKind::Release,
    };
    // The check also imports, which the engine's own export does badly on a fresh clone.
    call.step("check", || match forward(call, "check", json!({})) {
        Err(error) if error.is(CHECK_FAILED) && args.skip_check == Some(true) => {
            call.warn(Warning::new("CHECK_SKIPPED", error.message().to_owned()));
            Ok(())
        }
        outcome => Ok(outcome.map(drop)?),
    })?;

    let staging = Staging::beside(&path, Receipts::of(&project)?, args.overwrite == Some(true))?;
    let supervisor = Arc::new(Supervisor::default());
    let scratch = tempfile::tempdir().map_err(Error::io("make a scratch folder"))?;
    let (children, folders) =
        (Arc::clone(&supervisor), [&staging.folder, &scratch].map(|f| f.path().to_owned()));
    call.defer(move || {
        children.end_all();
        folders.iter().for_each(|folder| drop(std::fs::remove_dir_all(folder)));
    });
    let godot = Godot::probe(&supervisor, &crate::engines::locate(call)?)?;
    let exporter = Exporter { call, project, preset, godot, supervisor, scratch: scratch.path() };
    call.step("export", || Ok(exporter.export(kind, &staging)?))?;
    let frames = args.smoke_frames.unwrap_or(SMOKE_FRAMES);
    let reason = call.step("smoke", || Ok(exporter.smoke(kind, &staging.target, frames)?))?;
    call.checkpoint()?;
    let (Preset { name, platform, .. }, smoke) =
        (exporter.preset, Smoke { ran: reason.is_none(), reason });
    Ok(Exported { preset: name, platform, path, files: staging.publish()?, smoke })
}

impl Exporter<'_> {
    fn export(&self, kind: ExportKind, staging: &Staging) -> Result<()> {
        let (root, what) = (self.project.root(), (self.preset.name.as_str(), kind));
        let job =
            Job::export(&self.supervisor, self.scratch, &self.godot, root, what, &staging.target)?;
        let (code, errors) = self.finish(&job, Duration::MAX)?;
        // With only the debug template, or only the other, the engine tries to open no path.
        let lacks_template = |error: &&LoggedError| {
            [
                "No export template found",
                "template not found",
                "Template file not found",
                "Failed to open ''",
            ]
            .iter()
            .any(|words| error.message.contains(words))
        };
        if code == Some(0) && !staging.is_empty() && !errors.iter().any(is_loss) {
            errors.iter().for_each(|e| self.call.warn(Warning::new("EXPORT_ERROR", describe(e))));
            Ok(())
        } else if let Some(error) = errors.iter().find(lacks_template) {
            let fix = crate::engines::templates_fix(&self.godot);
            Err(Error::new(TEMPLATES_MISSING, "The export template for this build is missing.")
                .detail(describe(error))
                .suggest(format!("Run `{fix}`, or name a custom template in the preset.")))
        } else if errors.iter().any(|error| error.message.contains("Invalid export preset name")) {
            let Preset { name, platform, .. } = &self.preset;
            let message = format!("Godot passes over the preset {name:?}, for {platform:?}.");
            Err(Error::new(EXPORT_FAILED, message).suggest(
                "Its own platforms are Linux, Windows Desktop, macOS, Web, Android, iOS and \
                 visionOS. Another needs its plugin.",
            ))
        } else {
            Err(failure(EXPORT_FAILED, "The export failed", &job, code, &errors))
        }
    }

    /// Returns why it could not be run, if it could not.
    fn smoke(&self, kind: ExportKind, target: &Path, frames: u32) -> Result<Option<&'static str>> {
        let has_native_code = self.godot.has_dotnet()
            || self.project.root().join(".godot/extension_list.cfg").exists();
        let engine_can_read = !self.preset.is_encrypted && !has_native_code;
        let (program, pack) = match kind {
            _ if frames == 0 => return Ok(Some("smoke_frames is 0.")),
            _ if self.project.settings()?.main_scene().is_none() => {
                return Ok(Some("The project has no main scene."));
            }
            _ if !self.preset.runs_here() => return Ok(Some("It is for another platform.")),
            _ if target.extension().is_some_and(|ending| ending == "zip") => {
                return Ok(Some("It is in an archive."));
            }
            ExportKind::Pack if engine_can_read => (&*self.godot.path, Some(target)),
            ExportKind::Pack => return Ok(Some("The pack needs its key or its native libraries.")),
            _ => (target, None),
        };
        let is_release = kind == ExportKind::Release;
        // A script's error makes a release build crash or go on in silence. The engine names it.
        if is_release && engine_can_read {
            let apart = target.with_extension("pck");
            let pack = if apart.exists() { &apart } else { target };
            self.try_out(&self.godot.path, Some(pack), frames, false)?;
        }
        self.try_out(program, pack, frames, is_release).map(|()| None)
    }

    fn try_out(
        &self,
        program: &Path,
        pack: Option<&Path>,
        frames: u32,
        is_release: bool,
    ) -> Result<()> {
        let job = Job::smoke(&self.supervisor, self.scratch, program, pack, frames)?;
        let (code, errors) = self.finish(&job, crate::testing::time_limit(frames))?;
        // Some release templates log errors of their own in any game.
        let is_the_games =
            |error: &LoggedError| !is_release || error.place.is_some() || is_loss(error);
        let (errors, others): (Vec<_>, Vec<_>) = errors.into_iter().partition(is_the_games);
        if let Some(first) = others.first() {
            let message = format!("The engine logged errors as it ran, first: {}", describe(first));
            self.call.warn(Warning::new("ENGINE_ERROR", message));
        }
        if code == Some(0) && errors.is_empty() {
            return Ok(());
        }
        Err(failure(SMOKE_FAILED, "The exported game fails", &job, code, &errors).suggest(
            "If it works in the editor, see whether the preset's filters leave out a file.",
        ))
    }

    fn finish(&self, job: &Job, limit: Duration) -> Result<(Option<i32>, Vec<LoggedError>)> {
        let started = Instant::now();
        while started.elapsed() < limit {
            self.call.checkpoint().map_err(|stop| Error(stop).detail(job.process.output()))?;
            if let Some(status) = job.process.wait(Duration::from_millis(100)) {
                let mut errors = job.errors();
                errors.retain(|error| !LEAKS.iter().any(|words| error.message.contains(words)));
                return Ok((status.code(), errors));
            }
        }
        let message = format!("The exported game had not ended after {} seconds.", limit.as_secs());
        Err(Error::new(SMOKE_FAILED, message)
            .detail(job.process.output())
            .suggest("Look for an endless loop, or leave the run out with smoke_frames=0."))
    }
}

/// The engine exits with 0 after leaving out a file that it could not read.
fn is_loss(error: &LoggedError) -> bool {
    ["Failed loading resource", "Can't open file", "Cannot open file"]
        .iter()
        .any(|words| error.message.contains(words))
}

fn describe(error: &LoggedError) -> String {
    let message = error.message.split_whitespace().collect::<Vec<_>>().join(" ");
    error.place.as_ref().map_or(message.clone(), |place| format!("{place}: {message}"))
}

fn failure(
    code: plainspoken::Code,
    what: &str,
    job: &Job,
    exit: Option<i32>,
    errors: &[LoggedError],
) -> Error {
    let cause = match (errors.first(), exit) {
        (Some(error), _) => describe(error),
        (None, Some(0)) => "the engine wrote no file.".to_owned(),
        (None, Some(code)) => format!("its exit code is {code}."),
        (None, None) => "it crashed.".to_owned(),
    };
    let error = Error::new(code, format!("{what}: {cause}"));
    match errors.len() {
        0 => error.detail(job.process.output()),
        _ => error.with_data(json!({ "errors": Vec::from_iter(errors.iter().map(describe)) })),
    }
}
