//! A conversation's branch, and the pull request that is made of it.

pub mod material;
pub mod message;

use std::collections::BTreeSet;

use convene_protocol::{
    Attention, Error, Feedback, FeedbackSource, ForgeError, Pull, PullChecks, PullState, ShipView,
    Timestamp, count,
};
use serde::{Deserialize, Serialize};

use crate::Span;

/// Opens the comments that Convene posts, which are no feedback.
pub const OWN_COMMENT: &str = "<!-- convene -->";

/// A conversation's branch and pull request, as they are stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shipment {
    pub branch: String,
    /// The latest commit that Convene made there, in the user's repository.
    pub commit: String,
    /// What that commit was made of.
    pub result: Span,
    /// All that the branch's commits have changed.
    pub paths: BTreeSet<String>,
    /// The checks that its work was held to.
    pub checks: Vec<String>,
    /// When that commit was made.
    pub at: Timestamp,
    /// The remote that it was pushed to, and the commit that it was then at.
    pub pushed: Option<(String, String)>,
    pub compare: Option<String>,
    pub pull: Option<Pull>,
    /// The commit that the pull request's text, or a comment of ours, tells of.
    pub described: Option<String>,
    /// The keys of the feedback that a pushed commit has answered, or the user has dismissed.
    handled: BTreeSet<String>,
    /// Those of the feedback that the team has been given since the last push.
    given: BTreeSet<String>,
    /// The user has gone back in the conversation, so the next commit may take work back.
    pub is_rewound: bool,
    /// The forge's rate limit ends then.
    not_before: Timestamp,
    /// The user has dismissed the pull request's `problem`.
    is_problem_known: bool,
}

impl Shipment {
    pub fn on(branch: String) -> Self {
        Self {
            branch,
            ..Self::default()
        }
    }

    pub fn open_pull(&self) -> Option<&Pull> {
        self.pull.as_ref().filter(|it| it.state == PullState::Open)
    }

    /// Whether more work goes on its branch.
    pub fn goes_on(&self) -> bool {
        self.pull.is_none() || self.open_pull().is_some()
    }

    pub fn remote(&self) -> Option<&str> {
        self.pushed.as_ref().map(|(remote, _)| remote.as_str())
    }

    /// `commit` brings the branch up to `result`, by changes to `paths`.
    pub fn add(
        &mut self,
        commit: String,
        result: Span,
        paths: Vec<String>,
        checks: Vec<String>,
        now: Timestamp,
    ) {
        if self.result != result {
            self.at = now;
        }
        self.paths.extend(paths);
        (self.commit, self.result, self.checks, self.is_rewound) = (commit, result, checks, false);
    }

    /// Notes that the latest commit is on the remote. The checks that were known are an earlier commit's.
    pub fn note_push(&mut self, remote: &str) {
        let earlier = self
            .pushed
            .replace((remote.to_owned(), self.commit.clone()));
        if let Some(pull) = self.pull.as_mut().filter(|_| earlier != self.pushed) {
            self.handled.append(&mut self.given);
            pull.checks = PullChecks::None;
            pull.feedback.retain(|it| {
                !matches!(it.source, FeedbackSource::Check { .. })
                    && !self.handled.contains(&it.key)
            });
        }
    }

    /// Whether the pull request may be read without the user's asking.
    pub fn is_due(&self, now: Timestamp) -> bool {
        self.open_pull().is_some() && now >= self.not_before
    }

    /// Takes in what the forge has answered. A failure leaves what was known.
    pub fn heard(&mut self, answer: Result<Pull, Error>, now: Timestamp) {
        match (answer, &mut self.pull) {
            (Ok(mut pull), _) => {
                let is_new = |it: &Feedback| {
                    !self.handled.contains(&it.key) && !it.text.starts_with(OWN_COMMENT)
                };
                pull.feedback
                    .retain(|it| pull.state == PullState::Open && is_new(it));
                (self.pull, self.is_problem_known) = (Some(pull), false);
            }
            (Err(error), Some(pull)) => {
                if let Error::Forge(ForgeError::RateLimited { seconds, .. }) = error {
                    self.not_before = now + u64::from(seconds) * 1000;
                }
                pull.problem = Some(error);
            }
            (Err(_), None) => {}
        }
    }

    /// What the team is to answer next: what it has not been given, or with none, what it has yet to answer.
    pub fn to_answer(&self) -> Vec<Feedback> {
        let all = self
            .open_pull()
            .map(|it| it.feedback.clone())
            .unwrap_or_default();
        let next = Some(self.waiting())
            .filter(|it| !it.is_empty())
            .unwrap_or(all);
        next.into_iter().take(material::MAX_ITEMS).collect()
    }

    pub fn give(&mut self, feedback: &[Feedback]) {
        self.given.extend(feedback.iter().map(|it| it.key.clone()));
    }

    fn waiting(&self) -> Vec<Feedback> {
        let all = self.open_pull().into_iter().flat_map(|it| &it.feedback);
        all.filter(|it| !self.given.contains(&it.key))
            .cloned()
            .collect()
    }

    fn handle(&mut self, feedback: &[Feedback]) {
        self.handled
            .extend(feedback.iter().map(|it| it.key.clone()));
        if let Some(pull) = &mut self.pull {
            pull.feedback.retain(|it| !self.handled.contains(&it.key));
        }
    }

    /// What waits for the user, as in [`crate::Run::attention`]. A problem that passes by itself does not.
    pub fn attention(&self) -> Vec<(String, Attention)> {
        let Some(Pull {
            number, problem, ..
        }) = self.open_pull()
        else {
            return Vec::new();
        };
        let feedback = self.waiting();
        let checks = feedback
            .iter()
            .filter(|it| matches!(it.source, FeedbackSource::Check { .. }))
            .count();
        let (number, checks, comments) = (*number, count(checks), count(feedback.len() - checks));
        let keys = Vec::from_iter(feedback.iter().map(|it| it.key.as_str())).join(" ");
        let key = format!(
            "pull/{number}/{:x}",
            convene_protocol::text::stable_hash(&keys)
        );
        let mut items = Vec::from_iter((!feedback.is_empty()).then_some((
            key,
            Attention::Feedback {
                number,
                checks,
                comments,
            },
        )));
        if let Some(
            error @ Error::Forge(
                ForgeError::SignIn { .. } | ForgeError::NoTool { .. } | ForgeError::NotFound { .. },
            ),
        ) = problem
            && !self.is_problem_known
        {
            items.push((
                format!("pull/{number}/problem"),
                Attention::Forge {
                    error: error.clone(),
                },
            ));
        }
        items
    }

    /// Whether the key is that of something here.
    pub fn dismiss(&mut self, key: &str) -> bool {
        match self.attention().into_iter().find(|it| it.0 == key) {
            Some((_, Attention::Forge { .. })) => self.is_problem_known = true,
            Some(_) => self.handle(&self.waiting()),
            None => return false,
        }
        true
    }

    pub fn view(&self, is_behind: bool) -> ShipView {
        let pushed = self
            .pushed
            .clone()
            .filter(|(_, commit)| *commit == self.commit);
        ShipView {
            branch: self.branch.clone(),
            pushed_to: pushed.map(|(remote, _)| remote),
            compare: self.compare.clone(),
            pull: self.pull.clone(),
            is_behind,
        }
    }
}
