//! Files in `user://`: those of a running game, of playtests to come, or of the player.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use gdpilot_engine::{args, redirected_data_dir};
use gdpilot_project::{ResPath, replace_file};
use plainspoken::{Command, Danger, Effect, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::codes::*;
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};

const SCHEME: &str = "user://";
const MAX_PAGE_BYTES: usize = 256 << 10;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let commands = [
        host.tool(
            "save_list",
            "List a folder of the game's user:// data, such as its saved games.",
            list,
        )
        .danger(Danger::Safe)
        .errors(&[SAVE_READ_FAILED])
        .external()
        .example("What the game has saved", "gdpilot save list"),
        host.tool(
            "save_read",
            "Read a saved game, or another file in the game's user:// data.",
            read,
        )
        .danger(Danger::Safe)
        .errors(&[SAVE_READ_FAILED])
        .external()
        .example("A saved game", "gdpilot save read user://save.json"),
        host.tool(
            "save_write",
            "Write a saved game, or another file in the user:// data that playtests find.",
            write,
        )
        .danger(Danger::Destructive)
        .effect(Effect::Updated)
        .errors(&[SAVE_WRITE_FAILED])
        .requires(Rule::OneOf(&["content", "content_base64"]))
        .previews()
        .idempotent()
        .long_text("content")
        .example(
            "Start playtests at level 3",
            r#"gdpilot save write user://save.json --content '{"level": 3}'"#,
        ),
        host.tool(
            "save_delete",
            "Delete a saved game, or another file in the game's user:// data.",
            delete,
        )
        .danger(Danger::Destructive)
        .effect(Effect::Deleted)
        .errors(&[SAVE_DELETE_FAILED])
        .previews()
        .needs_confirmation()
        .example("Start afresh", "gdpilot save delete user://save.json --confirm-destructive"),
    ];
    commands
        .map(|command| {
            command
                .errors(&[GAME_NOT_RUNNING, GAME_PAUSED])
                .positional("path")
                .keywords(&["savegame", "progress", "slot"])
        })
        .into()
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Store {
    /// The running game's own.
    Game,
    /// What game_start gives each game a copy of, or with keep_saves lets it change.
    Playtest,
    /// The real one, of the game as a person runs it.
    Player,
}

#[derive(Deserialize, JsonSchema)]
struct Address {
    /// A user:// path.
    path: Option<String>,
    /// Default: game if one is running, else playtest.
    store: Option<Store>,
}

#[derive(Serialize, JsonSchema)]
struct Place {
    path: String,
    store: Store,
    #[serde(skip)]
    file: PathBuf,
}

impl Address {
    fn locate(&self, session: &mut Session) -> Result<Place> {
        let given = self.path.as_deref().unwrap_or(SCHEME);
        let denied = |cause: &str| {
            Error::new(PATH_DENIED, format!("{given} cannot be used: {cause}."))
                .suggest("Give a path such as user://save.json.")
        };
        let inside = given.strip_prefix(SCHEME).filter(|rest| !rest.contains("://"));
        let inside = inside.ok_or_else(|| denied("it does not start with user://"))?;
        let inside = ResPath::parse(inside).map_err(|_| denied("it is no path inside user://"))?;
        let (store, root) = self.root(session)?;
        let mut file = root.clone();
        for part in inside.parts() {
            file.push(part);
            if file.is_symlink() {
                return Err(denied("it leads through a link"));
            }
        }
        Ok(Place { path: format!("{SCHEME}{}", inside.relative()), store, file })
    }

    /// For a file, as against a folder.
    fn locate_file(&self, session: &mut Session) -> Result<Place> {
        let place = self.locate(session)?;
        if place.path == SCHEME || place.file.is_dir() {
            return Err(Error::new(INVALID_PATH, format!("{} is a folder.", place.path))
                .suggest("Give a file's path; save_list shows them."));
        }
        Ok(place)
    }

    fn root(&self, session: &mut Session) -> Result<(Store, PathBuf)> {
        if matches!(self.store, None | Some(Store::Game)) {
            let asked = session.play(None, |play| {
                Ok(play.tree().engine.call("OS", "get_user_data_dir", args![])?.to::<String>()?)
            });
            match asked {
                Err(error) if error.is(GAME_NOT_RUNNING) && self.store.is_none() => {}
                folder => return Ok((Store::Game, folder?.into())),
            }
        }
        let store = self.store.unwrap_or(Store::Playtest);
        let data = match store {
            Store::Player => dirs::data_dir()
                .ok_or_else(|| Error::new(FAILED, "This user has no home folder."))?,
            _ => redirected_data_dir(&session.host.launcher.state.saves()),
        };
        Ok((store, data.join(session.project().settings()?.user_folder())))
    }
}

