//! Help, the manifest, `exec`, the audit log and the generated documents.

use plainspoken::testing::{envelope_faults, manifest_faults};
use serde_json::{Value, json};

use crate::{Sandbox, assert_has, column, data, failure, jot, rig};

fn exec(sandbox: &Sandbox, flags: &[&str], plan: &str) -> (i32, Vec<Value>) {
    let run = sandbox.run_with_input(&[&["exec"], flags].concat(), plan);
    let replies: Vec<Value> =
        run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(replies.iter().all(|reply| envelope_faults(reply).is_empty()), "{replies:#?}");
    (run.exit, replies)
}

#[test]
fn help_and_version_exit_0_and_touch_nothing() {
    let rig = rig();
    let audited = rig.env("RIG_AUDIT_LOG", "1");
    for args in [
        &[][..],
        &["-h"],
        &["help"],
        &["filler"],
        &["append", "--bogus", "--help"],
        &["help", "wipe"],
    ] {
        let run = audited.run(args);
        assert_eq!(run.envelope()["meta"]["help"], true, "{args:?}");
        assert_has(run.stderr, "Usage: rig");
    }
    data(audited.envelope(&["-V"]));
    assert_eq!(std::fs::read_dir(&rig.root).unwrap().count(), 0);
}

#[test]
fn help_comes_from_the_definition() {
    let help = rig().run(&["echo", "--help", "--format", "plain"]).stdout;
    let parts = [
        "Usage: rig echo [OPTIONS] [PATHS]...",
        "How deep to go. Range: -1 to 9. Default: 3.",
        "--label-file <PATH>",
        "[env: RIG_PROJECT, OTHER_PROJECT]",
        "rig echo --max-depth -1 a b",
    ];
    parts.into_iter().for_each(|part| assert_has(&help, part));
    assert!(!rig().run(&["--help"]).stderr.contains("internal"));
}

#[test]
fn the_manifest_describes_everything_and_has_an_etag() {
    let rig = rig();
    let manifest = data(rig.envelope(&["manifest"]));
    assert_eq!(manifest_faults(&manifest), Vec::<String>::new());
    let commands = &manifest["commands"];
    assert_eq!(commands["echo"]["flags"]["max-depth"]["default"], 3);
    assert_eq!(commands["echo"]["subcommands"], json!(["echo.ruled"]));
    assert_eq!(commands["echo.ruled"]["requires"][0], json!({ "one_of": ["label", "value"] }));
    assert_eq!(commands["halfway"]["steps"], json!(["first", "second", "third"]));
    assert_eq!(commands["halfway"]["exit_codes"]["3"]["name"], "PARTIAL_FAILURE");
    assert_eq!(commands["shell"]["subprocess"]["user_controlled_args"], json!(["script"]));
    assert_eq!(commands["configure"]["cleanup_command"], "rig wipe");
    assert_eq!((&commands["manifest"]["builtin"], commands.get("internal")), (&json!(true), None));
    assert_eq!(manifest["dependencies"][0]["name"], "sh");
    assert_eq!(manifest["env_vars"][0]["name"], "RIG_EXTRA");
    assert_eq!(
        serde_json::from_str::<Value>(&rig.run(&["--print-schema"]).stdout).unwrap(),
        manifest
    );

    let cached = rig.envelope(&["manifest", "--etag", manifest["etag"].as_str().unwrap()]);
    assert_eq!((&cached["data"], &cached["meta"]["not_modified"]), (&Value::Null, &json!(true)));
    assert_eq!(data(rig.envelope(&["manifest", "--etag", "stale"])), manifest);
}

#[test]
fn the_output_schema_names_every_field_of_the_data() {
    let jot = jot();
    let lines: [&[&str]; 4] = [
        &["show", "milk"],
        &["remove", "milk", "--dry-run"],
        &["reveal"],
        &["add", "a", "--text=b"],
    ];
    for args in lines {
        let schema = data(jot.envelope(&[args[0], "--output-schema"]));
        for field in data(jot.envelope(args)).as_object().unwrap().keys() {
            assert!(schema["properties"][field].is_object(), "{field} is not in {schema}");
        }
    }
}

#[test]
fn exec_answers_each_line_and_stops_at_a_failure() {
    let rig = rig();
    let plan = "{_cmd: 'append', text: 'a'}\r\n\r\n{_cmd: 'echo.ruled'}\nnonsense\n{_cmd: 'wipe', _opts: {'confirm-destructive': true}}";
    let (exit, replies) = exec(&rig, &[], plan);
    assert_eq!((exit, replies.len()), (1, 2));
    assert_eq!(
        (&replies[1]["meta"]["_cmd"], &replies[1]["meta"]["_line"]),
        (&json!("echo.ruled"), &json!(3))
    );

    let (exit, replies) = exec(&rig, &["--ignore-errors"], plan);
    assert_eq!(
        (exit, column(&replies.clone().into(), "ok")),
        (1, json!([true, false, false, true]))
    );
    failure(&replies[2], "DISPATCH_PARSE_ERROR", 2);
    assert_eq!(rig.read("log").unwrap(), "a\na\nwiped\n");

    assert_eq!(exec(&rig, &[], "{_cmd: 'context'}").0, 0);
    assert_eq!(exec(&rig, &[], "nonsense").0, 2);
    failure(&exec(&rig, &[], "{_cmd: 'mcp'}").1[0], "INVALID_PARAMS", 2);
}

