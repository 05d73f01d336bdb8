//! Reading what a framework wrote and printed.
//!
//! Both write JUnit XML without escaping names or `]]>`, which no XML parser accepts. Both also
//! exit with 0 when a suite does not parse or its set-up raises an error, and give a failed set-up
//! no test case.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Framework, Suite};
use crate::codes::{ASSERTION_FAILED, COMPILATION_FAILED, SCRIPT_ERROR, TIMEOUT};
use crate::error::{Error, Result};
use crate::testing::outcome::{Failure, LogLine, Outcome, Status, abridged};

/// gdUnit4's exit code when all tests passed and some left nodes behind.
const ORPHANS_ONLY: i32 = 101;
/// gdUnit4 writes these in the names of tests that have parameters.
const ENTITIES: [(&str, &str); 5] =
    [("&apos;", "'"), ("&quot;", "\""), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")];

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)*) => {
        $(static $name: LazyLock<Regex> =
            LazyLock::new(|| Regex::new($pattern).expect("the pattern is valid"));)*
    };
}

patterns! {
    SUITE = r"(?s)<testsuite ([^>]*)>((?:<!\[CDATA\[.*?\]\]>|.)*?)</testsuite>";
    CASE = r"(?s)<testcase ([^>]*)>((?:<!\[CDATA\[.*?\]\]>|.)*?)</testcase>";
    VERDICT = r#"(?s)<(failure|error|skipped) ([^>]*)>\s*(?:<!\[CDATA\[(.*?)\]\]>)?\s*</(?:failure|error|skipped)>"#;
    ATTRIBUTE = r#"(\w+)="([^"]*)""#;
    LINE = r"(?:at line |\.gd:)(\d+)";
    ESCAPE = r"\x1b\[[0-9;]*[A-Za-z]|\r";
    RAISED = r"(?m)^SCRIPT ERROR: (.*)\n\s*at: .*?\((res://.*):(\d+)\)";
    RAISED_IN_HOOK = r"(?m)^SCRIPT ERROR: .*\n(?:[ \t].*\n)*?[ \t]+(?:at:|\[\d+\]) (?:before|after)(?:_all|_each|_test)? \(.*";
    TEST_END = r"(?m)^(?:\* |res://|=)";
    STARTED = r"(?m)^\* (test\w*)| > (test\w*).* STARTED";
}

pub struct Results {
    framework: Framework,
    /// Or why there is none.
    xml: Result<String>,
    log: String,
    exit_code: Option<i32>,
}

impl Results {
    pub fn new(framework: Framework, xml: Result<String>, log: &str, code: Option<i32>) -> Self {
        Self { framework, xml, log: ESCAPE.replace_all(log, "").into_owned(), exit_code: code }
    }

    /// The outcomes of one suite of a `batch`. `None` if the results do not account for it.
    pub fn of(&self, suite: &Suite, batch: &[Suite]) -> Option<Vec<Outcome>> {
        let xml = self.xml.as_deref().ok()?;
        let mut outcomes = self.listed(suite, self.log_of(suite, batch));
        let is_explained = self.is_success() || SUITE.captures_iter(xml).any(|s| failures(&s) > 0);
        outcomes.retain(|_| is_explained);
        (!outcomes.is_empty()).then_some(outcomes)
    }

    /// The outcomes of a suite that ran alone.
    pub fn of_only(&self, suite: &Suite) -> Vec<Outcome> {
        let mut outcomes = self.listed(suite, &self.log);
        let has_failure = outcomes.iter().any(|test| test.status == Status::Failed);
        if has_failure || !outcomes.is_empty() && self.is_success() {
            return outcomes;
        }
        let (name, mut whole) = (self.framework.name(), suite.outcome());
        whole.trace.log = lines(&self.log);
        outcomes.push(match (first_error(&self.log), &self.xml) {
            (Some(failure), _) => whole.failed(failure),
            (None, Ok(_)) if self.is_success() => {
                whole.skipped(format!("{name} ran no test in it."))
            }
            (None, Err(_)) if self.log.contains("No test cases found") => {
                whole.skipped(format!("{name} ran no test in it."))
            }
            (None, Err(error)) => whole.failed(in_last_test(error, &self.log)),
            (None, Ok(_)) => {
                let message = format!("{name} failed, and blames no test. The log may say why.");
                whole.failed(Error::new(ASSERTION_FAILED, message))
            }
        });
        outcomes
    }

