//! Agent files and team files, first shown and then accepted.

use std::path::PathBuf;

use convene_agent::sha256;
use convene_config::{
    agent_file::{self, SearchPlace},
    team_file::{self, TeamFile},
};
use convene_documents::text_file;
use convene_protocol::{
    Agent, AgentFiles, AgentId, AgentSettings, FileError, FoundAgent, Result, Team, TeamPreview,
    command::{AgentsImport, AgentsPreview, GetProviders, GetTeamPreview, TeamImport},
};

use super::agents::checked;
use crate::{Engine, blocking, now};

impl Engine {
    pub async fn agents_preview(&self, request: AgentsPreview) -> Result<AgentFiles> {
        let named = request.paths.iter().map(|it| self.data.typed_path(it));
        let mut places: Vec<_> = named.map(SearchPlace::Named).collect();
        if places.is_empty() {
            let projects = self.store().projects()?.into_iter();
            let projects = projects.map(|it| PathBuf::from(it.folder));
            let folders = projects.chain(self.data.user_home().map(PathBuf::from));
            places.extend(folders.map(SearchPlace::Usual));
        }
        let providers = self.providers(GetProviders {}).await?;
        blocking(move || Ok(agent_file::read_all(&places, &providers))).await
    }

    /// An agent's id follows from its file, which is how importing it again finds it.
    pub async fn agents_import(&self, AgentsImport { agents }: AgentsImport) -> Result<Vec<Agent>> {
        let prepare = |found: FoundAgent| {
            let mut id = sha256(format!("{}\0{}", found.path, found.id).as_bytes());
            id.truncate(12);
            Ok((AgentId::from(id), checked(found.settings)?))
        };
        let agents: Vec<_> = agents.into_iter().map(prepare).collect::<Result<_>>()?;
        let import = |(id, settings)| match self.store().agent(&id)? {
            None => self.add_agent(id, settings),
            Some(before) => self.save_agent(Agent {
                settings: updated(before.settings.clone(), settings),
                updated_at: now(),
                ..before
            }),
        };
        agents.into_iter().map(import).collect()
    }

    pub async fn team_preview(&self, request: GetTeamPreview) -> Result<TeamPreview> {
        let (file, digest) = self.read_team(self.data.typed_path(&request.path)).await?;
        let sandbox = convene_workspace::sandbox().await;
        Ok(team_file::preview(file, digest, sandbox))
    }

    pub async fn team_import(&self, TeamImport { path, digest }: TeamImport) -> Result<Team> {
        let at = self.data.typed_path(&path);
        let (file, present) = self.read_team(at.clone()).await?;
        if present != digest {
            return Err(FileError::Changed { path }.into());
        }
        self.install_file(file, &at, None)
    }

    /// Reads a team file, and gives the digest of the very bytes that were read.
    async fn read_team(&self, path: PathBuf) -> Result<(TeamFile, String)> {
        let engine = self.clone();
        blocking(move || {
            let bytes = text_file::bytes(&path)?;
            let file = team_file::parse(&engine.location(&path), &bytes)?;
            Ok((file, sha256(&bytes)))
        })
        .await
    }
}

/// What the user has chosen for an agent stays, unless its file speaks of it.
fn updated(mut agent: AgentSettings, file: AgentSettings) -> AgentSettings {
    agent.prompt = file.prompt;
    agent.permissions = file.permissions;
    if !file.models.is_empty() {
        agent.models = file.models;
    }
    if !file.skills.is_empty() {
        agent.skills = file.skills;
    }
    agent
}
