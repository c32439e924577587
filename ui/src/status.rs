//! States as the user reads them: always words, with a colour beside.

use convene_protocol::{
    AgentStatus, Health, Need, Outcome, Phase, ProofVerdict, RunStatus, TaskActivity, TaskState,
    TaskView,
};
use leptos::prelude::*;

use crate::words::{id_of, named, words};

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Tone {
    Neutral,
    Live,
    /// For work, it means `verified` and nothing less.
    Ok,
    /// An agent in good health, whose green is only a dot.
    Well,
    Warn,
    Bad,
}

impl Tone {
    pub fn class(self) -> &'static str {
        self.into()
    }

    pub fn says(self, text: String) -> Status {
        Status { tone: self, text }
    }
}

#[derive(Clone, PartialEq)]
pub struct Status {
    pub tone: Tone,
    pub text: String,
}

impl Status {
    pub fn tag(self) -> impl IntoView {
        view! {
            <span class=format!("tag {}", self.tone.class()) data-test="status">{self.text}</span>
        }
    }
}

pub fn of_run(status: Option<&RunStatus>) -> Status {
    let Some(status) = status else {
        return Tone::Neutral.says(t!("teams.not_started"));
    };
    match (&status.need, status.outcome) {
        (Some(Need::Converge), _) => Tone::Warn.says(t!("teams.needs_converge")),
        (Some(Need::Approval), _) => Tone::Warn.says(t!("teams.needs_approval")),
        (Some(Need::Permission), _) => Tone::Warn.says(t!("teams.needs_permission")),
        (Some(Need::Answer), _) => Tone::Warn.says(t!("teams.needs_answer")),
        (Some(Need::Access { .. }), _) => Tone::Warn.says(t!("teams.needs_access")),
        (Some(Need::Budget), _) => Tone::Warn.says(t!("teams.needs_budget")),
        (Some(Need::Resume), _) => Tone::Warn.says(t!("teams.needs_resume")),
        (Some(Need::Retry { .. }), _) => Tone::Bad.says(t!("teams.needs_retry")),
        (Some(Need::Reset { at, .. }), _) => {
            Tone::Live.says(t!("teams.awaits_reset", time = crate::format::clock(*at)))
        }
        (None, Some(Outcome::Done | Outcome::Answered)) if status.unapplied => {
            Tone::Warn.says(t!("needs.result_ready"))
        }
        (None, Some(outcome)) => {
            let tone = match outcome {
                Outcome::Done | Outcome::Answered => Tone::Neutral,
                Outcome::Incomplete => Tone::Bad,
                Outcome::Waiting => Tone::Warn,
            };
            tone.says(named("teams.outcome_", outcome))
        }
        (None, None) if status.phase == Phase::Execute => Tone::Live.says(t!(
            "teams.executing",
            done = status.tasks_succeeded,
            total = status.tasks_total
        )),
        (None, None) => Tone::Live.says(t!("agents.working")),
    }
}

pub fn of_verdict(verdict: ProofVerdict) -> Status {
    let tone = match verdict {
        ProofVerdict::Verified => Tone::Ok,
        ProofVerdict::Unproven => Tone::Neutral,
        ProofVerdict::Unchecked => Tone::Warn,
        ProofVerdict::Failed => Tone::Bad,
    };
    tone.says(words().verdict(verdict))
}

/// The verdict on a run's whole diff, once it has one.
pub fn verdict_tag(status: Option<&RunStatus>) -> Option<impl IntoView + use<>> {
    let verdict = status?.verdict?;
    let Status { tone, text } = of_verdict(verdict);
    let class = format!("tag {}", tone.class());
    Some(view! { <span class=class data-test="verdict" data-verdict=id_of(verdict)>{text}</span> })
}

pub fn of_agent(status: &AgentStatus) -> Status {
    let tone = match status.health() {
        Health::Green => Tone::Well,
        // Only what waits for the user, or has gone wrong, is amber.
        Health::Yellow if matches!(status, AgentStatus::Working | AgentStatus::Queued) => {
            Tone::Live
        }
        Health::Yellow => Tone::Warn,
        Health::Red => Tone::Bad,
    };
    tone.says(match status {
        AgentStatus::Idle => t!("agents.idle"),
        AgentStatus::Working => t!("agents.working"),
        AgentStatus::Queued => t!("agents.queued"),
        AgentStatus::Retrying { .. } => t!("agents.retrying"),
        AgentStatus::WaitingForUser => t!("agents.waiting"),
        AgentStatus::Silent { .. } => t!("agents.silent"),
        AgentStatus::Failed { .. } => t!("agents.failed"),
    })
}

pub fn of_state(state: TaskState) -> Status {
    let tone = match state {
        TaskState::Pending | TaskState::Skipped | TaskState::Unproven => Tone::Neutral,
        TaskState::Running => Tone::Live,
        TaskState::Verified => Tone::Ok,
        TaskState::Unchecked | TaskState::Taken | TaskState::Partial | TaskState::Stopped => {
            Tone::Warn
        }
        TaskState::Blocked | TaskState::Failed => Tone::Bad,
    };
    tone.says(named("teams.state_", state))
}

pub fn of_task(task: &TaskView) -> Status {
    match (task.state, task.activity) {
        (TaskState::Running, Some(activity)) => {
            let tone = match activity {
                TaskActivity::Asking => Tone::Warn,
                _ => Tone::Live,
            };
            tone.says(named("teams.activity_", activity))
        }
        (state, _) => of_state(state),
    }
}
