//! A walk through the main pages: to check them with axe-core, and to look at them.

use std::{
    cell::RefCell,
    env, fs,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use convene_tests::Answer;
use serde_json::{Value, json};

use crate::{
    calc::{ADDS, MISTAKEN, ONE, RED, RIGHT, TESTS, UNTESTED, WRONG, mending, task, tests, work},
    changes,
    desktop::Desktop,
    first_start::ollama,
    page::Page,
    support::{
        script::{self, GOAL, model},
        stage::Stage,
    },
};

/// It is not awaited, since WebDriver gives a script less time than a busy machine may need.
const AXE: &str = "
    window.findings = null;
    axe.run(document, { resultTypes: ['violations'], preload: false })
        .then(({ violations }) => violations
            .filter(({ impact }) => impact === 'serious' || impact === 'critical')
            .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)))
        .catch((error) => [String(error)])
        .then((findings) => { window.findings = findings; });";

/// The parts that scroll only up and down, and would cut off what is too wide.
const TOO_WIDE: &str = "
    return [...document.querySelectorAll('body, main, header, .scroll, dialog[open]')]
        .filter((part) => part.scrollWidth > part.clientWidth + 1)
        .map((part) => `too wide: ${part.cloneNode().outerHTML}`);";

async fn stage(locale: &'static str) -> Stage {
    let mut stage = Stage::default();
    stage.locale = locale;
    stage.variables = vec![
        ("ANTHROPIC_API_KEY", "sk-unused".to_owned()),
        (
            "OLLAMA_HOST",
            ollama(Arc::new(Mutex::new(vec!["large", "small"]))).await,
        ),
    ];
    stage
}

/// Stops once `selector` is shown, in dark and in light.
pub async fn stop(page: &Page, look: &impl AsyncFn(&str), name: &str, selector: &str) {
    page.sees(selector, "").await;
    for theme in ["dark", "light"] {
        let turn = "document.documentElement.dataset.theme = arguments[0]";
        page.script(turn, vec![json!(theme)]).await;
        look(&format!("{name}-{theme}")).await;
    }
}

async fn walk(page: &Page, stage: &Stage, look: impl AsyncFn(&str)) {
    let model = model(|_| None).await;
    let stop = async |name: &str, selector: &str| stop(page, &look, name, selector).await;
    let visit = async |button: &str, name: &str, selector: &str| {
        page.click(button).await;
        stop(name, selector).await;
    };

    page.finds("Ollama", "2").await;
    visit(
        "@source[data-name=Ollama]",
        "first-start",
        "[name=first_model]",
    )
    .await;
    visit("@connect-model", "provider", "@provider-form").await;
    page.click("@provider-form @cancel").await;
    visit("@nav-needs", "no-needs", "@no-needs").await;

    page.add_provider(&model.url()).await;
    stop("settings", "@sandbox").await;
    page.click("@nav-workspace").await;
    visit("@new-agent", "new-agent", "@save-agent").await;
    page.add_agent("Lead", "lead", &[]).await;
    page.add_agent("Coder", "implementer", &[]).await;
    page.draft_team(stage).await;
    stop("new-team", "@team-form").await;
    page.click("@save-team").await;

    page.send(GOAL).await;
    visit("@converge", "plan", "@approve:enabled").await;
    visit("@nav-needs", "needs", "@need[data-need=approval]").await;
    page.click("@open-need").await;
    visit("@approve", "result", "@result[data-state=ready]").await;
    visit("@tab-tasks", "tasks", "@task").await;
    page.click("@nav-search").await;
    page.fill("query", "file").await;
    stop("search", "@hit").await;
    visit("@hit", "run", "@reply").await;
    page.click("@nav-workspace").await;
    visit("@team-menu", "workspace", "@delete-team").await;
    visit("@agent-card", "agent", "@agent-page").await;
    visit("@agent-settings", "agent-settings", "@save-agent").await;
    visit("@nav-conversations", "conversations", "@conversation").await;
    visit("@nav-project", "project", "@project-form").await;
    visit(
        "@new-conversation",
        "new-conversation",
        "[name=chat_project]",
    )
    .await;
    visit("@switch-model", "switch-model", "@model-form").await;
    page.click("@model-form @cancel").await;
    page.send(GOAL).await;
    visit("@converge", "overlap", "@overlap").await;
    visit("@edit-message", "edit-message", "@go-back-form").await;
    page.click("@go-back-form @cancel").await;
    page.click("@nav-settings").await;
    visit("@add-role", "role", "@role-form").await;
    page.click("@role-form @cancel").await;
    visit("@nav-palette", "palette", "@palette-entry").await;
}

