//! What a script answers, and how that is streamed.

use std::{convert::Infallible, time::Duration};

use axum::{
    Json,
    body::Body,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use futures::{Stream, StreamExt, stream};
use serde_json::Value;

use super::{
    Call, Gate, Refusal,
    format::{Events, halves},
};

#[derive(Clone)]
pub struct Answer {
    reply: Reply,
    /// Makes it an error, whose message is the reply's text.
    status: Option<StatusCode>,
    after: Option<Gate>,
    pausing: Option<Gate>,
    taking: Option<Duration>,
    repeating: Option<(Duration, Gate)>,
}

/// What the model says, and what that took, in no format yet.
#[derive(Clone, Default)]
pub(super) struct Reply {
    /// Which of the server's replies this is.
    pub number: usize,
    /// If the model reasoned first, what has to come back with that reasoning.
    pub signature: Option<String>,
    pub text: String,
    pub calls: Vec<(String, Value)>,
    /// With the cached tokens.
    pub input: u64,
    pub cached: u64,
    pub output: u64,
    pub cost: Option<f64>,
}

impl Reply {
    /// What every model that reasons thinks.
    pub const REASONING: &str = "The script knows what to do.";

    /// For one of its parts. An `r` after the number marks a reply with reasoning.
    pub fn id(&self, prefix: &str, index: usize) -> String {
        let mark = if self.signature.is_some() { "r" } else { "" };
        format!("{prefix}_{}{mark}_{index}", self.number)
    }

    /// The id of the reasoning that was sent with the part that has this id.
    pub fn reasoning_id_for(id: &str) -> Option<String> {
        let reply = id.split('_').nth(1)?;
        let number: usize = reply.strip_suffix('r')?.parse().ok()?;
        Some(format!("rs_{number}r_0"))
    }

    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl Answer {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            reply: Reply {
                text: text.into(),
                input: 100,
                output: 10,
                ..Reply::default()
            },
            status: None,
            after: None,
            pausing: None,
            taking: None,
            repeating: None,
        }
    }

    pub fn tool(name: &str, arguments: Value) -> Self {
        Self::tools(vec![(name, arguments)])
    }

    pub fn tools(calls: Vec<(&str, Value)>) -> Self {
        let owned = |(name, arguments): (&str, Value)| (name.to_owned(), arguments);
        let mut answer = Self::text("");
        answer.reply.calls = calls.into_iter().map(owned).collect();
        answer
    }

    pub fn status(code: u16, message: &str) -> Self {
        Self {
            status: Some(StatusCode::from_u16(code).expect("an HTTP status")),
            ..Self::text(message)
        }
    }

    /// Before its tool calls.
    pub fn saying(mut self, text: &str) -> Self {
        self.reply.text = text.into();
        self
    }

    /// Replaces the default of 100 and 10.
    pub fn usage(mut self, input: u64, output: u64) -> Self {
        (self.reply.input, self.reply.output) = (input, output);
        self
    }

    /// How many of the input tokens came from the cache.
    pub fn cached(mut self, tokens: u64) -> Self {
        self.reply.cached = tokens;
        self
    }

    /// Reports what the call cost, as OpenRouter does.
    pub fn cost(mut self, dollars: f64) -> Self {
        self.reply.cost = Some(dollars);
        self
    }

    /// Sends nothing until the gate opens.
    pub fn after(mut self, gate: &Gate) -> Self {
        self.after = Some(gate.clone());
        self
    }

    /// Streams half the text, then waits for the gate.
    pub fn pausing(mut self, gate: &Gate) -> Self {
        self.pausing = Some(gate.clone());
        self
    }

    /// For measuring: sends nothing for this long.
    pub fn taking(mut self, time: Duration) -> Self {
        self.taking = Some(time);
        self
    }

    /// For measuring: first streams its text over and over, a word at each `pace`, until the gate opens.
    pub fn repeating(mut self, pace: Duration, gate: &Gate) -> Self {
        self.repeating = Some((pace, gate.clone()));
        self
    }

    pub(super) fn translated(mut self, to: &Call) -> Self {
        let translate = |call| to.caller.translate(&to.tools, call);
        self.reply.calls = self.reply.calls.into_iter().map(translate).collect();
        self
    }

    pub(super) fn signed(mut self, signature: Option<String>) -> Self {
        self.reply.signature = signature;
        self
    }

    /// `number` makes its ids unique.
    pub(super) async fn send(mut self, call: Call, number: usize) -> Response {
        if let Some(gate) = self.after.take() {
            gate.pass().await;
        }
        if let Some(time) = self.taking {
            tokio::time::sleep(time).await;
        }
        if let Some(status) = self.status {
            return Refusal::new(status, self.reply.text).send(call.format);
        }
        self.reply.number = number;
        let wire = call.format.wire();
        if wire.wants_stream(&call) {
            return self.stream(&call);
        }
        if let Some(gate) = self.pausing {
            gate.pass().await;
        }
        Json(wire.whole(&call, &self.reply)).into_response()
    }

    fn stream(self, call: &Call) -> Response {
        let wire = call.format.wire();
        let Events {
            before,
            text,
            after,
        } = wire.events(call, &self.reply);
        let piece = |half: &str| Vec::from_iter((!half.is_empty()).then(|| text(half)));
        let [first, second] = halves(&self.reply.text).map(piece);
        let repeated = self.repeating.map(|(pace, gate)| {
            let words = self.reply.text.split_inclusive(' ').map(&text);
            paced(words.collect(), pace).take_until(gate.pass())
        });
        // Each batch of events is one write.
        let start = match repeated {
            Some(words) => {
                let words = words.map(|word| vec![word]);
                let start = stream::iter([before]).chain(words);
                start.chain(stream::iter([first])).left_stream()
            }
            None => stream::iter([[before, first].concat()]).right_stream(),
        };
        let end = stream::once(async move {
            if let Some(gate) = self.pausing {
                gate.pass().await;
            }
            [second, after].concat()
        });
        let mut positions = 0..;
        let frames = start.chain(end).map(move |batch| {
            let events = batch.into_iter().zip(&mut positions);
            Ok::<String, Infallible>(events.map(|(event, at)| wire.frame(event, at)).collect())
        });
        let body = Body::from_stream(frames);
        ([(CONTENT_TYPE, wire.content_type())], body).into_response()
    }
}

/// Goes through the events over and over.
fn paced(events: Vec<Value>, pace: Duration) -> impl Stream<Item = Value> {
    let (mut events, mut clock) = (events.into_iter().cycle(), tokio::time::interval(pace));
    stream::poll_fn(move |context| clock.poll_tick(context).map(|_| events.next()))
}
