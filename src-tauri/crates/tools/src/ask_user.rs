//! `ask_user`: questions to the user.

mod questions;

use async_trait::async_trait;
use convene_agent::{
    Tool, Turn,
    tool::{Arguments, Context, Input, Output},
};
use convene_protocol::{Access, Question, Result};
use serde_json::Value;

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

    async fn run(
        &self,
        Questions(asked): Questions,
        context: &mut Context<'_, '_>,
    ) -> Result<Output> {
        let answers = context.host.ask(context.call, &asked).await?;
        Ok(Output {
            from_user: true,
            ..Output::text(questions::answered(&asked, &answers))
        })
    }
}
