//! Compiling scripts in place, and what the compiler says of them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem;

use gdpilot_engine::{Call, Entry, Level, Object, args};
use gdpilot_project::{Diagnostic, ResPath, Severity};

use super::verdicts::{Judge, load_failure};
use crate::error::Result;

/// So few that their warnings cannot overflow the log.
const SCRIPTS_AT_ONCE: usize = 32;

impl Judge<'_> {
    /// Recompiles the loaded scripts that depend on something that has changed.
    pub fn refresh_scripts(&mut self) -> Result<()> {
        let mut stale = mem::take(self.stale);
        if !stale.is_empty() {
            let mut cached = self.are_cached(&stale)?.into_iter();
            stale.retain(|_| cached.next() == Some(true));
        }
        self.compile_all(stale)
    }

    fn are_cached<'p>(
        &mut self,
        paths: impl IntoIterator<Item = &'p ResPath>,
    ) -> Result<Vec<bool>> {
        let ask = |path: &ResPath| Call::new("ResourceLoader", "has_cached", args![path.as_str()]);
        Ok(self
            .engine
            .call_all(paths.into_iter().map(ask))?
            .iter()
            .map(|answer| *answer == true.into())
            .collect())
    }

    /// In an engine that has just started, compiles each sound script once, whether that happens
    /// for its own sake or for another's. The rest are left to `examine`.
    pub fn compile_fresh(&mut self, paths: &[&ResPath]) -> Result<()> {
        let is_due =
            |path: &&ResPath| path.has_extension(&["gd"]) && !self.verdicts.contains_key(path);
        let mut scripts: Vec<_> = paths.iter().copied().filter(is_due).collect();
        let mut cached = self.are_cached(scripts.iter().copied())?.into_iter();
        scripts.retain(|_| cached.next() == Some(false));
        let (mut said, mut loaded) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for batch in scripts.chunks(SCRIPTS_AT_ONCE) {
            let mark = self.engine.log().last_id();
            let load = |path: &&ResPath| Call::new("ResourceLoader", "load", args![path.as_str()]);
            loaded.extend(self.engine.call_all(batch.iter().map(load))?);
            for entry in self.engine.log().problems_since(mark) {
                said.entry(entry.site.as_ref().map(|site| site.file.clone()))
                    .or_default()
                    .push(entry);
            }
        }
        for (path, script) in scripts.into_iter().zip(loaded) {
            let verdict =
                script_verdict(path, said.remove(&Some(path.to_string())).unwrap_or_default());
            if script.to::<Option<Object>>()?.is_some() && !verdict.iter().any(Diagnostic::is_fatal)
            {
                self.verdicts.insert(path.clone(), verdict);
            }
        }
        Ok(())
    }

    /// Compiles the scripts, after any stale base classes of theirs, and records the verdicts.
    pub fn compile_all(&mut self, mut scripts: BTreeSet<ResPath>) -> Result<()> {
        let bases: Vec<_> = scripts.iter().flat_map(|path| self.index.ancestors(path)).collect();
        scripts.extend(bases.into_iter().filter(|base| self.stale.contains(base)));
        let mut scripts: Vec<_> =
            scripts.into_iter().filter(|path| self.project.exists(path)).collect();
        scripts.sort_by_cached_key(|path| self.index.ancestors(path).count());
        let mut failed = Vec::new();
        for path in &scripts {
            if !self.compile(path)? && scripts.len() > 1 {
                failed.push(path);
            }
        }
        // One may have failed only against the old copy of another.
        failed.into_iter().try_for_each(|path| self.compile(path).map(drop))
    }

    /// Reloads the script in place, so that live nodes get its new code and keep their values.
    fn compile(&mut self, path: &ResPath) -> Result<bool> {
        self.stale.remove(path);
        let source = match self.project.read(path) {
            Ok(source) => source,
            Err(error) => {
                let unreadable = Diagnostic::error(path, None, "READ_FAILED", error.to_string());
                self.verdicts.insert(path.clone(), vec![unreadable]);
                return Ok(false);
            }
        };
        let source = source.trim_start_matches('\u{feff}');
        let mut mark = self.engine.log().last_id();
        let [was_cached, script] = self.engine.call_each([
            Call::new("ResourceLoader", "has_cached", args![path.as_str()]),
            Call::new("ResourceLoader", "load", args![path.as_str()]),
        ])?;
        let script: Option<Object> = script.to()?;
        if let Some(script) = script
            && (was_cached.to()?
                || self.engine.call(script, "get_source_code", args![])?.as_str() != Some(source))
        {
            mark = self.engine.log().last_id();
            self.engine.call_all([
                Call::new(script, "set_source_code", args![source]),
                Call::new(script, "reload", args![true]),
            ])?;
        }
        let is_own =
            |entry: &Entry| entry.site.as_ref().is_some_and(|site| site.file == path.as_str());
        let mut verdict =
            script_verdict(path, self.engine.log().problems_since(mark).filter(is_own));
        if script.is_none() && !verdict.iter().any(Diagnostic::is_fatal) {
            verdict.push(load_failure(self.engine, path, mark));
        }
        let is_valid = !verdict.iter().any(Diagnostic::is_fatal);
        self.verdicts.insert(path.clone(), verdict);
        Ok(is_valid)
    }
}

/// What the compiler said, in its own order. An error of code that ran is none of its business.
pub fn script_verdict(path: &ResPath, said: impl IntoIterator<Item = Entry>) -> Vec<Diagnostic> {
    let kinds = [("Parse Error: ", "PARSE_ERROR"), ("Compile Error: ", "COMPILE_ERROR")];
    let diagnostic = |entry: Entry| {
        let line = entry.site.map(|site| site.line as usize).filter(|line| *line > 0);
        if entry.level == Level::Warning {
            let code = if entry.code.is_empty() { "SCRIPT_WARNING" } else { &entry.code };
            return Some(Diagnostic {
                severity: Severity::Warning,
                ..Diagnostic::error(path, line, code, entry.message)
            });
        }
        let (code, message) = kinds
            .iter()
            .find_map(|(prefix, code)| Some((*code, entry.message.strip_prefix(prefix)?)))?;
        Some(Diagnostic::error(path, line, code, message.to_owned()))
    };
    let mut seen = HashSet::new();
    said.into_iter().filter_map(diagnostic).filter(|found| seen.insert(found.clone())).collect()
}
