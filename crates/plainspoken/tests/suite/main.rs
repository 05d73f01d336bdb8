//! Tests of real binaries: the `jot` example, and a rig that misbehaves on request.

mod arguments;
mod builtins;
mod conformance;
#[cfg(target_os = "linux")]
mod gui;
#[cfg(unix)]
mod lifecycle;
mod mcp;
mod output;
mod properties;
mod registration;
mod safety;

use std::ops::Deref;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use plainspoken::testing::Program;
use serde_json::Value;

/// A program in an empty folder, which is also its home.
struct Sandbox {
    program: Program,
    root: PathBuf,
    _folder: tempfile::TempDir,
}

fn sandbox(fixture: &str) -> Sandbox {
    let folder = tempfile::Builder::new().prefix("plain spoken ").tempdir().unwrap();
    let root = folder.path().to_owned();
    #[cfg(unix)]
    let root = root.canonicalize().unwrap();
    let program = Program::new(env!("CARGO_BIN_EXE_plainspoken-fixture"))
        .cwd(&root)
        .env("FIXTURE", fixture)
        .env("HOME", &root)
        .env("XDG_STATE_HOME", root.join("state"));
    Sandbox { program, root, _folder: folder }
}

fn rig() -> Sandbox {
    sandbox("rig")
}

/// The example, with one note.
fn jot() -> Sandbox {
    let jot = sandbox("jot");
    jot.write("milk.txt", "Two pints");
    jot
}

impl Sandbox {
    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.root.join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Option<String> {
        std::fs::read_to_string(self.root.join(name)).ok()
    }

    fn path(&self, name: &str) -> String {
        self.root.join(name).to_str().unwrap().to_owned()
    }

    /// Waits for another process to give a file content that `is_ready` accepts.
    #[track_caller]
    fn await_file(&self, name: &str, is_ready: impl Fn(&str) -> bool) -> String {
        eventually(name, || self.read(name).filter(|content| is_ready(content)))
    }
}

impl Deref for Sandbox {
    type Target = Program;

    fn deref(&self) -> &Program {
        &self.program
    }
}

#[track_caller]
fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The data of a success.
#[track_caller]
fn data(mut envelope: Value) -> Value {
    assert_eq!(envelope["ok"], true, "{envelope:#}");
    envelope["data"].take()
}

/// The message of a failure with this code and exit.
#[track_caller]
fn failure(envelope: &Value, code: &str, exit: u8) -> String {
    assert_eq!(envelope["error"]["code"], code, "{envelope:#}");
    assert_eq!(envelope["meta"]["exit_code"], exit, "{envelope:#}");
    envelope["error"]["message"].as_str().unwrap().to_owned()
}

/// One field of each object in a list.
fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[track_caller]
fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in:\n{}", text.as_ref());
}
