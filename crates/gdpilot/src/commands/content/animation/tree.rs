//! The state machines, blend trees and blend spaces of an AnimationTree.

mod actions;

use gdpilot_engine::{Object, args};
use plainspoken::{AnyValue, Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::graph::{AdvanceMode, Graph, Listing, SwitchMode};
use crate::codes::{ALREADY_EXISTS, INVALID_STATE, NOT_UNIQUE, PROPERTY, SCENE};
use crate::commands::Status;
use crate::commands::content::files::{Held, change_held, require_own};
use crate::commands::content::preset::Properties;
use crate::commands::content::{RESOURCE_FILE, needed, warn_unused};
use crate::error::{Error, Result};
use crate::host::{Handlers, Session};
use crate::live::LiveTree;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("animationtree_edit", "Build an AnimationTree's state machine, blend tree or blend space.", edit)
            .danger(Danger::Destructive)
            .errors(SCENE)
            .errors(PROPERTY)
            .errors(RESOURCE_FILE)
            .errors(&[ALREADY_EXISTS, NOT_UNIQUE])
            .idempotent()
            .positional("node_path")
            .positional("action")
            .keywords(&["animation", "state", "machine", "transition", "blend", "space", "point"])
            .example("A state", "gdpilot animationtree edit Tree add_node --scene res://level.tscn --node-name idle --animation-name idle"),
        host.tool("animationtree_list", "Read an AnimationTree's states or nodes, and their transitions.", list)
            .danger(Danger::Safe)
            .errors(SCENE)
            .errors(PROPERTY)
            .errors(&[NOT_UNIQUE])
            .external()
            .positional("node_path")
            .keywords(&["animation", "state", "machine"])
            .example("The machine", "gdpilot animationtree list Tree --scene res://level.tscn"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Where {
    scene: Option<String>,
    /// An AnimationTree.
    node_path: String,
    /// A machine, blend tree or blend space inside the root, such as Ground or Ground/Moving.
    within: Option<String>,
}

impl Where {
    fn node(&self, scene: &mut LiveTree) -> Result<Object> {
        Ok(scene.node_among(&self.node_path, &["AnimationTree"])?.0)
    }

    fn root(&self, scene: &mut LiveTree) -> Result<Object> {
        let node = self.node(scene)?;
        scene.engine.get(node, "tree_root")?.to::<Option<Object>>()?.ok_or_else(|| {
            Error::new(INVALID_STATE, format!("{} has no tree_root.", self.node_path))
                .suggest("Call animationtree_edit with the action set_root.")
        })
    }

    fn graph(&self, tree: &mut LiveTree, root: Object) -> Result<Graph> {
        let mut names = self.within.iter().flat_map(|path| path.split('/'));
        names.try_fold(Graph::new(tree, root, "The root")?, |graph, name| {
            let inner = graph.node(tree, name)?;
            Graph::new(tree, inner, name)
        })
    }
}

fn list(session: &mut Session, args: Where) -> Result<Listing> {
    let mut work = session.workspace()?;
    let scene = &mut work.scene(args.scene.as_deref())?;
    let root = args.root(scene)?;
    args.graph(scene, root)?.list(scene)
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    SetRoot,
    /// In a blend space, add a point at `position`.
    AddNode,
    MoveNode,
    RemoveNode,
    /// In a blend tree, connect `from` to an input of `to`.
    AddTransition,
    RemoveTransition,
    /// Of target_node, or of the transition `from` `to`, or else of the machine, tree or space itself.
    SetProperty,
}

#[derive(Deserialize, JsonSchema)]
struct Edit {
    #[serde(flatten)]
    place: Where,
    action: Action,
    /// Default: AnimationNodeStateMachine.
    root_type: Option<String>,
    /// In a blend space, a point's number or the animation that it plays.
    node_name: Option<String>,
    /// Default: AnimationNodeAnimation.
    node_type: Option<String>,
    /// What an AnimationNodeAnimation plays. Default: node_name.
    animation_name: Option<String>,
    /// [x, y] in the editor's graph. In a blend space, the point's place: a number in 1D, [x, y] in 2D.
    position: Option<AnyValue>,
    /// A machine also has Start and End, and a blend tree has output.
    from: Option<String>,
    to: Option<String>,
    /// In a blend tree, which input of `to`. Default: the first free one.
    input: Option<u32>,
    switch_mode: Option<SwitchMode>,
    /// Default: auto from Start or with a condition, which would else never fire; otherwise enabled.
    advance_mode: Option<AdvanceMode>,
    advance_condition: Option<String>,
    /// Any others of the new root, node or transition, such as xfade_time.
    properties: Option<Properties>,
    target_node: Option<String>,
    property: Option<String>,
    value: Option<AnyValue>,
}

#[derive(Serialize, JsonSchema)]
struct Edited {
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    /// With the built-in ones.
    nodes_count: usize,
    transitions_count: usize,
}

fn edit(session: &mut Session, args: Edit) -> Result<Edited> {
    let adds = matches!(args.action, Action::SetRoot | Action::AddNode | Action::AddTransition);
    let links = args.action == Action::AddTransition;
    warn_unused(
        session.caller,
        &[
            ("properties", args.properties.is_some() && !adds),
            ("animation_name", args.animation_name.is_some() && args.action != Action::AddNode),
            ("switch_mode", args.switch_mode.is_some() && !links),
            ("advance_mode", args.advance_mode.is_some() && !links),
            ("advance_condition", args.advance_condition.is_some() && !links),
        ],
    );
    let mut work = session.workspace()?;
    let scene = &mut work.edit_scene(args.place.scene.as_deref())?;
    if args.action == Action::SetRoot {
        return args.set_root(scene);
    }
    let (node, root) = (args.place.node(scene)?, args.place.root(scene)?);
    let player = player_of(scene, node)?;
    let animations: Vec<String> = scene.ask(player, "get_animation_list", args![])?;
    let held = Held::new(scene, &args.place.node_path, root)?;
    change_held(&mut work, args.place.scene.as_deref(), held, |tree, root| {
        let graph = args.place.graph(tree, root)?;
        require_own(tree, graph.object)?;
        let (name, mut status) = (needed(args.node_name.as_deref(), "node_name"), None);
        match args.action {
            Action::AddNode if graph.is_space() => {
                let node = args.new_node(tree, &graph, &animations)?;
                status = Some(graph.add_point(tree, node, args.position()?)?);
            }
            Action::AddNode => status = Some(args.add_node(tree, &graph, name?, &animations)?),
            Action::MoveNode => graph.move_node(tree, name?, args.position()?)?,
            Action::RemoveNode => graph.remove_node(tree, name?)?,
            Action::AddTransition => status = Some(args.add_transition(tree, &graph)?),
            Action::RemoveTransition => graph.unlink(tree, args.ends()?)?,
            Action::SetProperty | Action::SetRoot => args.set_property(tree, &graph)?,
        }
        // Only this makes an AnimationTree look for new parameters, such as a condition.
        tree.order(root, "emit_signal", args!["tree_changed"])?;
        Edited::new(tree, &graph, status)
    })
}

impl Edited {
    fn new(tree: &mut LiveTree, graph: &Graph, status: Option<Status>) -> Result<Self> {
        Ok(Self {
            status,
            nodes_count: graph.names(tree)?.len(),
            transitions_count: graph.links(tree)?.len(),
        })
    }
}

/// Whose animations a tree plays. Its own copy of a player's is only renewed at the end of a frame.
pub fn player_of(scene: &mut LiveTree, tree: Object) -> Result<Object> {
    let path: String = scene.engine.get(tree, "anim_player")?.to()?;
    Ok(if path.is_empty() { None } else { scene.child(tree, &path)? }.unwrap_or(tree))
}
