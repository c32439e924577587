//! How teams and agents stand, for their cards.

use std::collections::HashMap;

use convene_flow::Driver;
use convene_protocol::{
    Agent, AgentCard, AgentId, AgentStatus, BoundMember, BoundTeam, ChatId, ChatOwner, Error,
    LiveState, Machine, Message, MessageBody, Outcome, Result, Role, RunId, Team, TeamCard,
    Workspace,
    command::{GetMachine, GetWorkspace},
};
use convene_store::StoredChat;

use super::setup::Seat;
use crate::{Engine, home::log_folder, keys::has_keychain};

/// How far back an agent's latest words are looked for.
const RECENT: u32 = 8;
/// The workspace has this many of the latest conversations, and this many of those that work or wait.
const RECENT_CHATS: u32 = 10;
const OPEN_CHATS: u32 = 50;
/// The agents that have a turn in flight: how the most pressing one stands, and its run.
type AtWork = HashMap<AgentId, (AgentStatus, RunId)>;

impl Engine {
    pub async fn workspace(&self, _: GetWorkspace) -> Result<Workspace> {
        let store = self.store();
        let mut at_work = AtWork::new();
        for chat in store.open_chats()? {
            // Its own card shows a log that cannot be read.
            if let Err(error) = self.find_at_work(&chat.id, &mut at_work) {
                tracing::debug!(?error, chat = %chat.id, "a run's log cannot be read");
            }
        }
        let archived = store.archived_teams()?;
        let team_card = |team: Team| {
            let id = team.id.clone();
            let current = store.current_chat(&ChatOwner::Team { id })?.map(|it| it.id);
            let last_active = current
                .as_ref()
                .map_or(Ok(None), |it| store.last_active(it))?;
            Ok(TeamCard {
                archived: archived.contains(&team.id),
                status: current.and_then(|chat| self.status_of(&chat)),
                last_active: last_active.unwrap_or(team.updated_at),
                team,
            })
        };
        let teams = store.teams()?.into_iter().map(team_card);
        let agents = store.agents()?.into_iter();
        let agents = agents.map(|agent| self.card(agent, None, &at_work));
        let projects = store.projects()?.into_iter();
        let chats = store.chats_at_hand(RECENT_CHATS, OPEN_CHATS)?.into_iter();
        let conversations = chats.map(|chat| self.card_without_usage(chat));
        Ok(Workspace {
            teams: teams.collect::<Result<_>>()?,
            agents: agents.collect::<Result<_>>()?,
            projects: projects.map(|it| self.data.project_card(it)).collect(),
            conversations: conversations.collect::<Result<_>>()?,
        })
    }

    pub async fn machine(&self, _: GetMachine) -> Result<Machine> {
        let (keychain, sandbox, node) = tokio::join!(
            has_keychain(),
            convene_workspace::sandbox(),
            convene_process::has_program("node")
        );
        Ok(Machine {
            keychain,
            sandbox,
            sandbox_problem: convene_workspace::sandbox_problem().await.map(Into::into),
            node,
            data_folder: self.data.home.display().to_string(),
            log_folder: log_folder(&self.data.home).display().to_string(),
            notices: self.notice().into_iter().cloned().collect(),
        })
    }

    pub(crate) fn bound(&self, team: Team, conversation: &StoredChat) -> Result<BoundTeam> {
        let (chat, project) = (&conversation.id, self.data.project_of(&team, conversation)?);
        let mut at_work = AtWork::new();
        self.find_at_work(chat, &mut at_work)?;
        let member = |seat: Seat| {
            let latest_output = self.latest_output(&seat, chat)?;
            let agent = seat.agent.map(|it| self.card(it, Some(chat), &at_work));
            Ok(BoundMember {
                latest_output,
                agent: agent.transpose()?,
                context: self.store().context_fill(&seat.id, chat)?,
                id: seat.id,
                handle: seat.handle,
                session: seat.session,
            })
        };
        let seats = self.seats(&team, conversation.number)?.into_iter();
        let members = seats.map(member).collect::<Result<_>>()?;
        Ok(BoundTeam {
            branch: convene_workspace::branch_of(&self.data.home, project.folder.as_ref()),
            project,
            chat: chat.clone(),
            members,
            team,
        })
    }

    /// A reviewer's findings are stored with the report that they are about.
    fn latest_output(&self, seat: &Seat, chat: &ChatId) -> Result<Option<String>> {
        let said = self.store().said_by(&seat.id, Some(chat), RECENT)?;
        let said = said.iter().find_map(|it| Some((it.seq, output(it)?)));
        let reviewed = match seat.agent.as_ref().map(|agent| agent.settings.role) {
            Some(Role::Reviewer) => self.store().reviewed_by(&seat.handle, chat)?,
            _ => None,
        };
        let found = reviewed.and_then(|message| Some((message.seq, findings(&message)?)));
        Ok(said.max(found).map(|(_, text)| text))
    }

