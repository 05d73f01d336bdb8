//! Running tests, recording one, and opening their report.

use std::fs;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use plainspoken::{Call, Command, Danger, Effect, GuiOperation, HeadlessBehavior};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::NoArguments;
use crate::codes::*;
use crate::error::{Error, Result};
use crate::host::{Caller, Handlers, Session, StateDir, forward_with_desk, project_of};
use crate::output::{self, Output};
use crate::testing::report::{self, Report};
use crate::testing::{Filter, Mode, Runner, Selection, Shard, Status};

/// The host's half. It succeeds even when tests fail, so that what it wrote stays.
const HOST_HALF: &str = "run_tests";
const SMOKE_FRAMES: u32 = 60;
const MONKEY_FRAMES: u32 = 3600;
/// An agent pays for every line, and repairs the first ones first.
const MAX_LISTED_OVER_MCP: usize = 20;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    host.add(HOST_HALF, false, run_tests);
    let description =
        "Run playtests (*.playtest.toml; see game_record) and GUT and gdUnit4 suites.";
    vec![
        Command::forwarding::<Test, Report>("test", description, |call, args| {
            Ok(test(call, args)?)
        })
        .danger(Danger::Mutating)
        .effect(Effect::Noop)
        .runs_code()
        .errors(&[TESTS_FAILED, NO_TESTS, NO_SCENE, ALREADY_EXISTS])
        .errors(WRITING)
        .external()
        .listed()
        .timeout(Duration::from_secs(3600))
        .positional("paths")
        .keywords(&["playtest", "replay", "smoke", "monkey", "fuzz", "junit", "unit", "ci"])
        .text(|data| Report::deserialize(data).map(|report| report.text()).unwrap_or_default())
        .example("Every test", "gdpilot test")
        .example("In a CI matrix", "gdpilot test --shard 2/4 --junit junit.xml --html report.html")
        .example("Boot every scene", "gdpilot test --smoke")
        .example("Random play", "gdpilot test res://level.tscn --monkey --seed 7"),
        Command::new(
            "report_open",
            "Open the HTML report of the last test run. With no display, return its path.",
            |call, args| Ok(open(call, args)?),
        )
        .danger(Danger::Safe)
        .gui_operations(&[GuiOperation::FileOpen])
        .headless_behavior(HeadlessBehavior::EmitInOutput)
        .keywords(&["test", "results", "browser"])
        .example("After a run", "gdpilot report open"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Test {
    /// Files or folders.
    paths: Option<Vec<String>>,
    /// Paths to leave out.
    exclude: Option<Vec<String>>,
    /// Part of a name.
    filter: Option<String>,
    /// Accept new screenshots and hashes.
    update: Option<bool>,
    /// Play twice and compare each frame.
    verify: Option<bool>,
    /// Boot each scene instead.
    smoke: Option<bool>,
    /// Play random input instead.
    monkey: Option<bool>,
    /// For smoke and monkey.
    frames: Option<u32>,
    /// For smoke and monkey.
    seed: Option<i64>,
    /// Engines at once.
    jobs: Option<usize>,
    /// Such as 2/4.
    shard: Option<String>,
    /// CLI: .xml to write.
    junit: Option<String>,
    /// CLI: .html to write.
    html: Option<String>,
}

impl Test {
    fn mode(&self) -> Result<Mode> {
        let flags = [self.smoke, self.monkey, self.update, self.verify];
        let [smoke, monkey, update, verify] = flags.map(|flag| flag == Some(true));
        let (frames, seed) = (self.frames, self.seed);
        let refuse = |why| Err(Error::new(INVALID_PARAMS, why));
        match (smoke, monkey) {
            _ if frames == Some(0) || self.jobs == Some(0) => refuse("frames and jobs start at 1."),
            (true, true) => refuse("smoke and monkey are separate runs; give one of them."),
            (true, _) | (_, true) if update => refuse("update is only for playtests."),
            (_, true) if verify => refuse("verify is for playtests and smoke, and not for monkey."),
            (true, _) => Ok(Mode::Smoke { frames: frames.unwrap_or(SMOKE_FRAMES), seed }),
            (_, true) => Ok(Mode::Monkey { frames: frames.unwrap_or(MONKEY_FRAMES), seed }),
            _ if frames.is_some() || seed.is_some() => {
                refuse("frames and seed are for smoke and monkey; a playtest's file has its own.")
            }
            _ => Ok(Mode::Written),
        }
    }
}

/// The client's half.
fn test(call: &Call, args: Value) -> Result<Value> {
    let mut report: Report = serde_json::from_value(forward_with_desk(call, HOST_HALF, args)?)?;
    if !report.written.is_empty() {
        call.set_effect(Effect::Updated);
    }
    if call.is_served() {
        report.tests.retain(|test| test.status == Status::Failed);
        report.tests.truncate(MAX_LISTED_OVER_MCP);
    }
    if report.failed > 0 {
        return Err(Error::new(TESTS_FAILED, format!("{}.", report.summary())).with_data(report));
    }
    Ok(serde_json::to_value(report)?)
}

fn run_tests(session: &mut Session, args: Test) -> Result<Report> {
    let (started, host, caller) = (Instant::now(), session.host, session.caller);
    let mode = args.mode()?;
    let shard: Option<Shard> = args.shard.as_deref().map(str::parse).transpose()?;
    let junit = args.junit.map(|path| cleared(caller, &path, Output::Junit)).transpose()?;
    let html = args.html.map(|path| cleared(caller, &path, Output::Html)).transpose()?;
    let settings = session.project().settings()?;

    let mut work = session.workspace()?;
    let (paths, exclude) = (args.paths.unwrap_or_default(), args.exclude.unwrap_or_default());
    let filter = Filter::new(&args.filter.unwrap_or_default());
    let mut tests = Selection { mode, paths, exclude, filter }.tests(&mut work)?;
    if tests.is_empty() {
        return Err(Error::new(NO_TESTS, "No test was found, and that is no pass.").suggest(
            "Check the paths and the filter. game_record saves a playtest, and smoke needs none.",
        ));
    }
    if let Some(shard) = shard {
        tests = shard.share(tests);
    }
    work.ensure_imported()?;
    session.release_workspace();

    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let runner = Runner {
        jobs: args.jobs.unwrap_or(cores),
        update: args.update == Some(true),
        verify: args.verify == Some(true),
        picture_failures: html.is_some(),
        window: settings.window_size(),
    };
    let mut outcomes = runner.run(&host.launcher, caller, tests);
    let writes: Vec<_> = outcomes.iter_mut().flat_map(|test| test.trace.writes.drain(..)).collect();
    let mut report = Report::new(outcomes, started.elapsed().as_secs_f64());
    if !writes.is_empty() {
        report.written = gdpilot_project::touched(&writes).into_iter().cloned().collect();
        session.workspace()?.perform(writes)?;
    }
    let name = settings.text("application/config/name").unwrap_or_else(|| "Tests".into());
    let page = report.keep(&host.launcher.state, &name)?;
    html.map(|path| output::save(&path, page)).transpose()?;
    junit.map(|path| output::save(&path, report::junit(&report))).transpose()?;
    if report.passed + report.failed == 0 && shard.is_none() {
        let message = "Every test was skipped, and that is no pass.";
        return Err(Error::new(NO_TESTS, message).with_data(report));
    }
    Ok(report)
}

/// A report's path, cleared so that an earlier run's file cannot pass for this one's.
fn cleared(caller: &Caller, given: &str, kind: Output) -> Result<PathBuf> {
    if caller.owner.is_some() {
        return Err(Error::new(PATH_DENIED, "junit and html are only for the command line.")
            .suggest("Leave them out; report_path names the HTML report."));
    }
    let path = caller.cwd.join(given);
    kind.admit(&path)?;
    // Writing it now also shows a path that cannot be written before the tests have run.
    output::save(&path, "")?;
    fs::remove_file(&path).map_err(Error::io("remove the old report"))?;
    Ok(path)
}

#[derive(serde::Serialize, JsonSchema)]
struct Opened {
    report_path: PathBuf,
}

fn open(call: &Call, _: NoArguments) -> Result<Opened> {
    let state = StateDir::of(&project_of(call)?, call.instance_id())?;
    let report_path = report::latest(&state).ok_or_else(|| {
        Error::new(NOT_FOUND, "This project has no test report yet.").suggest("Run gdpilot test.")
    })?;
    call.launcher()?.open_path(&report_path)?;
    Ok(Opened { report_path })
}
