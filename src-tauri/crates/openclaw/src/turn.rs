//! One turn. What happens next follows from its record, so connecting again is the same as resuming.

use convene_agent::{Host, Journal, Progress, Reply, Turn};
use convene_protocol::{
    Access, Action, Error, GatewayAgent, GatewayError, LiveState, Result, Usage,
};

use crate::{
    ending::{self, Ending, Outcome},
    error::{ClientError, ClientResult},
    follow::{Follower, Links},
    handshake::{LinkRole, Peer},
    link::Link,
    outage::Outage,
    placeholders::Placeholders,
    run::GatewayRun,
    session::GatewaySession,
    stop::{StopGuard, Stops},
    watch::Watch,
};

/// Runs that may end without an answer before the turn fails. The gateway retries its model itself.
const SETBACKS: u32 = 3;

pub async fn take(
    peer: &Peer,
    stops: &Stops,
    on: &GatewayAgent,
    turn: &Turn,
    host: &dyn Host,
) -> Result<Reply> {
    stops.done_in(&turn.session).await;
    let journal = Journal::open("openclaw", turn, host).await?;
    // A gateway asks for no single file, so the user's word is for the whole copy.
    let root = || ".".to_owned();
    let read = Action::Read { path: root() };
    let write = Action::Write { path: root() };
    let folder = match &turn.worktree {
        Some(copy) if allows(host, "read", turn.permissions.read, read).await? => Some(copy.path()),
        _ => None,
    };
    let writes = folder.is_some()
        && !turn.is_repair()
        && allows(host, "write", turn.permissions.write, write).await?;
    let may_write = |path: &str| host.may_write(path).is_ok();
    let placeholders = folder.map(|folder| Placeholders::put(folder, may_write));
    let placeholders = placeholders.transpose()?;

    let mut state = TurnState {
        peer,
        agent: on.agent.trim().to_lowercase(),
        unconfined_commands: on.unconfined_commands,
        turn,
        host,
        journal,
        folder: folder.map(|folder| folder.to_string_lossy().into_owned()),
        writes,
        stop_guard: StopGuard {
            stops,
            peer,
            session: &turn.session,
            run: None,
            link: None,
        },
        watch: Watch::new(host),
        outage: Outage::default(),
        began: None,
        setbacks: 0,
    };
    let reply = state.take().await;
    // The copy is committed when we return, so nothing may still be writing there.
    drop(state);
    stops.done_in(&turn.session).await;
    let removed = placeholders.map_or(Ok(()), Placeholders::remove);
    reply.and_then(|reply| removed.map(|()| reply))
}

async fn allows(host: &dyn Host, call: &str, access: Access, action: Action) -> Result<bool> {
    match access {
        Access::Allow => Ok(true),
        Access::Ask => host.permit(call, &action).await,
        Access::Deny => Ok(false),
    }
}

struct TurnState<'a> {
    peer: &'a Peer,
    agent: String,
    unconfined_commands: bool,
    turn: &'a Turn,
    host: &'a dyn Host,
    journal: Journal<'a>,
    folder: Option<String>,
    writes: bool,
    /// Holds the run that is open.
    stop_guard: StopGuard<'a>,
    watch: Watch<'a>,
    outage: Outage,
    /// The key of the latest run since the turn was started or resumed.
    began: Option<String>,
    setbacks: u32,
}

