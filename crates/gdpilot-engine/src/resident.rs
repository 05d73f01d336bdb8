//! An editor that has the bridge living in it, and that may outlast any number of hosts.

use std::fs;
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::engine::Parts;
use crate::launch::{SCRIPTS, scratch_in, use_private_ports};
use crate::process::poll;
use crate::wire::{MAX_MESSAGE_BYTES, Received, Wire};
use crate::{
    Blender, Engine, Error, Launch, Object, Result, Role, Supervisor, Variant, VirtualDisplay,
    platform,
};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const ADDRESS_FILE: &str = ".godot/gdpilot_editor.json";
const ENTRY: &str = include_str!("../bridge/resident_entry.gd");
const OWN_SCRIPTS: [(&str, &str); 6] = [
    ("dock.gd", include_str!("../bridge/dock.gd")),
    ("files.gd", include_str!("../bridge/files.gd")),
    ("plugin.gd", include_str!("../bridge/plugin.gd")),
    ("resident.gd", include_str!("../bridge/resident.gd")),
    ("resident_link.gd", include_str!("../bridge/resident_link.gd")),
    ("tabs.gd", include_str!("../bridge/tabs.gd")),
];
/// Loopback answers at once, but Windows takes seconds to refuse.
const CONNECT_PATIENCE: Duration = Duration::from_millis(500);
const HELLO_BYTES: usize = 16 << 10;
const VIRTUAL_WINDOW: [u32; 2] = [1600, 900];

/// What the editor says of itself, in a file that only its user can read.
#[derive(Clone, Deserialize)]
pub struct Resident {
    version: String,
    project: PathBuf,
    pub pid: u32,
    port: u16,
    host_secret: String,
    editor_secret: String,
    /// The switch in its dock.
    pub read_only: bool,
}

/// The objects that only a resident bridge has.
#[derive(Clone, Copy)]
pub struct Fittings {
    pub bridge: Object,
    /// A parent for scenes, which goes when the host does.
    pub stage: Object,
    pub tabs: Object,
}

impl Resident {
    /// The editor that has this project open, if one answers.
    pub fn find(project: &Path) -> Option<Self> {
        Self::listed(project).filter(|resident| resident.answers(project))
    }

    /// Whether that editor's read-only switch is on.
    pub fn forbids_writing(project: &Path) -> bool {
        Self::listed(project).is_some_and(|editor| editor.read_only && editor.answers(project))
    }

    fn listed(project: &Path) -> Option<Self> {
        let listed: Self =
            serde_json::from_slice(&fs::read(project.join(ADDRESS_FILE)).ok()?).ok()?;
        // A copy of a project has a copy of the file.
        (listed.project.canonicalize().ok()? == project.canonicalize().ok()?).then_some(listed)
    }

    /// The file of an editor that was killed is removed. One that lives writes it again.
    fn answers(&self, project: &Path) -> bool {
        self.connect().inspect_err(|_| drop(fs::remove_file(project.join(ADDRESS_FILE)))).is_ok()
    }

