//! Acts on what a program says for itself during a prompt.

use std::time::{SystemTime, UNIX_EPOCH};

use agent_client_protocol::v1::schema::{NoticeSeverity, SessionUpdate};
use convene_agent::Progress;
use convene_protocol::{AcpError, LiveState};

use super::Prompt;
use crate::{
    aside::{Aside, Retry},
    codex, gemini,
    preset::Kind,
    text_of,
    transcript::Change,
};

impl Prompt<'_, '_> {
    pub(super) fn heed(&mut self, aside: Aside) -> Result<Change, AcpError> {
        let shown = match aside {
            Aside::Warning(text) => {
                let warning = self.process.warning(&self.talk.journal.redact(&text));
                warning.map(|warning| Progress::Warning(warning.into()))
            }
            Aside::Remark => None,
            Aside::Words(words) => {
                self.words += &words;
                None
            }
            Aside::Failure => {
                self.has_failed = true;
                None
            }
            Aside::Retry(retry) => Some(Progress::State(self.retrying(retry)?)),
            Aside::Restart => {
                self.transcript.restart();
                if let Some(retry) = &self.retry {
                    self.rejected = Some(retry.cause.clone());
                }
                Some(Progress::NewText)
            }
        };
        Ok(Change::Shown(vec![shown.unwrap_or(Progress::Alive)]))
    }

    /// One refusal may be of a token that the program then renews. A second ends the prompt.
    fn retrying(&mut self, retry: Retry) -> Result<LiveState, AcpError> {
        let cause = self.talk.journal.redact(&retry.cause);
        let error = match retry.refuses_key {
            true => self.process.key_refused(&cause),
            false => self.process.failed(cause),
        };
        if retry.refuses_key && self.retry.as_ref().is_some_and(|it| it.refuses_key) {
            return Err(error);
        }
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        let at = now.saturating_add(retry.wait).as_millis() as u64;
        self.retry = Some(retry);
        Ok(LiveState::Retrying {
            error: error.into(),
            at,
        })
    }

    /// The model has answered, so no call is being made again.
    pub(super) fn end_retry(&mut self) {
        if self.retry.take().is_some() {
            self.show(Progress::State(LiveState::Working));
        }
    }
}

pub fn aside_of(update: &SessionUpdate, kind: Option<Kind>) -> Option<Aside> {
    match (update, kind) {
        (SessionUpdate::Notice(notice), _) => Some(match notice.severity {
            NoticeSeverity::Warning | NoticeSeverity::Error => {
                Aside::Warning(match &notice.description {
                    Some(description) => format!("{}: {description}", notice.title),
                    None => notice.title.clone(),
                })
            }
            _ => Aside::Remark,
        }),
        (SessionUpdate::AgentMessageChunk(chunk), Some(Kind::ClaudeCode | Kind::Codex))
            if chunk.message_id.is_none() =>
        {
            Some(Aside::Words(text_of(&chunk.content).to_owned()))
        }
        (_, Some(Kind::Codex)) => codex::aside(update),
        (_, Some(Kind::Gemini)) => gemini::aside(update),
        _ => None,
    }
}
