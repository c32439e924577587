//! What the turn's loop needs of a model. The client library stays behind this.

mod address;
mod convert;
mod failure;
mod remote;
mod transport;

use async_trait::async_trait;
use serde_json::Value;

use crate::{
    step::{Answer, Call},
    tools::Tool,
};

pub use address::base_url;
pub use failure::{Failure, Recourse};
pub use remote::Remote;

#[async_trait]
pub trait Model: Send + Sync {
    /// One attempt. `hear` gets the answer piece by piece as it comes.
    async fn answer(
        &self,
        request: &Request<'_>,
        hear: &mut Listener<'_>,
    ) -> Result<(Answer, Tokens), Failure>;
}

pub type Listener<'a> = dyn for<'piece> FnMut(Piece<'piece>) + Send + 'a;

pub struct Request<'a> {
    pub system: &'a str,
    pub messages: Vec<Message<'a>>,
    pub tools: &'a [Tool],
    /// Tools that may not be called are sent all the same, so that the prompt cache still hits.
    pub may_call_tools: bool,
    pub schema: Option<&'a Value>,
}

pub enum Message<'a> {
    User(&'a str),
    Answer(&'a Answer),
    Result {
        call: &'a Call,
        text: &'a str,
        failed: bool,
    },
}

pub enum Piece<'a> {
    Text(&'a str),
    /// Reasoning, or a tool call's arguments.
    Unseen(&'a str),
}

/// What the provider reported.
#[derive(Clone, Copy, Default)]
pub struct Tokens {
    pub input: Option<u64>,
    pub cached: u64,
    pub output: Option<u64>,
}

impl Request<'_> {
    /// Roughly how much text it holds.
    pub fn bytes(&self) -> usize {
        let tool = |tool: &Tool| tool.description().len() + tool.schema().to_string().len();
        let sizes = self.messages.iter().map(Message::bytes);
        self.system.len() + sizes.chain(self.tools.iter().map(tool)).sum::<usize>()
    }
}

impl Message<'_> {
    pub fn bytes(&self) -> usize {
        let call = |call: &Call| Value::from(call.arguments.clone()).to_string().len();
        match self {
            Self::User(text) | Self::Result { text, .. } => text.len(),
            Self::Answer(answer) => answer.text().len() + answer.calls().map(call).sum::<usize>(),
        }
    }
}
