//! One server through its starts, stops and deaths.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use convene_agent::tool::explain_missed;
use convene_protocol::{Error, ServerId, ToolError};
use convene_workspace::Worktree;
use rmcp::{
    Peer, RoleClient, ServiceError,
    model::{CallToolRequestParams, CallToolResult, ClientRequest, ContentBlock, JsonObject, Tool},
};
use tokio::{
    sync::{Notify, mpsc, watch},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{Common, lock};
use crate::{Launch, Result, connection::SessionError};

/// How long a server that let a call time out has to show that it is alive.
const PING: Duration = Duration::from_secs(5);

pub struct Slot {
    id: ServerId,
    launch: Launch,
    common: Arc<Common>,
    stop: CancellationToken,
    state: Mutex<State>,
    /// Each lease holds a receiver.
    leases: watch::Sender<()>,
    leased: Notify,
}

#[derive(Default)]
struct State {
    life: Option<Lifecycle>,
    /// They outlast the process, so that a session's list of tools stays as it is.
    tools: Option<Arc<[Tool]>>,
}

/// A server's life, from one start to the end that follows it.
#[derive(Clone)]
struct Lifecycle {
    phase: watch::Receiver<Phase>,
    give_up: mpsc::UnboundedSender<SessionError>,
}

#[derive(Clone)]
enum Phase {
    Starting,
    Up(Peer<RoleClient>),
    Down(ToolError),
}

/// A turn's hold on a server, which does not count as idle while there is one.
pub struct ServerLease {
    slot: Arc<Slot>,
    pub(crate) tools: Arc<[Tool]>,
    copy: Option<Worktree>,
    _held: watch::Receiver<()>,
}

impl Slot {
    pub(super) fn new(
        id: ServerId,
        launch: Launch,
        tools: Option<Arc<[Tool]>>,
        common: Arc<Common>,
    ) -> Arc<Self> {
        Arc::new(Self {
            id,
            launch,
            stop: common.closing.child_token(),
            common,
            state: Mutex::new(State { life: None, tools }),
            leases: watch::Sender::new(()),
            leased: Notify::new(),
        })
    }

    pub fn is_for(&self, launch: &Launch) -> bool {
        self.launch.name == launch.name && self.launch.transport == launch.transport
    }

    pub fn is_in_use(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) > 1
    }

    pub fn stop(&self) {
        self.stop.cancel();
    }

    pub fn tools(&self) -> Option<Arc<[Tool]>> {
        lock(&self.state).tools.clone()
    }

    pub async fn lease(self: Arc<Self>, copy: Option<Worktree>) -> Result<ServerLease> {
        let held = self.leases.subscribe();
        self.leased.notify_waiters();
        let tools = match self.tools() {
            Some(tools) => tools,
            None => match self.first_tools().await {
                Ok(tools) => tools,
                Err(error) => {
                    let words = match &error {
                        ToolError::ServerEnded { output, .. } => output.as_str(),
                        _ => "",
                    };
                    self.note_failure(copy.as_ref(), &self.launch.name, words)
                        .await;
                    return Err(error);
                }
            },
        };
        Ok(ServerLease {
            slot: self,
            tools,
            copy,
            _held: held,
        })
    }

    /// Has the user asked about what the sandbox has kept the server from, and words that for a model.
    async fn note_failure(&self, copy: Option<&Worktree>, what: &str, output: &str) -> String {
        let Some((confinement, copy)) = self.launch.confinement.as_ref().zip(copy) else {
            return String::new();
        };
        let missed = confinement.take_missed(output).await;
        copy.note_missed(what, &missed);
        explain_missed(&missed, copy.access())
    }

    async fn first_tools(self: &Arc<Self>) -> Result<Arc<[Tool]>> {
        let server = self.launch.name.clone();
        let slow = ToolError::ServerSlow { server };
        // A server that hangs costs one wait, and not one for each turn.
        let wait = match self.common.failures.of(&self.id) {
            Some(Error::Tool(ToolError::ServerSlow { .. })) => Duration::ZERO,
            _ => self.common.limits.wait,
        };
        if let Ok(started) = timeout(wait, self.life().up(self)).await {
            started?;
        }
        let state = lock(&self.state);
        if state.tools.is_none() {
            self.report(Some(&slow));
        }
        state.tools.clone().ok_or(slow)
    }

    /// Starts the server unless it is running.
    fn life(self: &Arc<Self>) -> Lifecycle {
        let begin = || {
            let (tell, phase) = watch::channel(Phase::Starting);
            let (give_up, faults) = mpsc::unbounded_channel();
            let (slot, keeper) = (self.clone(), self.common.keepers.subscribe());
            tokio::spawn(async move {
                slot.keep(tell, faults).await;
                drop(keeper);
            });
            Lifecycle { phase, give_up }
        };
        lock(&self.state).life.get_or_insert_with(begin).clone()
    }

    async fn keep(
        &self,
        phase: watch::Sender<Phase>,
        mut faults: mpsc::UnboundedReceiver<SessionError>,
    ) {
        let fail = |error: ToolError| {
            // Under the lock, so that whoever sees the failure starts the server anew.
            let mut state = lock(&self.state);
            self.report(Some(&error));
            state.life = None;
            phase.send_replace(Phase::Down(error));
        };
        let connection = match self.common.open(&self.launch, &self.stop).await {
            Ok(connection) => connection,
            Err(error) => return fail(error),
        };
        lock(&self.state).tools = Some(connection.tools.clone().into());
        self.report(None);
        phase.send_replace(Phase::Up(connection.peer.clone()));
        let fault = tokio::select! {
            () = connection.over() => Some(SessionError::Closed),
            Some(fault) = faults.recv() => Some(fault),
            () = self.retire_when_idle() => None,
            () = self.stop.cancelled() => None,
        };
        match fault {
            Some(fault) => fail(connection.explain(&self.launch, fault).await),
            None => drop(phase.send_replace(Phase::Down(self.stopped()))),
        }
        connection.close().await;
    }

    async fn retire_when_idle(&self) {
        // The copy may be another task's next.
        let idle = match self
            .launch
            .confinement
            .as_ref()
            .is_some_and(|it| it.writes_to_copy())
        {
            true => Duration::ZERO,
            false => self.common.limits.idle,
        };
        loop {
            self.leases.closed().await;
            tokio::select! {
                () = sleep(idle) => {}
                () = self.leased.notified() => continue,
            }
            // Under the lock, so that a new lease either counts or finds the server gone.
            let mut state = lock(&self.state);
            if self.leases.is_closed() {
                state.life = None;
                return;
            }
        }
    }

    /// What befalls a server that was changed or removed is no news.
    fn report(&self, failure: Option<&ToolError>) {
        if !self.stop.is_cancelled() {
            let failure = failure.cloned().map(Error::from);
            self.common.failures.set(&self.id, failure);
        }
    }

    fn stopped(&self) -> ToolError {
        let server = self.launch.name.clone();
        ToolError::ServerStopped { server }
    }
}

