//! `run_command`: a shell command in the agent's copy of the project.

use std::{path::Path, time::Duration};

use async_trait::async_trait;
use convene_agent::{
    Tool, Turn,
    step::Start,
    tool::{Context, Output, explain_missed},
};
use convene_protocol::{
    Access, Action, CheckResult, Error, Exit, FolderError, ProjectAccess, Result, Sandbox,
};
use convene_workspace::{Purpose, explain_placeholders};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::project;

const INTERRUPTED: &str = "The command was interrupted, and may have done part of its work. Check \
                           what it left before you run it again.";

pub struct RunCommand;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    command: String,
    cwd: Option<String>,
    timeout_seconds: Option<u64>,
}

impl Input {
    /// What is run, and so what the user is asked about.
    fn line(&self) -> String {
        let command = &self.command;
        match &self.cwd {
            None => command.clone(),
            Some(folder) if cfg!(windows) => format!("cd /d \"{folder}\" && {command}"),
            Some(folder) => {
                let folder = Path::new(".").join(folder).display().to_string();
                format!("cd '{}' || exit\n{command}", folder.replace('\'', r"'\''"))
            }
        }
    }

    fn limit(&self) -> Duration {
        let asked = self.timeout_seconds.filter(|it| *it > 0);
        let limit = asked.map_or(Purpose::Agent.time_limit(), Duration::from_secs);
        limit.min(Purpose::Check.time_limit())
    }
}

#[async_trait]
impl Tool for RunCommand {
    type Input = Input;

    const SUBJECT: &'static [&'static str] = &["command"];

    fn name(&self) -> &str {
        "run_command"
    }

    fn description(&self) -> &str {
        match cfg!(windows) {
            true => {
                "Run one line of cmd.exe in the project root. It gets no input, and its background jobs end with it."
            }
            false => {
                "Run a shell command in the project root. It gets no input, and its background jobs end with it."
            }
        }
    }

    fn access(&self, turn: &Turn) -> Access {
        project::access(turn, turn.permissions.commands)
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let worktree = context.worktree()?;
        context.begin(Start::default()).await?;
        match worktree
            .run_keeping_output(&input.line(), input.limit())
            .await
        {
            Ok(result) => Ok(output(&result, input.limit(), worktree.access())),
            // No other command would fare better.
            Err(
                error @ (FolderError::Io { .. }
                | FolderError::Git { .. }
                | FolderError::SetupFailed { .. }),
            ) => Err(error.into()),
            Err(error) => match Error::from(error) {
                question if question.wanted().is_some() => Err(question),
                error => Ok(Output::failure(convene_i18n::in_english(error))),
            },
        }
    }

    /// Without a sandbox, the user is asked about each command.
    async fn permission(&self, input: &Input, turn: &Turn) -> Option<Action> {
        let sandboxed = convene_workspace::sandbox().await != Sandbox::None;
        let command = input.line();
        (self.access(turn) == Access::Ask || !sandboxed)
            .then_some(Action::Command { command, sandboxed })
    }

    async fn resume(&self, _: Input, _: &Start, _: &mut Context<'_, '_>) -> Result<Output> {
        Ok(Output::failure(INTERRUPTED))
    }
}

fn output(result: &CheckResult, limit: Duration, access: &ProjectAccess) -> Output {
    let end = match result.exit {
        Exit::Code { code } => format!("Exit code {code}"),
        Exit::Killed => "Killed".to_owned(),
        Exit::TimedOut => format!("Timed out after {} seconds", limit.as_secs()),
        Exit::OverLimit { resource, most } => format!("It was {}.", resource.overrun(most)),
    };
    let text = explain_placeholders(format!("{end}\n{}", result.output));
    let text = text + &explain_missed(&result.unreached, access);
    Output {
        failed: !result.passed(),
        ..Output::text(text)
    }
}
