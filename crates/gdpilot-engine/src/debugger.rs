//! The editor's side of the engine's debugger protocol.
//!
//! Each message is `[name, thread, data]`. A thread that breaks waits for an order, so every break
//! is either kept for the caller or answered at once.

use std::collections::{HashMap, VecDeque};
use std::net::TcpListener;
use std::sync::{Arc, Weak, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::process::poll;
use crate::wire::{MAX_MESSAGE_BYTES, Received, Wire};
use crate::{Error, Frame, Result, Type, Variant, args};

const CONNECT_PATIENCE: Duration = Duration::from_secs(600);

/// How a game is launched to meet its [`Debugger`].
pub struct DebugOptions {
    pub port: u16,
    /// The engine counts the `breakpoint` keyword as an error.
    pub breaks_on_errors: bool,
    /// Each script's path, and a line in it.
    pub breakpoints: Vec<(String, u32)>,
}

/// A thread that waits in a script.
#[derive(Clone, Debug)]
pub struct Break {
    thread: i64,
    /// `Breakpoint`, `Breakpoint Statement`, or an error's message.
    pub reason: String,
    /// Innermost first.
    pub stack: Vec<Frame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    Continue,
    Into,
    Over,
    Out,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Local,
    Member,
    Global,
}

#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub scope: Scope,
    /// `None` for one that is too large for the engine to send.
    pub value: Option<Variant>,
}

pub struct Debugger {
    port: u16,
    state: Arc<Mutex<State>>,
    answers: mpsc::Receiver<Vec<Variant>>,
}

#[derive(Default)]
struct State {
    wire: Option<Wire>,
    lets_pass: bool,
    /// The reason of each thread whose stack has been asked for.
    arriving: HashMap<i64, String>,
    breaks: VecDeque<Break>,
    passed: Option<Break>,
}