    /// If the run hung: the place in `batch` of the suite that it hung in, and that one's outcome.
    pub fn hung(&self, batch: &[Suite]) -> Option<(usize, Outcome)> {
        let timeout = self.xml.as_ref().err().filter(|error| error.is(TIMEOUT))?;
        let starts = batch.iter().enumerate().filter_map(|(n, s)| Some((self.start_of(s)?, n)));
        let (start, place) = starts.max()?;
        let (log, mut whole) = (&self.log[start..], batch[place].outcome());
        whole.trace.log = lines(log);
        Some((place, whole.failed(in_last_test(timeout, log))))
    }

    fn is_success(&self) -> bool {
        self.exit_code == Some(0)
            || (self.framework, self.exit_code) == (Framework::Gdunit4, Some(ORPHANS_ONLY))
    }

    fn listed(&self, suite: &Suite, log: &str) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        for group in SUITE.captures_iter(self.xml.as_deref().unwrap_or_default()) {
            let Some(prefix) = self.prefix_in(suite, &group[1]) else { continue };
            let first = outcomes.len();
            let heading = format!("\n{}{}", suite.path, format!(".{prefix}").trim_end_matches('.'));
            let printed = log.find(&heading).map_or(log, |start| &log[start..]);
            let cases = CASE.captures_iter(&group[2]);
            outcomes.extend(cases.map(|case| test(suite, &prefix, &case, printed)));
            if failures(&group) > 0 && outcomes[first..].iter().all(|test| test.failure.is_none()) {
                let message = "Its set-up or tear-down failed. The log has the assertion.";
                outcomes.push(suite.outcome().failed(Error::new(ASSERTION_FAILED, message)));
            }
        }
        let in_hook = RAISED_IN_HOOK.find(log).and_then(|found| first_error(found.as_str()));
        if let Some(failure) = in_hook.filter(|_| !outcomes.is_empty()) {
            let message = format!("Its set-up or tear-down raised an error: {}", failure.message);
            outcomes.push(suite.outcome().failed(Failure { message, ..failure }));
        }
        let log = lines(log);
        for failed in outcomes.iter_mut().filter(|test| test.status == Status::Failed) {
            failed.trace.log = log.clone();
        }
        outcomes
    }

    /// If these attributes are the suite's, what goes before its tests' names: an inner class.
    fn prefix_in(&self, suite: &Suite, attributes: &str) -> Option<String> {
        let name = attribute(attributes, "name");
        match self.framework {
            Framework::Gut => match name.strip_prefix(suite.path.relative())? {
                "" => Some(String::new()),
                inner => Some(format!("{}.", inner.strip_prefix('.')?)),
            },
            Framework::Gdunit4 => {
                // It names a suite after its node, whose name cannot hold a dot.
                let is_named = name == suite.path.stem().replace('.', "_");
                let is_placed = attribute(attributes, "package") == suite.path.parent().relative();
                (is_named && is_placed).then(String::new)
            }
        }
    }

    /// From the line that announces the suite to the one that announces another.
    fn log_of(&self, suite: &Suite, batch: &[Suite]) -> &str {
        let Some(start) = self.start_of(suite) else { return &self.log };
        let end =
            batch.iter().filter_map(|other| self.start_of(other)).filter(|at| *at > start).min();
        &self.log[start..end.unwrap_or(self.log.len())]
    }

    fn start_of(&self, suite: &Suite) -> Option<usize> {
        let lead = if self.framework == Framework::Gut { "\n" } else { "Run Test Suite: " };
        self.log.find(&format!("{lead}{}", suite.path))
    }
}

fn in_last_test(error: &Error, log: &str) -> Error {
    match STARTED.captures_iter(log).last().map(|found| found.extract::<1>().1) {
        Some([name]) => error.clone().at(format!("In {name}")),
        None => error.clone(),
    }
}

