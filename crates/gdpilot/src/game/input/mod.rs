//! Input, queued by frame and delivered through the engine's own input path.

mod aim;
mod events;
mod keyboard;
mod pointer;
mod schedule;
mod unseen;

use std::collections::{HashMap, HashSet, VecDeque};

pub(super) use aim::PIXELS_TO_WINDOW;
use aim::{Aim, Point};
pub use events::InputEvent;
use gdpilot_engine::{Call, Object, Variant, args};
use pointer::Pointer;
use schedule::Schedule;

use super::{Act, Game, Moment, Play};
use crate::error::Result;

type Properties = Vec<(&'static str, Variant)>;
/// Where the history has an event: moment, and place in it.
type EventId = (usize, usize);

/// One thing that a device does. `keys` are the modifiers that go with it.
enum Signal {
    /// An event of this class that has no position.
    Plain(&'static str, Properties),
    Move {
        aim: Aim,
        steps_left: u64,
        relative: Option<Point>,
        keys: Properties,
    },
    Button {
        aim: Aim,
        index: i64,
        pressed: bool,
        keys: Properties,
    },
    Touch {
        finger: i64,
        aim: Aim,
        pressed: bool,
    },
    Slide {
        finger: i64,
        aim: Aim,
        steps_left: u64,
    },
    Focus(String),
}

impl Signal {
    fn switch(class: &'static str, properties: &Properties, pressed: bool) -> Self {
        Self::Plain(
            class,
            properties.iter().cloned().chain([("pressed", pressed.into())]).collect(),
        )
    }
}

struct Queued {
    /// It is delivered once the game has run this many frames.
    frame: u64,
    signal: Signal,
    /// The control that it switches, and whether that goes down.
    change: Option<(String, bool)>,
    event: EventId,
    is_first: bool,
}

impl Queued {
    /// Its event, if that has yet to begin.
    fn opens(&self) -> Option<EventId> {
        self.is_first.then_some(self.event)
    }

    fn is_release(&self) -> bool {
        matches!(self.change, Some((_, false)))
    }
}

#[derive(Default)]
pub struct Inputs {
    /// In order.
    queue: VecDeque<Queued>,
    last_change: HashMap<String, u64>,
    /// The controls that are held now.
    down: HashSet<String>,
    pointer: Pointer,
}

impl Inputs {
    pub fn next_frame(&self) -> Option<u64> {
        self.queue.front().map(|queued| queued.frame)
    }
}

/// Takes these events out of the history, with those that follow them in their moments.
fn forget(history: &mut [Moment], events: impl IntoIterator<Item = EventId>) {
    for (moment, place) in events {
        if let Act::Input(events) = &mut history[moment].act {
            events.truncate(place);
        }
    }
}

impl Game {
    /// If more than releases are queued: the first moment in the history that such input is from,
    /// and how many frames must run for all of it to arrive.
    pub fn undelivered_input(&self) -> Option<(usize, u64)> {
        self.awaited(|_| true)
    }

    /// The history without the events that have yet to begin, and how many frames must run for
    /// the others to have only releases left.
    pub fn history_begun(&self) -> (Vec<Moment>, u64) {
        let unbegun: HashSet<_> = self.inputs.queue.iter().filter_map(Queued::opens).collect();
        let under_way = self.awaited(|queued| !unbegun.contains(&queued.event));
        let mut history = self.history.clone();
        forget(&mut history, unbegun);
        (history, under_way.map_or(0, |(_, frames)| frames))
    }

    fn awaited(&self, counts: impl Fn(&Queued) -> bool) -> Option<(usize, u64)> {
        let left = || self.inputs.queue.iter().filter(|q| !q.is_release() && counts(q));
        let moment = left().map(|queued| queued.event.0).min()?;
        Some((moment, left().next_back()?.frame.saturating_sub(self.frame) + 1))
    }

    /// The rest was planned on the failed one having happened. What is held is still let go.
    fn abandon_inputs(&mut self, failed: Option<EventId>) {
        let Inputs { queue, last_change, down, .. } = &mut self.inputs;
        forget(&mut self.history, queue.iter().filter_map(Queued::opens).chain(failed));
        let mut held = down.clone();
        last_change.clear();
        queue.retain(|queued| match &queued.change {
            Some((control, false)) if !queued.is_first && held.remove(control) => {
                last_change.insert(control.clone(), queued.frame);
                true
            }
            _ => false,
        });
    }
}

impl Play<'_> {
    /// Queues all the events or none. Returns how many frames must run for the queue to empty.
    pub fn queue_inputs(&mut self, events: &[InputEvent]) -> Result<u64> {
        let (frame, last_change) = (self.game.frame, self.game.inputs.last_change.clone());
        let mut schedule = Schedule { frame, event: (0, 0), signals: Vec::new(), last_change };
        for (index, event) in events.iter().enumerate() {
            schedule.event = (self.game.history.len(), index);
            self.schedule(event, &mut schedule)
                .map_err(|e| e.at(format!("Event {}", index + 1)))?;
        }
        self.game.remember(Act::Input(events.to_vec()));
        let inputs = &mut self.game.inputs;
        inputs.last_change = schedule.last_change;
        inputs.queue.extend(schedule.signals);
        inputs.queue.make_contiguous().sort_by_key(|queued| queued.frame);
        let last = inputs.queue.back().map_or(0, |last| last.frame.saturating_sub(frame) + 1);
        Ok(last.max(schedule.frame - frame))
    }

    pub(super) fn deliver_due_inputs(&mut self) -> Result<()> {
        let now = self.game.frame;
        while let Some(due) = self.game.inputs.queue.pop_front_if(|queued| queued.frame <= now) {
            if let Some((control, false)) = &due.change {
                self.game.inputs.down.remove(control);
            }
            let opens = due.opens();
            if let Err(error) = self.deliver(due.signal) {
                self.game.abandon_inputs(opens);
                return Err(error.at(format!("Input queued for frame {}", now + 1)));
            }
            if let Some((control, true)) = due.change {
                self.game.inputs.down.insert(control);
            }
        }
        Ok(())
    }

    fn deliver(&mut self, signal: Signal) -> Result<()> {
        match signal {
            Signal::Plain(keyboard::EVENT, own) => {
                self.send(keyboard::EVENT, [self.game.inputs.held_modifiers(), own].concat())
            }
            Signal::Plain(class, properties) => self.send(class, properties),
            Signal::Move { aim, steps_left, relative, keys } => {
                let to = self.locate(&aim, false)?;
                self.move_pointer(to, steps_left, relative, keys)
            }
            Signal::Button { aim, index, pressed, keys } => {
                self.press_button(&aim, index, pressed, keys)
            }
            Signal::Touch { finger, aim, pressed } => self.put_finger(finger, &aim, pressed),
            Signal::Slide { finger, aim, steps_left } => {
                self.slide_finger(finger, &aim, steps_left)
            }
            Signal::Focus(path) => self.focus(&path),
        }
    }

    /// The event waits in the engine's buffer for the next frame, which makes it "just pressed" there.
    fn send(&mut self, class: &str, properties: Properties) -> Result<()> {
        let engine = &mut self.game.engine;
        let [event, was_buffering] = engine.call_each([
            Call::new("ClassDB", "instantiate", args![class]),
            Call::new("Input", "is_using_accumulated_input", args![]),
        ])?;
        let event: Object = event.to()?;
        let setters =
            properties.into_iter().map(|(name, value)| Call::new(event, "set", args![name, value]));
        engine.call_all(setters.chain([
            Call::new("Input", "set_use_accumulated_input", args![true]),
            Call::new("Input", "parse_input_event", args![event]),
            Call::new("Input", "set_use_accumulated_input", args![was_buffering]),
        ]))?;
        Ok(())
    }
}
