//! A walk through the main pages: to check them with axe-core, and to look at them.

use std::{
    cell::RefCell,
    env, fs,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use serde_json::json;

use crate::{
    desktop::Desktop,
    first_start::ollama,
    page::Page,
    support::{
        script::{GOAL, model},
        stage::Stage,
    },
};

const FINDINGS: &str = "
    return axe.run(document, { resultTypes: ['violations'], preload: false }).then(({ violations }) => violations
        .filter(({ impact }) => impact === 'serious' || impact === 'critical')
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 200)} ${node.failureSummary}`)));";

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

/// Stops at each page, in light and in dark.
async fn walk(page: &Page, stage: &Stage, look: impl AsyncFn(&str)) {
    let model = model(|_| None).await;
    let stop = async |name: &str, selector: &str| {
        page.sees(selector, "").await;
        for theme in ["dark", "light"] {
            let turn = "document.documentElement.dataset.theme = arguments[0]";
            page.script(turn, vec![json!(theme)]).await;
            look(&format!("{name}-{theme}")).await;
        }
    };
    let visit = async |button: &str, name: &str, selector: &str| {
        page.click(button).await;
        stop(name, selector).await;
    };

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
    visit("@nav-palette", "palette", "@palette-entry").await;
}

async fn resize(desktop: &Desktop, stage: &Stage, page: &Page, width: u32) {
    let resize = format!("search --onlyvisible --name ^Convene$ windowsize {width} 800");
    desktop.windows(stage, &resize).await;
    page.until("the new width", async || {
        page.script("return innerWidth", Vec::new()).await == width
    })
    .await;
}

#[tokio::test]
async fn the_main_pages_have_no_serious_accessibility_fault_and_fit_the_narrowest_window() {
    let home = PathBuf::from(env::var_os("HOME").unwrap());
    let axe = fs::read_to_string(home.join(".cache/convene/axe/node_modules/axe-core/axe.min.js"))
        .expect("scripts/test installs axe-core");
    let stage = stage("en_US").await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.open().await;
    resize(&desktop, &stage, &page, 900).await;
    page.script(&axe, Vec::new()).await;
    let faults = async |script| -> Vec<String> {
        serde_json::from_value(page.script(script, Vec::new()).await).unwrap()
    };

    // So that finding nothing means something.
    page.script(
        "document.querySelector('nav').append(document.createElement('button'))",
        Vec::new(),
    )
    .await;
    assert!(faults(FINDINGS).await.concat().contains("button-name"));
    page.script(
        "document.querySelector('nav').lastChild.remove()",
        Vec::new(),
    )
    .await;

    let found = RefCell::new(Vec::new());
    walk(&page, &stage, async |name| {
        for fault in [faults(FINDINGS).await, faults(TOO_WIDE).await].concat() {
            found.borrow_mut().push(format!("{name}: {fault}"));
        }
    })
    .await;
    assert!(found.borrow().is_empty(), "{}", found.borrow().join("\n"));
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
