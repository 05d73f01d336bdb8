//! Tools that a project defines for itself.

use serde_json::{Value, json};

use crate::support::{Sandbox, added_lines, data};

const SCENE: &str =
    "[gd_scene format=3]\n\n; mine\n[node name=\"Level\" type=\"Node2D\"]\nunknown = 1\n";

/// A tool's script, given more of its declaration and the signature and body of `run`.
fn tool(name: &str, declaration: &str, run: &str) -> String {
    format!(
        "@tool\nextends RefCounted\n\nconst GDPILOT_TOOL := {{\n\t\"name\": \"{name}\", # why\n\t'description': 'Does ' + \"it.\",\n\t{declaration}\n}}\n\nfunc run{run}\n"
    )
}

fn listed(project: &mut Sandbox) -> Vec<Value> {
    project.client().tools().as_array().unwrap().iter().map(|tool| tool["name"].clone()).collect()
}

#[test]
fn a_project_s_tools_are_found_run_and_reloaded() {
    let schema = r#""read_only": true, "input_schema": {"properties": {"n": {"type": "integer", "minimum": -1.5}}, "required": ["n"]},"#;
    let double = tool("math_double", schema, "(args): return {\"twice\": args.n * 2}");
    let mut project = Sandbox::new(&[
        ("gdpilot_tools/double.gd", &double),
        ("gdpilot_tools/shared.gd", "extends RefCounted\n"),
        ("level.tscn", SCENE),
    ]);
    assert!(data(project.cli(&["manifest"]))["commands"].get("math.double").is_some());
    assert_eq!(project.cli(&["math", "double", "--n", "x"])["error"]["code"], "INVALID_PARAMS");
    assert_eq!(data(project.cli(&["status"]))["editor"]["running"], false);
    assert_eq!(data(project.cli(&["math", "double", "--n", "4", "--read-only"]))["twice"], 8);
    assert!(listed(&mut project).contains(&json!("math_double")));

    project.write(
        "gdpilot_tools/double.gd",
        double.replace("math_double", "math_triple").replace("* 2", "* 3"),
    );
    assert_eq!(project.client().receive()["method"], "notifications/tools/list_changed");
    assert_eq!(project.ok("math_triple", json!({ "n": 4 }))["twice"], 12);
    assert_eq!(
        project.ok("discover_tools", json!({ "query": "triple" }))["tools"][0]["name"],
        "math_triple"
    );
    project.fails("math_double", json!({ "n": 4 }), "UNKNOWN_TOOL");

    scenes_are_saved_without_loss(&mut project);
    previews_and_batches(&mut project);
    awaiting_and_gui_operations(&mut project);
    broken_tools_harm_nothing_else(&mut project);
}

fn scenes_are_saved_without_loss(project: &mut Sandbox) {
    let run = "(args, root):\n\tvar node = Marker2D.new()\n\tnode.name = 'Spawn'\n\troot.add_child(node, true)\n\tnode.owner = root\n\
        \tif args.has('fail'): return {'error': 'No room.', 'suggestion': 'Make some.'}\n\treturn root.get_child_count()";
    let schema = r#""scene": true, "group": "levels", "input_schema": {"properties": {"fail": {"type": "boolean"}}},"#;
    project.write("gdpilot_tools/mark.gd", tool("level_mark", schema, run));
    project.write(
        "gdpilot_tools/peek.gd",
        tool("level_peek", &format!("{schema} \"read_only\": true"), run),
    );
    assert!(!listed(project).contains(&json!("level_mark")));
    let refusal = project.fails(
        "level_mark",
        json!({ "scene": "level.tscn", "fail": true }),
        "EXECUTE_FAILED",
    );
    assert_eq!(refusal["error"]["suggestion"], "Make some.");
    assert_eq!(project.cli(&["level", "mark", "--read-only"])["error"]["code"], "READ_ONLY");
    assert_eq!(project.ok("level_peek", json!({ "scene": "level.tscn" }))["result"], 1);
    assert_eq!(project.read("level.tscn"), SCENE);
    assert_eq!(project.ok("level_mark", json!({ "scene": "level.tscn" }))["result"], 1);
    assert_eq!(added_lines(SCENE, &project.read("level.tscn")).len(), 1);
    assert_eq!(
        project.fresh_engine("return load('res://level.tscn').instantiate().has_node('Spawn')"),
        true
    );
}

