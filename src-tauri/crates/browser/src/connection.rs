//! The DevTools pipe: JSON messages that each end in a zero byte.

use std::{mem::take, time::Duration};

use convene_process::{Running, Started};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{ChildStdin, ChildStdout},
    time::timeout,
};

use crate::{BrowserError, Result, events::Events, text};

const ANSWER_LIMIT: Duration = Duration::from_mins(1);
const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// Events are read only while a call waits. The browser keeps them until then.
pub struct Connection {
    running: Running,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// The part of a message that has been read, so that a wait can be given up.
    partial: Vec<u8>,
    last_id: u64,
    /// The DevTools session of the page. Until it is set, calls go to the browser itself.
    pub session: Value,
    pub events: Events,
}

impl Connection {
    pub fn new((running, input, output): Started) -> Self {
        Self {
            running,
            input,
            output: BufReader::new(output),
            partial: Vec::new(),
            last_id: 0,
            session: Value::Null,
            events: Events::default(),
        }
    }

    pub fn is_alive(&self) -> bool {
        !self.running.has_exited()
    }

    pub async fn call(&mut self, method: &str, parameters: Value) -> Result<Value> {
        let answering = async {
            let id = self.send(method, parameters).await?;
            loop {
                let message = self.receive().await?;
                if message["id"] == id {
                    return Ok(message);
                }
            }
        };
        let mut answer = timeout(ANSWER_LIMIT, answering).await.map_err(|_| {
            BrowserError::Broken(
                "The page gave no answer for a minute, so the browser was closed.".into(),
            )
        })??;
        match answer["error"]["message"].as_str() {
            Some(error) => Err(BrowserError::Refused(format!("The browser says: {error}."))),
            None => Ok(answer["result"].take()),
        }
    }

    /// Takes in one message, and says whether one came in time.
    pub async fn listen(&mut self, limit: Duration) -> Result<bool> {
        let received = timeout(limit, self.receive()).await;
        received.map_or(Ok(false), |it| it.map(|_| true))
    }

    async fn send(&mut self, method: &str, parameters: Value) -> Result<u64> {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method, "params": parameters});
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        match self
            .input
            .write_all(format!("{message}\0").as_bytes())
            .await
        {
            Ok(()) => Ok(self.last_id),
            Err(_) => Err(self.ended().await),
        }
    }

    async fn receive(&mut self) -> Result<Value> {
        let room = (MAX_MESSAGE_BYTES - self.partial.len()) as u64;
        let read = (&mut self.output)
            .take(room)
            .read_until(0, &mut self.partial)
            .await;
        if self.partial.len() == MAX_MESSAGE_BYTES {
            return Err(BrowserError::Broken(
                "The page is too large, so the browser was closed.".into(),
            ));
        } else if read.is_err() || self.partial.pop_if(|last| *last == 0).is_none() {
            return Err(self.ended().await);
        }
        // A page's text can hold half of a surrogate pair, which is no JSON to us.
        let message = without_half_pairs(&String::from_utf8_lossy(&take(&mut self.partial)));
        let message: Value = serde_json::from_str(&message).map_err(|error| {
            BrowserError::Broken(format!("The browser's answer cannot be read: {error}."))
        })?;
        let method = text(&message["method"]);
        self.events.note(method, &message["params"]);
        match method {
            "Page.javascriptDialogOpening" => {
                self.send("Page.handleJavaScriptDialog", json!({"accept": true}))
                    .await?;
            }
            "Inspector.targetCrashed" => {
                return Err(BrowserError::Broken("The page has crashed.".into()));
            }
            _ => {}
        }
        Ok(message)
    }

    async fn ended(&self) -> BrowserError {
        let exit = timeout(Duration::from_secs(2), self.running.exited()).await;
        let how = exit.map(|it| format!(" ({it:?})")).unwrap_or_default();
        BrowserError::Broken(format!(
            "The browser has ended{how}.\n{}",
            self.running.error_output()
        ))
    }
}

fn without_half_pairs(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::new(), json);
    while let Some(at) = rest.find('\\') {
        mended += &rest[..at];
        rest = &rest[at..];
        let length = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                mended.push(char::REPLACEMENT_CHARACTER);
                rest = &rest[6..];
                continue;
            }
            _ => rest.ceil_char_boundary(2),
        };
        mended += &rest[..length];
        rest = &rest[length..];
    }
    mended + rest
}
