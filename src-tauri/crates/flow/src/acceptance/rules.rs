//! Blind tests on their way: written, run on the starting point, run on the result, triaged, and joined to it.

use std::collections::BTreeMap;

use convene_protocol::{Access, Error, Notice, TaskId, count};
use serde_json::Value;

use super::{BlindEvent, BlindStep, BlindTrial, brief};
use crate::{
    BlindJob, Event, Job, Purpose, Run, Span, WriteGuard, reply, rules::Rules, stage::Stage,
    task::TaskRun,
};

/// After that a failure is the user's to settle.
const MAX_RETURNS: u32 = 2;
const MAX_CHECKS: usize = 20;

impl Run {
    pub(crate) fn blind_job(&self) -> Option<Job> {
        let result = self.result.span.as_ref()?;
        let on = match (self.blind.step, &self.stage) {
            (BlindStep::Vetting, Stage::Execute | Stage::Accept) => None,
            (BlindStep::Ready, Stage::Accept) if self.awaits_trial() => Some(result.clone()),
            _ => return None,
        };
        let base = self.result.start.clone()?;
        let head = self.blind.work.as_ref().map_or(&base, |it| &it.0).clone();
        Some(Job::TryTests(BlindJob {
            tests: Span { base, head },
            commands: self.blind.suite.checks.clone(),
            checks: on.as_ref().map(|_| self.all_checks()).unwrap_or_default(),
            joined: self.blind.joined.clone(),
            on,
        }))
    }

    fn awaits_trial(&self) -> bool {
        let has_moved = self.result.span.as_ref().map(|it| &it.head) != self.result.start.as_ref();
        has_moved && self.current_trial().is_none()
    }

    /// The only commands that the tester may name, where it could not run one of its own unasked and confined.
    pub(crate) fn commands_for_tester(&self) -> Option<Vec<String>> {
        let tester = self.setup.member(self.blind_tester()?)?;
        let surroundings = self.guide.surroundings.as_ref();
        let is_unconfined = surroundings.is_some_and(|it| !it.sandbox.confines_commands());
        let own = self.tasks.iter().flat_map(|task| &task.spec.checks);
        let mut approved = self.setup.settings.checks.clone();
        crate::add_new(&mut approved, own.cloned());
        (is_unconfined || tester.permissions.commands != Access::Allow).then_some(approved)
    }
}

