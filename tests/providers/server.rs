//! A server that sends exactly the bytes it is given, for what a well-behaved one never would.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use convene_agent::Turn;
use convene_protocol::ProviderKind;
use serde_json::{Value, json};
use tokio::{
    io::{self, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpSocket, TcpStream},
    task::{JoinHandle, JoinSet},
};

use crate::host;

pub const DONE: &str = "data: [DONE]\n\n";

pub struct Server {
    pub port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
    lookups: Arc<Mutex<Vec<Request>>>,
    task: JoinHandle<()>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    headers: Vec<(String, String)>,
    pub body: Value,
}

#[derive(Clone, Default)]
pub struct Response {
    bytes: Vec<u8>,
    bytewise: bool,
    left_open: bool,
    reset: bool,
    endless: Option<String>,
    drip: Option<Duration>,
}

impl Server {
    /// Gives the responses in order, and the last one from then on. It tells nothing of its models.
    pub async fn start(responses: impl Into<Vec<Response>>) -> Self {
        Self::telling(Vec::new(), responses).await
    }

    /// Questions about its models are answered by their path, and kept apart from other requests.
    pub async fn telling(
        told: Vec<(&'static str, Response)>,
        responses: impl Into<Vec<Response>>,
    ) -> Self {
        let tell = move |path: &str| {
            let known = told.iter().find(|it| it.0 == path).map(|it| it.1.clone());
            let asks = path == "/api/show" || path.contains("/models") && !path.contains(':');
            known.or(asks.then(|| Response::new(404, &[], "")))
        };
        Self::serve(responses.into(), tell).await
    }

    /// Whatever it is asked.
    pub async fn in_order(responses: impl Into<Vec<Response>>) -> Self {
        Self::serve(responses.into(), |_| None).await
    }

    async fn serve(
        responses: Vec<Response>,
        tell: impl Fn(&str) -> Option<Response> + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        Self::listen(listener, responses, tell)
    }

    /// Gives one response to whatever it is asked, on a port that the test has held.
    pub fn on(socket: TcpSocket, response: Response) -> Self {
        Self::listen(
            socket.listen(16).expect("it is bound"),
            vec![response],
            |_| None,
        )
    }

    /// Keeps its port, which refuses from now on. It has to have been started [`Self::on`] a
    /// [`held_port`].
    pub async fn stop(mut self) -> TcpSocket {
        self.task.abort();
        (&mut self.task).await.expect_err("it was aborted");
        held_port(self.port)
    }

    fn listen(
        listener: TcpListener,
        responses: Vec<Response>,
        tell: impl Fn(&str) -> Option<Response> + Send + 'static,
    ) -> Self {
        let port = listener.local_addr().expect("it is bound").port();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let lookups = Arc::new(Mutex::new(Vec::new()));
        let (seen, asked) = (requests.clone(), lookups.clone());
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                let (mut socket, _) = listener.accept().await.expect("a connection");
                let request = Request::read(&mut socket).await.expect("an HTTP request");
                let response = if let Some(response) = tell(&request.path) {
                    asked.lock().expect("not poisoned").push(request);
                    response
                } else {
                    let mut seen = seen.lock().expect("not poisoned");
                    seen.push(request);
                    responses[seen.len().min(responses.len()) - 1].clone()
                };
                connections.spawn(response.send(socket));
            }
        });
        Self {
            port,
            requests,
            lookups,
            task,
        }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// A turn on this model of this server.
    pub fn turn(&self, kind: ProviderKind, model: &str) -> Turn {
        let mut endpoint = host::endpoint(kind, &self.url());
        endpoint.model = model.into();
        Turn {
            models: vec![endpoint],
            ..host::turn("")
        }
    }

    pub fn paths(&self) -> Vec<String> {
        self.requests().into_iter().map(|it| it.path).collect()
    }

    pub fn lookups(&self) -> Vec<Request> {
        self.lookups.lock().expect("not poisoned").clone()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().expect("not poisoned").clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        let header = self.headers.iter().find(|header| header.0 == name);
        header.map(|header| header.1.as_str())
    }

    async fn read(socket: &mut TcpStream) -> io::Result<Self> {
        let mut lines = BufReader::new(socket).lines();
        let first = lines.next_line().await?.unwrap_or_default();
        let mut request = Self {
            path: first.split(' ').nth(1).unwrap_or_default().to_owned(),
            headers: Vec::new(),
            body: Value::Null,
        };
        while let Some((name, value)) = lines
            .next_line()
            .await?
            .unwrap_or_default()
            .split_once(": ")
        {
            request.headers.push((name.to_lowercase(), value.into()));
        }
        let length = request.header("content-length").unwrap_or("0");
        let mut body = vec![0; length.parse().expect("a number")];
        lines.into_inner().read_exact(&mut body).await?;
        request.body = serde_json::from_slice(&body).unwrap_or_default();
        Ok(request)
    }
}

