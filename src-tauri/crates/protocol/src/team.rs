//! Teams, their settings and the context that their members share.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{
    AgentCard, AgentId, ChatId, ContextFill, Handle, Role, RunStatus, SessionKey, TeamId,
    TeamSettings, Timestamp, conversation::ConversationCard, project::ProjectCard,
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
            Self::Research => &[Lead, Researcher, Writer, Reviewer],
            Self::Roundtable => &[Lead, Architect, Oracle, Researcher],
        }
    }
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
    /// The status of the latest run of its current conversation.
    pub status: Option<RunStatus>,
    pub last_active: Timestamp,
    /// It keeps all its data, and stays out of the way.
    #[serde(default)]
    pub archived: bool,
}

/// All that the home page and the sidebar show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Workspace {
    pub teams: Vec<TeamCard>,
    pub agents: Vec<AgentCard>,
    pub projects: Vec<ProjectCard>,
    /// Those that are pinned, at work or waiting, and a few more, by when the user last wrote in them.
    pub conversations: Vec<ConversationCard>,
}

/// A team whose members are bound to their sessions in one of its conversations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct BoundTeam {
    pub team: Team,
    pub chat: ChatId,
    /// Where its results are applied.
    pub project: ProjectCard,
    /// The one that the folder is on now.
    pub branch: Option<String>,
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
    /// The context window of the session in which it last called a model.
    pub context: Option<ContextFill>,
}

/// What a project's files suggest for its settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct Suggestions {
    pub checks: Vec<String>,
    pub copy_files: Vec<String>,
    /// The command that installs its dependencies.
    pub setup: Option<String>,
    /// It has dependencies that the user has not installed.
    pub needs_setup: bool,
}