impl Lifecycle {
    async fn up(&mut self, slot: &Slot) -> Result<Peer<RoleClient>> {
        let begun = self.phase.wait_for(|it| !matches!(it, Phase::Starting));
        match begun.await.as_deref() {
            Ok(Phase::Up(peer)) => Ok(peer.clone()),
            Ok(Phase::Down(error)) => Err(error.clone()),
            _ => Err(slot.stopped()),
        }
    }

    /// Returns why it ended, which may be an earlier fault than this one.
    async fn end(&mut self, slot: &Slot, fault: SessionError) -> ToolError {
        // Nobody listens if it has ended already.
        let _ = self.give_up.send(fault);
        let ended = self.phase.wait_for(|it| matches!(it, Phase::Down(_)));
        match ended.await.as_deref() {
            Ok(Phase::Down(error)) => error.clone(),
            _ => slot.stopped(),
        }
    }
}

/// A call that has no result.
pub enum CallError {
    NotSent(ToolError),
    /// It may have taken effect.
    Unanswered(ToolError),
}

impl ServerLease {
    pub(crate) fn id(&self) -> &ServerId {
        &self.slot.id
    }

    pub fn launch(&self) -> &Launch {
        &self.slot.launch
    }

    /// What to add to the `output` of a call that has failed.
    pub(crate) async fn note_failure(&self, tool: &str, output: &str) -> String {
        let what = format!("{}: {tool}", self.slot.launch.name);
        self.slot
            .note_failure(self.copy.as_ref(), &what, output)
            .await
    }

    /// Calls a tool, and sends the call only once, whatever happens.
    pub(crate) async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
    ) -> Result<CallToolResult, CallError> {
        let slot = &self.slot;
        let mut life = slot.life();
        let peer = life.up(slot).await.map_err(CallError::NotSent)?;
        let call = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let limit = slot.common.limits.call;
        let result = match timeout(limit, peer.call_tool(call)).await {
            Ok(Ok(result)) => result,
            Ok(Err(error @ (ServiceError::TransportClosed | ServiceError::TransportSend(_)))) => {
                return Err(CallError::Unanswered(life.end(slot, error.into()).await));
            }
            // The server is well, and it is the call that it did not like.
            Ok(Err(error)) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
            Err(_) => {
                let ping = peer.send_request(ClientRequest::PingRequest(Default::default()));
                if timeout(limit.min(PING), ping).await.is_err() {
                    life.end(slot, SessionError::Other("it hangs".into())).await;
                }
                let (server, tool) = (slot.launch.name.clone(), tool.to_owned());
                let error = ToolError::CallTimedOut { server, tool };
                slot.report(Some(&error));
                return Err(CallError::Unanswered(error));
            }
        };
        slot.report(None);
        Ok(result)
    }
}
