//! `engine install` against a server on loopback, and `doctor`'s fixes. The editor in the archives
//! is a script that starts the real one.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex};
use std::{env, fs, thread};

use gdpilot_engine::Godot;
use plainspoken::testing::Program;
use serde_json::{Value, json};
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;

use crate::support::{Sandbox, data};

const EDITOR: &str = if cfg!(target_arch = "aarch64") { "linux.arm64" } else { "linux.x86_64" };

/// By path, each with the length that the server announces for it.
type Files = HashMap<String, (usize, Vec<u8>)>;

#[derive(Clone, Default)]
struct Mirror {
    files: Arc<Mutex<Files>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mirror {
    /// A user whose home is in the sandbox, and whose downloads come from here.
    fn serve(&self, sandbox: &Sandbox) -> Program {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let address = format!("http://{}/", listener.local_addr().unwrap());
        let mirror = self.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let _ = stream.write_all(&mirror.answer(head[0].split(' ').nth(1).unwrap()));
            }
        });
        let unset = ["GDPILOT_GODOT", "GODOT", "XDG_DATA_HOME"];
        let user = unset.iter().fold(sandbox.program.clone(), |user, name| user.env(name, ""));
        let user = user.env("HOME", sandbox.dir.path().join("home"));
        user.env("GDPILOT_MIRROR", address).env("NO_PROXY", "*").env("no_proxy", "*")
    }

    /// Like the official server, it sends each request on to another address.
    fn answer(&self, path: &str) -> Vec<u8> {
        let files = self.files.lock().unwrap();
        let (status, length, body) = match path.strip_prefix("/stored").map(|path| files.get(path))
        {
            None => (format!("302 Found\r\nLocation: /stored{path}"), 0, &[][..]),
            Some(None) => ("404 Not Found".into(), 0, &[][..]),
            Some(Some((length, body))) => ("200 OK".into(), *length, &body[..]),
        };
        self.requests.lock().unwrap().push(path.into());
        let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}");
        [head.as_bytes(), b"\r\n\r\n", body].concat()
    }

    fn publish(&self, tag: &str, archives: &[(&str, Vec<u8>)]) {
        let mut files = self.files.lock().unwrap();
        let mut sums = String::new();
        for (ending, bytes) in archives {
            let sum = hex::encode(ring::digest::digest(&ring::digest::SHA512, bytes));
            sums += &format!("{sum}  Godot_v{tag}_{ending}\n");
            files.insert(format!("/{tag}/Godot_v{tag}_{ending}"), (bytes.len(), bytes.clone()));
        }
        files.insert(format!("/{tag}/SHA512-SUMS.txt"), (sums.len(), sums.into()));
    }

    fn publish_editor(&self, tag: &str, script: &str) {
        let editor = archive(&[(&format!("Godot_v{tag}_{EDITOR}"), script)]);
        let templates = archive(&[("templates/version.txt", tag), ("templates/web.zip", "new")]);
        let editor_file = format!("{EDITOR}.zip");
        self.publish(tag, &[(&editor_file, editor), ("export_templates.tpz", templates)]);
    }

    fn take_requests(&self) -> String {
        std::mem::take(&mut *self.requests.lock().unwrap()).join("\n")
    }
}

