//! How each criterion stands.

use convene_protocol::{Acceptance, BlindState, BlindTest, Criterion, CriterionState, Handle};

use super::{BlindStep, BlindTrial, TestRun, called};
use crate::Run;

impl Run {
    /// Those of the approved plan.
    pub(crate) fn criteria(&self) -> &[String] {
        let plan = self.plan().filter(|_| !self.tasks.is_empty());
        plan.map_or(&[], |plan| &plan.criteria)
    }

    /// The member who writes this run's blind tests, if it has any.
    pub(crate) fn blind_tester(&self) -> Option<&Handle> {
        let is_due = !self.criteria().is_empty() && self.tasks.iter().any(|task| task.writes());
        self.setup.tester().filter(|_| is_due)
    }

    /// The trial that is about the result as it is now.
    pub(crate) fn current_trial(&self) -> Option<&BlindTrial> {
        let head = &self.result.span.as_ref()?.head;
        let is_current = |it: &&BlindTrial| {
            it.on == *head || it.joined.as_ref().is_some_and(|it| it.span.head == *head)
        };
        let trial = self.blind.trial.as_ref().filter(is_current);
        trial.filter(|_| self.blind.step == BlindStep::Ready)
    }

    pub(crate) fn acceptance(&self) -> Option<Acceptance> {
        let trial = self.current_trial();
        let runs = trial.map_or(&[][..], |it| &it.tests);
        let criterion = |(place, text): (usize, &String)| {
            let (tests, are_its_own) = self.tests_for(place, runs);
            let has = |state| tests.iter().any(|test| self.state_of(test) == state);
            let is_in_doubt = has(BlindState::NotJudged)
                || has(BlindState::Flaky)
                || has(BlindState::SetAside) && !are_its_own;
            Criterion {
                text: text.clone(),
                state: match () {
                    () if has(BlindState::Fails) => CriterionState::Failed,
                    () if has(BlindState::Proves) && !is_in_doubt => CriterionState::Proven,
                    () if self.conversation.unmet.contains(text) => CriterionState::Failed,
                    () => CriterionState::Unproven,
                },
                tests: tests.iter().map(|test| test.name.clone()).collect(),
            }
        };
        let test = |test: &TestRun| BlindTest {
            name: test.name.clone(),
            state: self.state_of(test),
            why: (self.blind.set_aside.get(&test.name).cloned())
                .filter(|_| test.passes != Some(true)),
        };
        (!self.criteria().is_empty()).then(|| Acceptance {
            criteria: self.criteria().iter().enumerate().map(criterion).collect(),
            tests: runs.iter().map(test).collect(),
            checks: trial.map(|it| it.results.clone()).unwrap_or_default(),
            joined: self.blind.joined.clone(),
        })
    }

    /// The criteria that the result fails. A failure that belongs to none in particular is one of each.
    pub(crate) fn unmet_criteria(&self) -> Vec<String> {
        let Some(mut acceptance) = self.acceptance().filter(Acceptance::is_missed) else {
            return Vec::new();
        };
        let has_failed = |it: &Criterion| it.state == CriterionState::Failed;
        if acceptance.criteria.iter().any(has_failed) {
            acceptance.criteria.retain(has_failed);
        }
        acceptance.criteria.into_iter().map(|it| it.text).collect()
    }

    fn state_of(&self, test: &TestRun) -> BlindState {
        match test.passes {
            None => BlindState::Flaky,
            Some(true) if self.blind.passed_before.contains(&test.name) => BlindState::PassedBefore,
            Some(true) => BlindState::Proves,
            Some(false) if self.blind.set_aside.contains_key(&test.name) => BlindState::SetAside,
            Some(false) if self.blind.standing.contains(&test.name) => BlindState::Fails,
            Some(false) => BlindState::NotJudged,
        }
    }

    /// The tests that stand for a criterion, and whether they are known to be its own. Where the tester has not
    /// said which are, all stand for all.
    pub(crate) fn tests_for<'a>(
        &self,
        place: usize,
        runs: &'a [TestRun],
    ) -> (Vec<&'a TestRun>, bool) {
        let (suite, count) = (&self.blind.suite, self.criteria().len());
        let is_named = |test: &TestRun, name: &String| {
            called(runs, name).contains(&test) || suite.checks.get(test.check) == Some(name)
        };
        let own = suite.covers.iter().filter(|it| it.0 == place);
        let names = Vec::from_iter(own.map(|it| &it.1));
        let among =
            |fits: &dyn Fn(&TestRun) -> bool| Vec::from_iter(runs.iter().filter(|test| fits(test)));
        match among(&|test| names.iter().any(|name| is_named(test, name))) {
            _ if count == 1 => (among(&|_| true), true),
            _ if suite.covers.is_empty() && suite.checks.len() == count => {
                (among(&|test| test.check == place), true)
            }
            _ if suite.covers.is_empty() => (among(&|_| true), false),
            // Its tests may be in a file that does not load.
            named if named.is_empty() && !names.is_empty() => {
                let is_claimed = |test: &_| suite.covers.iter().any(|it| is_named(test, &it.1));
                let rest = among(&|test| test.passes != Some(true) && !is_claimed(test));
                (rest, false)
            }
            named => (named, true),
        }
    }
}
