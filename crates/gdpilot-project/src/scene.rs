//! Scenes' trees as their files give them, with instanced and inherited scenes filled in.

mod breakage;
mod duplicate;
mod faults;
mod node_path;
mod retarget;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub use breakage::Breakage;
pub use duplicate::duplicate_node;
pub use faults::Doubt;
use gdpilot_text::{Document, Property, ResourceKind, Section};
use indexmap::IndexMap;
pub use node_path::Relocation;
pub use retarget::{Repair, paths_lost_in_merge, repair_paths};

use crate::facts::{Facts, Script, names_in};
use crate::{Index, Project, ResPath, Result};

/// How deep nodes may nest in one file, and scenes within scenes.
const MAX_DEPTH: usize = 200;

/// Instances of a scene share its nodes, and copy only those that they override.
#[derive(Clone, Default)]
pub struct SceneNode {
    /// Absent where it comes from a scene that cannot be read as text.
    pub class: Option<String>,
    /// The scenes that it is the root of, the one that it names first.
    pub scenes: Vec<ResPath>,
    pub script: Option<NodeScript>,
    pub groups: Vec<String>,
    pub is_unique: bool,
    /// It is in a scene that is missing, damaged, binary or imported, and may have more children.
    pub is_opaque: bool,
    pub children: IndexMap<String, Arc<SceneNode>>,
}

#[derive(Clone)]
pub struct NodeScript {
    /// For a built-in script, the scene that holds it.
    pub file: ResPath,
    /// The line before a built-in script's first, and what it says.
    built_in: Option<(usize, Arc<Script>)>,
}

impl NodeScript {
    pub fn is_built_in(&self) -> bool {
        self.built_in.is_some()
    }
}

pub struct Scene {
    pub path: ResPath,
    pub document: Document,
    pub name: String,
    pub root: Arc<SceneNode>,
    /// It is an instance of itself, by way of the node on this line.
    cycle: Option<usize>,
}

/// Reads each scene once.
pub struct Scenes<'a> {
    project: &'a Project,
    given: Option<&'a Index>,
    built: OnceLock<Index>,
    read: Mutex<HashMap<ResPath, Arc<Scene>>>,
}

/// The scenes that are being read, outermost first, each with whether it has met itself.
type Stack = Vec<(ResPath, bool)>;

impl SceneNode {
    /// The nearest node on the way to `path`, and whether it is that node.
    fn reach(&self, path: &str) -> (&Self, bool) {
        let mut node = self;
        for name in node_path::names(path) {
            match node.children.get(name) {
                Some(child) => node = child,
                None => return (node, false),
            }
        }
        (node, true)
    }

    pub fn find(&self, path: &str) -> Option<&Self> {
        let (node, is_there) = self.reach(path);
        is_there.then_some(node)
    }

    /// Nodes on the way are made up where they may exist unseen.
    fn find_mut(&mut self, path: &str) -> Option<&mut Self> {
        node_path::names(path).enumerate().try_fold(self, |node, (depth, name)| {
            if node.is_opaque && !node.children.contains_key(name) {
                node.children
                    .insert(name.into(), Self { is_opaque: true, ..Self::default() }.into());
            }
            node.children.get_mut(name).filter(|_| depth < MAX_DEPTH).map(Arc::make_mut)
        })
    }
}

impl<'a> Scenes<'a> {
    /// Without an index, one is built only if a path turns out to be stale.
    pub fn new(project: &'a Project, index: Option<&'a Index>) -> Self {
        Self { project, given: index, built: OnceLock::new(), read: Mutex::default() }
    }

    fn index(&self) -> &Index {
        self.given.unwrap_or_else(|| self.built.get_or_init(|| Index::build(self.project)))
    }

    pub fn get(&self, path: &ResPath) -> Result<Arc<Scene>> {
        self.load(path, &mut Stack::new())
    }

    /// Takes this text for the scene in place of its file's.
    pub fn assume(&self, path: &ResPath, document: Document) -> Arc<Scene> {
        self.build(path, document, &mut Stack::new())
    }

