//! Running code and firing signals, in a game or in the editor.

use std::time::Duration;

use gdpilot_engine::{Object, Variant, args};
use plainspoken::{AnyValue, Command, Danger, Effect};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::game::Progress;
use crate::codes::*;
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::{LiveTree, Node, Problems};
use crate::snippet::AWAIT_FRAMES;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let commands = [
        host.tool(
            "execute_code",
            "Run GDScript statements in the game or the editor. Returns the last one's value.",
            execute,
        )
        .danger(Danger::Destructive)
        .positional("code")
        .long_text("code")
        .keywords(&["eval", "evaluate", "expression", "snippet", "call", "method", "cheat"])
        .example("Ask the game", "gdpilot execute code 'get_tree().get_node_count()'")
        .example("As the player", "gdpilot execute code 'position.x += 100' --scope-path Player"),
        host.tool(
            "signal_emit",
            "Fire a node's signal, in the game or in a scene in the editor.",
            emit,
        )
        .danger(Danger::Mutating)
        .errors(&[INVALID_VALUE])
        .positional("node_path")
        .positional("signal_name")
        .keywords(&["trigger", "event"])
        .example("In the game", "gdpilot signal emit Play pressed --channel runtime"),
    ];
    let declare = |command: Command| {
        let errors = [GAME_NOT_RUNNING, GAME_PAUSED, EXECUTE_FAILED];
        command
            .runs_code()
            .effect(Effect::Updated)
            .external()
            .errors(&errors)
            .errors(SCENE)
            .errors(WRITING)
    };
    commands.map(declare).into()
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Channel {
    Runtime,
    Game,
    Editor,
}

#[derive(Deserialize, JsonSchema)]
struct Target {
    game: Option<u64>,
    /// In the editor, the scene to work in. Default: the open one. Changes to it are saved.
    scene: Option<String>,
}

impl Target {
    fn is_editor(&self, channel: Option<Channel>, default: Channel) -> Result<bool> {
        let implied =
            self.game.map(|_| Channel::Game).or(self.scene.as_ref().map(|_| Channel::Editor));
        let is_editor = channel.or(implied).unwrap_or(default) == Channel::Editor;
        if is_editor && self.game.is_some() || !is_editor && self.scene.is_some() {
            let message = "`game` goes with channel runtime, and `scene` with channel editor.";
            return Err(Error::new(INVALID_PARAMS, message));
        }
        Ok(is_editor)
    }
}

#[derive(Deserialize, JsonSchema)]
struct Execute {
    /// Statements, as in a function. They may use `await`.
    code: String,
    /// Default: runtime, which `game` also means.
    channel: Option<Channel>,
    /// The node that is `self`. Default: the scene's root.
    scope_path: Option<String>,
    #[serde(flatten)]
    target: Target,
}

#[derive(Serialize, JsonSchema)]
struct Outcome {
    /// What the code printed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    output: Vec<String>,
    /// In a game: frames run since it started.
    #[serde(skip_serializing_if = "Option::is_none")]
    frame: Option<u64>,
    #[serde(flatten)]
    problems: Problems,
}

#[derive(Serialize, JsonSchema)]
struct Executed {
    result: Value,
    #[serde(flatten)]
    outcome: Outcome,
}

fn execute(session: &mut Session, args: Execute) -> Result<Executed> {
    let Execute { code, channel, scope_path, target } = args;
    if !target.is_editor(channel, Channel::Runtime)? {
        return session.play(target.game, |play| in_game(play, &code, scope_path.as_deref()));
    }
    let mut work = session.workspace()?;
    let has_scene = target.scene.is_some() || scope_path.is_some() || work.scene_path(None).is_ok();
    let mut tree =
        if has_scene { work.edit_scene(target.scene.as_deref())? } else { work.editor_tree()? };
    let scope = tree.node_to_change(scope_path.as_deref().unwrap_or("."))?;
    in_editor(&mut tree, &code, scope.object)
}

fn in_game(play: &mut crate::game::Play, code: &str, scope: Option<&str>) -> Result<Executed> {
    let mark = play.game.log().last_id();
    let result = play.execute(code, scope);
    // Also after a failure, which has them, so that the next reply does not repeat them.
    let Progress { frame, problems, .. } = Progress::new(play)?;
    let result = play.tree().show_value(&result?)?;
    let output = printed_since(&play.tree(), mark);
    Ok(Executed { result, outcome: Outcome { output, frame: Some(frame), problems } })
}

fn in_editor(tree: &mut LiveTree, code: &str, scope: Object) -> Result<Executed> {
    let mark = tree.engine.log().last_id();
    let snippet = tree.start_snippet(code, scope)?;
    let mut frames_left = AWAIT_FRAMES;
    while let Some(end) = tree.snippet_end(&snippet)?.filter(|_| frames_left > 0) {
        tree.caller.ensure_waiting()?;
        let ran = tree.engine.run(frames_left, Duration::from_millis(250), Some(&end))?;
        frames_left = frames_left.saturating_sub(ran.frames);
    }
    let result = tree.snippet_result(&snippet)?;
    let (output, problems) = (printed_since(tree, mark), Problems::since(tree.engine.log(), mark));
    Ok(Executed {
        result: tree.show_value(&result)?,
        outcome: Outcome { output, frame: None, problems },
    })
}

