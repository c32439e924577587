//! What a team of every built-in role sends to its models.

use std::collections::HashMap;

use crate::desk::*;

/// Of the system prompt, tool schemas and brief together.
pub const MOST_CHARACTERS: usize = 7_500;

/// A goal in which each member has a task, one is sent back and one is blocked; then a question to
/// each, and a roundtable.
pub async fn of_every_role() -> Vec<Call> {
    let roles = Desk::new(|_| None).await.roles(GetRoles {}).await;
    let mut roles = roles.expect("the roles");
    roles.retain(|it| !matches!(it.role, Role::Lead | Role::Implementer));
    let name = |defaults: &RoleDefaults| <&str>::from(defaults.role);
    let mut plan = vec![task("A", &[]), task("B", &[])];
    for defaults in &roles {
        let mut task = task(name(defaults), &[]);
        task["agent"] = json!(name(defaults));
        if defaults.permissions.write == Access::Deny {
            (task["writes"], task["checks"]) = (json!([]), json!([]));
        }
        plan.push(task);
    }
    let mut desk = Desk::planning(&plan, |call| {
        let writes = call.tools.iter().any(|tool| tool == "write_file");
        Some(match (call.kind.as_str(), call.task.as_deref()) {
            ("execute", Some("A")) => write(call, "wrong\n"),
            ("execute", Some("B")) => blocked("Which file?"),
            ("execute", _) if !writes => done("Looked"),
            ("recover", _) => recover("retry", "B.txt"),
            ("roundtable", _) => Answer::text("One file.\nPOSITION: {\"changed\": false}"),
            _ => return None,
        })
    })
    .await;
    for defaults in &roles {
        desk.hire(name(defaults), defaults.role).await;
    }
    let view = desk.work().await;
    assert!(states(&view).iter().all(|it| it.succeeded()), "{view:#?}");
    for handle in roles.iter().map(name).chain(["lead", "coder"]) {
        desk.ask(&format!("@{handle} What changed?")).await;
    }
    desk.ask("/roundtable One file or two?").await;
    desk.shutdown().await;
    desk.model.calls()
}

pub fn largest(calls: &[Call]) -> (usize, &Call) {
    let size = |call: &Call| {
        let parts = [&call.system, &call.body["tools"].to_string(), &call.brief];
        parts.iter().map(|part| part.chars().count()).sum()
    };
    let sizes = calls.iter().map(|call| (size(call), call));
    sizes.max_by_key(|(size, _)| *size).expect("some call")
}

/// Each request that has a history, after the one before it in its session. A session is known by
/// its agent and its first brief, so one whose beginning has changed is not found, and fails.
pub fn successions(calls: &[Call]) -> Vec<[&Call; 2]> {
    let (mut latest, mut pairs) = (HashMap::new(), Vec::new());
    for call in calls {
        let messages = &call.body["messages"];
        let before = latest.insert((&call.model, messages[1].to_string()), call);
        if messages.get(2).is_some() {
            pairs.push([before.expect("its session began as it says"), call]);
        }
    }
    pairs
}

pub fn extends(pair: &[&Call; 2]) -> bool {
    let [before, after] = pair.map(|call| call.body["messages"].as_array().expect("messages"));
    after.starts_with(before) && pair[0].body["tools"] == pair[1].body["tools"]
}
