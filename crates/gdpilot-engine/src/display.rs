//! A private X server for a machine that has no display.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use crate::process::poll;
use crate::{Error, Process, Result, Supervisor};

const START_PATIENCE: Duration = Duration::from_secs(20);
/// A game may enlarge or move its window, and the pointer cannot leave the screen.
const LEAST_SCREEN: [u32; 2] = [1920, 1080];

/// One Xvfb server. It picks a free display number and admits only holders of its cookie.
pub struct VirtualDisplay {
    server: Arc<Process>,
    number: u32,
    authority: PathBuf,
}

impl VirtualDisplay {
    pub fn find_server() -> Result<PathBuf> {
        if !cfg!(target_os = "linux") {
            return Err(Error::NoVirtualDisplay("Godot uses X11 on Linux only".into()));
        }
        // MCP clients may start us with no PATH.
        which::which("Xvfb")
            .or_else(|_| which::which("/usr/bin/Xvfb"))
            .map_err(|_| Error::NoVirtualDisplay("Xvfb is not installed".into()))
    }

    /// Starts a display for one window of this size, with its cookie in the private `dir`.
    pub(crate) fn start(supervisor: &Supervisor, dir: &Path, window: [u32; 2]) -> Result<Self> {
        let authority = dir.join("Xauthority");
        fs::write(&authority, authority_record(&crate::random_bytes::<16>()))
            .map_err(Error::io("write the display's cookie"))?;
        // The pointer starts in the middle of the screen, which this keeps off the window.
        let [width, height] = [window[0] * 2 + 16, window[1]];
        let screen = format!("{}x{}x24", width.max(LEAST_SCREEN[0]), height.max(LEAST_SCREEN[1]));
        let mut command = Command::new(Self::find_server()?);
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", &screen]);
        command.arg("-auth").arg(&authority);
        let server = supervisor.spawn(command, true).map_err(Error::io("start Xvfb"))?;
        let announced = || {
            let output = server.output();
            let mut lines = output.split_inclusive('\n');
            lines.find_map(|line| line.strip_suffix('\n')?.parse().ok())
        };
        poll(START_PATIENCE, || (announced().is_some() || server.status().is_some()).then_some(()));
        match announced() {
            Some(number) => Ok(Self { server, number, authority }),
            None => Err(Error::NoVirtualDisplay(format!("Xvfb said {:?}", server.output().trim()))),
        }
    }

    /// An engine that loses its display hangs while it tries to exit.
    pub(crate) fn take_along(&self, engine: &Arc<Process>) {
        self.server.take_along(engine);
    }

    pub(crate) fn admit(&self, command: &mut Command) {
        command.env("DISPLAY", format!(":{}", self.number)).env("XAUTHORITY", &self.authority);
        command.env_remove("WAYLAND_DISPLAY").args(["--display-driver", "x11"]);
    }
}

/// An Xauthority record for any host and display number, since the number is not yet known.
fn authority_record(cookie: &[u8]) -> Vec<u8> {
    const ANY_FAMILY: [u8; 2] = [0xff, 0xff];
    let mut record = ANY_FAMILY.to_vec();
    for field in [&b""[..], b"", b"MIT-MAGIC-COOKIE-1", cookie] {
        record.extend((field.len() as u16).to_be_bytes());
        record.extend(field);
    }
    record
}
