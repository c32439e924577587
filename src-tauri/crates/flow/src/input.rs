//! What can happen to a run.

use convene_protocol::{
    Action, Attachment, CheckResult, ContextEdit, CrossResult, Decision, Error, FileChange, Handle,
    Plan, Proof, Question, Remedy, RequestId, RoundtableSettings, Task, TaskId, TeamCall,
    TeamSettings, ToolUse, TurnId, Usage,
};

use crate::{Applied, BlindTrial, Candidate, Job, Span, guide::Guide, review::ReviewDiff};

/// A user's message.
#[derive(Clone, Debug, Default)]
pub struct UserMessage {
    pub text: String,
    pub thread: Option<Thread>,
    pub attachments: Vec<Attached>,
    /// Takes the place of the team's settings, for a `/roundtable`.
    pub roundtable: Option<RoundtableSettings>,
    pub action: Option<ResultAction>,
    /// Why something that the message points to could not be read.
    pub unread: Vec<Error>,
}

/// What a message that the app has written for the user asks for. Asking approves it.
#[derive(Clone, Debug)]
pub enum ResultAction {
    /// See [`crate::Run::update_task`].
    Update(Box<Task>),
    /// See [`crate::Run::answer_task`]. The work goes on from what was `shipped`.
    Answer { task: Box<Task>, shipped: Span },
    /// The user has made this of the result, and it is to be proven.
    Revise(Span),
}

impl From<&str> for UserMessage {
    fn from(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            ..Self::default()
        }
    }
}

/// The message that another answers.
#[derive(Clone, Debug)]
pub struct Thread {
    /// The `seq` of the thread's first message.
    pub root: u64,
    pub author: Option<Handle>,
    pub quote: String,
}

#[derive(Clone, Debug)]
pub struct Attached {
    pub attachment: Attachment,
    /// Empty for an image.
    pub text: String,
    /// The app has fetched it from a forge.
    pub is_foreign: bool,
}

#[derive(Clone, Debug)]
pub enum Input {
    /// For a run that [`crate::Run::takes_messages`].
    Say(UserMessage),
    Converge,
    EditPlan {
        revision: u32,
        plan: Plan,
    },
    Approve {
        revision: u32,
    },
    Decline,
    AnswerPermission {
        request: RequestId,
        decision: Decision,
    },
    AnswerQuestions {
        inquiry: RequestId,
        answers: Vec<String>,
    },
    Remedy {
        task: TaskId,
        remedy: Remedy,
    },
    /// The user's word on known failures.
    Excuse {
        tests: Vec<String>,
        excused: bool,
    },
    /// For one of [`crate::Run::retriable`].
    Retry {
        turn: TurnId,
    },
    EditContext {
        edit: ContextEdit,
    },
    /// The run takes the set-up from these, and the checks too until its plan is approved.
    EditTeam {
        settings: Box<TeamSettings>,
    },
    Stop,
    /// `spent` counts the tokens of turns in flight too.
    Resume {
        budget_tokens: Option<u64>,
        spent: u64,
    },
    Applied {
        applied: Applied,
    },
    Undone,
    Discard,

    /// A member cannot work in our copies of the project, and so can only read.
    Restrict {
        agent: Handle,
        cause: Error,
    },
    /// The project has been read, before its snapshot is handed in.
    Guide {
        guide: Guide,
    },
    /// A turn calls on its team, and waits for [`crate::Run::result_of`].
    Call {
        turn: TurnId,
        call: RequestId,
        what: TeamCall,
    },
    /// A turn wants to do something that [`crate::Run::permits`] leaves open.
    AskPermission {
        turn: TurnId,
        request: RequestId,
        action: Action,
    },
    /// A turn has questions that [`crate::Run::answers_to`] has no answers to.
    AskUser {
        turn: TurnId,
        inquiry: RequestId,
        questions: Vec<Question>,
    },
    /// The first job has met what [`crate::Run::stalls`] on. Others may be at work for a while yet.
    Stalling {
        job: Job,
        error: Error,
    },
    /// All work that is left has met what [`crate::Run::stalls`] on.
    Stalled {
        error: Error,
    },
    /// The output of a job that is no longer due is ignored.
    Finished {
        job: Job,
        output: Output,
    },
}

