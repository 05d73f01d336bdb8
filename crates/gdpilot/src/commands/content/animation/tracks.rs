//! The tracks of an animation.

use gdpilot_engine::{Call, Object, args};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::codes::NOT_UNIQUE;
use crate::commands::content::unknown;
use crate::error::{Error, Result};
use crate::live::LiveTree;

// In the order of `Animation.TrackType`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TrackType {
    Value,
    #[serde(rename = "position_3d")]
    Position,
    #[serde(rename = "rotation_3d")]
    Rotation,
    #[serde(rename = "scale_3d")]
    Scale,
    BlendShape,
    Method,
    Bezier,
    Audio,
    Animation,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Track {
    pub track_idx: i64,
    pub track_path: String,
    pub track_type: TrackType,
    pub key_count: i64,
}

pub fn tracks_of(tree: &mut LiveTree, animation: Object) -> Result<Vec<Track>> {
    use TrackType::*;
    const TYPES: [TrackType; 9] =
        [Value, Position, Rotation, Scale, BlendShape, Method, Bezier, Audio, Animation];
    let count: i64 = tree.ask(animation, "get_track_count", args![])?;
    let questions = ["track_get_path", "track_get_type", "track_get_key_count"];
    let calls =
        (0..count).flat_map(|at| questions.map(|method| Call::new(animation, method, args![at])));
    let answers = tree.engine.call_all(calls)?;
    let tracks = answers.as_chunks::<3>().0.iter().cloned().zip(0..).map(
        |([path, kind, keys], track_idx)| {
            let track_type = *TYPES.get(kind.to::<i64>()? as usize).unwrap_or(&Value);
            Ok(Track { track_idx, track_path: path.to()?, track_type, key_count: keys.to()? })
        },
    );
    tracks.collect()
}

/// `./Sprite:frame` is `Sprite:frame`, and a second track for it would fight the first.
fn plain(path: &str) -> &str {
    path.trim_start_matches("./")
}

/// The one track with this path, and with this type if one is given.
pub fn find_track(
    tree: &mut LiveTree,
    animation: Object,
    path: &str,
    kind: Option<TrackType>,
) -> Result<Track> {
    let tracks = tracks_of(tree, animation)?;
    let fits = |track: &&Track| {
        plain(&track.track_path) == plain(path) && kind.is_none_or(|kind| kind == track.track_type)
    };
    match tracks.iter().filter(fits).collect::<Vec<_>>()[..] {
        [] => Err(unknown(
            "such track as",
            path,
            &tracks.iter().map(|track| &track.track_path).collect::<Vec<_>>(),
        )),
        [first, .., last] if first.track_type != last.track_type => {
            Err(Error::new(NOT_UNIQUE, format!("Tracks of several types have the path {path:?}."))
                .suggest("Give track_type."))
        }
        [track, ..] => Ok(track.clone()),
    }
}
