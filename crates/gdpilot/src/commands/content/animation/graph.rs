//! A state machine, blend tree or blend space, seen as named nodes with links between them.

use gdpilot_engine::{Object, Type, args};
use plainspoken::AnyValue;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::commands::content::{invalid, unknown, within};
use crate::error::Result;
use crate::live::LiveTree;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Machine,
    BlendTree,
    /// A blend space's nodes are its points, which go by their numbers.
    Space1D,
    Space2D,
}

const CLASSES: [&str; 4] = [
    "AnimationNodeStateMachine",
    "AnimationNodeBlendTree",
    "AnimationNodeBlendSpace1D",
    "AnimationNodeBlendSpace2D",
];

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SwitchMode {
    Immediate,
    Sync,
    AtEnd,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AdvanceMode {
    Disabled,
    Enabled,
    Auto,
}

pub struct Graph {
    pub object: Object,
    pub kind: Kind,
}

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    root_type: &'static str,
    nodes: Vec<GraphNode>,
    transitions: Vec<Link>,
}

#[derive(Serialize, JsonSchema)]
struct GraphNode {
    name: String,
    r#type: String,
    position: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    animation: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Link {
    from: String,
    to: String,
    /// In a blend tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<i64>,
    /// In a state machine.
    #[serde(flatten)]
    transition: Option<Transition>,
    /// What `transition` is read from, which only a listing needs.
    #[serde(skip)]
    object: Option<Object>,
}

#[derive(Serialize, JsonSchema)]
struct Transition {
    switch_mode: Option<SwitchMode>,
    advance_mode: Option<AdvanceMode>,
    advance_condition: String,
}

impl Link {
    pub fn joins(&self, ends: [&str; 2]) -> bool {
        ends == [&self.from, &self.to]
    }

    /// Any link does where no input is asked for.
    pub fn enters(&self, input: Option<u32>) -> bool {
        input.zip(self.input).is_none_or(|(wanted, actual)| i64::from(wanted) == actual)
    }
}

impl Transition {
    fn read(tree: &mut LiveTree, object: Object) -> Result<Self> {
        let switch: i64 = tree.ask(object, "get_switch_mode", args![])?;
        let advance: i64 = tree.ask(object, "get_advance_mode", args![])?;
        Ok(Self {
            switch_mode: [SwitchMode::Immediate, SwitchMode::Sync, SwitchMode::AtEnd]
                .get(switch as usize)
                .copied(),
            advance_mode: [AdvanceMode::Disabled, AdvanceMode::Enabled, AdvanceMode::Auto]
                .get(advance as usize)
                .copied(),
            advance_condition: tree.ask(object, "get_advance_condition", args![])?,
        })
    }
}

impl Graph {
    /// `None` for a node that has none inside it.
    pub fn of(tree: &mut LiveTree, object: Object) -> Result<Option<Self>> {
        for kind in [Kind::Machine, Kind::BlendTree, Kind::Space1D, Kind::Space2D] {
            if tree.is_a(object, CLASSES[kind as usize])? {
                return Ok(Some(Self { object, kind }));
            }
        }
        Ok(None)
    }

    pub fn new(tree: &mut LiveTree, object: Object, name: &str) -> Result<Self> {
        tree.one_of(object, name, &CLASSES)?;
        Ok(Self::of(tree, object)?.expect("it is of one of the classes"))
    }

    pub fn is_space(&self) -> bool {
        matches!(self.kind, Kind::Space1D | Kind::Space2D)
    }

    pub fn names(&self, tree: &mut LiveTree) -> Result<Vec<String>> {
        if !self.is_space() {
            return tree.ask(self.object, "get_node_list", args![]);
        }
        let count: i64 = tree.ask(self.object, "get_blend_point_count", args![])?;
        Ok((0..count).map(|point| point.to_string()).collect())
    }

    pub fn node(&self, tree: &mut LiveTree, name: &str) -> Result<Object> {
        if self.is_space() {
            let point = self.point(tree, name)?;
            return tree.ask(self.object, "get_blend_point_node", args![point]);
        }
        if tree.ask(self.object, "has_node", args![name])? {
            return tree.ask(self.object, "get_node", args![name]);
        }
        let kind = if self.kind == Kind::Machine { "state" } else { "node" };
        Err(unknown(kind, name, &self.names(tree)?))
    }

    pub fn move_node(&self, tree: &mut LiveTree, name: &str, position: &AnyValue) -> Result<()> {
        if self.is_space() {
            return self.move_point(tree, name, position);
        }
        self.node(tree, name)?;
        let position = tree.argument("position", position, Type::Vector2)?;
        tree.order(self.object, "set_node_position", args![name, position]).map(drop)
    }

