//! Teams that bring their own agents and what those rely on: a team file's, and the sample.

use std::{fs, path::Path};

use convene_builtin::sample;
use convene_config::team_file::{self, Location, Services, TeamFile};
use convene_flow::{Input, role};
use convene_i18n::Words;
use convene_protocol::{
    Agent, AgentSettings, Gateway, Handle, InDataFolder, KeySource, Language, ModelRef, Provider,
    ProviderKind, ProviderSettings, Result, Role, RunId, RunnerSettings, Server, Team, TeamId,
    TeamOrigin, TeamSettings, command::SampleStart,
};
use convene_store::TeamBundle;

use crate::{
    Engine, WhichConversation,
    data::{project_key, projects::SAMPLES},
    new_id, now,
};

const SAMPLE_ROLES: [Role; 5] = [
    Role::Lead,
    Role::Architect,
    Role::Implementer,
    Role::Reviewer,
    Role::Tester,
];

impl Engine {
    /// Makes the team that a file describes, or updates the one made from that path.
    pub async fn team_load(&self, path: &Path, default_folder: &Path) -> Result<Team> {
        let file = team_file::read(&self.location(path))?;
        self.install_file(file, path, Some(default_folder))
    }

    pub(super) fn location<'a>(&'a self, file: &'a Path) -> Location<'a> {
        Location {
            file,
            home: self.data.user_home(),
        }
    }

    /// Stores a file's team. With no `default_folder` the file is imported. The team then keeps its folder unless the
    /// file names one, and does not follow the file, whose later commands nobody would have seen.
    pub(super) fn install_file(
        &self,
        mut file: TeamFile,
        path: &Path,
        default_folder: Option<&Path>,
    ) -> Result<Team> {
        let path = team_file::real(path).display().to_string();
        // The id follows from the path, which is how running or importing it again finds the team.
        let mut id = convene_agent::sha256(path.as_bytes());
        id.truncate(12);
        let id = TeamId::from(id);
        let origin = match default_folder {
            Some(_) => TeamOrigin::File { path },
            None => TeamOrigin::Window,
        };
        let before = self.store().team(&id)?;
        file.settings.folder = (file.settings.folder)
            .or_else(|| Some(default_folder?.display().to_string()))
            .or_else(|| before.as_ref()?.settings.folder.clone())
            .map(|folder| project_key(folder.as_ref()));
        self.install(id, file, origin, before)
    }

    /// Reads a run's team file again, so that a model or an address mended there mends the run.
    pub async fn reload_team_of(&self, run: &RunId) -> Result<()> {
        let Some(id) = self.runs.read(run, |run| run.setup().team.clone())? else {
            return Ok(());
        };
        let team = self.data.team(&id)?;
        if let (TeamOrigin::File { path }, Some(folder)) = (&team.origin, &team.settings.folder)
            && Path::new(path).exists()
        {
            self.team_load(Path::new(path), Path::new(folder)).await?;
            let driver = self.runs.driver(run)?;
            let chat = self.data.chat(&driver.chat)?;
            let settings = Box::new(self.settings_in(&chat)?);
            driver.submit(Input::EditTeam { settings }).await?;
        }
        Ok(())
    }

