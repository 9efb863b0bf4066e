//! The server for agents: three tools over the library's public API.

mod advice;
mod answer;
mod call;
mod rate_limit;
mod session;
mod shorten;
mod tools;

use std::sync::Arc;

use headcount::{Cancel, Error, ErrorCode, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tokio::sync::Mutex;

use call::Call;
pub(crate) use rate_limit::PerMinute;
pub(crate) use session::Session;

/// Serves until the client closes standard input, or `shutdown` is thrown.
pub(crate) async fn serve(session: Session, shutdown: Cancel) -> Result<()> {
    let shows_values = session.shows_values();
    let session = Arc::new(Mutex::new(session));
    let server = Server { session: Arc::clone(&session), shutdown: shutdown.clone(), shows_values };
    let outcome = tokio::select! {
        outcome = converse(server) => outcome,
        () = shutdown.cancelled() => Err(session::cancelled()),
    };
    // A call that is still running must stop its statement before the process ends.
    shutdown.cancel();
    drop(session.lock().await);
    outcome
}

async fn converse(server: Server) -> Result<()> {
    match server.serve(rmcp::transport::stdio()).await {
        Ok(running) => running.waiting().await.map(drop).map_err(|_| internal()),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(_) => Err(Error::new(
            ErrorCode::BadInput,
            "The client did not open an MCP session.",
            "Have an MCP client start this command: it speaks JSON-RPC on standard input.",
        )),
    }
}

struct Server {
    /// Calls take turns, so that no number of them costs the database more than one connection.
    session: Arc<Mutex<Session>>,
    shutdown: Cancel,
    shows_values: bool,
}

impl Server {
    async fn answer(&self, call: Call, withdrawn: impl Future<Output = ()>) -> Result<Value> {
        let (session, stop) = (Arc::clone(&self.session), CancelOnDrop(Cancel::default()));
        let cancel = stop.0.clone();
        // A task of its own, since a run must be awaited to its end even when nobody listens.
        let work = tokio::spawn(async move { session.lock().await.answer(call, cancel).await });
        tokio::select! {
            answer = work => answer.unwrap_or_else(|_| Err(internal())),
            () = withdrawn => Err(session::cancelled()),
            () = self.shutdown.cancelled() => Err(session::cancelled()),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("headcount", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all(self.shows_values)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let answer = match Call::parse(&request.name, request.arguments.unwrap_or_default()) {
            Ok(call) => self.answer(call, context.ct.cancelled()).await,
            Err(error) => Err(error),
        };
        let result = match answer {
            Ok(answer) => CallToolResult::structured(answer),
            Err(error) => CallToolResult::structured_error(answer::error(&error)),
        };
        Ok(result.into())
    }
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

fn internal() -> Error {
    Error::new(
        ErrorCode::DatabaseFailed,
        "The server failed while it answered.",
        "Try again. The server's standard error says more.",
    )
}
