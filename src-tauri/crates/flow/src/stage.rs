//! The stages of a run. They are stored, as part of its log.

use convene_protocol::Handle;
use serde::{Deserialize, Serialize};

use crate::review::ReviewDiff;

/// How far a run has come, more finely than its phase.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "snake_case")]
pub enum Stage {
    /// `due` have yet to be asked.
    Opinions {
        due: Vec<Handle>,
    },
    Steer,
    Resting {
        suggested: bool,
    },
    Proposals {
        due: Vec<Handle>,
    },
    Merge,
    Approve,
    Execute,
    /// The tests of the criteria are awaited, run on the combined result, and triaged.
    Accept,
    FinalChecks,
    /// The combined result has failed, and the controller plans its repair.
    Repair,
    Summary,
    Finished,
    Roundtable,
    Synthesis,
    /// `/review`. With no `subject` yet, what `request` names is being found.
    Inspect {
        agent: Handle,
        subject: Option<Inspected>,
        #[serde(default)]
        request: String,
    },
    Compact {
        due: Vec<Handle>,
    },
}

impl Stage {
    /// Members answer without seeing each other's answers.
    pub(crate) fn is_blind(&self) -> bool {
        matches!(
            self,
            Self::Opinions { .. } | Self::Proposals { .. } | Self::Roundtable
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "text", rename_all = "snake_case")]
pub enum Inspected {
    Diff(Box<ReviewDiff>),
    /// Stored logs have this and the next.
    Request(String),
    Patch(String),
}
