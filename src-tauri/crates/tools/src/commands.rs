//! What the tools that start processes have in common.

use convene_agent::{
    Host, Progress, Turn,
    tool::{Output, explain_missed},
};
use convene_protocol::{Access, Action, Error, Exit, FolderError, ProjectAccess, Result};
use convene_workspace::{Printed, explain_placeholders};

use crate::project;

pub fn access(turn: &Turn) -> Access {
    project::access(turn, turn.permissions.commands)
}

pub fn access_to_servers(turn: &Turn) -> Access {
    if turn.servers {
        access(turn)
    } else {
        Access::Deny
    }
}

/// The permission that a command needs. Without a sandbox, the user is asked about each command.
pub async fn permission(command: String, turn: &Turn) -> Option<Action> {
    let sandboxed = convene_workspace::sandbox().await.confines_commands();
    (access(turn) == Access::Ask || !sandboxed).then_some(Action::Command { command, sandboxed })
}

/// Shows the user what a call prints, as it comes.
pub fn watcher(host: &dyn Host) -> impl Fn(String) + Sync {
    |text| host.progress(Progress::Printing(text))
}

/// An error after which no other command would fare better ends the turn.
pub fn failure(error: FolderError, turn: &Turn) -> Result<Output> {
    match error {
        // A discussion goes on without commands, and may be about the set-up.
        FolderError::SetupFailed { command, output } if turn.throwaway.get().is_some() => {
            Ok(Output::failure(format!(
                "Nothing was run, because the set-up `{command}` fails:\n{output}"
            )))
        }
        FolderError::Io { .. } | FolderError::Git { .. } | FolderError::SetupFailed { .. } => {
            Err(error.into())
        }
        error => match Error::from(error) {
            question if question.wanted().is_some() => Err(question),
            error => Ok(Output::failure(convene_i18n::in_english(error))),
        },
    }
}

pub fn ending(exit: Exit) -> String {
    match exit {
        Exit::Code { code } => format!("Exit code {code}"),
        Exit::Killed => "Killed".to_owned(),
        Exit::TimedOut => "Timed out".to_owned(),
        Exit::OverLimit { resource, most } => format!("It was {}.", resource.overrun(most)),
    }
}

/// What a background process has printed, or a refusal.
pub fn printed(printed: Result<Printed, String>, access: &ProjectAccess) -> Output {
    let printed = match printed {
        Ok(printed) => printed,
        Err(refusal) => return Output::failure(refusal),
    };
    let state = match printed.exit {
        Some(exit) => format!("has ended. {}", ending(exit)),
        None => format!("is running, after {} s.", printed.age.as_secs()),
    };
    let output = Some(printed.output.as_str()).filter(|it| !it.is_empty());
    let output = output.unwrap_or("[No new output.]");
    let text = explain_placeholders(format!("Process {} {state}\n{output}", printed.number));
    let is_well = matches!(
        printed.exit,
        None | Some(Exit::Code { code: 0 } | Exit::Killed)
    );
    Output::text(text + &explain_missed(&printed.unreached, access)).failed_if(!is_well)
}
