//! The command line: from the process's arguments to what it prints and how it exits.

mod config;
mod console;
mod dispatch;
pub(crate) mod flags;
mod input;
mod parse;
#[cfg(windows)]
mod streams;
mod text;
pub(crate) mod tree;
mod wait;

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use config::Config;
use console::Console;
use flags::Target;
pub(crate) use flags::flag_name;
use parse::Line;
pub(crate) use parse::children;
pub use text::render_text;
use wait::{Task, interruption};

use crate::builtin::{self, manifest};
use crate::error::Fault;
use crate::run::{GRACE, Invocation, Options, Reply, Session, admit, audit, registration};
use crate::{App, Command, Error, Exit, Result};

/// One run of the program.
struct Cli {
    session: Arc<Session>,
    console: Console,
    started: Instant,
}

pub(crate) fn main(app: App) -> Exit {
    let started = Instant::now();
    #[cfg(windows)]
    streams::withhold_from_children();
    let (app, mut line) = parse_with_extensions(app);
    let config = Config::resolve(&app, &mut line);
    let options = config.options().unwrap_or_else(|error| {
        line.fatal = Some(error);
        Options::default()
    });
    line.fatal = registration::check(&app).err().or(line.fatal);

    let command = line.command.as_deref();
    let running = command.filter(|_| !options.help && !options.asks_for_facts());
    let served = running.is_some_and(|c| c.is_builtin(builtin::MCP)) && !options.validate_only;
    let is_document = running.is_some_and(|c| c.is_document(&line.values(Target::Argument).into()));
    let console = Console::new(&options, is_document);
    let session = Arc::new(Session::new(app, options, &config.settings, served, &mut line.faults));
    let cli = Cli { session, console, started };

    cli.answer(&mut line, config).unwrap_or_else(|error| {
        let reply = cli.direct(line.command.as_deref(), Err(error));
        if !served {
            return console.reply(reply);
        }
        // Stdout belongs to the protocol.
        let exit = reply.exit();
        console.note(&format!("{}\n", reply.into_envelope()));
        exit
    })
}

/// Extensions are only looked for when the line names none of the program's own commands.
fn parse_with_extensions(app: App) -> (App, Line) {
    let parse = |app: &App| Line::parse(app, std::env::args_os().skip(1));
    let mut line = parse(&app);
    let is_own = |command: &Arc<Command>| !command.declared.builtin || command.is_dispatcher();
    if app.finder.is_none() || line.command.as_ref().is_some_and(is_own) {
        return (app, line);
    }
    let config = Config::resolve(&app, &mut line);
    let session = Session::new(
        app,
        config.options().unwrap_or_default(),
        &config.settings,
        false,
        &mut Vec::new(),
    );
    let (extensions, refused) = session.extensions(&Default::default());
    let mut app = session.app;
    app.commands.extend(extensions);
    let mut line = parse(&app);
    line.fatal = line.fatal.map(|error| error.with_refusals(&refused));
    (app, line)
}

impl Cli {
    fn answer(&self, line: &mut Line, config: Config) -> Result<Exit> {
        if let Some(error) = line.fatal.take() {
            return Err(error);
        }
        let (app, options) = (&self.session.app, &self.session.options);
        let print = |data| Ok(self.console.reply(self.direct(line.command.as_deref(), Ok(data))));
        if options.help {
            return self.help(line);
        }
        if !line.faults.is_empty() && (options.asks_for_facts() || line.command.is_none()) {
            return Err(Error::from_faults(line.faults.clone()));
        }
        match &line.command {
            _ if options.version && !self.console.prints_json() => {
                Ok(self.console.print(&format!("{} {}\n", app.name, app.version)))
            }
            _ if options.version => print(json!({ "name": app.name, "version": app.version })),
            _ if options.show_config => print(config.describe(&self.session)),
            Some(command) if options.schema => {
                Ok(self.console.json(&manifest::schema(app, command)?))
            }
            Some(command) if options.output_schema => print(manifest::output_schema(command)),
            None if options.schema => Ok(self.console.json(&manifest::build(&self.session)?)),
            None => self.help(line),
            Some(command) => self.run(&Arc::clone(command), line),
        }
    }

