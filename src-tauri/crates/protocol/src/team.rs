//! Teams, their settings and the context that their members share.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{AgentId, Role, TeamId, TeamSettings, Timestamp};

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
