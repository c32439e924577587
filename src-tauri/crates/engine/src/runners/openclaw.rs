//! The turn of a gateway's agent.

use convene_openclaw::Target;
use convene_protocol::{Agent, Error, Gateway, GatewayAgent, GatewayError, Result};
use convene_runtime::{Host, Reply, Turn};

use crate::Engine;

impl Engine {
    pub(crate) async fn gateway_turn(
        &self,
        agent: &Agent,
        on: &GatewayAgent,
        turn: Turn,
        host: &dyn Host,
    ) -> Result<Reply> {
        let gateway = self.store().gateway(&on.gateway)?;
        let gateway = gateway.ok_or_else(|| GatewayError::Gone {
            agent: agent.settings.name.clone(),
        })?;
        let target = self.gateway_target(&gateway).await?;
        self.0.gateways.take_turn(target, on, turn, host).await
    }

    /// Why it can take only read-only tasks, as far as that can be found out in a few seconds. Any
    /// other fault is left for its first turn to report.
    pub(crate) async fn gateway_restriction(&self, on: &GatewayAgent) -> Option<Error> {
        let gateway = self.store().gateway(&on.gateway).ok()??;
        let target = self.gateway_target(&gateway).await.ok()?;
        self.0.gateways.restriction(target).await
    }

    async fn gateway_target(&self, gateway: &Gateway) -> Result<Target> {
        let key = self.0.keys.get(gateway.into()).await?;
        Target::new(&gateway.settings, key, &self.openclaw_variables().await)
    }
}
