//! Agents asking each other, and writing to each other.

use convene_flow::{Input, Job, Limit, Output, Purpose, TurnOrder, TurnOutput};
use convene_protocol::{
    Access, AppError, AsideKind, MessageBody, Need, Notice, Outcome, Remedy, RequestId, Role,
    TeamCall, TeamSettings,
};
use serde_json::json;

use crate::bench::*;

const FIVE: [(&str, Role); 5] = [
    TEAM[0],
    TEAM[1],
    TEAM[2],
    ("scout", Role::Researcher),
    ("sage", Role::Oracle),
];

/// The coder works on A, and the tester on B.
fn at_work(max_parallel: u32) -> Bench {
    let list = [
        task("A", &[]),
        with(task("B", &[]), "agent", json!("tester")),
    ];
    Bench::executing(
        &FIVE,
        TeamSettings {
            max_parallel,
            ..Default::default()
        },
        &list,
    )
}

fn ask(agent: &str) -> TeamCall {
    TeamCall::Ask {
        agent: agent.into(),
        question: "Which port?".into(),
    }
}

fn send(to: &str, content: &str) -> TeamCall {
    TeamCall::Send {
        to: to.into(),
        content: content.into(),
        thread: Some("ports".into()),
    }
}

/// `who` asks, and this is the turn that answers.
fn asks(bench: &mut Bench, who: &str, agent: &str) -> (RequestId, TurnOrder) {
    let call = bench.call(&bench.order(who), ask(agent));
    let answers = |order: &TurnOrder| order.turn.purpose == Purpose::Ask(call.clone());
    let order = bench
        .orders()
        .into_iter()
        .find(answers)
        .expect("an answering turn");
    (call, order)
}

fn end_having_read(bench: &mut Bench, who: &str, text: &str, messages_read: usize) {
    let output = TurnOutput {
        reply: Ok(text.into()),
        began: true,
        messages_read,
        ..TurnOutput::failed(down())
    };
    bench.finish(
        Job::Turn(bench.order(who).turn.id),
        Output::Turn(Box::new(output)),
    );
}

#[test]
fn a_teammate_answers_read_only_and_a_follow_up_continues_its_session() {
    let mut bench = at_work(8);
    let (call, first) = asks(&mut bench, "A", "@Scout");
    assert!(
        first.turn.brief.starts_with("[turn: ask]")
            && first.turn.brief.contains("## @coder asks\nWhich port?")
    );
    assert_eq!(first.limit, Some(Limit::Silence { seconds: 60 }));
    assert_eq!(bench.run.result_of(&call), None);
    bench.reply("scout", "8080");
    assert_eq!(bench.run.result_of(&call), Some(&Ok("8080".to_owned())));
    assert!(matches!(
        bench.messages[bench.messages.len() - 2..],
        [
            MessageBody::Aside {
                kind: AsideKind::Question,
                ..
            },
            MessageBody::Aside {
                kind: AsideKind::Answer,
                ..
            }
        ]
    ));

    assert_eq!(asks(&mut bench, "A", "scout").1.session, first.session);
    assert_ne!(asks(&mut bench, "B", "scout").1.session, first.session);
    bench.reply("scout", "8080");
    let writer = asks(&mut bench, "A", "tester").1;
    assert_eq!(
        [writer.permissions.write, writer.permissions.commands],
        [Access::Deny; 2]
    );
    assert!(writer.guard.check("B/file").is_err());
}

#[test]
fn a_call_that_is_made_again_asks_once() {
    let mut bench = at_work(8);
    let (call, _) = asks(&mut bench, "A", "scout");
    for answered in [false, true] {
        if answered {
            bench.reply("scout", "8080");
        }
        let length = bench.log.len();
        bench.give(Input::Call {
            turn: bench.order("A").turn.id,
            call: call.clone(),
            what: ask("scout"),
        });
        assert_eq!(bench.log.len(), length);
    }
}

#[test]
fn nobody_asks_themselves_a_stranger_or_in_a_circle() {
    let mut bench = at_work(8);
    for agent in ["coder", "nobody"] {
        assert!(
            bench
                .returned("A", ask(agent))
                .is_err_and(|why| why.contains("other than yourself"))
        );
    }
    asks(&mut bench, "A", "tester");
    assert!(
        bench
            .returned("B", ask("coder"))
            .is_err_and(|why| why.contains("circle"))
    );
    asks(&mut bench, "tester", "scout");
    assert!(
        bench
            .returned("scout", ask("coder"))
            .is_err_and(|why| why.contains("circle"))
    );
}

#[test]
fn questions_go_three_deep_even_with_one_slot() {
    let mut bench = at_work(1);
    asks(&mut bench, "A", "scout");
    asks(&mut bench, "scout", "sage");
    asks(&mut bench, "sage", "lead");
    assert!(
        bench
            .returned("lead", ask("tester"))
            .is_err_and(|why| why.contains("3 deep"))
    );
}

#[test]
fn a_session_asks_ten_times() {
    let mut bench = at_work(8);
    for _ in 0..10 {
        asks(&mut bench, "A", "scout");
        bench.reply("scout", "8080");
    }
    assert!(
        bench
            .returned("A", ask("sage"))
            .is_err_and(|why| why.contains("10 questions"))
    );
    asks(&mut bench, "B", "scout");
}

#[test]
fn a_teammate_that_fails_fails_the_call_and_not_the_task() {
    let mut bench = at_work(8);
    let (call, _) = asks(&mut bench, "A", "scout");
    bench.fail("scout");
    assert!(matches!(bench.run.result_of(&call), Some(Err(why)) if why.contains("no answer")));
    assert_eq!(bench.turns(), ["coder execute A", "tester execute B"]);
}