    fn connect(&self) -> io::Result<TcpStream> {
        TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, self.port).into(), CONNECT_PATIENCE)
    }

    /// Returns once the editor has answered, which it does not while it imports.
    /// [`Engine::wait_until_ready`] comes next.
    pub fn attach(&self, scratch: &Path, deadline: Instant) -> Result<(Engine, Fittings)> {
        self.greet(Parts { process: None, _display: None, scratch: scratch_in(scratch)? }, deadline)
    }

    fn greet(&self, parts: Parts, deadline: Instant) -> Result<(Engine, Fittings)> {
        if self.version != VERSION {
            return Err(Error::OtherBridge { found: self.version.clone() });
        }
        let open = || {
            let mut stream = self.connect()?;
            stream.write_all(self.host_secret.as_bytes())?;
            Wire::new(stream, HELLO_BYTES)
        };
        let mut wire = open().map_err(Error::io("reach the editor"))?;
        let mut hello = match wire.receive(deadline) {
            Ok(Received::Message(hello))
                if hello.len() > 6 && hello[1].as_str() == Some(&self.editor_secret) =>
            {
                hello
            }
            Ok(Received::Nothing) => return Err(Error::Unanswered),
            _ => {
                let _ = fs::remove_file(self.project.join(ADDRESS_FILE));
                return Err(Error::Detached);
            }
        };
        wire.max_message_bytes = MAX_MESSAGE_BYTES;
        let [folder, bridge, stage, tabs] =
            Variant::from(hello.split_off(hello.len() - 4)).into_tuple()?;
        let mut engine = Engine::new(parts, wire, hello.split_off(2).into(), deadline)?;
        engine.bridge_folder = folder.to::<String>()?.into();
        Ok((engine, Fittings { bridge: bridge.to()?, stage: stage.to()?, tabs: tabs.to()? }))
    }

    /// The add-on's files, by name.
    pub fn addon() -> Vec<(&'static str, String)> {
        let manifest = format!(
            "[plugin]\n\nname=\"gdpilot\"\n\
             description=\"Lets gdpilot work in this editor.\"\nauthor=\"gdpilot\"\n\
             version=\"{VERSION}\"\nscript=\"plugin.gd\"\n"
        );
        let scripts =
            SCRIPTS.iter().chain(&OWN_SCRIPTS).map(|(name, text)| (*name, (*text).into()));
        // The editor neither lists nor exports a folder that has a .gdignore.
        scripts.chain([("plugin.cfg", manifest), (".gdignore", String::new())]).collect()
    }

    /// A command that opens the editor with the bridge, which is put in `folder` and must stay.
    pub fn command(godot: &Path, project: &Path, folder: &Path) -> Result<Command> {
        let write = || {
            fs::create_dir_all(folder)?;
            Self::addon().iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
            fs::write(folder.join("entry.gd"), ENTRY)
        };
        write().map_err(Error::io("write the bridge"))?;
        let mut command = Command::new(godot);
        crate::arguments::name_project(command.arg("--editor"), project);
        command.arg("--script").arg(folder.join("entry.gd"));
        Ok(command)
    }
}

impl Launch<'_> {
    /// Starts an editor such as a person would have, on a virtual display, and attaches to it.
    pub fn start_resident(
        self,
        supervisor: &Supervisor,
        deadline: Instant,
    ) -> Result<(Engine, Fittings)> {
        let scratch = scratch_in(self.scratch)?;
        let mut command = Resident::command(&self.godot.path, self.project, scratch.path())?;
        platform::redirect_user_dirs(&mut command, &scratch.path().join("user"), self.cache);
        let display = VirtualDisplay::start(supervisor, scratch.path(), VIRTUAL_WINDOW)?;
        display.admit(&mut command);
        let [width, height] = VIRTUAL_WINDOW;
        command.args(["--no-header", "--language", "en"]);
        use_private_ports(&mut command)?;
        command.args(["--audio-driver", "Dummy", "--disable-render-loop", "--single-window"]);
        command.args(["--windowed", "--position", "0,0"]);
        command.args(["--resolution", &format!("{width}x{height}"), "--", "--unwatched"]);
        if let Role::Editor { blender } = &self.role {
            command.arg(Blender::overrides(blender.as_ref()).to_string());
        }
        let process = supervisor.spawn(command, false).map_err(Error::io("start Godot"))?;
        display.take_along(&process);
        let found = poll(deadline.saturating_duration_since(Instant::now()), || {
            let ended = |status: std::process::ExitStatus| Error::Exited {
                code: status.code(),
                frames_run: 0,
                output: process.output(),
            };
            process.status().map(ended).map(Err).or_else(|| Resident::find(self.project).map(Ok))
        });
        let resident = found.unwrap_or_else(|| Err(Error::Timeout { output: process.output() }))?;
        resident.greet(Parts { process: Some(process), _display: Some(display), scratch }, deadline)
    }
}
