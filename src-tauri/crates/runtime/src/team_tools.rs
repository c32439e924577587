//! The tools through which an agent reaches its user and its team. Built-in agents call them
//! directly, and coding agents through our MCP server.

mod questions;

use convene_protocol::{Access, Result};
use serde_json::{Map, Value};

use crate::{Host, Turn};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TeamTool {
    AskUser,
}

/// What a call returns to the model.
#[derive(Clone, Debug, PartialEq)]
pub struct Returned {
    pub text: String,
    pub failed: bool,
}

impl TeamTool {
    pub const ALL: [Self; 1] = [Self::AskUser];

    pub fn name(self) -> &'static str {
        match self {
            Self::AskUser => "ask_user",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::AskUser => "Ask the user what only they can decide, all at once.",
        }
    }

    pub fn schema(self) -> Value {
        match self {
            Self::AskUser => questions::schema(),
        }
    }

    /// The same for every turn of a session.
    pub fn is_offered(self, turn: &Turn) -> bool {
        match self {
            Self::AskUser => turn.permissions.questions != Access::Deny,
        }
    }

    /// What a call is about, for a watcher.
    pub fn subject(self, arguments: &Map<String, Value>) -> String {
        match self {
            Self::AskUser => {
                let mut questions = questions::read(arguments).into_iter().flatten();
                questions.next().map(|first| first.text).unwrap_or_default()
            }
        }
    }

    /// `call` is unique within the turn. Made again under the same name, a call has no second effect.
    /// An error is the host's, and ends the turn.
    pub async fn call(
        self,
        call: &str,
        arguments: &Map<String, Value>,
        turn: &Turn,
        host: &dyn Host,
    ) -> Result<Returned> {
        let answer = match self {
            _ if !self.is_offered(turn) || turn.schema.is_some() => Err(format!(
                "Refused: {} is not available to you here.",
                self.name()
            )),
            Self::AskUser => match questions::read(arguments) {
                Ok(asked) => Ok(questions::answered(&asked, &host.ask(call, &asked).await?)),
                Err(refusal) => Err(refusal),
            },
        };
        Ok(Returned {
            failed: answer.is_err(),
            text: answer.unwrap_or_else(|refusal| refusal),
        })
    }
}
