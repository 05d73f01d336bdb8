//! What the real compiler and loader say of each file.

use std::collections::{BTreeSet, HashMap};

use gdpilot_engine::{Call, Engine, Entry, Level, Object, Origin, args};
use gdpilot_project::{Diagnostic, Doubt, Index, Project, ResPath, Scenes};
use gdpilot_text::{Document, Section};

use super::compiling::script_verdict;
use super::editor::Editor;
use super::loader::CACHE_MODE_IGNORE;
use crate::error::Result;
use crate::host::Caller;

/// The files that the engine is asked about.
pub const JUDGED: &[&str] = &["gd", "gdshader", "tscn", "scn", "tres", "res", "material", "mesh"];

pub type Verdicts = HashMap<ResPath, Vec<Diagnostic>>;

/// An engine, with or without an editor, and what it has found so far.
pub struct Judge<'a> {
    pub engine: &'a mut Engine,
    pub project: &'a Project,
    pub index: &'a Index,
    pub verdicts: &'a mut Verdicts,
    /// Scripts that were compiled against something that has since changed.
    pub stale: &'a mut BTreeSet<ResPath>,
}

impl Editor {
    pub(super) fn judge<'a>(&'a mut self, project: &'a Project, index: &'a Index) -> Judge<'a> {
        let Self { engine, verdicts, stale_scripts: stale, .. } = self;
        Judge { engine, project, index, verdicts, stale }
    }
}