fn printed_since(tree: &LiveTree, mark: u64) -> Vec<String> {
    const MAX_LINES: usize = 200;
    let log = tree.engine.log();
    let is_print = |entry: &gdpilot_engine::Entry| entry.origin == gdpilot_engine::Origin::Print;
    let prints: Vec<_> = log.since(mark).into_iter().filter(is_print).collect();
    let is_cut = prints.len() > MAX_LINES
        && log.dropped() > 0
        && log.since(0).into_iter().find(is_print).is_some_and(|oldest| oldest.id > mark);
    let mut lines = prints
        .into_iter()
        .flat_map(|entry| std::iter::repeat_n(entry.message, entry.count as usize));
    let mut kept =
        Vec::from_iter(is_cut.then(|| "… the first lines are no longer kept".to_owned()));
    kept.extend(lines.by_ref().take(MAX_LINES));
    kept.extend(lines.next().map(|_| "… the log has the rest".to_owned()));
    kept
}

#[derive(Deserialize, JsonSchema)]
struct Emit {
    node_path: String,
    signal_name: String,
    /// Read by the types that the signal declares.
    args: Option<Vec<AnyValue>>,
    /// Default: editor, where only @tool scripts run. `game` means runtime.
    channel: Option<Channel>,
    #[serde(flatten)]
    target: Target,
}

#[derive(Serialize, JsonSchema)]
struct Emitted {
    node_path: String,
    /// How many connected methods were called.
    listeners: usize,
    #[serde(flatten)]
    outcome: Outcome,
}

fn emit(session: &mut Session, args: Emit) -> Result<Emitted> {
    let caller = session.caller;
    let (node, listeners, executed) = if args.target.is_editor(args.channel, Channel::Editor)? {
        let mut work = session.workspace()?;
        let in_game = |error: Error| match error.is(NO_SCENE) {
            true => error.suggest("Give `scene`, or channel runtime for the running game."),
            false => error,
        };
        let mut tree = work.edit_scene(args.target.scene.as_deref()).map_err(in_game)?;
        let (node, code) = emission(&mut tree, &args)?;
        let mut listeners = 0;
        for connection in tree.connections(node.object, &args.signal_name)? {
            listeners += usize::from(runs_in_editor(&mut tree, &connection)?);
        }
        let executed = in_editor(&mut tree, &code, node.object)?;
        (node, listeners, executed)
    } else {
        session.play(args.target.game, |play| {
            let (node, code) = emission(&mut play.tree(), &args)?;
            let listeners = play.tree().connections(node.object, &args.signal_name)?.len();
            let executed = in_game(play, &code, Some(&node.path))?;
            Ok((node, listeners, executed))
        })?
    };
    if listeners == 0 {
        let message = match executed.outcome.frame {
            Some(_) => "Nothing is connected to that signal.",
            None => {
                "Nothing ran: in the editor only @tool scripts do. For a game, set channel to runtime."
            }
        };
        caller.warn("NO_LISTENERS", message);
    }
    Ok(Emitted { node_path: node.path, listeners, outcome: executed.outcome })
}

/// The emission as code, which is how a game's history can keep it.
fn emission(tree: &mut LiveTree, emit: &Emit) -> Result<(Node, String)> {
    let node = tree.node(&emit.node_path)?;
    let parameters = tree.signal_parameters(&node, &emit.signal_name)?;
    let given = emit.args.as_deref().unwrap_or_default();
    if given.len() != parameters.len() {
        let list = Vec::from_iter(parameters.iter().map(|(name, kind)| format!("{name}: {kind}")));
        let (name, list) = (&emit.signal_name, list.join(", "));
        let message = format!("The signal is {name}({list}), and `args` has {}.", given.len());
        return Err(Error::new(INVALID_PARAMS, message));
    }
    let mut code = format!("emit_signal({}", json!(emit.signal_name));
    for (AnyValue(value), (name, kind)) in given.iter().zip(&parameters) {
        let value = tree.read_value(value, kind).map_err(|error| error.at(name))?;
        code += &format!(", {}", as_code(tree, &node, value)?);
    }
    Ok((node, code + ")"))
}

fn as_code(tree: &mut LiveTree, from: &Node, value: Variant) -> Result<String> {
    let formula = match value {
        Variant::Object(object) if tree.engine.call(object, "is_class", args!["Node"])?.to()? => {
            let path = tree.engine.call(from.object, "get_path_to", args![object])?;
            return Ok(format!("get_node({})", json!(path.as_str())));
        }
        Variant::Array(items) => {
            let items = items.into_iter().map(|item| as_code(tree, from, item));
            return Ok(format!("[{}]", items.collect::<Result<Vec<_>>>()?.join(", ")));
        }
        Variant::String(text) => return Ok(json!(text).to_string()),
        _ => "var_to_str(value)",
    };
    let is_literal = matches!(value, Variant::Nil | Variant::Bool(_) | Variant::Int(_));
    let text: String = tree.engine.evaluate(formula, &[("value", value)])?.to()?;
    Ok(if is_literal { text } else { format!("str_to_var({})", json!(text)) })
}

fn runs_in_editor(tree: &mut LiveTree, connection: &crate::live::Connection) -> Result<bool> {
    let Some(target) = connection.target else { return Ok(false) };
    let inputs = [("target", target.into()), ("method", connection.method.as_str().into())];
    let is_dormant = "not target.get_script().is_tool() and target.has_method(method)";
    // Without a script the test has no value.
    let is_dormant = tree.engine.evaluate(is_dormant, &inputs).is_ok_and(|is| is == true.into());
    let class = tree.engine.call(target, "get_class", args![])?;
    let is_native =
        tree.engine.call("ClassDB", "class_has_method", args![class, &connection.method])?;
    let is_editors_own = connection.flags & crate::live::Connection::PERSIST == 0
        && tree.engine.call(target, "get_script", args![])? == Variant::Nil;
    Ok(!is_editors_own && (!is_dormant || is_native.to()?))
}
