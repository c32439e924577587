//! What a script answers, and how that is streamed.

use std::{convert::Infallible, time::Duration};

use axum::{
    Json,
    body::Body,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use futures::{Stream, StreamExt, stream};
use serde_json::{Value, json};

use super::{Call, Gate};

#[derive(Clone)]
pub struct Answer {
    /// With a status, the error's message.
    text: String,
    calls: Vec<(String, Value)>,
    status: Option<StatusCode>,
    usage: (u64, u64),
    cached: u64,
    cost: Option<f64>,
    after: Option<Gate>,
    pausing: Option<Gate>,
    taking: Option<Duration>,
    repeating: Option<(Duration, Gate)>,
}

impl Answer {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            calls: Vec::new(),
            status: None,
            usage: (100, 10),
            cached: 0,
            cost: None,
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
        Self {
            calls: calls.into_iter().map(owned).collect(),
            ..Self::text("")
        }
    }

    pub fn status(code: u16, message: &str) -> Self {
        Self {
            status: Some(StatusCode::from_u16(code).expect("an HTTP status")),
            ..Self::text(message)
        }
    }

    /// Before its tool calls.
    pub fn saying(mut self, text: &str) -> Self {
        self.text = text.into();
        self
    }

    /// Replaces the default of 100 and 10.
    pub fn usage(mut self, input: u64, output: u64) -> Self {
        self.usage = (input, output);
        self
    }

    /// How many of the input tokens came from the cache.
    pub fn cached(mut self, tokens: u64) -> Self {
        self.cached = tokens;
        self
    }

    /// Reports what the call cost, as OpenRouter does.
    pub fn cost(mut self, dollars: f64) -> Self {
        self.cost = Some(dollars);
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
        self.calls = self.calls.into_iter().map(translate).collect();
        self
    }

    /// `number` makes the ids of its tool calls unique.
    pub(super) async fn send(mut self, number: usize) -> Response {
        if let Some(gate) = self.after.take() {
            gate.pass().await;
        }
        if let Some(time) = self.taking {
            tokio::time::sleep(time).await;
        }
        if let Some(status) = self.status {
            return (status, Json(json!({"error": {"message": self.text}}))).into_response();
        }
        let (start, end) = self.events(number);
        let repeated = (self.repeating.take())
            .map(|(pace, gate)| words(&self.text, pace).take_until(gate.pass()));
        let end = async move {
            if let Some(gate) = self.pausing {
                gate.pass().await;
            }
            end
        };
        let events = stream::iter(repeated)
            .flatten()
            .chain(stream::iter([start]))
            .chain(stream::once(end));
        let body = Body::from_stream(events.map(Ok::<_, Infallible>));
        ([(CONTENT_TYPE, "text/event-stream")], body).into_response()
    }

    /// The stream before and after the point where it can pause.
    fn events(&self, number: usize) -> (String, String) {
        let (first, second) = halves(&self.text);
        let start = delta(json!({"role": "assistant", "content": first}));
        let mut end = delta(json!({"content": second}));
        for (index, (name, arguments)) in self.calls.iter().enumerate() {
            let arguments = arguments.to_string();
            let (first, second) = halves(&arguments);
            end += &delta(json!({"tool_calls": [{
                "index": index,
                "id": format!("call_{number}_{index}"),
                "type": "function",
                "function": {"name": name, "arguments": first},
            }]}));
            end += &delta(json!({"tool_calls": [
                {"index": index, "function": {"arguments": second}},
            ]}));
        }
        let reason = match self.calls.is_empty() {
            true => "stop",
            false => "tool_calls",
        };
        let (input, output) = self.usage;
        let usage = json!({
            "prompt_tokens": input,
            "completion_tokens": output,
            "prompt_tokens_details": {"cached_tokens": self.cached},
            "cost": self.cost,
        });
        end += &event(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}));
        end += &event(json!({"choices": [], "usage": usage}));
        (start, end + "data: [DONE]\n\n")
    }
}

fn words(text: &str, pace: Duration) -> impl Stream<Item = String> + use<> {
    let word = |word| delta(json!({ "content": word }));
    let words = Vec::from_iter(text.split_inclusive(' ').map(word));
    let (mut words, mut clock) = (words.into_iter().cycle(), tokio::time::interval(pace));
    stream::poll_fn(move |context| clock.poll_tick(context).map(|_| words.next()))
}

fn halves(text: &str) -> (&str, &str) {
    text.split_at(text.floor_char_boundary(text.len() / 2))
}

fn delta(delta: Value) -> String {
    event(json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]}))
}

fn event(chunk: Value) -> String {
    format!("data: {chunk}\n\n")
}
