//! Comparing versions of a scene or resource, by nodes and properties.

use std::fmt::Write;
use std::path::Path;

use gdpilot_project::{Project, ResPath, text_of};
use gdpilot_text::Document;
use plainspoken::{AnyValue, Call, Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::merge::parse;
use crate::codes::{INVALID_PARAMS, NOT_FOUND};
use crate::error::{Error, Result};
use crate::host::{Handlers, forward, project_of};

/// Tile data and meshes run to megabytes.
const MAX_VALUE_CHARS: usize = 300;

pub fn commands(_: &mut Handlers) -> Vec<Command> {
    vec![
        Command::new(
            "scene_diff",
            "Compare two scenes or resources, as files or git revisions, by nodes and properties.",
            |call, args| Ok(diff(call, args)?),
        )
        .danger(Danger::Safe)
        .external()
        .paginated("changes", 200)
        .subprocess("git", &[], &["before", "after"])
        .positional("before")
        .positional("after")
        .keywords(&["compare", "changes", "git"])
        .text(diff_text)
        .example("Since the last commit", "gdpilot scene diff res://level.tscn")
        .example("Between two branches", "gdpilot scene diff main:level.tscn feature:level.tscn"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Diff {
    /// A file, REVISION:FILE, or a tree from scene_get_tree. A file alone is compared with HEAD.
    before: AnyValue,
    /// The same forms. Default: that file as it is now, or for a tree the open scene.
    after: Option<AnyValue>,
}

#[derive(Serialize, JsonSchema)]
struct Differences {
    changed: bool,
    /// How many nodes, resources and connections.
    added: usize,
    removed: usize,
    /// Each has a `change`: added, removed, moved, reordered, attribute or property.
    changes: Vec<Value>,
}

fn diff(call: &Call, Diff { before: AnyValue(before), after }: Diff) -> Result<Differences> {
    let project = project_of(call)?;
    // Flags, and some clients, can only send a tree as text.
    let read = |given: Value| {
        let tree = given
            .as_str()
            .filter(|text| text.starts_with('{'))
            .and_then(|text| serde_json::from_str(text).ok());
        tree.unwrap_or(given)
    };
    let [before, after] = match (read(before), after.map(|after| read(after.0))) {
        (before, Some(after)) => [before, after],
        (Value::String(version), None) => match split_revision(&version) {
            (Some(_), file) => [version.as_str().into(), file.into()],
            (None, file) => [format!("HEAD:{file}").into(), file.into()],
        },
        (tree, None) => {
            let has_properties = tree.get("tree").unwrap_or(&tree).get("properties").is_some();
            let args = json!({ "max_depth": -1, "include_properties": has_properties });
            [tree, forward(call, "scene_get_tree", args)?]
        }
    };
    if before.is_string() != after.is_string() {
        return Err(Error::new(INVALID_PARAMS, "A file cannot be compared with a tree.")
            .suggest("Give two of one kind."));
    }
    let [before, after] = [before, after].map(|version| match version {
        Value::String(version) => read_version(call, &project, &version),
        tree => tree_document(tree.get("tree").unwrap_or(&tree)),
    });
    let mut changes: Vec<_> =
        gdpilot_text::diff(&before?, &after?).iter().map(|change| json!(change)).collect();
    changes.iter_mut().for_each(abridge);
    let count = |kind: &str| changes.iter().filter(|change| change["change"] == kind).count();
    Ok(Differences {
        changed: !changes.is_empty(),
        added: count("added"),
        removed: count("removed"),
        changes,
    })
}

fn split_revision(version: &str) -> (Option<&str>, &str) {
    match version.split_once(':') {
        Some((revision, file)) if !file.starts_with("//") && !Path::new(version).is_absolute() => {
            (Some(revision), file)
        }
        _ => (None, version),
    }
}

fn read_version(call: &Call, project: &Project, version: &str) -> Result<Document> {
    let (revision, file) = split_revision(version);
    let path = project.resolve(file)?;
    let text = match revision {
        Some(revision) => read_revision(call, project, revision, &path)?,
        None => project.read(&path)?,
    };
    parse(&text).map_err(|error| {
        Error::from(gdpilot_project::Error::Syntax { path, error })
            .at(revision.unwrap_or("On disk"))
    })
}

fn read_revision(call: &Call, project: &Project, revision: &str, path: &ResPath) -> Result<String> {
    let (root, object) =
        (project.root().to_string_lossy(), format!("{revision}:./{}", path.relative()));
    let git = call.subprocess(["-C", &root, "cat-file", "blob", "--", &object])?;
    if !git.status.success() {
        return Err(Error::new(NOT_FOUND, format!("Git has no {path} at {revision:?}."))
            .detail(String::from_utf8_lossy(&git.stderr).trim())
            .suggest("Name a revision that has the file, or give two files."));
    }
    Ok(text_of(path, git.stdout)?)
}

/// Spells a tree from `scene_get_tree` as a scene, so that one comparison serves both.
fn tree_document(root: &Value) -> Result<Document> {
    let mut scene = Document::default();
    let mut pending = vec![(root, None::<String>)];
    while let Some((node, parent)) = pending.pop() {
        let name = node["name"].as_str().filter(|_| node.get("child_count").is_none()).ok_or_else(
            || {
                Error::new(INVALID_PARAMS, "This is not a whole tree.")
                    .suggest("Give the reply of scene_get_tree with max_depth -1.")
            },
        )?;
        let section = scene.insert_section(scene.sections().len(), "node");
        section.set_attribute("name", name);
        section.set_attribute("type", node["class"].as_str().unwrap_or_default());
        parent.into_iter().for_each(|parent| section.set_attribute("parent", parent));
        let traits = node
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| ["script", "instance"].contains(&key.as_str()));
        for (key, value) in traits.chain(node["properties"].as_object().into_iter().flatten()) {
            section.set_raw_property(key, &value.to_string());
        }
        let path = section.node_path();
        pending.extend(
            node["children"]
                .as_array()
                .into_iter()
                .flatten()
                .rev()
                .map(|child| (child, path.clone())),
        );
    }
    Ok(scene)
}

fn abridge(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(abridge),
        Value::String(text) if text.len() > MAX_VALUE_CHARS => {
            *text = format!(
                "{}… ({} bytes)",
                &text[..text.floor_char_boundary(MAX_VALUE_CHARS)],
                text.len()
            );
        }
        _ => {}
    }
}

fn diff_text(data: &Value) -> String {
    let plain = |value: &Value| match value {
        Value::String(text) => text.replace('\n', " "),
        Value::Null => "(unset)".to_owned(),
        other => other.to_string(),
    };
    let mut text = String::new();
    for change in data["changes"].as_array().into_iter().flatten() {
        let item: Vec<_> = change["item"]
            .as_object()
            .into_iter()
            .flat_map(|item| item.values().map(plain))
            .collect();
        let (item, field) = (item.join(" "), |key| plain(&change[key]));
        let _ = match change["change"].as_str().unwrap_or_default() {
            "added" => writeln!(text, "+ {item}"),
            "removed" => writeln!(text, "- {item}"),
            "moved" => writeln!(text, "> node {} is now {}", field("from"), field("to")),
            "reordered" => writeln!(
                text,
                "> node {} went from index {} to {}",
                field("path"),
                field("from"),
                field("to")
            ),
            _ => writeln!(
                text,
                "~ {item}: {} {} -> {}",
                field("name"),
                field("before"),
                field("after")
            ),
        };
        for (name, value) in
            ["attributes", "properties"].iter().flat_map(|key| change[key].as_object()).flatten()
        {
            let _ = writeln!(text, "    {name} = {}", plain(value));
        }
    }
    text
}
