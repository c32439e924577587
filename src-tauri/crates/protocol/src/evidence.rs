//! What the app saw for itself: changed files, checks and reviews.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{
    Attachment, CheckResult, Error, FileChange, Handle, Proof, TaskId, TaskState, TeamReport,
};

/// A REPORT, beside what the app found when it looked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct CheckedReport {
    pub title: String,
    pub report: TeamReport,
    /// Counted from 1, of [`MAX_ROUNDS`].
    pub round: u32,
    pub evidence: Evidence,
    pub verdict: Verdict,
}

/// How often a task's work is looked at before the task has failed.
pub const MAX_ROUNDS: u32 = 3;

impl CheckedReport {
    pub fn task(&self) -> &TaskId {
        &self.report.task_id
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct Evidence {
    pub files: Vec<FileChange>,
    /// Files that looked like changed tests, in a report that was stored without a proof.
    pub changed_tests: Vec<String>,
    pub checks: Vec<CheckResult>,
    /// `None` where the report did not get as far as its checks.
    pub proof: Option<Proof>,
    /// `None` when no review was due.
    pub review: Option<Review>,
    /// The pages that its agent has opened, as the reported work has them.
    pub screenshots: Vec<Screenshot>,
    /// The designer's review of those.
    pub design_review: Option<Review>,
    /// The report's links that no built-in agent has opened.
    pub unopened_links: Vec<String>,
    /// What the task has put on the board.
    pub board_files: Vec<String>,
}

impl Evidence {
    pub fn reviews(&self) -> impl Iterator<Item = &Review> {
        self.review.iter().chain(&self.design_review)
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.reviews().flat_map(Review::findings)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Screenshot {
    /// Its name is the page's address.
    pub image: Attachment,
    /// Since the page was loaded.
    pub console_errors: u32,
    /// Files have changed since, and the page could not be opened again.
    #[serde(default)]
    pub outdated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Verdict {
    /// The app takes the report as it stands: a success, partial or blocked.
    Accepted { state: TaskState },
    /// Nothing broke, and the agent is asked for a test that shows more. That spends no round.
    TestWanted,
    /// Its agent is unsure, so the task goes on with a stronger model or more effort. That spends no round.
    MovedUp,
    /// The claim did not hold, and the agent has another round.
    SentBack { fault: Fault },
    /// The claim did not hold, and that was the last round.
    Failed { fault: Fault },
}

/// Why "done" was not believed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Fault {
    NothingChanged,
    OffLimits {
        paths: Vec<String>,
    },
    OutsideScope {
        paths: Vec<String>,
    },
    /// The controller changed more lines than it may.
    TooLarge {
        lines: u32,
    },
    /// Files were moved to these paths, which the project ignores, and so would be lost.
    Ignored {
        paths: Vec<String>,
    },
    /// These files have a placeholder where a secret should be.
    Placeholders {
        paths: Vec<String>,
    },
    CheckFailed,
    /// The user did not allow its changes to existing tests.
    ChangedTests,
    ReviewFindings,
    Conflict {
        paths: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Review {
    Done {
        reviewer: Handle,
        findings: Vec<Finding>,
    },
    /// The reviewer gave no usable answer. That never counts as a pass.
    NotReviewed { reviewer: Handle, error: Error },
}

impl Review {
    pub fn reviewer(&self) -> &Handle {
        let (Self::Done { reviewer, .. } | Self::NotReviewed { reviewer, .. }) = self;
        reviewer
    }

    pub fn findings(&self) -> &[Finding] {
        match self {
            Self::Done { findings, .. } => findings,
            Self::NotReviewed { .. } => &[],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub severity: Severity,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub text: String,
    /// One that fails because of the fault, as the reviewer has it.
    #[serde(default)]
    pub command: Option<String>,
    /// Whether it did fail when the app ran it. `None` if it was not run, or could not be.
    #[serde(default)]
    pub reproduced: Option<bool>,
    /// What it printed.
    #[serde(default)]
    pub output: Option<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Critical,
    Major,
    Minor,
}

/// What confines commands on this machine.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Sandbox {
    Bubblewrap,
    /// On Linux, where bubblewrap does not work.
    Landlock,
    Seatbelt,
    /// On Windows. It only keeps commands from writing outside their copy.
    RestrictedToken,
    None,
}

impl Sandbox {
    /// Whether it keeps commands from the user's credentials and the network, so that they can run unasked.
    pub fn confines_commands(self) -> bool {
        matches!(self, Self::Bubblewrap | Self::Landlock | Self::Seatbelt)
    }

    /// Whether it holds coding agents and MCP servers too, which need a home folder of their own.
    pub fn confines_programs(self) -> bool {
        self == Self::Bubblewrap
    }
}
