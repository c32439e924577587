//! Trying a result: running it, and opening it in another program.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::{Error, Exit, Reach};

/// A command that runs on a conversation's result, or has run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Trial {
    pub command: String,
    /// The end of what it has printed.
    pub output: String,
    /// The addresses at which the user's browser reaches what it serves.
    pub pages: Vec<String>,
    pub state: TrialState,
    /// The result has changed since it was started.
    pub outdated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TrialState {
    Running,
    Ended { exit: Exit, unreached: Vec<Reach> },
    Failed { error: Error },
}

/// A program in which a folder can be opened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Opener {
    Editor { name: String },
    Terminal,
}
