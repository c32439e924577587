//! Whether a result does what was asked: a plan's criteria, and the tests written blind from them.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::CheckResult;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Acceptance {
    pub criteria: Vec<Criterion>,
    pub tests: Vec<BlindTest>,
    /// The tester's commands, on the combined result.
    pub checks: Vec<CheckResult>,
    /// The tester's files that are in the result.
    pub joined: Vec<String>,
}

impl Acceptance {
    pub fn is_missed(&self) -> bool {
        self.failing_tests().next().is_some()
            || self
                .criteria
                .iter()
                .any(|it| it.state == CriterionState::Failed)
    }

    pub fn failing_tests(&self) -> impl Iterator<Item = &BlindTest> {
        self.tests
            .iter()
            .filter(|test| test.state == BlindState::Fails)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Criterion {
    pub text: String,
    pub state: CriterionState,
    /// The names of the tests that stand for it.
    pub tests: Vec<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CriterionState {
    Proven,
    Unproven,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct BlindTest {
    /// As its runner has it, or the command where only an exit status is known.
    pub name: String,
    pub state: BlindState,
    /// The controller's reason for setting it aside.
    pub why: Option<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BlindState {
    /// It fails on the starting point, and passes on the result.
    Proves,
    /// It passes on both.
    PassedBefore,
    /// It fails, and the controller has found it right.
    Fails,
    /// It fails, and the controller has found it wrong.
    SetAside,
    /// It fails on unfinished work, and so was not looked into.
    NotJudged,
    Flaky,
}
