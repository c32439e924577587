//! A running program, and the connection to it.

use std::{
    collections::{HashMap, HashSet},
    io,
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use agent_client_protocol::{
    Agent, ByteStreams, Client, ErrorCode, JsonRpcRequest, UntypedMessage,
    is_connection_terminated, is_incoming_transport_closed, on_receive_notification,
    on_receive_request,
    schema::ProtocolVersion,
    v1::{
        ConnectionTo,
        schema::{
            AuthMethod, CancelNotification, ClientCapabilities, ClientSessionCapabilities,
            Implementation, InitializeRequest, InitializeResponse, NoticeCapabilities,
            RequestPermissionRequest, SessionId, SessionNotification, SessionUpdate,
        },
    },
};
use convene_process::Running;
use convene_protocol::{AcpError, Exit, Reach, text::clip};
use convene_workspace::Confinement;
use serde_json::Value;
use tokio::{
    process::{ChildStdin, ChildStdout},
    sync::{mpsc, oneshot, watch},
    time::timeout,
};
use tokio_util::{
    compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt},
    sync::{CancellationToken, DropGuard},
};

use crate::{
    Timing,
    aside::{Retry, provider_message},
    claude::SdkMessage,
    codex,
    launch::Launch,
    lock, opencode,
    permission::Request,
    preset::{self, Kind, Preset},
    random, team_tool,
};

/// Characters of a program's own words in an error.
const CAUSE: usize = 1000;
/// The most warnings of one process that the user is shown.
const WARNINGS: usize = 20;
/// For the exit and the error output of a program that has closed the connection.
const DYING: Duration = Duration::from_secs(10);

/// What a program sends about one session.
pub enum Event {
    Update(Box<SessionUpdate>),
    Permission(Box<Request>),
    Call(team_tool::Call),
    Retry(Retry),
}

/// The sessions that have a prompt under way. What is sent about any other is dropped.
#[derive(Clone, Default)]
pub struct Listeners(Arc<Mutex<HashMap<SessionId, mpsc::UnboundedSender<Event>>>>);

impl Listeners {
    pub fn listen(&self, session: SessionId, events: mpsc::UnboundedSender<Event>) {
        let mut listeners = lock(&self.0);
        listeners.retain(|_, listener| !listener.is_closed());
        listeners.insert(session, events);
    }

    fn tell(&self, session: &SessionId, event: Event) {
        if let Some(listener) = lock(&self.0).get(session) {
            listener.send(event).ok();
        }
    }
}

/// Dropping it kills the program and all that it started.
pub struct Process {
    pub name: String,
    pub preset: Option<&'static Preset>,
    pub greeting: InitializeResponse,
    pub listeners: Listeners,
    pub confinement: Option<Confinement>,
    sign_in: Option<String>,
    codex_key: Option<codex::Key>,
    /// The warnings that the user has been shown.
    warned: Mutex<HashSet<String>>,
    timing: Timing,
    connection: ConnectionTo<Agent>,
    hang_up: CancellationToken,
    /// Its last words, once it has gone.
    ended: watch::Receiver<Option<String>>,
    _kill: DropGuard,
}

impl Process {
    pub async fn start(launch: &Launch, timing: Timing) -> convene_protocol::Result<Self> {
        let mut program = launch.program.clone();
        (program.variables).insert(opencode::PASSWORD.to_owned(), random());
        let started = match &launch.confinement {
            Some(confinement) => confinement.start(program).await?,
            None => program.start().await,
        };
        let (running, input, output) = started.map_err(|error| {
            let program = launch.program.command[0].clone();
            match error.kind() {
                io::ErrorKind::NotFound => AcpError::NotFound { program },
                _ => AcpError::CannotStart {
                    program,
                    cause: error.to_string(),
                },
            }
        })?;
        let listeners = Listeners::default();
        let (hang_up, kill) = (CancellationToken::new(), CancellationToken::new());
        let (connected, connection) = oneshot::channel();
        let (report, mut ended) = watch::channel(None);
        let talking = talk(input, output, listeners.clone(), connected, hang_up.clone());
        let watching = watch_over(running, talking, hang_up.clone(), timing, report);
        tokio::spawn(kill.clone().run_until_cancelled_owned(watching));
        let kill = kill.drop_guard();
        let Ok(connection) = connection.await else {
            return Err(gone(&launch.name, &mut ended).await.into());
        };
        let mut process = Self {
            name: launch.name.clone(),
            preset: launch.preset,
            greeting: InitializeResponse::new(ProtocolVersion::V1),
            listeners,
            confinement: launch.confinement.clone(),
            sign_in: None,
            codex_key: launch.codex_key.clone(),
            warned: Mutex::default(),
            timing,
            connection,
            hang_up,
            ended,
            _kill: kill,
        };
        process.greeting = process.greet().await?;
        let info = process.greeting.agent_info.as_ref();
        // A release under a new name must still be put in the mode that asks.
        process.preset = (info.and_then(|it| preset::calling_itself(&it.name))).or(launch.preset);
        if let Some(preset) = process.preset {
            process.name = preset.name.to_owned();
            process.sign_in = Some(preset.sign_in(&launch.folder).await);
        }
        Ok(process)
    }

