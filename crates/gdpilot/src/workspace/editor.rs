//! An editor that is ready for work, and how one is brought to that point.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use gdpilot_engine::{
    Blender, Call, Engine, Fittings, Godot, Object, Resident, Role, Variant, args,
};
use gdpilot_project::{Diagnostic, ResPath, Settings};

use super::person::Person;
use super::scenes::LoadedScene;
use super::slot::still_starting;
use super::status::{EditorStatus, Presence};
use super::{ports, settings};
use crate::error::Result;
use crate::host::Launcher;

const CONNECT_PATIENCE: Duration = Duration::from_secs(60);
/// A first import of a large project can take this long. No call waits past its own deadline.
const IMPORT_PATIENCE: Duration = Duration::from_secs(3600);
const FRAME_SLEEP_USEC: i32 = 2000;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Headless,
    /// Ours, but on a virtual display and treated as a person's.
    Virtual,
    /// A person's, which we neither start nor end.
    Attached,
}

pub struct Editor {
    pub engine: Engine,
    pub kind: Kind,
    /// `None` unless we started it.
    pub godot: Option<Godot>,
    /// We started it when there was no use for Blender, and so did not look for one.
    pub skipped_blender: bool,
    pub person: Option<Person>,
    /// `project.godot` as the editor knows it.
    pub settings: Settings,
    /// The `EditorFileSystem`.
    pub filesystem: Object,
    /// The parent of every loaded scene's holder.
    pub stage: Object,
    /// Most recently used last.
    pub scenes: Vec<LoadedScene>,
    /// What the engine said of each file, for as long as that holds.
    pub verdicts: HashMap<ResPath, Vec<Diagnostic>>,
    /// Scripts that were compiled against something that has since changed.
    pub stale_scripts: BTreeSet<ResPath>,
    _presence: Arc<Presence>,
}

impl Editor {
    pub(super) fn start(
        launcher: &Launcher,
        kind: Kind,
        godot: Godot,
        settings: Settings,
        wants_blender: bool,
        status: &EditorStatus,
    ) -> Result<Self> {
        let choose = || Blender::choose(&launcher.supervisor, &godot, launcher.project.root());
        let role = Role::Editor { blender: if wants_blender { choose()? } else { None } };
        let (mut engine, fittings) = if kind == Kind::Virtual {
            let started =
                launcher.launch_resident(&godot, role, Instant::now() + IMPORT_PATIENCE)?;
            (started.0, Some(started.1))
        } else {
            (launcher.launch(&godot, role, Instant::now() + CONNECT_PATIENCE)?, None)
        };
        if fittings.is_none() && Resident::find(launcher.project.root()).is_some() {
            return Err(still_starting());
        }
        let presence = status.announce(&engine, None);
        engine.set_deadline(Instant::now() + IMPORT_PATIENCE);
        engine.wait_until_ready()?;
        ports::close_all(&mut engine)?;
        settings::stop_saving(&mut engine)?;

        let preferences: Object =
            engine.call("EditorInterface", "get_editor_settings", args![])?.to()?;
        let prefer =
            |name: &str, value: Variant| Call::new(preferences, "set_setting", args![name, value]);
        if fittings.is_none() {
            engine.call_all([
                // The scenes that a person last had open would hold on to old copies of their files.
                prefer("interface/scene_tabs/restore_scenes_on_load", false.into()),
                prefer("interface/editor/low_processor_mode_sleep_usec", FRAME_SLEEP_USEC.into()),
                Call::new("OS", "set_low_processor_usage_mode_sleep_usec", args![FRAME_SLEEP_USEC]),
            ])?;
        }
        Ok(Self {
            kind,
            godot: Some(godot),
            skipped_blender: !wants_blender,
            ..Self::scanned(engine, fittings, settings, presence)?
        })
    }

    pub(super) fn attach(
        launcher: &Launcher,
        resident: &Resident,
        status: &EditorStatus,
    ) -> Result<Self> {
        let deadline = Instant::now() + IMPORT_PATIENCE;
        let (mut engine, fittings) = resident.attach(&launcher.state.scratch(), deadline)?;
        let presence = status.announce(&engine, Some(resident.pid));
        engine.wait_until_ready()?;
        // Games and checks then read an import cache of their own version.
        let executable: String = engine.call("OS", "get_executable_path", args![])?.to()?;
        launcher.prefer_godot(executable.as_ref());
        // It looks at the disk only when it gets the focus.
        let filesystem = filesystem(&mut engine)?;
        engine.call(filesystem, "scan_sources", args![])?;
        Self::scanned(engine, Some(fittings), launcher.project.settings()?, presence)
    }

    fn scanned(
        mut engine: Engine,
        fittings: Option<Fittings>,
        settings: Settings,
        presence: Arc<Presence>,
    ) -> Result<Self> {
        let filesystem = filesystem(&mut engine)?;
        await_scan(&mut engine, filesystem)?;
        let stage = fittings.map_or_else(|| build_stage(&mut engine), |f| Ok(f.stage))?;
        engine.run(1, Duration::MAX, None)?;
        engine.done();
        let (scenes, verdicts, stale_scripts) = Default::default();
        Ok(Self {
            engine,
            kind: Kind::Attached,
            godot: None,
            skipped_blender: false,
            person: fittings.map(Person::new),
            settings,
            filesystem,
            stage,
            scenes,
            verdicts,
            stale_scripts,
            _presence: presence,
        })
    }
}

/// The editor's own plugins, docks and dialogs of this class.
pub(super) fn editor_parts(engine: &mut Engine, class: &str) -> Result<Vec<Object>> {
    let base: Object = engine.call("EditorInterface", "get_base_control", args![])?.to()?;
    let editor: Object = engine.call(base, "get_parent", args![])?.to()?;
    Ok(engine.call(editor, "find_children", args!["*", class, true, false])?.to()?)
}

pub(super) fn await_scan(engine: &mut Engine, filesystem: Object) -> Result<()> {
    while engine.call(filesystem, "is_scanning", args![])?.to()? {
        engine.run(1, Duration::MAX, None)?;
    }
    Ok(())
}

fn filesystem(engine: &mut Engine) -> Result<Object> {
    Ok(engine.call("EditorInterface", "get_resource_filesystem", args![])?.to()?)
}

/// Scenes are loaded beside the editor's tabs, not into them, which is faster and cannot fail
/// silently. Whatever shares a parent with `edited_scene_root` behaves as in a tab: timers do not
/// start and windows do not open.
fn build_stage(engine: &mut Engine) -> Result<Object> {
    let (stage, marker) = (engine.create("SubViewport")?, engine.create("Node")?);
    let window: Object = engine.get(engine.tree(), "root")?.to()?;
    engine.call_all([
        Call::new(stage, "set_use_own_world_3d", args![true]),
        Call::new(stage, "add_child", args![marker]),
        Call::new(window, "add_child", args![stage]),
        Call::new(engine.tree(), "set_edited_scene_root", args![marker]),
    ])?;
    Ok(stage)
}
