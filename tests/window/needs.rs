//! The one list of what waits for the user.

use convene_tests::Answer;

use crate::{
    desktop::Desktop,
    support::{
        script::{self, GOAL, model},
        stage::Stage,
    },
};

#[tokio::test]
async fn each_thing_that_waits_is_counted_explained_and_settled_from_the_list() {
    let command = "echo right > A.txt";
    let model =
        model(move |call| (call.kind == "execute").then(|| script::run_command(call, command)))
            .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop
        .team_chat(&stage, &model.url(), &[("commands", "ask")])
        .await;
    page.click("@nav-needs").await;
    page.sees("@no-needs", "Nothing needs you").await;
    page.counts("@need-count", 0).await;

    page.click("@nav-team").await;
    page.send(GOAL).await;
    page.sees("@need-count", "1").await;
    page.click("@nav-needs").await;
    page.sees("@need[data-need=converge]", "API 团队").await;
    page.click("@open-need").await;
    page.click("@converge").await;

    page.click("@nav-needs").await;
    page.sees("@need[data-need=approval]", "A plan of 1 task")
        .await;
    page.click("@open-need").await;
    page.click("@approve").await;

    page.click("@nav-needs").await;
    page.sees("@need[data-need=permission]", "Coder").await;
    page.sees("@need @action", command).await;
    page.counts("@dismiss-need", 0).await;
    page.picture("needs").await;
    page.click("@need @decide[data-decision=once]").await;
    page.sees("@need[data-need=result]", "changes 1 file").await;
    page.has_focus("h1").await;

    page.click("@dismiss-need").await;
    page.sees("@no-needs", "").await;
    page.counts("@need-count", 0).await;
    page.click("@nav-team").await;
    page.sees("@result[data-state=ready]", "").await;
}

#[tokio::test]
async fn the_failure_of_one_team_stands_beside_the_question_of_another() {
    let model = model(|call| (call.kind == "execute").then(|| script::ask(call))).await;
    let refusing = script::model(|_| Some(Answer::status(400, "no such model"))).await;
    let stage = Stage::with_team(&refusing.url(), "", "");
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    stage.run(&["Another goal"]).await;

    page.click("@nav-needs").await;
    page.sees("@need[data-need=question]", "Which port?").await;
    page.sees("@need[data-need=failure]", "API team").await;
    page.sees("@need-count", "2").await;
    page.click("@need[data-need=failure] @open-need").await;
    page.sees("@chat-owner", "API team").await;
}
