//! The roles that the user defines.

use convene_protocol::{
    Agent, AgentSettings, AppError, CustomRole, Result,
    command::{GetCustomRoles, RoleDelete, RoleSave},
};

use super::named;
use crate::{Engine, now};

impl Engine {
    pub async fn custom_roles(&self, _: GetCustomRoles) -> Result<Vec<CustomRole>> {
        self.store().roles()
    }

    pub async fn role_save(&self, RoleSave { name, mut role }: RoleSave) -> Result<()> {
        role.name = convene_protocol::text::one_line(&named(&role.name)?);
        role.prompt = named(&role.prompt).map_err(|_| AppError::RolePromptMissing)?;
        let (earlier, others): (Vec<_>, Vec<_>) =
            (self.store().roles()?.into_iter()).partition(|it| Some(&it.name) == name.as_ref());
        let lowered = role.name.to_lowercase();
        if others.iter().any(|it| it.name.to_lowercase() == lowered) {
            return Err(AppError::RoleExists { name: role.name }.into());
        }
        let name = name.as_deref();
        let agents = self.agents_in_role(name, |it| it.take_role(&role, earlier.first()))?;
        self.store().replace_role(name, Some(&role), &agents)?;
        self.data.announce(None);
        Ok(())
    }

    pub async fn role_delete(&self, RoleDelete { name }: RoleDelete) -> Result<()> {
        let agents = self.agents_in_role(Some(&name), |it| it.custom_role = None)?;
        self.store().replace_role(Some(&name), None, &agents)?;
        self.data.announce(None);
        Ok(())
    }

    /// Changed, and about to be saved.
    fn agents_in_role(
        &self,
        name: Option<&str>,
        change: impl Fn(&mut AgentSettings),
    ) -> Result<Vec<Agent>> {
        let mut agents = self.store().agents()?;
        agents.retain(|it| name.is_some() && it.settings.custom_role.as_deref() == name);
        for agent in &mut agents {
            change(&mut agent.settings);
            agent.updated_at = now();
        }
        Ok(agents)
    }
}
