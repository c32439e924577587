//! A way of running an agent: built in, over ACP, or on a gateway.

use async_trait::async_trait;
use convene_protocol::{Result, ToolUse};

use crate::{host::Host, turn::Turn};

/// Takes one agent's turns.
#[async_trait]
pub trait Runner: Send + Sync {
    /// Called again with the same id, it goes on from what the host has recorded: no stored answer
    /// is requested again, and no stored tool call runs again. Dropping the future stops the turn
    /// and all that it started.
    async fn take_turn(&self, turn: &Turn, host: &dyn Host) -> Result<Reply>;

    /// Asked once the turn has ended, in whatever way.
    async fn leftovers(&self, _turn: &Turn, _host: &dyn Host) -> Result<Leftovers> {
        Ok(Leftovers::default())
    }
}

/// A turn's answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    /// The last answer of the turn, as the model wrote it.
    pub text: String,
    pub tools: Vec<ToolUse>,
}

/// What a runner's program, and not the agent, may have changed in the copy. Paths are from its root.
#[derive(Default)]
pub struct Leftovers {
    /// Where it may have made an empty file.
    pub empty_files: Vec<&'static str>,
    /// The files that it may have edited, each with the test for an edit of its own.
    pub edits: Vec<(&'static str, IsOwnEdit)>,
}

type IsOwnEdit = fn(before: &str, after: &str) -> bool;
