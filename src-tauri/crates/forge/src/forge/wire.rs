//! What the three forges answer in nearly the same shape. An alias is GitLab's name, or Gitea's.

use convene_protocol::{Feedback, FeedbackSource, Pull, PullChecks, PullState, text::clip};
use serde::Deserialize;

const MAX_TEXT_CHARS: usize = 20_000;

#[derive(Deserialize)]
pub struct WireIssue {
    pub title: String,
    #[serde(alias = "description")]
    pub body: Option<String>,
}

#[derive(Deserialize)]
pub struct WirePull {
    #[serde(alias = "iid")]
    pub number: u64,
    #[serde(alias = "web_url")]
    pub html_url: String,
    state: String,
    merged_at: Option<String>,
    #[serde(flatten)]
    sides: Sides,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Sides {
    Usual {
        head: Side,
        base: Side,
        merge_base: Option<String>,
    },
    GitLab {
        sha: Option<String>,
        source_branch: String,
        target_branch: String,
        source_project_id: Option<u64>,
        target_project_id: u64,
        head_pipeline: Option<Pipeline>,
        diff_refs: Option<DiffRefs>,
    },
}

#[derive(Deserialize)]
struct Side {
    r#ref: String,
    sha: String,
    repo: Option<Identified>,
}

#[derive(PartialEq, Deserialize)]
struct Identified {
    id: u64,
}

#[derive(Deserialize)]
struct Pipeline {
    sha: String,
}

#[derive(Deserialize)]
struct DiffRefs {
    base_sha: Option<String>,
}

impl WirePull {
    pub fn is_open(&self) -> bool {
        matches!(self.state.as_str(), "open" | "opened" | "locked")
    }

    /// The commit that its checks run on. GitLab may run them on the merged result.
    pub fn checked_commit(&self) -> String {
        let commit = match &self.sides {
            Sides::Usual { head, .. } => &head.sha,
            Sides::GitLab {
                sha, head_pipeline, ..
            } => head_pipeline
                .as_ref()
                .map(|it| &it.sha)
                .or(sha.as_ref())
                .map_or("", String::as_str),
        };
        super::encoded(commit)
    }

    pub fn comes_from(&self, branch: &str) -> bool {
        match &self.sides {
            Sides::Usual { head, base, .. } => head.r#ref == branch && head.repo == base.repo,
            Sides::GitLab {
                source_branch,
                source_project_id,
                target_project_id,
                ..
            } => source_branch == branch && *source_project_id == Some(*target_project_id),
        }
    }

    pub fn into_base(self) -> (String, Option<String>) {
        let (branch, commit) = match self.sides {
            Sides::Usual {
                base, merge_base, ..
            } => (base.r#ref, merge_base.or(Some(base.sha))),
            Sides::GitLab {
                target_branch,
                diff_refs,
                ..
            } => (target_branch, diff_refs.and_then(|it| it.base_sha)),
        };
        (branch, commit.filter(|it| !it.is_empty()))
    }

    pub fn with(self, checks: Vec<Check>, comments: Vec<Feedback>) -> Pull {
        let overall = checks
            .iter()
            .map(|it| it.state)
            .max()
            .unwrap_or(PullChecks::None);
        let failed = checks
            .into_iter()
            .filter(|it| it.state == PullChecks::Failed)
            .map(|it| Feedback {
                key: it.key,
                source: FeedbackSource::Check {
                    name: it.name,
                    job: it.job,
                },
                text: clip(&it.text, MAX_TEXT_CHARS),
                url: it.url.filter(|it| !it.is_empty()),
            });
        Pull {
            state: match (
                self.is_open(),
                self.state == "merged" || self.merged_at.is_some(),
            ) {
                (true, _) => PullState::Open,
                (false, true) => PullState::Merged,
                (false, false) => PullState::Closed,
            },
            number: self.number,
            url: self.html_url,
            checks: overall,
            feedback: failed.chain(comments).collect(),
            problem: None,
        }
    }
}

pub struct Check {
    pub key: String,
    pub name: String,
    pub state: PullChecks,
    pub text: String,
    pub url: Option<String>,
    pub job: Option<u64>,
}

/// A commit status, which any CI can set.
#[derive(Deserialize)]
pub struct WireStatus {
    pub id: u64,
    #[serde(alias = "name")]
    context: String,
    #[serde(alias = "status")]
    state: String,
    description: Option<String>,
    pub target_url: Option<String>,
    #[serde(default)]
    allow_failure: bool,
}

impl WireStatus {
    pub fn check(self, commit: &str) -> Check {
        Check {
            key: format!("status/{commit}/{}", self.id),
            state: match self.state.as_str() {
                "failure" | "failed" | "error" if !self.allow_failure => PullChecks::Failed,
                "pending" | "running" | "created" | "preparing" | "waiting_for_resource" => {
                    PullChecks::Running
                }
                "success" => PullChecks::Passed,
                _ => PullChecks::None,
            },
            name: self.context,
            text: self.description.unwrap_or_default(),
            url: self.target_url,
            job: None,
        }
    }
}

/// A comment, a note or a review.
#[derive(Deserialize)]
pub struct WireComment {
    pub id: u64,
    pub body: Option<String>,
    #[serde(alias = "author")]
    user: Option<User>,
    pub html_url: Option<String>,
    /// The state of a review.
    pub state: Option<String>,
    /// GitLab tells of events in notes of its own.
    #[serde(default)]
    pub system: bool,
}

#[derive(Deserialize)]
struct User {
    login: Option<String>,
    username: Option<String>,
}

impl WireComment {
    pub fn author(&self) -> String {
        self.user
            .as_ref()
            .and_then(|it| it.login.clone().or(it.username.clone()))
            .unwrap_or_default()
    }

    /// `None` for what asks nothing, such as an approval. Ids are counted for each `kind` apart.
    pub fn feedback(self, kind: &str, path: Option<String>, line: Option<u32>) -> Option<Feedback> {
        let asks = !self.system
            && !matches!(
                self.state.as_deref(),
                Some("APPROVED" | "PENDING" | "DISMISSED")
            );
        let text = self
            .body
            .as_deref()
            .map(str::trim)
            .filter(|it| asks && !it.is_empty())?;
        Some(Feedback {
            key: format!("{kind}/{}", self.id),
            source: FeedbackSource::Comment {
                author: self.author(),
                path,
                line: line.filter(|it| *it > 0),
            },
            text: clip(text, MAX_TEXT_CHARS),
            url: self.html_url,
        })
    }
}
