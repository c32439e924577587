//! `search`: the lines of the project's files that match a pattern.

use convene_workspace::Query;

use crate::{prelude::*, project};

pub struct Search;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    pattern: String,
    path: Option<String>,
    glob: Option<String>,
    context: Option<usize>,
    ignore_case: Option<bool>,
}

#[async_trait]
impl Tool for Search {
    type Input = Input;

    const SUBJECT: &'static [&'static str] = &["pattern", "path"];

    fn name(&self) -> &str {
        "search"
    }

    fn description(&self) -> &str {
        "Find lines that match a regular expression, with `context` lines around each."
    }

    fn access(&self, turn: &Turn) -> Access {
        project::access(turn, turn.permissions.read)
    }

    fn action(&self, input: &Input) -> Option<Action> {
        let path = input.path.as_deref().unwrap_or(".").to_owned();
        Some(Action::Read { path })
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let query = Query {
            pattern: input.pattern,
            path: input.path,
            glob: input.glob,
            context: input.context.unwrap_or_default(),
            ignore_case: input.ignore_case.unwrap_or_default(),
        };
        project::output(context.worktree()?.search(query).await)
    }
}