impl Debugger {
    pub fn listen() -> Result<Self> {
        let (listener, port) = crate::launch::listen().map_err(Error::io("listen on loopback"))?;
        let (state, (sender, answers)) = (Arc::default(), mpsc::channel());
        let shared = Arc::downgrade(&state);
        thread::spawn(move || serve(listener, &shared, &sender));
        Ok(Self { port, state, answers })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The break that orders and questions go to.
    pub fn current(&self) -> Option<Break> {
        self.state.lock().breaks.front().cloned()
    }

    /// While this is on, breaks are continued at once: a call into the bridge cannot be left midway.
    pub fn let_pass(&self, is_on: bool) {
        self.state.lock().lets_pass = is_on;
    }

    /// The first break that was let pass since this was last asked.
    pub fn take_passed(&self) -> Option<Break> {
        self.state.lock().passed.take()
    }

    pub fn resume(&self, how: Resume) {
        let mut state = self.state.lock();
        if let Some(Break { thread, .. }) = state.breaks.pop_front() {
            state.resume(thread, how);
        }
    }

    /// Only for a game that is at a break.
    pub fn set_breakpoint(&self, file: &str, line: u32, is_on: bool) {
        self.order("breakpoint", args![file, line, is_on]);
    }

    /// Those of one level of the current break's stack.
    pub fn variables(&self, level: u32, deadline: Instant) -> Result<Vec<Variable>> {
        self.order("get_stack_frame_vars", args![level]);
        let [count] = Variant::Array(self.answer(deadline)?).into_tuple()?;
        (0..count.to::<i64>()?).map(|_| variable(self.answer(deadline)?)).collect()
    }

    /// The level must have a `self`: at any other, the engine takes this for an order to go on.
    pub fn evaluate(&self, expression: &str, level: u32, deadline: Instant) -> Result<Variable> {
        self.order("evaluate", args![expression, level]);
        variable(self.answer(deadline)?)
    }

    fn order(&self, name: &str, data: Vec<Variant>) {
        // Answers that came too late for an earlier question.
        self.answers.try_iter().for_each(drop);
        let mut state = self.state.lock();
        if let Some(thread) = state.breaks.front().map(|current| current.thread) {
            state.send(name, thread, data);
        }
    }

    fn answer(&self, deadline: Instant) -> Result<Vec<Variant>> {
        let patience = deadline.saturating_duration_since(Instant::now());
        let silence = |_| Error::Protocol("no answer to the debugger's question".into());
        self.answers.recv_timeout(patience).map_err(silence)
    }
}

fn variable(data: Vec<Variant>) -> Result<Variable> {
    let [name, scope, kind, value] = Variant::Array(data).into_tuple()?;
    let scope = match scope.to::<i64>()? {
        1 => Scope::Member,
        2 => Scope::Global,
        _ => Scope::Local,
    };
    let can_be_null = matches!(Type::from_id(kind.to()?), Some(Type::Nil | Type::Object));
    let value = (value != Variant::Nil || can_be_null).then_some(value);
    Ok(Variable { name: name.to()?, scope, value })
}

/// Reads until the game ends or the debugger is dropped.
fn serve(
    listener: TcpListener,
    shared: &Weak<Mutex<State>>,
    answers: &mpsc::Sender<Vec<Variant>>,
) -> Option<()> {
    let accepted = poll(CONNECT_PATIENCE, || match listener.accept() {
        Err(_) if shared.strong_count() > 0 => None,
        outcome => Some(outcome.ok()),
    });
    let (stream, _) = accepted??;
    drop(listener);
    shared.upgrade()?.lock().wire = Wire::new(stream.try_clone().ok()?, 0).ok();
    let mut wire = Wire::new(stream.try_clone().ok()?, MAX_MESSAGE_BYTES).ok()?;
    loop {
        // The engine holds back each message until the last is acknowledged, which takes 40 ms.
        #[cfg(target_os = "linux")]
        let _ = std::os::linux::net::TcpStreamExt::set_quickack(&stream, true);
        match wire.receive(Instant::now()) {
            Ok(Received::Nothing) => drop(shared.upgrade()?),
            Ok(Received::Message(message)) => {
                // What we cannot read is none of the messages that we wait for.
                let _ = shared.upgrade()?.lock().take(message, answers);
            }
            Ok(Received::Closed) | Err(_) => {
                shared.upgrade()?.lock().breaks.clear();
                return None;
            }
        }
    }
}

impl State {
    fn take(&mut self, message: Vec<Variant>, answers: &mpsc::Sender<Vec<Variant>>) -> Result<()> {
        let [name, thread, data] = Variant::Array(message).into_tuple()?;
        let (thread, data) = (thread.to()?, data.into_items()?);
        match name.as_str().unwrap_or_default() {
            "debug_enter" => {
                let reason = data.get(1).and_then(Variant::as_str).unwrap_or_default();
                self.arriving.insert(thread, reason.to_owned());
                self.send("get_stack_dump", thread, args![]);
            }
            "stack_dump" => {
                let levels = data.get(1..).unwrap_or_default().chunks_exact(3);
                let stack = levels.map(|level| {
                    Variant::Array([2, 0, 1].map(|index| level[index].clone()).into()).to()
                });
                let stack = stack.collect::<Result<_>>().unwrap_or_default();
                let reason = self.arriving.remove(&thread).unwrap_or_default();
                self.arrive(Break { thread, reason, stack });
            }
            "stack_frame_vars" | "stack_frame_var" | "evaluation_return" => {
                let _ = answers.send(data);
            }
            _ => {}
        }
        Ok(())
    }

    fn arrive(&mut self, arrival: Break) {
        let (thread, depth) = (arrival.thread, arrival.stack.iter().position(Frame::is_in_project));
        match depth {
            // A script that does not compile is not running, and its error follows in the log.
            _ if arrival.reason.starts_with("Parser Error") => {
                self.resume(thread, Resume::Continue)
            }
            Some(0) if !self.lets_pass => self.breaks.push_back(arrival),
            Some(0) => {
                self.passed.get_or_insert(arrival);
                self.resume(thread, Resume::Continue);
            }
            // A step has led into the bridge, as one into `print` does.
            Some(_) if arrival.reason == "Breakpoint" => self.resume(thread, Resume::Out),
            _ => self.resume(thread, Resume::Continue),
        }
    }

    fn resume(&mut self, thread: i64, how: Resume) {
        let name = match how {
            Resume::Continue => "continue",
            Resume::Into => "step",
            Resume::Over => "next",
            Resume::Out => "out",
        };
        self.send(name, thread, args![]);
    }

    fn send(&mut self, name: &str, thread: i64, data: Vec<Variant>) {
        if let Some(wire) = &mut self.wire {
            wire.send(args![name, thread, data]);
        }
    }
}
