//! A built-in agent, with the MCP servers and skills that it is granted.

use std::path::PathBuf;

use convene_agent::{Host, Progress, Turn};
use convene_builtin::BuiltInRunner;
use convene_config::skills::{find_skills, skill_folder, skill_loader};
use convene_mcp::{Launch, ServerLease};
use convene_protocol::{
    Access, Agent, AppError, Error, Result, SearchSettings, Server, Skill, TeamSettings, ToolError,
};
use convene_tools::SearchClient;
use futures::future::join_all;

use super::Runners;
use crate::blocking;

impl Runners {
    /// What is granted and cannot be had is a warning, and the turn goes on without it.
    pub(super) async fn built_in_runner(
        &self,
        agent: &Agent,
        team: &TeamSettings,
        turn: &mut Turn,
        host: &dyn Host,
    ) -> Result<BuiltInRunner<'_>> {
        let search = match turn.permissions.web {
            Access::Deny => None,
            Access::Allow | Access::Ask => self.search_service().await?,
        };
        let mut warnings = Vec::new();
        let skills = self.granted_skills(agent, team, &mut warnings).await?;
        if let Some(worktree) = &turn.worktree {
            worktree.show_skills(skills.iter().filter_map(skill_folder));
        }
        let mut servers = self.data.store.servers()?;
        servers.retain(|server| agent.settings.servers.contains(&server.id));
        let lease = |server| self.lease(server, team.local_only, turn);
        let mut leases = Vec::new();
        for lease in join_all(servers.iter().map(lease)).await {
            match lease {
                Ok(lease) => leases.push(lease),
                Err(question) if question.wanted().is_some() => return Err(question),
                Err(error) => warnings.push(error),
            }
        }
        for lease in &leases {
            turn.secrets.extend_from_slice(lease.launch().secrets());
        }
        let (served, left_out) = convene_mcp::server_tools(leases);
        warnings.extend(left_out.into_iter().map(Error::from));
        // The turn that a repair follows has given them already.
        if !turn.is_repair() {
            for warning in warnings {
                host.progress(Progress::Warning(warning));
            }
        }
        let loader = skill_loader(skills);
        let tools: Vec<_> = loader.into_iter().chain(served).collect();
        Ok(BuiltInRunner::new(&self.built_in, search, tools))
    }

    async fn lease(&self, server: &Server, local_only: bool, turn: &Turn) -> Result<ServerLease> {
        let Server { id, settings } = server;
        if local_only && convene_mcp::is_remote(settings) {
            let server = settings.name.clone();
            return Err(ToolError::ServerNotLocal { server }.into());
        }
        let launch = async {
            let key = self.keys.get(server.into()).await?;
            let mut launch = Launch::new(settings, key, self.keys.key_variables()?)?;
            launch
                .confine(id, &self.data.home, Some(turn), local_only)
                .await?;
            Ok::<_, Error>(launch)
        };
        let servers = &self.servers;
        let show = |error: &Error| {
            servers.set_failure(id, Some(error.clone()).filter(|it| it.wanted().is_none()))
        };
        Ok(servers.lease(id, launch.await.inspect_err(show)?).await?)
    }

    /// An agent's skills, from the user's folder and not from a copy, where an agent could have rewritten them.
    async fn granted_skills(
        &self,
        agent: &Agent,
        team: &TeamSettings,
        warnings: &mut Vec<Error>,
    ) -> Result<Vec<Skill>> {
        let granted = &agent.settings.skills;
        if granted.is_empty() {
            return Ok(Vec::new());
        }
        let project: Vec<_> = team.folder.iter().map(PathBuf::from).collect();
        let home = self.data.user_home.clone();
        let find = move || Ok(find_skills(&project, home.as_deref()).0);
        let mut skills = blocking(find).await?;
        skills.retain(|skill| granted.contains(&skill.name));
        for name in granted {
            if !skills.iter().any(|skill| skill.name == *name) {
                let skill = name.clone();
                warnings.push(ToolError::SkillMissing { skill }.into());
            }
        }
        Ok(skills)
    }

    /// The inner error fails only a search, and not the turn.
    pub async fn search_service(&self) -> Result<Option<Result<SearchClient>>> {
        let Some(settings) = self.data.store.web_search()? else {
            return Ok(None);
        };
        let key = self.keys.get((&settings).into()).await;
        Ok(Some(search_client(&settings).and_then(|mut search| {
            search.key = key?;
            Ok(search)
        })))
    }
}

pub fn search_client(settings: &SearchSettings) -> Result<SearchClient> {
    let address = settings.url.clone();
    Ok(SearchClient::at(settings.service, &address).ok_or(AppError::BadAddress { address })?)
}
