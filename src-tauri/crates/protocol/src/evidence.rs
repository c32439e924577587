//! What the app saw for itself: changed files, checks and reviews.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{
    Attachment, Error, Handle, Proof, Reach, Resource, TaskId, TaskState, TeamReport, TestSummary,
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
#[serde(rename_all = "camelCase")]
pub struct CheckResult {
    pub command: String,
    pub exit: Exit,
    pub millis: u64,
    /// Standard output and error together, clipped to head and tail.
    pub output: String,
    #[serde(default)]
    pub tests: TestSummary,
    /// What the sandbox kept it from, if it failed.
    #[serde(default)]
    pub unreached: Vec<Reach>,
}

impl CheckResult {
    pub fn passed(&self) -> bool {
        self.exit == Exit::Code { code: 0 }
    }

    /// Whether a line of a check's output reads as telling of a fault.
    pub fn complains(line: &str) -> bool {
        const WORDS: [&str; 8] = [
            "fail",
            "error",
            "panic",
            "assert",
            "not ok",
            "traceback",
            "✖",
            "✗",
        ];
        let line = line.trim_start().to_lowercase();
        let passes = line.starts_with(['✓', '✔'])
            || line.starts_with("ok ")
            || line.starts_with("# subtest")
            || line.ends_with(" ok");
        !passes && WORDS.iter().any(|word| line.contains(word))
    }
}

#[derive(Copy, Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Exit {
    Code {
        code: i32,
    },
    Killed,
    TimedOut,
    /// It was ended for using more than `most` megabytes, or that many processes.
    OverLimit {
        resource: Resource,
        most: u32,
    },
}

impl Exit {
    /// Convene ended it, because it ran away.
    pub fn is_runaway(self) -> bool {
        matches!(self, Self::TimedOut | Self::OverLimit { .. })
    }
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct FileChange {
    /// From the project's root, with `/` between its parts.
    pub path: String,
    pub kind: ChangeKind,
    pub added: u32,
    pub removed: u32,
    pub binary: bool,
    /// Its new lines hold what looks like a secret.
    #[serde(default)]
    pub adds_secret: bool,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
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
