//! What a proof shows, on a report, the result, the diff and the lists of runs.

use serde_json::{Value, json};

use crate::{
    calc::{ADDS, CHECK, ONE, RED, RIGHT, TESTS, UNTESTED, WRONG, mending, task, tests, work},
    desktop::Desktop,
    support::{
        script::{self, model},
        stage::Stage,
    },
};

/// But for the count of added lines.
const GREEN: &str = "main :is(.ok, .bar.verified):not(.counts *)";

/// From now on the page reads its messages as they were stored before they had proofs.
const WITHOUT_PROOFS: &str = "
    const fetch = window.fetch;
    window.fetch = async (address, options) => {
        const reply = await fetch(address, options);
        if (!String(address).endsWith('/chat_history')) return reply;
        const isNew = (key) => key === 'proof' || key === 'tests';
        const old = JSON.stringify(await reply.json(), (key, value) => isNew(key) ? undefined : value);
        return new Response(old, { headers: reply.headers });
    };";

#[tokio::test]
async fn verified_work_names_its_tests_and_one_click_asks_for_those_that_are_missing() {
    let names: Vec<_> = (1..=6).map(|n| format!("adds {n}")).collect();
    let calls: Vec<_> = (1..=6).map(|n| format!("add(0, {n})")).collect();
    let mut all = vec![ONE];
    all.extend((0..6).map(|at| (&*names[at], &*calls[at], at as i32 + 1)));
    let (code, all) = (format!("{RIGHT}{UNTESTED}"), tests(&all));
    let model = model(move |call| match call.kind.as_str() {
        "merge" => Some(script::tasks(&[mending()])),
        "execute" => Some(work(
            call,
            &[("calc.js", &code), (TESTS, &all)],
            Value::Null,
        )),
        _ => None,
    })
    .await;
    let stage = Stage::default();
    stage.commit_calc(WRONG, &tests(&[ONE])).await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.calc_chat(&stage, &model).await;
    page.plan().await;
    page.click("@approve").await;

    let headline = "6 tests fail without this change and pass with it; 1 other still passes";
    page.sees("@report[data-verdict=verified] @headline", headline)
        .await;
    page.sees("@report @check", "7 passed").await;
    page.counts("@report @proving-tests code", 3).await;
    page.click("@report @proving-tests @show-rest").await;
    page.sees("@report @proving-tests", "adds 6").await;
    page.click("@report @unnoticed @show-remark").await;
    page.sees("@report @unnoticed", "calc.js:").await;
    page.sees("@team-checks[data-verdict=verified]", headline)
        .await;
    page.sees("@result > @verdict:first-child", headline).await;
    page.sees("@result @verdict .ok", "Verified").await;
    page.click("@tab-tasks").await;
    page.counts("@progress .ok, @task-track .verified", 2).await;
    page.click("@nav-workspace").await;
    page.sees("@team-card @verdict.ok:first-child", "Verified")
        .await;

    page.script(WITHOUT_PROOFS, Vec::new()).await;
    page.click("@team-card").await;
    page.sees("@report @status.ok", "Verified").await;
    page.sees("@report @check", "passed, exit 0").await;
    page.sees("@team-checks @status", "Passed").await;
    page.counts("@log @headline", 0).await;

    page.click("@view-changes").await;
    for scope in ["A", ""] {
        page.choose("scope", scope).await;
        page.sees("@file[data-path='calc.js'] .unnoticed", "n > 100")
            .await;
        page.sees(".unnoticed + @tried", "No test notices when")
            .await;
        let marked = page.texts(".unnoticed").await.concat();
        assert!(!marked.contains("a + b"), "{marked}");
    }
    page.click("@cover").await;
    page.sees("@user-message", "No test notices these faults")
        .await;
    page.sees("@user-message", "calc.js").await;
}

