//! One prompt, from sending it to the record of its answer.

mod access;
mod asides;
mod ending;

use std::{sync::Arc, time::Duration};

use agent_client_protocol::v1::schema::{
    ContentBlock, PromptRequest, PromptResponse, Usage as Reported,
};
use convene_agent::{Journal, Policy, Progress, tokens_in};
use convene_protocol::{AcpError, ContextFill, Error, Result, ToolState, ToolUse, Usage};
use futures::future::BoxFuture;
use tokio::sync::mpsc;

use self::asides::aside_of;
use crate::{
    Timing,
    aside::{Aside, Retry},
    calls::{Asked, Calls, Settled},
    fingerprint,
    pool::ProcessLease,
    process::{Event, Process},
    session::{AcpSession, Mark},
    transcript::{Change, Transcript},
    usage::{self, Meter},
};

pub use access::ask;
pub use ending::Ending;

/// Bytes. No real answer comes near it.
const LONGEST_ANSWER: usize = 4 << 20;

/// What the prompts of one turn share.
pub struct Exchange<'a> {
    pub journal: Journal<'a>,
    pub mark: Mark,
    pub policy: &'a Policy<'a>,
    pub timing: Timing,
    /// The tool calls of its earlier prompts.
    pub tools: Vec<ToolUse>,
}

/// Dropped before its answer, it cancels the prompt and records what that has cost.
pub struct Prompt<'p, 'a> {
    talk: &'p mut Exchange<'a>,
    lease: Arc<ProcessLease>,
    process: Arc<Process>,
    session: Arc<AcpSession>,
    answer: Option<BoxFuture<'static, Result<PromptResponse, AcpError>>>,
    events: mpsc::UnboundedReceiver<Event>,
    calls: Calls<'p>,
    transcript: Transcript,
    meter: Meter,
    /// The program's latest words of its own.
    words: String,
    has_failed: bool,
    /// The failed model call that is being made again.
    retry: Option<Retry>,
    /// Why Gemini CLI has thrown a reply away, if the model has called no tool since.
    rejected: Option<String>,
    is_marked: bool,
    is_paid: bool,
}

impl<'p, 'a> Prompt<'p, 'a> {
    pub fn send(
        talk: &'p mut Exchange<'a>,
        lease: &'p Arc<ProcessLease>,
        process: Arc<Process>,
        session: Arc<AcpSession>,
        texts: Vec<String>,
    ) -> Self {
        let (sender, events) = mpsc::unbounded_channel();
        if let Some(route) = &session.route {
            route.lead_to(sender.clone());
        }
        process.listeners.listen(session.id.clone(), sender);
        let sent = tokens_in(texts.iter().map(String::len).sum());
        let context = match talk.mark.context {
            0 => tokens_in(
                process.preset.map_or(0, |it| it.prompt_bytes) + talk.policy.turn.system.len(),
            ),
            known => known,
        };
        let blocks = texts.into_iter().map(ContentBlock::from).collect();
        talk.policy.host.progress(Progress::NewText);
        let answer = process.send(PromptRequest::new(session.id.clone(), blocks));
        Self {
            answer: Some(Box::pin(answer)),
            calls: Calls::new(talk.policy, &lease.folder),
            meter: Meter {
                context: context.saturating_add(sent),
                program: process.kind(),
            },
            transcript: Transcript::new(process.kind()),
            words: String::new(),
            has_failed: false,
            retry: None,
            rejected: None,
            lease: lease.clone(),
            is_marked: false,
            is_paid: false,
            talk,
            process,
            session,
            events,
        }
    }

    pub async fn finish(mut self) -> Result<Ending> {
        let response = self.follow().await;
        let reported = response.as_ref().ok().and_then(|it| it.usage.clone());
        let ending = match response {
            Ok(response) => self.ending(response.stop_reason).await,
            Err(error) => Err(self.explained(error)),
        };
        let is_lost = matches!(
            ending,
            Err(Error::Acp(AcpError::Ended { .. } | AcpError::Silent { .. }))
        );
        if is_lost && self.transcript.has_begun() {
            self.transcript.cut_short();
        }
        let (usage, context) = self.cost(reported.as_ref());
        if ending.is_ok() {
            self.end_retry();
        }
        let tools = self.ended_tools();
        let is_kept = !self.may_be_forgotten();
        let talk = &mut *self.talk;
        if ending.is_ok() {
            talk.mark.role = Some(fingerprint(&talk.policy.turn.system));
            (talk.mark.is_unanswered, talk.mark.has_answered) = (!is_kept, is_kept);
        }
        talk.journal.mark(&talk.mark).await?;
        self.is_paid = true;
        talk.tools.extend(tools.clone());
        if !matches!(ending, Ok(Ending::Answered)) {
            talk.journal.used(tools).await?;
            if usage != Usage::default() {
                talk.journal.lose(usage).await?;
            }
            return ending;
        }
        talk.mark.told = 0;
        // An adapter that names no messages has no other words than these.
        let text = match self.transcript.text.as_str() {
            "" => self.words.trim(),
            text => text,
        };
        talk.journal.answer(text, tools, usage, context).await?;
        ending
    }

