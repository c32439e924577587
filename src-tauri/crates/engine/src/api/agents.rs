//! Making, changing and deleting agents.

use convene_flow::role;
use convene_protocol::{
    Agent, AgentId, AgentSettings, AppError, ChatId, Result, Role, RoleDefaults, TeamOrigin,
    command::{AgentCreate, AgentDelete, AgentUpdate, GetRoles},
};
use strum::IntoEnumIterator;

use super::named;
use crate::{Engine, new_id, now, setup::free_handle};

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
        let (settings, mut others) = (checked(settings)?, self.store().agents()?);
        // The sample's agents join no other team, so they leave the plain handles free.
        for team in self.store().teams()? {
            if matches!(team.origin, TeamOrigin::Sample { .. }) {
                others.retain(|other| !team.member_ids.contains(&other.id));
            }
        }
        let handle = free_handle(&handle_for(&settings), |handle| {
            others.iter().any(|other| other.handle == *handle)
        });
        let at = now();
        self.save_agent(Agent {
            id: new_id(),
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
            ..self.agent(&id)?
        })
    }

    pub async fn agent_delete(&self, AgentDelete { id }: AgentDelete) -> Result<()> {
        self.agent(&id)?;
        let _sending = self.0.sending.lock().await;
        let chat = ChatId::personal(&id);
        let runs = self.store().runs_of_chat(&chat)?;
        self.delete_runs(&runs, || self.store().delete_agent(&id))
            .await?;
        self.announce(Some(&chat));
        Ok(())
    }

    pub(crate) fn agent(&self, id: &AgentId) -> Result<Agent> {
        Ok(self
            .store()
            .agent(id)?
            .ok_or_else(|| AppError::AgentNotFound {
                agent: id.to_string(),
            })?)
    }

    fn save_agent(&self, agent: Agent) -> Result<Agent> {
        self.store().save_agent(&agent)?;
        self.announce(None);
        Ok(agent)
    }
}

fn checked(mut settings: AgentSettings) -> Result<AgentSettings> {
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
    Ok(settings)
}

fn handle_for(settings: &AgentSettings) -> String {
    let name = settings.name.to_lowercase();
    let words: Vec<_> = name
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    match words.is_empty() {
        true => <&str>::from(settings.role).to_owned(),
        false => words.join("-").chars().take(MAX_HANDLE_CHARS).collect(),
    }
}
