//! Agents, their roles and what they may do.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::{EnumIter, IntoStaticStr};

use crate::{
    AcpAgent, AgentId, Error, GatewayAgent, Handle, ProviderId, RunId, ServerId, Timestamp,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    pub id: AgentId,
    pub handle: Handle,
    pub settings: AgentSettings,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// The part of an agent that the user edits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AgentSettings {
    pub name: String,
    pub role: Role,
    /// The name of the [`CustomRole`] that it was given. It holds a copy of all that the role says.
    #[serde(default)]
    pub custom_role: Option<String>,
    /// Replaces the role's prompt.
    pub prompt: Option<String>,
    /// Follows the prompt.
    pub prompt_append: Option<String>,
    #[serde(default)]
    pub runner: RunnerSettings,
    /// A built-in agent's, in order of preference.
    pub models: Vec<ModelRef>,
    #[serde(default)]
    pub tuning: Tuning,
    pub permissions: Permissions,
    /// The MCP servers whose tools a built-in agent gets.
    #[serde(default)]
    pub servers: Vec<ServerId>,
    /// The skills that a built-in agent can load, by name.
    #[serde(default)]
    pub skills: Vec<String>,
}

impl AgentSettings {
    /// A built-in agent with its role's prompt, and no model yet.
    pub fn new(name: String, role: Role, permissions: Permissions) -> Self {
        Self {
            name,
            role,
            custom_role: None,
            prompt: None,
            prompt_append: None,
            runner: RunnerSettings::BuiltIn,
            models: Vec::new(),
            tuning: Tuning::default(),
            permissions,
            servers: Vec::new(),
            skills: Vec::new(),
        }
    }
}

/// What takes an agent's turns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum RunnerSettings {
    #[default]
    BuiltIn,
    Acp(AcpAgent),
    Openclaw(GatewayAgent),
}

impl RunnerSettings {
    pub fn is_outside(&self) -> bool {
        *self != Self::BuiltIn
    }

    /// Whether it is an outside agent that runs with all of the user's rights, beside this sandbox.
    pub fn is_unconfined(&self, sandbox: crate::Sandbox) -> bool {
        match self {
            Self::BuiltIn => false,
            Self::Acp(agent) => agent.unconfined || !sandbox.confines_programs(),
            Self::Openclaw(_) => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ModelRef {
    pub provider: ProviderId,
    pub model: String,
}

/// How a built-in agent's models are called. What is not set is left to the provider.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase", default)]
pub struct Tuning {
    pub temperature: Option<f64>,
    pub effort: Option<Effort>,
    /// Takes the place of `effort` for these models.
    pub model_efforts: Vec<(ModelRef, Effort)>,
    /// A JSON object, whose fields are added to each request.
    pub options: Option<String>,
    /// A task moves up to it after a failed round.
    pub stronger: Option<ModelRef>,
    /// `None` goes by its first model's provider, and its role.
    pub sees_images: Option<bool>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Effort {
    Low,
    Medium,
    High,
    Max,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Lead,
    Architect,
    Implementer,
    Reviewer,
    Tester,
    Researcher,
    Explorer,
    Librarian,
    Oracle,
    Designer,
    Fixer,
    Steward,
    Interpreter,
    Writer,
}

/// A role that the user has defined.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct CustomRole {
    /// It is what tells one from another.
    pub name: String,
    /// The built-in role whose part it has in a team, such as reviewing each task.
    pub works_as: Role,
    pub prompt: String,
    pub permissions: Permissions,
}

impl AgentSettings {
    /// Takes on a role. Where it had an earlier version of that, what it has of its own stays.
    pub fn take_role(&mut self, role: &CustomRole, earlier: Option<&CustomRole>) {
        (self.role, self.custom_role) = (role.works_as, Some(role.name.clone()));
        if earlier.is_none_or(|it| self.prompt.as_ref() == Some(&it.prompt)) {
            self.prompt = Some(role.prompt.clone());
        }
        if earlier.is_none_or(|it| self.permissions == it.permissions) {
            self.permissions = role.permissions;
        }
    }
}

/// One change to how several agents' models are called.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ModelChange {
    /// It takes the place of the first model. Those to fall back on stay.
    Model {
        model: ModelRef,
    },
    /// `None` leaves it to the provider.
    Effort {
        effort: Option<Effort>,
    },
    SeesImages,
}

/// What a built-in role gives an agent unless the user says otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct RoleDefaults {
    pub role: Role,
    pub prompt: String,
    pub permissions: Permissions,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Access {
    Allow,
    Ask,
    Deny,
}

impl Access {
    pub fn allowed_if(condition: bool) -> Self {
        if condition { Self::Allow } else { Self::Deny }
    }
}

#[derive(Copy, Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Permissions {
    pub read: Access,
    pub write: Access,
    /// `Allow` holds inside a sandbox only; without one the user is asked.
    pub commands: Access,
    pub web: Access,
    /// To put questions to the user during a task. `Ask` is as good as `Allow`.
    pub questions: Access,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AgentCard {
    pub agent: Agent,
    pub status: AgentStatus,
    /// The run that the status is about, which can be stopped or tried again.
    pub run: Option<RunId>,
    pub last_active: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum AgentStatus {
    Idle,
    Working,
    /// Waiting for a free slot at its provider.
    Queued,
    /// A call failed, and is tried again at `at`.
    Retrying {
        error: Error,
        at: Timestamp,
    },
    WaitingForUser,
    /// Its model has given no sign of life for two minutes.
    Silent {
        since: Timestamp,
    },
    /// Its last turn failed, or it has no model to call.
    Failed {
        error: Error,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Health {
    Green,
    Yellow,
    Red,
}

impl AgentStatus {
    pub fn health(&self) -> Health {
        match self {
            Self::Idle => Health::Green,
            Self::Working | Self::Queued | Self::Retrying { .. } | Self::WaitingForUser => {
                Health::Yellow
            }
            Self::Silent { .. } | Self::Failed { .. } => Health::Red,
        }
    }
}
