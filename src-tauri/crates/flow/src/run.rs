//! A run's state, which is all that its log adds up to.

mod attention;
mod fold;
mod jobs;
mod timeline;
mod view;

use convene_protocol::{Phase, Plan, Proof};

use crate::{
    Conversation, Setup,
    acceptance::Blind,
    baseline::Baseline,
    discussion::Discussion,
    event::{Course, Halt},
    guide::Guide,
    plan::Planning,
    proof::FinalChecks,
    request::Requests,
    result::RunResult,
    roundtable::Table,
    stage::Stage,
    talk::Talk,
    task::Tasks,
    turn::Turns,
};

pub use view::{Driver, Spending};

/// A log, folded. Each feature keeps its state in a part of its own, which only the fold changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub(crate) setup: Setup,
    pub(crate) history: timeline::History,
    pub(crate) stage: Stage,
    pub(crate) course: Course,
    pub(crate) halt: Option<Halt>,
    pub(crate) budget: Option<u64>,
    /// How often it has waited until a provider's limit was reset.
    pub(crate) resets_awaited: u32,

    pub(crate) conversation: Conversation,
    /// What [`Self::rejoin`] has taken in, until the log has it.
    pub(crate) rejoined: Option<Box<Conversation>>,
    pub(crate) guide: Guide,
    /// `None` until it is settled what stands for rule files that are too long.
    pub(crate) citation: Option<Vec<String>>,
    pub(crate) turns: Turns,
    pub(crate) requests: Requests,
    pub(crate) discussion: Discussion,
    pub(crate) table: Option<Table>,
    pub(crate) talk: Talk,
    pub(crate) planning: Planning,
    pub(crate) baseline: Baseline,
    pub(crate) tasks: Tasks,
    pub(crate) blind: Blind,
    pub(crate) final_checks: FinalChecks,
    pub(crate) result: RunResult,
}

impl Run {
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// How many events its log holds.
    pub fn length(&self) -> u64 {
        self.history.length
    }

    pub fn phase(&self) -> Phase {
        match self.stage {
            Stage::Opinions { .. }
            | Stage::Steer
            | Stage::Resting { .. }
            | Stage::Roundtable
            | Stage::Synthesis
            | Stage::Inspect { .. }
            | Stage::Compact { .. } => Phase::Discuss,
            Stage::Proposals { .. } | Stage::Merge => Phase::Plan,
            Stage::Approve => Phase::Approve,
            Stage::Execute => Phase::Execute,
            Stage::Accept
            | Stage::FinalChecks
            | Stage::Repair
            | Stage::Summary
            | Stage::Finished => Phase::Review,
        }
    }

    pub(crate) fn plan(&self) -> Option<&Plan> {
        self.planning.draft.as_ref().map(|draft| &draft.plan)
    }

    /// The proof of the combined result.
    pub(crate) fn proof(&self) -> Option<&Proof> {
        self.final_checks.proof.as_ref()
    }

    pub(crate) fn is_at_rest(&self) -> bool {
        matches!(self.stage, Stage::Resting { .. } | Stage::Finished)
            && self.turns.open.is_empty()
            && self.discussion.owed.is_empty()
    }
}
