//! Getting changes on disk into the editor and into a running game.

use std::time::Instant;

use gdpilot_project::ResPath;
use plainspoken::{Command, Danger, Effect};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::game::Which;
use crate::codes::{COMPILATION_FAILED, GAME_NOT_RUNNING, GAME_PAUSED, LOAD_FAILED};
use crate::error::Result;
use crate::host::{Handlers, Session};
use crate::live::Problems;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.tool(
            "game_reload",
            "Give the running game its changed scripts and resources. Its nodes keep their state.",
            reload_game,
        )
        .danger(Danger::Mutating)
        .runs_code()
        .errors(&[GAME_NOT_RUNNING, GAME_PAUSED, COMPILATION_FAILED, LOAD_FAILED])
        .external()
        .keywords(&["hot", "live", "script", "update"])
        .example("After editing a script", "gdpilot game reload"),
        host.tool(
            "editor_refresh",
            "Tell the editor of changed files now. Other tools do so by themselves, except for \
             files in a folder that Godot ignores.",
            refresh,
        )
        .danger(Danger::Mutating)
        .idempotent()
        .positional("file_paths")
        .keywords(&["rescan", "reload", "reimport", "sync"])
        .example("Reload one script", "gdpilot editor refresh res://player.gd"),
        host.tool(
            "editor_wait_for_idle",
            "Wait until the editor has started, scanned and imported.",
            wait_for_idle,
        )
        .danger(Danger::Safe)
        .keywords(&["scan", "import", "ready"])
        .example("Import a fresh clone", "gdpilot editor wait-for-idle"),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Reloaded {
    /// The files that had changed, and the scripts that depend on them. A scene among them
    /// changes only its instances to come.
    reloaded: Vec<ResPath>,
    frame: u64,
    effect: Effect,
    #[serde(flatten)]
    problems: Problems,
}

fn reload_game(session: &mut Session, Which { game }: Which) -> Result<Reloaded> {
    session.flush()?;
    let files: Vec<_> = session.workspace()?.files().cloned().collect();
    let outdated = session.play(game, |play| play.outdated(&files))?;

    let mut work = session.workspace()?;
    if outdated.iter().any(|path| work.exists(&path.sidecar("import"))) {
        work.ensure_imported()?;
    }
    let index = work.index();
    let (scripts, mut due): (Vec<_>, Vec<_>) =
        outdated.into_iter().partition(|path| path.has_extension(&["gd"]));
    // A subclass finds its variables by their place, which its base class decides.
    due.extend(index.affected_by(&scripts).into_iter().filter(|path| path.has_extension(&["gd"])));
    due.sort_by_cached_key(|path| index.ancestors(path).count());

    session.play(game, |play| {
        let reloaded = play.reload(&due)?;
        let effect = if reloaded.is_empty() { Effect::Noop } else { Effect::Updated };
        Ok(Reloaded {
            reloaded,
            effect,
            frame: play.game.frame(),
            problems: play.game.new_problems(),
        })
    })
}

#[derive(Deserialize, JsonSchema)]
struct Refresh {
    /// Reload these even if no change was seen.
    file_paths: Option<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
struct Refreshed {
    /// `targeted` or `full`.
    mode: &'static str,
    /// How many files were named.
    #[serde(skip_serializing_if = "Option::is_none")]
    file_count: Option<usize>,
    effect: Effect,
}

fn refresh(session: &mut Session, Refresh { file_paths }: Refresh) -> Result<Refreshed> {
    let mut work = session.workspace()?;
    let paths = file_paths.iter().flatten().map(|path| work.existing(path));
    let paths: Vec<_> = paths.collect::<Result<_>>()?;
    let is_due = work.pending_changes() + paths.len() > 0;
    work.refresh(paths)?;
    Ok(Refreshed {
        mode: if file_paths.is_some() { "targeted" } else { "full" },
        file_count: file_paths.map(|paths| paths.len()),
        effect: if is_due { Effect::Updated } else { Effect::Noop },
    })
}

#[derive(Deserialize, JsonSchema)]
struct Wait {
    /// Default: the call's own time limit.
    #[schemars(range(min = 1))]
    timeout_ms: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
struct Waited {
    was_scanning: bool,
    waited_ms: u64,
}

fn wait_for_idle(session: &mut Session, Wait { timeout_ms }: Wait) -> Result<Waited> {
    let started = Instant::now();
    let limit = timeout_ms.and_then(|ms| started.checked_add(std::time::Duration::from_millis(ms)));
    let was_scanning = session.workspace()?.wait_for_scan(limit)?;
    Ok(Waited { was_scanning, waited_ms: started.elapsed().as_millis() as u64 })
}
