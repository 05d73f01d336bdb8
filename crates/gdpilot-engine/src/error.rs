use std::io;
use std::path::PathBuf;

use crate::Version;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Godot was not found on PATH or in the usual install places.")]
    NotInstalled,
    #[error("{} is not a Godot executable: {cause}.", path.display())]
    NotGodot { path: PathBuf, cause: String },
    #[error("{} is Godot {found}, and {} or later is needed.", path.display(), Version::OLDEST)]
    TooOld { path: PathBuf, found: Version },
    #[error("{} cannot import .blend files: {cause}.", path.display())]
    UnfitBlender { path: PathBuf, cause: String },
    #[error("No virtual display can be had: {0}.")]
    NoVirtualDisplay(String),
    /// `frames_run` is how far an interrupted run got, and `output` the last that was printed.
    #[error("Godot has ended ({}).", describe_exit(*code))]
    Exited { code: Option<i32>, frames_run: u64, output: String },
    #[error("Godot did not answer in time, and was ended.")]
    Timeout { output: String },
    #[error("The editor was closed, or another host has taken it over.")]
    Detached,
    #[error("The editor did not answer in time. It may be busy, or in the middle of a drag.")]
    Unanswered,
    #[error("The editor has the bridge of gdpilot {found}, and this is {}.", env!("CARGO_PKG_VERSION"))]
    OtherBridge { found: String },
    #[error("The engine refused `{method}`: {cause}")]
    Call { method: String, cause: String },
    #[error("The engine sent something unexpected: {0}.")]
    Protocol(String),
    #[error("Could not {action}: {source}.")]
    Io { action: &'static str, source: io::Error },
}

impl Error {
    pub(crate) fn io(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, source }
    }
}

fn describe_exit(code: Option<i32>) -> String {
    code.map_or_else(|| "it crashed or was killed".into(), |code| format!("exit code {code}"))
}
