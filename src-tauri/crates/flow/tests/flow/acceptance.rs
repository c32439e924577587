//! Criteria, and the tests that are written blind from them.

use convene_flow::{BlindJob, BlindTrial, Input, Job, Joined, Output, Span, TestRun};
use convene_protocol::{
    Acceptance, Access, BlindState, CriterionState, CriterionState::*, Notice, Outcome,
    ProofVerdict, Role, TeamSettings,
};
use serde_json::{Value, json};

use crate::bench::*;

const COVERS: &str = r#"TESTS: {"checks": ["accept"], "covers": [{"criterion": 1, "tests": ["slow"]}, {"criterion": 2, "tests": ["slow_down"]}]}"#;
const STANDS: &str = r#"TRIAGE: {"wrong": []}"#;
const FIRST: &str = "t.py::slow";
const SECOND: &str = "t.py::slow_down";

pub fn tried(job: &BlindJob, tests: &[(&str, Option<bool>)]) -> Output {
    let test = |&(name, passes): &(&str, _)| TestRun {
        name: name.into(),
        check: 0,
        passes,
    };
    let joined = |result: &Span| Joined {
        span: Span {
            head: format!("{}+tests", result.head).into(),
            ..result.clone()
        },
        changes: files(&["A/file", "t.py"]),
        paths: vec!["t.py".into()],
    };
    Output::Tried(Box::new(BlindTrial {
        on: job
            .on
            .as_ref()
            .map_or(&job.tests.base, |it| &it.head)
            .clone(),
        results: results(
            &job.commands,
            tests.iter().any(|it| it.1 != Some(true)).into(),
            "Expected 429",
        ),
        tests: tests.iter().map(test).collect(),
        joined: job.on.as_ref().map(joined),
    }))
}

fn approved(setup: convene_flow::Setup, plan: &[Value]) -> Bench {
    let mut bench = Bench::start(setup, Default::default(), GOAL);
    bench.all_reply("Use a secret design");
    bench.reply("lead", &next("direct"));
    let list = json!({"tasks": plan, "criteria": ["It slows", "It says so"], "decisions": ["A secret decision"]});
    bench.reply("lead", &format!("TASKS: {list}"));
    assert_eq!(
        bench.view().draft.expect("a plan").plan.criteria,
        ["It slows", "It says so"]
    );
    assert_eq!(bench.turns(), [""; 0]);
    bench.give(Input::Approve { revision: 1 });
    bench
}

fn usual() -> Bench {
    approved(setup(&TEAM, TeamSettings::default()), &[task("A", &[])])
}

impl Bench {
    fn try_tests(&mut self, first: bool, second: bool) {
        let job = self.run.jobs().into_iter().find_map(|job| match job {
            Job::TryTests(job) => Some(job),
            _ => None,
        });
        let job = job.expect("the tests are due");
        self.finish(
            Job::TryTests(job.clone()),
            tried(&job, &[(FIRST, Some(first)), (SECOND, Some(second))]),
        );
    }

    /// As far as the tests' run on the result of task A.
    fn test_blind(&mut self, object: &str, first: bool, second: bool) {
        self.work("tester", object, &["t.py"]);
        self.try_tests(false, false);
        self.complete("A");
        self.try_tests(first, second);
    }

    fn accepted(&self) -> Acceptance {
        self.view()
            .proof
            .and_then(|it| it.acceptance)
            .expect("criteria")
    }

    fn criteria(&self) -> Vec<CriterionState> {
        self.accepted().criteria.iter().map(|it| it.state).collect()
    }
}

