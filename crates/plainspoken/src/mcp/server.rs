//! Answers MCP requests.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use serde_json::Value;
use tokio::sync::{Mutex, RwLock, mpsc, oneshot};
use tokio::time::{sleep, sleep_until, timeout};

use super::tools;
use crate::call::cancelled;
use crate::json::to_line;
use crate::run::{GRACE, Invocation, Reply, Session, admit, panicked};
use crate::{Call, Command, Result, builtin};

const EXTENSIONS_INTERVAL: Duration = Duration::from_secs(1);
/// The client is not kept waiting while a reply of more bytes than this is freed.
const SLOW_TO_FREE: usize = 64 << 10;

/// How long a call runs alone before the next may start. Threads that start together race, so
/// this is what makes quick calls take effect in the order they came; slow ones still overlap.
fn head_start(command: &Command) -> Duration {
    Duration::from_millis(if command.is_read_only() { 25 } else { 250 })
}

#[derive(Clone)]
pub(super) struct Server {
    session: Arc<Session>,
    /// The `mcp` command itself.
    command: Arc<Command>,
    /// What `--tools` adds to the default list.
    selection: Arc<[String]>,
    /// The extensions as the client last heard of them.
    announced: Arc<Mutex<Option<Vec<Tool>>>>,
    /// tokio's mutex is first come, first served.
    turn: Arc<Mutex<()>>,
    /// Each call holds this for reading.
    busy: Arc<RwLock<()>>,
}

impl Server {
    pub fn new(session: &Arc<Session>, command: &Arc<Command>, selection: Vec<String>) -> Self {
        Self {
            session: Arc::clone(session),
            command: Arc::clone(command),
            selection: selection.into(),
            announced: Arc::default(),
            turn: Arc::default(),
            busy: Arc::default(),
        }
    }

    pub fn warm_up(&self) {
        if let Some(hook) = self.session.app.on_serve.clone() {
            let call = Call::new(&self.session, &self.command);
            std::thread::spawn(move || hook(&call));
        }
    }

    /// Tells a client that has listed the tools when the extensions among them change.
    pub async fn announce_changes(&self, client: Peer<RoleServer>) -> Infallible {
        while self.session.app.finder.is_some() {
            sleep(EXTENSIONS_INTERVAL).await;
            if let Some(announced) = &mut *self.announced.lock().await {
                let current = tools::extensions(&self.session);
                if std::mem::replace(announced, current) != *announced {
                    let _ = client.notify_tool_list_changed().await;
                }
            }
        }
        std::future::pending().await
    }

    /// Waits until no call is in flight.
    pub async fn idle(&self) {
        drop(self.busy.write().await);
    }

    async fn reply(&self, name: &str, args: Value, context: &RequestContext<RoleServer>) -> Reply {
        let (session, started) = (&self.session, Instant::now());
        let (command, args) = match builtin::resolve(session, name, args) {
            Ok(request) => request,
            Err(error) => return Reply::direct(session, None, started, Err(error)),
        };
        let mut invocation = match admit::admit(session, &command, args, Vec::new()) {
            Ok(invocation) => invocation,
            Err(refusal) => return Reply::refusal(session, &command, started, refusal),
        };
        let (sender, progress) = mpsc::unbounded_channel();
        if context.meta.get_progress_token().is_some() {
            invocation.call.progress = Some(Box::new(move |text| drop(sender.send(text.into()))));
        }
        let invocation = Arc::new(invocation);
        invocation.conclude(self.supervise(&invocation, progress, context).await)
    }

    async fn supervise(
        &self,
        invocation: &Arc<Invocation>,
        mut progress: mpsc::UnboundedReceiver<String>,
        context: &RequestContext<RoleServer>,
    ) -> Result<Value> {
        let mut turn = Some(self.turn.lock().await);
        if context.ct.is_cancelled() {
            return Err(cancelled());
        }
        let running = Arc::clone(invocation);
        let (announce, started) = oneshot::channel();
        let mut task = tokio::task::spawn_blocking(move || {
            let _ = announce.send(());
            running.execute()
        });
        let head_start = async {
            sleep(head_start(&invocation.call.command)).await;
            let _ = started.await;
        };
        let patience = async {
            match invocation.patience() {
                Some(end) => sleep_until(end.into()).await,
                None => std::future::pending().await,
            }
        };
        tokio::pin!(head_start, patience);
        let mut reports = 0.0;
        loop {
            tokio::select! {
                // In this order, a flood of progress delays neither the deadline nor the next
                // call, and the last report goes out before the result.
                biased;
                () = context.ct.cancelled() => {
                    invocation.call.cancel();
                    drop(turn);
                    let outcome = timeout(GRACE, task).await.ok().and_then(|ended| ended.ok());
                    return outcome.unwrap_or_else(|| Err(cancelled()));
                }
                () = &mut patience => {
                    invocation.call.cancel();
                    return Err(invocation.call.timed_out());
                }
                () = &mut head_start, if turn.is_some() => turn = None,
                Some(message) = progress.recv() => {
                    reports += 1.0;
                    report(context, reports, message).await;
                }
                ended = &mut task => return ended.unwrap_or_else(|_| Err(panicked())),
            }
        }
    }
}

async fn report(context: &RequestContext<RoleServer>, count: f64, message: String) {
    if let Some(token) = context.meta.get_progress_token() {
        let report = ProgressNotificationParam::new(token, count).with_message(message);
        // If the client has gone, the call is about to be cancelled anyway.
        let _ = context.peer.notify_progress(report).await;
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let app = &self.session.app;
        // Some clients list resources and prompts whatever is offered; the lists are empty.
        let mut capabilities = ServerCapabilities::builder()
            .enable_prompts()
            .enable_resources()
            .enable_tools()
            .build();
        if let Some(tools) = capabilities.tools.as_mut().filter(|_| app.finder.is_some()) {
            tools.list_changed = Some(true);
        }
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new(app.name.clone(), app.version.clone()))
            .with_instructions(app.instructions.as_ref().unwrap_or(&app.about).clone())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        *self.announced.lock().await = Some(tools::extensions(&self.session));
        match tools::list(&self.session, &self.selection) {
            Ok(tools) => Ok(ListToolsResult::with_all_items(tools)),
            Err(error) => Err(ErrorData::internal_error(error.to_string(), None)),
        }
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let _busy = self.busy.read().await;
        let mut reply = self.reply(&request.name, request.arguments.into(), &context).await;
        let failed = reply.error.is_some();
        let images = std::mem::take(&mut reply.images)
            .into_iter()
            .map(|image| ContentBlock::image(BASE64_STANDARD.encode(image.bytes), image.mime_type));
        let envelope = reply.into_envelope();
        let text = to_line(&envelope);
        if text.len() > SLOW_TO_FREE {
            tokio::task::spawn_blocking(move || drop(envelope));
        }
        let content = std::iter::once(ContentBlock::text(text)).chain(images).collect();
        let result = if failed { CallToolResult::error } else { CallToolResult::success };
        Ok(result(content).into())
    }

    /// The server sends no log messages, but VS Code sets a level regardless.
    #[expect(deprecated)]
    async fn set_level(
        &self,
        _: rmcp::model::SetLevelRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }
}
