//! Blender, through which Godot imports `.blend` files.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Error, Godot, Result, Supervisor, Version};

/// Names the program, or with `none` leaves it unused.
pub const BLENDER_VARIABLE: &str = "GDPILOT_BLENDER";
const PATIENCE: Duration = Duration::from_secs(60);
/// Godot accepts any Blender from 3.0, but passes an option that the early ones refuse. It would
/// then mark each file as failed, and not try again.
const PROBE: &str = "import bpy, numpy; \
    bpy.ops.export_scene.gltf.get_rna_type().properties['export_import_convert_lighting_mode']";

/// A program that has shown that it can do Godot's exports.
pub struct Blender {
    pub path: PathBuf,
}

impl Blender {
    /// Finds the program without running it. A wrong name never falls back.
    pub fn locate(project: &Path) -> Option<PathBuf> {
        match named().as_deref() {
            None => which::which("blender").ok(),
            Some("none") => None,
            Some(name) => Some(
                which::which_in(name, env::var_os("PATH"), project).unwrap_or_else(|_| name.into()),
            ),
        }
    }

    pub fn probe(supervisor: &Supervisor, path: PathBuf) -> Result<Self> {
        let mut command = Command::new(&path);
        command.args(["--background", "--factory-startup", "--python-exit-code", "1"]);
        command.args(["--python-expr", PROBE]);
        let cause = match supervisor.spawn(command, false).map(|process| process.wait(PATIENCE)) {
            Ok(Some(status)) if status.success() => return Ok(Self { path }),
            Ok(Some(_)) => "its glTF exporter is too old for Godot, or lacks numpy".into(),
            Ok(None) => "it did not answer".into(),
            Err(error) => error.to_string(),
        };
        Err(Error::UnfitBlender { path, cause })
    }

    /// The one for an editor of ours. Only one that was named is an error if it will not do.
    pub fn choose(supervisor: &Supervisor, godot: &Godot, project: &Path) -> Result<Option<Self>> {
        // An older editor cannot be kept from having Blender listen on a port.
        let path = Self::locate(project).filter(|_| godot.version >= Version::new(4, 5, 0));
        match path.map(|path| Self::probe(supervisor, path)).transpose() {
            Err(_) if named().is_none() => Ok(None),
            outcome => outcome,
        }
    }

    /// The settings that an editor of ours starts with.
    pub(crate) fn overrides(blender: Option<&Self>) -> Value {
        match blender {
            // Its server asks for no secret. With no port, Blender is run once for each file.
            Some(Self { path }) => json!({
                "editor_overrides/filesystem/import/blender/blender_path": path.to_string_lossy(),
                "editor_overrides/filesystem/import/blender/rpc_port": 0,
            }),
            // On meeting a .blend file, it would ask for Blender and import nothing at all.
            None => json!({ "filesystem/import/blender/enabled": false }),
        }
    }
}

fn named() -> Option<String> {
    env::var(BLENDER_VARIABLE).ok().filter(|name| !name.is_empty())
}
