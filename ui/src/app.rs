//! What all pages share, and what outlives a page.

mod reading;

use std::collections::HashMap;

use convene_protocol::{
    AcpAgent, Agent, AgentCard, AgentId, AgentSettings, ChatId, ChatOwner, CodingAgent,
    ConversationCard, CustomRole, Error, Gateway, Machine, ModelRef, NeedCard, Preferences,
    ProjectCard, Provider, Result, Role, RoleDefaults, RunStatus, RunnerSettings, ServerCard, Team,
    TeamCard, TeamId, TeamOrigin, Timestamp, Workspace,
    command::{AgentNewChat, Command, PreferencesSave, TeamNewConversation},
};
use leptos::{prelude::*, task::spawn_local};

use self::reading::Reads;
use crate::{bridge::call, format, words::named};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Page {
    Workspace,
    Needs,
    Search,
    Settings,
    Conversations,
    Chat(ChatId),
    /// By its folder.
    Project(String),
    /// The evaluations on the project in this folder.
    Evals(String),
    NewTeam,
    /// Leads on to the team's current conversation.
    Team(TeamId),
    TeamSettings(TeamId),
    /// Read-only, and at the message with this `seq`.
    Run {
        run: convene_protocol::RunId,
        at: Option<u64>,
    },
    NewAgent,
    ImportAgents,
    /// Leads on to the agent's current personal chat.
    Agent(AgentId),
}

pub fn project_name(project: &ProjectCard) -> String {
    match project.is_scratch {
        true => t!("projects.scratch", name = project.name),
        false => project.name.clone(),
    }
}

pub fn role_name(agent: &AgentSettings) -> String {
    (agent.custom_role.clone()).unwrap_or_else(|| named("agents.role_", agent.role))
}

pub fn is_sample(team: &Team) -> bool {
    matches!(team.origin, TeamOrigin::Sample { .. })
}

#[derive(Clone, Copy)]
pub struct App {
    pub page: RwSignal<Page>,
    pub preferences: RwSignal<Preferences>,
    /// `None` until it has been read, by when the roles and the three lists below have been too.
    pub workspace: RwSignal<Option<Workspace>>,
    pub providers: RwSignal<Vec<Provider>>,
    pub gateways: RwSignal<Vec<Gateway>>,
    pub servers: RwSignal<Vec<ServerCard>>,
    pub coding_agents: RwSignal<Vec<CodingAgent>>,
    pub machine: RwSignal<Option<Machine>>,
    /// `None` until they have been read.
    pub needs: RwSignal<Option<Vec<NeedCard>>>,
    pub needs_error: RwSignal<Option<Error>>,
    /// What the search page looks for, which is still there on the way back from a hit.
    pub query: RwSignal<String>,
    /// Whether the command palette is open.
    pub palette: RwSignal<bool>,
    /// Whether the list of shortcuts is open.
    pub shortcuts: RwSignal<bool>,
    /// For relative times. It stands still while neither the user nor an agent does anything.
    pub now: RwSignal<Timestamp>,
    /// A failure that belongs to no form or card.
    pub problem: RwSignal<Option<Error>>,
    /// Whether the user left each named fold open.
    pub folds: StoredValue<HashMap<String, bool>>,
    /// The conversation whose page is open.
    pub open_chat: RwSignal<Option<ConversationCard>>,
    /// Whether a personal chat has its agent's settings beside it.
    pub agent_settings: RwSignal<bool>,
    /// Whether the page has a form with changes that are not saved.
    pub unsaved: RwSignal<bool>,
    /// Where the user wants to go from such a page.
    pub leaving_for: RwSignal<Option<Page>>,
    pub custom_roles: RwSignal<Vec<CustomRole>>,
    roles: StoredValue<Vec<RoleDefaults>>,
    reads: StoredValue<Reads>,
}

