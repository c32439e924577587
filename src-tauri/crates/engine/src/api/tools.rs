//! MCP servers and skills.

use std::path::PathBuf;

use convene_config::skills::find_skills;
use convene_mcp::{Launch, MOST_SUGGESTIONS, Need};
use convene_protocol::{
    Agent, AppError, FolderError, FoundTools, KeySource, ReportStatus, Result, RunView, Secret,
    Server, ServerCard, ServerId, ServerSettings, TaskId, ToolError, ToolSuggestion,
    command::{GetServers, RunSuggestTools, ServerDelete, ServerSave, ServerTest, ToolsFind},
};

use super::named;
use crate::{
    Engine, blocking,
    keys::{KeyOwner, check_source, has_keychain},
    new_id,
};

impl Engine {
    pub async fn servers(&self, _: GetServers) -> Result<Vec<ServerCard>> {
        let card = |server: Server| ServerCard {
            failure: self.runners.servers.failure(&server.id),
            server,
        };
        Ok(self.store().servers()?.into_iter().map(card).collect())
    }

    pub async fn server_save(&self, request: ServerSave) -> Result<Server> {
        let ServerSave { id, settings, key } = request;
        let stored = id.as_ref().map(|id| self.server(id)).transpose()?;
        let (settings, key) = self.checked_server(settings, key, stored.is_none())?;
        let server = Server {
            id: id.unwrap_or_else(new_id),
            settings,
        };
        let is_changed = key.is_some() || stored.as_ref() != Some(&server);
        let stored = stored.as_ref().map(KeyOwner::from);
        let save = || self.store().save_server(&server);
        let saved = self.keys.save((&server).into(), stored, key, save).await;
        if is_changed && saved.is_ok() {
            self.runners.servers.forget(&server.id);
        }
        self.data.announce(None);
        saved.map(|()| server)
    }

    pub async fn server_delete(&self, ServerDelete { id }: ServerDelete) -> Result<()> {
        self.keys.forget((&self.server(&id)?).into()).await?;
        self.store().delete_server(&id)?;
        self.runners.servers.forget(&id);
        self.data.announce(None);
        Ok(())
    }

    pub async fn server_test(&self, request: ServerTest) -> Result<Vec<String>> {
        let ServerTest { id, settings, key } = request;
        let stored = id.as_ref().map(|id| self.server(id)).transpose()?;
        let (settings, key) = self.checked_server(settings, key, stored.is_none())?;
        let server = Server {
            id: id.unwrap_or_default(),
            settings,
        };
        let is_saved = key.is_none() && stored.as_ref() == Some(&server);
        let test = async {
            let stored = stored.as_ref().map(KeyOwner::from);
            let key = self.keys.to_try((&server).into(), stored, key).await?;
            let mut launch = Launch::new(&server.settings, key, self.keys.key_variables()?)?;
            launch
                .confine(&server.id, &self.data.home, None, false)
                .await?;
            Ok(self.runners.servers.test(&launch).await?)
        };
        let tested: Result<_> = test.await;
        if is_saved {
            let failure = tested.as_ref().err().cloned();
            self.runners.servers.set_failure(&server.id, failure);
        }
        tested
    }

    pub async fn tools_find(&self, ToolsFind { folder }: ToolsFind) -> Result<FoundTools> {
        let folders = match folder {
            Some(path) if !PathBuf::from(&path).is_dir() => {
                return Err(FolderError::Missing { path }.into());
            }
            Some(folder) => vec![folder],
            None => Vec::from_iter(self.store().projects()?.into_iter().map(|it| it.folder)),
        };
        self.find_tools(folders).await
    }

    pub async fn run_suggest_tools(&self, request: RunSuggestTools) -> Result<Vec<ToolSuggestion>> {
        let driver = self.runs.driver(&request.run)?;
        let team = driver.settings()?;
        let Some((agent, need)) = self.need(&self.runs.view(&driver)?, &request.task)? else {
            return Ok(Vec::new());
        };
        let is_usable = |it: &ServerSettings| !(team.local_only && convene_mcp::is_remote(it));
        let saved = self.store().servers()?;
        let found = self.find_tools(Vec::from_iter(team.folder.clone())).await?;
        let mut candidates = Vec::new();
        for server in saved.iter().cloned() {
            if !agent.settings.servers.contains(&server.id) && is_usable(&server.settings) {
                let tools = self.runners.servers.known_tools(&server.id);
                candidates.push((ToolSuggestion::Server { server }, tools));
            }
        }
        for settings in found.servers.into_iter().filter(is_usable) {
            candidates.push((ToolSuggestion::Found { settings }, Vec::new()));
        }
        for skill in found.skills {
            if !agent.settings.skills.contains(&skill.name) {
                candidates.push((ToolSuggestion::Skill { skill }, Vec::new()));
            }
        }
        let mut suggestions = need.rank(candidates);
        if request.registry && suggestions.len() < MOST_SUGGESTIONS {
            if team.local_only {
                return Err(ToolError::RegistryNotLocal.into());
            }
            let (registry, keeping) = (&self.registry, place_for_keys().await);
            let mut listed = convene_mcp::search_registry(registry, &need, &keeping).await?;
            listed.retain(|it| !matches!(it, ToolSuggestion::Listed { settings, .. } if is_among(settings, &saved)));
            suggestions.extend(need.rank(listed.into_iter().map(|it| (it, Vec::new())).collect()));
            suggestions.truncate(MOST_SUGGESTIONS);
        }
        Ok(suggestions)
    }

