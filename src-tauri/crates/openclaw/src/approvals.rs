//! Answers a run's requests to run commands, by our rules or through the user.

use std::{collections::HashSet, convert::Infallible, slice};

use convene_agent::Policy;
use convene_protocol::Action;
use futures::{StreamExt, stream::FuturesUnordered};
use serde_json::{Value, json};

use crate::{
    error::{ClientError, ClientResult},
    items,
    link::{Frames, Link},
    run::GatewayRun,
    text,
};

/// An admin is shown every client's approvals. The others are left for whom they concern.
pub async fn answer_all(
    (admin, events): &mut (Link, Frames),
    run: &GatewayRun,
    policy: &Policy<'_>,
) -> ClientResult<Infallible> {
    let admin = &*admin;
    let (mut seen, mut answering) = (HashSet::new(), FuturesUnordered::new());
    let mut own = |approvals: &[Value]| {
        let mut own = approvals.to_vec();
        own.retain(|it| run.owns(&it["request"], admin) && seen.insert(it["id"].to_string()));
        own.into_iter().map(|it| answer(admin, it, run, policy))
    };
    // Those that were asked while we were away.
    let pending = admin.call("exec.approval.list", json!({})).await?;
    answering.extend(own(items(&pending)));
    loop {
        tokio::select! {
            Some(answered) = answering.next() => answered?,
            event = events.next() => {
                let event = event?;
                if event["event"] == "exec.approval.requested" {
                    answering.extend(own(slice::from_ref(&event["payload"])));
                }
            }
        }
    }
}

async fn answer(
    admin: &Link,
    approval: Value,
    run: &GatewayRun,
    policy: &Policy<'_>,
) -> ClientResult<()> {
    let (id, request) = (text(&approval["id"]), &approval["request"]);
    let redact = |text: String, key: &convene_protocol::Secret| key.redact(&text);
    let command = described(request, run.session.folder.as_deref());
    let action = Action::Command {
        command: policy.turn.secrets.iter().fold(command, redact),
        sandboxed: false,
    };
    // A lasting grant is ours to keep. The gateway would write it to the user's settings.
    let decision = match policy.allows(id, action).await? {
        true => "allow-once",
        false => "deny",
    };
    let params = json!({ "id": id, "decision": decision });
    match admin.call("exec.approval.resolve", params).await {
        // It has expired, or was answered in OpenClaw. The tool's result shows what came of it.
        Ok(_) | Err(ClientError::Refused(_)) => Ok(()),
        Err(fault) => Err(fault),
    }
}

/// A command is another one in another folder, so a permission for it must say where.
fn described(request: &Value, copy: Option<&str>) -> String {
    let command = text(&request["command"]);
    match request["cwd"].as_str() {
        Some(folder) if Some(folder) != copy => {
            let inside = copy.and_then(|copy| folder.strip_prefix(copy)?.strip_prefix('/'));
            let folder = inside.unwrap_or(folder).replace('\'', r"'\''");
            format!("cd '{folder}' && {command}")
        }
        _ => command.to_owned(),
    }
}
