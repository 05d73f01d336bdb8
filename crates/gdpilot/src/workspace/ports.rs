//! Keeping our editor's own servers shut, since they ask for no secret.

use gdpilot_engine::{Call, Engine, Object, args};

use super::Work;
use super::editor::{Kind, editor_parts};
use crate::error::Result;

const LOOPBACK: &str = "127.0.0.1";
/// Reserved for documentation. The language server has no switch, but cannot listen there.
const NOWHERE: &str = "192.0.2.1";
const NOTIFICATION_EDITOR_SETTINGS_CHANGED: i32 = 10_000;

pub fn close_all(engine: &mut Engine) -> Result<()> {
    for adapter in editor_parts(engine, "DebugAdapterServer")? {
        let parent: Object = engine.call(adapter, "get_parent", args![])?.to()?;
        engine.call(parent, "remove_child", args![adapter])?;
    }
    move_language_server(engine, NOWHERE)
}

impl Work<'_> {
    pub fn offer_language_server(&mut self, is_open: bool) -> Result<()> {
        if is_open {
            self.editor()?;
        }
        let Some(editor) = self.space.editor.ready().filter(|e| e.kind != Kind::Attached) else {
            return Ok(());
        };
        move_language_server(&mut editor.engine, if is_open { LOOPBACK } else { NOWHERE })
    }
}

fn move_language_server(engine: &mut Engine, address: &str) -> Result<()> {
    let settings: Object = engine.call("EditorInterface", "get_editor_settings", args![])?.to()?;
    engine.call(settings, "set_setting", args!["network/language_server/remote_host", address])?;
    let tell =
        |server| Call::new(server, "notification", args![NOTIFICATION_EDITOR_SETTINGS_CHANGED]);
    let servers = editor_parts(engine, "GDScriptLanguageServer")?;
    Ok(engine.call_all(servers.into_iter().map(tell)).map(drop)?)
}
