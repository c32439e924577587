//! How a run ended, and what it cost.

use convene_protocol::{ContextFill, ToolUse, Usage};
use serde_json::Value;

use crate::{error::Refusal, items, text};

pub struct Ending {
    pub outcome: Outcome,
    pub tools: Vec<ToolUse>,
    pub usage: Usage,
    pub context: Option<ContextFill>,
    /// The run's message is in the session's history.
    pub was_heard: bool,
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Answered(String),
    /// At the model's length limit.
    CutOff,
    Failed(String),
    /// It was stopped, ran out of time, or did not outlast a restart.
    Interrupted,
    /// The gateway would not begin it.
    Refused(Refusal),
}

impl Ending {
    /// Reads the last response to `agent`, if that tells of a success. A frame can say `ok` of a run that failed, and a
    /// stopped run is told as a timeout.
    pub fn of_response(response: &Value) -> Option<Self> {
        let payload = &response["payload"];
        let (result, meta) = (&payload["result"], &payload["result"]["meta"]);
        if payload["status"] != "ok" || meta["aborted"] == true {
            return None;
        }
        // The payloads also hold the gateway's own notices.
        let is_answer = |it: &&Value| it["isError"] != true && it["isReasoning"] != true;
        let last = items(&result["payloads"]).iter().rfind(is_answer);
        let answer = meta["finalAssistantVisibleText"].as_str();
        let answer = answer.or(last.and_then(|it| it["text"].as_str()))?;
        let agent = &meta["agentMeta"];
        Some(Self {
            outcome: match text(&meta["stopReason"]) {
                "length" => Outcome::CutOff,
                _ => Outcome::Answered(answer.to_owned()),
            },
            tools: Vec::new(),
            usage: usage(&agent["usage"]),
            context: context(&agent["lastCallUsage"], &agent["contextTokens"]),
            was_heard: true,
        })
    }

    pub fn refused(refusal: Refusal) -> Self {
        Self {
            outcome: Outcome::Refused(refusal),
            tools: Vec::new(),
            usage: Usage::default(),
            context: None,
            was_heard: false,
        }
    }
}

/// A gateway's `input` leaves out what was cached, and a cost of nothing means that it knows no price.
pub fn usage(reported: &Value) -> Usage {
    let count = |name: &str| reported[name].as_u64().unwrap_or(0);
    let input = ["input", "cacheRead", "cacheWrite"].map(count);
    let dollars = reported["cost"]["total"].as_f64().filter(|it| *it > 0.0);
    Usage {
        input: input.into_iter().fold(0, u64::saturating_add),
        cached: count("cacheRead"),
        output: count("output"),
        cost: dollars.map(|dollars| (dollars * 1e6).round() as u64),
        ..Usage::default()
    }
}

pub fn context(last_call: &Value, size: &Value) -> Option<ContextFill> {
    let (used, size) = (usage(last_call).total(), size.as_u64());
    (used > 0).then_some(ContextFill { used, size })
}

/// Estimates the usage of a model that reports nothing, so that a budget still ends a run.
pub fn estimate(prompt: &str, answer: &str) -> Usage {
    let tokens = |text: &str| text.len().div_ceil(4) as u64;
    Usage {
        input: tokens(prompt),
        output: tokens(answer),
        estimated: true,
        ..Usage::default()
    }
}
