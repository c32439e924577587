//! Making, changing and deleting agents.

use convene_flow::role;
use convene_protocol::{
    AcpError, Agent, AgentId, AgentSettings, AppError, GatewayError, ModelChange, Result, Role,
    RoleDefaults, RunnerSettings, TeamOrigin,
    command::{AgentCreate, AgentUpdate, AgentsTune, GetRoles},
};
use strum::IntoEnumIterator;

use super::{named, setup::free_handle};
use crate::{Engine, keys::check_variable, new_id, now};

const MAX_HANDLE_CHARS: usize = 32;

impl Engine {
    pub async fn roles(&self, _: GetRoles) -> Result<Vec<RoleDefaults>> {
        let defaults = |role| RoleDefaults {
            role,
            prompt: role::prompt(role).to_owned(),
            permissions: role::permissions(role),
        };
        Ok(Role::iter().map(defaults).collect())
    }

    pub async fn agent_create(&self, AgentCreate { settings }: AgentCreate) -> Result<Agent> {
        self.add_agent(new_id(), checked(settings)?)
    }

    pub(super) fn add_agent(&self, id: AgentId, settings: AgentSettings) -> Result<Agent> {
        let others = self.own_agents()?;
        let wanted = slug(&settings.name).unwrap_or_else(|| <&str>::from(settings.role).to_owned());
        let handle = free_handle(&wanted, |handle| {
            others.iter().any(|other| other.handle == *handle)
        });
        let at = now();
        self.save_agent(Agent {
            id,
            handle,
            settings,
            created_at: at,
            updated_at: at,
        })
    }

    /// All but the sample's, which join no other team and so leave the plain names free.
    pub(super) fn own_agents(&self) -> Result<Vec<Agent>> {
        let mut agents = self.store().agents()?;
        for team in self.store().teams()? {
            if matches!(team.origin, TeamOrigin::Sample { .. }) {
                agents.retain(|agent| !team.member_ids.contains(&agent.id));
            }
        }
        Ok(agents)
    }

    /// All of them or none.
    pub async fn agents_tune(&self, AgentsTune { ids, changes }: AgentsTune) -> Result<()> {
        let mut agents = Vec::new();
        for id in &ids {
            let mut agent = self.data.agent(id)?;
            if !agent.settings.runner.is_outside() {
                for change in &changes {
                    tune(&mut agent.settings, change);
                }
                (agent.settings, agent.updated_at) = (checked(agent.settings)?, now());
                agents.push(agent);
            }
        }
        let save = |agent| self.save_agent(agent).map(drop);
        agents.into_iter().try_for_each(save)
    }

    /// Saves an agent's settings. Its handle stays, since plans and histories name it by that.
    pub async fn agent_update(&self, AgentUpdate { id, settings }: AgentUpdate) -> Result<Agent> {
        self.save_agent(Agent {
            settings: checked(settings)?,
            updated_at: now(),
            ..self.data.agent(&id)?
        })
    }

    pub(super) fn save_agent(&self, agent: Agent) -> Result<Agent> {
        self.store().save_agent(&agent)?;
        self.data.announce(None);
        Ok(agent)
    }
}

fn tune(AgentSettings { models, tuning, .. }: &mut AgentSettings, change: &ModelChange) {
    match change {
        ModelChange::Model { model } if models.first() == Some(model) => {}
        ModelChange::Model { model } => {
            let behind = models.iter().skip(1).filter(|it| *it != model);
            *models = [model].into_iter().chain(behind).cloned().collect();
            // That was said of the model before.
            tuning.sees_images = None;
        }
        ModelChange::Effort { effort } => {
            tuning.effort = *effort;
            let first = models.first();
            tuning.model_efforts.retain(|it| Some(&it.0) != first);
        }
        ModelChange::SeesImages => tuning.sees_images = Some(true),
    }
}

pub(super) fn checked(mut settings: AgentSettings) -> Result<AgentSettings> {
    settings.name = named(&settings.name)?;
    for prompt in [&mut settings.prompt, &mut settings.prompt_append] {
        prompt.take_if(|text| text.trim().is_empty());
    }
    for choice in &mut settings.models {
        choice.model = choice.model.trim().to_owned();
    }
    if settings.models.iter().any(|choice| choice.model.is_empty()) {
        return Err(AppError::ModelNameMissing.into());
    }
    crate::tuning::check(&mut settings.tuning)?;
    match &mut settings.runner {
        RunnerSettings::BuiltIn => {}
        RunnerSettings::Acp(acp) => {
            if acp.command.first().is_none_or(|it| it.trim().is_empty()) {
                return Err(AcpError::NoCommand.into());
            }
            if convene_config::team_file::holds_key(&acp.command.join(" ")) {
                return Err(AcpError::KeyInCommand.into());
            }
            for choice in [&mut acp.model, &mut acp.mode] {
                *choice = choice.as_deref().and_then(|text| named(text).ok());
            }
            acp.variables.retain(|name| !name.trim().is_empty());
            acp.variables.iter_mut().try_for_each(check_variable)?;
        }
        RunnerSettings::Openclaw(member) => {
            if member.gateway.as_str().is_empty() {
                return Err(GatewayError::NotFound.into());
            }
            member.agent = named(&member.agent)?;
        }
    }
    Ok(settings)
}

/// A name as one short word, if it has any letters or digits.
pub(super) fn slug(name: &str) -> Option<String> {
    convene_protocol::text::slug(name, MAX_HANDLE_CHARS)
}
