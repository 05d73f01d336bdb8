//! Starting Godot with the bridge inside it.

use std::fs;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::engine::Parts;
use crate::process::poll;
use crate::wire::{MAX_MESSAGE_BYTES, Received, Wire};
use crate::{
    Blender, DebugOptions, Engine, Error, Godot, Process, Result, Supervisor, Type, Variant,
    VirtualDisplay, args, codec, platform,
};

const ENTRY: &str = include_str!("../bridge/entry.gd");
pub(crate) const SCRIPTS: [(&str, &str); 6] = [
    ("bridge.gd", include_str!("../bridge/bridge.gd")),
    ("fingerprint.gd", include_str!("../bridge/fingerprint.gd")),
    ("link.gd", include_str!("../bridge/link.gd")),
    ("log_tap.gd", include_str!("../bridge/log_tap.gd")),
    ("on_screen.gd", include_str!("../bridge/on_screen.gd")),
    ("primitives.gd", include_str!("../bridge/primitives.gd")),
];
/// In an editor's environment: its language server's port, which the engine does not tell.
pub const LANGUAGE_PORT_VARIABLE: &str = "GDPILOT_LANGUAGE_PORT";
/// What a caller may cost us before it has shown the secret.
const HELLO_PATIENCE: Duration = Duration::from_secs(2);
const HELLO_BYTES: usize = 4096;

pub struct Launch<'a> {
    pub godot: &'a Godot,
    pub project: &'a Path,
    /// A private folder, in which the process gets a scratch folder for its settings and `user://`.
    pub scratch: &'a Path,
    /// Where the engine and the graphics driver may keep caches between runs.
    pub cache: &'a Path,
    pub role: Role,
}

pub enum Role {
    /// A headless editor that also reports script warnings.
    Editor {
        blender: Option<Blender>,
    },
    /// No editor and no game: it only loads what it is asked to, and reports script warnings.
    Checker {
        /// Project settings to change until the autoloads have been made.
        overrides: Vec<(String, String)>,
    },
    Game(GameOptions),
}

pub struct GameOptions {
    pub scene: String,
    pub screen: Screen,
    pub window: [u32; 2],
    /// Frames per second of game time. Without it the game follows the wall clock, unfrozen.
    pub stepped_fps: Option<u32>,
    pub seed: i64,
    /// The project's own main loop class, which our entry script then extends.
    pub main_loop: Option<String>,
    pub debug: Option<DebugOptions>,
    pub user_data: crate::UserData,
}

pub enum Screen {
    None,
    Virtual,
    /// The caller's display, reached through these environment variables.
    Window(Vec<(String, String)>),
}

impl Launch<'_> {
    /// Returns once the bridge has connected. [`Engine::wait_until_ready`] comes next.
    pub fn start(self, supervisor: &Supervisor, deadline: Instant) -> Result<Engine> {
        let scratch = scratch_in(self.scratch)?;
        let entry = self.write_bridge(scratch.path()).map_err(Error::io("write the bridge"))?;
        let (listener, port) = listen().map_err(Error::io("listen on loopback"))?;
        let secret = crate::secret();
        let mut settings = json!({ "port": port, "secret": secret, "clock_is_free": false });

        let mut command = Command::new(&self.godot.path);
        crate::arguments::name_project(&mut command, self.project);
        command.arg("--script").arg(entry).arg("--no-header");
        let (mut user_data, mut display) = (scratch.path().join("user"), None);
        match &self.role {
            Role::Editor { blender } => {
                work_unseen(command.arg("--editor"));
                use_private_ports(&mut command)?;
                settings["overrides"] = Blender::overrides(blender.as_ref());
            }
            Role::Checker { overrides } => {
                work_unseen(&mut command);
                settings["overrides"] = overrides.iter().cloned().collect();
            }
            Role::Game(game) => {
                user_data =
                    game.user_data.prepare(user_data).map_err(Error::io("copy the saves"))?;
                if matches!(game.screen, Screen::Virtual) {
                    let started = VirtualDisplay::start(supervisor, scratch.path(), game.window)?;
                    display.insert(started).admit(&mut command);
                }
                game.configure(&mut command, &mut settings);
            }
        }
        platform::redirect_user_dirs(&mut command, &user_data, self.cache);
        command.env("GDPILOT_BRIDGE", settings.to_string());

        let process = supervisor.spawn(command, false).map_err(Error::io("start Godot"))?;
        display.iter().for_each(|display| display.take_along(&process));
        let (wire, hello) = accept(&listener, &process, &secret, deadline)?;
        Engine::new(
            Parts { process: Some(process), _display: display, scratch },
            wire,
            hello,
            deadline,
        )
    }

    fn write_bridge(&self, dir: &Path) -> io::Result<PathBuf> {
        SCRIPTS.iter().try_for_each(|(name, source)| fs::write(dir.join(name), source))?;
        let base = match &self.role {
            Role::Game(GameOptions { main_loop: Some(class), .. }) => class,
            _ => "SceneTree",
        };
        let entry = dir.join("entry.gd");
        fs::write(&entry, ENTRY.replace("extends SceneTree", &format!("extends {base}")))?;
        Ok(entry)
    }
}

