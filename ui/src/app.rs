//! What all pages share, and what outlives a page.

use std::collections::HashMap;

use convene_protocol::{
    Agent, AgentCard, AgentId, Change, ChatId, Error, Machine, ModelRef, Preferences, Provider,
    RequestId, Result, Role, RoleDefaults, Team, TeamCard, TeamId, TeamOrigin, Timestamp,
    Workspace,
    command::{GetMachine, GetProviders, GetRoles, GetWorkspace, PreferencesSave},
};
use leptos::{prelude::*, task::spawn_local};

use crate::{bridge::call, chat::Answer, format, panel::Comment, updates::watch, words::named};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Page {
    Workspace,
    Settings,
    NewTeam,
    Team(TeamId),
    TeamSettings(TeamId),
    NewAgent,
    Agent(AgentId),
}

/// What the user has typed in a chat and not yet sent.
#[derive(Clone, Default)]
pub struct Unsent {
    pub message: ArcRwSignal<String>,
    pub comments: ArcRwSignal<Vec<Comment>>,
    /// By inquiry, and by a question's place in it.
    pub answers: ArcRwSignal<HashMap<(RequestId, usize), Answer>>,
}

pub fn is_sample(team: &Team) -> bool {
    matches!(team.origin, TeamOrigin::Sample { .. })
}

#[derive(Clone, Copy)]
pub struct App {
    pub page: RwSignal<Page>,
    pub preferences: RwSignal<Preferences>,
    /// `None` until it has been read, by when the providers and roles have been too.
    pub workspace: RwSignal<Option<Workspace>>,
    pub providers: RwSignal<Vec<Provider>>,
    pub machine: RwSignal<Option<Machine>>,
    /// Moves once a minute, which is as fine as relative times are.
    pub now: RwSignal<Timestamp>,
    /// A failure that belongs to no form or card.
    pub problem: RwSignal<Option<Error>>,
    /// Whether the user left each named fold open.
    pub folds: StoredValue<HashMap<String, bool>>,
    roles: StoredValue<Vec<RoleDefaults>>,
    unsent: StoredValue<HashMap<ChatId, Unsent>>,
}

impl App {
    pub fn provide() -> Self {
        let app = Self {
            page: RwSignal::new(Page::Workspace),
            preferences: RwSignal::default(),
            workspace: RwSignal::default(),
            providers: RwSignal::default(),
            machine: RwSignal::default(),
            now: RwSignal::new(format::now()),
            problem: RwSignal::default(),
            folds: StoredValue::default(),
            roles: StoredValue::default(),
            unsent: StoredValue::default(),
        };
        let minute = std::time::Duration::from_secs(60);
        set_interval(move || app.now.set(format::now()), minute);
        provide_context(app);
        app
    }

    pub fn get() -> Self {
        expect_context()
    }

    /// Reads what the pages need and keeps it fresh.
    pub fn follow_engine(self) -> ReadSignal<Option<Error>> {
        self.in_background(async move {
            self.machine.set(Some(call(GetMachine {}).await?));
            Ok(())
        });
        watch(
            |change| *change == Change::Workspace,
            async move || {
                if self.roles.with_value(Vec::is_empty) {
                    self.roles.set_value(call(GetRoles {}).await?);
                }
                let providers = call(GetProviders {}).await?;
                let workspace = call(GetWorkspace {}).await?;
                if self.providers.with_untracked(|known| *known != providers) {
                    self.providers.set(providers);
                }
                self.workspace.set(Some(workspace));
                Ok(())
            },
        )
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
        !agent.settings.models.iter().any(is_connected)
            && workspace.iter().flat_map(|all| &all.teams).any(seats_it)
    }

    /// Its role and the model that it calls first.
    pub fn describe(self, agent: &Agent) -> String {
        let model = match agent.settings.models.first() {
            _ if self.is_scripted(agent) => t!("chat.scripted"),
            Some(first) => first.model.clone(),
            None => t!("agents.no_model"),
        };
        format::caption([
            Some(named("agents.role_", agent.settings.role)),
            Some(model),
        ])
    }

    pub fn team(self, id: &TeamId) -> Option<Team> {
        let workspace = self.workspace.read();
        let mut teams = workspace.as_ref()?.teams.iter().map(|card| &card.team);
        teams.find(|team| team.id == *id).cloned()
    }

    pub fn agent(self, id: &AgentId) -> Option<AgentCard> {
        self.with_agent(id, AgentCard::clone)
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

    pub fn unsent(self, chat: &ChatId) -> Unsent {
        let mut unsent = self.unsent.write_value();
        unsent.entry(chat.clone()).or_default().clone()
    }
}
