//! Which of the failures on a change are its own.

use std::collections::BTreeSet;

use convene_protocol::Exit;
use convene_workspace::{Edit, Result};

use crate::{
    change::Change,
    executor::Trial,
    prove::ProofRun,
    prover::Ordinal,
    report::{Outcome, TestId},
    source::{self, Role},
    syntax::mentions,
};

/// The largest size of a test file that is searched for the names that a change touches.
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_FILES: usize = 200;

#[derive(Default)]
pub(crate) struct Failures {
    /// A check fails, and its failed tests do not account for that.
    unexplained: bool,
    pub new: BTreeSet<String>,
    known: BTreeSet<TestId>,
}

impl Failures {
    pub fn fail_the_change(&self) -> bool {
        self.unexplained || !self.new.is_empty()
    }

    pub fn known_names(&self) -> BTreeSet<String> {
        self.known.iter().map(|test| test.name.clone()).collect()
    }
}

fn is_explained(trial: &Trial) -> bool {
    matches!(trial.result.exit, Exit::Code { .. })
        && !trial.load_failed()
        && trial.tests(Outcome::Failed).next().is_some()
}

impl ProofRun<'_> {
    pub async fn failures(&mut self) -> Result<Failures> {
        let first = self.after.clone();
        let trials = first.trials.iter().enumerate();
        let failed: Vec<_> = trials.filter(|(_, it)| !it.result.passed()).collect();
        let mut failures = Failures {
            unexplained: !failed.iter().all(|(_, trial)| is_explained(trial)),
            ..Failures::default()
        };
        let tests = || {
            let trials = failed.iter();
            trials.flat_map(|(at, trial)| trial.tests(Outcome::Failed).map(|test| (*at, test)))
        };
        if tests().next().is_none() {
            return Ok(failures);
        }

        let (project, question) = (self.prover.project(), self.question);
        let (origin, checks) = (&question.origin, &question.checks);
        let whole = Change::read(project, origin, &question.head, checks).await?;
        // A check that names a file which is not there runs no test at all.
        let needed = whole.added(Role::Test).map(|file| Edit::Take {
            path: file.path.clone(),
            from: question.head.clone(),
        });
        let needs_new = whole.checks_need_new_tests(checks);
        let needed = needed.filter(|_| needs_new).collect();
        let tree = project.edit(origin, needed).await?;
        let before = self.variant(&tree, Ordinal::First).await?;
        for (at, test) in tests() {
            if before.trials[at].outcome(test) == Some(Outcome::Failed) && !whole.adds(test) {
                failures.known.insert(test.clone());
            } else {
                failures.new.insert(test.name.clone());
            }
        }

        if !failures.new.is_empty() && !failures.unexplained {
            let second = self.prover.clean(&question.head, checks, Ordinal::Second);
            let second = second.await?;
            self.compare(&first, &second);
            failures.new.retain(|name| !self.flaky.contains(name));
            for (shown, again) in self.after.trials.iter_mut().zip(second.trials) {
                if !shown.result.passed() && again.result.passed() {
                    *shown = again;
                }
            }
        }
        Ok(failures)
    }

    /// The known failures that a change which mends no test was most likely meant to mend: those
    /// that mention what it changes, and those beside which nothing passes.
    pub async fn failures_aimed_at(&self, failures: &Failures) -> Result<BTreeSet<String>> {
        let open = |test: &&TestId| !self.question.excused.contains(&test.name);
        let open: Vec<_> = failures.known.iter().filter(open).collect();
        let files: BTreeSet<_> = open.iter().filter_map(|it| it.file.clone()).collect();
        let mut paths: Vec<_> = files.into_iter().collect();
        let (project, head) = (self.prover.project(), &self.question.head);
        if open.iter().any(|test| test.file.is_none()) {
            // Such a runner names no files, and its tests may stand beside the changed code.
            let is_test = |path: &String| {
                source::is_program(path) && source::role(path, "", &[]) == Role::Test
            };
            paths.extend(self.change.product().map(|file| file.path.clone()));
            paths.extend(project.paths(head).await?.into_iter().filter(is_test));
        }
        paths.truncate(MAX_FILES);
        let texts = project.texts(head, paths.clone(), MAX_FILE_BYTES).await?;
        let names: Vec<_> = (self.change.product())
            .filter(|_| !open.is_empty())
            .flat_map(|file| source::changed_names(&file.path, &file.old, &file.new))
            .collect();
        let mut aimed_at = BTreeSet::new();
        for (path, text) in paths.iter().zip(texts) {
            let mut cases = source::tests(path, &text.unwrap_or_default());
            cases.retain(|case| names.iter().any(|name| mentions(&case.tokens, name)));
            let is_among = |test: &&&TestId| {
                test.file.as_ref().is_none_or(|file| file == path)
                    && cases.iter().any(|case| case.function == test.function)
            };
            aimed_at.extend(open.iter().filter(is_among).map(|it| it.name.clone()));
        }
        for trial in &self.after.trials {
            if trial.tests(Outcome::Passed).next().is_none() {
                let failed = trial.tests(Outcome::Failed).filter(|it| open.contains(it));
                aimed_at.extend(failed.map(|test| test.name.clone()));
            }
        }
        Ok(aimed_at)
    }
}
