//! The class of what each file loads as.

use crate::facts::Format;
use crate::{Index, ResPath, ScriptInfo};

/// The engine's resource classes that do not extend `Resource` directly, as `Base: Class Class`.
const HIERARCHY: &str = include_str!("resource_classes.txt");

/// Deeper than this, a chain of base classes is a cycle.
const MAX_ANCESTORS: usize = 100;

/// The class that one of the engine's resource classes extends.
pub fn resource_base(class: &str) -> Option<&'static str> {
    let mut families = HIERARCHY.lines().filter_map(|line| line.split_once(':'));
    let listed = families.find(|(_, members)| members.split(' ').any(|member| member == class));
    listed.map(|(base, _)| base).or((class != "Resource").then_some("Resource"))
}

impl Index {
    /// The files within a folder, or one file, without sidecars. Sorted.
    pub fn assets<'a>(&'a self, place: &'a ResPath) -> impl Iterator<Item = &'a ResPath> {
        self.files_within(place).map(|(path, _)| path).filter(|path| path.sidecar_owner().is_none())
    }

    /// The engine class that the file loads as. `None` if it is no resource, or not yet imported.
    pub fn class_of(&self, path: &ResPath) -> Option<&str> {
        let stated = |file: &ResPath| self.files.get(file)?.class.as_deref();
        stated(&path.sidecar("import")).or_else(|| stated(path)).or(match Format::of(path) {
            Format::Script => Some("GDScript"),
            Format::CSharp => Some("CSharpScript"),
            Format::Scene => Some("PackedScene"),
            Format::Shader if path.has_extension(&["gdshaderinc"]) => Some("ShaderInclude"),
            Format::Shader => Some("Shader"),
            _ if path.has_extension(&["json"]) => Some("JSON"),
            _ if path.has_extension(&["po", "mo"]) => Some("Translation"),
            _ if path.has_extension(&["ogv"]) => Some("VideoStreamTheora"),
            _ if path.has_extension(&["gdextension"]) => Some("GDExtension"),
            _ => None,
        })
    }

    /// The named class of a resource's script.
    pub fn script_class_of(&self, path: &ResPath) -> Option<&str> {
        self.files.get(path)?.script_class.as_deref()
    }

    /// These engine and script classes' names, with all that they extend.
    pub fn lineage<'a>(
        &'a self,
        class: Option<&'a str>,
        script_class: Option<&str>,
    ) -> Vec<&'a str> {
        let script = script_class.and_then(|name| self.class(name));
        let scripts = script.into_iter().flat_map(|s| self.ancestors(s).chain([s.clone()]));
        let named = scripts.filter_map(|script| self.script(&script)?.class_name.as_deref());
        named.chain(std::iter::successors(class, |class| resource_base(class))).collect()
    }

    /// The scripts that a script extends, nearest first.
    pub fn ancestors<'a>(&'a self, script: &ResPath) -> impl Iterator<Item = ResPath> + use<'a> {
        self.script(script).map(|info| self.bases(script, info)).into_iter().flatten()
    }

    /// Like `ancestors`, for a script that may be built into this file.
    pub(crate) fn bases<'a>(
        &'a self,
        file: &ResPath,
        script: &ScriptInfo,
    ) -> impl Iterator<Item = ResPath> + use<'a> {
        let base_of = |script: &ResPath| self.base_script(script, self.script(script)?);
        std::iter::successors(self.base_script(file, script), base_of).take(MAX_ANCESTORS)
    }

    /// The script that a script in this file extends, or has the inner class that it extends.
    fn base_script(&self, file: &ResPath, script: &ScriptInfo) -> Option<ResPath> {
        let extends = script.extends.as_ref()?;
        match &extends.path {
            Some(path) => self.path_of_uid(path).cloned().or_else(|| file.parent().join(path).ok()),
            None => self.named(extends.names.first()?),
        }
    }
}
