//! Resource files. As with scenes, the engine computes a change and the text takes only that.

use gdpilot_engine::Object;
use gdpilot_project::{ResPath, Step};
use gdpilot_text::Document;

use super::cycles::newly_held;
use super::loader::{Loader, incomplete, load_errors, not_loaded};
use super::saving::unmergeable;
use super::snapshots::{Format, parse};
use super::{Work, Workspace};
use crate::codes::{CLASS_MISMATCH, INVALID_PATH, LOAD_FAILED};
use crate::error::{Error, Result};
use crate::live::{LiveTree, Place};

const COMPRESSED: &[u8] = b"RSCC";
const UNCOMPRESSED: &[u8] = b"RSRC";

/// A resource that nothing else in the engine shares.
struct Loaded {
    object: Object,
    text: Option<Document>,
    /// What went wrong while it loaded.
    errors: Option<String>,
}

impl Work<'_> {
    /// Reads any file that the engine can load, as it is on disk now.
    pub fn read_resource<T>(
        &mut self,
        path: &ResPath,
        read: impl FnOnce(&mut LiveTree, Object) -> Result<T>,
    ) -> Result<T> {
        let loaded = self.load_resource(path)?;
        self.warn_incomplete(path, loaded.errors);
        read(&mut self.resource_tree(path)?, loaded.object)
    }

    /// Changes a resource file and saves it. It must be of `class`, and is made if it is absent.
    pub fn edit_resource<T>(
        &mut self,
        path: &ResPath,
        class: Option<&str>,
        change: impl FnOnce(&mut LiveTree, Object) -> Result<T>,
    ) -> Result<T> {
        self.rebuild_resource(path, class, |tree, resource| Ok((resource, change(tree, resource)?)))
    }

    /// Like `edit_resource`, where `change` may return another resource to save in its place.
    pub fn rebuild_resource<T>(
        &mut self,
        path: &ResPath,
        class: Option<&str>,
        change: impl FnOnce(&mut LiveTree, Object) -> Result<(Object, T)>,
    ) -> Result<T> {
        let before = match (self.read_bytes(path)?, class) {
            (Some(before), _) => before,
            (None, Some(class)) => return self.save_new_resource(path, class, change),
            (None, None) => return Err(gdpilot_project::Error::NotFound(path.clone()).into()),
        };
        let is_binary = before.starts_with(COMPRESSED) || before.starts_with(UNCOMPRESSED);
        if !(path.has_extension(&["tres"]) || is_binary && !path.has_extension(&["scn"])) {
            return Err(not_a_resource_file(path));
        }
        let Loaded { object, text, errors } = self.load_resource(path)?;
        if let (None, Some(cause)) = (&text, &errors) {
            let message =
                format!("{path} is binary, and saving would drop what did not load: {cause}");
            return Err(
                Error::new(LOAD_FAILED, message).suggest("Repair that first; check finds it.")
            );
        }
        self.warn_incomplete(path, errors);
        let uid = self.index().uid_of(path).map(str::to_owned);
        let tree = &mut self.resource_tree(path)?;
        class.map_or(Ok(()), |class| require_class(tree, path, object, class))?;

        let format = Format { path, is_compressed: before.starts_with(COMPRESSED), uid };
        let base = format.snapshot(tree.engine, object)?;
        let (object, outcome) = change(tree, object)?;
        let changed = format.snapshot(tree.engine, object)?;
        let after = match text {
            _ if changed == base => return Ok(outcome),
            None => changed,
            Some(text) => {
                let after = gdpilot_text::apply(&parse(&base)?, &parse(&changed)?, &text)
                    .map_err(|conflict| unmergeable(path, &conflict))?;
                self.refuse_cycle(path, &newly_held(path, Some(&text), &after))?;
                after.to_string().into()
            }
        };
        self.perform(vec![Step::Write {
            path: path.clone(),
            before: Some(before),
            after: Some(after),
        }])?;
        Ok(outcome)
    }

    /// Saves a new resource of `class`. One that it replaces hands on its uid.
    pub fn create_resource<T>(
        &mut self,
        path: &ResPath,
        class: &str,
        fill: impl FnOnce(&mut LiveTree, Object) -> Result<T>,
    ) -> Result<T> {
        self.save_new_resource(path, class, |tree, resource| Ok((resource, fill(tree, resource)?)))
    }

    fn save_new_resource<T>(
        &mut self,
        path: &ResPath,
        class: &str,
        fill: impl FnOnce(&mut LiveTree, Object) -> Result<(Object, T)>,
    ) -> Result<T> {
        if !path.has_extension(&["tres", "res"]) {
            return Err(not_a_resource_file(path));
        }
        self.flush()?;
        let before = self.read_bytes(path)?;
        let old_uid = self.index().uid_of(path).map(str::to_owned);
        let tree = &mut self.resource_tree(path)?;
        let uid = old_uid.map_or_else(|| tree.new_uid(), Ok)?;
        let object = tree.instantiate(class, "Resource")?;
        let (object, outcome) = fill(tree, object)?;
        let after =
            Format { path, is_compressed: false, uid: Some(uid) }.snapshot(tree.engine, object)?;
        if path.has_extension(&["tres"]) {
            self.refuse_cycle(path, &newly_held(path, None, &parse(&after)?))?;
        }
        self.perform(vec![Step::Write { path: path.clone(), before, after: Some(after) }])?;
        Ok(outcome)
    }

    fn resource_tree<'w>(&'w mut self, path: &'w ResPath) -> Result<LiveTree<'w>> {
        Ok(LiveTree { place: Place::Resource(path), ..self.editor_tree()? })
    }

    fn load_resource(&mut self, path: &ResPath) -> Result<Loaded> {
        self.flush()?;
        let source = path.has_extension(&["tres"]).then(|| self.source_of(path)).transpose()?;
        let text = source.map(|source| source.document);
        let is_on_disk = !(self.caller.dry_run && self.space.has_writes());
        self.editor_tree()?;
        let Workspace { editor, launcher, index, .. } = &mut *self.space;
        let engine = &mut editor.started().engine;
        let mark = engine.log().last_id();
        let mut loader = Loader { engine, project: &launcher.project, index, path };
        let object = loader.load_resource(text.as_ref(), is_on_disk)?;
        let object = object.ok_or_else(|| not_loaded(engine, path, mark))?;
        Ok(Loaded { object, text, errors: load_errors(engine, mark) })
    }

    fn warn_incomplete(&self, path: &ResPath, errors: Option<String>) {
        if let Some(errors) = errors {
            self.caller.warn("RESOURCE_INCOMPLETE", incomplete(path, &errors));
        }
    }
}

fn not_a_resource_file(path: &ResPath) -> Error {
    Error::new(INVALID_PATH, format!("{path} is not a resource file that can be edited."))
        .suggest("Give a .tres or .res file. For an imported file, use asset_set_import_options.")
}

fn require_class(tree: &mut LiveTree, path: &ResPath, resource: Object, class: &str) -> Result<()> {
    let lineage = tree.lineage_of(resource)?;
    if lineage.iter().any(|base| base == class) {
        return Ok(());
    }
    Err(Error::new(CLASS_MISMATCH, format!("{path} holds a {}, not a {class}.", lineage[0]))
        .suggest("Choose another path, or delete that file first."))
}
