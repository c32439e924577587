//! `run_command`: a shell command in the agent's copy of the project.

use std::{path::Path, time::Duration};

use convene_agent::tool::explain_missed;
use convene_protocol::{CheckResult, Exit, ProjectAccess};
use convene_workspace::{CommandKind, explain_placeholders};

use crate::{commands, prelude::*};

const INTERRUPTED: &str = "The command was interrupted, and may have done part of its work. Check \
                           what it left before you run it again.";

const ONLY_IN_TASKS: &str =
    "`background` is for tasks. Here, start a server and use it within one command.";
const DETACHED: &str = "Nothing was run: with `&` the command would end at once, and its job with it. Leave the `&` out.";
/// Where the user's dependencies are mounted.
const MOUNTED: &str = "\n[A dependency folder can be emptied but not removed here. If that failed, it is empty now: install again.]";
/// How long a background process that prints nothing is waited for.
const FIRST_OUTPUT: Duration = Duration::from_secs(5);

pub struct RunCommand;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    command: String,
    cwd: Option<String>,
    timeout_seconds: Option<u64>,
    background: Option<bool>,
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

    fn limit(&self, usual: Duration) -> Duration {
        let asked = self.timeout_seconds.filter(|it| *it > 0);
        asked
            .map_or(usual, Duration::from_secs)
            .min(CommandKind::Check.time_limit())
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
                "Run one line of cmd.exe in the project root, with no input. Its background jobs end with it; with `background` it runs on, as a server for later commands."
            }
            false => {
                "Run a shell command in the project root, with no input. Its background jobs end with it; with `background` it runs on, as a server for later commands."
            }
        }
    }

    fn access(&self, turn: &Turn) -> Access {
        commands::access(turn)
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let command = input.command.trim_end();
        if input.background == Some(true) && !context.turn.servers {
            return Ok(Output::failure(ONLY_IN_TASKS));
        }
        if input.background == Some(true) && command.ends_with('&') {
            return Ok(Output::failure(DETACHED));
        }
        let (worktree, turn) = (context.own_worktree().await?, context.turn);
        let (line, watcher) = (input.line(), commands::watcher(context.host));
        context.begin(Start::default()).await?;
        let output = if input.background == Some(true) {
            let limit = input.limit(FIRST_OUTPUT);
            let started = worktree.start_background(&line, limit, &watcher).await;
            started.map(|it| commands::printed(it, worktree.access()))
        } else {
            let limit = input.limit(CommandKind::Agent.time_limit());
            let ran = worktree.run_keeping_output(&line, limit, &watcher).await;
            ran.map(|it| output(&it, limit, worktree.access()))
        };
        output.or_else(|error| commands::failure(error, turn))
    }

    async fn permission(&self, input: &Input, turn: &Turn) -> Option<Action> {
        commands::permission(input.line(), turn).await
    }

    async fn resume(&self, _: Input, _: &Start, _: &mut Context<'_, '_>) -> Result<Output> {
        Ok(Output::failure(INTERRUPTED))
    }
}

fn output(result: &CheckResult, limit: Duration, access: &ProjectAccess) -> Output {
    let end = match result.exit {
        Exit::TimedOut => format!("Timed out after {} seconds", limit.as_secs()),
        exit => commands::ending(exit),
    };
    let text = explain_placeholders(format!("{end}\n{}", result.output));
    let mut lines = result.output.lines();
    let is_mounted = lines.any(|it| it.starts_with("rm: ") && it.ends_with("resource busy"));
    let mounted = if is_mounted { MOUNTED } else { "" };
    let text = text + &explain_missed(&result.unreached, access) + mounted;
    Output::text(text).failed_if(!result.passed())
}
