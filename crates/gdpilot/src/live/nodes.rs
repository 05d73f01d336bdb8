//! Finding nodes by the paths that users give, and adding new ones.

use gdpilot_engine::{NodeRow, Object, Variant, args};

use super::{LiveTree, Place};
use crate::codes::{INVALID_PARAMS, INVALID_STATE, NOT_FOUND};
use crate::error::{Error, Result};

const GAME_ROOT: &str = "/root";
const NOT_IN_NAMES: [char; 6] = ['.', ':', '@', '/', '"', '%'];

#[derive(Clone, Debug)]
pub struct Node {
    pub object: Object,
    /// From the scene's root, which is `.`; in a game, from `/root`.
    pub path: String,
}

impl LiveTree<'_> {
    pub fn root_path(&self) -> &'static str {
        if matches!(self.place, Place::Game) { GAME_ROOT } else { "." }
    }

    pub fn node(&mut self, given: &str) -> Result<Node> {
        match self.find(given)? {
            Some(node) => Ok(node),
            None => Err(self.no_such_node(given)?),
        }
    }

    fn find(&mut self, given: &str) -> Result<Option<Node>> {
        let Some(relative) = self.relative_path(given)? else { return Ok(None) };
        let mut object = self.child(self.root, &relative)?;
        let mut is_plain = !relative.contains('%');
        if object.is_none() && matches!(self.place, Place::Game) && !given.starts_with('/') {
            // The paths that a scene was edited by also work in the game that runs it.
            let scene: Option<Object> =
                self.engine.get(self.engine.tree(), "current_scene")?.to()?;
            object = scene.map(|scene| self.child(scene, &relative)).transpose()?.flatten();
            is_plain = false;
        }
        let Some(object) = object else { return Ok(None) };
        let path = match is_plain {
            true => Some(child_path(self.root_path(), &relative)),
            false => self.path_of(object)?,
        };
        Ok(path.map(|path| Node { object, path }))
    }

    pub fn child(&mut self, parent: Object, path: &str) -> Result<Option<Object>> {
        if path == "." {
            return Ok(Some(parent));
        }
        Ok(self.engine.call(parent, "get_node_or_null", args![Variant::node_path(path)])?.to()?)
    }

    /// `None` for a path that leads outside the tree.
    fn relative_path(&mut self, given: &str) -> Result<Option<String>> {
        let mut names: Vec<&str> = Vec::new();
        for name in given.trim_start_matches('$').split('/').filter(|n| !matches!(*n, "" | ".")) {
            match name {
                ".." if names.pop().is_some() => {}
                _ if name == ".." || name.contains(':') => return Ok(None),
                _ => names.push(name),
            }
        }
        let inside = match (given.starts_with('/'), self.place, &names[..]) {
            (false, ..) => &names[..],
            (true, Place::Game, ["root", rest @ ..]) => rest,
            (true, Place::Scene { .. }, ["root", scene]) => {
                let name: String = self.engine.get(self.root, "name")?.to()?;
                if name.to_lowercase() != scene.to_lowercase() {
                    return Ok(None);
                }
                &[]
            }
            (true, Place::Scene { .. }, ["root", _, rest @ ..]) => rest,
            _ => return Ok(None),
        };
        Ok(Some(if inside.is_empty() { ".".to_owned() } else { inside.join("/") }))
    }

    fn no_such_node(&mut self, given: &str) -> Result<Error> {
        let (place, advice) = match self.place {
            Place::Scene { path, .. } => {
                (path.as_str(), "List the nodes with scene_get_tree; the root is \".\".")
            }
            _ => ("The game", "List the nodes with runtime_get_tree."),
        };
        let error = Error::new(NOT_FOUND, format!("{place} has no node {given:?}."));
        let rows = self.engine.walk(self.root, -1)?;
        let paths = node_paths(&rows, self.root_path());
        // The right name under the wrong parent is the commonest slip.
        let name = given.rsplit('/').next().unwrap_or(given);
        let near = plainspoken::nearest(given, paths.iter().map(String::as_str));
        let by_name = |name: &str| rows.iter().position(|row| row.name == name).map(|n| &*paths[n]);
        let near_name = || by_name(plainspoken::nearest(name, rows.iter().map(|row| &*row.name))?);
        Ok(match by_name(name).or(near).or_else(near_name) {
            Some(path) => error.suggest(format!("Did you mean {path:?}?")).context("nearest", path),
            None => error.suggest(advice),
        })
    }

    /// `None` for a node outside this tree.
    pub fn path_of(&mut self, node: Object) -> Result<Option<String>> {
        if node != self.root && !self.engine.call(self.root, "is_ancestor_of", args![node])?.to()? {
            return Ok(None);
        }
        let relative: String = self.engine.call(self.root, "get_path_to", args![node])?.to()?;
        Ok(Some(child_path(self.root_path(), &relative)))
    }

    /// Like `node`, for one that this scene itself creates, and so may remove, rename or move.
    pub fn own_node(&mut self, given: &str) -> Result<Node> {
        let node = self.node(given)?;
        let Place::Scene { inherited, .. } = self.place else { return Ok(node) };
        if node.object == self.root {
            return Ok(node);
        }
        let owner: Option<Object> = self.engine.call(node.object, "get_owner", args![])?.to()?;
        let origin = match owner {
            Some(owner) if owner != self.root => self.engine.get(owner, "scene_file_path")?.to()?,
            Some(_) if inherited.contains(&node.object) => "the inherited scene".to_owned(),
            Some(_) => return Ok(node),
            None => "a script".to_owned(),
        };
        let message = format!("{} comes from {origin}, not from this scene.", node.path);
        Err(Error::new(INVALID_STATE, message).suggest("Change it where it comes from."))
    }

    /// Puts a new node into the scene. A name that is taken gets a number.
    pub fn adopt(&mut self, parent: &Node, object: Object, name: &str) -> Result<Node> {
        Ok(self.try_adopt(parent, object.into(), name, true)?.expect("a number makes it free"))
    }

    /// Makes a node in the scene, unless `name` is taken. With none, it is named for its class.
    pub fn add_child(
        &mut self,
        parent: &Node,
        class: &str,
        name: Option<&str>,
    ) -> Result<Option<Node>> {
        // For an engine class all is done in one round trip, which counts in a long batch.
        let what = match self.is_engine_class(class)? {
            true => self.require_concrete(class, "Node").map(|()| class.into())?,
            false => self.instantiate(class, "Node")?.into(),
        };
        self.try_adopt(parent, what, name.unwrap_or(class), name.is_none())
    }

    fn try_adopt(
        &mut self,
        parent: &Node,
        what: Variant,
        name: &str,
        may_number: bool,
    ) -> Result<Option<Node>> {
        let arguments = args![parent.object, what, name, self.root, may_number];
        let Ok([object, name]) =
            <[_; 2]>::try_from(self.engine.primitive("adopt", arguments)?.into_items()?)
        else {
            return Ok(None);
        };
        Ok(Some(Node {
            object: object.to()?,
            path: child_path(&parent.path, &name.to::<String>()?),
        }))
    }
}

pub fn child_path(parent: &str, name: &str) -> String {
    match (parent, name) {
        (_, ".") => parent.to_owned(),
        (".", _) => name.to_owned(),
        _ => format!("{parent}/{name}"),
    }
}

/// The path of each row of a walk, given that of the first.
pub fn node_paths(rows: &[NodeRow], first: &str) -> Vec<String> {
    let mut parents: Vec<String> = Vec::new();
    let paths = rows.iter().map(|row| {
        parents.truncate(row.depth);
        let path = parents.last().map_or_else(|| first.to_owned(), |p| child_path(p, &row.name));
        parents.push(path.clone());
        path
    });
    paths.collect()
}

/// Refuses a name that the engine would silently alter.
pub fn check_node_name(name: &str) -> Result<()> {
    if name.trim().is_empty() || name.contains(NOT_IN_NAMES) || name.contains(char::is_control) {
        return Err(Error::new(INVALID_PARAMS, format!("{name:?} cannot be a node's name."))
            .suggest("Give a name that is not empty and has none of . : @ / \" %"));
    }
    Ok(())
}
