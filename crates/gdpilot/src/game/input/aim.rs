//! Where on the window a press goes, and whether it reaches the node that was meant.

use gdpilot_engine::{Object, Type, Variant, args};

use crate::codes::NOT_CLICKABLE;
use crate::error::{Error, Result};
use crate::game::Play;
use crate::game::screen::Widget;
use crate::live::Node;

/// A screenshot has neither the black bars of a stretched window nor its last scaling.
pub const PIXELS_TO_WINDOW: &str =
    "root.get_final_transform() * root.get_stretch_transform().affine_inverse()";
const MOUSE_FILTER_STOP: Variant = Variant::Int(0);
const MOUSE_FILTER_IGNORE: Variant = Variant::Int(2);
/// Where in its own space a node is aimed at, if the formula has a value. Else it is the origin.
const MIDDLES: [(&str, &str); 5] = [
    ("Control", "node.size / 2"),
    ("Sprite2D", "node.get_rect().get_center()"),
    (
        "TouchScreenButton",
        "node.texture_normal.get_size() / 2 * int(node.shape_centered or not node.shape)",
    ),
    (
        "CollisionObject2D",
        "node.shape_owner_get_transform(node.get_shape_owners()[0]) * node.shape_owner_get_shape(\
         node.get_shape_owners()[0], [0][int(node.shape_owner_get_shape_count(node.get_shape_owners()[0]) == 0)])\
         .get_rect().get_center()",
    ),
    ("CollisionObject3D", "node.shape_owner_get_transform(node.get_shape_owners()[0]).origin"),
];

pub type Point = [f64; 2];

#[derive(Clone)]
pub enum Aim {
    Here,
    /// A pixel of a full-size screenshot.
    Pixel(Point),
    World(Point),
    /// A `Vector3` in the 3D world.
    Space(Variant),
    Node(String),
    /// What a control says.
    Text(String),
}

