//! What holds under any order of completions, failures and decisions.

use std::collections::BTreeSet;

use convene_flow::{Candidate, Event, Input, Job, Output, Purpose, Run, TaskEvent, scope};
use convene_protocol::{
    Access, Action, Conclusion, CrossResult, Decision, Need, Outcome, Proof, ProofVerdict, Remedy,
    Role, TaskId, TaskState, TaskView, TeamCall, TeamSettings, TurnId, Verdict,
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::bench::*;

const MEMBERS: [(&str, Role); 4] = [
    ("lead", Role::Lead),
    ("coder", Role::Implementer),
    ("tester", Role::Tester),
    ("critic", Role::Reviewer),
];
/// Far more jobs than eight tasks can take.
const MAX_JOBS: usize = 1000;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Task `n` comes after some of those before it, and writes one of three folders or none.
fn plans() -> impl Strategy<Value = Vec<Value>> {
    prop::collection::vec((any::<u8>(), any::<u8>(), 0..4_usize, 0..3_usize, any::<bool>()), 1..8).prop_map(|specs| {
        let spec = |(n, (these, those, folder, agent, checked)): (usize, (u8, u8, usize, usize, bool))| {
            let after: Vec<_> = (0..n).filter(|before| (these & those) >> before & 1 == 1).map(|before| format!("T{before}")).collect();
            let writes = Vec::from_iter((folder > 0).then(|| format!("f{folder}")));
            let race = if folder > 0 && those % 4 == 0 { vec!["coder", "tester"] } else { Vec::new() };
            json!({"id": format!("T{n}"), "agent": MEMBERS[agent].0, "race": race, "writes": writes, "after": after, "checks": Vec::from_iter(checked.then_some("check"))})
        };
        specs.into_iter().enumerate().map(spec).collect()
    })
}

/// One of the ways in which a job can end, most of them good.
fn outcome(bench: &Bench, plan: &[Value], job: &Job, luck: u8) -> Output {
    let bad = luck.is_multiple_of(6);
    match job {
        Job::Alarm { .. } => Output::TimerFired,
        _ if luck % 32 == 1 => Output::Failed(down()),
        Job::FindChanges { .. } => to_review("+a line"),
        Job::Snapshot { .. } | Job::Survey { .. } => unreachable!("the bench does these"),
        Job::Baseline { .. } => ran(job, bad.into(), "output"),
        Job::Prove { commands, .. } if bad || commands.is_empty() => ran(job, bad.into(), "output"),
        Job::Prove { commands, .. } => Output::Proved {
            results: results(commands, 0, "output"),
            proof: Box::new(match luck % 7 {
                0 => crate::proof::unproven(),
                1 => crate::proof::changing(&luck.to_string()),
                _ => proof(Conclusion::Proven),
            }),
        },
        Job::CrossTest { entries, .. } => {
            let cell = |code: usize| CrossResult {
                failed: Vec::from_iter((usize::from(luck) % 3 == code).then(|| "test".into())),
                ..Default::default()
            };
            Output::Crossed(
                (0..entries.len())
                    .map(|code| vec![cell(code); entries.len()])
                    .collect(),
            )
        }
        Job::TryTests(job) => crate::acceptance::tried(job, &[("test", Some(luck % 3 == 2))]),
        Job::Merge { .. } | Job::Rebase { .. } => merged(job, if bad { &["x"] } else { &[] }),
        Job::Turn(id) => turn_outcome(bench, plan, id, luck),
    }
}

fn turn_outcome(bench: &Bench, plan: &[Value], id: &TurnId, luck: u8) -> Output {
    let order = bench.run.order(id).expect("it is due");
    let pick = |options: &[&str]| options[usize::from(luck / 32) % options.len()].to_owned();
    let reply = match &order.turn.purpose {
        _ if luck % 32 == 2 => Err(down()),
        _ if luck % 32 == 3 => Ok(pick(&["", "Banana", "{"])),
        Purpose::Steer => Ok(next(&pick(&[
            "direct",
            "converge",
            "direct",
            "discuss",
            "wait",
            "roundtable",
        ]))),
        Purpose::Plan => Ok("PLAN: {}".into()),
        Purpose::Merge if luck.is_multiple_of(2) => Ok(format!(
            "TASKS: {}",
            json!({"tasks": plan, "criteria": ["It works"]})
        )),
        Purpose::Merge | Purpose::Replan => Ok(tasks(plan)),
        Purpose::Accept => Ok(r#"TESTS: {"checks": ["accept"]}"#.into()),
        Purpose::Triage => Ok(pick(&[
            r#"TRIAGE: {"wrong": []}"#,
            r#"TRIAGE: {"wrong": [{"test": "test", "why": "So"}]}"#,
        ])),
        Purpose::Execute(_) | Purpose::Fix(_) if luck % 8 == 4 => Ok(format!(
            "REPORT: {}",
            json!({"status": pick(&["partial", "blocked", "done"]), "needs_files": Vec::from_iter(luck.is_multiple_of(3).then_some("outside"))})
        )),
        Purpose::Execute(_) | Purpose::Fix(_) => Ok(DONE.into()),
        Purpose::Review(_) | Purpose::Inspect => Ok(format!(
            "REVIEW: {}",
            json!({"findings": [{"severity": pick(&["minor", "minor", "major"]), "text": "Hm"}]})
        )),
        Purpose::Recover(_) => {
            let action = pick(&["retry", "reopen", "ask_user", "reopen", "give_up", "amend"]);
            Ok(format!(
                "RECOVER: {}",
                json!({"action": action, "task": format!("T{}", luck % 3), "brief": "So", "checks": [luck.to_string()]})
            ))
        }
        _ => Ok("Words".into()),
    };
    let own = ["f1/a", "f2/a", "f3/a"]
        .into_iter()
        .filter(|path| order.guard.check(path).is_ok());
    let stray = ["outside", "f1/secret"]
        .get(usize::from(luck % 13))
        .copied();
    let changed: Vec<_> = own.chain(stray).filter(|_| luck % 17 != 5).collect();
    let candidate = Candidate {
        commit: format!("work-{id}").into(),
        files: files(&changed),
        ..Default::default()
    };
    output(reply, order.capture.map(|_| candidate))
}

/// Something that a user might do, whether or not it is allowed now.
fn whim(bench: &Bench, which: u8, luck: u8) -> Input {
    let view = bench.view();
    let task = TaskId::from(format!("T{}", luck % 8));
    let action = Action::Fetch {
        url: (luck % 2).to_string(),
    };
    match (which % 18, view.requests.first(), bench.orders().first()) {
        (0, ..) => Input::Stop,
        (1, ..) if bench.run.takes_messages() => Input::Say(
            ["More", "@coder hello", "@critic hello", "/research it"][usize::from(luck % 4)].into(),
        ),
        (2, ..) => Input::Converge,
        (3, ..) => Input::Approve {
            revision: u32::from(luck % 3),
        },
        (4, ..) => Input::Remedy {
            task,
            remedy: Remedy::Retry,
        },
        (5, ..) => Input::Remedy {
            task,
            remedy: Remedy::Skip,
        },
        (6, ..) => Input::Remedy {
            task,
            remedy: Remedy::Reassign {
                agent: MEMBERS[usize::from(luck / 64)].0.into(),
            },
        },
        (7, Some(request), _) => Input::AnswerPermission {
            request: request.id.clone(),
            decision: [Decision::Once, Decision::ForRun, Decision::Deny][usize::from(luck % 3)],
        },
        (8, _, Some(order)) => Input::AskPermission {
            turn: order.turn.id.clone(),
            request: bench.log.len().to_string().into(),
            action,
        },
        (14..=16, _, Some(_)) => {
            let (orders, agent) = (bench.orders(), MEMBERS[usize::from(luck % 4)].0.to_owned());
            Input::Call {
                turn: orders[usize::from(luck / 4) % orders.len()].turn.id.clone(),
                call: bench.log.len().to_string().into(),
                what: match which % 18 {
                    14 => TeamCall::Send {
                        to: agent,
                        content: "Hello".into(),
                        thread: None,
                    },
                    _ => TeamCall::Ask {
                        agent,
                        question: "Why?".into(),
                    },
                },
            }
        }
        (11, ..) => match bench.run.retriable().pop() {
            Some(turn) if bench.log.len().is_multiple_of(2) => Input::Retry { turn },
            _ => Input::Decline,
        },
        (12, ..) => Input::EditTeam {
            settings: Box::new(TeamSettings {
                checks: vec![luck.to_string()],
                ..Default::default()
            }),
        },
        (17, ..) if luck < 128 => Input::Remedy {
            task,
            remedy: Remedy::Pick {
                agent: MEMBERS[1 + usize::from(luck / 64)].0.into(),
            },
        },
        (17, ..) if luck < 192 => Input::Remedy {
            task: task.entry(&"coder".into()),
            remedy: if luck < 160 {
                Remedy::Skip
            } else {
                Remedy::Retry
            },
        },
        (13, ..) if luck < 128 => Input::Remedy {
            task,
            remedy: Remedy::Take,
        },
        (13, ..) => {
            let mut tasks = view.tasks.iter().filter(|it| it.task.id == task);
            let mut terms = tasks.next().map(|it| it.task.terms()).unwrap_or_default();
            terms.checks = vec![luck.to_string()];
            let remedy = Remedy::Amend { terms };
            Input::Remedy { task, remedy }
        }
        (9, ..) => Input::Remedy {
            task,
            remedy: Remedy::Stop,
        },
        (10, _, Some(order)) => Input::AskUser {
            turn: order.turn.id.clone(),
            inquiry: bench.log.len().to_string().into(),
            questions: vec![question()],
        },
        _ => Input::Resume {
            budget_tokens: None,
            spent: 0,
        },
    }
}

/// What the run waits for, given.
fn consent(bench: &Bench) -> Input {
    let view = bench.view();
    if let Some(inquiry) = view.inquiries.first() {
        return Input::AnswerQuestions {
            inquiry: inquiry.id.clone(),
            answers: vec!["Yes".into()],
        };
    }
    match (view.status.need, view.draft, view.requests.first()) {
        (.., Some(request)) => Input::AnswerPermission {
            request: request.id.clone(),
            decision: Decision::Once,
        },
        (_, Some(draft), _) => Input::Approve {
            revision: draft.revision,
        },
        (None | Some(Need::Converge), ..) if view.can_converge => Input::Converge,
        _ => Input::Resume {
            budget_tokens: None,
            spent: 0,
        },
    }
}

fn check_invariants(bench: &Bench) {
    let (view, jobs, orders) = (bench.view(), bench.run.jobs(), bench.orders());
    if !bench
        .log
        .iter()
        .any(|logged| logged.event == Event::Approved)
    {
        assert!(jobs.iter().all(|job| matches!(
            job,
            Job::Turn(_) | Job::Alarm { .. } | Job::FindChanges { .. } | Job::Baseline { .. }
        )));
        assert!(
            orders
                .iter()
                .all(|order| order.permissions.write == Access::Deny
                    && order.capture.is_none()
                    && order.turn.purpose.task().is_none())
        );
        assert!(view.changes.is_empty());
    }
    let sessions: BTreeSet<_> = orders.iter().map(|order| &order.session).collect();
    assert_eq!(
        sessions.len(),
        orders.len(),
        "one turn at a time in each session"
    );
    let runs_checks = |job: &&Job| {
        matches!(
            job,
            Job::Baseline { .. } | Job::Prove { .. } | Job::CrossTest { .. } | Job::TryTests(_)
        )
    };
    assert!(jobs.iter().filter(runs_checks).count() <= 1);

    let mut events = bench.log.iter().map(|logged| &logged.event);
    let is_amended = events
        .any(|event| matches!(event, Event::Task { event: TaskEvent::Amended { terms }, .. } if terms.writes.len() > 1));
    for TaskView {
        task,
        state: own,
        reports,
        recoveries,
        ..
    } in &view.tasks
    {
        assert!(recoveries.len() <= 2);
        // The user may widen one task's scope into another's, and a merge then settles it.
        if *own == TaskState::Running && !is_amended {
            let others = view
                .tasks
                .iter()
                .filter(|other| other.state == TaskState::Running && other.task.id != task.id);
            assert!(
                !others
                    .into_iter()
                    .any(|other| scope::overlap(&task.writes, &other.task.writes))
            );
        }
        if own.succeeded() && *own != TaskState::Taken {
            let evidence = &reports.last().expect("a report").evidence;
            assert!(
                evidence.checks.len() == task.checks.len()
                    && evidence.checks.iter().all(|check| check.passed())
            );
            assert_eq!(*own == TaskState::Unchecked, task.checks.is_empty());
            let verdict = evidence.proof.as_ref().map(Proof::verdict);
            assert_ne!(verdict, Some(ProofVerdict::Failed));
            assert_eq!(
                *own == TaskState::Verified,
                verdict == Some(ProofVerdict::Verified)
            );
        }
    }
    assert!(
        !view
            .context
            .artifacts
            .iter()
            .any(|path| path == "f1/secret")
    );
    assert_eq!(
        view.status.outcome.is_none(),
        jobs.iter().any(|job| bench.run.waits_on(job))
    );
    match view.status.outcome {
        Some(Outcome::Done) => {
            assert!(!view.tasks.is_empty() && view.tasks.iter().all(|task| task.state.succeeded()))
        }
        Some(Outcome::Waiting) => {
            // There is always something that the user can do about it.
            let mut given = bench.run.clone();
            given.handle(consent(bench), 0).expect("it is taken");
            assert!(given.length() > bench.run.length(), "{:?}", view.status);
        }
        Some(Outcome::Incomplete) if !matches!(view.status.need, Some(Need::Retry { .. })) => {
            assert!(
                !view.tasks.is_empty()
                    && view
                        .tasks
                        .iter()
                        .all(|task| !matches!(task.state, TaskState::Pending | TaskState::Running))
            );
        }
        _ => {}
    }
}

/// Each task begins only once those that it comes after have succeeded.
fn check_order(bench: &Bench) {
    let (tasks, mut succeeded) = (bench.view().tasks, BTreeSet::new());
    for logged in &bench.log {
        let Event::Task { task, event } = &logged.event else {
            continue;
        };
        match event {
            TaskEvent::Judged { checked } if matches!(checked.verdict, Verdict::Accepted { state } if state.succeeded()) =>
            {
                succeeded.insert(checked.task());
            }
            TaskEvent::Started { .. } => {
                let view = tasks
                    .iter()
                    .find(|view| view.task.id == task.planned())
                    .expect("a task of the plan");
                assert!(
                    view.task.after.iter().all(|id| succeeded.contains(id)),
                    "{task} began early"
                );
            }
            _ => {}
        }
    }
}

/// Returns whether there was a job to end.
fn end_a_job(bench: &mut Bench, plan: &[Value], which: u8, luck: u8) -> bool {
    let mut jobs = bench.run.jobs();
    jobs.retain(|job| bench.run.waits_on(job) || matches!(job, Job::Baseline { .. }));
    let Some(job) = jobs.get(usize::from(which) % jobs.len().max(1)) else {
        return false;
    };
    bench.finish(job.clone(), outcome(bench, plan, job, luck));
    true
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn the_rules_hold_and_every_run_ends_or_waits_for_the_user(
        plan in plans(),
        opening in prop::sample::select(&[GOAL, GOAL, GOAL, "/run it", "/plan it", "/implement it", "/race it", "/roundtable it", "/review", "/compact"]),
        max_parallel in 1..5_u32,
        moves in prop::collection::vec(any::<(u8, u8, u8)>(), 1..120),
    ) {
        let settings = TeamSettings { max_parallel, controller_works: true, checks: vec!["all".into()], off_limits: vec!["f1/secret".into()], ..Default::default() };
        let mut bench = Bench::start(setup(&MEMBERS, settings), Default::default(), opening);
        bench.by_hand = true;
        for &(kind, which, luck) in &moves {
            if kind % 6 == 0 {
                // A refusal is as good an answer as any, and the bench holds it to changing nothing.
                bench.try_give(whim(&bench, which, luck)).ok();
            } else if !end_a_job(&mut bench, &plan, which, luck) {
                bench.try_give(consent(&bench)).ok();
            }
            check_invariants(&bench);
        }

        let mut luck = moves.iter().cycle().take(MAX_JOBS);
        let ended = luck.any(|&(_, which, luck)| {
            check_invariants(&bench);
            !end_a_job(&mut bench, &plan, which, luck)
        });
        prop_assert!(ended && bench.standing().0.is_some());
        check_order(&bench);
        prop_assert_eq!(Run::fold(bench.log), Some(bench.run));
    }
}