impl Judge<'_> {
    /// Reaches a verdict on each of these files that has none.
    pub fn examine(&mut self, paths: &[&ResPath], caller: &Caller) -> Result<()> {
        let unknown = paths.iter().filter(|path| !self.verdicts.contains_key(path));
        let (scripts, others): (Vec<_>, Vec<_>) =
            unknown.map(|&p| p.clone()).partition(|p| p.has_extension(&["gd"]));
        if scripts.len() + others.len() > 50 {
            caller.progress(format!("Checking {} files", scripts.len() + others.len()));
        }
        self.compile_all(BTreeSet::from_iter(scripts))?;
        if others.is_empty() {
            return Ok(());
        }
        self.refresh_scripts()?;
        let scenes = Scenes::new(self.project, Some(self.index));
        let mut in_trees = self.settle(scenes.faults(&others))?;
        for path in others {
            caller.ensure_waiting()?;
            let mut verdict = in_trees.remove(&path).unwrap_or_default();
            if !verdict.iter().any(Diagnostic::is_fatal) {
                let text =
                    path.has_extension(&["tscn", "tres"]).then(|| scenes.get(&path).ok()).flatten();
                verdict.extend(self.load(&path, text.as_ref().map(|scene| &scene.document))?);
            }
            self.verdicts.insert(path, verdict);
        }
        Ok(())
    }

    /// Keeps the faults that the engine's own classes confirm.
    fn settle(&mut self, faults: Vec<(Diagnostic, Doubt)>) -> Result<Verdicts> {
        let (mut answers, mut confirmed) = (HashMap::new(), Verdicts::new());
        for (fault, doubt) in faults {
            let is_fault = match answers.get(&doubt) {
                Some(answer) => *answer,
                None => self.confirms(&doubt)?,
            };
            answers.insert(doubt, is_fault);
            confirmed.entry(fault.file.clone()).or_default().extend(is_fault.then_some(fault));
        }
        Ok(confirmed)
    }

    fn confirms(&mut self, doubt: &Doubt) -> Result<bool> {
        let mut ask =
            |question, arguments| self.engine.call("ClassDB", question, arguments)?.to::<bool>();
        Ok(match doubt {
            Doubt::Certain => true,
            // The second also knows the old names of classes.
            Doubt::UnlessClass(class) => {
                !ask("class_exists", args![class])? && !ask("can_instantiate", args![class])?
            }
            Doubt::UnlessMethod { class, name } => {
                name != "free"
                    && ask("class_exists", args![class])?
                    && !ask("class_has_method", args![class, name])?
            }
            Doubt::UnlessSignal { class, name } => {
                ask("class_exists", args![class])? && !ask("class_has_signal", args![class, name])?
            }
            Doubt::UnlessProperty { class, name } => {
                ask("can_instantiate", args![class])? && !self.has_property(class, name)?
            }
            Doubt::UnlessExtends { class, base } => {
                ask("class_exists", args![class])?
                    && ask("class_exists", args![base])?
                    && !ask("is_parent_class", args![class, base])?
            }
        })
    }

    fn has_property(&mut self, class: &str, name: &str) -> Result<bool> {
        let getter =
            self.engine.call("ClassDB", "class_get_property_getter", args![class, name])?;
        if getter.as_str().is_some_and(|getter| !getter.is_empty()) {
            return Ok(true);
        }
        // Only an object knows those that its class serves by hand, such as a GridMap's data.
        let object = self.engine.create(class)?;
        let inputs = [("object", object.into()), ("name", name.into())];
        let [has, is_node] = self
            .engine
            .evaluate("[name in object, object.is_class('Node')]", &inputs)?
            .into_tuple()?;
        if is_node.to()? {
            self.engine.call(object, "free", args![])?;
        }
        Ok(has.to()?)
    }

    /// Loads a scene, resource or shader, and compiles the code that is built into its `text`.
    fn load(&mut self, path: &ResPath, text: Option<&Document>) -> Result<Vec<Diagnostic>> {
        let mark = self.engine.log().last_id();
        let loaded = self.engine.call(
            "ResourceLoader",
            "load",
            args![path.as_str(), "", CACHE_MODE_IGNORE],
        )?;
        let Some(resource) = loaded.to::<Option<Object>>()? else {
            return Ok(vec![load_failure(self.engine, path, mark)]);
        };
        let sections = || text.into_iter().flat_map(Document::sections);
        // A node's value that does not load is left out, and only the log tells.
        let own_place = format!("{path}:");
        let is_skip =
            |entry: &Entry| entry.level == Level::Error && entry.message.starts_with(&own_place);
        let skipped = self.engine.log().problems_since(mark).find(is_skip);
        let mut found = Vec::from_iter(skipped.map(|entry| {
            let line = load_failure(self.engine, path, entry.id - entry.count).line;
            Diagnostic { line, ..load_failure(self.engine, path, mark) }
        }));
        for entry in self.engine.log().problems_since(mark) {
            let file = entry.site.as_ref().map(|site| site.file.clone()).unwrap_or_default();
            let Some(id) =
                file.strip_prefix(path.as_str()).and_then(|rest| rest.strip_prefix("::"))
            else {
                continue;
            };
            let script =
                sections().find(|section| section.resource().is_some_and(|own| own.id == id));
            let start = script
                .and_then(|section| section.property("script/source"))
                .map(|code| code.line());
            found.extend(
                script_verdict(path, [entry]).into_iter().map(|fault| shifted(fault, start)),
            );
        }
        if path.has_extension(&["gdshader"]) {
            found.extend(self.compile_shader(path, resource, mark)?);
        }
        let is_shader = |section: &&Section| {
            let described =
                if section.tag() == "resource" { sections().next() } else { Some(*section) };
            described
                .and_then(|section| section.text("type"))
                .is_some_and(|class| class == "Shader")
        };
        for code in sections().filter(is_shader).filter_map(|section| section.property("code")) {
            let (mark, shader) = (self.engine.log().last_id(), self.engine.create("Shader")?);
            self.engine.call_all([
                Call::new(shader, "set_path_cache", args![path.as_str()]),
                Call::new(shader, "set_code", args![code.value().as_str().unwrap_or_default()]),
            ])?;
            let faults = self.compile_shader(path, shader, mark)?.into_iter();
            found.extend(
                faults.map(|f| if f.file == *path { shifted(f, Some(code.line())) } else { f }),
            );
        }
        self.engine.done();
        Ok(found)
    }

    fn compile_shader(
        &mut self,
        path: &ResPath,
        shader: Object,
        mark: u64,
    ) -> Result<Option<Diagnostic>> {
        // A shader is compiled when it is first needed.
        self.engine.call(shader, "get_rid", args![])?;
        let errors: Vec<_> =
            self.engine.log().problems_since(mark).filter(|e| e.level == Level::Error).collect();
        let first = errors.iter().find(|entry| entry.origin == Origin::Shader).or(errors.first());
        Ok(first.map(|entry| {
            let site = entry.site.as_ref().filter(|_| entry.origin == Origin::Shader);
            let file = site
                .filter(|site| site.is_in_project())
                .and_then(|site| ResPath::parse(&site.file).ok());
            let line = site.map(|site| site.line as usize).filter(|line| *line > 0);
            Diagnostic::error(
                file.as_ref().unwrap_or(path),
                line,
                "SHADER_ERROR",
                entry.message.clone(),
            )
        }))
    }
}

/// Turns a line of built-in code, which starts on `start`, into a line of its file.
fn shifted(fault: Diagnostic, start: Option<usize>) -> Diagnostic {
    Diagnostic { line: start.map(|start| start + fault.line.unwrap_or(1) - 1), ..fault }
}

/// The first error since `mark`, which is the cause of those after it.
pub(super) fn load_failure(engine: &Engine, path: &ResPath, mark: u64) -> Diagnostic {
    let first = engine.log().problems_since(mark).find(|entry| entry.level == Level::Error);
    let cause = first.map_or_else(|| "it gave no reason".to_owned(), |entry| entry.message);
    let placed = cause.strip_prefix(&format!("{path}:")).and_then(|rest| rest.split_once(" - "));
    let (line, cause) = placed.map_or((None, &*cause), |(line, cause)| (line.parse().ok(), cause));
    Diagnostic::error(path, line, "LOAD_FAILED", format!("The engine cannot load it: {cause}"))
}
