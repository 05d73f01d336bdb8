//! A Godot project as files on disk. Nothing here starts or needs an engine.

mod affected;
mod assets;
mod causes;
mod cycles;
mod diagnostic;
mod error;
mod facts;
mod history;
mod imports;
mod index;
mod lint;
mod map;
mod modes;
mod moving;
mod project;
mod references;
mod res_path;
mod scene;
mod settings;
mod transaction;
mod uid;
mod walk;
mod watch;
mod write;

pub use assets::resource_base;
pub use diagnostic::{Diagnostic, Severity};
pub use error::{Error, Result};
pub use facts::{ClassDoc, Extends, LinkKind, Member, MemberKind, ScriptInfo, dictionary_constant};
pub use history::{History, MAX_UNDO, Record};
pub use index::Index;
pub use map::ProjectMap;
pub use moving::MovePlan;
pub use project::{MAX_FILE_BYTES, Project, real_path, text_of};
pub use references::{Dependency, Reference};
pub use res_path::ResPath;
pub use scene::{
    Breakage, Doubt, NodeScript, Relocation, Repair, Scene, SceneNode, Scenes, duplicate_node,
    paths_lost_in_merge, repair_paths,
};
pub use settings::{Autoload, Settings};
pub use transaction::{Transaction, touched};
pub use watch::{Change, ChangeKind, Watcher};
pub use write::{Edit, MAX_REMOVED_BYTES, Step, replace_file};
