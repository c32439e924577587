//! What the turn's loop needs of a model. The client library stays behind this.

mod address;
mod catalog;
mod client;
mod convert;
mod dialect;
mod facts;
mod failure;
mod finish;
mod listing;
mod lookup;
mod nesting;
mod refusal;
mod remote;
mod reset;
mod transport;
mod tuning;

use async_trait::async_trait;
use convene_agent::{Definition, Image, Message, step::Answer};
use convene_protocol::Effort;
use serde_json::{Map, Value};

pub use address::base_url;
pub use catalog::Catalog;
pub use facts::Facts;
pub use failure::{Failure, NextStep};
pub use remote::{Learnt, Remote};

/// Providers count about 1,600 tokens for a large image, whatever the size of its file.
const IMAGE_BYTES: usize = 6400;

#[async_trait]
pub trait Model: Send + Sync {
    /// One attempt. `hear` gets the answer piece by piece as it comes.
    async fn answer(
        &self,
        request: &Request<'_>,
        hear: &mut Listener<'_>,
    ) -> Result<(Answer, Tokens), Failure>;

    /// Asks the provider, briefly.
    async fn describe(&self) -> Facts {
        Facts::default()
    }
}

pub type Listener<'a> = dyn for<'piece> FnMut(Piece<'piece>) + Send + 'a;

pub struct Request<'a> {
    pub system: &'a str,
    pub messages: Vec<Message<'a>>,
    /// The provider has refused the reasoning in the messages, so it is left out.
    pub without_reasoning: bool,
    pub tools: &'a [Definition],
    /// Their [`Definition::bytes`], which are counted once for a turn.
    pub tool_bytes: usize,
    /// Tools that may not be called are sent all the same, so that the prompt cache still hits.
    pub may_call_tools: bool,
    pub schema: Option<&'a Value>,
    /// The size of the context, for a provider that has to be told.
    pub context: Option<u64>,
    /// The longest answer, for a provider that has to be told.
    pub max_output: Option<u64>,
    /// Each with the place of the message that it belongs to.
    pub images: Vec<(usize, &'a Image)>,
    pub temperature: Option<f64>,
    pub effort: Option<Effort>,
    pub options: &'a Map<String, Value>,
}

pub enum Piece<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    /// A tool call's arguments. Empty for a mere sign of life.
    Unseen(&'a str),
}

/// What the provider reported.
#[derive(Clone, Copy, Default)]
pub struct Tokens {
    pub input: Option<u64>,
    pub cached: u64,
    /// Input that was written to the cache.
    pub written: u64,
    pub output: Option<u64>,
    /// Millionths of a US dollar.
    pub cost: Option<u64>,
}

impl Request<'_> {
    /// Roughly how much text it holds, with images as the text that would cost as much.
    pub fn bytes(&self) -> usize {
        let messages: usize = self.messages.iter().map(Message::bytes).sum();
        self.system.len() + self.tool_bytes + self.images.len() * IMAGE_BYTES + messages
    }
}
