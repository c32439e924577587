//! `list_files`: the project's files that are not ignored.

use crate::{prelude::*, project};

pub struct ListFiles;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    path: Option<String>,
    glob: Option<String>,
}

#[async_trait]
impl Tool for ListFiles {
    type Input = Input;

    const SUBJECT: &'static [&'static str] = &["glob", "path"];

    fn name(&self) -> &str {
        "list_files"
    }

    fn description(&self) -> &str {
        "List the files under a folder, optionally only those matching a glob."
    }

    fn access(&self, turn: &Turn) -> Access {
        project::access(turn, turn.permissions.read)
    }

    fn action(&self, input: &Input) -> Option<Action> {
        let path = input.path.as_deref().unwrap_or(".").to_owned();
        Some(Action::Read { path })
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let (path, glob) = (input.path.as_deref(), input.glob.as_deref());
        project::output(context.worktree()?.list_files(path, glob).await)
    }
}
