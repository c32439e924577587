//! A session's recorded steps: what is due next, and what a model is shown of them.

use convene_protocol::{
    Attachment, ContextFill, ModelError, Result, StoredStep, ToolState, ToolUse, TurnId, Usage,
    text::clip,
};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Host, Keys, Message, Progress, Turn,
    step::{Answer, Call, Outcome, Setting, Start, Step},
    tokens_in,
};

/// Characters of a tool's output that a watcher sees.
const SHOWN_OUTPUT: usize = 1000;
const CUT_OFF: &str =
    "Your answer was cut off at the length limit. Give the whole answer again, much shorter.";
const NEVER_FINISHED: &str = "The turn was stopped before this call returned.";

/// Gives a tool call as a watcher sees it while it runs.
pub type Describe = fn(&Call) -> ToolUse;

/// An agent's steps in all its turns, opened for one of them.
pub struct Session<'a> {
    host: &'a dyn Host,
    turn: &'a Turn,
    /// The steps of each other turn.
    earlier: Vec<Vec<Step>>,
    steps: Vec<Step>,
    /// See [`Self::measured`].
    measured: Option<u64>,
    provisional: Option<ProvisionalNotes>,
}

/// Notes that are among the steps, but are stored only if the model answers with them.
struct ProvisionalNotes {
    at: usize,
    measured_before: Option<u64>,
}

pub enum Next {
    AskModel,
    RunTool(Pending),
    Reply(String),
}

/// A tool call that has no outcome yet.
pub struct Pending {
    pub call: Call,
    /// Its place in the turn. Providers' ids are not always unique.
    pub name: String,
    /// It began before the turn was stopped.
    pub started: Option<Start>,
}

impl<'a> Session<'a> {
    /// Records the brief and the names of the `tools`, if the turn is new.
    pub async fn open(turn: &'a Turn, tools: Vec<String>, host: &'a dyn Host) -> Result<Self> {
        let mut turns: Vec<(TurnId, Vec<Step>)> = Vec::new();
        let mut measured = None;
        for entry in host.history().await? {
            let step = read(&entry.body)?;
            measured = measure(measured, &step, entry.context);
            // A turn that was resumed after a later one moves behind it, and stays in one piece.
            let mut steps = take(&mut turns, &entry.turn);
            steps.push(step);
            turns.push((entry.turn, steps));
        }
        let mut session = Self {
            host,
            turn,
            measured,
            provisional: None,
            steps: take(&mut turns, &turn.id),
            earlier: turns.into_iter().map(|(_, steps)| steps).collect(),
        };
        if session.steps.is_empty() && !turn.compact {
            let system = turn.system.clone();
            let setting = Setting { system, tools };
            let mut earlier = session.earlier.iter().flatten().rev();
            let is_new = earlier.find_map(Step::setting) != Some(&setting);
            let brief = Step::Brief {
                text: turn.brief.clone(),
                repair: turn.is_repair(),
                images: turn.images.clone(),
                setting: is_new.then_some(setting),
            };
            session.record(brief).await?;
        }
        if let (Some(text), [Step::Brief { .. }]) = (turn.recap.clone(), &session.steps[..]) {
            session.record(Step::Notes { text }).await?;
        }
        Ok(session)
    }

    pub async fn record(&mut self, step: Step) -> Result<()> {
        self.record_paid(step, Usage::default(), None).await
    }

    pub async fn record_paid(
        &mut self,
        step: Step,
        usage: Usage,
        context: Option<ContextFill>,
    ) -> Result<()> {
        if matches!(step, Step::Answer(_))
            && let Some(notes) = self.withdraw_notes()
        {
            self.store(notes, Usage::default(), None).await?;
            self.host.progress(Progress::Compacted);
        }
        self.store(step, usage, context).await
    }

    /// Shortens the history until the next answer, which makes that final.
    pub fn try_notes(&mut self, text: String) {
        self.withdraw_notes();
        self.provisional = Some(ProvisionalNotes {
            at: self.steps.len(),
            measured_before: self.measured.take(),
        });
        self.steps.push(Step::Notes { text });
    }

    /// Brings back the history that provisional notes have replaced, and returns them.
    pub fn withdraw_notes(&mut self) -> Option<Step> {
        let provisional = self.provisional.take()?;
        self.measured = provisional.measured_before;
        Some(self.steps.remove(provisional.at))
    }

    async fn store(
        &mut self,
        step: Step,
        usage: Usage,
        context: Option<ContextFill>,
    ) -> Result<()> {
        let stored = stored(self.turn, &step, usage, context);
        let step = read(&stored.body)?;
        self.host.record(&stored).await?;
        self.measured = measure(self.measured, &step, context);
        self.steps.push(step);
        Ok(())
    }

    /// Tokens in the context: the count at the latest answer, and an estimate of what came since.
    pub fn measured(&self) -> Option<u64> {
        self.measured
    }

