//! When each turn and each go at a task began and ended.

use std::collections::BTreeMap;

use convene_protocol::{
    RoundEnd, RoundOutcome, RoundSpan, TaskId, TaskState, Timeline, Timestamp, TurnId, TurnSpan,
    Verdict,
};

use super::{Driver, Run};
use crate::{Event, Setup, event::End};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct History {
    timeline: Timeline,
    /// The place of each task's round that is under way.
    open: BTreeMap<TaskId, usize>,
    /// The tasks whose round a halt has cut short.
    halted: Vec<TaskId>,
}

impl History {
    pub fn note(&mut self, event: &Event, at: Timestamp, setup: &Setup) {
        match event {
            Event::TurnStarted { turn } => {
                self.timeline.turns.push(TurnSpan {
                    turn: turn.id.clone(),
                    speaker: setup.speaker(&turn.agent),
                    kind: turn.kind(),
                    task: turn.purpose.subject().cloned(),
                    started_at: at,
                    ended_at: None,
                });
                if let Some(task) = turn.purpose.own_task() {
                    self.begin(task, at);
                }
            }
            Event::TurnEnded { turn } | Event::TurnWithdrawn { turn } => {
                let mut spans = self.timeline.turns.iter_mut().rev();
                if let Some(span) = spans.find(|span| span.turn == *turn) {
                    span.ended_at = Some(at);
                }
            }
            Event::TaskStarted { task, .. } | Event::TaskResumed { task } => self.begin(task, at),
            Event::TaskJudged { checked } => {
                let how = match checked.verdict {
                    Verdict::Accepted { state } if state.succeeded() => RoundOutcome::Succeeded,
                    Verdict::TestWanted => RoundOutcome::Succeeded,
                    _ => RoundOutcome::Failed,
                };
                let state = TaskState::Verified;
                let verified = checked.verdict == Verdict::Accepted { state };
                self.close(checked.task(), RoundEnd { at, how, verified });
            }
            Event::TaskEnded {
                task,
                end: End::Broke { .. },
            } => self.end(task, at, RoundOutcome::Failed),
            Event::TaskEnded { task, .. }
            | Event::TaskStopped { task }
            | Event::TaskReopened { task, .. } => self.end(task, at, RoundOutcome::Stopped),
            Event::Halted { .. } => {
                for task in Vec::from_iter(self.open.keys().cloned()) {
                    self.end(&task, at, RoundOutcome::Stopped);
                    self.halted.push(task);
                }
            }
            Event::Resumed { .. } => {
                for task in std::mem::take(&mut self.halted) {
                    self.begin(&task, at);
                }
            }
            _ => {}
        }
    }

    fn begin(&mut self, task: &TaskId, at: Timestamp) {
        let rounds = &mut self.timeline.rounds;
        self.open.entry(task.clone()).or_insert_with(|| {
            rounds.push(RoundSpan {
                task: task.clone(),
                started_at: at,
                end: None,
            });
            rounds.len() - 1
        });
    }

    fn end(&mut self, task: &TaskId, at: Timestamp, how: RoundOutcome) {
        let verified = false;
        self.close(task, RoundEnd { at, how, verified });
    }

    fn close(&mut self, task: &TaskId, end: RoundEnd) {
        self.halted.retain(|other| other != task);
        let place = self.open.remove(task);
        if let Some(round) = place.and_then(|place| self.timeline.rounds.get_mut(place)) {
            round.end = Some(end);
        }
    }
}

impl Run {
    /// What nobody is carrying out ends with the run's latest step.
    pub fn timeline(&self, driver: Driver) -> Timeline {
        let mut timeline = self.history.timeline.clone();
        let (at, is_driven) = (self.updated_at, driver != Driver::Nobody);
        for span in timeline.turns.iter_mut().filter(|it| it.ended_at.is_none()) {
            if !(is_driven && self.due_turns().any(|turn| turn.id == span.turn)) {
                span.ended_at = Some(at);
            }
        }
        for round in timeline.rounds.iter_mut().filter(|_| !is_driven) {
            let (how, verified) = (RoundOutcome::Stopped, false);
            round.end.get_or_insert(RoundEnd { at, how, verified });
        }
        timeline
    }

    pub fn span_of(&self, turn: &TurnId) -> Option<&TurnSpan> {
        let mut spans = self.history.timeline.turns.iter();
        spans.find(|span| span.turn == *turn)
    }
}
