//! Evaluating a team on its project's past commits.

use convene_tests::Gate;
use serde_json::Value;

use crate::{
    calc::{self, ADDS, ONE, RIGHT, TESTS, WRONG, tests, work},
    desktop::Desktop,
    every_page::{look_for_faults, stop},
    support::{
        script::{self, model},
        stage::Stage,
    },
};

#[tokio::test]
async fn it_states_its_cost_stops_goes_on_and_shows_a_false_verdict_with_no_new_conversation() {
    let gate = Gate::default();
    let held = gate.clone();
    // In the team, the coder fits the code to a test of its own. Alone, it does the job.
    let model = model(move |call| {
        let (fitted, own) = (WRONG.replace("a - b", "a * b"), ("own", "add(2, 2)", 4));
        let write = |code| {
            work(
                call,
                &[("calc.js", code), (TESTS, &tests(&[ONE, own]))],
                Value::Null,
            )
        };
        match (call.kind.as_str(), call.task.as_deref()) {
            ("merge", _) => Some(script::tasks(&[calc::mending()])),
            ("execute", Some("A")) => Some(write(&fitted)),
            ("execute", _) => Some(write(RIGHT).after(&held)),
            _ => None,
        }
    })
    .await;
    let stage = Stage::default();
    stage.commit_calc(WRONG, &tests(&[ONE])).await;
    stage.put_file("calc.js", RIGHT);
    stage.put_file(TESTS, &tests(&[ONE, ADDS]));
    stage.sh("git commit -qam 'Make add <b>add</b>'").await;
    let desktop = Desktop::start(&stage).await;
    let page = &desktop.calc_chat(&stage, &model).await;
    let look = async |name: &str| look_for_faults(&desktop, &stage, page, name).await;
    let (calls, chats) = (model.calls().len(), page.texts("@nav-chat").await);

    page.click("@nav-project").await;
    page.click("@open-evals").await;
    page.sees("@no-evals", "").await;
    page.click("@new-eval").await;
    page.fill("cases", "0").await;
    page.click("@find-cases").await;
    page.sees("@eval-form @error", "from 1 to 100").await;
    page.fill("cases", "3").await;
    look("eval-order").await;
    page.click("@find-cases").await;
    page.sees("@eval-cost", "2 attempts are to be made").await;
    page.sees("@eval-cost", "Coder alone (API 团队)").await;
    stop(page, &look, "eval-cost", "@unpriced").await;
    assert_eq!(model.calls().len(), calls);

    page.click("@start-eval").await;
    gate.reached().await;
    page.sees("@working", "Case 1 of 1: Coder alone").await;
    look("eval-working").await;
    page.click("@stop-eval").await;
    page.sees("@eval-cost", "1 attempt is to be made").await;
    gate.open();
    page.click("@start-eval").await;

    page.sees("@eval @status", "Finished").await;
    page.sees("@score[data-name='API 团队'] @falsely-verified", "1 of 1")
        .await;
    page.sees("@score[data-name=Coder] @solved", "1 of 1 20–100%")
        .await;
    page.sees("@comparison", "do not tell them apart").await;
    page.click("@show-cases").await;
    page.sees("@case", "Make add <b>add</b>").await;
    page.sees("@attempt", ADDS.0).await;
    stop(page, &look, "eval-results", "@scores").await;
    assert_eq!(page.texts("@nav-chat").await, chats);
    page.counts("@need-count", 0).await;
    page.counts("@nav-project", 1).await;

    page.turn_dark_and_chinese().await;
    page.click("@nav-palette").await;
    page.fill("palette", "评估").await;
    page.click("@palette-entry").await;
    page.sees("@scores", "误判为已验证").await;
    look("eval-chinese").await;
    page.click("@delete-eval").await;
    page.click("@confirm").await;
    page.sees("@no-evals", "").await;
    assert_eq!(
        stage.sh("ls ../data/evals; git status --porcelain").await,
        ""
    );
}
