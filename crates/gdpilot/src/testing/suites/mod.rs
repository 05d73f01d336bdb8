//! GUT and gdUnit4 suites, run by the project's own copy of each framework.

mod find;
mod results;

use std::fs;
use std::time::{Duration, Instant};

pub use find::{Suite, find};
use gdpilot_engine::{ScriptLaunch, VirtualDisplay};
use gdpilot_project::ResPath;
use results::Results;

use super::outcome::{Kind, Outcome};
use crate::codes::{ENGINE_EXITED, INVALID_PATH, NOT_FOUND, TIMEOUT};
use crate::error::{Error, Result};
use crate::host::{Caller, Launcher};

/// Longer than the five minutes that gdUnit4 gives a test, so that its own verdict comes first.
const MAX_SILENCE: Duration = Duration::from_secs(330);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Framework {
    Gut,
    Gdunit4,
}

impl Framework {
    pub const ALL: [Self; 2] = [Self::Gut, Self::Gdunit4];

    pub fn kind(self) -> Kind {
        match self {
            Self::Gut => Kind::Gut,
            Self::Gdunit4 => Kind::Gdunit4,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Gut => "GUT",
            Self::Gdunit4 => "gdUnit4",
        }
    }

    fn runner(self) -> ResPath {
        let path = match self {
            Self::Gut => "res://addons/gut/gut_cmdln.gd",
            Self::Gdunit4 => "res://addons/gdUnit4/bin/GdUnitCmdTool.gd",
        };
        ResPath::parse(path).expect("the path is valid")
    }

    /// Both write their results into `user://`, which is scratch.
    fn arguments(self, suites: &[Suite]) -> Vec<String> {
        let (fixed, each) = match self {
            Self::Gut => (
                "-gdir= -gselect= -gexit -gignore_pause -glog=1 -gjunit_xml_file=user://results.xml",
                "-gtest",
            ),
            Self::Gdunit4 => ("--continue --ignoreHeadlessMode -rd user://reports", "-a"),
        };
        let named = suites.iter().flat_map(|suite| [each, suite.path.as_str()]);
        fixed.split(' ').chain(named).map(str::to_owned).collect()
    }
}

/// Runs suites of one framework in one process, since a framework takes seconds to start.
pub fn run(launcher: &Launcher, caller: &Caller, suites: &[Suite]) -> Vec<Outcome> {
    let results = match execute(launcher, caller, suites) {
        Ok(results) => results,
        Err(error) => return suites.iter().map(|s| s.outcome().failed(error.clone())).collect(),
    };
    // A hang takes minutes to show, so that suite is not run again.
    if let Some((place, outcome)) = results.hung(suites) {
        let others = [&suites[..place], &suites[place + 1..]].concat();
        let others = (!others.is_empty()).then(|| run(launcher, caller, &others));
        return others.into_iter().flatten().chain([outcome]).collect();
    }
    let outcomes = suites.iter().flat_map(|suite| match suites {
        [_] => suite.select(results.of_only(suite)),
        // Only a run of its own can tell whether a suite is the reason for its missing results.
        _ => match results.of(suite, suites) {
            Some(outcomes) => suite.select(outcomes),
            None => run(launcher, caller, std::slice::from_ref(suite)),
        },
    });
    outcomes.collect()
}

fn execute(launcher: &Launcher, caller: &Caller, suites: &[Suite]) -> Result<Results> {
    caller.ensure_waiting()?;
    let (framework, project) = (suites[0].framework, &launcher.project);
    let (name, runner) = (framework.name(), framework.runner());
    if !project.exists(&runner) {
        return Err(Error::new(
            NOT_FOUND,
            format!("This is a {name} suite, and {runner} is missing."),
        )
        .suggest(format!("Install {name} in the project's addons folder.")));
    }
    if let (Framework::Gut, [only]) = (framework, suites)
        && only.path.as_str().contains([',', '='])
    {
        return Err(Error::new(INVALID_PATH, "GUT cannot be given a path with `,` or `=` in it.")
            .suggest("Rename the file or its folder."));
    }
    // Without a display, the input that gdUnit4's scene runner simulates has no effect.
    let has_window = framework == Framework::Gdunit4 && VirtualDisplay::find_server().is_ok();
    let scratch = tempfile::tempdir_in(launcher.state.scratch());
    let launch = ScriptLaunch {
        godot: &launcher.godot(caller)?,
        project: project.root(),
        scratch: scratch.map_err(Error::io("make a scratch folder"))?,
        cache: &launcher.state.engine_cache(),
        window: has_window.then_some(project.settings()?.window_size()),
    };
    let run = launch.start(&launcher.supervisor, runner.as_str(), &framework.arguments(suites))?;

    let (mut printed, mut last_heard) = (0, Instant::now());
    let status = caller.wait_for(|tick| {
        if std::mem::replace(&mut printed, run.printed()) != printed {
            last_heard = Instant::now();
        }
        let status = run.process.wait(tick);
        (status.is_some() || last_heard.elapsed() > MAX_SILENCE).then_some(status)
    });
    let mut files = walkdir::WalkDir::new(run.scratch()).into_iter().flatten();
    let is_results = |name: &str| name.starts_with("results") && name.ends_with(".xml");
    let file = files.find(|file| file.file_name().to_str().is_some_and(is_results));
    let xml = file.and_then(|file| fs::read(file.path()).ok());
    let xml = match (status.flatten(), xml) {
        (_, Some(xml)) => Ok(String::from_utf8_lossy(&xml).into_owned()),
        (None, _) => Err(Error::new(TIMEOUT, format!("{name} did not finish the suite in time."))),
        (Some(status), _) => {
            Err(Error::new(ENGINE_EXITED, format!("{name} ended with no results ({status}).")))
        }
    };
    let code = status.flatten().and_then(|status| status.code());
    Ok(Results::new(framework, xml, &run.log(), code))
}
