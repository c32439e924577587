//! One connection. A task of its own reads it all the time, because a gateway hangs up on a client
//! that does not answer its pings.

use std::{collections::HashMap, time::Duration};

use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::{
    net::TcpStream,
    sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    time::{Instant, timeout, timeout_at},
};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream,
    tungstenite::{Message, protocol::frame::coding::CloseCode},
};

use crate::{
    error::{ClientError, ClientResult, Refusal},
    text,
};

pub type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// A gateway sends something every 30 seconds.
const SILENCE: Duration = Duration::from_secs(90);
const RESPONSE: Duration = Duration::from_secs(180);
const CLOSED: &str = "the connection was closed";

/// The connection closes when the last clone is dropped.
#[derive(Clone)]
pub struct Link {
    requests: UnboundedSender<Request>,
    pub version: String,
    /// Changes when the gateway restarts.
    pub boot: String,
}

/// The events of a connection, or the responses to one request.
pub struct Frames(UnboundedReceiver<ClientResult<Value>>);

type Listener = UnboundedSender<ClientResult<Value>>;

struct Request {
    method: &'static str,
    params: Value,
    responses: Listener,
}

impl Link {
    pub fn start(socket: Socket, hello: &Value) -> (Self, Frames) {
        let (requests, to_send) = unbounded_channel();
        let (events, heard) = unbounded_channel();
        tokio::spawn(serve(socket, to_send, events));
        let link = Self {
            requests,
            version: text(&hello["server"]["version"]).to_owned(),
            boot: text(&hello["server"]["bootId"]).to_owned(),
        };
        (link, Frames(heard))
    }

    /// The payload of the first response.
    pub async fn call(&self, method: &'static str, params: Value) -> ClientResult<Value> {
        let response = timeout(RESPONSE, self.request(method, params).next()).await;
        payload(response.map_err(|_| ClientError::Lost(format!("no answer to {method}")))??)
    }

    pub fn request(&self, method: &'static str, params: Value) -> Frames {
        let (responses, heard) = unbounded_channel();
        // On a closed connection the request is dropped, which its reader finds out.
        let _ = self.requests.send(Request {
            method,
            params,
            responses,
        });
        Frames(heard)
    }
}

impl Frames {
    pub async fn next(&mut self) -> ClientResult<Value> {
        let frame = self.0.recv().await;
        frame.unwrap_or_else(|| Err(ClientError::Lost(CLOSED.to_owned())))
    }
}

pub fn payload(mut response: Value) -> ClientResult<Value> {
    match response["ok"] == true {
        true => Ok(response["payload"].take()),
        false => Err(ClientError::of_response(&response)),
    }
}

pub async fn send(socket: &mut Socket, id: &str, method: &str, params: Value) -> ClientResult<()> {
    let frame = json!({ "type": "req", "id": id, "method": method, "params": params });
    let sent = timeout(SILENCE, socket.send(Message::text(frame.to_string()))).await;
    sent.map_err(lost)?.map_err(lost)
}

/// Null for a message that is no frame of the protocol, such as a ping.
pub async fn receive(socket: &mut Socket) -> ClientResult<Value> {
    match socket.next().await.transpose().map_err(lost)? {
        Some(Message::Text(frame)) => Ok(parse(&frame)),
        // Sending it again would only end the same way.
        Some(Message::Close(Some(close))) if close.code == CloseCode::Size => {
            let error = json!({ "message": "the message is too large" });
            Err(ClientError::Refused(Refusal(error)))
        }
        Some(Message::Close(Some(close))) if !close.reason.is_empty() => Err(lost(close.reason)),
        Some(Message::Close(_)) | None => Err(lost(CLOSED)),
        Some(_) => Ok(Value::Null),
    }
}

fn parse(frame: &str) -> Value {
    let parsed = serde_json::from_str(frame).or_else(|_| serde_json::from_str(&mended(frame)));
    match parsed {
        Ok(frame @ Value::Object(_)) => frame,
        _ => {
            tracing::warn!("a gateway sent a frame that cannot be read");
            Value::Null
        }
    }
}

/// JavaScript can cut a text in the middle of a character. It writes the half that is left, and only
/// such halves, as an escape that no Rust string can hold.
fn mended(frame: &str) -> String {
    let is_half = |escape: &str| {
        let code = escape
            .strip_prefix('u')
            .map(|it| u16::from_str_radix(it, 16));
        matches!(code, Some(Ok(0xd800..=0xdfff)))
    };
    let (mut mended, mut rest) = (String::new(), frame);
    while let Some((before, after)) = rest.split_once('\\') {
        mended += before;
        let (escape, length) = match after.get(..5) {
            Some(escape) if is_half(escape) => ("\\ufffd", 5),
            _ if after.starts_with('\\') => ("\\\\", 1),
            _ => ("\\", 0),
        };
        mended += escape;
        rest = &after[length..];
    }
    mended + rest
}

async fn serve(mut socket: Socket, mut requests: UnboundedReceiver<Request>, events: Listener) {
    let mut waiting = HashMap::new();
    match relay(&mut socket, &mut requests, &mut waiting, &events).await {
        // Nobody is left to hear of a failure to say goodbye.
        Ok(()) => drop(timeout(Duration::from_secs(1), socket.close(None)).await),
        Err(fault) => {
            for listener in waiting.values().chain([&events]) {
                tell(listener, Err(fault.clone()));
            }
        }
    }
}

async fn relay(
    socket: &mut Socket,
    requests: &mut UnboundedReceiver<Request>,
    waiting: &mut HashMap<String, Listener>,
    events: &Listener,
) -> ClientResult<()> {
    let (mut heard, mut count) = (Instant::now(), 0_u64);
    loop {
        tokio::select! {
            request = requests.recv() => {
                let Some(request) = request else { return Ok(()) };
                count += 1;
                waiting.retain(|_, listener| !listener.is_closed());
                waiting.insert(count.to_string(), request.responses);
                send(socket, &count.to_string(), request.method, request.params).await?;
            }
            frame = timeout_at(heard + SILENCE, receive(socket)) => {
                let frame = frame.map_err(|_| lost("it has fallen silent"))??;
                heard = Instant::now();
                let listener = match text(&frame["type"]) {
                    "res" => waiting.get(text(&frame["id"])),
                    "event" => Some(events),
                    _ => None,
                };
                if let Some(listener) = listener {
                    tell(listener, Ok(frame));
                }
            }
        }
    }
}

/// A listener that has gone did not want to know.
fn tell(listener: &Listener, frame: ClientResult<Value>) {
    let _ = listener.send(frame);
}

pub fn lost(cause: impl ToString) -> ClientError {
    ClientError::Lost(cause.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_character_does_not_lose_its_frame() {
        let frame = parse(r#"{"text": "😀 \\ud83d \"é\" \ud83d"}"#);
        assert_eq!(frame["text"], "😀 \\ud83d \"é\" \u{fffd}");
    }
}
