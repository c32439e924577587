//! One coding agent, as the engine sees it.

use async_trait::async_trait;
use convene_agent::{Host, Leftovers, Reply, Runner, Turn};
use convene_protocol::{AcpAgent, AgentId, Result};

use crate::{
    CodingAgents, Setting, litter,
    opencode::stamp::{STAMPED_FILES, is_only_stamped},
    turn::{self, TurnOwner},
};

pub struct AcpRunner<'a> {
    pub agents: &'a CodingAgents,
    pub id: &'a AgentId,
    pub agent: &'a AcpAgent,
    pub setting: Setting,
}

#[async_trait]
impl Runner for AcpRunner<'_> {
    async fn take_turn(&self, turn: &Turn, host: &dyn Host) -> Result<Reply> {
        let member = TurnOwner {
            id: self.id,
            agent: self.agent,
            setting: &self.setting,
        };
        turn::take(self.agents, member, turn, host).await
    }

    async fn leftovers(&self, turn: &Turn, host: &dyn Host) -> Result<Leftovers> {
        Ok(Leftovers {
            empty_files: litter::possible_litter(self.agent, turn, host).await?,
            edits: STAMPED_FILES
                .map(|path| (path, is_only_stamped as _))
                .into(),
        })
    }
}
