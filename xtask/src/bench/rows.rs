//! What is timed, and in which order.

use std::fs::File;
use std::io::Write;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::mapping::Work;
use super::subject::Subject;

/// A row stops early once it has taken this long and has three samples.
const BUDGET: Duration = Duration::from_secs(4);
const SETTLING: Duration = Duration::from_secs(3);
const IDLE_SAMPLE: Duration = Duration::from_secs(10);
const WARM: usize = 30;
const COLD: usize = 5;

/// Each row's name, and its samples unless the subject has no tool for it.
pub type Rows = Vec<(&'static str, Option<Result<Vec<f64>>>)>;

type Measure = fn(&mut Subject) -> Result<Vec<f64>>;

/// The rows that change the scene come last, so that the others see it at its stated size.
const ROWS: &[(&str, &[Work], Measure)] = &[
    ("Start to `initialize`", &[], initialize),
    ("Nothing running to first scene read", &[Work::FirstRead], |s| cold(s, &[Work::FirstRead])),
    ("Nothing running to first saved edit", &[Work::Add], |s| cold(s, &[Work::Open, Work::Add])),
    ("Nothing running to a check of all scripts", &[Work::CheckAll], |s| {
        cold(s, &[Work::CheckAll])
    }),
    ("", &[], warm_up),
    ("Read the tree", &[Work::Tree], |s| warm(s, Work::Tree, WARM, 0)),
    ("Get a property", &[Work::Get], |s| warm(s, Work::Get, WARM, 0)),
    ("Own memory, MB", &[], |s| Ok(vec![s.family.own_megabytes()])),
    ("Idle CPU with the engine, %", &[], idle),
    ("Check one changed script", &[Work::CheckOne], |s| warm(s, Work::CheckOne, WARM, 1)),
    ("Check all scripts, all changed", &[Work::CheckAll], |s| {
        warm(s, Work::CheckAll, COLD, usize::MAX)
    }),
    ("Check all scripts, one changed", &[Work::CheckAll], |s| warm(s, Work::CheckAll, WARM, 1)),
    ("Headless game start to first query", &[Work::StartGame], game_start),
    ("Live game query", &[Work::QueryGame], |s| playing(s, Work::QueryGame)),
    ("Screenshot, warm", &[Work::Screenshot], |s| playing(s, Work::Screenshot)),
    ("Add a node and save", &[Work::Add], |s| warm(s, Work::Add, WARM, 0)),
    ("100 adds and save", &[Work::AddHundred], |s| warm(s, Work::AddHundred, 3, 0)),
    ("100 sprites with two properties each, and save", &[Work::PlaceHundred], |s| {
        warm(s, Work::PlaceHundred, 3, 0)
    }),
];

pub fn measure(subject: &mut Subject, wanted: &[String]) -> Rows {
    let is_wanted = |name: &str| {
        name.is_empty() || wanted.is_empty() || wanted.iter().any(|start| name.starts_with(start))
    };
    let mut rows = Rows::new();
    for (name, needs, measure) in ROWS.iter().filter(|(name, ..)| is_wanted(name)) {
        let can = needs.iter().all(|work| subject.can(*work));
        let samples = can.then(|| measure(subject));
        if let Some(Err(error)) = &samples {
            eprintln!("  {name}: {error:#}");
        }
        rows.extend((!name.is_empty()).then_some((*name, samples)));
    }
    rows
}

pub fn milliseconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let started = Instant::now();
    work().map(|()| started.elapsed().as_secs_f64() * 1000.0)
}

pub fn repeat(times: usize, mut sample: impl FnMut() -> Result<f64>) -> Result<Vec<f64>> {
    let started = Instant::now();
    (0..times)
        .take_while(|done| *done < 3 || started.elapsed() < BUDGET)
        .map(|_| sample())
        .collect()
}

fn initialize(subject: &mut Subject) -> Result<Vec<f64>> {
    repeat(if subject.mapping.server.is_some() { COLD } else { 0 }, || {
        subject.shut_down();
        milliseconds(|| subject.start_server())
    })
}

fn cold(subject: &mut Subject, works: &[Work]) -> Result<Vec<f64>> {
    repeat(COLD, || {
        subject.shut_down();
        let time = milliseconds(|| subject.start_and_do(works))?;
        works.iter().try_for_each(|work| confirm(subject, *work)).map(|()| time)
    })
}

fn warm_up(subject: &mut Subject) -> Result<Vec<f64>> {
    subject.shut_down();
    subject.start_and_do(&[Work::Open, Work::Tree]).map(|()| Vec::new())
}

/// Changes this many scripts before each sample.
fn warm(subject: &mut Subject, work: Work, times: usize, changed: usize) -> Result<Vec<f64>> {
    repeat(times, || {
        for script in subject.workload.scripts.iter().take(changed) {
            let mut file = File::options().append(true).open(subject.project.join(script))?;
            writeln!(file, "\nconst CHANGE_{0} = {0}", file.metadata()?.len())?;
        }
        let time = milliseconds(|| subject.perform(work))?;
        confirm(subject, work).map(|()| time)
    })
}

fn confirm(subject: &Subject, work: Work) -> Result<()> {
    match work {
        Work::Add | Work::AddHundred | Work::PlaceHundred => subject.confirm_saved(),
        _ => Ok(()),
    }
}

fn idle(subject: &mut Subject) -> Result<Vec<f64>> {
    sleep(SETTLING);
    let before = subject.family.cpu_time();
    sleep(IDLE_SAMPLE);
    let used = subject.family.cpu_time().saturating_sub(before);
    Ok(vec![100.0 * used.div_duration_f64(IDLE_SAMPLE)])
}

fn game_start(subject: &mut Subject) -> Result<Vec<f64>> {
    repeat(COLD, || {
        let time = milliseconds(|| {
            subject.perform(Work::StartGame)?;
            subject.persist(Work::QueryGame)
        });
        subject.perform(Work::StopGame).and(time)
    })
}

fn playing(subject: &mut Subject, work: Work) -> Result<Vec<f64>> {
    let is_headless = work == Work::QueryGame && subject.can(Work::StartGame);
    subject.perform(if is_headless { Work::StartGame } else { Work::StartVisibleGame })?;
    let samples = subject.persist(work).and_then(|()| warm(subject, work, WARM, 0));
    subject.perform(Work::StopGame).and(samples)
}
