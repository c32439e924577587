//! The user's say over changed tests, over a task's terms, and over work that did not succeed.

use convene_tests::{Answer, ModelServer};
use serde_json::{Value, json};

use crate::{
    calc::{ADDS, CHECK, MISTAKEN, ONE, RIGHT, TESTS, WRONG, mending, task, tests, work},
    desktop::Desktop,
    support::{
        script::{self, model, turns},
        stage::Stage,
    },
};

const REASON: &str = "The test expected the <b>bug</b>";

/// It mends `add`, and the test that expected the fault.
async fn test_changer() -> ModelServer {
    let mended = tests(&[ONE, ADDS]);
    model(move |call| match call.kind.as_str() {
        "merge" => Some(script::tasks(&[mending()])),
        "execute" | "fix" => Some(work(
            call,
            &[("calc.js", RIGHT), (TESTS, &mended)],
            json!({ "test_notes": [REASON] }),
        )),
        _ => None,
    })
    .await
}

#[tokio::test]
async fn a_changed_test_is_read_and_sent_back_in_the_chat_and_allowed_from_the_list() {
    let model = test_changer().await;
    let stage = Stage::default();
    stage.commit_calc(WRONG, &tests(&[ONE, MISTAKEN])).await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.calc_chat(&stage, &model).await;
    page.plan().await;
    page.click("@approve").await;

    page.sees(
        "@permission",
        "Coder asks permission: change an existing test",
    )
    .await;
    page.sees("@permission @reason", REASON).await;
    page.sees("@permission @old mark", "add(2, 3), -1").await;
    page.sees("@permission @new mark", "add(2, 3), 5").await;
    page.counts("@permission mark", 2).await;
    assert_eq!(page.texts("@decide").await, ["Send back", "Allow"]);
    page.reach_back("decide").await;
    page.keys(&crate::keyboard::back()).await;
    page.has_focus("@decide[data-decision=deny]").await;
    page.enter().await;
    page.sees("@report[data-verdict=sent_back]", "that you did not allow")
        .await;

    page.click("@nav-needs").await;
    page.sees("@need @old", "add(2, 3), -1").await;
    page.click("@need @decide[data-decision=once]").await;
    page.click("@need[data-need=result] @open-need").await;
    page.click("@report[data-verdict=verified] @allowed-tests @show-remark")
        .await;
    page.sees("@report @allowed-tests @new", "add(2, 3), 5")
        .await;
}

#[tokio::test]
async fn a_test_that_the_edited_plan_names_is_changed_without_a_question() {
    let model = test_changer().await;
    let stage = Stage::default();
    stage.commit_calc(WRONG, &tests(&[ONE, MISTAKEN])).await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.calc_chat(&stage, &model).await;
    page.plan().await;
    page.counts("@changes-tests", 0).await;
    page.click("@edit-plan").await;
    page.fill("changes_tests", TESTS).await;
    page.click("@save-plan").await;
    page.sees("@plan @changes-tests", TESTS).await;
    page.click("@approve").await;

    page.sees("@report[data-verdict=verified] @allowed-tests", "")
        .await;
    page.sees("@result @verdict[data-verdict=verified]", "")
        .await;
}

#[tokio::test]
async fn the_controller_amends_a_mistyped_check_once_the_user_approves() {
    const MISTYPED: &str = "nodee --test";
    let model = model(|call| match call.kind.as_str() {
        "merge" => Some(script::tasks(&[task("A", &["calc.js"], &[MISTYPED])])),
        "execute" => Some(work(call, &[("calc.js", RIGHT)], Value::Null)),
        "recover" => Some(Answer::text(format!(
            "RECOVER: {}",
            json!({ "action": "amend", "checks": [CHECK], "brief": "I mistyped it." })
        ))),
        _ => None,
    })
    .await;
    let stage = Stage::default();
    stage.commit_calc(WRONG, &tests(&[ONE, ADDS])).await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.calc_chat(&stage, &model).await;
    page.plan().await;
    page.sees("@before", "command not found").await;
    page.click("@approve").await;

    page.sees("@permission @reason", "I mistyped it.").await;
    page.sees("@amendment del", MISTYPED).await;
    page.sees("@amendment ins", CHECK).await;
    assert_eq!(page.texts("@amendment small").await, ["Checked by"]);
    assert_eq!(page.texts("@decide").await, ["Decline", "Approve"]);
    page.click("@decide[data-decision=once]").await;
    page.sees("@report[data-verdict=verified]", ADDS.0).await;
    page.click("@recovery @show-amendment").await;
    page.sees("@recovery", CHECK).await;
    assert_eq!(turns(&model, "fix", Some("A")), 0);
}

#[tokio::test]
async fn the_user_mends_one_failed_tasks_check_and_takes_another_as_it_is() {
    let model = model(|call| match (call.kind.as_str(), call.task.as_deref()) {
        ("merge", _) => Some(script::tasks(&[
            task("A", &["calc.js"], &["false"]),
            script::task("B", &[]),
        ])),
        ("execute" | "fix", Some("A")) => Some(work(call, &[("calc.js", RIGHT)], Value::Null)),
        ("execute" | "fix", Some("B")) => Some(script::write(call, "good enough\n")),
        _ => None,
    })
    .await;
    let stage = Stage::default();
    stage.commit_calc(WRONG, &tests(&[ONE, ADDS])).await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.calc_chat(&stage, &model).await;
    page.plan().await;
    page.click("@approve").await;
    page.counts("@stuck-task", 2).await;
    // The only other member is the lead, who may own no task.
    page.counts("@reassign", 0).await;
    let fixes = turns(&model, "fix", Some("A"));

    page.click("@stuck-task[data-task=A] @edit-terms").await;
    page.fill("checks", CHECK).await;
    page.fill("writes", "../elsewhere").await;
    page.click("@save-terms").await;
    page.sees("@terms-form @error", "../elsewhere").await;
    page.fill("writes", "calc.js").await;
    page.click("@save-terms").await;
    page.sees("@report[data-task=A][data-verdict=verified]", ADDS.0)
        .await;
    assert_eq!(turns(&model, "fix", Some("A")), fixes);

    page.counts("@stuck-task", 1).await;
    page.sees("@result[data-state=ready]", "incomplete").await;
    page.reach_back("take").await;
    page.enter().await;
    page.sees("@result @verdict[data-verdict=unproven]", "")
        .await;
    page.sees("@team-checks @doubt", "took as it was").await;
    page.click("@tab-tasks").await;
    page.sees("@task[data-task=B] @status.warn", "Taken as it was")
        .await;
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "").await;
    assert_eq!(stage.read("B.txt").unwrap(), "good enough\n");
    assert_eq!(stage.read("calc.js").unwrap(), RIGHT);
}