/// What GUT printed while this test ran.
fn printed_by<'a>(name: &str, log: &'a str) -> &'a str {
    let own = log.split_once(&format!("\n* {name}\n")).map_or("", |(_, rest)| rest);
    &own[..TEST_END.find(own).map_or(own.len(), |end| end.start())]
}

fn test(suite: &Suite, prefix: &str, case: &Captures, log: &str) -> Outcome {
    let (mut outcome, name) = (suite.outcome(), attribute(&case[1], "name"));
    let printed = || printed_by(&name, log);
    outcome.name = format!("{prefix}{name}");
    outcome.seconds = attribute(&case[1], "time").parse().unwrap_or_default();
    let text = |verdict: &Captures| {
        let text = verdict.get(3).map_or("", |text| text.as_str()).trim();
        text.lines().map(str::trim).collect::<Vec<_>>().join("\n")
    };
    let (skips, faults): (Vec<_>, Vec<_>) =
        VERDICT.captures_iter(&case[2]).partition(|verdict| &verdict[1] == "skipped");
    if let Some(first) = faults.first() {
        let code = if &first[1] == "error" { SCRIPT_ERROR } else { ASSERTION_FAILED };
        let message = faults.iter().map(text).collect::<Vec<_>>().join("\n");
        let line = LINE.captures(&first[0]).and_then(|line| line[1].parse().ok());
        let failure = Failure::from(Error::new(code, message.replace("\nat line -1", "")));
        // GUT gives most script errors no line.
        return outcome.failed(match first_error(printed()).filter(|_| line.is_none()) {
            Some(raised) => Failure { message: failure.message, ..raised },
            None => failure.placed(&suite.path, line),
        });
    }
    match (skips.first(), attribute(&case[1], "status").as_str()) {
        (Some(_), _) if printed().contains("[Failed]") => {
            let message = "It failed before it was marked as pending. The log has the assertion.";
            outcome.failed(Error::new(ASSERTION_FAILED, message))
        }
        (Some(skip), _) => outcome.skipped(text(skip)),
        (None, "" | "pass") => outcome,
        (None, "no asserts" | "risky") => outcome.skipped("It asserts nothing."),
        (None, status) => {
            outcome.failed(Error::new(ASSERTION_FAILED, format!("Status: {status}.")))
        }
    }
}

fn failures(group: &Captures) -> u32 {
    ["failures", "errors"].iter().flat_map(|name| attribute(&group[1], name).parse::<u32>()).sum()
}

fn attribute(attributes: &str, name: &str) -> String {
    let found = ATTRIBUTE.captures_iter(attributes).find(|found| &found[1] == name);
    let raw = found.map(|found| found[2].to_owned()).unwrap_or_default();
    ENTITIES.iter().fold(raw, |text, (entity, letter)| text.replace(entity, letter))
}

fn first_error(log: &str) -> Option<Failure> {
    let found = RAISED.captures(log)?;
    let code = if found[1].starts_with("Parse Error") { COMPILATION_FAILED } else { SCRIPT_ERROR };
    let failure = Failure::from(Error::new(code, found[1].trim_end()));
    Some(Failure { file: Some(found[2].to_owned()), line: found[3].parse().ok(), ..failure })
}

fn lines(log: &str) -> Vec<LogLine> {
    let is_error = |line: &str| ["ERROR", "[Failed]", "FAILED"].iter().any(|m| line.contains(m));
    let lines = log.lines().filter(|line| !line.trim().is_empty());
    abridged(lines.map(|line| LogLine { is_error: is_error(line), text: line.into() }).collect())
}

#[test]
fn a_hang_is_laid_on_the_test_that_began_last() {
    let batch = ["a", "b", "c"].map(|name| Suite::of(Framework::Gut, &format!("test_{name}.gd")));
    let log = "\nres://test_a.gd\n* test_one\n\nres://test_b.gd\n* test_two\n* test_waits\n";
    let ended = |code| Results::new(Framework::Gut, Err(Error::new(code, "Late.")), log, None);
    let (place, outcome) = ended(TIMEOUT).hung(&batch).unwrap();
    assert_eq!((place, outcome.failure.unwrap().message.as_str()), (1, "In test_waits: Late."));
    assert!(ended(SCRIPT_ERROR).hung(&batch).is_none());
}
