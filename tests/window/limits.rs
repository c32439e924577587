//! Questions, recovery, stopping, cost, health, and what a crash or a damaged database leaves.

use std::sync::{
    Arc,
    atomic::{AtomicU16, Ordering},
};

use axum::{
    Json, Router,
    http::StatusCode,
    routing::{get, post},
};
use convene_tests::{Answer, Call, Gate};
use serde_json::json;
use tokio::net::TcpListener;

use crate::{
    desktop::Desktop,
    support::{
        script::{self, GOAL, model, task, turns, usual},
        stage::Stage,
    },
};

fn works_on(call: &Call, task: &str) -> bool {
    call.kind == "execute" && call.task.as_deref() == Some(task)
}

fn two_tasks() -> Answer {
    script::tasks(&[task("A", &[]), task("B", &[])])
}

#[tokio::test]
async fn a_limit_with_a_reset_time_is_waited_for_and_can_be_tried_early() {
    let met = AtomicU16::new(0);
    let model = model(move |call| {
        let meets = works_on(call, "A") && met.fetch_add(1, Ordering::SeqCst) == 0;
        meets.then(|| Answer::status(429, "Daily limit reached. Please try again in 2h."))
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.sees("@prompt", "goes on by itself at").await;
    page.picture("limit-reset").await;
    page.turn_dark_and_chinese().await;
    page.click("@add-provider").await;
    page.click("@preset[data-preset='Azure OpenAI']").await;
    page.picture("azure-zh").await;
    page.click("@provider-form @cancel").await;
    page.click("@nav-team").await;
    page.sees("@prompt", "自动继续").await;
    page.picture("limit-reset-zh").await;
    page.click("@try-now").await;
    page.sees("@apply", "").await;
}

#[tokio::test]
async fn questions_hold_up_one_task_and_keep_their_answers_until_they_are_sent() {
    let questions = json!({ "questions": [
        { "question": "Which port?", "options": [
            { "label": "80", "description": "Needs root" },
            { "label": "8080", "description": "The usual one" },
        ] },
        { "question": "Which formats?", "multiple": true, "options": [
            { "label": "JSON", "description": "For programs" },
            { "label": "CSV", "description": "For spreadsheets" },
        ] },
        { "question": "What is its name?" },
    ] });
    let model = model(move |call| match call.step {
        _ if call.kind == "merge" => Some(two_tasks()),
        0 if works_on(call, "A") => Some(Answer::tool("ask_user", questions.clone())),
        1 if works_on(call, "A") => Some(Answer::tool(
            "write_file",
            json!({ "path": "A.txt", "content": "right" }),
        )),
        _ => None,
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;

    page.sees("@inquiry @option", "Needs root").await;
    page.sees("@report[data-task=B]", "Verified").await;
    page.click("@tab-members").await;
    page.sees("@member[data-agent=coder]", "Waiting for you")
        .await;
    page.picture("questions").await;
    for option in ["80", "8080", "JSON", "CSV"] {
        page.click(&format!("@option [value='{option}']")).await;
    }
    page.fill("answer_1", "and 表格").await;

    page.turn_dark_and_chinese().await;
    page.click("@nav-team").await;
    page.sees("[name=answer_1]", "and 表格").await;
    assert_eq!(
        page.texts("@option :checked").await,
        ["8080", "JSON", "CSV"]
    );
    page.picture("questions-zh").await;
    page.click("@answer").await;
    page.sees("@report[data-task=A][data-verdict=verified]", "")
        .await;
    page.counts("@inquiry", 0).await;
    assert_eq!(
        page.texts("@answers span").await,
        ["8080", "JSON、CSV\nand 表格", "已交给 Agent 决定"]
    );
    page.picture("answers-zh").await;
    let calls = model.calls();
    let last = calls.iter().rfind(|call| works_on(call, "A")).unwrap();
    assert!(last.tool_results[0].contains("and 表格"), "{last:?}");
}

#[tokio::test]
async fn a_task_that_stays_blocked_says_what_was_asked_what_blocked_it_and_what_was_tried() {
    let model = model(|call| {
        let recover = |action, brief| json!({ "action": action, "brief": brief });
        let (marker, object) = match call.kind.as_str() {
            "execute" | "fix" => (
                "REPORT",
                json!({ "status": "blocked", "result": ["The schema is missing"] }),
            ),
            "recover" if call.body.to_string().contains("Look in docs") => {
                ("RECOVER", recover("ask_user", "Where is the schema?"))
            }
            "recover" => ("RECOVER", recover("retry", "Look in docs")),
            _ => return None,
        };
        Some(Answer::text(format!("{marker}: {object}")))
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;

    page.sees("@recovery", "Look in docs").await;
    page.sees("@inquiry", "Where is the schema?").await;
    page.click("@tab-members").await;
    page.sees("@member[data-agent=lead]", "Waiting for you")
        .await;
    page.picture("recovery").await;
    page.click("@leave-open").await;
    for text in [
        "Write it.",
        "The schema is missing",
        "Look in docs",
        "Where is the schema?",
    ] {
        page.sees("@stuck-task @account", text).await;
    }
    page.picture("blocked").await;
}

#[tokio::test]
async fn one_task_stops_and_goes_on_alone_and_a_killed_run_resumes_from_the_home_page() {
    let gate = Gate::default();
    let held = gate.clone();
    let model = model(move |call| match (call.kind.as_str(), call.step) {
        ("merge", _) => Some(two_tasks()),
        ("execute", 1) => Some(usual(call).after(&held)),
        _ => None,
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.click("@nav-settings").await;
    page.click("@edit-provider").await;
    page.fill("max_parallel", "2").await;
    page.click("@save-provider").await;
    page.click("@nav-team").await;
    page.send_and_approve(GOAL).await;
    page.click("@tab-tasks").await;
    page.counts("@live-turn @spent", 2).await;

    page.click("@task[data-task=A] @stop-task").await;
    page.sees("@task[data-task=A][data-state=stopped]", "")
        .await;
    page.counts("@live-turn", 1).await;
    page.sees("@task[data-task=B][data-state=running]", "")
        .await;
    page.picture("task-stopped").await;
    page.click("@resume-task").await;
    page.counts("@task[data-state=running]", 2).await;

    let page = desktop.restart(page, "KILL").await;
    page.sees("@interrupted", "stopped before it was finished")
        .await;
    page.picture("interrupted").await;
    gate.open();
    page.click("@resume-team").await;
    page.counts("@report[data-verdict=verified]", 2).await;
    assert_eq!(turns(&model, "execute", Some("A")), 1);
}

#[tokio::test]
async fn prices_outlive_an_edit_and_cost_and_context_show_while_a_task_works() {
    let gate = Gate::default();
    let held = gate.clone();
    let model = model(move |call| match (call.kind.as_str(), call.step) {
        ("execute", 0) => Some(usual(call).usage(3950, 50).cached(1000)),
        ("execute", _) => Some(usual(call).after(&held)),
        _ => None,
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;

    page.click("@nav-settings").await;
    page.click("@edit-provider").await;
    page.click("@add-facts").await;
    page.fill("facts_model", "scripted").await;
    page.fill("context_tokens", "16,000").await;
    page.fill("price_input", "2").await;
    page.click("@save-provider").await;
    page.sees("@provider-form @error", "price").await;
    page.fill("price_cached", "0.5").await;
    page.fill("price_output", "$10").await;
    page.picture("prices").await;
    page.click("@save-provider").await;
    page.counts("@provider-form", 0).await;
    page.click("@edit-provider").await;
    page.fill("name", "Renamed").await;
    page.click("@save-provider").await;
    page.sees("@provider", "Renamed").await;

    page.click("@nav-team").await;
    page.send_and_approve(GOAL).await;
    // The task's call costs 5900 + 500 + 500 millionths, and each of the four before it 300.
    page.sees("@live-turn @spent", "4k tokens · $0.0069").await;
    page.click("@tab-members").await;
    page.sees("@member[data-agent=coder] @spent", "4.2k tokens · $0.0075")
        .await;
    page.sees("@member[data-agent=coder] @context-fill", "25%")
        .await;
    // At a quarter of the price, 1,000 cached tokens count as 250.
    page.sees("@run-usage", "3.7k of 2M tokens").await;
    page.sees("@tokens", "4.4k tokens · $0.0081").await;
    page.sees("@run-usage @breakdown", "(1k cached), 90 out")
        .await;
    page.picture("cost").await;
    page.click("@tab-tasks").await;
    page.sees("@task @spent", "4k tokens · $0.0069").await;
}

#[tokio::test]
async fn an_agent_in_trouble_says_why_and_can_be_stopped_or_tried_again() {
    let status = Arc::new(AtomicU16::new(503));
    let current = status.clone();
    let refuse = async move |request: String| {
        // It is well while it is tested.
        if request.contains(r#""ping""#) {
            let chunk =
                json!({ "choices": [{ "delta": { "content": "ok" }, "finish_reason": "stop" }] });
            return Ok((
                [("content-type", "text/event-stream")],
                format!("data: {chunk}\n\n"),
            ));
        }
        Err((
            StatusCode::from_u16(current.load(Ordering::SeqCst)).unwrap(),
            [("retry-after", "59")],
            Json(json!({ "error": { "message": "too busy" } })),
        ))
    };
    let models = async || Json(json!({ "data": [{ "id": "big" }] }));
    let router = Router::new()
        .route("/v1/models", get(models))
        .route("/v1/chat/completions", post(refuse));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());

    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &url, &[]).await;
    page.send(GOAL).await;
    page.sees("@member[data-agent=coder] @status.warn", "Retrying")
        .await;
    page.sees("@live-turn @doing", "Trying again in").await;
    let first = page.texts("@why").await;
    page.until("the countdown to move", async || {
        page.texts("@why").await != first
    })
    .await;
    page.picture("retrying").await;
    page.click("@nav-workspace").await;
    page.sees("@health @why", "too busy").await;
    page.picture("retrying-home").await;
    page.click("@health @stop-run").await;

    status.store(401, Ordering::SeqCst);
    page.click("@resume-team").await;
    page.sees("@failure", "key").await;
    page.turn_dark_and_chinese().await;
    page.click("@nav-team").await;
    page.sees("@enter-key", "").await;
    page.picture("failed-zh").await;
    status.store(503, Ordering::SeqCst);
    page.click("@enter-key").await;
    page.fill("key", "sk-another-0123456789").await;
    page.click("@save-provider").await;
    page.sees("@member @why", "too busy").await;
}

#[tokio::test]
async fn a_plan_can_be_dropped() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send(GOAL).await;
    page.click("@converge").await;
    page.sees("@plan", "").await;
    page.picture("plan").await;
    page.click("@drop-plan").await;
    page.sees("@past-plan", "").await;
    page.counts("@approve", 0).await;
    assert_eq!(turns(&model, "execute", Some("A")), 0);
}

#[tokio::test]
async fn a_restored_database_is_announced_until_the_notice_is_dismissed() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    stage.run(&["--yes", GOAL]).await;
    // The day's copy is made as a program starts, so the next one holds the run.
    std::fs::remove_dir_all(stage.path("data/backups")).unwrap();
    stage.run(&["--yes", GOAL]).await;
    stage.write("data/convene.db", [7; 8192]);

    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.sees("@data-notice", "was restored").await;
    page.sees("@team-card", "API team").await;
    page.picture("restored").await;
    page.turn_dark_and_chinese().await;
    page.click("@nav-team").await;
    page.sees("@data-notice", "damaged").await;
    page.click("@dismiss-notice").await;
    page.click("@nav-settings").await;
    page.sees("@open-logs", "").await;
    page.counts("@data-notice", 0).await;
}
