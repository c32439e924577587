//! Tells what happens in a run, each thing once.

use std::{collections::HashMap, time::Duration};

use convene_engine::Engine;
use convene_protocol::{
    Error, FolderError, LiveState, LiveTurn, Message, MessageBody, Phase, Result, RunView, Speaker,
    TaskActivity, TaskId, Timestamp, ToolState, ToolUse, TurnId,
    command::GetMachine,
    text::{clip, one_line},
};

use crate::{
    report,
    terminal::note,
    transcript::concludes,
    wording::{self, code, continued, indented, say, words},
};

const ASIDE_CHARS: usize = 120;

#[derive(Default)]
pub struct Progress {
    /// A resumed run's earlier messages are not told again.
    since: Timestamp,
    phase: Option<Phase>,
    /// The revision of the plan that was last shown.
    draft: Option<u32>,
    baseline: Baseline,
    /// The reset of a provider's limit that was last announced.
    reset: Option<Timestamp>,
    /// News of turns waits for the messages that came before it.
    heard: Vec<LiveTurn>,
    /// The latest news of each turn.
    live: HashMap<TurnId, LiveTurn>,
    turns: HashMap<TurnId, PrintedSoFar>,
    activities: HashMap<TaskId, Option<TaskActivity>>,
}

/// What has been told of the checks on the starting snapshot.
#[derive(Default, PartialEq)]
enum Baseline {
    #[default]
    Untold,
    Awaited,
    Told,
}

/// How much of a turn has been told.
#[derive(Default)]
struct PrintedSoFar {
    tools: usize,
    retry: Option<Timestamp>,
}

impl Progress {
    pub fn from_now() -> Self {
        Self {
            since: convene_engine::now(),
            ..Self::default()
        }
    }

    pub fn messages(&self, messages: &[Message], view: &RunView) {
        let new = messages.iter().filter(|message| message.at >= self.since);
        for text in new.filter_map(|message| told(&message.body, view)) {
            note(&text);
        }
    }

    pub async fn state(&mut self, engine: &Engine, view: &RunView) -> Result<()> {
        if self.phase.is_none()
            && view.members.iter().any(|it| it.outside)
            && let Some(warning) =
                wording::unconfined(view, engine.machine(GetMachine {}).await?.sandbox)
        {
            note(&warning);
        }
        if self.phase.replace(view.status.phase) != Some(view.status.phase) {
            note(&format!("== {} ==", wording::phase(view.status.phase)));
        }
        if let Some(draft) = &view.draft
            && self.draft.replace(draft.revision) != Some(draft.revision)
        {
            note(&report::plan(engine, &draft.plan, view).await?);
            self.baseline = Baseline::Untold;
        }
        // The checks run again when the folder has changed.
        if self.baseline == Baseline::Told && view.baseline_pending {
            self.baseline = Baseline::Untold;
        }
        if self.baseline != Baseline::Told
            && !view.baseline_pending
            && let Some(baseline) = wording::baseline(view)
        {
            self.baseline = Baseline::Told;
            note(&baseline);
        }
        for turn in std::mem::take(&mut self.heard) {
            self.turn(&turn);
        }
        for task in &view.tasks {
            let before = self
                .activities
                .insert(task.task.id.clone(), task.activity)
                .flatten();
            if task.activity == Some(TaskActivity::Checking) && before != task.activity {
                note(&say!("checking", task = task.task.id));
            }
        }
        Ok(())
    }

    pub fn awaiting_reset(&mut self, at: Timestamp, wait: Duration) {
        if self.reset.replace(at) != Some(at) {
            note(&say!(
                "awaiting_reset",
                count = wait.as_secs().div_ceil(60).max(1)
            ));
        }
    }

    pub fn awaiting_baseline(&mut self) {
        if self.baseline == Baseline::Untold {
            self.baseline = Baseline::Awaited;
            note(&say!("baseline_running"));
        }
    }

    pub fn hear(&mut self, turn: LiveTurn) {
        self.live.insert(turn.turn.clone(), turn.clone());
        self.heard.push(turn);
    }

    pub fn hear_tools(&mut self, turn: &TurnId, from: usize, tools: Vec<ToolUse>) {
        if let Some(turn) = self.live.get_mut(turn) {
            // What a tool printed is never told, and would be copied at every step.
            let bare = |tool| ToolUse {
                output: String::new(),
                ..tool
            };
            turn.tools.truncate(from);
            turn.tools.extend(tools.into_iter().map(bare));
            self.heard.push(turn.clone());
        }
    }

