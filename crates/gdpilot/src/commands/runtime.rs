//! Looking at a running game.

use plainspoken::{Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::node::{PropertyPath, PropertyValue};
use super::scene::{Extent, Tree};
use crate::codes::{
    ALREADY_EXISTS, EMPTY_CONTENT, GAME_NOT_RUNNING, GAME_PAUSED, HEADLESS_UNSUPPORTED,
    PROPERTY_NOT_FOUND, WRITE_FAILED,
};
use crate::error::Result;
use crate::game::{Shot, ShotOptions};
use crate::host::{Handlers, Session};
use crate::live::tree_text;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let commands = [
        host.tool("runtime_get_tree", "Read the running game's nodes.", get_tree)
            .external()
            .positional("node_path")
            .text(tree_text)
            .example("Every node", "gdpilot runtime get-tree --max-depth -1"),
        host.tool(
            "runtime_get_property",
            "Read a property or script variable in the running game.",
            get_property,
        )
        .errors(&[PROPERTY_NOT_FOUND])
        .external()
        .positional("node_path")
        .positional("property")
        .example("Where the player is", "gdpilot runtime get-property Player position"),
        host.tool("runtime_screenshot", "Picture the running game.", screenshot)
            .errors(&[HEADLESS_UNSUPPORTED, EMPTY_CONTENT, ALREADY_EXISTS, WRITE_FAILED])
            .when_headless(
                "In a game with `display=none`: `HEADLESS_UNSUPPORTED`, never a blank picture.",
            )
            .positional("save_path")
            .keywords(&["capture", "image", "see", "look"])
            .example("Save a picture", "gdpilot runtime screenshot shot.png"),
    ];
    commands
        .map(|command| {
            command.danger(Danger::Safe).errors(&[GAME_NOT_RUNNING, GAME_PAUSED]).listed()
        })
        .into()
}

/// A tool's arguments, and the game that they are for.
#[derive(Deserialize, JsonSchema)]
pub struct InGame<A> {
    pub game: Option<u64>,
    #[serde(flatten)]
    pub args: A,
}

fn get_tree(session: &mut Session, InGame { game, args }: InGame<Extent>) -> Result<Tree> {
    session.play(game, |play| args.read(&mut play.tree()))
}

fn get_property(
    session: &mut Session,
    InGame { game, args }: InGame<PropertyPath>,
) -> Result<PropertyValue> {
    session.play(game, |play| args.read(&mut play.tree()))
}

#[derive(Serialize, JsonSchema)]
struct Screenshot {
    #[serde(flatten)]
    shot: Shot,
    frame: u64,
}

fn screenshot(
    session: &mut Session,
    InGame { game, args }: InGame<ShotOptions>,
) -> Result<Screenshot> {
    let delivery = args.delivery(session)?;
    let (picture, frame) = session.play(game, |play| Ok((play.picture()?, play.game.frame())))?;
    Ok(Screenshot { shot: delivery.deliver(session, &picture)?, frame })
}
