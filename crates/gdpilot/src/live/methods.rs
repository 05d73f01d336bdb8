//! Calling a node's method, and saying why when it has none of that name.

use gdpilot_engine::{Call, Object, Origin, Variant, Version, args};
use gdpilot_project::ResPath;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::signatures::Signature;
use super::{LiveTree, Node, Problems};
use crate::codes::{EXECUTE_FAILED, INVALID_METHOD, INVALID_PARAMS};
use crate::error::{Error, Result};
use crate::values::Expected;

const IS_AWAITING: &str = "str(instance_from_id(id)).begins_with('<GDScriptFunctionState#')";

#[derive(Serialize, JsonSchema)]
pub struct Called {
    pub result: Value,
    #[serde(flatten)]
    pub problems: Problems,
}

impl LiveTree<'_> {
    /// `None` unless the object has the method and can run it here.
    pub fn method(&mut self, object: Object, name: &str) -> Result<Option<Signature>> {
        let [has_method, class, script] = self.engine.call_each([
            Call::new(object, "has_method", args![name]),
            Call::new(object, "get_class", args![]),
            Call::new(object, "get_script", args![]),
        ])?;
        // A script that does not compile, or is no tool in the editor, still lists its methods.
        let is_placeholder = match script.to::<Option<Object>>()? {
            Some(script) => !self.engine.call(script, "can_instantiate", args![])?.to::<bool>()?,
            None => false,
        };
        let is_own = self.engine.call("ClassDB", "class_has_method", args![class, name])?;
        if !has_method.to()? || is_placeholder && !is_own.to()? {
            return Ok(None);
        }
        self.method_signature(object, name)
    }

    /// Reads each argument by its declared type. An error that stops the method fails the call.
    pub fn call_method(
        &mut self,
        node: &Node,
        method: &Signature,
        given: &[Value],
    ) -> Result<Called> {
        method.require_count(given.len())?;
        let mut inputs = vec![("node".to_owned(), Variant::from(node.object))];
        let mut spelt = Vec::new();
        for (index, value) in given.iter().enumerate() {
            let expected = method.expected_at(index);
            let value = self.read_value(value, expected);
            let value = value.map_err(|error| error.at(format!("Argument {}", index + 1)))?;
            spelt.push(typed(&format!("a{index}"), expected));
            inputs.push((format!("a{index}"), value));
        }
        inputs.push(("method".to_owned(), method.name.as_str().into()));
        let inputs: Vec<_> = inputs.iter().map(|(name, value)| (&**name, value.clone())).collect();
        let mark = self.engine.log().last_id();
        // GDScript refuses to pass on the bare result of a method that awaits.
        let code = format!("[node.callv(method, [{}])]", spelt.join(", "));
        let result = self.engine.evaluate(&code, &inputs).map_err(|error| match error {
            gdpilot_engine::Error::Call { cause, .. } => Error::new(INVALID_PARAMS, cause),
            other => other.into(),
        })?;
        let problems = Problems::since(self.engine.log(), mark);
        let fatal = self.engine.log().problems_since(mark).find(|e| e.origin == Origin::Script);
        if let Some(entry) = fatal {
            let place = entry.location().map(|at| format!("{}:{}", at.file, at.line));
            let error = Error::new(EXECUTE_FAILED, entry.message);
            return Err(error.at(place.unwrap_or(method.name.clone())).with_data(problems));
        }
        let [mut result] = result.into_tuple()?;
        if let Variant::Object(Object(id)) = result
            && self.engine.evaluate(IS_AWAITING, &[("id", (id as i64).into())])?.to()?
        {
            result = Variant::Nil;
            let message = format!("{} has reached an await, and has no result yet.", method.name);
            self.caller.warn("METHOD_AWAITS", message);
        }
        Ok(Called { result: self.show_value(&result)?, problems })
    }

    pub fn has_method(&mut self, node: &Node, name: &str) -> Result<bool> {
        Ok(self.engine.call(node.object, "has_method", args![name])?.to()?)
    }

    /// The error for a method that nothing declares, with the nearest name.
    pub fn no_such_method(&mut self, node: &Node, name: &str) -> Result<Error> {
        let known = self.member_names(node.object, "get_method_list")?;
        Ok(Error::new(INVALID_METHOD, format!("{} has no method {name:?}.", node.path))
            .suggest_nearest(name, &known, "List its methods with classdb_get_info."))
    }

    /// The object's script and those that it extends, as far as they are files.
    pub fn scripts_of(&mut self, object: Object) -> Result<Vec<Attached>> {
        let mut scripts = Vec::new();
        let mut next: Option<Object> = self.engine.call(object, "get_script", args![])?.to()?;
        while let Some(script) = next {
            let [path, is_tool, base] = self.engine.call_each([
                Call::new(script, "get_path", args![]),
                Call::new(script, "is_tool", args![]),
                Call::new(script, "get_base_script", args![]),
            ])?;
            let path: String = path.to()?;
            let path = ResPath::parse(&path).ok().filter(|path| self.project.exists(path));
            scripts.push(Attached { path, is_tool: is_tool.to()? });
            next = base.to()?;
        }
        Ok(scripts)
    }
}

