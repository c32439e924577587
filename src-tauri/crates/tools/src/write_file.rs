//! `write_file`: makes or replaces a file. Running it twice does no harm.

use crate::{prelude::*, project};

pub struct WriteFile;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    path: String,
    content: String,
}

#[async_trait]
impl Tool for WriteFile {
    type Input = Input;

    const SUBJECT: &'static [&'static str] = &["path"];

    fn name(&self) -> &str {
        "write_file"
    }

    fn description(&self) -> &str {
        "Create a file, or replace all of it."
    }

    fn access(&self, turn: &Turn) -> Access {
        project::access(turn, turn.permissions.write)
    }

    fn action(&self, input: &Input) -> Option<Action> {
        let path = input.path.clone();
        Some(Action::Write { path })
    }

    fn diff(&self, input: &Input) -> String {
        convene_agent::diff("", &input.content)
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let may_write = |path: &str| context.host.may_write(path);
        let worktree = context.worktree()?;
        let written = worktree.write_file(&input.path, &input.content, &may_write);
        project::output(written.await)
    }
}
