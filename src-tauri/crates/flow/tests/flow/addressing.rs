//! Mentions, threads and commands.

use convene_flow::{Conversation, Input, Job, Output, Run, Thread, TurnOutput, UserMessage};
use convene_protocol::{
    Access, AppError, Error, MessageBody, Need, Notice, Outcome, Role, TaskState, TeamSettings,
};

use crate::bench::*;

const ANSWERED: (Option<Outcome>, Option<Need>) = (Some(Outcome::Answered), None);
const AWAITS_APPROVAL: (Option<Outcome>, Option<Need>) =
    (Some(Outcome::Waiting), Some(Need::Approval));

fn refusal(members: &[(&str, Role)], text: &str) -> Error {
    let setup = setup(members, TeamSettings::default());
    Run::start(setup, Conversation::default(), text.into(), 0).expect_err("it is refused")
}

fn on_its_own() -> TeamSettings {
    TeamSettings {
        auto_approve: true,
        ..TeamSettings::default()
    }
}

#[test]
fn a_mention_asks_those_it_names_and_team_asks_all() {
    assert_eq!(
        Bench::told("@coder ＠tester hello").turns(),
        ["coder chat", "tester chat"]
    );
    assert_eq!(
        Bench::told("@team hello").turns(),
        ["coder chat", "lead chat", "tester chat"]
    );
    assert_eq!(
        Bench::told("@teamwork is good").turns(),
        ["coder discuss", "tester discuss"]
    );
}

#[test]
fn an_answer_in_a_thread_goes_to_its_author_alone_and_the_reply_stays_in_the_thread() {
    let thread = Thread {
        root: 7,
        author: Some("tester".into()),
        quote: "Port 80\nis taken".into(),
    };
    let mut bench = Bench::told(UserMessage {
        thread: Some(thread),
        ..UserMessage::from("By what?")
    });
    assert_eq!(bench.turns(), ["tester chat"]);
    assert!(
        bench
            .brief("tester")
            .contains("> Port 80\n> is taken\n\nBy what?")
    );
    bench.reply("tester", "By nginx");
    assert!(matches!(
        &bench.messages[..],
        [MessageBody::User { thread: Some(7), text, .. }, MessageBody::Reply { thread: Some(7), .. }] if text == "By what?"
    ));
    assert_eq!(bench.view().context.goal, "");
}

#[test]
fn a_command_has_two_spellings_a_misspelt_one_is_refused_and_a_path_is_none() {
    for text in [
        "/plan it",
        "/team-plan it",
        "/PLAN\nit",
        "／plan：限流",
        "/plan限流",
    ] {
        assert_eq!(
            Bench::told(text).turns(),
            ["coder plan", "tester plan"],
            "{text}"
        );
    }
    for text in [
        "/src/main.rs is slow",
        "/README.md is old",
        "/ is full",
        "use /plan",
    ] {
        assert_eq!(
            Bench::told(text).turns(),
            ["coder discuss", "tester discuss"],
            "{text}"
        );
    }
    let command = "/implment".to_owned();
    assert_eq!(
        refusal(&TEAM, "/implment it"),
        AppError::UnknownCommand { command }.into()
    );
    for command in ["/plan", "/run", "/implement", "/research", "/roundtable"] {
        assert_eq!(
            refusal(&TEAM, command),
            AppError::CommandNeedsText {
                command: command.into()
            }
            .into()
        );
    }
}

#[test]
fn a_command_waits_for_the_run_to_rest_but_for_research() {
    let mut bench = Bench::executing(&TEAM, TeamSettings::default(), &[task("A", &[])]);
    let command = "/review".to_owned();
    bench.refuses(
        Input::Say("/review".into()),
        AppError::CommandNotNow { command },
    );
    bench.say("/research @tester limits");
    assert_eq!(bench.turns(), ["coder execute A", "tester chat"]);
}

