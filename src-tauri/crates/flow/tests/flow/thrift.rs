//! The turns that a run can do without.

use convene_flow::{Conversation, Input, Job, Output, TurnOutput};
use convene_protocol::{
    Conclusion, Doubt, MessageBody, Need, Outcome, Role, TeamCall, TeamSettings, ToolState,
    ToolUse, Ways,
};
use serde_json::json;

use crate::bench::*;

fn steering() -> Bench {
    let mut bench = Bench::told(GOAL);
    assert_eq!(bench.turns(), ["coder discuss", "tester discuss"]);
    bench.all_reply("Fine");
    bench
}

#[test]
fn an_answer_to_the_controllers_question_goes_to_the_controller_alone() {
    let listed = "I need more.\nNEXT: {\"step\": \"wait\", \"openQuestions\": [\"The port\"]}";
    for question in [
        "Which port? I would take 80.",
        "用哪个端口？",
        "Which one?\n\n- 80\n- 8080",
        listed,
    ] {
        let mut bench = steering();
        bench.reply("lead", question);
        let mut answered = bench.follow_up("Port 80");
        assert_eq!(answered.turns(), ["lead steer"], "{question}");
        answered.reply("lead", "Noted.");
        assert_eq!(answered.follow_up("More").turns().len(), 2);
    }
    let mut bench = steering();
    bench.reply("lead", "Why? Because.\n\nIt calls `a?.b` there.");
    assert_eq!(bench.follow_up("Port 80").turns().len(), 2);
}

#[test]
fn a_direct_job_is_listed_in_the_reply_that_decides_on_it() {
    let list = [task("A", &[])];
    let within = format!(
        "Small.\nNEXT: {}",
        json!({"step": "direct", "tasks": list, "offLimits": ["old"]})
    );
    let beside = format!(
        "Small.\n{}\nNEXT: {}",
        tasks(&list),
        json!({"step": "direct", "offLimits": ["old"]})
    );
    for reply in [within, beside] {
        let mut bench = steering();
        bench.reply("lead", &reply);
        assert_eq!(
            (bench.standing().1, bench.view().off_limits),
            (Some(Need::Approval), vec!["old".to_owned()])
        );
        assert!(
            bench
                .messages
                .iter()
                .any(|it| matches!(it, MessageBody::Reply { text, .. } if text == "Small."))
        );
    }

    let mut bench = steering();
    bench.reply(
        "lead",
        &tasks(&[with(task("A", &[]), "agent", json!("nobody"))]),
    );
    assert_eq!(bench.turns(), ["lead merge"]);
    assert!(bench.brief("lead").contains("nobody"));
}

#[test]
fn only_one_verified_task_needs_no_summary() {
    let executing = || Bench::executing(&TEAM, TeamSettings::default(), &[task("A", &[])]);
    let mut bench = executing();
    bench.complete("A");
    assert_eq!(bench.standing().0, Some(Outcome::Done));

    let mut bench = executing();
    bench.work("A", DONE, &["A/file"]);
    bench.prove(proof(Conclusion::Unproven {
        doubt: Doubt::PassesWithout,
    }));
    bench.merge(&[]);
    assert_eq!(bench.turns(), ["lead summary"]);
    assert_eq!(bench.view().result, convene_protocol::ResultState::None);
    bench.fail("lead");
    assert_eq!(bench.standing().0, Some(Outcome::Done));
}

#[test]
fn a_task_begins_with_a_list_of_what_was_read_in_discussion() {
    let mut bench = Bench::told(GOAL);
    let read = |subject: &str, state| ToolUse {
        tool: "read_file".into(),
        subject: subject.into(),
        state,
        output: String::new(),
        diff: String::new(),
    };
    let tools = vec![
        read("src/limit.rs", ToolState::Done),
        read("missing.rs", ToolState::Failed),
    ];
    let output = TurnOutput {
        reply: Ok("Fine".into()),
        began: true,
        tools,
        ..TurnOutput::failed(down())
    };
    bench.finish(
        Job::Turn(bench.order("coder").turn.id),
        Output::Turn(Box::new(output)),
    );
    bench.all_reply("Fine");
    bench.reply("lead", &tasks(&[task("A", &[])]));
    bench.give(Input::Approve { revision: 1 });
    assert!(
        bench
            .brief("A")
            .contains("begin with these\nsrc/limit.rs\n")
    );
}

