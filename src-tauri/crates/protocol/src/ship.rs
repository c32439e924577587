//! A result on its way to being merged: its branch, and its pull request.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::Error;

/// What is suggested for shipping a result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ShipDraft {
    pub branch: String,
    pub message: String,
    /// The usual one first. Empty where the repository has none.
    pub remotes: Vec<ShipRemote>,
    /// The description of the pull request.
    pub text: String,
    /// The files whose new lines hold what looks like a secret.
    pub secrets: Vec<String>,
    /// The files with earlier work that the user has applied and not committed, which the branch would lack.
    pub left_behind: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ShipRemote {
    pub name: String,
    /// The branch that a pull request would go into.
    pub base: String,
    /// How many of the user's own commits the remote lacks, and would be pushed too.
    pub own_commits: u32,
}

/// How far a result is to be taken. Each step is made once, however often it is asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ShipOrder {
    pub branch: String,
    /// The message of the commit. Its first line is the pull request's title.
    pub message: String,
    /// `None` keeps the branch on this machine.
    pub push: Option<Push>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Push {
    pub remote: String,
    pub base: String,
    /// The user has seen [`ShipDraft::secrets`], and wants them pushed.
    pub with_secrets: bool,
    /// The branch that the user has agreed to begin from, where the folder is no longer on the run's.
    pub on_branch: Option<String>,
    /// The text of the pull request, or for one that is open, of a comment on it. `None` only pushes.
    pub text: Option<String>,
}

/// The branch that a conversation's work is on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ShipView {
    pub branch: String,
    /// The remote that has its latest commit.
    pub pushed_to: Option<String>,
    /// The forge's page on which a pull request is opened by hand.
    pub compare: Option<String>,
    pub pull: Option<Pull>,
    /// The conversation's result has changes that the branch lacks.
    pub is_behind: bool,
}

/// A pull request, or GitLab's merge request, as it was last seen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Pull {
    pub number: u64,
    pub url: String,
    pub state: PullState,
    pub checks: PullChecks,
    /// What has been neither dismissed nor answered with a push.
    pub feedback: Vec<Feedback>,
    /// Why it could not be read the last time.
    pub problem: Option<Error>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PullState {
    Open,
    Merged,
    Closed,
}

/// In the order in which one outweighs another.
#[derive(
    PartialOrd,
    Ord,
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Type,
    EnumIter,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PullChecks {
    None,
    Passed,
    Running,
    Failed,
}

/// A failed check or a comment. All its text is other people's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Feedback {
    /// Tells it from all other feedback on its pull request.
    pub key: String,
    pub source: FeedbackSource,
    pub text: String,
    pub url: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FeedbackSource {
    Check {
        name: String,
        /// The forge's own job, which has a log.
        job: Option<u64>,
    },
    Comment {
        author: String,
        path: Option<String>,
        line: Option<u32>,
    },
}
