//! The messages of the last request for a chat completion, as they went over the wire.
//!
//! The client library encodes a whole history anew for every call, which soon takes longer than all
//! the rest of a step. So it is given only what is new, and the rest is put back here.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Message, Request};
use crate::lock;

#[derive(Clone, Default)]
pub struct Sent(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// What `json` holds.
    held: Option<Extent>,
    /// A list of messages, without its closing bracket.
    json: String,
    /// What the next body stands for, and whether it lacks the messages that are held.
    coming: Option<(Extent, bool)>,
}

#[derive(Clone, Copy)]
struct Extent {
    messages: usize,
    /// While this stays the same, so does the encoding of each message.
    form: (usize, bool, usize),
}

impl Sent {
    /// Takes note of the next request, and says how many of its messages need not be encoded.
    pub fn expect(&self, request: &Request) -> usize {
        let mut state = lock(&self.0);
        let compactions = request.compactions;
        let Some(compactions) = compactions.filter(|_| !request.options.contains_key("messages"))
        else {
            state.coming = None;
            return 0;
        };
        let extent = Extent {
            messages: request.messages.len(),
            form: (compactions, request.tools.is_empty(), request.images.len()),
        };
        let held = state.held.filter(|held| held.form == extent.form);
        let held = held.filter(|held| can_part(&request.messages, held.messages));
        state.coming = Some((extent, held.is_some()));
        held.map_or(0, |held| held.messages)
    }

    /// The whole request, from what the library made of the expected one.
    pub fn complete(&self, body: Bytes) -> serde_json::Result<Bytes> {
        #[derive(Deserialize)]
        struct Body<'a> {
            #[serde(borrow)]
            messages: &'a RawValue,
        }

        let state = &mut *lock(&self.0);
        let Some((extent, is_partial)) = state.coming.take() else {
            return Ok(body);
        };
        let list = serde_json::from_slice::<Body>(&body)?.messages.get();
        if !is_partial {
            (state.held, state.json) = (Some(extent), list[..list.len() - 1].to_owned());
            return Ok(body);
        }
        for message in serde_json::from_str::<Vec<&RawValue>>(list)? {
            if !is_system(message)? {
                state.json.extend([",", message.get()]);
            }
        }
        state.held = Some(extent);
        let start = list.as_ptr().addr() - body.as_ptr().addr();
        let (before, after) = (&body[..start], &body[start + list.len() - 1..]);
        Ok([before, state.json.as_bytes(), after].concat().into())
    }
}

fn is_system(message: &RawValue) -> serde_json::Result<bool> {
    #[derive(Deserialize)]
    struct Head {
        role: String,
    }
    Ok(serde_json::from_str::<Head>(message.get())?.role == "system")
}

/// Whether the messages from `at` on are encoded the same without the others. The library joins a
/// user's messages that meet, and respells ids that are missing, repeated or in two parts.
fn can_part(messages: &[Message], at: usize) -> bool {
    let mut ids = HashSet::new();
    let is_plain = |message: &Message<'_>| match message {
        Message::Result { call, .. } => {
            !call.id.is_empty() && !call.id.contains('|') && ids.insert(call.id.clone())
        }
        _ => true,
    };
    let calls_tools = matches!(
        messages.get(at..),
        Some([Message::Answer(_), Message::Result { .. }, ..])
    );
    calls_tools && messages.iter().all(is_plain)
}
