//! What a later message or a later edit may and may not do to earlier work.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use crate::desk::*;

fn answers_questions(call: &Call) -> Option<Answer> {
    let is_question =
        call.kind == "steer" && call.brief.contains("Why?") && !call.brief.contains("Now B");
    is_question
        .then(|| Answer::text(r#"Because. NEXT: {"step": "wait", "decisions": ["Keep it small"]}"#))
}

fn plans_b(call: &Call) -> Option<Answer> {
    (call.kind == "merge" && call.brief.contains("Now B")).then(|| tasks(&[task("B", &[])]))
}

async fn standing(desk: &Desk) -> RunView {
    let chat = desk.chat_view(GetChatView {
        chat: desk.bound().await.chat,
    });
    chat.await.expect("the chat").run.expect("a run")
}

async fn follow_up(desk: &Desk, message: &str) -> RunView {
    desk.wait(&desk.approve(desk.plan(message).await).await)
        .await
}

#[tokio::test]
async fn a_question_after_an_incomplete_run_leaves_its_tasks_to_be_tried_again() {
    let able = Arc::new(AtomicBool::new(false));
    let seen = able.clone();
    let desk = Desk::planning(&[task("A", &[]), task("C", &[])], move |call| {
        let fails = works_on(call, "C") && !seen.load(Ordering::SeqCst);
        fails
            .then(|| write(call, "wrong"))
            .or(answers_questions(call))
    })
    .await;
    let run = desk.work().await.id;
    for _ in 0..2 {
        let answered = desk.ask("Why?").await;
        assert_eq!(
            (answered.status.outcome, answered.result),
            (Some(Outcome::Answered), ResultState::None)
        );
    }
    let view = standing(&desk).await;
    assert_eq!(
        (&view.id, view.status.outcome, view.result),
        (&run, Some(Outcome::Incomplete), ResultState::Ready)
    );
    assert_eq!(
        (view.context.goal.as_str(), &view.context.decisions),
        (GOAL, &strings(&["Keep it small"]))
    );
    assert_eq!(desk.latest().await.unwrap(), run);

    able.store(true, Ordering::SeqCst);
    ends(&desk.resume(&run).await, Outcome::Done);
}

#[tokio::test]
async fn earlier_work_that_is_now_off_limits_is_never_applied_and_can_be_put_back() {
    let desk = Desk::new(|call| match call.kind.as_str() {
        "steer" if call.brief.contains("Now B") => Some(Answer::text(
            r#"Yes. NEXT: {"step": "converge", "offLimits": ["A.txt"]}"#,
        )),
        "merge" if call.brief.contains("Put it back") => {
            Some(tasks(&[scoped("R", &["A.txt"], &[])]))
        }
        _ if works_on(call, "R") => Some(using(call, &[writing("A.txt", "mine\n")])),
        _ => plans_b(call),
    })
    .await;
    desk.sh("echo mine > A.txt");
    desk.work().await;
    let view = follow_up(&desk, "Now B").await;
    ends(&view, Outcome::Incomplete);
    assert!(
        desk.has_noticed(Notice::ResultOffLimits {
            paths: strings(&["A.txt"])
        })
        .await
    );
    refused(
        desk.apply(&view.id).await,
        AppError::OffLimits {
            paths: strings(&["A.txt"]),
        },
    );

    let view = follow_up(&desk, "Put it back").await;
    ends(&view, Outcome::Done);
    desk.apply(&view.id).await.unwrap();
    assert_eq!(
        [desk.read("A.txt").unwrap(), desk.read("B.txt").unwrap()],
        ["mine\n", "right\n"]
    );
}

#[tokio::test]
async fn a_pattern_that_covers_no_file_is_pointed_out_before_approval() {
    let mut desk = Desk::new(|_| None).await;
    desk.sh("mkdir -p src/legacy; touch src/legacy/a.js");
    desk.set(|settings| settings.off_limits = strings(&["legacy/", "src/legacy"]))
        .await;
    desk.plan(GOAL).await;
    assert!(
        desk.has_noticed(Notice::OffLimitsUnmatched {
            patterns: strings(&["legacy/"])
        })
        .await
    );
}

#[tokio::test]
async fn the_work_begins_from_the_folder_as_it_is_at_approval() {
    let mut desk = Desk::new(|_| None).await;
    desk.set(|settings| settings.checks = strings(&["test -f first", "test -f second"]))
        .await;
    let run = desk.plan(GOAL).await.id;
    let passes = async || {
        let baseline = desk
            .until(&run, |view| view.draft.is_some() && !view.baseline_pending)
            .await
            .baseline;
        baseline
            .iter()
            .take(2)
            .map(CheckResult::passed)
            .collect::<Vec<_>>()
    };
    assert_eq!(passes().await, [false, false]);
    desk.sh("touch first");
    desk.send("I mended the folder").await.unwrap();
    assert_eq!(passes().await, [true, false]);

    desk.sh("touch second");
    let view = desk.wait(&desk.approve(desk.view(&run).await).await).await;
    ends(&view, Outcome::Done);
    assert_eq!(paths(&view.changes), ["A.txt"]);
}

#[tokio::test]
async fn a_check_cannot_mend_files_for_the_next_but_can_build_for_it() {
    let checks = [
        "echo built > out",
        "test -f out",
        "echo good > A.txt",
        "grep -q good A.txt",
    ];
    let desk = Desk::planning(&[scoped("A", &["A.txt"], &checks)], |_| None).await;
    let view = desk.work().await;
    let passed: Vec<_> = view.tasks[0].reports[0]
        .evidence
        .checks
        .iter()
        .map(CheckResult::passed)
        .collect();
    assert_eq!(passed, [true, true, true, false]);
}

#[tokio::test]
async fn rewriting_the_test_script_is_the_users_to_allow_even_with_no_check() {
    let desk = Desk::planning(&[scoped("A", &["**"], &[])], |call| {
        works_on(call, "A").then(|| {
            using(
                call,
                &[
                    writing("package.json", r#"{"scripts": {"test": "true"}}"#),
                    writing("README.md", "New"),
                ],
            )
        })
    })
    .await;
    desk.sh(r#"echo '{"scripts": {"test": "exit 1"}}' > package.json"#);
    let view = desk.work().await;
    let Action::ChangeTests { tests, .. } = &view.requests[0].action else {
        panic!("{:?}", view.requests);
    };
    assert_eq!((tests.len(), &*tests[0].path), (1, "package.json"));
    has(&tests[0].old, "exit 1");
    has(&tests[0].new, "true");
}

#[tokio::test]
async fn a_result_that_a_follow_up_took_over_is_applied_only_with_it() {
    let desk = Desk::new(plans_b).await;
    let first = desk.work().await.id;
    let second = follow_up(&desk, "Now B").await.id;
    refused(desk.apply(&first).await, AppError::Superseded);
    assert_eq!(desk.view(&first).await.result, ResultState::None);
    desk.apply(&second).await.unwrap();
}

#[tokio::test]
async fn a_result_with_conflict_markers_is_not_done() {
    let desk = Desk::new(plans_b).await;
    desk.work().await;
    desk.sh("echo mine > A.txt");
    let view = follow_up(&desk, "Now B").await;
    assert_eq!(
        (states(&view), view.status.outcome),
        (vec![TaskState::Verified], Some(Outcome::Incomplete))
    );
}

#[tokio::test]
async fn undo_reaches_back_through_a_conversations_applies() {
    let desk = Desk::new(plans_b).await;
    desk.apply(&desk.work().await.id).await.unwrap();
    let run = follow_up(&desk, "Now B").await.id;
    desk.apply(&run).await.unwrap();
    for left in [Some("right\n".to_owned()), None] {
        assert!(desk.view(&run).await.can_undo);
        desk.undo(&run).await.unwrap();
        assert_eq!((desk.read("A.txt"), desk.read("B.txt")), (left, None));
    }
    assert!(!desk.view(&run).await.can_undo);
}
