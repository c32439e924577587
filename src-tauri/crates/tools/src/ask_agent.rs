//! `ask_agent`: a question to a teammate.

use convene_protocol::TeamCall;

use crate::prelude::*;

pub struct AskAgent;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    #[schemars(length(min = 1))]
    agent: String,
    #[schemars(length(min = 1))]
    question: String,
}

#[async_trait]
impl Tool for AskAgent {
    type Input = Input;

    const SUBJECT: &'static [&'static str] = &["agent"];

    fn name(&self) -> &str {
        "ask_agent"
    }

    fn description(&self) -> &str {
        "Ask a teammate, and wait."
    }

    fn access(&self, turn: &Turn) -> Access {
        Access::allowed_if(turn.teammates)
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let Input { agent, question } = input;
        let ask = TeamCall::Ask { agent, question };
        Ok(context.host.call_team(context.call, ask).await?.into())
    }
}
