//! The one error type of the commands. Library errors become it here, and gain a next step.

use gdpilot_project::ResPath;
use plainspoken::Code;
use serde::Serialize;

use crate::codes::*;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The framework's error, wrapped so that `?` can convert the libraries' errors to it.
#[derive(Clone, Debug)]
pub struct Error(pub plainspoken::Error);

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self(plainspoken::Error::new(code, message.into()))
    }

    pub fn suggest(self, next_step: impl Into<String>) -> Self {
        Self(self.0.suggest(next_step.into()))
    }

    /// Suggests the nearest of the `known` names, or else `otherwise`.
    pub fn suggest_nearest<S: AsRef<str>>(self, wrong: &str, known: &[S], otherwise: &str) -> Self {
        match plainspoken::nearest(wrong, known.iter().map(AsRef::as_ref)) {
            Some(name) => self.suggest(format!("Did you mean {name:?}?")).context("nearest", name),
            None => self.suggest(otherwise),
        }
    }

    pub fn context(self, key: &'static str, value: impl Serialize) -> Self {
        Self(self.0.context(key, value))
    }

    pub fn detail(self, text: impl Into<String>) -> Self {
        Self(self.0.detail(text.into()))
    }

    pub fn with_data(self, data: impl Serialize) -> Self {
        Self(self.0.with_data(data))
    }

    /// Says which part of the input the message is about.
    pub fn at(self, place: impl Into<String>) -> Self {
        Self(self.0.prefixed(place.into()))
    }

    pub fn is(&self, code: Code) -> bool {
        self.0.is(code)
    }

    pub fn message(&self) -> &str {
        self.0.message()
    }

    pub fn no_root(scene: &ResPath) -> Self {
        Self::new(PARSE_ERROR, format!("{scene} has no root node."))
            .suggest("Restore the file, or replace it with scene_create and if_exists=replace.")
    }

    /// For our own folders and sockets, where the cause is all that can be said.
    pub fn io(action: &'static str) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::new(FAILED, format!("Could not {action}: {cause}."))
    }
}

impl From<plainspoken::Error> for Error {
    fn from(error: plainspoken::Error) -> Self {
        Self(error)
    }
}

impl From<Error> for plainspoken::Error {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(INTERNAL, format!("A message of our own is malformed: {error}."))
    }
}

impl From<gdpilot_engine::Error> for Error {
    fn from(error: gdpilot_engine::Error) -> Self {
        use gdpilot_engine::Error::*;
        const NAME_IT: &str =
            "Give the path of a Godot 4.5 or later editor with --godot or GDPILOT_GODOT.";
        let with = |code| Self::new(code, error.to_string());
        match &error {
            NotInstalled => Self(
                with(ENGINE_NOT_FOUND).suggest(NAME_IT).0.fix_command("gdpilot engine install"),
            ),
            NotGodot { .. } => with(ENGINE_INVALID).suggest(NAME_IT),
            TooOld { .. } => with(UNSUPPORTED).suggest(NAME_IT),
            UnfitBlender { .. } => with(ENGINE_INVALID).suggest(
                "Name a current Blender, or none, with GDPILOT_BLENDER. Then run `gdpilot stop`.",
            ),
            NoVirtualDisplay(_) => {
                with(HEADLESS_UNSUPPORTED).suggest(crate::game::NO_DISPLAY_ADVICE)
            }
            Exited { output, .. } => with(ENGINE_EXITED).detail(output.trim()),
            Timeout { output } => with(TIMEOUT).detail(output.trim()).suggest(
                "Look for an endless loop in a script, or allow more time with --timeout.",
            ),
            Detached => with(ENGINE_EXITED).suggest("Repeat the call."),
            Unanswered => with(TIMEOUT).suggest("Repeat the call in a moment."),
            OtherBridge { .. } => with(UNSUPPORTED)
                .suggest("Restart the editor, after `gdpilot addon install` if it has the add-on."),
            Call { .. } | Protocol(_) | Io { .. } => with(FAILED),
        }
    }
}

impl From<gdpilot_project::Error> for Error {
    fn from(error: gdpilot_project::Error) -> Self {
        use gdpilot_project::Error::*;
        let with = |code| Self::new(code, error.to_string());
        match &error {
            NoProjectAbove(_) | NotAProject(_) => with(NO_PROJECT).suggest(
                "Name the folder that holds project.godot with --project, GDPILOT_PROJECT or the `project` argument.",
            ),
            Godot3(_) => with(UNSUPPORTED)
                .suggest("Convert a copy with `godot --headless --convert-3to4`, then use that."),
            InvalidPath { .. } => with(INVALID_PATH).suggest("Give a path such as res://player.gd."),
            Denied { .. } => with(PATH_DENIED).suggest("Name one of the project's own files, from the folder of project.godot."),
            NotFound(_) => with(NOT_FOUND).suggest("Check the path's spelling and letter case."),
            UnknownUid(_) => with(NOT_FOUND).suggest("Give the file's path instead."),
            Exists(_) => with(ALREADY_EXISTS).suggest("Choose another path, or delete that one first."),
            History { .. } => with(WRITE_FAILED).suggest("Make room there, or set GDPILOT_STATE_DIR."),
            TooLarge(_) => with(FILE_TOO_LARGE),
            Syntax { path, error } => with(PARSE_ERROR)
                .context("file", path)
                .context("line", error.line)
                .suggest("Repair that line in a text editor; the file was not touched."),
            ChangedOnDisk(_) => with(CHANGED_ON_DISK).suggest("Read the file again, then repeat the edit."),
            Read { .. } => with(READ_FAILED),
            Write { .. } => with(WRITE_FAILED).suggest("Make sure that the file is writable and the disk has room."),
        }
    }
}
