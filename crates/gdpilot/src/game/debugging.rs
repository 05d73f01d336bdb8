//! A game that waits in the middle of a script. Only the debugger can talk to it then.

use std::collections::HashMap;
use std::thread;
use std::time::{Duration, Instant};

use gdpilot_engine::{
    Break, Debugger, Engine, Level, Object, Resume, Scope, Variable, Variant, args,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::state::visit_objects;
use super::{Game, Play, Stop, Waited};
use crate::codes::{EXECUTE_FAILED, GAME_PAUSED, INVALID_PARAMS, INVALID_STATE};
use crate::error::{Error, Result};
use crate::values::plain_json;

/// How long a step may take to reach its next line, where no frame's end will tell us.
const STEP_PATIENCE: Duration = Duration::from_secs(2);

/// Where the game waits.
#[derive(Serialize, JsonSchema)]
pub struct Pause {
    /// `breakpoint`, `error`, or `step` where a step ends on a line with no breakpoint.
    reason: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    file: String,
    line: u32,
    /// The text of that line, which has not run yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// Innermost first.
    stack: Vec<StackLevel>,
    locals: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
struct StackLevel {
    level: u32,
    function: String,
    file: String,
    line: u32,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Variables {
    locals: Map<String, Value>,
    /// `self`, and its script's variables.
    members: Map<String, Value>,
    globals: Map<String, Value>,
}

/// Waits until the engine has ended its run, which gives true, or is at a break.
pub(super) fn outlast_run(engine: &mut Engine, debugger: Option<&Debugger>) -> Result<bool> {
    let Some(debugger) = debugger else { return Ok(true) };
    while !engine.poll_run()? {
        if debugger.current().is_some() {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Game {
    pub fn has_debugger(&self) -> bool {
        self.debugger.is_some()
    }

    fn current_break(&self) -> Option<Break> {
        self.debugger.as_ref()?.current()
    }

    pub(super) fn let_breaks_pass(&self, is_on: bool) {
        self.debugger.iter().for_each(|debugger| debugger.let_pass(is_on));
    }

    pub(super) fn ensure_unpaused(&self) -> Result<()> {
        let Some(Break { stack, .. }) = self.current_break() else { return Ok(()) };
        let message = format!("The game is paused at {}:{}.", stack[0].file, stack[0].line);
        Err(Error::new(GAME_PAUSED, message)
            .suggest("Look with debug_get_variables or debug_evaluate; go on with debug_continue."))
    }
}

impl Play<'_> {
    pub fn pause(&mut self) -> Result<Option<Pause>> {
        let Some(Break { reason, stack, .. }) = self.game.current_break() else { return Ok(None) };
        let (file, line) = (stack[0].file.clone(), stack[0].line);
        let text = self.project.resolve(&file).and_then(|path| self.project.read(&path)).ok();
        let source = text.and_then(|text| {
            Some(text.lines().nth(line.checked_sub(1)? as usize)?.trim().to_owned())
        });
        let levels = stack.into_iter().zip(0..).filter(|(frame, _)| frame.is_in_project());
        let stack = levels.map(|(frame, level)| {
            let gdpilot_engine::Frame { function, file, line } = frame;
            StackLevel { level, function, file, line }
        });
        // The engine gives a step's end the same reason as a breakpoint, though not as the keyword.
        let is_step = reason == "Breakpoint"
            && self
                .game
                .stepping_among
                .as_ref()
                .is_some_and(|set| !set.contains(&(file.clone(), line)));
        let error = (!reason.starts_with("Breakpoint")).then_some(reason);
        let reason = match error {
            Some(_) => "error",
            None if is_step => "step",
            None => "breakpoint",
        };
        let locals = self.variables(0, |scope| scope == Scope::Local)?.locals;
        let stack = stack.collect();
        Ok(Some(Pause { reason, error, file, line, source, stack, locals }))
    }

    pub fn variables(&mut self, level: u32, is_wanted: fn(Scope) -> bool) -> Result<Variables> {
        let mut all = self.debugger_at(level)?.variables(level, self.caller.deadline)?;
        let level_with_self = has_self(&all).then_some(level);
        all.retain(|variable| is_wanted(variable.scope));
        let names = self.name_objects(&all, level_with_self)?;
        let mut variables = Variables::default();
        for variable in all {
            let group = match variable.scope {
                Scope::Local => &mut variables.locals,
                Scope::Member => &mut variables.members,
                Scope::Global => &mut variables.globals,
            };
            group.insert(variable.name.clone(), show(&variable, &names));
        }
        Ok(variables)
    }

    pub fn evaluate_paused(&mut self, expression: &str, level: u32) -> Result<Value> {
        let (debugger, deadline) = (self.debugger_at(level)?, self.caller.deadline);
        if !has_self(&debugger.variables(level, deadline)?) {
            let message = "The engine cannot evaluate anything in a static function.";
            return Err(Error::new(INVALID_STATE, message)
                .suggest("Use debug_get_variables, or give another level."));
        }
        let mark = self.game.engine.log().last_id();
        debugger.let_pass(true);
        let source = format!("({})", super::expression::with_nodes_spelled_out(expression));
        let value = debugger.evaluate(&source, level, deadline)?;
        // The engine answers null where it fails, and says why only in its log.
        self.game.engine.poll_run()?;
        let cause = self.game.engine.log().problems_since(mark).find(|e| e.level == Level::Error);
        self.game.engine.forget_problems(|entry| entry.id > mark);
        if let Some(cause) = cause {
            let message = format!("`{expression}` has no value: {}", cause.message);
            return Err(Error::new(EXECUTE_FAILED, message));
        }
        let names = self.name_objects(std::slice::from_ref(&value), Some(level))?;
        Ok(show(&value, &names))
    }

    /// Objects arrive as bare ids. A level with a `self` can be asked what they are.
    fn name_objects(&self, all: &[Variable], level: Option<u32>) -> Result<HashMap<Object, Value>> {
        let mut objects = Vec::new();
        for mut value in all.iter().filter_map(|variable| variable.value.clone()) {
            visit_objects(&mut value, &mut |object| objects.push(object));
        }
        let Some(level) = level.filter(|_| !objects.is_empty()) else { return Ok(HashMap::new()) };
        let debugger = self.debugger_at(level)?;
        let names =
            objects.iter().map(|Object(id)| format!("str(instance_from_id({}))", *id as i64));
        debugger.let_pass(true);
        let list = format!("[{}]", Vec::from_iter(names).join(", "));
        let names = debugger.evaluate(&list, level, self.caller.deadline)?.value;
        let names = names.and_then(|names| names.to::<Vec<String>>().ok()).unwrap_or_default();
        let named = names.into_iter().map(|name| json!({ "type": "Object", "name": name }));
        Ok(objects.into_iter().zip(named).collect())
    }

    fn debugger_at(&self, level: u32) -> Result<&Debugger> {
        let (Some(debugger), Some(current)) = (&self.game.debugger, self.game.current_break())
        else {
            return Err(Error::new(INVALID_STATE, "The game is not paused in a script.").suggest(
                "Set a breakpoint with debug_set_breakpoint, and run frames with game_step.",
            ));
        };
        if !current.stack.get(level as usize).is_some_and(|frame| frame.is_in_project()) {
            return Err(Error::new(INVALID_PARAMS, format!("The stack has no level {level}."))
                .suggest("debug_state lists the levels."));
        }
        Ok(debugger)
    }

    /// Goes on to the next break. Failing that, a step stops at the end of the frame, and
    /// continuing also runs what was left of the interrupted `wait`.
    pub fn resume(&mut self, how: Resume) -> Result<Waited> {
        let debugger = self.debugger_at(0)?;
        debugger.let_pass(false);
        debugger.resume(how);
        self.game.stepping_among = (how != Resume::Continue).then(|| self.game.breakpoints.clone());
        let stop = if self.game.unfinished.is_some() {
            self.finish_run()?
        } else {
            let give_up_at = self.caller.deadline.min(Instant::now() + STEP_PATIENCE);
            while how != Resume::Continue && Instant::now() < give_up_at {
                self.game.ensure_unpaused()?;
                thread::sleep(Duration::from_millis(5));
            }
            Stop::AllRun
        };
        self.game.stepping_among = None;
        self.game.let_breaks_pass(true);
        match self.game.interrupted.take().filter(|_| how == Resume::Continue) {
            Some(wait) => self.carry_on(wait, Some(stop)),
            None => Ok(Waited { signal_args: None }),
        }
    }

    pub fn set_breakpoint(&mut self, file: &str, line: u32, is_on: bool) -> Result<()> {
        let Some(debugger) = &self.game.debugger else { return Ok(()) };
        let place = (file.to_owned(), line);
        self.game.breakpoints.retain(|known| *known != place);
        self.game.breakpoints.extend(is_on.then_some(place));
        debugger.let_pass(true);
        if debugger.current().is_some() {
            debugger.set_breakpoint(file, line, is_on);
            return Ok(());
        }
        let method = if is_on { "insert_breakpoint" } else { "remove_breakpoint" };
        Ok(self.game.engine.call("EngineDebugger", method, args![line, file]).map(drop)?)
    }

    pub(super) fn warn_of_passed_break(&self) {
        let passed = self.game.debugger.as_ref().and_then(Debugger::take_passed);
        if let Some(Break { stack, .. }) = passed.filter(|at| at.reason.starts_with("Breakpoint")) {
            let message = format!(
                "This call ran through the breakpoint at {}:{}. Only code that a frame runs can \
                 pause.",
                stack[0].file, stack[0].line
            );
            self.caller.warn("BREAKPOINT_PASSED", message);
        }
    }
}

fn has_self(variables: &[Variable]) -> bool {
    variables.iter().any(|variable| variable.scope == Scope::Member && variable.name == "self")
}

fn show(variable: &Variable, names: &HashMap<Object, Value>) -> Value {
    let name = |object| names.get(&object).cloned().unwrap_or_else(|| json!({ "type": "Object" }));
    let shown = |value: &Variant| plain_json(value, name);
    variable.value.as_ref().map_or_else(|| json!({ "omitted": "larger than 1 MiB" }), shown)
}