#[tokio::test]
async fn work_that_nothing_proves_is_asked_for_a_test_and_is_never_green() {
    const WHY: &str = "A comment has no behaviour";
    let code = format!("// Sums.\n{RIGHT}");
    let model = model(
        move |call| match (call.kind.as_str(), call.task.as_deref()) {
            ("merge", _) => Some(script::tasks(&[mending(), task("B", &["B.txt"], &[])])),
            ("execute", Some("A")) => Some(work(call, &[("calc.js", &code)], Value::Null)),
            ("fix", Some("A")) => Some(work(call, &[], json!({ "test_notes": [WHY] }))),
            _ => None,
        },
    )
    .await;
    let stage = Stage::default();
    stage.commit_calc(RIGHT, &tests(&[ONE, ADDS])).await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.calc_chat(&stage, &model).await;
    page.plan().await;
    page.sees("@plan-task[data-task=A] @before", "passes already")
        .await;
    page.sees("@passing-already", "The checks of A pass already")
        .await;
    page.sees("@unchecked-tasks", "the changes of B").await;
    page.click("@approve").await;

    page.sees("@report[data-verdict=test_wanted]", "No round is spent")
        .await;
    let report = "@report[data-verdict=unproven]";
    page.sees(&format!("{report} @claim"), WHY).await;
    page.sees(&format!("{report} @doubt"), "passes without it too")
        .await;
    page.sees("@report[data-verdict=unchecked]", "There was no check")
        .await;
    page.sees(
        "@result @verdict[data-verdict=unproven]",
        "Nothing broke, but no test shows that this works",
    )
    .await;
    page.click("@apply").await;
    page.sees("@result[data-state=applied]", "").await;
    page.click("@tab-tasks").await;
    page.sees("@task[data-task=A]", "Nothing broke").await;
    page.counts("@task-track", 2).await;
    page.counts(GREEN, 0).await;
    page.click("@runs").await;
    page.sees("@run @verdict", "Nothing broke").await;
    page.counts(GREEN, 0).await;
    page.click("@run-list @close").await;
    page.click("@nav-workspace").await;
    page.sees("@team-card @verdict", "Nothing broke").await;
    page.counts(GREEN, 0).await;
}

#[tokio::test]
async fn a_known_failure_is_excused_on_the_plan_or_the_result_and_that_can_be_taken_back() {
    let model = model(|call| match call.kind.as_str() {
        "merge" => Some(script::tasks(&[mending()])),
        "execute" => Some(work(call, &[("calc.js", RIGHT)], Value::Null)),
        _ => None,
    })
    .await;
    let stage = Stage::default();
    stage.commit_calc(WRONG, &tests(&[ONE, ADDS, RED])).await;
    let desktop = Desktop::start(&stage).await;
    let page = desktop.calc_chat(&stage, &model).await;
    page.plan().await;
    page.sees("@plan-task @before", "fails now, as it should")
        .await;
    page.sees("@baseline @check", "1 passed, 2 failed").await;
    page.sees("@known-failure", RED.0).await;
    page.counts("@baseline-failed", 0).await;
    page.click("@excuse-one").await;
    page.sees("@known", "1 test was failing already").await;
    page.click("@excuse").await;
    page.sees("@known", "2 tests were failing already, and are excused")
        .await;
    page.sees("@plan-task @before", "passes already").await;
    page.click("@excuse").await;
    page.sees("@excuse", "Excuse all 2").await;
    page.click("@approve").await;

    page.click("@report[data-verdict=verified] @known-failures @show-remark")
        .await;
    page.sees("@report @known-failures", RED.0).await;
    page.sees("@result", "Incomplete only for tests that were failing")
        .await;
    page.sees("@apply:enabled", "Apply anyway").await;
    page.sees("@result @plan-repair", "").await;
    page.click("@nav-needs").await;
    page.click("@need[data-need=known_failures] @open-need")
        .await;

    page.reach_back("excuse").await;
    page.enter().await;
    page.sees("@result", "The result is ready").await;
    page.has_focus("@excuse").await;
    page.sees("@team-checks @excused-failures", "is excused")
        .await;
    page.sees("@team-checks @check[data-passed=false]", CHECK)
        .await;
    page.counts("@plan-repair", 0).await;
    assert_eq!(stage.shown().await["outcome"], "done");
}
