//! Handing a picture over: the full one on disk, and one that a model can take inline.

use std::fs;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{RgbImage, imageops};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::codes::{INVALID_PATH, PATH_DENIED, WRITE_FAILED};
use crate::error::{Error, Result};
use crate::host::Session;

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

impl ShotOptions {
    /// Saves the picture and, over MCP, adds it to the reply.
    pub fn deliver(&self, session: &Session, picture: &RgbImage) -> Result<Shot> {
        let (path, png) = (self.destination(session)?, encode(picture));
        fs::create_dir_all(path.parent().unwrap_or(&path))
            .and_then(|()| fs::write(&path, &png))
            .map_err(|cause| {
                Error::new(WRITE_FAILED, format!("Could not write {}: {cause}.", path.display()))
            })?;
        let ((width, height), bytes) = (picture.dimensions(), png.len());
        let is_inline =
            session.caller.owner.is_some() && self.image_response_mode != ResponseMode::Disk;
        let inline = is_inline.then(|| {
            let (size, png) = self.inline_copy(picture, png);
            session.caller.attach_png(&png);
            (format!("{}x{}", size[0], size[1]), f64::from(size[0]) / f64::from(width))
        });
        let ((returned, scale), image_detail) = (inline.unzip(), self.image_detail);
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

    fn destination(&self, session: &Session) -> Result<PathBuf> {
        let folder = session.host.launcher.state.screenshots();
        let Some(given) = &self.save_path else { return Ok(unnamed_in(folder.join("recent"))) };
        if !given.to_lowercase().ends_with(".png") {
            return Err(Error::new(INVALID_PATH, format!("{given:?} does not end in .png.")));
        }
        if let Some(name) = given.strip_prefix(OWN_FOLDER) {
            return Ok(folder.join(gdpilot_project::ResPath::parse(name)?.relative()));
        }
        // Over MCP this is a reading tool, and must not replace the user's files.
        if session.caller.owner.is_some() || given.starts_with("user://") {
            return Err(Error::new(PATH_DENIED, format!("{given:?} is not in {OWN_FOLDER}."))
                .suggest("Leave save_path out, and copy the file that `path` names."));
        }
        let project = session.project();
        Ok(match given.starts_with("res://") {
            true => project.ensure_writable(&project.resolve(given)?)?,
            false => session.caller.cwd.join(given),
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
    let mut png = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Up);
    picture.write_with_encoder(encoder).expect("RGB pixels can always be encoded into memory");
    png
}
