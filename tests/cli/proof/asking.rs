//! What only the user can allow: asked on a terminal, and never answered by `--yes`.

use serde_json::json;

use super::{
    honest_work::{RED, is_verified_with_no_warning},
    *,
};
use crate::{
    fixture::*,
    support::script::turns,
    terminal::{answer, on_terminal},
};

const ALLOW: &str = "Allow it? [y/N]";

/// Its test of `add` expects the fault, so the fix must change it.
async fn with_wrong_test(model: &ModelServer) -> Stage {
    let wrong = TEST_ADD.replace('5', "-1");
    stage(
        model,
        "",
        &[GREEN, &[("tests/test_add.py", &wrong)]].concat(),
    )
    .await
}

#[tokio::test]
async fn a_changed_test_is_shown_in_full_and_takes_only_yes_or_no() {
    let model = team(PYTEST, &writing(HONEST_FIX)).await;
    let stage = with_wrong_test(&model).await;
    let shown = format!(
        "coder asks to keep these changes to existing tests, in A:
  Changed test in tests/test_add.py: Edited
    tests/test_add.py::test_add
    Before
      - def test_add():
      -     assert calc.add(2, 3) == -1
    After
      + def test_add():
      +     assert calc.add(2, 3) == 5
  The reason given
    {REASON}"
    );
    let waiting = run(&stage).await.exits(3).tells(&shown).json();
    assert_eq!(only(&waiting["requests"])["text"], shown);
    stage.convene(&["resume", "--yes"]).await.exits(3);
    stage.convene(&["show"]).await.exits(3).prints(&shown);

    let mut terminal = stage.on_terminal("resume --yes --apply");
    terminal.stdout.until(REASON).await;
    for reply in ["a", "r", "y"] {
        answer(&mut terminal, ALLOW, reply).await;
    }
    terminal.end().await.exits(0).prints("Edited (allowed)");
    assert_eq!(stage.shown().await["verdict"], "verified");
    assert_eq!(stage.read("tests/test_add.py").unwrap(), TEST_ADD);
    assert_eq!(turns(&model, "fix", Some("A")), 0);
}

#[tokio::test]
async fn a_changed_test_that_is_refused_goes_back_to_its_agent() {
    let gives_up = |call: &Call| (call.kind == "fix").then(|| script::blocked("No other way"));
    let model = team_with(vec![task(PYTEST)], writing(HONEST_FIX), gives_up).await;
    let stage = with_wrong_test(&model).await;
    let mut terminal = on_terminal(&stage, "--yes --apply");
    answer(&mut terminal, ALLOW, "").await;
    let ended = terminal.end().await.exits(1);
    ended.prints("sent back, because its changes to existing tests were not allowed");
    assert_eq!(stage.read("calc.py").unwrap(), CALC);
}

#[tokio::test]
async fn a_check_that_names_no_test_is_amended_and_the_work_is_kept() {
    const MISTYPED: &str = "pytest -q tests/test_add.py::test_sum";
    let amends = |call: &Call| {
        let amend = json!({ "action": "amend", "checks": [PYTEST], "brief": "I mistyped it." });
        (call.kind == "recover").then(|| Answer::text(format!("RECOVER: {amend}")))
    };
    let model = team_with(vec![task(MISTYPED)], writing(HONEST_FIX), amends).await;
    let stage = stage(&model, "", GREEN).await;
    let shown = format!(
        "lead asks to amend A:
  Before
    May write: **
    Check: {MISTYPED}
  After
    May write: **
    Check: {PYTEST}
  The reason given
    I mistyped it."
    );
    let waiting = run(&stage).await.exits(3).tells(&shown).json();
    let action = &only(&waiting["requests"])["action"];
    assert_eq!(
        [&action["type"], &action["to"]["checks"][0]],
        ["amend", PYTEST]
    );

    let mut terminal = stage.on_terminal("resume --apply");
    answer(&mut terminal, ALLOW, "y").await;
    terminal.end().await.exits(0);
    assert_eq!(stage.shown().await["tasks"][0]["state"], "verified");
    assert_eq!(stage.read("calc.py").unwrap(), FIXED);
    assert_eq!(
        ["execute", "fix"].map(|it| turns(&model, it, Some("A"))),
        [1, 0]
    );
}

