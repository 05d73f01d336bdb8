//! What `project.godot` says.

use gdpilot_text::{Document, Literal, Property, Section};

const GODOT_4_CONFIG_VERSION: i64 = 5;

#[derive(Clone)]
pub struct Settings {
    document: Document,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Autoload {
    pub name: String,
    /// A `res://` path or a uid.
    pub target: String,
    /// Whether scripts can use the name as a global.
    pub is_global: bool,
}

impl Settings {
    pub fn new(document: Document) -> Self {
        Self { document }
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    /// A setting by its full name, such as `application/run/main_scene`.
    pub fn get(&self, name: &str) -> Option<Literal> {
        let (section, key) = name.split_once('/').unwrap_or(("", name));
        self.document.get(section, key)
    }

    /// `None` when unset or empty.
    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }

    fn positive(&self, name: &str) -> Option<u32> {
        self.get(name)?.as_int()?.try_into().ok().filter(|number| *number > 0)
    }

    pub(crate) fn is_for_godot_3(&self) -> bool {
        let version = self.get("config_version").and_then(|version| version.as_int());
        version.is_some_and(|version| version < GODOT_4_CONFIG_VERSION)
    }

    /// A `res://` path or a uid.
    pub fn main_scene(&self) -> Option<String> {
        self.text("application/run/main_scene")
    }

    /// Some projects keep `.blend` files only as the sources of their models.
    pub fn imports_blend_files(&self) -> bool {
        self.get("filesystem/import/blender/enabled") != Some(false.into())
    }

    /// The size that the game's window opens with.
    pub fn window_size(&self) -> [u32; 2] {
        [("width", 1152), ("height", 648)].map(|(side, default)| {
            self.positive(&format!("display/window/size/window_{side}_override"))
                .or_else(|| self.positive(&format!("display/window/size/viewport_{side}")))
                .unwrap_or(default)
        })
    }

    pub fn physics_ticks_per_second(&self) -> u32 {
        self.positive("physics/common/physics_ticks_per_second").unwrap_or(60)
    }

    /// Where `user://` is, within the system's folder for applications' data.
    pub fn user_folder(&self) -> String {
        let safe = |setting: &str, unsafe_too: &[char]| {
            let name = self.text(setting).unwrap_or_default().replace(unsafe_too, "-");
            name.trim().replace([':', '*', '?', '"', '<', '>', '|'], "-")
        };
        let name = match safe("application/config/name", &['/', '\\']).as_str() {
            "." => "dot".to_owned(),
            ".." => "twodots".to_owned(),
            name => name.trim_end_matches('.').to_owned(),
        };
        let godot = if cfg!(any(windows, target_os = "macos")) { "Godot" } else { "godot" };
        let custom = safe("application/config/custom_user_dir_name", &[])
            .replace('\\', "/")
            .replace("..", "-");
        match custom.trim_end_matches('.').trim_start_matches('/') {
            _ if name.is_empty() => format!("{godot}/app_userdata/[unnamed project]"),
            _ if self.get("application/config/use_custom_user_dir") != Some(true.into()) => {
                format!("{godot}/app_userdata/{name}")
            }
            "" => name,
            custom => custom.to_owned(),
        }
    }

    /// The keys of a section, which the file may open more than once.
    pub(crate) fn entries(&self, tag: &str) -> impl Iterator<Item = &Property> {
        let sections = self.document.sections().filter(move |section| section.tag() == tag);
        sections.flat_map(Section::properties)
    }

    pub fn autoloads(&self) -> Vec<Autoload> {
        let autoloads = self.entries("autoload").filter_map(|entry| {
            let value = entry.value();
            let text = value.as_str()?;
            let target = text.trim_start_matches('*').to_owned();
            Some(Autoload { name: entry.key().to_owned(), is_global: text != target, target })
        });
        autoloads.collect()
    }
}
