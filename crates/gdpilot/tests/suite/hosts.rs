//! Many clients, many projects, and hosts that are not what the address file says.

use std::net::TcpListener;
use std::path::PathBuf;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::support::processes::{kill, wait_until};
use crate::support::{Sandbox, data, is_running};

const SCENE: (&str, &str) = ("a.tscn", "[gd_scene format=3]\n\n[node name=\"A\" type=\"Node\"]\n");
const CLIENTS: usize = 8;
const EDITS: usize = 10;

/// Half of the clients are MCP servers, and half are command lines.
fn edit_at_once(project: &Sandbox, clients: usize) {
    thread::scope(|threads| {
        for client in 0..clients {
            let program = &project.program;
            threads.spawn(move || {
                let mut server = (client % 2 == 0).then(|| program.mcp(&["--timeout", "110"]));
                for edit in 0..EDITS {
                    let name = format!("N{client}_{edit}");
                    let args = json!({ "scene": SCENE.0, "class_name": "Node", "node_name": name });
                    data(match &mut server {
                        Some(server) => server.call("scene_create_node", args),
                        None => program.envelope(&["call", "scene_create_node", &args.to_string()]),
                    });
                }
            });
        }
    });
    let saved = project.fresh_engine("return load('res://a.tscn').instantiate().get_child_count()");
    assert_eq!(saved, clients * EDITS);
}

#[test]
fn eight_clients_and_four_projects_lose_no_write() {
    let shared = tempfile::tempdir().unwrap();
    thread::scope(|threads| {
        for clients in [CLIENTS, 2, 2, 2] {
            let state = shared.path();
            threads.spawn(move || {
                let mut project = Sandbox::new(&[SCENE]);
                project.program = project.program.env("GDPILOT_STATE_DIR", state);
                edit_at_once(&project, clients);
            });
        }
    });
}

/// Starts a host, but no editor.
fn host_of(project: &Sandbox) -> Value {
    data(project.cli(&["folder", "create", "made"]));
    data(project.cli(&["status"]))["host_pid"].take()
}

fn address_file(project: &Sandbox) -> PathBuf {
    let mut hosts = fs::read_dir(project.dir.path().join("state/projects")).unwrap();
    hosts.next().unwrap().unwrap().path().join("address.json")
}

fn change_address(project: &Sandbox, field: &str, value: Value) {
    let file = address_file(project);
    let mut address: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    address[field] = value;
    fs::write(file, address.to_string()).unwrap();
}

#[test]
fn a_stale_outdated_or_moved_host_is_replaced() {
    let project = Sandbox::new(&[]);
    let dead = host_of(&project);
    kill(&dead);
    let squatter = TcpListener::bind("127.0.0.1:0").unwrap();
    squatter.set_nonblocking(true).unwrap();
    change_address(&project, "port", squatter.local_addr().unwrap().port().into());
    let outdated = host_of(&project);
    assert!(squatter.accept().is_err(), "whoever has a dead host's port is left alone");

    change_address(&project, "build", "0.0.1+1".into());
    let left_behind = host_of(&project);
    assert_ne!(left_behind, outdated);
    wait_until("the outdated host has ended", || !is_running(&outdated));

    let elsewhere = project.dir.path().join("moved");
    fs::rename(&project.root, &elsewhere).unwrap();
    let moved = project.program.cwd(&elsewhere);
    data(moved.envelope(&["folder", "create", "later"]));
    data(moved.envelope(&["stop"]));
    assert!(elsewhere.join("later").exists() && !project.root.exists());
    wait_until("the old place's host has ended", || !is_running(&left_behind));
}

#[cfg(unix)]
#[test]
fn the_host_answers_only_to_its_private_secret() {
    use std::io::{Read, Write};
    use std::os::unix::fs::PermissionsExt;

    let project = Sandbox::new(&[]);
    let host = host_of(&project);
    let file = address_file(&project);
    for private in [&file, file.parent().unwrap()] {
        assert_eq!(private.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
    let address: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let port = address["port"].as_u64().unwrap() as u16;
    let mut stranger = std::net::TcpStream::connect(("127.0.0.1", port)).unwrap();
    stranger.write_all(b"{\"secret\":\"guess\"}\n\"Stop\"\n").unwrap();
    assert_eq!(stranger.read(&mut [0]).unwrap_or(0), 0);
    assert_eq!(data(project.cli(&["status"]))["host_pid"], host);
}
