//! Making scene files.

use std::sync::Arc;

use gdpilot_engine::args;
use gdpilot_project::{Edit, ResPath, Scene, Scenes};
use gdpilot_text::Document;
use plainspoken::Command;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{IfExists, Status, require_extension, warn_ignored};
use crate::codes::{ALREADY_EXISTS, INVALID_CLASS, INVALID_PARAMS, SCENE, UNKNOWN_CLASS};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::check_node_name;
use crate::workspace::{Work, snapshot};

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("scene_create", "Make a scene file with one node.", create)
            .errors(&[ALREADY_EXISTS, INVALID_CLASS, UNKNOWN_CLASS])
            .idempotent()
            .listed()
            .positional("file_path")
            .example("A new level", "gdpilot scene create res://level.tscn --root-type Node2D"),
        host.edit(
            "scene_create_inherited",
            "Make a scene that inherits another.",
            create_inherited,
        )
        .errors(SCENE)
        .errors(&[ALREADY_EXISTS])
        .idempotent()
        .positional("file_path")
        .positional("base_scene")
        .keywords(&["derive", "extend", "variant", "inheritance"])
        .example(
            "A kind of firefly",
            "gdpilot scene create-inherited res://queen.tscn res://firefly.tscn",
        ),
    ]
}

/// What a scene's file says, as this call has left it.
fn read_existing(work: &mut Work, path: &ResPath) -> Result<Arc<Scene>> {
    let (project, text) = (work.project().clone(), work.read(path)?.unwrap_or_default());
    let scene =
        Scenes::new(&project, Some(work.index())).assume(path, Document::parse_tolerant(&text).0);
    if scene.name.is_empty() { Err(Error::no_root(path)) } else { Ok(scene) }
}

/// Writes a whole scene. One that it replaces hands on its uid, by which others refer to it.
pub(super) fn write_scene(work: &mut Work, path: &ResPath, mut scene: Document) -> Result<()> {
    let old_uid = work.index().uid_of(path).map(str::to_owned);
    let uid = old_uid.map_or_else(|| work.editor_tree()?.new_uid(), Ok)?;
    scene.sections_mut().take(1).for_each(|header| header.set_attribute("uid", uid.as_str()));
    work.write(Edit {
        path: path.clone(),
        before: work.read(path)?,
        after: Some(scene.to_string()),
    })
}

/// Refuses to build the scene at `path` on one that needs it, since neither would load again.
pub(super) fn refuse_cycle(work: &mut Work, path: &ResPath, source: &ResPath) -> Result<()> {
    let project = work.project().clone();
    let needed = work.index().needed_by(&project, std::slice::from_ref(source));
    if path != source && !needed.contains(path) {
        return Ok(());
    }
    let message = format!("{source} is or uses {path}, which would then need itself.");
    Err(Error::new(INVALID_PARAMS, message).suggest("Choose another file_path."))
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    /// A .tscn path.
    file_path: String,
    /// Default: Node.
    root_type: Option<String>,
    /// Default: the file's stem.
    root_name: Option<String>,
    #[serde(default)]
    if_exists: IfExists,
}

#[derive(Serialize, JsonSchema)]
struct Created {
    status: Status,
    path: ResPath,
    root_name: String,
    root_path: &'static str,
    /// Null for a scene that was there already and inherits one that is not text.
    root_type: Option<String>,
}

