//! The roles that the user defines.

use convene_protocol::{
    Agent, AppError, CustomRole, Result,
    command::{GetCustomRoles, RoleDelete, RoleSave},
};

use super::named;
use crate::{Engine, now};

impl Engine {
    pub async fn custom_roles(&self, _: GetCustomRoles) -> Result<Vec<CustomRole>> {
        self.data.store.roles()
    }

    pub async fn role_save(&self, RoleSave { name, mut role }: RoleSave) -> Result<()> {
        role.name = convene_protocol::text::one_line(&named(&role.name)?);
        role.prompt = named(&role.prompt).map_err(|_| AppError::RolePromptMissing)?;
        let (earlier, others): (Vec<_>, Vec<_>) =
            (self.data.store.roles()?.into_iter()).partition(|it| Some(&it.name) == name.as_ref());
        if others
            .iter()
            .any(|it| it.name.to_lowercase() == role.name.to_lowercase())
        {
            return Err(AppError::RoleExists { name: role.name }.into());
        }
        let mut agents = self.agents_in_role(name.as_deref())?;
        agents
            .iter_mut()
            .for_each(|agent| agent.settings.take_role(&role, earlier.first()));
        self.data
            .store
            .replace_role(name.as_deref(), Some(&role), &agents)?;
        self.data.announce(None);
        Ok(())
    }

    pub async fn role_delete(&self, RoleDelete { name }: RoleDelete) -> Result<()> {
        let mut agents = self.agents_in_role(Some(&name))?;
        agents
            .iter_mut()
            .for_each(|agent| agent.settings.custom_role = None);
        self.data.store.replace_role(Some(&name), None, &agents)?;
        self.data.announce(None);
        Ok(())
    }

    /// As they are about to be saved.
    fn agents_in_role(&self, name: Option<&str>) -> Result<Vec<Agent>> {
        let agents = self.data.store.agents()?.into_iter();
        let agents =
            agents.filter(|agent| name.is_some() && agent.settings.custom_role.as_deref() == name);
        Ok(agents
            .map(|agent| Agent {
                updated_at: now(),
                ..agent
            })
            .collect())
    }
}
