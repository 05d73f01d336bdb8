//! The commands, one module per area. Each is also an MCP tool.

mod addon;
mod assets;
mod batch;
mod check;
mod classdb;
mod content;
mod debugger;
mod diff;
mod docs;
mod doctor;
mod editor;
mod engine;
mod export;
mod extensions;
mod files;
mod game;
mod groups;
mod inspect;
mod knowledge;
mod layout;
mod logs;
mod lsp;
mod merge;
mod methods;
mod new_scene;
mod node;
mod paging;
mod pictures;
mod project;
mod record;
mod reload;
mod resource;
mod restructure;
mod running_code;
mod runtime;
mod runtime_nodes;
mod saves;
mod scene;
mod scene_nodes;
mod script;
mod settings;
mod setup;
mod signal;
mod status;
mod tabs;
mod test;
mod toolkit;
mod undo;
mod watching;

pub use extensions::find as find_extensions;
use plainspoken::Command;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::codes::ALREADY_EXISTS;
use crate::error::{Error, Result};
use crate::host::Handlers;

/// Users' words, and after the colon the tools' words that `discover_tools` also looks for.
pub const VOCABULARY: &str = include_str!("vocabulary.txt");

type Area = fn(&mut Handlers) -> Vec<Command>;

/// Each area, with its group for `mcp --tools` and `discover_tools`.
const AREAS: &[(&str, Area)] = &[
    ("host", status::commands),
    ("host", doctor::commands),
    ("host", engine::commands),
    ("host", setup::commands),
    ("host", batch::commands),
    ("editor", editor::commands),
    ("editor", addon::commands),
    ("editor", tabs::commands),
    ("editor", reload::commands),
    ("editor", pictures::commands),
    ("classdb", classdb::commands),
    ("classdb", docs::commands),
    ("scene", new_scene::commands),
    ("scene", scene::commands),
    ("scene", scene_nodes::commands),
    ("scene", restructure::commands),
    ("project", knowledge::commands),
    ("project", settings::commands),
    ("project", project::commands),
    ("input_map", settings::input_commands),
    ("layer_naming", settings::layer_commands),
    ("asset_ops", assets::commands),
    ("resource_io", resource::commands),
    ("files", files::commands),
    ("files", undo::commands),
    ("files", diff::commands),
    ("files", merge::commands),
    ("node", node::commands),
    ("node", methods::commands),
    ("node", inspect::commands),
    ("node", groups::commands),
    ("node", layout::commands),
    ("signals", signal::commands),
    ("animation", content::animation::commands),
    ("tiles", content::tiles::commands),
    ("tiles", content::gridmap::commands),
    ("geometry", content::path::commands),
    ("geometry", content::collision::commands),
    ("geometry", content::navigation::commands),
    ("3d", content::three_d::commands),
    ("particles", content::particles::commands),
    ("theme", content::theme::commands),
    ("audio", content::audio_buses::commands),
    ("procedural", content::procedural::commands),
    ("placeholders", content::placeholders::commands),
    ("script", script::commands),
    ("user_data", saves::commands),
    ("extensions", extensions::commands),
    ("lsp", lsp::commands),
    ("check", check::commands),
    ("export", export::commands),
    ("game", game::commands),
    ("game", watching::commands),
    ("runtime", runtime::commands),
    ("runtime", runtime_nodes::commands),
    ("runtime", running_code::commands),
    ("debugger", debugger::commands),
    ("test", test::commands),
    ("test", record::commands),
    ("logs", logs::commands),
];

pub fn all(host: &mut Handlers) -> Vec<Command> {
    let areas =
        AREAS.iter().flat_map(|(group, area)| area(host).into_iter().map(|c| c.group(*group)));
    let lenient = |command: Command| match toolkit::IGNORED
        .iter()
        .find(|(tool, _)| *tool == command.name())
    {
        Some((_, arguments)) => command.ignores(arguments),
        None => command,
    };
    let commands: Vec<_> = areas.map(lenient).collect();
    host.note_readers(&commands);
    commands
}

#[derive(Deserialize, JsonSchema)]
struct NoArguments {}

/// What a creating tool did.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Created,
    Returned,
    Replaced,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum IfExists {
    #[default]
    Return,
    Fail,
    Replace,
}

impl IfExists {
    fn status(self, path: &gdpilot_project::ResPath, exists: bool) -> Result<Status> {
        match self {
            _ if !exists => Ok(Status::Created),
            Self::Return => Ok(Status::Returned),
            Self::Replace => Ok(Status::Replaced),
            Self::Fail => Err(Error::new(ALREADY_EXISTS, format!("{path} exists."))
                .suggest("Choose another path, or set if_exists to return or replace.")),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Visibility {
    Public,
    Private,
    #[default]
    All,
}

impl Visibility {
    fn of(variable: &str) -> Self {
        if variable.starts_with('_') { Self::Private } else { Self::Public }
    }

    fn covers(self, other: Self) -> bool {
        self == Self::All || self == other
    }
}

/// Says which of the given arguments had no effect, since the thing was there already.
fn warn_ignored(caller: &crate::host::Caller, thing: &str, arguments: &[(&str, bool)]) {
    let given: Vec<_> =
        arguments.iter().filter(|(_, given)| *given).map(|(name, _)| *name).collect();
    if !given.is_empty() {
        let message =
            format!("{thing} exists and is unchanged; not applied: {}.", given.join(", "));
        caller.warn("ARGUMENTS_IGNORED", message);
    }
}

/// Refuses a file of another kind than the tool handles.
fn require_extension(path: &gdpilot_project::ResPath, extensions: &[&str]) -> Result<()> {
    if path.has_extension(extensions) {
        return Ok(());
    }
    let kinds = extensions.join(", .");
    Err(Error::new(
        crate::codes::INVALID_PATH,
        format!("{path} is of another type than this tool takes."),
    )
    .suggest(format!("Give a path that ends in .{kinds}.")))
}

/// Matches whole names by `*` and `?`, in any letter case. With no pattern, it matches all.
fn glob(pattern: Option<&str>) -> Result<regex::Regex> {
    let pattern = regex::escape(pattern.unwrap_or("*")).replace(r"\*", ".*").replace(r"\?", ".");
    regex::Regex::new(&format!("(?i)^{pattern}$"))
        .map_err(|cause| Error::new(crate::codes::INVALID_PARAMS, cause.to_string()))
}

/// Takes a `data:` URL too, and the line breaks that encoders add.
fn decode_base64(text: &str) -> Result<Vec<u8>> {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let digits: String =
        text.rsplit(";base64,").next().unwrap_or(text).split_whitespace().collect();
    BASE64_STANDARD.decode(digits).map_err(|cause| {
        Error::new(crate::codes::INVALID_PARAMS, format!("The data is not Base64: {cause}"))
    })
}
