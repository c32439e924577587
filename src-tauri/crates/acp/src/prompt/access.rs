//! Turns what the sandbox has kept a program from into a question for the user.

use std::time::Duration;

use convene_agent::Turn;
use convene_protocol::{Action, Reach, Result, text::clip};
use convene_tools::fetchable_host;
use tokio::time::sleep;

use super::Prompt;
use crate::process::Process;

/// Characters of a command that the question quotes.
const QUOTED: usize = 500;

/// Fails with the question, unless the user has answered it before.
pub fn ask(turn: &Turn, what: &str, missed: &[Reach]) -> Result<()> {
    let Some(copy) = &turn.worktree else {
        return Ok(());
    };
    copy.note_missed(&clip(what, QUOTED), missed);
    Ok(copy.require_answers()?)
}

/// Returns after `limit`, or with the question if a host that it was refused may be what it waits for.
pub(super) async fn silence(
    process: &Process,
    turn: &Turn,
    blocked: Duration,
    limit: Duration,
) -> Result<()> {
    let asking = async {
        loop {
            sleep(blocked).await;
            ask(turn, &process.name, &process.take_missed("").await)?;
        }
    };
    tokio::time::timeout(limit, asking).await.unwrap_or(Ok(()))
}

impl Prompt<'_, '_> {
    /// Asks the user about what the sandbox refused to the calls that have failed, as for a built-in agent.
    pub(super) async fn ask_about_ended_tools(&mut self) -> Result<()> {
        for tool in self.transcript.take_ended() {
            if tool.has_failed() {
                let missed = self.process.take_missed(&tool.tail).await;
                let what = self.talk.journal.redact(&tool.subject());
                let asked = ask(self.talk.policy.turn, &what, &missed);
                asked.inspect_err(|_| self.talk.mark.missed = missed)?;
            } else if !self.transcript.is_in_tool() {
                self.process.take_missed("").await;
            }
        }
        Ok(())
    }

    pub(super) async fn ask_about_provider(&mut self) -> Result<()> {
        let missed = self.process.take_missed("").await;
        ask(self.talk.policy.turn, &self.process.name, &missed)
    }

    /// A page that it may fetch is fetched by its own process. The way is open until the prompt ends.
    pub(super) async fn open_the_way(&mut self, allowed: &[Action]) {
        let Some(proxy) = self.process.confinement.as_ref().and_then(|it| it.proxy()) else {
            return;
        };
        for action in allowed {
            if let Action::Fetch { url } = action
                && let Some(host) = fetchable_host(url, &self.talk.policy.turn.allowed_hosts).await
            {
                proxy.admit(host);
            }
        }
    }
}