impl App {
    pub fn provide() -> Self {
        let app = Self {
            page: RwSignal::new(Page::Workspace),
            preferences: RwSignal::default(),
            workspace: RwSignal::default(),
            providers: RwSignal::default(),
            gateways: RwSignal::default(),
            servers: RwSignal::default(),
            coding_agents: RwSignal::default(),
            machine: RwSignal::default(),
            needs: RwSignal::default(),
            needs_error: RwSignal::default(),
            query: RwSignal::default(),
            palette: RwSignal::default(),
            shortcuts: RwSignal::default(),
            now: RwSignal::new(format::now()),
            problem: RwSignal::default(),
            folds: StoredValue::default(),
            open_chat: RwSignal::default(),
            agent_settings: RwSignal::default(),
            unsaved: RwSignal::default(),
            leaving_for: RwSignal::default(),
            custom_roles: RwSignal::default(),
            roles: StoredValue::default(),
            reads: StoredValue::default(),
        };
        provide_context(app);
        app
    }

    pub fn get() -> Self {
        expect_context()
    }

    /// Runs a command that changes what is held here, and returns once the change shows. A form
    /// that is opened next then never starts from the old settings.
    pub async fn change<C: Command>(self, request: C) -> Result<C::Reply> {
        let reply = call(request).await?;
        // The change has been made, so its own form must not report a failure.
        if let Err(error) = self.read().await {
            self.problem.set(Some(error));
        }
        Ok(reply)
    }

    pub fn in_background(self, work: impl Future<Output = Result<()>> + 'static) {
        spawn_local(async move {
            if let Err(error) = work.await {
                self.problem.set(Some(error));
            }
        });
    }

    /// Asks first, if that would drop what the user has filled in.
    pub fn go(self, page: Page) {
        match self.unsaved.get_untracked() && *self.page.read_untracked() != page {
            true => self.leaving_for.set(Some(page)),
            false => self.page.set(page),
        }
    }

    /// Goes there, and drops what the user has filled in.
    pub fn leave_for(self, page: Page) {
        self.unsaved.set(false);
        self.go(page);
    }

    /// Opens a conversation in which nothing has been said. A team's is on its usual project unless one is named.
    pub fn start_chat(self, owner: ChatOwner, folder: Option<String>) {
        self.in_background(async move {
            let chat = match owner {
                ChatOwner::Team { id } => {
                    self.change(TeamNewConversation { id, folder }).await?.chat
                }
                ChatOwner::Agent { id } => self.change(AgentNewChat { id }).await?,
            };
            self.go(Page::Chat(chat));
            Ok(())
        });
    }

    /// The team that a new conversation is most likely meant for.
    pub fn usual_team(self) -> Option<TeamId> {
        let Preferences {
            default_team,
            active_team,
            ..
        } = self.preferences.get();
        let mut teams = self.teams();
        teams.retain(|card| !card.archived);
        let rank = |TeamCard { team, .. }: &TeamCard| {
            let id = Some(&team.id);
            (
                id != default_team.as_ref(),
                is_sample(team),
                id != active_team.as_ref(),
            )
        };
        teams.into_iter().min_by_key(rank).map(|card| card.team.id)
    }

    pub fn projects(self) -> Vec<ProjectCard> {
        self.workspace
            .with(|all| all.as_ref().map(|all| all.projects.clone()))
            .unwrap_or_default()
    }

    pub fn project_name(self, folder: &str) -> Option<String> {
        let workspace = self.workspace.read();
        let mut projects = workspace.as_ref()?.projects.iter();
        projects.find(|it| it.folder == folder).map(project_name)
    }

    /// Those of a team's conversations that are at work or wait for the user.
    pub fn under_way(self, team: &TeamId) -> Vec<RunStatus> {
        let workspace = self.workspace.read();
        let all = workspace.iter().flat_map(|all| &all.conversations);
        let own = all.filter(|card| matches!(&card.owner, ChatOwner::Team { id } if id == team));
        let statuses = own.filter_map(|card| card.status.clone());
        statuses
            .filter(|it| it.outcome.is_none() || it.need.is_some() || it.unapplied)
            .collect()
    }

    pub fn prefer(self, change: impl FnOnce(&mut Preferences)) {
        let mut preferences = self.preferences.get_untracked();
        change(&mut preferences);
        if preferences != self.preferences.get_untracked() {
            self.preferences.set(preferences.clone());
            self.in_background(call(PreferencesSave { preferences }));
        }
    }

    pub fn is_active(self, team: &TeamId) -> bool {
        self.preferences.read().active_team.as_ref() == Some(team)
    }

