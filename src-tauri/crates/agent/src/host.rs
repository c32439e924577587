//! The engine's side of a turn.

use async_trait::async_trait;
use convene_protocol::{Action, Error, LiveState, Question, Result, StoredStep, TeamCall, ToolUse};
use convene_workspace::Worktree;

/// The engine's side of one turn. An error from any method ends the turn with that error.
#[async_trait]
pub trait Host: Send + Sync {
    /// The whole session, oldest first, with whatever this turn has already recorded.
    async fn history(&self) -> Result<Vec<StoredStep>>;

    async fn record(&self, entry: &StoredStep) -> Result<()>;

    /// Stores a step at once, for a turn that is being dropped and so cannot wait.
    fn record_now(&self, entry: &StoredStep) -> Result<()>;

    /// Asked before each model call, once it has its slot at the provider.
    async fn may_call(&self) -> Result<()>;

    /// What the user and teammates have sent to this turn, past the first `seen` messages.
    async fn messages(&self, seen: usize) -> Result<Vec<String>>;

    /// Waits for the user's decision. `call` names the tool call within the turn.
    async fn permit(&self, call: &str, action: &Action) -> Result<bool>;

    /// Waits for the user's answers, one for each question. An empty one leaves it to the agent.
    async fn ask(&self, call: &str, questions: &[Question]) -> Result<Vec<String>>;

    /// Waits for the result, which for a question is the teammate's answer. The inner error is a
    /// refusal, for the model to read.
    async fn call_team(&self, call: &str, what: TeamCall) -> Result<Result<String, String>>;

    /// The whole text of a file on the board, or a refusal.
    async fn read_board(&self, name: &str) -> Result<Result<String, String>>;

    /// A copy for the turn's commands, which is thrown away afterwards. `None` if its own is not shared.
    async fn throwaway_copy(&self) -> Result<Option<Worktree>>;

    /// `path` is from the project's root, with links resolved. The error is for the model to read.
    fn may_write(&self, path: &str) -> Result<(), String>;

    fn progress(&self, progress: Progress);
}

/// What a watcher sees of a turn. Only warnings, compactions and a refusal of tools are stored.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    State(LiveState),
    /// A model call begins, so its text replaces the text so far.
    NewText,
    /// More of the answer, without reasoning.
    Text(String),
    /// More of the reasoning before it.
    Reasoning(String),
    /// The model sent something that is not shown, such as a tool call's arguments.
    Alive,
    /// The session's history was shortened.
    Compacted,
    /// All of the turn's tool calls so far.
    Tools(Vec<ToolUse>),
    /// The same, past the first `from` calls, which stay as they were.
    LaterTools {
        from: usize,
        tools: Vec<ToolUse>,
    },
    /// The latest lines that the running tool call has printed.
    Printing(String),
    /// Something failed, and the turn goes on without it. The user is shown this for good.
    Warning(Error),
    /// This model refused tools, so the turn goes on without them.
    NoTools {
        model: String,
    },
}
