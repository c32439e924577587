//! The contract between the engine and any way of running an agent.

use std::sync::Arc;

use async_trait::async_trait;
use convene_protocol::{
    Action, Attachment, ContextFill, Effort, Error, Handle, LiveState, Permissions, Provider,
    Question, Result, Secret, SessionKey, TeamCall, ToolUse, TurnId, Usage,
};
use convene_workspace::Worktree;
use serde_json::{Map, Value};

use crate::{Album, Search};

/// Takes turns. Dropping the future stops the turn and all that it started.
#[async_trait]
pub trait Runtime: Send + Sync {
    /// Called again with the same id, it goes on from what the host has recorded: no stored answer
    /// is requested again, and no stored tool call runs again.
    async fn take_turn(&self, turn: &Turn, host: &dyn Host) -> Result<Reply>;
}

pub struct Turn {
    pub id: TurnId,
    pub session: SessionKey,
    pub agent: Handle,
    pub system: String,
    pub brief: String,
    /// In order of preference. An outside agent has none: it calls its own.
    pub models: Vec<Endpoint>,
    /// What the session may do, the same for all its turns. A denied tool is not offered.
    pub permissions: Permissions,
    /// It works on an approved task that changes files. Anywhere else, a further tool that could change
    /// something waits for the user.
    pub writing_task: bool,
    /// Where its file tools and commands work. A personal chat has no such place, and no such tools.
    pub worktree: Option<Worktree>,
    /// Loopback and private hosts that `fetch_url` may reach.
    pub allowed_hosts: Vec<String>,
    /// Every provider's key, to be kept out of what is stored and sent.
    pub secrets: Vec<Secret>,
    /// Its session has the tools to ask and write to teammates.
    pub teammates: bool,
    /// Its session has the board's tools.
    pub board: bool,
    /// Set for a repair turn: no tool runs, and the reply is held to this JSON schema where the
    /// provider can do that.
    pub schema: Option<Value>,
    /// They go with the brief.
    pub images: Vec<Attachment>,
    /// Holds those, and the ones of the session's earlier briefs.
    pub album: Option<Arc<dyn Album>>,
    /// The service behind `web_search`, if one is set, or why it cannot be used.
    pub search: Option<Result<Search>>,
    /// The turn only shortens its session's history. Its brief is not used, and its reply is empty.
    pub compact: bool,
}

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub provider: Provider,
    pub key: Option<Secret>,
    pub model: String,
    pub tuning: Tuning,
}

/// How one model is called. What is not set is left to the provider.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    pub temperature: Option<f64>,
    /// In order of preference. If the model refuses them all, it is called with none.
    pub efforts: Vec<Effort>,
    /// Merged into each request, over all else.
    pub options: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// The last answer of the turn, as the model wrote it.
    pub text: String,
    pub tools: Vec<ToolUse>,
}

/// One stored step of a session's history. Only the runtime that wrote `body` reads it.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub turn: TurnId,
    /// What this step cost.
    pub usage: Usage,
    /// For a model's answer: how full the session's context is with it.
    pub context: Option<ContextFill>,
    pub body: Value,
}

/// The engine's side of one turn. An error from any method ends the turn with that error.
#[async_trait]
pub trait Host: Send + Sync {
    /// The whole session, oldest first, with whatever this turn has already recorded.
    async fn history(&self) -> Result<Vec<Entry>>;

    async fn record(&self, entry: &Entry) -> Result<()>;

    /// For a turn that is being dropped, and so cannot wait.
    fn record_now(&self, entry: &Entry) -> Result<()>;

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

    /// `path` is from the project's root, with links resolved. The error is for the model to read.
    fn may_write(&self, path: &str) -> Result<(), String>;

    fn progress(&self, progress: Progress);
}

/// What a watcher sees of a turn. None of it is stored.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    State(LiveState),
    /// A model call begins, so its text replaces the text so far.
    NewText,
    /// More of the answer, without reasoning.
    Text(String),
    /// The model sent something that is not shown, such as reasoning.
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
    /// Something failed, and the turn goes on without it. The user is shown this for good.
    Warning(Error),
    /// This model refused tools, so the turn goes on without them.
    NoTools {
        model: String,
    },
}
