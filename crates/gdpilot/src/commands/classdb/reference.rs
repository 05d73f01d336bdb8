//! The engine's class reference, taken once from each installed engine and then kept on disk.
//!
//! Only the editor's help has all of it: prose, defaults, theme items and GDScript's own functions.
//! So an editor with no project is asked for what it has cached for that help.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gdpilot_engine::{Godot, ScriptLaunch};
use gdpilot_project::{ClassDoc, Member, MemberKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::prose;
use crate::codes::{ENGINE_EXITED, FAILED};
use crate::error::{Error, Result};
use crate::host::{Caller, Launcher};

const FORMAT_VERSION: u32 = 1;
const INDEX: &str = "all-classes";
const SECTIONS: [(&str, MemberKind); 8] = [
    ("properties", MemberKind::Properties),
    ("methods", MemberKind::Methods),
    ("signals", MemberKind::Signals),
    ("constants", MemberKind::Constants),
    ("theme_properties", MemberKind::ThemeItems),
    ("constructors", MemberKind::Constructors),
    ("operators", MemberKind::Operators),
    ("annotations", MemberKind::Annotations),
];

/// What a search needs to know of a class.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Summary {
    pub name: String,
    pub parent: Option<String>,
    pub instantiable: bool,
    pub brief: String,
    pub deprecated: Option<String>,
    /// The manual's search terms for it.
    pub keywords: String,
    /// Its own members' names, between spaces.
    pub members: String,
}

pub struct Reference(PathBuf);

impl Reference {
    pub fn of(launcher: &Launcher, caller: &Caller) -> Result<Self> {
        let godot = launcher.godot(caller)?;
        let shelf = launcher.state.class_references();
        let folder = shelf.join(format!("{FORMAT_VERSION}-{}", identity(&godot)));
        if !folder.exists() {
            caller.progress("Reading the engine's class reference, once");
            let staging = fs::create_dir_all(&shelf).and_then(|()| tempfile::tempdir_in(&shelf));
            let staging = staging.map_err(Error::io("make a folder for the class reference"))?;
            store(help(launcher, &godot, caller)?, staging.path())?;
            // Another project's host may have been quicker.
            let moved = fs::rename(staging.path(), &folder)
                .or_else(|cause| folder.metadata().map(drop).or(Err(cause)));
            moved.map_err(Error::io("keep the class reference"))?;
        }
        Ok(Self(folder))
    }

    pub fn summaries(&self) -> Result<Vec<Summary>> {
        self.read(INDEX)
    }

    pub fn class(&self, summary: &Summary) -> Result<ClassDoc> {
        self.read(&summary.name)
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let bytes = fs::read(file(&self.0, name)).ok();
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).ok_or_else(|| {
            let _ = fs::remove_dir_all(&self.0);
            let message = "The cached class reference was damaged, and has been removed.";
            let error = Error::new(FAILED, message).suggest("Repeat the call.");
            Error(error.0.retry_after(std::time::Duration::ZERO))
        })
    }
}

fn file(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.json"))
}

/// Two builds of one version may have different modules.
fn identity(godot: &Godot) -> String {
    let file = godot.path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    let digest = blake3::hash(format!("{:?} {file:?}", godot.path).as_bytes());
    format!("{}-{}", godot.build, &digest.to_hex()[..12])
}

/// The help's classes, and the names of the abstract ones.
type Help = (Vec<Value>, HashSet<String>);

/// With an empty project and an empty cache, so that nothing of a user's gets into it.
fn help(launcher: &Launcher, godot: &Godot, caller: &Caller) -> Result<Help> {
    let scratch = tempfile::tempdir_in(launcher.state.scratch());
    let scratch = scratch.map_err(Error::io("make a scratch folder"))?;
    let [project, cache] = ["project", "cache"].map(|name| scratch.path().join(name));
    fs::create_dir(&project)
        .and_then(|()| fs::write(project.join("project.godot"), "config_version=5\n"))
        .and_then(|()| fs::write(project.join("dump.gd"), include_str!("dump_help.gd")))
        .map_err(Error::io("make an empty project"))?;
    let launch = ScriptLaunch { godot, project: &project, scratch, cache: &cache, window: None };
    let options = "--editor --language en --lsp-port 0 --dap-port 0".split(' ').map(Into::into);
    let run = launch.start(&launcher.supervisor, "res://dump.gd", &Vec::from_iter(options))?;
    loop {
        caller.ensure_waiting()?;
        let has_ended = run.process.wait(Duration::from_millis(10)).is_some();
        match fs::read(project.join("help.json")) {
            Ok(json) => return Ok(serde_json::from_slice(&json)?),
            Err(_) if has_ended => {
                let message = "The engine ended before it had told its class reference.";
                return Err(Error::new(ENGINE_EXITED, message).detail(run.log()));
            }
            Err(_) => {}
        }
    }
}

