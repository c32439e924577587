//! Why a task list is invalid.

use serde::{Deserialize, Serialize};
use specta::Type;
use strum::VariantNames;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type, VariantNames)]
#[serde(tag = "code", content = "args", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PlanError {
    NoTasks,
    ControllerTask { task: String, agent: String },
    DesignFirst { task: String, designer: String },
    TooManyTasks { limit: u32 },
    BadId { task: String },
    DuplicateId { task: String },
    TitleMissing { task: String },
    UnknownAgent { task: String, agent: String },
    UnknownTask { task: String, after: String },
    Cycle { tasks: String },
    CannotWrite { task: String, agent: String },
    EmptyCheck { task: String },
    BadPattern { pattern: String },
    BadRace { task: String, limit: u32 },
    TooManyCriteria { limit: u32 },
}
