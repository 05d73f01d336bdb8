//! Loading a private copy of a scene or resource, even if the engine refuses a part of it.
//!
//! What stands in for that part is the same in the snapshots from before and after an edit, so it
//! never reaches the user's file.

use std::fs;

use gdpilot_engine::{Call, Engine, Level, Object, args};
use gdpilot_project::{Index, Project, ResPath};
use gdpilot_text::Document;

use super::verdicts::load_failure;
use crate::codes::LOAD_FAILED;
use crate::error::{Error, Result};
use crate::values::abridged;

pub const CACHE_MODE_IGNORE: i32 = 0;
pub const CACHE_MODE_REPLACE: i32 = 2;
pub const GEN_EDIT_STATE_MAIN: i32 = 2;

pub struct Loader<'a> {
    pub engine: &'a mut Engine,
    pub project: &'a Project,
    pub index: &'a Index,
    pub path: &'a ResPath,
}

impl Loader<'_> {
    /// The scene's root. A `text` that is not on disk is loaded from a copy.
    pub fn load(&mut self, text: Option<&Document>, is_on_disk: bool) -> Result<Option<Object>> {
        self.load_by(Self::instantiate, text, is_on_disk)
    }

    /// Like `load`, for a resource.
    pub fn load_resource(
        &mut self,
        text: Option<&Document>,
        is_on_disk: bool,
    ) -> Result<Option<Object>> {
        self.load_by(Self::open, text, is_on_disk)
    }

    fn load_by(
        &mut self,
        attempt: fn(&mut Self, Option<&Document>) -> Result<Option<Object>>,
        text: Option<&Document>,
        is_on_disk: bool,
    ) -> Result<Option<Object>> {
        // The engine refuses a byte-order mark.
        let copy = text.filter(|text| !is_on_disk || text.has_byte_order_mark());
        if let Some(root) = attempt(self, copy)? {
            return Ok(Some(root));
        }
        let scripts = self.stand_in_for_csharp()?;
        let mut root = if scripts.is_empty() { None } else { attempt(self, copy)? };
        if let Some(text) = text.filter(|_| root.is_none()) {
            let text = self.without_unloadable(text)?;
            root = attempt(self, Some(&text))?;
        }
        // They keep their paths, but nothing else is to find them in the cache.
        for (script, path) in scripts {
            self.engine.call_all([
                Call::new(script, "set_path", args![""]),
                Call::new(script, "set_path_cache", args![path.as_str()]),
            ])?;
        }
        Ok(root)
    }

    /// Loads past the cache, so that the embedded resources are ours alone to change.
    fn open(&mut self, copy: Option<&Document>) -> Result<Option<Object>> {
        let file = copy.map_or_else(|| Ok(self.path.to_string()), |text| self.write_copy(text))?;
        let arguments = args![file, "", CACHE_MODE_IGNORE];
        Ok(self.engine.call("ResourceLoader", "load", arguments)?.to()?)
    }

    fn instantiate(&mut self, copy: Option<&Document>) -> Result<Option<Object>> {
        let Some(packed) = self.open(copy)? else { return Ok(None) };
        let root: Option<Object> =
            self.engine.call(packed, "instantiate", args![GEN_EDIT_STATE_MAIN])?.to()?;
        if let Some(root) = root.filter(|_| copy.is_some()) {
            self.engine.call(root, "set_scene_file_path", args![self.path.as_str()])?;
        }
        Ok(root)
    }

    fn write_copy(&self, text: &Document) -> Result<String> {
        let mut copy = text.clone();
        for resource in copy.sections_mut().filter(|section| section.tag() == "ext_resource") {
            if let Some(Ok(full)) =
                resource.text("path").map(|given| self.path.parent().join(&given))
            {
                resource.set_attribute("path", full.as_str());
            }
        }
        let name = if self.path.has_extension(&["tres"]) { "copy.tres" } else { "copy.tscn" };
        let (file, text) = (self.engine.scratch().join(name), copy.to_string());
        fs::write(&file, text.trim_start_matches('\u{feff}'))
            .map_err(Error::io("copy the scene"))?;
        Ok(file.to_string_lossy().into_owned())
    }

    /// Puts an empty script in the cache for each C# file that an engine without .NET would need.
    fn stand_in_for_csharp(&mut self) -> Result<Vec<(Object, ResPath)>> {
        let mut needed = self.index.needed_by(self.project, std::slice::from_ref(self.path));
        needed.retain(|path| path.has_extension(&["cs"]));
        if super::checker::runs_csharp(self.engine)? {
            needed.clear();
        }
        let stand_in = |path: ResPath| {
            let script = self.engine.create("GDScript")?;
            self.engine.call(script, "take_over_path", args![path.as_str()])?;
            Ok((script, path))
        };
        needed.into_iter().map(stand_in).collect()
    }

    /// The editor copes with a file that is missing but not with one that is damaged, so each
    /// damaged one is made to look missing.
    fn without_unloadable(&mut self, text: &Document) -> Result<Document> {
        let mut text = text.clone();
        for resource in text.sections_mut().filter(|section| section.tag() == "ext_resource") {
            let by_uid = resource.text("uid").and_then(|uid| self.index.path_of_uid(&uid).cloned());
            let Some(path) =
                by_uid.or_else(|| self.path.parent().join(&resource.text("path")?).ok())
            else {
                continue;
            };
            if self
                .engine
                .call("ResourceLoader", "load", args![path.as_str()])?
                .to::<Option<Object>>()?
                .is_none()
            {
                let extension = if resource.text("type").as_deref() == Some("PackedScene") {
                    "tscn"
                } else {
                    "tres"
                };
                resource.remove_attribute("uid");
                resource.set_attribute(
                    "path",
                    format!("res://.godot/unloadable/{}.{extension}", path.relative()),
                );
            }
        }
        Ok(text)
    }
}

/// For a load that began at `mark` and gave nothing.
pub fn not_loaded(engine: &Engine, path: &ResPath, mark: u64) -> Error {
    let cause = load_failure(engine, path, mark).message;
    Error::new(LOAD_FAILED, cause).at(path.as_str()).suggest("Run check on it.")
}

/// What went wrong in a load that began at `mark`, if anything did.
pub fn load_errors(engine: &Engine, mark: u64) -> Option<String> {
    let errors = engine.log().problems_since(mark).filter(|entry| entry.level == Level::Error);
    let errors: Vec<_> = errors.map(|entry| entry.message).collect();
    (!errors.is_empty()).then(|| abridged(errors.iter().map(String::as_str)))
}

pub fn incomplete(path: &ResPath, errors: &str) -> String {
    format!("Parts of {path} did not load; they stay in the file as they are: {errors}")
}
