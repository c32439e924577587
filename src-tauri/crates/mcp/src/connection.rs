//! One session with a server, and its process if it has one.

use std::{
    collections::BTreeMap,
    error::Error,
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use convene_agent::net;
use convene_process::{Program, Running};
use convene_protocol::{Exit, ToolError, Transport};
use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use rmcp::{
    Peer, RoleClient, ServiceError, ServiceExt,
    model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion, Tool},
    service::{ClientInitializeError, RunningServiceCancellationToken},
    transport::{
        StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use tempfile::TempDir;
use tokio::time::timeout;

use crate::{Launch, Result, settings};

/// For a server to finish its last words, or to end by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(2);

/// Dropping it ends the server at once.
pub struct Connection {
    pub peer: Peer<RoleClient>,
    /// Sorted by name, whatever order the server likes.
    pub tools: Vec<Tool>,
    over: Shared<BoxFuture<'static, ()>>,
    cancel: RunningServiceCancellationToken,
    process: Option<Process>,
}

struct Process {
    running: Running,
    _empty_folder: Option<TempDir>,
}

/// Why a session cannot go on.
pub enum SessionError {
    Closed,
    Refused,
    Other(String),
}

impl Connection {
    /// Connects to a server, with no time limit of its own.
    pub async fn open(launch: &Launch) -> Result<Self> {
        let identity = Implementation::new("Convene", env!("CARGO_PKG_VERSION"));
        let client = ClientConfig::new(ClientCapabilities::default(), identity)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
        let (process, service) = match &launch.transport {
            Transport::Stdio {
                command,
                variables,
                folder,
                ..
            } => {
                let (folder, empty) = working_folder(launch, folder.as_deref())?;
                let program = Program {
                    command: command.clone(),
                    folder,
                    hidden_variables: launch.hidden_variables.clone(),
                    inherited: Vec::new(),
                    variables: variables.clone(),
                };
                let started = match &launch.confinement {
                    Some(confinement) => confinement
                        .start(program)
                        .await
                        .map_err(|error| failed(launch, &convene_i18n::in_english(error)))?,
                    None => program.start().await,
                };
                let (running, input, output) =
                    started.map_err(|error| not_started(launch, command, &error))?;
                let process = Process {
                    running,
                    _empty_folder: empty,
                };
                (Some(process), client.serve((output, input)).await)
            }
            Transport::Http { url, headers } => {
                (None, client.serve(http(launch, url, headers)?).await)
            }
        };
        let service = match service {
            Ok(service) => service,
            Err(error) => return Err(explain(launch, process.as_ref(), error.into()).await),
        };
        let info = service.peer_info();
        let listed = match info.is_some_and(|info| info.capabilities.tools.is_none()) {
            true => Ok(Vec::new()),
            false => service.list_all_tools().await,
        };
        let mut tools = match listed {
            Ok(tools) => tools,
            Err(error) => return Err(explain(launch, process.as_ref(), error.into()).await),
        };
        tools.sort_by(|a, b| a.name.cmp(&b.name));
        tools.dedup_by(|a, b| a.name == b.name);
        Ok(Self {
            peer: service.peer().clone(),
            tools,
            cancel: service.cancellation_token(),
            over: service.waiting().map(drop).boxed().shared(),
            process,
        })
    }

    /// Returns when the server has closed the session.
    pub async fn over(&self) {
        self.over.clone().await;
    }

    pub async fn explain(&self, launch: &Launch, fault: SessionError) -> ToolError {
        explain(launch, self.process.as_ref(), fault).await
    }

    /// Lets the server tidy up first: a container, for one, outlives a client that is killed.
    pub async fn close(self) {
        self.cancel.cancel();
        let ending = async {
            self.over.await;
            if let Some(process) = &self.process {
                process.running.exited().await;
            }
        };
        if timeout(GRACE, ending).await.is_err() {
            tracing::debug!("an MCP server did not end by itself");
        }
        if let Some(process) = self.process {
            process.running.end().await;
        }
    }
}

fn working_folder(launch: &Launch, folder: Option<&str>) -> Result<(PathBuf, Option<TempDir>)> {
    match folder.map(Path::new) {
        Some(folder) if folder.is_absolute() && folder.is_dir() => Ok((folder.to_owned(), None)),
        Some(folder) => Err(ToolError::FolderMissing {
            server: launch.name.clone(),
            folder: launch.quote(&folder.to_string_lossy()),
        }),
        None => {
            let empty = TempDir::with_prefix("convene-mcp-");
            let empty = empty.map_err(|error| failed(launch, &error.to_string()))?;
            Ok((empty.path().to_owned(), Some(empty)))
        }
    }
}

fn not_started(launch: &Launch, command: &[String], error: &io::Error) -> ToolError {
    match (error.kind(), command) {
        (io::ErrorKind::NotFound, [program, ..]) => ToolError::ProgramMissing {
            server: launch.name.clone(),
            program: launch.quote(program),
        },
        _ => failed(launch, &error.to_string()),
    }
}

fn http(
    launch: &Launch,
    url: &str,
    headers: &BTreeMap<String, String>,
) -> Result<StreamableHttpClientTransport<reqwest::Client>> {
    let url = settings::address(&launch.name, url)?;
    let client = net::Clients::default().to(&url);
    let client = client.map_err(|error| failed(launch, &net::root_cause(&error)))?;
    let mut headers = settings::header_map(&launch.name, headers)?;
    // Many a configuration spells out this header, which the transport sets and will not be given.
    headers.remove(&reqwest::header::ACCEPT);
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    let config = config.custom_headers(headers);
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

fn failed(launch: &Launch, cause: &str) -> ToolError {
    ToolError::ServerFailed {
        server: launch.name.clone(),
        // An HTTP status is followed by a colon, even where there was no body.
        cause: launch.quote(cause.trim_end_matches([' ', ':'])),
    }
}

async fn explain(launch: &Launch, process: Option<&Process>, fault: SessionError) -> ToolError {
    let server = launch.name.clone();
    match (fault, process) {
        (SessionError::Closed, Some(Process { running, .. })) => {
            let output = match timeout(GRACE, running.exited()).await {
                Ok(Exit::OverLimit { resource, most }) => resource.overrun(most),
                _ => launch.quote(&running.error_output()),
            };
            ToolError::ServerEnded { server, output }
        }
        (SessionError::Closed, None) => failed(launch, "the connection was closed"),
        (SessionError::Refused, _) => ToolError::ServerRefused { server },
        (SessionError::Other(cause), _) => failed(launch, &cause),
    }
}

impl SessionError {
    fn of_transport(error: &(dyn Error + Send + Sync + 'static)) -> Self {
        use rmcp::transport::streamable_http_client::StreamableHttpError as Http;
        match error.downcast_ref::<Http<reqwest::Error>>() {
            None => Self::Closed,
            Some(Http::AuthRequired(_) | Http::InsufficientScope(_)) => Self::Refused,
            Some(Http::Client(error)) => Self::Other(net::root_cause(error)),
            Some(Http::UnexpectedServerResponse(said))
                if said.starts_with("HTTP 401") || said.starts_with("HTTP 403") =>
            {
                Self::Refused
            }
            Some(error) => Self::Other(error.to_string()),
        }
    }
}

impl From<ServiceError> for SessionError {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::TransportClosed => Self::Closed,
            ServiceError::TransportSend(error) => Self::of_transport(&*error.error),
            error => Self::Other(error.to_string()),
        }
    }
}

impl From<ClientInitializeError> for SessionError {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::ConnectionClosed(_) => Self::Closed,
            ClientInitializeError::TransportError { error, .. } => {
                Self::of_transport(&*error.error)
            }
            error => Self::Other(error.to_string()),
        }
    }
}