/// What an [`Input`] is, for whoever drives the run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputKind {
    /// One of the run's jobs hands it in.
    FromJob,
    /// A decision of the user's, which sets an interrupted run going.
    Decision,
    /// The same, after which the user may have mended something outside the project.
    FreshTry,
    /// The user looks after the run's context or settings, which does not resume it.
    Upkeep,
    /// It is about the result, so even a run that another has followed takes it. It does not resume it.
    AboutResult,
}

impl Input {
    pub fn kind(&self) -> InputKind {
        match self {
            Self::Restrict { .. }
            | Self::Guide { .. }
            | Self::Call { .. }
            | Self::AskPermission { .. }
            | Self::AskUser { .. }
            | Self::Stalling { .. }
            | Self::Stalled { .. }
            | Self::Finished { .. } => InputKind::FromJob,
            Self::Converge
            | Self::EditPlan { .. }
            | Self::Approve { .. }
            | Self::Decline
            | Self::AnswerPermission { .. }
            | Self::AnswerQuestions { .. }
            | Self::Retry { .. }
            | Self::Stop
            | Self::Discard => InputKind::Decision,
            Self::Say(_) | Self::Remedy { .. } | Self::Resume { .. } => InputKind::FreshTry,
            Self::Excuse { .. } | Self::EditContext { .. } | Self::EditTeam { .. } => {
                InputKind::Upkeep
            }
            Self::Applied { .. } | Self::Undone => InputKind::AboutResult,
        }
    }
}

/// What a job has come to.
#[derive(Clone, Debug)]
pub enum Output {
    Turn(Box<TurnOutput>),
    /// With no results where the commands could not be run safely.
    Baseline {
        results: Vec<CheckResult>,
        known_failures: Vec<String>,
    },
    Proved {
        results: Vec<CheckResult>,
        proof: Box<Proof>,
    },
    /// A row for each entry's code, and a column for each one's tests.
    Crossed(Vec<Vec<CrossResult>>),
    Tried(Box<BlindTrial>),
    Merged(Merged),
    /// The patterns that cover no file.
    Unmatched(Vec<String>),
    ToReview(ReviewDiff),
    TimerFired,
    Failed(Error),
}

/// What a snapshot, a rebase or a merge gives. A merge with `conflicts` leaves the result as it was, and
/// gives the span on which the task goes on.
#[derive(Clone, Debug)]
pub struct Merged {
    pub span: Span,
    pub changes: Vec<FileChange>,
    pub conflicts: Vec<String>,
}

impl Output {
    pub fn error(&self) -> Option<&Error> {
        match self {
            Self::Failed(error) => Some(error),
            Self::Turn(turn) => turn.reply.as_ref().err(),
            Self::Baseline { .. }
            | Self::Proved { .. }
            | Self::Unmatched(_)
            | Self::Crossed(_)
            | Self::Tried(_)
            | Self::Merged(_)
            | Self::ToReview(_)
            | Self::TimerFired => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct TurnOutput {
    pub reply: Result<String, Error>,
    /// Its session holds its brief, whatever came of it.
    pub began: bool,
    pub tools: Vec<ToolUse>,
    pub usage: Usage,
    /// For a turn whose order says to capture.
    pub candidate: Option<Candidate>,
    /// What came of [`crate::review::commands`].
    pub tried: Vec<CheckResult>,
    /// How many of the user's messages to this turn it has read.
    pub messages_read: usize,
    /// Its session's history was shortened.
    pub compacted: bool,
    /// A model that refused tools.
    pub toolless_model: Option<String>,
    /// What failed without ending the turn.
    pub warnings: Vec<Error>,
}

impl TurnOutput {
    /// The outcome of a turn that could not begin.
    pub fn failed(error: Error) -> Self {
        Self {
            reply: Err(error),
            began: false,
            tools: Vec::new(),
            usage: Usage::default(),
            candidate: None,
            tried: Vec::new(),
            messages_read: 0,
            compacted: false,
            toolless_model: None,
            warnings: Vec::new(),
        }
    }
}
