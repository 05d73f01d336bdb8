#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod app;
mod builtin;
mod call;
mod cli;
pub mod codes;
mod command;
mod declare;
mod error;
mod exit;
mod extension;
mod gui;
mod json;
mod mcp;
mod nearest;
mod run;
mod shape;
#[cfg(feature = "testing")]
pub mod testing;

pub use app::{App, Dependency, Setting};
pub use call::Call;
pub use cli::render_text;
pub use command::Command;
pub use declare::{ConfigScope, Danger, Effect, Rule};
pub use error::{Error, Result, Warning};
pub use exit::{Code, Exit};
pub use extension::Scope;
pub use gui::{GuiOperation, HeadlessBehavior, Launch, Launcher, Needs};
pub use json::{AnyValue, Binary, parse_json};
pub use nearest::nearest;
pub use shape::decode;

/// A name or description, fixed at compile time or made at run time.
type Text = std::borrow::Cow<'static, str>;
type Object = serde_json::Map<String, serde_json::Value>;
