//! Making, opening and reading scenes.

use gdpilot_engine::args;
use gdpilot_project::{Edit, ResPath, Scenes};
use gdpilot_text::Document;
use plainspoken::{Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{IfExists, Status, require_extension, warn_ignored};
use crate::codes::{
    ALREADY_EXISTS, INVALID_CLASS, INVALID_PARAMS, PARSE_ERROR, SCENE, UNKNOWN_CLASS,
};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::{TreeNode, check_node_name, tree_text};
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
        host.tool("scene_open", "Make a scene the default for calls that give no `scene`.", open)
            .danger(Danger::Safe)
            .errors(SCENE)
            .positional("file_path")
            .example("Work on the level", "gdpilot scene open res://level.tscn"),
        host.tool("scene_get_tree", "Read a scene's nodes as the engine loads them.", get_tree)
            .danger(Danger::Safe)
            .errors(SCENE)
            .external()
            .listed()
            .positional("scene")
            .text(tree_text)
            .example("Every node", "gdpilot scene get-tree res://level.tscn --max-depth -1"),
    ]
}

pub(super) fn no_root(scene: &ResPath) -> Error {
    Error::new(PARSE_ERROR, format!("{scene} has no root node."))
        .suggest("Restore the file, or replace it with scene_create and if_exists=replace.")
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
    root_name: Option<String>,
    root_path: &'static str,
    /// Null for a scene that was there already and inherits another.
    root_type: Option<String>,
}

fn create(session: &mut Session, args: Create) -> Result<Created> {
    let caller = session.caller;
    let mut work = session.workspace()?;
    let path = work.resolve(&args.file_path)?;
    require_extension(&path, &["tscn"])?;
    work.flush_for_reading(&path)?;
    let before = work.read(&path)?;
    let status = args.if_exists.status(&path, before.is_some())?;
    let describe = |scene: &Document, path| {
        let root = |attribute| scene.node(".")?.text(attribute);
        Created { status, path, root_name: root("name"), root_path: ".", root_type: root("type") }
    };
    if status == Status::Returned {
        let found = describe(&Document::parse_tolerant(&before.unwrap_or_default()).0, path);
        if found.root_name.is_none() {
            return Err(no_root(&found.path));
        }
        let differs = |given: &Option<String>, found| given.is_some() && given != found;
        let ignored = [
            ("root_type", differs(&args.root_type, &found.root_type)),
            ("root_name", differs(&args.root_name, &found.root_name)),
        ];
        warn_ignored(caller, found.path.as_str(), &ignored);
        return Ok(found);
    }

    let name = args.root_name.unwrap_or_else(|| path.stem().replace('.', "_"));
    check_node_name(&name)?;
    let mut editor = work.editor_tree()?;
    let root = editor.instantiate(args.root_type.as_deref().unwrap_or("Node"), "Node")?;
    editor.engine.call(root, "set_name", args![name])?;
    let scene = snapshot(editor.engine, root);
    editor.engine.call(root, "free", args![])?;
    let scene = scene?;
    let created = describe(&scene, path);
    write_scene(&mut work, &created.path, scene).map(|()| created)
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
        let root_name = root_of_heir(&mut work, &file_path, &base_scene)?;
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

/// The root's name in a scene that must inherit `base`.
fn root_of_heir(work: &mut Work, path: &ResPath, base: &ResPath) -> Result<String> {
    let (project, text) = (work.project().clone(), work.read(path)?.unwrap_or_default());
    let found =
        Scenes::new(&project, Some(work.index())).assume(path, Document::parse_tolerant(&text).0);
    if found.root.scenes.contains(base) {
        return Ok(found.name.clone());
    }
    Err(Error::new(ALREADY_EXISTS, format!("{path} exists, and does not inherit {base}."))
        .suggest("Choose another path, or set if_exists to replace."))
}

#[derive(Deserialize, JsonSchema)]
struct Open {
    file_path: String,
}

#[derive(Serialize, JsonSchema)]
struct Opened {
    path: ResPath,
}

fn open(session: &mut Session, Open { file_path }: Open) -> Result<Opened> {
    Ok(Opened { path: session.workspace()?.open_scene(&file_path)? })
}

#[derive(Deserialize, JsonSchema)]
struct GetTree {
    scene: Option<String>,
    #[serde(flatten)]
    extent: Extent,
}

/// How much of a tree to read.
#[derive(Deserialize, JsonSchema)]
pub struct Extent {
    /// Start here, not at the root.
    node_path: Option<String>,
    /// Default 2; -1 is all.
    max_depth: Option<i64>,
    include_properties: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Tree {
    tree: TreeNode,
}

impl Extent {
    pub fn read(&self, nodes: &mut crate::live::LiveTree) -> Result<Tree> {
        let top = nodes.node(self.node_path.as_deref().unwrap_or("."))?;
        let with_properties = self.include_properties.unwrap_or(false);
        Ok(Tree { tree: nodes.tree(&top, self.max_depth.unwrap_or(2), with_properties)? })
    }
}

fn get_tree(session: &mut Session, args: GetTree) -> Result<Tree> {
    args.extent.read(&mut session.workspace()?.scene(args.scene.as_deref())?)
}