    async fn greet(&self) -> Result<InitializeResponse, AcpError> {
        let us = Implementation::new("convene", env!("CARGO_PKG_VERSION"));
        // Without this, a program's notices come as its model's words.
        let session = ClientSessionCapabilities::new().notices(NoticeCapabilities::new());
        let hello = InitializeRequest::new(ProtocolVersion::V1)
            .client_capabilities(ClientCapabilities::new().session(session))
            .client_info(us);
        match self.request(hello).await {
            Err(AcpError::Silent { program, seconds }) => {
                Err(AcpError::NoGreeting { program, seconds })
            }
            Ok(greeting) if greeting.protocol_version != ProtocolVersion::V1 => {
                let program = self.name.clone();
                Err(AcpError::OtherVersion { program })
            }
            other => other,
        }
    }

    pub async fn take_missed(&self, output: &str) -> Vec<Reach> {
        crate::needs::missed(self.confinement.as_ref(), output).await
    }

    pub fn kind(&self) -> Option<Kind> {
        self.preset.map(|preset| preset.kind)
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind() == Some(kind)
    }

    pub fn is_alive(&self) -> bool {
        !self.hang_up.is_cancelled()
            && !self.connection.is_incoming_closed()
            && self.connection.termination().is_none()
    }

    pub async fn request<R: JsonRpcRequest>(&self, request: R) -> Result<R::Response, AcpError> {
        let answer = timeout(self.timing.request, self.send(request)).await;
        answer.unwrap_or_else(|_| Err(self.silent(self.timing.request)))
    }

    /// Sends a request that opens a session. The answer is left as it came, since the protocol's types
    /// no longer hold all that programs put in it.
    pub async fn open(&self, request: impl JsonRpcRequest) -> Result<Value, AcpError> {
        let request: UntypedMessage = request.to_untyped_message().map_err(|it| self.failed(it))?;
        match (self.request(request.clone()).await, &self.codex_key) {
            (Err(AcpError::SignIn { .. }), Some(key)) if self.is(Kind::Codex) => {
                self.request(key.sign_in(&self.name).await?).await?;
                self.request(request).await
            }
            (answer, _) => answer,
        }
    }

