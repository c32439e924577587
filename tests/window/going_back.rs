//! Earlier work stays within reach: other conversations, earlier applies and unfinished tasks.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use convene_tests::{Answer, Call};

use crate::{
    desktop::Desktop,
    support::{
        script::{self, GOAL, model, task},
        stage::Stage,
    },
};

const FOLLOW_UP: &str = "Now the second file";

fn plans_b(call: &Call) -> Option<Answer> {
    let asked = call.body.to_string().contains(FOLLOW_UP);
    match call.kind.as_str() {
        "steer" if asked => Some(script::steer("A small job.", "direct")),
        "merge" if asked => Some(script::tasks(&[task("B", &[])])),
        _ => None,
    }
}

#[tokio::test]
async fn an_earlier_conversation_shows_its_unapplied_result_and_applies_it_to_its_own_folder() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let elsewhere = stage.path("elsewhere");
    fs::create_dir(&elsewhere).unwrap();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send(GOAL).await;
    page.click("@converge").await;
    page.sees("@plan @no-team-checks", "combined result").await;
    page.sees("@plan @sandbox", "sandbox").await;
    page.picture("approval").await;
    page.click("@approve").await;
    page.sees("@result[data-state=ready]", "").await;
    page.click("@new-conversation").await;
    page.pick("@empty-chat @add-project", &elsewhere).await;
    page.sees("@chat-project", "elsewhere").await;
    page.send("Something else").await;
    page.sees("@converge", "").await;
    page.click("@nav-conversations").await;
    let earlier = format!("@conversation[data-title='{GOAL}']");
    page.sees(&earlier, "Ready to apply").await;
    page.picture("conversations").await;

    page.click(&format!("{earlier} @open-conversation")).await;
    page.sees("@user-message", GOAL).await;
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "my 项目").await;
    assert_eq!(stage.read("A.txt").unwrap(), "right\n");
    assert!(!elsewhere.join("A.txt").exists());
}

#[tokio::test]
async fn an_incomplete_run_can_be_mended_after_a_question_and_an_earlier_apply_still_undone() {
    const QUESTION: &str = "Why did that fail?";
    const ANSWER: &str = "The content was wrong.";
    let able = Arc::new(AtomicBool::new(false));
    let is_able = able.clone();
    let model = model(move |call| match call.kind.as_str() {
        "steer" if call.brief.contains(QUESTION) => Some(script::steer(ANSWER, "wait")),
        "execute" | "fix" if call.task.as_deref() == Some("B") => {
            (!is_able.load(Ordering::SeqCst)).then(|| script::write(call, "wrong\n"))
        }
        _ => plans_b(call),
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "").await;
    page.send(FOLLOW_UP).await;
    page.click("@approve").await;
    page.sees("@result[data-state=earlier] @undo", "earlier")
        .await;
    page.sees("@stuck-task", "Write file B").await;

    page.send(QUESTION).await;
    page.sees("@team-page", ANSWER).await;
    page.sees("@stuck-task @skip", "").await;
    page.picture("after-a-question").await;
    able.store(true, Ordering::SeqCst);
    page.click("@stuck-task @retry").await;
    page.sees("@result[data-state=ready]", "not in your folder yet")
        .await;
    page.sees("@undo", "earlier").await;
    page.picture("earlier-apply").await;

    page.click("@discard").await;
    page.click("@confirm").await;
    page.click("@result[data-state=earlier] @undo").await;
    page.sees("@result[data-state=ready]", "1 file").await;
    assert_eq!((stage.read("A.txt"), stage.read("B.txt")), (None, None));
}

#[tokio::test]
async fn a_result_with_a_file_that_became_off_limits_offers_the_other_files() {
    let model = model(|call| match call.kind.as_str() {
        "steer" if call.brief.contains(FOLLOW_UP) => Some(Answer::text(
            r#"Yes. NEXT: {"step": "direct", "offLimits": ["A.txt"]}"#,
        )),
        _ => plans_b(call),
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.sees("@result[data-state=ready]", "").await;
    page.send(FOLLOW_UP).await;
    page.click("@approve").await;

    page.sees("@result @withheld", "A.txt").await;
    page.counts("@apply, @prompt, @stuck-task", 0).await;
    page.picture("off-limits").await;
    page.click("@view-changes").await;
    page.click("@apply-chosen").await;
    page.sees("@result", "still to apply").await;
    assert_eq!(
        (stage.read("A.txt"), stage.read("B.txt")),
        (None, Some("right\n".into()))
    );
}

#[tokio::test]
async fn the_result_bar_names_a_new_secret_and_another_branch_and_the_user_decides() {
    let model = model(|call| {
        let text = "right\nDATABASE_URL=postgres://app:Zq81vLx0Tt4w@db.internal/app\n";
        (call.kind == "execute").then(|| script::write(call, text))
    })
    .await;
    let stage = Stage::default();
    let git = async |arguments: &str| {
        let status = stage.command("git").args(arguments.split(' ')).status();
        assert!(status.await.unwrap().success());
    };
    git("init -qb main").await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.sees("@result @new-secrets", "A.txt").await;

    git("checkout -qb release").await;
    page.click("@apply").await;
    page.sees("@result", "belongs to the branch main").await;
    page.picture("other-branch").await;
    assert_eq!(stage.read("A.txt"), None);
    page.click("@on-branch").await;
    page.sees("@result[data-state=applied]", "").await;
    assert!(stage.read("A.txt").is_some());

    git("checkout -qb third").await;
    page.click("@undo").await;
    page.sees("@on-branch", "third").await;
    page.click("@on-branch").await;
    page.sees("@result[data-state=ready]", "").await;
    assert_eq!(stage.read("A.txt"), None);
}
