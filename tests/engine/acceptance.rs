//! Blind tests of a plan's criteria, on the real `node:test`.

use serde_json::Value;

use crate::{
    desk::*,
    support::calc::{self, ADDS, CHECK, ONE, RIGHT, TESTS, WRONG, mending, work},
};

const BLIND: &str = "test/acceptance.test.js";
const NEGATIVE: (&str, &str, i32) = ("adds negative numbers", "add(-2, -3)", -5);
/// No criterion asks for this.
const GUESS: (&str, &str, i32) = ("adds three", "add(1, 1, 1)", 3);
/// It passes its own test, and misses a criterion.
const SLOPPY: &str = "exports.add = (a, b) => Math.abs(a + b);\n\nexports.one = () => 1;\n";

/// Its coder writes `code` and a test. Its tester looks around, and writes `blind` at `path`.
async fn desk(
    code: &'static str,
    (path, blind): (&'static str, String),
    special: impl Fn(&Call) -> Option<Answer> + Send + Sync + 'static,
) -> Desk {
    let plan = json!({"tasks": [mending()], "criteria": ["add sums negative numbers", "add sums any numbers"]});
    let covers =
        json!([{"criterion": 1, "tests": [NEGATIVE.0]}, {"criterion": 2, "tests": [GUESS.0]}]);
    let object = json!({"checks": [format!("node --test {path}")], "covers": covers});
    let own = calc::tests(&[ONE, ADDS]);
    let mut desk = Desk::new(move |call| {
        let steps = [
            running("cat calc.js test/*"),
            writing(path, &blind),
            writing("calc.js", "// Mine\n"),
        ];
        special(call).or(match call.kind.as_str() {
            "merge" => Some(Answer::text(format!("TASKS: {plan}"))),
            "execute" | "fix" => Some(work(call, &[("calc.js", code), (TESTS, &own)], Value::Null)),
            "accept" if call.step < steps.len() => Some(using(call, &steps)),
            "accept" => Some(Answer::text(format!("TESTS: {object}"))),
            "triage" => Some(Answer::text(r#"TRIAGE: {"wrong": []}"#)),
            _ => None,
        })
    })
    .await;
    desk.stage.commit_calc(WRONG, &calc::tests(&[ONE])).await;
    desk.hire("Tester", Role::Tester).await;
    desk
}

fn accepted(view: &RunView) -> (Vec<CriterionState>, Acceptance) {
    let acceptance = view
        .proof
        .clone()
        .and_then(|it| it.acceptance)
        .expect("criteria");
    (
        acceptance.criteria.iter().map(|it| it.state).collect(),
        acceptance,
    )
}

#[tokio::test]
async fn tests_that_pass_join_the_result_without_the_wrong_one_beside_them() {
    let gate = Gate::default();
    let held = gate.clone();
    let desk = desk(
        RIGHT,
        (BLIND, calc::tests(&[GUESS, NEGATIVE])),
        move |call| match (call.kind.as_str(), call.step) {
            ("accept", 0) => {
                Some(using(call, &[running("cat calc.js test/*; git log --all -p")]).after(&held))
            }
            ("triage", _) => Some(Answer::text(
                r#"TRIAGE: {"wrong": [{"test": "adds three", "why": "It takes two"}]}"#,
            )),
            _ => None,
        },
    )
    .await;
    let run = desk.start().await;
    desk.until(&run, |view| states(view) == [TaskState::Verified])
        .await;
    gate.open();
    let view = desk.wait(&run).await;
    ends(&view, Outcome::Done);

    let seen = &desk.tool_results("accept")[0];
    assert!(
        seen.contains("a - b") && !seen.contains("a + b") && !seen.contains(ADDS.0),
        "{seen}"
    );
    let (criteria, acceptance) = accepted(&view);
    assert_eq!(criteria, [CriterionState::Proven, CriterionState::Unproven]);
    assert!(
        acceptance
            .tests
            .iter()
            .any(|it| it.name.contains(GUESS.0) && it.why.as_deref() == Some("It takes two"))
    );
    desk.apply(&run).await.unwrap();
    assert_eq!(
        (desk.read("calc.js").as_deref(), desk.read(BLIND)),
        (Some(RIGHT), Some(calc::tests(&[NEGATIVE])))
    );
}

#[tokio::test]
async fn a_failure_that_stands_goes_to_the_author_who_does_not_see_the_tests() {
    let desk = desk(SLOPPY, (BLIND, calc::tests(&[NEGATIVE])), |call| {
        let mended = calc::tests(&[ONE, ADDS, ("keeps the sign", "add(-1, 0)", -1)]);
        (call.kind == "fix").then(|| {
            using(
                call,
                &[
                    running("ls test"),
                    writing("calc.js", RIGHT),
                    writing(TESTS, &mended),
                ],
            )
        })
    })
    .await;
    let view = desk.work().await;
    ends(&view, Outcome::Done);
    has(&desk.briefs("fix")[0], NEGATIVE.0);
    assert!(!desk.tool_results("fix")[0].contains("acceptance"));
    assert_eq!(accepted(&view).0[0], CriterionState::Proven);
    assert_eq!(paths(&view.changes), ["calc.js", BLIND, TESTS]);
}

#[tokio::test]
async fn a_failed_criterion_is_neither_done_nor_verified() {
    let desk = desk(SLOPPY, (BLIND, calc::tests(&[NEGATIVE])), |_| None).await;
    let view = desk.work().await;
    ends(&view, Outcome::Incomplete);
    assert_eq!(
        (view.status.verdict, accepted(&view).0[0]),
        (Some(ProofVerdict::Failed), CriterionState::Failed)
    );
    assert_eq!(paths(&view.changes), ["calc.js", TESTS]);
    let draft = desk
        .run_ship_draft(RunShipDraft {
            run: view.id,
            language: Language::En,
        })
        .await;
    has(
        &draft.unwrap().text,
        "- **Failed**: add sums negative numbers",
    );
}

#[tokio::test]
async fn tests_that_would_break_a_check_or_replace_a_file_stay_out() {
    let mut strict = desk(RIGHT, (BLIND, calc::tests(&[NEGATIVE])), |_| None).await;
    strict
        .set(|settings| settings.checks = strings(&[CHECK, "! grep -rq negative test"]))
        .await;
    let own = calc::tests(&[ADDS]);
    let clashing = desk(RIGHT, (BLIND, calc::tests(&[NEGATIVE])), move |call| {
        (call.kind == "execute")
            .then(|| work(call, &[("calc.js", RIGHT), (BLIND, &own)], Value::Null))
    })
    .await;
    for (desk, left) in [(strict, None), (clashing, Some(calc::tests(&[ADDS])))] {
        let view = desk.work().await;
        ends(&view, Outcome::Done);
        let (criteria, acceptance) = accepted(&view);
        assert_eq!(
            (criteria[0], acceptance.joined),
            (CriterionState::Proven, vec![])
        );
        desk.apply(&view.id).await.unwrap();
        assert_eq!(desk.read(BLIND), left);
    }
}

#[tokio::test]
async fn a_file_that_does_not_load_is_triaged_as_a_whole() {
    let blind = format!("require('../guessed.js');\n{}", calc::tests(&[NEGATIVE]));
    let desk = desk(RIGHT, (BLIND, blind), |call| {
        (call.kind == "triage").then(|| {
            Answer::text(r#"TRIAGE: {"wrong": [{"test": "acceptance", "why": "A guessed name"}]}"#)
        })
    })
    .await;
    let view = desk.work().await;
    ends(&view, Outcome::Done);
    assert_eq!(
        (accepted(&view).0, paths(&view.changes)),
        (vec![CriterionState::Unproven; 2], vec!["calc.js", TESTS])
    );
}

#[tokio::test]
async fn a_test_that_is_set_aside_does_not_take_its_namesake_along() {
    let blind = calc::tests(&[("adds", GUESS.1, GUESS.2), NEGATIVE]);
    let wrong = r#"TRIAGE: {"wrong": [{"test": "adds", "why": "It takes two"}]}"#;
    let desk = desk(SLOPPY, (BLIND, blind), move |call| {
        let is_first = call.body.to_string().matches("[turn: triage").count() == 1;
        (call.kind == "triage" && is_first && call.brief.contains("> adds\n"))
            .then(|| Answer::text(wrong))
    })
    .await;
    let view = desk.work().await;
    ends(&view, Outcome::Incomplete);
    let states = Vec::from_iter(accepted(&view).1.tests.iter().map(|it| it.state));
    assert_eq!(states, [BlindState::SetAside, BlindState::Fails]);
}

#[tokio::test]
async fn nothing_is_proven_by_a_file_that_is_not_run_not_kept_or_skipped_at_first() {
    let test = calc::tests(&[NEGATIVE]);
    let skipped = test.replace("numbers', ", "numbers', { skip: calc.add(1, 1) === 0 }, ")
        + "test('other', () => assert.strictEqual(calc.add(1, 1), 2));\n";
    let cases = [
        (BLIND, test.clone(), "grep -q 'a + b' calc.js"),
        (
            "acceptance.js",
            test.replace("../", "./"),
            "node acceptance.js",
        ),
        (BLIND, skipped, "node --test test/acceptance.test.js"),
    ];
    for (path, blind, check) in cases {
        let object =
            json!({"checks": [check], "covers": [{"criterion": 1, "tests": [NEGATIVE.0, "grep"]}]});
        let desk = desk(RIGHT, (path, blind), move |call| {
            (call.kind == "accept" && call.step == 3)
                .then(|| Answer::text(format!("TESTS: {object}")))
        })
        .await;
        let view = desk.work().await;
        ends(&view, Outcome::Done);
        let (criteria, acceptance) = accepted(&view);
        assert_eq!(criteria, [CriterionState::Unproven; 2], "{check}");
        assert_eq!(
            acceptance.joined.is_empty(),
            !check.contains("--test"),
            "{check}"
        );
    }
}

#[tokio::test]
async fn a_pick_takes_the_place_of_what_the_winner_did_after_the_race_too() {
    let mut raced = mending();
    raced["race"] = json!(["coder", "fixer"]);
    let plan = json!({"tasks": [raced], "criteria": ["add sums negative numbers"]});
    let own = calc::tests(&[ONE, ADDS]);
    let mut desk = desk(SLOPPY, (BLIND, calc::tests(&[NEGATIVE])), move |call| {
        let mended = calc::tests(&[ONE, ADDS, ("keeps the sign", "add(-1, 0)", -1)]);
        match (call.kind.as_str(), call.model.as_str()) {
            ("merge", _) => Some(Answer::text(format!("TASKS: {plan}"))),
            ("execute", "fixer") => Some(work(
                call,
                &[("calc.js", calc::WORDY), (TESTS, &own)],
                Value::Null,
            )),
            ("fix", _) => Some(work(
                call,
                &[("calc.js", RIGHT), (TESTS, &mended)],
                Value::Null,
            )),
            _ => None,
        }
    })
    .await;
    desk.hire("Fixer", Role::Fixer).await;
    let run = desk.work().await.id;
    assert_eq!(desk.briefs("fix").len(), 1);

    let (task, remedy) = (
        "A".into(),
        Remedy::Pick {
            agent: "fixer".into(),
        },
    );
    desk.run_remedy(RunRemedy {
        run: run.clone(),
        task,
        remedy,
    })
    .await
    .unwrap();
    ends(&desk.wait(&run).await, Outcome::Done);
    desk.apply(&run).await.unwrap();
    assert_eq!(
        ["calc.js", TESTS, BLIND].map(|path| desk.read(path).unwrap()),
        [
            calc::WORDY.to_owned(),
            calc::tests(&[ONE, ADDS]),
            calc::tests(&[NEGATIVE])
        ]
    );
}
