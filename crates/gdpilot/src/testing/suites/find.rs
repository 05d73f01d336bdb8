//! Telling which scripts are test suites, without loading them: a broken one must be found too.

use std::collections::HashSet;
use std::sync::LazyLock;

use gdpilot_project::{Index, Project, ResPath};
use regex::Regex;
use serde::Deserialize;

use super::Framework;
use crate::codes::PARSE_ERROR;
use crate::error::{Error, Result};
use crate::testing::Filter;
use crate::testing::outcome::{Outcome, Status};

const GUT_CONFIG: &str = "res://.gutconfig.json";

static TEST_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^[ \t]*(?:@\w+(?:\(.*\))?\s+)*func\s+(test_\w*)")
        .expect("the pattern is valid")
});

#[derive(Clone)]
pub struct Suite {
    pub framework: Framework,
    pub path: ResPath,
    /// Which of its tests were asked for.
    filter: Filter,
    /// The test functions that its text declares.
    declared: Vec<String>,
}

/// The part of GUT's configuration that says which scripts are tests.
#[derive(Default, Deserialize)]
struct GutConfig {
    dirs: Option<Vec<String>>,
    tests: Option<Vec<String>>,
    include_subdirs: Option<bool>,
    prefix: Option<String>,
    suffix: Option<String>,
}

impl Suite {
    #[cfg(test)]
    pub fn of(framework: Framework, path: &str) -> Self {
        let path = ResPath::parse(path).unwrap();
        Self { framework, path, filter: Filter::new(""), declared: Vec::new() }
    }

    /// The outcome of the suite as a whole.
    pub fn outcome(&self) -> Outcome {
        Outcome::passed(self.framework.kind(), &self.path, self.path.stem())
    }

    /// Those that were asked for, and any failure of the whole. A test that the framework passed
    /// over in silence counts as skipped.
    pub(super) fn select(&self, mut outcomes: Vec<Outcome>) -> Vec<Outcome> {
        if outcomes.iter().all(|test| test.name != self.path.stem()) {
            // A name may come with an inner class before it, or with parameters after it.
            let words = outcomes.iter().flat_map(|test| test.name.split(['.', ':', ' ', '(', '[']));
            let listed: HashSet<_> = words.collect();
            let missing = self.declared.iter().filter(|name| !listed.contains(name.as_str()));
            let missing: Vec<_> = missing.collect();
            let reason = format!("{} did not run it.", self.framework.name());
            let skipped =
                |name: &String| Outcome { name: name.clone(), ..self.outcome() }.skipped(&reason);
            outcomes.extend(missing.into_iter().map(skipped));
        }
        outcomes.retain(|test| {
            let is_whole = test.name == self.path.stem() && test.status == Status::Failed;
            is_whole || self.filter.admits(&[&test.name, self.path.relative()])
        });
        outcomes
    }
}

/// The suites among `scripts`, each of which comes with whether the user named that very file.
pub fn find<'a>(
    project: &Project,
    index: &Index,
    scripts: impl Iterator<Item = (&'a ResPath, bool)>,
    filter: &Filter,
) -> Result<Vec<Suite>> {
    let gut = GutConfig::read(project)?;
    let installed: Vec<_> = Framework::ALL
        .into_iter()
        .filter(|framework| project.exists(&framework.runner()))
        .collect();
    let suites = scripts.filter_map(|(path, is_named)| {
        let lineage: Vec<_> = std::iter::once(path.clone()).chain(index.ancestors(path)).collect();
        let by_base = Framework::ALL.into_iter().find(|one| one.is_base_of(&lineage, index));
        // With its `extends` mistyped, a suite would otherwise drop out of the run unnoticed.
        let is_test_named = path.stem().starts_with("test_") || path.stem().ends_with("_test");
        let framework = by_base.or(installed.first().copied().filter(|_| is_test_named))?;
        let is_gut = by_base == Some(Framework::Gut);
        if index.script(path)?.is_abstract || is_gut && !is_named && !gut.includes(path) {
            return None;
        }
        let own = lineage.iter().filter(|script| Some(*script) != framework.base().as_ref());
        let texts: Vec<_> = own.filter_map(|script| project.read_bytes(script).ok()?).collect();
        let text = String::from_utf8_lossy(&texts.join(&b'\n')).into_owned();
        let declared: Vec<_> =
            TEST_FUNCTION.captures_iter(&text).map(|test| test[1].to_owned()).collect();
        let is_wanted = declared.iter().any(|name| filter.admits(&[name, path.relative()]));
        is_wanted.then(|| Suite { framework, path: path.clone(), filter: filter.clone(), declared })
    });
    Ok(suites.collect())
}

impl Framework {
    fn base(self) -> Option<ResPath> {
        ResPath::parse(match self {
            Self::Gut => "res://addons/gut/test.gd",
            Self::Gdunit4 => "res://addons/gdUnit4/src/GdUnitTestSuite.gd",
        })
        .ok()
    }

    /// By path or by name, so that a suite is known even where its framework is not installed.
    fn is_base_of(self, lineage: &[ResPath], index: &Index) -> bool {
        let class = if self == Self::Gut { "GutTest" } else { "GdUnitTestSuite" };
        let mut bases = lineage.iter().filter_map(|script| index.script(script)?.extends.as_ref());
        self.base().is_some_and(|base| lineage[1..].contains(&base))
            || bases.any(|base| base.names == [class])
    }
}

impl GutConfig {
    fn read(project: &Project) -> Result<Self> {
        let Some(text) = project.read_if_present(&ResPath::parse(GUT_CONFIG)?)? else {
            return Ok(Self::default());
        };
        let json = plainspoken::parse_json(text.trim_start_matches('\u{feff}'));
        let config = json
            .map_err(|error| error.message().to_owned())
            .and_then(|json| serde_json::from_value(json).map_err(|cause| cause.to_string()));
        config.map_err(|cause| Error::new(PARSE_ERROR, cause).at(GUT_CONFIG))
    }

    /// Whether GUT would run it. Where nothing says where the tests are, they may be anywhere.
    fn includes(&self, script: &ResPath) -> bool {
        let paths = |list: &Option<Vec<String>>| -> Vec<_> {
            list.iter().flatten().filter_map(|path| ResPath::parse(path).ok()).collect()
        };
        let (dirs, tests, name) = (paths(&self.dirs), paths(&self.tests), script.file_name());
        let holds = |dir: &ResPath| match self.include_subdirs {
            Some(true) => script.is_within(dir),
            _ => script.parent() == *dir,
        };
        let is_placed = dirs.iter().any(holds) || dirs.is_empty() && tests.is_empty();
        let is_named = name.starts_with(self.prefix.as_deref().unwrap_or("test_"))
            && name.ends_with(self.suffix.as_deref().unwrap_or(".gd"));
        tests.contains(script) || is_placed && is_named
    }
}
