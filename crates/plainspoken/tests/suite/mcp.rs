//! The MCP server, through raw JSON-RPC.

use plainspoken::testing::{McpClient, lint_tools};
use serde_json::{Value, json};

use crate::{assert_has, column, data, eventually, failure, jot, rig};

fn tool<'a>(tools: &'a Value, name: &str) -> &'a Value {
    tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap()
}

/// Starts `patient` or `stuck`, and waits for its first progress report.
fn begin(client: &mut McpClient, name: &str) -> u64 {
    let id = client.send("tools/call", json!({ "name": name, "_meta": { "progressToken": "p" } }));
    let report = client.receive();
    assert_eq!(report["method"], "notifications/progress");
    assert_eq!(report["params"]["progressToken"], "p");
    assert!(report["params"]["message"].is_string());
    id
}

#[test]
fn every_tool_passes_the_lint() {
    for sandbox in [jot(), rig()] {
        assert_eq!(lint_tools(&sandbox.mcp(&["--tools", "all"]).tools()), Vec::<String>::new());
    }
}

#[test]
fn schemas_are_lean_and_put_limits_in_words() {
    let tools = rig().mcp(&[]).tools();
    let properties = &tool(&tools, "echo")["inputSchema"]["properties"];
    let depth =
        json!({ "type": "integer", "description": "How deep to go. Range: -1 to 9. Default: 3." });
    assert_eq!(properties["max_depth"], depth);
    assert_eq!(properties["limit"], json!({ "type": "integer" }));
    assert_eq!(properties["value"], json!({ "type": "string" }));
    assert_eq!(properties["project"], json!({ "type": "string", "description": "The project." }));
    let event = &properties["events"]["items"];
    assert_eq!(event["properties"]["type"]["enum"], json!(["key", "wait"]));
    assert_eq!(event["required"], json!(["type"]));
    assert_eq!(properties.get("dry_run"), None);
}

#[test]
fn annotations_are_truthful() {
    let tools = rig().mcp(&["--tools", "all"]).tools();
    let hints = |name| {
        let hints = &tool(&tools, name)["annotations"];
        json!([
            hints["readOnlyHint"],
            hints["destructiveHint"],
            hints["idempotentHint"],
            hints["openWorldHint"]
        ])
    };
    assert_eq!(hints("echo"), json!([true, null, null, false]));
    assert_eq!(hints("append"), json!([false, false, null, false]));
    assert_eq!(hints("wipe"), json!([false, true, true, false]));
    assert_eq!(hints("evaluate"), json!([false, false, null, null]));
    assert_eq!(hints("call_tool"), json!([false, true, null, null]));
}

#[test]
fn the_list_is_short_unless_widened_and_unlisted_tools_still_run() {
    let rig = rig();
    let mut client = rig.mcp(&[]);
    assert_eq!(
        column(&client.tools(), "name"),
        json!(["echo", "append", "discover_tools", "call_tool"])
    );
    assert_eq!(data(client.call("context", json!({})))["served"], true);
    let wrapped = json!({ "tool": "context", "args": "{}", "project": "p" });
    assert_eq!(data(client.call("call_tool", wrapped))["project"], rig.path("p"));
    for name in ["manifest", "internal", "exec"] {
        failure(&client.call(name, json!({})), "UNKNOWN_TOOL", 2);
    }
    failure(&client.call("call_tool", json!({ "tool": "call_tool" })), "INVALID_PARAMS", 2);

    let wider = column(&rig.mcp(&["--tools", "code,wipe"]).tools(), "name");
    assert_eq!(wider, json!(["echo", "evaluate", "append", "wipe", "discover_tools", "call_tool"]));
}

#[test]
fn a_failure_to_start_goes_to_stderr() {
    let mut run = rig().run(&["mcp", "--tools", "cdoe"]);
    assert_eq!(run.stdout, "");
    run.stdout = run.stderr.clone();
    assert_has(failure(&run.envelope(), "INVALID_PARAMS", 2), "Did you mean `code`?");
}

#[test]
fn discover_tools_ranks_matches_and_gives_schemas() {
    let (rig, jot) = (rig(), jot());
    let mut client = jot.mcp(&[]);
    let queries = [
        ("erase", "remove"),
        ("deleting a note", "remove"),
        ("open a note", "open"),
        ("browsr", "web_search"),
        ("web_search", "web_search"),
    ];
    for (query, best) in queries {
        let found = data(client.call("discover_tools", json!({ "query": query })));
        assert_eq!(found["tools"][0]["name"], best, "{query}");
        assert_eq!(found["tools"][0]["input_schema"]["required"], json!(["name"]));
    }
    let nothing = data(client.call("discover_tools", json!({ "query": "zzzzzz" })));
    assert_eq!(
        (&nothing["tools"], &nothing["groups"]["web"]),
        (&json!([]), &json!(["web_search"]))
    );

    let request = json!({ "request": ["filler"], "limit": 2, "include_schemas": false });
    let many = data(rig.mcp(&[]).call("discover_tools", request));
    assert_eq!(column(&many["tools"], "input_schema"), json!([null, null]));
    assert_eq!(many["more"].as_array().unwrap().len(), 20);
}

