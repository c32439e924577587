//! How teams and agents stand, for their cards.

use std::collections::HashMap;

use convene_flow::Driver;
use convene_protocol::{
    Agent, AgentCard, AgentId, AgentStatus, BoundMember, BoundTeam, ChatId, Handle, Machine,
    Message, MessageBody, Result, Review, Role, Team, TeamCard, Workspace,
    command::{GetMachine, GetWorkspace},
};
use convene_store::{Conversation, Page};

use crate::{Engine, keys::has_keychain, setup::Seat};

/// How far back an agent's latest words are looked for.
const RECENT: u32 = 8;

/// The agents that have a turn in flight, and whether any of theirs waits for the user.
type AtWork = HashMap<AgentId, bool>;

impl Engine {
    pub async fn workspace(&self, _: GetWorkspace) -> Result<Workspace> {
        let mut at_work = AtWork::new();
        let mut teams = Vec::new();
        for team in self.store().teams()? {
            let (mut status, mut last_active) = (None, team.created_at);
            if let Some(Conversation { chat, .. }) = self.store().conversation(&team.id)? {
                self.find_at_work(&chat, &mut at_work)?;
                status = self
                    .latest_in(&chat)?
                    .map(|driver| driver.status(self))
                    .transpose()?;
                let latest = self.store().messages(&chat, Page::Before(None), 1)?;
                last_active = latest.first().map_or(team.updated_at, |message| message.at);
            }
            teams.push(TeamCard {
                team,
                status,
                last_active,
            });
        }
        let mut agents = Vec::new();
        for agent in self.store().agents()? {
            self.find_at_work(&ChatId::personal(&agent.id), &mut at_work)?;
            agents.push(self.card(agent, None, &at_work)?);
        }
        Ok(Workspace { teams, agents })
    }

    pub async fn machine(&self, _: GetMachine) -> Result<Machine> {
        let (keychain, sandbox, node) = tokio::join!(
            has_keychain(),
            convene_workspace::sandbox(),
            convene_workspace::has_program("node")
        );
        Ok(Machine {
            keychain,
            sandbox,
            node,
            data_folder: self.0.home.display().to_string(),
        })
    }

    pub(crate) fn bound(&self, team: Team, conversation: &Conversation) -> Result<BoundTeam> {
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
        let said = self.store().said_by(id, Some(chat), RECENT)?;
        let said = said
            .iter()
            .find_map(|message| Some((message.seq, output(message)?)));
        let reviewed = match agent.map(|agent| agent.settings.role) {
            Some(Role::Reviewer) => self.store().reviewed_by(handle, chat)?,
            _ => None,
        };
        let found = reviewed.and_then(|message| Some((message.seq, findings(&message)?)));
        Ok(said.max(found).map(|(_, text)| text))
    }

    fn find_at_work(&self, chat: &ChatId, at_work: &mut AtWork) -> Result<()> {
        let Some(latest) = self.latest_in(chat)? else {
            return Ok(());
        };
        latest.observe(self, |run, driver| {
            for (agent, asking) in run
                .members_at_work()
                .filter(|(_, asking)| *asking || driver != Driver::Nobody)
            {
                *at_work.entry(agent.clone()).or_default() |= asking;
            }
        })
    }

    /// As it stands in one chat, or in all.
    fn card(&self, agent: Agent, chat: Option<&ChatId>, at_work: &AtWork) -> Result<AgentCard> {
        let latest = self.store().said_by(&agent.id, chat, 1)?.pop();
        let status = match (at_work.get(&agent.id), self.models(&agent, false), &latest) {
            (Some(true), ..) => AgentStatus::WaitingForUser,
            (Some(false), ..) => AgentStatus::Working,
            (_, Err(error), _) => AgentStatus::Failed { error },
            // An edit since then may have mended it.
            (
                ..,
                Some(Message {
                    at,
                    body: MessageBody::Failure { error, .. },
                    ..
                }),
            ) if *at >= agent.updated_at => AgentStatus::Failed {
                error: error.clone(),
            },
            _ => AgentStatus::Idle,
        };
        Ok(AgentCard {
            agent,
            status,
            last_active: latest.map(|message| message.at),
        })
    }
}

fn output(message: &Message) -> Option<String> {
    let text = match &message.body {
        MessageBody::Reply { text, .. } => text.clone(),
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
    let Some(Review::Done { findings, .. }) = &checked.evidence.review else {
        return None;
    };
    let texts: Vec<_> = findings
        .iter()
        .map(|finding| finding.text.as_str())
        .collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}
