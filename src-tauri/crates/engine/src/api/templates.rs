//! Teams to begin with.

use convene_flow::role;
use convene_protocol::{
    Access, AgentId, AgentSettings, Result, Team, TeamDraft, TeamSettings, Template,
    command::{AgentCreate, TeamCreate, TeamFromTemplate},
};

use crate::Engine;

impl Engine {
    /// A team that is refused leaves no agents behind.
    pub async fn team_from_template(&self, request: TeamFromTemplate) -> Result<Team> {
        let mut made = Vec::new();
        let team = self.fill_template(request, &mut made).await;
        if team.is_err() {
            made.iter()
                .try_for_each(|agent| self.store().delete_agent(agent))?;
            self.data.announce(None);
        }
        team
    }

    async fn fill_template(
        &self,
        request: TeamFromTemplate,
        made: &mut Vec<AgentId>,
    ) -> Result<Team> {
        let template = request.template;
        let like = request.like;
        let words = (self.translations)(request.language);
        let taken = Vec::from_iter(self.own_agents()?.into_iter().map(|it| it.settings.name));
        for &role in template.roles() {
            let title = words.text(&format!("agents.role_{}", <&str>::from(role)));
            let name = super::free_name(&title, &taken);
            let mut permissions = role::permissions(role);
            if template == Template::Specialists && made.is_empty() {
                (permissions.write, permissions.commands) = (Access::Deny, Access::Deny);
            }
            let settings = AgentSettings {
                runner: like.runner.clone(),
                models: like.models.clone(),
                tuning: like.tuning.clone(),
                ..AgentSettings::new(name, role, permissions)
            };
            made.push(self.agent_create(AgentCreate { settings }).await?.id);
        }
        let draft = TeamDraft {
            name: request.name,
            controller_id: made.first().cloned().unwrap_or_default(),
            member_ids: made.clone(),
            settings: TeamSettings {
                folder: request.folder,
                ..TeamSettings::default()
            },
        };
        self.team_create(TeamCreate { draft }).await
    }
}
