//! Runs tests that were written without sight of a change, and adds those that pass to it.

use std::collections::BTreeSet;

use convene_protocol::{ChangeKind, CheckResult, CommitId, FolderError};
use convene_workspace::{CommandKind, Edit, Result};

use crate::{
    Prover,
    change::{Change, File, Side},
    executor::Trial,
    prover::{CheckRun, Ordinal},
    report::{Outcome, TestId},
    source::{self, Role},
};

/// No language reads this.
const NO_PROGRAM: &str = ")(\n";

/// A tester's work. Only the files of tests that it adds count.
pub struct Suite<'a> {
    prover: &'a Prover,
    change: Change,
    commands: &'a [String],
}

/// One test, or one command that has only its exit status to show.
#[derive(Clone, PartialEq)]
pub struct Tried {
    pub name: String,
    /// The place of its command.
    pub check: usize,
    /// `None` where two runs have disagreed, and where it is skipped on the starting point.
    pub passes: Option<bool>,
    test: Option<TestId>,
}

impl<'a> Suite<'a> {
    pub async fn read(
        prover: &'a Prover,
        [base, head]: [&CommitId; 2],
        commands: &'a [String],
    ) -> Result<Self> {
        let change = Change::read(prover.project(), base, head, commands).await?;
        Ok(Self {
            prover,
            change,
            commands,
        })
    }

    fn files(&self) -> impl Iterator<Item = &File> {
        let is_test = |file: &&File| file.kind == ChangeKind::Added && file.role != Role::Product;
        self.change.files.iter().filter(is_test)
    }

    pub fn paths(&self) -> Vec<String> {
        self.files().map(|file| file.path.clone()).collect()
    }

    fn take(&self, file: &File) -> Edit {
        Edit::Take {
            path: file.path.clone(),
            from: self.change.head.clone(),
        }
    }

    /// `commit` with all its files.
    pub async fn on(&self, commit: &CommitId) -> Result<CommitId> {
        let edits = self.files().map(|file| self.take(file)).collect();
        self.prover.project().edit(commit, edits).await
    }

    /// A failure is confirmed by a second run.
    pub async fn try_on(&self, commit: &CommitId) -> Result<(Vec<CheckResult>, Vec<Tried>)> {
        let tree = self.on(commit).await?;
        let (results, mut tried) = self.run(&tree, self.commands).await?;
        if *commit != self.change.base {
            tried.retain(|it| it.passes.is_some());
        }
        if tried.iter().any(|it| it.passes != Some(true)) {
            let (_, again) = self.run(&tree, self.commands).await?;
            for it in tried.iter_mut().filter(|it| !again.contains(it)) {
                it.passes = None;
            }
        }
        let mut own = Vec::new();
        for it in tried {
            if self.is_about_its_files(&it, &tree).await? {
                own.push(it);
            }
        }
        Ok((results, own))
    }

    /// A command that has only its exit status to show may never touch the tester's files. It then passes with those broken.
    async fn is_about_its_files(&self, tried: &Tried, tree: &CommitId) -> Result<bool> {
        let (command, paths) = (&self.commands[tried.check], self.paths());
        let is_dropped = |file: &File| {
            file.kind == ChangeKind::Added
                && !paths.contains(&file.path)
                && command
                    .split_whitespace()
                    .any(|word| word.trim_start_matches("./") == file.path)
        };
        if paths.is_empty() || self.change.files.iter().any(is_dropped) {
            return Ok(false);
        } else if tried.test.is_some() || tried.passes != Some(true) {
            return Ok(true);
        }
        let broken = |path| Edit::Write {
            path,
            bytes: NO_PROGRAM.into(),
        };
        let project = self.prover.project();
        let tree = project
            .edit(tree, paths.into_iter().map(broken).collect())
            .await?;
        let (results, _) = self.run(&tree, std::slice::from_ref(command)).await?;
        Ok(results.iter().any(|it| !it.passed()))
    }

    /// Nobody has approved the commands, so they reach no more than an agent's own.
    async fn run(
        &self,
        tree: &CommitId,
        commands: &[String],
    ) -> Result<(Vec<CheckResult>, Vec<Tried>)> {
        let trials = self
            .prover
            .executor
            .run(
                tree,
                commands,
                CommandKind::Agent,
                CommandKind::Check.time_limit(),
            )
            .await?;
        let tried = trials
            .iter()
            .enumerate()
            .flat_map(|(check, trial)| self.tried_in(check, trial))
            .collect();
        Ok((trials.into_iter().map(|it| it.result).collect(), tried))
    }

