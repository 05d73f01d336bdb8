//! Finding, reading and changing the nodes of a running game.

use std::fmt::Write;

use gdpilot_engine::{Call, Variant, args};
use plainspoken::{AnyValue, Command, Danger, Effect};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::game::{Progress, Which};
use super::runtime::InGame;
use crate::codes::*;
use crate::commands::Visibility;
use crate::error::{Error, Result};
use crate::game::{Criteria, Found, Widget};
use crate::host::{Handlers, Session};
use crate::live::{LiveTree, Node};
use crate::values::Declaration;

/// Shown in the inspector.
const EDITOR_USAGE: i64 = 1 << 2;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let readers = [
        host.tool(
            "runtime_get_ui",
            "List the text and controls on the game's screen, with their places.",
            ui,
        )
        .text(ui_text)
        .keywords(&["buttons", "labels", "menu", "hud", "visible", "accessibility"])
        .example("What a player sees", "gdpilot runtime get-ui"),
        host.tool(
            "runtime_find_nodes",
            "Find nodes in the game by name, class, group or text.",
            find,
        )
        .errors(&[UNKNOWN_CLASS])
        .paginated("nodes", 50)
        .keywords(&["query", "search"])
        .example("A group", "gdpilot runtime find-nodes --group-filter enemies"),
        host.tool(
            "runtime_get_script_vars",
            "Read all script variables of a node in the game.",
            script_vars,
        )
        .positional("node_path")
        .example("The player's", "gdpilot runtime get-script-vars Player"),
        host.tool(
            "runtime_get_node_state",
            "Read all inspector values of a node in the game.",
            node_state,
        )
        .positional("node_path")
        .example("The player's", "gdpilot runtime get-node-state Player"),
    ];
    let writers = [
        host.tool(
            "runtime_set_property",
            "Set a property or script variable in the game.",
            set_property,
        )
        .errors(PROPERTY)
        .positional("node_path")
        .positional("property")
        .positional("value")
        .keywords(&["teleport", "cheat", "tweak"])
        .example("Move the player", "gdpilot runtime set-property Player position:x 300"),
        host.tool(
            "animation_player_control",
            "Play, pause, stop or seek an AnimationPlayer in the game.",
            animate,
        )
        .errors(&[CLASS_MISMATCH, INVALID_STATE, EXECUTE_FAILED])
        .positional("node_path")
        .positional("operation")
        .example(
            "Play one",
            "gdpilot animation player-control Door/Animation play --animation-name open",
        ),
    ];
    let readers = readers.map(|command| command.danger(Danger::Safe));
    let writers = writers.map(|c| c.danger(Danger::Mutating).effect(Effect::Updated).runs_code());
    let all = readers.into_iter().chain(writers);
    all.map(|command| command.errors(&[GAME_NOT_RUNNING, GAME_PAUSED]).external()).collect()
}

#[derive(Serialize, JsonSchema)]
struct Ui {
    frame: u64,
    controls: Vec<Widget>,
}

fn ui(session: &mut Session, Which { game }: Which) -> Result<Ui> {
    session.play(game, |play| Ok(Ui { frame: play.game.frame(), controls: play.visible_ui()? }))
}

fn ui_text(data: &Value) -> String {
    let mut text = String::new();
    for control in data["controls"].as_array().into_iter().flatten() {
        let field = |name: &str| control[name].as_str().unwrap_or_default();
        let _ = write!(text, "{} ({})", field("path"), field("class"));
        for shown in ["text", "value", "rect"].into_iter().filter_map(|name| control.get(name)) {
            let _ = write!(text, " {shown}");
        }
        for state in ["checked", "disabled", "focused"].into_iter().filter(|s| control[s] == true) {
            let _ = write!(text, " {state}");
        }
        text.push('\n');
    }
    text
}

#[derive(Serialize, JsonSchema)]
struct Nodes {
    nodes: Vec<Found>,
}

fn find(session: &mut Session, InGame { game, args }: InGame<Criteria>) -> Result<Nodes> {
    session.play(game, |play| Ok(Nodes { nodes: play.find_nodes(&args)? }))
}

#[derive(Serialize, JsonSchema)]
struct Identity {
    name: String,
    class: String,
    path: String,
    script_path: Option<String>,
}

fn identify(tree: &mut LiveTree, node: &Node) -> Result<Identity> {
    let row = tree.engine.walk(node.object, 0)?.remove(0);
    let script_path = Some(row.script).filter(|script| !script.is_empty());
    Ok(Identity { name: row.name, class: row.class, path: node.path.clone(), script_path })
}

#[derive(Deserialize, JsonSchema)]
struct Vars {
    node_path: String,
    /// A private variable's name starts with an underscore.
    #[serde(default)]
    visibility: Visibility,
}

#[derive(Serialize, JsonSchema)]
struct Variable {
    name: String,
    value: Value,
    visibility: Visibility,
}

#[derive(Serialize, JsonSchema)]
struct ScriptVars {
    #[serde(flatten)]
    node: Identity,
    variables: Vec<Variable>,
    count: usize,
}

