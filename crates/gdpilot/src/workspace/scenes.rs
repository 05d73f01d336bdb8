//! Scenes that are loaded in the editor, each beside the text that it came from.

use std::cell::RefCell;
use std::collections::HashSet;
use std::iter;
use std::time::Duration;

use gdpilot_engine::{Call, Engine, Object, args};
use gdpilot_project::{Index, Project, ResPath};
use gdpilot_text::Document;

use super::editor::Editor;
use super::hot_reload::Variables;
use super::loader::{Loader, incomplete, load_errors, not_loaded};
use super::snapshots::snapshot;
use super::{Work, Workspace};
use crate::codes::{INVALID_PATH, NO_SCENE};
use crate::error::{Error, Result};
use crate::host::Caller;
use crate::live::{Gap, LiveTree, Place, node_paths};

/// With the models, which may not have been imported yet.
const SCENES: &[&str] = &["tscn", "scn", "blend", "dae", "escn", "fbx", "glb", "gltf"];
const MAX_LOADED: usize = 8;
const PROCESS_MODE_DISABLED: i32 = 4;

pub struct LoadedScene {
    pub path: ResPath,
    /// Its own parent, so that two roots of one name are not renamed.
    holder: Object,
    pub root: Object,
    /// Nodes that come from the scene that this one inherits, the root among them.
    inherited: HashSet<Object>,
    /// `None` for a scene that is not text, which can be read but not edited.
    pub source: Option<Source>,
    /// The engine's own save from before any edit that is not on disk yet.
    pub base: Option<Document>,
    /// What has happened since `base` and is no part of the edit.
    pub gaps: RefCell<Vec<Gap>>,
    pub is_edited: bool,
    /// It holds what a dry run would have written, and goes when that ends.
    pub is_pretended: bool,
    /// A method has run in it, so its nodes may hold what the file does not.
    pub has_state: bool,
    /// Present from a change to its scripts until its nodes have caught up.
    pub before_reload: Option<Variables>,
    /// As of the last time that its nodes were known to be in step with their scripts.
    pub known_variables: Option<Variables>,
}

pub struct Source {
    pub text: String,
    pub document: Document,
}

