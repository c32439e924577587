use convene_flow::{Conversation, Driver, Input, Job, Output, Run};
use convene_protocol::{
    Access, AppError, MessageBody, Need, Notice, Outcome, Phase, Role, TeamSettings,
};

use crate::bench::*;

fn team() -> Bench {
    Bench::new(&TEAM, TeamSettings::default())
}

#[test]
fn first_opinions_are_blind_and_reach_the_controller_once() {
    let mut bench = Bench::new(
        &TEAM,
        TeamSettings {
            max_parallel: 1,
            ..Default::default()
        },
    );
    assert_eq!(bench.turns(), ["coder discuss"]);
    bench.reply("coder", "Use a bucket");
    assert!(!bench.brief("tester").contains("bucket"));
    bench.reply("tester", "Use a window");
    let brief = bench.brief("lead");
    assert_eq!(
        [GOAL, "Use a bucket", "Use a window"].map(|text| brief.matches(text).count()),
        [1; 3]
    );

    bench.reply("lead", &next("discuss"));
    let brief = bench.brief("coder");
    assert!(
        brief.contains("Use a window")
            && brief.contains("I say discuss")
            && !brief.contains("Use a bucket")
    );
}

#[test]
fn outside_a_task_nobody_can_write_and_commands_go_by_the_role() {
    let mut bench = team();
    let mut orders = bench.orders();
    bench.all_reply("Fine");
    orders.extend(bench.orders());
    assert_eq!(orders.len(), 3);
    for order in orders {
        assert_eq!(
            [order.permissions.write, order.permissions.commands],
            [
                Access::Deny,
                bench
                    .run
                    .setup()
                    .member(&order.turn.agent)
                    .unwrap()
                    .permissions
                    .commands
            ]
        );
        assert!(order.guard.check("a.txt").is_err() && order.capture.is_none());
    }
}

#[test]
fn a_reply_with_no_next_is_an_answer() {
    let mut bench = team();
    bench.all_reply("It is an API");
    bench.reply("lead", "It is an API.");
    assert_eq!(bench.standing(), (Some(Outcome::Answered), None));
    assert!(bench.run.jobs().is_empty());
}

#[test]
fn agreeing_for_ever_meets_a_limit() {
    let mut bench = team();
    for _ in 0..3 {
        bench.all_reply("Agreed, please confirm");
        bench.reply("lead", &next("discuss"));
    }
    assert!(bench.noticed(Notice::DiscussionLimit { rounds: 3 }));
    assert_eq!(
        bench.standing(),
        (Some(Outcome::Waiting), Some(Need::Converge))
    );
}

#[test]
fn the_rest_go_on_without_a_member_that_fails() {
    let mut bench = team();
    bench.fail("coder");
    bench.reply("tester", "Fine");
    assert_eq!(bench.turns(), ["lead steer"]);
    assert!(bench.messages.iter().any(|message| matches!(message, MessageBody::Failure { speaker: Some(who), .. } if who.handle.as_str() == "coder")));
}

#[test]
fn a_failed_controller_goes_on_with_the_same_turn() {
    let mut bench = team();
    bench.all_reply("Fine");
    let turn = bench.order("lead").turn;
    bench.fail("lead");
    assert_eq!(
        bench.standing(),
        (
            Some(Outcome::Incomplete),
            Some(Need::Retry { error: down() })
        )
    );
    bench.resume();
    assert_eq!(bench.order("lead").turn, turn);
}

#[test]
fn a_turn_that_never_began_loses_none_of_its_news() {
    let mut bench = team();
    bench.all_reply("Use a bucket");
    let turn = bench.order("lead").turn;
    bench.finish(Job::Turn(turn.id), Output::Failed(down()));
    bench.resume();
    assert_eq!(bench.brief("lead"), turn.brief);
}

#[test]
fn when_everyone_failed_resuming_asks_everyone_again() {
    let mut bench = team();
    for member in ["coder", "tester", "lead"] {
        bench.fail(member);
    }
    bench.resume();
    assert_eq!(bench.turns(), ["coder discuss", "tester discuss"]);
}

#[test]
fn a_message_during_the_controllers_turn_gets_a_turn_of_its_own() {
    let mut bench = team();
    bench.all_reply("Fine");
    bench.say("And leave src/legacy alone");
    bench.reply("lead", &next("direct"));
    assert_eq!(bench.turns(), ["lead steer"]);
    assert!(bench.brief("lead").contains("leave src/legacy alone"));
}