pub struct Attached {
    /// `None` for a script that is built into a scene.
    pub path: Option<ResPath>,
    pub is_tool: bool,
}

/// The wire loses an array's element type, and a typed parameter refuses an array without one.
fn typed(input: &str, expected: &Expected) -> String {
    let element = match expected {
        Expected::Array(item) => match &**item {
            Expected::Plain(kind) => Some(*kind as u8),
            Expected::Enum(_) | Expected::Flags(_) => Some(gdpilot_engine::Type::Int as u8),
            _ => None,
        },
        _ => None,
    };
    element.map_or(input.to_owned(), |kind| format!("Array({input}, {kind}, \"\", null)"))
}

/// Whether GDScript source has a method of this name outside its inner classes.
pub fn declares_method(source: &str, name: &str) -> bool {
    let pattern =
        format!(r"(?m)^\u{{feff}}?(@\S+\s+)*(static\s+)?func\s+{}\s*\(", regex::escape(name));
    regex::Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(source))
}

/// What to say of a live node that lacks a method which its compiling script has on disk.
pub fn stale_instance_hint(is_headless: bool, godot: Version) -> Option<String> {
    let Version { major, minor, .. } = godot;
    match (major, minor) {
        (4, ..4) => Some(format!(
            "The method is on disk, but Godot {major}.{minor} keeps the old code in live nodes. \
             Refreshing or making the node again does not help: restart the editor."
        )),
        (4, _) if is_headless => Some(format!(
            "The method is on disk, as script_check confirms, but this headless Godot \
             {major}.{minor} editor has not reloaded the live node. Give the script's path to \
             editor_refresh."
        )),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stale_hint_follows_the_display_and_the_version() {
        let (old, headless) = (Some("restart the editor"), Some("headless"));
        for (major, minor, with_display, without) in [
            (4, 0, old, old),
            (4, 3, old, old),
            (4, 4, None, headless),
            (4, 10, None, headless),
            (5, 0, None, None),
        ] {
            for (is_headless, words) in [(false, with_display), (true, without)] {
                let hint = stale_instance_hint(is_headless, Version::new(major, minor, 1));
                assert_eq!(hint.is_some(), words.is_some(), "{major}.{minor} {is_headless}");
                if let Some((hint, words)) = hint.zip(words) {
                    assert!(hint.contains(words) && hint.contains(&format!("{major}.{minor} ")));
                    assert_eq!(hint.contains("headless"), Some(words) == headless);
                }
            }
        }
    }

    #[test]
    fn only_a_declaration_counts_as_a_method() {
        for source in ["func go():", "var a\r\nstatic  func go (x):", "@rpc func go():"] {
            assert!(declares_method(source, "go"), "{source}");
        }
        for source in ["func go_on():", "# func go():", "class Inner:\n\tfunc go():", "go()"] {
            assert!(!declares_method(source, "go"), "{source}");
        }
    }
}
