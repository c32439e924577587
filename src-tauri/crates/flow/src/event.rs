//! A run's log. These types are stored: changing what is there takes a migration.

use convene_protocol::{
    AgentId, ChangedTest, CheckResult, ContextEdit, Error, FileChange, Grant, Handle, Inquiry,
    PermissionRequest, Plan, Proof, RaceWinner, RequestId, Task, TaskId, TeamSettings, Timestamp,
    TurnId,
};
use serde::{Deserialize, Serialize};

use crate::{
    Applied, Conversation, Setup, Span, TaskEvent, Turn,
    acceptance::BlindEvent,
    board::BoardEntry,
    conversation::{Note, Picture},
    guide::Guide,
    reply::Notes,
    roundtable::{Table, TableEvent},
    stage::Stage,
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
        conversation: Box<Conversation>,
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
    UserSpoke,
    /// `/compact` has shortened a history.
    Compacted,
    CourseSet {
        course: Course,
    },
    RulesLoaded {
        guide: Guide,
    },
    /// The lines that stand for rule files that are too long. With none, their start does.
    Cited {
        lines: Vec<String>,
        #[serde(default)]
        occasion: String,
    },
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
    BoardFileAdded {
        entry: BoardEntry,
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
    /// The controller's repair of the combined result, or the entries in a race.
    TasksAdded {
        tasks: Vec<Task>,
    },
    Task {
        task: TaskId,
        event: TaskEvent,
    },
    /// The task goes on from this entry in its race, in the place of any earlier one.
    EntryAdopted {
        entry: TaskId,
        winner: Option<RaceWinner>,
    },
    Blind {
        event: BlindEvent,
    },
    NotesProposed {
        notes: Vec<String>,
    },
    /// A member has read these before any task began.
    FilesRead {
        paths: Vec<String>,
    },
    /// The user's next message is an answer to the controller.
    ControllerAsked,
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
        conversation: Box<Conversation>,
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
    SingleTask,
    /// The same, for a task that brings an unapplied result up to date. Asking for that approves it.
    Update,
    /// The same, for a task that answers feedback on a pull request.
    Answer,
    /// It has no task, and proves a result that the user has changed.
    Revision,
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

impl Course {
    /// The app wrote all of its plan.
    pub(crate) fn is_scripted(self) -> bool {
        matches!(
            self,
            Self::SingleTask | Self::Update | Self::Answer | Self::Revision
        )
    }
}
