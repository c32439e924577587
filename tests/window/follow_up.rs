//! What a user can do with a result besides applying it, and with the conversation after it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::{
    desktop::Desktop,
    support::{
        script::{self, GOAL, model, task},
        stage::Stage,
    },
};

#[tokio::test]
async fn a_comment_on_a_line_goes_back_to_the_team_and_the_whole_result_becomes_a_branch() {
    const COMMENT: &str = "Say this in a second file too";
    let model = model(|call| match call.kind.as_str() {
        "steer" if call.brief.contains(COMMENT) => Some(script::steer("A small job.", "direct")),
        "merge" if call.body.to_string().contains(COMMENT) => {
            Some(script::tasks(&[task("B", &[])]))
        }
        _ => None,
    })
    .await;
    let stage = Stage::default();
    for command in ["init", "add .", "commit -m First"] {
        stage.git(command).await;
    }
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;

    page.click("@view-changes").await;
    page.click("@file[data-path='A.txt'] @comment-line").await;
    page.fill("comment", COMMENT).await;
    page.click("@send-comments").await;
    page.sees("@user-message", COMMENT).await;
    page.sees("@user-message", "A.txt:1").await;
    page.click("@approve").await;
    page.counts("@report[data-verdict=verified]", 2).await;

    page.click("@view-changes").await;
    page.counts("@file", 2).await;
    page.click("@pane-changes @ship").await;
    page.sees("@ship-dialog", "uncommitted").await;
    page.fill("branch", "team/files").await;
    page.click("@create-branch").await;
    page.sees("@branched", "team/files").await;
    assert_eq!(
        stage.git("diff --name-only HEAD team/files").await,
        "A.txt\nB.txt"
    );
    assert_eq!(stage.git("status --porcelain").await, "");
}

#[tokio::test]
async fn one_click_plans_the_repair_of_a_failed_team_check_and_the_result_can_be_discarded() {
    const FAILURE: &str = "B.txt: No such file";
    const QUESTION: &str = "Which check failed?";
    const ANSWER: &str = "The one that reads both files.";
    let plans = AtomicUsize::new(0);
    let answered = AtomicBool::new(false);
    let model = model(move |call| {
        let repairing = call.body.to_string().contains(FAILURE);
        match call.kind.as_str() {
            "steer" if call.brief.contains(QUESTION) && !answered.swap(true, Ordering::SeqCst) => {
                Some(script::steer(ANSWER, "wait"))
            }
            "steer" if repairing => Some(script::steer("A small job.", "direct")),
            // It leaves its own repair, which could not go beyond A's scope.
            "merge" => match plans.fetch_add(1, Ordering::SeqCst) {
                0 => None,
                1 => Some(script::tasks(&[])),
                _ => Some(script::tasks(&[task("B", &[])])),
            },
            _ => None,
        }
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.click("@team-settings").await;
    page.fill("checks", "LC_ALL=C cat A.txt B.txt").await;
    page.click("@save-team").await;
    page.send_and_approve(GOAL).await;

    page.sees("@team-checks @check[data-passed=false]", FAILURE)
        .await;
    page.sees("@plan-repair", "").await;
    page.send(QUESTION).await;
    page.sees("@team-page", ANSWER).await;
    page.click("@plan-repair").await;
    page.sees("@plan @plan-task", "Write file B").await;
    page.click("@approve").await;
    page.sees("@team-checks @check[data-passed=true]", "cat A.txt B.txt")
        .await;

    page.click("@discard").await;
    page.click("@confirm").await;
    page.counts("@result", 0).await;
    assert_eq!(stage.shown().await["result"], "discarded");
    assert_eq!((stage.read("A.txt"), stage.read("B.txt")), (None, None));
}

#[tokio::test]
async fn an_edit_of_the_context_reaches_the_team_and_a_new_conversation_leaves_it_behind() {
    const DECISION: &str = "Indent with tabs";
    let model = model(|_| None).await;
    let latest_call = || model.calls().pop().expect("a call").body.to_string();
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send(GOAL).await;
    page.sees("@converge", "").await;

    page.click("@tab-context").await;
    page.click("@edit-context").await;
    page.fill("decisions", DECISION).await;
    page.click("@save-context").await;
    page.sees("@context", DECISION).await;
    page.click("@converge").await;
    page.sees("@approve", "").await;
    assert!(latest_call().contains(DECISION));

    page.click("@new-conversation").await;
    page.sees("@empty-chat", "").await;
    page.send("Something else").await;
    page.sees("@converge", "").await;
    let afresh = latest_call();
    assert!(afresh.contains("Something else"));
    assert!(!afresh.contains(DECISION) && !afresh.contains(GOAL));
}