#[test]
fn plan_stops_at_the_plan_even_where_the_team_approves_its_own() {
    let mut bench = Bench::start(
        setup(&TEAM, on_its_own()),
        Conversation::default(),
        "/plan a limit",
    );
    bench.all_reply("PLAN: {}");
    bench.reply("lead", &tasks(&[task("A", &[])]));
    assert_eq!(bench.standing(), AWAITS_APPROVAL);
    assert!(bench.view().plan_only);
    assert_eq!(bench.view().context.goal, "a limit");
    bench.give(Input::Approve { revision: 1 });
    assert_eq!(bench.turns(), ["coder execute A"]);
}

#[test]
fn run_asks_everyone_even_in_a_follow_up_and_converges_but_does_not_approve() {
    let mut first = Bench::executing(&TEAM, TeamSettings::default(), &[task("A", &[])]);
    first.complete("A");
    let mut bench = first.follow_up("/run another");
    assert_eq!(bench.turns(), ["coder discuss", "tester discuss"]);
    bench.all_reply("Yes");
    bench.reply("lead", &next("converge"));
    bench.all_reply("PLAN: {}");
    bench.reply("lead", &tasks(&[task("B", &[])]));
    assert_eq!(bench.standing(), AWAITS_APPROVAL);
}

#[test]
fn a_team_set_to_it_converges_and_approves_by_itself_and_applies_nothing() {
    let mut bench = Bench::new(&TEAM, on_its_own());
    bench.all_reply("Yes");
    bench.reply("lead", &next("converge"));
    bench.all_reply("PLAN: {}");
    bench.reply("lead", &tasks(&[task("A", &[])]));
    assert!(bench.noticed(Notice::AutoApproved));
    bench.complete("A");
    assert_eq!(bench.standing().0, Some(Outcome::Done));
    assert!(!bench.view().has_applied);
}

#[test]
fn implement_is_one_checked_task_that_needs_approval_and_no_call_of_the_controller() {
    let settings = TeamSettings {
        checks: vec!["test".into()],
        ..TeamSettings::default()
    };
    let mut bench = Bench::start(
        setup(&TEAM, settings),
        Conversation::default(),
        "/implement a limit",
    );
    assert_eq!(
        (bench.standing(), bench.turns().len()),
        (AWAITS_APPROVAL, 0)
    );
    bench.give(Input::Approve { revision: 1 });
    assert_eq!(bench.turns(), ["coder execute T-1"]);
    bench.complete("T-1");
    bench.check(0, "");
    assert_eq!(bench.states(), [TaskState::Verified]);
    assert_eq!(bench.standing().0, Some(Outcome::Done));
}

#[test]
fn implement_falls_to_another_writer_and_is_refused_where_there_is_none() {
    let owner = |members: &[(&str, Role)], text| {
        let bench = Bench::start(
            setup(members, TeamSettings::default()),
            Conversation::default(),
            text,
        );
        bench.view().draft.expect("a plan").plan.tasks[0]
            .agent
            .to_string()
    };
    assert_eq!(owner(&TEAM, "/implement @tester it"), "tester");
    assert_eq!(owner(&[TEAM[0], TEAM[2]], "/implement it"), "tester");
    assert_eq!(owner(&[TEAM[0]], "/implement it"), "lead");
    assert_eq!(
        refusal(&[TEAM[0], REVIEWED[2]], "/implement it"),
        AppError::NobodyWrites.into()
    );
}

#[test]
fn test_runs_the_tests_unasked_and_writes_them_only_with_approval() {
    let bench = Bench::told("/test");
    assert_eq!(bench.turns(), ["tester execute T-1"]);
    assert_eq!(bench.order("T-1").permissions.write, Access::Deny);
    assert_eq!(Bench::told("/test the limit").standing(), AWAITS_APPROVAL);
}

#[test]
fn research_goes_to_the_researcher_alone() {
    let members = [TEAM[0], TEAM[1], ("scout", Role::Researcher)];
    let mut bench = Bench::start(
        setup(&members, TeamSettings::default()),
        Conversation::default(),
        "/research limits",
    );
    assert_eq!(bench.turns(), ["scout chat"]);
    bench.reply("scout", "Buckets");
    assert_eq!(bench.standing(), ANSWERED);
}