impl Place {
    fn failure(&self, code: plainspoken::Code) -> impl Fn(io::Error) -> Error {
        const ELSEWHERE: &str = "What a game writes goes when it ends, unless it was started with \
            keep_saves. The player's own files are in store=player.";
        let advice = if self.store == Store::Playtest {
            ELSEWHERE
        } else {
            "List the files with save_list."
        };
        move |cause| match cause.kind() {
            io::ErrorKind::NotFound => Error::new(NOT_FOUND, format!("There is no {}.", self.path))
                .context("store", self.store)
                .suggest(advice),
            _ => Error::new(code, format!("{}: {cause}.", self.path)),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Listing {
    #[serde(flatten)]
    place: Place,
    files: Vec<String>,
    directories: Vec<String>,
    file_count: usize,
    directory_count: usize,
}

fn list(session: &mut Session, address: Address) -> Result<Listing> {
    let place = address.locate(session)?;
    let (mut files, mut directories) = (Vec::new(), Vec::new());
    // The root is only made when something is first written.
    if place.path != SCHEME || place.file.exists() {
        for entry in fs::read_dir(&place.file).map_err(place.failure(SAVE_READ_FAILED))?.flatten() {
            let list = if entry.path().is_dir() { &mut directories } else { &mut files };
            list.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    files.sort();
    directories.sort();
    Ok(Listing {
        place,
        file_count: files.len(),
        directory_count: directories.len(),
        files,
        directories,
    })
}

#[derive(Deserialize, JsonSchema)]
struct ReadPage {
    #[serde(flatten)]
    address: Address,
    /// In bytes: the previous reply's next_offset.
    offset: Option<u64>,
    /// Default 65536, at most 262144.
    #[schemars(range(min = 1))]
    max_bytes: Option<usize>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
struct Content {
    #[serde(flatten)]
    place: Place,
    offset: u64,
    /// utf8 or base64.
    encoding: &'static str,
    content: Option<String>,
    /// For what is not text.
    content_base64: Option<String>,
    returned: usize,
    total_bytes: u64,
    has_more: bool,
    next_offset: Option<u64>,
}

fn read(session: &mut Session, args: ReadPage) -> Result<Content> {
    let (place, offset) = (args.address.locate_file(session)?, args.offset.unwrap_or(0));
    let limit = args.max_bytes.unwrap_or(64 << 10).min(MAX_PAGE_BYTES);
    let (mut bytes, total_bytes) =
        read_part(&place.file, offset, limit).map_err(place.failure(SAVE_READ_FAILED))?;
    // A page ends between characters.
    if let Err(cut) = str::from_utf8(&bytes)
        && cut.error_len().is_none()
        && cut.valid_up_to() > 0
        && offset + (bytes.len() as u64) < total_bytes
    {
        bytes.truncate(cut.valid_up_to());
    }
    let content =
        str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0')).map(str::to_owned);
    let next_offset = Some(offset + bytes.len() as u64).filter(|next| *next < total_bytes);
    Ok(Content {
        place,
        offset,
        encoding: if content.is_some() { "utf8" } else { "base64" },
        content_base64: content.is_none().then(|| BASE64_STANDARD.encode(&bytes)),
        content,
        returned: bytes.len(),
        total_bytes,
        has_more: next_offset.is_some(),
        next_offset,
    })
}

/// With the file's whole length.
fn read_part(file: &Path, offset: u64, limit: usize) -> io::Result<(Vec<u8>, u64)> {
    let (mut file, mut bytes) = (File::open(file)?, Vec::new());
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(offset.min(length)))?;
    file.take(limit as u64).read_to_end(&mut bytes)?;
    Ok((bytes, length))
}

#[derive(Deserialize, JsonSchema)]
struct Write {
    #[serde(flatten)]
    address: Address,
    content: Option<String>,
    content_base64: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Written {
    #[serde(flatten)]
    place: Place,
    bytes_written: usize,
    effect: Effect,
}

fn write(session: &mut Session, args: Write) -> Result<Written> {
    let place = args.address.locate_file(session)?;
    let bytes = match args.content {
        Some(text) => text.into_bytes(),
        None => super::decode_base64(&args.content_base64.unwrap_or_default())?,
    };
    let effect = if place.file.exists() { Effect::Updated } else { Effect::Created };
    if !session.caller.dry_run {
        let made = place.file.parent().map_or(Ok(()), fs::create_dir_all);
        made.and_then(|()| replace_file(&place.file, &bytes))
            .map_err(place.failure(SAVE_WRITE_FAILED))?;
    }
    Ok(Written { place, bytes_written: bytes.len(), effect })
}

fn delete(session: &mut Session, address: Address) -> Result<Place> {
    let place = address.locate_file(session)?;
    let done = if session.caller.dry_run {
        place.file.metadata().map(drop)
    } else {
        fs::remove_file(&place.file)
    };
    done.map_err(place.failure(SAVE_DELETE_FAILED))?;
    Ok(place)
}
