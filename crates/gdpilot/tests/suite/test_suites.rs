//! GUT and gdUnit4 suites. Neither framework comes with Godot, so a small script stands in for
//! each runner: it loads the suites that it is given, and writes results in that framework's form.

use serde_json::{Value, json};

use crate::support::Sandbox;

const RUNNER: &str = r#"extends SceneTree
func _init():
	var xml = ""
	for path in OS.get_cmdline_args():
		if path.begins_with("res://test/") and load(path).can_instantiate():
			print("\n", path)
			var suite = load(path).new()
			if suite.has_method("before_each"):
				suite.before_each()
			print("* test_gave_up\n    [Failed]\n* test_later\n    [Pending]")
			if "crash" in path:
				OS.kill(OS.get_process_id())
			xml += load(path).XML
	FileAccess.open("user://results.xml", FileAccess.WRITE).store_string(xml)
	quit(1 if 'failures="1"' in xml else 0)
"#;

const GUT_MIXED: &str = r#"
<testsuite name="test/test_mixed.gd" tests="4" failures="1" skipped="1" >
<testcase name="test_good" status="pass" time="0.5" ></testcase>
<testcase name="test_bad" status="fail" ><failure message="failed"><![CDATA[a </testsuite> ]]> & b
   at line 4]]></failure></testcase>
<testcase name="test_later" status="pending" ><skipped message="pending"><![CDATA[Soon]]></skipped></testcase>
<testcase name="test_gave_up" status="pending" ><skipped message="pending"><![CDATA[]]></skipped></testcase>
<testcase name="test_idle" status="no asserts" ></testcase>
</testsuite>
<testsuite name="test/test_mixed.gd.TestInner" tests="1" failures="0" >
<testcase name="test_inner" status="pass" ></testcase>
</testsuite>"#;

const GUT_SET_UP: &str = r#"<testsuite name="test/test_set_up.gd" tests="1" failures="1" >
<testcase name="test_good" status="pass" ></testcase></testsuite>"#;

const GUT_HOOK: &str = r#"<testsuite name="test/test_hook.gd" tests="1" failures="0" >
<testcase name="test_good" status="pass" ></testcase></testsuite>"#;

const GDUNIT: &str = r#"<testsuite name="unit_test" package="test" failures="1" errors="1">
<testcase name="test_good:0 (&apos;a&gt;b&apos;)"></testcase>
<testcase name="test_null"><error message="ERROR: res://test/unit_test.gd:7" type="ABORT">
<![CDATA[
No such key
]]>
</error></testcase>
</testsuite>"#;

fn suite(base: &str, xml: &str, more: &str) -> String {
    format!("extends {base}\nconst XML = '''{xml}'''\nfunc test_good(): pass\n{more}")
}

/// Each test as its file, name, status and any line.
fn verdicts(run: &Value) -> Vec<String> {
    let tests = run["data"]["tests"].as_array().unwrap_or_else(|| panic!("{run:#}")).iter();
    let rows = tests.map(|t| json!([t["file"], t["name"], t["status"], t["failure"]["line"]]));
    let bare = |row: Value| row.to_string().replace("res://test/", "").replace(",null", "");
    rows.map(|row| bare(row).replace(['"', '[', ']'], "").replace(',', " ")).collect()
}

#[test]
fn suites_are_found_and_no_fault_of_theirs_passes() {
    let sandbox = Sandbox::new(&[
        ("addons/gut/gut_cmdln.gd", RUNNER),
        ("addons/gut/test.gd", "class_name GutTest"),
        ("addons/gut/test_own.gd", &suite("GutTest", "", "")),
        ("addons/gdUnit4/bin/GdUnitCmdTool.gd", RUNNER),
        ("addons/gdUnit4/src/GdUnitTestSuite.gd", "class_name GdUnitTestSuite"),
        ("test/base.gd", "extends GutTest"),
        ("test/test_mixed.gd", &suite("'base.gd'", GUT_MIXED, "func test_bad(): pass")),
        ("test/test_set_up.gd", &suite("GutTest", GUT_SET_UP, "")),
        (
            "test/test_hook.gd",
            &suite("GutTest", GUT_HOOK, "func before_each(): get_meta('a', 0).x"),
        ),
        ("test/test_a,b.gd", &suite("GutTest", "", "")),
        ("test/test_broken.gd", "extends GutTest\nfunc test_a(:"),
        ("test/test_mistyped.gd", &suite("GutTset", "", "")),
        ("test/unit_test.gd", &suite("GdUnitTestSuite", GDUNIT, "func test_go(): pass")),
    ]);
    let run = sandbox.cli(&["test", "--jobs", "1"]);
    let expected = [
        "test_a b.gd test_a b failed",
        "test_broken.gd test_broken failed 2",
        "test_hook.gd test_hook failed 5",
        "test_mistyped.gd test_mistyped failed 1",
        "test_mixed.gd test_bad failed 4",
        "test_mixed.gd test_gave_up failed",
        "test_set_up.gd test_set_up failed",
        "unit_test.gd test_null failed 7",
        "test_mixed.gd test_later skipped",
        "test_mixed.gd test_idle skipped",
        "unit_test.gd test_go skipped",
        "test_hook.gd test_good passed",
        "test_mixed.gd test_good passed",
        "test_mixed.gd TestInner.test_inner passed",
        "test_set_up.gd test_good passed",
        "unit_test.gd test_good:0 ('a>b') passed",
    ];
    assert_eq!(verdicts(&run), expected);
    assert_eq!(run["data"]["tests"][4]["failure"]["message"], "a </testsuite> ]]> & b\nat line 4");

    let run = sandbox.cli(&["test", "--filter", "bad"]);
    assert_eq!(verdicts(&run), ["test_mixed.gd test_bad failed 4"]);

    // A suite that takes the engine down does not take the others' results with it.
    sandbox.write("test/test_crash.gd", suite("GutTest", "", ""));
    let config =
        "\u{feff}{\"tests\": [\"res://test/test_crash.gd\", \"res://test/test_mixed.gd\"],}";
    sandbox.write(".gutconfig.json", config);
    let others = ["--exclude", "test/unit_test.gd", "--exclude", "test/test_mistyped.gd"];
    let run = sandbox.cli(&[&["test", "--jobs", "1", "--filter", "good"], &others[..]].concat());
    assert_eq!(verdicts(&run), ["test_crash.gd test_crash failed", expected[12]]);

    std::fs::remove_file(sandbox.root.join("addons/gdUnit4/bin/GdUnitCmdTool.gd")).unwrap();
    let run = sandbox.cli(&["test", "test/unit_test.gd"]);
    assert_eq!(run["data"]["tests"][0]["failure"]["code"], "NOT_FOUND", "{run:#}");
}
