//! Calling a method of a node in the editor.

use gdpilot_project::{ResPath, Severity};
use plainspoken::{AnyValue, Command, Danger, Effect};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::codes::{
    COMPILATION_FAILED, EXECUTE_FAILED, INVALID_METHOD, INVALID_PARAMS, PROPERTY, SCENE, WRITING,
};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::{Called, Node, declares_method, stale_instance_hint};
use crate::values::Declaration;
use crate::workspace::Work;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let description = "Call a method of a node in the editor: the engine's, or a @tool script's. \
        What it changes in the scene is saved.";
    vec![
        host.tool("node_call_method", description, call_method)
            .danger(Danger::Destructive)
            .runs_code()
            .errors(SCENE)
            .errors(WRITING)
            .errors(PROPERTY)
            .errors(&[INVALID_METHOD, COMPILATION_FAILED, EXECUTE_FAILED])
            .when_headless(
                "Where a method is on disk and the live node still lacks it, `INVALID_METHOD` \
                 carries the stale-instance hint.",
            )
            .external()
            .positional("node_path")
            .positional("method_name")
            .keywords(&["invoke", "function", "tool", "run"])
            .example(
                "Run a generator",
                "gdpilot node call-method Maze carve --args '[12, 8]' --scene res://level.tscn",
            ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct CallMethod {
    scene: Option<String>,
    node_path: String,
    method_name: String,
    args: Option<Vec<AnyValue>>,
}

#[derive(Serialize, JsonSchema)]
struct MethodCalled {
    path: String,
    method: String,
    #[serde(flatten)]
    called: Called,
    /// Whether the scene's file changed.
    effect: Effect,
}

fn call_method(session: &mut Session, args: CallMethod) -> Result<MethodCalled> {
    let CallMethod { scene, node_path, method_name: name, args } = args;
    if ["free", "queue_free"].contains(&&*name) {
        return Err(Error::new(
            INVALID_PARAMS,
            format!("{name} would leave the scene's paths dangling."),
        )
        .suggest("Remove the node with scene_delete_node."));
    }
    let mut work = session.workspace()?;
    let file = work.scene_path(scene.as_deref())?;
    work.flush()?;
    work.keep_state_of(&file)?;
    let mut scene = work.scene(Some(file.as_str()))?;
    let node = scene.node(&node_path)?;
    let Some(method) = scene.method(node.object, &name)? else {
        return Err(why_missing(&mut work, &file, &node, &name)?);
    };

    let before = work.read_bytes(&file)?;
    let mut scene = work.edit_scene(Some(file.as_str()))?;
    let given: Vec<_> = args.into_iter().flatten().map(|value| value.0).collect();
    let stored = scene.engine.values([node.object], Declaration::STORAGE, &[], false)?;
    let called = scene.call_method(&node, &method, &given)?;
    // A change inside an instance is saved only once that has editable children.
    if scene.node(&node.path).is_ok_and(|now| now.object == node.object)
        && scene.engine.get(node.object, "owner")?.to::<Option<gdpilot_engine::Object>>()?.is_some()
    {
        let now = scene.engine.values([node.object], Declaration::STORAGE, &[], false)?;
        let differs = |name: &&str| now[0].entry(name).ok() != stored[0].entry(name).ok();
        let changed = Vec::from_iter(crate::live::variables::names_in(&now[0]).filter(differs));
        (!changed.is_empty()).then(|| scene.keep_changes(&node, &changed)).transpose()?;
    }
    work.flush()?;
    let effect = if work.read_bytes(&file)? == before { Effect::Noop } else { Effect::Updated };
    Ok(MethodCalled { path: node.path, method: name, called, effect })
}

fn why_missing(work: &mut Work, file: &ResPath, node: &Node, name: &str) -> Result<Error> {
    let mut scene = work.scene(Some(file.as_str()))?;
    let (handshake, scripts) = (scene.engine.handshake(), scene.scripts_of(node.object)?);
    let unknown = scene.no_such_method(node, name)?;
    let files = scripts.iter().filter_map(|script| script.path.clone());
    let files: Vec<_> = files.filter(|path| path.has_extension(&["gd"])).collect();

    let mut faults = work.verdicts(&files)?;
    faults.retain(|fault| fault.severity == Severity::Error);
    if let Some(first) = faults.first() {
        let message = format!("{} does not compile: {}", first.file, first.message);
        return Err(Error::new(COMPILATION_FAILED, message)
            .with_data(serde_json::json!({ "diagnostics": faults }))
            .suggest("Repair the script, then call again."));
    }
    let declares =
        |path: &&ResPath| work.project().read(path).is_ok_and(|text| declares_method(&text, name));
    let is_on_disk = files.iter().any(|path| declares(&path));
    let is_tool = scripts.first().is_none_or(|script| script.is_tool);
    let lacking = Error::new(INVALID_METHOD, format!("{} cannot run {name:?} here.", node.path));
    if !is_tool && (is_on_disk || work.scene(Some(file.as_str()))?.has_method(node, name)?) {
        return Ok(lacking.suggest(
            "Only a @tool script runs in the editor. Add @tool, or call it in a running game.",
        ));
    }
    if !is_on_disk {
        return Ok(unknown);
    }
    Ok(match stale_instance_hint(handshake.headless, handshake.godot_version) {
        Some(hint) => lacking.suggest(hint),
        None => lacking,
    })
}
