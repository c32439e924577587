//! Teams as the pages show them, with their members, projects and conversations.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{
    AgentCard, AgentId, ChatId, ContextFill, ConversationCard, Handle, ProjectCard, RunStatus,
    SessionKey, Team, Timestamp,
};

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
