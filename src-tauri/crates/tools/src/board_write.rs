//! `board_write`: puts a file on the team's board.

use convene_protocol::TeamCall;

use crate::prelude::*;

pub struct BoardWrite;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    #[schemars(length(min = 1))]
    topic: String,
    #[schemars(length(min = 1))]
    content: String,
}

#[async_trait]
impl Tool for BoardWrite {
    type Input = Input;

    const SUBJECT: &'static [&'static str] = &["topic"];

    fn name(&self) -> &str {
        "board_write"
    }

    fn description(&self) -> &str {
        "Put Markdown on the team's board: one topic, about 100 lines."
    }

    fn access(&self, turn: &Turn) -> Access {
        Access::allowed_if(turn.board)
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let Input { topic, content } = input;
        let write = TeamCall::BoardWrite { topic, content };
        Ok(context.host.call_team(context.call, write).await?.into())
    }
}
