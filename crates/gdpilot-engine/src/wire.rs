//! Length-prefixed messages on a loopback socket.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use crate::{Error, Result, Socket, Variant, codec};

/// Room for an uncompressed 8K picture.
pub const MAX_MESSAGE_BYTES: usize = 256 << 20;
const READ_BYTES: usize = 64 << 10;
/// How often a blocked read looks at its deadline, and so what it costs to find nothing there.
const TICK: Duration = Duration::from_millis(2);
const LINGER: Duration = Duration::from_micros(100);

pub enum Received {
    Message(Vec<Variant>),
    Nothing,
    Closed,
}

pub struct Wire {
    stream: Socket,
    /// What has arrived is `buffer[start..end]`.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    pub max_message_bytes: usize,
}

impl Wire {
    pub fn new(stream: TcpStream, max_message_bytes: usize) -> io::Result<Self> {
        stream.set_nonblocking(false)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(TICK))?;
        stream.set_write_timeout(Some(Duration::from_secs(10)))?;
        Ok(Self {
            stream: Socket(stream),
            buffer: vec![0; READ_BYTES],
            start: 0,
            end: 0,
            max_message_bytes,
        })
    }

    /// A failure shows as a closed socket, or as silence, at the next `receive`.
    pub fn send(&mut self, message: Vec<Variant>) {
        let mut bytes = vec![0; 4];
        codec::encode(&Variant::Array(message), &mut bytes);
        let len = (bytes.len() - 4) as u32;
        bytes[..4].copy_from_slice(&len.to_le_bytes());
        let _ = self.stream.0.write_all(&bytes);
    }

    pub fn close(&self) {
        let _ = self.stream.0.shutdown(std::net::Shutdown::Both);
    }

    /// Whether the other side is there, at a time when it has nothing to say.
    pub fn is_open(&self) -> bool {
        self.stream.stays_quiet(Duration::ZERO)
    }

    /// Stays awake for a moment, in which a small call is answered. Waking would take longer.
    pub fn linger(&self) {
        self.stream.stays_quiet(LINGER);
    }

    /// Waits until the deadline, and for at least one tick.
    pub fn receive(&mut self, deadline: Instant) -> Result<Received> {
        loop {
            let wanted = match self.buffer[self.start..self.end].first_chunk() {
                Some(len) => 4 + u32::from_le_bytes(*len) as usize,
                None => 4,
            };
            if wanted > self.max_message_bytes {
                let limit = self.max_message_bytes;
                return Err(Error::Protocol(format!("a message over the limit of {limit} bytes")));
            }
            if self.end - self.start >= wanted {
                let body = self.start + 4..self.start + wanted;
                self.start = body.end;
                return codec::decode(&self.buffer[body])?.into_items().map(Received::Message);
            }
            self.make_room(wanted);
            match self.stream.read(&mut self.buffer[self.end..]) {
                Ok(0) => return Ok(Received::Closed),
                Ok(count) => self.end += count,
                Err(error) if !is_quiet(&error) => return Ok(Received::Closed),
                Err(_) if Instant::now() >= deadline => return Ok(Received::Nothing),
                Err(_) => {}
            }
        }
    }

    fn make_room(&mut self, wanted: usize) {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        self.buffer.resize(wanted.max(self.end).max(READ_BYTES), 0);
        self.buffer.shrink_to_fit();
    }
}

fn is_quiet(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}
