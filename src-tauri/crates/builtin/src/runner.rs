//! One built-in agent, with its tools.

use async_trait::async_trait;
use convene_agent::{AnyTool, Host, Keys, Reply, Runner, Turn};
use convene_protocol::Result;
use convene_tools::{SearchClient, StandardTools};

use crate::{built_in::BuiltIn, turn_loop::run_turn};

pub struct BuiltInRunner<'a> {
    shared: &'a BuiltIn,
    standard: StandardTools,
    granted: Vec<Box<dyn AnyTool>>,
}

impl<'a> BuiltInRunner<'a> {
    /// `granted` are the tools of the agent's skills and MCP servers.
    pub fn new(
        shared: &'a BuiltIn,
        search: Option<Result<SearchClient>>,
        granted: Vec<Box<dyn AnyTool>>,
    ) -> Self {
        Self {
            shared,
            standard: StandardTools::new(shared.resolver.clone(), search),
            granted,
        }
    }
}

#[async_trait]
impl Runner for BuiltInRunner<'_> {
    async fn take_turn(&self, turn: &Turn, host: &dyn Host) -> Result<Reply> {
        // A file with one of these in it must not come back with the mark that `Keys` leaves.
        if let Some(worktree) = &turn.worktree {
            worktree.withhold(Keys::of(turn).all());
        }
        let mut tools = Vec::from_iter(self.standard.iter());
        tools.extend(self.granted.iter().map(|tool| &**tool as &dyn AnyTool));
        run_turn(self.shared, &tools, turn, host).await
    }
}