    fn find_at_work(&self, chat: &ChatId, at_work: &mut AtWork) -> Result<()> {
        let Some(latest) = self.runs.latest_in(chat)? else {
            return Ok(());
        };
        latest.observe(|run, driver| {
            for agent in run.members_inquiring() {
                let status = AgentStatus::WaitingForUser;
                at_work.insert(agent.clone(), (status, latest.id.clone()));
            }
            for (agent, turn, asking) in run.members_at_work() {
                let status = match self.runs.shared.live.state_of(turn) {
                    _ if asking => AgentStatus::WaitingForUser,
                    _ if driver == Driver::Nobody => continue,
                    Some(LiveState::Queued) => AgentStatus::Queued,
                    Some(LiveState::Retrying { error, at }) => AgentStatus::Retrying { error, at },
                    Some(LiveState::Silent { since }) => AgentStatus::Silent { since },
                    // It has met a limit, and waits for the run to pause.
                    None if driver == Driver::Here => continue,
                    Some(LiveState::Working) | None => AgentStatus::Working,
                };
                let known = at_work.get(agent);
                if known.is_none_or(|it| urgency(&it.0) < urgency(&status)) {
                    at_work.insert(agent.clone(), (status, latest.id.clone()));
                }
            }
        })
    }

    /// Whether nothing suggests that the failure in this message has been mended since.
    fn still_fails(&self, agent: &Agent, error: &Error, said: &Message) -> Result<bool> {
        let mut edited_at = agent.updated_at;
        for model in &agent.settings.models {
            edited_at = edited_at.max(self.store().provider_saved_at(&model.provider)?);
        }
        // The provider has answered the others since.
        let has_passed = || {
            let status = self.runs.driver(&said.run).and_then(|it| it.status());
            status.is_ok_and(|it| it.outcome == Some(Outcome::Done))
        };
        Ok(said.at >= edited_at && !(error.is_providers() && has_passed()))
    }

    /// An agent's card, as it stands in one chat, or in all.
    fn card(&self, agent: Agent, chat: Option<&ChatId>, at_work: &AtWork) -> Result<AgentCard> {
        let latest = self.store().said_by(&agent.id, chat, 1)?.pop();
        let (status, run) = if let Some((status, run)) = at_work.get(&agent.id).cloned() {
            (status, Some(run))
        } else if let Err(error) = self.runners.check_runner(&agent, false) {
            (AgentStatus::Failed { error }, None)
        } else if let Some(said) = &latest
            && let Some(error) = failure(&said.body)
            && self.still_fails(&agent, &error, said)?
        {
            (AgentStatus::Failed { error }, Some(said.run.clone()))
        } else {
            (AgentStatus::Idle, None)
        };
        Ok(AgentCard {
            agent,
            status,
            run,
            last_active: latest.map(|message| message.at),
        })
    }
}

fn failure(body: &MessageBody) -> Option<Error> {
    match body {
        MessageBody::Failure { error, .. } => Some(error.clone()),
        MessageBody::View { error, .. } => error.clone(),
        _ => None,
    }
}

fn urgency(status: &AgentStatus) -> u8 {
    match status {
        AgentStatus::Idle => 0,
        AgentStatus::Queued => 1,
        AgentStatus::Working => 2,
        AgentStatus::Retrying { .. } => 3,
        AgentStatus::WaitingForUser => 4,
        AgentStatus::Silent { .. } | AgentStatus::Failed { .. } => 5,
    }
}

pub(super) fn output(message: &Message) -> Option<String> {
    let text = match &message.body {
        MessageBody::Reply { text, .. }
        | MessageBody::View { text, .. }
        | MessageBody::Aside { text, .. } => text.clone(),
        MessageBody::Findings { findings, .. } => {
            Vec::from_iter(findings.iter().map(|it| it.text.as_str())).join("\n")
        }
        MessageBody::Proposal { proposal, .. } => proposal.steps.join("\n"),
        MessageBody::Report { checked, .. } => checked.report.result.join("\n"),
        _ => return None,
    };
    Some(text).filter(|text| !text.is_empty())
}

fn findings(message: &Message) -> Option<String> {
    let MessageBody::Report { checked, .. } = &message.body else {
        return None;
    };
    let texts = Vec::from_iter(checked.evidence.findings().map(|it| it.text.as_str()));
    (!texts.is_empty()).then(|| texts.join("\n"))
}
