//! Running a user's tool: its script in the editor, and then its GUI operations in the client.

use std::collections::HashSet;
use std::process;

use gdpilot_engine::{Engine, Level, NodeRow, Object, Origin, Variant, args};
use gdpilot_project::{ResPath, Severity};
use plainspoken::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::codes::{COMPILATION_FAILED, EXECUTE_FAILED};
use crate::error::{Error, Result};
use crate::host::{Session, forward, project_of};
use crate::live::{LiveTree, Problems, node_paths};
use crate::values::abridged;

/// The host's handlers, which differ only in what they are trusted to change.
pub const READ: &str = "extensions_read";
pub const EDIT: &str = "extensions_edit";
pub const ACT: &str = "extensions_act";

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub script: ResPath,
    pub takes_scene: bool,
    pub read_only: bool,
    /// Whether it changes nothing but its scene.
    pub scene_only: bool,
    pub args: Value,
}

impl Run {
    pub fn handler(&self) -> &'static str {
        match (self.read_only, self.scene_only) {
            (true, _) => READ,
            (_, true) => EDIT,
            _ => ACT,
        }
    }
}

/// What a result's `gui` asks for.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Gui {
    browser_open: Option<String>,
    file_open: Option<String>,
    desktop_notification: Option<String>,
    /// A program and its arguments.
    #[serde(default)]
    app_launch: Vec<String>,
}

/// The client's half.
pub fn call(call: &Call, run: Run) -> Result<Value> {
    let mut data: Map<String, Value> =
        serde_json::from_value(forward(call, run.handler(), serde_json::to_value(&run)?)?)?;
    let Some(gui) = data.shift_remove("gui") else { return Ok(data.into()) };
    let gui: Gui = serde_json::from_value(gui).map_err(|cause| {
        Error::new(EXECUTE_FAILED, format!("gui: {cause}.")).at(run.script.as_str())
    })?;
    let (launcher, project) = (call.launcher()?, project_of(call)?);
    if let Some(url) = gui.browser_open {
        launcher.open_url(&url)?;
    }
    if let Some(path) = gui.file_open {
        launcher.open_path(project.os_path(&project.resolve(&path)?))?;
    }
    if let Some(text) = gui.desktop_notification {
        launcher.notify(run.script.stem(), &text)?;
    }
    if let [program, arguments @ ..] = &gui.app_launch[..] {
        let mut command = process::Command::new(program);
        command.args(arguments).current_dir(project.root());
        launcher.launch(command)?;
    }
    Ok(data.into())
}

/// The host's half.
pub fn run(session: &mut Session, run: Run) -> Result<Map<String, Value>> {
    let caller = session.caller;
    let mut work = session.workspace()?;
    // It may read the files that earlier steps of a batch have edited, and its own edits may be dropped.
    work.flush()?;
    let verdicts = work.verdicts(std::slice::from_ref(&run.script))?;
    if let Some(fault) = verdicts.into_iter().find(|found| found.severity == Severity::Error) {
        return Err(Error::new(COMPILATION_FAILED, fault.message)
            .at(format!("{}:{}", fault.file, fault.line.unwrap_or(1)))
            .suggest("Repair the tool's script; it is read again at the next call."));
    }
    let mut editor = if run.takes_scene {
        work.edit_scene(run.args["scene"].as_str())?
    } else {
        work.editor_tree()?
    };
    let script = editor.load_resource(run.script.as_str())?;
    let base: String = editor.engine.call(script, "get_instance_base_type", args![])?.to()?;
    let failed = |message: &str| Error::new(EXECUTE_FAILED, message).at(run.script.as_str());
    if !editor.lineage(&base)?.iter().any(|class| class == "RefCounted") {
        return Err(failed("A tool must extend RefCounted or EditorScript."));
    }
    let old_nodes = run.takes_scene.then(|| editor.engine.walk(editor.root, -1)).transpose()?;
    let mark = editor.engine.log().last_id();
    let tool: Object = editor.engine.call(script, "new", args![])?.to()?;
    let mut arguments = args![variant(&run.args)];
    arguments.extend(run.takes_scene.then_some(editor.root.into()));
    let outcome = Outcome::of_run(editor.engine, tool, arguments)?;
    if outcome.is_pending(editor.engine)? {
        if run.takes_scene {
            return Err(failed("A tool that takes a scene cannot await."));
        }
        while outcome.is_pending(work.editor_tree()?.engine)? {
            caller.ensure_waiting()?;
            work.run_editor_frame()?;
        }
        editor = work.editor_tree()?;
    }
    let result = editor.engine.get(outcome.0, "data")?;
    let problems = Problems::since(editor.engine.log(), mark);
    if let Some(entry) = editor
        .engine
        .log()
        .problems_since(mark)
        .find(|entry| entry.origin == Origin::Script && entry.level == Level::Error)
    {
        let place = entry
            .location()
            .map_or(run.script.to_string(), |at| format!("{}:{}", at.file, at.line));
        return Err(Error::new(EXECUTE_FAILED, entry.message).at(place).with_data(problems));
    }
    problems.errors.into_iter().for_each(|problem| caller.warn("ENGINE_ERROR", problem.message));
    let data = data(&mut editor, &result)?;
    if run.read_only {
        work.discard_scene_edits()?;
    } else if let Some(old_nodes) = old_nodes {
        warn_of_unowned(&mut editor, &old_nodes)?;
    }
    Ok(data)
}

