//! Code intelligence, on scripts that change between calls.

use std::io::Write;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::Sandbox;

const FOE: &str = "class_name Foe\nextends Node2D\n\nsignal died\n\n## Takes damage.\nfunc hurt(amount: int) -> void:\n\tposition.x -= amount\n";
const HERO: &str = "extends Node\n\nfunc strike(foe: Foe) -> void:\n\tvar _é := \"😀\"; foe.hurt(2)\n\tfoe.rotate(1.0)\n";

fn at(line: usize, symbol: &str) -> Value {
    json!({ "file_path": "my hero.gd", "line": line, "symbol": symbol })
}

#[test]
fn names_are_explained_found_and_completed() {
    let hero = format!("\u{feff}{}", HERO.replace('\n', "\r\n"));
    let mut project = Sandbox::new(&[("foe.gd", FOE), ("my hero.gd", &hero)]);
    let outline = project.ok("lsp_symbols", json!({ "file_path": "foe.gd" }));
    let hurt = &outline["symbols"][0]["children"][1];
    assert_eq!(
        [&hurt["name"], &hurt["kind"], &hurt["start_line"], &hurt["end_line"]],
        [&json!("hurt"), &json!("Method"), &json!(7), &json!(8)]
    );

    let hover = project.ok("lsp_hover", at(4, "hurt"))["contents"].to_string();
    assert!(hover.contains("hurt(amount: int)") && hover.contains("Takes damage."), "{hover}");
    assert!(project.ok("lsp_hover", at(5, "rotate"))["contents"].to_string().contains("radians"));
    let place = json!({ "file_path": "foe.gd", "line": 7, "column": 6 });
    assert_eq!(project.ok("lsp_hover", place)["position"], json!({ "line": 7, "column": 6 }));
    assert_eq!(project.ok("lsp_definition", at(5, "rotate"))["definition"], Value::Null);

    let uses =
        project.ok("lsp_references", json!({ "file_path": "foe.gd", "line": 7, "column": 6 }));
    let used = &uses["references"][1];
    assert_eq!(
        [&uses["count"], &used["file_path"], &used["line"], &used["column"]],
        [&json!(2), &json!("res://my hero.gd"), &json!(4), &json!(21)]
    );
    project.write("foe.gd", FOE.replace("signal died", "signal died\nvar hunger := 0"));
    let place = json!({ "file_path": "my hero.gd", "line": 4, "column": used["column"] });
    let declared = project.ok("lsp_definition", place)["definition"].take();
    assert_eq!(
        [&declared["file_path"], &declared["line"], &declared["column"]],
        [&json!("res://foe.gd"), &json!(8), &json!(6)]
    );

    project.write("my hero.gd", format!("{HERO}\tfoe.hu\n"));
    let offered = project.ok("lsp_completion", at(6, "foe.hu"));
    let labels: Vec<_> = offered["completions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|c| c["label"].as_str().unwrap())
        .collect();
    assert_eq!(labels, ["hunger", "hurt(…)"]);

    project.write("my hero.gd", format!("{HERO}\tfoe.hurt()\n"));
    project.write("addons/theirs.gd", "func (");
    let found = project.ok("lsp_diagnostics", json!({ "file_path": "my hero.gd" }))["diagnostics"]
        [0]
    .take();
    assert_eq!(
        [&found["severity"], &found["line"], &found["character"]],
        [&json!("Error"), &json!(6), &json!(2)]
    );
    let all = project.ok("lsp_project_diagnostics", json!({}));
    assert_eq!([&all["scanned"], &all["clean"]], [2, 1]);
    assert_eq!(
        project.ok("lsp_project_diagnostics", json!({ "include_addons": true }))["scanned"],
        3
    );

    for tool in ["lsp_hover", "lsp_completion", "lsp_definition", "lsp_references"] {
        project.fails(tool, at(99, "foe"), "INVALID_PARAMS");
        project.fails(tool, at(1, "foe"), "NOT_FOUND");
    }
    project.fails(
        "lsp_references",
        json!({ "file_path": "foe.gd", "line": 3, "column": 1 }),
        "NOT_FOUND",
    );
    project.fails("lsp_hover", at(5, "rot"), "NOT_FOUND");
    project.fails("lsp_symbols", json!({ "file_path": "project.godot" }), "INVALID_PATH");
    project.fails("lsp_diagnostics", json!({ "file_path": "gone.gd" }), "NOT_FOUND");

    uses_are_found_however_a_script_reaches_the_name(&mut project);
    another_program_on_the_port_is_not_believed(&mut project);
}

/// The search leaves out the scripts that cannot reach the declaration.
fn uses_are_found_however_a_script_reaches_the_name(project: &mut Sandbox) {
    for (name, script) in [
        ("den", "extends Node\nvar boss: Foe\n"),
        ("heir", "extends \"foe.gd\"\nfunc f():\n\thurt(1)\n\trotate(1)\n"),
        ("loader", "func f():\n\tvar it = preload('foe.gd').new()\n\tit.hurt(1)\n"),
        ("namesake", "func hurt(_n):\n\thurt(1)\n"),
        ("visitor", "const D = preload('den.gd')\nfunc f(den: D):\n\tden.boss.hurt(1)\n"),
    ] {
        project.write(&format!("{name}.gd"), script);
    }
    project.write("my hero.gd", HERO);
    let mut files = |place: Value| {
        let found = project.ok("lsp_references", place);
        let found = found["references"].as_array().unwrap().iter();
        found
            .map(|it| it["file_path"].as_str().unwrap()[6..].replace(".gd", " "))
            .collect::<String>()
    };
    assert_eq!(files(at(4, "hurt")), "foe heir loader my hero visitor ");
    assert_eq!(files(at(5, "rotate")), "heir my hero ");
    assert_eq!(files(at(3, "foe")), "my hero my hero my hero ");
}

/// Our editor lets go of the port between calls.
fn another_program_on_the_port_is_not_believed(project: &mut Sandbox) {
    let run = "func run(_args): return OS.get_environment('GDPILOT_LANGUAGE_PORT').to_int()";
    let declared = r#"const GDPILOT_TOOL = {"name": "port_tell", "description": "The port."}"#;
    project.write("gdpilot_tools/port.gd", format!("@tool\n{declared}\n{run}\n"));
    let port = project.ok("port_tell", json!({}))["result"].as_u64().unwrap() as u16;
    let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
    let stranger = std::thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        for id in 1..=2 {
            let answer = json!({ "id": id, "result": null }).to_string();
            write!(client, "Content-Length: {}\r\n\r\n{answer}", answer.len()).unwrap();
        }
        (listener, client)
    });
    project.fails("lsp_hover", at(4, "hurt"), "LSP_PORT_CONFLICT");
    drop(stranger.join().unwrap());
    assert!(project.ok("lsp_hover", at(4, "hurt"))["contents"].is_string());
}