impl Work<'_> {
    /// The scene that a call names, or else the one that its caller last opened.
    pub fn scene_path(&self, named: Option<&str>) -> Result<ResPath> {
        let opened = || self.space.open_scenes.get(&self.caller.owner.map(str::to_owned));
        let text = named.or_else(|| opened().map(ResPath::as_str)).ok_or_else(|| {
            Error::new(NO_SCENE, "No scene is named and none is open.")
                .suggest("Give `scene`, or call scene_open first.")
        })?;
        let path = self.existing(text)?;
        let is_imported = || self.project().exists(&path.sidecar("import"));
        if !path.has_extension(SCENES) && !is_imported() {
            return Err(Error::new(INVALID_PATH, format!("{path} is not a scene."))
                .suggest("Give a .tscn file."));
        }
        Ok(path)
    }

    /// Makes the scene this caller's default, once it has loaded.
    pub fn open_scene(&mut self, named: &str) -> Result<ResPath> {
        let owner = self.caller.owner.map(str::to_owned);
        // After a failure, edits meant for this scene must not land in the previous one.
        self.space.open_scenes.remove(&owner);
        let path = self.scene_path(Some(named))?;
        self.load_scene(&path)?;
        self.show_tab(&path)?;
        self.space.open_scenes.insert(owner, path.clone());
        Ok(path)
    }

    /// Drops the scene's live nodes, and its place as this caller's default. Returns whether it
    /// had either.
    pub fn close_scene(&mut self, path: &ResPath) -> Result<bool> {
        self.flush()?;
        let (owner, is_real) = (self.caller.owner.map(str::to_owned), !self.caller.dry_run);
        let mut was_open = self.space.open_scenes.get(&owner) == Some(path);
        if was_open && is_real {
            self.space.open_scenes.remove(&owner);
        }
        if let Some(editor) = self.space.editor.ready() {
            was_open |= editor.scenes.iter().any(|scene| scene.path == *path);
            editor.engine.set_deadline(self.caller.deadline);
            editor.unload_scenes(|scene| is_real && scene.path == *path)?;
        }
        Ok(was_open)
    }

    /// From now on, the scene's live nodes outlast a change to their scripts.
    pub fn keep_state_of(&mut self, path: &ResPath) -> Result<()> {
        let editor = self.load_scene(path)?;
        let scene = editor.scenes.last_mut().expect("it has just been loaded");
        scene.has_state = true;
        if editor.person.is_some() {
            scene.remember_variables(&mut editor.engine)?;
        }
        Ok(())
    }

    /// The scene, to read.
    pub fn scene(&mut self, named: Option<&str>) -> Result<LiveTree<'_>> {
        let path = self.scene_path(named)?;
        self.load_scene(&path)?;
        self.warn_if_unsaved(&path)?;
        Ok(self.last_used())
    }

    /// The scene, to change. The changes are saved when the call succeeds.
    pub fn edit_scene(&mut self, named: Option<&str>) -> Result<LiveTree<'_>> {
        let path = self.scene_path(named)?;
        require_text(&path)?;
        let editor = self.load_scene(&path)?;
        editor.set_editing(true);
        let scene = editor.scenes.last_mut().expect("the scene has just been loaded");
        if scene.base.is_none() {
            scene.base = Some(snapshot(&mut editor.engine, scene.root)?);
        }
        scene.is_edited = true;
        Ok(self.last_used())
    }

    /// The editor with no scene, for work on classes and resources.
    pub fn editor_tree(&mut self) -> Result<LiveTree<'_>> {
        self.editor()?;
        let Workspace { editor, launcher, index, .. } = &mut *self.space;
        let (editor, project) = (editor.started(), &launcher.project);
        editor.judge(project, index).refresh_scripts()?;
        let (engine, root) = (&mut editor.engine, editor.stage);
        Ok(LiveTree { engine, root, place: Place::Editor, project, caller: self.caller })
    }

    fn last_used(&mut self) -> LiveTree<'_> {
        let Workspace { editor, launcher, .. } = &mut *self.space;
        let editor = editor.started();
        let scene = editor.scenes.last().expect("a scene has just been loaded");
        LiveTree {
            engine: &mut editor.engine,
            root: scene.root,
            place: Place::Scene {
                path: &scene.path,
                inherited: &scene.inherited,
                gaps: &scene.gaps,
            },
            project: &launcher.project,
            caller: self.caller,
        }
    }

    /// Leaves the scene loaded, current, and last in the editor's list.
    fn load_scene(&mut self, path: &ResPath) -> Result<&mut Editor> {
        self.flush_dependencies_of(path)?;
        if self.space.saved_scenes.iter().any(|saved| saved != path) {
            self.space.announce_saved_scenes();
        }
        if !matches!(self.space.editor, super::Slot::Ready(_)) && path.has_extension(&["tscn"]) {
            // A damaged file is known to be so without waiting for an editor.
            self.source_of(path)?;
        }
        self.synced_editor()?;
        let Workspace { editor, launcher, index, watcher, .. } = &mut *self.space;
        let (editor, project) = (editor.started(), &launcher.project);
        editor.judge(project, index).refresh_scripts()?;
        editor.finish_reloads(project, index)?;
        // Nobody tells us when a file in an ignored folder changes.
        editor.unload_scenes(|scene| !scene.is_edited && !watcher.is_tracked(&scene.path))?;
        let scene = match editor.scenes.iter().position(|scene| scene.path == *path) {
            Some(position) => editor.scenes.remove(position),
            None => {
                let source =
                    path.has_extension(&["tscn"]).then(|| self.source_of(path)).transpose()?;
                let is_pretended = self.caller.dry_run && self.space.has_writes();
                let Workspace { editor, launcher, index, .. } = &mut *self.space;
                let editor = editor.started();
                editor.load((&launcher.project, index), path, source, is_pretended, self.caller)?
            }
        };
        let editor = self.space.editor.started();
        editor.scenes.push(scene);
        Ok(editor)
    }

    pub(super) fn source_of(&self, path: &ResPath) -> Result<Source> {
        let text =
            self.read(path)?.ok_or_else(|| gdpilot_project::Error::NotFound(path.clone()))?;
        let syntax = |error| gdpilot_project::Error::Syntax { path: path.clone(), error };
        let document = Document::parse(&text).map_err(syntax)?;
        if path.has_extension(&["tscn"]) && document.section("node").is_none() {
            return Err(Error::no_root(path));
        }
        Ok(Source { document, text })
    }
}