#[test]
fn replies_are_small_and_need_no_confirmation() {
    let jot = jot();
    let mut client = jot.mcp(&[]);
    let preview = client.call("remove", json!({ "name": "milk", "dry_run": true }));
    assert_eq!(data(preview)["effect"], "would_delete");
    let removed = client.call("remove", json!({ "name": "milk" }));
    assert_eq!(
        Vec::from_iter(removed["meta"].as_object().unwrap().keys()),
        ["exit_code", "duration_ms", "headless"]
    );
    assert_eq!(jot.read("milk.txt"), None);
}

#[test]
fn images_follow_the_envelope_and_results_stay_under_a_megabyte() {
    let rig = rig();
    let mut client = rig.mcp(&[]);
    let result = client.request("tools/call", json!({ "name": "picture" }));
    McpClient::envelope(&result);
    assert_eq!(
        result["content"][1],
        json!({ "type": "image", "data": "UE5H", "mimeType": "image/png" })
    );
    let long =
        client.request("tools/call", json!({ "name": "essay", "arguments": { "count": 500_000 } }));
    assert!(long.to_string().len() < 1_000_000);
    assert_eq!(McpClient::envelope(&long)["meta"]["truncated"], true);
}

#[test]
fn the_server_survives_what_clients_send_around_the_handshake() {
    let rig = rig();
    let mut client = McpClient::new(rig.start(&["mcp"]));
    let probe = client.send("server/discover", json!({}));
    client.response(probe);
    let info = client.initialize();
    assert_eq!(
        (&info["serverInfo"]["name"], &info["instructions"]),
        (&json!("rig"), &json!("Use with care."))
    );
    client.request("logging/setLevel", json!({ "level": "info" }));
    client.notify("notifications/initialized", json!({}));
    assert_eq!(client.request("resources/list", json!({}))["resources"], json!([]));
    assert_eq!(
        client.request("resources/templates/list", json!({}))["resourceTemplates"],
        json!([])
    );
    assert_eq!(client.request("prompts/list", json!({}))["prompts"], json!([]));
    client.server.write("this is not JSON\n");
    failure(&client.call("panic", json!({})), "INTERNAL", 1);
    data(client.call("echo", json!({})));
    rig.await_file("warm", |_| true);
}

#[test]
fn a_client_with_no_handshake_is_served() {
    let rig = rig();
    let mut client = McpClient::new(rig.start(&["mcp"]));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    assert!(
        client.request("server/discover", json!({ "_meta": meta }))["capabilities"]["tools"]
            .is_object()
    );
    data(McpClient::envelope(
        &client.request("tools/call", json!({ "name": "echo", "_meta": meta })),
    ));
}

#[test]
fn the_server_is_silent_until_spoken_to_and_leaves_with_its_client() {
    let rig = rig();
    let probe = rig.run(&["mcp"]);
    assert_eq!((probe.exit, &*probe.stdout, rig.read("warm")), (0, "", None));

    let mut client = rig.mcp(&[]);
    begin(&mut client, "stuck");
    client.server.close_stdin();
    assert_eq!(client.server.finish().exit, 0);
    assert!(rig.read("cleaned").is_some());
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_server_after_cleanup() {
    let rig = rig();
    let mut client = rig.mcp(&[]);
    begin(&mut client, "stuck");
    client.server.terminate();
    assert_eq!(client.server.finish().exit, 143);
    assert!(rig.read("cleaned").is_some());
}

#[test]
fn a_slow_call_does_not_hold_up_others_and_can_be_cancelled() {
    let rig = rig();
    let mut client = rig.mcp(&[]);
    let id = begin(&mut client, "patient");
    data(client.call("echo", json!({})));
    client.notify("notifications/cancelled", json!({ "requestId": id }));
    rig.await_file("log", |log| log == "CANCELLED\n");
}

#[test]
fn calls_sent_together_take_effect_in_order() {
    let rig = rig();
    let mut client = rig.mcp(&[]);
    let call = |number: u32| json!({ "name": "append", "arguments": { "text": number } });
    let ids: Vec<u64> = (0..50).map(|number| client.send("tools/call", call(number))).collect();
    ids.into_iter().for_each(|id| drop(data(McpClient::envelope(&client.response(id)["result"]))));
    assert_eq!(rig.read("log").unwrap(), String::from_iter((0..50).map(|n| format!("{n}\n"))));
}

#[test]
fn a_stuck_call_times_out_and_the_server_goes_on() {
    let rig = rig();
    let mut client = rig.mcp(&["--timeout", "0.5"]);
    failure(&client.call("stuck", json!({})), "TIMEOUT", 10);
    assert_eq!(client.notifications, Vec::<Value>::new());
    // The same short deadline holds for this call, which a busy machine can miss.
    eventually("an echo", || (client.call("echo", json!({}))["ok"] == true).then_some(()));
}
