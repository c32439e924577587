//! A run's graph and timeline, what its turns were sent, and a turn that is taken again.

use std::sync::atomic::{AtomicBool, Ordering};

use convene_tests::{Answer, Gate};
use serde_json::json;

use crate::{
    desktop::Desktop,
    page::Page,
    support::{
        script::{self, GOAL, model, task, turns},
        stage::Stage,
    },
};

async fn exact_text(page: &Page, test: &str) -> String {
    page.sees(&format!("@turn @{test}"), "").await;
    let text =
        "return document.querySelector(`dialog[open] [data-test=${arguments[0]}]`).textContent";
    serde_json::from_value(page.script(text, vec![json!(test)]).await).expect("a text")
}

#[tokio::test]
async fn the_graph_and_the_timeline_follow_the_work_and_any_turn_opens() {
    let gate = Gate::default();
    let held = gate.clone();
    let model = model(
        move |call| match (call.kind.as_str(), call.task.as_deref(), call.step) {
            ("merge", ..) => Some(script::tasks(&[
                task("A", &[]),
                task("B", &["A"]),
                task("C", &["A"]),
                task("D", &["A", "B", "C"]),
            ])),
            ("execute", Some("B"), _) => Some(script::write(call, "wrong\n")),
            ("fix", Some("B"), 1) => Some(script::usual(call).after(&held)),
            _ => None,
        },
    )
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send(GOAL).await;
    page.click("@converge").await;
    page.counts("@plan @node", 4).await;
    // The others imply that D waits for A, so only its words say so.
    let arrows = "return [...document.querySelectorAll('[data-from]')].map(({ dataset }) => dataset.from + dataset.to)";
    assert_eq!(
        page.script(arrows, Vec::new()).await,
        json!(["AB", "AC", "BD", "CD"])
    );
    page.sees("@plan @node[data-task=D]", "after A, B, C").await;
    page.picture("graph").await;
    page.click("@approve").await;

    page.click("@tab-tasks").await;
    page.sees("@progress", "2 of 4").await;
    for (task, state) in [("A", "Verified"), ("B", "Running"), ("D", "Pending")] {
        page.sees(&format!("@pane-tasks @node[data-task={task}]"), state)
            .await;
    }
    page.counts("@task-track[data-task=B] .failed + .running", 1)
        .await;
    page.counts("@share", 2).await;
    page.picture("executing").await;

    page.click("@live-turn:has(@tools) @open-turn").await;
    page.sees("@turn @tool", "B.txt").await;
    page.counts("@turn @answered", 0).await;
    gate.open();
    page.sees("@turn @answered", "REPORT:").await;
    page.click("@turn @close").await;
    page.sees("@progress", "4 of 4").await;
    page.sees("@result[data-state=ready]", "").await;

    page.click("@task-track[data-task=B] .failed").await;
    let calls = model.calls();
    let is_b =
        |call: &&convene_tests::Call| call.kind == "execute" && call.task.as_deref() == Some("B");
    let call = calls.iter().find(is_b).unwrap();
    assert_eq!(exact_text(&page, "sent").await, call.brief);
    page.picture("turn").await;
    page.click("@show-system").await;
    assert_eq!(exact_text(&page, "system").await, call.system);
    page.click("@turn @close").await;

    page.click(".entry:has(+ .entry @plan-message) @open-turn")
        .await;
    page.sees("@turn @answered", "TASKS:").await;
    page.click("@show-earlier").await;
    page.sees("@earlier-turns @answered", "NEXT:").await;
    assert!(
        !page
            .texts("@earlier-turns @answered")
            .await
            .concat()
            .contains("Here is the plan")
    );
    page.click("@next-turn").await;
    page.sees("@turn-heading", "Work · A").await;
    page.click("@turn @close").await;

    page.click("@show-turns").await;
    page.counts(
        "@listed-turn",
        calls.iter().filter(|call| call.step == 0).count(),
    )
    .await;
    page.picture("timeline").await;
}

#[tokio::test]
async fn in_a_graph_of_fifty_tasks_none_covers_another_and_every_arrow_points_right() {
    const FAULTS: &str = "
        const nodes = [...document.querySelectorAll('[data-test=plan] [data-test=node]')];
        const box = (id) => nodes.find((node) => node.dataset.task === id).getBoundingClientRect();
        const ids = nodes.map((node) => node.dataset.task);
        const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        const covered = ids.filter((a) => ids.some((b) => a !== b && meet(box(a), box(b))));
        const arrows = [...document.querySelectorAll('[data-from]')].map((arrow) => arrow.dataset);
        const backwards = arrows.filter(({ from, to }) => box(from).right >= box(to).left);
        return [...covered, ...backwards.map(({ from, to }) => `${from} to ${to}`)];";
    let tasks: Vec<_> = (1..=50)
        .map(|n| {
            let after = match n {
                1 | 48.. => vec![],
                _ if n % 7 == 0 => vec![n / 2, n - 2],
                _ => vec![n / 2],
            };
            let after: Vec<_> = after.iter().map(|n| format!("T-{n}")).collect();
            task(
                &format!("T-{n}"),
                &Vec::from_iter(after.iter().map(String::as_str)),
            )
        })
        .collect();
    let model = model(move |call| (call.kind == "merge").then(|| script::tasks(&tasks))).await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.run(&["/plan Add the files"]).await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.click("@team-card").await;
    page.counts("@plan @node", 50).await;
    assert_eq!(page.script(FAULTS, Vec::new()).await, json!([]));
    page.click("@plan @graph").await;
    page.picture("graph-50").await;
}

#[tokio::test]
async fn a_failed_turn_is_taken_again_where_it_stands() {
    let failed = AtomicBool::new(false);
    let model = model(move |call| {
        let fails = call.kind == "execute" && !failed.swap(true, Ordering::SeqCst);
        fails.then(|| Answer::status(400, "Not today"))
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.sees("@failure", "Not today").await;
    page.click("@failure-message @open-turn").await;
    page.sees("@turn @sent", "Write it.").await;
    page.click("@turn @close").await;
    page.picture("retry").await;

    page.click("@failure @retry-turn").await;
    page.counts("@report[data-verdict=verified]", 1).await;
    page.sees("@result[data-state=ready]", "").await;
    page.counts("@retry-turn", 0).await;
    page.counts("@user-message", 1).await;
    assert_eq!(turns(&model, "merge", None), 1);
}
