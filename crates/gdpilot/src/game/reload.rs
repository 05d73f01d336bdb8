//! Bringing a running game's scripts and resources up to date with the disk.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::SystemTime;

use gdpilot_engine::{Call, Object, Origin, Variant, args};
use gdpilot_project::ResPath;

use super::Play;
use crate::codes::{COMPILATION_FAILED, LOAD_FAILED};
use crate::error::{Error, Result};
use crate::live::Problems;
use crate::live::variables::{copy_variable, scripted_nodes, variable_names};
use crate::values::abridged;

const CACHE_MODE_REPLACE: i32 = 2;

/// A resource's time and that of its import settings. The file system's clock lags behind ours, so
/// a write just after a reload can only be told by comparing these with each other.
pub(super) type WrittenAt = [Option<SystemTime>; 2];

struct Script {
    path: ResPath,
    object: Object,
    running: String,
    on_disk: String,
}

impl Play<'_> {
    /// Those of the files that the game holds an older copy of.
    pub fn outdated(&mut self, files: &[ResPath]) -> Result<Vec<ResPath>> {
        let (scripts, others): (Vec<_>, Vec<_>) =
            self.loaded(files)?.into_iter().partition(|path| path.has_extension(&["gd"]));
        let scripts = self.scripts(scripts)?.into_iter();
        let scripts = scripts.filter(|script| script.running != script.on_disk);
        let others = others.into_iter().filter(|path| {
            let written_at = self.written_at(path);
            match self.game.reloaded.get(path) {
                Some(taken) => written_at != *taken,
                None => written_at.iter().flatten().any(|at| *at > self.game.started_at),
            }
        });
        Ok(scripts.map(|script| script.path).chain(others).collect())
    }

    fn written_at(&self, path: &ResPath) -> WrittenAt {
        [path, &path.sidecar("import")]
            .map(|file| self.project.os_path(file).metadata().and_then(|it| it.modified()).ok())
    }

    /// Reloads those of the files that are loaded, in this order, and returns them. If a script
    /// does not compile, the game keeps all of its old code.
    pub fn reload(&mut self, files: &[ResPath]) -> Result<Vec<ResPath>> {
        let loaded = self.loaded(files)?;
        let (scripts, others): (Vec<_>, Vec<_>) =
            loaded.iter().cloned().partition(|path| path.has_extension(&["gd"]));
        let scripts = self.scripts(scripts)?;
        let nodes = self.nodes_with(&scripts)?;
        let engine = &mut self.game.engine;
        let mut known = HashMap::new();
        for (script, nodes) in &nodes {
            known.insert(*script, variable_names(engine, nodes[0])?);
        }
        if let Some(error) = self.compile(&scripts, |script| &script.on_disk)? {
            self.compile(&scripts, |script| &script.running)?;
            self.game.new_problems();
            return Err(error);
        }
        for (script, nodes) in &nodes {
            self.initialise_new_variables(*script, nodes, &known[script])?;
        }
        let times = Vec::from_iter(others.iter().map(|path| (path.clone(), self.written_at(path))));
        self.replace_resources(&others)?;
        self.game.reloaded.extend(times);
        Ok(loaded)
    }

    fn replace_resources(&mut self, paths: &[ResPath]) -> Result<()> {
        let replace = |path: &ResPath| {
            Call::new("ResourceLoader", "load", args![path.as_str(), "", CACHE_MODE_REPLACE])
        };
        let engine = &mut self.game.engine;
        let mark = engine.log().last_id();
        engine.call_all(paths.iter().map(replace))?;
        // The engine returns the old copy, so only its log tells.
        let failed = engine.log().problems_since(mark).find_map(|entry| {
            entry.message.strip_prefix("Failed loading resource: ").map(str::to_owned)
        });
        match failed {
            None => Ok(()),
            Some(path) => Err(Error::new(LOAD_FAILED, format!("The game cannot load {path}"))
                .with_data(self.game.new_problems())
                .suggest("The other files were reloaded. Repair this one, and reload again.")),
        }
    }

    fn loaded(&mut self, files: &[ResPath]) -> Result<Vec<ResPath>> {
        let ask = |path: &ResPath| Call::new("ResourceLoader", "has_cached", args![path.as_str()]);
        let answers = self.game.engine.call_all(files.iter().map(ask))?;
        let loaded = files.iter().zip(answers).filter(|(_, answer)| *answer == true.into());
        Ok(loaded.map(|(path, _)| path.clone()).collect())
    }

    fn scripts(&mut self, paths: Vec<ResPath>) -> Result<Vec<Script>> {
        let engine = &mut self.game.engine;
        let load = |path: &ResPath| Call::new("ResourceLoader", "load", args![path.as_str()]);
        let objects: Vec<Object> = Variant::from(engine.call_all(paths.iter().map(load))?).to()?;
        let source = |object: &Object| Call::new(*object, "get_source_code", args![]);
        let sources = engine.call_all(objects.iter().map(source))?;
        let scripts =
            paths.into_iter().zip(objects).zip(sources).map(|((path, object), source)| {
                let on_disk = self.project.read(&path)?.trim_start_matches('\u{feff}').to_owned();
                Ok(Script { path, object, running: source.to()?, on_disk })
            });
        scripts.collect()
    }

    fn nodes_with(&mut self, scripts: &[Script]) -> Result<Vec<(Object, Vec<Object>)>> {
        let mut by_path = HashMap::<_, Vec<_>>::new();
        for row in scripted_nodes(&mut self.game.engine, self.game.root)? {
            by_path.entry(row.script).or_default().push(row.node);
        }
        let nodes =
            scripts.iter().filter_map(|s| Some((s.object, by_path.remove(s.path.as_str())?)));
        Ok(nodes.collect())
    }

    /// Returns the error of the first script that does not compile.
    fn compile(&mut self, scripts: &[Script], text: fn(&Script) -> &str) -> Result<Option<Error>> {
        let engine = &mut self.game.engine;
        let set =
            |script: &Script| Call::new(script.object, "set_source_code", args![text(script)]);
        engine.call_all(scripts.iter().map(set))?;
        let reload = |script: &Script| Call::new(script.object, "reload", args![true]);
        let outcomes = engine.call_all(scripts.iter().map(reload))?;
        // One may have failed only against the old copy of another.
        for (script, _) in scripts.iter().zip(outcomes).filter(|(_, code)| *code != 0.into()) {
            let mark = engine.log().last_id();
            if engine.call_each([reload(script)])? == [0.into()] {
                continue;
            }
            let first = engine.log().problems_since(mark).find(|e| e.origin == Origin::Script);
            let cause = first.map_or_else(|| "It does not compile.".into(), |entry| entry.message);
            let error = Error::new(COMPILATION_FAILED, cause)
                .at(script.path.as_str())
                .with_data(Problems::since(engine.log(), mark))
                .suggest(
                    "The game keeps its old code. Repair the script and reload; a class_name or \
                     autoload that is newer than the game needs game_start.",
                );
            return Ok(Some(error));
        }
        Ok(None)
    }

    /// Each node gets its values from an object of its own, so that no two share an array.
    fn initialise_new_variables(
        &mut self,
        script: Object,
        nodes: &[Object],
        known: &HashSet<String>,
    ) -> Result<()> {
        let engine = &mut self.game.engine;
        let new = &variable_names(engine, nodes[0])? - known;
        if new.is_empty() {
            return Ok(());
        }
        let source: String = engine.call(script, "get_source_code", args![])?.to()?;
        let init = self.tree().method(nodes[0], "_init")?;
        let can_make = init.is_none_or(|init| init.takes(0));
        let engine = &mut self.game.engine;
        for node in nodes.iter().filter(|_| can_make) {
            let twin: Object = engine.call(script, "new", args![])?.to()?;
            new.iter().try_for_each(|name| copy_variable(engine, twin, *node, name))?;
            engine.call(twin, "free", args![])?;
        }
        let waits_for_ready = |name: &str| {
            let pattern = format!(r"@onready\s+var\s+{}\b", regex::escape(name));
            regex::Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(&source))
        };
        let unset = new.iter().map(String::as_str).filter(|n| !can_make || waits_for_ready(n));
        let unset: BTreeSet<_> = unset.collect();
        if !unset.is_empty() {
            let list = abridged(unset.into_iter());
            let message = format!("Nodes that already exist have no initial value for {list}.");
            self.caller.warn("VARIABLES_UNSET", message);
        }
        Ok(())
    }
}