fn archive(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        archive.start_file(*name, SimpleFileOptions::default().unix_permissions(0o755)).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The real engine, under another version number.
fn editor_of(build: &str) -> String {
    let real = Godot::locate(env::var("GDPILOT_GODOT").ok().as_deref(), ".".as_ref()).unwrap();
    let version = format!("[ \"$2\" = --version ] && echo {build}.official.a1 && exit");
    format!("#!/bin/sh\n{version}\nexec '{}' \"$@\"\n", real.display())
}

fn project(features: &str) -> String {
    format!("config_version=5\n[application]\nconfig/features=PackedStringArray({features})\n")
}

fn check(user: &Program, name: &str) -> Value {
    let report = user.envelope(&["doctor"]);
    let checks = report["data"]["checks"].as_array().unwrap();
    checks.iter().find(|check| check["name"] == name).unwrap().clone()
}

/// Runs a failed check's fix, which must cure it.
#[track_caller]
fn cure(user: &Program, name: &str) -> Value {
    let words = shlex::split(check(user, name)["fix"].as_str().unwrap()).unwrap();
    assert_eq!(words[0], "gdpilot");
    let done = data(user.envelope(&words[1..].iter().map(|word| &**word).collect::<Vec<_>>()));
    assert_eq!(check(user, name)["ok"], true);
    done
}

#[test]
fn doctors_fixes_get_what_the_project_needs_and_it_is_used() {
    let scene = "[gd_scene format=3]\n\n[node name=\"A\" type=\"Node\"]\n";
    let sandbox = Sandbox::new(&[("project.godot", &project("\"4.90\"")), ("it's.tscn", scene)]);
    let mirror = Mirror::default();
    let user = mirror.serve(&sandbox);
    mirror.publish_editor("4.90-stable", &editor_of("4.90.stable"));
    mirror.publish_editor("4.90.1-stable", &editor_of("4.90.1.stable"));

    assert_eq!(check(&user, "godot")["ok"], false);
    assert_eq!(mirror.take_requests(), "");
    let planned = data(user.envelope(&["engine", "install", "--dry-run"]));
    assert_eq!(planned["downloads"], json!([format!("Godot_v4.90.1-stable_{EDITOR}.zip")]));
    assert!(!mirror.take_requests().contains(".zip"));

    let editor = cure(&user, "godot")["editor"].take();
    assert_eq!(check(&user, "godot")["detail"], editor);
    assert!(!mirror.take_requests().contains(".tpz"));
    cure(&user, "main_scene");

    let templates =
        sandbox.dir.path().join("home/.local/share/godot/export_templates/4.90.1.stable");
    fs::create_dir_all(&templates).unwrap();
    fs::write(templates.join("web.zip"), "the user's own").unwrap();
    sandbox.write("export_presets.cfg", "");
    assert_eq!(cure(&user, "export_templates")["templates"], json!(templates));
    assert_eq!(fs::read_to_string(templates.join("web.zip")).unwrap(), "the user's own");

    mirror.take_requests();
    assert_eq!(data(user.envelope(&["engine", "install", "4.90.1"]))["effect"], "noop");
    assert_eq!(mirror.take_requests(), "");
    let older = user.run(&["engine", "install", "4.90.0", "--verbose"]);
    assert_eq!(older.envelope()["warnings"][0]["code"], "ENGINE_NOT_IN_USE");
    assert!(older.stderr.contains("0 of 1 MB of Godot_v4.90-stable_export"), "{older:?}");
}

#[test]
fn doctor_says_when_nothing_can_be_imported() {
    // Root may write in any folder, but not in a file.
    let sandbox = Sandbox::new(&[(".godot", "")]);
    let error = check(&sandbox.program, "imports")["error"].take();
    assert!(error.as_str().unwrap().contains("cannot write in"), "{error}");
}

#[test]
fn a_csharp_project_gets_the_dotnet_build() {
    let sandbox = Sandbox::new(&[("project.godot", &project("\"4.90\", \"C#\""))]);
    let mirror = Mirror::default();
    let user = mirror.serve(&sandbox);
    let folder = format!("mono_{}", EDITOR.replace('.', "_"));
    let inside = format!("Godot_v4.90.2-stable_{folder}/Godot_v4.90.2-stable_mono_{EDITOR}");
    let editor = archive(&[(&inside, &editor_of("4.90.2.stable.mono"))]);
    mirror.publish("4.90.2-stable", &[(&format!("{folder}.zip"), editor)]);
    let abandoned = sandbox.dir.path().join("state/engines/.unfinished-a");
    fs::create_dir_all(&abandoned).unwrap();
    fs::File::open(&abandoned).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(cure(&user, "godot")["build"], "4.90.2.stable.mono");
    assert!(!abandoned.exists());
}

#[test]
fn a_bad_download_is_named_and_leaves_nothing() {
    let sandbox = Sandbox::new(&[]);
    let mirror = Mirror::default();
    let user = mirror.serve(&sandbox);
    let file = format!("{EDITOR}.zip");
    for tag in ["4.81-stable", "4.82-stable"] {
        mirror.publish_editor(tag, &editor_of("4.81.stable"));
        let mut files = mirror.files.lock().unwrap();
        let (_, bytes) = files.get_mut(&format!("/{tag}/Godot_v{tag}_{file}")).unwrap();
        if tag == "4.81-stable" { bytes[9] ^= 1 } else { bytes.truncate(9) }
    }
    mirror.publish("4.83-stable", &[(&file, b"<html>".into())]);
    mirror.publish("4.84-stable", &[(&file, archive(&[("../../escaped", "")]))]);
    mirror.publish_editor("4.85-stable", "#!/bin/sh\n");
    mirror.publish("4.86-stable", &[]);
    for (version, code) in [
        ("4.81", "CHECKSUM_MISMATCH"),
        ("4.82", "DOWNLOAD_FAILED"),
        ("4.83", "DOWNLOAD_FAILED"),
        ("4.84", "DOWNLOAD_FAILED"),
        ("4.85", "ENGINE_INVALID"),
        ("4.86", "NOT_FOUND"),
        ("4.87-rc1", "NOT_FOUND"),
        ("3.6", "UNSUPPORTED"),
        ("../4.6", "INVALID_PARAMS"),
    ] {
        let error = &user.envelope(&["engine", "install", version])["error"];
        assert_eq!(error["code"], code, "{version}: {error}");
    }
    let outside = WalkDir::new(sandbox.dir.path()).into_iter().flatten();
    let left = outside.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    assert_eq!(left.collect::<Vec<_>>(), [sandbox.root.join("project.godot")]);
}
