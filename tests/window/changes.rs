//! Reading a result in the Changes tab, and leaving parts of it out.

use convene_tests::{Answer, ModelServer};
use serde_json::json;

use crate::{
    desktop::Desktop,
    page::Page,
    support::{
        script::{GOAL, model, run_command, scoped, tasks},
        stage::Stage,
    },
};

pub const BEFORE: &str =
    "mkdir src; seq 90 | sed 's/.*/const value& = plain(&);/' > src/list.js; seq 100 130 > old.txt";
pub const WORK: &str =
    "sed -i 's/plain(5)/right(5)/; s/plain(60)/other(60)/' src/list.js; mv old.txt new.txt";

/// Its one task runs `command`, and its reviewer has a finding on the fifth line.
pub async fn team(command: &'static str) -> ModelServer {
    let finding = json!({ "severity": "minor", "file": "src/list.js", "line": 5, "text": "The name misleads", "command": "cat new.txt; false" });
    model(move |call| match call.kind.as_str() {
        "merge" => Some(tasks(&[scoped("A", &["**"], &["grep -rq right src"])])),
        "execute" | "fix" => Some(run_command(call, command)),
        "review" => Some(Answer::text(format!(
            "REVIEW: {}",
            json!({ "findings": [finding] })
        ))),
        _ => None,
    })
    .await
}

async fn is_in_view(page: &Page, selector: &str) {
    let script = "const box = document.querySelector(arguments[0])?.getBoundingClientRect();
        return !!box && !!document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)?.closest(arguments[0])";
    page.until(&format!("{selector} in view"), async || {
        page.script(script, vec![json!(selector)]).await == true
    })
    .await;
}

#[tokio::test]
async fn a_result_is_read_as_on_a_forge_and_a_hunk_is_left_out() {
    let (model, stage) = (team(WORK).await, Stage::default());
    stage.sh(BEFORE).await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.sees("@result[data-state=ready]", "").await;
    page.send("/review @coder").await;
    page.sees("@review-subject", "unapplied result").await;
    page.sees("@result @verdict", "Verified").await;
    page.click("@view-changes").await;

    page.sees("@file[data-path='new.txt']", "old.txt → new.txt")
        .await;
    page.sees("[data-at='0:5'] + @finding", "Reproduced").await;
    assert_eq!(
        page.texts(".word").await,
        ["plain", "right", "plain", "other"]
    );
    page.click("@file[data-path='src/list.js'] @more-below")
        .await;
    page.sees("[data-at='28:28']", "value28").await;
    page.counts("[data-at='29:29']", 0).await;
    page.click("@toggle-split").await;
    page.sees("@diff-pair:has(.removed + .added)", "right(5)")
        .await;
    page.picture("split").await;
    page.click("@toggle-split").await;

    page.click("@file[data-path='new.txt'] [name=viewed]").await;
    page.sees("@totals", "1 viewed").await;
    page.click("@file[data-path='src/list.js'] .hunk:has(+ div [data-at='0:60']) @leave-out-hunk")
        .await;
    page.counts("@apply-chosen", 0).await;
    page.picture("left-out").await;
    page.click("@prove-rest").await;
    page.sees("@user-message", "Leave out").await;
    page.sees("@result[data-state=ready] @verdict", "Verified")
        .await;

    page.click("@view-changes").await;
    page.counts("[name=viewed]:checked", 1).await;
    page.choose("scope", "last look").await;
    page.sees("@diff-line.removed", "other(60)").await;
    page.counts("@file", 1).await;
    page.click("@apply-chosen").await;
    page.sees("@result[data-state=applied]", "").await;
    let applied = stage.read("src/list.js").unwrap();
    assert!(
        applied.contains("right(5)") && applied.contains("plain(60)"),
        "{applied}"
    );
}

#[tokio::test]
async fn of_500_files_only_those_near_the_view_are_drawn_and_all_can_be_found() {
    let model = team("for n in $(seq 100 599); do mkdir -p src/${n%??}; seq 60 | sed \"s/.*/right $n-&./\" > src/${n%??}/$n.txt; done").await;
    let stage = Stage::default();
    let desktop = Desktop::start(&stage).await;
    let page = desktop.team_chat(&stage, &model.url(), &[]).await;
    page.send_and_approve(GOAL).await;
    page.click("@view-changes").await;
    page.counts("@listed-file", 500).await;
    page.sees("@diff-line", "100-1.").await;

    page.click("@listed-file[title='src/4/450.txt']").await;
    is_in_view(&page, "[data-path='src/4/450.txt'] [data-at='0:1']").await;
    page.shortcut("f").await;
    page.has_focus("[name=find]").await;
    page.keys("77-55.").await;
    page.until("the whole query's hits", async || {
        page.texts("@found").await == ["1/5"]
    })
    .await;
    is_in_view(&page, "[data-path='src/1/177.txt'] .found").await;
    page.keys(&fantoccini::key::Key::Enter.to_string()).await;
    is_in_view(&page, "[data-path='src/2/277.txt'] .found").await;
    // Its name has stayed in view, far above the line.
    is_in_view(&page, "[data-path='src/2/277.txt'] .file-head").await;
    page.until("far files to be put away", async || {
        page.texts("@diff").await.len() < 10
    })
    .await;
    page.picture("many-files").await;
}
