//! The HTTP client under the client library. It watches the bytes, which the library does not:
//! for silence, for a body without end, and for what only keeps the connection alive.

use convene_agent::net;
use std::{fmt, io, sync::Arc, time::Duration};

use bytes::Bytes;
use futures::{future, stream};
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use rig_core::http_client::{
    BoxedStream, Error, HttpClientExt, LazyBody, MultipartForm, Request, Response, Result,
    StreamingResponse, framing::SseFramer,
};
use serde_json::Value;
use tokio::{
    sync::Notify,
    time::{Instant, timeout, timeout_at},
};

use super::{nesting::Nesting, tuning::Edits};

/// Usage follows the finish reason, but some servers then leave the socket open and say no more.
const WAIT_FOR_USAGE: Duration = Duration::from_secs(2);
/// Each token comes wrapped in some 300 bytes, so this is about twice the longest real answer.
const MAX_STREAM_BYTES: usize = 64 << 20;
/// The largest size of a line or an event. Some providers send a whole tool call in one.
const MAX_EVENT_BYTES: usize = 4 << 20;
/// The largest size of a list of models.
const MAX_DOCUMENT_BYTES: usize = 16 << 20;
const MAX_ERROR_BYTES: usize = 64 << 10;
/// Keep-alives stretch the time for silence by this factor, and no further: a gateway goes on
/// sending them for a model that is stuck.
const KEPT_ALIVE: u32 = 6;
/// A local model reads a long prompt in silence, so its first byte may take this many times longer.
const LOCAL_START: u32 = 6;

#[derive(Clone)]
pub struct Transport {
    client: reqwest::Client,
    silence: Duration,
    first_byte: Duration,
    google_key: Option<HeaderValue>,
    /// Told of any bytes that arrive in a stream.
    heard: Arc<Notify>,
    edits: Option<Edits>,
}

/// Why we stopped reading.
#[derive(Debug)]
pub enum AbortReason {
    Silence(Duration),
    TooLarge,
}

impl fmt::Display for AbortReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Silence(time) => write!(f, "nothing arrived for {time:?}"),
            Self::TooLarge => write!(f, "its answer is too large"),
        }
    }
}

impl std::error::Error for AbortReason {}

impl From<AbortReason> for Error {
    fn from(why: AbortReason) -> Self {
        Self::instance(why)
    }
}

impl Transport {
    pub fn new(
        client: reqwest::Client,
        silence: Duration,
        local: bool,
        heard: Arc<Notify>,
    ) -> Self {
        Self {
            client,
            silence,
            first_byte: silence * if local { LOCAL_START } else { 1 },
            google_key: None,
            heard,
            edits: None,
        }
    }

    pub fn editing(&self, edits: Option<Edits>) -> Self {
        Self {
            edits,
            ..self.clone()
        }
    }

    fn edit(&self, body: Bytes) -> serde_json::Result<Bytes> {
        let Some(edits) = &self.edits else {
            return Ok(body);
        };
        let mut body = serde_json::from_slice(&body)?;
        edits.apply(&mut body);
        serde_json::to_vec(&body).map(Bytes::from)
    }

    /// The library would put this key in the URL, which logs keep. It is given an empty one, and
    /// the real one goes in a header.
    pub fn with_google_key(self, key: &str) -> Self {
        let google_key = HeaderValue::from_str(key).ok().map(|mut key| {
            key.set_sensitive(true);
            key
        });
        Self { google_key, ..self }
    }

    fn sign(&self, request: Request<impl Into<Bytes>>) -> reqwest::RequestBuilder {
        let (mut head, body) = request.into_parts();
        let uri = head.uri.to_string();
        let mut url = uri.as_str();
        if let Some(key) = &self.google_key {
            head.headers.insert("x-goog-api-key", key.clone());
            url = url.strip_suffix("&key=").unwrap_or(url);
        }
        let request = self.client.request(head.method, url);
        request.headers(head.headers).body(body.into())
    }
}

