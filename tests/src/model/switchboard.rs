//! One address for a gateway that outlives the tests, and their models behind it in turn.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, Uri},
    response::Response,
    routing::post,
};
use serde_json::Value;

use super::{Call, Format, Gate, ModelServer, Refusal, Shared, listen, serve_apart};

/// Stops when it is dropped.
pub struct Switchboard {
    url: String,
    lines: Arc<Mutex<Lines>>,
    stop: Gate,
}

/// A session stays with the model that it first reached, so that a turn which one test has left
/// running never calls the next test's.
#[derive(Default)]
struct Lines {
    current: Weak<Shared>,
    sessions: HashMap<String, Weak<Shared>>,
}

impl Switchboard {
    /// It has a thread of its own, because a test's runtime ends with the test.
    pub fn start() -> Self {
        let (listener, port) = listen();
        let url = format!("http://127.0.0.1:{port}/v1");
        let (lines, stop) = (Arc::<Mutex<Lines>>::default(), Gate::default());
        let router = Router::new()
            .route("/v1/chat/completions", post(put_through))
            .with_state(lines.clone());
        serve_apart(listener, router, stop.clone());
        Self { url, lines, stop }
    }

    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// New sessions reach this model from now on.
    pub fn connect(&self, model: &ModelServer) {
        self.lines.lock().expect("not poisoned").current = Arc::downgrade(&model.shared);
    }
}

impl Drop for Switchboard {
    fn drop(&mut self) {
        self.stop.open();
    }
}

async fn put_through(
    State(lines): State<Arc<Mutex<Lines>>>,
    uri: Uri,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let model = {
        let Lines { current, sessions } = &mut *lines.lock().expect("not poisoned");
        match session(&body) {
            Some(key) => sessions.entry(key).or_insert(current.clone()).upgrade(),
            None => current.upgrade(),
        }
    };
    match model {
        Some(model) => {
            model
                .answer(Call::read(Format::Chat, &uri, headers, body))
                .await
        }
        None => Refusal::invalid("its test has ended").send(Format::Chat),
    }
}

/// OpenClaw tells its model the session's key.
fn session(body: &Value) -> Option<String> {
    let messages = body["messages"].to_string();
    let (_, rest) = messages.split_once("| session=")?;
    rest.split(' ').next().map(str::to_owned)
}
