//! Who calls the model. A script is written in Convene's tool names, whoever runs it.

use axum::http::{HeaderMap, header::USER_AGENT};
use serde_json::{Value, json};

use super::{Answer, Call};

const TEAM_TOOLS: [&str; 5] = [
    "ask_user",
    "ask_agent",
    "message_send",
    "board_read",
    "board_write",
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Caller {
    #[default]
    Convene,
    ClaudeCode,
    Codex,
    Gemini,
    OpenCode,
    OpenClaw,
}

impl Caller {
    pub(super) fn of(headers: &HeaderMap, body: &Value) -> Self {
        let agent = headers.get(USER_AGENT).and_then(|it| it.to_str().ok());
        let system = body["messages"][0]["content"].to_string();
        let is = |name| agent.is_some_and(|agent| agent.contains(name));
        if is("opencode") {
            Self::OpenCode
        } else if is("claude-cli") {
            Self::ClaudeCode
        } else if is("GeminiCLI") {
            Self::Gemini
        } else if headers.contains_key("originator") {
            // Its user agent is named after the client of its adapter.
            Self::Codex
        } else if system.contains("running inside OpenClaw") {
            Self::OpenClaw
        } else {
            Self::Convene
        }
    }

    /// For a request that a program makes beside its turn, which no script sees: a session's title, or
    /// the choice of a model. It repeats the brief.
    pub(super) fn side_answer(self, call: &Call) -> Option<Answer> {
        let title = json!({ "title": "A session" });
        let answer = match self {
            Self::ClaudeCode if call.body["output_config"]["format"].is_object() => title,
            Self::Codex if call.body["text"]["format"].is_object() => title,
            Self::Gemini if call.path.contains(":generateContent") => {
                json!({ "complexity_reasoning": "It is work.", "complexity_score": 90 })
            }
            _ => return None,
        };
        Some(Answer::text(answer.to_string()))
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
        let is_team_tool = TEAM_TOOLS.contains(&name.as_str());
        let (name, arguments) = match (self, name.as_str()) {
            (Self::Codex, _) => ("exec", codex_script(&name, &given).into()),
            (Self::ClaudeCode, _) if is_team_tool => {
                return (format!("mcp__convene__{name}"), given);
            }
            (Self::ClaudeCode, "read_file") => ("Read", json!({ "file_path": path })),
            (Self::ClaudeCode, "write_file") => {
                ("Write", json!({ "file_path": path, "content": content }))
            }
            (Self::ClaudeCode, "run_command") => ("Bash", json!({ "command": command })),
            (Self::Gemini, "ask_user") => ("mcp_convene_ask_user_questions", given),
            (Self::Gemini, _) if is_team_tool => return (format!("mcp_convene_{name}"), given),
            (Self::Gemini, "read_file") => ("read_file", json!({ "file_path": path })),
            (Self::Gemini, "write_file") => (
                "write_file",
                json!({ "file_path": path, "content": content }),
            ),
            (Self::Gemini, "run_command") => ("run_shell_command", json!({ "command": command })),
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

/// Codex's default model calls every tool from JavaScript.
fn codex_script(name: &str, given: &Value) -> String {
    let text = |name: &str| given[name].as_str().unwrap_or_default();
    let (tool, input) = match name {
        "read_file" => (
            "exec_command".to_owned(),
            json!({ "cmd": format!("cat {}", text("path")), "yield_time_ms": 30_000 }),
        ),
        "write_file" => {
            let lines = String::from_iter(text("content").lines().map(|it| format!("+{it}\n")));
            let patch = format!(
                "*** Begin Patch\n*** Add File: {}\n{lines}*** End Patch",
                text("path")
            );
            ("apply_patch".to_owned(), patch.into())
        }
        // Any other command runs unasked, in a sandbox where it can only read.
        "run_command" => {
            let input = json!({
                "cmd": text("command"), "yield_time_ms": 30_000,
                "sandbox_permissions": "require_escalated", "justification": "It writes.",
            });
            ("exec_command".to_owned(), input)
        }
        _ => (format!("mcp__convene__{name}"), given.clone()),
    };
    // By itself it goes on without a script that takes 30 seconds, as any may under load.
    format!("// @exec: {{\"yield_time_ms\": 300000}}\ntext(await tools.{tool}({input}))")
}
