//! What the engine sends, publishes and copies, where a count can show that it is no more than needed.

use std::collections::BTreeSet;

use crate::{
    desk::*,
    support::{requests, thrift},
};

#[tokio::test]
async fn every_role_is_sent_little_and_each_request_extends_the_last() {
    let calls = requests::of_every_role().await;
    let kinds = BTreeSet::from_iter(calls.iter().map(|call| call.kind.as_str()));
    let expected = "chat discuss execute fix merge plan recover review roundtable steer summary";
    assert!(
        kinds.is_superset(&expected.split(' ').collect()),
        "{kinds:?}"
    );

    let (characters, call) = requests::largest(&calls);
    println!(
        "The largest first request has {characters} characters, in {} of {}.",
        call.kind, call.model
    );
    assert!(
        characters <= requests::MOST_CHARACTERS,
        "{characters}: {call:?}"
    );
    let pairs = requests::successions(&calls);
    assert!(!pairs.is_empty());
    for pair in pairs {
        assert!(
            requests::extends(&pair),
            "{}\n{}",
            pair[0].body,
            pair[1].body
        );
    }
}

#[tokio::test]
async fn a_step_publishes_its_own_tool_call_and_not_the_whole_turn() {
    let read = |lines| ("read_file", json!({ "path": "README.md", "lines": lines }));
    let reads = Vec::from_iter((1..=20).map(read));
    let desk = Desk::new(move |call| Some(using(call, &reads))).await;
    let mut updates = desk.updates(None);
    let chat = desk.ask("@coder Read it.").await.chat;

    let (mut shown, mut sent, mut whole, mut spent) = (Vec::new(), 0, 0, 0);
    for update in updates.next().await {
        match update.change {
            Change::Tools { from, tools, .. } => {
                sent += tools.len();
                shown.splice(from as usize.., tools);
            }
            Change::Turn { .. } => whole += 1,
            Change::Spent { usage, .. } => spent = usage.total(),
            _ => {}
        }
    }
    // Each call once as it begins, and once as it ends.
    assert_eq!((sent, whole, spent), (40, 1, 21 * 110));
    let history = desk.history(&chat).await;
    assert!(matches!(&history[1], MessageBody::Reply { tools, .. } if *tools == shown));
}

fn copies(desk: &Desk) -> Vec<String> {
    let found = desk.sh("cd ../data/projects/*/pool; ls -d */tree/README.md 2>/dev/null || true");
    found.lines().map(str::to_owned).collect()
}

#[tokio::test]
async fn copies_are_made_while_the_plan_is_read_and_passed_from_task_to_task() {
    let mut plan = vec![task("A", &[])];
    plan.extend(["B", "C", "D", "E"].map(|id| task(id, &["A"])));
    plan.extend([task("F", &["B"]), task("G", &["C"])]);
    let gate = Gate::default();
    let held = gate.clone();
    let sums_up = move |call: &Call| (call.kind == "summary").then(|| usual(call).after(&held));
    let desk = Desk::planning(&plan, sums_up).await;
    let view = desk.plan(GOAL).await;
    let view = desk.until(&view.id, |view| !view.baseline_pending).await;
    soon("a copy for each of four tasks, and one for checks", async {
        while copies(&desk).len() < 5 {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    })
    .await;
    let ready = copies(&desk);

    let run = desk.approve(view).await;
    soon("the summary", gate.reached()).await;
    assert_eq!(copies(&desk), ready);
    gate.open();
    assert_eq!(states(&desk.wait(&run).await), [TaskState::Verified; 7]);
}

#[tokio::test]
async fn the_budget_counts_what_another_process_has_spent_meanwhile() {
    let reads = |call: &Call| {
        let read = json!({ "path": "README.md", "lines": call.step + 1 });
        (call.kind == "discuss").then(|| Answer::tool("read_file", read))
    };
    let mut desk = Desk::new(reads).await;
    desk.set(|settings| settings.budget_tokens = Some(220))
        .await;
    let run = desk.ask(GOAL).await.id;
    let other = open(&desk.stage).await;
    for (engine, calls) in [(&other, 4), (&desk.engine, 6)] {
        let resume = RunResume {
            run: run.clone(),
            budget_tokens: Some(calls * 110),
        };
        // The one that drove it last lets go a moment after the outcome shows.
        soon("the run to be free", async {
            while engine.run_resume(resume.clone()).await == Err(AppError::DrivenElsewhere.into()) {
                tokio::task::yield_now().await;
            }
        })
        .await;
        wait(engine, &run).await;
        assert_eq!(desk.calls("discuss").len() as u64, calls);
    }
}

#[tokio::test]
async fn text_that_is_gathered_arrives_whole_and_in_place_of_what_was_said_before() {
    let gate = Gate::default();
    let last = Answer::text("二つ目の答えです。おしまい").pausing(&gate);
    let desk = Desk::new(move |call| {
        Some(match call.step {
            0 => Answer::tool("list_files", json!({})).saying("First I look at the files."),
            _ => last.clone(),
        })
    })
    .await;
    let mut updates = desk.updates(None);
    let run = desk.send("@coder Look.").await.unwrap();
    let mut shown = String::new();
    while shown != "二つ目の答え" {
        for update in soon("text", updates.next()).await {
            if let Change::Text { offset, text, .. } = update.change {
                shown.replace_range(offset as usize.., &text);
            }
        }
    }
    gate.open();
    desk.wait(&run).await;
}

#[tokio::test]
async fn a_late_follow_up_sends_little_more_than_an_early_one() {
    let sent = thrift::of_follow_ups(20).await;
    let most = sent.iter().copied().fold(0.0, f64::max);
    assert!(most <= sent[4] * thrift::MOST_FOR_FOLLOW_UP, "{sent:?}");
}

#[tokio::test]
async fn a_small_fix_by_the_default_team_sends_little_more_than_one_agents() {
    let solo = thrift::of_small_fix(Template::Solo, false).await;
    let team = thrift::of_small_fix(Template::BuildAndReview, false).await;
    assert!(team <= solo * thrift::MOST_FOR_FIX, "{team} over {solo}");
}