#[test]
fn every_fourth_job_a_recap_takes_the_place_of_the_history() {
    let (mut bench, mut recaps) = (steering(), Vec::new());
    for job in 1..=13 {
        recaps.extend(bench.order("lead").turn.recap.map(|text| (job, text)));
        bench.reply("lead", &tasks(&[task("A", &[])]));
        bench.give(Input::Approve { revision: 1 });
        bench.complete("A");
        bench = bench.follow_up(format!("Tweak {job}.").as_str());
    }
    assert_eq!(Vec::from_iter(recaps.iter().map(|it| it.0)), [5, 9, 13]);
    let last = &recaps[2].1;
    assert!(
        last.contains(GOAL) && last.contains("Tweak 11.") && !last.contains("Tweak 2."),
        "{last}"
    );

    bench.reply("lead", &next("discuss"));
    let order = bench.order("coder");
    assert!(order.turn.recap.is_some() && !order.turn.brief.contains("Tweak 2."));
}

#[test]
fn the_controller_calls_one_roundtable_and_goes_on_to_the_plan() {
    let mut bench = steering();
    bench.reply(
        "lead",
        r#"NEXT: {"step": "roundtable", "topic": "Bucket or window"}"#,
    );
    assert_eq!(bench.turns(), ["coder roundtable", "tester roundtable"]);
    assert!(bench.brief("coder").contains("Bucket or window"));
    bench.all_reply("A bucket\nPOSITION: {\"changed\": false}");
    bench.reply("lead", "A bucket it is");
    assert_eq!(
        (bench.standing().1, bench.view().can_adopt),
        (Some(Need::Converge), false)
    );
}

#[test]
fn the_controller_can_ask_the_oracle_before_a_change() {
    let mut bench = Bench::new(
        &[TEAM[0], TEAM[1], ("sage", Role::Oracle)],
        TeamSettings::default(),
    );
    bench.all_reply("Fine");
    assert!(bench.brief("lead").contains("ask @sage with ask_agent"));
    let call = bench.call(
        &bench.order("lead"),
        TeamCall::Ask {
            agent: "sage".into(),
            question: "Safe?".into(),
        },
    );
    bench.reply("sage", "Lock it first");
    assert_eq!(
        bench.run.result_of(&call),
        Some(&Ok("Lock it first".to_owned()))
    );
}

#[test]
fn the_two_ways_cost_the_turns_that_they_state() {
    let setup = setup(&REVIEWED, TeamSettings::default());
    let Ways {
        team_turns,
        agent,
        agent_turns,
    } = Conversation::default().ways(&setup).unwrap();
    assert_eq!(agent, "The coder");
    for (text, expected) in [(GOAL, team_turns), ("/implement it", agent_turns)] {
        let mut bench = Bench::start(setup.clone(), Default::default(), text);
        if text == GOAL {
            bench.all_reply("Fine");
            bench.reply("lead", &tasks(&[task("T-1", &[])]));
        }
        bench.give(Input::Approve { revision: 1 });
        bench.work("T-1", DONE, &["T-1/file"]);
        if text == GOAL {
            bench.check(0, "");
        }
        bench.reply("T-1", r#"REVIEW: {"findings": []}"#);
        bench.merge(&[]);
        assert_eq!(
            (bench.standing().0, bench.run.ended_turns().count() as u32),
            (Some(Outcome::Done), expected)
        );
    }
}

#[test]
fn servers_and_the_browser_are_offered_in_a_task_and_not_in_a_discussion() {
    assert!(!Bench::told(GOAL).order("coder").servers);
    let bench = Bench::executing(&TEAM, TeamSettings::default(), &[task("A", &[])]);
    assert!(bench.order("A").servers);
}
