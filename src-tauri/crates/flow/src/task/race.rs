//! Several agents attempt one task, each as an entry that is worked on like any task but is not merged.

use convene_protocol::{
    AppError, CrossResult, Handle, MessageBody, Race, RaceEntry, RaceWinner, Result, Review, Task,
    TaskId, TaskState, TeamReport, Verdict, WonBy, count,
};

use super::{AttemptStep, End, Status, TaskRun, outcome::outcome_of};
use crate::{Event, Job, Run, TaskEvent, rules::Rules};

/// What each of an entry's [`marks`] is about.
const GROUNDS: [WonBy; 4] = [WonBy::Tests, WonBy::Proof, WonBy::Review, WonBy::Size];

/// Lower is better, and an earlier mark outweighs all later ones. Attempts count and not their tests, so that
/// nobody wins by writing many.
fn marks(entry: &RaceEntry) -> [u32; 4] {
    let tests = entry.tests.iter().flatten();
    [
        count(tests.filter(|it| !it.failed.is_empty()).count()),
        (entry.state != TaskState::Verified).into(),
        entry.findings.unwrap_or(u32::MAX),
        entry.lines,
    ]
}

fn winner(race: &Race) -> Option<RaceWinner> {
    let mut ranked = Vec::from_iter(race.entries.iter().filter(|it| it.state.succeeded()));
    ranked.sort_by_key(|entry| marks(entry));
    let best = ranked.first()?;
    let by = ranked.get(1).map_or(WonBy::Alone, |next| {
        let differs = |at: &usize| marks(best)[*at] != marks(next)[*at];
        (0..GROUNDS.len())
            .find(differs)
            .map_or(WonBy::Order, |at| GROUNDS[at])
    });
    Some(RaceWinner {
        agent: best.agent.clone(),
        by,
    })
}

impl TaskRun {
    pub fn is_racing(&self) -> bool {
        self.attempt.step == AttemptStep::Racing && self.is_under_way()
    }
}

impl Run {
    pub(crate) fn race(&self, task: &TaskRun) -> Option<Race> {
        let entry = |entry: &TaskRun| {
            let cell = |tests: &Handle| {
                task.grid
                    .get(&[entry.spec.agent.clone(), tests.clone()])
                    .cloned()
            };
            let review = entry
                .latest_report()
                .and_then(|it| it.evidence.review.as_ref());
            let files = entry.attempt.candidate.files.iter();
            RaceEntry {
                id: entry.spec.id.clone(),
                agent: entry.spec.agent.clone(),
                state: entry.state(),
                lines: files
                    .flat_map(|it| [it.added, it.removed])
                    .fold(0, u32::saturating_add),
                findings: match review {
                    Some(Review::Done { findings, .. }) => Some(count(findings.len())),
                    Some(Review::NotReviewed { .. }) | None => None,
                },
                tests: task.racers.iter().map(cell).collect(),
            }
        };
        (!task.racers.is_empty()).then(|| Race {
            task: task.spec.id.clone(),
            entries: self.tasks.entries_of(task).into_iter().map(entry).collect(),
            winner: task.winner.clone(),
        })
    }

    /// Those that have succeeded, once all have ended.
    fn finalists(&self, task: &TaskRun) -> Option<Vec<&TaskRun>> {
        let mut entries = self.tasks.entries_of(task);
        let have_ended = entries
            .iter()
            .all(|it| matches!(&it.status, Status::Ended(end) if *end != End::Unreachable));
        entries.retain(|entry| entry.state().succeeded());
        have_ended.then_some(entries)
    }

    pub(crate) fn cross_job(&self, task: &TaskRun) -> Option<Job> {
        let finalists = self.finalists(task).filter(|it| it.len() > 1)?;
        let commands = [&task.spec.checks, &self.setup.settings.checks]
            .into_iter()
            .find(|it| !it.is_empty())?;
        Some(Job::CrossTest {
            task: task.spec.id.clone(),
            entries: finalists
                .iter()
                .filter_map(|it| it.attempt.work.clone())
                .collect(),
            commands: commands.clone(),
        })
    }

    /// Whether the report is an entry's, or that of a winner in whose place the user has picked another.
    pub fn has_lost(&self, report: &TeamReport) -> bool {
        let task = self
            .task(&report.task_id)
            .filter(|task| task.winner.is_some());
        report.task_id.is_entry() || task.is_some_and(|task| task.spec.agent != report.agent_id)
    }

    pub(crate) fn can_pick(&self, task: &TaskRun) -> bool {
        // What was done after the race cannot be told from other tasks' work.
        let is_separable =
            !task.is_reworked || self.tasks.iter().filter(|it| it.writes()).count() == 1;
        task.winner.is_some()
            && matches!(task.status, Status::Ended(_))
            && !self.is_settled()
            && is_separable
    }
}

