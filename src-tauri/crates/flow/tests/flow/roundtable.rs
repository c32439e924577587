//! Roundtables.

use convene_flow::{Attached, Conversation, Input, Limit, Run, UserMessage};
use convene_protocol::{
    AppError, Attachment, CarryOver, MessageBody, Need, Notice, Outcome, Role, RoundtableSettings,
    TeamCall, TeamSession, TeamSettings,
};

use crate::bench::*;

const FOUR: [(&str, Role); 4] = [TEAM[0], TEAM[1], TEAM[2], REVIEWED[2]];
const SAME: &str = r#"As before. POSITION: {"changed": false}"#;

fn table(settings: RoundtableSettings) -> Bench {
    let said = UserMessage {
        roundtable: Some(settings),
        ..UserMessage::from("/roundtable Tabs or spaces")
    };
    Bench::start(
        setup(&FOUR, TeamSettings::default()),
        Conversation::default(),
        said,
    )
}

fn speak(bench: &mut Bench, round: u32) {
    for who in ["tester", "critic", "coder"] {
        bench.reply(who, &format!("View {round} of the {}", who.to_uppercase()));
    }
}

#[test]
fn two_rounds_the_first_blind_and_fresh_then_a_synthesis_that_can_become_the_goal() {
    let mut bench = table(RoundtableSettings::default());
    assert_eq!(
        bench.turns(),
        ["coder roundtable", "tester roundtable", "critic roundtable"]
    );
    let first = bench.order("coder");
    assert_eq!(
        first.session.as_str(),
        "agent:id-coder:team:t:run:run:roundtable"
    );
    assert_eq!(first.limit, Some(Limit::Time { seconds: 600 }));
    assert!(!first.teammates && !first.board);

    speak(&mut bench, 1);
    let second = bench.order("coder");
    assert_eq!(second.session, first.session);
    assert!(
        second
            .turn
            .brief
            .contains("## @tester\nView 1 of the TESTER")
    );
    assert!(!second.turn.brief.contains("CODER"));

    speak(&mut bench, 2);
    assert_eq!(bench.turns(), ["lead summary"]);
    let brief = bench.brief("lead");
    assert!(
        brief.contains("View 1 of the CRITIC")
            && brief.contains("View 2 of the CRITIC")
            && brief.contains("dissent")
    );
    assert!(!bench.view().can_adopt);
    bench.reply("lead", "Spaces, though the critic says tabs");
    assert_eq!(bench.standing(), (Some(Outcome::Answered), None));
    assert_eq!(
        bench.sheet_names(),
        [
            "01-tester-tabs-or-spaces.md",
            "02-reviewer-tabs-or-spaces.md",
            "03-implementer-tabs-or-spaces.md",
            "01-tester-tabs-or-spaces-r2.md",
            "02-reviewer-tabs-or-spaces-r2.md",
            "03-implementer-tabs-or-spaces-r2.md",
            "04-lead-synthesis.md"
        ]
    );

    let next = bench.follow_up(bench.run.adoption().expect("a goal").as_str());
    assert_eq!(
        next.view().context.goal,
        "Tabs or spaces\n\nSpaces, though the critic says tabs"
    );
    assert_eq!(next.turns(), ["coder plan", "tester plan", "critic plan"]);
}

#[test]
fn one_who_is_asked_late_in_the_first_round_sees_nobody_and_can_ask_nobody() {
    let roundtable = RoundtableSettings {
        team_session: TeamSession::Everybody,
        ..Default::default()
    };
    let settings = TeamSettings {
        max_parallel: 1,
        roundtable,
        ..Default::default()
    };
    let mut bench = Bench::start(
        setup(&FOUR, settings),
        Conversation::default(),
        "/roundtable Tabs",
    );
    bench.reply("coder", "SECRET");
    assert!(!bench.brief("tester").contains("SECRET"));
    assert!(bench.board_files.is_empty());
    let ask = TeamCall::Ask {
        agent: "coder".into(),
        question: "And you?".into(),
    };
    assert!(bench.returned("tester", ask).is_err());
}

#[test]
fn participants_are_chosen_and_never_the_controller() {
    let chosen = RoundtableSettings {
        participants: vec!["id-lead".into(), "id-critic".into()],
        ..Default::default()
    };
    assert_eq!(table(chosen).turns(), ["critic roundtable"]);
    assert_eq!(
        Bench::told("/roundtable @lead @tester Tabs").turns(),
        ["tester roundtable"]
    );
    let alone = Run::start(
        setup(&TEAM[..1], TeamSettings::default()),
        Conversation::default(),
        "/roundtable Tabs".into(),
        0,
    );
    assert_eq!(alone.err(), Some(AppError::NoParticipants.into()));
}

#[test]
fn a_participant_keeps_the_teams_session_only_where_the_user_says() {
    let team_session = TeamSession::Only {
        agents: vec!["id-coder".into()],
    };
    let bench = table(RoundtableSettings {
        team_session,
        ..Default::default()
    });
    assert_eq!(
        bench.order("coder").session.as_str(),
        "agent:id-coder:team:t"
    );
    assert!(
        bench.order("coder").teammates,
        "a session's tools never change"
    );
    assert!(
        bench
            .order("tester")
            .session
            .as_str()
            .ends_with(":roundtable")
    );
}

