//! Runs each of several attempts at one task against the others' tests.

use convene_protocol::{ChangeKind, CommitId, CrossResult};
use convene_workspace::{CommandKind, Edit, Result};

use crate::{
    Prover,
    change::{Change, MAX_FILE_BYTES, Side},
    executor::Trial,
    prover::{CheckRun, Ordinal},
    report::{Outcome, TestId},
    source::{self, Role},
    syntax::mentions,
};

/// What an attempt brings that can pass or fail.
enum Unit<'a> {
    Test(&'a TestId),
    /// A check that has only its exit status to show.
    Check,
}

impl Unit<'_> {
    /// `None` for a test that did not run.
    fn passes(&self, trial: &Trial) -> Option<bool> {
        match self {
            Self::Test(test) => match trial.outcome(test)? {
                Outcome::Skipped => None,
                outcome => Some(outcome == Outcome::Passed),
            },
            Self::Check => Some(trial.result.passed()),
        }
    }
}

impl Prover {
    /// A row for each attempt's code, and a column for each one's tests. `attempts` are a base and a head each.
    pub async fn cross(
        &self,
        attempts: &[[CommitId; 2]],
        checks: &[String],
    ) -> Result<Vec<Vec<CrossResult>>> {
        let mut changes = Vec::new();
        for [base, head] in attempts {
            changes.push(Change::read(&self.executor.project, base, head, checks).await?);
        }
        let mut grid = Vec::new();
        for code in &changes {
            let mut row = Vec::new();
            for tests in &changes {
                row.push(match tests.files.iter().any(|file| file.changes_tests()) {
                    true => self.under_tests(code, tests, checks).await?,
                    false => CrossResult::default(),
                });
            }
            grid.push(row);
        }
        Ok(grid)
    }

    async fn under_tests(
        &self,
        code: &Change,
        tests: &Change,
        checks: &[String],
    ) -> Result<CrossResult> {
        let limit = CommandKind::Check.time_limit();
        let own = self
            .variant(&tests.head, checks, Ordinal::First, limit)
            .await?;
        let mut tree = match code.head == tests.head {
            true => code.head.clone(),
            false => {
                code.with_tests_of(&self.executor.project, tests, checks)
                    .await?
            }
        };
        let mut run = self.variant(&tree, checks, Ordinal::First, limit).await?;
        let (lacking, units) = (self.names_lacking(code, tests).await?, units(tests, &own));
        // One name that is missing can keep a whole file of tests from loading.
        if !lacking.is_empty()
            && units
                .iter()
                .any(|(at, unit)| unit.passes(&run.trials[*at]).is_none())
        {
            tree = self.without_names(&tree, tests, &lacking).await?;
            run = self.variant(&tree, checks, Ordinal::First, limit).await?;
        }

        let mut result = CrossResult::default();
        for (at, unit) in units {
            let trial = &run.trials[at];
            match unit.passes(trial) {
                Some(true) => result.passed += 1,
                Some(false) if run.was_set_up && !needs_any(tests, &unit, &lacking) => {
                    let again = self.variant(&tree, checks, Ordinal::Second, limit).await?;
                    match (unit.passes(&again.trials[at]), unit) {
                        (Some(false), Unit::Test(test)) => result.failed.push(test.name.clone()),
                        (Some(false), Unit::Check) => {
                            result.failed.push(trial.result.command.clone())
                        }
                        _ => result.unfit += 1,
                    }
                }
                _ => result.unfit += 1,
            }
        }
        Ok(result)
    }

    async fn without_names(
        &self,
        tree: &CommitId,
        tests: &Change,
        names: &[String],
    ) -> Result<CommitId> {
        let files = tests.files.iter().filter(|file| file.changes_tests());
        let project = &self.executor.project;
        let paths = Vec::from_iter(files.map(|it| it.path.clone()));
        let texts = project.texts(tree, paths.clone(), MAX_FILE_BYTES).await?;
        let edit = |(path, text): (String, Option<String>)| {
            let bytes = source::without_names(&path, &text?, names).into_bytes();
            Some(Edit::Write { path, bytes })
        };
        project
            .edit(
                tree,
                paths.into_iter().zip(texts).filter_map(edit).collect(),
            )
            .await
    }

    /// The names of the functions, types and files that `tests`' attempt has made, and that `code` does not have.
    async fn names_lacking(&self, code: &Change, tests: &Change) -> Result<Vec<String>> {
        let paths = Vec::from_iter(
            tests
                .product()
                .chain(code.product())
                .map(|it| it.path.clone()),
        );
        let texts = self
            .executor
            .project
            .texts(&code.head, paths, MAX_FILE_BYTES)
            .await?;
        let mut names = Vec::new();
        for (file, theirs) in tests.product().zip(&texts) {
            let mut made = source::changed_names(&file.path, &file.old, &file.new);
            made.retain(|name| {
                mentions(&file.new, name)
                    && !texts.iter().flatten().any(|text| mentions(text, name))
            });
            names.extend(made);
            if file.kind == ChangeKind::Added && theirs.is_none() {
                let name = file.path.rsplit('/').next().unwrap_or_default();
                names.extend(name.split('.').find(|it| !it.is_empty()).map(str::to_owned));
            }
        }
        Ok(names)
    }
}

/// What passes on the attempt itself, each with the place of its check. Old tests are left out where they can be told.
fn units<'a>(change: &Change, own: &'a CheckRun) -> Vec<(usize, Unit<'a>)> {
    let mut units = Vec::new();
    for (at, trial) in own.trials.iter().enumerate() {
        match trial.has_tests() {
            true => units.extend(
                trial
                    .tests(Outcome::Passed)
                    .map(|test| (at, Unit::Test(test))),
            ),
            false => units.extend(trial.result.passed().then_some((at, Unit::Check))),
        }
    }
    let is_new = |(_, unit): &(usize, Unit)| match unit {
        Unit::Test(test) => {
            let tokens = |side| change.source_of(side, test).map(|it| &it.case.tokens);
            change.adds(test) || tokens(Side::Old) != tokens(Side::New)
        }
        Unit::Check => false,
    };
    if units.iter().any(is_new) {
        units.retain(is_new);
    }
    units
}

fn needs_any(change: &Change, unit: &Unit, names: &[String]) -> bool {
    let needs = |text: &str| names.iter().any(|name| mentions(text, name));
    let source = match unit {
        Unit::Test(test) => change.source_of(Side::New, test),
        Unit::Check => None,
    };
    match source {
        Some(source) => {
            let needing = source::tests_needing(&source.file.path, &source.file.new, names);
            needing.iter().any(|it| it.text == source.case.text)
        }
        None => change
            .files
            .iter()
            .any(|file| file.role != Role::Product && needs(&file.new)),
    }
}
