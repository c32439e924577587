//! What the checks show about a change: whether they pass, and whether they could have failed.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{CheckResult, FileChange};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct Proof {
    pub conclusion: Conclusion,
    /// The tests that fail without the change and pass with it.
    pub proving_tests: Vec<String>,
    /// The same for checks that are judged by their exit status alone.
    pub proving_checks: Vec<String>,
    /// How many other tests pass.
    pub others_passing: u32,
    /// The tests whose failure is held against the change.
    pub failing_tests: Vec<String>,
    pub known_failures: Vec<KnownFailure>,
    /// Tests and checks that gave two results on the same files. They count for nothing.
    pub flaky: Vec<String>,
    pub changed_tests: Vec<ChangedTest>,
    pub hunks: Vec<HunkProof>,
    /// The checks on the starting point's code with the change's tests, without their output.
    pub without_change: Vec<CheckResult>,
    /// The change is to code, and the project has tests.
    pub is_testable: bool,
    /// How the criteria are met by a run's whole result, where its plan has criteria.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub acceptance: Option<crate::Acceptance>,
}

impl Proof {
    /// A known failure is not held against a change, so it does not show here.
    pub fn verdict(&self) -> ProofVerdict {
        match self.conclusion {
            _ if self.disputed_tests().next().is_some() => ProofVerdict::Failed,
            _ if self.misses_criteria() => ProofVerdict::Failed,
            Conclusion::Proven => ProofVerdict::Verified,
            Conclusion::Unproven { .. } => ProofVerdict::Unproven,
            Conclusion::Unchecked => ProofVerdict::Unchecked,
            Conclusion::CheckFailed => ProofVerdict::Failed,
        }
    }

    /// Whether a test of its criteria fails, and has been found right.
    pub fn misses_criteria(&self) -> bool {
        self.acceptance
            .as_ref()
            .is_some_and(crate::Acceptance::is_missed)
    }

    /// The changed tests that nobody has allowed.
    pub fn disputed_tests(&self) -> impl Iterator<Item = &ChangedTest> {
        self.changed_tests.iter().filter(|test| !test.allowed)
    }

    pub fn unexcused_failures(&self) -> impl Iterator<Item = &KnownFailure> {
        self.known_failures.iter().filter(|test| !test.excused)
    }

    pub fn unnoticed_hunks(&self) -> impl Iterator<Item = &HunkProof> {
        let is_unnoticed = |hunk: &&HunkProof| matches!(hunk.state, HunkState::Unnoticed { .. });
        self.hunks.iter().filter(is_unnoticed)
    }
}

/// The proof of a change that no team made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    /// Git's hashes of the tree before the change and after it.
    pub base_tree: String,
    pub head_tree: String,
    pub files: Vec<FileChange>,
    pub checks: Vec<CheckResult>,
    pub proof: Proof,
}

impl Verification {
    /// A known failure fails it until it is excused, as it leaves a run incomplete.
    pub fn verdict(&self) -> ProofVerdict {
        match self.proof.unexcused_failures().next() {
            Some(_) => ProofVerdict::Failed,
            None => self.proof.verdict(),
        }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProofVerdict {
    Verified,
    Unproven,
    Unchecked,
    /// A check or a criterion fails, or a test was changed without leave.
    Failed,
}

/// What running the checks has shown, before anyone decides about changed tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Conclusion {
    /// With nothing in `proving_tests` or `proving_checks`, it is of a task that only reads.
    Proven,
    Unproven {
        doubt: Doubt,
    },
    #[default]
    Unchecked,
    CheckFailed,
}

/// Why checks that pass do not show that a change works.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Doubt {
    NothingChanged,
    /// A test runner found no test to run.
    NoTestRan,
    /// Nothing that passes now fails without the change.
    PassesWithout,
    /// All that failed without the change did so only once in two runs.
    Flaky,
    /// Only comments or layout have changed, so what fails without that reads the source.
    OnlyComments,
    /// The checks still pass when the changed code is broken.
    NoMutantNoticed,
    /// They fail without the change only for want of its files or names, and no mutant that builds
    /// was tried in time.
    NoMutantTried,
    /// The result holds work that the user took although it had failed.
    TakenAsIs,
}

/// A test that failed before the run began, and still does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct KnownFailure {
    pub test: String,
    pub excused: bool,
}

/// A test that was there before, and that the change has taken out of its own way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ChangedTest {
    /// The file whose text is shown: the test's own, or the one that decides whether it runs.
    pub path: String,
    /// Empty where only the file is known.
    pub tests: Vec<String>,
    pub how: TestChange,
    pub old: String,
    pub new: String,
    /// By the approved plan, or by the user.
    pub allowed: bool,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TestChange {
    Edited,
    Skipped,
    Deleted,
    /// It is still there, but is no longer run.
    Deselected,
}

/// One changed piece of code, and whether the checks notice when it is broken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct HunkProof {
    pub path: String,
    /// In the new file, from 1. Both are 0 for a whole file in a language without mutants.
    pub first_line: u32,
    pub last_line: u32,
    pub state: HunkState,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum HunkState {
    Noticed,
    /// The checks pass with `mutated` in the place of `original`.
    Unnoticed {
        line: u32,
        original: String,
        mutated: String,
    },
    NotTried {
        why: NotTried,
    },
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum NotTried {
    /// Mutants are not made for its language.
    Language,
    /// None could be made of it that builds.
    NoMutant,
    OutOfTime,
    /// No check runs tests or depends on the change.
    NoTests,
}