#[test]
fn an_answer_stops_goes_on_and_ends_with_the_task_that_asked() {
    let mut bench = at_work(8);
    asks(&mut bench, "A", "scout");
    asks(&mut bench, "scout", "sage");
    let mut after = |remedy| {
        bench.give(Input::Remedy {
            task: "A".into(),
            remedy,
        });
        bench.turns().len()
    };
    assert_eq!(
        [Remedy::Stop, Remedy::Retry, Remedy::Skip].map(&mut after),
        [1, 4, 1]
    );
}

#[test]
fn a_spent_budget_does_not_wait_for_one_who_waits_for_an_answer() {
    let mut bench = at_work(8);
    asks(&mut bench, "A", "scout");
    assert!(!bench.run.waits_on(&Job::Turn(bench.order("A").turn.id)));
    bench.give(Input::Stalled {
        error: AppError::BudgetSpent { spent: 1 }.into(),
    });
    assert_eq!(
        bench.standing(),
        (Some(Outcome::Waiting), Some(Need::Budget))
    );
}

#[test]
fn a_message_reaches_one_turn_of_a_working_recipient_once() {
    let list = [
        task("A", &[]),
        task("C", &[]),
        with(task("B", &[]), "agent", json!("tester")),
    ];
    let mut bench = Bench::executing(&TEAM, TeamSettings::default(), &list);
    assert!(bench.returned("B", send("coder", "Use 8080")).is_ok());
    let read = |bench: &Bench, task| bench.run.messages_for(&bench.order(task).turn.id);
    assert!(
        matches!(&read(&bench, "A")[..], [text] if text.contains("@tester, in thread ports") && text.ends_with("Use 8080"))
    );
    assert_eq!((read(&bench, "C").len(), bench.turns().len()), (0, 3));

    // The first turn ends without having come to it.
    bench.fail("A");
    assert_eq!(read(&bench, "C").len(), 1);
    end_having_read(&mut bench, "C", r#"REPORT: {"status": "blocked"}"#, 1);
    assert_eq!(bench.turns(), ["tester execute B", "lead recover C"]);
}

#[test]
fn an_idle_recipient_is_woken_at_most_once_a_minute() {
    let mut bench = at_work(8);
    bench.returned("A", send("scout", "First")).expect("sent");
    let woken = bench.log.last().expect("an event").at;
    assert!(bench.brief("scout").contains("First"));
    bench.reply("scout", "Noted");

    bench.elapsed = 59_000;
    bench.returned("B", send("scout", "Second")).expect("sent");
    assert_eq!(bench.turns().len(), 2);
    let alarm = Job::Alarm { at: woken + 60_000 };
    assert!(bench.run.jobs().contains(&alarm));
    bench.finish(alarm, Output::TimerFired);
    let brief = bench.brief("scout");
    assert!(brief.contains("Second") && !brief.contains("First"));
}

#[test]
fn a_message_that_finds_no_turn_waits_for_the_next_run() {
    let mut bench = Bench::told("@coder hello");
    for text in ["First", "Second"] {
        bench.returned("coder", send("tester", text)).expect("sent");
        if text == "First" {
            bench.reply("tester", "Noted");
        }
    }
    bench.reply("coder", "Hello");
    assert_eq!(
        (bench.standing().0, bench.run.jobs()),
        (Some(Outcome::Answered), vec![])
    );
    let next = bench.follow_up("@tester hello");
    assert!(
        next.run
            .messages_for(&next.order("tester").turn.id)
            .concat()
            .contains("Second")
    );
}

#[test]
fn ping_pong_ends_says_why_and_may_go_on_once_the_user_has_spoken() {
    let mut bench = at_work(8);
    for _ in 0..4 {
        bench
            .returned("A", send("tester", "Agreed, please confirm"))
            .expect("sent");
        bench
            .returned("B", send("coder", "Agreed, please confirm"))
            .expect("sent");
    }
    assert!(bench.returned("A", send("tester", "Agreed")).is_err());
    assert!(bench.noticed(Notice::MessageLimit {
        agents: vec!["The tester".into(), "The coder".into()],
        limit: 8
    }));
    bench.say("@coder go on");
    assert!(bench.returned("A", send("tester", "Agreed")).is_ok());
}

#[test]
fn a_message_waits_until_first_opinions_are_in() {
    let mut bench = Bench::told(GOAL);
    bench
        .returned("coder", send("tester", "Say buckets"))
        .expect("sent");
    assert_eq!(
        bench.run.messages_for(&bench.order("tester").turn.id).len(),
        0
    );
    bench.reply("coder", "Buckets");
    bench.reply("tester", "Windows");
    assert!(bench.brief("tester").contains("Say buckets"));
}

#[test]
fn nobody_is_asked_before_giving_a_first_opinion() {
    assert!(Bench::told(GOAL).returned("coder", ask("tester")).is_err());
}

#[test]
fn a_message_waits_for_its_recipients_task_to_begin() {
    let list = [
        task("A", &[]),
        with(task("B", &["A"]), "agent", json!("tester")),
    ];
    let mut bench = Bench::executing(&TEAM, TeamSettings::default(), &list);
    bench
        .returned("A", send("tester", "Use 8080"))
        .expect("sent");
    assert_eq!(bench.turns(), ["coder execute A"]);
    bench.complete("A");
    assert!(
        bench
            .run
            .messages_for(&bench.order("B").turn.id)
            .concat()
            .contains("Use 8080")
    );
}
