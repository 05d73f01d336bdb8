//! The editor's own mixer, which must know the project's buses: a player forgets any other.

use gdpilot_engine::{Object, Variant, args};
use gdpilot_project::{Index, Project, ResPath};

use super::Work;
use super::editor::Editor;
use crate::error::Result;

pub fn layout_path(project: &Project, index: &Index) -> Result<ResPath> {
    let named =
        project.settings()?.text("audio/buses/default_bus_layout").filter(|path| !path.is_empty());
    Ok(index.resolve(project, named.as_deref().unwrap_or("res://default_bus_layout.tres"))?)
}

impl Work<'_> {
    /// The file of the project's audio buses, which may not exist.
    pub fn bus_layout_path(&self) -> Result<ResPath> {
        layout_path(self.project(), &self.space.index)
    }
}

impl Editor {
    /// It is given only the names. Were it to think an effect changed, it would save the file.
    pub(super) fn adopt_buses(&mut self, project: &Project, path: &ResPath) -> Result<()> {
        let names = self.engine.create("AudioBusLayout")?;
        let arguments = args![path.as_str(), "", super::loader::CACHE_MODE_IGNORE];
        if project.exists(path)
            && let Some(layout) =
                self.engine.call("ResourceLoader", "load", arguments)?.to::<Option<Object>>()?
        {
            for property in (0..).map(|index| format!("bus/{index}/name")) {
                match self.engine.get(layout, &property)? {
                    Variant::Nil => break,
                    name => self.engine.set(names, &property, name)?,
                }
            }
        }
        self.engine.call("AudioServer", "set_bus_layout", args![names])?;
        // Their players would now save another bus than in the snapshot from before.
        self.unload_scenes(|scene| !scene.is_edited)
    }
}
