//! The engine's online class reference.

use gdpilot_engine::{Godot, Supervisor};
use plainspoken::{Call, Command, Danger, GuiOperation, HeadlessBehavior};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::codes::UNKNOWN_CLASS;
use crate::engines::{self, Needs};
use crate::error::{Error, Result};
use crate::host::Handlers;

pub fn commands(_: &mut Handlers) -> Vec<Command> {
    let description = "Open a class's page in the manual for the project's Godot version. With no display, return its URL.";
    vec![
        Command::new("docs_open", description, |call, args| Ok(open(call, args)?))
            .danger(Danger::Safe)
            .gui_operations(&[GuiOperation::BrowserOpen])
            .headless_behavior(HeadlessBehavior::EmitInOutput)
            .errors(&[UNKNOWN_CLASS])
            .positional("class_name")
            .keywords(&["browser", "manual", "web", "link"])
            .example("Read about Node2D", "gdpilot docs open --class-name Node2D"),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Open {
    /// An engine class. Without one, the list of all classes.
    #[schemars(regex(pattern = "^@?[A-Za-z0-9_]+$"))]
    class_name: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Opened {
    /// The manual's version: the project's, else the installed engine's, else `stable`.
    version: String,
}

fn open(call: &Call, Open { class_name }: Open) -> Result<Opened> {
    let project = engines::project_if_any(call)?;
    if let (Some(project), Some(class)) = (&project, &class_name)
        && let Some(script) = gdpilot_project::Index::build(project).class(class)
    {
        return Err(Error::new(
            UNKNOWN_CLASS,
            format!("{class} is the project's own class, in {script}."),
        )
        .suggest("Read its documentation with classdb_get_info."));
    }
    let saved_with = project.as_ref().map(Needs::of).transpose()?.and_then(|needs| needs.series);
    let series = saved_with.or_else(|| installed_series(call));
    let version =
        series.map_or_else(|| "stable".into(), |(major, minor)| format!("{major}.{minor}"));
    let page = class_name
        .map_or_else(|| "index".into(), |class| format!("class_{}", class.to_lowercase()));
    call.launcher()?
        .open_url(&format!("https://docs.godotengine.org/en/{version}/classes/{page}.html"))?;
    Ok(Opened { version })
}

/// The engine's major and minor version.
pub fn installed_series(call: &Call) -> Option<(u32, u32)> {
    let path = engines::locate(call).ok()?;
    let version = Godot::probe(&Supervisor::default(), &path).ok()?.version;
    Some((version.major, version.minor))
}
