//! A server that speaks each provider's wire format, and whose answers come from a script.

mod answer;
mod call;
mod caller;
mod catalog;
mod exchange;
mod format;
mod gate;
mod refusal;
mod routes;
mod service;
mod switchboard;

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use axum::{Router, extract::DefaultBodyLimit, middleware, response::Response, serve::ListenerExt};
use serde_json::json;
use tokio::{net::TcpListener, runtime};

pub use answer::Answer;
use answer::Reply;
pub use call::Call;
pub use caller::Caller;
use catalog::Model;
pub use exchange::Exchange;
use exchange::Exchanges;
pub use format::Format;
pub use gate::Gate;
use refusal::Refusal;
pub use service::Service;
pub use switchboard::Switchboard;

/// Stops when it is dropped.
pub struct ModelServer {
    port: u16,
    shared: Arc<Shared>,
    stop: Gate,
    exchanges: Option<Exchanges>,
}

struct Shared {
    script: Box<dyn Fn(&Call) -> Answer + Send + Sync>,
    count: AtomicUsize,
    calls: Option<Mutex<Vec<Call>>>,
    /// The one whose rules it keeps, if it is strict.
    service: Option<Service>,
}

impl ModelServer {
    /// It speaks every format, takes any key and model, and refuses only unanswered tool calls.
    pub async fn start(script: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        let (server, listener, router) = Self::new(script, Some(Mutex::default()), None);
        tokio::spawn(serve(listener, router, server.stop.clone()));
        server
    }

    /// It has one service's paths and models, refuses what that refuses, and signs its reasoning.
    pub async fn strict(
        service: Service,
        key: &str,
        script: impl Fn(&Call) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let (calls, exchanges) = (Some(Mutex::default()), Exchanges::default());
        let (mut server, listener, router) = Self::new(script, calls, Some((service, key)));
        server.exchanges = Some(exchanges.clone());
        let router = router.layer(middleware::from_fn_with_state(exchanges, exchange::record));
        tokio::spawn(serve(listener, router, server.stop.clone()));
        server
    }

    /// For measuring: it has a thread of its own, and keeps no [`Self::calls`].
    pub fn apart(script: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        let (server, listener, router) = Self::new(script, None, None);
        serve_apart(listener, router, server.stop.clone());
        server
    }

    fn new(
        script: impl Fn(&Call) -> Answer + Send + Sync + 'static,
        calls: Option<Mutex<Vec<Call>>>,
        strict: Option<(Service, &str)>,
    ) -> (Self, std::net::TcpListener, Router) {
        let shared = Arc::new(Shared {
            script: Box::new(script),
            count: AtomicUsize::default(),
            calls,
            service: strict.map(|(service, _)| service),
        });
        let routes = strict.map_or_else(routes::lenient, |(service, key)| service.routes(key));
        let router = routes.with_state(shared.clone());
        let ((listener, port), stop) = (listen(), Gate::default());
        let server = Self {
            port,
            shared,
            stop,
            exchanges: None,
        };
        (server, listener, router)
    }

    /// The base address of OpenAI's two formats.
    pub fn url(&self) -> String {
        format!("{}/v1", self.origin())
    }

    /// The base address of the other formats.
    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// In order of arrival.
    pub fn calls(&self) -> Vec<Call> {
        let calls = self.shared.calls.as_ref().expect("it keeps its calls");
        calls.lock().expect("not poisoned").clone()
    }

    /// Every request to a strict server, refused or not, in the order of their replies.
    pub fn exchanges(&self) -> Vec<Exchange> {
        let exchanges = self.exchanges.as_ref().expect("it is strict");
        exchanges.lock().expect("not poisoned").clone()
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        self.stop.open();
    }
}

fn listen() -> (std::net::TcpListener, u16) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a free port");
    listener.set_nonblocking(true).expect("a socket");
    let port = listener.local_addr().expect("it is bound").port();
    (listener, port)
}

async fn serve(listener: std::net::TcpListener, router: Router, stop: Gate) {
    let listener = TcpListener::from_std(listener).expect("a socket");
    // Or the second piece of each answer would wait for the first to be acknowledged.
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    let server = axum::serve(listener, router.layer(DefaultBodyLimit::disable()));
    let served = server.with_graceful_shutdown(stop.pass()).await;
    served.expect("it serves until it is stopped");
}

/// On a thread that outlives the caller's runtime, and ends with all its answers at `stop`.
fn serve_apart(listener: std::net::TcpListener, router: Router, stop: Gate) {
    thread::spawn(move || {
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        runtime.expect("a runtime").block_on(async {
            tokio::spawn(serve(listener, router, stop.clone()));
            stop.pass().await;
        });
    });
}

impl Shared {
    async fn answer(&self, call: Call) -> Response {
        let number = self.count.fetch_add(1, Ordering::Relaxed) + 1;
        if let Some(answer) = call.caller.side_answer(&call) {
            return answer.send(call, number).await;
        }
        if let Some(calls) = self.calls.as_ref().filter(|_| !call.is_ping()) {
            calls.lock().expect("not poisoned").push(call.clone());
        }
        let checked = (call.format.wire().check_tool_results(&call.body))
            .and_then(|()| self.service.map_or(Ok(None), |it| it.check(&call)));
        let signature = match checked {
            Ok(signature) => signature,
            Err(refusal) => return refusal.send(call.format),
        };
        let answer = match call.is_ping() {
            true => Answer::tool("ping", json!({"word": "ok"})),
            false => (self.script)(&call),
        };
        answer
            .translated(&call)
            .signed(signature)
            .send(call, number)
            .await
    }
}
