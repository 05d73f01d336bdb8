//! Keeping a scene's live nodes when only its scripts have changed.
//!
//! The scripts are reloaded in place. What the file decides, and each new variable, is then taken
//! from a fresh copy of the scene, so that the live one never disagrees with the disk.

use std::collections::{HashMap, HashSet};

use gdpilot_engine::{Call, Engine, Object, Variant, args};
use gdpilot_project::{Index, Project, ResPath};

use super::editor::Editor;
use super::loader::Loader;
use super::scenes::LoadedScene;
use crate::error::Result;
use crate::live::variables::{copy_variable, scripted_nodes, variable_names};
use crate::values::{Declaration, plain_json};

const NO_USAGE: i64 = 0;

/// The variables that each scripted node had before the reload.
pub type Variables = HashMap<Object, HashSet<String>>;

impl LoadedScene {
    pub(super) fn note_variables(&mut self, engine: &mut Engine) -> Result<()> {
        if self.before_reload.is_none() {
            let mut variables = variables_below(engine, self.root)?;
            variables.extend(self.known_variables.take().into_iter().flatten());
            self.before_reload = Some(variables);
        }
        Ok(())
    }

    /// For a person's editor, whose scan may reload a script before we hear of the change.
    pub(super) fn remember_variables(&mut self, engine: &mut Engine) -> Result<()> {
        if self.has_state && self.known_variables.is_none() {
            self.known_variables = Some(variables_below(engine, self.root)?);
        }
        Ok(())
    }
}

fn variables_below(engine: &mut Engine, root: Object) -> Result<Variables> {
    let nodes = scripted_nodes(engine, root)?.into_iter();
    nodes.map(|row| Ok((row.node, variable_names(engine, row.node)?))).collect()
}

impl Editor {
    /// For those of a person's tabs whose scripts are about to be reloaded.
    pub(super) fn note_tab_variables(
        &mut self,
        is_affected: impl Fn(&ResPath) -> bool,
    ) -> Result<Vec<(ResPath, Object, Variables)>> {
        let mut noted = Vec::new();
        for tab in self.tabs()?.into_iter().filter(|tab| is_affected(&tab.path)) {
            let variables =
                self.while_open(tab.root, |engine| variables_below(engine, tab.root))?;
            noted.extend(variables.map(|variables| (tab.path, tab.root, variables)));
        }
        Ok(noted)
    }

    /// `None` if it failed because the person has closed the tab with this root.
    fn while_open<T>(
        &mut self,
        root: Object,
        act: impl FnOnce(&mut Engine) -> Result<T>,
    ) -> Result<Option<T>> {
        match act(&mut self.engine) {
            Err(_) if self.tabs()?.iter().all(|tab| tab.root != root) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Only new variables are set, since the others may hold what the person has not saved.
    pub(super) fn finish_tab_reloads(
        &mut self,
        project: &Project,
        index: &Index,
        tabs: Vec<(ResPath, Object, Variables)>,
    ) -> Result<()> {
        for (path, root, before) in tabs {
            self.judge(project, index).refresh_scripts()?;
            if self.tabs()?.iter().all(|tab| tab.root != root) {
                continue;
            }
            self.while_open(root, |engine| {
                if variables_below(engine, root)? == before {
                    return Ok(());
                }
                let fresh = Loader { engine, project, index, path: &path }.load(None, true)?;
                fresh.map_or(Ok(()), |fresh| catch_up(engine, root, fresh, &before, NO_USAGE))
            })?;
        }
        Ok(())
    }

    /// Completes the reload of each scene that was kept. The scripts must be current.
    pub(super) fn finish_reloads(&mut self, project: &Project, index: &Index) -> Result<()> {
        let mut lost = Vec::new();
        for scene in &mut self.scenes {
            let Some(before) = scene.before_reload.take() else { continue };
            scene.base = None;
            let mut loader = Loader { engine: &mut self.engine, project, index, path: &scene.path };
            let Some(fresh) = loader.load(scene.source.as_ref().map(|s| &s.document), true)? else {
                lost.push(scene.path.clone());
                continue;
            };
            catch_up(&mut self.engine, scene.root, fresh, &before, Declaration::STORAGE)?;
            if self.person.is_some() {
                scene.remember_variables(&mut self.engine)?;
            }
        }
        self.unload_scenes(|scene| lost.contains(&scene.path))
    }
}

/// Copies the new variables, and those with a `usage` bit, from `fresh`, which is then freed.
fn catch_up(
    engine: &mut Engine,
    root: Object,
    fresh: Object,
    before: &Variables,
    usage: i64,
) -> Result<()> {
    for row in scripted_nodes(engine, fresh)? {
        let Some(live) = counterpart(engine, row.node, fresh, root)? else { continue };
        let is_new = |name: &str| before.get(&live).is_none_or(|known| !known.contains(name));
        let stored = engine.values([row.node], usage, &[], false)?.remove(0);
        let stored: HashSet<_> = crate::live::variables::names_in(&stored).collect();
        for name in variable_names(engine, row.node)? {
            if !is_new(&name) && !stored.contains(&*name) {
                continue;
            }
            let [old, new] = engine
                .call_each([live, row.node].map(|node| Call::new(node, "get", args![&name])))?;
            // Two copies of a scene never share their nodes and embedded resources.
            let shape = |value: &Variant| plain_json(value, |_| "object".into());
            if shape(&old) == shape(&new) {
                continue;
            }
            match new {
                Variant::Object(node) if engine.call(node, "is_class", args!["Node"])?.to()? => {
                    let own = counterpart(engine, node, fresh, root)?;
                    engine.set(live, &name, own.unwrap_or(node))?;
                }
                _ => copy_variable(engine, row.node, live, &name)?,
            }
        }
    }
    Ok(engine.call(fresh, "free", args![]).map(drop)?)
}

/// The node below `other` that has the path which `node` has below `root`.
fn counterpart(
    engine: &mut Engine,
    node: Object,
    root: Object,
    other: Object,
) -> Result<Option<Object>> {
    if node != root && !engine.call(root, "is_ancestor_of", args![node])?.to()? {
        return Ok(None);
    }
    let path = engine.call(root, "get_path_to", args![node])?;
    Ok(engine.call(other, "get_node_or_null", args![path])?.to()?)
}
