//! A record of what crossed the wire, taken apart from the code that reads and writes it.

use std::sync::{Arc, Mutex};

use axum::{
    body::{Body, to_bytes},
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use futures::TryStreamExt;

#[derive(Clone, Debug)]
pub struct Exchange {
    /// With the query.
    pub path: String,
    /// Anthropic's `anthropic-beta` header, on which the fields of a request depend.
    pub betas: Option<String>,
    pub request: String,
    pub status: u16,
    /// As much of it as was sent.
    pub reply: String,
}

pub(super) type Exchanges = Arc<Mutex<Vec<Exchange>>>;

pub(super) async fn record(State(all): State<Exchanges>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    // A caller that hangs up in mid-request is refused for its empty body.
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let betas = head.headers.get("anthropic-beta");
    let mut exchange = Exchange {
        path: head.uri.to_string(),
        betas: betas.and_then(|it| Some(it.to_str().ok()?.to_owned())),
        request: String::from_utf8_lossy(&body).into_owned(),
        status: 0,
        reply: String::new(),
    };
    let response = next.run(Request::from_parts(head, body.into())).await;
    exchange.status = response.status().as_u16();
    let at = {
        let mut all = all.lock().expect("not poisoned");
        all.push(exchange);
        all.len() - 1
    };
    response.map(|body| {
        Body::from_stream(body.into_data_stream().inspect_ok(move |bytes| {
            all.lock().expect("not poisoned")[at].reply += &String::from_utf8_lossy(bytes);
        }))
    })
}
