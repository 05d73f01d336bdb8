//! One running Godot, as remote objects and a clock.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::wire::{Received, Wire};
use crate::{
    Call, Entry, Error, Log, Object, Process, Result, Target, Variant, Version, VirtualDisplay,
    args,
};

/// Time kept back from a run, so that it stops between frames rather than being killed.
const RUN_MARGIN: Duration = Duration::from_millis(500);
/// A game that prints without end is never caught up with.
const COLLECT_PATIENCE: Duration = Duration::from_millis(200);
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

/// What the bridge says of its engine on connecting.
#[derive(Clone, Copy, Debug)]
pub struct Handshake {
    pub godot_version: Version,
    pub headless: bool,
    /// Whether prints and errors reach [`Engine::log`].
    pub can_log: bool,
}

/// A parsed `Expression` that ends a run once it holds, with the current scene as `self`.
pub struct Condition {
    pub expression: Object,
    pub inputs: Vec<Variant>,
}

#[derive(Clone, Copy, Debug)]
pub struct Ran {
    /// Fewer than asked when the condition held or the deadline was near.
    pub frames: u64,
    pub condition_held: bool,
}

/// In the order in which they must be dropped.
pub(crate) struct Parts {
    /// `None` for an editor that somebody else started.
    pub process: Option<Arc<Process>>,
    pub _display: Option<VirtualDisplay>,
    pub scratch: TempDir,
}

/// Dropping it ends the process and its display, and removes its scratch folder.
///
/// Objects that calls return stay alive until [`Engine::done`]. A call that misses the deadline
/// ends the process, since nothing is known of its state from then on. Of an editor that somebody
/// else started, only the connection is ever ended.
pub struct Engine {
    parts: Parts,
    wire: Wire,
    /// What `poll_run` has seen and left to be read.
    peeked: Option<Received>,
    handshake: Handshake,
    tree: Object,
    pub(crate) primitives: Object,
    log: Log,
    deadline: Instant,
    pub(crate) class_facts: HashMap<String, Variant>,
    pub(crate) class_properties: HashMap<String, HashMap<String, Variant>>,
    pub(crate) bridge_folder: std::path::PathBuf,
}

impl Engine {
    pub(crate) fn new(parts: Parts, wire: Wire, hello: Variant, deadline: Instant) -> Result<Self> {
        let [version, headless, can_log, tree, primitives] = hello.into_tuple()?;
        let part = |name| version.field::<i64>(name).map(|number| number as u32);
        let handshake = Handshake {
            godot_version: Version::new(part("major")?, part("minor")?, part("patch")?),
            headless: headless.to()?,
            can_log: can_log.to()?,
        };
        let (tree, primitives) = (tree.to()?, primitives.to()?);
        Ok(Self {
            bridge_folder: parts.scratch.path().to_owned(),
            parts,
            wire,
            peeked: None,
            handshake,
            tree,
            primitives,
            log: Log::default(),
            deadline,
            class_facts: HashMap::new(),
            class_properties: HashMap::new(),
        })
    }

    /// Waits for the end of the first frame.
    pub fn wait_until_ready(&mut self) -> Result<()> {
        self.reply().map(drop)
    }

    pub fn handshake(&self) -> Handshake {
        self.handshake
    }

    /// The `SceneTree`.
    pub fn tree(&self) -> Object {
        self.tree
    }

    pub fn log(&self) -> &Log {
        &self.log
    }

    pub fn log_mut(&mut self) -> &mut Log {
        &mut self.log
    }

    /// Takes problems that are our own doing, and not the project's, out of the log.
    pub fn forget_problems(&mut self, is_ours: impl Fn(&Entry) -> bool) {
        self.log.forget_problems(is_ours);
    }

    pub fn into_log(self) -> Log {
        self.log
    }

    /// Only for an engine that we started.
    pub fn process(&self) -> &Arc<Process> {
        self.parts.process.as_ref().expect("an attached editor is not ours")
    }

    /// Ask between calls.
    pub fn is_alive(&self) -> bool {
        self.parts.process.as_ref().map_or_else(|| self.wire.is_open(), |p| p.status().is_none())
    }

    /// A private folder that lasts as long as the process.
    pub fn scratch(&self) -> &Path {
        self.parts.scratch.path()
    }

    pub fn set_deadline(&mut self, deadline: Instant) {
        self.deadline = deadline;
    }

    pub fn call(
        &mut self,
        target: impl Into<Target>,
        method: &str,
        arguments: Vec<Variant>,
    ) -> Result<Variant> {
        let [result] = self.call_each([Call::new(target, method, arguments)])?;
        Ok(result)
    }

    /// Makes a fixed number of calls in one round trip.
    pub fn call_each<const N: usize>(&mut self, calls: [Call; N]) -> Result<[Variant; N]> {
        Variant::Array(self.call_all(calls)?).into_tuple()
    }

    /// Makes the calls in order, in one round trip.
    pub fn call_all(&mut self, calls: impl IntoIterator<Item = Call>) -> Result<Vec<Variant>> {
        let mut message = args!["call"];
        let mut methods = Vec::new();
        for Call { target, method, arguments } in calls {
            message.push(args![target, &method, arguments].into());
            methods.push(method);
        }
        if methods.is_empty() {
            return Ok(Vec::new());
        }
        let mark = self.log.last_id();
        self.wire.send(message);
        self.wire.linger();
        let results = self.reply()?;
        if results.len() < methods.len() {
            self.log.forget_problems(|entry| entry.id > mark);
            let cause = "an Array or Dictionary in the result holds itself.".to_owned();
            return Err(Error::Call { method: methods.join(", "), cause });
        }
        match self.log.problems_since(mark).find(|entry| self.is_refusal(entry)) {
            Some(entry) => Err(Error::Call { method: methods.join(", "), cause: entry.message }),
            None => Ok(results),
        }
    }

