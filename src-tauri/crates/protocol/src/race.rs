//! Several agents' attempts at one task, and how they compare.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{Handle, TaskId, TaskState};

/// Each attempt is run against every other's tests, so the work grows with the square of this.
pub const MAX_RACERS: u32 = 4;

/// No plan's id can hold it.
const SEPARATOR: char = '@';

impl TaskId {
    /// The id under which this agent's entry in the task's race is worked on.
    pub fn entry(&self, agent: &Handle) -> Self {
        format!("{self}{SEPARATOR}{agent}").into()
    }

    pub fn is_entry(&self) -> bool {
        self.as_str().contains(SEPARATOR)
    }

    /// The id that the plan has, also for an entry.
    pub fn planned(&self) -> Self {
        let id = self.as_str();
        id.split_once(SEPARATOR).map_or(id, |parts| parts.0).into()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Race {
    pub task: TaskId,
    pub entries: Vec<RaceEntry>,
    /// `None` until it is decided, and where no entry has succeeded.
    pub winner: Option<RaceWinner>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct RaceEntry {
    /// [`crate::DiffScope::Task`] takes it.
    pub id: TaskId,
    pub agent: Handle,
    pub state: TaskState,
    /// Added and removed.
    pub lines: u32,
    /// `None` where it was not reviewed.
    pub findings: Option<u32>,
    /// How its code does on each entry's tests, in their order. `None` where they were not run.
    pub tests: Vec<Option<CrossResult>>,
}

/// One attempt's code under one attempt's tests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct CrossResult {
    pub passed: u32,
    pub failed: Vec<String>,
    /// They need names that only their own attempt has, or are flaky, and count against nobody.
    pub unfit: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct RaceWinner {
    pub agent: Handle,
    pub by: WonBy,
}

/// What set the winner apart from the next best.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WonBy {
    /// No other has succeeded.
    Alone,
    Tests,
    Proof,
    Review,
    Size,
    /// Nothing did, so it is the first.
    Order,
    User,
}
