//! One call to a model: its slot, what a watcher sees of it, and what is recorded.

use convene_agent::{
    Message, Progress,
    session::Session,
    step::{Answer, Step},
};
use convene_protocol::{ContextFill, LiveState, Result};

use super::{Caller, Target, still_full};
use crate::{
    compact::{self, HistoryBudget},
    meter::Meter,
    model::{Failure, Piece, Request},
    think::ThinkFilter,
};

impl Caller<'_> {
    /// Holds its slot until the cost is recorded, so that the next call in the queue is checked
    /// against a budget that includes it. When `compacting`, it asks for notes and shows no text.
    /// Notes that are written on a guess are only tried.
    pub(super) async fn attempt(
        &self,
        target: &Target<'_>,
        session: &mut Session<'_>,
        compacting: Option<HistoryBudget>,
        is_guess: bool,
    ) -> Result<Result<Answer, Failure>> {
        let (endpoint, facts) = (target.endpoint, &target.facts);
        let size = facts.context;
        let _slot = self.runtime.slots.take(&endpoint.provider, self.host).await;
        self.host.may_call().await?;
        if !self.turn.compact {
            session.hear_user().await?;
        }
        self.host.progress(Progress::State(LiveState::Working));
        self.host.progress(Progress::NewText);

        let brief = compacting.map(|room| compact::brief(&session.messages(), room));
        let mut request = match &brief {
            Some(brief) => Request {
                system: compact::SYSTEM,
                messages: vec![Message::User(brief)],
                tools: &[],
                tool_bytes: 0,
                may_call_tools: false,
                schema: None,
                ..self.request(Vec::new(), size, session)
            },
            None => self.request(session.messages(), size, session),
        };
        request.max_output = facts.output;
        let mut filter = ThinkFilter::default();
        let mut meter = Meter::start(self.host, self.turn, endpoint, facts, request.bytes());
        let mut hear = |piece: Piece| match piece {
            Piece::Text(text) if compacting.is_none() => {
                meter.output_bytes += text.len();
                let shown = filter.push(text);
                self.show_reasoning(filter.take_thought());
                self.show_text(shown);
            }
            Piece::Reasoning(text) if compacting.is_none() => {
                meter.output_bytes += text.len();
                self.show_reasoning(text.to_owned());
            }
            Piece::Text(text) | Piece::Reasoning(text) | Piece::Unseen(text) => {
                meter.output_bytes += text.len();
                self.host.progress(Progress::Alive);
            }
        };
        let result = target.model.answer(&request, &mut hear).await;

        let reported = match &result {
            Ok((_, tokens)) => Some(*tokens),
            Err(failure) => failure.tokens.as_deref().copied(),
        };
        let had_begun = meter.output_bytes > 0 || reported.is_some();
        let usage = meter.finish(reported.unwrap_or_default());
        match result {
            Ok((answer, _)) if compacting.is_some() => {
                let spare = self.load(size, session).spare(self.turn.is_repair());
                let notes = match self.turn.compact {
                    true => compact::notes_on_request(&answer),
                    false => compact::notes(&answer, &session.messages(), spare),
                };
                let Some(text) = notes else {
                    session.record_paid(Step::Lost, usage, None).await?;
                    return Ok(Err(still_full(endpoint)));
                };
                if is_guess {
                    session.record_paid(Step::Lost, usage, None).await?;
                    session.try_notes(text);
                } else {
                    let notes = Step::Notes { text };
                    session.record_paid(notes, usage, None).await?;
                    self.host.progress(Progress::Compacted);
                }
                Ok(Ok(answer))
            }
            Ok((answer, _)) => {
                self.show_text(filter.finish());
                let used = usage.total();
                // The sample's script has no context.
                let context = (used > 0).then_some(ContextFill { used, size });
                let step = Step::Answer(answer.clone());
                session.record_paid(step, usage, context).await?;
                Ok(Ok(answer))
            }
            Err(failure) => {
                if had_begun {
                    self.host.progress(Progress::NewText);
                    session.record_paid(Step::Lost, usage, None).await?;
                }
                Ok(Err(failure))
            }
        }
    }

    fn show_reasoning(&self, text: String) {
        if !text.is_empty() {
            self.host.progress(Progress::Reasoning(text));
        }
    }

    fn show_text(&self, text: String) {
        self.host.progress(match text.is_empty() {
            true => Progress::Alive,
            false => Progress::Text(text),
        });
    }
}
