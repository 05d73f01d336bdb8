//! The host: one background process per project, which owns the editor and the games.

mod caller;
mod client;
mod handlers;
mod preview;
mod protocol;
mod server;
mod session;
mod state_dir;

use std::path::Path;
use std::sync::Arc;

pub use caller::Caller;
pub use client::{ask_if_running, forward, forward_with_desk, project_of, stop, warm_up};
use gdpilot_engine::{Engine, Godot, Launch, Role, Supervisor};
use gdpilot_project::Project;
pub use handlers::{Edited, Handlers, Reach};
use parking_lot::{FairMutex, Mutex};
pub use protocol::Desk;
pub use server::serve;
pub use session::Session;
pub use state_dir::StateDir;

use crate::error::Result;
use crate::game::Games;
use crate::workspace::{EditorStatus, Workspace};

/// Followed by a project's folder, this argument makes the program that project's host.
pub const SERVE_ARGUMENT: &str = "--be-host-of";

pub struct Host {
    pub launcher: Arc<Launcher>,
    /// Fair, so that writes run in the order of their arrival.
    workspace: FairMutex<Option<Workspace>>,
    /// Apart from the workspace, so that `status` never waits.
    pub editor_status: EditorStatus,
    pub games: Games,
    pub handlers: Handlers,
}

impl Host {
    /// Looks after a person's editor, unless a call is at work in it.
    fn tend_editor(&self) {
        if let Some(workspace) = self.workspace.try_lock().as_deref_mut().and_then(Option::as_mut) {
            workspace.tend();
        }
    }
}

/// Starts engines on the project.
pub struct Launcher {
    pub project: Project,
    pub state: StateDir,
    pub supervisor: Supervisor,
    godot: Mutex<Option<Godot>>,
}

impl Launcher {
    /// The engine that the caller names, else the one in use, else the one that the caller found.
    pub fn godot(&self, caller: &Caller) -> Result<Godot> {
        let mut current = self.godot.lock();
        let path: &Path = match (&*current, &caller.godot) {
            (Some(godot), Some(path)) if caller.godot_is_named && *path != godot.path => path,
            (Some(godot), _) => return Ok(godot.clone()),
            (None, Some(path)) => path,
            (None, None) => return Err(gdpilot_engine::Error::NotInstalled.into()),
        };
        Ok(current.insert(Godot::probe(&self.supervisor, path)?).clone())
    }

    /// From now on this is the engine in use, if it is one.
    pub fn prefer_godot(&self, path: &Path) {
        if let Ok(godot) = Godot::probe(&self.supervisor, path) {
            *self.godot.lock() = Some(godot);
        }
    }

    pub fn launch(
        &self,
        godot: &Godot,
        role: Role,
        deadline: std::time::Instant,
    ) -> Result<Engine> {
        Ok(self.with_launch(godot, role, |launch| launch.start(&self.supervisor, deadline))?)
    }

    pub fn launch_resident(
        &self,
        godot: &Godot,
        role: Role,
        deadline: std::time::Instant,
    ) -> Result<(Engine, gdpilot_engine::Fittings)> {
        let start = |launch: Launch| launch.start_resident(&self.supervisor, deadline);
        Ok(self.with_launch(godot, role, start)?)
    }

    fn with_launch<T>(&self, godot: &Godot, role: Role, start: impl FnOnce(Launch) -> T) -> T {
        let (scratch, cache) = (self.state.scratch(), self.state.engine_cache());
        start(Launch {
            godot,
            project: self.project.root(),
            scratch: &scratch,
            cache: &cache,
            role,
        })
    }
}
