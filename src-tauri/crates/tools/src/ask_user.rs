//! `ask_user`: questions to the user.

mod questions;

use convene_agent::tool::Input;
use convene_protocol::Question;
use serde_json::Value;

use crate::prelude::*;

pub struct AskUser;

/// Models spell these in so many ways that they have a reader of their own.
pub struct Questions(Vec<Question>);

impl Input for Questions {
    fn schema() -> Value {
        questions::schema()
    }

    fn parse(_: &str, arguments: &Arguments) -> Result<Self, String> {
        questions::read(arguments).map(Self)
    }
}

#[async_trait]
impl Tool for AskUser {
    type Input = Questions;

    fn name(&self) -> &str {
        "ask_user"
    }

    fn description(&self) -> &str {
        "Ask the user what only they can decide, all at once."
    }

    fn access(&self, turn: &Turn) -> Access {
        turn.permissions.questions
    }

    fn subject(&self, arguments: &Arguments) -> Option<String> {
        Some(questions::read(arguments).ok()?.into_iter().next()?.text)
    }

    async fn run(&self, asked: Questions, context: &mut Context<'_, '_>) -> Result<Output> {
        let answers = context.host.ask(context.call, &asked.0).await?;
        Ok(Output {
            from_user: true,
            ..Output::text(questions::answered(&asked.0, &answers))
        })
    }
}