#[test]
fn review_with_no_argument_gets_the_uncommitted_changes_and_costs_nothing_without_any() {
    let review = |patch: &str| {
        let mut bench = Bench::start(
            setup(&REVIEWED, TeamSettings::default()),
            Conversation::default(),
            "/review",
        );
        bench.finish(bench.run.jobs().remove(0), to_review(patch));
        bench
    };
    let clean = review("");
    assert_eq!(clean.standing(), ANSWERED);
    assert!(matches!(
        clean.messages.last(),
        Some(MessageBody::Failure {
            error: Error::App(AppError::NothingToReview),
            ..
        })
    ));

    let mut bench = review("+unwrap()");
    assert_eq!(bench.turns(), ["critic review"]);
    assert!(bench.brief("critic").contains("+unwrap()"));
    bench.reply(
        "critic",
        r#"REVIEW: {"findings": [{"severity": "major", "text": "It panics"}]}"#,
    );
    assert!(
        matches!(bench.messages.last(), Some(MessageBody::Findings { findings, .. }) if findings.len() == 1)
    );
    assert!(
        bench
            .follow_up("Fix that")
            .brief("coder")
            .contains("It panics")
    );
}

#[test]
fn compact_takes_each_built_in_members_session_and_none_of_its_news() {
    let mut asked = Bench::told("@coder hello");
    asked.reply("coder", "Hello there");
    let mut team = asked.run.setup().clone();
    team.members[2].outside = true;
    let mut bench = Bench::start(team, asked.run.conversation(), "/compact");
    assert_eq!(bench.turns(), ["lead compact", "coder compact"]);
    assert_eq!(
        bench.order("coder").session.as_str(),
        "agent:id-coder:team:t"
    );
    bench.reply("lead", "");
    let shortened = TurnOutput {
        reply: Ok(String::new()),
        compacted: true,
        ..TurnOutput::failed(down())
    };
    bench.finish(
        Job::Turn(bench.order("coder").turn.id),
        Output::Turn(Box::new(shortened)),
    );
    assert_eq!(bench.standing(), ANSWERED);
    assert!(!bench.noticed(Notice::NothingToCompact));
    assert!(
        bench
            .follow_up("@lead so?")
            .brief("lead")
            .contains("Hello there")
    );

    let mut fresh = Bench::told("/compact @coder");
    fresh.reply("coder", "");
    assert!(fresh.noticed(Notice::NothingToCompact));
}

#[test]
fn only_names_beside_a_command_choose_who_carries_it_out() {
    let task = |text| {
        Bench::told(text)
            .view()
            .draft
            .expect("a plan")
            .plan
            .tasks
            .remove(0)
    };
    for text in [
        "/implement @The tester, fix it",
        "@tester /implement fix it",
    ] {
        assert_eq!(
            (task(text).agent.as_str(), task(text).brief.as_str()),
            ("tester", "fix it")
        );
    }
    assert_eq!(
        task("/implement what @tester found").agent.as_str(),
        "coder"
    );
    assert_eq!(Bench::told("/roundtable is @coder right?").turns().len(), 2);
    assert_eq!(
        Bench::told("/test @coder").order("T-1").permissions.write,
        Access::Deny
    );
    let command = "/implement".to_owned();
    assert_eq!(
        refusal(&TEAM, "/implement @coder"),
        AppError::CommandNeedsText { command }.into()
    );
    assert_eq!(Bench::told("@coder /tmp is full").turns(), ["coder chat"]);
}

#[test]
fn implement_is_told_what_was_last_proposed() {
    let mut asked = Bench::told("@coder how?");
    asked.reply("coder", "With a bucket");
    let mut bench = asked.follow_up("/implement that");
    bench.give(Input::Approve { revision: 1 });
    assert!(bench.brief("T-1").contains("With a bucket"));
}