    /// Makes a call without waiting for it.
    pub fn tell(&mut self, Call { target, method, arguments }: Call) {
        self.wire.send(args!["tell", target, method, arguments]);
    }

    /// A call that never happened yields null, and only the log tells.
    fn is_refusal(&self, entry: &Entry) -> bool {
        let in_bridge = |file| Path::new(file).starts_with(&self.bridge_folder);
        let site = entry.site.as_ref().filter(|_| entry.stack.is_empty());
        site.is_some_and(|site| site.function == "callv" || in_bridge(&site.file))
    }

    /// Runs up to `frames` whole frames, at least one, for no longer than about `slice`.
    pub fn run(&mut self, frames: u64, slice: Duration, until: Option<&Condition>) -> Result<Ran> {
        self.start_run(frames, slice, until);
        self.finish_run()
    }

    /// The first half of [`Engine::run`]. No call can be made until the run is finished.
    pub fn start_run(&mut self, frames: u64, slice: Duration, until: Option<&Condition>) {
        let left = self.deadline.saturating_duration_since(Instant::now() + RUN_MARGIN);
        let budget = slice.min(left).as_millis() as i64;
        let expression = until.map(|condition| condition.expression);
        let inputs = until.map(|condition| condition.inputs.clone()).unwrap_or_default();
        self.wire.send(args!["run", frames as i64, budget, expression, inputs]);
    }

    /// Waits a moment for the run to end, and says whether [`Engine::finish_run`] is due.
    pub fn poll_run(&mut self) -> Result<bool> {
        while Instant::now() < self.deadline {
            match self.wire.receive(Instant::now())? {
                Received::Nothing => return Ok(false),
                Received::Message(mut fields)
                    if matches!(
                        fields.first().and_then(Variant::as_str),
                        Some("print" | "error")
                    ) =>
                {
                    let kind = fields.remove(0);
                    self.record(&kind, fields)?;
                }
                other => {
                    self.peeked = Some(other);
                    break;
                }
            }
        }
        Ok(true)
    }

    pub fn finish_run(&mut self) -> Result<Ran> {
        let [frames, condition_held] = Variant::Array(self.reply()?).into_tuple()?;
        Ok(Ran { frames: frames.to::<i64>()? as u64, condition_held: condition_held.to()? })
    }

    /// Whether another run would risk the deadline.
    pub fn is_out_of_time(&self) -> bool {
        Instant::now() + RUN_MARGIN >= self.deadline
    }

    /// Ends a command: lets go of the objects it was handed, and lets a free clock run on.
    pub fn done(&mut self) {
        self.wire.send(args!["done"]);
    }

    /// Takes in what the engine has logged while nobody was calling it.
    pub fn collect_output(&mut self) {
        let give_up_at = Instant::now() + COLLECT_PATIENCE;
        while let Ok(Received::Message(mut fields)) = self.wire.receive(Instant::now())
            && !fields.is_empty()
        {
            let kind = fields.remove(0);
            if self.record(&kind, fields).is_err() || Instant::now() >= give_up_at {
                return;
            }
        }
    }

    fn record(&mut self, kind: &Variant, fields: Vec<Variant>) -> Result<()> {
        match kind.as_str() {
            Some("print") => self.log.push(Entry::printed(fields.into())?),
            Some("error") => self.log.push(Entry::raised(fields.into())?),
            _ => {}
        }
        Ok(())
    }

    fn reply(&mut self) -> Result<Vec<Variant>> {
        let reply = self.read_until_reply();
        if reply.is_err() {
            self.parts.process.iter().for_each(|process| process.end());
            self.wire.close();
        }
        reply
    }

    fn read_until_reply(&mut self) -> Result<Vec<Variant>> {
        let process = self.parts.process.clone();
        let timeout = || {
            process.as_ref().map_or(Error::Unanswered, |p| Error::Timeout { output: p.output() })
        };
        let mut frames_run = 0;
        loop {
            let received = self.peeked.take().map_or_else(|| self.wire.receive(self.deadline), Ok);
            let mut fields = match received? {
                Received::Message(fields) if !fields.is_empty() => fields,
                Received::Message(_) => return Err(Error::Protocol("an empty message".into())),
                Received::Nothing => return Err(timeout()),
                Received::Closed => {
                    let Some(process) = &process else { return Err(Error::Detached) };
                    let code = process.wait(EXIT_PATIENCE).and_then(|status| status.code());
                    return Err(Error::Exited { code, frames_run, output: process.output() });
                }
            };
            let kind = fields.remove(0);
            match kind.as_str() {
                Some("reply") => return Ok(fields),
                Some("quit") => frames_run = fields.pop().unwrap_or_default().to::<i64>()? as u64,
                _ => self.record(&kind, fields)?,
            }
            // A game that prints without end never lets the read itself time out.
            if Instant::now() >= self.deadline {
                return Err(timeout());
            }
        }
    }
}
