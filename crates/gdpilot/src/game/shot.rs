//! Handing a picture over: the full one on disk, and one that a model can take inline.

use std::fs;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use image::{RgbImage, imageops};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::codes::PATH_DENIED;
use crate::error::{Error, Result};
use crate::host::Session;
use crate::output::{self, MAKER, Output};

const OWN_FOLDER: &str = "user://screenshots/";
/// A larger image can break every later turn of a conversation.
pub const MAX_INLINE_SIDE: u32 = 2000;
/// As base64 this stays under the 1 MB that some clients allow a result.
const MAX_INLINE_BYTES: usize = 700_000;
const KEPT_UNNAMED: usize = 200;

#[derive(Deserialize, JsonSchema)]
pub struct ShotOptions {
    #[serde(default)]
    image_response_mode: ResponseMode,
    /// The inline copy's longest side: full, 1024 or 512.
    #[serde(default)]
    image_detail: Detail,
    /// A .png in user://screenshots/; on the CLI, any path.
    save_path: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ResponseMode {
    #[default]
    Inline,
    Disk,
    Both,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Detail {
    #[default]
    Full,
    Mid,
    Low,
}

#[derive(Serialize, JsonSchema)]
pub struct Shot {
    /// The full picture.
    path: PathBuf,
    mime_type: &'static str,
    width: u32,
    height: u32,
    bytes: usize,
    image_detail: Detail,
    /// The inline copy's size, as `WxH`.
    #[serde(skip_serializing_if = "Option::is_none")]
    returned: Option<String>,
    /// The inline copy's size over the full one's. Divide its pixels by this to click on them.
    #[serde(skip_serializing_if = "Option::is_none")]
    scale: Option<f64>,
}

/// Where a picture that has yet to be taken will go.
pub struct Delivery {
    options: ShotOptions,
    path: PathBuf,
}

impl ShotOptions {
    /// Refuses a bad path before any frame is run for the picture.
    pub fn delivery(self, session: &Session) -> Result<Delivery> {
        let folder = session.host.launcher.state.screenshots();
        let Some(given) = &self.save_path else {
            return Ok(Delivery { options: self, path: unnamed_in(folder.join("recent")) });
        };
        let project = session.project();
        let path = match given.strip_prefix(OWN_FOLDER) {
            Some(name) => folder.join(gdpilot_project::ResPath::parse(name)?.relative()),
            // Over MCP this is a reading tool, and must not write among the user's files.
            None if session.caller.owner.is_some() || given.starts_with("user://") => {
                return Err(Error::new(PATH_DENIED, format!("{given:?} is not in {OWN_FOLDER}."))
                    .suggest("Leave save_path out, and copy the file that `path` names."));
            }
            None if given.starts_with("res://") => {
                project.ensure_writable(&project.resolve(given)?)?
            }
            None => session.caller.cwd.join(given),
        };
        Output::Picture.admit(&path)?;
        Ok(Delivery { options: self, path })
    }

    fn inline_copy(&self, picture: &RgbImage, mut png: Vec<u8>) -> ([u32; 2], Vec<u8>) {
        let full = [picture.width(), picture.height()];
        let longest = full[0].max(full[1]);
        let mut side = longest.min(match self.image_detail {
            Detail::Full => MAX_INLINE_SIDE,
            Detail::Mid => 1024,
            Detail::Low => 512,
        });
        loop {
            let size = full.map(|length| (length * side / longest).max(1));
            if size != full {
                png = encode(&imageops::thumbnail(picture, size[0], size[1]));
            }
            if png.len() <= MAX_INLINE_BYTES {
                return (size, png);
            }
            side = side * 3 / 4;
        }
    }
}

impl Delivery {
    /// Saves the picture and, over MCP, adds it to the reply.
    pub fn deliver(self, session: &Session, picture: &RgbImage) -> Result<Shot> {
        let (Self { options, path }, png) = (self, encode(picture));
        output::save(&path, &png)?;
        let ((width, height), bytes) = (picture.dimensions(), png.len());
        let is_inline =
            session.caller.owner.is_some() && options.image_response_mode != ResponseMode::Disk;
        let inline = is_inline.then(|| {
            let (size, png) = options.inline_copy(picture, png);
            session.caller.attach_png(&png);
            (format!("{}x{}", size[0], size[1]), f64::from(size[0]) / f64::from(width))
        });
        let ((returned, scale), image_detail) = (inline.unzip(), options.image_detail);
        Ok(Shot {
            path,
            mime_type: "image/png",
            width,
            height,
            bytes,
            image_detail,
            returned,
            scale,
        })
    }
}

/// A new file's path, for which the oldest ones make room.
fn unnamed_in(folder: PathBuf) -> PathBuf {
    let mut files: Vec<_> =
        fs::read_dir(&folder).into_iter().flatten().flatten().map(|f| f.path()).collect();
    files.sort();
    files.iter().rev().skip(KEPT_UNNAMED - 1).for_each(|old| drop(fs::remove_file(old)));
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    folder.join(format!("{}.png", now.as_micros()))
}

fn encode(picture: &RgbImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width(), picture.height());
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::Filter::Up);
    encoder
        .add_text_chunk("Software".into(), MAKER.into())
        .and_then(|()| encoder.write_header()?.write_image_data(picture))
        .expect("RGB pixels can always be encoded into memory");
    bytes
}
