//! A REPORT is a claim, which the app holds against what it sees.

use convene_protocol::TaskState::*;

use crate::desk::*;

#[tokio::test]
async fn a_report_stands_beside_the_real_diff_and_checks() {
    let plan = [
        scoped("A", &["A.txt", "tests"], &["cat A.txt"]),
        scoped("B", &["B.txt"], &[]),
    ];
    let desk = Desk::planning(&plan, |call| {
        works_on(call, "A").then(|| run_command(call, "echo right > A.txt; rm tests/old.js"))
    })
    .await;
    desk.sh("mkdir tests; echo 'assert(1)' > tests/old.js");
    let asking = desk.work().await;
    let view = desk.answer(&asking, Decision::Once).await;
    ends(&view, Outcome::Done);
    assert_eq!(states(&view), [Verified, Unchecked]);
    let CheckedReport {
        report, evidence, ..
    } = &view.tasks[0].reports[0];
    assert_eq!(report.report_id, "A:coder:run-1");
    assert_eq!(paths(&evidence.files), ["A.txt", "tests/old.js"]);
    let changed = &evidence.proof.as_ref().unwrap().changed_tests[0];
    assert_eq!(
        (&*changed.path, changed.how),
        ("tests/old.js", TestChange::Deleted)
    );
    assert_eq!(
        (evidence.checks[0].passed(), &*evidence.checks[0].output),
        (true, "right\n")
    );
    assert_eq!(
        desk.briefs("summary")[0].matches("A:coder:run-1").count(),
        1
    );
}

#[tokio::test]
async fn a_false_done_holds_up_later_tasks_and_is_no_fact() {
    let plan = [task("A", &[]), task("B", &["A"]), task("C", &[])];
    let desk = Desk::planning(&plan, |call| {
        works_on(call, "A").then(|| done("All is well"))
    })
    .await;
    let view = desk.work().await;
    ends(&view, Outcome::Incomplete);
    assert_eq!(states(&view), [Failed, Skipped, Verified]);
    assert_eq!(faults(&view.tasks[0]), vec![Fault::NothingChanged; 3]);
    assert_eq!(turns(&desk.model, "execute", Some("B")), 0);
    assert_eq!(view.context.artifacts, ["C.txt"]);
    assert!(!json!(view.context).to_string().contains("All is well"));
}

#[tokio::test]
async fn a_failed_check_goes_back_to_the_same_session_with_its_telling_part() {
    let check = "grep -q right A.txt || { seq 900; echo 'Error: not' right; seq 90000; exit 3; }";
    let desk = Desk::planning(&[scoped("A", &["A.txt"], &[check])], |call| {
        (call.kind == "execute").then(|| write(call, "first try\n"))
    })
    .await;
    let view = desk.work().await;
    assert_eq!(
        (states(&view), faults(&view.tasks[0])),
        (vec![Verified], vec![Fault::CheckFailed])
    );
    let failed = &view.tasks[0].reports[0].evidence.checks[0];
    assert_eq!(failed.exit, Exit::Code { code: 3 });
    assert!(failed.output.len() < 30_000 && failed.output.ends_with("90000\n"));
    let fix = &desk.calls("fix")[0];
    has(&fix.brief, "Error: not right");
    has(&fix.body.to_string(), "first try");
}

#[tokio::test]
async fn after_three_rounds_the_user_retries_reassigns_or_skips() {
    let plan = [task("A", &[]), task("B", &["A"]), task("C", &[])];
    let mut desk = Desk::planning(&plan, |call| {
        (call.model == "coder" && call.task.is_some() && !works_on(call, "B"))
            .then(|| write(call, "wrong\n"))
    })
    .await;
    desk.hire("Tester", Role::Tester).await;
    let run = desk.work().await.id;
    let remedy = async |task: &str, remedy| {
        let request = RunRemedy {
            run: run.clone(),
            task: task.into(),
            remedy,
        };
        desk.run_remedy(request).await.unwrap();
        desk.wait(&run).await
    };
    let failed_at = desk.view(&run).await.tasks[0].ended_at;
    let retried = remedy("A", Remedy::Retry).await;
    assert_eq!(faults(&retried.tasks[0]), vec![Fault::CheckFailed; 6]);
    assert!(retried.tasks[0].started_at >= failed_at);
    remedy(
        "A",
        Remedy::Reassign {
            agent: "tester".into(),
        },
    )
    .await;
    let view = remedy("C", Remedy::Skip).await;
    assert_eq!(states(&view), [Verified, Verified, Skipped]);
    assert_eq!(paths(&view.changes), ["A.txt", "B.txt"]);
}

