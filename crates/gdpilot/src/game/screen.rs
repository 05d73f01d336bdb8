//! Reading the screen without a picture.

use std::collections::HashMap;

use gdpilot_engine::{Object, Variant};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::input::PIXELS_TO_WINDOW;
use super::items::{HOLDER, Holder};
use super::{Play, shortened};
use crate::codes::{NOT_FOUND, NOT_UNIQUE};
use crate::error::{Error, Result};
use crate::values::abridged;

const INTERACTIVE: [&str; 9] = [
    "BaseButton",
    "LineEdit",
    "TextEdit",
    "Slider",
    "SpinBox",
    "ItemList",
    "Tree",
    "TabBar",
    "MenuBar",
];
/// For controls that show text, how to read it as the player does. The first that fits counts.
const TEXTS: [(&str, &str); 6] = [
    ("RichTextLabel", "node.get_parsed_text()"),
    ("LineEdit", "[node.text, '*'.repeat(node.text.length())][int(node.secret)]"),
    ("TextEdit", "node.text"),
    ("Label", "node.atr(node.text)"),
    ("Button", "node.atr(node.text)"),
    ("LinkButton", "node.atr(node.text)"),
];
const MENU: &str = "PopupMenu";
const MAX_TEXT_BYTES: usize = 500;

/// A control on the screen that shows text or takes input, or an item of one.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Widget {
    #[serde(skip)]
    pub(super) object: Object,
    pub path: String,
    pub class: String,
    /// A tab, a title, or a row of a list, tree or menu. `path` and `class` are those of what holds it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub item: bool,
    /// As shown: translated, without markup, and with a secret masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(serialize_with = "in_brief")]
    #[schemars(with = "Option<String>")]
    pub text: Option<String>,
    /// x, y, width and height, in screenshot pixels.
    pub rect: [f64; 4],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub interactive: bool,
    /// Also while the game's own pause keeps input from it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub disabled: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub focused: bool,
    /// Whether a toggle is on, or an item selected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<bool>,
    /// A slider's or a bar's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
}

/// What a control's children can be seen through.
#[derive(Clone, Copy)]
struct Opening {
    /// Left, top, right and bottom.
    edges: [f64; 4],
    is_faded_out: bool,
}

impl Opening {
    fn cut_to(self, [x, y, width, height]: [f64; 4]) -> Self {
        let [left, top, right, bottom] = self.edges;
        Self {
            edges: [left.max(x), top.max(y), right.min(x + width), bottom.min(y + height)],
            ..self
        }
    }

    fn rect(self) -> [f64; 4] {
        let [left, top, right, bottom] = self.edges;
        [left, top, right - left, bottom - top].map(f64::round)
    }

    fn is_open(self) -> bool {
        self.edges[0] < self.edges[2] && self.edges[1] < self.edges[3]
    }
}

