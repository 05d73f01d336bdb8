//! What a player sees as controls, though they are no nodes: tabs, titles, and the rows
//! of lists, trees and menus.

use gdpilot_engine::{Object, Variant};

use super::Play;
use crate::error::Result;

/// For a control, its place in `Holder::ALL` or -1. A menu draws its items on a bare control.
pub const HOLDER: &str = "[node.is_class('TabBar'), node.is_class('ItemList'), \
    node.is_class('Tree'), node.is_class('MenuBar'), node.is_class('FoldableContainer'), \
    node.get_window().is_class('PopupMenu') and \
    node.get_parent().is_class('ScrollContainer') and not node.is_class('Range') and \
    not node.is_class('TextureRect') and not node.is_class('Container')].find(true)";
/// No row of a tree is lower, in pixels.
const ROW_PROBE: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    Tabs,
    List,
    Tree,
    Bar,
    Fold,
    Menu,
}

impl Holder {
    pub const ALL: [Self; 6] =
        [Self::Tabs, Self::List, Self::Tree, Self::Bar, Self::Fold, Self::Menu];
}

pub struct Item {
    pub text: String,
    /// In the holder's own space.
    pub rect: [f64; 4],
    pub disabled: bool,
    pub selected: bool,
}

impl Item {
    fn read(facts: Variant) -> Result<Self> {
        let [text, rect, disabled, selected] = facts.into_tuple()?;
        let (text, rect) = (text.to()?, rect.to()?);
        Ok(Self { text, rect, disabled: disabled.to()?, selected: selected.to()? })
    }

    /// A row that is null is not shown.
    fn read_shown(rows: Vec<Variant>) -> Result<Vec<Self>> {
        rows.into_iter().filter(|row| *row != Variant::Nil).map(Self::read).collect()
    }
}

