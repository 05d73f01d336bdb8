//! Connections that are saved in a scene.

use gdpilot_engine::{Object, Variant, args};
use plainspoken::Command;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Status;
use crate::codes::{INVALID_METHOD, INVALID_STATE, NOT_FOUND, SCENE, SET_FAILED};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::{Connection, LiveTree, Node};
use crate::values::items;

const TAKES_ANY_NUMBER: i64 = 16;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("signal_manage", "Connect a signal to a method in a scene, or disconnect it.", manage)
            .errors(SCENE)
            .errors(&[INVALID_METHOD, SET_FAILED])
            .idempotent()
            .positional("action")
            .keywords(&["wire", "button", "pressed", "callback"])
            .example(
                "Make a button do something",
                "gdpilot signal manage connect --scene res://menu.tscn --node-path Play --signal-name pressed --target-path . --method-name start",
            ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Manage {
    scene: Option<String>,
    action: Action,
    /// The node that emits the signal.
    node_path: String,
    signal_name: String,
    target_path: String,
    method_name: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Connect,
    Disconnect,
}

#[derive(Serialize, JsonSchema)]
struct Managed {
    /// For `connect`.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    node_path: String,
    signal: String,
    target_path: String,
    method: String,
}

fn manage(session: &mut Session, args: Manage) -> Result<Managed> {
    let Manage { signal_name: signal, method_name: method, .. } = args;
    let mut work = session.workspace()?;
    let mut scene = work.edit_scene(args.scene.as_deref())?;
    let (source, target) = (scene.node(&args.node_path)?, scene.node(&args.target_path)?);
    scene.require_signal(&source, &signal)?;
    let find = |scene: &mut LiveTree| -> Result<Option<i64>> {
        let mut connections = scene.connections(source.object, &signal)?.into_iter();
        Ok(connections
            .find(|c| c.target == Some(target.object) && c.method == method)
            .map(|c| c.flags))
    };
    let change = |scene: &mut LiveTree, formula: &str| -> Result<Option<i64>> {
        let inputs = [
            ("source", scene.node_to_change(&source.path)?.object.into()),
            ("name", signal.as_str().into()),
            ("target", target.object.into()),
            ("method", method.as_str().into()),
            ("flags", Connection::PERSIST.into()),
        ];
        scene.engine.evaluate(formula, &inputs)?;
        find(scene)
    };
    let wire = format!("{}.{signal} to {}.{method}", source.path, target.path);
    let status = match (args.action, find(&mut scene)?) {
        (_, Some(flags)) if flags & Connection::PERSIST == 0 => {
            return Err(Error::new(
                INVALID_STATE,
                format!("A script makes the connection from {wire}."),
            )
            .suggest("Change that script."));
        }
        (Action::Connect, Some(_)) => Some(Status::Returned),
        (Action::Connect, None) => {
            scene.require_saved(&target)?;
            require_method(&mut scene, &target, &method)?;
            require_fit(&mut scene, (&source, &signal), (&target, &method))?;
            change(&mut scene, "source.connect(name, Callable(target, method), flags)")?
                .ok_or_else(|| {
                    Error::new(SET_FAILED, format!("The engine did not connect {wire}."))
                })?;
            Some(Status::Created)
        }
        (Action::Disconnect, None) => {
            return Err(Error::new(NOT_FOUND, format!("There is no connection from {wire}."))
                .suggest("List the connections with signal_list."));
        }
        (Action::Disconnect, Some(flags)) if flags & Connection::INHERITED != 0 => {
            return Err(Error::new(
                INVALID_STATE,
                format!("The connection from {wire} comes from another scene."),
            )
            .suggest("Disconnect it in the scene that this one instances or inherits."));
        }
        (Action::Disconnect, Some(_)) => {
            if change(&mut scene, "source.disconnect(name, Callable(target, method))")?.is_some() {
                return Err(Error::new(
                    SET_FAILED,
                    format!("The engine did not disconnect {wire}."),
                ));
            }
            None
        }
    };
    Ok(Managed { status, node_path: source.path, signal, target_path: target.path, method })
}

fn require_method(scene: &mut LiveTree, target: &Node, method: &str) -> Result<()> {
    if scene.has_method(target, method)? {
        return Ok(());
    }
    let script: Option<Object> = scene.engine.call(target.object, "get_script", args![])?.to()?;
    let advice = match script {
        Some(_) => {
            "Add it to the node's script first, and see with script_check that this compiles."
        }
        None => "Attach a script that has it first, with node_set_script.",
    };
    let known = scene.member_names(target.object, "get_method_list")?;
    Err(Error::new(INVALID_METHOD, format!("{} has no method {method:?}.", target.path))
        .suggest_nearest(method, &known, advice))
}

/// The engine connects any method, and only the game finds out that it cannot be called.
fn require_fit(
    scene: &mut LiveTree,
    (source, signal): (&Node, &str),
    (target, method): (&Node, &str),
) -> Result<()> {
    let signal_entry = member(scene, source, "get_signal_list", signal)?;
    let Some((signal_entry, method_entry)) =
        signal_entry.zip(member(scene, target, "get_method_list", method)?)
    else {
        return Ok(());
    };
    let (sent, taken) = (items(&signal_entry, "args"), items(&method_entry, "args").len());
    let required = taken.saturating_sub(items(&method_entry, "default_args").len());
    let takes_more = method_entry.field::<i64>("flags")? & TAKES_ANY_NUMBER != 0;
    if sent.len() >= required && (sent.len() <= taken || takes_more) {
        return Ok(());
    }
    let names = sent.iter().map(|argument| argument.field("name"));
    let names = names.collect::<Result<Vec<String>, _>>()?.join(", ");
    let message = format!("{method} cannot be called with the arguments of {signal}({names}).");
    Err(Error::new(INVALID_METHOD, message)
        .suggest(format!("Connect a method that is declared as `func name({names})`.")))
}

/// The entry of this name in what a method such as `get_signal_list` returns.
fn member(scene: &mut LiveTree, node: &Node, list: &str, name: &str) -> Result<Option<Variant>> {
    let mut entries = scene.engine.call(node.object, list, args![])?.into_items()?.into_iter();
    Ok(entries.find(|entry| entry.field::<String>("name").is_ok_and(|own| own == name)))
}
