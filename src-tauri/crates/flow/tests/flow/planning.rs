use convene_flow::{Input, Job};
use convene_protocol::{AppError, MessageBody, Need, Outcome, PlanError, TeamSettings};
use serde_json::json;

use crate::bench::*;

fn drafted(settings: TeamSettings) -> Bench {
    let mut bench = Bench::merging(&TEAM, settings);
    bench.reply("lead", &tasks(&[task("A", &[])]));
    bench
}

#[test]
fn proposals_reach_the_controller_without_their_authors() {
    let mut bench = Bench::new(&TEAM, TeamSettings::default());
    bench.all_reply("Fine");
    bench.reply("lead", &next("converge"));
    assert_eq!(
        bench.standing(),
        (Some(Outcome::Waiting), Some(Need::Converge))
    );
    bench.give(Input::Converge);
    bench.reply(
        "coder",
        r#"PLAN: {"steps": ["Write it"], "risks": ["Bursts"]}"#,
    );
    bench.reply("tester", r#"PLAN: {"steps": ["Test it"]}"#);
    let brief = bench.brief("lead");
    assert!(
        ["Write it", "Bursts", "Test it"]
            .iter()
            .all(|text| brief.contains(text))
    );
    assert!(
        !brief.contains("@coder") && !brief.contains("@tester"),
        "{brief}"
    );
}

#[test]
fn an_invalid_task_list_goes_back_with_the_reason() {
    let a = || task("A", &[]);
    let mut no_writes = a();
    no_writes.as_object_mut().unwrap().remove("writes");
    for (list, reason) in [
        (vec![task("A", &["B"]), task("B", &["A"])], "A → B → A"),
        (vec![task("A", &["A"])], "A → A"),
        (vec![task("A", &["Z"])], "“Z”"),
        (vec![a(), a()], "Two tasks"),
        (vec![with(a(), "agent", json!("nobody"))], "“nobody”"),
        (vec![with(a(), "agent", json!("critic"))], "may not write"),
        (vec![with(a(), "writes", json!(["../x"]))], "“../x”"),
        (
            vec![with(a(), "id", json!("A]\n"))],
            "cannot be a task’s id",
        ),
        (
            vec![with(a(), "checks", json!(["# run the tests"]))],
            "only a comment",
        ),
        (vec![no_writes], "has no \"writes\""),
        (vec![], "at least one task"),
    ] {
        let mut bench = Bench::merging(&REVIEWED, TeamSettings::default());
        let session = bench.order("lead").session;
        bench.reply("lead", &tasks(&list));
        let order = bench.order("lead");
        assert_eq!(bench.turns(), ["lead repair"]);
        assert!(
            order.turn.brief.contains(reason),
            "{reason}: {}",
            order.turn.brief
        );
        assert!(
            order.session == session && order.schema.is_some() && !order.turn.brief.contains(GOAL)
        );

        bench.reply(
            "lead",
            &json!({"tasks": [with(a(), "agent", json!("@The Coder"))]}).to_string(),
        );
        assert_eq!(
            bench.view().draft.unwrap().plan.tasks[0].agent.as_str(),
            "coder"
        );
    }
}

#[test]
fn after_two_repairs_the_user_is_told() {
    let mut bench = Bench::merging(&TEAM, TeamSettings::default());
    for _ in 0..3 {
        bench.reply("lead", "Banana");
    }
    let error = AppError::NoAnswer {
        marker: "TASKS".into(),
        cause: "it is missing".into(),
    }
    .into();
    assert_eq!(
        bench.standing(),
        (Some(Outcome::Incomplete), Some(Need::Retry { error }))
    );
    bench.resume();
    assert_eq!(bench.turns(), ["lead merge"]);
}

#[test]
fn only_the_revision_that_the_user_saw_is_approved_and_only_once() {
    let mut bench = drafted(TeamSettings::default());
    assert!(bench.run.jobs().is_empty());
    bench.say("Split it in two");
    assert!(bench.brief("lead").contains(r#""title":"Task A""#));
    bench.refuses(Input::Approve { revision: 1 }, AppError::PlanChanged);
    bench.reply("lead", &tasks(&[task("A", &[]), task("B", &[])]));
    bench.refuses(Input::Approve { revision: 1 }, AppError::PlanChanged);

    bench.give(Input::Approve { revision: 2 });
    let approved = bench.run.clone();
    bench.give(Input::Approve { revision: 2 });
    assert_eq!(bench.run, approved);
    assert_eq!(bench.turns(), ["coder execute A", "coder execute B"]);
}

#[test]
fn the_users_edit_is_held_to_the_same_rules_and_is_what_runs() {
    let mut bench = drafted(TeamSettings::default());
    let mut plan = bench.view().draft.unwrap().plan;
    plan.tasks[0].after = vec!["A".into()];
    let refused = bench.try_give(Input::EditPlan {
        revision: 1,
        plan: plan.clone(),
    });
    assert_eq!(
        refused,
        Err(PlanError::Cycle {
            tasks: "A → A".into()
        }
        .into())
    );

    (plan.tasks[0].after, plan.tasks[0].checks) = (vec![], vec!["my own check".into()]);
    bench.give(Input::EditPlan { revision: 1, plan });
    bench.give(Input::Approve { revision: 2 });
    bench.work(
        "A",
        r#"REPORT: {"status": "done", "checks": ["true"]}"#,
        &["A/file"],
    );
    assert!(
        matches!(&bench.run.jobs()[..], [Job::Prove { commands, .. }] if commands == &["my own check"])
    );
}

#[test]
fn agents_only_add_to_what_is_off_limits_and_every_brief_restates_it() {
    let mut bench = Bench::new(
        &TEAM,
        TeamSettings {
            off_limits: vec!["secrets".into()],
            ..Default::default()
        },
    );
    bench.all_reply("Fine");
    bench.reply(
        "lead",
        r#"OK. NEXT: {"step": "direct", "offLimits": ["src/legacy/**"]}"#,
    );
    bench.reply(
        "lead",
        &format!(
            "TASKS: {}",
            json!({"tasks": [task("A", &[])], "offLimits": []})
        ),
    );
    let mut plan = bench.view().draft.unwrap().plan;
    assert_eq!(plan.off_limits, ["secrets", "src/legacy/**"]);

    plan.off_limits.remove(0);
    bench.give(Input::EditPlan { revision: 1, plan });
    bench.give(Input::Approve { revision: 2 });
    bench.work("A", DONE, &[]);
    let brief = bench.brief("A");
    assert!(brief.contains("src/legacy/**") && brief.contains(GOAL) && !brief.contains("secrets"));
}

#[test]
fn a_pattern_that_cannot_be_read_is_shown_and_costs_none_of_the_others() {
    let settings = TeamSettings {
        folder: Some("/srv/api".into()),
        off_limits: vec!["/srv/api/secrets".into()],
        ..Default::default()
    };
    let mut bench = Bench::new(&TEAM, settings);
    bench.all_reply("Fine");
    bench.reply(
        "lead",
        r#"OK. NEXT: {"step": "direct", "offLimits": ["../shared", "/srv/api/legacy/**"]}"#,
    );
    let refused = PlanError::BadPattern {
        pattern: "../shared".into(),
    }
    .into();
    assert!(
        bench.messages.iter().any(
            |message| matches!(message, MessageBody::Failure { error, .. } if *error == refused)
        )
    );

    bench.reply(
        "lead",
        &tasks(&[with(
            task("A", &[]),
            "writes",
            json!(["/srv/api/src", "/srv/api"]),
        )]),
    );
    let plan = bench.view().draft.unwrap().plan;
    assert_eq!(
        [plan.off_limits, plan.tasks[0].writes.clone()],
        [["secrets", "legacy/**"], ["src", "**"]]
    );
}
