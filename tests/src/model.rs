//! An OpenAI-compatible server whose answers come from a script.

mod answer;
mod call;
mod caller;
mod gate;
mod switchboard;

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::HeaderMap,
    response::Response,
    routing::{get, post},
};
use serde_json::{Value, json};
use tokio::net::TcpListener;

pub use answer::Answer;
pub use call::Call;
pub use caller::Caller;
pub use gate::Gate;
pub use switchboard::Switchboard;

/// Stops when it is dropped.
pub struct ModelServer {
    port: u16,
    shared: Arc<Shared>,
    stop: Gate,
}

struct Shared {
    script: Box<dyn Fn(&Call) -> Answer + Send + Sync>,
    calls: Mutex<Vec<Call>>,
}

impl ModelServer {
    pub async fn start(script: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        let shared = Arc::new(Shared {
            script: Box::new(script),
            calls: Mutex::default(),
        });
        let models = json!({"object": "list", "data": [{"id": "scripted", "object": "model"}]});
        let router = Router::new()
            .route("/v1/models", get(async move || Json(models)))
            .route("/v1/chat/completions", post(complete))
            .layer(DefaultBodyLimit::disable())
            .with_state(shared.clone());
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let port = listener.local_addr().expect("it is bound").port();
        let stop = Gate::default();
        let server = axum::serve(listener, router).with_graceful_shutdown(stop.clone().pass());
        tokio::spawn(server.into_future());
        Self { port, shared, stop }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/v1", self.port)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// In order of arrival.
    pub fn calls(&self) -> Vec<Call> {
        self.shared.calls.lock().expect("not poisoned").clone()
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        self.stop.open();
    }
}

async fn complete(
    State(shared): State<Arc<Shared>>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let call = Call::read(&headers, body);
    let number = {
        let mut calls = shared.calls.lock().expect("not poisoned");
        calls.push(call.clone());
        calls.len()
    };
    let answer = match call.check_tool_results() {
        Ok(()) => (shared.script)(&call),
        Err(fault) => Answer::status(400, &fault),
    };
    answer.translated(&call).send(number).await
}