/// One run with all that a proof can show or ask.
async fn walk_proof(desktop: &Desktop, stage: &Stage, look: impl AsyncFn(&Page, &str)) {
    let (code, mended) = (format!("{RIGHT}{UNTESTED}"), tests(&[ONE, ADDS, RED]));
    let model = model(move |call| match (call.kind.as_str(), call.task.as_deref()) {
        ("merge", _) => {
            let mut notes = task("B", &["B.txt"], &[]);
            notes["after"] = json!(["A"]);
            notes["changes_tests"] = json!(["test/notes.test.js"]);
            Some(script::tasks(&[mending(), notes, script::task("C", &["B"])]))
        }
        ("execute", Some("A")) => Some(work(
            call,
            &[("calc.js", &code), (TESTS, &mended)],
            json!({ "test_notes": ["The test expected the difference, which was the bug."] }),
        )),
        ("execute", Some("B")) => Some(work(
            call,
            &[("B.txt", "Notes\n")],
            json!({ "result": ["The README should link to the notes"], "needs_files": ["README.md"] }),
        )),
        ("execute" | "fix", Some("C")) => Some(work(call, &[("C.txt", "wrong\n")], Value::Null)),
        _ => None,
    })
    .await;
    stage
        .commit_calc(WRONG, &tests(&[ONE, MISTAKEN, RED]))
        .await;
    let page = &desktop.calc_chat(stage, &model).await;
    let look = async |name: &str| look(page, name).await;
    let stop = async |name: &str, selector: &str| stop(page, &look, name, selector).await;
    let visit = async |button: &str, name: &str, selector: &str| {
        page.click(button).await;
        stop(name, selector).await;
    };

    page.plan().await;
    stop("baseline", "@known-failure").await;
    visit("@approve", "changed-test", "@permission @old").await;
    visit("@nav-needs", "changed-test-need", "@need @old").await;
    page.click("@open-need").await;
    page.click("@tab-tasks").await;
    visit("@decide[data-decision=once]", "amendment", "@amendment").await;
    visit("@report @unnoticed @show-remark", "report", "@headline").await;
    page.click("@decide[data-decision=once]").await;
    page.sees("@result[data-state=ready]", "").await;
    visit("@stuck-task @edit-terms", "terms", "@terms-form").await;
    visit("@terms-form @cancel", "stuck", "@stuck-task @take").await;
    page.click("@stuck-task @take").await;
    page.sees("@result @verdict[data-verdict=unproven]", "")
        .await;
    stop("only-known", "@plan-repair").await;
    visit("@view-changes", "unnoticed", "@tried").await;
    page.click("@apply-chosen").await;
    page.sees("@result[data-state=applied]", "").await;
    visit("@verify", "verification", "@verification @old").await;
    page.click("@verification @close").await;
    visit("@nav-workspace", "verdict", "@team-card @verdict").await;
}

