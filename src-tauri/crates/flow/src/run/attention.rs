//! What a run needs of its user.

use convene_protocol::{
    Attention, Conclusion, Need, Outcome, Proof, ResultState, RunStatus, TaskState, Timestamp,
    count,
};

use crate::{Run, task::TaskRun, turn::retry::Retry};

/// A thing that waits for the user, with what tells it from the next of its kind in the same run.
type Item = (Attention, String);

impl Run {
    /// Each thing that waits, with a key that is the same for as long as it does. `status` is the run's own.
    pub fn attention(&self, status: &RunStatus) -> Vec<(String, Attention)> {
        let mut items = self.questions();
        items.extend(self.decision(status));
        if !self.is_settled() {
            items.extend(self.tasks.iter().filter_map(failure));
            let is_alone = items.is_empty();
            items.extend(self.verdict(status, is_alone));
        }
        items.extend(self.missed_turns(status));
        let keyed = |(what, mark): Item| {
            let key = format!("{}/{}/{mark}", self.setup.id, <&str>::from(&what));
            (key, what)
        };
        items.into_iter().map(keyed).collect()
    }

    /// Whether nothing in it works or waits, so that it need not be looked at until it changes.
    pub fn is_quiet(&self, status: &RunStatus) -> bool {
        !self.holds_work() && self.jobs().is_empty() && self.attention(status).is_empty()
    }

    /// The time of its latest event.
    pub fn updated_at(&self) -> Timestamp {
        self.history.updated_at
    }

    fn questions(&self) -> Vec<Item> {
        let name = |agent| self.setup.speaker(agent).name;
        let permissions = self.open_requests().map(|request| {
            let (agent, mark) = (name(&request.agent), request.id.to_string());
            let request = request.clone();
            (Attention::Permission { agent, request }, mark)
        });
        let questions = self.open_inquiries().map(|inquiry| {
            let (agent, mark) = (name(&inquiry.agent), inquiry.id.to_string());
            let inquiry = inquiry.clone();
            (Attention::Question { agent, inquiry }, mark)
        });
        permissions.chain(questions).collect()
    }

    fn decision(&self, status: &RunStatus) -> Option<Item> {
        let what = match &status.need {
            None if self.line_up().is_some() => Attention::LineUp,
            Some(Need::Converge) => Attention::Converge,
            Some(Need::Approval) => {
                let draft = self.planning.draft.as_ref()?;
                let (revision, tasks) = (draft.revision, count(draft.plan.tasks.len()));
                let what = Attention::Approval { revision, tasks };
                return Some((what, revision.to_string()));
            }
            Some(Need::Budget) => Attention::Budget,
            Some(Need::Access { error, .. }) => Attention::Access {
                error: error.clone(),
            },
            Some(Need::Retry { error }) => Attention::Failure {
                error: error.clone(),
            },
            Some(Need::Resume) if self.halt.is_none() && !self.jobs().is_empty() => {
                Attention::Interrupted
            }
            None | Some(Need::Resume | Need::Permission | Need::Answer | Need::Reset { .. }) => {
                return None;
            }
        };
        Some((what, self.history.moved.to_string()))
    }

    /// The failed turns that can be retried, but for those listed as their task's failure, or their run's.
    fn missed_turns(&self, status: &RunStatus) -> impl Iterator<Item = Item> {
        let is_listed = matches!(status.need, Some(Need::Retry { .. }));
        let failed = self.turns.failed.iter();
        let missed = failed.filter(move |failed| match self.way_to_retry(failed) {
            Some(Retry::Enter(_)) => true,
            Some(Retry::Reply(_)) => !is_listed,
            Some(Retry::Resume | Retry::Task(_)) | None => false,
        });
        // One cause is listed once.
        let mut causes = Vec::new();
        let missed = missed.filter(move |failed| {
            let is_new = !causes.contains(&&failed.error);
            causes.push(&failed.error);
            is_new
        });
        missed.map(|failed| {
            let (agent, error) = (self.setup.speaker(&failed.agent).name, failed.error.clone());
            (Attention::Turn { agent, error }, failed.id.to_string())
        })
    }

    /// A result that something else holds up is not listed beside it.
    fn verdict(&self, status: &RunStatus, is_alone: bool) -> Option<Item> {
        let head = self.result.span.as_ref()?.head.to_string();
        let what = match (status.outcome?, self.result_state()) {
            (Outcome::Incomplete, _) if self.proof().is_some_and(Proof::misses_criteria) => {
                Attention::Checks
            }
            (Outcome::Incomplete, _) if !self.failed_final_checks().is_empty() => {
                match &self.final_checks.proof {
                    Some(proof) if proof.conclusion != Conclusion::CheckFailed => {
                        Attention::KnownFailures {
                            tests: count(proof.unexcused_failures().count()),
                        }
                    }
                    _ => Attention::Checks,
                }
            }
            (_, ResultState::Ready) if is_alone => Attention::Result {
                files: count(self.unapplied().count()),
            },
            _ => return None,
        };
        Some((what, head))
    }
}

fn failure(task: &TaskRun) -> Option<Item> {
    let state = task.state();
    let has_failed = [TaskState::Failed, TaskState::Blocked, TaskState::Partial].contains(&state);
    has_failed.then(|| {
        let what = Attention::Task {
            task: task.spec.id.clone(),
            title: task.spec.title.clone(),
            state,
        };
        (what, format!("{}/{}", task.spec.id, task.attempt.since))
    })
}
