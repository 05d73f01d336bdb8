//! Every class that a project can use: the engine's, its scripts' and its GDExtensions'.

use std::collections::HashMap;

use gdpilot_project::{ClassDoc, Index, ResPath};
use schemars::JsonSchema;
use serde::Serialize;

use super::reference::{Reference, Summary};
use super::{extension, prose};
use crate::codes::UNKNOWN_CLASS;
use crate::error::{Error, Result};
use crate::host::Session;
use crate::workspace::Work;

/// Deeper than this, a chain of base classes is a cycle.
const MAX_LINEAGE: usize = 100;

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Engine,
    Script,
    Extension,
}

pub struct Class {
    pub summary: Summary,
    pub source: Source,
    /// A script with no `class_name` goes by this path.
    pub script: Option<ResPath>,
}

pub struct Catalogue<'w> {
    work: Work<'w>,
    reference: Reference,
    pub classes: Vec<Class>,
    positions: HashMap<String, usize>,
}

impl<'w> Catalogue<'w> {
    pub fn new(session: &'w mut Session) -> Result<Self> {
        let reference = Reference::of(&session.host.launcher, session.caller)?;
        let (work, summaries) = (session.workspace()?, reference.summaries()?);
        let mut all = Self { work, reference, classes: Vec::new(), positions: HashMap::new() };
        summaries.into_iter().for_each(|summary| all.add(summary, Source::Engine, None));
        if all.work.files().any(|file| file.has_extension(&["gdextension"])) {
            for summary in extension::classes(all.work.editor_tree()?.engine)? {
                all.add(summary, Source::Extension, None);
            }
        }
        let named: Vec<_> = all.work.index().classes().map(|(_, script)| script.clone()).collect();
        named.iter().for_each(|script| all.add_script(script));
        Ok(all)
    }

    fn add(&mut self, summary: Summary, source: Source, script: Option<ResPath>) {
        if !self.positions.contains_key(&summary.name) {
            self.positions.insert(summary.name.clone(), self.classes.len());
            self.classes.push(Class { summary, source, script });
        }
    }

    /// Adds a script's class and those that it extends.
    fn add_script(&mut self, script: &ResPath) {
        let index = self.work.index();
        let name = |index: &Index, path: &ResPath| {
            index
                .script(path)
                .and_then(|info| info.class_name.clone())
                .unwrap_or_else(|| path.to_string())
        };
        let chain = [script.clone()].into_iter().chain(index.ancestors(script));
        let summaries = chain.filter_map(|path| {
            let info = index.script(&path)?;
            let spelt =
                || info.extends.as_ref().map_or("RefCounted".into(), |base| base.names.join("."));
            let parent =
                index.ancestors(&path).next().map_or_else(spelt, |base| name(index, &base));
            let (name, parent, instantiable) =
                (name(index, &path), Some(parent), !info.is_abstract);
            Some((Summary { name, parent, instantiable, ..Summary::default() }, path))
        });
        for (summary, path) in summaries.collect::<Vec<_>>() {
            self.add(summary, Source::Script, Some(path));
        }
    }

    /// The position of a class, given by its name or its script's path.
    pub fn find(&mut self, given: &str) -> Result<usize> {
        if given.ends_with(".gd") {
            let path = self.work.existing(given)?;
            self.add_script(&path);
            if let Some(at) =
                self.classes.iter().position(|class| class.script.as_ref() == Some(&path))
            {
                return Ok(at);
            }
        }
        self.positions.get(given).copied().ok_or_else(|| {
            let known: Vec<_> = self.classes.iter().map(|class| &class.summary.name).collect();
            Error::new(UNKNOWN_CLASS, format!("There is no class {given:?}.")).suggest_nearest(
                given,
                &known,
                "Look for it with classdb_search.",
            )
        })
    }

    /// The class and its bases, nearest first.
    pub fn lineage(&self, class: usize) -> impl Iterator<Item = usize> + use<'_> {
        let parent =
            |at: &usize| self.positions.get(self.classes[*at].summary.parent.as_ref()?).copied();
        std::iter::successors(Some(class), parent).take(MAX_LINEAGE)
    }

    pub fn doc(&mut self, class: usize) -> Result<ClassDoc> {
        let Class { summary, source, script } = &self.classes[class];
        match (source, script) {
            (_, Some(path)) => Ok(ClassDoc::of_script(&self.work.read(path)?.unwrap_or_default())),
            (Source::Extension, _) => {
                extension::doc(self.work.editor_tree()?.engine, &summary.name)
            }
            _ => self.reference.class(summary),
        }
    }

    /// Reads what the index does not hold of a script's class.
    pub fn complete(&mut self, class: usize) -> Result<&Class> {
        if self.classes[class].source != Source::Engine {
            let ClassDoc { description, members } = self.doc(class)?;
            let summary = &mut self.classes[class].summary;
            summary.brief = prose::first_sentence(&prose::markdown(&description)).to_owned();
            summary.members = members.into_iter().map(|(_, member)| member.name + " ").collect();
        }
        Ok(&self.classes[class])
    }
}
