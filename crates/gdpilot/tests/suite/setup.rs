//! `setup` adds an entry that works, and leaves the rest of a config as it was.

use std::fs;
use std::path::PathBuf;

use plainspoken::testing::Program;
use serde_json::{Value, json};

use crate::support::{Sandbox, data};

/// A user with a home folder in the sandbox, who has this gdpilot on PATH.
fn user(sandbox: &Sandbox) -> (Program, PathBuf) {
    let home = sandbox.dir.path().canonicalize().unwrap().join("home");
    let bin = PathBuf::from(env!("CARGO_BIN_EXE_gdpilot")).with_file_name("");
    let unset = ["GDPILOT_GODOT", "GODOT", "XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"];
    let program = unset.iter().fold(sandbox.program.clone(), |program, name| program.env(name, ""));
    (program.env("HOME", &home).env("PATH", bin), home)
}

fn json_in(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn each_client_gets_its_entry_and_skill_once() {
    let sandbox = Sandbox::new(&[]);
    let (user, _) = user(&sandbox);
    let plain = json!({ "type": "stdio", "command": "gdpilot", "args": ["mcp"] });
    let mut editor = plain.clone();
    editor["args"] = json!(["mcp", "--project", "${workspaceFolder}"]);
    let gemini = json!({ "command": "gdpilot", "args": ["mcp"] });
    for (client, config, skills, expected) in [
        ("claude-code", ".mcp.json", ".claude", json!({ "mcpServers": { "gdpilot": plain } })),
        ("cursor", ".cursor/mcp.json", ".cursor", json!({ "mcpServers": { "gdpilot": editor } })),
        ("vscode", ".vscode/mcp.json", ".github", json!({ "servers": { "gdpilot": editor } })),
        (
            "gemini",
            ".gemini/settings.json",
            ".gemini",
            json!({ "mcpServers": { "gdpilot": gemini } }),
        ),
        ("codex", ".codex/config.toml", ".agents", Value::Null),
    ] {
        let before = sandbox.files();
        assert_eq!(data(user.envelope(&["setup", client, "--dry-run"]))["effect"], "would_create");
        assert_eq!(data(user.envelope(&["setup", client, "--remove"]))["effect"], "noop");
        assert!(sandbox.files() == before);
        assert_eq!(data(user.envelope(&["setup", client]))["effect"], "created");
        assert_eq!(data(user.envelope(&["setup", client]))["effect"], "noop");
        assert!(expected.is_null() || json_in(&sandbox.read(config)) == expected, "{client}");
        let skill = sandbox.read(&format!("{skills}/skills/gdpilot/SKILL.md"));
        assert!(skill.starts_with("---\nname: gdpilot\ndescription: "), "{skill}");
    }
    let toml = "[mcp_servers.gdpilot]\ncommand = \"gdpilot\"\nargs = [\"mcp\"]\n";
    assert_eq!(sandbox.read(".codex/config.toml"), toml);

    // Every word with an underscore that the skill sets as code is a tool.
    let tools = user.cwd(sandbox.dir.path()).mcp(&["--tools", "all"]).tools();
    let skill = sandbox.read(".claude/skills/gdpilot/SKILL.md");
    let code = skill.split('`').skip(1).step_by(2);
    for name in code.filter(|word| word.contains('_') && !word.contains('.')) {
        assert!(tools.as_array().unwrap().iter().any(|tool| tool["name"] == name), "{name}");
    }
}

#[test]
fn the_rest_of_a_config_keeps_every_byte() {
    let sandbox = Sandbox::new(&[]);
    let (user, _) = user(&sandbox);
    let json = "// Mine.\n{\n\t\"n\": 1.50e3,  /* é */\n\t\"servers\": {\n\t\t// The first.\n\t\t\
        \"a\": {\"command\":   \"\\u0061\"} // Beside it.\n\t},\n\n\t\"inputs\": [ 1,2, ],\n}";
    let one_line = r#"{"a":[1,2],"servers":{"b":{"c":1}},"d":2}"#;
    let toml = "# Mine.\nmodel   = 'x' # é\na.x = 1\nb.y = 1\na.z = 1\n\n[mcp_servers.a]\n\
        text = '''\nline\n'''\n\n# About the next.\n[ other ]\nn = 0x10";
    let inline = "mcp_servers = { a = { command = 'a' } }\n";
    let mixed = "a = 1\r\nb = 2\nc = 3\r\n";
    for (client, path, texts) in [
        (
            "vscode",
            ".vscode/mcp.json",
            &[json, one_line, "{\"servers\":{}}", "{ \"a\": 1 }\n", "// Empty.\n"][..],
        ),
        ("codex", ".codex/config.toml", &[toml, inline, mixed, "# Empty."]),
    ] {
        let windows = format!("\u{feff}{}", texts[0].replace('\n', "\r\n"));
        for before in texts.iter().copied().chain([&*windows]) {
            sandbox.write(path, before);
            data(user.envelope(&["setup", client]));
            let after = sandbox.read(path);
            let mut rest = after.chars();
            assert!(before.chars().all(|c| rest.any(|kept| kept == c)), "{before:?}\n{after:?}");
            let bare_breaks = |text: &str| text.replace("\r\n", "").matches('\n').count();
            assert!(!before.contains('\r') || bare_breaks(&after) == bare_breaks(before));
            assert_eq!(data(user.envelope(&["setup", client]))["effect"], "noop", "{after}");
            if before.contains("servers") {
                data(user.envelope(&["setup", client, "--remove"]));
                assert_eq!(sandbox.read(path), before);
            }
        }
    }
}

#[test]
fn a_users_changes_to_our_entry_and_skill_survive() {
    let entry = |command| {
        format!(
            "{{\"mcpServers\": {{\"gdpilot\": {{\"type\": \"stdio\", \"command\": \"{command}\", \
             \"args\": [ \"mcp\", \"--read-only\" ], \"env\": {{\"A\": \"secret\"}}}}}}}}"
        )
    };
    let toml = |command| {
        format!(
            "[mcp_servers.gdpilot]\ncommand = {command} # Why.\nargs = ['mcp', '--read-only']\n"
        )
    };
    let sandbox =
        Sandbox::new(&[(".mcp.json", &entry("/old")), (".codex/config.toml", &toml("'/old'"))]);
    let (user, _) = user(&sandbox);
    assert!(!user.envelope(&["setup", "claude-code"]).to_string().contains("secret"));
    assert_eq!(sandbox.read(".mcp.json"), entry("gdpilot"));
    data(user.envelope(&["setup", "codex"]));
    assert_eq!(sandbox.read(".codex/config.toml"), toml("\"gdpilot\""));

    let path = ".claude/skills/gdpilot/SKILL.md";
    let changed = sandbox.read(path).replace("## 2. Check", "## 2. Check twice");
    sandbox.write(path, &changed);
    for args in [&["setup", "claude-code"][..], &["setup", "claude-code", "--remove"]] {
        assert_eq!(user.envelope(args)["warnings"][0]["code"], "SKILL_KEPT");
        assert_eq!(sandbox.read(path), changed);
    }
}

#[test]
fn a_config_that_cannot_be_edited_is_left_alone() {
    let sandbox = Sandbox::new(&[
        (".mcp.json", "{\n\"a\": secret\n"),
        (".cursor/mcp.json", "{\"mcpServers\": []}"),
        (".codex/config.toml", "a = 1\nb = secret\n"),
        (".gemini/settings.json", "{}"),
        (".gemini/skills/gdpilot/other", ""),
    ]);
    let (user, _) = user(&sandbox);
    let locked = sandbox.root.join(".gemini/settings.json");
    let mut permissions = locked.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(locked, permissions).unwrap();
    let before = sandbox.files();
    for (client, code, cause) in [
        ("claude-code", "PARSE_ERROR", "line 2"),
        ("cursor", "PARSE_ERROR", "mcpServers is not an object"),
        ("codex", "PARSE_ERROR", "line 2"),
        ("gemini", "WRITE_FAILED", "read-only"),
    ] {
        let error = &user.envelope(&["setup", client])["error"];
        assert_eq!(error["code"], code, "{error}");
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
        assert!(!error.to_string().contains("secret"), "{error}");
    }
    assert!(sandbox.files() == before);
}

#[test]
fn an_entry_that_would_not_work_or_not_be_read_is_never_written() {
    let ours = |entry| format!(r#"{{"mcpServers": {{"gdpilot": {entry}}}}}"#);
    let sandbox = Sandbox::new(&[
        (".mcp.json", &ours(r#"{"command": "cmd", "args": ["/c", "gdpilot", "mcp"]}"#)),
        (".codex/config.toml", "[mcp_servers.gdpilot]\ncommand = 'cargo'\nargs = ['run', 'mcp']\n"),
        (".cursor/mcp.json", r#"{"mcpServers": {"a": {}}, "mcpServers": {"b": {}}}"#),
        (
            ".gemini/settings.json",
            &ours(r#"{"command": "/old/gdpilot", "args": ["--read-only", "mcp", "--timeout", 9]}"#),
        ),
    ]);
    let (user, _) = user(&sandbox);
    let before = sandbox.files();
    for (client, cause) in [
        ("claude-code", "starts another program"),
        ("codex", "starts another program"),
        ("cursor", "has mcpServers twice"),
    ] {
        let error = &user.envelope(&["setup", client])["error"];
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
    assert!(sandbox.files() == before);
    let done = data(user.envelope(&["setup", "gemini"]));
    assert_eq!(done["entry"]["args"], json!(["mcp", "--read-only", "--timeout", "9"]));
}

#[test]
fn a_project_below_the_workspace_is_named_relatively() {
    let sandbox = Sandbox::new(&[]);
    let above = user(&sandbox).0.cwd(sandbox.dir.path());
    assert_eq!(above.envelope(&["setup", "cursor"])["error"]["code"], "NO_PROJECT");
    let done = data(above.envelope(&["setup", "cursor", "--project", "Zoë's game"]));
    assert_eq!(done["entry"]["args"][2], "${workspaceFolder}/Zoë's game");
    assert!(sandbox.dir.path().join(".cursor/mcp.json").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_global_entry_runs_from_anywhere_and_links_are_respected() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = Sandbox::new(&[("a.gd", "extends Node\n")]);
    let (user, home) = user(&sandbox);
    let dotfile = home.join("dotfiles/claude.json");
    fs::create_dir_all(home.join("dotfiles")).unwrap();
    fs::write(&dotfile, "{}").unwrap();
    fs::set_permissions(&dotfile, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&dotfile, home.join(".claude.json")).unwrap();
    symlink(&dotfile, sandbox.root.join(".mcp.json")).unwrap();
    assert_eq!(user.envelope(&["setup", "claude-code"])["error"]["code"], "PATH_DENIED");

    for (client, config, skills) in [
        ("claude-code", "dotfiles/claude.json", ".claude"),
        ("cursor", ".cursor/mcp.json", ".cursor"),
        ("vscode", ".config/Code/User/mcp.json", ".copilot"),
        ("codex", ".codex/config.toml", ".agents"),
        ("gemini", ".gemini/settings.json", ".gemini"),
    ] {
        let reply = user.envelope(&["setup", client, "--global"]);
        assert_eq!(reply["warnings"][0]["code"], "GLOBAL_CONFIG_MODIFIED");
        assert_eq!(data(reply)["entry"]["args"], json!(["mcp"]));
        assert!(fs::read_to_string(home.join(config)).unwrap().contains("gdpilot"));
        assert!(home.join(skills).join("skills/gdpilot/SKILL.md").exists());
    }
    assert!(home.join(".claude.json").is_symlink());
    assert_eq!(dotfile.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    data(user.envelope(&["setup", "claude-desktop"]));
    let config = fs::read_to_string(home.join(".config/Claude/claude_desktop_config.json"));
    let entry = &json_in(&config.unwrap())["mcpServers"]["gdpilot"];
    let args: Vec<_> = entry["args"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
    let started = Program::new(entry["command"].as_str().unwrap())
        .env("GDPILOT_STATE_DIR", sandbox.dir.path().join("state"))
        // With no engine to be had, none is warmed.
        .env("GDPILOT_GODOT", "absent")
        .cwd(&home);
    let read = started.mcp(&args[1..]).call("script_read", json!({ "file_path": "a.gd" }));
    assert_eq!((args[0], &read["ok"]), ("mcp", &json!(true)), "{read}");
}
