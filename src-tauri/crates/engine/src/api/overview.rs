//! How teams and agents stand, for their cards.

use std::collections::HashMap;

use convene_flow::{Driver, Run};
use convene_protocol::{
    Agent, AgentCard, AgentId, AgentStatus, BoundMember, BoundTeam, ChatId, ConversationCard,
    Error, Handle, LiveState, Machine, Message, MessageBody, Need, Outcome, Phase, Result,
    ResultState, Role, RunId, RunStatus, Team, TeamCard, Workspace,
    command::{GetMachine, GetWorkspace, TeamConversations},
};
use convene_store::{Page, TeamChat};

use super::setup::Seat;
use crate::{Engine, home::log_folder, keys::has_keychain};

/// How far back an agent's latest words are looked for.
const RECENT: u32 = 8;
const TITLE_CHARS: usize = 200;

/// The agents that have a turn in flight: how the most pressing one stands, and its run.
type AtWork = HashMap<AgentId, (AgentStatus, RunId)>;

impl Engine {
    pub async fn workspace(&self, _: GetWorkspace) -> Result<Workspace> {
        let mut at_work = AtWork::new();
        let (mut teams, archived) = (Vec::new(), self.data.store.archived_teams()?);
        for team in self.data.store.teams()? {
            let (mut status, mut last_active) = (None, team.created_at);
            if let Some(TeamChat { chat, .. }) = self.data.store.conversation(&team.id)? {
                let found = self.find_at_work(&chat, &mut at_work);
                let read = found.and_then(|()| self.standing_of(&chat));
                status = read.unwrap_or_else(unreadable).map(|it| it.0);
                let latest = self.data.store.messages(&chat, Page::Before(None), 1)?;
                last_active = latest.first().map_or(team.updated_at, |message| message.at);
            }
            teams.push(TeamCard {
                archived: archived.contains(&team.id),
                team,
                status,
                last_active,
            });
        }
        let mut agents = Vec::new();
        for agent in self.data.store.agents()? {
            let found = self.find_at_work(&ChatId::personal(&agent.id), &mut at_work);
            let mut card = self.card(agent, None, &at_work)?;
            if let Err(error) = found {
                card.status = AgentStatus::Failed { error };
            }
            agents.push(card);
        }
        Ok(Workspace { teams, agents })
    }

    pub async fn team_conversations(
        &self,
        TeamConversations { id }: TeamConversations,
    ) -> Result<Vec<ConversationCard>> {
        let current = self.data.conversation(&self.data.team(&id)?.id)?.chat;
        let mut cards = Vec::new();
        for TeamChat { chat, .. } in self.data.store.conversations(&id)? {
            let (status, result) = self.standing_of(&chat).unwrap_or_else(unreadable).unzip();
            if status.is_none() && chat != current {
                continue;
            }
            let end = |page| Ok::<_, Error>(self.data.store.messages(&chat, page, 1)?.pop());
            cards.push(ConversationCard {
                title: title(end(Page::After(0))?),
                last_active: end(Page::Before(None))?.map(|message| message.at),
                status,
                result: result.unwrap_or(ResultState::None),
                chat,
            });
        }
        Ok(cards)
    }

    /// How the chat's latest run stands, if it has one.
    fn standing_of(&self, chat: &ChatId) -> Result<Option<(RunStatus, ResultState)>> {
        let read = |run: &Run, _, status| (status, run.result_state());
        let latest = self.runs.latest_in(chat)?;
        latest.map(|it| it.standing(read)).transpose()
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

    pub(crate) fn bound(&self, team: Team, conversation: &TeamChat) -> Result<BoundTeam> {
        let chat = &conversation.chat;
        let mut at_work = AtWork::new();
        self.find_at_work(chat, &mut at_work)?;
        let member = |Seat {
                          id,
                          handle,
                          agent,
                          session,
                      }| {
            Ok(BoundMember {
                latest_output: self.latest_output(&id, &handle, agent.as_ref(), chat)?,
                agent: agent
                    .map(|agent| self.card(agent, Some(chat), &at_work))
                    .transpose()?,
                context: self.data.store.context_fill(&id, chat)?,
                id,
                handle,
                session,
            })
        };
        let members = self
            .seats(&team, conversation)?
            .into_iter()
            .map(member)
            .collect::<Result<_>>()?;
        Ok(BoundTeam {
            folder: self.folder(&team, conversation)?,
            chat: chat.clone(),
            members,
            team,
        })
    }

    /// A reviewer's findings are stored with the report that they are about.
    fn latest_output(
        &self,
        id: &AgentId,
        handle: &Handle,
        agent: Option<&Agent>,
        chat: &ChatId,
    ) -> Result<Option<String>> {
        let said = self.data.store.said_by(id, Some(chat), RECENT)?;
        let said = said
            .iter()
            .find_map(|message| Some((message.seq, output(message)?)));
        let reviewed = match agent.map(|agent| agent.settings.role) {
            Some(Role::Reviewer) => self.data.store.reviewed_by(handle, chat)?,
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
                at_work.insert(
                    agent.clone(),
                    (AgentStatus::WaitingForUser, latest.id.clone()),
                );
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
                if at_work
                    .get(agent)
                    .is_none_or(|(known, _)| urgency(known) < urgency(&status))
                {
                    at_work.insert(agent.clone(), (status, latest.id.clone()));
                }
            }
        })
    }

    /// As it stands in one chat, or in all.
    fn card(&self, agent: Agent, chat: Option<&ChatId>, at_work: &AtWork) -> Result<AgentCard> {
        let latest = self.data.store.said_by(&agent.id, chat, 1)?.pop();
        let failed = match &latest {
            // An edit since then may have mended it.
            Some(Message {
                at,
                run,
                body:
                    MessageBody::Failure { error, .. }
                    | MessageBody::View {
                        error: Some(error), ..
                    },
                ..
            }) if *at >= agent.updated_at => Some((error.clone(), run.clone())),
            _ => None,
        };
        let (status, run) = match (
            at_work.get(&agent.id).cloned(),
            self.runners.check_runner(&agent, false),
            failed,
        ) {
            (Some((status, run)), ..) => (status, Some(run)),
            (_, Err(error), _) => (AgentStatus::Failed { error }, None),
            (.., Some((error, run))) => (AgentStatus::Failed { error }, Some(run)),
            _ => (AgentStatus::Idle, None),
        };
        Ok(AgentCard {
            agent,
            status,
            run,
            last_active: latest.map(|message| message.at),
        })
    }
}

/// What the card of a run shows when its log cannot be read. The other cards do not suffer.
fn unreadable(error: Error) -> Option<(RunStatus, ResultState)> {
    let status = RunStatus {
        phase: Phase::Discuss,
        outcome: Some(Outcome::Incomplete),
        need: Some(Need::Retry { error }),
        goal: String::new(),
        tasks_succeeded: 0,
        tasks_total: 0,
        verdict: None,
    };
    Some((status, ResultState::None))
}

/// Of what began with this message.
pub(super) fn title(first: Option<Message>) -> String {
    match first.map(|message| message.body) {
        Some(MessageBody::User { text, .. }) => text.chars().take(TITLE_CHARS).collect(),
        _ => String::new(),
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
    let texts: Vec<_> = (checked.evidence.findings())
        .map(|finding| finding.text.as_str())
        .collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}
