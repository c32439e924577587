//! Opens a turn's session: the one that is open already, the stored one, or a new one.

use std::sync::Arc;

use agent_client_protocol::v1::schema::{
    CloseSessionRequest, LoadSessionRequest, Meta, NewSessionRequest, ResumeSessionRequest,
    SessionId, SystemPrompt,
};
use convene_agent::{Host, Progress, Turn};
use convene_protocol::{AcpAgent, AcpError, Result};
use convene_tools::TEAM_TOOLS;
use futures::future::try_join_all;
use serde::Deserialize;

use crate::{
    claude, codex, fingerprint,
    options::Options,
    pool::ProcessLease,
    preset::Kind,
    process::Process,
    random,
    server::{Route, Server},
    session::{AcpSession, Mark},
};

pub struct Opener<'a> {
    pub server: &'a Server,
    pub lease: &'a ProcessLease,
    pub process: &'a Process,
    pub agent: &'a AcpAgent,
    pub turn: &'a Turn,
    pub host: &'a dyn Host,
}

impl Opener<'_> {
    /// Brings the mark up to date. `redact` is for the program's own words.
    pub async fn open(
        &self,
        mark: &mut Mark,
        redact: impl Fn(&str) -> String,
    ) -> Result<Arc<AcpSession>> {
        let info = self.process.greeting.agent_info.as_ref();
        let program = info.map_or(&self.process.name, |info| &info.name);
        let folder = &self.lease.folder;
        // OpenCode agrees to resume a session in another folder, and then works on in the old one.
        let goes_on = mark.role.is_some() && mark.program == *program && mark.folder == *folder;
        let (agent, turn) = (self.agent, self.turn);
        // A process that works in a folder does not follow when it is made anew at the same path.
        let made = folder.metadata().and_then(|it| it.created()).ok();
        let settings = (
            &agent.model,
            &agent.mode,
            &turn.system,
            turn.permissions,
            made,
        );
        let settings = fingerprint(&format!("{settings:?}"));
        let fits =
            |it: &Arc<AcpSession>| goes_on && it.opening == mark.opening && it.settings == settings;
        let (mut open, stale): (Vec<_>, _) = self.lease.take_sessions().into_iter().partition(fits);
        try_join_all(stale.iter().map(|session| self.close(&session.id))).await?;
        if let Some(open) = open.pop() {
            self.lease.keep_session(open.clone());
            return Ok(open);
        }

        let route = self.route(goes_on).await?;
        let mut resumed = None;
        if goes_on {
            match self.resume(mark.session.clone().into(), &route).await {
                Err(AcpError::Failed { program, cause }) => self.warn(AcpError::SessionLost {
                    program,
                    cause: redact(&cause),
                }),
                other => resumed = other?,
            }
        }
        let (id, options) = match resumed {
            Some(resumed) => resumed,
            None => {
                let (id, options) = self.begin(&route).await?;
                *mark = Mark {
                    program: program.clone(),
                    session: id.to_string(),
                    folder: folder.clone(),
                    turn: mark.turn.clone(),
                    settled: mark.settled,
                    ..Mark::default()
                };
                (id, options)
            }
        };
        (options.choose(self.process, &id, agent, &turn.permissions)).await?;
        mark.opening = random();
        let session = Arc::new(AcpSession {
            id,
            folder: folder.clone(),
            route,
            opening: mark.opening.clone(),
            settings,
        });
        self.lease.keep_session(session.clone());
        Ok(session)
    }

    /// Otherwise the role has to be part of a prompt.
    pub fn gives_role(&self) -> bool {
        // A mode that the user has chosen is an agent of theirs, whose prompt we leave alone.
        self.system_prompt().is_some()
            || (self.process.is(Kind::OpenCode) && self.agent.mode.is_none())
    }

    fn system_prompt(&self) -> Option<SystemPrompt> {
        let capabilities = &self.process.greeting.agent_capabilities;
        let taken = capabilities.session_capabilities.system_prompt.as_ref();
        taken.map(|_| SystemPrompt::new(vec![self.turn.system.clone().into()]))
    }

    fn meta(&self) -> Option<Meta> {
        self.process.is(Kind::ClaudeCode).then(claude::session_meta)
    }

    /// A session without tools gets a route too, in place of the one that its folder had before.
    async fn route(&self, goes_on: bool) -> Result<Option<Arc<Route>>> {
        let offered = TEAM_TOOLS.into_iter();
        let offered = Vec::from_iter(offered.filter(|tool| tool.is_offered(self.turn)));
        if self
            .process
            .greeting
            .agent_capabilities
            .mcp_capabilities
            .http
        {
            return self
                .server
                .route(offered, self.process.kind())
                .await
                .map(Some);
        }
        if !goes_on && !offered.is_empty() {
            let program = self.process.name.clone();
            self.warn(AcpError::NoTeamTools { program });
        }
        Ok(None)
    }

    async fn begin(&self, route: &Option<Arc<Route>>) -> Result<(SessionId, Options), AcpError> {
        let request = NewSessionRequest::new(&self.lease.folder)
            .mcp_servers(route.iter().map(|route| route.address()).collect())
            .system_prompt(self.system_prompt())
            .meta(self.meta());
        let new = self.process.open(request).await?;
        let id = SessionId::deserialize(&new["sessionId"]);
        let id = id.map_err(|error| self.process.failed(format!("sessionId: {error}")))?;
        if self.process.is(Kind::Codex) {
            match self
                .process
                .request(codex::set_title(&id, &self.turn.agent))
                .await
            {
                Err(AcpError::Failed { cause, .. }) => tracing::warn!(cause, "it stays untitled"),
                other => drop(other?),
            }
        }
        // Only a session that it has loaded has our tools: see `gemini`.
        if self.process.is(Kind::Gemini) {
            match self.resume(id.clone(), route).await {
                Ok(Some(loaded)) => return Ok(loaded),
                Err(AcpError::Failed { cause, .. }) => tracing::warn!(cause, "it stays untrusted"),
                other => drop(other?),
            }
        }
        Ok((id, Options::read(&new)))
    }

    /// `None` if the program keeps no sessions.
    async fn resume(
        &self,
        id: SessionId,
        route: &Option<Arc<Route>>,
    ) -> Result<Option<(SessionId, Options)>, AcpError> {
        let capabilities = &self.process.greeting.agent_capabilities;
        let servers = route.iter().map(|route| route.address()).collect();
        let opened = if capabilities.session_capabilities.resume.is_some() {
            let request = ResumeSessionRequest::new(id.clone(), &self.lease.folder)
                .mcp_servers(servers)
                .system_prompt(self.system_prompt())
                .meta(self.meta());
            self.process.open(request).await?
        } else if capabilities.load_session {
            // It replays the session first, while nobody listens.
            let request = LoadSessionRequest::new(id.clone(), &self.lease.folder)
                .mcp_servers(servers)
                .system_prompt(self.system_prompt())
                .meta(self.meta());
            self.process.open(request).await?
        } else {
            return Ok(None);
        };
        Ok(Some((id, Options::read(&opened))))
    }

    async fn close(&self, id: &SessionId) -> Result<(), AcpError> {
        let capabilities = &self.process.greeting.agent_capabilities;
        if capabilities.session_capabilities.close.is_none() {
            return Ok(());
        }
        match self
            .process
            .request(CloseSessionRequest::new(id.clone()))
            .await
        {
            Err(AcpError::Failed { cause, .. }) => tracing::warn!(cause, "a session stays open"),
            other => drop(other?),
        }
        Ok(())
    }

    fn warn(&self, warning: AcpError) {
        self.host.progress(Progress::Warning(warning.into()));
    }
}