    /// `None` unless the task's latest word is that it is blocked, and its agent can be given tools.
    fn need(&self, run: &RunView, id: &TaskId) -> Result<Option<(Agent, Need)>> {
        let task = run.tasks.iter().find(|task| task.task.id == *id);
        let task = task.ok_or_else(|| AppError::TaskNotFound {
            task: id.to_string(),
        })?;
        let report = task.reports.last().map(|checked| &checked.report);
        let report = report.filter(|report| report.status == ReportStatus::Blocked);
        let member = run.members.iter().find(|it| it.handle == task.task.agent);
        let agent = member.map(|it| self.store().agent(&it.id)).transpose()?;
        let is_built_in = |it: &Agent| !it.settings.runner.is_outside();
        Ok(agent
            .flatten()
            .filter(is_built_in)
            .zip(report.map(Need::of)))
    }

    async fn find_tools(&self, folders: Vec<String>) -> Result<FoundTools> {
        let folders: Vec<_> = folders.into_iter().map(PathBuf::from).collect();
        let home = self.data.user_home.clone();
        let find = move || {
            let servers = folders.iter().map(|it| convene_mcp::project_servers(it));
            let servers: Vec<_> = servers.flatten().collect();
            Ok((servers, find_skills(&folders, home.as_deref())))
        };
        let (entries, (skills, refused)) = blocking(find).await?;
        let mut found = FoundTools {
            servers: Vec::new(),
            skills,
            refused,
        };
        let saved = self.store().servers()?;
        for entry in entries {
            match entry {
                Ok(mut server) if !is_among(&server.settings, &saved) => {
                    self.runners.servers.remember_key(&server);
                    if server.key.is_some() {
                        server.settings.key = place_for_keys().await;
                    }
                    if !found.servers.contains(&server.settings) {
                        found.servers.push(server.settings);
                    }
                }
                Err(error) if !found.refused.contains(&error) => found.refused.push(error),
                _ => {}
            }
        }
        Ok(found)
    }

    /// Checks a server's settings, and gives the key to keep: the one that was typed, or was written out in the
    /// settings or in the file that they came from.
    fn checked_server(
        &self,
        mut settings: ServerSettings,
        typed: Option<Secret>,
        is_new: bool,
    ) -> Result<(ServerSettings, Option<Secret>)> {
        settings.name = named(&settings.name)?;
        check_source(&mut settings.key)?;
        let typed = typed.filter(|key| !key.expose().is_empty());
        let Some(written) = convene_mcp::check(&mut settings)? else {
            let found = self.runners.servers.found_key(&settings.transport);
            return Ok((settings, typed.or(found.filter(|_| is_new))));
        };
        let is_second = typed.is_some_and(|typed| typed.expose() != written.expose());
        if is_second || matches!(settings.key, KeySource::Environment { .. }) {
            let (server, placeholder) = (settings.name, convene_mcp::KEY.to_owned());
            return Err(ToolError::KeyUnused {
                server,
                placeholder,
            }
            .into());
        }
        if settings.key == KeySource::None {
            settings.key = KeySource::Keychain;
        }
        Ok((settings, Some(written)))
    }

    fn server(&self, id: &ServerId) -> Result<Server> {
        let (found, server) = (self.store().server(id)?, id.to_string());
        Ok(found.ok_or(ToolError::ServerNotFound { server })?)
    }
}

/// Consent is to a command or an address, whatever it is called.
fn is_among(settings: &ServerSettings, saved: &[Server]) -> bool {
    let mut saved = saved.iter();
    saved.any(|server| server.settings.transport == settings.transport)
}

async fn place_for_keys() -> KeySource {
    match has_keychain().await {
        true => KeySource::Keychain,
        false => KeySource::UntilQuit,
    }
}
