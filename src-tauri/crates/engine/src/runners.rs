//! Makes the runner that an agent's settings call for. Turns are the same for all from there on.

pub mod built_in;
mod endpoints;

use std::sync::Arc;

use convene_acp::{AcpRunner, CodingAgents, Setting};
use convene_agent::{Host, Runner, Turn};
use convene_builtin::BuiltIn;
use convene_flow::TurnOrder;
use convene_mcp::{Limits, Servers};
use convene_openclaw::{GatewayRunner, Gateways, Target, config::Variables};
use convene_process::user_env;
use convene_protocol::{
    Agent, AgentSettings, Change, Error, Gateway, GatewayError, Result, RunnerSettings, Server,
    TeamSettings,
};
use convene_workspace::{Environment, SecretPolicy, Visit};

use crate::{data::Data, keys::Keys};

/// The programs, connections and providers through which agents work.
pub(crate) struct Runners {
    data: Arc<Data>,
    keys: Arc<Keys>,
    pub built_in: BuiltIn,
    pub coding_agents: CodingAgents,
    pub gateways: Gateways,
    pub servers: Servers,
}

/// What the agent's own program does in the copy. `None` where it works only through Convene's tools.
pub(crate) fn visit(agent: &Agent, order: &TurnOrder) -> Option<Visit> {
    let visit = match (&order.capture, order.turn.purpose.task()) {
        (Some(_), _) => Visit::Write,
        (None, Some(_)) => Visit::Inspect,
        (None, None) => Visit::Discuss,
    };
    agent.settings.runner.is_outside().then_some(visit)
}

impl Runners {
    pub fn new(data: Arc<Data>, keys: Arc<Keys>, built_in: BuiltIn, limits: Limits) -> Self {
        let feed = data.feed.clone();
        Self {
            coding_agents: CodingAgents::new(&data.home),
            gateways: Gateways::new(&data.home),
            servers: Servers::new(limits, move || feed.publish(Change::Workspace)),
            built_in,
            data,
            keys,
        }
    }

    pub async fn shutdown(&self) {
        tokio::join!(
            self.coding_agents.shutdown(),
            self.gateways.shutdown(),
            self.servers.shutdown()
        );
    }

    /// Gives the turn the models and secrets that come with the runner.
    pub async fn runner<'a>(
        &'a self,
        agent: &'a Agent,
        (team, order): (&TeamSettings, &TurnOrder),
        turn: &mut Turn,
        host: &dyn Host,
    ) -> Result<Box<dyn Runner + 'a>> {
        let runner: Box<dyn Runner> = match &agent.settings.runner {
            RunnerSettings::BuiltIn => {
                turn.models = self
                    .endpoints(agent, team.local_only, order.escalation)
                    .await?;
                Box::new(self.built_in_runner(agent, team, turn, host).await?)
            }
            RunnerSettings::Acp(program) => Box::new(AcpRunner {
                agents: &self.coding_agents,
                id: &agent.id,
                agent: program,
                setting: self.acp_setting()?,
            }),
            RunnerSettings::Openclaw(on) => {
                let gateway = self.data.store.gateway(&on.gateway)?;
                let gateway = gateway.ok_or_else(|| GatewayError::Gone {
                    agent: agent.settings.name.clone(),
                })?;
                Box::new(GatewayRunner {
                    gateways: &self.gateways,
                    target: self.gateway_target(&gateway).await?,
                    agent: on,
                })
            }
        };
        // Last, so that the keys that have just been fetched are among them.
        turn.secrets.extend(self.keys.secrets()?.0);
        Ok(runner)
    }

    /// Why the agent can take only read-only tasks, as far as that can be found out in a few
    /// seconds. Any other fault is left for its first turn to report.
    pub async fn restriction(&self, agent: &Agent) -> Option<Error> {
        let RunnerSettings::Openclaw(on) = &agent.settings.runner else {
            return None;
        };
        let gateway = self.data.store.gateway(&on.gateway).ok()??;
        let target = self.gateway_target(&gateway).await.ok()?;
        self.gateways.restriction(target).await
    }

    pub fn acp_setting(&self) -> Result<Setting> {
        Ok(Setting {
            hidden_variables: self.keys.key_variables()?,
            user_home: self.data.user_home().map(Into::into),
        })
    }

    async fn gateway_target(&self, gateway: &Gateway) -> Result<Target> {
        let key = self.keys.get(gateway.into()).await?;
        Target::new(&gateway.settings, key, &self.openclaw_variables().await)
    }

    /// Whether the agent, or one of its servers on this machine, is free to write to the user's folder.
    pub async fn may_stray(&self, agent: &Agent) -> Result<bool> {
        let AgentSettings {
            runner, servers, ..
        } = &agent.settings;
        if !runner.is_outside() && servers.is_empty() {
            return Ok(false);
        }
        let sandbox = convene_workspace::sandbox().await;
        let is_free = |Server { id, settings }: &Server| {
            servers.contains(id)
                && !convene_mcp::is_remote(settings)
                && !settings.transport.is_confined(sandbox)
        };
        Ok(runner.is_unconfined(sandbox) || self.data.store.servers()?.iter().any(is_free))
    }

    /// An engine that is given no home folder sees nothing of the user's OpenClaw.
    pub async fn openclaw_variables(&self) -> Variables {
        user_env::load().await;
        match self.data.user_home() {
            Some(home) => Variables::of_user(home, user_env::vars_os()),
            None => Variables::default(),
        }
    }

    /// What commands run with in a copy of the project.
    pub fn environment(&self, settings: &TeamSettings) -> Result<Environment> {
        let access = settings.folder.as_ref().map(|it| self.data.access_of(it));
        Ok(Environment {
            setup: settings.setup.clone(),
            installed_for: None,
            copy_files: settings.copy_files.clone(),
            checks_network: settings.network(settings.checks_network),
            commands_network: settings.network(settings.commands_network),
            access: access.transpose()?.unwrap_or_default(),
            limits: Default::default(),
            hidden_variables: self.keys.key_variables()?,
            secrets: SecretPolicy {
                keys: self.keys.secrets()?.0,
                shared: settings.shared_secrets.clone(),
            },
        })
    }
}
