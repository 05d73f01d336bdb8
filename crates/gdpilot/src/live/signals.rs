//! A node's signals and what they are connected to.

use gdpilot_engine::{Object, Variant, args};

use super::{LiveTree, Node};
use crate::codes::NOT_FOUND;
use crate::error::{Error, Result};

pub struct Connection {
    pub target: Option<Object>,
    pub method: String,
    pub flags: i64,
    /// What the method is given after the signal's own arguments.
    pub binds: Vec<Variant>,
    /// How many of the signal's last arguments it is not given.
    pub unbinds: i64,
}

impl Connection {
    pub const DEFERRED: i64 = 1;
    /// It is saved in a scene.
    pub const PERSIST: i64 = 2;
    pub const ONE_SHOT: i64 = 4;
    /// That scene is one that this scene instances or inherits.
    pub const INHERITED: i64 = 32;
}

impl LiveTree<'_> {
    pub fn require_signal(&mut self, node: &Node, signal: &str) -> Result<()> {
        if self.engine.call(node.object, "has_signal", args![signal])?.to()? {
            return Ok(());
        }
        let known = self.member_names(node.object, "get_signal_list")?;
        Err(Error::new(NOT_FOUND, format!("{} has no signal {signal:?}.", node.path))
            .suggest_nearest(signal, &known, "List its signals with signal_list."))
    }

    /// The names in what a method such as `get_signal_list` returns.
    pub fn member_names(&mut self, object: Object, list: &str) -> Result<Vec<String>> {
        let members = self.engine.call(object, list, args![])?.into_items()?;
        Ok(members.iter().map(|member| member.field("name")).collect::<Result<_, _>>()?)
    }

    pub fn connections(&mut self, node: Object, signal: &str) -> Result<Vec<Connection>> {
        let list =
            self.engine.call(node, "get_signal_connection_list", args![signal])?.into_items()?;
        let mut connections = Vec::new();
        for (index, entry) in list.iter().enumerate() {
            // A callable cannot cross the wire, so it is taken apart in the engine.
            let callable = format!("node.get_signal_connection_list(name)[{index}].callable");
            let parts = ["object", "method", "bound_arguments", "unbound_arguments_count"];
            let parts = parts.map(|part| format!("{callable}.get_{part}()")).join(", ");
            let inputs = [("node", Variant::from(node)), ("name", signal.into())];
            let [target, method, binds, unbinds] =
                self.engine.evaluate(&format!("[{parts}]"), &inputs)?.into_tuple()?;
            connections.push(Connection {
                target: target.to()?,
                method: method.to()?,
                flags: entry.field("flags")?,
                binds: binds.into_items()?,
                unbinds: unbinds.to()?,
            });
        }
        Ok(connections)
    }
}
