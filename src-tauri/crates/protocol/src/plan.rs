//! Plans, tasks and what agents say of them.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{Handle, TaskId};

/// One member's PLAN.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct Proposal {
    pub steps: Vec<String>,
    pub risks: Vec<String>,
}

/// The task list that the user approves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct Plan {
    pub tasks: Vec<Task>,
    pub off_limits: Vec<String>,
    /// What the controller could not settle among the proposals.
    pub dissent: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub id: TaskId,
    pub title: String,
    pub agent: Handle,
    pub brief: String,
    /// Globs; none makes the task read-only.
    pub writes: Vec<String>,
    pub after: Vec<TaskId>,
    /// Shell commands.
    pub checks: Vec<String>,
    /// For a risky task: what it gets from the start, rather than after a failed round.
    #[serde(default)]
    pub boost: Option<Boost>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Boost {
    /// Its agent's stronger model, or more effort where it has none.
    Model,
    /// One level more.
    Effort,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskState {
    Pending,
    Running,
    /// Said done; at least one check ran, and all passed.
    Verified,
    /// Said done; there was nothing to run.
    Unchecked,
    Partial,
    Blocked,
    Failed,
    Skipped,
    Stopped,
}

impl TaskState {
    pub fn succeeded(self) -> bool {
        matches!(self, Self::Verified | Self::Unchecked)
    }
}

/// An agent's claim about its task, spelt as in a REPORT.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct TeamReport {
    #[serde(rename = "reportId")]
    pub report_id: String,
    pub task_id: TaskId,
    pub agent_id: Handle,
    pub status: ReportStatus,
    pub result: Vec<String>,
    pub evidence: Vec<String>,
    pub next_steps: Vec<String>,
    pub risks: Vec<String>,
}

impl TeamReport {
    /// All that its agent wrote.
    pub fn lines(&self) -> impl Iterator<Item = &String> {
        [&self.result, &self.evidence, &self.next_steps, &self.risks]
            .into_iter()
            .flatten()
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReportStatus {
    Done,
    Partial,
    Blocked,
}
