//! Making playtest files: from what was just played, or by hand with their schema.

use gdpilot_project::{Edit, ResPath};
use plainspoken::{AnyValue, Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::NoArguments;
use crate::codes::*;
use crate::error::{Error, Result};
use crate::game::{Clock, Display};
use crate::host::{Handlers, Session};
use crate::testing::playtest::{self, Playtest, SUFFIX};
use crate::testing::{self, Failure, Step, record};

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let description =
        "Save all that was done to the running game as a playtest, which test replays.";
    vec![
        host.edit("game_record", description, game_record)
            .runs_code()
            .errors(&[GAME_NOT_RUNNING, INVALID_STATE, ALREADY_EXISTS, ASSERTION_FAILED])
            .positional("path")
            .keywords(&["playtest", "test", "save", "replay"])
            .example(
                "Keep the play, with what it must lead to",
                "gdpilot game record playtests/gather.playtest.toml --expect 'Score.points == 1'",
            ),
        Command::new("playtest_schema", "The JSON Schema of a *.playtest.toml file.", |_, args| {
            Ok(schema(args)?)
        })
        .danger(Danger::Safe)
        .prints_document()
        .text(|data| format!("{:#}\n", data["schema"]))
        .keywords(&["test", "format", "steps", "toml"])
        .example("For an editor's completion", "gdpilot playtest schema"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Record {
    /// The file to write, which ends in .playtest.toml.
    path: String,
    game: Option<u64>,
    /// The test's name. Default: the file's.
    name: Option<String>,
    /// Expressions that hold now, and must hold after a replay.
    expect: Option<Vec<String>>,
    /// Also require the very same state. Default: only without `expect`.
    hash: Option<bool>,
    /// Replace a file that exists.
    replace: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Recorded {
    path: ResPath,
    steps: usize,
    frames: u64,
    /// Whether it passed when it was played again.
    passes: bool,
}

fn game_record(session: &mut Session, args: Record) -> Result<Recorded> {
    let (host, caller) = (session.host, session.caller);
    let path = session.project().resolve(&args.path)?;
    if playtest::stem(&path).is_none() {
        return Err(Error::new(INVALID_PATH, format!("{path} does not end in {SUFFIX}.")));
    }
    let expectations = args.expect.unwrap_or_default();
    let (scene, seed, steps, frames, display) = session.play(args.game, |play| {
        if play.game.clock == Clock::Realtime {
            return Err(Error::new(INVALID_STATE, "A game on the wall clock cannot be repeated.")
                .suggest("Start it with clock=stepped, and play again."));
        }
        let (history, frames_to_finish) = play.game.history_begun();
        let mut steps = record::steps(&history, play.game.frame());
        if args.hash.unwrap_or(expectations.is_empty()) {
            steps.push(Step::Hash { hash: play.snapshot()?.hash() });
        }
        for expect in expectations {
            testing::expect(play, &expect)?;
            steps.push(Step::Expect { expect });
        }
        // A drag may be half done, and a test must not end with input on its way.
        steps.extend(record::wait(frames_to_finish));
        if steps.is_empty() {
            return Err(Error::new(INVALID_STATE, "Nothing has been played yet."));
        }
        Ok((play.game.scene.clone(), play.game.seed, steps, play.game.frame(), play.game.display))
    })?;
    let (count, mut playtest) = (steps.len(), Playtest::new(&scene, Some(seed), steps));
    playtest.name = args.name;

    let mut work = session.workspace()?;
    let before = work.read(&path)?;
    if before.is_some() && args.replace != Some(true) {
        return Err(Error::new(ALREADY_EXISTS, format!("{path} exists."))
            .suggest("Choose another path, or set replace."));
    }
    let (launcher, on_display) = (&host.launcher, display != Display::None);
    let failure = record::try_out(launcher, caller, &scene, &mut playtest, on_display);
    work.write(Edit { path: path.clone(), before, after: Some(playtest.to_toml()?) })?;
    if let Some(Failure { message, .. }) = &failure {
        caller.warn("REPLAY_FAILED", format!("It is saved, but fails when replayed: {message}"));
    }
    Ok(Recorded { path, steps: count, frames, passes: failure.is_none() })
}

#[derive(Serialize, JsonSchema)]
struct Schema {
    schema: AnyValue,
}

fn schema(_: NoArguments) -> Result<Schema> {
    // The draft that TOML editors know best.
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    Ok(Schema { schema: AnyValue(generator.into_root_schema_for::<Playtest>().to_value()) })
}
