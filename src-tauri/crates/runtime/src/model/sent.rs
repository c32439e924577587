//! The last request for a chat completion, as it went over the wire.
//!
//! The client library encodes all tools and the whole history anew for every call, which takes
//! longer than all the rest of a step. So it is given only the new messages, and they are added here.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use convene_protocol::Effort;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Message, Request};
use crate::lock;

/// Of one model in one turn.
#[derive(Clone, Default)]
pub struct Sent(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    last: Option<Last>,
    /// What the next body stands for, if later ones may build on it.
    coming: Option<Extent>,
}

struct Last {
    extent: Extent,
    body: Bytes,
    /// The place of the bracket that closes its messages.
    end: usize,
}

#[derive(Clone, Copy)]
struct Extent {
    messages: usize,
    form: Form,
}

/// All but the messages that can change within a turn.
#[derive(Clone, Copy, PartialEq)]
struct Form {
    compactions: usize,
    tools: usize,
    images: usize,
    has_schema: bool,
    temperature: Option<f64>,
    effort: Option<Effort>,
}

impl Extent {
    fn of(request: &Request) -> Option<Self> {
        let form = Form {
            compactions: request.compactions?,
            tools: request.tools.len(),
            images: request.images.len(),
            has_schema: request.schema.is_some(),
            temperature: request.temperature,
            effort: request.effort,
        };
        let messages = request.messages.len();
        (!request.options.contains_key("messages")).then_some(Self { messages, form })
    }
}

impl Sent {
    /// Takes note of the next request. If it only adds messages to the last, gives the place of the
    /// first new one; then nothing but those messages is taken from its body.
    pub fn expect(&self, request: &Request) -> Option<usize> {
        let state = &mut *lock(&self.0);
        state.coming = Extent::of(request);
        state.last = state.last.take().filter(|Last { extent, .. }| {
            state.coming.is_some_and(|next| next.form == extent.form)
                && can_part(&request.messages, extent.messages)
        });
        state.last.as_ref().map(|last| last.extent.messages)
    }

    /// The whole request, from what the library made of the expected one.
    pub fn complete(&self, body: Bytes) -> serde_json::Result<Bytes> {
        #[derive(Deserialize)]
        struct Body<'a> {
            #[serde(borrow)]
            messages: &'a RawValue,
        }

        let mut state = lock(&self.0);
        let Some(extent) = state.coming.take() else {
            return Ok(body);
        };
        let list = serde_json::from_slice::<Body>(&body)?.messages.get();
        let start = list.as_ptr().addr() - body.as_ptr().addr();
        let end = start + list.len() - 1;
        let (body, end) = match state.last.take() {
            None => (body, end),
            Some(last) => {
                let (before, after) = last.body.split_at(last.end);
                let whole = [before, b",", &body[start + 1..end], after].concat();
                let end = whole.len() - after.len();
                (whole.into(), end)
            }
        };
        let last = state.last.insert(Last { extent, body, end });
        Ok(last.body.clone())
    }
}

/// Whether the messages from `at` on are encoded the same without the others. The library joins a
/// user's messages that meet, and respells ids that are missing, repeated or in two parts.
fn can_part(messages: &[Message], at: usize) -> bool {
    let calls_tools = matches!(
        messages.get(at..),
        Some([Message::Answer(_), Message::Result { .. }, ..])
    );
    let mut ids = messages.iter().filter_map(|message| match message {
        Message::Result { call, .. } => Some(call.id.as_str()),
        _ => None,
    });
    let mut seen = HashSet::with_capacity(messages.len());
    calls_tools && ids.all(|id| !id.is_empty() && !id.contains('|') && seen.insert(id))
}
