//! A `*.playtest.toml` file.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

use gdpilot_project::ResPath;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;

use super::outcome::Failure;
use super::step::Step;
use crate::codes::{PARSE_ERROR, UNSUPPORTED};
use crate::error::{Error, Result};
use crate::game::DEFAULT_SEED;

pub const SUFFIX: &str = ".playtest.toml";
const FORMAT: i64 = 1;

/// A gdpilot playtest: a scene, what is done to it, and what must come of that.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Playtest")]
pub struct Playtest<S = Step> {
    /// The version of this file format.
    #[schemars(range(min = 1, max = 1))]
    format: i64,
    /// Default: the file's name.
    pub name: Option<String>,
    /// A path or a uid. Default: the main scene.
    pub scene: Option<String>,
    /// Seeds the global random number generator. Default 1.
    pub seed: Option<i64>,
    /// Play it on a display, even if no step takes a screenshot.
    #[serde(default)]
    pub display: bool,
    /// Skips the test, for this reason.
    pub skip: Option<String>,
    /// How long it may take on the wall clock. Default 120.
    pub timeout_seconds: Option<u32>,
    /// Errors whose message contains one of these do not fail the test.
    #[serde(default)]
    pub allow_errors: Vec<String>,
    pub steps: Vec<S>,
}

/// A playtest's file, and where in its text each step is.
#[derive(Clone)]
pub struct Source {
    pub path: ResPath,
    pub text: String,
    steps: Vec<(u32, Range<usize>)>,
}

type Fault = (Error, Option<usize>);

impl Playtest {
    pub fn new(scene: &ResPath, seed: Option<i64>, steps: Vec<Step>) -> Self {
        let (name, display, skip, timeout_seconds, allow_errors) = Default::default();
        let scene = Some(scene.to_string());
        Self {
            format: FORMAT,
            name,
            scene,
            seed,
            display,
            skip,
            timeout_seconds,
            allow_errors,
            steps,
        }
    }

    pub fn parse(path: ResPath, text: String) -> Result<(Self, Source), Box<Failure>> {
        let breaks: Vec<_> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line = |offset| breaks.partition_point(|end| *end < offset) as u32 + 1;
        let (playtest, spans) = read(&text)
            .map_err(|(error, offset)| Failure::from(error).placed(&path, offset.map(line)))?;
        let steps = spans.into_iter().map(|span| (line(span.start), span)).collect();
        Ok((playtest, Source { path, text, steps }))
    }

    pub fn seed(&self) -> i64 {
        self.seed.unwrap_or(DEFAULT_SEED)
    }

    pub fn needs_display(&self) -> bool {
        self.display || self.steps.iter().any(|step| matches!(step, Step::Screenshot { .. }))
    }

    /// The text of a new file, with one step on each line.
    pub fn to_toml(&self) -> Result<String> {
        let mut text = format!("format = {}\n", self.format);
        for (key, value) in [("name", &self.name), ("scene", &self.scene)] {
            if let Some(value) = value {
                let _ = writeln!(text, "{key} = {}", toml::Value::from(value.as_str()));
            }
        }
        if self.display {
            text += "display = true\n";
        }
        let _ = writeln!(text, "seed = {}\n\nsteps = [", self.seed());
        for step in &self.steps {
            let table = step.to_toml().ok_or_else(|| {
                Error::new(UNSUPPORTED, "A value has a null inside it, which TOML cannot hold.")
            })?;
            let _ = writeln!(text, "  {table},");
        }
        Ok(text + "]\n")
    }
}

fn read(text: &str) -> Result<(Playtest, Vec<Range<usize>>), Fault> {
    #[derive(Deserialize)]
    struct Version {
        format: Option<Spanned<i64>>,
    }
    let fault = |message: &str, offset| (Error::new(PARSE_ERROR, sentence(message)), offset);
    let syntax = |cause: toml::de::Error| fault(cause.message(), cause.span().map(|at| at.start));

    // The version comes first, since a later format may have keys that this one would refuse.
    match toml::from_str::<Version>(text).map_err(syntax)?.format {
        Some(format) if *format.get_ref() == FORMAT => {}
        Some(format) => {
            let message = format!("This gdpilot reads format {FORMAT}, not {}.", format.get_ref());
            return Err((Error::new(UNSUPPORTED, message), Some(format.span().start)));
        }
        None => return Err(fault("a playtest begins with `format = 1`", Some(0))),
    }
    let file: Playtest<Spanned<Map<String, Value>>> = toml::from_str(text).map_err(syntax)?;
    let Playtest { format, name, scene, seed, display, skip, timeout_seconds, allow_errors, steps } =
        file;
    if steps.is_empty() {
        return Err(fault("a playtest needs at least one step", None));
    }
    let spans: Vec<_> = steps.iter().map(Spanned::span).collect();
    let (count, mut pictures) = (steps.len(), HashSet::new());
    let steps = steps.into_iter().enumerate().map(|(index, table)| {
        let at = Some(table.span().start);
        match Step::read(table.into_inner()).map_err(|why| fault(&why, at))? {
            Step::QuitsWithin { .. } if index + 1 < count => {
                Err(fault("`quits_within` must be the last step", at))
            }
            // Some file systems ignore letter case.
            Step::Screenshot { screenshot, .. } if !pictures.insert(screenshot.to_lowercase()) => {
                Err(fault("an earlier screenshot has this name", at))
            }
            step => Ok(step),
        }
    });
    let steps = steps.collect::<Result<_, _>>()?;
    Ok((
        Playtest { format, name, scene, seed, display, skip, timeout_seconds, allow_errors, steps },
        spans,
    ))
}

