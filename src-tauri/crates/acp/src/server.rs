//! Our MCP server, through which a coding agent reaches its user and its team.
//!
//! It listens on loopback only. Each open session of a member has a route with a token of its own,
//! which leads to that session's turn and to no other.

use std::{
    net::Ipv4Addr,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use agent_client_protocol::v1::schema::{HttpHeader, McpServer, McpServerHttp};
use axum::{
    Router,
    extract::{Request, State},
    http::{StatusCode, header::AUTHORIZATION},
    response::{IntoResponse, Response},
    routing::any,
};
use convene_agent::{step::Outcome, tool::Output};
use convene_protocol::{AppError, Result};
use convene_tools::TEAM_TOOLS;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult,
        PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool,
    },
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
    },
};
use subtle::ConstantTimeEq;
use tokio::{
    net::TcpListener,
    sync::{OnceCell, mpsc, oneshot},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{
    lock,
    preset::Kind,
    process::Event,
    random,
    team_tool::{Call, NAME, TeamTool, tool_name},
};

/// Clients give up on a call that shows no progress, and the user may take hours.
const HEARTBEAT: Duration = Duration::from_secs(20);

type Routes = Arc<Mutex<Vec<Weak<Route>>>>;

/// Begins to listen when its port is first needed.
#[derive(Default)]
pub struct Server {
    routes: Routes,
    listening: OnceCell<(u16, DropGuard)>,
}

/// One session's route to the team's tools, whose token is void once this is dropped.
pub struct Route {
    url: String,
    authorization: String,
    tools: Tools,
    service: StreamableHttpService<Tools, LocalSessionManager>,
    _open: DropGuard,
}

#[derive(Clone)]
struct Tools {
    offered: Vec<TeamTool>,
    program: Option<Kind>,
    /// There are tools, the program has not asked for them, and the user has not been told so.
    is_unused: Arc<AtomicBool>,
    turn: Arc<Mutex<Option<mpsc::UnboundedSender<Event>>>>,
}

impl Server {
    pub async fn port(&self) -> Result<u16> {
        let listening = self.listening.get_or_try_init(|| self.listen()).await;
        let (port, _) = listening.map_err(|error| AppError::Internal {
            cause: format!("the team tools could not be served: {error}"),
        })?;
        Ok(*port)
    }

    pub async fn route(&self, offered: Vec<TeamTool>, program: Option<Kind>) -> Result<Arc<Route>> {
        let url = format!("http://{}:{}/mcp", Ipv4Addr::LOCALHOST, self.port().await?);
        let tools = Tools {
            is_unused: Arc::new(AtomicBool::new(!offered.is_empty())),
            offered,
            program,
            turn: Arc::default(),
        };
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = None;
        let open = CancellationToken::new();
        let config = StreamableHttpServerConfig::default()
            .enforce_origin_validation()
            .with_cancellation_token(open.clone());
        let served = tools.clone();
        let handler = move || Ok(served.clone());
        let route = Arc::new(Route {
            url,
            authorization: format!("Bearer {}", random()),
            tools,
            service: StreamableHttpService::new(handler, Arc::new(sessions), config),
            _open: open.drop_guard(),
        });
        let mut routes = lock(&self.routes);
        routes.retain(|route| route.strong_count() > 0);
        routes.push(Arc::downgrade(&route));
        Ok(route)
    }

    async fn listen(&self) -> std::io::Result<(u16, DropGuard)> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let port = listener.local_addr()?.port();
        let router = Router::new().route("/mcp", any(serve));
        let stop = CancellationToken::new();
        let serving = axum::serve(listener, router.with_state(self.routes.clone()))
            .with_graceful_shutdown(stop.clone().cancelled_owned());
        tokio::spawn(serving.into_future());
        Ok((port, stop.drop_guard()))
    }
}

async fn serve(State(routes): State<Routes>, request: Request) -> Response {
    let shown = request.headers().get(AUTHORIZATION);
    let shown = shown.map_or(&[][..], |value| value.as_bytes());
    let service = (lock(&routes).iter().filter_map(Weak::upgrade))
        .find(|route| route.authorization.as_bytes().ct_eq(shown).into())
        .map(|route| route.service.clone());
    match service {
        Some(service) => service.handle(request).await.into_response(),
        None => StatusCode::UNAUTHORIZED.into_response(),
    }
}

impl Route {
    pub fn address(&self) -> McpServer {
        let header = HttpHeader::new("Authorization", &self.authorization);
        McpServer::Http(McpServerHttp::new(NAME, &self.url).headers(vec![header]))
    }

    /// True once, if the program has never asked for its tools.
    pub fn take_unused(&self) -> bool {
        self.tools.is_unused.swap(false, Ordering::Relaxed)
    }

    pub fn lead_to(&self, turn: mpsc::UnboundedSender<Event>) {
        *lock(&self.tools.turn) = Some(turn);
    }
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.is_unused.store(false, Ordering::Relaxed);
        let tools = self.offered.iter().map(|tool| {
            let definition = tool.definition();
            let schema = definition.schema.as_object().cloned().unwrap_or_default();
            Tool::new(
                tool_name(*tool, self.program),
                definition.description,
                schema,
            )
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = TEAM_TOOLS
            .into_iter()
            .find(|tool| tool_name(*tool, self.program) == request.name);
        let unknown = || ErrorData::invalid_params(format!("No tool {}.", request.name), None);
        let (reply, returned) = oneshot::channel();
        let call = Call {
            tool: tool.ok_or_else(unknown)?,
            arguments: request.arguments.unwrap_or_default(),
            reply,
        };
        if let Some(turn) = &*lock(&self.turn) {
            turn.send(Event::Call(call)).ok();
        } else {
            drop(call);
        }
        let returned = tokio::select! {
            returned = returned => returned.ok(),
            () = keep_waiting(&context) => None,
        };
        let over = || Output::failure("Your turn is over, so this call has no answer.").into();
        let Outcome { text, failed, .. } = returned.unwrap_or_else(over);
        let content = vec![ContentBlock::text(text)];
        Ok(CallToolResponse::Complete(match failed {
            true => CallToolResult::error(content),
            false => CallToolResult::success(content),
        }))
    }
}

/// Ends when the client has given up.
async fn keep_waiting(context: &RequestContext<RoleServer>) {
    let beating = async {
        for beat in 1_u32.. {
            tokio::time::sleep(HEARTBEAT).await;
            if let Some(token) = context.meta.get_progress_token() {
                let progress = ProgressNotificationParam::new(token, beat.into());
                if let Err(error) = context.peer.notify_progress(progress).await {
                    tracing::debug!(%error, "a waiting client was not told to wait on");
                }
            }
        }
    };
    context.ct.run_until_cancelled(beating).await;
}
