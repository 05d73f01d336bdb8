//! What the engine would save now. It saves to scratch, never to the user's file.

use std::fs;
use std::path::Path;

use gdpilot_engine::{Call, Engine, Object, Variant, args};
use gdpilot_project::ResPath;
use gdpilot_text::Document;

use crate::codes::SAVE_FAILED;
use crate::error::{Error, Result};

const FLAG_COMPRESS: i32 = 32;

pub fn snapshot(engine: &mut Engine, root: Object) -> Result<Document> {
    let file = engine.scratch().join("snapshot.tscn");
    let packed = engine.create("PackedScene")?;
    let calls = vec![
        Call::new(packed, "pack", args![root]),
        Call::new("ResourceSaver", "save", args![packed, &*file.to_string_lossy()]),
    ];
    parse(&saved_by(engine, calls, &file)?)
}

/// How a resource is written for one file.
pub struct Format<'a> {
    pub path: &'a ResPath,
    pub is_compressed: bool,
    pub uid: Option<String>,
}

impl Format<'_> {
    pub fn snapshot(&self, engine: &mut Engine, resource: Object) -> Result<Vec<u8>> {
        let extension = self.path.file_name().rsplit('.').next().unwrap_or_default();
        let file = engine.scratch().join("snapshot").with_extension(extension);
        let name = &*file.to_string_lossy();
        let flags = if self.is_compressed { FLAG_COMPRESS } else { 0 };
        let mut calls = vec![Call::new("ResourceSaver", "save", args![resource, name, flags])];
        if let Some(uid) = &self.uid {
            let id = engine.call("ResourceUID", "text_to_id", args![uid])?;
            calls.push(Call::new("ResourceSaver", "set_uid", args![name, id]));
        }
        saved_by(engine, calls, &file)
    }
}

pub fn parse(saved: &[u8]) -> Result<Document> {
    Document::parse(&String::from_utf8_lossy(saved)).map_err(|error| unsaved(error.message))
}

/// What the calls, each of which returns an error code, leave in `file`.
fn saved_by(engine: &mut Engine, calls: Vec<Call>, file: &Path) -> Result<Vec<u8>> {
    let mark = engine.log().last_id();
    if let Some(code) = engine.call_all(calls)?.into_iter().find(|code| *code != Variant::Int(0)) {
        let cause = engine.log().problems_since(mark).next().map(|entry| entry.message);
        return Err(unsaved(cause.unwrap_or(format!("error {}", code.to::<i64>()?))));
    }
    let bytes = fs::read(file).map_err(|cause| unsaved(cause.to_string()))?;
    // Replacing a file makes some file systems flush it to disk; making a new one does not.
    let _ = fs::remove_file(file);
    Ok(bytes)
}

fn unsaved(cause: String) -> Error {
    Error::new(SAVE_FAILED, format!("The engine could not serialise the change: {cause}"))
}
