//! `gdpilot test` on playtests and scenes, and `game_record`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, data, repository};

const SCENE: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://game.gd" id="1"]
[node name="Game" type="Node2D"]
script = ExtResource("1")
[node name="Quit" type="Button" parent="."]
offset_right = 80.0
offset_bottom = 40.0
text = "Leave"
[node name="Name" type="LineEdit" parent="."]
offset_top = 50.0
offset_right = 80.0
offset_bottom = 90.0
"#;

/// It crashes on `fire` while `aim` is down, once it has been loaded by three taps of `load`.
const GAME: &str = r#"extends Node2D
signal rang
var frames = 0
var luck = 0
var shells = 0
var target = null
var clock_from = -1
func _ready():
	for action in ["aim", "fire", "load", "wave"]:
		InputMap.add_action(action)
	$Quit.pressed.connect(get_tree().quit)
func _process(_delta):
	frames += 1
	luck = Time.get_ticks_usec() if frames == clock_from else randi()
	if frames == 20:
		rang.emit()
	if Input.is_action_just_pressed("load"):
		shells += 1
	if Input.is_action_just_pressed("fire") and Input.is_action_pressed("aim") and shells >= 3:
		target.hit()
"#;

fn game() -> Sandbox {
    let sandbox = Sandbox::new(&[("game.tscn", SCENE), ("game.gd", GAME)]);
    let settings = sandbox.read("project.godot");
    let main = "[application]\nrun/main_scene=\"res://game.tscn\"";
    sandbox.write("project.godot", settings.replace("[application]", main));
    sandbox
}

fn playtest(sandbox: &Sandbox, name: &str, header: &str, steps: &[&str]) {
    let steps: String = steps.iter().map(|step| format!("  {{ {step} }},\n")).collect();
    let text = format!("format = 1\n{header}\nsteps = [\n{steps}]\n");
    sandbox.write(&format!("{name}.playtest.toml"), text);
}

/// The result of the one test in this file.
#[track_caller]
fn result<'a>(run: &'a Value, stem: &str) -> &'a Value {
    let mut tests = run["data"]["tests"].as_array().into_iter().flatten();
    let found = tests.find(|test| text(&test["file"]).contains(&format!("/{stem}.")));
    found.unwrap_or_else(|| panic!("no {stem} in {run:#}"))
}

#[track_caller]
fn failure<'a>(run: &'a Value, stem: &str, code: &str, words: &str) -> &'a Value {
    let failure = &result(run, stem)["failure"];
    assert!(
        failure["code"] == code && text(&failure["message"]).contains(words),
        "{stem}: {run:#}"
    );
    failure
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[test]
fn the_example_passes_and_each_playtest_notices_what_it_guards() {
    let sandbox = Sandbox::example();
    assert_eq!(data(sandbox.cli(&["test"]))["passed"], 5);
    data(sandbox.cli(&["stop"]));

    for (stem, file, right, wrong, words) in [
        ("gather", "level.gd", "[Score.points, _total]", "[_total, Score.points]", "12 / 1"),
        ("jump", "player.gd", " and _air_time < LEDGE_GRACE", "", "$Player.velocity.y is -"),
        ("pause", "overlay.gd", "paused = true", "paused = false", "$Player.position.x is"),
        ("win", "level.gd", ">= _total", "> _total", "Score.points is 13"),
        ("title", "menu.tscn", "text = \"Play\"", "text = \"Pray\"", "pixels differ"),
    ] {
        let original = sandbox.read(file);
        sandbox.write(file, original.replace(right, wrong));
        let run = sandbox.cli(&["test", &format!("playtests/{stem}.playtest.toml")]);
        assert_eq!(run["error"]["code"], "TESTS_FAILED", "{stem}: {run:#}");
        assert!(text(&result(&run, stem)["failure"]["message"]).contains(words), "{run:#}");
        sandbox.write(file, original);
    }
    assert_eq!(data(sandbox.cli(&["status"]))["editor"]["running"], false);

    let opened = data(sandbox.cli(&["report", "open"]));
    let page = fs::read_to_string(text(&opened["open_path"])).unwrap();
    for role in ["expected", "actual", "difference"] {
        assert!(page.contains(&format!("<img alt=\"{role}\" src=\"data:image/png")), "{role}");
    }
}

