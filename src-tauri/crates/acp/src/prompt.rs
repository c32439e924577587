//! One prompt, from sending it to the record of its answer.

use std::sync::Arc;

use agent_client_protocol::v1::schema::{
    ContentBlock, PromptRequest, PromptResponse, StopReason, Usage as Reported,
};
use convene_protocol::{AcpError, ContextFill, Result, ToolState, ToolUse, Usage};
use convene_runtime::{
    Progress,
    outside::{Journal, Policy, tokens_in},
};
use futures::future::BoxFuture;
use tokio::{sync::mpsc, time::sleep};

use crate::{
    Timing,
    calls::{Asked, Calls},
    fingerprint,
    pool::Lease,
    process::{Event, Process},
    session::{Mark, Session},
    transcript::{Change, Transcript},
    usage::{self, Meter},
};

/// Bytes. No real answer comes near it.
const LONGEST_ANSWER: usize = 4 << 20;

/// What the prompts of one turn share.
pub struct Conversation<'a> {
    pub journal: Journal<'a>,
    pub mark: Mark,
    pub policy: &'a Policy<'a>,
    pub timing: Timing,
    /// The tool calls of its earlier prompts.
    pub tools: Vec<ToolUse>,
}

/// Dropped before its answer, it cancels the prompt and records what that has cost.
pub struct Prompt<'p, 'a> {
    talk: &'p mut Conversation<'a>,
    lease: Arc<Lease>,
    process: Arc<Process>,
    session: Arc<Session>,
    answer: Option<BoxFuture<'static, Result<PromptResponse, AcpError>>>,
    events: mpsc::UnboundedReceiver<Event>,
    calls: Calls<'p>,
    transcript: Transcript,
    meter: Meter,
    is_marked: bool,
    is_paid: bool,
}

impl<'p, 'a> Prompt<'p, 'a> {
    pub fn send(
        talk: &'p mut Conversation<'a>,
        lease: &'p Arc<Lease>,
        process: Arc<Process>,
        session: Arc<Session>,
        texts: Vec<String>,
    ) -> Self {
        let (sender, events) = mpsc::unbounded_channel();
        if let Some(line) = &session.line {
            line.lead_to(sender.clone());
        }
        process.listeners.listen(session.id.clone(), sender);
        let sent = tokens_in(texts.iter().map(String::len).sum());
        let blocks = texts.into_iter().map(ContentBlock::from).collect();
        talk.policy.host.progress(Progress::NewText);
        let answer = process.send(PromptRequest::new(session.id.clone(), blocks));
        Self {
            answer: Some(Box::pin(answer)),
            calls: Calls::new(talk.policy, &lease.folder),
            meter: Meter {
                context: talk.mark.context.saturating_add(sent),
                reports_last_call: process.is_opencode(),
            },
            transcript: Transcript::default(),
            lease: lease.clone(),
            is_marked: false,
            is_paid: false,
            talk,
            process,
            session,
            events,
        }
    }

    pub async fn finish(mut self) -> Result<()> {
        let response = self.follow().await;
        let program = self.process.name.clone();
        let reported = response.as_ref().ok().and_then(|it| it.usage.clone());
        let outcome = response.and_then(|response| match response.stop_reason {
            StopReason::EndTurn => Ok(()),
            StopReason::Refusal => Err(AcpError::Refused { program }.into()),
            _ => Err(AcpError::CutOff { program }.into()),
        });
        let (usage, context) = self.cost(reported.as_ref());
        let talk = &mut *self.talk;
        if outcome.is_ok() {
            talk.mark.role = Some(fingerprint(&talk.policy.turn.system));
        }
        talk.journal.mark(&talk.mark).await?;
        self.is_paid = true;
        if outcome.is_err() {
            if usage != Usage::default() {
                self.talk.journal.lose(usage).await?;
            }
            return outcome;
        }
        let mut tools = self.tools();
        let unfinished = tools.iter_mut().filter(|it| it.state == ToolState::Running);
        unfinished.for_each(|tool| tool.state = ToolState::Failed);
        self.talk.tools.extend(tools.clone());
        self.talk.mark.told = 0;
        let text = &self.transcript.text;
        self.talk.journal.answer(text, tools, usage, context).await
    }

