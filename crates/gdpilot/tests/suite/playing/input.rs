//! Every kind of input, with and without a display.

use serde_json::{Value, json};

use super::{event, held, project};
use crate::support::{Desktop, Sandbox};

const CONTROLS: &str = include_str!("fixture/controls.gd");

fn click(node: &str) -> Value {
    event("click", json!({ "node_path": node }))
}

impl Sandbox {
    /// The game notices exactly this. Returns its state's hash.
    #[track_caller]
    fn sees(&mut self, events: Value, expected: Value) -> Value {
        let hash = self.play(events)["state_hash"].take();
        assert_eq!(self.execute("take()"), expected);
        hash
    }

    #[track_caller]
    fn misses(&mut self, event: Value, why: &str) {
        self.refuses("input_simulate", json!({ "events": [event] }), "NOT_CLICKABLE", why);
    }
}

#[test]
fn input_arrives_once_and_alike_on_every_display() {
    let mut game = project(&[("controls", CONTROLS)]);
    let [bare, drawn] = ["none", "virtual"].map(|display| {
        game.start("controls", display);
        let hashes = [game.step(1)["state_hash"].take(), keys(&mut game), pointers(&mut game)];
        obstacles(&mut game);
        (hashes, game.ok("runtime_get_ui", json!({})), stretching(&mut game, display))
    });
    assert_eq!(bare, drawn);
    assert_eq!(game.execute("DisplayServer.screen_get_size().y"), 1080);
    game.start("controls", "none");
    reading_the_screen(&mut game);
    bad_events(&mut game);
    items(&mut game);
}

#[test]
fn a_game_plays_alike_in_a_window() {
    let (desktop, mut game) = (Desktop::new(), project(&[("controls", CONTROLS)]));
    game.program = desktop.show(&game.program, &game);
    let [bare, shown] = ["none", "window"].map(|display| {
        assert_eq!(game.start("controls", display)["clock"], "stepped");
        let hash = game.sees(json!([click("Go"), click("Red")]), json!(["Go", "Red 1"]));
        assert_eq!(game.execute("str(mouse)"), "(204.0, 24.0)", "{display}");
        hash
    });
    assert_eq!(bare, shown);
    let shot = game.ok("runtime_screenshot", json!({ "image_response_mode": "disk" }));
    let picture = image::open(shot["path"].as_str().unwrap()).unwrap().into_rgb8();
    assert_eq!((picture.dimensions(), picture[(204, 24)].0), ((400, 300), [255, 0, 0]));

    let free = json!({ "scene_path": "controls.tscn", "display": "window", "clock": "realtime", "if_running": "restart" });
    game.ok("game_start", free);
    game.ok("input_simulate", json!({ "events": [click("Go")] }));
    assert_eq!(game.execute("take()"), json!(["Go"]));
}

fn keys(game: &mut Sandbox) -> Value {
    for press in [
        event("action", json!({ "action": "jump" })),
        event("key", json!({ "keycode": "Space" })),
        event("key", json!({ "physical_keycode": 32 })),
        event("joypad_button", json!({ "button_index": "A", "device": 1 })),
    ] {
        game.sees(json!([held(3, press)]), json!(["event", "physics", "process"]));
        assert_eq!(game.execute("Input.is_anything_pressed()"), false);
    }
    let stick = event("joypad_motion", json!({ "axis": "left_x", "axis_value": 0.5 }));
    game.sees(json!([held(2, stick)]), json!(["right 0.5", "right 0.5"]));

    let key = |name: Value| held(1, event("key", json!({ "keycode": name })));
    game.sees(json!([key("Ctrl+S".into())]), json!(["save"]));
    game.sees(json!([key("Ctrl".into()), key("S".into())]), json!(["save"]));

    let line =
        |text| event("send_text", json!({ "node_path": "Line", "text": text, "submit": true }));
    game.sees(json!([line("Zoë界"), line("!")]), json!(["Zoë界", "Zoë界!"]));
    let typed = json!([
        line(""),
        click("Line"),
        key("End".into()),
        key("A".into()),
        key("1".into()),
        key("Enter".into())
    ]);
    game.sees(typed, json!(["Zoë界!", "Zoë界!a1"]))
}