#[test]
fn verdicts_name_their_causes_and_reach_every_report() {
    let sandbox = game();
    assert_eq!(sandbox.cli(&["test"])["error"]["code"], "NO_TESTS");
    assert_eq!(sandbox.cli(&["report", "open"])["error"]["code"], "NOT_FOUND");
    let crash = ["set = 'shells', to = 3", "press = 'aim'", "tap = 'fire'", "expect = 'true'"];
    let markup = "<script>alert(1)</script> ]]> &amp;";
    let shout = format!("run = 'print(\"{markup}\", char(27))'");
    let all = [
        "signal = 'rang'",
        "expect = 'frames == 20'",
        "type = 'Zoë', into = 'Name'",
        "expect = '$Name.text == \"Zoë\"'",
        "click_text = 'Leave'",
        "quits_within = 1",
    ];
    playtest(&sandbox, "all", "", &all);
    playtest(&sandbox, "crash", "", &crash);
    playtest(&sandbox, "allowed", "allow_errors = [\"'hit'\"]", &crash);
    playtest(&sandbox, "markup", &format!("name = '{markup}'"), &[&shout, "expect = 'frames < 0'"]);
    playtest(&sandbox, "quit", "", &["click = 'Quit'", "wait = 5"]);
    playtest(&sandbox, "typo", "", &["wait = 1", "wiat = 1"]);
    playtest(&sandbox, "lost", "scene = 'res://gone.tscn'", &["wait = 1"]);
    playtest(&sandbox, "later", "skip = 'Not yet.'", &["wait = 1"]);

    let run = sandbox.cli(&["test", "--junit", "out/junit.xml"]);
    assert_eq!(run["error"]["message"], "2 passed, 5 failed, 1 skipped.", "{run:#}");
    let place = |failure: &Value| json!([failure["file"], failure["line"], failure["step"]]);
    assert_eq!(
        place(failure(&run, "crash", "SCRIPT_ERROR", "'hit'")),
        json!(["res://game.gd", 20, 3])
    );
    let unmet = failure(&run, "markup", "ASSERTION_FAILED", "frames is 1");
    assert_eq!(place(unmet), json!(["res://markup.playtest.toml", 5, 2]));
    assert_eq!(failure(&run, "typo", "PARSE_ERROR", "did you mean `wait`")["line"], 5);
    failure(&run, "quit", "ENGINE_EXITED", "quit by itself");
    failure(&run, "lost", "NOT_FOUND", "gone.tscn");

    let junit = sandbox.read("out/junit.xml");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let count = |tag| junit.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!(["testcase", "failure", "skipped"].map(count), [8, 5, 1]);
    let case = junit.descendants().find(|node| node.attribute("name") == Some(markup)).unwrap();
    assert!(case.last_element_child().unwrap().text().unwrap().starts_with(markup));
    let page = fs::read_to_string(text(&run["data"]["report_path"])).unwrap();
    assert!(!page.contains("<script") && page.matches("&lt;script&gt;alert(1)").count() >= 3);

    // Earlier reports make way, and nothing else does.
    let write = |flag, path| sandbox.cli(&["test", "--filter", "nothing", flag, path]);
    sandbox.write("out/page.html", page);
    for (flag, earlier, own) in
        [("--junit", "out/junit.xml", "levels.xml"), ("--html", "out/page.html", "shell.html")]
    {
        assert_eq!(write(flag, earlier)["error"]["code"], "NO_TESTS");
        assert!(!sandbox.root.join(earlier).exists());
        sandbox.write(own, "<mine/>");
        assert_eq!(write(flag, own)["error"]["code"], "ALREADY_EXISTS");
        assert_eq!(sandbox.read(own), "<mine/>");
        assert_eq!(write(flag, "game.gd")["error"]["code"], "INVALID_PATH");
    }
    assert_eq!(sandbox.cli(&["test", "--filter", "LATER"])["error"]["code"], "NO_TESTS");
    let shard = |shard| {
        let paths = ["later.playtest.toml", "typo.playtest.toml"];
        let report = &sandbox.cli(&["test", paths[0], paths[1], "--shard", shard])["data"];
        json!([report["skipped"], report["failed"]])
    };
    assert_eq!(["1/3", "2/3", "3/3"].map(shard), [json!([1, 0]), json!([0, 1]), json!([0, 0])]);
    assert_eq!(sandbox.cli(&["test", "--shard", "0/3"])["error"]["code"], "INVALID_PARAMS");

    playtest(&sandbox, "unsent", "", &["tap = 'load'", "press = 'aim'", "expect = 'true'"]);
    playtest(&sandbox, "sent", "", &["hold = 'load', frames = 2", "release = 'aim'"]);
    let run = sandbox.cli(&["test", "--filter", "sent"]);
    assert_eq!(failure(&run, "unsent", "INVALID_STATE", "{ wait = 1 }")["step"], 2);
    assert_eq!(run["data"]["passed"], 1, "{run:#}");

    playtest(&sandbox, "hang", "timeout_seconds = 2", &["run = 'while true: pass'"]);
    failure(&sandbox.cli(&["test", "--filter", "hang"]), "hang", "TIMEOUT", "after 2 seconds");

    sandbox.write("bad.gd", "extends Node2D\nfunc _ready():\n\tget_node('Nowhere')\n");
    sandbox.write("bad.tscn", SCENE.replace("game.gd", "bad.gd"));
    let run = sandbox.cli(&["test", "--smoke"]);
    assert_eq!(failure(&run, "bad", "SCRIPT_ERROR", "Nowhere")["line"], 3);
    assert_eq!(result(&run, "game")["frames"], 60);
}