/// A result of documents that will not apply, and then a key that has stopped working.
async fn walk_result(desktop: &Desktop, stage: &Stage, look: impl AsyncFn(&Page, &str)) {
    let files = [
        (
            "report.md",
            "# 潮汐 Tides\n\n**注意：**$E = mc^2$\n\n```mermaid\nflowchart LR\n  Moon --> 潮汐\n```\n",
        ),
        ("prices.csv", "名称,Price\nTea,3\n"),
        (
            "chart.svg",
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="99" height="40"><text y="20">Tides</text></svg>"#,
        ),
        (
            "page.html",
            "<!doctype html><h1>Invoice</h1><p>Due soon</p>",
        ),
    ];
    let model = model(move |call| match call.kind.as_str() {
        _ if call.brief.contains("Once more") => Some(Answer::status(401, "Wrong key")),
        "merge" => Some(script::tasks(&[task("A", &["**"], &[])])),
        "execute" => Some(work(call, &files, Value::Null)),
        _ => None,
    })
    .await;
    let page = &desktop.team_chat(stage, &model.url(), &[]).await;
    let look = async |name: &str| look(page, name).await;
    let stop = async |name: &str, selector: &str| stop(page, &look, name, selector).await;

    page.send_and_approve(GOAL).await;
    page.click("@view-changes").await;
    for ((path, _), shown) in files
        .iter()
        .zip(["@diagram", "@sheet", "@drawing", "@page"])
    {
        page.click(&format!("@file[data-path='{path}'] @preview"))
            .await;
        stop(path, shown).await;
        page.click("@preview-dialog @close").await;
    }
    page.click("@close-changes").await;
    stage.put_file("report.md", "The user's own.\n");
    page.click("@apply").await;
    stop("conflict", "@bring-up-to-date").await;
    page.send("Once more").await;
    stop("wrong-key", "@enter-key").await;
    page.counts("@bring-up-to-date", 0).await;
}

/// The Changes tab in each of its forms, and what leads on from it.
async fn walk_changes(desktop: &Desktop, stage: &Stage, look: impl AsyncFn(&Page, &str)) {
    let model = changes::team(changes::WORK).await;
    let repository =
        "git init -qb main; git add -A; git commit -qm First; git remote add origin ../remote.git";
    stage
        .sh(&format!("{}; {repository}", changes::BEFORE))
        .await;
    let page = &desktop.team_chat(stage, &model.url(), &[]).await;
    let look = async |name: &str| look(page, name).await;
    let visit = async |button: &str, name: &str, selector: &str| {
        page.click(button).await;
        stop(page, &look, name, selector).await;
    };
    page.send_and_approve(GOAL).await;
    page.sees("@result[data-state=ready]", "").await;
    page.send("/review @coder").await;
    visit("@reproduction", "findings", "@findings pre").await;
    page.click("@try-it").await;
    page.fill("trial_command", "cat new.txt").await;
    visit("@start-trial", "trial", ".note@trial-state").await;
    page.click("@trial-dialog @close").await;
    visit("@ship", "ship", "@open-pull").await;
    page.click("@ship-dialog @close").await;
    page.click("@view-changes").await;
    visit("@toggle-file-list", "changes", "@diff @finding").await;
    page.click("@leave-out-hunk").await;
    visit("@toggle-split", "split", "@diff-pair").await;
}

/// In the narrowest window.
pub async fn look_for_faults(desktop: &Desktop, stage: &Stage, page: &Page, name: &str) {
    if page.script("return !window.axe", Vec::new()).await == true {
        resize(desktop, stage, page, 900).await;
        page.script(&axe(), Vec::new()).await;
    }
    page.picture(&format!("narrow-{name}")).await;
    assert_eq!(faults(page).await, [""; 0], "{name}");
}

async fn resize(desktop: &Desktop, stage: &Stage, page: &Page, width: u32) {
    let resize = format!("search --onlyvisible --name ^Convene$ windowsize {width} 800");
    page.until("the new width", async || {
        desktop.windows(stage, &resize).await;
        page.script("return innerWidth", Vec::new()).await == width
    })
    .await;
}

fn axe() -> String {
    let home = PathBuf::from(env::var_os("HOME").expect("a home folder"));
    fs::read_to_string(home.join(".cache/convene/axe/node_modules/axe-core/axe.min.js"))
        .expect("scripts/test installs axe-core")
}

