//! Teams, their settings and the context that their members share.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{
    Action, AgentCard, AgentId, ChatId, ContextFill, Handle, Network, ResultState, Role,
    RoundtableSettings, RunStatus, SessionKey, TeamId, Timestamp,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Team {
    pub id: TeamId,
    pub name: String,
    pub controller_id: AgentId,
    /// Includes the controller.
    pub member_ids: Vec<AgentId>,
    pub settings: TeamSettings,
    pub origin: TeamOrigin,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TeamOrigin {
    Window,
    /// Running this team file again updates the team.
    File {
        path: String,
    },
    /// The sample team. Its chat offers `goal`, the one that its script can carry out.
    Sample {
        goal: String,
    },
}

/// The part of a team that the user edits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct TeamDraft {
    pub name: String,
    pub controller_id: AgentId,
    pub member_ids: Vec<AgentId>,
    pub settings: TeamSettings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct TeamSettings {
    /// The project. With none, the team has a scratch folder of its own.
    pub folder: Option<String>,
    /// Shell commands, run on the combined result.
    pub checks: Vec<String>,
    pub off_limits: Vec<String>,
    /// Per run; `None` sets no limit.
    pub budget_tokens: Option<u64>,
    /// Turns in flight.
    pub max_parallel: u32,
    /// Checks may run at the same time, because they share no database or port.
    pub parallel_checks: bool,
    /// A shell command that makes a fresh copy of the project ready for work.
    pub setup: Option<String>,
    /// Ignored files, such as `.env`, that each copy gets.
    pub copy_files: Vec<String>,
    /// Globs of the files whose secrets models may see.
    pub shared_secrets: Vec<String>,
    /// For checks and set-up.
    pub checks_network: Network,
    /// For agents' own commands.
    pub commands_network: Network,
    /// No remote models, no web tools, and no network for any command.
    pub local_only: bool,
    /// Loopback and private hosts that `fetch_url` may reach.
    pub allowed_hosts: Vec<String>,
    /// What the user has allowed for good.
    pub grants: Vec<Grant>,
    /// It converges, and approves its plans, by itself. Applying stays the user's.
    pub auto_approve: bool,
    /// The controller may own tasks of up to [`CONTROLLER_LINES`] changed lines. Alone, it may own any.
    pub controller_works: bool,
    /// Files and folders of the project that hold rules for agents, besides `AGENTS.md` and its like.
    pub rule_paths: Vec<String>,
    /// How long a board that is not pinned outlasts its run's last step.
    pub board_days: u32,
    pub roundtable: RoundtableSettings,
}

pub const CONTROLLER_LINES: u32 = 10;

impl Default for TeamSettings {
    fn default() -> Self {
        Self {
            folder: None,
            checks: Vec::new(),
            off_limits: Vec::new(),
            budget_tokens: Some(2_000_000),
            max_parallel: 8,
            parallel_checks: false,
            setup: None,
            copy_files: Vec::new(),
            shared_secrets: Vec::new(),
            checks_network: Network::Proxy,
            commands_network: Network::Proxy,
            local_only: false,
            allowed_hosts: Vec::new(),
            grants: Vec::new(),
            auto_approve: false,
            controller_works: false,
            rule_paths: vec![".cursor/rules".to_owned(), ".docs".to_owned()],
            board_days: 5,
            roundtable: RoundtableSettings::default(),
        }
    }
}

impl TeamSettings {
    /// The rule paths that are there by default, and those that the user has written.
    pub fn usual_and_named_rules(&self) -> (&[String], &[String]) {
        let usual = Self::default().rule_paths;
        let is_kept = self.rule_paths.starts_with(&usual);
        self.rule_paths
            .split_at(if is_kept { usual.len() } else { 0 })
    }
}

/// A team to begin with.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Template {
    Solo,
    BuildAndReview,
    Software,
    /// Its controller can neither edit nor run commands.
    Specialists,
    Research,
    Roundtable,
}

impl Template {
    /// The first is the controller's.
    pub fn roles(self) -> &'static [Role] {
        use Role::*;
        match self {
            Self::Solo => &[Implementer],
            Self::BuildAndReview => &[Lead, Implementer, Reviewer],
            Self::Software => &[Lead, Architect, Implementer, Tester, Reviewer],
            Self::Specialists => &[
                Lead,
                Explorer,
                Librarian,
                Oracle,
                Designer,
                Fixer,
                Steward,
                Interpreter,
            ],
            Self::Research => &[Lead, Researcher, Librarian, Reviewer],
            Self::Roundtable => &[Lead, Architect, Oracle, Researcher],
        }
    }
}

/// One agent may take exactly this action without asking.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub agent: AgentId,
    pub action: Action,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct TeamContext {
    pub goal: String,
    pub plan: Vec<String>,
    pub roles: Vec<String>,
    pub status: String,
    pub decisions: Vec<String>,
    pub open_questions: Vec<String>,
    /// The paths of files that really changed.
    pub artifacts: Vec<String>,
    pub updated_at: Timestamp,
}

/// The parts of the shared context that are the user's to write. The app derives the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ContextEdit {
    pub goal: String,
    pub decisions: Vec<String>,
    pub open_questions: Vec<String>,
    pub off_limits: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct TeamCard {
    pub team: Team,
    /// Of the latest run of its conversation.
    pub status: Option<RunStatus>,
    pub last_active: Timestamp,
    /// It keeps all its data, and stays out of the way.
    #[serde(default)]
    pub archived: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ConversationCard {
    pub chat: ChatId,
    /// The start of its first message. It is empty while there is none.
    pub title: String,
    /// Of its latest run.
    pub status: Option<RunStatus>,
    pub result: ResultState,
    pub last_active: Option<Timestamp>,
}

/// All that the home page and the sidebar show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Workspace {
    pub teams: Vec<TeamCard>,
    pub agents: Vec<AgentCard>,
}

/// A team whose members are bound to their sessions in its current conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct BoundTeam {
    pub team: Team,
    pub chat: ChatId,
    /// Where its results are applied: the project folder, or the scratch folder.
    pub folder: String,
    pub members: Vec<BoundMember>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct BoundMember {
    pub id: AgentId,
    pub handle: Handle,
    /// `None` when the agent has been deleted.
    pub agent: Option<AgentCard>,
    pub session: SessionKey,
    pub latest_output: Option<String>,
    /// Of the session in which it last called a model.
    pub context: Option<ContextFill>,
}

/// What a project's files suggest for a team's settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct Suggestions {
    pub checks: Vec<String>,
    pub copy_files: Vec<String>,
}