    /// Records what the user has sent since the last model call.
    pub async fn hear_user(&mut self) -> Result<()> {
        let is_message = |step: &&Step| matches!(step, Step::Message { .. });
        let seen = self.steps.iter().filter(is_message).count();
        for text in self.host.messages(seen).await? {
            self.record(Step::Message { text }).await?;
        }
        Ok(())
    }

    pub fn next(&self) -> Next {
        let calls = calls(&self.steps);
        if let Some(at) = calls.iter().position(|(_, outcome)| outcome.is_none()) {
            return Next::RunTool(Pending {
                call: calls[at].0.clone(),
                name: format!("call-{}", at + 1),
                started: match self.steps.last() {
                    Some(Step::Started(start)) => Some(start.clone()),
                    _ => None,
                },
            });
        }
        match self.steps.last() {
            Some(Step::Answer(answer)) if !answer.cut_off => Next::Reply(answer.text()),
            _ => Next::AskModel,
        }
    }

    /// This turn's tool calls, from this place up to the one that is running.
    pub fn tool_uses(&self, from: usize, describe: Describe) -> Vec<ToolUse> {
        let calls = calls(&self.steps);
        let finished = calls.iter().filter(|call| call.1.is_some()).count();
        let shown = calls.into_iter().take(finished + 1).skip(from);
        let tool_use = |(call, outcome): (&Call, Option<&Outcome>)| ToolUse {
            state: outcome.map_or(ToolState::Running, Outcome::state),
            output: outcome.map_or_else(String::new, |it| clip(&it.text, SHOWN_OUTPUT)),
            ..describe(call)
        };
        shown.map(tool_use).collect()
    }

    /// The session since it was last compacted. Every tool call in it has a result, as providers
    /// demand.
    pub fn messages(&self) -> Vec<Message<'_>> {
        let turns = self.turns();
        let mut shown = Vec::new();
        for (at, steps) in turns.iter().enumerate() {
            let (compacted, rest) = split_at_notes(steps);
            if matches!(rest, [Step::Notes { .. }, ..]) {
                shown = kept(&turns[..at], compacted);
            }
            shown.extend(messages(rest));
        }
        shown
    }

    /// The images that go with this session's `messages`, each with its message's place. Those of tools
    /// go with the last result of their answer, since nothing may come between results.
    pub fn images(&self, messages: &[Message]) -> Vec<(usize, &Attachment)> {
        let mut found = Vec::new();
        for steps in self.turns() {
            if let [Step::Brief { text, images, .. }, ..] = steps {
                // By identity, since two briefs can have the same words.
                let is_it = |it: &Message| matches!(it, Message::User(shown) if std::ptr::eq(*shown, text.as_str()));
                if let Some(at) = messages.iter().position(is_it) {
                    found.extend(images.iter().map(|image| (at, image)));
                }
            }
        }
        for step in self.turns().into_iter().flatten() {
            if let Step::Outcome(Outcome { text, images, .. }) = step
                && !images.is_empty()
                && let Some(at) = messages.iter().position(|it| matches!(it, Message::Result { text: shown, .. } if std::ptr::eq(*shown, text.as_str())))
            {
                let results = messages[at..].iter().take_while(|it| matches!(it, Message::Result { .. }));
                let last = at + results.count() - 1;
                found.extend(images.iter().map(|image| (last, image)));
            }
        }
        found
    }

    /// How often this turn has shortened the history.
    pub fn compactions(&self) -> usize {
        let is_notes = |step: &&Step| matches!(step, Step::Notes { .. });
        self.steps.iter().filter(is_notes).count()
    }

    /// The model whose answer this turn last had to correct.
    pub fn corrected_model(&self) -> Option<&str> {
        self.steps.windows(2).rev().find_map(|pair| match pair {
            [Step::Answer(answer), Step::Correction { .. }] => {
                Some(&*answer.source.as_ref()?.model)
            }
            _ => None,
        })
    }

    /// What no compaction takes away.
    pub fn kept(&self) -> Vec<Message<'_>> {
        kept(&self.turns()[..self.earlier.len()], &self.steps)
    }

    /// How many calls the latest answer made.
    pub fn latest_calls(&self) -> usize {
        let count = |step: &Step| match step {
            Step::Answer(answer) => Some(answer.calls().count()),
            _ => None,
        };
        self.steps.iter().rev().find_map(count).unwrap_or(0)
    }

    /// What would be left of [`Self::messages`] after compacting now, with this turn's latest
    /// notes standing in for the new ones.
    pub fn lasting(&self) -> Vec<Message<'_>> {
        let mut lasting = self.kept();
        if let [Step::Notes { text }, ..] = split_at_notes(&self.steps).1 {
            lasting.push(Message::User(text));
        }
        lasting
    }

    /// Compacting would free a tenth or more. Short of that it would lose a history, and the brief
    /// would still not fit.
    pub fn can_compact(&self) -> bool {
        let bytes = |messages: Vec<Message>| messages.iter().map(Message::bytes).sum::<usize>();
        bytes(self.lasting()) * 10 < bytes(self.messages()) * 9
    }

    /// The steps of each turn, with this turn's last.
    pub fn turns(&self) -> Vec<&[Step]> {
        let turns = self.earlier.iter().chain([&self.steps]);
        turns.map(Vec::as_slice).collect()
    }
}

