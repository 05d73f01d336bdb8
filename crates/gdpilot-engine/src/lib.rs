//! Finds, starts and ends Godot, and drives it through a small GDScript bridge.
//!
//! An [`Engine`] is one running editor or game. It offers method calls on remote objects and
//! control over when frames run; what to call is the caller's business.

mod arguments;
mod blender;
mod call;
mod codec;
mod debugger;
mod display;
mod engine;
mod error;
mod export;
mod launch;
mod locate;
mod log;
mod objects;
mod platform;
mod process;
mod resident;
mod script_run;
mod user_data;
mod variant;
mod wire;

pub use blender::{BLENDER_VARIABLE, Blender};
pub use call::{Call, Target};
pub use debugger::{Break, DebugOptions, Debugger, Resume, Scope, Variable};
pub use display::VirtualDisplay;
pub use engine::{Condition, Engine, Handshake, Ran};
pub use error::{Error, Result};
pub use export::{ExportKind, Job, LoggedError};
pub use launch::{GameOptions, LANGUAGE_PORT_VARIABLE, Launch, Role, Screen};
pub use locate::{Godot, Version};
pub use log::{Entry, Frame, Level, Log, Origin};
pub use objects::NodeRow;
pub use platform::{
    Socket, create_private_dir, detach, end_children_with_this_process, write_obstacle,
};
pub use process::{Process, Supervisor};
pub use resident::{Fittings, Resident};
pub use script_run::{ScriptLaunch, ScriptRun};
pub use user_data::{UserData, redirected_data_dir};
pub use variant::{Object, Type, Variant};

/// A fresh random secret, as hexadecimal text.
pub fn secret() -> String {
    hex::encode(random_bytes::<32>())
}

fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system has a random source");
    bytes
}