impl Rules<'_> {
    pub fn note_blind(&mut self, event: BlindEvent) {
        self.emit(Event::Blind { event });
    }

    pub fn ask_tester(&mut self) {
        if let (Some(tester), BlindStep::Writing) = (self.blind_tester().cloned(), self.blind.step)
        {
            match self.commands_for_tester().is_some_and(|it| it.is_empty()) {
                true => self.note_blind(BlindEvent::GivenUp),
                false => self.try_turn(&tester, Purpose::Accept),
            }
        }
    }

    /// The error is for the model.
    pub fn tests_written(&mut self, object: &Value) -> Result<(), String> {
        let suite = reply::suite(object)?;
        if suite.checks.len() > MAX_CHECKS {
            return Err(format!("give at most {MAX_CHECKS} checks"));
        }
        if let Some(approved) = self.commands_for_tester()
            && !suite.checks.iter().all(|it| approved.contains(it))
        {
            return Err(format!("\"checks\" must be among {approved:?}"));
        }
        self.note_blind(match suite.checks.is_empty() {
            true => BlindEvent::GivenUp,
            false => BlindEvent::Written { suite },
        });
        Ok(())
    }

    pub fn tests_tried(&mut self, trial: BlindTrial) {
        if self.blind.step == BlindStep::Ready {
            let trial = Box::new(trial);
            return self.note_blind(BlindEvent::Tried { trial });
        }
        if trial.tests.iter().any(|test| test.passes == Some(false)) {
            let passing = trial.tests.iter().filter(|it| it.passes != Some(false));
            let passed_before = passing.map(|test| test.name.clone()).collect();
            self.note_blind(BlindEvent::Vetted { passed_before });
        } else if self.blind.objection.is_none() {
            let objection = brief::nothing_fails(&trial);
            self.note_blind(BlindEvent::Refused { objection });
        } else {
            self.notice(Notice::NoBlindTests);
            self.note_blind(BlindEvent::GivenUp);
        }
    }

    /// What keeps them from being tried on the result would keep its checks from running too.
    pub fn trial_failed(&mut self, error: Error) {
        if self.blind.step == BlindStep::Ready {
            return self.halt_for(error);
        }
        self.show_failure(None, None, &error);
        self.note_blind(BlindEvent::GivenUp);
    }

    pub fn advance_acceptance(&mut self) {
        self.ask_tester();
        // On unfinished work a failure is no news.
        let can_mend = self.tasks.iter().all(|task| task.state().succeeded()) && !self.is_settled();
        match self.blind.step {
            BlindStep::Writing | BlindStep::Vetting => {}
            BlindStep::Ready if self.awaits_trial() => {}
            BlindStep::Ready
                if can_mend && !self.blind.is_triaged && self.blind.failures().next().is_some() =>
            {
                self.try_turn(&self.setup.controller.clone(), Purpose::Triage);
            }
            BlindStep::Ready | BlindStep::GivenUp => {
                self.join_tests();
                self.judge_result();
            }
        }
    }

    fn join_tests(&mut self) {
        let Some(joined) = self.current_trial().and_then(|it| it.joined.clone()) else {
            return;
        };
        let (span, changes, paths) = (joined.span, joined.changes, joined.paths);
        let is_allowed = |guard: WriteGuard| !paths.iter().any(|it| guard.is_off_limits(it));
        if self.guard(None).is_ok_and(is_allowed)
            && !self.is_settled()
            && self.result() != Some(&span)
        {
            self.move_result(span, changes, paths.clone());
            self.note_blind(BlindEvent::Joined { paths });
        }
    }

    /// The error is for the model.
    pub fn triaged(&mut self, object: &Value) -> Result<(), String> {
        let (wrong, named) = reply::triage(object)?;
        let failures = Vec::from_iter(self.blind.failures());
        let tests = self.blind.trial.as_ref().map_or(&[][..], |it| &it.tests);
        let mut set_aside = BTreeMap::new();
        for (name, why) in wrong {
            let mut meant = super::called(tests, &name);
            meant.retain(|it| failures.contains(it));
            // A command fails as a whole, whichever of its tests the controller has in mind.
            if let [only] = failures[..]
                && self.blind.suite.checks.contains(&only.name)
            {
                meant = vec![only];
            }
            if meant.is_empty() {
                let names = Vec::from_iter(failures.iter().map(|it| &it.name));
                return Err(format!("{name:?} is none of the failing tests, {names:?}"));
            }
            set_aside.extend(meant.iter().map(|test| (test.name.clone(), why.clone())));
        }
        let names = failures.iter().map(|test| test.name.clone());
        let standing = Vec::from_iter(names.filter(|name| !set_aside.contains_key(name)));
        let count = count(standing.len());
        self.note_blind(BlindEvent::Triaged {
            set_aside,
            standing,
        });
        let goes_back = count > 0 && self.blind.returns < MAX_RETURNS && !self.is_settled();
        if let Some(task) = self.author_at_fault(named).filter(|_| goes_back) {
            self.note_blind(BlindEvent::Returned);
            self.restart(&task);
            self.advise(&task, brief::returned(self));
            self.notice(Notice::CriteriaReturned {
                task: task.clone(),
                count,
            });
            self.reopen(&task, 1);
        }
        Ok(())
    }

    /// The task that the controller names, or else the last whose files the failures or their tests mention.
    fn author_at_fault(&self, named: Option<TaskId>) -> Option<TaskId> {
        let results = self.blind.results().filter(|it| !it.passed());
        let told = String::from_iter(results.flat_map(|it| [it.command.as_str(), &it.output]));
        let source = self.blind.work.as_ref().map_or("", |it| &it.1);
        let is_in = |task: &TaskRun, text: &str| {
            let files = task.attempt.candidate.files.iter();
            let mut names = files.filter_map(|it| it.path.rsplit('/').next());
            names.any(|name| text.contains(name))
        };
        let rank = |task: &&TaskRun| {
            let is_named = named.as_ref() == Some(&task.spec.id);
            (is_named, is_in(task, &told), is_in(task, source))
        };
        let tasks = self.tasks.iter().filter(|task| task.can_be_mended());
        Some(tasks.max_by_key(rank)?.spec.id.clone())
    }
}
