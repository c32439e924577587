//! Has the vendors' own SDKs read Convene's requests and the test servers' replies.

use serde_json::Value;

use super::*;
use crate::support::process::{Ended, Process};

/// As `tests/sdks/check.py` reads them.
fn records(service: Service, exchanges: Vec<Exchange>) -> impl Iterator<Item = Value> {
    exchanges.into_iter().map(move |it| {
        json!({
            "service": format!("{service:?}"), "path": it.path, "betas": it.betas,
            "request": it.request, "status": it.status, "reply": it.reply,
        })
    })
}

async fn check(records: &[Value]) -> Ended {
    let python = std::env::var_os("CONVENE_TEST_SDKS").expect("scripts/test-real names a Python");
    let stage = Stage::default();
    stage.write("exchanges.json", json!(records).to_string());
    let mut command = stage.command(python);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/sdks/check.py");
    command.arg(script).arg(stage.path("exchanges.json"));
    let process = Process::start(&mut command);
    process
        .end_within(std::time::Duration::from_secs(600))
        .await
}

/// For each format: how its path ends, and a field of its requests and one of its replies.
const FIELDS: [(&str, &str, &str); 5] = [
    ("/chat/completions", "tool_call_id", "finish_reason"),
    ("/responses", "encrypted_content", "call_id"),
    ("/messages", "tool_use_id", "stop_reason"),
    ("?alt=sse", "thoughtSignature", "finishReason"),
    ("/api/chat", "tool_name", "done_reason"),
];

/// Copies of right records, with an unknown field, or a number for a string, deep inside.
fn spoiled(records: &[Value]) -> Vec<Value> {
    let mut spoiled = Vec::new();
    for (ending, in_request, in_reply) in FIELDS {
        for (side, field) in [("request", in_request), ("reply", in_reply)] {
            let opening = format!(r#""{field}":""#);
            let text = |record: &Value, name| record[name].as_str().unwrap_or_default().to_owned();
            let mut records = records
                .iter()
                .filter(|it| text(it, "path").ends_with(ending));
            let record = records.find(|it| text(it, side).contains(&opening));
            let record = record.unwrap_or_else(|| panic!("no {side} has {field}"));
            let whole = text(record, side);
            let (before, rest) = whole.split_once(&opening).expect("it was found");
            let (value, after) = rest.split_once('"').expect("a string ends");
            for fault in [format!(r#""{value}","surplus":1"#), "7".to_owned()] {
                let mut record = record.clone();
                record[side] = json!(format!(r#"{before}"{field}":{fault}{after}"#));
                spoiled.push(record);
            }
        }
    }
    spoiled
}

#[tokio::test]
#[ignore = "needs the vendors' SDKs, which scripts/test-real installs"]
async fn the_vendors_sdks_read_every_request_and_reply_and_no_spoiled_one() {
    let mut all = Vec::new();
    for route in ROUTES {
        all.extend(records(route.service, repair_and_compaction(route).await));
        all.extend(records(route.service, main_job(route).await));
    }
    all.extend(records(CLAUDE.service, changing_rules(CLAUDE.model).await));
    // These requests are wrong on purpose.
    for (service, exchanges) in refusals::all().await {
        all.extend(records(service, exchanges).map(|mut record| {
            record["request"] = json!("");
            record
        }));
    }
    let right = format!("0 of {} exchanges are wrong", all.len());
    println!("{}", check(&all).await.prints(&right).exits(0).stdout);

    let spoiled = spoiled(&all);
    let wrong = format!("{0} of {0} exchanges are wrong", spoiled.len());
    check(&spoiled).await.prints(&wrong).exits(1);
}
