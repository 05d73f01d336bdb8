//! Time, waiting and watching.

use serde_json::{Value, json};

use super::{assert_warns, project};
use crate::support::{Sandbox, data, is_running};

pub const WALKER: &str = include_str!("fixture/walker.gd");
const PASSING: &str = include_str!("fixture/passing.gd");
const FAULTY: &str = "extends Node\nvar frames = 0\nfunc _physics_process(_d):\n\tframes += 1\n\
    \tif frames == 21: get_tree().quit()\n\tif frames == 11: get_meta('a', 0).x\n";
const STUCK: &str = "extends Node\nfunc _input(_event):\n\twhile true: pass\n";

#[test]
fn time_passes_only_when_asked_and_repeats() {
    let mut game =
        project(&[("walker", WALKER), ("faulty", FAULTY), ("passing", PASSING), ("stuck", STUCK)]);
    repeating(&mut game);
    without_a_renderer(&mut game);
    waiting(&mut game);
    watching(&mut game);
    several_games(&mut game);
    endings(&mut game);
}

fn repeating(game: &mut Sandbox) {
    assert_eq!(game.start("walker", "none")["seed"], 1);
    let hash = game.step(30)["state_hash"].take();
    game.execute("bag.coins += 1");
    assert_ne!(game.step(0)["state_hash"], hash);

    game.start("walker", "virtual");
    (0..9).for_each(|_| drop(game.step(3)));
    let sheet = json!({ "count": 4, "every": 1, "image_response_mode": "disk" });
    let sheet = game.ok("game_contact_sheet", sheet);
    assert_eq!((&sheet["frames"], &sheet["columns"]), (&json!([27, 28, 29, 30]), &json!(2)));
    let picture = image::open(sheet["path"].as_str().unwrap()).unwrap().into_rgb8();
    // The box's right edge is one pixel further in each cell.
    for (place, [x, y]) in (0..).zip([[4, 4], [408, 4], [4, 308], [408, 308]]) {
        let is_white = |x| picture[(x, y + 5)].0 == [255; 3];
        assert!(is_white(x + 37 + place) && !is_white(x + 38 + place), "cell {place}");
    }
    assert_eq!(game.step(0)["state_hash"], hash);
    let drawn = game.ok("runtime_get_monitors", json!({}));
    assert_eq!(drawn["monitors"]["render_total_draw_calls_in_frame"], 1);

    let args = json!({ "scene_path": "walker.tscn", "display": "none", "seed": 2, "if_running": "restart" });
    game.ok("game_start", args);
    assert_ne!(game.step(30)["state_hash"], hash);
}

/// The notifiers' frames are those in which the engine fires them when it draws every frame.
fn without_a_renderer(game: &mut Sandbox) {
    let [bare, pictured] = ["none", "virtual"].map(|display| {
        game.start("passing", display);
        let sheet = json!({ "count": 3, "every": 3, "image_response_mode": "disk" });
        match display {
            "none" => game.step(6),
            _ => game.ok("game_contact_sheet", sheet),
        };
        let hash = game.step(14)["state_hash"].take();
        let events = json!([["2D", 3, false], ["3D", 3, true], ["2D", 11, true], ["3D", 11, true]]);
        assert_eq!(game.execute("events"), events, "{display}");
        hash
    });
    assert_eq!(bare, pictured);

    // Beside the emitter, and then without one.
    game.execute(include_str!("fixture/minimap.txt"));
    for (frames, seconds) in [(10, 0.5), (15, 0.75)] {
        game.step(frames);
        let shot = game.ok("runtime_screenshot", json!({ "image_response_mode": "disk" }));
        let picture = image::open(shot["path"].as_str().unwrap()).unwrap().into_rgb8();
        let [time, green, _] = picture[(390, 290)].0;
        assert!(green == 255 && (f64::from(time) - seconds * 255.0).abs() < 2.0, "{time} {green}");
        game.execute(
            "for emitter in find_children('*', 'GPUParticles2D', true, false): emitter.free()",
        );
    }
}

fn waiting(game: &mut Sandbox) {
    game.start("walker", "none");
    for (until, frame) in [
        ("position.x >= 5", 4),
        ("$Gone.visible or self.position.x > 6 and $Box.position == Vector2.ZERO", 6),
        ("Engine.get_process_frames() % 10 == 0  # a comment", 10),
    ] {
        assert_eq!(game.ok("game_step", json!({ "until": until }))["frame"], frame, "{until}");
    }
    let fired = game.ok("game_step", json!({ "until_signal": "Score.changed" }));
    assert_eq!((&fired["frame"], &fired["signal_args"][0]), (&json!(19), &json!(3)));
    game.ok("game_step", json!({ "until": "state == Walker.State.THERE", "frames": 1 }));

    for (mut args, code, words) in [
        (
            json!({ "until": "visible and Score.points > 0" }),
            "CONDITION_NOT_MET",
            "`Score.points > 0` is false: Score.points is 0",
        ),
        (json!({ "until": "$Gone.visible" }), "CONDITION_NOT_MET", "has no node $Gone"),
        (json!({ "until": "helth < 1" }), "CONDITION_NOT_MET", "helth"),
        (
            json!({ "until_signal": "self.arrived" }),
            "CONDITION_NOT_MET",
            "After 5 frames, self.arrived has not fired",
        ),
        (json!({ "until_signal": "Score.chagned" }), "NOT_FOUND", "no signal"),
        (json!({ "until": "self is Control" }), "PARSE_ERROR", "not an expression"),
        (json!({ "until": "position.x = 1" }), "PARSE_ERROR", "not an expression"),
        (json!({ "until": "" }), "PARSE_ERROR", "not an expression"),
    ] {
        args["frames"] = 5.into();
        game.refuses("game_step", args, code, words);
    }
    assert_eq!(game.step(0)["frame"], 40);
}

