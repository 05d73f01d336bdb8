//! Reading and writing properties. A write is checked against the declared type and read back.

use gdpilot_engine::{Object, Type, Variant, args};
use serde_json::Value;

use super::slots::Slot;
use super::{LiveTree, Place};
use crate::codes::{INVALID_PARAMS, INVALID_STATE, PROPERTY_NOT_FOUND, SET_FAILED};
use crate::error::{Error, Result};
use crate::values::{Declaration, Expected, is_close, plain_json};

/// Properties that others depend on, and that are therefore set first.
pub(super) const FIRST: [&str; 3] = ["script", "shader", "layout_mode"];
/// Properties of a node that are the scene's structure, and where to change them instead.
const STRUCTURAL: [(&str, &str); 3] =
    [("name", "node_manage"), ("owner", "node_manage"), ("scene_file_path", "scene_instantiate")];

impl Slot<'_> {
    fn is_optional(&self) -> bool {
        self.is_whole() && self.property.starts_with("theme_override_")
    }
}

pub struct Written {
    pub old: Variant,
    pub new: Variant,
    /// Whether a shared resource was replaced by a copy.
    pub made_unique: bool,
    /// What to tell the user if the engine stored another value than it was given.
    adjustment: Option<String>,
}

impl LiveTree<'_> {
    pub fn get_property(&mut self, object: Object, path: &str) -> Result<Variant> {
        let value = self.get_indexed(object, path)?;
        // Null is also what the engine says of a property that does not exist.
        if value == Variant::Nil {
            let slot = self.slot(object, path, |_, _, inner| Ok(inner))?;
            let held = self.held_in(&slot)?;
            if held == Variant::Nil && slot.is_whole() && slot.property.starts_with("metadata/") {
                return Err(self.no_such_property(slot.object, slot.indexed)?);
            }
            return Ok(held);
        }
        Ok(value)
    }

    pub fn set_properties<'v>(
        &mut self,
        object: Object,
        properties: impl IntoIterator<Item = (&'v String, &'v Value)>,
    ) -> Result<()> {
        let mut properties: Vec<_> = properties.into_iter().collect();
        properties.sort_by_key(|(name, _)| !FIRST.contains(&name.as_str()));
        // JSON has no order, and `frame` needs `hframes` first, as `value` does `max_value`.
        let mut again = Vec::new();
        for (name, value) in properties {
            match self.attempt(object, name, value, false) {
                Ok(Written { adjustment: None, .. }) => {}
                Err(error)
                    if error.is(PROPERTY_NOT_FOUND) && self.bring_about(object, name, value)? => {}
                Err(error) if !error.is(SET_FAILED) && !error.is(PROPERTY_NOT_FOUND) => {
                    return Err(error);
                }
                first => again.push((name, value, first)),
            }
        }
        for (name, value, first) in again {
            let written = match self.attempt(object, name, value, false) {
                Err(error) if error.is(SET_FAILED) && first.is_ok() => first,
                second => second,
            };
            self.warn_if_adjusted(&written?);
        }
        Ok(())
    }

    /// Sets a resource's property that exists only once it is set, as the loader does with an
    /// animation's `tracks/0/type`. Returns whether it now holds the value.
    fn bring_about(&mut self, object: Object, name: &str, value: &Value) -> Result<bool> {
        if !name.contains('/')
            || name.contains(':')
            || self.engine.declaration(object, name)? != Variant::Nil
            || !self.engine.call(object, "is_class", args!["Resource"])?.to()?
        {
            return Ok(false);
        }
        let wanted = self.read_value(value, &Expected::Any).map_err(|error| error.at(name))?;
        self.engine.set(object, name, wanted.clone())?;
        Ok(self.engine.declaration(object, name)? != Variant::Nil
            && is_close(&self.engine.get(object, name)?, &wanted))
    }

    /// With `make_unique`, a shared resource on the way is first replaced by a copy of its own.
    pub fn set_property(
        &mut self,
        object: Object,
        path: &str,
        value: &Value,
        make_unique: bool,
    ) -> Result<Written> {
        self.attempt(object, path, value, make_unique).inspect(|done| self.warn_if_adjusted(done))
    }

    fn warn_if_adjusted(&self, written: &Written) {
        if let Some(message) = &written.adjustment {
            self.caller.warn("VALUE_ADJUSTED", message);
        }
    }

    pub(super) fn warn_of_complaint(&self, property: &str, complaint: Option<String>) {
        if let Some(complaint) = complaint {
            self.caller.warn("ENGINE_ERROR", format!("Setting {property} raised: {complaint}"));
        }
    }

    fn attempt(
        &mut self,
        object: Object,
        path: &str,
        value: &Value,
        make_unique: bool,
    ) -> Result<Written> {
        let mut made_unique = false;
        let slot = self.slot(object, path, |tree, slot, inner| {
            let own = tree.own_resource(slot, inner, make_unique)?;
            made_unique |= own != inner;
            Ok(own)
        })?;
        self.prepare_for(&slot)?;
        let old = self.held_in(&slot)?;
        let expected = &match (&slot.declaration.expected, &old) {
            // The engine misdeclares some storage, such as a curve's points and a track's keys.
            (Expected::Plain(Type::Int), Variant::Array(_))
            | (Expected::Array(_), Variant::Dictionary(_)) => Expected::of(old.kind()),
            (declared, _) => declared.clone(),
        };
        let wanted = match (value, &old, expected) {
            (Value::String(text), Variant::String(_), Expected::Any) => text.into(),
            // A theme override is taken off with null.
            _ if slot.is_optional() && (value.is_null() || value == "null") => Variant::Nil,
            _ => self.read_value(value, expected).map_err(|error| error.at(path))?,
        };
        self.require_savable(&wanted, expected).map_err(|error| error.at(path))?;
        let written = self.write(&slot, old, wanted).map_err(|error| error.at(path))?;
        Ok(Written { made_unique, ..written })
    }

    fn write(&mut self, slot: &Slot, old: Variant, wanted: Variant) -> Result<Written> {
        let in_editor = !matches!(self.place, Place::Game);
        // Such a property, like a Node3D's position, is saved only if it changes another.
        let is_indirect = in_editor && slot.declaration.usage & Declaration::STORAGE == 0;
        let stored_before = is_indirect.then(|| self.stored(slot.object)).transpose()?;
        let mark = self.engine.log().last_id();
        self.put(slot, wanted.clone())?;
        let complaint = self.first_error_since(mark);
        let new = self.held_in(slot)?;
        let shown = || plain_json(&new, |_| "an object".into());
        let is_kept = is_close(&new, &wanted);
        if !is_kept && new == old {
            if slot.property == "unique_name_in_owner" {
                self.require_free_unique_name(slot.object)?;
            }
            let why = complaint.map(|text| format!(" It said: {text}")).unwrap_or_default();
            return Err(Error::new(
                SET_FAILED,
                format!("The engine kept the old value, {}.{why}", shown()),
            )
            .suggest(
                "The value may be out of range, or another property may have to be set first.",
            ));
        }
        if new != old
            && let Err(refusal) = self.require_lasting(slot, stored_before, (&old, &new))
        {
            // Or a second attempt would find nothing to change, and pass.
            self.put(slot, old)?;
            return Err(refusal);
        }
        self.warn_of_complaint(slot.indexed, complaint.filter(|_| is_kept));
        let adjustment =
            (!is_kept).then(|| format!("The engine stored {} as {}.", slot.indexed, shown()));
        Ok(Written { old, new, made_unique: false, adjustment })
    }

    fn require_lasting(
        &mut self,
        slot: &Slot,
        stored_before: Option<Variant>,
        change: (&Variant, &Variant),
    ) -> Result<()> {
        if slot.is_whole() {
            self.check_change(slot.object, slot.property, change)?;
        }
        match stored_before {
            Some(before) if before == self.stored(slot.object)? => {
                Err(Error::new(SET_FAILED, "This property is not saved in a file.").suggest(
                    "Another may have to switch it on first, or a container may decide it. Otherwise set it from a script.",
                ))
            }
            _ => Ok(()),
        }
    }

    fn prepare_for(&mut self, slot: &Slot) -> Result<()> {
        if matches!(self.place, Place::Game) {
            return Ok(());
        }
        if let Some((_, tool)) = STRUCTURAL.iter().find(|(name, _)| *name == slot.property)
            && self.engine.call(slot.object, "is_class", args!["Node"])?.to()?
        {
            let message = format!("A node's {} is part of the scene's structure.", slot.property);
            return Err(Error::new(INVALID_PARAMS, message).suggest(format!("Use {tool}.")));
        }
        if slot.property == "anchors_preset" {
            self.enable_anchors(slot.object)?;
        }
        Ok(())
    }

    /// A control ignores a preset until it is in anchor mode, which the inspector also sets.
    pub fn enable_anchors(&mut self, control: Object) -> Result<()> {
        const ANCHORS: i64 = 1;
        // One with no control above it reports a mode of its own, and may yet have to be given it.
        let mode: i64 = self.engine.get(control, "layout_mode")?.to()?;
        Ok(self.engine.set(control, "layout_mode", mode.max(ANCHORS))?)
    }

    /// What the property, or the component that the path ends in, accepts.
    pub fn expected_by(&mut self, object: Object, path: &str) -> Result<Expected> {
        Ok(self.slot(object, path, |_, _, inner| Ok(inner))?.declaration.expected)
    }

    /// A change inside a resource that another file owns would never be saved.
    fn own_resource(&mut self, slot: &Slot, inner: Object, make_unique: bool) -> Result<Object> {
        let property = slot.indexed;
        let (Place::Scene { path: file, .. } | Place::Resource(file)) = self.place else {
            return Ok(inner);
        };
        let Variant::String(path) = self.engine.get(inner, "resource_path")? else {
            let message = format!("{property} refers to another node.");
            return Err(Error::new(INVALID_PARAMS, message)
                .suggest("Set the property on that node itself."));
        };
        let home = path.split("::").next().unwrap_or_default();
        // A file that is loaded from a copy has its home outside the project.
        if !make_unique && (!home.starts_with("res://") || home == file.as_str()) {
            self.warn_if_shared(&path, property, "set make_unique");
            return Ok(inner);
        }
        if !make_unique {
            return Err(Error::new(
                INVALID_STATE,
                format!("{property} is a resource that is saved in {home}."),
            )
            .suggest("Set make_unique to embed a copy of it here, or edit that file."));
        }
        let copy: Object = self.engine.call(inner, "duplicate", args![])?.to()?;
        self.put(slot, copy.into())?;
        Ok(copy)
    }
}
