//! Every tool succeeds against the real engine, and refuses a bad input without changing a byte.
//!
//! One project is built up, played and taken apart by the calls in `cases`, which [`table`]
//! explains. A tool that is missing there fails the test, and so does a write that no fresh engine
//! confirms.

mod table;

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};
use table::{Case, Refusal, fits};
use walkdir::{DirEntry, WalkDir};

use crate::support::Sandbox;

/// They have a dry run, but what they change is a process and not a file.
const WRITE_NO_FILE: [&str; 3] = ["game_stop", "scene_close", "stop"];
/// They need a display or export templates.
const SUCCEED_ELSEWHERE: [&str; 3] = ["editor_open", "editor_screenshot", "export"];
/// No input that fits their schemas is wrong.
const REFUSE_BY_SCHEMA: [&str; 4] =
    ["discover_tools", "docs_open", "playtest_schema", "project_get_settings"];

/// Each tool's input properties, by its name.
fn registry(project: &Sandbox) -> BTreeMap<String, Value> {
    // Outside a project, no editor is warmed.
    let tools = project.program.cwd(project.dir.path()).mcp(&["--tools", "all"]).tools();
    let entry = |tool: &Value| {
        (tool["name"].as_str().unwrap().to_owned(), tool["inputSchema"]["properties"].clone())
    };
    tools.as_array().unwrap().iter().map(entry).collect()
}

#[test]
fn each_has_a_confirmed_success_and_a_refusal_in_the_table() {
    let (registry, stages) = (registry(&Sandbox::new(&[])), table::stages());
    assert!(registry.len() > 114);
    let lacks = registry.iter().filter_map(|(tool, inputs)| {
        let cases = Vec::from_iter(stages.iter().flatten().filter(|case| case.tool == *tool));
        Some(format!("{tool} lacks {}", what_is_lacking(tool, inputs, &cases)?))
    });
    assert_eq!(Vec::from_iter(lacks), [""; 0]);
}

fn what_is_lacking(tool: &str, inputs: &Value, cases: &[&Case]) -> Option<&'static str> {
    let is_free_text = |(name, input): (&String, &Value)| {
        name != "project" && input["type"] == "string" && input.get("enum").is_none()
    };
    // A wrong project will do only where the schema leaves nothing else to get wrong.
    let takes_text = inputs.as_object().unwrap().iter().any(is_free_text);
    let is_telling = |refusal: &Refusal| refusal.code != "NO_PROJECT" || !takes_text;
    let says_something = |reply: &Value| reply.as_object().is_some_and(|fields| !fields.is_empty());
    let writes = inputs.get("dry_run").is_some() && !WRITE_NO_FILE.contains(&tool);
    let is_confirmed = |case: &&Case| match case.succeeds_elsewhere {
        true => SUCCEED_ELSEWHERE.contains(&tool),
        false => !case.facts.is_empty() || !writes && case.reply.iter().any(says_something),
    };
    if !cases.iter().flat_map(|case| &case.refusals).any(is_telling) {
        return Some("a refusal");
    }
    (!cases.iter().any(is_confirmed)).then_some(if writes { "a `disk` line" } else { "a reply" })
}

#[test]
fn the_table_holds_against_the_engine() {
    let mut project = Sandbox::new(&[]);
    fs::remove_file(project.root.join("project.godot")).unwrap();
    project.program = project.program.env("XDG_DATA_HOME", project.dir.path());
    let (registry, stages) = (registry(&project), table::stages());
    let mut walk = Walk { project, faults: Vec::new() };
    let mut done: &[Case] = &[];
    for stage in &stages {
        walk.look_at_the_disk(done, stage);
        for case in stage {
            case.refusals.iter().for_each(|refusal| walk.refuse(&case.tool, refusal));
            if registry[&case.tool].get("dry_run").is_some() {
                walk.preview(case);
            }
            if !case.succeeds_elsewhere {
                walk.succeed(case);
            }
        }
        done = stage;
    }
    walk.look_at_the_disk(done, &[]);
    assert!(walk.faults.is_empty(), "{}", walk.faults.join("\n"));
}

