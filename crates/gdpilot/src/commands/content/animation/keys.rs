//! Writing and reading the keys of one track.

mod read;

use gdpilot_engine::{Object, Variant, args};
use plainspoken::{AnyValue, Command, Danger, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Player;
use super::target::Target;
use super::tracks::{Track, TrackType, find_track};
use crate::codes::{INVALID_METHOD, NOT_FOUND, NOT_UNIQUE, PROPERTY, SCENE};
use crate::commands::Status;
use crate::commands::content::{RESOURCE_FILE, each, invalid, needed, unknown};
use crate::error::Result;
use crate::host::{Handlers, Session};
use crate::live::LiveTree;
use crate::workspace::Work;
use read::{get_keys, keys_of};

const FIND_APPROXIMATELY: i32 = 1;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("animation_keyframe", "Add or remove keys on a track of any type. A missing track, animation or library is made.", keyframe)
            .errors(SCENE)
            .errors(PROPERTY)
            .errors(RESOURCE_FILE)
            .errors(&[INVALID_METHOD, NOT_UNIQUE])
            .requires(Rule::Excludes("keys", &["time", "value", "transition"]))
            .idempotent()
            .positional("action")
            .positional("player_path")
            .positional("animation_name")
            .positional("track_path")
            .keywords(&["animate", "tween", "timeline", "property"])
            .example("Fade out", r#"gdpilot animation keyframe add AnimationPlayer fade Player:modulate:a --scene res://level.tscn --keys '[{"time": 0, "value": 1}, {"time": 1, "value": 0}]'"#),
        host.tool("animation_get_keys", "Read the keys of one track of an animation.", get_keys)
            .danger(Danger::Safe)
            .errors(SCENE)
            .errors(PROPERTY)
            .errors(&[NOT_UNIQUE])
            .external()
            .positional("player_path")
            .positional("animation_name")
            .positional("track_path")
            .keywords(&["keyframes"])
            .example("One track", "gdpilot animation get-keys AnimationPlayer fade Player:modulate:a --scene res://level.tscn"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct TrackPath {
    #[serde(flatten)]
    player: Player,
    /// NAME, or LIBRARY/NAME.
    animation_name: String,
    /// From the player's root_node: Node:property for value and bezier, Mesh:shape for blend_shape,
    /// else a node, or Skeleton:bone.
    track_path: String,
    /// Default: that of the track with this path, or for a new one value.
    track_type: Option<TrackType>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Add,
    Remove,
    RemoveTrack,
}

// These two are in the engine's order.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Interpolation {
    Nearest,
    Linear,
    Cubic,
    LinearAngle,
    CubicAngle,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum UpdateMode {
    Continuous,
    Discrete,
    Capture,
}

#[derive(Deserialize, JsonSchema)]
struct Keyframe {
    action: Action,
    #[serde(flatten)]
    track: TrackPath,
    #[serde(flatten)]
    key: NewKey,
    /// Several at once.
    #[schemars(length(min = 1))]
    keys: Option<Vec<NewKey>>,
    interpolation: Option<Interpolation>,
    /// Of a value track. Default for a new one: discrete unless its type can blend.
    update_mode: Option<UpdateMode>,
}

#[derive(Deserialize, JsonSchema)]
struct NewKey {
    /// In seconds.
    #[schemars(range(min = 0))]
    time: Option<f64>,
    /// rotation_3d: a quaternion, or [x, y, z] in degrees. method: a name or {method, args}. bezier: a
    /// number or {value, in_handle, out_handle}. audio: a path or {stream, start_offset, end_offset}.
    #[serde(default, deserialize_with = "crate::commands::node::given")]
    #[schemars(skip_serializing_if = "Option::is_none")]
    value: Option<AnyValue>,
    /// Easing towards the next key: 1 is linear, below 1 eases out, above 1 eases in.
    transition: Option<f64>,
}

#[derive(Default, Serialize, JsonSchema)]
struct Keyed {
    /// For add: whether the last key is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    animation_created: bool,
    track_idx: i64,
    /// Of the last key, as are time and value.
    #[serde(skip_serializing_if = "Option::is_none")]
    key_idx: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    removed_value: Option<Value>,
}

fn keyframe(session: &mut Session, args: Keyframe) -> Result<Keyed> {
    let mut work = session.workspace()?;
    if let Action::Add = args.action {
        return args.add(&mut work);
    }
    args.track.player.change(&mut work, &args.track.animation_name, false, |tree, animation, _| {
        let track_idx = args.track.find(tree, animation)?.track_idx;
        if let Action::Remove = args.action {
            return args.for_each_key(|key| key.remove(tree, animation, track_idx));
        }
        tree.order(animation, "remove_track", args![track_idx])?;
        Ok(Keyed { track_idx, ..Keyed::default() })
    })
}

impl TrackPath {
    fn find(&self, tree: &mut LiveTree, animation: Object) -> Result<Track> {
        find_track(tree, animation, &self.track_path, self.track_type)
    }
}

impl Keyframe {
    fn for_each_key(&self, mut work: impl FnMut(&NewKey) -> Result<Keyed>) -> Result<Keyed> {
        match &self.keys {
            Some(keys) => Ok(each("keys", keys, work)?.pop().unwrap_or_default()),
            None => work(&self.key),
        }
    }

    fn add(self, work: &mut Work) -> Result<Keyed> {
        let TrackPath { player, animation_name, track_path, track_type } = &self.track;
        let scene = &mut work.edit_scene(player.scene.as_deref())?;
        let node = player.find(scene)?;
        let found =
            player.animation(scene, animation_name).and_then(|found| self.track.find(scene, found));
        let existing = match found {
            Err(error) if error.is(NOT_FOUND) => None,
            found => Some(found?),
        };
        let kind = existing
            .as_ref()
            .map(|track| track.track_type)
            .or(*track_type)
            .unwrap_or(TrackType::Value);
        if self.update_mode.is_some() && kind != TrackType::Value {
            return Err(invalid("Only a value track has an update_mode."));
        }
        // The engine takes one, and then neither uses nor saves it.
        if matches!(kind, TrackType::Bezier | TrackType::Audio | TrackType::Animation)
            && self.keys.iter().flatten().chain([&self.key]).any(NewKey::is_eased)
        {
            return Err(invalid(
                "The keys of bezier, audio and animation tracks have no transition.",
            )
            .suggest("Leave it out. A bezier key eases by its in_handle and out_handle."));
        }
        let target = Target::check(scene, node, track_path, kind)?;

        player.change(work, animation_name, true, |tree, animation, animation_created| {
            let track = match &existing {
                Some(track) => track.track_idx,
                None => tree.ask(animation, "add_track", args![kind as i32])?,
            };
            let is_discrete =
                existing.is_none() && kind == TrackType::Value && target.is_discrete();
            let update_mode = self.update_mode.or(is_discrete.then_some(UpdateMode::Discrete));
            if existing.is_none() {
                tree.order(
                    animation,
                    "track_set_path",
                    args![track, Variant::node_path(track_path)],
                )?;
            }
            if let Some(mode) = self.interpolation {
                tree.order(animation, "track_set_interpolation_type", args![track, mode as i32])?;
            }
            if let Some(mode) = update_mode {
                tree.order(animation, "value_track_set_update_mode", args![track, mode as i32])?;
            }
            let mut end = 0.0;
            let keyed = self.for_each_key(|key| {
                end = key.time.unwrap_or(end).max(end);
                key.add(tree, animation, track, &target)
            })?;
            let length: f64 = tree.ask(animation, "get_length", args![])?;
            if animation_created {
                tree.order(animation, "set_length", args![length.max(end)])?;
            } else if end as f32 > length as f32 {
                let (length, advice) = (length as f32, "animation_edit sets its length");
                let message = format!(
                    "{animation_name} ends at {length} s, before the key at {end} s. {advice}."
                );
                tree.caller.warn("KEY_PAST_END", message);
            }
            Ok(Keyed { animation_created, ..keyed })
        })
    }
}

impl NewKey {
    fn is_eased(&self) -> bool {
        self.transition.is_some_and(|transition| transition != 1.0)
    }

    fn add(
        &self,
        tree: &mut LiveTree,
        animation: Object,
        track_idx: i64,
        target: &Target,
    ) -> Result<Keyed> {
        let time = needed(self.time, "time")?;
        let value = target.read_key(tree, needed(self.value.as_ref(), "value")?)?;
        let old = key_at(tree, animation, track_idx, time)?;
        let old_value = old
            .map(|at| tree.order(animation, "track_get_key_value", args![track_idx, at]))
            .transpose()?;
        let key_idx: i64 =
            tree.order(animation, "track_insert_key", args![track_idx, time, value])?.to()?;
        if let Some(transition) = self.transition {
            tree.order(
                animation,
                "track_set_key_transition",
                args![track_idx, key_idx, transition],
            )?;
        }
        let stored = tree.order(animation, "track_get_key_value", args![track_idx, key_idx])?;
        let status = match old_value {
            None => Status::Created,
            Some(old) if crate::values::is_close(&old, &stored) => Status::Returned,
            Some(_) => Status::Replaced,
        };
        let value = Some(tree.show_value(&stored)?);
        Ok(Keyed {
            status: Some(status),
            track_idx,
            key_idx: Some(key_idx),
            time: Some(time),
            value,
            ..Keyed::default()
        })
    }

    fn remove(&self, tree: &mut LiveTree, animation: Object, track_idx: i64) -> Result<Keyed> {
        let time = needed(self.time, "time")?;
        let Some(key_idx) = key_at(tree, animation, track_idx, time)? else {
            let times: Vec<_> = keys_of(tree, animation, track_idx)?
                .iter()
                .map(|key| key.time.to_string())
                .collect();
            return Err(unknown("key at", &time.to_string(), &times));
        };
        let value = tree.order(animation, "track_get_key_value", args![track_idx, key_idx])?;
        let removed_value = Some(tree.show_value(&value)?);
        tree.order(animation, "track_remove_key", args![track_idx, key_idx])?;
        Ok(Keyed {
            track_idx,
            key_idx: Some(key_idx),
            time: Some(time),
            removed_value,
            ..Keyed::default()
        })
    }
}

fn key_at(tree: &mut LiveTree, animation: Object, track: i64, time: f64) -> Result<Option<i64>> {
    let found: i64 =
        tree.ask(animation, "track_find_key", args![track, time, FIND_APPROXIMATELY])?;
    Ok((found >= 0).then_some(found))
}
