//! The HTTP client under the client library. It watches the bytes, which the library does not:
//! for silence, for a stream without end, and for what only keeps the connection alive.

use std::{fmt, io, time::Duration};

use bytes::Bytes;
use futures::{StreamExt, stream};
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use rig_core::http_client::{
    BoxedStream, Error, HttpClientExt, LazyBody, MultipartForm, Request, Response, Result,
    StreamingResponse, framing::SseFramer,
};
use rig_reqwest::ReqwestClient;
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};

/// Usage follows the finish reason, but some servers then leave the socket open and say no more.
const WAIT_FOR_USAGE: Duration = Duration::from_secs(2);
/// Each token comes wrapped in some 300 bytes, so this is about twice the longest real answer.
const MAX_STREAM_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub struct Transport {
    client: ReqwestClient,
    silence: Duration,
    google_key: Option<HeaderValue>,
}

#[derive(Debug)]
pub struct Silence(pub Duration);

impl fmt::Display for Silence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "nothing arrived for {:?}", self.0)
    }
}

impl std::error::Error for Silence {}

impl Transport {
    pub fn new(client: reqwest::Client, silence: Duration) -> Self {
        Self {
            client: client.into(),
            silence,
            google_key: None,
        }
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

    fn sign<T>(&self, mut request: Request<T>) -> Request<T> {
        if let Some(key) = &self.google_key {
            request.headers_mut().insert("x-goog-api-key", key.clone());
            let uri = request.uri().to_string();
            if let Some(Ok(uri)) = uri.strip_suffix("&key=").map(str::parse) {
                *request.uri_mut() = uri;
            }
        }
        request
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
        self.client.send(self.sign(request))
    }

    fn send_multipart<U>(
        &self,
        request: Request<MultipartForm>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static
    where
        U: From<Bytes> + Send + 'static,
    {
        self.client.send_multipart(self.sign(request))
    }

    async fn send_streaming<T>(&self, request: Request<T>) -> Result<StreamingResponse>
    where
        T: Into<Bytes> + Send,
    {
        let silence = self.silence;
        let response = timeout(silence, self.client.send_streaming(self.sign(request))).await;
        let response = response.map_err(|_| Error::instance(Silence(silence)))??;
        let kind = response.headers().get(CONTENT_TYPE);
        let page = kind.filter(|kind| kind.as_bytes().starts_with(b"text/html"));
        if let Some(kind) = page.filter(|_| response.status().is_success()) {
            return Err(Error::InvalidContentType(kind.clone()));
        }
        let events = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        Ok(response.map(|body| {
            let watched = Watched {
                body,
                silence,
                events: events.then(SseFramer::new),
                bytes: 0,
                closes_at: None,
            };
            Box::pin(stream::try_unfold(watched, Watched::next)) as BoxedStream
        }))
    }
}

struct Watched {
    body: BoxedStream,
    silence: Duration,
    events: Option<SseFramer>,
    bytes: usize,
    /// Set once the answer is whole.
    closes_at: Option<Instant>,
}

impl Watched {
    async fn next(mut self) -> Result<Option<(Bytes, Self)>> {
        let deadline = self.closes_at.unwrap_or(Instant::now() + self.silence);
        let chunk = match timeout_at(deadline, self.body.next()).await {
            Ok(Some(Ok(chunk))) => chunk,
            Ok(None) => return Ok(None),
            _ if self.closes_at.is_some() => return Ok(None),
            Ok(Some(Err(error))) => return Err(error),
            Err(_) => return Err(Error::instance(Silence(self.silence))),
        };
        self.bytes += chunk.len();
        if self.bytes > MAX_STREAM_BYTES {
            return Err(Error::instance(io::Error::other("the answer has no end")));
        }
        let Some(events) = &mut self.events else {
            return Ok(Some((chunk, self)));
        };
        let mut kept = String::new();
        // The library reads only an event's data, and takes a comment there for a broken chunk.
        for event in events.push(&chunk) {
            if event.data.trim_start().starts_with(':') {
                continue;
            }
            if self.closes_at.is_none() && finishes(&event.data) {
                self.closes_at = Some(Instant::now() + WAIT_FOR_USAGE);
            }
            kept.extend(["data: ", &event.data.replace('\n', "\ndata: "), "\n\n"]);
        }
        Ok(Some((kept.into(), self)))
    }
}

fn finishes(data: &str) -> bool {
    let chunk: Value = serde_json::from_str(data).unwrap_or_default();
    let reason = |at| chunk.pointer(at).and_then(Value::as_str);
    let reason = reason("/choices/0/finish_reason").or(reason("/candidates/0/finishReason"));
    reason.is_some_and(|reason| !reason.is_empty())
}