impl TurnState<'_> {
    async fn take(&mut self) -> Result<Reply> {
        let recorded = self.journal.open_mark::<GatewayRun>();
        self.stop_guard.run = recorded.filter(|it| !it.is_over && self.is_for_us(it));
        loop {
            match self.take_while_connected().await {
                Ok(reply) => return Ok(reply),
                Err(fault) => {
                    let target = &self.peer.target;
                    self.outage.sit_out(fault, target, self.host).await?;
                }
            }
        }
    }

    /// While a turn was stopped, its agent may have been changed, or its copy moved.
    fn is_for_us(&self, GatewayRun { session, .. }: &GatewayRun) -> bool {
        let is_here = session.folder.is_none() || session.folder == self.folder;
        session.agent == self.agent && session.writes == self.writes && is_here
    }

    async fn take_while_connected(&mut self) -> ClientResult<Reply> {
        let mut connected = None;
        loop {
            // A message that is recorded while a run is open would count as answered by it.
            let open = self.stop_guard.run.clone();
            if open.is_none() {
                self.journal.hear_user().await?;
                if let Some(reply) = self.journal.reply() {
                    return Ok(reply);
                }
                self.host.may_call().await?;
            }
            let links = match &mut connected {
                Some(links) => links,
                None => connected.insert(self.connect().await?),
            };
            let (is_new, run) = match open {
                Some(run) => (false, run),
                None => (true, self.begin(links).await?),
            };
            let follower = Follower {
                run: &run,
                journal: &self.journal,
                turn: self.turn,
                host: self.host,
                unconfined_commands: self.unconfined_commands,
            };
            let ending = follower.follow(links, &mut self.watch, is_new).await?;
            self.stop_guard.run = None;
            self.end(run, ending, &links.link).await?;
        }
    }

    async fn connect(&mut self) -> ClientResult<Links> {
        let (admin, kind) = match self.writes {
            true => {
                let admin = self.peer.administer(LinkRole::Approve).await??;
                (Some(admin), LinkRole::Write)
            }
            false => (None, LinkRole::Read),
        };
        let (link, events) = self.peer.connect(kind).await?;
        self.stop_guard.link = Some(link.clone());
        self.outage.connected();
        self.host.progress(Progress::State(LiveState::Working));
        Ok(Links {
            link,
            events,
            admin,
        })
    }

    async fn begin(&mut self, links: &Links) -> ClientResult<GatewayRun> {
        let session = self.place(links).await?;
        let run = GatewayRun::new(session, &links.link, &self.journal);
        self.journal.mark(&run).await?;
        self.began = Some(run.key.clone());
        self.stop_guard.run = Some(run.clone());
        Ok(run)
    }

    /// A turn that writes has its copy, or fails. One that reads can do without.
    async fn place(&self, links: &Links) -> ClientResult<GatewaySession> {
        let (peer, turn) = (self.peer, self.turn);
        let session = |folder| GatewaySession::new(peer, &self.agent, turn, folder, self.writes);
        let in_copy = session(self.folder.as_deref());
        if let Some((admin, _)) = &links.admin {
            return in_copy.open(admin, peer, turn).await;
        }
        if self.folder.is_some() {
            let cause = match peer.administer(LinkRole::Place).await? {
                Ok((admin, _)) => match in_copy.open(&admin, peer, turn).await {
                    Err(ClientError::Fatal(Error::Gateway(
                        cause @ GatewayError::NoFolder { .. },
                    ))) => cause,
                    opened => return opened,
                },
                Err(cause) => cause,
            };
            let latest = self.journal.latest_mark::<GatewayRun>();
            if latest.is_none_or(|it| it.session.folder.is_some()) {
                self.host.progress(Progress::Warning(cause.into()));
            }
        }
        session(None).open(&links.link, peer, turn).await
    }

    async fn end(&mut self, mut run: GatewayRun, ending: Ending, link: &Link) -> Result<()> {
        let Ending { outcome, usage, .. } = ending;
        self.watch.end_run(ending.tools);
        let (target, gateway) = (&self.peer.target, self.peer.target.name.clone());
        let is_cut_off = outcome == Outcome::CutOff;
        let (error, goes_on) = match outcome {
            Outcome::Answered(text) => {
                let usage = match usage.total() {
                    0 => ending::estimate(&self.journal.unanswered(), &text),
                    _ => usage,
                };
                let calls = self.watch.take_calls();
                return self
                    .journal
                    .answer(&text, calls, usage, ending.context)
                    .await;
            }
            Outcome::CutOff => (GatewayError::CutOff { gateway }, true),
            Outcome::Failed(cause) => {
                let cause = target.quote(&self.journal.redact(&cause));
                (GatewayError::Failed { gateway, cause }, false)
            }
            Outcome::Refused(refusal) => (target.refused(&refusal), false),
            Outcome::Interrupted => {
                // Someone who stops a run in OpenClaw does not want it begun again.
                let was_stopped_there = self.began.as_ref() == Some(&run.key)
                    && link.boot == run.boot
                    && ending.was_heard;
                (GatewayError::Interrupted { gateway }, !was_stopped_there)
            }
        };
        run.is_over = true;
        if ending.was_heard {
            run.heard = self.journal.unanswered().len();
            run.needs_recap = false;
            run.follows_cut_off = is_cut_off;
        }
        self.journal.mark(&run).await?;
        if usage != Usage::default() {
            self.journal.lose(usage).await?;
        }
        self.setbacks += 1;
        match goes_on && self.setbacks < SETBACKS {
            true => Ok(()),
            false => Err(error.into()),
        }
    }
}