#[test]
fn the_tester_writes_meanwhile_from_the_criteria_and_the_start_alone() {
    let mut bench = usual();
    assert_eq!(bench.turns(), ["tester accept", "coder execute A"]);
    assert!(bench.brief("A").contains("2. It says so"));
    bench.complete("A");

    let order = bench.order("tester");
    assert_eq!(
        (order.at, order.capture),
        (Some("folder".into()), Some("folder".into()))
    );
    assert!(
        order.turn.brief.contains("1. It slows")
            && !order.turn.brief.contains("secret")
            && !order.turn.brief.contains("Do it.")
    );
    assert!(!order.teammates && !order.board && order.session.as_str().ends_with(":accept"));
    assert_eq!(bench.view().proof, None, "the result waits for the tests");

    bench.work("tester", COVERS, &["t.py"]);
    bench.try_tests(false, false);
    bench.try_tests(true, true);
    assert_eq!(
        (bench.criteria(), bench.accepted().joined),
        (vec![Proven; 2], vec!["t.py".to_owned()])
    );
    assert!(
        bench
            .run
            .result()
            .unwrap()
            .head
            .as_str()
            .ends_with("+tests")
    );
    assert_eq!(bench.standing().0, Some(Outcome::Done));
}

#[test]
fn a_test_that_passes_on_the_start_proves_nothing_and_all_such_go_back_once() {
    let mut bench = usual();
    bench.work("tester", COVERS, &["t.py"]);
    bench.try_tests(true, true);
    assert!(bench.brief("tester").contains("None of them fails"));
    let mut again = Bench {
        run: bench.run.clone(),
        ..usual()
    };
    again.work("tester", COVERS, &["t.py"]);
    again.try_tests(true, true);
    again.complete("A");
    assert!(again.noticed(Notice::NoBlindTests));
    assert_eq!(again.criteria(), [Unproven; 2]);

    bench.work("tester", COVERS, &["t.py"]);
    bench.try_tests(true, false);
    bench.complete("A");
    bench.try_tests(true, true);
    assert_eq!(bench.criteria(), [Unproven, Proven]);
    assert_eq!(bench.accepted().tests[0].state, BlindState::PassedBefore);
}

#[test]
fn a_failure_is_triaged_first_and_one_that_is_set_aside_keeps_its_reason() {
    let mut bench = usual();
    bench.test_blind(COVERS, true, false);
    assert_eq!(bench.turns(), ["lead triage"]);
    for part in [SECOND, "Expected 429", "+the patch"] {
        assert!(bench.brief("lead").contains(part), "{part}");
    }
    bench.reply(
        "lead",
        r#"TRIAGE: {"wrong": [{"test": "other", "why": "So"}]}"#,
    );
    assert_eq!(bench.turns(), ["lead repair"]);
    bench.reply(
        "lead",
        r#"{"wrong": [{"test": "slow_down", "why": "No criterion names 429"}]}"#,
    );
    assert_eq!(bench.criteria(), [Proven, Unproven]);
    assert_eq!(
        bench.accepted().tests[1].why.as_deref(),
        Some("No criterion names 429")
    );
    assert_eq!(bench.standing().0, Some(Outcome::Done));
}

#[test]
fn a_failure_that_stands_goes_back_twice_and_then_the_run_is_not_done() {
    let mut bench = usual();
    bench.test_blind(COVERS, true, false);
    for _ in 0..2 {
        bench.reply("lead", STANDS);
        assert!(bench.brief("A").contains(SECOND) && bench.brief("A").contains("Expected 429"));
        bench.complete("A");
        bench.try_tests(true, false);
    }
    bench.reply("lead", STANDS);
    assert!(
        bench
            .brief("lead")
            .contains("- proven: It slows\n- failed: It says so")
    );
    bench.reply("lead", "Not all of it");
    assert_eq!(bench.criteria(), [Proven, Failed]);
    assert_eq!(
        (bench.standing().0, bench.view().status.verdict),
        (Some(Outcome::Incomplete), Some(ProofVerdict::Failed))
    );

    bench.resume();
    bench.try_tests(true, false);
    bench.reply("lead", STANDS);
    bench.complete("A");
    bench.try_tests(true, true);
    assert_eq!(
        (bench.criteria(), bench.standing().0),
        (vec![Proven; 2], Some(Outcome::Done))
    );
}

