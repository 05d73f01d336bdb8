//! Framed messages on a socket that never blocks, since the editor needs frames to answer.

use std::io::{ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::codes::LSP_UNAVAILABLE;
use crate::error::{Error, Result};
use crate::workspace::Work;

/// The server starts a few frames after the editor.
const START_PATIENCE: Duration = Duration::from_secs(10);

pub struct Connection {
    stream: TcpStream,
    outgoing: Vec<u8>,
    incoming: Vec<u8>,
    /// How much of `incoming` has been read.
    taken: usize,
}

impl Connection {
    pub fn open(work: &mut Work, port: u16) -> Result<Self> {
        let give_up_at = Instant::now() + START_PATIENCE;
        let stream = loop {
            match TcpStream::connect((Ipv4Addr::LOCALHOST, port)) {
                Ok(stream) => break stream,
                Err(cause) if Instant::now() >= give_up_at => return Err(unavailable(cause)),
                Err(_) => work.run_editor_frame()?,
            }
        };
        stream.set_nodelay(true).and(stream.set_nonblocking(true)).map_err(unavailable)?;
        Ok(Self { stream, outgoing: Vec::new(), incoming: Vec::new(), taken: 0 })
    }

    /// Queues it for `write`.
    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        self.outgoing.extend(format!("Content-Length: {}\r\n\r\n{body}", body.len()).bytes());
    }

    pub fn write(&mut self) -> Result<()> {
        match self.stream.write(&self.outgoing) {
            Ok(sent) => drop(self.outgoing.drain(..sent)),
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => {}
            Err(cause) => return Err(unavailable(cause)),
        }
        Ok(())
    }

    pub fn read(&mut self) -> Result<()> {
        self.incoming.drain(..std::mem::take(&mut self.taken));
        match self.stream.read_to_end(&mut self.incoming) {
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => Ok(()),
            Err(cause) => Err(unavailable(cause)),
            Ok(_) => Err(unavailable("it closed the connection")),
        }
    }

    pub fn take_message(&mut self) -> Option<Value> {
        let unread = &self.incoming[self.taken..];
        let start = unread.windows(4).position(|bytes| bytes == b"\r\n\r\n")? + 4;
        let mut header = str::from_utf8(&unread[..start]).ok()?.lines();
        let length = header.find_map(|line| line.strip_prefix("Content-Length:"))?;
        let end = start.checked_add(length.trim().parse().ok()?)?;
        let message = serde_json::from_slice(unread.get(start..end)?);
        self.taken += end;
        Some(message.unwrap_or_default())
    }
}

pub fn unavailable(cause: impl std::fmt::Display) -> Error {
    Error::new(LSP_UNAVAILABLE, format!("The editor's language server cannot be reached: {cause}."))
        .suggest("Run `gdpilot stop`, and repeat the call.")
}
