//! One task of an approved plan.

use convene_protocol::{
    CheckedReport, CommitId, Fault, Finding, Recovery, Review, Severity, Task, TaskActivity,
    TaskId, TaskState, TaskView, Timestamp, Usage, Verdict,
};

use crate::{
    Candidate, Span,
    event::{End, Step},
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TaskRun {
    pub spec: Task,
    pub status: Status,
    pub step: Step,
    /// Where in the log it came to this step, which is its place in the queues for checks and merges.
    pub since: u64,
    pub round: u32,
    pub work: Option<Span>,
    pub candidate: Candidate,
    /// Files outside `writes` that the user has allowed.
    pub allowed: Vec<String>,
    /// Those that its agent asked for in vain.
    pub refused: Vec<String>,
    /// Its work as the reviewer last saw it.
    pub reviewed: Option<CommitId>,
    /// The user wants its work merged as it is.
    pub taken: bool,
    pub reports: Vec<CheckedReport>,
    /// How many of them are from before it was last reassigned.
    pub inherited: usize,
    pub recoveries: Vec<Recovery>,
    /// What its agent is to be told, until its next report.
    pub advice: Vec<String>,
    /// A reopened task that must succeed before this one goes on.
    pub waits_for: Option<TaskId>,
    /// It succeeded once, and was reopened.
    pub in_result: bool,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Status {
    Pending,
    Running,
    Stopped,
    Ended(End),
}

impl TaskRun {
    pub fn new(spec: Task) -> Self {
        Self {
            spec,
            status: Status::Pending,
            step: Step::Working,
            since: 0,
            round: 1,
            work: None,
            candidate: Candidate::default(),
            allowed: Vec::new(),
            refused: Vec::new(),
            reviewed: None,
            taken: false,
            reports: Vec::new(),
            inherited: 0,
            recoveries: Vec::new(),
            advice: Vec::new(),
            waits_for: None,
            in_result: false,
            started_at: None,
            ended_at: None,
        }
    }

    pub fn state(&self) -> TaskState {
        match &self.status {
            Status::Pending => TaskState::Pending,
            Status::Running => TaskState::Running,
            Status::Stopped => TaskState::Stopped,
            Status::Ended(End::Judged { state }) => *state,
            Status::Ended(End::Broke { .. }) => TaskState::Failed,
            Status::Ended(End::Unreachable | End::SkippedByUser) => TaskState::Skipped,
        }
    }

    pub fn is_running(&self) -> bool {
        self.status == Status::Running
    }

    /// It holds its scope and its copy of the project.
    pub fn is_under_way(&self) -> bool {
        matches!(self.status, Status::Running | Status::Stopped)
    }

    pub fn can_be_mended(&self) -> bool {
        self.state().succeeded() && self.writes()
    }

    /// Blocked or partial, if that is what its agent last said.
    pub fn unfinished_state(&self) -> Option<TaskState> {
        match self.latest_report()?.verdict {
            Verdict::Accepted { state } if !state.succeeded() => Some(state),
            _ => None,
        }
    }

    pub fn writes(&self) -> bool {
        !self.spec.writes.is_empty()
    }

    /// The report that its agent has to answer for.
    pub fn latest_report(&self) -> Option<&CheckedReport> {
        self.reports[self.inherited..].last()
    }

    pub fn has_failed_a_round(&self) -> bool {
        // A conflict is no fault of the work.
        self.reports[self.inherited..]
            .iter()
            .any(|checked| match &checked.verdict {
                Verdict::SentBack { fault } | Verdict::Failed { fault } => {
                    !matches!(fault, Fault::Conflict { .. })
                }
                Verdict::Accepted { .. } | Verdict::TestWanted => false,
            })
    }

    pub fn was_asked_for_test(&self) -> bool {
        let mut verdicts = self.reports.iter().map(|checked| &checked.verdict);
        verdicts.any(|verdict| *verdict == Verdict::TestWanted)
    }

    /// Whether its copy holds just what was captured, and not that moved onto another result.
    pub fn holds_candidate(&self) -> bool {
        (self.work.as_ref()).is_some_and(|work| work.head == self.candidate.commit)
    }

    /// What the latest review wants fixed.
    pub fn open_findings(&self) -> Vec<&Finding> {
        let reviews = self.reports[self.inherited..].iter().rev();
        let latest = reviews
            .filter_map(|checked| checked.evidence.review.as_ref())
            .next();
        latest.map(serious).unwrap_or_default()
    }

    pub fn view(&self, at_work: bool, asking: bool, can_be_taken: bool, usage: Usage) -> TaskView {
        let activity = match self.step {
            _ if asking => TaskActivity::Asking,
            Step::Recovering => TaskActivity::Recovering,
            Step::Working if self.latest_report().is_some() => TaskActivity::Fixing,
            Step::Working => TaskActivity::Working,
            Step::Checking(_) | Step::Deciding(_) => TaskActivity::Checking,
            Step::Reviewing(_) => TaskActivity::Reviewing,
            Step::Rebasing | Step::Merging(_) => TaskActivity::Merging,
        };
        TaskView {
            task: self.spec.clone(),
            state: if self.is_running() && !at_work {
                TaskState::Stopped
            } else {
                self.state()
            },
            activity: (self.is_running() && at_work).then_some(activity),
            reports: self.reports.clone(),
            error: match &self.status {
                Status::Ended(End::Broke { error }) => Some(error.clone()),
                _ => None,
            },
            recoveries: self.recoveries.clone(),
            can_be_taken,
            usage,
            started_at: self.started_at,
            ended_at: self.ended_at,
        }
    }
}

/// The findings that cost a round.
pub(crate) fn serious(review: &Review) -> Vec<&Finding> {
    match review {
        Review::Done { findings, .. } => findings
            .iter()
            .filter(|it| it.severity != Severity::Minor)
            .collect(),
        Review::NotReviewed { .. } => Vec::new(),
    }
}
