//! A team as its form holds it.

use convene_protocol::{
    Agent, AgentId, AppError, Grant, Network, Result, Role, RoundtableSettings, Team, TeamDraft,
    TeamId, TeamSettings,
};
use leptos::prelude::*;

use crate::{app::App, format};

#[derive(Clone, Copy)]
pub struct TeamFields {
    pub id: StoredValue<Option<TeamId>>,
    pub name: RwSignal<String>,
    pub members: RwSignal<Vec<AgentId>>,
    pub controller: RwSignal<AgentId>,
    pub folder: RwSignal<String>,
    pub checks: RwSignal<String>,
    pub off_limits: RwSignal<String>,
    pub budget: RwSignal<String>,
    pub max_parallel: RwSignal<String>,
    pub parallel_checks: RwSignal<bool>,
    pub setup: RwSignal<String>,
    pub copy_files: RwSignal<String>,
    pub shared_secrets: RwSignal<String>,
    pub checks_network: RwSignal<Network>,
    pub commands_network: RwSignal<Network>,
    pub local_only: RwSignal<bool>,
    pub allowed_hosts: RwSignal<String>,
    pub auto_approve: RwSignal<bool>,
    pub controller_works: RwSignal<bool>,
    pub rule_paths: RwSignal<String>,
    pub board_days: RwSignal<String>,
    pub roundtable: RwSignal<RoundtableSettings>,
    /// Only the removals are held, so that saving keeps a grant made while the form was open.
    pub revoked: RwSignal<Vec<Grant>>,
}

impl TeamFields {
    pub fn new(team: Option<Team>) -> Self {
        let (id, name, members, controller, settings) = match team {
            Some(team) => (
                Some(team.id),
                team.name,
                team.member_ids,
                team.controller_id,
                team.settings,
            ),
            None => Default::default(),
        };
        let lines = |items: Vec<String>| RwSignal::new(items.join("\n"));
        Self {
            id: StoredValue::new(id),
            name: RwSignal::new(name),
            members: RwSignal::new(members),
            controller: RwSignal::new(controller),
            folder: RwSignal::new(settings.folder.unwrap_or_default()),
            checks: lines(settings.checks),
            off_limits: lines(settings.off_limits),
            budget: RwSignal::new(format::limit_text(settings.budget_tokens)),
            max_parallel: RwSignal::new(settings.max_parallel.to_string()),
            parallel_checks: RwSignal::new(settings.parallel_checks),
            setup: RwSignal::new(settings.setup.unwrap_or_default()),
            copy_files: lines(settings.copy_files),
            shared_secrets: lines(settings.shared_secrets),
            checks_network: RwSignal::new(settings.checks_network),
            commands_network: RwSignal::new(settings.commands_network),
            local_only: RwSignal::new(settings.local_only),
            allowed_hosts: lines(settings.allowed_hosts),
            auto_approve: RwSignal::new(settings.auto_approve),
            controller_works: RwSignal::new(settings.controller_works),
            rule_paths: lines(settings.rule_paths),
            board_days: RwSignal::new(settings.board_days.to_string()),
            roundtable: RwSignal::new(settings.roundtable),
            revoked: RwSignal::default(),
        }
    }

    /// Those chosen who still exist.
    pub fn members(self, app: App) -> Vec<Agent> {
        let members = self.members.read();
        members
            .iter()
            .filter_map(|id| Some(app.agent(id)?.agent))
            .collect()
    }

    /// The one chosen while they are a member; else a lead, else the first member.
    pub fn controller(self, app: App) -> AgentId {
        let (members, chosen) = (self.members(app), self.controller.read());
        let controller = members
            .into_iter()
            .min_by_key(|agent| (agent.id != *chosen, agent.settings.role != Role::Lead));
        controller.map(|agent| agent.id).unwrap_or_default()
    }

    /// The members but for the controller, with their names.
    pub fn advisers(self, app: App) -> Vec<(AgentId, String)> {
        let controller = self.controller(app);
        let others = self
            .members(app)
            .into_iter()
            .filter(|agent| agent.id != controller);
        others
            .map(|agent| (agent.id, agent.settings.name))
            .collect()
    }

    pub fn grants(self, app: App) -> Vec<Grant> {
        let team = self.id.read_value().as_ref().and_then(|id| app.team(id));
        let mut grants = team.map(|team| team.settings.grants).unwrap_or_default();
        grants.retain(|grant| !self.revoked.read().contains(grant));
        grants
    }

    pub fn read(self, app: App) -> Result<TeamDraft> {
        let lines = |field: RwSignal<String>| format::lines(&field.read());
        let mut roundtable = self.roundtable.get();
        let advisers = self.advisers(app);
        roundtable
            .participants
            .retain(|id| advisers.iter().any(|(adviser, _)| adviser == id));
        Ok(TeamDraft {
            name: self.name.read().trim().to_owned(),
            controller_id: self.controller(app),
            member_ids: self
                .members(app)
                .into_iter()
                .map(|agent| agent.id)
                .collect(),
            settings: TeamSettings {
                folder: format::filled(&self.folder.read()),
                checks: lines(self.checks),
                off_limits: lines(self.off_limits),
                budget_tokens: format::limit(&self.budget.read())?,
                max_parallel: format::limit(&self.max_parallel.read())?
                    .ok_or(AppError::NotPositive)?,
                parallel_checks: self.parallel_checks.get(),
                setup: format::filled(&self.setup.read()),
                copy_files: lines(self.copy_files),
                shared_secrets: lines(self.shared_secrets),
                checks_network: self.checks_network.get(),
                commands_network: self.commands_network.get(),
                local_only: self.local_only.get(),
                allowed_hosts: lines(self.allowed_hosts),
                grants: self.grants(app),
                auto_approve: self.auto_approve.get(),
                controller_works: self.controller_works.get(),
                rule_paths: lines(self.rule_paths),
                board_days: format::limit(&self.board_days.read())?.ok_or(AppError::NotPositive)?,
                roundtable,
            },
        })
    }
}