/// Records a step of a turn that is being dropped, and so cannot wait.
pub fn record_now(host: &dyn Host, turn: &Turn, step: &Step, usage: Usage) {
    if let Err(error) = host.record_now(&stored(turn, step, usage, None)) {
        tracing::warn!(?error, "the last step of a stopped turn was not recorded");
    }
}

/// A step as it is stored, with no key in it.
fn stored(turn: &Turn, step: &Step, usage: Usage, context: Option<ContextFill>) -> StoredStep {
    let mut body = serde_json::to_value(step).expect("a step is plain data");
    Keys::of(turn).redact_within(&mut body);
    StoredStep {
        turn: turn.id.clone(),
        usage,
        context,
        body,
    }
}

/// Whether a step can be copied into another session. Where an outside agent's program had got to
/// cannot, since that program has gone on from there; it is told the history instead.
pub fn is_portable(step: &StoredStep) -> bool {
    !matches!(read(&step.body), Ok(Step::Mark { .. }))
}

pub(crate) fn read(body: &Value) -> Result<Step, ModelError> {
    Step::deserialize(body).map_err(|error| {
        let cause = error.to_string();
        ModelError::UnreadableHistory { cause }
    })
}

fn measure(before: Option<u64>, step: &Step, context: Option<ContextFill>) -> Option<u64> {
    match step {
        Step::Answer(_) => context.map(|context| context.used),
        Step::Notes { .. } => None,
        Step::Brief { text, .. }
        | Step::Message { text }
        | Step::Correction { text }
        | Step::Outcome(Outcome { text, .. }) => {
            before.map(|used| used.saturating_add(tokens_in(text.len())))
        }
        Step::Lost | Step::Started(_) | Step::Mark { .. } | Step::Used { .. } => before,
    }
}

/// What stays word for word when a turn is compacted: every answer of the user's, and the brief and
/// messages from the latest turn on that is no repair, since its brief holds the goal and the task.
fn kept<'s>(earlier: &[&'s [Step]], steps: &'s [Step]) -> Vec<Message<'s>> {
    let turns = [earlier, &[steps]].concat();
    let repairs = |steps: &&[Step]| matches!(steps, [Step::Brief { repair: true, .. }, ..]);
    let standing = turns.iter().rposition(|it| !repairs(it)).unwrap_or(0);
    let mut kept = Vec::new();
    for (at, steps) in turns.into_iter().enumerate() {
        kept.extend(steps.iter().filter_map(|step| match step {
            Step::Brief { text, .. } | Step::Message { text } if at >= standing => {
                Some(Message::User(text))
            }
            Step::Outcome(outcome) if outcome.from_user => Some(Message::User(&outcome.text)),
            _ => None,
        }));
    }
    kept
}

/// The steps before the latest notes, and those from the notes on. Notes are taken only while no
/// call is open, so each half holds its calls' outcomes.
fn split_at_notes(steps: &[Step]) -> (&[Step], &[Step]) {
    let is_notes = |step: &Step| matches!(step, Step::Notes { .. });
    steps.split_at(steps.iter().rposition(is_notes).unwrap_or(0))
}

fn take(turns: &mut Vec<(TurnId, Vec<Step>)>, id: &TurnId) -> Vec<Step> {
    let at = turns.iter().rposition(|turn| turn.0 == *id);
    at.map_or_else(Vec::new, |at| turns.remove(at).1)
}

/// Calls run in order, so outcomes pair with them by position.
fn calls(steps: &[Step]) -> Vec<(&Call, Option<&Outcome>)> {
    let answers = steps.iter().filter_map(|step| match step {
        Step::Answer(answer) => Some(answer),
        _ => None,
    });
    let mut outcomes = steps.iter().filter_map(|step| match step {
        Step::Outcome(outcome) => Some(outcome),
        _ => None,
    });
    let calls = answers.flat_map(Answer::calls);
    calls.map(|call| (call, outcomes.next())).collect()
}

fn messages(steps: &[Step]) -> Vec<Message<'_>> {
    let mut results = calls(steps).into_iter().map(|(call, outcome)| {
        let (text, failed) = outcome.map_or((NEVER_FINISHED, true), |it| (&it.text, it.failed));
        Message::Result { call, text, failed }
    });
    let mut messages = Vec::new();
    for step in steps {
        match step {
            Step::Brief { text, .. }
            | Step::Message { text }
            | Step::Notes { text }
            | Step::Correction { text } => messages.push(Message::User(text)),
            Step::Answer(answer) => {
                messages.push(Message::Answer(answer));
                match answer.calls().count() {
                    0 if answer.cut_off => messages.push(Message::User(CUT_OFF)),
                    count => messages.extend(results.by_ref().take(count)),
                }
            }
            Step::Lost
            | Step::Started(_)
            | Step::Outcome(_)
            | Step::Mark { .. }
            | Step::Used { .. } => {}
        }
    }
    messages
}