async fn faults(page: &Page) -> Vec<String> {
    let findings = async || page.script("return window.findings", Vec::new()).await;
    page.script(AXE, Vec::new()).await;
    page.until("axe-core", async || findings().await.is_array())
        .await;
    [findings().await, page.script(TOO_WIDE, Vec::new()).await]
        .into_iter()
        .flat_map(|faults| serde_json::from_value::<Vec<String>>(faults).expect("texts"))
        .collect()
}

#[tokio::test]
async fn the_main_pages_have_no_serious_accessibility_fault_and_fit_the_narrowest_window() {
    let stage = stage("en_US").await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    resize(&desktop, &stage, &page, 900).await;
    page.script(&axe(), Vec::new()).await;

    // So that finding nothing means something.
    page.script(
        "document.querySelector('nav').append(document.createElement('button'))",
        Vec::new(),
    )
    .await;
    assert!(faults(&page).await.concat().contains("button-name"));
    page.script(
        "document.querySelector('nav').lastChild.remove()",
        Vec::new(),
    )
    .await;

    let found = RefCell::new(Vec::new());
    walk(&page, &stage, async |name| {
        for fault in faults(&page).await {
            found.borrow_mut().push(format!("{name}: {fault}"));
        }
    })
    .await;
    assert!(found.borrow().is_empty(), "{}", found.borrow().join("\n"));
}

#[tokio::test]
async fn what_a_proof_shows_has_no_serious_accessibility_fault_and_fits_the_narrowest_window() {
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    walk_proof(&desktop, &stage, async |page, name| {
        look_for_faults(&desktop, &stage, page, name).await
    })
    .await;
}

#[tokio::test]
async fn the_changes_tab_and_its_dialogs_have_no_serious_accessibility_fault_and_fit_the_narrowest_window()
 {
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    walk_changes(&desktop, &stage, async |page, name| {
        look_for_faults(&desktop, &stage, page, name).await
    })
    .await;
}

#[tokio::test]
#[ignore = "takes pictures to look at, into CONVENE_TEST_PICTURES"]
async fn tour_of_proof() {
    for locale in ["en_US", "zh_CN", "ja_JP"] {
        let stage = stage(locale).await;
        let desktop = Desktop::start(&stage).await;
        walk_proof(&desktop, &stage, async |page, name| {
            page.picture(&format!("proof-{locale}-{name}")).await;
        })
        .await;
    }
}

#[tokio::test]
#[ignore = "takes pictures to look at, into CONVENE_TEST_PICTURES"]
async fn tour() {
    for locale in ["en_US", "zh_CN", "ja_JP"] {
        let stage = stage(locale).await;
        let desktop = Desktop::start(&stage).await;
        let page = desktop.open().await;
        walk(&page, &stage, async |name| {
            for width in [900, 1280] {
                resize(&desktop, &stage, &page, width).await;
                page.picture(&format!("tour-{locale}-{width}-{name}")).await;
            }
        })
        .await;
    }
}

#[tokio::test]
#[ignore = "takes pictures to look at, into CONVENE_TEST_PICTURES"]
async fn tour_of_result() {
    for locale in ["en_US", "zh_CN"] {
        let stage = stage(locale).await;
        let desktop = Desktop::start(&stage).await;
        walk_result(&desktop, &stage, async |page, name| {
            resize(&desktop, &stage, page, 900).await;
            page.picture(&format!("result-{locale}-{name}")).await;
        })
        .await;
    }
}

#[tokio::test]
#[ignore = "takes pictures to look at, into CONVENE_TEST_PICTURES"]
async fn tour_of_changes() {
    for locale in ["zh_CN", "ja_JP"] {
        let stage = stage(locale).await;
        let desktop = Desktop::start(&stage).await;
        walk_changes(&desktop, &stage, async |page, name| {
            resize(&desktop, &stage, page, 900).await;
            page.picture(&format!("changes-{locale}-{name}")).await;
        })
        .await;
    }
}
