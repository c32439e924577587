//! Claims against evidence, permissions, the diff, apply and undo.

use std::{
    fs,
    sync::atomic::{AtomicUsize, Ordering},
};

use crate::{
    desktop::Desktop,
    support::{
        script::{self, GOAL, model, task, turns},
        stage::Stage,
    },
};

#[tokio::test]
async fn a_false_done_is_shown_beside_the_evidence_and_can_be_retried() {
    // Three rounds of two calls each are wrong; what comes after the retry is right.
    let calls = AtomicUsize::new(0);
    let model = model(
        move |call| match (call.kind.as_str(), call.task.as_deref()) {
            ("merge", _) => Some(script::tasks(&[task("A", &[]), task("B", &["A"])])),
            (_, Some("A")) if calls.fetch_add(1, Ordering::SeqCst) < 6 => {
                Some(script::write(call, "wrong\n"))
            }
            _ => None,
        },
    )
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;

    page.sees("@report[data-verdict=failed] @claim", "Wrote A.txt")
        .await;
    page.sees(
        "@report[data-verdict=failed] @evidence @check[data-passed=false]",
        "grep -q right A.txt",
    )
    .await;
    page.counts("@report[data-verdict=sent_back]", 2).await;
    page.sees("@stuck-task[data-task=A]", "").await;
    page.picture("false-done").await;
    assert_eq!(turns(&model, "execute", Some("B")), 0);

    page.click("@retry").await;
    page.counts("@report[data-verdict=verified]", 2).await;
}

#[tokio::test]
async fn a_command_runs_only_once_the_user_has_allowed_exactly_it() {
    let model = model(|call| match call.kind.as_str() {
        "execute" => Some(script::run_command(call, "echo right, but refused > A.txt")),
        "fix" => Some(script::run_command(call, "echo right > A.txt")),
        _ => None,
    })
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop
        .team_chat(&stage, &model.url(), &[("commands", "ask")])
        .await;
    page.send_and_approve(GOAL).await;

    page.sees("@permission", "Coder").await;
    page.sees("@permission @action", "echo right, but refused > A.txt")
        .await;
    page.picture("permission").await;
    page.click("@decide[data-decision=deny]").await;
    page.sees("@report[data-verdict=sent_back]", "").await;
    page.sees("@permission @action", "echo right > A.txt").await;
    page.click("@decide[data-decision=for_team]").await;
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "").await;
    assert_eq!(stage.read("A.txt").unwrap(), "right\n");

    page.click("@team-settings").await;
    page.click("@advanced").await;
    page.sees("@grant", "echo right > A.txt").await;
}

#[tokio::test]
async fn the_user_edits_the_plan_reads_the_diff_applies_part_and_undoes_it() {
    let model = model(|call| {
        (call.kind == "merge").then(|| script::tasks(&["A", "B", "C"].map(|id| task(id, &[]))))
    })
    .await;
    let stage = Stage::default();
    fs::write(stage.project.join("A.txt"), "old line\n").unwrap();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send(GOAL).await;
    page.click("@converge").await;
    page.click("@edit-plan").await;
    page.click("@add-task").await;
    let only_owner = "@task-form[data-task=T-1] [name=agent]:has(option:only-child)";
    page.sees(only_owner, "coder").await;
    page.click("@task-form[data-task=T-1] @remove-task").await;
    page.click("@task-form[data-task=C] @remove-task").await;
    page.click("@save-plan").await;
    page.counts("@plan @plan-task", 2).await;
    page.click("@approve").await;

    page.click("@view-changes").await;
    page.sees("@file[data-path='A.txt'] @diff-line", "old line")
        .await;
    page.sees("@file[data-path='A.txt'] @diff-line", "right")
        .await;
    page.counts("@file", 2).await;
    page.picture("diff").await;
    assert_eq!(turns(&model, "execute", Some("C")), 0);

    page.click("[name=apply][value='B.txt']").await;
    page.click("@apply-chosen").await;
    page.sees("@undo", "").await;
    assert_eq!(
        (stage.read("A.txt"), stage.read("B.txt")),
        (Some("right\n".into()), None)
    );

    fs::write(stage.project.join("README.md"), "Edited since.\n").unwrap();
    page.click("@undo").await;
    page.counts("@undo", 0).await;
    assert_eq!(stage.read("A.txt").unwrap(), "old line\n");
    assert_eq!(stage.read("README.md").unwrap(), "Edited since.\n");

    fs::write(stage.project.join("A.txt"), "my own line\n").unwrap();
    page.click("@apply").await;
    page.sees("@result @error", "A.txt").await;
    assert_eq!(
        (stage.read("A.txt"), stage.read("B.txt")),
        (Some("my own line\n".into()), None)
    );
}
