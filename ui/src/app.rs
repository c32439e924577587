//! What all pages share, and what outlives a page.

mod reading;

use std::collections::HashMap;

use convene_protocol::{
    AcpAgent, Agent, AgentCard, AgentId, CodingAgent, Error, Gateway, Machine, ModelRef, NeedCard,
    Preferences, Provider, Result, Role, RoleDefaults, RunnerSettings, ServerCard, Team, TeamCard,
    TeamId, TeamOrigin, Timestamp, Workspace,
    command::{Command, PreferencesSave},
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
    NewTeam,
    Team(TeamId),
    TeamSettings(TeamId),
    /// Read-only, and at the message with this `seq`.
    Run {
        run: convene_protocol::RunId,
        at: Option<u64>,
    },
    NewAgent,
    ImportAgents,
    Agent(AgentId),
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
    /// The team whose page is to start a new conversation, once it knows what that leaves behind.
    pub starting_afresh: RwSignal<Option<TeamId>>,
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
            starting_afresh: RwSignal::default(),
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

    pub fn go(self, page: Page) {
        if let Page::Team(team) = &page {
            self.prefer(|preferences| preferences.active_team = Some(team.clone()));
        }
        self.page.set(page);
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
            Some(named("agents.role_", settings.role)),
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

    /// The name of an outside agent's program.
    /// None, until the machine is known.
    pub fn sandbox(self) -> convene_protocol::Sandbox {
        (self.machine.read().as_ref()).map_or(convene_protocol::Sandbox::None, |it| it.sandbox)
    }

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
