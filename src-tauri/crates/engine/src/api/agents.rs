//! Making, changing and deleting agents.

use convene_flow::role;
use convene_protocol::{
    AcpError, Agent, AgentId, AgentSettings, AppError, ChatId, GatewayError, Result, Role,
    RoleDefaults, RunnerSettings, TeamOrigin,
    command::{AgentCreate, AgentDelete, AgentUpdate, GetRoles},
};
use strum::IntoEnumIterator;

use super::{named, setup::free_handle};
use crate::{Engine, keys::check_variable, locks::Lockable, new_id, now};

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
        let mut others = self.data.store.agents()?;
        // The sample's agents join no other team, so they leave the plain handles free.
        for team in self.data.store.teams()? {
            if matches!(team.origin, TeamOrigin::Sample { .. }) {
                others.retain(|other| !team.member_ids.contains(&other.id));
            }
        }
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

    /// Its handle stays, since plans and histories name it by that.
    pub async fn agent_update(&self, AgentUpdate { id, settings }: AgentUpdate) -> Result<Agent> {
        self.save_agent(Agent {
            settings: checked(settings)?,
            updated_at: now(),
            ..self.data.agent(&id)?
        })
    }

    pub async fn agent_delete(&self, AgentDelete { id }: AgentDelete) -> Result<()> {
        self.data.agent(&id)?;
        let _held = self.locks.hold(Lockable::Agent(id.clone())).await;
        let chat = ChatId::personal(&id);
        let runs = self.data.store.runs_of_chat(&chat)?;
        self.delete_runs(&runs, || self.data.store.delete_agent(&id))
            .await?;
        self.data.announce(Some(&chat));
        Ok(())
    }

    pub(super) fn save_agent(&self, agent: Agent) -> Result<Agent> {
        self.data.store.save_agent(&agent)?;
        self.data.announce(None);
        Ok(agent)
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