    fn tried_in(&self, check: usize, trial: &Trial) -> Vec<Tried> {
        let is_own = |test: &&TestId| {
            let path = test.file.as_ref().or(self
                .change
                .source_of(Side::New, test)
                .map(|it| &it.file.path));
            self.files().any(|file| Some(&file.path) == path)
        };
        let with = |outcome| {
            trial.tests(outcome).filter(is_own).map(move |test| Tried {
                name: test.name.clone(),
                check,
                passes: (outcome != Outcome::Skipped).then_some(outcome == Outcome::Passed),
                test: Some(test.clone()),
            })
        };
        let mut tried = Vec::from_iter(
            [Outcome::Passed, Outcome::Failed, Outcome::Skipped]
                .into_iter()
                .flat_map(with),
        );
        // The project's own tests may fail in the same command, and are not these tests' business.
        let is_explained = trial.tests(Outcome::Failed).next().is_some() && !trial.load_failed();
        if !trial.has_tests() && !trial.result.tests.ran_nothing()
            || !trial.result.passed() && !is_explained
        {
            let (name, passes) = (trial.result.command.clone(), Some(trial.result.passed()));
            tried.push(Tried {
                name,
                check,
                passes,
                test: None,
            });
        }
        tried
    }

    /// `commit` with the tests that pass, and their paths. `earlier` are the paths that were added before.
    /// Nothing is added that would take another file's place, or make one of the project's `checks` fail.
    pub async fn join(
        &self,
        commit: &CommitId,
        earlier: &[String],
        tried: &[Tried],
        checks: &[String],
    ) -> Result<(CommitId, Vec<String>)> {
        let project = self.prover.project();
        let removal = |path: &String| Edit::Take {
            path: path.clone(),
            from: self.change.base.clone(),
        };
        let without = project
            .edit(commit, earlier.iter().map(removal).collect())
            .await?;
        let (passing, others): (Vec<_>, Vec<_>) =
            tried.iter().partition(|it| it.passes == Some(true));

        let (mut edits, mut paths) = (Vec::new(), Vec::new());
        for file in self.files().filter(|_| !passing.is_empty()) {
            let is_free = match project.file(&without, &file.path).await {
                Err(FolderError::NotInResult { .. }) => true,
                found => found.map(|_| false)?,
            };
            if let Some(edit) = self.pruned(file, &others).filter(|_| is_free) {
                edits.push(edit);
                paths.push(file.path.clone());
            }
        }
        let with = project.edit(&without, edits).await?;
        let is_sound = !paths.is_empty()
            && (others.is_empty() && paths == self.paths()
                || self.still_pass(&with, &passing).await?)
            && !self.breaks(&without, &with, checks).await?;
        Ok(if is_sound {
            (with, paths)
        } else {
            (without, Vec::new())
        })
    }

    /// The file without its unwanted tests. `None` where they cannot be cut out, or no other is left.
    fn pruned(&self, file: &File, unwanted: &[&Tried]) -> Option<Edit> {
        let mut text = file.new.clone();
        for tried in unwanted {
            let Some(test) = &tried.test else {
                let name = file.path.rsplit('/').next().unwrap_or_default();
                match self.commands[tried.check].contains(name) {
                    true => return None,
                    false => continue,
                }
            };
            match self.change.source_of(Side::New, test) {
                Some(source) if source.file.path == file.path => {
                    text = source::cut(&text, &source.case.text)
                }
                None if test.file.as_ref() == Some(&file.path) => return None,
                _ => {}
            }
        }
        if text == file.new {
            return Some(self.take(file));
        }
        let has_tests = !source::tests(&file.path, &text).is_empty();
        has_tests.then(|| Edit::Write {
            path: file.path.clone(),
            bytes: text.into_bytes(),
        })
    }

    async fn still_pass(&self, tree: &CommitId, passing: &[&Tried]) -> Result<bool> {
        let places = BTreeSet::from_iter(passing.iter().map(|it| it.check));
        let commands = Vec::from_iter(places.into_iter().map(|at| self.commands[at].clone()));
        let (_, tried) = self.run(tree, &commands).await?;
        Ok(!tried.is_empty() && tried.iter().all(|it| it.passes != Some(false)))
    }

    async fn breaks(&self, before: &CommitId, after: &CommitId, checks: &[String]) -> Result<bool> {
        let run = |tree| {
            self.prover.variant(
                tree,
                checks,
                Ordinal::First,
                CommandKind::Check.time_limit(),
            )
        };
        if checks.is_empty() {
            return Ok(false);
        }
        let failed = failures(&run(after).await?);
        Ok(!failed.is_empty() && !failed.is_subset(&failures(&run(before).await?)))
    }
}

/// The commands and the tests that fail.
fn failures(run: &CheckRun) -> BTreeSet<String> {
    let failed = run
        .trials
        .iter()
        .map(|it| &it.result)
        .filter(|it| !it.passed());
    failed
        .flat_map(|it| it.tests.failed().iter().chain([&it.command]))
        .cloned()
        .collect()
}
