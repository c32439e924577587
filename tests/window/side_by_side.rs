//! Projects, and several conversations at once.

use std::fs;

use convene_tests::{Answer, Call, Gate, ModelServer, Service};

use crate::{
    desktop::Desktop,
    page::Page,
    support::{
        process::soon,
        script::{GOAL, model, plans_its_goal, run_command, task, tasks, usual},
        stage::Stage,
    },
};

async fn open_chat(page: &Page, title: &str) {
    page.click(&format!("@nav-chat:has([title^='{title}'])"))
        .await;
    page.sees("h1", title).await;
}

#[tokio::test]
async fn three_conversations_on_two_projects_work_at_once_and_are_all_applied_after_a_kill() {
    let gate = Gate::default();
    let held = gate.clone();
    let model = model(move |call| {
        (call.kind == "execute")
            .then(|| usual(call).after(&held))
            .or(plans_its_goal(call))
    })
    .await;
    let stage = Stage::default();
    let other = stage.project.with_file_name("billing");
    fs::create_dir(&other).unwrap();
    stage.git("init -b trunk").await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.click("@nav-settings").await;
    page.click("@edit-provider").await;
    page.fill("max_parallel", "3").await;
    page.click("@save-provider").await;
    page.click("@nav-team").await;
    page.send_and_approve("Please write A").await;
    page.sees("@chat-project", "my 项目").await;
    page.sees("@chat-branch", "trunk").await;
    page.click("@new-conversation").await;
    page.sees("@empty-chat", "").await;
    page.send_and_approve("Please write B").await;
    page.click("@new-conversation").await;
    page.pick("@empty-chat @add-project", &other).await;
    page.sees("@chat-project", "billing").await;
    page.picture("new-conversation").await;
    page.send_and_approve("Please write C").await;
    soon("all three to be at work", gate.reached_by(3)).await;
    page.counts("@nav-group[data-name='my 项目'] @nav-chat:has(.live)", 2)
        .await;
    page.counts("@nav-group[data-name=billing] @nav-chat:has(.live)", 1)
        .await;
    page.sees("@tab-tasks[aria-selected=true]", "").await;
    page.picture("three-at-work").await;

    let page = desktop.restart(page, "KILL").await;
    gate.open();
    page.click("@nav-needs").await;
    page.counts("@need", 3).await;
    page.picture("three-stopped").await;
    let goals = ["Please write A", "Please write B", "Please write C"];
    for goal in goals {
        open_chat(&page, goal).await;
        page.click("@resume").await;
    }
    page.click("@nav-conversations").await;
    page.counts("@conversation @status.warn", 3).await;
    for goal in goals {
        page.sees(
            &format!("@conversation[data-title='{goal}']"),
            "Ready to apply",
        )
        .await;
    }
    page.picture("three-ready").await;
    for goal in goals {
        open_chat(&page, goal).await;
        page.click("@apply").await;
        page.sees("@result[data-state=applied]", "").await;
    }
    page.counts("@need-count", 0).await;
    let has = |name: &str| [&stage.project, &other].map(|folder| folder.join(name).exists());
    assert_eq!(
        ["A.txt", "B.txt", "C.txt"].map(has),
        [[true, false], [true, false], [false, true]]
    );
}

#[tokio::test]
async fn two_results_on_one_file_are_pointed_out_and_the_second_is_brought_up_to_date() {
    let model = model(
        |call: &Call| match (call.kind.as_str(), call.task.as_deref()) {
            ("execute", Some("T-1")) => {
                Some(run_command(call, "printf 'right\\nright too\\n' > A.txt"))
            }
            ("execute", _) if call.brief.contains("Once more") => {
                Some(run_command(call, "echo right too > A.txt"))
            }
            _ => None,
        },
    )
    .await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.sees("@result[data-state=ready]", "").await;
    page.click("@new-in-project").await;
    page.sees("@empty-chat", "").await;
    page.send("Once more").await;
    page.click("@converge").await;
    page.sees("@overlap", "A.txt").await;
    page.picture("overlap").await;
    page.click("@approve").await;
    page.sees("@result[data-state=ready]", "").await;
    open_chat(&page, GOAL).await;
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "").await;

    open_chat(&page, "Once more").await;
    page.click("@apply").await;
    page.sees("@bring-up-to-date", "").await;
    page.picture("conflict").await;
    page.click("@bring-up-to-date").await;
    page.counts("@report", 2).await;
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "").await;
    assert_eq!(stage.read("A.txt").unwrap(), "right\nright too\n");
}

#[tokio::test]
async fn a_project_has_its_own_checks_and_its_conversations_are_filed() {
    let model = model(|_| None).await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.click("@chat-project").await;
    page.fill("name", "Billing").await;
    page.fill("checks", "cat README.md").await;
    page.click("@nav-workspace").await;
    page.click("@confirm-dialog @cancel").await;
    page.click("@save-project").await;
    page.sees("@saved", "").await;
    page.click("@new-conversation").await;
    page.send(GOAL).await;
    page.click("@converge").await;
    page.sees("@plan @baseline @check", "cat README.md").await;
    page.sees("@chat-project", "Billing").await;

    let choose = async |item: &str| {
        page.click("@chat-menu").await;
        page.click(item).await;
    };
    choose("@rename-chat").await;
    page.fill("title", "請求書").await;
    page.click("@save-title").await;
    page.sees("@nav-group[data-name=Billing] @nav-chat", "請求書")
        .await;
    page.click("@nav-project").await;
    choose("@pin-chat").await;
    page.sees("@conversation:has([aria-label=Pinned])", "請求書")
        .await;
    page.picture("project").await;
    choose("@archive-chat").await;
    page.counts("@nav-chat, @conversation, @need-count", 0)
        .await;
    page.click("@show-archived").await;
    choose("@delete-chat").await;
    page.click("@confirm").await;
    page.counts("@conversation", 0).await;
}

#[tokio::test]
async fn from_an_empty_start_with_a_key_a_result_is_applied_in_ten_clicks() {
    const KEY: &str = "made-up-key-0123456789";
    let script = |call: &Call| match call.kind.as_str() {
        "merge" => {
            let mut task = task("A", &[]);
            task["agent"] = "implementer".into();
            tasks(&[task])
        }
        "" => Answer::text("Hello"),
        _ => usual(call),
    };
    let model = ModelServer::strict(Service::Azure, KEY, script).await;
    let mut stage = Stage::default();
    stage.variables = vec![
        ("AZURE_OPENAI_API_KEY", KEY.to_owned()),
        ("AZURE_OPENAI_ENDPOINT", model.origin() + "/openai/v1"),
    ];
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    page.script(
        "window.clicks = 0; addEventListener('click', () => clicks++, true)",
        Vec::new(),
    )
    .await;
    page.click("@source[data-name='Azure OpenAI']").await;
    page.pick("@choose-folder", &stage.project).await;
    page.click("@first-team").await;
    page.send_and_approve(GOAL).await;
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "").await;
    assert_eq!(stage.read("A.txt").unwrap(), "right\n");
    // The system's dialog takes one to choose the folder, and one to close it.
    let clicks = page
        .script("return clicks", Vec::new())
        .await
        .as_u64()
        .unwrap()
        + 2;
    assert!(clicks <= 10, "{clicks}");
}