    async fn follow(&mut self) -> Result<PromptResponse> {
        loop {
            let Timing {
                tool,
                silence,
                blocked,
                ..
            } = self.talk.timing;
            let (blocked, limit) = match self.transcript.is_in_tool() {
                true => (Duration::MAX, tool),
                false => (blocked, silence),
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
                settled = self.calls.next(self.talk.mark.settled) => self.tell(settled?).await?,
                asked = access::silence(&self.process, self.talk.policy.turn, blocked, limit), if !waits_for_us => {
                    return asked.and(Err(self.process.silent(limit).into()));
                }
            }
        }
    }

    async fn tell(&mut self, settled: Settled) -> Result<()> {
        self.talk.mark.settled += 1;
        self.talk.journal.mark(&self.talk.mark).await?;
        if let Settled::Allowed(_, actions) = &settled {
            self.open_the_way(&actions.clone()).await;
        }
        self.calls.tell(settled);
        Ok(())
    }

    async fn hear(&mut self, event: Event) -> Result<()> {
        let (added, tools) = (self.transcript.progress(), self.transcript.tool_count());
        let change = match event {
            Event::Update(update) => match aside_of(&update, self.process.kind()) {
                Some(aside) => self.heed(aside)?,
                None => {
                    let change = self.transcript.hear(*update);
                    if !matches!(change, Change::Nothing) {
                        self.words.clear();
                    }
                    change
                }
            },
            Event::Retry(retry) => self.heed(Aside::Retry(retry))?,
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
        if self.transcript.progress() != added {
            self.end_retry();
        }
        if self.transcript.tool_count() != tools {
            self.rejected = None;
        }
        if self.transcript.has_begun() && !std::mem::replace(&mut self.is_marked, true) {
            let talk = &mut *self.talk;
            talk.mark.role = Some(fingerprint(&talk.policy.turn.system));
            talk.mark.told = talk.journal.unanswered().len();
            talk.journal.mark(&talk.mark).await?;
        }
        if self.transcript.text.len().max(self.words.len()) > LONGEST_ANSWER {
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
            self.show(match progress {
                Progress::Text(text) => Progress::Text(self.talk.journal.redact(&text)),
                Progress::Reasoning(text) => Progress::Reasoning(self.talk.journal.redact(&text)),
                other => other,
            });
        }
        if self.retry.is_some() {
            self.ask_about_provider().await?;
        }
        self.ask_about_ended_tools().await
    }

    fn show(&self, progress: Progress) {
        self.talk.policy.host.progress(progress);
    }

    /// The tool calls for the record, in which none is still running.
    fn ended_tools(&self) -> Vec<ToolUse> {
        let mut tools = self.tools();
        let unfinished = tools.iter_mut().filter(|it| it.state == ToolState::Running);
        unfinished.for_each(|tool| tool.state = ToolState::Failed);
        tools
    }

    fn tools(&self) -> Vec<ToolUse> {
        let folder = self.lease.folder.to_string_lossy();
        let redacted = self.transcript.tool_uses(&folder).map(|tool| ToolUse {
            subject: self.talk.journal.redact(&tool.subject),
            output: self.talk.journal.redact(&tool.output),
            diff: self.talk.journal.redact(&tool.diff),
            ..tool
        });
        redacted.collect()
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
        if let Some(proxy) = self.process.confinement.as_ref().and_then(|it| it.proxy()) {
            proxy.dismiss();
        }
        // Its price is part of the session's total, and so comes with the next answer.
        if !self.is_paid {
            self.talk.journal.used_now(self.ended_tools());
            self.transcript.cut_short();
            let usage = self.meter.usage(&self.transcript, None);
            self.talk.journal.lose_now(usage);
        }
    }
}