    /// Sends it now. The answer may take any time.
    pub fn send<R: JsonRpcRequest>(
        &self,
        request: R,
    ) -> impl Future<Output = Result<R::Response, AcpError>> + use<R> {
        let sent = self.connection.send_request(request);
        let (program, how, mut ended) = (self.name.clone(), self.sign_in(), self.ended.clone());
        async move {
            let error = match sent.block_task().await {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            if is_incoming_transport_closed(&error) || is_connection_terminated(&error) {
                return Err(gone(&program, &mut ended).await);
            }
            let cause = cause_of(&error);
            Err(match error.code {
                _ if refuses_key(&error) => AcpError::KeyRefused { program, cause },
                // The code is also the usual one for any failure of a server.
                ErrorCode::AUTH_REQUIRED if how.is_some() => AcpError::SignIn {
                    program,
                    how: format!("{} ({cause})", how.unwrap_or_default()),
                },
                _ => AcpError::Failed { program, cause },
            })
        }
    }

    pub fn cancel(&self, session: &SessionId) {
        let cancel = CancelNotification::new(session.clone());
        if let Err(error) = self.connection.send_notification(cancel) {
            tracing::debug!(%error, "the program has gone, and its prompt with it");
        }
    }

    pub fn failed(&self, cause: impl ToString) -> AcpError {
        AcpError::Failed {
            program: self.name.clone(),
            cause: as_cause(&cause.to_string()),
        }
    }

    pub fn key_refused(&self, cause: &str) -> AcpError {
        AcpError::KeyRefused {
            program: self.name.clone(),
            cause: as_cause(cause),
        }
    }

    /// `None` if it has given this one before, as some do with every prompt.
    pub fn warning(&self, text: &str) -> Option<AcpError> {
        let (program, text) = (self.name.clone(), clip(text, CAUSE));
        let mut warned = lock(&self.warned);
        (warned.len() < WARNINGS && warned.insert(text.clone()))
            .then_some(AcpError::Notice { program, text })
    }

    pub fn silent(&self, limit: Duration) -> AcpError {
        AcpError::Silent {
            program: self.name.clone(),
            seconds: limit.as_secs(),
        }
    }

    /// Closes its input, so that it can save its sessions, and waits until it has gone.
    pub async fn stop(&self) {
        self.hang_up.cancel();
        gone(&self.name, &mut self.ended.clone()).await;
    }

    fn sign_in(&self) -> Option<String> {
        let described = self.greeting.auth_methods.iter().map(|it: &AuthMethod| {
            let words = it.description().unwrap_or(it.name());
            clip(words, CAUSE)
        });
        let own = Vec::from_iter(described).join("; ");
        self.sign_in.clone().or((!own.is_empty()).then_some(own))
    }
}

async fn talk(
    input: ChildStdin,
    output: ChildStdout,
    listeners: Listeners,
    connected: oneshot::Sender<ConnectionTo<Agent>>,
    hang_up: CancellationToken,
) {
    let (askers, retriers) = (listeners.clone(), listeners.clone());
    // A handler holds up every later message, so each only passes its own on.
    let client = Client
        .v1()
        .on_receive_notification(
            async move |told: SessionNotification, _| {
                listeners.tell(&told.session_id, Event::Update(Box::new(told.update)));
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_notification(
            async move |told: SdkMessage, _| {
                if let Some(retry) = told.retry() {
                    retriers.tell(&told.session_id, Event::Retry(retry));
                }
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async move |asked: RequestPermissionRequest, responder, _| {
                let session = asked.session_id.clone();
                let request = Box::new(Request::new(asked, responder));
                askers.tell(&session, Event::Permission(request));
                Ok(())
            },
            on_receive_request!(),
        );
    let streams = ByteStreams::new(input.compat_write(), output.compat());
    let talking = client.connect_with(streams, async |connection: ConnectionTo<Agent>| {
        connected.send(connection.clone()).ok();
        connection.incoming_closed().await;
        Ok(())
    });
    if let Some(Err(error)) = hang_up.run_until_cancelled(talking).await {
        tracing::warn!(%error, "the connection to a coding agent broke");
    }
}

async fn watch_over(
    running: Running,
    talking: impl Future<Output = ()>,
    hang_up: CancellationToken,
    timing: Timing,
    report: watch::Sender<Option<String>>,
) {
    {
        let mut talking = pin!(talking);
        tokio::select! {
            () = &mut talking => {}
            // Its last messages may be unread, and something that it started may hold the pipe open.
            _ = running.exited() => drop(timeout(DYING, talking).await),
        }
    }
    let limit = match hang_up.is_cancelled() {
        true => timing.stop,
        false => DYING,
    };
    let exit = timeout(limit, running.exited()).await.ok();
    let words = last_words(&running, exit);
    running.end().await;
    report.send_replace(Some(words));
}

async fn gone(name: &str, ended: &mut watch::Receiver<Option<String>>) -> AcpError {
    let words = ended.wait_for(Option::is_some).await;
    AcpError::Ended {
        program: name.to_owned(),
        output: words.ok().and_then(|it| it.clone()).unwrap_or_default(),
    }
}

pub fn last_words(running: &Running, exit: Option<Exit>) -> String {
    let ending = match exit {
        Some(Exit::Code { code }) => format!("[exit {code}]"),
        Some(Exit::OverLimit { resource, most }) => format!("[{}]", resource.overrun(most)),
        _ => "[killed]".to_owned(),
    };
    let words = format!("{} {ending}", running.error_output().trim());
    words.trim_start().to_owned()
}

/// Gemini CLI passes on its provider's status and body. Google's status is 400 for a key that is
/// wrong or has expired, and 403 for one that is blocked.
fn refuses_key(error: &agent_client_protocol::Error) -> bool {
    match i32::from(error.code) {
        401 => true,
        400 | 403 => error.message.to_lowercase().contains("api key"),
        _ => false,
    }
}

/// The sentence that it becomes part of has a full stop of its own.
fn as_cause(words: &str) -> String {
    clip(words.trim().trim_end_matches(['.', '。']), CAUSE)
}

/// Some put all that matters in the data, under a message of "Internal error".
fn cause_of(error: &agent_client_protocol::Error) -> String {
    let message = provider_message(error.message.trim_start_matches("Internal error: "));
    let details = error.data.as_ref().and_then(|data| {
        let texts = [data, &data["details"], &data["message"]];
        texts.into_iter().find_map(|it| it.as_str())
    });
    match details.filter(|details| !message.contains(details)) {
        Some(details) => as_cause(&format!("{}: {details}", as_cause(&message))),
        None => as_cause(&message),
    }
}
