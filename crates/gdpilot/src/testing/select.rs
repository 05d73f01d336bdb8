//! Choosing the tests that a call asks for.

use std::str::FromStr;

use gdpilot_project::ResPath;

use super::outcome::{Kind, Outcome};
use super::player::Case;
use super::playtest::{self, Playtest};
use super::step::Step;
use super::suites::{self, Suite};
use crate::codes::{INVALID_PARAMS, NO_SCENE};
use crate::error::{Error, Result};
use crate::workspace::Work;

pub struct Selection {
    pub mode: Mode,
    /// Files or folders. None means all.
    pub paths: Vec<String>,
    pub exclude: Vec<String>,
    pub filter: Filter,
}

#[derive(Clone, Copy)]
pub enum Mode {
    /// Playtests and suites.
    Written,
    Smoke {
        frames: u32,
        seed: Option<i64>,
    },
    Monkey {
        frames: u32,
        seed: Option<i64>,
    },
}

pub enum Test {
    Game(Case),
    Monkey(Case, u32),
    Suite(Suite),
    /// One that is skipped, or cannot even be read.
    Decided(Outcome),
}

/// Text that a test's name or file must contain, in any letter case.
#[derive(Clone, Default)]
pub struct Filter(String);

/// One of several equal shares of the tests.
#[derive(Clone, Copy)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Filter {
    pub fn new(text: &str) -> Self {
        Self(text.to_lowercase())
    }

    pub fn admits(&self, names: &[&str]) -> bool {
        names.iter().any(|name| name.to_lowercase().contains(&self.0))
    }
}

impl FromStr for Shard {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').map(|(i, n)| (i.trim().parse(), n.trim().parse()));
        match numbers {
            Some((Ok(index), Ok(count))) if (1..=count).contains(&index) => {
                Ok(Self { index, count })
            }
            _ => Err(Error::new(INVALID_PARAMS, format!("{text:?} is not a shard."))
                .suggest("Give I/N with I from 1 to N, such as 2/4.")),
        }
    }
}

impl Shard {
    pub fn share(self, tests: Vec<Test>) -> Vec<Test> {
        tests.into_iter().skip(self.index - 1).step_by(self.count).collect()
    }
}

impl Selection {
    /// In the same order on every machine, which sharding relies on.
    pub fn tests(&self, work: &mut Work) -> Result<Vec<Test>> {
        let resolve = |paths: &[String]| -> Result<Vec<_>> {
            paths.iter().map(|path| work.existing(path)).collect()
        };
        let (named, excluded) = (resolve(&self.paths)?, resolve(&self.exclude)?);
        let is_wanted = |file: &&ResPath| {
            let is_under = |places: &[ResPath]| places.iter().any(|place| file.is_within(place));
            // Add-ons bring tests and scenes of their own, which only run when asked for.
            let is_add_on = |path: &ResPath| path.parts().next() == Some("addons");
            let is_named =
                |place: &ResPath| file.is_within(place) && is_add_on(place) == is_add_on(file);
            !is_under(&excluded)
                && (named.iter().any(is_named) || named.is_empty() && !is_add_on(file))
        };
        let mut files: Vec<_> = work.files().filter(is_wanted).cloned().collect();
        files.sort();
        let scenes = files.iter().filter(|file| file.has_extension(&["tscn", "scn"])).cloned();
        let admitted = |scene: &ResPath| self.filter.admits(&[scene.relative()]);

        Ok(match self.mode {
            Mode::Smoke { frames, seed } => {
                let case = |scene| scene_case(Kind::Smoke, scene, seed, frames);
                scenes.filter(admitted).map(case).map(Test::Game).collect()
            }
            Mode::Monkey { frames, seed } => {
                let scenes =
                    if named.is_empty() { vec![scene(work, None)?] } else { scenes.collect() };
                let test =
                    |scene| Test::Monkey(scene_case(Kind::Monkey, scene, seed, frames), frames);
                scenes.into_iter().filter(admitted).map(test).collect()
            }
            Mode::Written => {
                let mut tests: Vec<_> =
                    files.iter().filter_map(|file| self.playtest(work, file)).collect();
                let scripts = files.iter().filter(|file| file.has_extension(&["gd"]));
                let scripts = scripts.map(|script| (script, named.contains(script)));
                let project = work.project().clone();
                let suites = suites::find(&project, work.index(), scripts, &self.filter)?;
                tests.extend(suites.into_iter().map(Test::Suite));
                tests
            }
        })
    }

    fn playtest(&self, work: &Work, path: &ResPath) -> Option<Test> {
        let stem = playtest::stem(path)?;
        let text = work.project().read(path).map_err(|cause| Box::new(Error::from(cause).into()));
        let (playtest, source) = match text.and_then(|text| Playtest::parse(path.clone(), text)) {
            Ok(read) => read,
            Err(failure) => {
                let outcome = Outcome::passed(Kind::Playtest, path, stem).failed(*failure);
                return self.filter.admits(&[path.relative()]).then_some(Test::Decided(outcome));
            }
        };
        let name = playtest.name.as_deref().unwrap_or(stem).to_owned();
        let outcome = Outcome::passed(Kind::Playtest, path, &name);
        self.filter.admits(&[&name, path.relative()]).then(|| {
            match (&playtest.skip, scene(work, playtest.scene.as_deref())) {
                (Some(reason), _) => Test::Decided(outcome.skipped(reason)),
                (None, Err(error)) => Test::Decided(outcome.failed(error)),
                (None, Ok(scene)) => Test::Game(Case {
                    kind: Kind::Playtest,
                    name,
                    scene,
                    playtest,
                    source: Some(source),
                }),
            }
        })
    }
}

fn scene(work: &Work, named: Option<&str>) -> Result<ResPath> {
    let main = work.project().settings()?.main_scene();
    let text = named.or(main.as_deref()).ok_or_else(|| {
        Error::new(NO_SCENE, "No scene is named, and the project has no main scene.")
    })?;
    work.scene_path(Some(text))
}

fn scene_case(kind: Kind, scene: ResPath, seed: Option<i64>, frames: u32) -> Case {
    let steps = Vec::from_iter((kind == Kind::Smoke).then_some(Step::Wait { wait: frames }));
    let mut playtest = Playtest::new(&scene, seed, steps);
    playtest.timeout_seconds = Some(super::time_limit(frames).as_secs() as u32);
    let name = match kind {
        Kind::Monkey => format!("{} survives monkey {}", scene.relative(), playtest.seed()),
        _ => format!("{} boots", scene.relative()),
    };
    Case { kind, name, scene, playtest, source: None }
}
