//! Something outside a project that its checks can depend on: a server that counts its requests.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use axum::Router;
use tokio::{net::TcpListener, task::JoinHandle};

pub struct Counter {
    /// It answers `1` to the first request.
    pub url: String,
    server: JoinHandle<()>,
}

impl Counter {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port");
        let url = format!("http://{}", listener.local_addr().expect("it is bound"));
        let count = Arc::new(AtomicU32::new(1));
        let next = move || std::future::ready(count.fetch_add(1, Ordering::SeqCst).to_string());
        let serving = axum::serve(listener, Router::new().fallback(next));
        let server = tokio::spawn(async { serving.await.expect("it serves") });
        Self { url, server }
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        self.server.abort();
    }
}
