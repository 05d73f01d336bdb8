//! The presets of `export_presets.cfg`, and where an export may go.

use std::fs;
use std::path::{Component, Path, PathBuf};

use gdpilot_project::{Project, ResPath};
use gdpilot_text::{Document, Literal};
use plainspoken::Call;

use crate::codes::{INVALID_PARAMS, INVALID_PATH, NOT_FOUND, NOT_UNIQUE, PARSE_ERROR, PATH_DENIED};
use crate::error::{Error, Result};

const FILE: &str = "res://export_presets.cfg";
/// The least that the engine reads without complaint.
const EXAMPLE: &str = r#"[preset.0]
name="Linux"
platform="Linux"
runnable=true
export_filter="all_resources"
include_filter=""
exclude_filter=""
export_path="build/game.x86_64"
[preset.0.options]
binary_format/architecture="x86_64""#;
/// What the engine's exporters write. A Linux program can also have no ending.
const ENDINGS: [&str; 19] = [
    "",
    "x86_64",
    "x86_32",
    "arm64",
    "arm32",
    "rv64",
    "ppc64",
    "loongarch64",
    "bin",
    "exe",
    "app",
    "dmg",
    "pkg",
    "html",
    "apk",
    "aab",
    "ipa",
    "zip",
    "pck",
];

pub struct Preset {
    pub name: String,
    pub platform: String,
    /// From the project's folder.
    path: Option<String>,
    architecture: String,
    pub is_encrypted: bool,
}

impl Preset {
    /// Without a name, the only one.
    pub fn find(project: &Project, name: Option<&str>) -> Result<Self> {
        let mut all = Self::all(project)?;
        let names: Vec<_> = all.iter().map(|preset| preset.name.clone()).collect();
        let choices = format!("The presets are: {}.", names.join(", "));
        match (name, &names[..]) {
            (_, []) => Err(Error::new(NOT_FOUND, format!("The project has no preset in {FILE}."))
                .suggest(format!(
                    "Add one in the editor, under Project > Export, or write that file:\n{EXAMPLE}"
                ))),
            (None, [_]) => Ok(all.remove(0)),
            (None, _) => {
                Err(Error::new(NOT_UNIQUE, "Say which preset to export.").suggest(choices))
            }
            (Some(name), _) => {
                all.into_iter().find(|preset| preset.name == name).ok_or_else(|| {
                    Error::new(NOT_FOUND, format!("There is no export preset {name:?}."))
                        .suggest_nearest(name, &names, &choices)
                })
            }
        }
    }

    fn all(project: &Project) -> Result<Vec<Self>> {
        let file = ResPath::parse(FILE)?;
        if !project.exists(&file) {
            return Ok(Vec::new());
        }
        let document = Document::parse_config(&project.read(&file)?);
        let document =
            document.map_err(|error| gdpilot_project::Error::Syntax { path: file, error })?;
        if document.has_byte_order_mark() {
            let message = format!("{FILE} starts with a byte-order mark, which Godot refuses.");
            return Err(Error::new(PARSE_ERROR, message).suggest("Save it without one."));
        }
        // Like the engine, it stops at the first number that is missing.
        let presets = (0..).map_while(|number| {
            let get = |part: &str, key| document.get(&format!("preset.{number}{part}"), key);
            let text = |part, key| Some(get(part, key)?.as_str()?.to_owned());
            Some(Self {
                name: text("", "name")?,
                platform: text("", "platform")?,
                path: text("", "export_path").filter(|path| !path.is_empty()),
                architecture: text(".options", "binary_format/architecture")
                    .unwrap_or("x86_64".into()),
                is_encrypted: get("", "encrypt_pck") == Some(Literal::from(true)),
            })
        });
        Ok(presets.collect())
    }

    pub fn runs_here(&self) -> bool {
        let system = match self.platform.as_str() {
            "Linux" | "Linux/X11" => "linux",
            "Windows Desktop" => "windows",
            _ => return false,
        };
        let architecture = std::env::consts::ARCH.replace("aarch64", "arm64");
        system == std::env::consts::OS && self.architecture == architecture
    }

    /// The main file's path. It never replaces one of the project's sources.
    pub fn destination(
        &self,
        call: &Call,
        project: &Project,
        given: Option<&str>,
    ) -> Result<PathBuf> {
        let path = match (given, &self.path) {
            (Some(given), _) if call.is_served() || given.starts_with("res://") => {
                project.ensure_writable(&project.resolve(given)?)?
            }
            (Some(given), _) => call.cwd().join(given),
            (None, Some(path)) if cfg!(unix) && matches!(path.get(1..3), Some(":/" | ":\\")) => {
                let message = format!("{:?} exports to {path}, on a Windows drive.", self.name);
                return Err(Error::new(INVALID_PATH, message)
                    .suggest("Give `output`, or give the preset a path relative to the project."));
            }
            (None, Some(path)) => project.root().join(path.trim_start_matches("res://")),
            (None, None) => {
                return Err(Error::new(
                    INVALID_PARAMS,
                    format!("{:?} has no export path.", self.name),
                )
                .suggest("Give `output`, such as build/game.x86_64."));
            }
        };
        let path = without_dots(&path);
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_folder = path.is_dir() || given.is_some_and(|given| given.ends_with(['/', '\\']));
        if is_folder && ending != "app" {
            return Err(Error::new(INVALID_PATH, format!("{} is a folder.", path.display()))
                .suggest("Name the file too, such as build/game.x86_64."));
        }
        let is_artifact = ENDINGS.contains(&ending.as_str());
        if path.is_file()
            && (!is_artifact || ending.is_empty() && fs::read_to_string(&path).is_ok())
        {
            let message = format!("{} is there, and is no earlier export.", path.display());
            return Err(Error::new(PATH_DENIED, message).suggest("Export to another path."));
        }
        Ok(path)
    }
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        match part {
            Component::ParentDir if !plain.is_symlink() => drop(plain.pop()),
            part => plain.push(part),
        }
        plain
    })
}
