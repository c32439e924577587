//! A pull request on a real Gitea, from the window.

use crate::{
    desktop::Desktop,
    every_page::{look_for_faults, stop},
    support::{
        gitea::Gitea,
        script::{model, run_command},
        stage::Stage,
    },
};

#[tokio::test]
async fn feedback_on_a_pull_request_lands_in_needs_you_and_one_click_has_it_answered() {
    let model = model(|call| {
        (call.kind == "execute" && call.task.as_deref() == Some("T-1"))
            .then(|| run_command(call, "echo please >> A.txt"))
    })
    .await;
    let mut stage = Stage::default();
    let gitea = Gitea::start(&mut stage).await;
    let issue = gitea
        .issue(&stage, "Add the right file", "It is missing.")
        .await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(&issue).await;
    page.sees("h1", "Add the right file").await;

    page.click("@ship").await;
    page.sees("[name=commit_message]", "feat: add the right file")
        .await;
    page.fill("commit_message", "feat: add A").await;
    page.click("@show-pull-text").await;
    page.sees("[name=pull_text]", "Closes #1").await;
    page.picture("ship").await;
    page.click("@open-pull").await;
    page.sees("@shipment", "Pull request #2").await;
    assert_eq!(gitea.get(&stage, "pulls/2").await["title"], "feat: add A");

    gitea.object(&stage, 2, "Say <b>please</b>").await;
    // Open pull requests are read at each start, and then once a minute.
    let page = desktop.restart(page, "KILL").await;
    let look = async |name: &str| look_for_faults(&desktop, &stage, &page, name).await;
    page.click("@nav-needs").await;
    page.sees("@need[data-need=feedback]", "1 failed check · 1 comment")
        .await;
    page.counts("@need", 1).await;
    stop(&page, &look, "feedback-need", "@need").await;
    page.click("@open-need").await;
    page.click("@show-feedback").await;
    page.sees("@feedback", "Say <b>please</b>").await;
    stop(&page, &look, "feedback", "@feedback").await;
    page.click("@nav-needs").await;
    page.click("@need @answer-pull").await;

    let open = page.click("@need[data-need=result] @open-need");
    page.hold("chat_view", open).await;
    page.sees("@ship-more:disabled", "").await;
    page.release().await;
    page.click("@ship-more").await;
    page.sees("@open-pull", "Push to #2").await;
    assert_eq!(
        stage
            .sh("git rev-list --count main..origin/convene/add-the-right-file")
            .await,
        "1\n"
    );
    page.click("@open-pull").await;
    page.counts("@ship-dialog, @ship-more, @answer-pull", 0)
        .await;
    assert_eq!(
        stage
            .sh("git show origin/convene/add-the-right-file:A.txt; git status -s")
            .await,
        "right\nplease\n"
    );
}