fn store((classes, abstract_classes): Help, folder: &Path) -> Result<()> {
    let write = |name: &str, json: Vec<u8>| {
        fs::write(file(folder, name), json).map_err(Error::io("keep the class reference"))
    };
    let mut summaries = Vec::new();
    for class in &classes {
        let (name, doc) = (class["name"].as_str().unwrap_or_default(), class_doc(class));
        let members: Vec<_> = doc.members.iter().map(|(_, member)| member.name.as_str()).collect();
        summaries.push(Summary {
            name: name.to_owned(),
            parent: text(&class["inherits"]).filter(|_| !name.starts_with('@')),
            instantiable: !abstract_classes.contains(name) && !name.starts_with('@'),
            brief: prose::markdown(&text(&class["brief_description"]).unwrap_or_default()),
            deprecated: deprecation(class).map(|advice| prose::markdown(&advice)),
            keywords: text(&class["keywords"]).unwrap_or_default(),
            members: members.join(" "),
        });
        write(name, serde_json::to_vec(&doc)?)?;
    }
    summaries.sort_by(|a, b| a.name.cmp(&b.name));
    write(INDEX, serde_json::to_vec(&summaries)?)
}

fn class_doc(class: &Value) -> ClassDoc {
    let parts = [&class["brief_description"], &class["description"]].map(text);
    let sections = SECTIONS
        .iter()
        .flat_map(|(key, kind)| list(&class[key]).map(|entry| (*kind, member(*kind, entry))));
    ClassDoc {
        description: parts.into_iter().flatten().collect::<Vec<_>>().join("\n"),
        members: sections.collect(),
    }
}

fn member(kind: MemberKind, entry: &Value) -> Member {
    let either = |keys: [&str; 2]| keys.into_iter().find_map(|key| text(&entry[key]));
    let has_arguments =
        !matches!(kind, MemberKind::Properties | MemberKind::Constants | MemberKind::ThemeItems);
    let flags = either(["qualifiers", "data_type"]).unwrap_or_default();
    let overridden =
        text(&entry["overrides"]).map(|base| format!("Overrides the default of [{base}]."));
    Member {
        name: text(&entry["name"]).unwrap_or_default(),
        type_name: either(["enumeration", "type"]).map(|name| type_name(&name)),
        args: has_arguments.then(|| {
            list(&entry["arguments"])
                .map(|argument| member(MemberKind::Properties, argument))
                .collect()
        }),
        return_type: either(["return_enum", "return_type"]).map(|name| type_name(&name)),
        value: either(["value", "default_value"]),
        flags: flags.split_whitespace().map(Into::into).collect(),
        description: text(&entry["description"]).or(overridden),
        deprecated: deprecation(entry),
        defined_in: None,
    }
}

/// The help writes `Array[Node]` as `Node[]`.
fn type_name(name: &str) -> String {
    name.strip_suffix("[]").map_or_else(|| name.to_owned(), |item| format!("Array[{item}]"))
}

fn deprecation(entry: &Value) -> Option<String> {
    entry
        .get("deprecated")
        .map(|advice| text(advice).unwrap_or_else(|| "It may be removed.".into()))
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Without the indentation of the XML that it came from. `None` if nothing is left.
fn text(value: &Value) -> Option<String> {
    let text = value.as_str()?.trim_start_matches(['\n', '\r']).trim_end();
    let indent = &text[..text.len() - text.trim_start_matches('\t').len()];
    let lines: Vec<_> =
        text.lines().map(|line| line.strip_prefix(indent).unwrap_or(line)).collect();
    (!text.is_empty()).then(|| lines.join("\n"))
}
