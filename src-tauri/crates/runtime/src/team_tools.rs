//! The tools through which an agent reaches its user and its team. Built-in agents call them
//! directly, and coding agents through our MCP server.

mod questions;

use convene_protocol::{Access, Result, TeamCall};
use serde_json::{Map, Value, json};

use crate::{Host, Turn};

/// Characters of a board's file that one call returns. Only the user's files can be longer.
const PAGE_CHARS: usize = 24_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TeamTool {
    AskUser,
    AskAgent,
    MessageSend,
    BoardRead,
    BoardWrite,
}

/// What a call returns to the model.
#[derive(Clone, Debug, PartialEq)]
pub struct Returned {
    pub text: String,
    pub failed: bool,
}

impl TeamTool {
    pub const ALL: [Self; 5] = [
        Self::AskUser,
        Self::AskAgent,
        Self::MessageSend,
        Self::BoardRead,
        Self::BoardWrite,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::AskUser => "ask_user",
            Self::AskAgent => "ask_agent",
            Self::MessageSend => "message_send",
            Self::BoardRead => "board_read",
            Self::BoardWrite => "board_write",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::AskUser => "Ask the user what only they can decide, all at once.",
            Self::AskAgent => "Ask a teammate, and wait for the answer.",
            Self::MessageSend => "Tell a teammate something, without waiting.",
            Self::BoardRead => "Read a file on the team's board.",
            Self::BoardWrite => "Put Markdown on the team's board: one topic, about 100 lines.",
        }
    }

    /// The first is what a call is about.
    fn required(self) -> &'static [&'static str] {
        match self {
            Self::AskUser => &["questions"],
            Self::AskAgent => &["agent", "question"],
            Self::MessageSend => &["to", "content"],
            Self::BoardRead => &["name"],
            Self::BoardWrite => &["topic", "content"],
        }
    }

    pub fn schema(self) -> Value {
        let optional = match self {
            Self::AskUser => return questions::schema(),
            Self::MessageSend => Some(("thread_id", "string")),
            Self::BoardRead => Some(("page", "integer")),
            Self::AskAgent | Self::BoardWrite => None,
        };
        let all = self
            .required()
            .iter()
            .map(|name| (*name, "string"))
            .chain(optional);
        let properties: Map<_, _> = all
            .map(|(name, kind)| (name.to_owned(), json!({"type": kind})))
            .collect();
        json!({"type": "object", "properties": properties, "required": self.required()})
    }

    /// The same for every turn of a session.
    pub fn is_offered(self, turn: &Turn) -> bool {
        match self {
            Self::AskUser => turn.permissions.questions != Access::Deny,
            Self::AskAgent | Self::MessageSend => turn.teammates,
            Self::BoardRead | Self::BoardWrite => turn.board,
        }
    }

    /// What a call is about, for a watcher.
    pub fn subject(self, arguments: &Map<String, Value>) -> String {
        let subject = match self {
            Self::AskUser => {
                let mut questions = questions::read(arguments).into_iter().flatten();
                questions.next().map(|first| first.text)
            }
            _ => text(arguments, self.required()[0]),
        };
        subject.unwrap_or_default()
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
        let name = self.name();
        let given = |name| text(arguments, name).unwrap_or_default();
        let missing = self
            .required()
            .iter()
            .find(|name| text(arguments, name).is_none());
        let answer = match (self, missing) {
            _ if !self.is_offered(turn) || turn.schema.is_some() => {
                Err(format!("Refused: {name} is not available to you here."))
            }
            (Self::AskUser, _) => match questions::read(arguments) {
                Ok(asked) => Ok(questions::answered(&asked, &host.ask(call, &asked).await?)),
                Err(refusal) => Err(refusal),
            },
            (_, Some(missing)) => Err(format!("{name} needs `{missing}`, as a string.")),
            (Self::AskAgent, _) => {
                let (agent, question) = (given("agent"), given("question"));
                host.call_team(call, TeamCall::Ask { agent, question })
                    .await?
            }
            (Self::MessageSend, _) => {
                let (to, content, thread) =
                    (given("to"), given("content"), text(arguments, "thread_id"));
                host.call_team(
                    call,
                    TeamCall::Send {
                        to,
                        content,
                        thread,
                    },
                )
                .await?
            }
            (Self::BoardWrite, _) => {
                let (topic, content) = (given("topic"), given("content"));
                host.call_team(call, TeamCall::BoardWrite { topic, content })
                    .await?
            }
            (Self::BoardRead, _) => {
                let whole = host.read_board(&given("name")).await?;
                whole.and_then(|whole| page(&whole, given("page").parse().unwrap_or(1)))
            }
        };
        Ok(Returned {
            failed: answer.is_err(),
            text: answer.unwrap_or_else(|refusal| refusal),
        })
    }
}

/// Models give numbers as strings, and ids as numbers.
fn text(arguments: &Map<String, Value>, name: &str) -> Option<String> {
    match arguments.get(name)? {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn page(whole: &str, number: usize) -> Result<String, String> {
    let (number, pages) = (
        number.max(1),
        whole.chars().count().div_ceil(PAGE_CHARS).max(1),
    );
    if number > pages {
        return Err(format!("It has {pages} page(s)."));
    }
    let text: String = whole
        .chars()
        .skip((number - 1) * PAGE_CHARS)
        .take(PAGE_CHARS)
        .collect();
    Ok(match pages {
        1 => text,
        _ => format!("{text}\n[page {number} of {pages}]"),
    })
}
