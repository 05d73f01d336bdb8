//! Changing a resource where it is saved: in the scene that uses it, or in a file of its own.

use gdpilot_engine::{Object, Variant, args};
use gdpilot_project::ResPath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::codes::INVALID_STATE;
use crate::commands::{IfExists, Status, warn_ignored};
use crate::error::{Error, Result};
use crate::host::Session;
use crate::live::{LiveTree, Place};
use crate::workspace::Work;

/// A resource that a scene uses.
pub struct Held {
    /// The scene's copy, to read.
    pub object: Object,
    /// Its own file, if it has one.
    pub file: Option<ResPath>,
}

impl Held {
    pub fn new(tree: &mut LiveTree, node_path: &str, object: Object) -> Result<Self> {
        let path: String = tree.ask(object, "get_path", args![])?;
        if !Self::has_own_file(tree, object)? {
            require_own(tree, object)?;
            let subject = format!("The {} of {node_path}", tree.lineage_of(object)?[0]);
            tree.warn_if_shared(&path, &subject, "give that node a new one");
            // A resource that is local to an instance is saved only with its node.
            tree.node_to_change(node_path)?;
            return Ok(Self { object, file: None });
        }
        Ok(Self { object, file: Some(tree.project.resolve(&path)?) })
    }

    pub fn has_own_file(tree: &mut LiveTree, object: Object) -> Result<bool> {
        let path: String = tree.ask(object, "get_path", args![])?;
        Ok(!path.is_empty() && !path.contains("::"))
    }
}

/// Refuses a resource that is not saved with what is being edited, since a change would be lost.
pub fn require_own(tree: &mut LiveTree, resource: Object) -> Result<()> {
    let (Place::Scene { path: edited, .. } | Place::Resource(edited)) = tree.place else {
        return Ok(());
    };
    let path: String = tree.ask(resource, "get_path", args![])?;
    let home = path.split("::").next().unwrap_or_default();
    if !home.starts_with("res://") || home == edited.as_str() {
        return Ok(());
    }
    let class = &tree.lineage_of(resource)?[0];
    Err(Error::new(INVALID_STATE, format!("That {class} is saved in {home}, not in {edited}."))
        .suggest("Edit that file, or give the node a new resource of its own."))
}

/// Whether the node would have a value in this property once the scene is saved and loaded.
///
/// What the engine saves by leaving it out, the scene that the node comes from puts back.
pub fn comes_back(scene: &mut LiveTree, node: Object, property: &str) -> Result<bool> {
    let path = scene.path_of(node)?.unwrap_or_default();
    Ok(match scene.once_reloaded(&path, property)?.unwrap_or_default() {
        Variant::Packed(_, items) => !items.is_empty(),
        value => value.to::<Option<Object>>()?.is_some(),
    })
}

/// The resource in a node's property. If it has none, it is given a new one of `class`.
pub fn held_or_new(
    scene: &mut LiveTree,
    node_path: &str,
    property: &str,
    class: &str,
) -> Result<Held> {
    let node = scene.node(node_path)?.object;
    if let Some(object) = scene.engine.get(node, property)?.to()? {
        return Held::new(scene, node_path, object);
    }
    scene.node_to_change(node_path)?;
    let object = scene.engine.create(class)?;
    scene.engine.set(node, property, object)?;
    Ok(Held { object, file: None })
}

/// No object from before the call may be used in `change`, since the scene may be gone by then.
pub fn change_held<T>(
    work: &mut Work,
    scene: Option<&str>,
    held: Held,
    change: impl FnOnce(&mut LiveTree, Object) -> Result<T>,
) -> Result<T> {
    match held.file {
        Some(file) => work.edit_resource(&file, None, change),
        None => change(&mut work.edit_scene(scene)?, held.object),
    }
}

/// Changes the resource file at a user's path, which must exist and be of `class`.
pub fn change_file<T>(
    session: &mut Session,
    file_path: &str,
    class: &str,
    change: impl FnOnce(&mut LiveTree, Object) -> Result<T>,
) -> Result<(ResPath, T)> {
    session.workspace()?.existing(file_path)?;
    change_or_make_file(session, file_path, class, change)
}

pub fn change_or_make_file<T>(
    session: &mut Session,
    file_path: &str,
    class: &str,
    change: impl FnOnce(&mut LiveTree, Object) -> Result<T>,
) -> Result<(ResPath, T)> {
    let mut work = session.workspace()?;
    let path = work.resolve(file_path)?;
    let outcome = work.edit_resource(&path, Some(class), change)?;
    Ok((path, outcome))
}

/// A resource file that a tool makes whole.
#[derive(Deserialize, JsonSchema)]
pub struct NewFile {
    /// A .tres path.
    file_path: String,
    #[serde(default)]
    if_exists: IfExists,
}

#[derive(Serialize, JsonSchema)]
pub struct Made<T> {
    status: Status,
    path: ResPath,
    #[serde(flatten)]
    content: T,
}

impl NewFile {
    /// `describe` tells what the file holds afterwards, whether it is new or was left as it is.
    pub fn make<T>(
        self,
        session: &mut Session,
        class: &'static str,
        fill: impl FnOnce(&mut LiveTree, Object) -> Result<()>,
        describe: impl FnOnce(&mut LiveTree, Object) -> Result<T>,
    ) -> Result<Made<T>> {
        let mut work = session.workspace()?;
        let path = work.resolve(&self.file_path)?;
        let status = self.if_exists.status(&path, work.exists(&path))?;
        let content = if status == Status::Returned {
            work.read_resource(&path, |tree, found| {
                tree.one_of(found, path.as_str(), &[class])?;
                warn_ignored(
                    tree.caller,
                    path.as_str(),
                    &[("its content, for which if_exists must be replace", true)],
                );
                describe(tree, found)
            })?
        } else {
            work.create_resource(&path, class, |tree, new| {
                fill(tree, new)?;
                describe(tree, new)
            })?
        };
        Ok(Made { status, path, content })
    }
}
