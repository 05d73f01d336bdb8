//! Pictures of a scene, and of the editor.

use gdpilot_engine::{Object, args};
use gdpilot_project::ResPath;
use plainspoken::{Command, Danger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::codes::{
    ALREADY_EXISTS, COMPILATION_FAILED, EDITOR_VIEWPORT_UNAVAILABLE, EMPTY_CONTENT, ENGINE_EXITED,
    HEADLESS_UNSUPPORTED, SCENE, WRITE_FAILED,
};
use crate::error::{Error, Result};
use crate::game::{Display, DisplayChoice, Game, Plan, Shot, ShotOptions, Stop, View};
use crate::host::{Desk, Handlers, Session};
use crate::live::Problems;

/// Enough for containers, cameras and CSG shapes to take their places.
const SETTLING_FRAMES: u64 = 2;
const WINDOW_MINIMIZED: i64 = 1;

pub fn commands(host: &mut Handlers) -> Vec<Command> {
    let commands = [
        host.on_screen(
            "scene_screenshot",
            "Picture any scene, or frame one of its nodes. It runs for two frames on a virtual \
             display, and gets a camera and a light if it lacks them.",
            picture_scene,
        )
        .danger(Danger::Safe)
        .runs_code()
        .errors(SCENE)
        .errors(&[COMPILATION_FAILED])
        .when_headless("Draws on a virtual display. Where none can be had: `HEADLESS_UNSUPPORTED`.")
        .positional("scene")
        .example("One node", "gdpilot scene screenshot res://level.tscn --node-path Player"),
        host.tool("editor_screenshot", "Picture the window of a person's editor.", picture_editor)
            .danger(Danger::Safe)
            .errors(&[EDITOR_VIEWPORT_UNAVAILABLE])
            .when_headless(
                "`HEADLESS_UNSUPPORTED`, pointing to `scene_screenshot` and `script_check`.",
            )
            .positional("save_path")
            .example("What the person sees", "gdpilot editor screenshot editor.png"),
    ];
    let finish = |command: Command| {
        command
            .errors(&[HEADLESS_UNSUPPORTED, EMPTY_CONTENT, ALREADY_EXISTS, WRITE_FAILED])
            .keywords(&["capture", "image", "see", "look", "render", "preview"])
    };
    commands.map(finish).into()
}

#[derive(Deserialize, JsonSchema)]
struct PictureScene {
    scene: Option<String>,
    /// Fill the picture with this node.
    node_path: Option<String>,
    /// How many frames to run first. Default 2.
    frames: Option<u64>,
    #[serde(flatten)]
    options: ShotOptions,
}

#[derive(Serialize, JsonSchema)]
struct ScenePictured {
    scene: ResPath,
    view: View,
    #[serde(flatten)]
    shot: Shot,
    #[serde(flatten)]
    problems: Problems,
}

fn picture_scene(session: &mut Session, args: PictureScene) -> Result<ScenePictured> {
    let delivery = args.options.delivery(session)?;
    let (host, caller, project) = (session.host, session.caller, session.project());
    let unwatched = Desk { attended: false, ..caller.desk.clone() };
    let display = DisplayChoice::Auto.resolve(&unwatched)?;
    if display == Display::None {
        return Err(Error::new(HEADLESS_UNSUPPORTED, "There is no display, and no virtual one.")
            .suggest(
                "Install Xvfb. To verify without a picture, use scene_get_tree or script_check.",
            ));
    }
    let main_scene = project.settings()?.main_scene();
    let mut work = session.workspace()?;
    let scene = work.scene_path(args.scene.as_deref())?;
    let is_main =
        main_scene.is_some_and(|main| work.resolve(&main).is_ok_and(|main| main == scene));
    work.ensure_imported()?;
    session.release_workspace();

    let mut game = Game::start(&host.launcher, caller, Plan::new(scene.clone(), display))?;
    let mut play = game.play(project, caller)?;
    let has_quit = play.step(args.frames.unwrap_or(SETTLING_FRAMES), None)? == Stop::Quit;
    let problems = play.game.new_problems();
    let mut nodes = play.tree();
    let top: Option<Object> = match has_quit {
        true => None,
        false => nodes.engine.get(nodes.engine.tree(), "current_scene")?.to()?,
    };
    let top = top.ok_or_else(|| {
        Error::new(ENGINE_EXITED, format!("{scene} ended itself before it was drawn."))
            .suggest("Ask for fewer frames.")
    })?;
    let view = match args.node_path.as_deref() {
        None if is_main => View::Game,
        None => nodes.frame(top, false)?,
        Some(".") => nodes.frame(top, true)?,
        Some(path) => nodes.node(path).and_then(|node| nodes.frame(node.object, true))?,
    };
    let shot = delivery.deliver(session, &play.picture()?)?;
    Ok(ScenePictured { scene, view, shot, problems })
}

fn picture_editor(session: &mut Session, options: ShotOptions) -> Result<Shot> {
    let delivery = options.delivery(session)?;
    let mut work = session.workspace()?;
    let mut editor = work.editor_tree()?;
    if editor.engine.handshake().headless {
        return Err(Error::new(
            HEADLESS_UNSUPPORTED,
            "The editor is headless, so nothing is drawn.",
        )
        .suggest("To verify a script, use script_check. For a picture, use scene_screenshot."));
    }
    let window: Object = editor.engine.get(editor.engine.tree(), "root")?.to()?;
    if editor.engine.call(window, "get_mode", args![])? == WINDOW_MINIMIZED.into() {
        return Err(Error::new(EDITOR_VIEWPORT_UNAVAILABLE, "The editor's window is minimised.")
            .suggest("Picture the scene with scene_screenshot."));
    }
    let picture = editor.draw(window, 0.0)?;
    delivery.deliver(session, &picture)
}
