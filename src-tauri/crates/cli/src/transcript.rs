//! The stored messages of one run.

use convene_engine::Engine;
use convene_protocol::{
    Error, Finding, Message, MessageBody, Outcome, Result, Review, RunView, TurnKind,
    command::ChatHistory,
};

use crate::wording;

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

    /// What was asked for: a summary, the replies to a question, findings, or a command's report.
    pub fn answer(&self, view: &RunView) -> Option<String> {
        let mut answers = Vec::new();
        for body in self.since_user() {
            match body {
                MessageBody::Reply {
                    speaker,
                    kind,
                    text,
                    ..
                } if concludes(*kind, view) && !text.trim().is_empty() => {
                    answers.insert(0, (speaker, text.trim().to_owned()));
                    // Each agent that was mentioned answers for itself; the controller's last word stands alone.
                    if *kind != TurnKind::Chat {
                        break;
                    }
                }
                MessageBody::Findings {
                    speaker,
                    findings,
                    subject,
                } => {
                    let text = wording::plain().review(&speaker.handle, findings, subject.as_ref());
                    answers.insert(0, (speaker, text));
                }
                _ => {}
            }
        }
        match answers.as_slice() {
            [] => sole_report(view),
            [(_, text)] => Some(text.clone()),
            several => {
                let named = several.iter().map(|(speaker, text)| {
                    format!("{}:\n{}", speaker.handle, wording::indented(text))
                });
                Some(Vec::from_iter(named).join("\n\n"))
            }
        }
    }

    /// Those of `/review`, or else of the tasks' latest reviews. `None` where no review was made, which is no clean one.
    pub fn findings(&self, view: &RunView) -> Option<Vec<Finding>> {
        let asked = self.since_user().find_map(|body| match body {
            MessageBody::Findings { findings, .. } => Some(findings.clone()),
            _ => None,
        });
        let reports = view.tasks.iter().filter_map(|task| task.reports.last());
        let reviews = Vec::from_iter(reports.flat_map(|it| it.evidence.reviews()));
        let are_made =
            !reviews.is_empty() && reviews.iter().all(|it| matches!(it, Review::Done { .. }));
        let of_tasks = Vec::from_iter(reviews.iter().flat_map(|it| it.findings()).cloned());
        asked.or((are_made || !of_tasks.is_empty()).then_some(of_tasks))
    }

    /// A run that came to rest with only a failure to show must not pass for answered in a script.
    pub fn fail_if_unanswered(&self, view: &mut RunView) -> Option<&Error> {
        if view.status.outcome != Some(Outcome::Answered) || self.answer(view).is_some() {
            return None;
        }
        let error = self.since_user().find_map(|body| match body {
            MessageBody::Failure { error, .. } => Some(error),
            _ => None,
        })?;
        view.status.outcome = Some(Outcome::Incomplete);
        Some(error)
    }

    /// Latest first.
    fn since_user(&self) -> impl Iterator<Item = &MessageBody> {
        let bodies = self.messages.iter().rev().map(|message| &message.body);
        bodies.take_while(|body| !matches!(body, MessageBody::User { .. }))
    }
}

/// Nobody sums up the one task of `/test` or `/implement`.
fn sole_report(view: &RunView) -> Option<String> {
    let has_ended = view.status.outcome.is_some() && view.status.need.is_none();
    match view.tasks.as_slice() {
        [task] if has_ended => task.reports.last().map(|it| wording::plain().report(it)),
        _ => None,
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