impl Play<'_> {
    /// The window's pixel that the aim is at. A press `must_arrive`, which a hover need not.
    pub(super) fn locate(&mut self, aim: &Aim, must_arrive: bool) -> Result<Option<Point>> {
        let node = match aim {
            Aim::Here => return Ok(None),
            Aim::Node(path) => self.tree().node(path)?,
            Aim::Text(text) => match self.control_showing(text)? {
                item if item.item => return self.locate_item(&item, must_arrive).map(Some),
                Widget { object, path, .. } => Node { object, path },
            },
            Aim::Pixel(pixel) => {
                return self.place(PIXELS_TO_WINDOW, *pixel, must_arrive).map(Some);
            }
            Aim::Space(place) => return self.project(place, must_arrive).map(Some),
            Aim::World(place) => {
                let transform = "root.get_final_transform() * root.get_canvas_transform()";
                return self.place(transform, *place, must_arrive).map(Some);
            }
        };
        self.locate_node(&node, must_arrive).map(Some)
    }

    fn place(&mut self, transform: &str, given: Point, must_arrive: bool) -> Result<Point> {
        let inputs = [("root", self.game.root.into()), ("point", vector(given))];
        let point = self.pixel(&format!("{transform} * point"), &inputs)?;
        if must_arrive && !self.is_on_screen(point)? {
            return Err(Error::new(NOT_CLICKABLE, format!("{given:?} is off the screen."))
                .suggest("`position` is in the pixels of a full-size screenshot."));
        }
        Ok(point)
    }

    fn project(&mut self, place: &Variant, must_arrive: bool) -> Result<Point> {
        let inputs = [("root", self.game.root.into()), ("place", place.clone())];
        let test = "root.get_camera_3d().is_position_in_frustum(place)";
        match self.game.engine.evaluate(test, &inputs).ok() {
            Some(Variant::Bool(is_seen)) if is_seen || !must_arrive => self.pixel(
                "root.get_final_transform() * root.get_camera_3d().unproject_position(place)",
                &inputs,
            ),
            _ => Err(Error::new(NOT_CLICKABLE, "No Camera3D of the main window sees that place.")
                .suggest("Move the camera, or give a `position` from a screenshot.")),
        }
    }

    /// A real pointer is at whole pixels.
    fn pixel(&mut self, formula: &str, inputs: &[(&str, Variant)]) -> Result<Point> {
        Ok(self.game.engine.evaluate(formula, inputs)?.to::<Point>()?.map(f64::round))
    }

    fn is_on_screen(&mut self, point: Point) -> Result<bool> {
        let formula = "(root.get_final_transform() * root.get_visible_rect()).has_point(point)";
        let inputs = [("root", self.game.root.into()), ("point", vector(point))];
        Ok(self.game.engine.evaluate(formula, &inputs)?.to()?)
    }

    fn locate_node(&mut self, node: &Node, must_arrive: bool) -> Result<Point> {
        const CAMERA: &str = "node.get_viewport().get_camera_3d()";
        let (lineage, inputs) =
            (self.tree().lineage_of(node.object)?, [("node", node.object.into())]);
        let is = |class: &str| lineage.iter().any(|base| base == class);
        self.require_in_picture(node)?;
        let middle = MIDDLES.iter().find(|(class, _)| is(class));
        let middle =
            middle.and_then(|(_, formula)| self.game.engine.evaluate(formula, &inputs).ok());
        let origin = if is("Node3D") {
            Variant::Math(Type::Vector3, vec![0.0; 3])
        } else {
            vector([0.0; 2])
        };
        let inputs = [("node", node.object.into()), ("middle", middle.unwrap_or(origin))];
        let in_viewport = match () {
            () if is("CanvasItem") => "node.get_global_transform_with_canvas() * middle",
            () if is("Node3D") => {
                let test = format!("{CAMERA}.is_position_in_frustum(node.to_global(middle))");
                if self.game.engine.evaluate(&test, &inputs).ok() != Some(true.into()) {
                    return Err(unreachable(node, "is not in a camera's view"));
                }
                &format!("{CAMERA}.unproject_position(node.to_global(middle))")
            }
            () => return Err(unreachable(node, "has no place on the screen")),
        };
        let formula = format!("node.get_viewport().get_screen_transform() * ({in_viewport})");
        let point = self.pixel(&formula, &inputs)?;
        if must_arrive {
            self.require_reachable(node, point, is("Control"))?;
        }
        Ok(point)
    }

    fn locate_item(&mut self, item: &Widget, must_arrive: bool) -> Result<Point> {
        let point = self.place(PIXELS_TO_WINDOW, item.centre(), false)?;
        if must_arrive {
            let path = format!("{:?} in {}", item.text.as_deref().unwrap_or_default(), item.path);
            let node = Node { object: item.object, path };
            self.require_in_picture(&node)?;
            self.require_reachable(&node, point, true)?;
            if item.disabled {
                return Err(unreachable(&node, "is disabled"));
            }
        }
        Ok(point)
    }

    /// Only the game knows where a sub-viewport's texture is shown, if no container shows it.
    fn require_in_picture(&mut self, node: &Node) -> Result<()> {
        let mut holds = |formula| {
            self.game.engine.evaluate(formula, &[("node", node.object.into())]).ok()
                == Some(true.into())
        };
        if holds(
            "node.get_viewport().is_class('SubViewport') and \
            not node.get_viewport().get_parent().is_class('SubViewportContainer')",
        ) {
            return Err(unreachable(
                node,
                "is in a SubViewport that no SubViewportContainer shows",
            )
            .suggest("Aim at the mesh or sprite that shows it, or at a screenshot's `position`."));
        }
        if holds("node.get_window().get_window_id() > 0") {
            return Err(unreachable(node, "is in a separate window of the desktop").suggest(
                "Start the game with display=none, which keeps all windows in the main one.",
            ));
        }
        Ok(())
    }

    fn require_reachable(&mut self, node: &Node, point: Point, is_control: bool) -> Result<()> {
        self.require_usable(node)?;
        if !self.is_on_screen(point)? {
            return Err(unreachable(node, "is off the screen"));
        }
        let verdict = self.require_uncovered(node, point, is_control);
        if verdict.is_err() {
            self.hover(self.game.inputs.pointer.position)?;
        }
        verdict
    }

    pub(super) fn require_usable(&mut self, node: &Node) -> Result<()> {
        let formula = "[node.is_visible_in_tree() and node.get_window().visible, \
            node.get('disabled'), node.can_process(), node.get_window(), \
            node.get_window().get_last_exclusive_window()]";
        let facts = self.game.engine.evaluate(formula, &[("node", node.object.into())])?;
        let [is_visible, is_disabled, is_awake, window, dialog] = facts.into_tuple()?;
        match () {
            () if is_visible != true.into() => Err(unreachable(node, "is hidden")),
            () if is_disabled == true.into() => Err(unreachable(node, "is disabled")),
            () if is_awake != true.into() => Err(unreachable(node, "is paused")),
            () if dialog != window => {
                Err(self.covered(node, "is blocked by the dialog", dialog.to()?)?)
            }
            () => Ok(()),
        }
    }

    fn require_uncovered(&mut self, node: &Node, point: Point, is_control: bool) -> Result<()> {
        self.hover(point)?;
        let viewport: Object = self.game.engine.call(node.object, "get_viewport", args![])?.to()?;
        let top = self.hovered_in(viewport)?;
        // A label that ignores the mouse stands for the button that it is in.
        let mut meant = node.object;
        while is_control && self.game.engine.get(meant, "mouse_filter")? == MOUSE_FILTER_IGNORE {
            let parent = self.parent_control(meant)?;
            meant = parent.ok_or_else(|| unreachable(node, "ignores the mouse"))?;
        }
        // A click that a control lets pass goes on to its parent, and then to the world.
        let mut hit = top;
        while let Some(control) = hit {
            if control == meant {
                return Ok(());
            }
            if self.game.engine.get(control, "mouse_filter")? == MOUSE_FILTER_STOP {
                break;
            }
            hit = self.parent_control(control)?;
        }
        if let Some(cover) = self.cover_outside(viewport, node, point)? {
            return Err(self.covered(node, "is covered by", cover)?);
        }
        let engine = &mut self.game.engine;
        match if is_control { top } else { hit } {
            Some(around)
                if is_control && engine.call(around, "is_ancestor_of", args![meant])?.to()? =>
            {
                Err(self.covered(node, "is clipped or scrolled out of view in", around)?)
            }
            Some(cover) => Err(self.covered(node, "is covered by", cover)?),
            None if is_control => Err(unreachable(node, "is clipped or scrolled out of view")),
            None => Ok(()),
        }
    }

    /// A window over the point, or a control in front of the node's own sub-viewport.
    fn cover_outside(
        &mut self,
        viewport: Object,
        node: &Node,
        point: Point,
    ) -> Result<Option<Object>> {
        let (root, windows) = (self.game.root, self.embedded_windows()?);
        for window in windows.into_iter().rev().take_while(|window| *window != viewport) {
            let formula = "(window.get_screen_transform() * window.get_visible_rect().grow_side(1, \
                window.get_theme_constant('title_height') * int(not window.borderless))).has_point(point)";
            let inputs = [("window", window.into()), ("point", vector(point))];
            if self.game.engine.evaluate(formula, &inputs)?.to()? {
                return Ok(Some(window));
            }
        }
        let Some(front) = self.hovered_in(root)?.filter(|_| viewport != root) else {
            return Ok(None);
        };
        let holds_node: bool =
            self.game.engine.call(front, "is_ancestor_of", args![node.object])?.to()?;
        Ok((!holds_node).then_some(front))
    }

    fn hovered_in(&mut self, viewport: Object) -> Result<Option<Object>> {
        Ok(self.game.engine.call(viewport, "gui_get_hovered_control", args![])?.to()?)
    }

    fn parent_control(&mut self, control: Object) -> Result<Option<Object>> {
        Ok(self.game.engine.call(control, "get_parent_control", args![])?.to()?)
    }

    fn covered(&mut self, node: &Node, how: &str, cover: Object) -> Result<Error> {
        let cover = self.tree().path_of(cover)?.unwrap_or_default();
        Ok(unreachable(node, &format!("{how} {cover}")).context("covered_by", cover))
    }
}

pub fn vector([x, y]: Point) -> Variant {
    Variant::vector2(x, y)
}

pub fn unreachable(node: &Node, why: &str) -> Error {
    Error::new(NOT_CLICKABLE, format!("{} {why}.", node.path))
        .suggest("Bring the game to where a player could reach it, then try again.")
}