    pub fn links(&self, tree: &mut LiveTree) -> Result<Vec<Link>> {
        let stored = match self.kind {
            Kind::Machine => "transitions",
            Kind::BlendTree => "node_connections",
            Kind::Space1D | Kind::Space2D => return Ok(Vec::new()),
        };
        let triples = tree.engine.get(self.object, stored)?.into_items()?;
        let links = triples.as_chunks::<3>().0.iter().cloned().map(|[first, second, third]| {
            Ok(match self.kind == Kind::Machine {
                true => Link {
                    from: first.to()?,
                    to: second.to()?,
                    input: None,
                    transition: None,
                    object: third.to()?,
                },
                false => Link {
                    from: third.to()?,
                    to: first.to()?,
                    input: Some(second.to()?),
                    object: None,
                    transition: None,
                },
            })
        });
        links.collect()
    }

    pub fn list(&self, tree: &mut LiveTree) -> Result<Listing> {
        let mut nodes = Vec::new();
        for (name, point) in self.names(tree)?.into_iter().zip(0..) {
            let node = self.node(tree, &name)?;
            let position = match self.is_space() {
                true => tree.order(self.object, "get_blend_point_position", args![point])?,
                false => tree.order(self.object, "get_node_position", args![&name])?,
            };
            nodes.push(GraphNode {
                name,
                r#type: tree.ask(node, "get_class", args![])?,
                position: tree.show_value(&position)?,
                animation: tree.engine.get(node, "animation")?.as_str().map(str::to_owned),
            });
        }
        let root_type = CLASSES[self.kind as usize];
        let mut transitions = self.links(tree)?;
        for link in &mut transitions {
            link.transition = link.object.map(|it| Transition::read(tree, it)).transpose()?;
        }
        Ok(Listing { root_type, nodes, transitions })
    }

    fn link(&self, tree: &mut LiveTree, ends: [&str; 2]) -> Result<Link> {
        let mut links = self.links(tree)?;
        let known: Vec<_> =
            links.iter().map(|link| format!("{} to {}", link.from, link.to)).collect();
        let at = links.iter().position(|link| link.joins(ends));
        Ok(links.swap_remove(at.ok_or_else(|| unknown("transition", &ends.join(" to "), &known))?))
    }

    pub fn transition(&self, tree: &mut LiveTree, ends: [&str; 2]) -> Result<Object> {
        let transition = self.link(tree, ends)?.object;
        transition.ok_or_else(|| invalid("A blend tree's connection has no properties."))
    }

    pub fn remove_node(&self, tree: &mut LiveTree, name: &str) -> Result<()> {
        if self.is_space() {
            let point = self.point(tree, name)?;
            return tree.order(self.object, "remove_blend_point", args![point]).map(drop);
        }
        self.node(tree, name)?;
        if matches!(
            (self.kind, name),
            (Kind::Machine, "Start" | "End") | (Kind::BlendTree, "output")
        ) {
            return Err(invalid(format!("{name} is built in, and stays.")));
        }
        tree.order(self.object, "remove_node", args![name]).map(drop)
    }

    pub fn add_transition(
        &self,
        tree: &mut LiveTree,
        [from, to]: [&str; 2],
        transition: Object,
    ) -> Result<()> {
        self.node(tree, from)?;
        self.node(tree, to)?;
        if from == to || from == "End" || to == "Start" {
            return Err(invalid(
                "A transition joins two different states, and neither leaves End nor enters Start.",
            ));
        }
        tree.order(self.object, "add_transition", args![from, to, transition]).map(drop)
    }

    pub fn connect(
        &self,
        tree: &mut LiveTree,
        [from, to]: [&str; 2],
        input: Option<u32>,
    ) -> Result<()> {
        self.node(tree, from)?;
        let (receiver, links) = (self.node(tree, to)?, self.links(tree)?);
        let feeds =
            |name: &str| links.iter().find(|link| link.from == name).map(|link| link.to.as_str());
        if let Some(fed) = feeds(from) {
            return Err(invalid(format!("{from} feeds {fed}, and a node feeds only one input."))
                .suggest("Disconnect it first, with remove_transition."));
        }
        // The engine would recurse without end.
        let mut downstream =
            std::iter::successors(Some(to), |name| feeds(name)).take(links.len() + 1);
        if from == "output" || downstream.any(|name| name == from) {
            return Err(invalid(format!("{from} cannot feed {to}, which comes before it.")));
        }
        let count: i64 = tree.ask(receiver, "get_input_count", args![])?;
        let feeder = |input| links.iter().find(|link| link.to == to && link.input == Some(input));
        let input = match input {
            Some(input) => within(input, count, "input")?,
            None => (0..count)
                .find(|&input| feeder(input).is_none())
                .ok_or_else(|| invalid(format!("{to} has no free input.")))?,
        };
        // The engine would cut that connection without a word.
        if let Some(Link { from: other, .. }) = feeder(input) {
            return Err(invalid(format!("{other} feeds input {input} of {to}."))
                .suggest("Disconnect it first, with remove_transition."));
        }
        tree.order(self.object, "connect_node", args![to, input, from]).map(drop)
    }

    pub fn unlink(&self, tree: &mut LiveTree, ends @ [from, to]: [&str; 2]) -> Result<()> {
        match self.link(tree, ends)?.input {
            Some(input) => tree.order(self.object, "disconnect_node", args![to, input]),
            None => tree.order(self.object, "remove_transition", args![from, to]),
        }
        .map(drop)
    }
}