impl Rules<'_> {
    pub fn begin_race(&mut self, id: &TaskId) {
        let is_due = |it: &&TaskRun| it.racers.is_empty() && !it.spec.race.is_empty();
        let Some(spec) = self.task(id).filter(is_due).map(|it| it.spec.clone()) else {
            return;
        };
        let entry = |agent: &Handle| Task {
            id: id.entry(agent),
            agent: agent.clone(),
            race: Vec::new(),
            ..spec.clone()
        };
        self.change(id, TaskEvent::RaceBegun);
        self.emit(Event::TasksAdded {
            tasks: spec.race.iter().map(entry).collect(),
        });
    }

    /// Entries start, stop, go on and end with their task.
    pub fn follow_races(&mut self) {
        let mut changes = Vec::new();
        for task in self.tasks.iter() {
            for entry in self.tasks.entries_of(task) {
                let event = match (&entry.status, &task.attempt.work) {
                    _ if !task.is_racing() => entry.is_under_way().then_some(TaskEvent::Ended {
                        end: End::Unreachable,
                    }),
                    (Status::Running, _) if !task.is_running() => Some(TaskEvent::Stopped),
                    _ if !task.is_running() => None,
                    (Status::Stopped, _) => Some(TaskEvent::Resumed),
                    (Status::Pending | Status::Ended(End::Unreachable), Some(work)) => {
                        Some(TaskEvent::Started {
                            base: work.base.clone(),
                        })
                    }
                    _ => None,
                };
                changes.extend(event.map(|event| (entry.spec.id.clone(), event)));
            }
        }
        for (entry, event) in changes {
            if matches!(event, TaskEvent::Ended { .. }) {
                self.drop_turns(|purpose| purpose.subject() == Some(&entry));
            }
            self.change(&entry, event);
        }
    }

    pub fn advance_race(&mut self, id: &TaskId) {
        if self.task_is(id, |task| {
            self.finalists(task).is_some() && self.cross_job(task).is_none()
        }) {
            self.decide_race(id);
        }
    }

    pub fn crossed(&mut self, id: &TaskId, grid: Vec<Vec<CrossResult>>) {
        let finalists = self.task(id).and_then(|task| self.finalists(task));
        let finalists = finalists.unwrap_or_default();
        let agents = finalists.iter().map(|it| it.spec.agent.clone()).collect();
        self.change(id, TaskEvent::Crossed { agents, grid });
        self.decide_race(id);
    }

    fn decide_race(&mut self, id: &TaskId) {
        match self.task(id).and_then(|task| winner(&self.race(task)?)) {
            Some(winner) => self.crown(id, winner),
            None => self.go_on_from_best(id),
        }
    }

    fn crown(&mut self, id: &TaskId, winner: RaceWinner) {
        self.emit(Event::EntryAdopted {
            entry: id.entry(&winner.agent),
            winner: Some(winner),
        });
        self.show_race(id);
    }

    fn show_race(&mut self, id: &TaskId) {
        if let Some(race) = self.task(id).and_then(|task| self.race(task)) {
            self.show(MessageBody::Race { race });
        }
    }

    /// Ends a race that no entry has won. The task becomes the entry that the controller or the user can best do
    /// something about.
    fn go_on_from_best(&mut self, id: &TaskId) {
        let Some(task) = self.task(id) else { return };
        let entries = self.tasks.entries_of(task);
        let rank = |it: &&TaskRun| {
            (
                it.state() == TaskState::Skipped,
                it.unfinished_state().is_none(),
                it.latest_report().is_none(),
            )
        };
        let Some(best) = entries.into_iter().min_by_key(rank).cloned() else {
            return;
        };
        self.emit(Event::EntryAdopted {
            entry: best.spec.id.clone(),
            winner: None,
        });
        self.show_race(id);
        let has_rounds = matches!(
            best.latest_report().map(|it| &it.verdict),
            Some(Verdict::SentBack { .. } | Verdict::Accepted { .. })
        );
        match best.status {
            Status::Ended(End::Judged { .. }) if has_rounds => self.recover_or_end(id),
            Status::Ended(end) => self.end_task(id, end),
            Status::Pending | Status::Running | Status::Stopped => {}
        }
    }

    pub fn pick(&mut self, id: &TaskId, agent: Handle) -> Result<()> {
        self.may_reopen()?;
        let task = self.task(id).filter(|task| self.can_pick(task));
        let task = task.ok_or(AppError::NotNow)?;
        let entry = self
            .task(&id.entry(&agent))
            .filter(|it| it.state().succeeded())
            .ok_or_else(|| AppError::NoAttempt {
                task: id.to_string(),
                agent: agent.to_string(),
            })?;
        if task.winner.as_ref().is_some_and(|it| it.agent == agent) {
            return Ok(());
        }
        let (round, told) = (entry.attempt.round, outcome_of(entry));
        self.tell_controller(format!(
            "The user has picked another attempt at {id}. {told}"
        ));
        let by = WonBy::User;
        self.crown(id, RaceWinner { agent, by });
        self.reopen(id, round);
        Ok(())
    }
}