    async fn follow(&mut self) -> Result<PromptResponse> {
        loop {
            let limit = match self.transcript.is_in_tool() {
                true => self.talk.timing.tool,
                false => self.talk.timing.silence,
            };
            let waits_for_us = !self.calls.is_empty();
            let answer = self.answer.as_mut().expect("it is kept until it has come");
            tokio::select! {
                // All that was sent before the answer is queued by the time that it comes.
                biased;
                Some(event) = self.events.recv() => self.hear(event).await?,
                answer = answer => {
                    self.answer = None;
                    while let Ok(event) = self.events.try_recv() {
                        self.hear(event).await?;
                    }
                    return Ok(answer?);
                }
                settled = self.calls.next(self.talk.mark.settled) => {
                    let settled = settled?;
                    self.talk.mark.settled += 1;
                    self.talk.journal.mark(&self.talk.mark).await?;
                    self.calls.tell(settled);
                }
                () = sleep(limit), if !waits_for_us => return Err(self.process.silent(limit).into()),
            }
        }
    }

    async fn hear(&mut self, event: Event) -> Result<()> {
        let change = match event {
            Event::Update(update) => self.transcript.hear(*update),
            Event::Permission(request) => {
                let tool = Box::new(self.transcript.asked_about(&request.call));
                self.calls.push(Asked::Permission(request, tool));
                Change::Tools
            }
            Event::Call(call) => {
                self.calls.push(Asked::Call(call));
                Change::Nothing
            }
        };
        if self.transcript.has_begun() && !std::mem::replace(&mut self.is_marked, true) {
            let talk = &mut *self.talk;
            talk.mark.role = Some(fingerprint(&talk.policy.turn.system));
            talk.mark.told = talk.journal.unanswered().len();
            talk.journal.mark(&talk.mark).await?;
        }
        if self.transcript.text.len() > LONGEST_ANSWER {
            let program = self.process.name.clone();
            return Err(AcpError::CutOff { program }.into());
        }
        let shown = match change {
            Change::Nothing => vec![Progress::Alive],
            Change::Tools => vec![Progress::Tools(
                [&self.talk.tools[..], &self.tools()].concat(),
            )],
            Change::Shown(shown) => shown,
        };
        for progress in shown {
            self.talk.policy.host.progress(match progress {
                Progress::Text(text) => Progress::Text(self.talk.journal.blank(&text)),
                other => other,
            });
        }
        Ok(())
    }

    fn tools(&self) -> Vec<ToolUse> {
        let folder = self.lease.folder.to_string_lossy();
        let blanked = self.transcript.tool_uses(&folder).map(|tool| ToolUse {
            subject: self.talk.journal.blank(&tool.subject),
            output: self.talk.journal.blank(&tool.output),
            ..tool
        });
        blanked.collect()
    }

    fn cost(&mut self, reported: Option<&Reported>) -> (Usage, Option<ContextFill>) {
        let (cost, context) = usage::settle(&self.transcript, &mut self.talk.mark);
        let usage = self.meter.usage(&self.transcript, reported);
        (Usage { cost, ..usage }, context)
    }
}

impl Drop for Prompt<'_, '_> {
    fn drop(&mut self) {
        if let Some(answer) = self.answer.take() {
            self.process.cancel(&self.session.id);
            self.lease.clone().see_out(answer);
        }
        // Its price is part of the session's total, and so comes with the next answer.
        if !self.is_paid && self.transcript.has_begun() {
            let usage = self.meter.usage(&self.transcript, None);
            self.talk.journal.lose_now(usage);
        }
    }
}
