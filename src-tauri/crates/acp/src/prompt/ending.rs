//! What the end of a prompt means for its turn.

use agent_client_protocol::v1::schema::StopReason;
use convene_agent::{Progress, step::Outcome};
use convene_protocol::{AcpError, Error, Result, ToolUse};

use super::Prompt;
use crate::{aside::provider_message, preset::Kind, team_tool::TeamTool};

/// How a prompt ended, if the turn can go on.
pub enum Ending {
    Answered,
    /// Codex has no other "no" than one that ends the prompt.
    Refused(Vec<ToolUse>),
    /// It answered without what these calls have returned since.
    Early(Vec<(TeamTool, Outcome)>),
}

impl Prompt<'_, '_> {
    pub(super) async fn ending(&mut self, reason: StopReason) -> Result<Ending> {
        let program = self.process.name.clone();
        let error = match reason {
            _ if self.has_failed => self.process.failed(provider_message(&self.words)),
            // Gemini CLI ends in the usual way when it has thrown its last attempt away too.
            StopReason::EndTurn => match &self.rejected {
                Some(cause) if self.transcript.last_message().is_none() => {
                    self.process.failed(cause)
                }
                _ => return self.answered().await,
            },
            StopReason::Cancelled if !self.calls.refused.is_empty() => {
                let folder = self.lease.folder.to_string_lossy();
                let refused = self.calls.refused.iter().map(|tool| tool.shown(&folder));
                return Ok(Ending::Refused(refused.collect()));
            }
            StopReason::Cancelled => AcpError::Cancelled { program },
            StopReason::Refusal => AcpError::Refused { program },
            _ => AcpError::CutOff { program },
        };
        Err(error.into())
    }

    async fn answered(&mut self) -> Result<Ending> {
        // Of other programs we do not know that they ask for tools before they need them.
        let route = self.process.preset.and(self.session.route.as_ref());
        if route.is_some_and(|route| route.take_unused()) {
            let program = self.process.name.clone();
            let warning = AcpError::TeamToolsBlocked { program };
            self.show(Progress::Warning(warning.into()));
        }
        self.calls.close();
        while !self.calls.is_empty() {
            let settled = self.calls.next(self.talk.mark.settled).await?;
            self.tell(settled).await?;
        }
        Ok(match std::mem::take(&mut self.calls.late) {
            late if late.is_empty() => Ending::Answered,
            late => Ending::Early(late),
        })
    }

    /// Gemini CLI does not say whether it has thrown the last reply away, and the prompt with it.
    pub(super) fn may_be_forgotten(&self) -> bool {
        self.process.is(Kind::Gemini)
            && (self.rejected.is_some() || self.transcript.text.trim().is_empty())
    }

    pub(super) fn explained(&mut self, error: Error) -> Error {
        let Error::Acp(told) = &error else {
            return error;
        };
        match (self.process.kind(), told, self.transcript.last_message()) {
            // Codex opens no session until it is signed in, so it asks again only after its provider's 401.
            (Some(Kind::Codex), AcpError::SignIn { .. }, _) => {
                self.process.key_refused("401 Unauthorized").into()
            }
            // Claude Code sends its provider's refusal as a message of the model's.
            (Some(Kind::ClaudeCode), AcpError::SignIn { .. }, Some(message)) => {
                let cause = message.split_once("API Error: ").map_or(message, |it| it.1);
                let error = self.process.key_refused(&self.talk.journal.redact(cause));
                self.transcript.retract();
                error.into()
            }
            (Some(Kind::ClaudeCode), AcpError::Failed { .. }, Some(message))
                if message.starts_with("API Error: ") =>
            {
                self.transcript.retract();
                error
            }
            _ => error,
        }
    }
}