#[test]
fn play_is_recorded_verified_updated_and_shrunk() {
    let mut sandbox = game();
    let action = |name, frames| json!({ "events": [{ "event_type": "action", "event_data": { "action": name }, "hold_frames": frames }] });
    sandbox.ok("game_start", json!({ "display": "none", "seed": 9 }));
    for (input, frames) in [(action("load", 1), 5), (action("wave", 30), 4), (action("load", 3), 3)]
    {
        sandbox.ok("input_simulate", input);
        sandbox.ok("game_step", json!({ "frames": frames }));
    }
    sandbox.ok(
        "execute_code",
        json!({ "code": "await get_tree().create_timer(0.1).timeout\ntarget = randi()" }),
    );
    let drag = json!({ "position": [200, 200], "to": [300, 200] });
    let drag = json!({ "event_type": "drag", "event_data": drag, "hold_frames": 5 });
    sandbox.ok("input_simulate", json!({ "events": [drag] }));
    sandbox.ok("game_step", json!({ "frames": 2 }));
    sandbox.ok("input_simulate", action("fire", 1));
    let path = "played.playtest.toml";
    sandbox.fails(
        "game_record",
        json!({ "path": path, "expect": ["shells == 1"] }),
        "ASSERTION_FAILED",
    );
    let request = json!({ "path": path, "expect": ["shells == 2"], "hash": true });
    assert_eq!(sandbox.ok("game_record", request)["passes"], true);
    sandbox.fails("game_record", json!({ "path": path }), "ALREADY_EXISTS");
    let recorded = sandbox.read(path);
    assert!(recorded.contains("{ tap = \"load\" },\n  { wait = 3 },"), "{recorded}");
    assert!(!recorded.contains("fire") && recorded.ends_with("{ wait = 4 },\n]\n"), "{recorded}");
    assert_eq!(sandbox.ok("test", json!({ "verify": true }))["passed"], 1);
    sandbox.fails("test", json!({ "junit": "a.xml" }), "PATH_DENIED");

    // Another seed gives another hash, and an update stays even though a second test fails.
    sandbox.write(path, recorded.replace("seed = 9", "seed = 10"));
    playtest(&sandbox, "clock", "", &["set = 'clock_from', to = 8", "until = 'frames > 30'"]);
    failure(&sandbox.cli(&["test", path]), "played", "ASSERTION_FAILED", "hash");
    let run = sandbox.cli(&["test", "--update", "--verify"]);
    failure(&run, "clock", "NOT_REPEATABLE", "frame 7: /root/Game:luck was");
    assert_eq!(run["data"]["written"], json!(["res://played.playtest.toml"]));
    data(sandbox.cli(&["test", path]));

    playtest(&sandbox, "look", "", &["screenshot = 'corner', region = [0, 0, 100, 100]"]);
    let written = data(sandbox.cli(&["test", "--filter", "look", "--update"]))["written"].take();
    assert_eq!(
        written,
        json!(["res://look.baselines/.gdignore", "res://look.baselines/corner.png"])
    );

    sandbox.write("game.gd", GAME.replace("\t$Quit.pressed.connect(get_tree().quit)", ""));
    let run = sandbox.cli(&["test", "--monkey"]);
    let saved = text(&failure(&run, "game", "SCRIPT_ERROR", "'hit'")["playtest"]);
    let steps = sandbox.read(saved.trim_start_matches("res://"));
    assert_eq!(steps.matches("{ press =").count(), 5, "{steps}");
    assert!(steps.matches("  {").count() <= 12, "{steps}");
    let run = sandbox.cli(&["test", saved]);
    assert_eq!(run["data"]["tests"][0]["failure"]["line"], 20, "{run:#}");

    let saver = "extends Node2D\nfunc _ready():\n\tvar files = FileDialog.new()\n\tadd_child(files)\n\
        \tfiles.window_input.connect(func(event): assert(event.is_action('ui_cancel')))\n\
        \tfiles.canceled.connect(files.popup_centered, CONNECT_DEFERRED)\n\tfiles.popup_centered()\n";
    sandbox.write("game.gd", saver);
    assert_eq!(data(sandbox.cli(&["test", "--monkey", "--frames", "300"]))["passed"], 1);
}

