//! The built-ins that run other commands: `call`, `exec` and `mcp`.

use std::sync::Arc;

use serde_json::{Value, json};

use super::wait::interruption;
use super::{Cli, input};
use crate::builtin::{self, CallArgs, ExecArgs, McpArgs};
use crate::run::{Format, Reply, admit};
use crate::shape::decode;
use crate::{Command, Error, Exit, Result, codes, mcp, parse_json};

impl Cli {
    pub(super) fn dispatch(&self, command: &Arc<Command>, args: Value) -> Result<Exit> {
        match command.name() {
            builtin::CALL => self.call(decode(&args)?),
            builtin::EXEC => self.exec(decode(&args)?),
            _ if self.session.served => {
                mcp::serve(&self.session, command, decode::<McpArgs>(&args)?)
            }
            _ => Ok(self.console.reply(self.invoke(command, args, Vec::new()))),
        }
    }

    fn call(&self, CallArgs { tool, json }: CallArgs) -> Result<Exit> {
        self.session.find_tool(&tool, &Default::default())?;
        let json = match (json, input::payload(&self.session)?) {
            (Some(_), Some(_)) => return Err(Error::invalid("json", "Give the JSON only once.")),
            (Some(dash), None) if dash == "-" => Some(input::read(&self.session, "json", "-")?),
            (given, payload) => given.or(payload),
        };
        let (command, args) = builtin::resolve(&self.session, &tool, json.into())?;
        Ok(self.console.reply(self.invoke(&command, args, Vec::new())))
    }

    fn exec(&self, ExecArgs { ignore_errors }: ExecArgs) -> Result<Exit> {
        if self.session.options.idempotency_key.is_some() {
            let message = "One key cannot cover many calls; give each line an idempotency_key.";
            return Err(Error::invalid("idempotency_key", message));
        }
        let plan = match input::payload(&self.session)? {
            Some(plan) => plan,
            None => input::read(&self.session, "input_file", "-")?,
        };
        let plan = plan.trim_start_matches('\u{feff}');
        let says_nothing = |line: &str| line.is_empty() || line.starts_with("//");
        let lines = (1..).zip(plan.lines()).filter(|(_, line)| !says_nothing(line.trim()));
        if lines.clone().next().is_none() {
            // Whatever was to write the plan has most likely failed.
            return Err(Error::invalid("input_file", "The plan has no requests."));
        }
        let mut console = self.console;
        if console.prints_json() {
            console.format = Format::Jsonl;
        }
        let (mut any_request, mut any_failure) = (false, false);
        for (number, line) in lines {
            let request = parse_request(line);
            any_request |= request.is_ok();
            let mut reply = match request {
                Ok((name, args)) => self.exec_one(&name, args),
                Err(error) => self.direct(None, Err(error.prefixed(format!("Line {number}")))),
            };
            reply.meta.insert("_line".into(), json!(number));
            let failed = console.reply(reply) != Exit::Success;
            if let Some(cancelled) = interruption() {
                return Ok(cancelled.exit());
            }
            any_failure |= failed;
            if failed && !ignore_errors {
                break;
            }
        }
        Ok(match (any_failure, any_request) {
            (false, _) => Exit::Success,
            (true, true) => Exit::GeneralError,
            (true, false) => Exit::ArgError,
        })
    }

    fn exec_one(&self, name: &str, args: Value) -> Reply {
        let mut reply = match builtin::resolve(&self.session, name, args) {
            Ok((command, args)) => self.invoke(&command, args, Vec::new()),
            Err(error) => self.direct(None, Err(error)),
        };
        reply.meta.insert("_cmd".into(), name.into());
        reply
    }
}

/// Splits `{"_cmd": NAME, "_opts": {FLAG: VALUE}, ARGUMENT: VALUE}` into a name and arguments.
fn parse_request(line: &str) -> Result<(String, Value)> {
    let malformed = |message: &str| {
        Error::new(codes::DISPATCH_PARSE_ERROR, message)
            .suggest(r#"Write one object on each line, as in {"_cmd": "manifest"}."#)
    };
    let request = parse_json(line).and_then(admit::object);
    let mut args = request.map_err(|error| malformed(error.message()))?;
    let Some(Value::String(name)) = args.shift_remove("_cmd") else {
        return Err(malformed("The line has no `_cmd` that names a command."));
    };
    match args.shift_remove("_opts") {
        None => {}
        Some(Value::Object(flags)) => {
            args.extend(flags.into_iter().map(|(flag, value)| (flag.replace('-', "_"), value)));
        }
        Some(_) => return Err(malformed("`_opts` must be an object.")),
    }
    Ok((name, args.into()))
}
