//! `board_read`: a file on the team's board.

use crate::prelude::*;

/// Characters of a file that one call returns. Only the user's files can be longer.
const PAGE_CHARS: usize = 24_000;

pub struct BoardRead;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    #[schemars(length(min = 1))]
    name: String,
    page: Option<usize>,
}

#[async_trait]
impl Tool for BoardRead {
    type Input = Input;

    const SUBJECT: &'static [&'static str] = &["name"];

    fn name(&self) -> &str {
        "board_read"
    }

    fn description(&self) -> &str {
        "Read a file on the team's board."
    }

    fn access(&self, turn: &Turn) -> Access {
        Access::allowed_if(turn.board)
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let whole = context.host.read_board(&input.name).await?;
        let number = input.page.unwrap_or(1).max(1);
        Ok(whole.and_then(|it| page(&it, number)).into())
    }
}

fn page(whole: &str, number: usize) -> Result<String, String> {
    let pages = whole.chars().count().div_ceil(PAGE_CHARS).max(1);
    if number > pages {
        return Err(format!("It has {pages} page(s)."));
    }
    let rest = whole.chars().skip((number - 1) * PAGE_CHARS);
    let text: String = rest.take(PAGE_CHARS).collect();
    Ok(match pages {
        1 => text,
        _ => format!("{text}\n[page {number} of {pages}]"),
    })
}
