//! What a run begins with: its members, their sessions and its folder.

use std::path::Path;

use convene_flow::{Conversation, Member, Reserve, Setup, role};
use convene_protocol::{
    Agent, AgentId, AppError, ChatId, ChatOwner, Error, FolderError, Handle, ModelRef, Provider,
    ProviderKind, ProviderSettings, Result, Role, Sandbox, SessionKey, Speaker, Team, TeamOrigin,
    TeamSettings, Ways,
    command::{ChatBlindAgents, ChatWays},
};
use convene_store::StoredChat;

use crate::{Engine, new_id};

/// Each costs a line in every one of the controller's steering briefs.
const MAX_RESERVES: usize = 20;

/// A member's place in a team, which outlasts its agent.
pub(crate) struct Seat {
    pub id: AgentId,
    pub handle: Handle,
    pub agent: Option<Agent>,
    pub session: SessionKey,
}

impl Engine {
    /// The members' seats in the team's conversation of this `number`.
    pub(crate) fn seats(&self, team: &Team, number: u32) -> Result<Vec<Seat>> {
        let mut seats: Vec<Seat> = Vec::new();
        for id in &team.member_ids {
            let agent = self.store().agent(id)?;
            let wanted = match &agent {
                Some(agent) => agent.handle.clone(),
                None => self.once_called(id)?.0,
            };
            // Agents of different team files can have one handle.
            let handle = free_handle(wanted.as_str(), |handle| {
                seats.iter().any(|seat| seat.handle == *handle)
            });
            let mut session = format!("agent:{id}:team:{}", team.id);
            if number > 1 {
                session += &format!(":conversation:{number}");
            }
            seats.push(Seat {
                id: id.clone(),
                handle,
                agent,
                session: session.into(),
            });
        }
        Ok(seats)
    }

    /// Refuses what is sure to fail, while the user still has their message to send again.
    pub(crate) fn setup_in(&self, chat: &StoredChat) -> Result<Setup> {
        match &chat.owner {
            ChatOwner::Team { id } => self.team_setup(&self.data.team(id)?, chat),
            ChatOwner::Agent { id } => self.personal_setup(self.data.agent(id)?, &chat.id),
        }
    }

    fn team_setup(&self, team: &Team, chat: &StoredChat) -> Result<Setup> {
        let project = self.data.project_of(team, chat)?;
        let folder = project.folder.clone();
        if !Path::new(&folder).is_dir() {
            return Err(FolderError::Missing { path: folder }.into());
        }
        let (mut members, mut controller) = (Vec::new(), None);
        for seat in self.seats(team, chat.number)? {
            let Some(agent) = seat.agent else {
                let (_, agent) = self.once_called(&seat.id)?;
                return Err(AppError::MemberGone { agent }.into());
            };
            let is_controller = seat.id == team.controller_id;
            // The others go on without a member that fails, but not without the controller.
            if let Err(error) = self.runners.check_runner(&agent, team.settings.local_only)
                && (is_controller || is_not_local(&error))
            {
                return Err(error);
            }
            if is_controller {
                controller = Some(seat.handle.clone());
            }
            members.push(self.member(agent, seat.handle, seat.session)?);
        }
        Ok(Setup {
            id: new_id(),
            chat: chat.id.clone(),
            team: Some(team.id.clone()),
            controller: controller.ok_or(AppError::ControllerNotMember)?,
            reserves: self.reserves(team, &members)?,
            members,
            excused: self.data.excused(folder.as_ref())?.into_iter().collect(),
            branch: convene_workspace::branch_of(&self.data.home, folder.as_ref()),
            notes: self.store().notes(&folder)?,
            settings: team.settings_on(&project),
        })
    }

    fn personal_setup(&self, agent: Agent, chat: &ChatId) -> Result<Setup> {
        self.runners.check_runner(&agent, false)?;
        let controller = agent.handle.clone();
        Ok(Setup {
            id: new_id(),
            chat: chat.clone(),
            team: None,
            members: vec![self.member(agent, controller.clone(), chat.as_str().into())?],
            controller,
            settings: TeamSettings::default(),
            reserves: Vec::new(),
            excused: Default::default(),
            branch: None,
            notes: Vec::new(),
        })
    }

    /// Asks the providers what the models of a conversation's agents can do.
    pub(super) async fn learn_about_models(&self, owner: &ChatOwner) -> Result<()> {
        let (agents, local_only) = match owner {
            ChatOwner::Agent { id } => (vec![id.clone()], false),
            ChatOwner::Team { id } => self
                .data
                .team(id)
                .map(|team| (team.member_ids, team.settings.local_only))?,
        };
        self.runners.learn_about_models(agents, local_only).await;
        Ok(())
    }

