//! Finding, installing and trying coding agents.

use convene_protocol::{
    AcpOffer, CodingAgent, Result,
    command::{CodingAgentInstall, CodingAgentTest, GetCodingAgents},
};

use crate::Engine;

impl Engine {
    pub async fn coding_agents(&self, _: GetCodingAgents) -> Result<Vec<CodingAgent>> {
        Ok(self.runners.coding_agents.list().await)
    }

    pub async fn coding_agent_install(&self, request: CodingAgentInstall) -> Result<CodingAgent> {
        let (agents, setting) = (&self.runners.coding_agents, self.runners.acp_setting()?);
        agents.install(&request.id, &setting).await
    }

    pub async fn coding_agent_test(&self, request: CodingAgentTest) -> Result<AcpOffer> {
        let (agents, setting) = (&self.runners.coding_agents, self.runners.acp_setting()?);
        agents.test(&request.agent, &setting).await
    }
}
