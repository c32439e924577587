//! Why teams cannot be evaluated.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::VariantNames;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type, VariantNames)]
#[serde(tag = "code", content = "args", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EvalError {
    NotFound,
    NoTeams,
    NoCommits {
        path: String,
    },
    NoChecks,
    CaseCount {
        most: u32,
    },
    SampleTeam {
        team: String,
    },
    NobodyWrites {
        team: String,
    },
    BudgetSpent {
        spent: u64,
    },
    /// The entrant's budget for one run has ended before its work did.
    OwnBudget {
        spent: u64,
    },
    /// An unfinished evaluation of the same teams has other terms.
    Differs {
        spent: u64,
    },
    /// Another process works on it.
    Elsewhere,
    NewerFormat {
        path: String,
    },
    Damaged {
        path: String,
        cause: String,
    },
}