/// It goes on past a fault, so that one run shows them all.
struct Walk {
    project: Sandbox,
    faults: Vec<String>,
}

impl Walk {
    fn refuse(&mut self, tool: &str, Refusal { code, args }: &Refusal) {
        let (reply, changed) = self.call(tool, args);
        let has_code = code.split('|').any(|code| reply["error"]["code"] == code);
        let is_by_schema = reply["error"].get("errors").is_some();
        if !has_code || is_by_schema != REFUSE_BY_SCHEMA.contains(&tool) || !changed.is_empty() {
            self.fault(tool, &format!("should refuse {args} with {code}"), &reply, &changed);
        }
    }

    fn preview(&mut self, case: &Case) {
        let (reply, changed) = self.call(&case.tool, &case.with(json!({ "dry_run": true })));
        if reply["ok"] != true || !changed.is_empty() {
            self.fault(&case.tool, "should only preview", &reply, &changed);
        }
    }

    fn succeed(&mut self, case: &Case) {
        let (reply, changed) = self.call(&case.tool, &case.args);
        if reply["ok"] != true || !case.reply.iter().all(|pattern| fits(&reply["data"], pattern)) {
            self.fault(
                &case.tool,
                &format!("should reply {}", json!(case.reply)),
                &reply,
                &changed,
            );
        } else if changed.is_empty() != case.facts.is_empty() {
            self.fault(
                &case.tool,
                "needs a `disk` line if, and only if, it writes",
                &reply,
                &changed,
            );
        }
    }

    /// One engine confirms the stage that is done, and that the next one has something to do.
    fn look_at_the_disk(&mut self, done: &[Case], next: &[Case]) {
        let [done, next] =
            [done, next].map(|cases| Vec::from_iter(cases.iter().flat_map(|case| &case.facts)));
        let witness = self.project.dir.path().join("witness.gd");
        fs::write(&witness, include_str!("witness.gd")).unwrap();
        let verdicts = self.project.fresh_engine(&format!(
            "var witness = load({}).new()\nreturn [witness.judge({}, false), witness.judge({}, true)]",
            json!(witness),
            json!(done),
            json!(next),
        ));
        for (at, fact) in done.iter().enumerate() {
            self.faults.extend((verdicts[0][at] != true).then(|| format!("not so: {fact}")));
        }
        for (at, fact) in next.iter().enumerate() {
            self.faults.extend((verdicts[1][at] != false).then(|| format!("so already: {fact}")));
        }
    }

    /// The envelope, and the files that the call changed.
    fn call(&mut self, tool: &str, args: &Value) -> (Value, Vec<String>) {
        let before = self.files();
        let reply = self.project.call(tool, args.clone());
        let after = self.files();
        let changed = before.keys().filter(|path| before.get(*path) != after.get(*path));
        // The engine gives a script its uid by itself, whenever it first sees it.
        let new =
            after.keys().filter(|path| !before.contains_key(*path) && !path.ends_with(".uid"));
        (reply, changed.chain(new).cloned().collect())
    }

    /// The project's files and folders, and the player's saved games.
    fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let is_cache =
            |entry: &DirEntry| [".godot", "state"].iter().any(|name| entry.file_name() == *name);
        let entries = WalkDir::new(self.project.dir.path()).into_iter();
        let entries = entries.filter_entry(|entry| !is_cache(entry)).flatten();
        let watched = entries.map(|entry| entry.into_path()).filter(|path| {
            path.starts_with(&self.project.root) || path.extension() == Some("sav".as_ref())
        });
        watched
            .map(|path| (path.display().to_string(), fs::read(path).unwrap_or_default()))
            .collect()
    }

    fn fault(&mut self, tool: &str, what: &str, reply: &Value, changed: &[String]) {
        let outcome = &reply[if reply["ok"] == true { "data" } else { "error" }];
        self.faults.push(format!("{tool} {what}\n  it gave {outcome}\n  and changed {changed:?}"));
    }
}