fn sentence(phrase: &str) -> String {
    const WHOLE: &str = "a whole number, 0 or more";
    // A tester need not know Rust's names for numbers.
    let numbers = [
        ("u32", WHOLE),
        ("u64", WHOLE),
        ("u8", "0 to 255"),
        ("i64", "a whole number"),
        ("f64", "a number"),
    ];
    let phrase = numbers.iter().fold(phrase.to_owned(), |phrase, (name, words)| {
        phrase.replace(&format!("expected {name}"), &format!("expected {words}"))
    });
    let (first, rest) = phrase.split_at(phrase.ceil_char_boundary(1));
    let stop = if phrase.ends_with(['.', '?']) { "" } else { "." };
    format!("{}{rest}{stop}", first.to_uppercase())
}

/// The file's name without its suffix, if it is a playtest.
pub fn stem(path: &ResPath) -> Option<&str> {
    let name = path.file_name();
    let (stem, suffix) = name.split_at_checked(name.len().checked_sub(SUFFIX.len())?)?;
    suffix.eq_ignore_ascii_case(SUFFIX).then_some(stem)
}

impl Source {
    pub fn line_of(&self, step: usize) -> Option<u32> {
        self.steps.get(step).map(|(line, _)| *line)
    }

    pub fn baselines(&self) -> Result<ResPath> {
        let stem = stem(&self.path).unwrap_or_default();
        Ok(self.path.parent().join(&format!("{stem}.baselines"))?)
    }

    /// The text with these `hash` steps set anew, and nothing else changed.
    pub fn with_hashes(&self, hashes: &[(usize, String)]) -> String {
        let entry = regex::Regex::new(r#"(?m)(?:^|\{)\s*["']?hash["']?\s*=\s*("[^"]*"|'[^']*')"#)
            .expect("the pattern is valid");
        let mut text = self.text.clone();
        for (step, hash) in hashes.iter().rev() {
            let start = self.steps[*step].1.start;
            if let Some(old) = entry.captures_at(&self.text, start).and_then(|found| found.get(1)) {
                text.replace_range(old.range(), &format!("\"{hash}\""));
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Files that users have stored must go on opening, so this one is never edited.
    const FORMAT_1: &str = include_str!("../../tests/fixtures/format-1.playtest.toml");

    fn parse(text: &str) -> Result<(Playtest, Source), Box<Failure>> {
        Playtest::parse(ResPath::parse("a.playtest.toml").unwrap(), text.to_owned())
    }

    fn steps(text: &str) -> Vec<String> {
        parse(text).unwrap().0.steps.iter().map(Step::to_string).collect()
    }

    #[test]
    fn format_1_opens_and_its_steps_are_written_as_they_were_read() {
        let (playtest, source) = parse(FORMAT_1).unwrap();
        assert_eq!((playtest.seed(), playtest.steps.len()), (-7, 21));
        for (index, step) in playtest.steps.iter().enumerate() {
            let line = FORMAT_1.lines().nth(source.line_of(index).unwrap() as usize - 1);
            assert_eq!(line.unwrap().trim(), format!("{{ {step} }},"));
        }
        assert_eq!(steps(&playtest.to_toml().unwrap()), steps(FORMAT_1));
        let from_windows = format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n"));
        assert_eq!(steps(&from_windows), steps(FORMAT_1));
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (step, cause) in [
            ("{ wiat = 3 }", "did you mean `wait`?"),
            ("{ wait = -3 }", "a whole number, 0 or more"),
            ("{ until = 'a', withn = 3 }", "`withn`"),
            ("{ wait = 1, tap = 'a' }", "separate steps"),
            ("{ hold = 'a' }", "`frames`"),
            ("{ screenshot = '../a' }", "letters, digits"),
            ("{ screenshot = 'a', tolerance = 5 }", "0.01 for 1%"),
            ("{ screenshot = 'a' }, { screenshot = 'A' }", "earlier screenshot"),
            ("{ quits_within = 1 }, { wait = 1 }", "last step"),
            ("{ click = 3 }", "[x, y]"),
            ("{ tap = jump }", "quoted"),
        ] {
            let failure = parse(&format!("format = 1\nsteps = [\n{step}\n]")).err().unwrap();
            assert!(failure.message.contains(cause), "{step}: {}", failure.message);
            assert_eq!(failure.line, Some(3), "{step}");
        }
        assert_eq!(parse("format = 2\nnew = 1").err().unwrap().code, "UNSUPPORTED");
        assert!(parse("format = 1\nsteps = []").is_err() && parse("").is_err());
    }

    #[test]
    fn hashes_are_replaced_in_either_spelling_of_steps() {
        for text in [
            "format = 1\nsteps = [{ hash = 'a' }, { hash = 'OLD' }] # hash = 'b'",
            "format = 1\r\n[[steps]]\r\nhash = 'a'\r\n[[steps]]\r\n# hash = 'b'\r\nhash='OLD'\r\n",
        ] {
            let updated = parse(text).unwrap().1.with_hashes(&[(1, "new".into())]);
            assert_eq!(updated, text.replace("'OLD'", "\"new\""));
        }
    }

    #[test]
    fn damaged_text_is_refused_or_survives_being_written() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut letters: Vec<_> = FORMAT_1.chars().collect();
            let at = random.usize(..letters.len());
            letters[at] = random.choice("{}[]=,'\"\\\n#0é".chars().collect::<Vec<_>>()).unwrap();
            let text = String::from_iter(letters);
            if let Ok((playtest, _)) = parse(&text) {
                assert_eq!(steps(&playtest.to_toml().unwrap()), steps(&text));
            }
        }
        assert!(parse(&format!("format = 1\nsteps = {}", "[".repeat(100_000))).is_err());
    }
}
