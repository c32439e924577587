//! A coding agent's turn.

use convene_acp::{Member, Setting};
use convene_protocol::{AcpAgent, Agent, Result};
use convene_runtime::{Host, Reply, Turn};

use crate::Engine;

impl Engine {
    pub(crate) async fn acp_turn(
        &self,
        agent: &Agent,
        program: &AcpAgent,
        turn: &Turn,
        host: &dyn Host,
    ) -> Result<Reply> {
        let member = Member {
            id: &agent.id,
            agent: program,
            setting: &self.acp_setting()?,
        };
        self.0.coding_agents.take_turn(member, turn, host).await
    }

    pub(crate) fn acp_setting(&self) -> Result<Setting> {
        Ok(Setting {
            hidden_variables: self.key_variables()?,
            user_home: self.user_home().map(Into::into),
        })
    }
}
