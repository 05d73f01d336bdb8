//! Following a game over several frames, and what it costs.

use gdpilot_engine::{Call, args};
use plainspoken::{Command, Danger, Effect};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::game::{Progress, Which};
use crate::codes::*;
use crate::error::{Error, Result};
use crate::game::{Clock, ContactSheet, Display, Play, Shot, ShotOptions, Stop};
use crate::host::{Handlers, Session};

const MAX_SAMPLES: u64 = 10_000;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let stepping = [
        host.tool(
            "game_sample",
            "Run frames, and note the values of expressions along the way.",
            sample,
        )
        .errors(&[EXECUTE_FAILED])
        .positional("expressions")
        .keywords(&["watch", "trace", "track", "property", "plot"])
        .example("A jump", "gdpilot game sample '$Player.position.y' --frames 60 --every 5"),
        host.tool(
            "game_contact_sheet",
            "Run frames, and picture several of them in one image.",
            sheet,
        )
        .errors(&[HEADLESS_UNSUPPORTED, EMPTY_CONTENT, ALREADY_EXISTS, WRITE_FAILED])
        .positional("save_path")
        .keywords(&["screenshot", "animation", "motion", "video", "filmstrip"])
        .example("Nine frames", "gdpilot game contact-sheet jump.png --count 9 --every 5"),
    ];
    let stepping = stepping.map(|command| {
        command
            .danger(Danger::Mutating)
            .effect(Effect::Updated)
            .runs_code()
            .errors(&[NOT_CLICKABLE])
    });
    let monitors = host
        .tool(
            "runtime_get_monitors",
            "Read the game's performance monitors, its own included.",
            monitors,
        )
        .danger(Danger::Safe)
        .keywords(&["fps", "memory", "orphans", "leak", "profile", "draw calls"])
        .example("All of them", "gdpilot runtime get-monitors");
    let all = stepping.into_iter().chain([monitors]);
    all.map(|command| command.errors(&[GAME_NOT_RUNNING, GAME_PAUSED]).external()).collect()
}

/// Looks now, and then after each stretch of frames, until the game quits.
fn look_along(
    play: &mut Play,
    stretches: impl IntoIterator<Item = u64>,
    mut look: impl FnMut(&mut Play) -> Result<()>,
) -> Result<Vec<u64>> {
    let mut frames = Vec::new();
    for stretch in [0].into_iter().chain(stretches) {
        if play.step(stretch, None)? == Stop::Quit {
            break;
        }
        look(play)?;
        frames.push(play.game.frame());
    }
    Ok(frames)
}

