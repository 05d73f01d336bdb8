//! What is wrong with a scene's tree, its connections and its values.

use std::collections::{BTreeSet, HashMap};

use gdpilot_text::Section;
use rayon::prelude::*;

use super::{NodeScript, Scene, SceneNode, Scenes};
use crate::facts::Script;
use crate::{Diagnostic, ResPath, Severity};

/// A fault, unless the engine has this class, or has it with this member.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Doubt {
    Certain,
    UnlessClass(String),
    UnlessExtends { class: String, base: String },
    UnlessMethod { class: String, name: String },
    UnlessSignal { class: String, name: String },
    UnlessProperty { class: String, name: String },
}

type Faults = Vec<(Diagnostic, Doubt)>;

impl Scenes<'_> {
    /// Scenes that cannot be read have none: [`Index::lint`](crate::Index::lint) reports those.
    pub fn faults(&self, paths: &[ResPath]) -> Faults {
        let scenes = paths.par_iter().filter(|path| path.has_extension(&["tscn", "tres"]));
        scenes
            .filter_map(|path| self.get(path).ok())
            .flat_map_iter(|s| self.faults_of(&s))
            .collect()
    }

    fn faults_of(&self, scene: &Scene) -> Faults {
        let mut found = Faults::new();
        if let Some(line) = scene.cycle {
            let message = "The scene contains itself through this instance.".to_owned();
            found.push((
                Diagnostic::error(&scene.path, Some(line), "CYCLIC_SCENE", message),
                Doubt::Certain,
            ));
        } else if let Some((line, held)) = self.index().cycle(&scene.path) {
            let message = format!("{held} leads back to this file, so neither can be loaded.");
            let fault = Diagnostic::error(&scene.path, line, "CYCLIC_RESOURCE", message);
            found.push((fault, Doubt::Certain));
        }
        let (mut classes, mut absent) = (BTreeSet::new(), Vec::<String>::new());
        for section in scene.document.sections() {
            let fault =
                |code, message| Diagnostic::error(&scene.path, Some(section.line()), code, message);
            let warning =
                |code, message| Diagnostic { severity: Severity::Warning, ..fault(code, message) };
            let class = section.text("type").filter(|_| section.tag() != "ext_resource");
            if let Some(class) = class.filter(|class| classes.insert(class.clone())) {
                let message = format!("This engine has no class {class}. Is an extension missing?");
                // The engine puts a plain node in a node's place, and gives up on a resource.
                let report: &dyn Fn(_, _) -> _ =
                    if section.tag() == "node" { &warning } else { &fault };
                found.push((report("UNKNOWN_CLASS", message), Doubt::UnlessClass(class)));
            }
            if let Some((path, script)) =
                section.property("script").and_then(|s| Some((section.node_path()?, s)))
                && let Some(node) = scene.root.find(&path)
                && let Some((class, base)) = node
                    .class
                    .clone()
                    .zip(node.script.as_ref().and_then(|s| self.engine_base(s, &|_| false)))
                && class != base
            {
                let message = format!(
                    "{} is a {class}, but its script extends {base}.",
                    subject(scene, &path)
                );
                let fault =
                    Diagnostic { line: Some(script.line()), ..fault("SCRIPT_MISMATCH", message) };
                found.push((fault, Doubt::UnlessExtends { class, base }));
            }
            if let Some(path) = absent_node(scene, section) {
                if !absent.iter().any(|known| super::node_path::is_within(&path, known)) {
                    let message = format!("The scene has no node {path}, so this has no effect.");
                    found.push((warning("MISSING_NODE", message), Doubt::Certain));
                    absent.push(path);
                }
            } else if section.tag() == "connection" {
                let [signal, from, to, method] = ["signal", "from", "to", "method"]
                    .map(|key| section.text(key).unwrap_or_default());
                let lacking = |path: &str, has: &dyn Fn(&Script) -> bool| {
                    self.class_unless(scene.root.find(path)?, has)
                };
                if let Some(class) = lacking(&to, &|script| script.methods.contains(&method)) {
                    let message = format!(
                        "{signal} is connected to {method}, which {} lacks.",
                        subject(scene, &to)
                    );
                    found.push((
                        fault("MISSING_METHOD", message),
                        Doubt::UnlessMethod { class, name: method },
                    ));
                }
                if let Some(class) = lacking(&from, &|script| script.signals.contains(&signal)) {
                    let message = format!("{} has no signal {signal}.", subject(scene, &from));
                    found.push((
                        fault("MISSING_SIGNAL", message),
                        Doubt::UnlessSignal { class, name: signal },
                    ));
                }
            }
        }
        found.extend(self.lost_values(scene));
        found
    }

    /// Values that the loader drops in silence, as when an export has been renamed.
    fn lost_values(&self, scene: &Scene) -> Faults {
        let resources: HashMap<_, _> =
            scene.document.sections().filter_map(|s| Some((s.resource()?, s))).collect();
        let holder = |section: &Section| match section.node_path() {
            Some(path) => {
                let node = scene.root.find(&path)?;
                Some((node.script.clone()?, Some(node.class.clone()?)))
            }
            None => {
                let script = resources.get(&section.property("script")?.references().next()?)?;
                let file = self.locate(&scene.path, script)?;
                Some((NodeScript { file, built_in: None }, None))
            }
        };
        let mut found = Faults::new();
        for section in scene.document.sections() {
            let Some((script, class)) = holder(section) else { continue };
            // The engine writes its own properties before the script, under old names too.
            let own = section.properties().position(|value| value.key() == "script");
            for value in section.properties().skip(own.map_or(0, |at| at + 1)) {
                let name = value.key();
                let has = |code: &Script| {
                    name.contains('/')
                        || name.starts_with("__")
                        || code.variables.contains(name)
                        || code.methods.contains("_set")
                };
                let Some(base) = self.engine_base(&script, &has) else { continue };
                let message = format!(
                    "{} has no variable {name}, so this value is lost. Was it renamed?",
                    if script.is_built_in() { "The built-in script" } else { script.file.as_str() }
                );
                let fault =
                    Diagnostic::error(&scene.path, Some(value.line()), "MISSING_PROPERTY", message);
                let class = class.clone().unwrap_or(base);
                found.push((
                    Diagnostic { severity: Severity::Warning, ..fault },
                    Doubt::UnlessProperty { class, name: name.into() },
                ));
            }
        }
        found
    }

    pub(super) fn script_of<'s>(&'s self, script: &'s NodeScript) -> Option<&'s Script> {
        match &script.built_in {
            Some((_, code)) => Some(code),
            None => self.index().code(&script.file),
        }
    }

    /// The node's engine class, if it is certain that none of its scripts has the member.
    fn class_unless(&self, node: &SceneNode, has: &dyn Fn(&Script) -> bool) -> Option<String> {
        let is_lacking = node.script.as_ref().is_none_or(|s| self.engine_base(s, has).is_some());
        node.class.clone().filter(|_| is_lacking)
    }

    /// The class that the script and its bases build on, if they can all be read and none has the member.
    fn engine_base(&self, attached: &NodeScript, has: &dyn Fn(&Script) -> bool) -> Option<String> {
        let (index, own) = (self.index(), self.script_of(attached)?);
        let bases = index.bases(&attached.file, &own.info).map(|base| index.code(&base));
        let mut last = own;
        for script in [Some(own)].into_iter().chain(bases) {
            last = script?;
            let Some(extends) = &last.info.extends else {
                return (!has(last)).then(|| "RefCounted".into());
            };
            let is_inner = extends.names.len() > usize::from(extends.path.is_none());
            if has(last) || is_inner {
                return None;
            }
        }
        last.info.extends.as_ref()?.names.first().cloned()
    }
}

/// A node that the section needs and the scene certainly lacks.
fn absent_node(scene: &Scene, section: &Section) -> Option<String> {
    let is_override =
        || super::create(section).is_none() && section.attribute("instance").is_none();
    // With these ids, Godot 4.6 finds a node that has been renamed or moved in its own scene.
    let needed = match section.tag() {
        "node" if is_override() => vec![(section.node_path(), "unique_id")],
        "node" => vec![(section.text("parent"), "parent_id_path")],
        "connection" => {
            vec![(section.text("from"), "from_uid_path"), (section.text("to"), "to_uid_path")]
        }
        _ => return None,
    };
    let unaided = needed.into_iter().filter(|(_, id)| section.attribute(id).is_none());
    unaided.filter_map(|(path, _)| path).find(|path| {
        let (nearest, is_there) = scene.root.reach(path);
        !is_there && !nearest.is_opaque && path.split('/').count() <= super::MAX_DEPTH
    })
}

fn subject(scene: &Scene, path: &str) -> String {
    let name = if path == "." { &scene.name } else { path };
    match scene.root.find(path).and_then(|node| node.script.as_ref()) {
        Some(script) if !script.is_built_in() => format!("{name} ({})", script.file),
        _ => name.to_owned(),
    }
}