fn watching(game: &mut Sandbox) {
    let args = json!({ "expressions": ["_frames", "$Gone.name"], "frames": 5, "every": 2 });
    let sampled = game.call("game_sample", args);
    assert_warns(&sampled, "NO_VALUE");
    assert_eq!(sampled["data"]["frames"], json!([40, 42, 44, 45]));
    assert_eq!(sampled["data"]["values"]["_frames"], json!([41, 43, 45, 46]));

    game.execute("Node.new()");
    let read = game.ok("runtime_get_monitors", json!({}));
    assert_eq!(read["custom"], json!({ "walker/frames": 46 }));
    assert_eq!(read["monitors"]["object_orphan_node_count"], 1);
    assert_eq!(read["monitors"]["time_fps"], Value::Null);
    game.fails("game_contact_sheet", json!({}), "HEADLESS_UNSUPPORTED");
}

fn several_games(game: &mut Sandbox) {
    game.execute("FileAccess.open('user://save', FileAccess.WRITE).store_8(1)");
    let first = game.ok("game_start", json!({ "if_running": "return" }))["game"].take();
    game.fails("game_start", json!({}), "ALREADY_PLAYING");
    let args = json!({ "scene_path": "walker.tscn", "display": "none", "clock": "realtime", "if_running": "alongside" });
    game.ok("game_start", args);
    let saved = "FileAccess.file_exists('user://save')";
    assert_eq!(game.execute(saved), false);
    assert!(
        game.execute("OS.get_user_data_dir()")
            .as_str()
            .unwrap()
            .starts_with(game.dir.path().to_str().unwrap())
    );
    crate::support::processes::wait_until("the game has run by itself", || {
        data(game.cli(&["debugger", "get-log"]))["total_lines"] == 1
    });
    game.ok("game_stop", json!({}));
    let other = game.ok("execute_code", json!({ "code": saved, "game": first }));
    assert_eq!((&other["result"], &other["frame"]), (&json!(true), &json!(45)));
}

fn endings(game: &mut Sandbox) {
    game.start("faulty", "none");
    let error = game.ok("game_step", json!({ "frames": 10 }))["errors"][0].take();
    assert_eq!((&error["file"], &error["line"]), (&json!("res://faulty.gd"), &json!(6)));
    assert_eq!(error["stack"][0]["function"], "_physics_process");
    let quit = game.refuses("game_step", json!({ "until": "false" }), "CONDITION_NOT_MET", "quit");
    assert_eq!((&quit["data"]["exited"], &quit["data"]["errors"]), (&json!(true), &json!([])));
    game.fails("game_step", json!({}), "GAME_NOT_RUNNING");
    let log = game.ok("debugger_get_log", json!({ "level_filter": "error" }));
    assert_eq!((&log["running"], &log["lines"][0]["line"]), (&json!(false), &json!(6)));

    game.start("faulty", "none");
    let noise = "for i in 3: push_error('often'); push_warning('mind'); print('line ', i)";
    let noisy = game.ok("execute_code", json!({ "code": noise }));
    for (list, message) in [("errors", "often"), ("engine_warnings", "mind")] {
        assert_eq!(noisy[list], json!([{ "message": message, "count": 3 }]));
    }
    let query = json!({ "text_filter": r"^LINE \d", "is_regex": true, "since_id": 0, "limit": 2 });
    let page = game.ok("debugger_get_log", query);
    assert_eq!((&page["lines"][1]["message"], &page["has_more"]), (&json!("line 1"), &json!(true)));
    let flood = "for i in 10500: print('{\"jsonrpc\": ', i, '}')";
    let flood = game.ok("execute_code", json!({ "code": flood }));
    assert_eq!(flood["output"][0], "… the first lines are no longer kept");
    let page = game.ok("debugger_get_log", json!({})).to_string();
    assert!(page.len() < 10_000 && page.contains(" 10499}"), "{page}");
    game.execute("get_tree().quit(3)");
    let ended = game.refuses("game_step", json!({ "frames": 5 }), "ENGINE_EXITED", "exit code 3");
    assert!(!ended.to_string().contains("Parse Error"), "{ended:#}");

    let pid = game.start("stuck", "none")["pid"].take();
    game.execute("get_tree().current_scene = null");
    let unmet = json!({ "until": "name == 'Next'", "frames": 1 });
    game.refuses("game_step", unmet, "CONDITION_NOT_MET", "there is no current scene");
    game.ok("input_simulate", json!({ "events": super::event("key", json!({ "keycode": "A" })) }));
    let step = || game.cli(&["game", "step", "--timeout", "3"]);
    assert_eq!(step()["error"]["code"], "TIMEOUT");
    // On a slow machine the time can be up before the frame has begun.
    crate::support::processes::wait_until("the game has ended", || {
        step()["error"]["code"] == "GAME_NOT_RUNNING" && !is_running(&pid)
    });
}
