//! When each turn and each go at a task began and ended.

use std::collections::BTreeMap;

use convene_protocol::{
    RequestId, RoundEnd, RoundOutcome, RoundSpan, TaskId, TaskState, TaskView, Timeline, Timestamp,
    TurnId, TurnSpan, Verdict, WaitSpan, worked,
};

use crate::{Driver, Event, Run, Setup, TaskEvent, task::End};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct History {
    pub started_at: Timestamp,
    pub updated_at: Timestamp,
    /// How many events have been folded.
    pub length: u64,
    /// The length when the run last changed stage, halted, or began a turn.
    pub moved: u64,
    timeline: Timeline,
    /// The place of each task's round that is under way.
    open: BTreeMap<TaskId, usize>,
    /// The tasks whose round a halt has cut short.
    halted: Vec<TaskId>,
}

impl History {
    pub fn begun(at: Timestamp) -> Self {
        Self {
            started_at: at,
            updated_at: at,
            length: 1,
            moved: 1,
            ..Self::default()
        }
    }

    pub fn note(&mut self, event: &Event, at: Timestamp, setup: &Setup) {
        (self.length, self.updated_at) = (self.length + 1, at);
        if let Event::Entered { .. } | Event::Halted { .. } | Event::TurnStarted { .. } = event {
            self.moved = self.length;
        }
        match event {
            Event::TurnStarted { turn } => {
                self.timeline.turns.push(TurnSpan {
                    turn: turn.id.clone(),
                    speaker: setup.speaker(&turn.agent),
                    kind: turn.kind(),
                    task: turn.purpose.subject().cloned(),
                    started_at: at,
                    ended_at: None,
                    waited: 0,
                });
                if let Some(task) = turn.purpose.own_task() {
                    self.begin(task, at);
                }
            }
            Event::Asked { request } => {
                self.wait(&request.id, Some(&request.turn), &request.task, at)
            }
            Event::Inquired { inquiry } => {
                self.wait(&inquiry.id, inquiry.turn.as_ref(), &inquiry.task, at)
            }
            Event::Answered { request, .. }
            | Event::Replied {
                inquiry: request, ..
            } => self.end_waits(|it| it.request == *request, at),
            Event::TurnEnded { turn } | Event::TurnWithdrawn { turn } => {
                self.end_waits(|it| it.turn.as_ref() == Some(turn), at);
                let mut spans = self.timeline.turns.iter_mut().rev();
                if let Some(span) = spans.find(|span| span.turn == *turn) {
                    span.ended_at = Some(at);
                }
            }
            Event::Task { task, event } => {
                if let TaskEvent::Ended { .. } | TaskEvent::Reopened { .. } = event {
                    self.end_waits(|it| it.task.as_ref() == Some(task), at);
                }
                self.note_task(task, event, at);
            }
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

    fn wait(
        &mut self,
        request: &RequestId,
        turn: Option<&TurnId>,
        task: &Option<TaskId>,
        at: Timestamp,
    ) {
        let (request, turn, task) = (request.clone(), turn.cloned(), task.clone());
        self.timeline.waits.push(WaitSpan {
            request,
            turn,
            task,
            started_at: at,
            ended_at: None,
        });
    }

    fn end_waits(&mut self, is_over: impl Fn(&WaitSpan) -> bool, at: Timestamp) {
        let Timeline { waits, turns, .. } = &mut self.timeline;
        for wait in waits
            .iter_mut()
            .filter(|it| it.ended_at.is_none() && is_over(it))
        {
            wait.ended_at = Some(at);
            let held_up = |span: &&mut TurnSpan| {
                Some(&span.turn) == wait.turn.as_ref() && span.ended_at.is_none()
            };
            if let Some(span) = turns.iter_mut().rev().find(held_up) {
                span.waited += at.saturating_sub(wait.started_at);
            }
        }
    }

    /// Milliseconds between a task's start and its end in which it waited for the user.
    pub fn waited(&self, task: &TaskView) -> u64 {
        let Some((start, end)) = task.started_at.zip(task.ended_at) else {
            return 0;
        };
        let waits = self.timeline.waits.iter();
        let own = waits.filter(|it| it.task.as_ref() == Some(&task.task.id));
        let worked = worked((start, end), own).iter().map(|it| it.1 - it.0).sum();
        end.saturating_sub(start).saturating_sub(worked)
    }

    fn note_task(&mut self, task: &TaskId, event: &TaskEvent, at: Timestamp) {
        match event {
            TaskEvent::Started { .. } | TaskEvent::Resumed => self.begin(task, at),
            TaskEvent::Judged { checked } => {
                let how = match checked.verdict {
                    Verdict::Accepted { state } if state.succeeded() => RoundOutcome::Succeeded,
                    Verdict::TestWanted => RoundOutcome::Succeeded,
                    Verdict::MovedUp => RoundOutcome::Stopped,
                    _ => RoundOutcome::Failed,
                };
                let state = TaskState::Verified;
                let verified = checked.verdict == Verdict::Accepted { state };
                self.close(task, RoundEnd { at, how, verified });
            }
            TaskEvent::Ended {
                end: End::Broke { .. },
            } => self.end(task, at, RoundOutcome::Failed),
            TaskEvent::Ended { .. } | TaskEvent::Stopped | TaskEvent::Reopened { .. } => {
                self.end(task, at, RoundOutcome::Stopped)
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
    pub fn ended_turns(&self) -> impl Iterator<Item = TurnId> {
        let turns = self.history.timeline.turns.iter();
        turns
            .filter(|it| it.ended_at.is_some())
            .map(|it| it.turn.clone())
    }

    /// What nobody is carrying out ends with the run's latest step.
    pub fn timeline(&self, driver: Driver) -> Timeline {
        let mut timeline = self.history.timeline.clone();
        let (at, is_driven) = (self.history.updated_at, driver != Driver::Nobody);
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
