//! Turning what was done to a game into a playtest.

use gdpilot_project::ResPath;
use plainspoken::AnyValue;
use serde_json::json;

use super::outcome::{Failure, Kind};
use super::player::{Case, Stage};
use super::playtest::Playtest;
use super::step::Step;
use crate::game::{Act, InputEvent, Moment};
use crate::host::{Caller, Launcher};

/// Steps that repeat the history frame for frame, and then run on to the frame `end`.
pub fn steps(history: &[Moment], end: u64) -> Vec<Step> {
    let (mut steps, mut frame) = (Vec::new(), 0);
    for (index, moment) in history.iter().enumerate() {
        // All of these events were dropped, when one could not be delivered.
        if matches!(&moment.act, Act::Input(input) if input.is_empty()) {
            continue;
        }
        steps.extend(wait(moment.frame - frame));
        let room = history.get(index + 1).map_or(end, |next| next.frame) - moment.frame;
        let step = match moment.act.clone() {
            Act::Input(input) => gesture(&input, room).unwrap_or(Step::Input { input }),
            Act::Set { node_path, property, value } => Step::Set {
                set: format!("{node_path}:{property}"),
                to: (!value.is_null()).then_some(AnyValue(value)),
            },
            Act::Code { code, scope_path } => Step::Run { run: code, on: scope_path },
        };
        frame = moment.frame + step.gesture().map_or(moment.frames_run, |(_, frames)| frames);
        steps.push(step);
    }
    steps.extend(wait(end - frame));
    steps
}

/// Plays a new playtest, and returns how it fails. One that was played `on_display`, and passes
/// only there, is made to ask for one.
pub fn try_out(
    launcher: &Launcher,
    caller: &Caller,
    scene: &ResPath,
    playtest: &mut Playtest,
    on_display: bool,
) -> Option<Failure> {
    let (name, scene, source) = (String::new(), scene.clone(), None);
    let case = Case { kind: Kind::Playtest, name, scene, playtest: playtest.clone(), source };
    let caller = &caller.branch(super::time_for_tests(caller));
    let replay =
        |on_display| Stage { launcher, caller, update: false, on_display }.replay(&case, None);
    let failure = replay(false).failure?;
    playtest.display = on_display && replay(true).failure.is_none();
    (!playtest.display).then_some(failure)
}

pub fn wait(frames: u64) -> Option<Step> {
    (frames > 0).then(|| Step::Wait { wait: frames.try_into().unwrap_or(u32::MAX) })
}

/// The short spelling of this input, if one means just the same and runs no more than `room` frames.
fn gesture(input: &[InputEvent], room: u64) -> Option<Step> {
    let [event] = input else { return None };
    let mut event = serde_json::to_value(event).ok()?;
    if event["event_data"]["pressed"] == true {
        event["event_data"].as_object_mut()?.remove("pressed");
    }
    let (data, frames) = (&event["event_data"], &event["hold_frames"]);
    let guesses = [
        json!({ "press": data["action"] }),
        json!({ "release": data["action"] }),
        json!({ "tap": data["action"] }),
        json!({ "hold": data["action"], "frames": frames }),
        json!({ "key": data["keycode"] }),
        json!({ "key": data["keycode"], "frames": frames }),
        json!({ "click": data["node_path"] }),
        json!({ "click": data["position"] }),
        json!({ "click_text": data["text"] }),
        json!({ "type": data["text"], "into": data["node_path"] }),
    ];
    let mut steps = guesses.iter().filter_map(|guess| Step::read(guess.as_object()?.clone()).ok());
    steps.find(|step| step.gesture().is_some_and(|(same, frames)| same == event && frames <= room))
}
