//! Running a user's GDScript statements in the editor or a game.

mod rewrite;
pub mod tokens;

use std::collections::BTreeSet;

use gdpilot_engine::{Call, Condition, Entry, Level, Object, Origin, Variant, Version, args};
use rewrite::{Code, Name, SELF};

use crate::codes::{EXECUTE_FAILED, INVALID_PARAMS, PARSE_ERROR};
use crate::error::{Error, Result};
use crate::live::{LiveTree, Place, Problems};

/// How long code may `await`.
pub const AWAIT_FRAMES: u64 = 600;
const MAX_BYTES: usize = 1 << 20;
/// What the engine calls a script that has no file.
const FILELESS: &str = "gdscript://";
const VOID_RESULT: &str = "Trying to get a return value of a method that returns \"void\"";

/// Code that has been started, and may be waiting at an `await`.
pub struct Snippet {
    runner: Object,
    /// The log's last entry from before.
    mark: u64,
    /// How many lines of ours come before the user's.
    offset: u32,
    /// Whether we made the last statement into a `return`.
    returns_last: bool,
}

impl LiveTree<'_> {
    /// Compiles the statements, with `scope` as `self`, and runs them up to their first `await`.
    pub fn start_snippet(&mut self, source: &str, scope: Object) -> Result<Snippet> {
        if source.len() > MAX_BYTES {
            return Err(Error::new(INVALID_PARAMS, "The code is longer than 1 MiB."));
        }
        let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let code = Code::new(&source);
        if code.is_empty() {
            return Err(Error::new(INVALID_PARAMS, "The code has no statement."));
        }
        let (header, members) = (self.header(scope, code.indent())?, self.members(scope, &code)?);
        let offset = header.lines().count() as u32;
        let source = |returned| format!("{header}{}\n", code.body(&members, returned));
        // Only the compiler knows whether the last statement has a value.
        let trial = code.last_statement().map(|at| self.try_compile(source(Some(at))));
        let (script, returns_last) = match trial.transpose()?.flatten() {
            Some(script) => (script, true),
            None => (self.compile(source(None), offset)?, false),
        };
        let runner = self.engine.call(script, "new", args![])?.to()?;
        let mark = self.engine.log().last_id();
        self.engine.call(runner, "__start", args![scope])?;
        Ok(Snippet { runner, mark, offset, returns_last })
    }

    fn header(&mut self, scope: Object, indent: &str) -> Result<String> {
        let [class, script] = self.engine.call_each([
            Call::new(scope, "get_class", args![]),
            Call::new(scope, "get_script", args![]),
        ])?;
        let (mut kind, mut header) = (class.to()?, "@tool\nextends RefCounted\n".to_owned());
        if self.engine.handshake().godot_version >= Version::new(4, 4, 0) {
            header += &format!("@warning_ignore_start({})\n", self.fatal_warnings()?.join(", "));
        }
        // With the node's own type, `:=` can infer those of its members.
        if let (Variant::Object(script), Place::Game) = (script, self.place)
            && let Variant::String(path) = self.engine.get(script, "resource_path")?
            && path.ends_with(".gd")
        {
            header += &format!("const __Scope = preload({})\n", serde_json::to_string(&path)?);
            kind = "__Scope".to_owned();
        }
        // `__start` does not await, since the bridge cannot call a function that does.
        Ok(format!(
            "{header}var {SELF}: {kind}\nvar __done = false\nvar __result\nfunc __start(scope):\n\
             {indent}{SELF} = scope; __finish()\nfunc __finish():\n\
             {indent}__result = await __run(); __done = true\nfunc __run():\n"
        ))
    }

    /// The warnings that the project treats as errors, which are meant for its own scripts.
    fn fatal_warnings(&self) -> Result<Vec<String>> {
        let settings = self.project.settings()?;
        let debug = settings.document().section("debug").into_iter().flat_map(|s| s.properties());
        let fatal = debug.filter(|entry| entry.value().as_int() == Some(2));
        let names = fatal.filter_map(|entry| entry.key().strip_prefix("gdscript/warnings/"));
        Ok(names.chain(["inference_on_variant"]).map(|name| format!("{name:?}")).collect())
    }

    fn members<'c>(&mut self, scope: Object, code: &Code<'c>) -> Result<BTreeSet<Name<'c>>> {
        let names = code.names();
        let tests = names.iter().map(|name| match name.is_called {
            true => format!("scope.has_method(\"{}\")", name.text),
            false => format!("\"{}\" in scope", name.text),
        });
        let tests = format!("[{}]", Vec::from_iter(tests).join(", "));
        let found: Vec<bool> = self.engine.evaluate(&tests, &[("scope", scope.into())])?.to()?;
        Ok(names.into_iter().zip(found).filter_map(|(name, is)| is.then_some(name)).collect())
    }

    /// In silence, or the engine's output would show an error in code that nobody wrote.
    fn try_compile(&mut self, source: String) -> Result<Option<Object>> {
        const PRINTS: &str = "print_error_messages";
        let (script, prints) =
            (self.engine.create("GDScript")?, self.engine.call("Engine", "get", args![PRINTS])?);
        let mark = self.engine.log().last_id();
        let [_, _, status, _] = self.engine.call_each([
            Call::new(script, "set_source_code", args![source]),
            Call::new("Engine", "set", args![PRINTS, false]),
            Call::new(script, "reload", args![]),
            Call::new("Engine", "set", args![PRINTS, prints]),
        ])?;
        self.engine.forget_problems(|entry| entry.id > mark);
        Ok((status == 0.into()).then_some(script))
    }

    fn compile(&mut self, source: String, offset: u32) -> Result<Object> {
        let (script, mark) = (self.engine.create("GDScript")?, self.engine.log().last_id());
        let [_, status] = self.engine.call_each([
            Call::new(script, "set_source_code", args![source]),
            Call::new(script, "reload", args![]),
        ])?;
        let cause = self.engine.log().problems_since(mark).find(|e| e.level == Level::Error);
        self.engine.forget_problems(|entry| entry.id > mark);
        match cause {
            _ if status == 0.into() => Ok(script),
            Some(entry) => Err(failure(PARSE_ERROR, &entry, offset).suggest("Nothing was run.")),
            None => Err(Error::new(PARSE_ERROR, "The code does not compile.")),
        }
    }

    /// What holds once the code has ended, if it has not yet.
    pub fn snippet_end(&mut self, snippet: &Snippet) -> Result<Option<Condition>> {
        if self.engine.get(snippet.runner, "__done")?.to()? {
            return Ok(None);
        }
        let expression = self.engine.create("Expression")?;
        self.engine.call(expression, "parse", args!["it.__done", Variant::strings(["it"])])?;
        Ok(Some(Condition { expression, inputs: args![snippet.runner] }))
    }

    pub fn snippet_result(&mut self, snippet: &Snippet) -> Result<Variant> {
        let Snippet { runner, mark, offset, returns_last } = *snippet;
        self.engine.forget_problems(|entry| {
            returns_last && entry.id > mark && is_in_snippet(entry) && entry.message == VOID_RESULT
        });
        let log = self.engine.log();
        let is_fatal = |e: &Entry| (e.level, e.origin) == (Level::Error, Origin::Script);
        if let Some(entry) = log.problems_since(mark).find(is_fatal) {
            return Err(failure(EXECUTE_FAILED, &entry, offset)
                .with_data(Problems::since(log, mark))
                .suggest("What ran before that line has had its effect."));
        }
        if !self.engine.get(runner, "__done")?.to::<bool>()? {
            // Without its script, the object has nothing left to resume.
            self.engine.call(runner, "set_script", args![Variant::Nil])?;
            let message = format!("The code was still at an `await` after {AWAIT_FRAMES} frames.");
            return Err(Error::new(EXECUTE_FAILED, message)
                .suggest("The rest of it will not run. Wait with game_step instead."));
        }
        Ok(self.engine.get(runner, "__result")?)
    }
}

fn is_in_snippet(entry: &Entry) -> bool {
    entry.site.as_ref().is_some_and(|site| site.file.starts_with(FILELESS))
}

fn failure(code: plainspoken::Code, entry: &Entry, offset: u32) -> Error {
    let error = Error::new(code, entry.message.replace(&format!("{SELF}."), ""));
    match (&entry.site, entry.location()) {
        (Some(site), _) if is_in_snippet(entry) => {
            let line = site.line.saturating_sub(offset).max(1);
            error.at(format!("Line {line}")).context("line", line)
        }
        (_, Some(place)) => error.at(format!("{}:{}", place.file, place.line)),
        _ => error,
    }
}
