//! A run as its user sees it.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{
    AgentId, ChatId, CheckResult, CheckedReport, Error, FileChange, Handle, Inquiry, KnownFailure,
    PermissionRequest, Plan, Proof, ProofVerdict, Reach, Role, RunId, Task, TaskId, TaskState,
    TeamContext, TeamId, Terms, Timestamp, TurnId, Usage,
};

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
pub enum Phase {
    Discuss,
    Plan,
    Approve,
    Execute,
    Review,
}

/// How a run stands once nothing more happens without the user.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Done,
    Answered,
    Incomplete,
    Waiting,
}

/// What a run is waiting for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Need {
    /// The controller suggests converging.
    Converge,
    Approval,
    /// See [`RunView::requests`].
    Permission,
    /// See [`RunView::inquiries`].
    Answer,
    /// A command needs what is outside the sandbox, or there is no sandbox; `run_access` goes on.
    Access {
        error: Error,
        wanted: Vec<Reach>,
    },
    /// `run_resume` with a higher budget goes on.
    Budget,
    /// It was stopped, or the app quit while it worked; `run_resume` goes on.
    Resume,
    /// Something that the run cannot do without has failed; `run_resume` tries again.
    Retry {
        error: Error,
    },
    /// A provider's limit ends at this time, and the run then goes on by itself; `run_resume`
    /// tries at once.
    Reset {
        error: Error,
        at: Timestamp,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct RunStatus {
    pub phase: Phase,
    /// `None` while it works by itself.
    pub outcome: Option<Outcome>,
    /// A permission can be needed while other agents work on.
    pub need: Option<Need>,
    pub goal: String,
    pub tasks_succeeded: u32,
    pub tasks_total: u32,
    /// The verdict on its whole diff, once [`RunView::proof`] is known.
    #[serde(default)]
    pub verdict: Option<ProofVerdict>,
    /// Its result waits to be applied or discarded.
    #[serde(default)]
    pub unapplied: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct RunView {
    pub id: RunId,
    pub chat: ChatId,
    /// `None` in a personal chat.
    pub team: Option<TeamId>,
    /// Where its result is applied. A personal chat has none.
    pub folder: Option<String>,
    pub status: RunStatus,
    /// Another process drives it, so this one can only watch.
    pub driven_elsewhere: bool,
    pub controller: Handle,
    pub members: Vec<MemberView>,
    /// `run_converge` would be accepted.
    pub can_converge: bool,
    /// It began with `/plan`, so only the user's own word approves it.
    pub plan_only: bool,
    /// Its roundtable is summed up, so `run_adopt` would be accepted.
    pub can_adopt: bool,
    /// The members that `run_line_up` would give the team, beside its controller.
    pub line_up: Option<Vec<AgentId>>,
    /// The plan that awaits approval.
    pub draft: Option<Draft>,
    /// Those of the approved plan.
    pub tasks: Vec<TaskView>,
    pub requests: Vec<PermissionRequest>,
    pub inquiries: Vec<Inquiry>,
    pub context: TeamContext,
    pub off_limits: Vec<String>,
    /// The commands that will run on the combined result.
    pub team_checks: Vec<String>,
    /// Their results and those of the plan's checks on the starting snapshot, as far as known.
    /// Without a sandbox, a plan's own are not run before it is approved.
    pub baseline: Vec<CheckResult>,
    /// More of them are on their way.
    pub baseline_pending: bool,
    /// The tests that failed before the run began.
    pub known_failures: Vec<KnownFailure>,
    /// The results of the team's checks and the tasks' on the combined result, once known.
    pub final_checks: Option<Vec<CheckResult>>,
    /// What those show about the whole diff. There is none where nothing has changed and they pass.
    pub proof: Option<Proof>,
    /// An earlier run's, while the result is exactly what that was about.
    #[serde(default)]
    pub earlier_proof: Option<Proof>,
    /// `run_plan_repair` would be accepted.
    pub can_plan_repair: bool,
    /// The cumulative difference from the user's folder, with earlier unapplied results.
    /// While the result is `Ready`, files that have been applied are left out.
    pub changes: Vec<FileChange>,
    pub result: ResultState,
    /// `run_undo` takes back the latest apply: this run's, or else an earlier one's in its conversation.
    pub can_undo: bool,
    /// Some or all of this run's own result is in the user's folder.
    pub has_applied: bool,
    /// What the user must run, since what was last applied changes the dependencies.
    pub to_install: Option<String>,
    /// Those of `changes` that earlier work made before they were off limits. They are never applied.
    pub off_limits_changes: Vec<String>,
    pub usage: Usage,
    pub budget_tokens: Option<u64>,
    pub started_at: Timestamp,
    /// It has no tasks, and the result that it has taken over is of work that failed or was cut short.
    #[serde(default)]
    pub earlier_incomplete: bool,
    /// The paths of the documents that its conversation has made or changed, applied or not.
    #[serde(default)]
    pub documents: Vec<String>,
    /// `run_update` would be accepted.
    #[serde(default)]
    pub can_update: bool,
    /// It has no tasks, and only proves a result that the user has changed.
    #[serde(default)]
    pub is_revision: bool,
    /// The failed turns that `run_retry` would take again.
    #[serde(default)]
    pub retriable: Vec<TurnId>,
    /// The member who writes tests from a plan's criteria.
    #[serde(default)]
    pub tester: Option<Handle>,
    /// What the team proposes for the project's notes, once the run has finished.
    #[serde(default)]
    pub notes: Vec<String>,
}

impl RunView {
    pub fn proof_of_result(&self) -> Option<&Proof> {
        self.proof.as_ref().or(self.earlier_proof.as_ref())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct MemberView {
    pub id: AgentId,
    pub handle: Handle,
    pub name: String,
    pub role: Role,
    pub can_write: bool,
    /// Not a controller that leaves all work to the others.
    pub may_own_tasks: bool,
    /// It is a coding agent or a gateway's.
    pub outside: bool,
    /// It is one of those, and no sandbox of ours would hold it.
    pub unconfined: bool,
    /// In this run, with its turns in flight.
    pub usage: Usage,
}

impl MemberView {
    pub fn is_unconfined(&self, sandbox: crate::Sandbox) -> bool {
        self.unconfined || self.outside && !sandbox.confines_programs()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    /// An approval names the revision that the user saw.
    pub revision: u32,
    pub plan: Plan,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ResultState {
    /// Nothing has changed, or the work is not finished.
    None,
    /// It can be applied or discarded.
    Ready,
    Applied,
    Discarded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct TaskView {
    pub task: Task,
    pub state: TaskState,
    /// What a running task is doing.
    pub activity: Option<TaskActivity>,
    /// One for each round, oldest first.
    pub reports: Vec<CheckedReport>,
    /// What the controller tried when the task was blocked or partial, oldest first.
    pub recoveries: Vec<Recovery>,
    /// Why it failed, where no report says so.
    pub error: Option<Error>,
    /// [`Remedy::Take`] would be accepted.
    pub can_be_taken: bool,
    #[serde(default)]
    pub race: Option<crate::Race>,
    /// [`Remedy::Pick`] would be accepted.
    #[serde(default)]
    pub can_pick: bool,
    pub usage: Usage,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// Milliseconds of that time in which it waited for the user.
    #[serde(default)]
    pub waited: u64,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskActivity {
    Working,
    Fixing,
    Checking,
    Reviewing,
    Merging,
    /// Several agents attempt it, or their attempts are being compared.
    Racing,
    /// The controller is deciding how it can go on.
    Recovering,
    /// It waits for the user's answer or permission.
    Asking,
}

/// The controller's decision about a task that is blocked or partial, or whose check cannot run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Recovery {
    pub action: RecoveryAction,
    /// What the agent, the reopened task's agent or the user is told.
    pub brief: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum RecoveryAction {
    Retry,
    /// This task, which had succeeded, holds the fault and is mended first.
    Reopen {
        task: TaskId,
    },
    /// The user is asked to give the task these terms.
    Amend {
        terms: Terms,
    },
    AskUser,
    GiveUp,
}

/// What the user can do about a task that has not succeeded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Remedy {
    /// Stops this task alone.
    Stop,
    /// Tries a task again that has ended, or goes on with one that was stopped.
    Retry,
    Reassign {
        agent: Handle,
    },
    Skip,
    /// Gives it other terms. Work that it has reported done is judged again, with no round spent.
    Amend {
        terms: Terms,
    },
    /// Puts its work in the result as it is.
    Take,
    /// Puts this agent's entry in the result, in the place of the race's winner.
    Pick {
        agent: Handle,
    },
}