#[test]
fn a_failed_criterion_stays_failed_in_a_follow_up_until_it_is_proven_or_dropped() {
    let mut first = usual();
    first.test_blind(COVERS, true, false);
    for _ in 0..2 {
        first.reply("lead", STANDS);
        first.complete("A");
        first.try_tests(true, false);
    }
    first.reply("lead", STANDS);
    first.reply("lead", "Not all of it");
    let drafted = || {
        let mut bench = first.follow_up("Add a readme");
        assert!(bench.brief("lead").contains("next plan\n- It says so"));
        bench.reply("lead", &next("direct"));
        bench.reply("lead", &tasks(&[task("A", &[])]));
        bench
    };

    let mut untested = drafted();
    untested.give(Input::Approve { revision: 1 });
    untested.work("tester", r#"TESTS: {"checks": []}"#, &[]);
    untested.complete("A");
    untested.reply("lead", "Added");
    assert_eq!(
        (untested.criteria(), untested.standing().0),
        (vec![Failed], Some(Outcome::Incomplete))
    );

    let mut mended = drafted();
    mended.give(Input::Approve { revision: 1 });
    mended.test_blind(COVERS, true, true);
    assert_eq!(
        (mended.criteria(), mended.standing().0),
        (vec![Proven], Some(Outcome::Done))
    );

    let mut dropped = drafted();
    let mut plan = dropped.view().draft.expect("a plan").plan;
    plan.criteria.clear();
    dropped.give(Input::EditPlan { revision: 1, plan });
    dropped.give(Input::Approve { revision: 2 });
    dropped.complete("A");
    assert_eq!(dropped.standing().0, Some(Outcome::Done));
}

#[test]
fn work_that_comes_back_moves_up_like_a_failed_round() {
    let mut setup = setup(&TEAM, TeamSettings::default());
    setup
        .members
        .iter_mut()
        .for_each(|it| it.has_stronger = true);
    let mut bench = approved(setup, &[task("A", &[])]);
    let session = bench.order("A").session;
    bench.test_blind(COVERS, true, false);
    bench.reply("lead", STANDS);
    let order = bench.order("A");
    assert!(order.escalation.stronger_model && order.session != session);
    assert!(order.turn.brief.contains("Do it.") && order.turn.brief.contains(SECOND));
}

#[test]
fn the_controller_names_the_task_that_mends_a_failure() {
    let mut bench = approved(
        setup(&TEAM, TeamSettings::default()),
        &[task("A", &[]), task("B", &[])],
    );
    bench.complete("B");
    bench.test_blind(COVERS, false, true);
    bench.reply("lead", r#"TRIAGE: {"wrong": [], "task": "A"}"#);
    assert_eq!(bench.turns(), ["coder fix A"]);
}

#[test]
fn tests_that_are_not_told_apart_prove_the_criteria_only_together() {
    let plain = r#"TESTS: {"checks": ["accept"]}"#;
    let mut bench = usual();
    bench.test_blind(plain, true, true);
    assert_eq!(bench.criteria(), [Proven; 2]);

    let mut bench = usual();
    bench.test_blind(plain, true, false);
    bench.reply(
        "lead",
        r#"TRIAGE: {"wrong": [{"test": "slow_down", "why": "So"}]}"#,
    );
    assert_eq!(bench.criteria(), [Unproven; 2]);
}

#[test]
fn with_no_tester_or_one_that_fails_the_criteria_are_unproven() {
    let mut alone = approved(
        setup(&TEAM[..2], TeamSettings::default()),
        &[task("A", &[])],
    );
    let mut failing = usual();
    failing.finish(
        Job::Turn(failing.order("tester").turn.id),
        output(Err(down()), None),
    );
    for bench in [&mut alone, &mut failing] {
        bench.complete("A");
        assert_eq!(
            (bench.criteria(), bench.standing().0),
            (vec![Unproven; 2], Some(Outcome::Done))
        );
    }
}

#[test]
fn a_tester_that_must_ask_before_a_command_names_only_approved_ones() {
    let mut setup = setup(&TEAM, TeamSettings::default());
    let tester = setup
        .members
        .iter_mut()
        .find(|it| it.role == Role::Tester)
        .unwrap();
    tester.permissions.commands = Access::Ask;
    let mut bench = approved(setup, &[task("A", &[])]);
    bench.work("tester", COVERS, &["t.py"]);
    assert!(
        bench
            .brief("tester")
            .contains(r#"must be among ["check A"]"#)
    );
    bench.work("tester", r#"{"checks": ["check A"]}"#, &["t.py"]);
    bench.try_tests(false, false);
}
