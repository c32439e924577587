//! A project's rules for agents. These types are stored, as part of a run's log.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleFile {
    /// From the project's root. One of the repository around the project begins with `../`.
    pub path: String,
    pub text: String,
    #[serde(default)]
    pub applies: Applies,
}

/// The condition under which a rule holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Applies {
    #[default]
    Always,
    /// To the files that these globs match, from the project's root.
    To(Vec<String>),
    /// To the work that this sentence describes.
    When(String),
}
