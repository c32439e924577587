//! A team as its form holds it.

use convene_protocol::{
    Agent, AgentId, Grant, ProjectSettings, Result, Role, RoundtableSettings, Team, TeamDraft,
    TeamId, TeamSettings,
};
use leptos::prelude::*;

use super::setting_field::SettingField;
use crate::{app::App, format};

#[derive(Clone, Copy)]
pub struct TeamFields {
    pub id: StoredValue<Option<TeamId>>,
    pub name: RwSignal<String>,
    pub members: RwSignal<Vec<AgentId>>,
    pub controller: RwSignal<AgentId>,
    pub folder: RwSignal<String>,
    /// One for each setting that is not its project's.
    settings: StoredValue<Vec<SettingField>>,
    /// What it says itself of any project, as a team file can.
    pub own: RwSignal<ProjectSettings>,
    pub roundtable: RwSignal<RoundtableSettings>,
    /// Only the removals are held, so that saving keeps a grant made while the form was open.
    pub revoked: RwSignal<Vec<Grant>>,
}

impl TeamFields {
    pub fn new(team: Option<Team>) -> Self {
        let (id, name, members, controller, mut settings) = match team {
            Some(team) => (
                Some(team.id),
                team.name,
                team.member_ids,
                team.controller_id,
                team.settings,
            ),
            None => Default::default(),
        };
        let fields = SettingField::all(false);
        fields.iter().for_each(|field| field.load(&mut settings));
        Self {
            id: StoredValue::new(id),
            own: RwSignal::new(settings.of_project()),
            name: RwSignal::new(name),
            members: RwSignal::new(members),
            controller: RwSignal::new(controller),
            folder: RwSignal::new(settings.folder.unwrap_or_default()),
            settings: StoredValue::new(fields),
            roundtable: RwSignal::new(settings.roundtable),
            revoked: RwSignal::default(),
        }
    }

    pub fn settings(self) -> Vec<SettingField> {
        self.settings.get_value()
    }

    pub fn setting(self, key: &str) -> SettingField {
        let found = self.settings().into_iter().find(|it| it.key == key);
        found.expect("the form names only settings of the table")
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
        let mut roundtable = self.roundtable.get();
        let advisers = self.advisers(app);
        roundtable
            .participants
            .retain(|id| advisers.iter().any(|(adviser, _)| adviser == id));
        let mut settings = TeamSettings {
            folder: format::filled(&self.folder.read()),
            grants: self.grants(app),
            roundtable,
            ..TeamSettings::default().with(self.own.get())
        };
        for field in self.settings() {
            field.read(&mut settings)?;
        }
        Ok(TeamDraft {
            name: self.name.read().trim().to_owned(),
            controller_id: self.controller(app),
            member_ids: self
                .members(app)
                .into_iter()
                .map(|agent| agent.id)
                .collect(),
            settings,
        })
    }
}