#[test]
fn a_mention_goes_to_that_member_alone() {
    for text in ["@coder what now?", "请 @The coder看看", "(@CODER)"] {
        let mut bench = Bench::start(
            setup(&TEAM, TeamSettings::default()),
            Conversation::default(),
            text,
        );
        assert_eq!(bench.turns(), ["coder chat"], "{text}");
        bench.reply("coder", "Nothing");
        assert_eq!(bench.standing(), (Some(Outcome::Answered), None));
    }
    let bench = Bench::start(
        setup(&TEAM, TeamSettings::default()),
        Conversation::default(),
        "Mail me@coder and use @coder/lib",
    );
    assert_eq!(bench.turns(), ["coder discuss", "tester discuss"]);
}

#[test]
fn a_reply_that_failed_or_was_empty_can_be_asked_for_again() {
    let mut bench = Bench::start(
        setup(&TEAM, TeamSettings::default()),
        Conversation::default(),
        "@coder hello",
    );
    bench.reply("coder", "<think>Hm.</think>");
    assert_eq!(
        bench.standing().1,
        Some(Need::Retry {
            error: AppError::EmptyAnswer.into()
        })
    );
    bench.resume();
    bench.reply("coder", "Hello");
    assert_eq!(bench.standing(), (Some(Outcome::Answered), None));
}

#[test]
fn a_team_of_one_goes_through_every_phase() {
    let mut bench = Bench::new(&[("lead", Role::Lead)], TeamSettings::default());
    bench.reply("lead", &next("converge"));
    bench.give(Input::Converge);
    bench.reply(
        "lead",
        &tasks(&[with(task("A", &[]), "agent", "lead".into())]),
    );
    bench.give(Input::Approve { revision: 1 });
    bench.complete("A");
    assert_eq!(bench.standing(), (Some(Outcome::Done), None));
}

#[test]
fn converging_cuts_the_discussion_short_and_keeps_what_was_said() {
    let mut bench = team();
    let late = bench.order("tester").turn.id;
    bench.reply("coder", "Use a bucket");
    bench.give(Input::Converge);
    assert_eq!(bench.turns(), ["coder plan", "tester plan"]);
    assert!(bench.brief("tester").contains("Use a bucket"));

    let before = bench.run.clone();
    bench.finish(Job::Turn(late), output(Ok("Too late".into()), None));
    assert_eq!(bench.run, before);
    assert_eq!(bench.view().status.phase, Phase::Plan);
    bench.refuses(Input::Converge, AppError::NotNow);
}

#[test]
fn a_run_with_no_driver_waits_to_be_resumed() {
    let bench = team();
    assert_eq!(bench.run.status(Driver::Nobody).need, Some(Need::Resume));
    assert_eq!(bench.run.status(Driver::Elsewhere).outcome, None);
    assert_eq!(Run::fold(bench.log.clone()), Some(bench.run));
}

#[test]
fn only_more_budget_ends_a_wait_for_it() {
    let mut bench = Bench::merging(
        &TEAM,
        TeamSettings {
            budget_tokens: Some(1000),
            ..Default::default()
        },
    );
    assert!(bench.run.affords(999) && !bench.run.affords(1000));
    bench.give(Input::Stalled {
        error: AppError::BudgetSpent { spent: 1200 }.into(),
    });
    bench.say("Go on");
    assert_eq!(
        bench.standing(),
        (Some(Outcome::Waiting), Some(Need::Budget))
    );
    for budget_tokens in [None, Some(1200)] {
        bench.refuses(
            Input::Resume {
                budget_tokens,
                spent: 1200,
            },
            AppError::BudgetSpent { spent: 1200 },
        );
    }
    bench.give(Input::Resume {
        budget_tokens: Some(5000),
        spent: 1200,
    });
    assert_eq!(bench.turns(), ["lead merge"]);
}

#[test]
fn an_empty_or_huge_message_is_refused() {
    let mut bench = team();
    bench.refuses(Input::Say(" \n".into()), AppError::MessageEmpty);
    bench.refuses(
        Input::Say("好".repeat(100_001).as_str().into()),
        AppError::MessageTooLong { limit: 100_000 },
    );
}
