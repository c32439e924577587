//! What a small fix and a small follow-up send to the models.

use serde_json::Value;

use super::calc::{self, ADDS, CHECK, ONE, RIGHT, TESTS, WRONG};
use crate::desk::*;

/// Of a team's characters over a solo agent's, and of a late follow-up's over an early one's.
pub const MOST_FOR_FIX: f64 = 1.3;
pub const MOST_FOR_FOLLOW_UP: f64 = 1.5;

fn characters(calls: &[Call]) -> f64 {
    let sent = calls.iter().filter(|call| call.kind != "review");
    sent.map(|call| call.body.to_string().chars().count() as f64)
        .sum()
}

fn direct(task: Value) -> Answer {
    Answer::text(format!(
        "A small change.\nNEXT: {}",
        json!({ "step": "direct", "tasks": [task] })
    ))
}

/// Whoever owns the task reads the code and its tests, edits both, runs the tests and reports. The controller reads
/// the code unless a member has said where the fault is. Members read it if `members_read`.
pub async fn of_small_fix(template: Template, members_read: bool) -> f64 {
    let read = |path: &str| ("read_file", json!({ "path": path }));
    let mut desk = Desk::new(move |call| {
        let mut task = calc::mending();
        task["agent"] = json!("implementer");
        Some(match (call.kind.as_str(), call.step) {
            ("discuss", 0) if members_read => Answer::tools(vec![read("calc.js")]),
            ("discuss", _) => {
                Answer::text("It should sum. Mend the operator, and test two numbers.")
            }
            ("steer", 0) if !(members_read && call.brief.contains(" said\n")) => {
                Answer::tools(vec![read("calc.js")])
            }
            ("steer", _) => direct(task),
            ("execute", 0) => Answer::tools(vec![read("calc.js"), read(TESTS)]),
            ("execute", 1) => Answer::tools(vec![
                writing("calc.js", RIGHT),
                writing(TESTS, &calc::tests(&[ONE, ADDS])),
            ]),
            ("execute", 2) => Answer::tools(vec![running(CHECK)]),
            ("execute", _) => done("It adds now"),
            _ => return None,
        })
    })
    .await;
    desk.stage.commit_calc(WRONG, &calc::tests(&[ONE])).await;
    let request = TeamFromTemplate {
        template,
        name: "Default".into(),
        folder: desk.team.settings.folder.clone(),
        like: desk.member("coder").await.settings,
        language: Language::En,
    };
    desk.team = desk.team_from_template(request).await.expect("a team");
    let view = desk
        .wait(
            &desk
                .approve(desk.ask("add(2, 3) gives -1. Fix it.").await)
                .await,
        )
        .await;
    assert_eq!(
        view.status.verdict,
        Some(ProofVerdict::Verified),
        "{view:#?}"
    );
    desk.shutdown().await;
    characters(&desk.model.calls())
}

/// Of each follow-up in one conversation, from the first on. Each changes one line, and none is applied.
pub async fn of_follow_ups(count: usize) -> Vec<f64> {
    let desk = Desk::new(|call| {
        let (_, goal) = call
            .brief
            .split_once("Goal, in the user's words\nSet the limit to ")?;
        let limit = goal.split('.').next()?;
        match call.kind.as_str() {
            "steer" => Some(direct(scoped(
                "A",
                &["A.txt"],
                &[&format!("grep -qx {limit} A.txt")],
            ))),
            "execute" => Some(write(call, &format!("{limit}\n"))),
            _ => None,
        }
    })
    .await;
    let mut sent = Vec::new();
    for limit in 100..=100 + count {
        let before = desk.model.calls().len();
        let plan = desk.ask(&format!("Set the limit to {limit}.")).await;
        ends(&desk.wait(&desk.approve(plan).await).await, Outcome::Done);
        sent.push(characters(&desk.model.calls()[before..]));
    }
    desk.shutdown().await;
    sent.split_off(1)
}
