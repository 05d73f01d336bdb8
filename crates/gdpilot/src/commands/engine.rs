//! Getting Godot itself. Nothing else in gdpilot downloads anything.

use std::env::{self, consts};
use std::path::{Path, PathBuf};
use std::time::Duration;

use gdpilot_engine::{Godot, Supervisor, Version};
use plainspoken::{Call, Command, Danger, Effect, Warning};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::codes::{CHECKSUM_MISMATCH, DOWNLOAD_FAILED, UNSUPPORTED, WRITE_FAILED};
use crate::engines::{self, Needs, OFFICIAL_SERVER, Release, Server, VERSION_PATTERN, Wanted};
use crate::error::{Error, Result};
use crate::host::{Handlers, StateDir, project_of};

/// For when neither the caller nor a project names one: the series that the tests run on.
const DEFAULT_SERIES: (u32, u32) = (4, 6);

pub fn commands(_: &mut Handlers) -> Vec<Command> {
    let description =
        "Download the official Godot editor and export templates that the project needs.";
    vec![
        Command::new("engine_install", description, |call, args| Ok(install(call, args)?))
            .danger(Danger::Mutating)
            .effect(Effect::Created)
            .idempotent()
            .previews()
            .uses_network()
            .cli_only()
            .timeout(Duration::from_secs(2 * 3600))
            .positional("release")
            .errors(&[DOWNLOAD_FAILED, CHECKSUM_MISMATCH, WRITE_FAILED])
            .example("Get what this project needs", "gdpilot engine install")
            .example("Get one editor", "gdpilot engine install 4.6.3 --parts editor"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Install {
    /// Such as 4.6.3 or 4.6-rc1; 4.6 means its newest patch. By default, the project's version.
    #[schemars(regex(pattern = *VERSION_PATTERN))]
    release: Option<String>,
    /// By default the editor, with the export templates if the project has export presets.
    parts: Option<Parts>,
    /// Whether to get the .NET build. By default, if the project uses C#.
    dotnet: Option<bool>,
    /// A server laid out like the official one. Variable: GDPILOT_MIRROR.
    mirror: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Parts {
    Editor,
    Templates,
    All,
}

#[derive(Serialize, JsonSchema)]
struct Installed {
    /// The release, such as `4.6.3.stable.mono`.
    build: String,
    /// The executable, if it was asked for and is there.
    editor: Option<PathBuf>,
    /// The folder of export templates, if they were asked for.
    templates: Option<PathBuf>,
    /// The archives that were not on this machine yet.
    downloads: Vec<String>,
}

fn install(call: &Call, args: Install) -> Result<Installed> {
    let project = engines::project_if_any(call)?;
    let needs = project.as_ref().map(Needs::of).transpose()?.unwrap_or_default();
    let wanted = wanted(&args, &needs)?;
    let parts = args.parts.unwrap_or(if needs.templates { Parts::All } else { Parts::Editor });
    let present = Installed::look(&wanted.release, parts)?;
    if present.downloads.is_empty() && !wanted.or_later_patch {
        call.set_effect(Effect::Noop);
        return Ok(present);
    }

    let mirror = args.mirror.or_else(|| env::var("GDPILOT_MIRROR").ok());
    let mirror = mirror.filter(|address| !address.is_empty());
    let server = Server::new(call, mirror.as_deref().unwrap_or(OFFICIAL_SERVER));
    let offer = server.find(wanted)?;
    let release = offer.release;
    let mut installed = Installed::look(&release, parts)?;
    installed.downloads.iter().try_for_each(|file| offer.checksum_of(file).map(drop))?;
    if installed.downloads.is_empty() {
        call.set_effect(Effect::Noop);
    }
    if call.dry_run() {
        return Ok(installed);
    }
    for file in &installed.downloads {
        if *file == release.templates_file() {
            let target = Godot::usual_templates(&release.build());
            server.install(&offer, file, &target, |unpacked| templates_in(unpacked, file))?;
        } else {
            let target = engines::folder_of(&release)?;
            server.install(&offer, file, &target, |unpacked| try_editor(unpacked, file))?;
            installed.editor = Godot::unpacked_in(&target);
            advise(call, &release, installed.editor.as_deref());
        }
    }
    Ok(installed)
}

fn wanted(args: &Install, needs: &Needs) -> Result<Wanted> {
    let (major, minor) = needs.series.unwrap_or(DEFAULT_SERIES);
    let text = args.release.clone().unwrap_or_else(|| format!("{major}.{minor}"));
    let wanted = Wanted::parse(&text, args.dotnet.unwrap_or(needs.dotnet));
    let wanted = wanted.ok_or_else(|| {
        plainspoken::Error::invalid("release", format!("{text} is not a Godot version."))
    })?;
    if wanted.release.version < Version::OLDEST {
        let message = format!("gdpilot cannot drive Godot {text}.");
        return Err(Error::new(UNSUPPORTED, message)
            .suggest(format!("Name version {} or later.", Version::WITH_LOGGER)));
    }
    Ok(wanted)
}

impl Installed {
    /// What is here of a release, and what is missing.
    fn look(release: &Release, parts: Parts) -> Result<Self> {
        let (mut editor, mut downloads) = (None, Vec::new());
        if parts != Parts::Templates {
            editor = Godot::unpacked_in(&engines::folder_of(release)?);
            let file = release.editor_file(consts::OS, consts::ARCH).ok_or_else(|| {
                let system = format!("{} on {}", consts::OS, consts::ARCH);
                Error::new(UNSUPPORTED, format!("Godot has no official editor for {system}."))
                    .suggest("Build one, and name it with --godot or GDPILOT_GODOT.")
            })?;
            downloads.extend(editor.is_none().then_some(file));
        }
        let templates = (parts != Parts::Editor).then(|| Godot::usual_templates(&release.build()));
        if templates.as_deref().is_some_and(|folder| !engines::holds_templates(folder)) {
            downloads.push(release.templates_file());
        }
        Ok(Self { build: release.build(), editor, templates, downloads })
    }
}

/// An editor that does not start here would hide one that does.
fn try_editor(unpacked: &Path, file: &str) -> Result<PathBuf> {
    let editor = Godot::unpacked_in(unpacked).ok_or_else(|| lacks(file, "editor"))?;
    Godot::probe(&Supervisor::default(), &editor).map_err(|cause| {
        Error::from(cause)
            .at(format!("The editor in {file} does not run on this machine"))
            .suggest("Install Godot with the system's package manager. Nothing was kept.")
    })?;
    Ok(unpacked.to_owned())
}

fn templates_in(unpacked: &Path, file: &str) -> Result<PathBuf> {
    let folder = Some(unpacked.join("templates"));
    folder.filter(|it| engines::holds_templates(it)).ok_or_else(|| lacks(file, "export templates"))
}

fn lacks(file: &str, what: &str) -> Error {
    Error::new(DOWNLOAD_FAILED, format!("{file} holds no {what}.")).suggest("Use another server.")
}

/// Says what stands between the new editor and its use.
fn advise(call: &Call, release: &Release, editor: Option<&Path>) {
    if release.version < Version::WITH_LOGGER {
        let message = format!("Most tools need Godot {} or later.", Version::WITH_LOGGER);
        call.warn(Warning::new("ENGINE_OLD", message));
    }
    let host = project_of(call).and_then(|project| StateDir::of(&project, call.instance_id()));
    let obstacle = match engines::locate(call) {
        Ok(chosen) if Some(&*chosen) != editor => format!(
            "Calls from here use {}. Name the new editor with --godot or GDPILOT_GODOT.",
            chosen.display()
        ),
        _ if host.is_ok_and(|host| host.address().exists()) => {
            "The project's host keeps its present editor until `gdpilot stop`.".into()
        }
        _ => return,
    };
    call.warn(Warning::new("ENGINE_NOT_IN_USE", obstacle));
}
