//! A coding agent's turn.

use convene_protocol::{AcpAgent, Agent, Result};
use convene_runtime::{Host, Reply, Turn};

use crate::Engine;

impl Engine {
    pub(crate) async fn acp_turn(
        &self,
        _: &Agent,
        _: &AcpAgent,
        _: Turn,
        _: &dyn Host,
    ) -> Result<Reply> {
        Err(crate::internal("UNWRITTEN"))
    }
}
