//! The stored messages of one run.

use convene_engine::Engine;
use convene_protocol::{
    Message, MessageBody, Outcome, Result, RunView, TurnKind, command::ChatHistory,
};

const PAGE: u32 = 200;

#[derive(Default)]
pub struct Transcript {
    messages: Vec<Message>,
    cursor: u64,
}

impl Transcript {
    /// Returns the messages that were not yet read.
    pub async fn catch_up(&mut self, engine: &Engine, view: &RunView) -> Result<&[Message]> {
        let known = self.messages.len();
        loop {
            let request = ChatHistory {
                chat: view.chat.clone(),
                after: Some(self.cursor),
                before: None,
                limit: PAGE,
            };
            let page = engine.chat_history(request).await?;
            let Some(last) = page.last() else {
                return Ok(&self.messages[known..]);
            };
            self.cursor = last.seq;
            self.messages
                .extend(page.into_iter().filter(|message| message.run == view.id));
        }
    }

    /// What the team says in the end: the controller's summary, or the reply to a question.
    pub fn answer(&self, view: &RunView) -> Option<String> {
        let bodies = self.messages.iter().rev().map(|message| &message.body);
        let since_user = bodies.take_while(|body| !matches!(body, MessageBody::User { .. }));
        let mut answers = Vec::new();
        for body in since_user {
            if let MessageBody::Reply { kind, text, .. } = body
                && concludes(*kind, view)
                && !text.trim().is_empty()
            {
                answers.insert(0, text.trim());
                // Each agent that was mentioned answers for itself; the controller's last word stands alone.
                if *kind != TurnKind::Chat {
                    break;
                }
            }
        }
        (!answers.is_empty()).then(|| answers.join("\n\n"))
    }
}

/// Whether a reply of this kind is the run's answer, and so no part of its progress.
pub fn concludes(kind: TurnKind, view: &RunView) -> bool {
    match kind {
        TurnKind::Summary => true,
        TurnKind::Steer | TurnKind::Chat => view.status.outcome == Some(Outcome::Answered),
        _ => false,
    }
}
