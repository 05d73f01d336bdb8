//! What a client and the host say to each other: lines of JSON on a loopback socket.
//!
//! Both sides prove that they can read the address file, which only this user can.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use gdpilot_engine::Socket;
use plainspoken::Warning;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const MAX_LINE_BYTES: usize = 512 << 20;
pub const GREETING_BYTES: usize = 1024;
pub const GREETING_PATIENCE: Duration = Duration::from_secs(5);

/// The address file, the greeting and `Stop` keep their form, so any build can replace another.
#[derive(Serialize, Deserialize)]
pub struct Address {
    pub port: u16,
    pub client_secret: String,
    pub host_secret: String,
    pub build: String,
}

#[derive(Serialize, Deserialize)]
pub struct Greeting {
    pub secret: String,
    /// An MCP server's identity.
    pub owner: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    Call {
        tool: String,
        args: Value,
        terms: Terms,
    },
    /// Start the editor, without waiting for it.
    WarmUp(Terms),
    /// Nothing follows. The owner's games end when this connection does, even in mid-call.
    Lifeline,
    Stop,
}

/// What the host must know of the caller and its machine.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Terms {
    pub time_limit: Option<Duration>,
    pub dry_run: bool,
    pub cwd: PathBuf,
    pub godot: Option<PathBuf>,
    /// Whether `godot` was asked for, rather than found.
    pub godot_is_named: bool,
    pub desk: Desk,
}

/// The caller's screen. The host has none of its own, since any client may have started it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Desk {
    pub attended: bool,
    /// The variables that lead to the caller's display, if it has one that answers.
    pub display: Option<Vec<(String, String)>>,
}

impl Desk {
    pub fn is_watched(&self) -> bool {
        self.attended && self.display.is_some()
    }
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Progress(String),
    /// This many bytes of PNG follow the line.
    Image(usize),
    Done {
        outcome: plainspoken::Result<Value>,
        warnings: Vec<Warning>,
    },
}

/// Tells one build of this program from another.
pub fn build_id() -> String {
    let built = std::env::current_exe().and_then(|program| program.metadata()?.modified());
    let built =
        built.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    format!("{}+{}", env!("CARGO_PKG_VERSION"), built.as_millis())
}

pub struct Connection {
    reader: BufReader<Socket>,
    /// The part of a line that came before a read timed out.
    line: Vec<u8>,
    /// The threads of one call take turns at the socket.
    turn: parking_lot::Mutex<()>,
}

impl Connection {
    pub fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(GREETING_PATIENCE))?;
        stream.set_write_timeout(Some(Duration::from_secs(30)))?;
        Ok(Self {
            reader: BufReader::new(Socket(stream)),
            line: Vec::new(),
            turn: Default::default(),
        })
    }

    pub fn stream(&self) -> &TcpStream {
        &self.reader.get_ref().0
    }

    pub fn send(&self, message: &impl Serialize, attachment: &[u8]) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(message)?;
        bytes.push(b'\n');
        bytes.extend(attachment);
        let _turn = self.turn.lock();
        self.stream().write_all(&bytes)
    }

    /// `None` when the socket's read timeout passes first.
    pub fn receive<T: DeserializeOwned>(&mut self, max_bytes: usize) -> io::Result<Option<T>> {
        let room = max_bytes.saturating_sub(self.line.len()) as u64;
        match (&mut self.reader).take(room).read_until(b'\n', &mut self.line) {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                Ok(None)
            }
            Err(error) => Err(error),
            Ok(_) if !self.line.ends_with(b"\n") => Err(ErrorKind::UnexpectedEof.into()),
            Ok(_) => Ok(Some(serde_json::from_slice(&std::mem::take(&mut self.line))?)),
        }
    }

    pub fn receive_attachment(&mut self, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        let usual = self.stream().read_timeout()?;
        self.stream().set_read_timeout(Some(GREETING_PATIENCE))?;
        self.reader.read_exact(&mut bytes)?;
        self.stream().set_read_timeout(usual).map(|()| bytes)
    }

    /// Whether the other side has gone, at a time when it has nothing to say.
    pub fn is_closed(&self) -> bool {
        let _turn = self.turn.lock();
        !self.reader.get_ref().stays_quiet(Duration::ZERO)
    }
}