fn create(session: &mut Session, args: Create) -> Result<Created> {
    let caller = session.caller;
    let mut work = session.workspace()?;
    let path = work.resolve(&args.file_path)?;
    require_extension(&path, &["tscn"])?;
    work.flush_for_reading(&path)?;
    let status = args.if_exists.status(&path, work.exists(&path))?;
    let created =
        |path, root_name, root_type| Created { status, path, root_name, root_path: ".", root_type };
    if status == Status::Returned {
        let found = read_existing(&mut work, &path)?;
        let script = found.root.script.as_ref().map(|script| &script.file);
        let mut is_other_class = |class: &String| {
            found.root.class.as_ref() != Some(class)
                && script.is_none_or(|script| work.index().class(class) != Some(script))
        };
        let ignored = [
            ("root_type", args.root_type.as_ref().is_some_and(&mut is_other_class)),
            ("root_name", args.root_name.is_some_and(|name| name != found.name)),
        ];
        warn_ignored(caller, path.as_str(), &ignored);
        return Ok(created(path, found.name.clone(), found.root.class.clone()));
    }

    let name = args.root_name.unwrap_or_else(|| path.stem().replace('.', "_"));
    check_node_name(&name)?;
    let mut editor = work.editor_tree()?;
    let root = editor.instantiate(args.root_type.as_deref().unwrap_or("Node"), "Node")?;
    editor.engine.call(root, "set_name", args![&name])?;
    let scene = snapshot(editor.engine, root);
    editor.engine.call(root, "free", args![])?;
    let scene = scene?;
    let root_type = scene.node(".").and_then(|root| root.text("type"));
    write_scene(&mut work, &path, scene)?;
    Ok(created(path, name, root_type))
}

#[derive(Deserialize, JsonSchema)]
struct CreateInherited {
    /// A .tscn path.
    file_path: String,
    /// A scene or an imported model.
    base_scene: String,
    /// Default: the base's root name.
    root_name: Option<String>,
    #[serde(default)]
    if_exists: IfExists,
}

#[derive(Serialize, JsonSchema)]
struct Inherited {
    status: Status,
    file_path: ResPath,
    base_scene: ResPath,
    root_name: String,
}

/// Scripts cannot make the engine inherit a scene, and there is little to such a file.
const INHERITING: &str = r#"[gd_scene format=3]

[ext_resource type="PackedScene" uid="" path="" id="1_base"]

[node name="" instance=ExtResource("1_base")]
"#;

fn create_inherited(session: &mut Session, args: CreateInherited) -> Result<Inherited> {
    let caller = session.caller;
    let mut work = session.workspace()?;
    let (file_path, base_scene) =
        (work.resolve(&args.file_path)?, work.scene_path(Some(&args.base_scene))?);
    require_extension(&file_path, &["tscn"])?;
    work.flush()?;
    refuse_cycle(&mut work, &file_path, &base_scene)?;
    let status = args.if_exists.status(&file_path, work.exists(&file_path))?;
    if status == Status::Returned {
        let found = read_existing(&mut work, &file_path)?;
        if !found.root.scenes.contains(&base_scene) {
            let message = format!("{file_path} exists, and does not inherit {base_scene}.");
            return Err(Error::new(ALREADY_EXISTS, message)
                .suggest("Choose another path, or set if_exists to replace."));
        }
        let root_name = found.name.clone();
        let is_renamed = args.root_name.is_some_and(|name| name != root_name);
        warn_ignored(caller, file_path.as_str(), &[("root_name", is_renamed)]);
        return Ok(Inherited { status, file_path, base_scene, root_name });
    }
    let base = work.scene(Some(base_scene.as_str()))?;
    let root_name = args.root_name.map_or_else(|| base.engine.get(base.root, "name")?.to(), Ok)?;
    check_node_name(&root_name)?;

    let index = work.index();
    let mut scene = Document::parse_tolerant(INHERITING).0;
    for section in scene.sections_mut() {
        match section.tag() {
            "gd_scene" => {}
            "node" => section.set_attribute("name", root_name.as_str()),
            _ => {
                section.set_attribute("path", base_scene.as_str());
                match index.uid_of(&base_scene) {
                    Some(uid) => section.set_attribute("uid", uid),
                    None => _ = section.remove_attribute("uid"),
                }
            }
        }
    }
    write_scene(&mut work, &file_path, scene)?;
    Ok(Inherited { status, file_path, base_scene, root_name })
}