/// The commonest slip in such a script: the engine saves only the nodes that have an owner.
fn warn_of_unowned(scene: &mut LiveTree, before: &[NodeRow]) -> Result<()> {
    let old: HashSet<_> = before.iter().map(|row| row.node).collect();
    let rows = scene.engine.walk(scene.root, -1)?;
    let new = rows.iter().zip(node_paths(&rows, ".")).filter(|(row, _)| !old.contains(&row.node));
    let (asks, paths): (Vec<_>, Vec<_>) = new
        .map(|(row, path)| (gdpilot_engine::Call::new(row.node, "get_owner", args![]), path))
        .unzip();
    let owners = scene.engine.call_all(asks)?;
    let unowned = paths.iter().zip(owners).filter(|(_, owner)| *owner == Variant::Nil);
    let unowned: Vec<_> = unowned.map(|(path, _)| path.as_str()).collect();
    if !unowned.is_empty() {
        let list = abridged(unowned.into_iter());
        scene.caller.warn(
            "NOT_SAVED",
            format!("These new nodes have no owner, and are not saved: {list}."),
        );
    }
    Ok(())
}

/// Any object that holds one value. The state of a function that awaits must stay inside it, since
/// GDScript refuses to pass one on.
struct Outcome(Object);

impl Outcome {
    /// An expression has no `if`, so the holder stands in for a value that is no object.
    const IS_PENDING: &str = "[holder, holder.data][int(is_instance_valid(holder.data))]\
        .get_class() == 'GDScriptFunctionState'";

    /// Calls and connects in one message, since in a person's editor any frame may end the wait.
    fn of_run(engine: &mut Engine, tool: Object, arguments: Vec<Variant>) -> Result<Self> {
        let holder = engine.create("JSON")?;
        engine.call(holder, "add_user_signal", args!["completed"])?;
        let run = format!(
            "[holder.set_data(tool.callv('run', arguments)), \
             [holder, holder.data][int({})].connect('completed', Callable(holder, 'set_data'))]",
            Self::IS_PENDING
        );
        let inputs =
            [("holder", holder.into()), ("tool", tool.into()), ("arguments", arguments.into())];
        engine.evaluate(&run, &inputs)?;
        Ok(Self(holder))
    }

    fn is_pending(&self, engine: &mut Engine) -> Result<bool> {
        Ok(engine.evaluate(Self::IS_PENDING, &[("holder", self.0.into())])?.to()?)
    }
}

/// A dictionary is the reply's data, unless it has an `error`. Anything else goes in `result`.
fn data(editor: &mut LiveTree, result: &Variant) -> Result<Map<String, Value>> {
    let mut data = match result {
        Variant::Nil | Variant::Dictionary(_) => editor.show_properties(result)?,
        other => Map::from_iter([("result".to_owned(), editor.show_value(other)?)]),
    };
    let Some(error) = data.shift_remove("error").filter(|error| !error.is_null()) else {
        return Ok(data);
    };
    let error =
        Error::new(EXECUTE_FAILED, error.as_str().map_or_else(|| error.to_string(), str::to_owned));
    Err(match data.shift_remove("suggestion") {
        Some(Value::String(next_step)) => error.suggest(next_step),
        _ => error,
    }
    .with_data(data))
}

/// The arguments have passed the tool's own schema, so nothing in them is read as a tagged value.
fn variant(value: &Value) -> Variant {
    match value {
        Value::Null => Variant::Nil,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Variant::Int)
        }
        Value::String(text) => text.into(),
        Value::Array(items) => Variant::Array(items.iter().map(variant).collect()),
        Value::Object(fields) => Variant::Dictionary(
            fields.iter().map(|(key, value)| (key.into(), variant(value))).collect(),
        ),
    }
}