fn previews_and_batches(project: &mut Sandbox) {
    let (level, before) = (json!({ "scene": "level.tscn" }), project.read("level.tscn"));
    let preview = json!({ "scene": "level.tscn", "dry_run": true });
    let step = |tool: &str| json!({ "tool": tool, "args": level });
    project.fails("level_mark", preview.clone(), "DRY_RUN_UNSUPPORTED");
    project.fails("batch", json!({ "calls": [step("level_mark")] }), "INVALID_PARAMS");

    let script = project
        .read("gdpilot_tools/mark.gd")
        .replace("\"group\"", "\"scene_only\": true, \"group\"");
    project.write("gdpilot_tools/mark.gd", &script);
    let diff = project.ok("level_mark", preview)["diff"].to_string();
    assert!(diff.contains("+[node name=\\\"Spawn2"), "{diff}");
    let failing = json!({ "tool": "level_mark", "args": { "scene": "level.tscn", "fail": true } });
    project.fails("batch", json!({ "calls": [step("level_mark"), failing] }), "EXECUTE_FAILED");
    let calls = json!([step("level_mark"), step("level_peek"), step("level_mark")]);
    let previewed = project.ok("batch", json!({ "calls": calls, "dry_run": true }));
    assert_eq!(project.read("level.tscn"), before);
    let done = project.ok("batch", json!({ "calls": calls }));
    assert_eq!(done["results"], json!([{ "result": 2 }, { "result": 3 }, { "result": 3 }]));
    assert_eq!(previewed["results"], done["results"]);
    assert_eq!(
        project.fresh_engine("return load('res://level.tscn').instantiate().get_child_count()"),
        3
    );

    project.write("gdpilot_tools/mark.gd", script.replace("node.owner = root", "pass"));
    let unowned = project.call("level_mark", level);
    assert_eq!(
        [&unowned["warnings"][0]["code"], &unowned["data"]["effect"]],
        ["NOT_SAVED", "noop"]
    );
}

fn awaiting_and_gui_operations(project: &mut Sandbox) {
    // The delay is longer than a person's editor holds a frame back.
    let run = "(_args):\n\tOS.delay_msec(60)\n\tawait Engine.get_main_loop().process_frame\n\treturn {'gui': {'browser_open': 'https://example.com/wiki'}}";
    let declared = r#""gui_operations": ["browser_open"], "headless_behavior": "emit_in_output""#;
    project.write("addons/wiki/gdpilot_tools/open.gd", tool("wiki_open", declared, run));
    assert_eq!(project.ok("wiki_open", json!({}))["open_url"], "https://example.com/wiki");
    project.write("addons/wiki/plugin.cfg", "[plugin]\n");
    project.fails("wiki_open", json!({}), "UNKNOWN_TOOL");
}

fn broken_tools_harm_nothing_else(project: &mut Sandbox) {
    let fine = "(_args): pass";
    let broken = [
        (tool("a_gui", r#""gui_operations": ["file_open"]"#, fine), "requires a headless_behavior"),
        (tool("scene_create", "", fine), "same name"),
        (tool("check_all", "", fine), "command line"),
        (tool("Bad Name", "", fine), "lower-case"),
        (tool("a_typo", r#""readonly": true"#, fine), "unknown field `readonly`"),
        (tool("a_call", r#""group": str(1)"#, fine), "5.gd:7"),
        (tool("a_plain", "", fine).replace("@tool", ""), "@tool"),
        (tool("a_scene", r#""scene": true"#, fine), "run(args, root)"),
        (tool("a_syntax", "", "(_args): return nothing"), "8.gd:10"),
    ];
    for (number, (script, _)) in broken.iter().enumerate() {
        project.write(&format!("gdpilot_tools/{number}.gd"), script);
    }
    let report = project.ok("extensions_refresh", json!({}));
    for (number, (_, cause)) in broken.iter().enumerate() {
        assert!(
            report["broken"][number]["message"].as_str().unwrap().contains(cause),
            "{cause}: {report:#}"
        );
    }
    project.write("gdpilot_tools/0.gd", tool("a_claim", r#""scene_only": true"#, fine));
    let refusal = project.fails("a_claim", json!({}), "UNKNOWN_TOOL");
    assert!(refusal["error"].to_string().contains("needs `scene`"), "{refusal}");
    assert_eq!(report["commands"].as_array().unwrap().len(), 3);
    assert!(
        project.fails("a_typo", json!({}), "UNKNOWN_TOOL")["error"]
            .to_string()
            .contains("readonly")
    );
    project.fails("a_syntax", json!({}), "COMPILATION_FAILED");
    project.write("gdpilot_tools/8.gd", tool("a_crash", "", "(args): return args.nothing"));
    assert!(
        project.fails("a_crash", json!({}), "EXECUTE_FAILED")["error"]["message"]
            .as_str()
            .unwrap()
            .contains("8.gd:10")
    );
    assert_eq!(project.ok("math_triple", json!({ "n": 1 }))["twice"], 3);
    project.ok("scene_create", json!({ "file_path": "other.tscn" }));
}