impl GameOptions {
    fn configure(&self, command: &mut Command, settings: &mut serde_json::Value) {
        let [width, height] = self.window;
        match &self.screen {
            Screen::None => command.arg("--headless"),
            Screen::Virtual => command
                .args(["--audio-driver", "Dummy", "--disable-render-loop"])
                .args(["--windowed", "--position", "0,0"])
                .args(["--resolution", &format!("{width}x{height}")]),
            Screen::Window(variables) => command.envs(variables.iter().cloned()),
        };
        // Pop-ups inside the window can be clicked and photographed.
        command.arg("--single-window");
        command.args(self.is_unattended().then_some("--disable-vsync"));
        match self.stepped_fps {
            Some(fps) => drop(command.args(["--fixed-fps", &fps.to_string()])),
            None => settings["clock_is_free"] = true.into(),
        }
        if let Some(DebugOptions { port, breaks_on_errors, .. }) = self.debug {
            command.args(["--remote-debug", &format!("tcp://127.0.0.1:{port}")]);
            command.args((!breaks_on_errors).then_some("--ignore-error-breaks"));
        }
        command.arg(&self.scene);
        let mut first_calls = Vec::new();
        codec::encode(&self.first_calls().into(), &mut first_calls);
        settings["first_calls"] = hex::encode(first_calls).into();
        settings["is_undrawn"] = (!matches!(self.screen, Screen::Window(_))).into();
        settings["window"] = json!(self.window);
        // As text, since the engine reads every JSON number as a float.
        settings["seed"] = self.seed.to_string().into();
    }

    /// Whether it has a window that no person can play in: an unseen one, or one that is frozen.
    fn is_unattended(&self) -> bool {
        match self.screen {
            Screen::None => false,
            Screen::Virtual => true,
            Screen::Window(_) => self.stepped_fps.is_some(),
        }
    }

    /// What the bridge calls before any of the project's code runs.
    fn first_calls(&self) -> Vec<Variant> {
        const MOUSE_PASSTHROUGH: i32 = 7;
        let mut calls = Vec::new();
        let mut call = |singleton: &str, method: &str, arguments: Vec<Variant>| {
            calls.push(args![singleton, method, arguments].into());
        };
        if self.is_unattended() {
            // Moving the pointer must not make events on top of ours.
            call("DisplayServer", "window_set_flag", args![MOUSE_PASSTHROUGH, true]);
        }
        if matches!(self.screen, Screen::Virtual) {
            // Scripts can ask the display where the pointer is, so it starts where it would with none.
            call("DisplayServer", "warp_mouse", args![Variant::Math(Type::Vector2i, vec![0.0; 2])]);
        }
        for (file, line) in self.debug.iter().flat_map(|debug| &debug.breakpoints) {
            call("EngineDebugger", "insert_breakpoint", args![*line, file]);
        }
        calls
    }
}

/// For an engine that plays nothing, and only answers us.
fn work_unseen(command: &mut Command) {
    command.args(["--headless", "--language", "en"]);
    // Script warnings are only logged while a debugger is on.
    command.args(["--debug", "--ignore-error-breaks"]);
    platform::tune_allocator(command);
}

pub(crate) fn scratch_in(folder: &Path) -> Result<tempfile::TempDir> {
    let scratch = tempfile::Builder::new().prefix("engine-").tempdir_in(folder);
    scratch.map_err(Error::io("make a scratch folder"))
}

/// Leaves the usual ports of an editor's servers to a person's editor.
pub(crate) fn use_private_ports(editor: &mut Command) -> Result<()> {
    let free = listen().map_err(Error::io("find a free port"))?.1.to_string();
    editor.args(["--lsp-port", &free, "--dap-port", "0"]).env(LANGUAGE_PORT_VARIABLE, free);
    Ok(())
}

pub(crate) fn listen() -> io::Result<(TcpListener, u16)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let port = listener.local_addr()?.port();
    Ok((listener, port))
}

/// Waits for the connection that knows the secret, and returns the rest of its hello.
fn accept(
    listener: &TcpListener,
    process: &Process,
    secret: &str,
    deadline: Instant,
) -> Result<(Wire, Variant)> {
    let greet = |stream| {
        let mut wire = Wire::new(stream, HELLO_BYTES).ok()?;
        let Ok(Received::Message(mut hello)) = wire.receive(Instant::now() + HELLO_PATIENCE) else {
            return None;
        };
        wire.max_message_bytes = MAX_MESSAGE_BYTES;
        (hello.get(1)?.as_str() == Some(secret)).then(|| (wire, hello.split_off(2).into()))
    };
    let patience = deadline.saturating_duration_since(Instant::now());
    let outcome = poll(patience, || match listener.accept() {
        Ok((stream, _)) => greet(stream).map(Ok),
        Err(error) if error.kind() != ErrorKind::WouldBlock => {
            Some(Err(Error::io("accept the bridge")(error)))
        }
        Err(_) => {
            let code = process.status()?.code();
            Some(Err(Error::Exited { code, frames_run: 0, output: process.output() }))
        }
    });
    outcome.unwrap_or_else(|| Err(Error::Timeout { output: process.output() }))
}
