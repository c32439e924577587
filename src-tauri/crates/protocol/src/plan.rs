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
    /// A set-up command for this conversation, which approving the plan accepts.
    pub setup: Option<String>,
    /// What must be true at the end, each a sentence.
    pub criteria: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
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
    /// Globs of the existing tests that it may change.
    #[serde(default)]
    pub changes_tests: Vec<String>,
    /// For a risky task: what it gets from the start, rather than after a failed round.
    #[serde(default)]
    pub boost: Option<Boost>,
    /// The agents who each attempt it, `agent` among them. Empty where that one does it alone.
    #[serde(default)]
    pub race: Vec<Handle>,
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
    /// The checks pass, fail without the change, and notice a mutant of it. For a task that only
    /// reads, they pass.
    Verified,
    /// The checks pass, but do not show that the change works.
    Unproven,
    /// Said done; there was nothing to run.
    Unchecked,
    /// It did not succeed, and the user took its work as it was.
    Taken,
    Partial,
    Blocked,
    Failed,
    Skipped,
    Stopped,
}

impl TaskState {
    pub fn succeeded(self) -> bool {
        matches!(
            self,
            Self::Verified | Self::Unproven | Self::Unchecked | Self::Taken
        )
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
    /// Why it changed an existing test, or why there can be no new one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub test_notes: Vec<String>,
    /// Files outside its scope that it asks the user for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs_files: Vec<String>,
    /// Its agent doubts that it can get the task right.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unsure: bool,
    /// What later work on the project should know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub learnt: Vec<String>,
}

/// What a task may change, and what judges it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct Terms {
    pub writes: Vec<String>,
    pub checks: Vec<String>,
    pub changes_tests: Vec<String>,
}

impl Task {
    pub fn terms(&self) -> Terms {
        Terms {
            writes: self.writes.clone(),
            checks: self.checks.clone(),
            changes_tests: self.changes_tests.clone(),
        }
    }

    pub fn with_terms(self, terms: Terms) -> Self {
        Self {
            writes: terms.writes,
            checks: terms.checks,
            changes_tests: terms.changes_tests,
            ..self
        }
    }
}

impl TeamReport {
    /// All that its agent wrote.
    pub fn lines(&self) -> impl Iterator<Item = &String> {
        [
            &self.result,
            &self.evidence,
            &self.next_steps,
            &self.risks,
            &self.test_notes,
        ]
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