impl Editor {
    fn load(
        &mut self,
        (project, index): (&Project, &Index),
        path: &ResPath,
        source: Option<Source>,
        is_pretended: bool,
        caller: &Caller,
    ) -> Result<LoadedScene> {
        let mut excess = (self.scenes.len() + 1).saturating_sub(MAX_LOADED);
        self.unload_scenes(|scene| {
            let goes = excess > 0 && !scene.is_edited;
            excess -= usize::from(goes);
            goes
        })?;
        let mark = self.engine.log().last_id();
        let mut loader = Loader { engine: &mut self.engine, project, index, path };
        let Some(root) = loader.load(source.as_ref().map(|s| &s.document), !is_pretended)? else {
            return Err(not_loaded(&self.engine, path, mark));
        };
        let holder = self.engine.create("Node")?;
        // An AnimationTree plays in the editor too, and an edit would save the pose that it struck.
        let [.., mixers] = self.engine.call_each([
            Call::new(holder, "set_process_mode", args![PROCESS_MODE_DISABLED]),
            Call::new(holder, "add_child", args![root]),
            Call::new(holder, "find_children", args!["*", "AnimationTree", true, false]),
        ])?;
        // Some do not inherit their process mode, and a person's editor runs frames between messages.
        let halt = |mixer| {
            ["set_process_internal", "set_physics_process_internal"]
                .map(|method| Call::new(mixer, method, args![false]))
        };
        let halts = mixers.to::<Vec<Object>>()?.into_iter().flat_map(halt);
        let enter = Call::new(self.stage, "add_child", args![holder]);
        self.engine.call_all(iter::once(enter).chain(halts))?;
        self.settle()?;
        if let Some(errors) = load_errors(&self.engine, mark) {
            caller.warn("SCENE_INCOMPLETE", incomplete(path, &errors));
        }
        let inherited = match &source {
            Some(source) => inherited_nodes(&mut self.engine, root, &source.document)?,
            None => HashSet::new(),
        };
        Ok(LoadedScene {
            path: path.clone(),
            holder,
            root,
            inherited,
            source,
            base: None,
            gaps: RefCell::default(),
            is_edited: false,
            is_pretended,
            has_state: false,
            before_reload: None,
            known_variables: None,
        })
    }

    /// Runs a frame, in which containers lay out their children and deferred calls are made.
    pub(super) fn settle(&mut self) -> Result<()> {
        // What the frame changes is nobody's edit, so it must not run between two snapshots.
        if self.scenes.iter().all(|scene| !scene.is_edited) {
            self.forget_snapshots();
            self.engine.run(1, Duration::MAX, None)?;
        }
        Ok(())
    }

    /// For when frames run, since what they change is nobody's edit.
    pub(super) fn forget_snapshots(&mut self) {
        self.scenes.iter_mut().filter(|scene| !scene.is_edited).for_each(|scene| scene.base = None);
    }

    pub(super) fn unload_scenes(
        &mut self,
        mut goes: impl FnMut(&LoadedScene) -> bool,
    ) -> Result<()> {
        let going: Vec<_> = self.scenes.extract_if(.., |scene| goes(scene)).collect();
        if !going.is_empty() {
            self.engine
                .call_all(going.iter().map(|scene| Call::new(scene.holder, "free", args![])))?;
            self.engine.done();
        }
        Ok(())
    }
}

pub(super) fn require_text(scene: &ResPath) -> Result<()> {
    if scene.has_extension(&["tscn"]) {
        return Ok(());
    }
    let message = format!("{scene} is binary or imported, and cannot be edited safely.");
    Err(Error::new(INVALID_PATH, message)
        .suggest("Edit a .tscn scene that instances or inherits it."))
}

fn inherited_nodes(engine: &mut Engine, root: Object, file: &Document) -> Result<HashSet<Object>> {
    if file.node(".").is_none_or(|root| root.attribute("instance").is_none()) {
        return Ok(HashSet::new());
    }
    let own = file.sections().filter(|section| !section.is_override());
    let own: HashSet<_> = own.filter_map(|node| node.node_path()).collect();
    let rows = engine.walk(root, -1)?;
    let nodes = rows.iter().zip(node_paths(&rows, "."));
    let inherited = nodes.filter(|(_, path)| !own.contains(path)).map(|(row, _)| row.node);
    Ok(inherited.chain([root]).collect())
}
