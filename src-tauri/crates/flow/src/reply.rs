//! Reading what agents answer: the words, and the object that ends them.

mod extract;
mod json;
mod objects;

use serde_json::{Value, json};

pub use extract::{Found, Reading, read};
pub use objects::{
    Next, NextStep, Notes, board_files, changed, findings, next, off_limits, proposal, recovery,
    report, suite, tasks, triage, unable,
};

/// Reads the controller's NEXT. A TASKS beside it is taken as a part of it, and by itself as a direct job.
pub(crate) fn read_steering(reply: &str, bare: bool) -> Reading {
    let next = read(reply, Some(Marker::Next), bare);
    let listed = read(&next.words, Some(Marker::Tasks), false);
    let found = match (next.found, listed.found) {
        (Found::Object(Value::Object(next)), Found::Object(Value::Object(mut tasks))) => {
            for (key, value) in next {
                match (tasks.get_mut(&key), value) {
                    (Some(Value::Array(own)), Value::Array(more)) => own.extend(more),
                    (_, value) => drop(tasks.insert(key, value)),
                }
            }
            Found::Object(tasks.into())
        }
        (Found::Nothing, Found::Object(Value::Object(mut tasks))) => {
            tasks.insert("step".to_owned(), "direct".into());
            Found::Object(tasks.into())
        }
        (found, _) => found,
    };
    Reading {
        words: listed.words,
        found,
    }
}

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
    Tests,
    Triage,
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
            Self::Tests => r#"{"checks": [], "covers": [{"criterion": 1, "tests": []}]}"#,
            Self::Triage => r#"{"wrong": [{"test": "", "why": ""}]}"#,
            Self::Tasks => {
                r#"{"tasks": [{"id": "T-1", "title": "", "agent": "", "brief": "", "writes": [], "after": [], "checks": []}], "criteria": [], "decisions": [], "openQuestions": [], "offLimits": [], "dissent": []}"#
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
            let fields = fields.into_iter().chain(lists);
            let fields = fields.map(|(name, kind)| (name.to_owned(), kind));
            let properties: serde_json::Map<_, _> = fields.collect();
            let required: Vec<_> = properties.keys().cloned().collect();
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
        };
        let notes = ["decisions", "openQuestions", "offLimits"];
        match self {
            Self::Next => {
                let step = one_of(&["wait", "discuss", "converge", "direct", "roundtable"]);
                object(vec![("step", step)], &notes)
            }
            Self::Recover => {
                let action = one_of(&["retry", "reopen", "amend", "ask_user", "give_up"]);
                object(
                    vec![("action", action), ("task", text()), ("brief", text())],
                    &["writes", "checks", "changes_tests"],
                )
            }
            Self::Position => object(vec![("changed", json!({"type": "boolean"}))], &[]),
            Self::Plan => object(vec![], &["steps", "risks"]),
            Self::Tests => {
                let covers = object(vec![("criterion", json!({"type": "integer"}))], &["tests"]);
                object(vec![("covers", list_of(covers))], &["checks"])
            }
            Self::Triage => {
                let wrong = object(vec![("test", text()), ("why", text())], &[]);
                object(vec![("wrong", list_of(wrong)), ("task", text())], &[])
            }
            Self::Tasks => {
                let fields = vec![
                    ("id", text()),
                    ("title", text()),
                    ("agent", one_of(agents)),
                    ("brief", text()),
                ];
                let lists = ["writes", "after", "checks", "changes_tests", "race"];
                let tasks = ("tasks", list_of(object(fields, &lists)));
                let criteria = ("criteria", list_of(text()));
                object(vec![tasks, ("setup", text()), criteria], &notes)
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