fn pointers(game: &mut Sandbox) -> Value {
    let by_text = event("click_node", json!({ "text": "go" }));
    game.sees(json!([click("Go"), by_text, click("Area")]), json!(["Go", "Go", "Area"]));
    game.sees(json!([event("click", json!({ "text": "Inner" }))]), json!(["Inner"]));
    let twice = event("click", json!({ "world_position": [204, 24], "double_click": true }));
    let right =
        event("click", json!({ "position": { "x": 204, "y": 24 }, "button_index": "right" }));
    game.sees(json!([twice, right]), json!(["Red 1", "Red twice", "Red 2"]));

    game.execute("motions.clear()");
    let (hover, look) = (json!({ "node_path": "Off" }), json!({ "relative": [7, 0] }));
    game.play(json!([event("mouse_motion", hover)]));
    game.step(5);
    game.play(json!([event("mouse_motion", look)]));
    assert_eq!(game.execute("str(mouse, motions)"), "(50.0, 30.0)[(-154.0, 6.0), (7.0, 0.0)]");

    game.sees(
        json!([event("drag", json!({ "node_path": "Card", "to": "Slot" }))]),
        json!(["card"]),
    );
    game.play(json!([event("drag", json!({ "node_path": "Slider", "to": [390, 110] }))]));
    assert_eq!(game.execute("$Slider.value"), 100.0);

    game.misses(click("List/Page/Low"), "scrolled out of view");
    game.play(json!([event("scroll", json!({ "node_path": "List", "relative": [0, 10] }))]));
    game.sees(json!([click("List/Page/Low")]), json!(["Low"]));

    let tap = held(1, event("touch", json!({ "node_path": "Go" })));
    let lifted = ["finger 0 true (340.0, 30.0)", "Go", "finger 0 false (340.0, 30.0)"];
    game.sees(json!([tap]), json!(lifted));
    let swipe = json!({ "position": [150, 200], "to": [170, 200], "device": 1 });
    let (slide, end) = ("slide (10.0, 0.0)", "finger 1 false (170.0, 200.0)");
    let swiped = json!(["finger 1 true (150.0, 200.0)", slide, slide, end]);
    game.sees(json!([held(2, event("touch_drag", swipe))]), swiped)
}

fn obstacles(game: &mut Sandbox) {
    game.misses(click("Hidden"), "/root/Main/Hidden is hidden");
    game.misses(click("Off"), "is disabled");
    game.misses(click("Under"), "is covered by /root/Main/Veil");
    game.misses(click("Away"), "is off the screen");
    game.misses(click("Score"), "has no place on the screen");
    game.misses(event("click", json!({ "position": [500, 10] })), "is off the screen");

    game.execute("$Ask.popup()");
    game.step(1);
    game.misses(click("Go"), "is blocked by the dialog /root/Main/Ask");
    game.sees(json!([event("click", json!({ "text": "OK" })), click("Go")]), json!(["OK", "Go"]));
    game.execute("$Ask.exclusive = false; $Ask.popup(Rect2i(320, 0, 150, 90))");
    game.misses(click("Go"), "is covered by /root/Main/Ask");

    game.execute("$Ask.hide(); get_tree().paused = true");
    game.misses(click("Go"), "is paused");
    game.sees(json!([click("Resume"), click("Go")]), json!(["Resume", "Go"]));

    // A miss that only shows later fails that step, and what was held is still let go.
    let hold = held(30, event("action", json!({ "action": "ui_page_up" })));
    game.ok("input_simulate", json!({ "events": [hold, click("Go"), click("Off"), click("Go")] }));
    let failure = game.refuses("game_step", json!({ "frames": 60 }), "NOT_CLICKABLE", "Off");
    assert_eq!(failure["data"]["frames_run"], 2);
    game.step(60);
    assert_eq!(game.execute("[take(), Input.is_anything_pressed()]"), json!([["Go"], false]));
}

