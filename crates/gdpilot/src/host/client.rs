//! The CLI's and the MCP server's side: finding or starting the host, and calling it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, io, thread};

use gdpilot_project::Project;
use parking_lot::Mutex;
use plainspoken::Call;
use serde_json::Value;

use super::protocol::*;
use super::{SERVE_ARGUMENT, StateDir};
use crate::codes::{CANCELLED, CONNECT_FAILED, DISCONNECTED, TIMEOUT};
use crate::engines;
use crate::error::{Error, Result};

const START_PATIENCE: Duration = Duration::from_secs(20);
const STOP_PATIENCE: Duration = Duration::from_secs(20);
/// How often a waiting call looks whether it was cancelled.
const TICK: Duration = Duration::from_millis(100);
/// The host keeps the deadline itself; this is for a host that is stuck.
const GRACE: Duration = Duration::from_secs(5);
const DISPLAY_VARIABLES: [&str; 4] =
    ["DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"];

/// Connections not in use.
static IDLE: LazyLock<Mutex<HashMap<StateDir, Vec<Line>>>> = LazyLock::new(Mutex::default);
/// Each tells a host that this MCP server is still there.
static LIFELINES: LazyLock<Mutex<HashMap<StateDir, Connection>>> = LazyLock::new(Mutex::default);
static IDENTITY: LazyLock<String> = LazyLock::new(gdpilot_engine::secret);
/// Read once, since the file may be replaced while this process runs.
static BUILD: LazyLock<String> = LazyLock::new(build_id);

pub fn project_of(call: &Call) -> Result<Project> {
    Ok(match call.setting("project") {
        Some(folder) => Project::open(folder.as_ref())?,
        None => Project::find(call.cwd())?,
    })
}

/// Runs a tool in the project's host, which is started if need be.
pub fn forward(call: &Call, tool: &str, args: Value) -> Result<Value> {
    send(call, |terms| Request::Call { tool: tool.to_owned(), args, terms })
}

/// Like `forward`, for a tool that may open a window. Only these pay for probing the display.
pub fn forward_with_desk(call: &Call, tool: &str, args: Value) -> Result<Value> {
    let variables =
        DISPLAY_VARIABLES.iter().filter_map(|name| Some((name.to_string(), env::var(name).ok()?)));
    let desk = Desk {
        attended: call.attended(),
        display: call.display_available().then(|| variables.collect()),
    };
    send(call, |terms| Request::Call {
        tool: tool.to_owned(),
        args,
        terms: Terms { desk, ..terms },
    })
}

fn send(call: &Call, request: impl FnOnce(Terms) -> Request) -> Result<Value> {
    let named = call.setting("godot").map(|_| engines::locate(call)).transpose()?;
    let client = Client::new(call)?;
    let mut line = client.connect_or_start()?;
    let terms = Terms {
        time_limit: call.deadline().map(|end| end.saturating_duration_since(Instant::now())),
        dry_run: call.dry_run(),
        cwd: call.cwd().to_owned(),
        godot_is_named: named.is_some(),
        godot: named.or_else(|| line.find_godot(call)),
        desk: Desk::default(),
    };
    client.exchange(line, &request(terms))
}

/// Runs a tool that needs no engine, if there is a host to ask.
pub fn ask_if_running(call: &Call, tool: &str) -> Result<Option<Value>> {
    let client = Client::new(call)?;
    let args = Value::Object(Default::default());
    let request = Request::Call { tool: tool.to_owned(), args, terms: Terms::default() };
    client.connect().map(|line| client.exchange(line, &request)).transpose()
}

/// Whatever fails here fails again, and is reported, in the first real call.
pub fn warm_up(call: &Call) {
    let _ = send(call, Request::WarmUp);
}

/// Returns whether there was a host, once it and its children are gone.
pub fn stop(call: &Call) -> Result<bool> {
    let line = Client::new(call)?.connect();
    line.map_or(Ok(false), |line| end_host(line.connection).map(|()| true))
}

fn end_host(mut connection: Connection) -> Result<()> {
    let _ = connection.stream().set_read_timeout(Some(STOP_PATIENCE));
    let _ = connection.send(&Request::Stop, &[]);
    // The host says nothing: the socket closes when its process ends.
    match connection.receive::<Reply>(MAX_LINE_BYTES) {
        Err(_) => Ok(()),
        Ok(_) => Err(Error::new(TIMEOUT, "The host was asked to end, and has not.")),
    }
}

/// A connection to a host.
struct Line {
    connection: Connection,
    is_our_build: bool,
    godot: Option<PathBuf>,
}

impl Line {
    /// A host keeps its engine, so the search of `PATH` is not repeated for each call.
    fn find_godot(&mut self, call: &Call) -> Option<PathBuf> {
        if !self.godot.as_deref().is_some_and(Path::exists) {
            self.godot = engines::locate(call).ok();
        }
        self.godot.clone()
    }
}

