//! Makes the runner that an agent's settings call for. Turns are the same for all from there on.

mod built_in;

use convene_acp::{AcpRunner, Setting};
use convene_agent::{Host, Runner, Turn};
use convene_flow::TurnOrder;
use convene_openclaw::{GatewayRunner, Target};
use convene_protocol::{Agent, Error, Gateway, GatewayError, Result, RunnerSettings, TeamSettings};

use crate::Engine;

impl Engine {
    /// Gives the turn the models and secrets that come with the runner.
    pub(crate) async fn runner<'a>(
        &'a self,
        agent: &'a Agent,
        (team, order): (&TeamSettings, &TurnOrder),
        turn: &mut Turn,
        host: &dyn Host,
    ) -> Result<Box<dyn Runner + 'a>> {
        Ok(match &agent.settings.runner {
            RunnerSettings::BuiltIn => {
                turn.models = self.endpoints(agent, team.local_only, order.lift).await?;
                Box::new(self.built_in_runner(agent, team, turn, host).await?)
            }
            RunnerSettings::Acp(program) => Box::new(AcpRunner {
                agents: &self.0.coding_agents,
                id: &agent.id,
                agent: program,
                setting: self.acp_setting()?,
            }),
            RunnerSettings::Openclaw(on) => {
                let gateway = self.store().gateway(&on.gateway)?;
                let gateway = gateway.ok_or_else(|| GatewayError::Gone {
                    agent: agent.settings.name.clone(),
                })?;
                Box::new(GatewayRunner {
                    gateways: &self.0.gateways,
                    target: self.gateway_target(&gateway).await?,
                    agent: on,
                })
            }
        })
    }

    /// Why the agent can take only read-only tasks, as far as that can be found out in a few
    /// seconds. Any other fault is left for its first turn to report.
    pub(crate) async fn restriction(&self, agent: &Agent) -> Option<Error> {
        let RunnerSettings::Openclaw(on) = &agent.settings.runner else {
            return None;
        };
        let gateway = self.store().gateway(&on.gateway).ok()??;
        let target = self.gateway_target(&gateway).await.ok()?;
        self.0.gateways.restriction(target).await
    }

    pub(crate) fn acp_setting(&self) -> Result<Setting> {
        Ok(Setting {
            hidden_variables: self.key_variables()?,
            user_home: self.user_home().map(Into::into),
        })
    }

    async fn gateway_target(&self, gateway: &Gateway) -> Result<Target> {
        let key = self.0.keys.get(gateway.into()).await?;
        Target::new(&gateway.settings, key, &self.openclaw_variables().await)
    }
}