/// The window is wider than the base size, so each mode scales, adds bars or shows more.
fn stretching(game: &mut Sandbox, display: &str) -> Vec<Value> {
    let settings = game.read("project.godot");
    let modes = [
        ("canvas_items", "keep"),
        ("viewport", "keep"),
        ("canvas_items", "expand"),
        ("viewport", "ignore"),
    ];
    let stretched =
        "window/size/window_width_override=1000\nwindow/size/window_height_override=600";
    game.write(
        "project.godot",
        settings.replace("[display]\n", &format!("[display]\n{stretched}\n")),
    );
    game.start("controls", display);
    game.write("project.godot", settings);
    let rects = modes.map(|(mode, aspect)| {
        game.execute(&format!(
            "get_window().content_scale_mode = Window.CONTENT_SCALE_MODE_{}\n\
             get_window().content_scale_aspect = Window.CONTENT_SCALE_ASPECT_{}",
            mode.to_uppercase(),
            aspect.to_uppercase()
        ));
        game.step(1);
        let ui = game.ok("runtime_get_ui", json!({}));
        let go = &ui["controls"][0]["rect"];
        let scale = go[2].as_f64().unwrap() / 80.0;
        let red = [204.0 * scale, 24.0 * scale];
        if display == "virtual" {
            let shot = game.ok("runtime_screenshot", json!({ "image_response_mode": "disk" }));
            let picture = image::open(shot["path"].as_str().unwrap()).unwrap().into_rgb8();
            assert_eq!(picture[(red[0] as u32, red[1] as u32)].0, [255, 0, 0], "{mode} {aspect}");
        }
        let (by_pixel, by_world) =
            (json!({ "position": red }), json!({ "world_position": [204, 24] }));
        let inner = event("click", json!({ "text": "Inner" }));
        let clicks =
            json!([event("click", by_pixel), click("Go"), inner, event("click", by_world)]);
        game.sees(clicks, json!(["Red 1", "Go", "Inner", "Red 1"]));
        assert_eq!(game.execute("str(mouse.round())"), "(204.0, 24.0)", "{mode} {aspect}");
        go.clone()
    });
    assert_eq!(rects[..2], [json!([600.0, 20.0, 160.0, 80.0]), json!([300.0, 10.0, 80.0, 40.0])]);
    rects.into()
}

fn reading_the_screen(game: &mut Sandbox) {
    game.execute("add(Label.new(), 'Faded', Rect2(), $Red).text = 'Faded'; $Red.modulate.a = 0");
    game.play(json!([event("send_text", json!({ "node_path": "Secret", "text": "pass" }))]));
    let ui = game.ok("runtime_get_ui", json!({}));
    let controls = ui["controls"].as_array().unwrap();
    let texts: Vec<_> = controls.iter().filter_map(|control| control["text"].as_str()).collect();
    assert_eq!(texts, ["Go", "Off", "Under", "****", "Inner", "Resume"]);
    assert_eq!(controls[1]["disabled"], true);

    game.execute("$Go.add_to_group('menu'); $Off.add_to_group('menu')");
    for (criteria, found) in [
        (json!({ "class_filter": "Range", "name_pattern": "S*" }), vec!["Slider"]),
        (json!({ "group_filter": "menu" }), vec!["Go", "Off"]),
        (json!({ "text": "RESU" }), vec!["Resume"]),
        (json!({ "text": "Hidden" }), vec![]),
    ] {
        let nodes = game.ok("runtime_find_nodes", criteria)["nodes"].take();
        let paths = nodes.as_array().unwrap().iter().map(|node| node["path"].as_str().unwrap());
        assert_eq!(Vec::from_iter(paths.map(|path| &path["/root/Main/".len()..])), found);
    }
    game.fails("runtime_find_nodes", json!({ "class_filter": "Buton" }), "UNKNOWN_CLASS");
}