#[test]
fn verify_looks_inside_objects_and_into_frames_that_code_awaits() {
    let sandbox = game();
    let hide = "run = 'target = [{ 1: load(\"res://bag.gd\").new() }]'";
    sandbox.write("bag.gd", "var itself = self\nvar coins = 0\n");
    let flicker = "run = 'target[0][1].coins = OS.get_process_id(); \
        await get_tree().process_frame; await get_tree().process_frame; target = null'";
    playtest(&sandbox, "flicker", "", &[hide, "wait = 2", flicker, "wait = 2"]);
    let run = sandbox.cli(&["test", "--verify"]);
    failure(&run, "flicker", "NOT_REPEATABLE", "frame 3: /root/Game:target:coins was");
}

/// A renderer takes a random number as an emitter is made.
#[test]
fn play_that_only_repeats_on_a_display_is_recorded_with_one() {
    let mut sandbox = game();
    sandbox.ok("game_start", json!({ "display": "virtual" }));
    let code = "var sparks = GPUParticles2D.new(); target = randi(); add_child(sparks)";
    sandbox.ok("execute_code", json!({ "code": code }));
    assert_eq!(sandbox.ok("game_record", json!({ "path": "a.playtest.toml" }))["passes"], true);
    assert!(sandbox.read("a.playtest.toml").contains("\ndisplay = true\n"));
    assert_eq!(sandbox.ok("test", json!({}))["passed"], 1);
}

#[test]
fn the_published_schema_is_the_programs_own() {
    let sandbox = Sandbox::new(&[]);
    let printed = sandbox.program.command(&["playtest", "schema"]).output().unwrap().stdout;
    let published = fs::read(repository().join("docs/playtest.schema.json")).unwrap();
    assert!(printed == published, "Run: gdpilot playtest schema > docs/playtest.schema.json");
}
