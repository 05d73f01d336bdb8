//! What the project's files say, with no engine.

mod outline;

use std::collections::BTreeSet;
use std::time::UNIX_EPOCH;

use gdpilot_project::{Dependency, Index, Project, ProjectMap, Reference, ResPath};
use plainspoken::Command;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::glob;
use crate::error::{Error, Result};
use crate::host::Handlers;
use crate::live::tree_text;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.reader("project_map", "Start here: the project's scenes, scripts, named classes, autoloads, input actions and groups.", map)
            .listed()
            .positional("path_prefix")
            .keywords(&["overview", "structure", "summary"])
            .example("The whole project", "gdpilot project map"),
        host.reader("scene_outline", "A scene's tree straight from its file, instances expanded. Needs no engine.", outline::outline)
            .listed()
            .positional("scene")
            .text(tree_text)
            .example("The level", "gdpilot scene outline res://level.tscn"),
        host.reader("asset_list", "List the project's files, with the class that each loads as.", list)
            .paginated("entries", 100)
            .positional("path_prefix")
            .keywords(&["files", "find", "search"])
            .example("Every texture", "gdpilot asset list --class-filter Texture2D"),
        host.reader("asset_get_dependencies", "List what a file needs.", dependencies)
            .paginated("dependencies", 200)
            .positional("file_path")
            .keywords(&["uses", "needs"])
            .example("All that a level loads", "gdpilot asset get-dependencies res://level.tscn --include-transitive"),
        host.reader("asset_get_references", "List the lines that use a file or folder: by path, uid, class_name or autoload name.", references)
            .paginated("references", 200)
            .positional("file_path")
            .keywords(&["owners", "usages", "unused", "dependents"])
            .example("Who uses this script?", "gdpilot asset get-references res://player.gd"),
    ]
}

fn existing(project: &Project, index: &Index, text: &str) -> Result<ResPath> {
    let path = index.resolve(project, text)?;
    if project.exists(&path) { Ok(path) } else { Err(not_found(project, &path)) }
}

fn not_found(project: &Project, path: &ResPath) -> Error {
    let files = project.files();
    let known: Vec<_> = files.iter().map(ResPath::as_str).collect();
    let error = Error::from(gdpilot_project::Error::NotFound(path.clone()));
    error.suggest_nearest(path.as_str(), &known, "List the files with asset_list.")
}

#[derive(Deserialize, JsonSchema)]
struct Map {
    /// Only this folder.
    path_prefix: Option<String>,
    /// The reply's size. Default 8000.
    #[schemars(range(min = 1000))]
    max_bytes: Option<usize>,
}

fn map(project: &Project, args: Map) -> Result<ProjectMap> {
    let index = Index::build(project);
    let folder = existing(project, &index, args.path_prefix.as_deref().unwrap_or("res://"))?;
    Ok(index.map(&project.settings()?, &folder, args.max_bytes.unwrap_or(8000)))
}

#[derive(Deserialize, JsonSchema)]
struct List {
    /// A folder. Default: all.
    path_prefix: Option<String>,
    /// Matches the file's name, with * and ?, in any letter case.
    name_glob: Option<String>,
    /// An engine class or a class_name; subclasses match.
    class_filter: Option<String>,
    extension_filter: Option<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    entries: Vec<Asset>,
    /// Where class_filter matches nothing, as a misspelt one does: the classes that would match.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    other_classes: BTreeSet<String>,
}

#[derive(Serialize, JsonSchema)]
struct Asset {
    path: ResPath,
    /// Null for a file that is no resource, or has never been imported.
    class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    script_class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uid: Option<String>,
    modified_unix: Option<u64>,
}

fn list(project: &Project, args: List) -> Result<Listed> {
    let index = Index::build(project);
    let folder = existing(project, &index, args.path_prefix.as_deref().unwrap_or("res://"))?;
    let glob = glob(args.name_glob.as_deref())?;
    let extensions: Vec<_> =
        args.extension_filter.iter().flatten().map(|e| e.trim_start_matches('.')).collect();
    let is_named = |path: &&ResPath| {
        glob.is_match(path.file_name())
            && (extensions.is_empty() || path.has_extension(&extensions))
    };
    let named = || index.assets(&folder).filter(is_named);
    let lineage = |path: &ResPath| index.lineage(index.class_of(path), index.script_class_of(path));
    let has_class = |path: &&ResPath| {
        args.class_filter.as_deref().is_none_or(|class| lineage(path).contains(&class))
    };
    let describe = |path: &ResPath| {
        let modified = project.os_path(path).metadata().and_then(|file| file.modified()).ok();
        Asset {
            path: path.clone(),
            class: index.class_of(path).map(Into::into),
            script_class: index.script_class_of(path).map(Into::into),
            uid: index.uid_of(path).map(Into::into),
            modified_unix: modified
                .and_then(|time| Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs())),
        }
    };
    let entries = Vec::from_iter(named().filter(has_class).map(describe));
    let other_classes = match entries.is_empty() {
        true => named().flat_map(lineage).map(str::to_owned).collect(),
        false => BTreeSet::new(),
    };
    Ok(Listed { entries, other_classes })
}

#[derive(Deserialize, JsonSchema)]
struct GetDependencies {
    /// A path or a uid.
    file_path: String,
    /// Also what those files need.
    include_transitive: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Dependencies {
    path: ResPath,
    dependencies: Vec<Dependency>,
}

fn dependencies(project: &Project, args: GetDependencies) -> Result<Dependencies> {
    let index = Index::build(project);
    let path = existing(project, &index, &args.file_path)?;
    if index.assets(&path).next() != Some(&path) {
        let cause = "it is a folder, a sidecar, or a file that Godot ignores";
        return Err(gdpilot_project::Error::InvalidPath { path: path.to_string(), cause }.into());
    }
    Ok(Dependencies {
        dependencies: index.dependencies(project, &path, args.include_transitive == Some(true)),
        path,
    })
}

#[derive(Deserialize, JsonSchema)]
struct GetReferences {
    /// A path or a uid. The file may be missing, as long as something refers to it.
    file_path: String,
}

#[derive(Serialize, JsonSchema)]
struct References {
    path: ResPath,
    uid: Option<String>,
    references: Vec<Reference>,
}

fn references(project: &Project, args: GetReferences) -> Result<References> {
    let index = Index::build(project);
    let path = index.resolve(project, &args.file_path)?;
    let references = index.references(project, &path);
    // A misspelt name must not read as a file that nothing uses.
    if references.is_empty() && !project.exists(&path) {
        return Err(not_found(project, &path));
    }
    Ok(References { uid: index.uid_of(&path).map(Into::into), path, references })
}
