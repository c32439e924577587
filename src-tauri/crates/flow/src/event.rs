//! A run's log. These types are stored: add to them, but change nothing that is there.

use convene_protocol::{
    AgentId, ChangedTest, CheckResult, CheckedReport, CommitId, ContextEdit, Error, Evidence,
    FileChange, Grant, Handle, Inquiry, PermissionRequest, Plan, Proof, Recovery, RequestId, Task,
    TaskId, TaskState, TeamReport, TeamSettings, Terms, Timestamp, TurnId,
};
use serde::{Deserialize, Serialize};

use crate::{
    Carry, Setup, Turn,
    board::Entry,
    guide::Guide,
    reply::Notes,
    roundtable::{Table, TableEvent},
    setup::{Note, Picture},
    talk::TalkEvent,
    turn::FailedTurn,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Logged {
    pub at: Timestamp,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Started {
        setup: Box<Setup>,
        carry: Box<Carry>,
    },
    /// The run's result so far is now this.
    ResultMoved {
        span: Span,
        changes: Vec<FileChange>,
    },
    Entered {
        stage: Stage,
    },
    Halted {
        halt: Halt,
    },
    Resumed {
        budget_tokens: Option<u64>,
    },

    GoalExtended {
        text: String,
    },
    ContextNoted {
        notes: Notes,
    },
    ContextEdited {
        edit: ContextEdit,
    },
    SettingsMended {
        settings: Box<TeamSettings>,
    },
    /// The member turns out to have no way of working in our copies.
    Restricted {
        agent: Handle,
    },
    /// Each recipient's next brief will have it.
    Posted {
        to: Vec<Handle>,
        note: Note,
    },
    /// An opinion, kept from the others until all have given theirs.
    Withheld {
        from: Handle,
        text: String,
    },
    /// Posts what was withheld to every member but its author.
    Released,
    /// The user told an agent something that its tasks must heed, those in flight included.
    #[serde(rename = "guided")]
    UserInstructed {
        agent: Handle,
        text: String,
        turns: Vec<TurnId>,
    },
    ReplyOwed {
        agent: Handle,
    },
    ReplyFailed {
        agent: Handle,
        error: Error,
    },

    /// The user has been shown this, and is not shown it again in this run.
    Warned {
        agent: Handle,
        error: Error,
    },
    /// The user has spoken, so agents may write to each other afresh.
    #[serde(rename = "heard")]
    UserSpoke,
    /// `/compact` has shortened a history.
    Compacted,
    CourseSet {
        course: Course,
    },
    #[serde(rename = "guiding")]
    RulesLoaded {
        guide: Guide,
    },
    /// The lines that stand for rule files that are too long. With none, their start does.
    Cited {
        lines: Vec<String>,
        #[serde(default)]
        occasion: String,
    },
    #[serde(rename = "pictured")]
    ImageAttached {
        picture: Picture,
    },
    Described {
        place: usize,
        description: Option<String>,
    },
    PagesOpened {
        pages: Vec<String>,
    },
    LinedUp {
        members: Vec<AgentId>,
    },
    TableSet {
        table: Box<Table>,
    },
    Table {
        event: TableEvent,
    },
    Talk {
        event: TalkEvent,
    },
    #[serde(rename = "boarded")]
    BoardFileAdded {
        entry: Entry,
    },

    /// A brief in the agent's team session empties its inbox.
    TurnStarted {
        turn: Turn,
    },
    TurnEnded {
        turn: TurnId,
    },
    /// The turn ends without its agent having seen the brief, so the inbox is filled again.
    TurnWithdrawn {
        turn: TurnId,
    },
    /// The user may have it taken again.
    TurnFailed {
        failed: FailedTurn,
    },
    Asked {
        request: PermissionRequest,
    },
    Answered {
        request: RequestId,
        allowed: bool,
    },
    Inquired {
        inquiry: Inquiry,
    },
    Replied {
        inquiry: RequestId,
        answers: Vec<String>,
    },
    Granted {
        grant: Grant,
    },

    Drafted {
        plan: Plan,
    },
    BaselineChecked {
        results: Vec<CheckResult>,
        /// Those that were tried, with or without a result.
        #[serde(default)]
        commands: Vec<String>,
        #[serde(default)]
        known_failures: Vec<String>,
    },
    /// This stage has waited long enough for the checks on the starting snapshot.
    BaselineOverdue,
    Excused {
        tests: Vec<String>,
        excused: bool,
    },
    /// By the user, or by the plan that they approved.
    TestsAllowed {
        tests: Vec<ChangedTest>,
    },
    Approved,
    /// The controller's repair of the combined result.
    TasksAdded {
        tasks: Vec<Task>,
    },
    TaskStarted {
        task: TaskId,
        base: CommitId,
    },
    TaskCaptured {
        task: TaskId,
        candidate: Candidate,
    },
    TaskMoved {
        task: TaskId,
        step: Step,
    },
    TaskJudged {
        checked: Box<CheckedReport>,
    },
    /// The task's work now sits on a later result, with conflicts marked.
    TaskRebased {
        task: TaskId,
        span: Span,
    },
    TaskWidened {
        task: TaskId,
        paths: Vec<String>,
    },
    TaskAmended {
        task: TaskId,
        terms: Terms,
    },
    /// The user is not asked for these files again.
    FilesRefused {
        task: TaskId,
        paths: Vec<String>,
    },
    /// Its work is to be merged as it is.
    TaskTaken {
        task: TaskId,
    },
    TaskEnded {
        task: TaskId,
        end: End,
    },
    /// The task is pending again, and will go on from its step in this round.
    TaskReopened {
        task: TaskId,
        round: u32,
    },
    /// The task starts afresh under this agent.
    TaskReassigned {
        task: TaskId,
        agent: Handle,
    },
    /// For its agent's next brief.
    TaskAdvised {
        task: TaskId,
        text: String,
    },
    /// After a `Reopen`, the task waits for the one that was reopened.
    TaskRecovered {
        task: TaskId,
        recovery: Recovery,
    },
    /// The task's work is in the result, and its agent is to add to it.
    TaskRestarted {
        task: TaskId,
    },
    /// It keeps its place and its scope, and none of its jobs is due.
    TaskStopped {
        task: TaskId,
    },
    TaskResumed {
        task: TaskId,
    },
    ArtifactsAdded {
        paths: Vec<String>,
    },
    ResultChecked {
        results: Vec<CheckResult>,
        #[serde(default)]
        proof: Option<Box<Proof>>,
    },

    Applied {
        applied: Applied,
    },
    Undone,
    Discarded,
    /// The conversation is back with this run, and brings what was said meanwhile.
    Returned {
        carry: Box<Carry>,
    },
    ConflictsCarried {
        paths: Vec<String>,
    },
    Surveyed {
        patterns: Vec<String>,
    },
    /// The run drops its snapshot, and takes another.
    SnapshotOutdated,
}

/// Work as the difference between two commits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub base: CommitId,
    pub head: CommitId,
}

