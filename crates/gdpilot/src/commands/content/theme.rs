//! Theme files.

use gdpilot_engine::{Object, Type, Variant, args};
use gdpilot_project::ResPath;
use plainspoken::{AnyValue, Command};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::files::change_or_make_file;
use super::preset::spelt_flat;
use super::{RESOURCE_FILE, each, invalid};
use crate::codes::PROPERTY;
use crate::error::Result;
use crate::host::{Handlers, Session};
use crate::live::LiveTree;

const SIDES: [&str; 4] = ["left", "top", "right", "bottom"];
/// One number that stands for four of a style box's properties.
const SHORTHANDS: [(&str, [&str; 4]); 5] = [
    ("border_width", SIDES),
    ("content_margin", SIDES),
    ("expand_margin", SIDES),
    ("texture_margin", SIDES),
    ("corner_radius", ["top_left", "top_right", "bottom_right", "bottom_left"]),
];

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    vec![
        host.edit("theme_edit", "Make or change a Theme file: the colours, fonts and style boxes of controls.", edit)
            .errors(RESOURCE_FILE)
            .errors(PROPERTY)
            .idempotent()
            .positional("file_path")
            .keywords(&["ui", "style", "skin", "button", "menu", "stylebox", "font"])
            .example("Rounded buttons", r#"gdpilot theme edit res://theme.tres --edits '[{"type_name": "Button", "property_type": "stylebox", "property": "normal", "value": {"bg_color": "teal", "corner_radius": 8}}]'"#),
    ]
}

// In the order of `Theme.DataType`.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ItemType {
    Color,
    Constant,
    Font,
    FontSize,
    Icon,
    Stylebox,
}

#[derive(Deserialize, JsonSchema)]
struct Edit {
    /// A .tres path.
    file_path: String,
    #[serde(default)]
    edits: Vec<Item>,
    /// A font's path.
    default_font: Option<String>,
    default_font_size: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Item {
    /// A control's class, or the name of a variation.
    type_name: String,
    /// Makes type_name a variation of this class.
    base_type: Option<String>,
    property_type: ItemType,
    property: String,
    /// Null removes the item. A style box is a path, or its properties with an optional `type`;
    /// border_width, corner_radius and content_margin set all four.
    value: AnyValue,
}

#[derive(Serialize, JsonSchema)]
struct Edited {
    path: ResPath,
    edits_applied: usize,
}

fn edit(session: &mut Session, args: Edit) -> Result<Edited> {
    let (path, edits_applied) = change_or_make_file(
        session,
        &args.file_path,
        "Theme",
        |tree, theme| {
            tree.set_given(theme, json!({ "default_font": args.default_font, "default_font_size": args.default_font_size }))?;
            Ok(each("edits", args.edits, |item| item.apply(tree, theme))?.len())
        },
    )?;
    Ok(Edited { path, edits_applied })
}

impl Item {
    fn apply(self, tree: &mut LiveTree, theme: Object) -> Result<()> {
        if let Some(base) = &self.base_type {
            tree.order(theme, "set_type_variation", args![&self.type_name, base])?;
        }
        let mut item = args![self.property_type as i32, &self.property, &self.type_name];
        if self.value.0.is_null() || self.value.0 == "null" {
            let names: Vec<String> = tree.ask(
                theme,
                "get_theme_item_list",
                args![self.property_type as i32, &self.type_name],
            )?;
            if names.contains(&self.property) {
                tree.order(theme, "clear_theme_item", item)?;
            }
            return Ok(());
        }
        item.push(self.read_value(tree)?);
        tree.order(theme, "set_theme_item", item)?;
        self.warn_if_unused(tree, theme)
    }

    fn read_value(&self, tree: &mut LiveTree) -> Result<Variant> {
        let value = &self.value;
        match self.property_type {
            ItemType::Color => tree.argument("value", value, Type::Color),
            ItemType::Constant => tree.argument("value", value, Type::Int),
            ItemType::FontSize => {
                match tree.argument("value", value, Type::Int)? {
                    // The engine would save the default size in its place.
                    Variant::Int(..=0) => Err(invalid("A font size is at least 1.")
                        .suggest("To remove the item, give null.")),
                    size => Ok(size),
                }
            }
            ItemType::Font => tree.resource_argument("value", &value.0, "Font"),
            ItemType::Icon => tree.resource_argument("value", &value.0, "Texture2D"),
            ItemType::Stylebox => tree.resource_argument("value", &style_box(&value.0), "StyleBox"),
        }
    }

    /// Scripts may ask for any item, so one that no control uses is kept, but it is likely a slip.
    fn warn_if_unused(&self, tree: &mut LiveTree, theme: Object) -> Result<()> {
        let base: String = tree.ask(theme, "get_type_variation_base", args![&self.type_name])?;
        let defaults: Object = tree.engine.call("ThemeDB", "get_default_theme", args![])?.to()?;
        let built_in: String =
            tree.ask(defaults, "get_type_variation_base", args![&self.type_name])?;
        let class =
            [&base, &built_in].into_iter().find(|name| !name.is_empty()).unwrap_or(&self.type_name);
        let types: Vec<String> = tree.ask(defaults, "get_type_list", args![])?;
        let lineage = tree.lineage(class)?;
        let (wrong, known) = if lineage.iter().any(|class| types.contains(class)) {
            let mut items = self.overridable(tree, class)?;
            for class in lineage.iter().chain([&self.type_name]) {
                items.extend(tree.ask::<Vec<String>>(
                    defaults,
                    "get_theme_item_list",
                    args![self.property_type as i32, class],
                )?);
            }
            (&self.property, items)
        } else {
            (class, types)
        };
        if !known.contains(wrong) {
            let nearest = plainspoken::nearest(wrong, known.iter().map(String::as_str));
            let hint = nearest.map(|name| format!(" Did you mean {name:?}?")).unwrap_or_default();
            let message = format!(
                "No built-in control reads {}'s {:?} as that type of item.{hint}",
                self.type_name, self.property
            );
            tree.caller.warn("UNKNOWN_THEME_ITEM", message);
        }
        Ok(())
    }

    /// A control also uses items that the default theme leaves empty, such as a button's icon.
    fn overridable(&self, tree: &mut LiveTree, class: &str) -> Result<Vec<String>> {
        const GROUPS: [&str; 6] = ["colors", "constants", "fonts", "font_sizes", "icons", "styles"];
        let Ok(control) = tree.instantiate(class, "Control") else { return Ok(Vec::new()) };
        let properties = tree.member_names(control, "get_property_list");
        tree.order(control, "free", args![])?;
        let prefix = format!("theme_override_{}/", GROUPS[self.property_type as usize]);
        Ok(properties?
            .iter()
            .filter_map(|name| name.strip_prefix(&prefix))
            .map(Into::into)
            .collect())
    }
}

fn style_box(value: &Value) -> Value {
    let mut style = spelt_flat(value, "StyleBoxFlat");
    if let Some(Value::Object(properties)) = style.get_mut("properties") {
        for (shorthand, parts) in SHORTHANDS {
            let Some(all) = properties.shift_remove(shorthand) else { continue };
            for part in parts {
                properties.entry(format!("{shorthand}_{part}")).or_insert(all.clone());
            }
        }
    }
    style
}
