//! Running one of the project's own main-loop scripts, such as a test framework's, with no bridge.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use crate::{Error, Godot, Process, Result, Supervisor, VirtualDisplay, platform};

const LOG: &str = "engine.log";
const MAX_LOG_BYTES: u64 = 64 << 20;

pub struct ScriptLaunch<'a> {
    pub godot: &'a Godot,
    pub project: &'a Path,
    /// Holds the log and `user://`, and is removed with the run.
    pub scratch: TempDir,
    pub cache: &'a Path,
    /// The size of its window on a virtual display. Without one it is headless.
    pub window: Option<[u32; 2]>,
}

/// Dropping it ends the process and its display.
pub struct ScriptRun {
    pub process: Arc<Process>,
    _display: Option<VirtualDisplay>,
    scratch: TempDir,
}

impl ScriptLaunch<'_> {
    pub fn start(
        self,
        supervisor: &Supervisor,
        script: &str,
        args: &[String],
    ) -> Result<ScriptRun> {
        let folder = self.scratch.path();
        let mut command = Command::new(&self.godot.path);
        crate::arguments::name_project(&mut command, self.project);
        command.args(["--no-header", "--audio-driver", "Dummy"]);
        platform::redirect_user_dirs(&mut command, &folder.join("user"), self.cache);
        let start_display = |size| VirtualDisplay::start(supervisor, folder, size);
        let display = self.window.map(start_display).transpose()?;
        match &display {
            Some(display) => display.admit(command.args(["--windowed", "--position", "0,0"])),
            None => drop(command.arg("--headless")),
        }
        command.args(["--script", script]).args(args);
        // Not `--log-file`: gdUnit4 finds script errors by reading the engine's usual log.
        let log = fs::File::create(folder.join(LOG)).map_err(Error::io("make a log"))?;
        let process =
            supervisor.spawn_logged(command, false, log).map_err(Error::io("start Godot"))?;
        display.iter().for_each(|display| display.take_along(&process));
        Ok(ScriptRun { process, _display: display, scratch: self.scratch })
    }
}

impl ScriptRun {
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// How many bytes it has printed so far.
    pub fn printed(&self) -> u64 {
        self.scratch().join(LOG).metadata().map_or(0, |log| log.len())
    }

    /// All that it has printed, or after a flood only the end.
    pub fn log(&self) -> String {
        // This also waits for the last of the output.
        let tail = self.process.output();
        match (self.printed() <= MAX_LOG_BYTES).then(|| fs::read(self.scratch().join(LOG))) {
            Some(Ok(bytes)) => String::from_utf8_lossy(&bytes).into_owned(),
            _ => tail,
        }
    }
}
