//! A real process whose input and output lead to the test, which plays the program.

use convene_protocol::AcpAgent;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

use super::{command, soon};

pub struct Puppet(TcpListener);

/// One of its processes, with the session `S`. It exits when this is dropped.
pub struct Peer {
    stream: BufReader<TcpStream>,
    /// Of the latest request.
    id: Value,
}

impl Puppet {
    pub async fn new() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").await.expect("a port"))
    }

    /// Outside the sandbox, where one process serves many folders.
    pub fn agent(&self) -> AcpAgent {
        let port = self.0.local_addr().expect("it is bound").port();
        let relay = "cat <&0 >&3 & cat <&3; echo Out of cheese >&2; exit 7";
        let script = format!("exec 3<>/dev/tcp/127.0.0.1/{port}; {relay}");
        AcpAgent {
            unconfined: true,
            ..command(&["bash", "-c", &script, &format!("http://127.0.0.1:{port}")])
        }
    }

    pub async fn started(&self) -> Peer {
        let (stream, _) = soon("a process", self.0.accept()).await.expect("a call");
        let mut peer = Peer {
            stream: BufReader::new(stream),
            id: Value::Null,
        };
        peer.expect("initialize").await;
        peer
    }

    pub async fn greeted(&self, capabilities: Value) -> Peer {
        let mut peer = self.started().await;
        let greeting = json!({
            "protocolVersion": 1, "agentCapabilities": capabilities,
            "agentInfo": { "name": "puppet", "version": "1.2" },
            "authMethods": [{ "id": "web", "name": "Web", "description": "Run puppet login" }],
        });
        peer.reply(greeting).await;
        peer
    }

    /// A program that can resume, with a new session whose first prompt has come.
    pub async fn prompted(&self) -> Peer {
        let mut peer = self.greeted(resumes()).await;
        peer.begin().await;
        peer.prompt().await;
        peer
    }

    pub async fn resumed(&self) -> Peer {
        let mut peer = self.greeted(resumes()).await;
        assert_eq!(peer.expect("session/resume").await["sessionId"], "S");
        peer.reply(json!({})).await;
        peer
    }
}

pub fn resumes() -> Value {
    json!({ "mcpCapabilities": { "http": true }, "sessionCapabilities": { "resume": {} } })
}

impl Peer {
    /// `None` once its process has gone.
    pub async fn read(&mut self) -> Option<Value> {
        loop {
            let mut line = String::new();
            let read = soon("a message", self.stream.read_line(&mut line)).await;
            read.ok().filter(|count| *count > 0)?;
            let message: Value = serde_json::from_str(&line).expect("JSON");
            if message["method"] != "$/cancel_request" {
                return Some(message);
            }
        }
    }

    /// The parameters of the next message.
    pub async fn expect(&mut self, method: &str) -> Value {
        let mut message = self.read().await.expect("the process lives");
        assert_eq!(message["method"], method, "{message}");
        if !message["id"].is_null() {
            self.id = message["id"].take();
        }
        message["params"].take()
    }

    pub async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let line = format!("{message}\n");
        let sent = self.stream.write_all(line.as_bytes()).await;
        sent.expect("the process lives");
    }

    pub async fn reply(&mut self, result: Value) {
        self.send(json!({ "id": self.id, "result": result })).await;
    }

    pub async fn fail(&mut self, code: i32, message: &str) {
        let error = json!({ "code": code, "message": message });
        self.send(json!({ "id": self.id, "error": error })).await;
    }

    pub async fn begin(&mut self) -> Value {
        let asked = self.expect("session/new").await;
        self.reply(json!({ "sessionId": "S" })).await;
        asked
    }

    /// Its blocks of text.
    pub async fn prompt(&mut self) -> Vec<String> {
        let asked = self.expect("session/prompt").await;
        let blocks = asked["prompt"].as_array().expect("blocks").iter();
        let text = |block: &Value| block["text"].as_str().expect("text").to_owned();
        blocks.map(text).collect()
    }

    pub async fn update(&mut self, update: Value) {
        let params = json!({ "sessionId": "S", "update": update });
        self.send(json!({ "method": "session/update", "params": params }))
            .await;
    }

    pub async fn say(&mut self, text: &str) {
        let content = json!({ "type": "text", "text": text });
        self.update(json!({ "sessionUpdate": "agent_message_chunk", "content": content }))
            .await;
    }

    pub async fn answer(&mut self, text: &str) {
        self.say(text).await;
        self.reply(json!({ "stopReason": "end_turn" })).await;
    }

    pub async fn ask(&mut self, call: Value) {
        let kinds = ["allow_always", "reject_always", "reject_once", "allow_once"];
        let options = kinds.map(|kind| json!({ "optionId": kind, "name": "?", "kind": kind }));
        let params = json!({ "sessionId": "S", "toolCall": call, "options": options });
        let method = "session/request_permission";
        self.send(json!({ "id": 0, "method": method, "params": params }))
            .await;
    }

    /// The kind of the option that was chosen.
    pub async fn chosen(&mut self, call: Value) -> Value {
        self.ask(call).await;
        self.read().await.expect("an answer")["result"]["outcome"]["optionId"].take()
    }
}

pub fn running(id: &str, command: &str) -> Value {
    json!({ "toolCallId": id, "title": "Run", "kind": "execute", "rawInput": { "command": command } })
}
