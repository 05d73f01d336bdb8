//! Lines that an older Godot saved and a newer one still loads, but no longer writes.
//!
//! The snapshots lack them. Left alone, such a line would undo the change when the file is loaded.

use foldhash::HashSet;

use super::Patch;
use crate::link::Difference;
use crate::{Literal, Property, Section};

/// The last steps of a key as they are now, and as they were.
const RENAMED: [(&str, &str); 14] = [
    ("_limits", "max_value"),
    ("_limits", "min_value"),
    ("active", "playback_active"),
    ("auto_translate_mode", "auto_translate"),
    ("callback_mode_method", "method_call_mode"),
    ("callback_mode_process", "playback_process_mode"),
    ("callback_mode_process", "process_callback"),
    ("gi_lightmap_texel_scale", "gi_lightmap_scale"),
    ("influence", "interpolation"),
    ("path_height_offset", "agent_height_offset"),
    ("polygon_0/polygon", "polygon"),
    ("rendering_quadrant_size", "cell_quadrant_size"),
    ("size", "extents"),
    ("time_horizon_agents", "time_horizon"),
];

/// Before 4.6, a player's libraries were one dictionary. Now each is `libraries/NAME`.
const LIBRARIES: &str = "libraries";

impl Patch<'_> {
    /// Brings the old lines of the section `out` into step, and leaves the edits still to be made.
    pub(super) fn merge_former_keys(
        &mut self,
        edits: &mut Vec<Difference>,
        base: Option<&Section>,
        out: usize,
    ) {
        let Some(file) = self.file.sections.get(out) else { return };
        // A key that the engine saves too is no former one, but some script's variable.
        let is_former = |key: &str| base.is_none_or(|base| base.property(key).is_none());
        let renamed: HashSet<_> = edits.iter().flat_map(|edit| former_keys(edit.key)).collect();
        // Old tile sets spell out each tile's default velocities, and any line makes its tile anew.
        let removals = edits.iter().filter(|edit| edit.after.is_none()).map(|edit| edit.key);
        let tiles: HashSet<_> = removals.filter(|key| tile_of(key) == Some(key)).collect();
        self.out[out].retain_properties(|property| {
            let key = property.key();
            !(renamed.contains(key) && is_former(key)
                || tile_of(key).is_some_and(|tile| tiles.contains(tile)))
        });

        let libraries = file.property(LIBRARIES).filter(|_| is_former(LIBRARIES));
        let Some(Literal::Dictionary(old)) = libraries.map(Property::value) else { return };
        let mut entries = old.clone();
        edits.retain(|edit| {
            let Some((LIBRARIES, name)) = edit.key.split_once('/') else { return true };
            let at = entries.iter().position(|(key, _)| key.as_str() == Some(name));
            let value = edit.after.and_then(|value| Literal::parse(&self.translate(value)).ok());
            match (at, value) {
                (Some(at), Some(value)) => entries[at].1 = value,
                (Some(at), None) => drop(entries.remove(at)),
                (None, Some(value)) => entries.push((Literal::StringName(name.into()), value)),
                (None, None) => {}
            }
            file.property(edit.key).is_some()
        });
        if entries != old {
            self.out[out].set_property(LIBRARIES, Literal::Dictionary(entries));
        }
    }
}

fn former_keys(key: &str) -> impl Iterator<Item = String> {
    RENAMED.iter().filter_map(move |(now, then)| {
        let start =
            key.strip_suffix(now).filter(|start| start.is_empty() || start.ends_with('/'))?;
        Some(format!("{start}{then}"))
    })
}

/// The `X:Y/ALTERNATIVE` with which the keys of an atlas's tile start.
fn tile_of(key: &str) -> Option<&str> {
    let (x, rest) = key.split_once(':')?;
    let (y, rest) = rest.split_once('/')?;
    let alternative = rest.split('/').next()?;
    let is_tile = [x, y, alternative].iter().all(|number| number.parse::<u32>().is_ok());
    is_tile.then(|| &key[..x.len() + y.len() + alternative.len() + 2])
}
