//! The turn of a gateway's agent.

use convene_protocol::{Agent, Error, GatewayAgent, Result};
use convene_runtime::{Host, Reply, Turn};

use crate::Engine;

impl Engine {
    pub(crate) async fn gateway_turn(
        &self,
        _: &Agent,
        _: &GatewayAgent,
        _: Turn,
        _: &dyn Host,
    ) -> Result<Reply> {
        Err(crate::internal("UNWRITTEN"))
    }

    /// Why it can take only read-only tasks, as far as that can be found out in a few seconds.
    pub(crate) async fn gateway_restriction(&self, _: &GatewayAgent) -> Option<Error> {
        None
    }
}
