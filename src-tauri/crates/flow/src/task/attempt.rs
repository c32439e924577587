//! One agent's go at a task: its work, and its reports round by round.

use convene_protocol::{
    CheckedReport, CommitId, Evidence, Fault, FileChange, Finding, Review, Screenshot, Severity,
    TaskId, TeamReport, Verdict,
};
use serde::{Deserialize, Serialize};

use crate::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub step: AttemptStep,
    /// Where in the log it came to this step, which is its place in the queues for checks and merges.
    pub since: u64,
    /// Counted from 1.
    pub round: u32,
    pub work: Option<Span>,
    pub candidate: Candidate,
    /// Its work as the reviewer last saw it.
    pub reviewed: Option<CommitId>,
    /// The user wants its work merged as it is.
    pub taken: bool,
    pub reports: Vec<CheckedReport>,
    /// How often its merged work has come back to it as faulty.
    pub returns: usize,
    /// How often its agent has begun a new session.
    pub session: u32,
    /// That session has yet to report.
    pub is_fresh: bool,
    /// The entry in a race that it was made as, whose sessions it keeps.
    pub entry: Option<TaskId>,
    /// The work of an entry that is in the result, and that its own takes the place of.
    pub replaces: Option<CommitId>,
}

impl Default for Attempt {
    fn default() -> Self {
        Self {
            step: AttemptStep::Working,
            since: 0,
            round: 1,
            work: None,
            candidate: Candidate::default(),
            reviewed: None,
            taken: false,
            reports: Vec::new(),
            returns: 0,
            session: 0,
            is_fresh: false,
            entry: None,
            replaces: None,
        }
    }
}

impl Attempt {
    /// Work that is there stays on its own base until it is rebased or merged.
    pub(super) fn begin_on(&mut self, base: CommitId) {
        if self.work.as_ref().is_none_or(|work| work.base == work.head) {
            let head = base.clone();
            self.work = Some(Span { base, head });
        }
    }

    pub(super) fn capture(&mut self, candidate: Candidate) {
        if let Some(work) = &mut self.work {
            work.head = candidate.commit.clone();
        }
        self.candidate = candidate;
    }

    pub(super) fn judge(&mut self, checked: CheckedReport) {
        self.round += u32::from(matches!(checked.verdict, Verdict::SentBack { .. }));
        (self.step, self.taken, self.is_fresh) = (AttemptStep::Working, false, false);
        if checked.evidence.review.is_some() {
            self.reviewed = Some(self.candidate.commit.clone());
        }
        self.reports.push(checked);
    }

    /// An entry's attempt as its task's. A winner's last report is judged again when it is merged.
    pub(super) fn handed_to(mut self, task: &TaskId, entry: TaskId, has_won: bool) -> Self {
        for checked in &mut self.reports {
            checked.report.task_id = task.clone();
        }
        self.step = match self.reports.pop_if(|_| has_won) {
            Some(CheckedReport {
                report, evidence, ..
            }) => AttemptStep::Merging(Box::new(Claim { report, evidence })),
            None => AttemptStep::Working,
        };
        Self {
            entry: Some(entry),
            ..self
        }
    }

    pub fn to_merge(&self) -> Option<Span> {
        let Span { base, head } = self.work.clone()?;
        Some(Span {
            base: self.replaces.clone().unwrap_or(base),
            head,
        })
    }

    /// How often it has failed a round, got its work back, or said that it is unsure.
    pub fn setbacks(&self) -> usize {
        // A conflict is no fault of the work.
        let counts = |checked: &&CheckedReport| match &checked.verdict {
            Verdict::SentBack { fault } | Verdict::Failed { fault } => {
                !matches!(fault, Fault::Conflict { .. })
            }
            Verdict::MovedUp => true,
            Verdict::Accepted { .. } | Verdict::TestWanted => false,
        };
        self.reports.iter().filter(counts).count() + self.returns
    }

    /// Whether its copy holds just what was captured, and not that moved onto another result.
    pub fn holds_candidate(&self) -> bool {
        (self.work.as_ref()).is_some_and(|work| work.head == self.candidate.commit)
    }

    /// The reviews of the latest report that had any.
    pub fn latest_reviews(&self) -> impl Iterator<Item = &Review> {
        let mut evidence = self.reports.iter().rev().map(|it| &it.evidence);
        evidence
            .find(|it| it.reviews().next().is_some())
            .into_iter()
            .flat_map(Evidence::reviews)
    }

    /// What they want fixed.
    pub fn open_findings(&self) -> Vec<&Finding> {
        self.latest_reviews().flat_map(serious).collect()
    }
}

/// What a writing task's worktree held when a turn ended, against the task's base.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Candidate {
    pub commit: CommitId,
    pub files: Vec<FileChange>,
    /// Files that still hold conflict markers.
    pub conflicted: Vec<String>,
    /// Files that would get a placeholder, and not the secret that it stands for.
    pub placeholders: Vec<String>,
    /// Files that are off limits, and that are now as the user's folder has them.
    pub restored: Vec<String>,
    /// Ignored paths to which the task has moved files of the project.
    pub moved_to_ignored: Vec<String>,
    /// Other ignored paths that its agent has left, and that no check sees.
    pub ignored: Vec<String>,
    /// Lock files that have changed along with the task's manifests.
    pub lock_files: Vec<String>,
    pub screenshots: Vec<Screenshot>,
    /// Empty unless a reviewer will read it.
    pub patch: String,
    /// The same, against what the reviewer last saw.
    pub patch_since_review: String,
}

/// How far an attempt has come on its way from work to merge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", content = "claim", rename_all = "snake_case")]
pub enum AttemptStep {
    /// Its unfinished work is being moved onto the result as it is now.
    Rebasing,
    Working,
    /// Its entries are at work, or are being compared.
    Racing,
    Recovering,
    Checking(Box<Claim>),
    /// The user is asked about the files that it needs, or the tests that it has changed.
    Deciding(Box<Claim>),
    Reviewing(Box<Claim>),
    Merging(Box<Claim>),
}

/// A REPORT, and what has been found so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub report: TeamReport,
    pub evidence: Evidence,
}

/// The findings that cost a round.
pub(crate) fn serious(review: &Review) -> Vec<&Finding> {
    let findings = review.findings().iter();
    findings
        .filter(|it| it.severity != Severity::Minor)
        .collect()
}
