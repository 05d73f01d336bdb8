//! Attaching scripts to objects in the editor.

use gdpilot_engine::{Call, Object, Variant, args};

use super::LiveTree;
use crate::codes::{CLASS_MISMATCH, INVALID_CLASS};
use crate::error::{Error, Result};
use crate::values::{Declaration, abridged};

impl LiveTree<'_> {
    /// Attaches or detaches a script. Values that were set stay where the new script has a place.
    pub fn set_script(&mut self, object: Object, script: Option<Object>) -> Result<()> {
        let old: Option<Object> = self.engine.call(object, "get_script", args![])?.to()?;
        if old == script {
            return Ok(());
        }
        if let Some(script) = script {
            self.require_fitting_script(object, script)?;
        }
        let mut chosen = Vec::new();
        if let Some(old) = old {
            for (name, value) in self.exports(object)? {
                if self.engine.call(old, "get_property_default_value", args![&name])? != value {
                    chosen.push((name, value));
                }
            }
        }
        let wired = old.map(|old| self.connected_signals(object, old)).transpose()?;
        self.engine.call(object, "set_script", args![script])?;
        for signal in wired.unwrap_or_default() {
            if !self.engine.call(object, "has_signal", args![&signal])?.to::<bool>()? {
                let message = format!("The connections of {signal} went with the old script.");
                self.caller.warn("CONNECTIONS_DROPPED", message);
            }
        }
        let defaults = self.exports(object)?;
        let mut dropped = Vec::new();
        for (name, value) in &chosen {
            let default = defaults.iter().find(|(other, _)| other == name).map(|(_, v)| v);
            match default
                .filter(|default| default.kind() == value.kind() || **default == Variant::Nil)
            {
                Some(_) => self.engine.set(object, name, value.clone())?,
                None => dropped.push(name.as_str()),
            }
        }
        if !dropped.is_empty() {
            let list = abridged(dropped.into_iter());
            self.caller.warn("VALUES_DROPPED", format!("These went with the old script: {list}."));
        }
        Ok(())
    }

    /// Those of the script's signals that the object has connections for.
    fn connected_signals(&mut self, object: Object, script: Object) -> Result<Vec<String>> {
        let mut connected = Vec::new();
        for signal in self.engine.call(script, "get_script_signal_list", args![])?.into_items()? {
            let name: String = signal.field("name")?;
            if !self.connections(object, &name)?.is_empty() {
                connected.push(name);
            }
        }
        Ok(connected)
    }

    /// The script variables that a scene would store, with their values.
    pub fn exports(&mut self, object: Object) -> Result<Vec<(String, Variant)>> {
        let mut exports = Vec::new();
        for entry in self.script_variables(object)? {
            if entry.field::<i64>("usage")? & Declaration::STORAGE != 0 {
                let name: String = entry.field("name")?;
                let value = self.engine.get(object, &name)?;
                exports.push((name, value));
            }
        }
        Ok(exports)
    }

    /// The script is asked, since in the editor only a `@tool` script's object marks them as its.
    pub fn script_variables(&mut self, object: Object) -> Result<Vec<Variant>> {
        match self.engine.call(object, "get_script", args![])?.to::<Option<Object>>()? {
            Some(script) => {
                Ok(self.engine.call(script, "get_script_property_list", args![])?.into_items()?)
            }
            None => Ok(Vec::new()),
        }
    }

    /// The editor attaches any script to any node, and only the game finds out.
    fn require_fitting_script(&mut self, object: Object, script: Object) -> Result<()> {
        let [base, is_abstract, path, class] = self.engine.call_each([
            Call::new(script, "get_instance_base_type", args![]),
            Call::new(script, "is_abstract", args![]),
            Call::new(script, "get_path", args![]),
            Call::new(object, "get_class", args![]),
        ])?;
        let (base, path, class): (String, String, String) = (base.to()?, path.to()?, class.to()?);
        if is_abstract.to()? {
            return Err(Error::new(INVALID_CLASS, format!("{path} is abstract."))
                .suggest("Attach a script that extends it."));
        }
        if base.is_empty() {
            let message = format!("{path} does not compile, so it is not known to fit a {class}.");
            self.caller.warn("SCRIPT_INVALID", message);
        } else if !self.engine.call(object, "is_class", args![&base])?.to()? {
            let message = format!("{path} extends {base}, and this is a {class}.");
            return Err(Error::new(CLASS_MISMATCH, message)
                .suggest(format!("Make the script extend {class}, or attach it to a {base}.")));
        }
        Ok(())
    }
}