#[test]
fn only_those_who_gave_a_first_view_go_on_unless_it_is_set_otherwise() {
    for (survivors_only, second) in [(true, 2), (false, 3)] {
        let mut bench = table(RoundtableSettings {
            survivors_only,
            ..Default::default()
        });
        bench.fail("coder");
        bench.reply("tester", "Tabs");
        bench.reply("critic", "Spaces");
        assert_eq!(bench.turns().len(), second);
        assert!(matches!(
            bench.messages[1],
            MessageBody::View {
                round: 1,
                error: Some(_),
                ..
            }
        ));
    }
}

#[test]
fn a_first_round_with_too_few_views_halts_and_resuming_asks_only_those_who_failed() {
    let mut bench = table(RoundtableSettings::default());
    bench.fail("coder");
    bench.reply("tester", r#"POSITION: {"changed": false}"#);
    bench.reply("critic", "Spaces");
    let error = AppError::TooFewViews {
        views: 1,
        needed: 2,
    }
    .into();
    assert_eq!(
        bench.standing(),
        (Some(Outcome::Incomplete), Some(Need::Retry { error }))
    );
    bench.resume();
    assert_eq!(bench.turns(), ["coder roundtable", "tester roundtable"]);
    assert!(!bench.brief("coder").contains("Spaces"));
}

#[test]
fn a_later_round_with_too_few_views_is_summed_up_as_it_stands() {
    let mut bench = table(RoundtableSettings {
        rounds: 3,
        ..Default::default()
    });
    speak(&mut bench, 1);
    bench.fail("coder");
    bench.fail("tester");
    bench.reply("critic", "Still spaces");
    assert!(bench.noticed(Notice::RoundFellShort { round: 2 }));
    assert!(bench.brief("lead").contains("View 1 of the CODER"));
}

#[test]
fn it_ends_early_only_when_every_later_position_says_unchanged() {
    let mut bench = table(RoundtableSettings {
        rounds: 5,
        ..Default::default()
    });
    let mut round = |last: &str| {
        for (who, text) in [("coder", SAME), ("tester", SAME), ("critic", last)] {
            bench.reply(who, text);
        }
        bench.turns().len()
    };
    assert_eq!(
        [
            SAME,
            "No POSITION",
            r#"So. POSITION: {"changed": true}"#,
            SAME
        ]
        .map(&mut round),
        [3, 3, 3, 1]
    );
    assert!(bench.noticed(Notice::PositionsUnchanged { round: 4 }));
}

#[test]
fn anonymous_views_name_nobody_to_any_agent_or_on_the_board() {
    let mut bench = table(RoundtableSettings {
        anonymous: true,
        ..Default::default()
    });
    speak(&mut bench, 1);
    assert!(
        bench
            .brief("coder")
            .contains("## Participant 1\nView 1 of the TESTER")
    );
    assert!(!bench.brief("coder").contains("@tester"));
    speak(&mut bench, 2);
    for text in [bench.brief("lead"), bench.run.board_index()] {
        assert!(
            ["@coder", "tester", "reviewer"]
                .iter()
                .all(|name| !text.contains(name)),
            "{text}"
        );
    }
}

#[test]
fn carry_over_keeps_start_and_end_within_both_limits() {
    let custom = CarryOver::Custom {
        each: 5_000,
        all: 3_000,
    };
    for (carry_over, each) in [
        (CarryOver::Compact, 1_400),
        (CarryOver::Balanced, 3_200),
        (CarryOver::Rich, 6_000),
        (custom, 1_500),
    ] {
        let mut bench = table(RoundtableSettings {
            carry_over,
            ..Default::default()
        });
        for who in ["coder", "tester", "critic"] {
            bench.reply(who, &format!("START{}END", "字".repeat(10_000)));
        }
        let brief = bench.brief("coder");
        let excerpts: Vec<_> = brief
            .split("START")
            .skip(1)
            .filter_map(|rest| rest.split_once("END"))
            .collect();
        let lengths: Vec<_> = excerpts
            .iter()
            .map(|(middle, _)| middle.chars().count() + "STARTEND".len())
            .collect();
        assert_eq!(lengths, [each, each]);
    }
}

#[test]
fn it_stops_and_resumes_inside_a_round_and_a_failed_synthesis_is_tried_again() {
    let mut bench = table(RoundtableSettings {
        rounds: 1,
        ..Default::default()
    });
    bench.reply("coder", "Tabs");
    let before = bench.run.jobs();
    bench.give(Input::Stop);
    assert_eq!(bench.run.jobs(), []);
    bench.resume();
    assert_eq!(bench.run.jobs(), before);
    bench.all_reply("Spaces");
    bench.fail("lead");
    assert_eq!(bench.standing().0, Some(Outcome::Incomplete));
    bench.resume();
    assert_eq!(bench.turns(), ["lead summary"]);
}

#[test]
fn participants_get_an_attached_document_once() {
    let attachment = Attachment {
        id: "1".into(),
        name: "spec.md".into(),
        image_type: None,
    };
    let attachments = vec![Attached {
        is_foreign: false,
        attachment,
        text: format!("{}THE END", "a ".repeat(10_000)),
    }];
    let mut bench = Bench::told(UserMessage {
        attachments,
        ..UserMessage::from("/roundtable Is it sound?")
    });
    assert!(bench.brief("coder").contains("THE END"));
    bench.reply("coder", "Yes");
    bench.reply("tester", "No");
    assert!(!bench.brief("coder").contains("THE END"));
}

#[test]
fn the_controller_has_the_views_of_a_roundtable_that_was_broken_off() {
    let mut bench = table(RoundtableSettings::default());
    bench.reply("coder", "Tabs, always");
    bench.give(Input::Stop);
    assert!(
        bench
            .follow_up("@lead so?")
            .brief("lead")
            .contains("Tabs, always")
    );
}