/// Where a run is, more finely than its phase.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "snake_case")]
pub enum Stage {
    /// `due` have yet to be asked.
    Opinions {
        due: Vec<Handle>,
    },
    Steer,
    Resting {
        suggested: bool,
    },
    Proposals {
        due: Vec<Handle>,
    },
    Merge,
    Approve,
    Execute,
    FinalChecks,
    /// The combined result has failed, and the controller plans its repair.
    Repair,
    Summary,
    Finished,
    Roundtable,
    Synthesis,
    /// `/review`. With no `subject` yet, the folder's uncommitted changes are being found.
    Inspect {
        agent: Handle,
        subject: Option<Inspected>,
    },
    Compact {
        due: Vec<Handle>,
    },
}

impl Stage {
    /// Members answer without seeing each other's answers.
    pub(crate) fn is_blind(&self) -> bool {
        matches!(
            self,
            Self::Opinions { .. } | Self::Proposals { .. } | Self::Roundtable
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "text", rename_all = "snake_case")]
pub enum Inspected {
    Request(String),
    Patch(String),
}

/// How far a run goes by itself, as its first message's command has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Course {
    #[default]
    Usual,
    /// It converges when the controller suggests that.
    Whole,
    PlanOnly,
    /// The app wrote its one task, and nobody sums it up.
    #[serde(rename = "errand")]
    SingleTask,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "why", rename_all = "snake_case")]
pub enum Halt {
    Stopped,
    /// Stopped, but for replies to what the user has said since.
    Talking,
    Budget,
    Failed {
        error: Error,
    },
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
    /// Lock files that the set-up command has brought up to date with the task's manifests.
    pub lock_files: Vec<String>,
    /// Empty unless a reviewer will read it.
    pub patch: String,
    /// The same, against what the reviewer last saw.
    pub patch_since_review: String,
}

/// Where a task is on its way from work to merge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", content = "claim", rename_all = "snake_case")]
pub enum Step {
    /// Its unfinished work is being moved onto the result as it is now.
    Rebasing,
    Working,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "how", rename_all = "snake_case")]
pub enum End {
    /// By the verdict on its last report.
    Judged {
        state: TaskState,
    },
    /// A model or the machine failed, which costs no round.
    Broke {
        error: Error,
    },
    /// A task that it comes after did not succeed.
    Unreachable,
    SkippedByUser,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Applied {
    pub id: String,
    /// The user's folder before and after.
    pub folder: Span,
    pub paths: Vec<String>,
    /// The branch that the folder was on.
    #[serde(default)]
    pub branch: Option<String>,
}
