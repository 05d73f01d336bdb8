//! Getting verdicts from the editor if it is running, and else from an engine that only checks.

use std::collections::BTreeSet;

use gdpilot_engine::{Call, Engine, Godot, Role, Version, args};
use gdpilot_project::{Diagnostic, ResPath};

use super::verdicts::{JUDGED, Judge, Verdicts};
use super::{Work, Workspace};
use crate::codes::{ENGINE_EXITED, UNSUPPORTED};
use crate::error::{Error, Result};

/// What engines with no editor have found, for as long as it holds.
#[derive(Default)]
pub struct Checker {
    godot: Option<Godot>,
    verdicts: Verdicts,
    runs_csharp: Option<bool>,
    /// Known only within a call, since nobody tells us of changes in `.godot`.
    is_imported: bool,
}

impl Checker {
    pub fn forget(&mut self, affected: &BTreeSet<ResPath>) {
        self.is_imported &= affected.is_empty();
        affected.iter().for_each(|path| drop(self.verdicts.remove(path)));
    }

    pub fn end_call(&mut self) {
        self.is_imported = false;
    }
}

impl Work<'_> {
    /// Imports if need be. Returns whether the verdicts will come from the editor.
    pub fn prepare_verdicts(&mut self) -> Result<bool> {
        self.flush()?;
        self.space.announce_saved_scenes();
        let godot = self.space.launcher.godot(self.caller)?;
        if godot.version < Version::WITH_LOGGER {
            let (found, needed) = (godot.version, Version::WITH_LOGGER);
            let message = format!("Reading errors needs Godot {needed} or later, not {found}.");
            return Err(Error::new(UNSUPPORTED, message).suggest("Name a newer one with --godot."));
        }
        // A person's editor logs no warnings, and should not be kept busy or have its log filled.
        let is_persons = self.space.has_person() && self.editor()?.person.is_some();
        let space = &mut *self.space;
        if is_persons
            || space.editor.is_cold() && (space.checker.is_imported || space.is_imported())
        {
            let checker = &mut space.checker;
            if checker.godot.as_ref() != Some(&godot) {
                *checker = Checker { godot: Some(godot), ..Checker::default() };
            }
            checker.is_imported = true;
            return Ok(false);
        }
        self.editor().map(|_| true)
    }

    /// Compiles each script and shader and loads each scene and resource, or remembers having.
    pub fn verdicts(&mut self, paths: &[ResPath]) -> Result<Vec<Diagnostic>> {
        let paths: Vec<_> = paths.iter().filter(|path| path.has_extension(JUDGED)).collect();
        if !self.prepare_verdicts()? {
            match self.verdicts_without_editor(&paths) {
                // Static initialisers run there and can end it. In the editor they do not run.
                Err(error) if error.is(ENGINE_EXITED) => drop(self.editor()?),
                outcome => return outcome,
            }
        }
        let Workspace { editor, launcher, index, watcher, .. } = &mut *self.space;
        let editor = editor.started();
        let mut judge = editor.judge(&launcher.project, index);
        // Nobody tells us when a file in an ignored folder changes.
        let untracked = paths.iter().filter(|path| !watcher.is_tracked(path));
        untracked.for_each(|path| drop(judge.verdicts.remove(*path)));
        // As in a game, which refuses a scene that lacks a part.
        let abort =
            |on: bool| [Call::new("ResourceLoader", "set_abort_on_missing_resources", args![on])];
        let loads =
            paths.iter().any(|p| !p.has_extension(&["gd"]) && !judge.verdicts.contains_key(*p));
        loads.then(|| judge.engine.call_all(abort(true))).transpose()?;
        let outcome = judge.examine(&paths, self.caller);
        loads.then(|| judge.engine.call_all(abort(false))).transpose().ok();
        outcome.map(|()| collected(judge.verdicts, &paths))
    }

    fn verdicts_without_editor(&mut self, paths: &[&ResPath]) -> Result<Vec<Diagnostic>> {
        let Workspace { checker, watcher, .. } = &mut *self.space;
        checker.verdicts.retain(|path, _| watcher.is_tracked(path));
        if paths.iter().any(|path| !checker.verdicts.contains_key(*path)) {
            let mut engine = self.start_checker()?;
            let Workspace { checker, launcher, index, .. } = &mut *self.space;
            let (project, verdicts) = (&launcher.project, &mut checker.verdicts);
            let mut judge = Judge {
                engine: &mut engine,
                project,
                index,
                verdicts,
                stale: &mut BTreeSet::new(),
            };
            judge.compile_fresh(paths)?;
            judge.examine(paths, self.caller)?;
        }
        Ok(collected(&self.space.checker.verdicts, paths))
    }

    /// The autoloads lead nowhere while it starts, so the compiler learns their names but none of
    /// them is made.
    fn start_checker(&mut self) -> Result<Engine> {
        let overrides = self.project().settings()?.autoloads().into_iter().map(|autoload| {
            let mark = if autoload.is_global { "*" } else { "" };
            (format!("autoload/{}", autoload.name), format!("{mark}res://.godot/none"))
        });
        let (launcher, role) =
            (&self.space.launcher, Role::Checker { overrides: overrides.collect() });
        let mut engine =
            launcher.launch(&launcher.godot(self.caller)?, role, self.caller.deadline)?;
        engine.wait_until_ready()?;
        self.space.checker.runs_csharp = Some(runs_csharp(&mut engine)?);
        Ok(engine)
    }

    /// Whether the engine is a .NET build.
    pub fn runs_csharp(&mut self) -> Result<bool> {
        if self.prepare_verdicts()? {
            return runs_csharp(&mut self.editor()?.engine);
        }
        self.space.checker.runs_csharp.map_or_else(|| runs_csharp(&mut self.start_checker()?), Ok)
    }
}

pub(super) fn runs_csharp(engine: &mut Engine) -> Result<bool> {
    Ok(engine.call("ClassDB", "class_exists", args!["CSharpScript"])?.to()?)
}

fn collected(verdicts: &Verdicts, paths: &[&ResPath]) -> Vec<Diagnostic> {
    paths.iter().filter_map(|path| verdicts.get(*path)).flatten().cloned().collect()
}
