//! `process`: reads or stops a command that runs in the background.

use std::time::Duration;

use convene_workspace::{CommandKind, Wait};

use crate::{commands, prelude::*};

pub struct Process;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    id: u32,
    wait_seconds: Option<u64>,
    stop: Option<bool>,
}

#[async_trait]
impl Tool for Process {
    type Input = Input;

    const IS_LIVE: bool = true;

    fn name(&self) -> &str {
        "process"
    }

    fn description(&self) -> &str {
        "Read or stop a background command."
    }

    fn access(&self, turn: &Turn) -> Access {
        commands::access_to_servers(turn)
    }

    fn subject(&self, arguments: &Arguments) -> Option<String> {
        Some(arguments.get("id")?.to_string().replace('"', ""))
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let worktree = context.own_worktree().await?;
        let watcher = commands::watcher(context.host);
        let patience = Duration::from_secs(input.wait_seconds.unwrap_or(0));
        let wait = Wait::ForEnd(patience.min(CommandKind::Check.time_limit()));
        let reading = async {
            if input.stop == Some(true) {
                worktree.stop_background(input.id).await?;
            }
            worktree.read_background(input.id, wait, &watcher).await
        };
        match reading.await {
            Ok(printed) => Ok(commands::printed(printed, worktree.access())),
            Err(error) => commands::failure(error, context.turn),
        }
    }
}