    pub fn teams(self) -> Vec<TeamCard> {
        self.workspace
            .with(|all| all.as_ref().map(|all| all.teams.clone()))
            .unwrap_or_default()
    }

    pub fn agents(self) -> Vec<AgentCard> {
        self.workspace
            .with(|all| all.as_ref().map(|all| all.agents.clone()))
            .unwrap_or_default()
    }

    /// Whether the sample's script speaks for it, so that it can do no other work.
    pub fn is_scripted(self, agent: &Agent) -> bool {
        let providers = self.providers.read();
        let is_connected = |model: &ModelRef| providers.iter().any(|one| one.id == model.provider);
        let seats_it =
            |card: &TeamCard| is_sample(&card.team) && card.team.member_ids.contains(&agent.id);
        let workspace = self.workspace.read();
        !agent.settings.runner.is_outside()
            && !agent.settings.models.iter().any(is_connected)
            && workspace.iter().flat_map(|all| &all.teams).any(seats_it)
    }

    /// Its role, what runs it, and the model that it calls first.
    pub fn describe(self, agent: &Agent) -> String {
        let settings = &agent.settings;
        let detail = match (&settings.runner, settings.models.first()) {
            (RunnerSettings::Acp(program), _) => program.model.clone(),
            (RunnerSettings::Openclaw(seat), _) => Some(seat.agent.clone()),
            _ if self.is_scripted(agent) => Some(t!("chat.scripted")),
            (RunnerSettings::BuiltIn, Some(first)) => Some(first.model.clone()),
            (RunnerSettings::BuiltIn, None) => Some(t!("agents.no_model")),
        };
        format::caption([
            Some(role_name(settings)),
            self.runner_name(&settings.runner),
            detail,
        ])
    }

    /// The well-known coding agent whose command this is.
    pub fn preset(self, agent: &AcpAgent) -> Option<CodingAgent> {
        let presets = self.coding_agents.read();
        let mut presets = presets.iter();
        presets
            .find(|preset| preset.agent.command == agent.command)
            .cloned()
    }

    /// None, until the machine is known.
    pub fn sandbox(self) -> convene_protocol::Sandbox {
        (self.machine.read().as_ref()).map_or(convene_protocol::Sandbox::None, |it| it.sandbox)
    }

    /// The name of an outside agent's program.
    pub fn runner_name(self, runner: &RunnerSettings) -> Option<String> {
        match runner {
            RunnerSettings::BuiltIn => None,
            RunnerSettings::Openclaw(_) => Some("OpenClaw".to_owned()),
            RunnerSettings::Acp(agent) => {
                self.preset(agent).map(|preset| preset.name).or_else(|| {
                    let mut words = agent.command.iter();
                    let program = words.find(|it| *it != "env" && !it.contains('='))?;
                    let program = program.rsplit(['/', '\\']).next()?;
                    Some(program.to_owned())
                })
            }
        }
    }

    pub fn team_card(self, id: &TeamId) -> Option<TeamCard> {
        let workspace = self.workspace.read();
        let mut teams = workspace.as_ref()?.teams.iter();
        teams.find(|card| card.team.id == *id).cloned()
    }

    pub fn team(self, id: &TeamId) -> Option<Team> {
        self.team_card(id).map(|card| card.team)
    }

    pub fn agent(self, id: &AgentId) -> Option<AgentCard> {
        self.with_agent(id, AgentCard::clone)
    }

    pub fn name(self, id: &AgentId) -> Option<String> {
        self.with_agent(id, |card| card.agent.settings.name.clone())
    }

    pub fn role(self, id: &AgentId) -> Option<Role> {
        self.with_agent(id, |card| card.agent.settings.role)
    }

    fn with_agent<T>(self, id: &AgentId, pick: fn(&AgentCard) -> T) -> Option<T> {
        let workspace = self.workspace.read();
        let mut agents = workspace.as_ref()?.agents.iter();
        agents.find(|card| card.agent.id == *id).map(pick)
    }

    pub fn defaults(self, role: Role) -> Option<RoleDefaults> {
        let roles = self.roles.read_value();
        roles.iter().find(|defaults| defaults.role == role).cloned()
    }
}