    pub async fn chat_blind_agents(&self, request: ChatBlindAgents) -> Result<Vec<AgentId>> {
        let chat = self.data.chat(&request.chat)?;
        self.learn_about_models(&chat.owner).await?;
        Ok(self.setup_in(&chat)?.blind_members())
    }

    pub async fn chat_ways(&self, ChatWays { chat }: ChatWays) -> Result<Option<Ways>> {
        let conversation = match self.runs.latest_in(&chat)? {
            Some(driver) => {
                driver.read(|run| (!run.takes_messages()).then(|| run.conversation()))?
            }
            None => Some(Conversation::default()),
        };
        // Sending says why a team cannot work.
        let setup = self.setup_in(&self.data.chat(&chat)?).ok();
        Ok(setup.and_then(|setup| conversation?.ways(&setup)))
    }

    /// The user's own agents that could join. A team file says itself who its members are.
    fn reserves(&self, team: &Team, members: &[Member]) -> Result<Vec<Reserve>> {
        let mut reserves: Vec<Reserve> = Vec::new();
        if team.origin != TeamOrigin::Window {
            return Ok(reserves);
        }
        let (mut others, agents) = (self.store().teams()?, self.store().agents()?);
        others.retain(|other| other.origin != TeamOrigin::Window);
        let taken = Vec::from_iter(others.iter().chain([team]).flat_map(|it| &it.member_ids));
        let local_only = team.settings.local_only;
        let could_join = |it: &Agent| {
            !taken.contains(&&it.id) && self.runners.check_runner(it, local_only).is_ok()
        };
        for agent in agents.into_iter().filter(could_join).take(MAX_RESERVES) {
            let handle = free_handle(agent.handle.as_str(), |handle| {
                members.iter().any(|it| it.handle == *handle)
                    || reserves.iter().any(|it| it.speaker.handle == *handle)
            });
            let speaker = Speaker {
                id: agent.id,
                handle,
                name: agent.settings.name,
                scripted: false,
            };
            let role = agent.settings.role;
            reserves.push(Reserve { speaker, role });
        }
        Ok(reserves)
    }

    fn member(&self, agent: Agent, handle: Handle, session: SessionKey) -> Result<Member> {
        let (settings, outside) = (&agent.settings, agent.settings.runner.is_outside());
        let model = settings.models.first().filter(|_| !outside);
        let provider = model.map(|model| self.store().provider(&model.provider));
        let first = provider.transpose()?.flatten().zip(model);
        let sees_images = |(provider, model): &(Provider, &ModelRef)| {
            let known = || self.runners.built_in.sees_images(provider, &model.model);
            let ProviderSettings { kind, base_url, .. } = &provider.settings;
            settings.tuning.sees_images.or_else(known).unwrap_or(
                settings.role == Role::Interpreter
                    || matches!(kind, ProviderKind::Anthropic | ProviderKind::Gemini)
                    || base_url.starts_with("https://api.openai.com/"),
            )
        };
        Ok(Member {
            scripted: matches!(&first, Some((it, _)) if it.settings.kind == ProviderKind::Sample),
            sees_images: first.as_ref().is_some_and(sees_images),
            has_stronger: settings.tuning.stronger.is_some(),
            outside,
            unconfined: settings.runner.is_unconfined(Sandbox::Bubblewrap),
            system: role::system_prompt(&agent.settings),
            id: agent.id,
            handle,
            name: agent.settings.name,
            role: agent.settings.role,
            custom_role: agent.settings.custom_role,
            permissions: agent.settings.permissions,
            session,
        })
    }

    /// The handle and the name of an agent that is gone.
    fn once_called(&self, id: &AgentId) -> Result<(Handle, String)> {
        let called = self.store().deleted_agent(id)?;
        Ok(called.unwrap_or_else(|| (id.as_str().into(), id.to_string())))
    }
}

/// `wanted`, with a number after it if that is taken.
pub(crate) fn free_handle(wanted: &str, taken: impl Fn(&Handle) -> bool) -> Handle {
    let numbered = (2..).map(|number| format!("{wanted}-{number}").into());
    let mut handles = [wanted.into()].into_iter().chain(numbered);
    handles.find(|handle| !taken(handle)).unwrap_or_default()
}

fn is_not_local(error: &Error) -> bool {
    use AppError::{NotLocal, OutsideNotLocal};
    matches!(error, Error::App(NotLocal { .. } | OutsideNotLocal { .. }))
}
