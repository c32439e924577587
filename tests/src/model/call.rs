//! One request, read into what a script decides by.

use axum::http::{HeaderMap, header::AUTHORIZATION};
use serde_json::Value;

use super::Caller;

#[derive(Clone, Debug, Default)]
pub struct Call {
    pub caller: Caller,
    pub model: String,
    /// From the first line of the latest brief, `[turn: KIND TASK]`.
    pub kind: String,
    pub task: Option<String>,
    pub brief: String,
    pub system: String,
    /// Assistant messages since that brief.
    pub step: usize,
    /// Since that brief.
    pub tool_results: Vec<String>,
    /// Other user messages since that brief.
    pub messages: Vec<String>,
    /// The tools that the model may call: none under `tool_choice: "none"`.
    pub tools: Vec<String>,
    /// The bearer token.
    pub key: Option<String>,
    pub body: Value,
}

impl Call {
    pub(super) fn read(headers: &HeaderMap, body: Value) -> Self {
        let authorization = headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok());
        let mut call = Self {
            caller: Caller::of(headers, &body),
            model: string(&body["model"]),
            key: authorization.and_then(|it| Some(it.strip_prefix("Bearer ")?.to_owned())),
            ..Self::default()
        };
        if body["tool_choice"] != "none" {
            let name = |tool: &Value| string(&tool["function"]["name"]);
            call.tools = items(&body["tools"]).iter().map(name).collect();
        }
        for message in items(&body["messages"]) {
            let texts = texts(&message["content"]);
            match message["role"].as_str() {
                Some("system") => call.system += &texts.concat(),
                Some("assistant") => call.step += 1,
                Some("tool") => call.tool_results.push(texts.concat()),
                _ => texts.into_iter().for_each(|text| call.hear(text)),
            }
        }
        Self { body, ..call }
    }

    fn hear(&mut self, text: String) {
        let brief = self.caller.brief(&text).unwrap_or_default();
        let heading = brief.strip_prefix("[turn: ");
        let Some((heading, _)) = heading.and_then(|rest| rest.split_once(']')) else {
            return self.messages.push(text);
        };
        let mut words = heading.splitn(2, ' ').map(str::to_owned);
        self.kind = words.next().unwrap_or_default();
        self.task = words.next();
        self.brief = brief.to_owned();
        self.step = 0;
        self.tool_results.clear();
        self.messages.clear();
    }

    /// As real providers do, wants each tool call answered, once, before anything else is said.
    pub(super) fn check_tool_results(&self) -> Result<(), String> {
        let mut open: Vec<&Value> = Vec::new();
        for message in items(&self.body["messages"]) {
            if message["role"] == "tool" {
                let id = &message["tool_call_id"];
                let at = open.iter().position(|call| *call == id);
                open.remove(at.ok_or(format!("tool result {id} answers no call"))?);
            } else if open.is_empty() {
                open.extend(items(&message["tool_calls"]).iter().map(|it| &it["id"]));
            } else {
                break;
            }
        }
        match open.first() {
            Some(id) => Err(format!("tool call {id} has no result")),
            None => Ok(()),
        }
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Content is one string, or a list of parts.
fn texts(content: &Value) -> Vec<String> {
    match content {
        Value::String(text) => vec![text.clone()],
        parts => items(parts).iter().map(|it| string(&it["text"])).collect(),
    }
}
