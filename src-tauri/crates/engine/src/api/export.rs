//! A stored team as a team file, with the name of a variable wherever it has a key.

use std::path::Path;

use convene_config::team_file::{self, Services, TeamFile};
use convene_protocol::{
    AgentSettings, AppError, FileError, GatewayError, GatewayId, KeySource, PRESETS, ProviderId,
    ProviderKind, Result, RunnerSettings, ServerId, TeamId, TokenSource, command::TeamExport,
};

use super::setup::free_handle;
use crate::Engine;

/// OpenClaw's own name for it.
const GATEWAY_TOKEN: &str = "OPENCLAW_GATEWAY_TOKEN";

impl Engine {
    pub async fn team_export(&self, TeamExport { id, path }: TeamExport) -> Result<()> {
        let path = self.data.typed_path(&path);
        let text = self.team_text(&id, &path).await?;
        super::write_file(path, text).await
    }

    /// The team file, as it would be written at `path`.
    pub async fn team_text(&self, id: &TeamId, path: &Path) -> Result<String> {
        let location = self.location(path);
        let text = team_file::write(&self.described(id)?, &location, &self.keys.secrets()?.0)?;
        // Better no file than one that is refused on the machine it was made for.
        team_file::parse(&location, text.as_bytes())?;
        Ok(text)
    }

    fn described(&self, id: &TeamId) -> Result<TeamFile> {
        let mut team = self.data.team(id)?;
        let (mut export, mut agents, mut controller) = (Export::default(), Vec::new(), None);
        let seats = self.seats(&team, 1)?;
        // A team file stands for itself, so it has what the team's project says too.
        if let Some(folder) = &team.settings.folder {
            team.settings = team.settings_on(&self.data.project(folder)?);
        }
        team_file::rename_at_table(&mut team.settings.roundtable, |id| {
            let seat = seats.iter().find(|seat| seat.id == *id)?;
            Some(seat.handle.as_str().into())
        });
        for seat in seats {
            let Some(mut agent) = seat.agent else {
                let agent = seat.handle.to_string();
                return Err(AppError::MemberGone { agent }.into());
            };
            export.relink(self, &mut agent.settings)?;
            if seat.id == team.controller_id {
                controller = Some(seat.handle.clone());
            }
            agents.push((seat.handle, agent.settings));
        }
        Ok(TeamFile {
            name: team.name,
            controller: controller.ok_or(AppError::ControllerNotMember)?,
            settings: team.settings,
            services: export.services,
            agents,
        })
    }
}

/// What the agents rely on, under the ids that the file gives it.
#[derive(Default)]
struct Export {
    services: Services,
    /// The stored ids of `services`, in the same order.
    providers: Vec<ProviderId>,
    servers: Vec<ServerId>,
    variables: Vec<String>,
}

impl Export {
    fn relink(&mut self, engine: &Engine, agent: &mut AgentSettings) -> Result<()> {
        let name = agent.name.clone();
        // The agent holds all that the role says, and the name means nothing elsewhere.
        agent.custom_role = None;
        match &agent.runner {
            RunnerSettings::Acp(_) => {}
            RunnerSettings::Openclaw(member) => self.gateway(engine, &member.gateway, name)?,
            RunnerSettings::BuiltIn if agent.models.is_empty() => {
                return Err(AppError::NoModel { agent: name }.into());
            }
            RunnerSettings::BuiltIn => {
                let tuning = &mut agent.tuning;
                // An effort for a model that it no longer calls must not bring that provider along.
                tuning.model_efforts.retain(|(it, _)| {
                    agent.models.contains(it) || tuning.stronger.as_ref() == Some(it)
                });
                for model in team_file::models_of(agent) {
                    model.provider = self.provider(engine, &model.provider, &name)?;
                }
                let servers = agent.servers.iter();
                agent.servers = servers
                    .filter_map(|id| self.server(engine, id).transpose())
                    .collect::<Result<_>>()?;
            }
        }
        Ok(())
    }

    fn provider(&mut self, engine: &Engine, id: &ProviderId, agent: &str) -> Result<ProviderId> {
        if let Some(at) = self.providers.iter().position(|it| it == id) {
            return Ok(self.services.providers[at].0.clone());
        }
        let provider = engine.store().provider(id)?;
        let agent = agent.to_owned();
        let mut settings = provider.ok_or(AppError::ProviderGone { agent })?.settings;
        if settings.kind == ProviderKind::Sample {
            return Err(FileError::SampleExport.into());
        }
        let taken = self.services.providers.iter().map(|(id, _)| id.as_str());
        let own = ProviderId::from(free_id(&settings.name, "provider", taken.collect()));
        // By its address, so that a vendor's usual variable goes to nobody else.
        let mut presets = PRESETS.iter();
        let preset = presets.find(|it| it.base_url == settings.base_url.trim_end_matches('/'));
        let usual = preset.and_then(|preset| preset.key_variable);
        self.name_key(&mut settings.key, usual, own.as_str());
        self.providers.push(id.clone());
        self.services.providers.push((own.clone(), settings));
        Ok(own)
    }

    /// `None` for one that has been deleted, and so gives no tools.
    fn server(&mut self, engine: &Engine, id: &ServerId) -> Result<Option<ServerId>> {
        if let Some(at) = self.servers.iter().position(|it| it == id) {
            return Ok(Some(self.services.servers[at].0.clone()));
        }
        let Some(mut settings) = engine.store().server(id)?.map(|it| it.settings) else {
            return Ok(None);
        };
        let taken = self.services.servers.iter().map(|(id, _)| id.as_str());
        let own = ServerId::from(free_id(&settings.name, "server", taken.collect()));
        self.name_key(&mut settings.key, None, own.as_str());
        self.servers.push(id.clone());
        self.services.servers.push((own.clone(), settings));
        Ok(Some(own))
    }

    fn gateway(&mut self, engine: &Engine, id: &GatewayId, agent: String) -> Result<()> {
        if self.services.gateways.iter().any(|(it, _)| it == id) {
            return Ok(());
        }
        let gateway = engine.store().gateway(id)?;
        let mut settings = gateway.ok_or(GatewayError::Gone { agent })?.settings;
        let (mut key, usual) = match settings.token {
            TokenSource::Key { key } => (key, None),
            TokenSource::Config { .. } => (KeySource::Keychain, Some(GATEWAY_TOKEN)),
        };
        self.name_key(&mut key, usual, &settings.name);
        settings.token = TokenSource::Key { key };
        self.services.gateways.push((id.clone(), settings));
        Ok(())
    }

    /// Gives a key that is kept on this machine a variable of its own.
    fn name_key(&mut self, key: &mut KeySource, usual: Option<&str>, holder: &str) {
        if matches!(key, KeySource::Keychain | KeySource::UntilQuit) {
            let words = holder.split(|c: char| !c.is_ascii_alphabetic());
            let words = ["convene"].into_iter().chain(words).chain(["key"]);
            let own = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
            let wanted = usual.unwrap_or(&own).to_uppercase();
            let spelt = |name: &str| name.replace('-', "_");
            let free = free_handle(&wanted, |it| self.variables.contains(&spelt(it.as_str())));
            let variable = spelt(free.as_str());
            *key = KeySource::Environment { variable };
        }
        if let KeySource::Environment { variable } = key {
            self.variables.push(variable.clone());
        }
    }
}

fn free_id(name: &str, otherwise: &str, taken: Vec<&str>) -> String {
    let wanted = super::agents::slug(name).unwrap_or_else(|| otherwise.to_owned());
    free_handle(&wanted, |id| taken.contains(&id.as_str())).to_string()
}
