//! A throwaway project with a host of its own.
//!
//! `cargo xtask test` runs the suite a second time with `GDPILOT_EDITOR_DISPLAY=virtual`. Each host
//! then starts an editor such as a person has, on a virtual display, in place of a headless one.

mod desktop;
mod fresh_engine;
pub mod processes;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

pub use desktop::Desktop;
use plainspoken::testing::{McpClient, Program};
pub use processes::{is_running, wait_until};
use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

const BARE_PROJECT: &str = "config_version=5\n\n[application]\n\nconfig/name=\"Bare\"\n\n\
    [rendering]\n\nrenderer/rendering_method=\"gl_compatibility\"\n";

/// Dropping it stops the host. An editor takes seconds to start, so give one sandbox many checks.
pub struct Sandbox {
    /// The project's folder, whose name has a space, a quote and a letter beyond ASCII.
    pub root: PathBuf,
    /// The binary, run in `root`.
    pub program: Program,
    client: Option<McpClient>,
    pub dir: TempDir,
}

impl Sandbox {
    /// A project of these files, with a minimal `project.godot` unless they include one.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().join("Zoë's game");
        let program = Program::new(env!("CARGO_BIN_EXE_gdpilot"))
            .env("GDPILOT_STATE_DIR", dir.path().join("state"))
            .env("GDPILOT_BLENDER", "none")
            .cwd(&root);
        fs::create_dir(dir.path().join("state")).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(cache(), dir.path().join("state/engine-cache")).unwrap();
        let sandbox = Self { root, program, client: None, dir };
        sandbox.write("project.godot", BARE_PROJECT);
        files.iter().for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }

    /// A copy of the example game, as a fresh clone has it.
    pub fn example() -> Self {
        let sandbox = Self::new(&[]);
        let example = repository().join("examples/fireflies");
        files_in(&example).iter().for_each(|(path, bytes)| sandbox.write(path, bytes));
        sandbox
    }

    /// For a test that needs one kind of editor in both runs.
    pub fn with_editor_display(mut self, display: &str) -> Self {
        self.program = self.program.env("GDPILOT_EDITOR_DISPLAY", display);
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Every file but the engine's cache.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        files_in(&self.root)
    }

    /// The envelope of a command line.
    #[track_caller]
    pub fn cli(&self, args: &[&str]) -> Value {
        self.program.envelope(args)
    }

    /// The MCP client, whose server starts an editor.
    pub fn client(&mut self) -> &mut McpClient {
        self.client.get_or_insert_with(|| self.program.mcp(&[]))
    }

    /// The envelope of a tool called over MCP.
    #[track_caller]
    pub fn call(&mut self, tool: &str, args: Value) -> Value {
        self.client().call(tool, args)
    }

    /// The data of a call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, args: Value) -> Value {
        data(self.call(tool, args))
    }

    /// The envelope of a call that must fail with `code` and change no byte.
    #[track_caller]
    pub fn fails(&mut self, tool: &str, args: Value, code: &str) -> Value {
        let before = self.files();
        let envelope = self.call(tool, args);
        assert_eq!(envelope["error"]["code"], code, "in {envelope:#}");
        let mut after = self.files();
        // The engine adds these by itself, whenever it first sees a file.
        after.retain(|path, _| {
            before.contains_key(path) || !path.ends_with(".uid") && !path.ends_with(".import")
        });
        assert!(before == after, "{tool} failed, and yet changed a file");
        envelope
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.client = None;
        let _ = self.program.command(&["stop"]).output();
    }
}

/// The data of an envelope that must be a success.
#[track_caller]
pub fn data(mut envelope: Value) -> Value {
    assert_eq!(envelope["ok"], true, "in {envelope:#}");
    envelope["data"].take()
}

/// The lines that only `after` has, provided that every line of `before` is still there.
#[track_caller]
pub fn added_lines(before: &str, after: &str) -> Vec<String> {
    let diff = similar::TextDiff::from_lines(before, after);
    let changed = |tag| diff.iter_all_changes().filter(move |change| change.tag() == tag);
    assert_eq!(changed(similar::ChangeTag::Delete).count(), 0, "{}", diff.unified_diff());
    let added =
        changed(similar::ChangeTag::Insert).map(|change| change.value().trim_end().to_owned());
    added.filter(|line| !line.is_empty()).collect()
}

/// Where engines keep their compiled shaders and class reference, which take seconds to make.
fn cache() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("engine-cache");
    fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries =
        WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != ".godot");
    let files = entries.flatten().filter(|entry| entry.file_type().is_file());
    let read = files.filter_map(|file| {
        let path = file.path().strip_prefix(folder).ok()?.to_str()?.replace('\\', "/");
        Some((path, fs::read(file.path()).ok()?))
    });
    read.collect()
}
