//! From an empty app to applied work.

use convene_tests::{Answer, Gate};

use crate::{
    desktop::Desktop,
    support::{
        process::soon,
        script::{self, GOAL, SUMMARY, model, task, turns},
        stage::Stage,
    },
};

#[tokio::test]
async fn a_new_user_takes_a_goal_to_applied_work_and_finds_it_all_after_a_restart() {
    let model = model(|call| {
        (call.kind == "merge").then(|| script::tasks(&[task("A", &[]), task("B", &["A"])]))
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.sees("h1", "Agents workspace").await;
    assert_eq!(page.texts("header button").await, ["New team"]);
    page.picture("welcome").await;

    page.add_provider(&model.url()).await;
    page.add_agent("Lead", "lead", &[]).await;
    page.add_agent("Coder", "implementer", &[]).await;
    page.draft_team(&stage).await;
    page.fill("checks", "cat A.txt B.txt").await;
    page.fill("off_limits", "README.md").await;
    page.picture("team-form").await;
    page.click("@save-team").await;

    page.send(GOAL).await;
    page.sees("@reply[data-agent=coder]", "One file should do.")
        .await;
    page.click("@converge").await;
    page.counts("@plan-task", 2).await;
    page.sees("@off-limits", "README.md").await;
    page.sees("@baseline-failed", "").await;
    page.picture("approve").await;
    assert_eq!(turns(&model, "execute", Some("A")), 0);
    page.click("@approve").await;

    page.counts("@report[data-verdict=verified]", 2).await;
    page.sees("@team-checks @check[data-passed=true]", "cat A.txt B.txt")
        .await;
    page.sees("@reply[data-agent=lead]", SUMMARY).await;
    page.sees("@result[data-state=ready]", "").await;
    assert_eq!(stage.read("A.txt"), None);
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "").await;
    assert_eq!(
        [stage.read("A.txt").unwrap(), stage.read("B.txt").unwrap()],
        ["right\n"; 2]
    );
    let session =
        "return document.querySelector('[data-session][data-agent=coder]').dataset.session";
    let session = page.script(session, Vec::new()).await;
    assert!(session.to_string().contains(":team:"));
    let calls = model.calls().len();

    let page = desktop.restart(page, "INT").await;
    page.counts("@agent-card", 2).await;
    page.sees("@team-card[aria-current]", "API 团队").await;
    page.picture("workspace").await;
    page.click("@nav-settings").await;
    page.sees("@provider", &model.url()).await;
    page.click("@nav-team").await;
    page.sees("@user-message", GOAL).await;
    page.counts("@report[data-verdict=verified]", 2).await;
    page.click("@tab-members").await;
    page.sees("@member[data-agent=lead]", SUMMARY).await;
    page.sees("@result[data-state=applied]", "").await;
    page.sees(&format!("@member[data-session={session}]"), "Coder")
        .await;
    page.click("@tab-context").await;
    page.sees("@context", GOAL).await;
    page.sees("@context", "B.txt").await;
    assert_eq!(model.calls().len(), calls);
}

#[tokio::test]
async fn the_sample_runs_with_no_model_and_says_that_it_is_scripted() {
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.click("@try-sample").await;
    page.sees("@sample-note", "").await;
    page.sees("@reply @scripted", "").await;
    page.click("@converge").await;
    page.sees("@off-limits", "src/legacy").await;
    page.picture("sample-approve").await;
    let tasks = page.texts("@plan-task").await.len();
    page.click("@approve").await;

    page.click("@tab-tasks").await;
    page.sees("@report[data-verdict=verified] @proving-tests", "")
        .await;
    page.picture("sample-verified").await;
    page.sees("@result[data-state=ready]", "").await;
    page.sees("@team-checks @check[data-passed=true]", "node --test")
        .await;
    page.counts("@task[data-state=verified]", tasks).await;
    page.sees("@result @verdict[data-verdict=verified]", "")
        .await;
    page.picture("sample-done").await;
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "").await;
    assert_eq!(stage.shown().await["outcome"], "done");
}

#[tokio::test]
async fn work_goes_on_behind_another_page_and_survives_a_kill() {
    let (first, second) = (Gate::default(), Gate::default());
    let gates = (first.clone(), second.clone());
    let model = model(
        move |call| match (call.kind.as_str(), call.task.as_deref(), call.step) {
            ("merge", ..) => Some(script::tasks(&[task("A", &[]), task("B", &["A"])])),
            (_, Some("A"), 1) => Some(script::usual(call).after(&gates.0)),
            (_, Some("B"), 1) => Some(script::usual(call).after(&gates.1)),
            _ => None,
        },
    )
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.click("@nav-workspace").await;
    page.sees("@agent-card @status", "Working").await;
    first.open();
    soon("task B", second.reached()).await;

    let page = desktop.restart(page, "KILL").await;
    second.open();
    page.click("@team-card").await;
    page.click("@resume").await;
    page.counts("@report[data-verdict=verified]", 2).await;
    assert_eq!(
        [
            turns(&model, "execute", Some("A")),
            turns(&model, "execute", Some("B"))
        ],
        [1, 1]
    );
}

#[tokio::test]
async fn a_run_of_the_command_line_appears_live_and_the_window_can_take_it_over() {
    let gate = Gate::default();
    let held = gate.clone();
    let model = model(move |call| match call.kind.as_str() {
        "discuss" => Some(Answer::text("Said in another process.")),
        "steer" => Some(script::usual(call).after(&held)),
        _ => None,
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;

    let run = stage.start_run(&[GOAL]);
    page.sees("@team-card", GOAL).await;
    page.click("@team-card").await;
    page.sees("@reply", "Said in another process.").await;
    page.sees("@elsewhere", "").await;
    gate.open();
    run.end().await.exits(3);

    page.click("@converge").await;
    page.click("@approve").await;
    page.sees("@result[data-state=ready]", "").await;
    stage.convene(&["apply"]).await.exits(0);
    page.sees("@result[data-state=applied]", "").await;
}