impl Play<'_> {
    pub(super) fn items(&mut self, control: Object, holder: Holder) -> Result<Vec<Item>> {
        let rows = match holder {
            // A tab that is hidden or scrolled away keeps its old rectangle.
            Holder::Tabs => self.for_indices(
                control,
                "tab_count",
                "[null, [node.atr(node.get_tab_title(item)), node.get_tab_rect(item), \
                 node.is_tab_disabled(item), node.current_tab == item]]\
                 [int(node.get_tab_idx_at_point(node.get_tab_rect(item).get_center()) == item)]",
            )?,
            Holder::List => self.for_indices(
                control,
                "item_count",
                "[node.atr(node.get_item_text(item)), \
                 Transform2D(Vector2(1 - 2 * int(node.is_layout_rtl()), 0), Vector2(0, 1), \
                 Vector2(node.size.x * int(node.is_layout_rtl()), 0)) * Rect2(\
                 node.get_item_rect(item).position - \
                 Vector2(node.get_h_scroll_bar().value, node.get_v_scroll_bar().value), \
                 node.get_item_rect(item).size), node.is_item_disabled(item), node.is_selected(item)]",
            )?,
            Holder::Tree => self.cells(control)?,
            Holder::Bar => return self.titles(control),
            Holder::Fold => self.heading(control)?,
            Holder::Menu => return self.menu_items(control),
        };
        Item::read_shown(rows)
    }

    /// Only the rows in view are looked at, however large the tree.
    fn cells(&mut self, tree: Object) -> Result<Vec<Variant>> {
        let [_, height]: [f64; 2] = self.game.engine.get(tree, "size")?.to()?;
        let columns: i64 = self.game.engine.get(tree, "columns")?.to()?;
        let probes = (0..height as i64).step_by(ROW_PROBE).map(Variant::from);
        let formula = "node.get_item_at_position(Vector2(node.size.x / 2, item))";
        let mut rows = self.for_items(formula, tree, probes)?;
        rows.dedup();
        let cells = rows.iter().flat_map(|row| {
            (0..columns).map(|column| gdpilot_engine::args![row.clone(), column].into())
        });
        let formula = "[node.atr(item[0].get_text(item[1])), \
            node.get_item_area_rect(item[0], item[1]), \
            not item[0].is_selectable(item[1]) and not item[0].is_editable(item[1]), \
            item[0].is_selected(item[1])]";
        self.for_items(formula, tree, cells)
    }

    /// The engine does not tell where they are, so they are laid out as it does.
    fn titles(&mut self, bar: Object) -> Result<Vec<Item>> {
        let facts = "[node.get_menu_count() * int(not node.is_native_menu()), node.size.x, \
            node.get_theme_constant('h_separation'), node.is_layout_rtl()]";
        let facts = self.game.engine.evaluate(facts, &[("node", bar.into())])?;
        let [count, full, gap, is_mirrored] = facts.into_tuple()?;
        let (full, gap, is_mirrored): (f64, i64, bool) = (full.to()?, gap.to()?, is_mirrored.to()?);
        let rows = "[null, [node.atr(node.get_menu_title(item)), Rect2(Vector2(), \
            node.get_theme_font('font').get_string_size(node.atr(node.get_menu_title(item)), 0, -1, \
            node.get_theme_font_size('font_size')) + node.get_theme_stylebox('normal').get_minimum_size()), \
            node.is_menu_disabled(item), false]][int(not node.is_menu_hidden(item))]";
        let rows = self.for_items(rows, bar, (0..count.to::<i64>()?).map(Variant::from))?;
        let (mut items, mut offset) = (Item::read_shown(rows)?, 0.0);
        for Item { rect: [x, _, width, _], .. } in &mut items {
            *x = if is_mirrored { full - offset - *width } else { offset };
            offset += *width + gap as f64;
        }
        Ok(items)
    }

    fn heading(&mut self, container: Object) -> Result<Vec<Variant>> {
        let height = "node.get_theme_font('font').get_height(node.get_theme_font_size('font_size')) \
            + node.get_theme_stylebox('title_panel').get_minimum_size().y";
        let height = self.game.engine.evaluate(height, &[("node", container.into())])?;
        let row = "[node.atr(node.title), \
            Rect2(0, (node.size.y - item) * node.title_position, node.size.x, item), false, not node.folded]";
        self.for_items(row, container, std::iter::once(height))
    }

    /// The engine tells only the height of them all, so each one's share is worked out as it does.
    fn menu_items(&mut self, control: Object) -> Result<Vec<Item>> {
        let inputs = [("node", control.into())];
        let facts = "[node.get_window(), node.size.x, node.custom_minimum_size.y, \
            node.get_window().get_theme_constant('v_separation')]";
        let [menu, width, total, gap] = self.game.engine.evaluate(facts, &inputs)?.into_tuple()?;
        let (menu, gap): (Object, i64) = (menu.to()?, gap.to()?);
        let rows = "[[node.atr(node.get_item_text(item)), Rect2(), \
            node.is_item_disabled(item) or node.is_item_separator(item), node.is_item_checked(item)], \
            float([max(node.get_theme_font('font').get_string_size(node.atr(node.get_item_text(item)) \
            + ' ', 0, -1, node.get_theme_font_size('font_size')).y, \
            node.get_theme_icon('checked').get_height() * int(node.is_item_checkable(item))), \
            node.get_theme_stylebox('separator').get_minimum_size().y]\
            [int(node.is_item_separator(item) and node.get_item_text(item) == '')])]";
        let rows = self.for_indices(menu, "item_count", rows)?;
        let icons = "[node.get_item_icon(item).get_size(), \
            Vector2(node.get_item_icon_max_width(item), node.get_theme_constant('icon_max_width'))]";
        let icons = self.for_indices(menu, "item_count", icons)?;
        let (mut items, mut bottom, width) = (Vec::new(), 0.0, width.to()?);
        for (row, icon) in rows.into_iter().zip(icons) {
            let [facts, height] = row.into_tuple()?;
            let height = height.to::<f64>()?.max(icon_height(icon).unwrap_or(0.0)) + gap as f64;
            items.push(Item { rect: [0.0, bottom, width, height], ..Item::read(facts)? });
            bottom += height;
        }
        let scale = total.to::<f64>()? / bottom;
        for Item { rect: [_, y, _, height], .. } in &mut items {
            (*y, *height) = (*y * scale, *height * scale);
        }
        Ok(items)
    }

    fn for_indices(&mut self, node: Object, count: &str, formula: &str) -> Result<Vec<Variant>> {
        let count: i64 = self.game.engine.get(node, count)?.to()?;
        self.for_items(formula, node, (0..count).map(Variant::from))
    }
}

fn icon_height(facts: Variant) -> Result<f64> {
    let [size, limits] = facts.into_tuple()?;
    let ([width, height], limits): ([f64; 2], [f64; 2]) = (size.to()?, limits.to()?);
    Ok(height * limits.into_iter().filter(|limit| *limit > 0.0).fold(width, f64::min) / width)
}