impl Play<'_> {
    /// In the order of the tree, and with the engine's own, such as a dialog's buttons.
    pub fn visible_ui(&mut self) -> Result<Vec<Widget>> {
        let mut widgets = self.controls_on_screen()?;
        for ((_, formula), reading) in TEXTS.iter().zip(0..) {
            let kind = widgets.iter_mut().filter(|(_, own)| *own == reading);
            let kind: Vec<_> = kind.map(|(widget, _)| widget).collect();
            let texts = self.for_each(formula, &Vec::from_iter(kind.iter().map(|w| w.object)))?;
            for (widget, text) in kind.into_iter().zip(texts) {
                let text = text.as_str().unwrap_or_default().trim();
                widget.text = (!text.is_empty()).then(|| text.to_owned());
            }
        }
        let widgets = widgets.into_iter().map(|(widget, _)| widget);
        Ok(widgets.filter(|it| it.interactive || it.text.is_some() || it.value.is_some()).collect())
    }

    /// Each with its place in `TEXTS`, or -1.
    fn controls_on_screen(&mut self) -> Result<Vec<(Widget, i64)>> {
        let mut controls = self.descendants(self.game.root, "*", "Control")?;
        // A sub-viewport is only on the screen through a container.
        let is_shown = "node.is_visible_in_tree() and node.get_window().visible and \
            [node.get_viewport().get_parent(), root][int(node.get_viewport().is_class('Window'))]\
            .get_class() in ['Window', 'SubViewportContainer']";
        let mut shown = self.for_each(is_shown, &controls)?.into_iter();
        controls.retain(|_| shown.next() == Some(true.into()));

        let size = "root.get_stretch_transform() * root.get_visible_rect().size";
        let [width, height] =
            self.game.engine.evaluate(size, &[("root", self.game.root.into())])?.to()?;
        let screen = Opening { edges: [0.0, 0.0, width, height], is_faded_out: false };
        let (mut widgets, mut openings) = (Vec::new(), HashMap::new());
        for (object, row) in controls.iter().zip(self.for_each(&facts_formula(), &controls)?) {
            let [parent, clips, is_clear, rect, reading, holder, facts] = row.into_tuple()?;
            let rect = rect.to::<[f64; 4]>()?.map(f64::round);
            let outer = parent.to::<Option<Object>>()?.and_then(|parent| openings.get(&parent));
            let mut outer: Opening = outer.copied().unwrap_or(screen);
            outer.is_faded_out |= is_clear.to::<bool>()?;
            let own = outer.cut_to(rect);
            openings.insert(*object, if clips.to()? { own } else { outer });
            let widget = Widget::new(*object, rect, facts)?;
            if own.is_open() && (widget.interactive || !own.is_faded_out) {
                let items = match Holder::ALL.get(holder.to::<i64>()? as usize) {
                    Some(holder) => self.items_on_screen(&widget, *holder, own)?,
                    None => Vec::new(),
                };
                widgets.push((widget, reading.to()?));
                widgets.extend(items.into_iter().map(|item| (item, -1)));
            }
        }
        Ok(widgets)
    }

    /// Each one's `rect` is the part of it that is in view.
    fn items_on_screen(
        &mut self,
        control: &Widget,
        holder: Holder,
        opening: Opening,
    ) -> Result<Vec<Widget>> {
        let formula = "[node.size, node.get_window().get_path()]";
        let facts = self.game.engine.evaluate(formula, &[("node", control.object.into())])?;
        let [size, window] = facts.into_tuple()?;
        let ([left, top, width, height], size) = (control.rect, size.to::<[f64; 2]>()?);
        let (across, down) = (width / size[0], height / size[1]);
        let mut model = Widget { item: true, interactive: true, focused: false, ..control.clone() };
        if holder == Holder::Menu {
            (model.path, model.class) = (window.to()?, MENU.into());
        }
        let shown = self.items(control.object, holder)?.into_iter().filter_map(|item| {
            let ([x, y, width, height], text) = (item.rect, item.text.trim());
            let own =
                opening.cut_to([left + x * across, top + y * down, width * across, height * down]);
            (own.is_open() && !text.is_empty()).then(|| Widget {
                text: Some(text.to_owned()),
                rect: own.rect(),
                disabled: model.disabled || item.disabled,
                checked: item.selected.then_some(true),
                ..model.clone()
            })
        });
        Ok(shown.collect())
    }

    /// The one control that a player would take the text to mean.
    pub(super) fn control_showing(&mut self, text: &str) -> Result<Widget> {
        let widgets = self.visible_ui()?;
        let rank = |widget: &Widget| {
            let is_exact = widget.text.as_ref().is_some_and(|own| as_read(own) == as_read(text));
            // An open menu is in front, and often repeats what its button says.
            (is_exact, widget.class == MENU, widget.interactive, !widget.disabled)
        };
        let mut matching: Vec<_> = widgets.iter().filter(|widget| widget.shows(text)).collect();
        let best = matching.iter().map(|widget| rank(widget)).max();
        matching.retain(|widget| Some(rank(widget)) == best);
        match matching[..] {
            [only] => Ok(only.clone()),
            [] => {
                let texts: Vec<_> = widgets
                    .iter()
                    .filter_map(|w| w.text.as_deref())
                    .filter(|text| text.len() <= MAX_TEXT_BYTES)
                    .collect();
                Err(Error::new(NOT_FOUND, format!("Nothing on the screen says {text:?}."))
                    .suggest_nearest(text, &texts, "runtime_get_ui lists what is there."))
            }
            _ => {
                let paths = abridged(matching.iter().map(|widget| widget.path.as_str()));
                Err(Error::new(NOT_UNIQUE, format!("Several controls say {text:?}: {paths}."))
                    .suggest("Give the node_path or the position of one."))
            }
        }
    }
}

/// `[a, b][int(test)]` stands for a choice, which an expression does not have.
fn facts_formula() -> String {
    let tests = |classes: &[&str]| {
        Vec::from_iter(classes.iter().map(|it| format!("node.is_class('{it}')")))
    };
    let (readings, interactive) = (tests(&TEXTS.map(|(class, _)| class)), tests(&INTERACTIVE));
    format!(
        "[[node.get_parent_control(), null][int(node.top_level)], node.clip_contents, node.modulate.a == 0, \
         ({PIXELS_TO_WINDOW}).affine_inverse() * node.get_viewport().get_screen_transform() \
         * node.get_global_transform_with_canvas() * Rect2(Vector2(), node.size), [{}].find(true), {HOLDER}, \
         [node.get_path(), node.get_class(), {}, node.has_focus(), \
         false in [node.get('editable'), node.can_process()] or true in [node.get('disabled')], \
         [null, node.get('button_pressed')][int(true in [node.get('toggle_mode')])], \
         [null, node.get('value')][int(node.is_class('Range'))]]]",
        readings.join(", "),
        interactive.join(" or "),
    )
}

impl Widget {
    fn new(object: Object, rect: [f64; 4], facts: Variant) -> Result<Self> {
        let [path, class, interactive, focused, disabled, checked, value] = facts.into_tuple()?;
        let interactive = interactive.to()?;
        Ok(Self {
            object,
            path: path.to()?,
            class: class.to()?,
            item: false,
            text: None,
            rect,
            interactive,
            disabled: interactive && disabled.to()?,
            focused: focused.to()?,
            checked: checked.to().ok(),
            value: value.to().ok(),
        })
    }

    pub fn centre(&self) -> [f64; 2] {
        let [x, y, width, height] = self.rect;
        [x + width / 2.0, y + height / 2.0].map(f64::floor)
    }

    pub(super) fn shows(&self, text: &str) -> bool {
        self.text.as_ref().is_some_and(|own| as_read(own).contains(&as_read(text)))
    }
}

/// A search sees all of a long text, and a reply has its start.
fn in_brief<S: Serializer>(text: &Option<String>, to: S) -> Result<S::Ok, S::Error> {
    text.as_deref().map(|text| shortened(text, MAX_TEXT_BYTES)).serialize(to)
}

/// Without regard to case, or to where lines break.
fn as_read(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase()
}
