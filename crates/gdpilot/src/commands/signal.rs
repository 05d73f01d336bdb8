//! Connections that are saved in a scene.

use gdpilot_engine::{Object, Variant, args};
use plainspoken::{AnyValue, Command};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Status;
use crate::codes::{INVALID_METHOD, INVALID_STATE, INVALID_VALUE, NOT_FOUND, SCENE, SET_FAILED};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::{Connection, LiveTree, Node};
use crate::values::Expected;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("signal_manage", "Connect a signal to a method in a scene, or disconnect it.", manage)
            .errors(SCENE)
            .errors(&[INVALID_METHOD, INVALID_VALUE, SET_FAILED])
            .idempotent()
            .positional("action")
            .keywords(&["wire", "button", "pressed", "callback", "bind"])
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
    #[serde(flatten)]
    options: Options,
}

/// For `connect`. If any is given, they replace those of a connection that exists.
#[derive(Deserialize, JsonSchema)]
struct Options {
    /// Values to pass after the signal's own arguments.
    binds: Option<Vec<AnyValue>>,
    /// How many of the signal's last arguments to leave out.
    unbinds: Option<u8>,
    /// Call the method at the end of the frame.
    deferred: Option<bool>,
    /// Call the method only the first time.
    one_shot: Option<bool>,
}

impl Options {
    fn are_given(&self) -> bool {
        self.binds.is_some() || self.unbinds.is_some() || self.deferred.or(self.one_shot).is_some()
    }

    fn flags(&self) -> i64 {
        let bit = |option, bit| if option == Some(true) { bit } else { 0 };
        Connection::PERSIST
            | bit(self.deferred, Connection::DEFERRED)
            | bit(self.one_shot, Connection::ONE_SHOT)
    }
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
    let Manage { signal_name: signal, method_name: method, options, .. } = args;
    let mut work = session.workspace()?;
    let mut scene = work.edit_scene(args.scene.as_deref())?;
    let (source, target) = (scene.node(&args.node_path)?, scene.node(&args.target_path)?);
    scene.require_signal(&source, &signal)?;
    let find = |scene: &mut LiveTree| -> Result<Option<Connection>> {
        let mut connections = scene.connections(source.object, &signal)?.into_iter();
        Ok(connections.find(|c| c.target == Some(target.object) && c.method == method))
    };
    let (flags, unbinds) = (options.flags(), options.unbinds.map_or(0, i64::from));
    let change = |scene: &mut LiveTree, formula: &str, binds: Vec<Variant>| -> Result<bool> {
        let inputs = [
            ("source", scene.node_to_change(&source.path)?.object.into()),
            ("name", signal.as_str().into()),
            ("target", target.object.into()),
            ("method", method.as_str().into()),
            ("binds", binds.into()),
        ];
        scene.engine.evaluate(formula, &inputs)?;
        Ok(find(scene)?.is_some())
    };
    let wire = format!("{}.{signal} to {}.{method}", source.path, target.path);
    let failed = |verb| Error::new(SET_FAILED, format!("The engine did not {verb} {wire}."));
    let disconnect = |scene: &mut LiveTree, old: &Connection| {
        if old.flags & Connection::INHERITED != 0 {
            let message = format!("The connection from {wire} comes from another scene.");
            return Err(Error::new(INVALID_STATE, message)
                .suggest("Change it in the scene that this one instances or inherits."));
        }
        match change(scene, "source.disconnect(name, Callable(target, method))", Vec::new())? {
            true => Err(failed("disconnect")),
            false => Ok(()),
        }
    };
    let connect = |scene: &mut LiveTree, old: Option<Connection>| {
        scene.require_saved(&target)?;
        require_method(scene, &target, &method)?;
        let binds = fitting_binds(scene, (&source, &signal), (&target, &method), &options)?;
        let status = match old {
            None => Status::Created,
            Some(old) => {
                let own_flags = old.flags & !Connection::INHERITED;
                if (own_flags, &old.binds, old.unbinds) == (flags, &binds, unbinds) {
                    return Ok(Status::Returned);
                }
                disconnect(scene, &old).map(|()| Status::Replaced)?
            }
        };
        let unbind = if unbinds > 0 { format!(".unbind({unbinds})") } else { String::new() };
        let callable = format!("Callable(target, method).bindv(binds){unbind}");
        let is_made = change(scene, &format!("source.connect(name, {callable}, {flags})"), binds)?;
        is_made.then_some(status).ok_or_else(|| failed("connect"))
    };
    let status = match (args.action, find(&mut scene)?) {
        (_, Some(old)) if old.flags & Connection::PERSIST == 0 => {
            let message = format!("A script makes the connection from {wire}.");
            return Err(Error::new(INVALID_STATE, message).suggest("Change that script."));
        }
        (Action::Connect, Some(_)) if !options.are_given() => Some(Status::Returned),
        (Action::Connect, old) => Some(connect(&mut scene, old)?),
        (Action::Disconnect, Some(old)) => disconnect(&mut scene, &old).map(|()| None)?,
        (Action::Disconnect, None) => {
            return Err(Error::new(NOT_FOUND, format!("There is no connection from {wire}."))
                .suggest("List the connections with signal_list."));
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

/// Reads the binds by the types of the parameters that they fill.
///
/// The engine connects any method, and only the game finds out that it cannot be called.
fn fitting_binds(
    scene: &mut LiveTree,
    (source, signal): (&Node, &str),
    (target, method): (&Node, &str),
    options: &Options,
) -> Result<Vec<Variant>> {
    let sent = scene.signal_parameters(source, signal)?;
    let taker = scene.method_signature(target.object, method)?;
    let names = Vec::from_iter(sent.iter().map(|(name, _)| name.as_str())).join(", ");
    let (binds, unbinds) = (options.binds.as_deref().unwrap_or(&[]), options.unbinds.unwrap_or(0));
    let passed = sent.len().checked_sub(unbinds.into()).ok_or_else(|| {
        Error::new(
            INVALID_VALUE,
            format!("{signal}({names}) has no {unbinds} arguments to unbind."),
        )
    })?;
    let given = passed + binds.len();
    if let Some(taker) = taker.as_ref().filter(|taker| !taker.takes(given)) {
        let message = format!(
            "{method} takes {} arguments, and would get {given} from {signal}({names}).",
            given.clamp(taker.required, taker.parameters.len())
        );
        return Err(Error::new(INVALID_METHOD, message).suggest(format!(
            "Connect a method that is declared as `func name({names})`, or set binds or unbinds."
        )));
    }
    let read = binds.iter().enumerate().map(|(n, bind)| {
        let expected = taker.as_ref().map_or(&Expected::Any, |taker| taker.expected_at(passed + n));
        let at = |error: Error| error.at(format!("Bind {n}"));
        let value = scene.read_value(&bind.0, expected).map_err(at)?;
        scene.require_savable(&value, &Expected::Any).map_err(at).map(|()| value)
    });
    read.collect()
}
