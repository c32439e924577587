//! A built-in agent's turn, with the MCP servers and skills that it is granted.

use convene_protocol::{Agent, Result, TeamSettings};
use convene_runtime::{Host, Reply, Runtime, Turn};

use crate::Engine;

impl Engine {
    pub(crate) async fn built_in_turn(
        &self,
        _agent: &Agent,
        _team: &TeamSettings,
        turn: Turn,
        host: &dyn Host,
    ) -> Result<Reply> {
        self.0.options.runtime.take_turn(&turn, host).await
    }
}
