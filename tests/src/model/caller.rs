//! Who calls the model. A script is written in Convene's tool names, whoever runs it.

use axum::http::{HeaderMap, header::USER_AGENT};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Caller {
    #[default]
    Convene,
    OpenCode,
    OpenClaw,
}

impl Caller {
    pub(super) fn of(headers: &HeaderMap, body: &Value) -> Self {
        let agent = headers.get(USER_AGENT).and_then(|it| it.to_str().ok());
        let system = body["messages"][0]["content"].to_string();
        if agent.is_some_and(|agent| agent.contains("opencode")) {
            Self::OpenCode
        } else if system.contains("running inside OpenClaw") {
            Self::OpenClaw
        } else {
            Self::Convene
        }
    }

    /// The brief in a user message. The programs put a time, a role or earlier turns before it.
    pub(super) fn brief(self, message: &str) -> Option<&str> {
        let mut briefs = message
            .rmatch_indices("[turn: ")
            .filter(|(at, _)| *at == 0 || self != Self::Convene)
            .map(|(at, opening)| (&message[at..], &message[at + opening.len()..]));
        let found = briefs.find(|(_, kind)| kind.starts_with(char::is_lowercase));
        found.map(|(brief, _)| brief)
    }

    /// The same tool call as this caller knows it, whether or not it has offered the tool.
    pub(super) fn translate(self, offered: &[String], call: (String, Value)) -> (String, Value) {
        let (name, given) = call;
        let (path, content, command) = (&given["path"], &given["content"], &given["command"]);
        let (name, arguments) = match (self, name.as_str()) {
            (Self::OpenCode, "read_file") => ("read", json!({ "filePath": path })),
            (Self::OpenCode, "write_file") => {
                ("write", json!({ "filePath": path, "content": content }))
            }
            (Self::OpenCode, "run_command") => {
                let arguments = json!({ "command": command, "description": "A command" });
                ("bash", arguments)
            }
            // It puts the name of an MCP server before those of its tools.
            (Self::OpenCode, name) if !offered.iter().any(|tool| tool == name) => {
                let suffix = format!("_{name}");
                let prefixed = offered.iter().find(|tool| tool.ends_with(&suffix));
                (prefixed.map_or(name, String::as_str), given)
            }
            (Self::OpenClaw, "read_file") => ("read", given),
            (Self::OpenClaw, "write_file") => ("write", given),
            // By itself it goes on without a command that takes ten seconds, as any may under load.
            (Self::OpenClaw, "run_command") => {
                ("exec", json!({ "command": command, "yieldMs": 120_000 }))
            }
            (_, name) => (name, given),
        };
        (name.to_owned(), arguments)
    }
}
