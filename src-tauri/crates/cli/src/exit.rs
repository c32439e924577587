//! Exit codes, which scripts rely on.

use std::process::ExitCode;

use convene_protocol::{
    AppError, Error, EvalError, EvalState, FolderError, ForgeError, Outcome, ProofVerdict, RunView,
};

#[derive(Clone, Copy)]
pub enum Exit {
    Success = 0,
    Incomplete = 1,
    BadInput = 2,
    Waiting = 3,
}

impl Exit {
    pub fn of_run(view: &RunView) -> Self {
        match view.status.outcome {
            Some(Outcome::Done | Outcome::Answered) => Self::Success,
            Some(Outcome::Incomplete) => Self::Incomplete,
            Some(Outcome::Waiting) | None => Self::Waiting,
        }
    }

    pub fn of_eval(state: &EvalState) -> Self {
        match state {
            EvalState::Finished => Self::Success,
            EvalState::NoCases | EvalState::Halted { .. } => Self::Incomplete,
            _ => Self::Waiting,
        }
    }

    pub fn of_verdict(verdict: ProofVerdict) -> Self {
        match verdict {
            ProofVerdict::Failed => Self::Incomplete,
            _ => Self::Success,
        }
    }

    pub fn of_error(error: &Error) -> Self {
        match error {
            Error::File(_)
            | Error::Document(_)
            | Error::Plan(_)
            | Error::Eval(
                EvalError::NoTeams
                | EvalError::NoCommits { .. }
                | EvalError::NoChecks
                | EvalError::Differs { .. }
                | EvalError::CaseCount { .. }
                | EvalError::SampleTeam { .. }
                | EvalError::NobodyWrites { .. }
                | EvalError::BudgetSpent { .. },
            )
            | Error::Forge(ForgeError::UnknownRemote { .. } | ForgeError::SameBranch { .. })
            | Error::Folder(
                FolderError::Missing { .. }
                | FolderError::BadReach { .. }
                | FolderError::NoHistory { .. }
                | FolderError::UnknownRevision { .. }
                | FolderError::ShallowClone { .. }
                | FolderError::UnrelatedRevision { .. },
            )
            | Error::App(
                AppError::TeamNotFound { .. }
                | AppError::AmbiguousTeam { .. }
                | AppError::NotLocal { .. }
                | AppError::OutsideNotLocal { .. }
                | AppError::RunNotFound { .. }
                | AppError::UnknownCommand { .. }
                | AppError::CommandNeedsText { .. }
                | AppError::NobodyWrites
                | AppError::NobodyToRace
                | AppError::NoAttempt { .. }
                | AppError::BadNote { .. }
                | AppError::TooManyNotes { .. }
                | AppError::NoParticipants
                | AppError::NoRuns
                | AppError::MessageEmpty
                | AppError::MessageTooLong { .. }
                | AppError::BudgetSpent { .. },
            ) => Self::BadInput,
            _ => Self::Incomplete,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