    fn help(&self, line: &Line) -> Result<Exit> {
        let (console, app) = (self.console, &self.session.app);
        if !console.prints_json() {
            return Ok(console.print(&tree::help(
                &self.session,
                &line.path,
                console.styles_stdout(),
            )?));
        }
        console.note(&tree::help(&self.session, &line.path, false)?);
        let mut reply = self.direct(line.command.as_deref(), Ok(Value::Null));
        let schema_ref = match &line.command {
            Some(command) => format!("{} {} --schema", app.name, command.path),
            None => format!("{} --schema", app.name),
        };
        reply.meta.insert("help".into(), true.into());
        reply.meta.insert("schema_ref".into(), schema_ref.into());
        Ok(console.reply(reply))
    }

    fn run(&self, command: &Arc<Command>, line: &mut Line) -> Result<Exit> {
        if command.is_dispatcher() {
            let args = line.values(Target::Argument);
            let args = admit::check_arguments(command, args, std::mem::take(&mut line.faults))?;
            return self.dispatch(command, args);
        }
        let args = input::arguments(&self.session, line)?;
        let faults = std::mem::take(&mut line.faults);
        let (command, args) = builtin::unwrap(&self.session, Arc::clone(command), args.into())?;
        Ok(self.console.reply(self.invoke(&command, args, faults)))
    }

    fn invoke(&self, command: &Arc<Command>, args: Value, faults: Vec<Fault>) -> Reply {
        let mut invocation = match admit::admit(&self.session, command, args, faults) {
            Ok(invocation) => invocation,
            Err(refusal) => return Reply::refusal(&self.session, command, Instant::now(), refusal),
        };
        if self.session.options.debug {
            let args = audit::redacted(&invocation.args);
            self.console.note(&format!("debug: {} {args}\n", command.name));
        }
        invocation.call.progress = self.console.progress();
        let console = self.console;
        invocation.call.emit = Some(Box::new(move |reply| _ = console.reply(reply)));
        let invocation = Arc::new(invocation);
        invocation.conclude(self.supervise(&invocation))
    }

    /// Runs the handler on its own thread, so that a deadline or a signal gets an answer even when
    /// the handler is stuck.
    fn supervise(&self, invocation: &Arc<Invocation>) -> Result<Value> {
        let call = &invocation.call;
        let running = Arc::clone(invocation);
        let task = Task::start(move || running.execute());
        let interval = self.session.options.heartbeat_ms.filter(|ms| *ms > 0);
        let interval = interval.filter(|_| self.console.prints_json()).map(Duration::from_millis);
        let mut last_beat = Instant::now();
        let beat = || {
            if interval.is_some_and(|interval| last_beat.elapsed() >= interval) {
                last_beat = Instant::now();
                let elapsed = call.started.elapsed().as_millis() as u64;
                let line = json!({ "status": "running", "heartbeat": true, "elapsed_ms": elapsed });
                self.console.print(&format!("{line}\n"));
            }
        };
        let outcome = task.finish(invocation.patience(), beat).or_else(|| {
            call.cancel();
            interruption().and_then(|_| task.finish_within(GRACE))
        });
        match (outcome, interruption()) {
            // The work got done after all, and saying otherwise would mislead.
            (Some(Ok(data)), _) => Ok(data),
            (_, Some(cancelled)) => Err(cancelled),
            (Some(Err(error)), None) => Err(error),
            (None, None) => Err(call.timed_out()),
        }
    }

    fn direct(&self, command: Option<&Command>, outcome: Result<Value>) -> Reply {
        Reply::direct(&self.session, command, self.started, outcome)
    }
}

/// Checks that each example is a command line that would be accepted.
pub(crate) fn verify_examples(app: &App, command: &Command) -> Result<()> {
    for example in &command.declared.examples {
        let fail = |reason: &str| {
            let reason = reason.trim_end_matches('.');
            command.misdeclared(&format!("the example `{}` is refused: {reason}", example.command))
        };
        let words =
            shlex::split(&example.command).ok_or_else(|| fail("its quotes do not match"))?;
        let start = words.iter().position(|word| *word == app.name);
        let start = start.ok_or_else(|| fail("it does not run this program"))?;
        let words =
            words[start + 1..].iter().take_while(|word| !["|", ">", "<", "&&"].contains(&&***word));
        let line = Line::parse(app, words);
        if let Some(error) = &line.fatal {
            return Err(fail(error.message()));
        }
        let called = line.command.as_ref().ok_or_else(|| fail("it names no command"))?;
        let options = line.values(Target::Option);
        if !options.contains_key("raw_payload") && !options.contains_key("input_file")
            || called.declared.builtin
        {
            let mut args = line.values(Target::Argument);
            args.extend(line.values(Target::File));
            admit::check_arguments(called, args, line.faults.clone())
                .map_err(|e| fail(e.message()))?;
        }
    }
    Ok(())
}