fn items(game: &mut Sandbox) {
    game.execute(include_str!("fixture/items.txt"));
    game.step(2);
    let say = |text: &str| event("click", json!({ "text": text }));
    let clicks = ["Video", "Row 40", "Leaf", "Easy", "Hard", "Hard", "Easy"].map(say);
    game.sees(json!(clicks), json!(["tab 2", "row 40", "Leaf", "choice 4", "choice 0"]));
    let titles = ["Правка", "Do Правка", "Extras"].map(say);
    game.sees(json!(titles), json!(["Правка", "folded"]));
    game.sees(json!([click("Feet"), click("Shapeless")]), json!(["Feet"]));
    let tap = held(1, event("touch", json!({ "node_path": "Pad" })));
    game.play(json!([tap]));
    assert_eq!(game.execute("'Pad' in take()"), true);
    game.misses(say("Locked"), "\"Locked\" in /root/Main/Tabs is disabled");
    for unseen in ["Secret", "Row 7", "Folded", "Hard", "Unlisted"] {
        let events = json!({ "events": [say(unseen)] });
        game.refuses("input_simulate", events, "NOT_FOUND", "Nothing on the screen");
    }
    game.misses(click("Texture/Painted"), "no SubViewportContainer");
    game.execute("add(Window.new(), 'Chat', Rect2(300, 230, 60, 60)).grab_focus()");
    let typing = json!({ "node_path": "Count", "text": "42", "submit": true });
    game.play(json!([event("send_text", typing)]));
    assert_eq!(game.execute("$Count.value"), 42.0);

    game.execute(
        "add(Label.new(), 'Tale', Rect2(0, 270, 0, 0)).text = 'la '.repeat(300) + 'The End'",
    );
    let found = game.ok("runtime_find_nodes", json!({ "text": "the end" }));
    assert_eq!(found["nodes"][0]["path"], "/root/Main/Tale");
    let at = |place: Value| event("click", json!({ "world_position": place }));
    game.misses(at(json!([0, 0, -5])), "No Camera3D");
    game.execute("add_child(Camera3D.new())");
    game.misses(at(json!([0, 0, 5])), "No Camera3D");
    game.play(json!([at(json!([0, 0, -5]))]));
    assert_eq!(game.execute("str(mouse)"), "(200.0, 150.0)");
}

fn bad_events(game: &mut Sandbox) {
    game.execute("$Resume.text = 'Go'");
    for (kind, data, code, words) in [
        ("action", json!({ "action": "jmup" }), "NOT_FOUND", "no input action"),
        ("action", json!({ "action": "jump", "strength": 2 }), "INVALID_PARAMS", "from 0 to 1"),
        ("key", json!({ "keycode": "Spacebar" }), "INVALID_PARAMS", "is not a key"),
        ("key", json!({ "keycode": "A", "node_path": "Line" }), "INVALID_PARAMS", "node_path"),
        ("click", json!({}), "INVALID_PARAMS", "Say where"),
        ("click", json!({ "position": [1] }), "INVALID_PARAMS", "is not a point"),
        ("click", json!({ "text": "Go" }), "NOT_UNIQUE", "/root/Main/Resume"),
        ("click", json!({ "text": "Quit" }), "NOT_FOUND", "Nothing on the screen"),
        ("drag", json!({ "node_path": "Card" }), "INVALID_PARAMS", "`to`"),
        ("joypad_button", json!({ "button_index": "cross" }), "INVALID_PARAMS", "cross"),
    ] {
        game.refuses("input_simulate", json!({ "events": [event(kind, data)] }), code, words);
    }
    let jump = event("action", json!({ "action": "jump" }));
    let events = json!({ "events": [jump, event("key", json!({}))] });
    game.refuses("input_simulate", events, "INVALID_PARAMS", "Event 2");
    game.sees(json!([]), json!([]));
    game.step(2);
    assert_eq!(game.execute("take()"), json!([]));
}
