//! What one file declares and refers to, read with no knowledge of any other.

mod binary;
mod brackets;
mod constant;
mod document;
mod lexer;
mod link;
mod members;
mod script;

use std::collections::BTreeSet;

pub(crate) use binary::Reader;
pub use constant::dictionary_constant;
pub(crate) use document::names_in;
pub(crate) use lexer::node_path_literals;
pub(crate) use link::Link;
pub use link::LinkKind;
use link::Source;
pub use members::{ClassDoc, Member, MemberKind};
pub use script::{Extends, ScriptInfo};
pub(crate) use script::{Script, lines_naming};

use crate::{Diagnostic, Error, Project, ResPath};

const BINARY: &[&str] = &[
    "res",
    "scn",
    "anim",
    "atlastex",
    "curvetex",
    "dpitex",
    "fontdata",
    "lmbake",
    "material",
    "mesh",
    "meshlib",
    "meshtex",
    "mp3str",
    "multimesh",
    "occ",
    "oggvorbisstr",
    "phymat",
    "repl",
    "sample",
    "shape",
    "stylebox",
    "tex",
    "theme",
    "translation",
];

/// How a file is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Script,
    CSharp,
    Shader,
    Scene,
    Resource,
    Binary,
    Config,
    Data,
    Uid,
    Other,
}

impl Format {
    pub fn of(path: &ResPath) -> Self {
        let formats: [(&[&str], _); 9] = [
            (&["gd"], Self::Script),
            (&["cs"], Self::CSharp),
            (&["gdshader", "gdshaderinc"], Self::Shader),
            (&["tscn", "escn"], Self::Scene),
            (&["tres"], Self::Resource),
            (BINARY, Self::Binary),
            (&["json", "gltf"], Self::Data),
            (&["import", "godot", "cfg", "gdextension"], Self::Config),
            (&["uid"], Self::Uid),
        ];
        let known = formats.into_iter().find(|(extensions, _)| path.has_extension(extensions));
        let otherwise = if is_playtest(path) { Self::Data } else { Self::Other };
        known.map_or(otherwise, |(_, format)| format)
    }
}

fn is_playtest(path: &ResPath) -> bool {
    path.as_str().ends_with(".playtest.toml")
}

#[derive(Default)]
pub(crate) struct Facts {
    /// A sidecar states it for the file that it describes.
    pub uid: Option<String>,
    pub uid_line: Option<usize>,
    /// The class that it loads as, if it says. An `.import` file says it for its asset.
    pub class: Option<String>,
    pub script_class: Option<String>,
    /// The class of a scene's root, unless the scene inherits another.
    pub root_class: Option<String>,
    pub groups: BTreeSet<String>,
    /// A C# class that GDScript can name.
    pub is_global_csharp: bool,
    /// What an `.import` file says that the engine has made.
    pub products: Vec<ResPath>,
    pub import_failed: bool,
    pub links: Vec<Link>,
    /// The identifiers in its code, any of which may name a class or an autoload.
    pub names: BTreeSet<String>,
    /// It may depend on files that `links` and `names` do not show.
    pub is_opaque: bool,
    pub script: Option<Box<Script>>,
    /// What is wrong with it, whatever other files hold.
    pub faults: Vec<Diagnostic>,
}

impl Facts {
    pub fn read(project: &Project, path: &ResPath) -> Self {
        let mut facts = Self::default();
        match Format::of(path) {
            Format::Other => {}
            Format::Binary => {
                let unknown = Self { is_opaque: true, ..facts };
                return binary::read(&project.os_path(path), path).unwrap_or(unknown);
            }
            format => match project.read_bytes(path) {
                Ok(Some(bytes)) => return Self::of_text(path, &String::from_utf8_lossy(&bytes)),
                Ok(None) => {}
                // A model or a table of this size is no fault, and nothing here edits one.
                Err(Error::TooLarge(_)) if format == Format::Data => {}
                Err(error) => {
                    let message = error.to_string();
                    facts.faults.push(Diagnostic::error(path, None, "READ_FAILED", message));
                }
            },
        }
        facts
    }

    pub fn of_text(path: &ResPath, text: &str) -> Self {
        let source = Source::new(path, text);
        let mut facts = Self::default();
        match Format::of(path) {
            Format::Script => facts.script = Some(script::read(&source, &mut facts).into()),
            Format::Shader => script::read_shader(&source, &mut facts),
            Format::Scene | Format::Resource => document::read_resource(&source, &mut facts),
            Format::Config => document::read_config(&source, &mut facts),
            Format::Data => document::read_data(&source, &mut facts),
            Format::CSharp => script::read_csharp(&source, &mut facts),
            Format::Uid => {
                let uid = text.trim_start_matches('\u{feff}').split_whitespace().next();
                (facts.uid, facts.uid_line) = (uid.map(str::to_owned), Some(1));
            }
            Format::Binary | Format::Other => {}
        }
        facts
    }
}