#[test]
fn exec_passes_over_comments_and_names_a_broken_line() {
    let (exit, replies) = exec(&rig(), &[], "\u{feff}\n// First\n{_cmd: 'context'}\n```");
    assert_eq!((exit, column(&replies.clone().into(), "ok")), (1, json!([true, false])));
    assert!(replies[1]["error"]["message"].as_str().unwrap().starts_with("Line 4: "));
}

#[test]
fn exec_passes_a_dry_run_on() {
    let jot = jot();
    let (exit, replies) =
        exec(&jot, &["--dry-run"], "{_cmd: 'list'}\n{_cmd: 'remove', name: 'milk'}");
    assert_eq!((exit, &replies[1]["data"]["effect"]), (0, &json!("would_delete")));
    assert!(jot.read("milk.txt").is_some());
}

#[test]
fn the_audit_log_is_opt_in_redacted_and_searchable() {
    let rig = rig();
    rig.run(&["echo"]);
    failure(&rig.envelope(&["audit-log"]), "AUDIT_LOG_OFF", 4);
    assert_eq!(std::fs::read_dir(&rig.root).unwrap().count(), 0);

    let audited = rig.env("RIG_AUDIT_LOG", "audit.jsonl");
    let first =
        audited.env("RIG_TRACE_ID", "t1").envelope(&["echo", "--extra", "{password: 'hunter2'}"]);
    assert_eq!(first["meta"]["audit_log_path"], rig.path("audit.jsonl"));
    audited.run(&["wipe"]);
    audited.mcp(&[]).call("fail", json!({}));
    assert!(!rig.read("audit.jsonl").unwrap().contains("hunter2"));

    let find = |flags: &[&str]| {
        data(audited.envelope(&[&["audit-log"], flags].concat()))["entries"].take()
    };
    assert_eq!(
        column(&find(&["--since", "1d"]), "error_code"),
        json!(["BROKEN", "CONFIRMATION_REQUIRED", null])
    );
    assert_eq!(
        column(&find(&["--trace-id", "t1"]), "request_id"),
        json!([first["meta"]["request_id"]])
    );
    assert_eq!(column(&find(&["--command", "wipe"]), "exit_code"), json!([2]));
    assert_eq!(find(&["--since", "2999-01-01T00:00:00Z"]), json!([]));

    let unwritable = rig.env("RIG_AUDIT_LOG", "audit.jsonl/inside").envelope(&["echo"]);
    assert_eq!(column(&unwritable["warnings"], "code"), json!(["AUDIT_LOG_UNAVAILABLE"]));
}

#[test]
fn a_full_audit_log_is_rotated() {
    let rig = rig();
    std::fs::File::create(rig.root.join("audit.jsonl")).unwrap().set_len(32 << 20).unwrap();
    rig.env("RIG_AUDIT_LOG", "audit.jsonl").run(&["echo"]);
    assert_eq!(rig.read("audit.jsonl").unwrap().lines().count(), 1);
    assert!(rig.root.join("audit.jsonl.1").exists());
}

#[test]
fn skills_state_the_version_and_never_replace_other_files() {
    let jot = jot();
    assert_eq!(data(jot.envelope(&["generate-skills", "--dry-run"]))["effect"], "would_create");
    assert!(!jot.root.join("skills").exists());
    assert_eq!(data(jot.envelope(&["generate-skills"]))["effect"], "created");
    assert_eq!(data(jot.envelope(&["generate-skills"]))["effect"], "noop");
    assert!(jot.read("skills/CONTEXT.md").unwrap().starts_with("<!-- cli-version: 1.0.0 -->\n"));
    let skill = jot.read("skills/SKILL-SHOW.md").unwrap();
    assert!(skill.starts_with("---\nname: jot-show\n"), "{skill}");
    assert!(skill.lines().filter(|line| line.starts_with("jot show")).count() >= 3, "{skill}");

    jot.write("CONTEXT.md", "Mine");
    failure(&jot.envelope(&["generate-skills", "--output-dir", "."]), "ALREADY_EXISTS", 6);
    assert_eq!((jot.read("CONTEXT.md").unwrap(), jot.read("SKILL-SHOW.md")), ("Mine".into(), None));
}

#[test]
fn documents_come_from_the_definitions() {
    let jot = jot();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = jot.run(&["completions", shell]).stdout;
        ["search", "text-file", "folder"].into_iter().for_each(|word| assert_has(&script, word));
    }
    let man = jot.run(&["man"]).stdout;
    [".TH jot 1", ".SS \"jot web search\"", r"\-\-text\-file"]
        .into_iter()
        .for_each(|part| assert_has(&man, part));
    let reference = rig().run(&["reference"]).stdout;
    let parts = [
        "### rig echo ruled",
        "| `events[].frames` | integer |",
        "| 10 | TIMEOUT |",
        "Uses `app_launch`",
    ];
    parts.into_iter().for_each(|part| assert_has(&reference, part));
    assert_eq!(data(rig().envelope(&["reference", "--format", "json"]))["text"], reference);
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_and_flags() {
    let script = jot().run(&["completions", "bash"]).stdout;
    let trial = r#"COMP_WORDS=(jot web s); COMP_CWORD=2; _jot jot s web; echo "${COMPREPLY[@]}"
        COMP_WORDS=(jot add --not); _jot jot --not add; echo "${COMPREPLY[@]}""#;
    let output = std::process::Command::new("bash").arg("-c").arg(script + trial).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "search\n--notify\n");
}

#[test]
fn an_empty_plan_is_no_success() {
    let (exit, replies) = exec(&jot(), &[], "\n// nothing\n");
    assert_eq!((exit, &replies[0]["ok"]), (2, &json!(false)));
}