    fn turn(&mut self, turn: &LiveTurn) {
        let who = who(Some(&turn.speaker), turn.task.as_ref());
        let told = self.turns.entry(turn.turn.clone()).or_insert_with(|| {
            let line = words().text(&format!("turns.line_{}", code(turn.kind)));
            note(&format!("{who}: {line}"));
            PrintedSoFar::default()
        });
        let untold = turn.tools.iter().skip(told.tools);
        for tool in untold.take_while(|tool| tool.state != ToolState::Running) {
            let subject = tool.subject.lines().next().unwrap_or_default();
            note(&format!(
                "{who}: {} {} {subject}",
                wording::mark(tool.state == ToolState::Done),
                one_line(&tool.tool)
            ));
            told.tools += 1;
        }
        if let LiveState::Retrying { error, at } = &turn.state
            && told.retry.replace(*at) != Some(*at)
        {
            let line = say!("retrying", error = words().error(error));
            note(&format!("{who}: {line}"));
        }
    }
}

fn told(body: &MessageBody, view: &RunView) -> Option<String> {
    match body {
        MessageBody::Reply {
            speaker,
            kind,
            task,
            text,
            ..
        } if !concludes(*kind, view) && !text.trim().is_empty() => Some(format!(
            "{}:\n{}",
            who(Some(speaker), task.as_ref()),
            indented(text.trim())
        )),
        MessageBody::Proposal {
            speaker, proposal, ..
        } => {
            let steps = Vec::from_iter(proposal.steps.iter().map(|step| format!("- {step}")));
            let steps = indented(&steps.join("\n"));
            Some(format!("{}:\n{steps}", speaker.handle))
        }
        MessageBody::Recovery {
            speaker,
            task,
            recovery,
        } => Some(format!(
            "{}: {}",
            who(Some(speaker), Some(task)),
            wording::plain().recovery(recovery)
        )),
        MessageBody::Report { checked, .. } => Some(wording::plain().report(checked)),
        MessageBody::Race { race } => Some(wording::plain().race(race)),
        MessageBody::Notes { notes } => Some(wording::plain().notes(notes)),
        MessageBody::Checks { results, proof } => {
            Some(wording::plain().final_checks(results, proof.as_deref()))
        }
        MessageBody::Failure {
            speaker,
            task,
            error,
            ..
        } => Some(format!(
            "{}: {}",
            who(speaker.as_ref(), task.as_ref()),
            words().error(error)
        )),
        MessageBody::Warning { speaker, error } => {
            let is_change = matches!(error, Error::Folder(FolderError::ChangedMeanwhile { .. }));
            Some(wording::block(
                format!("{}: {}", who(Some(speaker), None), words().error(error)),
                is_change.then(|| say!("next_take_back", run = view.id)),
            ))
        }
        MessageBody::View {
            speaker,
            round,
            text,
            error,
            ..
        } => Some(wording::block(
            say!("view", agent = speaker.handle, round = round),
            [error
                .as_ref()
                .map_or_else(|| text.trim().to_owned(), |error| words().error(error))],
        )),
        MessageBody::Aside {
            speaker,
            to,
            kind,
            text,
            ..
        } => Some(say!(
            format!("aside_{}", code(*kind)),
            agent = speaker.handle,
            to = to.handle,
            text = clip(&one_line(text), ASIDE_CHARS)
        )),
        // The findings themselves are the answer.
        MessageBody::Findings {
            speaker, findings, ..
        } => Some(say!(
            "reviewed",
            reviewer = speaker.handle,
            count = findings.len()
        )),
        MessageBody::LineUp { speaker, members } => {
            let names = Vec::from_iter(members.iter().map(|member| member.name.as_str()));
            Some(say!(
                "line_up",
                agent = speaker.handle,
                items = names.join(", ")
            ))
        }
        // A plan is told from the run's state, so that a resumed run shows it too.
        MessageBody::Plan { .. }
        | MessageBody::User { .. }
        | MessageBody::Answers { .. }
        | MessageBody::Reply { .. } => None,
        MessageBody::Notice { notice } => Some(continued(&words().notice(notice))),
    }
}

fn who(speaker: Option<&Speaker>, task: Option<&TaskId>) -> String {
    let name = speaker.map_or("convene", |speaker| speaker.handle.as_str());
    task.map_or_else(
        || name.to_owned(),
        |task| continued(&format!("{name} ({task})")),
    )
}
