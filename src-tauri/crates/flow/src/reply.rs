//! Reading what agents answer: the words, and the object that ends them.

mod extract;
mod json;
mod objects;

use serde_json::{Value, json};

pub use extract::{Found, Reading, read};
pub use objects::{
    Next, NextStep, Notes, board_files, changed, findings, next, off_limits, proposal, recovery,
    report, tasks, unable,
};

/// The objects that a reply can end with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Marker {
    Next,
    Plan,
    Tasks,
    Report,
    Review,
    Recover,
    Position,
}

impl Marker {
    /// The object as a brief shows it.
    pub(crate) fn shape(self) -> &'static str {
        match self {
            Self::Next => {
                r#"{"step": "wait|discuss|converge|direct", "decisions": [], "openQuestions": [], "offLimits": []}"#
            }
            Self::Recover => {
                r#"{"action": "retry|reopen|amend|ask_user|give_up", "task": "", "brief": ""}"#
            }
            Self::Position => r#"{"changed": true|false}"#,
            Self::Plan => r#"{"steps": [], "risks": []}"#,
            Self::Tasks => {
                r#"{"tasks": [{"id": "T-1", "title": "", "agent": "", "brief": "", "writes": [], "after": [], "checks": []}], "decisions": [], "openQuestions": [], "offLimits": [], "dissent": []}"#
            }
            Self::Report => {
                r#"{"status": "done|partial|blocked", "result": [], "evidence": [], "next_steps": [], "risks": []}"#
            }
            Self::Review => {
                r#"{"findings": [{"severity": "critical|major|minor", "file": "", "line": 1, "text": ""}]}"#
            }
        }
    }

    /// The object as a JSON schema, in the strict subset that all providers accept.
    pub(crate) fn schema(self, agents: &[&str]) -> Value {
        let text = || json!({"type": "string"});
        let one_of = |words: &[&str]| json!({"type": "string", "enum": words});
        let list_of = |item: Value| json!({"type": "array", "items": item});
        let object = |fields: Vec<(&str, Value)>, lists: &[&str]| {
            let lists = lists.iter().map(|name| (*name, list_of(text())));
            let fields = fields
                .into_iter()
                .chain(lists)
                .map(|(name, kind)| (name.to_owned(), kind));
            let properties: serde_json::Map<_, _> = fields.collect();
            let required: Vec<_> = properties.keys().cloned().collect();
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
        };
        let notes = ["decisions", "openQuestions", "offLimits"];
        match self {
            Self::Next => object(
                vec![("step", one_of(&["wait", "discuss", "converge", "direct"]))],
                &notes,
            ),
            Self::Recover => {
                let action = one_of(&["retry", "reopen", "amend", "ask_user", "give_up"]);
                object(
                    vec![("action", action), ("task", text()), ("brief", text())],
                    &["writes", "checks", "changes_tests"],
                )
            }
            Self::Position => object(vec![("changed", json!({"type": "boolean"}))], &[]),
            Self::Plan => object(vec![], &["steps", "risks"]),
            Self::Tasks => {
                let fields = vec![
                    ("id", text()),
                    ("title", text()),
                    ("agent", one_of(agents)),
                    ("brief", text()),
                ];
                object(
                    vec![
                        (
                            "tasks",
                            list_of(object(
                                fields,
                                &["writes", "after", "checks", "changes_tests"],
                            )),
                        ),
                        ("setup", text()),
                    ],
                    &notes,
                )
            }
            Self::Report => object(
                vec![("status", one_of(&["done", "partial", "blocked"]))],
                &[
                    "result",
                    "evidence",
                    "next_steps",
                    "risks",
                    "test_notes",
                    "needs_files",
                ],
            ),
            Self::Review => {
                let fields = vec![
                    ("severity", one_of(&["critical", "major", "minor"])),
                    ("file", text()),
                    ("line", json!({"type": "integer"})),
                    ("text", text()),
                    ("command", text()),
                ];
                object(vec![("findings", list_of(object(fields, &[])))], &[])
            }
        }
    }
}