impl Response {
    pub fn new(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Self {
        let headers: String = headers.iter().flat_map(|line| [line, "\r\n"]).collect();
        let head = format!("HTTP/1.1 {status} -\r\nConnection: close\r\n{headers}\r\n");
        Self {
            bytes: [head.as_bytes(), body.as_ref()].concat(),
            ..Self::default()
        }
    }

    pub fn json(status: u16, body: Value) -> Self {
        let kind = ["Content-Type: application/json"];
        Self::new(status, &kind, body.to_string())
    }

    pub fn refusal(status: u16, message: &str) -> Self {
        Self::json(status, json!({"error": {"message": message}}))
    }

    pub fn events(events: impl AsRef<[String]>) -> Self {
        let kind = ["Content-Type: text/event-stream"];
        Self::new(200, &kind, events.as_ref().concat())
    }

    /// A whole chat completion.
    pub fn says(words: &str) -> Self {
        Self::events([text(words), finish("stop"), DONE.into()])
    }

    /// Closes the connection without a word.
    pub fn hang_up() -> Self {
        Self::default()
    }

    pub fn bytewise(mut self) -> Self {
        self.bytewise = true;
        self
    }

    pub fn left_open(mut self) -> Self {
        self.left_open = true;
        self
    }

    pub fn then_reset(mut self) -> Self {
        self.reset = true;
        self
    }

    pub fn then_for_ever(mut self, more: String) -> Self {
        self.endless = Some(more);
        self
    }

    /// Pauses after each line.
    pub fn dripping(mut self, pause: Duration) -> Self {
        self.drip = Some(pause);
        self
    }

    async fn write(&self, socket: &mut TcpStream, bytes: &[u8]) -> io::Result<()> {
        for line in bytes.split_inclusive(|byte| self.drip.is_some() && *byte == b'\n') {
            for piece in line.chunks(if self.bytewise { 1 } else { 1 << 16 }) {
                socket.write_all(piece).await?;
                tokio::task::yield_now().await;
            }
            if let Some(pause) = self.drip {
                tokio::time::sleep(pause).await;
            }
        }
        Ok(())
    }

    async fn send(self, mut socket: TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        self.write(&mut socket, &self.bytes).await?;
        while let Some(more) = &self.endless {
            self.write(&mut socket, more.as_bytes()).await?;
        }
        if self.reset {
            socket.set_zero_linger()?;
        }
        if self.left_open {
            socket.read_u8().await?;
        }
        Ok(())
    }
}

/// Bound but not listening, so the port is ours and refuses. 0 picks a free one.
pub fn held_port(port: u16) -> TcpSocket {
    let socket = TcpSocket::new_v4().expect("a socket");
    socket.set_reuseaddr(true).expect("a known option");
    socket
        .bind(([127, 0, 0, 1], port).into())
        .expect("the port is free");
    socket
}

pub fn event(data: Value) -> String {
    format!("data: {data}\n\n")
}

pub fn delta(delta: Value) -> String {
    event(json!({"choices": [{"index": 0, "delta": delta}]}))
}

pub fn text(text: &str) -> String {
    delta(json!({"content": text}))
}

pub fn finish(reason: &str) -> String {
    event(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}))
}
