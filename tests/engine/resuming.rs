//! Stop, quit and the budget lose nothing, and have nothing paid for twice.

use convene_protocol::TaskState::*;
use tokio::io::AsyncReadExt;

use crate::desk::*;

/// In A → B → C, B has written its file and waits at the gate to report.
async fn in_the_middle() -> (Desk, RunId, Gate) {
    let gate = Gate::default();
    let held = gate.clone();
    let plan = [task("A", &[]), task("B", &["A"]), task("C", &["B"])];
    let desk = Desk::planning(&plan, move |call| {
        (works_on(call, "B") && call.step == 1).then(|| usual(call).after(&held))
    })
    .await;
    let run = desk.start().await;
    soon("task B", gate.reached()).await;
    (desk, run, gate)
}

async fn goes_on_with_nothing_redone(desk: &Desk, run: &RunId, gate: Gate) {
    let view = desk.view(run).await;
    assert_eq!(
        (states(&view), view.status.need),
        (vec![Verified, Stopped, Pending], Some(Need::Resume))
    );
    gate.open();
    assert_eq!(
        paths(&desk.resume(run).await.changes),
        ["A.txt", "B.txt", "C.txt"]
    );
    assert_eq!(
        (desk.briefs("execute").len(), desk.briefs("fix").len()),
        (3, 0)
    );
}

#[tokio::test]
async fn a_run_goes_on_after_a_quit() {
    let (mut desk, run, gate) = in_the_middle().await;
    desk.reopen().await;
    goes_on_with_nothing_redone(&desk, &run, gate).await;
}

#[tokio::test]
async fn a_run_goes_on_after_stop() {
    let (desk, run, gate) = in_the_middle().await;
    desk.stop(&run).await;
    goes_on_with_nothing_redone(&desk, &run, gate).await;
}

