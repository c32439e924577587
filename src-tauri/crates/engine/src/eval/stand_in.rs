//! Takes the user's place in an attempt's run. It lets the work go on, and lets nobody reach further.

use convene_flow::Input;
use convene_protocol::{
    AcpError, AppError, Decision, Error, FolderError, ModelError, Need, Outcome, Reach, Result,
    RunView,
    command::{RunAccess, RunApprove, RunConverge},
};

use crate::Engine;

const NO_ANSWER: &str = "Nobody is there to answer. Decide as you think best.";

pub(super) enum Status {
    AtWork,
    /// [`answer`] lets it go on.
    Asking,
    OutOfTokens,
    /// For a cause that may say nothing about the team.
    Failed(Cause, Error),
    /// The team has replied, and done nothing.
    OnlyTalked,
    Ended(Option<Error>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    /// It lies with a provider, a program or the machine.
    Outside,
    /// A request was turned down, which may pass or may be what the entrant's model does with this case.
    Refusal,
    Team,
}

pub(super) fn cause(error: &Error, has_answered: bool) -> Cause {
    match error {
        _ if is_from_outside(error) => Cause::Outside,
        _ if !has_answered || matches!(error, Error::Model(ModelError::Rejected { .. })) => {
            Cause::Refusal
        }
        _ => Cause::Team,
    }
}

pub(super) fn status(view: &RunView) -> Status {
    let failed = match (&view.status.need, view.status.outcome) {
        (Some(Need::Budget), _) => return Status::OutOfTokens,
        (Some(Need::Resume), _) => {
            return Status::Failed(Cause::Outside, AppError::NotNow.into());
        }
        (Some(Need::Access { error, wanted }), _) if wanted.contains(&Reach::unconfined()) => {
            return Status::Failed(Cause::Outside, error.clone());
        }
        (Some(Need::Retry { error }), _) => Some(error),
        (Some(Need::Reset { error, .. }), _) => {
            return Status::Failed(Cause::Outside, error.clone());
        }
        (None, None) => return Status::AtWork,
        (Some(_), _) => return Status::Asking,
        (None, Some(Outcome::Answered)) => return Status::OnlyTalked,
        (None, Some(_)) => None,
    };
    let of_tasks = view.tasks.iter().filter_map(|task| task.error.as_ref());
    let errors = Vec::from_iter(failed.into_iter().chain(of_tasks));
    let has_answered = view.usage.output > 0;
    let mut causes = errors.iter().map(|it| (cause(it, has_answered), *it));
    match causes.find(|it| it.0 != Cause::Team) {
        Some((cause, error)) => Status::Failed(cause, error.clone()),
        None => Status::Ended(errors.first().copied().cloned()),
    }
}

fn is_from_outside(error: &Error) -> bool {
    match error {
        Error::Acp(error) => !matches!(
            error,
            AcpError::CutOff { .. } | AcpError::Refused { .. } | AcpError::KeptAsking { .. }
        ),
        Error::Gateway(_)
        | Error::Model(ModelError::UnknownModel { .. })
        | Error::Folder(
            FolderError::Io { .. } | FolderError::Git { .. } | FolderError::CannotRun { .. },
        )
        | Error::App(
            AppError::DataFolder { .. }
            | AppError::Database { .. }
            | AppError::Internal { .. }
            | AppError::Keychain { .. }
            | AppError::ProviderGone { .. },
        ) => true,
        other => other.is_providers(),
    }
}

/// A plan's terms and changes to tests are agreed to: the work is thrown away, and the hidden tests judge it.
pub(super) async fn answer(engine: &Engine, view: &RunView) -> Result<()> {
    let run = view.id.clone();
    let answered = if let Some(Need::Access { wanted, .. }) = &view.status.need {
        let refusal = RunAccess {
            run,
            wanted: wanted.clone(),
            allowed: false,
        };
        engine.run_access(refusal).await
    } else if let Some(request) = view.requests.first() {
        let decision = match request.action.is_about_work() {
            true => Decision::Once,
            false => Decision::Deny,
        };
        let request = request.id.clone();
        engine
            .decide(&run, Input::AnswerPermission { request, decision })
            .await
    } else if let Some(inquiry) = view.inquiries.first() {
        let answers = vec![NO_ANSWER.to_owned(); inquiry.questions.len()];
        let inquiry = inquiry.id.clone();
        let input = Input::AnswerQuestions { inquiry, answers };
        engine.decide(&run, input).await
    } else if let Some(draft) = &view.draft {
        let revision = draft.revision;
        engine.run_approve(RunApprove { run, revision }).await
    } else {
        engine.run_converge(RunConverge { run }).await
    };
    match answered {
        // Other agents work on meanwhile, and may have moved the run past the question.
        Err(Error::App(AppError::NotNow | AppError::PlanChanged))
            if view.status.outcome.is_none() =>
        {
            Ok(())
        }
        other => other,
    }
}