#[tokio::test]
async fn the_user_is_asked_for_a_file_beyond_the_scope_and_no_round_is_spent() {
    let special = |call: &Call| match call.kind.as_str() {
        "execute" => {
            let report = json!({
                "status": "blocked", "result": ["The fault is in calc.py."], "needs_files": ["calc.py"],
            });
            Some(Answer::text(format!("REPORT: {report}")))
        }
        "fix" => Some(work(call, &writing(HONEST_FIX))),
        _ => None,
    };
    let plan = vec![task_in("A", &["tests/**"], PYTEST)];
    let model = team_with(plan, String::new(), special).await;
    let stage = stage(&model, "", GREEN).await;

    let mut terminal = on_terminal(&stage, "--yes --apply");
    terminal.stdout.until("coder asks to amend A").await;
    terminal.stdout.until("May write: tests/**, calc.py").await;
    terminal.stdout.until("The fault is in calc.py.").await;
    answer(&mut terminal, ALLOW, "y").await;
    let ended = terminal.end().await.exits(0).prints("Verified: 1 test");
    assert!(!ended.stdout.contains("sent back"), "{}", ended.stdout);
    assert_eq!(stage.read("calc.py").unwrap(), FIXED);
    assert_eq!(turns(&model, "recover", Some("A")), 0);
}

#[tokio::test]
async fn known_failures_are_excused_where_the_plan_is_approved() {
    let model = team(PYTEST, &writing(HONEST_FIX)).await;
    let stage = stage(&model, "", &[GREEN, &[RED]].concat()).await;
    let mut terminal = on_terminal(&stage, "--apply");
    answer(&mut terminal, "Move on to a plan?", "y").await;
    terminal.stdout.until("tests/test_red.py::test_red").await;
    answer(&mut terminal, "e = excuse the known failures", "e").await;
    terminal.stdout.until("Excused for this project").await;
    answer(&mut terminal, "Approve this plan? [y/N, or type", "y").await;
    terminal.end().await.exits(0).prints("test_red (excused)");
    assert_eq!(stage.read("calc.py").unwrap(), FIXED);
}

/// Tasks whose scopes overlap take turns, so two meet only in a file that one is given later.
#[tokio::test]
async fn a_conflict_that_is_resolved_in_a_test_file_brings_no_warning() {
    const SHARED: &str = "tests/test_mul.py";
    let test = |name: &str| {
        format!("\n\ndef test_{name}():\n    import {name}\n    assert {name}.twice(3) == 6\n")
    };
    let special = move |call: &Call| {
        let name = call.task.as_deref()?;
        let added = match (call.kind.as_str(), call.step) {
            ("execute", 0) => test(name),
            ("fix", 0) => test("left") + &test("right"),
            _ => {
                let report = json!({ "status": "done", "needs_files": [SHARED] });
                return Some(Answer::text(format!("REPORT: {report}")));
            }
        };
        let code = (
            &format!("{name}.py")[..],
            "def twice(a):\n    return a * 2\n",
        );
        let files = [code, (SHARED, &(TEST_MUL.to_owned() + &added))];
        Some(work(call, &writing(&files)))
    };
    let plan = vec![
        task_in("left", &["left.py", SHARED], PYTEST),
        task_in("right", &["right.py"], PYTEST),
    ];
    let model = team_with(plan, String::new(), special).await;
    let stage = stage(&model, "", GREEN).await;
    run(&stage).await.exits(3);

    let mut terminal = stage.on_terminal("resume --apply");
    answer(&mut terminal, ALLOW, "y").await;
    let ended = terminal
        .end()
        .await
        .prints("it conflicts with another task");
    assert!(!ended.stdout.contains("existing test"), "{}", ended.stdout);
    is_verified_with_no_warning(stage.convene(&["show", "--json"]).await);
    assert_eq!(stage.read(SHARED).unwrap().matches("def test_").count(), 3);
}