struct Client<'a> {
    call: &'a Call,
    project: Project,
    state: StateDir,
}

impl<'a> Client<'a> {
    fn new(call: &'a Call) -> Result<Self> {
        let project = project_of(call)?;
        Ok(Self { call, state: StateDir::of(&project, call.instance_id())?, project })
    }

    fn connect(&self) -> Option<Line> {
        while let Some(idle) = IDLE.lock().get_mut(&self.state).and_then(Vec::pop) {
            if !idle.connection.is_closed() {
                return Some(idle);
            }
        }
        let fresh = self.dial().ok()?;
        if self.call.is_served() {
            self.tie_lifeline().ok()?;
        }
        Some(fresh)
    }

    fn tie_lifeline(&self) -> io::Result<()> {
        let mut lifelines = LIFELINES.lock();
        if lifelines.get(&self.state).is_none_or(Connection::is_closed) {
            let lifeline = self.dial()?.connection;
            lifeline.send(&Request::Lifeline, &[])?;
            lifelines.insert(self.state.clone(), lifeline);
        }
        Ok(())
    }

    fn dial(&self) -> io::Result<Line> {
        self.state.forget_dead_host();
        let address: Address = serde_json::from_slice(&fs::read(self.state.address())?)?;
        let socket = (Ipv4Addr::LOCALHOST, address.port).into();
        let mut connection =
            Connection::new(TcpStream::connect_timeout(&socket, GREETING_PATIENCE)?)?;
        let owner = self.call.is_served().then(|| IDENTITY.clone());
        connection.send(&Greeting { secret: address.client_secret, owner }, &[])?;
        match connection.receive::<Greeting>(GREETING_BYTES)? {
            Some(answer) if answer.secret == address.host_secret => {
                connection.stream().set_read_timeout(Some(TICK))?;
                Ok(Line { connection, is_our_build: address.build == *BUILD, godot: None })
            }
            _ => Err(io::Error::other("another program has the port")),
        }
    }

    fn connect_or_start(&self) -> Result<Line> {
        match self.connect() {
            Some(line) if line.is_our_build => return Ok(line),
            Some(outdated) => end_host(outdated.connection)?,
            None => {}
        }
        self.project.settings()?;
        self.state.create()?;
        let started = Instant::now();
        let mut host = self.spawn_host().map_err(Error::io("start the host"))?;
        loop {
            if let Some(line) = self.connect() {
                // A long-lived parent must collect it.
                thread::spawn(move || host.wait());
                return Ok(line);
            }
            match host.try_wait() {
                Ok(Some(status)) if !status.success() => return Err(self.start_failure()),
                _ if started.elapsed() > START_PATIENCE => return Err(self.start_failure()),
                // It gave way to another host, which is just starting or just ending.
                Ok(Some(_)) => host = self.spawn_host().map_err(Error::io("start the host"))?,
                _ => thread::sleep(Duration::from_millis(1)),
            }
        }
    }

    fn spawn_host(&self) -> io::Result<std::process::Child> {
        let log = File::options().create(true).append(true).open(self.state.log())?;
        let mut command = Command::new(env::current_exe()?);
        command.arg(SERVE_ARGUMENT).arg(self.project.root()).current_dir(self.state.path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        // A later caller's window must not open on this caller's display.
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        gdpilot_engine::detach(&mut command);
        command.spawn()
    }

    fn start_failure(&self) -> Error {
        let log = fs::read_to_string(self.state.log()).unwrap_or_default();
        Error::new(CONNECT_FAILED, "The project's host did not start.")
            .detail(log.lines().last().unwrap_or_default())
            .suggest(format!("Read {}.", self.state.log().display()))
    }

    fn exchange(&self, mut line: Line, request: &Request) -> Result<Value> {
        let connection = &mut line.connection;
        let lost = |cause: io::Error| {
            Error::new(DISCONNECTED, format!("The host ended during the call ({cause})."))
                .suggest("Each file is wholly old or wholly new. Look, then repeat the call.")
        };
        connection.send(request, &[]).map_err(lost)?;
        loop {
            match connection.receive(MAX_LINE_BYTES).map_err(lost)? {
                Some(Reply::Progress(step)) => self.call.progress(&step),
                Some(Reply::Image(len)) => {
                    let png = connection.receive_attachment(len).map_err(lost)?;
                    self.call.attach_image(png, "image/png");
                }
                Some(Reply::Done { outcome, warnings }) => {
                    warnings.into_iter().for_each(|warning| self.call.warn(warning));
                    IDLE.lock().entry(self.state.clone()).or_default().push(line);
                    return Ok(outcome?);
                }
                // Hanging up cancels the call.
                None if self.call.is_cancelled() => {
                    return Err(Error::new(CANCELLED, "The call was cancelled."));
                }
                None if self.call.deadline().is_some_and(|end| Instant::now() > end + GRACE) => {
                    return Err(Error::new(TIMEOUT, "The host did not answer in time."));
                }
                None => {}
            }
        }
    }
}