#[tokio::test]
async fn only_the_checks_that_were_approved_run() {
    let mut desk = Desk::new(|call| {
        let report = r#"REPORT: {"status": "done", "checks": ["true"]} TASKS: {"tasks": []}"#;
        (works_on(call, "A") && call.step > 0).then(|| Answer::text(report))
    })
    .await;
    let view = desk.plan(GOAL).await;
    let Draft { revision, mut plan } = view.draft.unwrap();
    plan.tasks[0].checks = strings(&["grep -q other A.txt"]);
    desk.run_edit_plan(RunEditPlan {
        run: view.id.clone(),
        revision,
        plan,
    })
    .await
    .unwrap();
    refused(
        desk.run_approve(RunApprove {
            run: view.id.clone(),
            revision,
        })
        .await,
        AppError::PlanChanged,
    );
    let run = desk.approve(desk.view(&view.id).await).await;
    desk.set(|team| team.checks = strings(&["false"])).await;
    let view = desk.wait(&run).await;
    assert_eq!((states(&view), &view.final_checks), (vec![Failed], &None));
    assert_eq!(
        view.tasks[0].reports[2].evidence.checks[0].command,
        "grep -q other A.txt"
    );
}

#[tokio::test]
async fn a_missing_report_is_asked_for_alone() {
    let desk = Desk::new(|call| match (call.kind.as_str(), call.step) {
        ("execute", 1) => Some(Answer::text("I wrote it.")),
        ("repair", _) => Some(Answer::text(r#"{"status": "done"}"#)),
        _ => None,
    })
    .await;
    assert_eq!(states(&desk.work().await), [Verified]);
    assert_eq!(
        (desk.briefs("execute").len(), desk.calls("repair").len()),
        (1, 1)
    );
    assert!(desk.calls("repair")[0].tools.is_empty());
}

#[tokio::test]
async fn checks_and_env_files_are_suggested_from_the_project() {
    let desk = Desk::new(|_| None).await;
    desk.sh("touch Cargo.toml .env; echo .env > .gitignore");
    let folder = desk.bound().await.project.folder;
    let found = desk.folder_suggest(FolderSuggest { folder }).await.unwrap();
    has(&found.checks.join("\n"), "cargo test");
    assert_eq!(found.copy_files, [".env"]);
}

#[tokio::test]
async fn the_checks_run_on_the_start_while_the_plan_waits() {
    let mut desk = Desk::new(|_| None).await;
    desk.set(|team| team.checks = strings(&["cat README.md", "cat A.txt"]))
        .await;
    let run = desk.plan(GOAL).await.id;
    let view = desk
        .until(&run, |view| view.draft.is_some() && !view.baseline_pending)
        .await;
    let passed = |checks: &[_]| Vec::from_iter(checks.iter().map(CheckResult::passed));
    assert_eq!(
        (passed(&view.baseline), &view.status.need),
        (vec![true, false, false], &Some(Need::Approval))
    );
    assert!(desk.calls("execute").is_empty());
    let view = desk.wait(&desk.approve(view).await).await;
    assert_eq!(passed(&view.final_checks.unwrap()), [true; 3]);
}

#[tokio::test]
async fn a_broken_set_up_shows_before_approval_costs_no_round_and_can_be_mended() {
    let mut desk = Desk::new(|_| None).await;
    desk.set(|team| team.setup = Some("exit 1".into())).await;
    let run = desk.plan(GOAL).await.id;
    let view = desk
        .until(&run, |view| view.draft.is_some() && !view.baseline_pending)
        .await;
    let is_set_up = |error: &Error| matches!(error, Error::Folder(FolderError::SetupFailed { .. }));
    let last = desk.history(&view.chat).await.pop();
    assert!(
        matches!(&last, Some(MessageBody::Failure { error, .. }) if is_set_up(error)),
        "{last:?}"
    );
    let view = desk.wait(&desk.approve(view).await).await;
    assert!(view.tasks[0].error.as_ref().is_some_and(is_set_up));
    desk.set(|team| team.setup = Some("true".into())).await;
    ends(&desk.resume(&view.id).await, Outcome::Done);
    assert_eq!(
        desk.model
            .calls()
            .iter()
            .filter(|call| call.task.is_some())
            .count(),
        2
    );
}

#[tokio::test]
async fn checks_that_are_mended_while_the_plan_waits_run_again() {
    let mut desk = Desk::new(|_| None).await;
    desk.set(|team| team.checks = strings(&["no-such-program"]))
        .await;
    let run = desk.plan(GOAL).await.id;
    desk.until(&run, |view| view.draft.is_some() && !view.baseline_pending)
        .await;
    desk.set(|team| team.checks = strings(&["true"])).await;
    let view = desk
        .until(&run, |view| view.draft.is_some() && !view.baseline_pending)
        .await;
    assert!(view.baseline[0].passed());
    ends(&desk.wait(&desk.approve(view).await).await, Outcome::Done);
}

#[tokio::test]
async fn checks_take_turns_unless_the_team_says_otherwise() {
    for parallel in [false, true] {
        let line = Line::open().await;
        // It calls only on its own task's work, and not on the start or the combined result.
        let call = line.dial("cat <&3");
        let check = |own, other| format!("test ! -f {own} || test -f {other} || {call}");
        let plan = [
            scoped("A", &["A.txt"], &[&check("A.txt", "B.txt")]),
            scoped("B", &["B.txt"], &[&check("B.txt", "A.txt")]),
        ];
        let mut desk = Desk::planning(&plan, |_| None).await;
        desk.set(|team| (team.parallel_checks, team.checks_network) = (parallel, Network::Open))
            .await;
        let run = desk.start().await;
        let checking = |view: &RunView| {
            view.tasks
                .iter()
                .filter(|task| task.activity == Some(TaskActivity::Checking))
                .count()
        };
        let first = line.pick_up().await;
        desk.until(&run, |view| checking(view) == 2).await;
        let first = parallel.then_some(first);
        let second = line.pick_up().await;
        assert_eq!(
            checking(&desk.view(&run).await),
            if parallel { 2 } else { 1 }
        );
        drop((first, second));
        ends(&desk.wait(&run).await, Outcome::Done);
    }
}

#[tokio::test]
async fn a_read_only_task_sees_the_result_so_far_and_keeps_nothing() {
    let mut reader = scoped("B", &[], &["test ! -e notes"]);
    reader["after"] = json!(["A"]);
    let desk = Desk::planning(&[task("A", &[]), reader], |call| {
        works_on(call, "B").then(|| run_command(call, "tee notes < A.txt"))
    })
    .await;
    let view = desk.work().await;
    assert_eq!(
        (states(&view), paths(&view.changes)),
        (vec![Verified; 2], vec!["A.txt"])
    );
    has(&desk.tool_results("execute")[0], "right");
    has(&desk.briefs("execute")[1], "Wrote A.txt");
}

#[tokio::test]
async fn a_run_that_changed_nothing_says_so() {
    let plan = [scoped("A", &[], &[])];
    let desk = Desk::planning(&plan, |call| works_on(call, "A").then(|| done("Looked"))).await;
    let view = desk.work().await;
    assert!(desk.has_noticed(Notice::NothingChanged).await);
    refused(desk.apply(&view.id).await, AppError::NothingToApply);
}

#[tokio::test]
async fn a_major_finding_is_fixed_and_reviewed_again_and_a_minor_one_is_listed() {
    let mut desk = Desk::new(|call| {
        let review = |severity, text| {
            Answer::text(format!(
                "REVIEW: {}",
                json!({ "findings": [{ "severity": severity, "text": text }] })
            ))
        };
        match call.kind.as_str() {
            "execute" => Some(write(call, "right but rude\n")),
            "review" if call.brief.contains("+right but rude") => {
                Some(review("major", "Be polite"))
            }
            "review" => Some(review("minor", "A bit short")),
            _ => None,
        }
    })
    .await;
    desk.hire("Reviewer", Role::Reviewer).await;
    let view = desk.work().await;
    assert_eq!(
        (states(&view), faults(&view.tasks[0])),
        (vec![Verified], vec![Fault::ReviewFindings])
    );
    has(&desk.briefs("fix")[0], "Be polite");
    has(&desk.briefs("review")[1], "Be polite");
    assert!(
        desk.calls("review")
            .iter()
            .all(|call| call.model == "reviewer")
    );
    has(
        &json!(view.tasks[0].reports[1].evidence.review).to_string(),
        "A bit short",
    );
    assert_eq!(
        desk.bound().await.members[2].latest_output.as_deref(),
        Some("A bit short")
    );
}

#[tokio::test]
async fn a_reviewer_that_returns_nothing_has_not_reviewed() {
    let mut desk = Desk::planning(&[task("A", &[]), task("B", &[])], |call| {
        (call.model == "reviewer" && call.task.is_some()).then(|| Answer::text(""))
    })
    .await;
    desk.hire("Reviewer", Role::Reviewer).await;
    let view = desk.work().await;
    let review = &view.tasks[0].reports[0].evidence.review;
    assert!(
        matches!(review, Some(Review::NotReviewed { .. })),
        "{review:?}"
    );
    has(&desk.briefs("summary")[0], "Not reviewed");
}

#[tokio::test]
async fn failed_team_checks_are_repaired_in_a_follow_up() {
    let mut desk = Desk::new(|call| {
        let repairing = call.brief.contains("B is missing");
        match call.kind.as_str() {
            "steer" if repairing => Some(steer("A small job.", "direct")),
            "merge" if repairing => Some(tasks(&[task("B", &[])])),
            _ => None,
        }
    })
    .await;
    desk.set(|team| team.checks = strings(&["cat A.txt B.txt || ! echo B is' 'missing"]))
        .await;
    let first = desk.work().await;
    ends(&first, Outcome::Incomplete);
    assert_eq!(states(&first), [Verified]);
    let repair = RunPlanRepair {
        run: first.id,
        language: Language::En,
    };
    desk.run_plan_repair(repair.clone()).await.unwrap();
    refused(desk.run_plan_repair(repair).await, AppError::Superseded);
    let draft = desk.wait(&desk.latest().await.unwrap()).await;
    ends(&desk.wait(&desk.approve(draft).await).await, Outcome::Done);
}

#[tokio::test]
async fn an_agent_that_repeats_one_call_is_ended_with_that_reason() {
    let desk =
        Desk::new(|call| works_on(call, "A").then(|| Answer::tool("list_files", json!({})))).await;
    let repeated = ModelError::RepeatedCall {
        model: "coder".into(),
        tool: "list_files".into(),
    };
    assert_eq!(desk.work().await.tasks[0].error, Some(repeated.into()));
}