fn script_vars(session: &mut Session, InGame { game, args }: InGame<Vars>) -> Result<ScriptVars> {
    let NodeState { node, properties } =
        read(session, game, &args.node_path, Declaration::SCRIPT_VARIABLE)?;
    let variables = properties.into_iter().map(|(name, value)| {
        let visibility = Visibility::of(&name);
        Variable { name, value, visibility }
    });
    let variables: Vec<_> =
        variables.filter(|variable| args.visibility.covers(variable.visibility)).collect();
    Ok(ScriptVars { node, count: variables.len(), variables })
}

#[derive(Deserialize, JsonSchema)]
struct OneNode {
    node_path: String,
}

#[derive(Serialize, JsonSchema)]
struct NodeState {
    #[serde(flatten)]
    node: Identity,
    properties: Map<String, Value>,
}

fn node_state(session: &mut Session, InGame { game, args }: InGame<OneNode>) -> Result<NodeState> {
    read(session, game, &args.node_path, EDITOR_USAGE)
}

fn read(session: &mut Session, game: Option<u64>, path: &str, usage: i64) -> Result<NodeState> {
    session.play(game, |play| {
        let mut tree = play.tree();
        let node = tree.node(path)?;
        let values = tree.engine.values([node.object], usage, &[], false)?;
        Ok(NodeState {
            node: identify(&mut tree, &node)?,
            properties: tree.show_properties(&values[0])?,
        })
    })
}

#[derive(Deserialize, JsonSchema)]
struct Assignment {
    node_path: String,
    /// A colon descends: position:x.
    property: String,
    value: AnyValue,
}

#[derive(Serialize, JsonSchema)]
struct Assigned {
    node_path: String,
    property: String,
    old_value: Value,
    /// As the engine read it back.
    new_value: Value,
    #[serde(flatten)]
    progress: Progress,
}

fn set_property(
    session: &mut Session,
    InGame { game, args }: InGame<Assignment>,
) -> Result<Assigned> {
    let Assignment { node_path, property, value } = args;
    session.play(game, |play| {
        let (node, [old_value, new_value]) = play.set(&node_path, &property, &value.0)?;
        let progress = Progress::new(play)?;
        Ok(Assigned { node_path: node.path, property, old_value, new_value, progress })
    })
}

#[derive(Deserialize, JsonSchema)]
struct Animate {
    node_path: String,
    operation: Operation,
    /// For play and seek. Default: the one that it has.
    animation_name: Option<String>,
    /// For seek, in seconds. Default 0.
    #[schemars(range(min = 0))]
    time: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Operation {
    Play,
    Pause,
    Stop,
    Seek,
}

#[derive(Serialize, JsonSchema)]
struct Playback {
    /// Also while it is paused.
    current_animation: String,
    current_animation_position: f64,
    playing: bool,
    #[serde(flatten)]
    progress: Progress,
}

fn animate(session: &mut Session, InGame { game, args }: InGame<Animate>) -> Result<Playback> {
    session.play(game, |play| {
        let mut tree = play.tree();
        let node = tree.node(&args.node_path)?;
        let code = playback_code(&mut tree, &node, &args)?;
        play.execute(&code, Some(&node.path))?;
        let engine = play.tree().engine;
        let [name, playing] = engine.call_each([
            Call::new(node.object, "get_assigned_animation", args![]),
            Call::new(node.object, "is_playing", args![]),
        ])?;
        let (current_animation, playing): (String, _) = (name.to()?, playing.to()?);
        let position = match current_animation.is_empty() {
            true => Variant::Float(0.0),
            false => engine.get(node.object, "current_animation_position")?,
        };
        let (current_animation_position, progress) = (position.to()?, Progress::new(play)?);
        Ok(Playback { current_animation, current_animation_position, playing, progress })
    })
}

/// As code, which is how a game's history can keep it.
fn playback_code(tree: &mut LiveTree, node: &Node, args: &Animate) -> Result<String> {
    if !tree.engine.call(node.object, "is_class", args!["AnimationPlayer"])?.to()? {
        return Err(Error::new(CLASS_MISMATCH, format!("{} is no AnimationPlayer.", node.path))
            .suggest("Find one with runtime_find_nodes."));
    }
    let known: Vec<String> = tree.engine.call(node.object, "get_animation_list", args![])?.to()?;
    let assigned: String = tree.engine.get(node.object, "assigned_animation")?.to()?;
    let name = args.animation_name.as_ref().unwrap_or(&assigned);
    let (quoted, time) = (json!(name), args.time.unwrap_or(0.0));
    Ok(match args.operation {
        Operation::Pause => "pause()".to_owned(),
        Operation::Stop => "stop()".to_owned(),
        _ if !known.contains(name) => {
            let error = match args.animation_name {
                Some(_) => {
                    Error::new(NOT_FOUND, format!("{} has no animation {quoted}.", node.path))
                }
                None => {
                    Error::new(INVALID_STATE, "It has no current animation: give animation_name.")
                }
            };
            return Err(error.suggest_nearest(
                name,
                &known,
                &format!("It has: {}.", known.join(", ")),
            ));
        }
        Operation::Play => format!("play({quoted})"),
        Operation::Seek if *name == assigned => format!("seek({time:?}, true)"),
        Operation::Seek => format!("assigned_animation = {quoted}; seek({time:?}, true)"),
    })
}
