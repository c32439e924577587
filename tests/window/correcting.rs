//! Going back to an earlier message, and getting past a wrong key.

use convene_tests::Answer;

use crate::{
    desktop::Desktop,
    page::Page,
    support::{
        script::{GOAL, model, plans_its_goal},
        stage::Stage,
    },
    together::holds,
};

#[tokio::test]
async fn a_personal_chat_is_edited_regenerated_and_begun_anew() {
    let model = model(|call| {
        Some(Answer::text(if call.brief.contains("Spaces?") {
            "Four."
        } else {
            "One."
        }))
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.add_provider(&model.url()).await;
    page.add_agent("Coder", "implementer", &[]).await;
    page.click("@agent-card").await;
    page.send("Tabs?").await;
    page.sees("@reply", "One.").await;
    page.counts("@delete-agent", 0).await;

    page.click("@edit-message").await;
    page.fill("edited", "Spaces?").await;
    page.picture("edit-message").await;
    page.click("@confirm-go-back").await;
    page.sees("@reply", "Four.").await;
    assert_eq!(page.texts("@user-message").await.len(), 1);
    page.picture("personal").await;
    page.click("@regenerate").await;
    page.until("a third call", async || model.calls().len() == 3)
        .await;
    assert!(!model.calls()[2].body.to_string().contains("Four."));
    page.sees("@regenerate", "").await;
    page.counts("@reply", 1).await;

    page.click("@new-conversation").await;
    page.sees("@empty-chat", "").await;
    page.click("@agent-settings").await;
    page.counts("@delete-agent", 1).await;
    page.click("@nav-conversations").await;
    page.counts("@conversation", 1).await;
    page.click("@show-archived").await;
    page.sees("@conversation", "Tabs?").await;
}

#[tokio::test]
async fn a_fork_has_the_result_as_it_stood_and_the_message_to_send_again() {
    let model = model(plans_its_goal).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    for (goal, files) in [("Please write A", "1"), ("Please write B", "2")] {
        page.send_and_approve(goal).await;
        page.sees("@tab-changes .count", files).await;
        page.sees("@result[data-state=ready]", "").await;
    }
    page.script(
        "[...document.querySelectorAll('[data-test=fork]')].pop().id = 'last'",
        Vec::new(),
    )
    .await;
    page.click("#last").await;
    holds(&page, "Please write B").await;
    page.counts("@nav-chat", 2).await;
    page.sees("@tab-changes .count", "1").await;
    page.picture("fork").await;
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "").await;
    assert_eq!(
        (stage.read("A.txt").is_some(), stage.read("B.txt")),
        (true, None)
    );
}

#[tokio::test]
async fn a_wrong_key_is_one_error_with_one_button_that_mends_it() {
    const KEY: &str = "sk-the-right-one-0123";
    let model = model(|call| {
        (!call.kind.is_empty() && call.key.as_deref() != Some(KEY))
            .then(|| Answer::status(401, "Wrong key"))
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.software_team(&model.url()).await;
    page.send(GOAL).await;
    let is_once = async |page: &Page| {
        page.sees("@enter-key", "").await;
        page.counts("@failure", 1).await;
        page.counts("@retry-turn, @try-again, @resume, @resume-team", 0)
            .await;
        let error = page.texts("@failure").await.concat();
        assert_eq!(
            page.texts("body")
                .await
                .concat()
                .matches(error.trim())
                .count(),
            1
        );
    };
    is_once(&page).await;
    page.picture("wrong-key").await;

    let page = desktop.restart(page, "INT").await;
    page.click("@nav-chat").await;
    is_once(&page).await;
    page.click("@enter-key").await;
    page.has_focus("[name=key]").await;
    page.keys(KEY).await;
    page.click("@save-provider").await;
    page.sees("@converge", "").await;
    page.counts("@member @status.bad", 0).await;

    let page = desktop.restart(page, "INT").await;
    page.click("@nav-settings").await;
    page.sees("@provider @key-missing", "").await;
}