    fn cache(&self) -> std::sync::MutexGuard<'_, HashMap<ResPath, Arc<Scene>>> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn load(&self, path: &ResPath, stack: &mut Stack) -> Result<Arc<Scene>> {
        let known = self.cache().get(path).cloned();
        known.map_or_else(|| Ok(self.build(path, self.project.document(path)?, stack)), Ok)
    }

    fn build(&self, path: &ResPath, document: Document, stack: &mut Stack) -> Arc<Scene> {
        let resources: HashMap<_, _> = document
            .sections()
            .filter_map(|section| Some((section.resource()?, section)))
            .collect();
        let declaration = |value: &Property| resources.get(&value.references().next()?).copied();
        let mut located = HashMap::new();
        let mut locate = |section: &Section| {
            located.entry(section.line()).or_insert_with(|| self.locate(path, section)).clone()
        };
        let (mut root, mut name, mut cycle) = (SceneNode::default(), String::new(), None);
        stack.push((path.clone(), false));
        for section in document.sections().filter(|section| section.tag() == "node") {
            let instance = section.attributes().find(|attribute| attribute.key() == "instance");
            let created = match instance {
                Some(value) => {
                    Some(self.instantiate(declaration(value).and_then(&mut locate), stack))
                }
                None => create(section),
            };
            cycle = cycle.or(stack.last().is_some_and(|own| own.1).then(|| section.line()));
            let own_name = section.text("name").unwrap_or_default();
            let node = match section.text("parent") {
                None => {
                    (root, name) = (created.unwrap_or_default(), own_name);
                    Some(&mut root)
                }
                Some(parent) => {
                    root.find_mut(&parent).and_then(|p| place(p, own_name, section, created))
                }
            };
            let Some(node) = node else { continue };
            let groups = section.attribute("groups");
            let added =
                groups.iter().flat_map(names_in).filter(|group| !node.groups.contains(group));
            node.groups.extend(added.collect::<Vec<_>>());
            if let Some(unique) = section.property("unique_name_in_owner") {
                node.is_unique = unique.raw() == "true";
            }
            if let Some(value) = section.property("script") {
                node.script = declaration(value).and_then(|script| match script.resource()?.kind {
                    ResourceKind::External => {
                        Some(NodeScript { file: locate(script)?, built_in: None })
                    }
                    ResourceKind::Embedded => built_in_script(path, script),
                });
            }
        }
        stack.pop();
        let scene =
            Arc::new(Scene { path: path.clone(), document, name, root: root.into(), cycle });
        self.cache().insert(path.clone(), Arc::clone(&scene));
        scene
    }

    fn instantiate(&self, path: Option<ResPath>, stack: &mut Stack) -> SceneNode {
        let opaque = SceneNode { is_opaque: true, ..SceneNode::default() };
        let Some(path) = path else { return opaque };
        let is_text = path.has_extension(&["tscn"]) && stack.len() < MAX_DEPTH;
        let scene = match stack.iter().position(|(outer, _)| *outer == path) {
            Some(outer) => {
                stack[outer..].iter_mut().for_each(|(_, has_met_itself)| *has_met_itself = true);
                None
            }
            None => is_text.then(|| self.load(&path, stack).ok()).flatten(),
        };
        let mut node = scene.map_or(opaque, |scene| (*scene.root).clone());
        node.scenes.insert(0, path);
        node
    }

    /// The file that an `[ext_resource]` of `file` loads.
    fn locate(&self, file: &ResPath, resource: &Section) -> Option<ResPath> {
        let path = file.parent().join(&resource.text("path")?).ok();
        let Some(uid) = resource.text("uid") else { return path };
        let states_it = |path: &ResPath| {
            let stating = [path.sidecar("uid"), path.sidecar("import"), path.clone()];
            let stating = stating.into_iter().find(|file| self.project.exists(file));
            stating.is_some_and(|file| Facts::read(self.project, &file).uid.as_ref() == Some(&uid))
        };
        if self.given.is_none() && path.as_ref().is_some_and(states_it) {
            return path;
        }
        let holders: Vec<_> = self.index().holders(&uid).collect();
        match holders.first() {
            Some(&first) if path.as_ref().is_none_or(|path| !holders.contains(&path)) => {
                Some(first.clone())
            }
            _ => path,
        }
    }
}

/// `None` for a section that only overrides a node.
fn create(section: &Section) -> Option<SceneNode> {
    if let Some(scene) = section.text("instance_placeholder") {
        let (class, scenes) = (Some("InstancePlaceholder".into()), ResPath::parse(&scene).ok());
        return Some(SceneNode {
            class,
            scenes: Vec::from_iter(scenes),
            is_opaque: true,
            ..SceneNode::default()
        });
    }
    Some(SceneNode { class: Some(section.text("type")?), ..SceneNode::default() })
}

fn place<'a>(
    parent: &'a mut SceneNode,
    name: String,
    section: &Section,
    created: Option<SceneNode>,
) -> Option<&'a mut SceneNode> {
    let Some(node) = created else { return parent.find_mut(&name) };
    let (mut at, _) = parent.children.insert_full(name, node.into());
    if let Some(wanted) = section.text("index").and_then(|i| i.parse().ok()).filter(|i| *i < at) {
        parent.children.move_index(std::mem::replace(&mut at, wanted), wanted);
    }
    Some(Arc::make_mut(&mut parent.children[at]))
}

fn built_in_script(scene: &ResPath, resource: &Section) -> Option<NodeScript> {
    let source = resource.property("script/source")?;
    let script = Script::of_text(scene, source.value().as_str()?);
    Some(NodeScript {
        file: scene.clone(),
        built_in: Some((source.line().saturating_sub(1), script.into())),
    })
}