#[derive(Deserialize, JsonSchema)]
struct Sample {
    game: Option<u64>,
    /// Such as $Player.position.
    #[schemars(length(min = 1, max = 50))]
    expressions: Vec<String>,
    /// Default 60.
    frames: Option<u64>,
    /// Frames between samples. Default 1.
    #[schemars(range(min = 1))]
    every: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
struct Sampled {
    /// The frame of each sample. The first is the one that the game was at.
    frames: Vec<u64>,
    /// For each expression, its value at each of those frames, or null where it had none.
    values: Map<String, Value>,
    #[serde(flatten)]
    progress: Progress,
}

fn sample(session: &mut Session, args: Sample) -> Result<Sampled> {
    let (frames, every) = (args.frames.unwrap_or(60), args.every.unwrap_or(1));
    let count = frames.div_ceil(every);
    if count > MAX_SAMPLES {
        let message = format!("That is {count} samples, and {MAX_SAMPLES} is the most.");
        return Err(Error::new(INVALID_PARAMS, message).suggest("Raise `every`."));
    }
    let caller = session.caller;
    session.play(args.game, |play| {
        let parsed = args.expressions.iter().map(|text| play.expression(text));
        let mut series: Vec<_> =
            parsed.map(|it| Ok((it?, Vec::new(), None))).collect::<Result<_>>()?;
        let stretches = (0..count).map(|done| every.min(frames - done * every));
        let frames = look_along(play, stretches, |play| {
            for (expression, values, fault) in &mut series {
                let value = play.value_of(expression)?.map_err(|cause| fault.get_or_insert(cause));
                values.push(play.tree().show_value(&value.unwrap_or_default())?);
            }
            Ok(())
        })?;
        let mut all = Map::new();
        for (text, (_, values, fault)) in args.expressions.iter().zip(series) {
            if let Some(cause) = fault {
                let when = if values.iter().all(Value::is_null) {
                    "never had a"
                } else {
                    "at times had no"
                };
                caller.warn("NO_VALUE", format!("`{text}` {when} value: {cause}."));
            }
            all.insert(text.clone(), values.into());
        }
        Ok(Sampled { frames, values: all, progress: Progress::new(play)? })
    })
}

#[derive(Deserialize, JsonSchema)]
struct Sheet {
    game: Option<u64>,
    /// How many pictures. Default 9.
    #[schemars(range(min = 1, max = 64))]
    count: Option<u32>,
    /// Frames between pictures. Default 10.
    #[schemars(range(min = 1))]
    every: Option<u64>,
    #[serde(flatten)]
    options: ShotOptions,
}

#[derive(Serialize, JsonSchema)]
struct Pictured {
    #[serde(flatten)]
    shot: Shot,
    /// The frame of each picture, row by row.
    frames: Vec<u64>,
    columns: u32,
    #[serde(flatten)]
    progress: Progress,
}

fn sheet(session: &mut Session, args: Sheet) -> Result<Pictured> {
    let (count, every) = (args.count.unwrap_or(9), args.every.unwrap_or(10));
    let delivery = args.options.delivery(session)?;
    let (sheet, frames, progress) = session.play(args.game, |play| {
        let (mut sheet, mut place) = (None, 0);
        let frames = look_along(play, (1..count).map(|_| every), |play| {
            let picture = play.picture()?;
            let sheet = sheet.get_or_insert_with(|| ContactSheet::new(count, picture.dimensions()));
            sheet.put(place, play.game.frame(), picture);
            place += 1;
            Ok(())
        })?;
        Ok((sheet.expect("the first look needs no frame"), frames, Progress::new(play)?))
    })?;
    let shot = delivery.deliver(session, &sheet.picture)?;
    Ok(Pictured { shot, frames, columns: sheet.columns, progress })
}

#[derive(Serialize, JsonSchema)]
struct Monitors {
    frame: u64,
    /// The engine's, by the names of their constants in `Performance`. Of those at zero, only
    /// the counts of objects are listed.
    monitors: Map<String, Value>,
    /// Those that the game has added.
    custom: Map<String, Value>,
    /// Which are missing, since they would mislead, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    left_out: Vec<&'static str>,
}

fn monitors(session: &mut Session, Which { game }: Which) -> Result<Monitors> {
    const TIMES: &str =
        "Times: the engine measures them over seconds of the wall clock. Use clock=realtime.";
    const DRAWING: &str = "Drawing: this game draws nothing. Use display=virtual.";
    session.play(game, |play| {
        let (is_stepped, display) = (play.game.clock == Clock::Stepped, play.game.display);
        if display == Display::Virtual {
            // The counts are those of the frame before the last one drawn.
            play.picture()?;
            play.picture()?;
        }
        let mut unsound = Vec::new();
        unsound.extend(is_stepped.then_some((&["TIME_"][..], TIMES)));
        unsound
            .extend((display == Display::None).then_some((&["RENDER_", "PIPELINE_"][..], DRAWING)));
        let (frame, mut tree) = (play.game.frame(), play.tree());
        let [names, own] = tree.engine.call_each([
            Call::new("ClassDB", "class_get_enum_constants", args!["Performance", "Monitor"]),
            Call::new("Performance", "get_custom_monitor_names", args![]),
        ])?;
        let (mut monitors, mut custom) = (Map::new(), Map::new());
        for name in names.to::<Vec<String>>()? {
            let mut prefixes = unsound.iter().flat_map(|(prefixes, _)| *prefixes);
            if name != "MONITOR_MAX" && !prefixes.any(|prefix| name.starts_with(prefix)) {
                let id = tree.engine.call(
                    "ClassDB",
                    "class_get_integer_constant",
                    args!["Performance", &name],
                )?;
                let value: f64 = tree.engine.call("Performance", "get_monitor", vec![id])?.to()?;
                let shown = if value.fract() == 0.0 { (value as i64).into() } else { value.into() };
                if value != 0.0 || name.starts_with("OBJECT_") {
                    monitors.insert(name.to_lowercase(), shown);
                }
            }
        }
        for name in own.to::<Vec<String>>()? {
            let value = tree.engine.call("Performance", "get_custom_monitor", args![&name])?;
            custom.insert(name, tree.show_value(&value)?);
        }
        Ok(Monitors {
            frame,
            monitors,
            custom,
            left_out: unsound.iter().map(|(_, why)| *why).collect(),
        })
    })
}
