//! An evaluation: teams and their single members, tried on a project's past commits.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Error, EvalId, Price, ProofVerdict, TeamId, Timestamp, Usage};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct EvalOrder {
    pub folder: String,
    pub teams: Vec<TeamId>,
    /// How many to look for.
    pub cases: u32,
    /// With none, the teams', the project's or its usual ones.
    pub checks: Vec<String>,
    pub setup: Option<String>,
    /// Begins another evaluation even where the same one has been begun.
    pub fresh: bool,
}

impl EvalOrder {
    pub const USUAL_CASES: u32 = 10;
    pub const MOST_CASES: u32 = 100;
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct EvalBudget {
    /// For all attempts together, those already made included. They count as a run's do.
    pub tokens: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Eval {
    pub id: EvalId,
    pub folder: String,
    pub created_at: Timestamp,
    pub state: EvalState,
    pub checks: Vec<String>,
    pub setup: Option<String>,
    pub search: EvalSearch,
    pub entrants: Vec<EvalEntrant>,
    /// The newest first.
    pub cases: Vec<EvalCase>,
    pub comparisons: Vec<EvalComparison>,
    pub cost: EvalCost,
    /// The agents that no sandbox keeps from the project's folder, where the answers are.
    pub unconfined: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EvalState {
    Searching,
    NoCases,
    /// Its cases are found, and it waits for a budget.
    Ready,
    /// Both are places in the evaluation's lists.
    Working {
        case: u32,
        entrant: u32,
    },
    Stopped,
    OutOfBudget,
    /// By something that is no fault of a team's. It can go on once that is mended.
    Halted {
        error: Error,
    },
    Finished,
}

impl EvalState {
    pub fn is_at_work(&self) -> bool {
        matches!(self, Self::Searching | Self::Working { .. })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct EvalSearch {
    pub wanted: u32,
    /// The commits that have been looked at, from the newest back.
    pub seen: u32,
    /// The commits whose checks were run in vain.
    pub rejected: u32,
    /// What a check printed on the first commit that could not pass it.
    pub failure: Option<String>,
    pub is_over: bool,
}

/// A team, or one of its members alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct EvalEntrant {
    pub name: String,
    /// The name of its team, if it is a member working alone.
    pub member_of: Option<String>,
    pub score: EvalScore,
}

/// Over the cases that every entrant has attempted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct EvalScore {
    pub solved: EvalShare,
    /// The share of `verified` results that fail the hidden tests.
    pub falsely_verified: EvalShare,
    pub usage: Usage,
    pub millis: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct EvalShare {
    pub count: u32,
    pub of: u32,
    /// The ends of the 95% interval for the true share, from 0 to 1.
    pub low: f64,
    pub high: f64,
}

impl EvalShare {
    /// The interval in whole percent, rounded outwards.
    pub fn percent(self) -> (u32, u32) {
        let (low, high) = (self.low * 100.0, self.high * 100.0);
        (low.floor() as u32, high.ceil() as u32)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct EvalCase {
    pub commit: String,
    pub title: String,
    /// How many of its tests fail before it and pass after.
    pub tests: u32,
    /// In the order of the entrants, as far as they have come.
    pub attempts: Vec<EvalAttempt>,
}

impl EvalCase {
    pub fn short_commit(&self) -> String {
        self.commit.chars().take(8).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct EvalAttempt {
    pub solved: bool,
    /// The run's own, where all its tasks succeeded.
    pub verdict: Option<ProofVerdict>,
    /// The first few of the hidden tests that do not pass.
    pub failing: Vec<String>,
    /// What ended the run early, such as its team's own budget.
    pub error: Option<Error>,
    pub usage: Usage,
    pub millis: u64,
}

impl EvalAttempt {
    pub fn is_verified(&self) -> bool {
        self.verdict == Some(ProofVerdict::Verified)
    }

    pub fn is_falsely_verified(&self) -> bool {
        self.is_verified() && !self.solved
    }
}

/// Two entrants, by their places, held against each other case by case.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct EvalComparison {
    pub first: u32,
    pub second: u32,
    /// The second is the first's best single member. If not, both are teams.
    pub is_best_member: bool,
    /// The cases that one solved and the other did not.
    pub only_first: u32,
    pub only_second: u32,
    /// The chance of so uneven a split between two who are equally good.
    pub p: f64,
}

impl EvalComparison {
    /// The one who is better by more than chance would explain.
    pub fn better(self) -> Option<u32> {
        let ahead = match self.only_first > self.only_second {
            true => self.first,
            false => self.second,
        };
        (self.p < 0.05).then_some(ahead)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct EvalCost {
    pub attempts_left: u32,
    /// With the attempt that is under way.
    pub spent: Usage,
    /// The tokens that the user has agreed to.
    pub budget: Option<u64>,
    /// That, while some of it is left, and otherwise one that allows for each attempt to come.
    pub suggested_budget: u64,
    /// The tokens that the rest will take, going by each entrant's attempts so far.
    pub forecast: Option<u64>,
    /// The highest rates among the entrants' models.
    pub dearest: Option<Price>,
    /// Some of those have no known price.
    pub unpriced: bool,
}

impl EvalCost {
    /// What is left of a budget, in millionths of a dollar: if all of it were input, and if all were output.
    pub fn money_left(&self, budget: u64) -> Option<(u64, u64)> {
        let left = budget.saturating_sub(self.spent.counted()) as f64;
        let at = |rate: f64| (left * rate).ceil() as u64;
        self.dearest.map(|it| (at(it.input), at(it.output)))
    }
}