impl HttpClientExt for Transport {
    fn send<T, U>(
        &self,
        request: Request<T>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static
    where
        T: Into<Bytes> + Send,
        U: From<Bytes> + Send + 'static,
    {
        let request = self.sign(request);
        async move {
            Ok(accepted(request).await?.map(|response| {
                Box::pin(async { Ok(U::from(document(response).await?)) }) as LazyBody<U>
            }))
        }
    }

    fn send_multipart<U>(
        &self,
        _: Request<MultipartForm>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static
    where
        U: From<Bytes> + Send + 'static,
    {
        future::err(Error::instance(io::Error::from(io::ErrorKind::Unsupported)))
    }

    async fn send_streaming<T>(&self, request: Request<T>) -> Result<StreamingResponse>
    where
        T: Into<Bytes> + Send,
    {
        let (silence, first_byte) = (self.silence, self.first_byte);
        let (head, body) = request.into_parts();
        let body = self.edit(body.into()).map_err(Error::instance)?;
        let request = Request::from_parts(head, body);
        let response = timeout(first_byte, accepted(self.sign(request))).await;
        let response = response.map_err(|_| AbortReason::Silence(first_byte))??;
        let kind = response.headers().get(CONTENT_TYPE);
        if let Some(page) = kind.filter(|kind| kind.as_bytes().starts_with(b"text/html")) {
            return Err(Error::InvalidContentType(page.clone()));
        }
        let events = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        Ok(response.map(|body| {
            let watched = TimedBody {
                body,
                silence,
                first_byte,
                heard: self.heard.clone(),
                events: events.then(SseFramer::new),
                nesting: Nesting::default(),
                line: Vec::new(),
                bytes: 0,
                spoke_at: Instant::now(),
                closes_at: None,
            };
            Box::pin(stream::try_unfold(watched, TimedBody::next)) as BoxedStream
        }))
    }
}

/// The head of a successful response, with the body still to be read.
async fn accepted(request: reqwest::RequestBuilder) -> Result<Response<reqwest::Response>> {
    let mut response = request.send().await.map_err(Error::instance)?;
    let (status, headers) = (response.status(), response.headers().clone());
    if !status.is_success() {
        let mut body = Vec::new();
        // The status says enough where the body breaks off.
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend(chunk);
        }
        let body = String::from_utf8_lossy(&body).into_owned();
        return Err(Error::non_success_with_details(status, headers, body));
    }
    let mut head = Response::new(response);
    *head.status_mut() = status;
    *head.headers_mut() = headers;
    Ok(head)
}

/// A body that is read whole.
pub async fn document(mut response: reqwest::Response) -> Result<Bytes> {
    let body = net::read_up_to(&mut response, MAX_DOCUMENT_BYTES + 1).await;
    match body.map_err(Error::instance)? {
        body if body.len() > MAX_DOCUMENT_BYTES => Err(AbortReason::TooLarge.into()),
        body => Ok(body.into()),
    }
}

struct TimedBody {
    body: reqwest::Response,
    silence: Duration,
    /// Some servers send their headers before they have read the prompt.
    first_byte: Duration,
    heard: Arc<Notify>,
    events: Option<SseFramer>,
    nesting: Nesting,
    /// Held until it ends, because the framers search an unfinished line again at every chunk.
    line: Vec<u8>,
    bytes: usize,
    /// When it last sent more than a keep-alive.
    spoke_at: Instant,
    /// Set once the answer is whole.
    closes_at: Option<Instant>,
}

impl TimedBody {
    async fn next(mut self) -> Result<Option<(Bytes, Self)>> {
        let lines = match self.chunk().await? {
            Some(chunk) => self.whole_lines(&chunk)?,
            None if self.line.is_empty() => return Ok(None),
            None => std::mem::take(&mut self.line),
        };
        let Some(events) = &mut self.events else {
            for line in lines.split(|byte| *byte == b'\n') {
                if !line.trim_ascii().is_empty() {
                    // Events can come under another content type.
                    self.see(line.strip_prefix(b"data:").unwrap_or(line))?;
                }
            }
            return Ok(Some((lines.into(), self)));
        };
        let whole = Vec::from_iter(events.push(&lines));
        if events.pending() > MAX_EVENT_BYTES {
            return Err(AbortReason::TooLarge.into());
        }
        let mut kept = String::new();
        // The library reads only an event's data, and takes a comment there for a broken chunk.
        for event in whole {
            if event.event == "ping" || event.data.trim_start().starts_with(':') {
                continue;
            }
            self.see(event.data.as_bytes())?;
            kept.extend(["data: ", &event.data.replace('\n', "\ndata: "), "\n\n"]);
        }
        Ok(Some((kept.into(), self)))
    }

    /// What is not JSON is left for the library to refuse.
    fn see(&mut self, data: &[u8]) -> Result<()> {
        let chunk: Value = serde_json::from_slice(data).unwrap_or_default();
        self.spoke_at = Instant::now();
        if self.closes_at.is_none() && finishes(&chunk) {
            self.closes_at = Some(Instant::now() + WAIT_FOR_USAGE);
        }
        match self.nesting.too_deep(&chunk) {
            true => Err(AbortReason::TooLarge.into()),
            false => Ok(()),
        }
    }

    async fn chunk(&mut self) -> Result<Option<Bytes>> {
        let kept_alive = self.silence * KEPT_ALIVE;
        if self.closes_at.is_none() && self.spoke_at.elapsed() > kept_alive {
            return Err(AbortReason::Silence(kept_alive).into());
        }
        let silence = match self.bytes {
            0 => self.first_byte,
            _ => self.silence,
        };
        let deadline = self.closes_at.unwrap_or(Instant::now() + silence);
        match timeout_at(deadline, self.body.chunk()).await {
            Ok(Ok(chunk)) => {
                self.heard.notify_one();
                Ok(chunk)
            }
            _ if self.closes_at.is_some() => Ok(None),
            Ok(Err(error)) => Err(Error::instance(error)),
            Err(_) => Err(AbortReason::Silence(silence).into()),
        }
    }

    fn whole_lines(&mut self, chunk: &[u8]) -> Result<Vec<u8>> {
        self.bytes += chunk.len();
        let ends = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let grown = self.line.len() + chunk.iter().position(ends).unwrap_or(chunk.len());
        if self.bytes > MAX_STREAM_BYTES || grown > MAX_EVENT_BYTES {
            return Err(AbortReason::TooLarge.into());
        }
        let (whole, rest) = chunk.split_at(chunk.iter().rposition(ends).map_or(0, |at| at + 1));
        let mut lines = Vec::new();
        if !whole.is_empty() {
            lines = std::mem::take(&mut self.line);
            lines.extend_from_slice(whole);
        }
        self.line.extend_from_slice(rest);
        Ok(lines)
    }
}

fn finishes(chunk: &Value) -> bool {
    let reason = |at| chunk.pointer(at).and_then(Value::as_str);
    let reason = reason("/choices/0/finish_reason").or(reason("/candidates/0/finishReason"));
    reason.is_some_and(|reason| !reason.is_empty())
}