#[tokio::test]
async fn a_run_goes_on_after_its_conversation_was_archived() {
    let (desk, run, gate) = in_the_middle().await;
    let (chat, archived) = (desk.chat().await, true);
    desk.chat_archive(ChatArchive { chat, archived })
        .await
        .unwrap();
    goes_on_with_nothing_redone(&desk, &run, gate).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn stopping_and_resuming_at_every_move_changes_no_outcome() {
    let plan = [task("A", &[]), task("B", &[]), task("C", &["A", "B"])];
    let mut desk = Desk::planning(&plan, |_| None).await;
    desk.hire("Reviewer", Role::Reviewer).await;
    desk.set(|team| team.checks = strings(&["cat A.txt B.txt C.txt"]))
        .await;
    let run = desk.start().await;
    let progress = |view: &RunView| {
        let activities: Vec<_> = view.tasks.iter().map(|task| task.activity).collect();
        (activities, view.usage, view.status.clone())
    };
    let mut view = desk.view(&run).await;
    while view.status.outcome.is_none() {
        desk.stop(&run).await;
        desk.run_resume(RunResume {
            run: run.clone(),
            budget_tokens: None,
        })
        .await
        .unwrap();
        let before = progress(&view);
        view = desk.until(&run, |view| progress(view) != before).await;
    }
    ends(&view, Outcome::Done);
    assert_eq!(
        desk.team_reports(TeamReports { id: desk.id() })
            .await
            .unwrap()
            .len(),
        3
    );
}

#[tokio::test]
async fn a_second_engine_watches_a_run_and_takes_it_over_only_when_the_first_has_quit() {
    let (mut desk, run, gate) = in_the_middle().await;
    let first = std::mem::replace(&mut desk.engine, open(&desk.stage).await);
    let view = desk.view(&run).await;
    assert_eq!(
        (states(&view), view.driven_elsewhere),
        (vec![Verified, Running, Pending], true)
    );
    refused(
        desk.agent_abort(AgentAbort { run: run.clone() }).await,
        AppError::DrivenElsewhere,
    );
    refused(desk.send("Hurry").await, AppError::DrivenElsewhere);
    refused(
        desk.team_delete(TeamDelete { id: desk.id() }).await,
        AppError::DrivenElsewhere,
    );
    tokio::join!(desk.wait(&run), first.shutdown());
    let (_, watched) = tokio::join!(goes_on_with_nothing_redone(&desk, &run, gate), async {
        let mut updates = first.updates(None);
        loop {
            soon("word from the other engine", updates.next()).await;
            let view = wait(&first, &run).await;
            if view.status.outcome == Some(Outcome::Done) {
                return view;
            }
        }
    });
    assert_eq!(watched, desk.view(&run).await);
}

#[tokio::test]
async fn a_watcher_learns_of_a_driver_that_died_without_a_word() {
    let (mut desk, run, gate) = in_the_middle().await;
    desk.reopen().await;
    // All that is seen of a killed process is that its lock comes free.
    let lock = std::fs::File::open(desk.stage.path("data/locks").join(run.as_str())).unwrap();
    lock.lock().unwrap();
    assert!(desk.view(&run).await.driven_elsewhere);
    tokio::join!(biased; desk.wait(&run), async { lock.unlock().unwrap() });
    goes_on_with_nothing_redone(&desk, &run, gate).await;
}

#[tokio::test]
async fn a_sleeping_grandchild_ends_with_stop_and_with_a_quit() {
    for quit in [false, true] {
        let line = Line::open().await;
        let sleeper = format!("(trap '' HUP TERM; {}) & sleep 600", line.dial("sleep 600"));
        let mut desk =
            Desk::new(move |call| (call.kind == "execute").then(|| run_command(call, &sleeper)))
                .await;
        desk.set(|team| team.commands_network = Network::Open).await;
        let run = desk.start().await;
        let mut alive = line.pick_up().await;
        match quit {
            true => desk.reopen().await,
            false => desk.stop(&run).await,
        }
        assert_eq!(soon("its end", alive.read(&mut [0])).await.unwrap(), 0);
        ends(&desk.resume(&run).await, Outcome::Done);
        has(&desk.tool_results("execute")[0], "interrupted");
    }
}

#[tokio::test]
async fn the_budget_is_checked_before_every_call_and_the_run_asks_for_more() {
    let mut desk = Desk::new(|call| {
        let path = format!("file-{}", call.step);
        Some(Answer::tool("read_file", json!({ "path": path })).usage(300, 100))
    })
    .await;
    desk.set(|team| team.budget_tokens = Some(1000)).await;
    let view = desk.ask(GOAL).await;
    assert_eq!(
        (view.status.need, view.usage.total()),
        (Some(Need::Budget), 1200)
    );
    desk.reopen().await;
    let resume = |budget_tokens| RunResume {
        run: view.id.clone(),
        budget_tokens,
    };
    refused(
        desk.run_resume(resume(None)).await,
        AppError::BudgetSpent { spent: 1200 },
    );
    desk.run_resume(resume(Some(2000))).await.unwrap();
    assert_eq!(desk.wait(&view.id).await.status.need, Some(Need::Budget));
    assert_eq!(
        Vec::from_iter(desk.model.calls().iter().map(|call| call.step)),
        [0, 1, 2, 3, 4]
    );
}

#[tokio::test]
async fn only_calls_in_flight_overshoot_the_budget() {
    let gate = Gate::default();
    let answer = Answer::tool("list_files", json!({}))
        .usage(900, 100)
        .after(&gate);
    let mut desk = Desk::new(move |_| Some(answer.clone())).await;
    desk.hire("Tester", Role::Tester).await;
    desk.set(|team| team.budget_tokens = Some(1000)).await;
    let run = desk.send(GOAL).await.unwrap();
    soon("two calls", gate.reached_by(2)).await;
    gate.open();
    let view = desk.wait(&run).await;
    assert_eq!(
        (
            view.status.need,
            view.usage.total(),
            desk.model.calls().len()
        ),
        (Some(Need::Budget), 2000, 2)
    );
}

#[tokio::test]
async fn everything_is_there_after_a_restart() {
    let mut desk = Desk::new(|_| None).await;
    let view = desk.work().await;
    let everything = async |desk: &Desk| {
        json!([
            desk.workspace(GetWorkspace {}).await.unwrap(),
            desk.providers(GetProviders {}).await.unwrap(),
            desk.bound().await,
            desk.team_context(GetTeamContext { id: desk.id() })
                .await
                .unwrap(),
            desk.team_reports(TeamReports { id: desk.id() })
                .await
                .unwrap(),
            desk.chat_view(GetChatView {
                chat: view.chat.clone()
            })
            .await
            .unwrap(),
            desk.history(&view.chat).await,
        ])
    };
    let before = everything(&desk).await;
    desk.reopen().await;
    assert_eq!(everything(&desk).await, before);
    assert_eq!(
        desk.bound().await.members[0].latest_output.as_deref(),
        Some("Here is the plan.")
    );
    desk.ask("And then?").await;
    has(&desk.calls("steer")[1].body.to_string(), "Wrote A.txt");
}
