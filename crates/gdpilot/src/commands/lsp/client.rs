//! One conversation with the editor's language server, which answers only while frames run.
//!
//! Each call connects anew, since the server keeps what it has parsed for as long as a client stays.

use gdpilot_engine::{LANGUAGE_PORT_VARIABLE, Object, Variant, Version, args};
use gdpilot_project::{Project, ResPath};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::connection::{Connection, unavailable};
use crate::codes::{FAILED, LSP_PORT_CONFLICT};
use crate::error::{Error, Result};
use crate::host::Caller;
use crate::workspace::Work;

const SERVER: &str = "GDScriptLanguageProtocol";
/// A server on a thread of its own looks for requests every 50 ms, which is some 25 frames.
const ANSWER_FRAMES: usize = 500;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

pub struct Client<'c, 'w> {
    pub work: &'c mut Work<'w>,
    caller: &'c Caller<'c>,
    port: u16,
    connection: Connection,
    last_id: u64,
    /// From 4.6, what a client opens is its own, and goes when it leaves.
    has_own_documents: bool,
}

impl<'c, 'w> Client<'c, 'w> {
    pub fn connect(work: &'c mut Work<'w>, caller: &'c Caller<'c>) -> Result<Self> {
        let has_own_documents =
            work.editor_tree()?.engine.handshake().godot_version >= Version::new(4, 6, 0);
        let port = port(work)?;
        work.offer_language_server(true)?;
        let connection =
            Connection::open(work, port).inspect_err(|_| _ = work.offer_language_server(false))?;
        let mut client = Self { work, caller, port, connection, last_id: 0, has_own_documents };
        client.require_our_editor()?;
        Ok(client)
    }

    /// The port may belong to an editor of another project, which would answer about its own.
    fn require_our_editor(&mut self) -> Result<()> {
        // Any request makes us the client that notifications go to.
        let id = self.send_request("$/ping", json!({}));
        if self.receive_by(|message| message["id"].as_f64() == Some(id), ANSWER_FRAMES)?.is_some() {
            let nonce = format!("$/{}", gdpilot_engine::secret());
            let arguments = args![&nonce, Variant::Dictionary(Vec::new())];
            self.work.editor_tree()?.engine.call(SERVER, "notify_client", arguments)?;
            let id = self.send_request("$/ping", json!({}));
            let is_next = |it: &Value| it["method"] == nonce || it["id"].as_f64() == Some(id);
            if self.receive_by(is_next, ANSWER_FRAMES)?.is_some_and(|it| it["method"] == nonce) {
                return Ok(());
            }
        }
        let message = format!("Another program holds the language server's port, {}.", self.port);
        Err(Error::new(LSP_PORT_CONFLICT, message).suggest(
            "Close it, or run `gdpilot stop`. A person's editor takes its port from its Network settings.",
        ))
    }

    /// Has the server learn the engine's classes, once for each editor. Call it before `open`.
    pub fn initialize(&mut self) -> Result<()> {
        if self.work.editor_tree()?.engine.call(SERVER, "is_initialized", args![])?.to()? {
            return Ok(());
        }
        if self.has_own_documents {
            // It would analyse every script, and keep nothing of that.
            self.scripts().iter().for_each(|script| _ = self.open(script, ""));
        }
        let root = self.work.project().root().to_string_lossy().replace('\\', "/");
        let params = json!({ "rootPath": root, "rootUri": file_uri(&root), "capabilities": {} });
        self.request("initialize", params)?;
        self.connection = Connection::open(self.work, self.port)?;
        Ok(())
    }

    pub fn scripts(&self) -> Vec<ResPath> {
        self.work.files().filter(|file| file.has_extension(&["gd"])).cloned().collect()
    }

    /// Keeps a script out of the server's searches. Those that depend on it still compile.
    pub fn hide(&mut self, script: &ResPath) {
        if self.has_own_documents {
            self.open_as(script, "", "");
        }
    }

    /// Hands over a script's text, and returns its `TextDocumentIdentifier`.
    pub fn open(&mut self, path: &ResPath, text: &str) -> Value {
        self.open_as(path, "gdscript", text)
    }

    fn open_as(&mut self, path: &ResPath, language: &str, text: &str) -> Value {
        let uri = file_uri(&self.work.project().os_path(path).to_string_lossy().replace('\\', "/"));
        let document = json!({ "uri": uri, "languageId": language, "version": 1, "text": text });
        self.connection.send(
            json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }),
        );
        json!({ "uri": uri })
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.send_request(method, params);
        let is_answer = |it: &Value| it["id"].as_f64() == Some(id) && it.get("method").is_none();
        let mut response = self.receive_by(is_answer, usize::MAX)?.unwrap_or_default();
        match response["error"]["message"].as_str() {
            Some(cause) => {
                Err(Error::new(FAILED, format!("The language server refused {method}: {cause}")))
            }
            None => Ok(response["result"].take()),
        }
    }

    /// Returns its id as the server repeats it.
    fn send_request(&mut self, method: &str, params: Value) -> f64 {
        self.last_id += 1;
        self.connection.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id as f64
    }

    /// Drops the messages that come before the wanted one. `None` if these frames pass without it.
    fn receive_by(
        &mut self,
        is_wanted: impl Fn(&Value) -> bool,
        frames: usize,
    ) -> Result<Option<Value>> {
        for _ in 0..frames {
            self.caller.ensure_waiting()?;
            self.connection.write()?;
            self.work.run_editor_frame()?;
            self.connection.read()?;
            if let Some(wanted) =
                std::iter::from_fn(|| self.connection.take_message()).find(&is_wanted)
            {
                return Ok(Some(wanted));
            }
        }
        Ok(None)
    }
}

impl Drop for Client<'_, '_> {
    fn drop(&mut self) {
        let _ = self.work.offer_language_server(false);
    }
}

/// The one that we started the editor with, or else the one in its settings.
fn port(work: &mut Work) -> Result<u16> {
    let engine = work.editor_tree()?.engine;
    let ours: String = engine.call("OS", "get_environment", args![LANGUAGE_PORT_VARIABLE])?.to()?;
    if let Ok(port) = ours.parse() {
        return Ok(port);
    }
    let settings: Object = engine.call("EditorInterface", "get_editor_settings", args![])?.to()?;
    let port: i64 =
        engine.call(settings, "get_setting", args!["network/language_server/remote_port"])?.to()?;
    port.try_into().map_err(unavailable)
}

fn file_uri(path: &str) -> String {
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED))
}

pub fn path_of(project: &Project, uri: &str) -> Option<ResPath> {
    let path = percent_decode_str(uri.strip_prefix("file://")?).decode_utf8().ok()?;
    // On Windows, a drive's letter follows the slash.
    [&*path, path.trim_start_matches('/')]
        .into_iter()
        .find_map(|path| project.res_path(path.as_ref()))
}
