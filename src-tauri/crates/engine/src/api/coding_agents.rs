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

    pub async fn coding_agent_install(
        &self,
        CodingAgentInstall { id }: CodingAgentInstall,
    ) -> Result<CodingAgent> {
        let setting = self.runners.acp_setting()?;
        self.runners.coding_agents.install(&id, &setting).await
    }

    pub async fn coding_agent_test(
        &self,
        CodingAgentTest { agent }: CodingAgentTest,
    ) -> Result<AcpOffer> {
        let setting = self.runners.acp_setting()?;
        self.runners.coding_agents.test(&agent, &setting).await
    }
}