    pub async fn sample_start(&self, SampleStart { language }: SampleStart) -> Result<Team> {
        let samples = self.data.home.join(SAMPLES);
        let folder = samples.join(new_id::<String>()).join("notes-api");
        for (path, content) in sample::FILES {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&folder)).in_data(&path)?;
            fs::write(&path, content).in_data(&path)?;
        }
        let has_node = convene_process::has_program("node").await;
        let settings = TeamSettings {
            folder: Some(folder.display().to_string()),
            checks: Vec::from_iter(has_node.then(|| sample::CHECK.to_owned())),
            off_limits: vec![sample::OFF_LIMITS.to_owned()],
            ..TeamSettings::default()
        };
        let words = (self.translations)(language);
        let goal = words.text("sample.goal");
        let file = sample_team(language, words, settings);
        let mut teams = self.store().teams()?.into_iter();
        let before = teams.find(|team| matches!(team.origin, TeamOrigin::Sample { .. }));
        let id = before.as_ref().map_or_else(new_id, |team| team.id.clone());
        let team = self.install(id, file, TeamOrigin::Sample { goal: goal.clone() }, before)?;
        self.team_start(&team.id, goal.as_str().into(), WhichConversation::New, None)
            .await?;
        Ok(team)
    }

    /// The team's id goes before each of the file's, so that they overwrite none of the user's.
    fn install(
        &self,
        id: TeamId,
        mut file: TeamFile,
        origin: TeamOrigin,
        before: Option<Team>,
    ) -> Result<Team> {
        let at = now();
        let created_at = before.as_ref().map_or(at, |team| team.created_at);
        file.settings.grants = before.map(|team| team.settings.grants).unwrap_or_default();
        let scoped = |own: &str| format!("{id}-{own}");
        team_file::rename_at_table(&mut file.settings.roundtable, |own| {
            Some(scoped(own.as_str()).into())
        });
        let services = file.services;
        let providers = services
            .providers
            .into_iter()
            .map(|(own, settings)| Provider {
                id: scoped(own.as_str()).into(),
                settings,
            });
        let gateways = services
            .gateways
            .into_iter()
            .map(|(own, settings)| Gateway {
                id: scoped(own.as_str()).into(),
                settings,
            });
        let servers = services.servers.into_iter().map(|(own, settings)| Server {
            id: scoped(own.as_str()).into(),
            settings,
        });
        let agents = file.agents.into_iter().map(|(handle, mut settings)| {
            for model in team_file::models_of(&mut settings) {
                model.provider = scoped(model.provider.as_str()).into();
            }
            for server in &mut settings.servers {
                *server = scoped(server.as_str()).into();
            }
            if let RunnerSettings::Openclaw(agent) = &mut settings.runner {
                agent.gateway = scoped(agent.gateway.as_str()).into();
            }
            Agent {
                id: scoped(handle.as_str()).into(),
                handle,
                settings,
                created_at,
                updated_at: at,
            }
        });
        let (agents, providers): (Vec<_>, Vec<_>) = (agents.collect(), providers.collect());
        let (gateways, servers) = (gateways.collect(), servers.collect());
        let team = Team {
            name: file.name,
            controller_id: scoped(file.controller.as_str()).into(),
            member_ids: agents.iter().map(|agent| agent.id.clone()).collect(),
            settings: file.settings,
            origin,
            created_at,
            updated_at: at,
            id,
        };
        let bundle = TeamBundle {
            team,
            agents,
            providers,
            gateways,
            servers,
        };
        self.store().save_bundle(&bundle)?;
        self.data.announce(None);
        Ok(bundle.team)
    }
}

fn sample_team(language: Language, words: &Words, settings: TeamSettings) -> TeamFile {
    let name = words.text("sample.team");
    let script = ProviderSettings {
        name: name.clone(),
        kind: ProviderKind::Sample,
        base_url: String::new(),
        key: KeySource::None,
        max_parallel: None,
        models: Vec::new(),
    };
    let agent = |role: Role| {
        let handle: &str = role.into();
        let name = words.text(&format!("agents.role_{handle}"));
        let mut settings = AgentSettings::new(name, role, role::permissions(role));
        let (provider, model) = ("script".into(), sample::model(language));
        settings.models = vec![ModelRef { provider, model }];
        (Handle::from(handle), settings)
    };
    TeamFile {
        name,
        controller: <&str>::from(Role::Lead).into(),
        settings,
        services: Services {
            providers: vec![("script".into(), script)],
            ..Services::default()
        },
        agents: SAMPLE_ROLES.map(agent).into(),
    }
}
