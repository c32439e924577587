//! `message_send`: a message to a teammate.

use convene_protocol::TeamCall;

use crate::prelude::*;

pub struct MessageSend;

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    #[schemars(length(min = 1))]
    to: String,
    #[schemars(length(min = 1))]
    content: String,
    thread_id: Option<String>,
}

#[async_trait]
impl Tool for MessageSend {
    type Input = Input;

    const SUBJECT: &'static [&'static str] = &["to"];

    fn name(&self) -> &str {
        "message_send"
    }

    fn description(&self) -> &str {
        "Tell a teammate, and go on."
    }

    fn access(&self, turn: &Turn) -> Access {
        Access::allowed_if(turn.teammates)
    }

    async fn run(&self, input: Input, context: &mut Context<'_, '_>) -> Result<Output> {
        let send = TeamCall::Send {
            to: input.to,
            content: input.content,
            thread: input.thread_id,
        };
        Ok(context.host.call_team(context.call, send).await?.into())
    }
}
