//! What a session's history says of one run. Its last row may be anything: another run's, a user's
//! message, an error, or a fragment that passes for an answer. And every row is clipped.

use convene_protocol::{ToolState, ToolUse, Usage};
use serde_json::{Value, json};

use crate::{
    ending::{self, Ending, Outcome},
    error::ClientResult,
    items,
    link::Link,
    run::GatewayRun,
    text,
    watch::{self, words},
};

const PAGE: usize = 200;
/// The most that `chat.message.get` gives.
const LONGEST_ANSWER: usize = 2_000_000;
/// How the message begins with which a restarted gateway has its agent go on.
const RESUMED: &str = "[System]";

pub struct Transcript {
    /// The run's own, oldest first, from its message on.
    rows: Vec<Value>,
    context_size: Value,
}

impl Transcript {
    pub async fn read(link: &Link, run: &GatewayRun) -> ClientResult<Self> {
        let (mut rows, mut offset) = (Vec::new(), 0);
        loop {
            let key = &run.session.key;
            let params = json!({ "sessionKey": key, "limit": PAGE, "offset": offset });
            let page = link.call("chat.history", params).await?;
            let older = items(&page["messages"]);
            rows.splice(..0, older.iter().cloned());
            let is_whole = older.iter().any(|row| begins(row, &run.key));
            match page["nextOffset"].as_u64() {
                Some(next) if next > offset && !is_whole => offset = next,
                _ => {
                    return Ok(Self {
                        rows: of_run(rows, &run.key),
                        context_size: page["sessionInfo"]["contextTokens"].clone(),
                    });
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// `verdict` is the answer to `agent.wait`, which a gateway forgets after ten minutes.
    pub async fn ending(
        mut self,
        link: &Link,
        run: &GatewayRun,
        verdict: &Value,
    ) -> ClientResult<Ending> {
        if let Some(row) = self.rows.last_mut()
            && row["role"] == "assistant"
            && is_clipped(row)
        {
            *row = whole(link, run, row).await?;
        }
        let mut usage = Usage::default();
        for row in &self.rows {
            usage += ending::usage(&row["usage"]);
        }
        let last = self.rows.last();
        Ok(Ending {
            outcome: outcome(&self.rows, verdict),
            tools: tools(&self.rows),
            usage,
            was_heard: last.is_some(),
            context: last.and_then(|row| ending::context(&row["usage"], &self.context_size)),
        })
    }
}

fn begins(row: &Value, key: &str) -> bool {
    let own = [row, &row["__openclaw"]].map(|it| text(&it["idempotencyKey"]));
    own.iter().any(|it| it.strip_suffix(":user") == Some(key))
}

fn resumes(row: &Value) -> bool {
    row["role"] == "user" && words(&row["content"]).starts_with(RESUMED)
}

/// A run's rows, with those of the runs in which the gateway went on with it, until someone else spoke.
fn of_run(mut rows: Vec<Value>, key: &str) -> Vec<Value> {
    let (mut is_latest, mut is_resumed) = (false, false);
    rows.retain(|row| {
        let is_own = begins(row, key) || row["__openclaw"]["runId"] == key;
        if is_own {
            is_latest = true;
        } else if row["role"] == "user" {
            is_latest &= resumes(row);
            is_resumed = is_latest;
        }
        let is_spoken = matches!(text(&row["role"]), "user" | "assistant" | "toolResult");
        is_spoken && (is_own || is_resumed)
    });
    rows
}

fn outcome(rows: &[Value], verdict: &Value) -> Outcome {
    let verdict = match rows.iter().any(resumes) {
        true => &Value::Null,
        false => verdict,
    };
    let was_stopped = matches!(text(&verdict["stopReason"]), "rpc" | "restart" | "aborted");
    if let Some(cause) = verdict["error"].as_str()
        && verdict["status"] == "error"
        && !was_stopped
    {
        return Outcome::Failed(cause.to_owned());
    }
    let Some(last) = rows.last() else {
        return Outcome::Interrupted;
    };
    let is_fragment = last["openclawAbort"].is_object();
    match text(&last["stopReason"]) {
        _ if is_fragment => Outcome::Interrupted,
        "stop" => Outcome::Answered(words(&last["content"])),
        "length" => Outcome::CutOff,
        "error" if !was_stopped => Outcome::Failed(words(&last["content"])),
        // It ended well, and said nothing.
        _ if verdict["status"] == "ok" => Outcome::Answered(String::new()),
        _ => Outcome::Interrupted,
    }
}

fn is_clipped(row: &Value) -> bool {
    row["__openclaw"]["truncated"] == true
}

async fn whole(link: &Link, run: &GatewayRun, row: &Value) -> ClientResult<Value> {
    let params = json!({
        "sessionKey": run.session.key,
        "messageId": row["__openclaw"]["id"],
        "maxChars": LONGEST_ANSWER,
    });
    let found = link.call("chat.message.get", params).await?;
    match &found["message"] {
        message if message.is_object() && !is_clipped(message) => Ok(message.clone()),
        // The agent is then asked for a shorter one.
        _ => Ok(json!({ "role": "assistant", "stopReason": "length", "usage": row["usage"] })),
    }
}

fn tools(rows: &[Value]) -> Vec<ToolUse> {
    let parts = rows.iter().flat_map(|row| items(&row["content"]));
    let calls = parts.filter(|part| part["type"] == "toolCall");
    let used = calls.map(|call| {
        let result = rows.iter().find(|row| row["toolCallId"] == call["id"]);
        ToolUse {
            tool: text(&call["name"]).to_owned(),
            subject: watch::subject(&call["arguments"]),
            diff: String::new(),
            state: match result {
                Some(result) if result["isError"] != true => ToolState::Done,
                _ => ToolState::Failed,
            },
            output: result.map(watch::output).unwrap_or_default(),
        }
    });
    used.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asked(key: &str, content: &str) -> Value {
        json!({ "role": "user", "content": content, "idempotencyKey": format!("{key}:user") })
    }

    fn said(key: &str, text: &str, stop: &str) -> Value {
        json!({
            "role": "assistant", "content": [{ "type": "text", "text": text }],
            "stopReason": stop, "__openclaw": { "runId": key },
        })
    }

    /// After a run that was answered, and once the gateway has forgotten how ours ended.
    fn outcome_of(rows: &[Value]) -> Outcome {
        let earlier = [asked("old", "Hi"), said("old", "Stale", "stop")];
        let rows = of_run([&earlier, rows].concat(), "ours");
        outcome(&rows, &json!({ "status": "timeout" }))
    }

    #[test]
    fn only_the_runs_own_whole_answer_is_taken() {
        let ours = || asked("ours", "Go");
        let resumed = || asked("new", "[System] Your previous turn was interrupted");
        let other = || [asked("other", "Hi"), said("other", "Theirs", "stop")];
        let answered = |text: &str| Outcome::Answered(text.to_owned());
        let mut fragment = said("ours", "Half", "stop");
        fragment["openclawAbort"] = json!({ "aborted": true });

        assert_eq!(outcome_of(&[]), Outcome::Interrupted);
        assert_eq!(outcome_of(&[ours()]), Outcome::Interrupted);
        assert_eq!(outcome_of(&[ours(), fragment]), Outcome::Interrupted);
        let preamble = [ours(), said("ours", "I will look", "toolUse")];
        assert_eq!(outcome_of(&preamble), Outcome::Interrupted);
        let cut = [ours(), said("ours", "Ha", "length")];
        assert_eq!(outcome_of(&cut), Outcome::CutOff);
        let failed = [ours(), said("ours", "HTTP 400", "error")];
        assert_eq!(outcome_of(&failed), Outcome::Failed("HTTP 400".into()));
        let followed = [[ours(), said("ours", "Mine", "stop")], other()].concat();
        assert_eq!(outcome_of(&followed), answered("Mine"));

        let late = [resumed(), said("new", "Late", "stop")];
        let after = |rows: &[Value]| outcome_of(&[rows, &late].concat());
        assert_eq!(after(&[ours()]), answered("Late"));
        assert_eq!(after(&[]), Outcome::Interrupted);
        let overtaken = [&[ours()][..], &other()].concat();
        assert_eq!(after(&overtaken), Outcome::Interrupted);
    }
}
