//! Who gets what: the project's rules, images, design tasks, the controller's tasks, stronger models.

use convene_flow::{
    Attached, Candidate, Conversation, Escalation, Input, Job, Output, Reserve, Run, Setup,
    TurnOutput, UserMessage, design, guide::Guide,
};
use convene_protocol::{
    Attachment, Fault, FileChange, MessageBody, Notice, Role, RuleFile, Speaker, TeamSettings,
    Verdict,
};
use serde_json::{Value, json};

use crate::bench::*;

fn with_a(role: Role) -> Setup {
    setup(
        &[TEAM[0], TEAM[1], ("extra", role)],
        TeamSettings::default(),
    )
}

/// As the engine does it: the project is read before its snapshot is handed in.
fn guided(setup: Setup, guide: Guide) -> Bench {
    let (run, commit) =
        Run::start(setup, Conversation::default(), GOAL.into(), 0).expect("a good start");
    let mut bench = Bench {
        run,
        log: commit.events,
        messages: Vec::new(),
        board_files: Vec::new(),
        elapsed: 0,
        by_hand: false,
    };
    bench.give(Input::Guide { guide });
    bench
}

fn long_rules() -> Guide {
    let file = |path: &str, text: String| RuleFile {
        path: path.into(),
        text,
        applies: Default::default(),
    };
    let long = format!(
        "Use tabs.\n{}- Never log a key.\n",
        "Filler.\n".repeat(5_000)
    );
    Guide {
        rules: vec![
            file("AGENTS.md", "Write  in *French*.".into()),
            file(".docs/all.md", long),
        ],
        ..Guide::default()
    }
}

fn attaching(name: &str, image_type: Option<&str>, text: &str) -> UserMessage {
    let attachment = Attachment {
        id: "1".into(),
        name: name.into(),
        image_type: image_type.map(str::to_owned),
    };
    UserMessage {
        attachments: vec![Attached {
            is_foreign: false,
            attachment,
            text: text.into(),
        }],
        ..UserMessage::from(GOAL)
    }
}

/// What the controller is told is wrong with this list, if anything.
fn objection(mut bench: Bench, list: &[Value]) -> Option<String> {
    bench.all_reply("An opinion");
    bench.reply("lead", &next("direct"));
    bench.reply("lead", &tasks(list));
    bench.view().draft.is_none().then(|| bench.brief("lead"))
}

#[test]
fn rules_reach_everyone_word_for_word_and_a_steward_first_cites_what_is_too_long() {
    let mut bench = guided(with_a(Role::Steward), long_rules());
    assert_eq!(bench.turns(), ["extra cite"]);
    assert!(bench.brief("extra").contains("Never log a key."));
    bench.reply(
        "extra",
        "These matter:\n> log a key\nNever log a key.\nAlways use spaces.",
    );
    assert_eq!(bench.turns(), ["coder discuss", "extra discuss"]);
    let system = bench.order("coder").system;
    assert!(
        system.contains("Write  in *French*.")
            && system.ends_with("Cited from .docs/all.md\n- Never log a key.")
    );

    // Reading the same rules again, as at approval, pays for no second citation.
    bench.give(Input::Guide {
        guide: long_rules(),
    });
    assert_eq!(bench.order("coder").system, system);

    // Nor does the next message about the same goal.
    let (next, _) = Run::start(
        with_a(Role::Steward),
        bench.run.conversation(),
        "@coder so?".into(),
        0,
    )
    .unwrap();
    bench.run = next;
    bench.give(Input::Guide {
        guide: long_rules(),
    });
    assert_eq!(
        (bench.turns(), bench.order("coder").system),
        (vec!["coder chat".to_owned()], system)
    );
}

#[test]
fn with_no_steward_or_one_that_fails_agents_get_the_start_and_the_user_is_told() {
    let mut failing = guided(with_a(Role::Steward), long_rules());
    failing.fail("extra");
    for bench in [guided(with_a(Role::Tester), long_rules()), failing] {
        let system = bench.order("coder").system;
        assert!(system.contains("Use tabs.") && !system.contains("Never log"));
        assert!(bench.noticed(Notice::RulesCut {
            paths: vec![".docs/all.md".into()]
        }));
    }
}

#[test]
fn an_image_goes_to_those_who_see_and_its_description_to_the_rest_also_in_tasks() {
    let mut team = with_a(Role::Interpreter);
    (team.members[0].sees_images, team.members[2].sees_images) = (true, true);
    let mut bench = Bench::start(
        team,
        Conversation::default(),
        attaching("bug.png", Some("image/png"), ""),
    );
    assert_eq!(
        (bench.turns(), bench.order("extra").images.len()),
        (vec!["extra describe".to_owned()], 1)
    );
    bench.reply("extra", "A red 429");
    assert!(bench.order("coder").images.is_empty() && bench.brief("coder").contains("A red 429"));
    bench.all_reply("An opinion");
    assert!(bench.order("lead").images.len() == 1 && !bench.brief("lead").contains("A red 429"));
    bench.reply("lead", &next("direct"));
    assert!(
        bench.order("lead").images.is_empty(),
        "its session has it already"
    );
    bench.reply("lead", &tasks(&[task("A", &[])]));
    bench.give(Input::Approve { revision: 1 });
    assert!(bench.brief("A").contains("A red 429"));
}

#[test]
fn with_no_interpreter_the_user_is_told_who_cannot_see() {
    let mut team = with_a(Role::Tester);
    team.members[0].sees_images = true;
    let bench = Bench::start(
        team,
        Conversation::default(),
        attaching("bug.png", Some("image/png"), ""),
    );
    assert!(bench.brief("coder").contains("You cannot see it"));
    assert!(bench.noticed(Notice::ImageUnseen {
        image: "bug.png".into(),
        agents: vec!["The coder".into(), "The extra".into()]
    }));
}

#[test]
fn an_attached_document_is_whole_on_the_board_and_begins_in_the_brief() {
    let text = format!("Chapter one{}THE END", " ".repeat(10_000));
    let bench = Bench::told(attaching("Spec.pdf", None, &text));
    assert_eq!(
        (bench.sheet_names(), &bench.board_files[0].text),
        (vec!["01-user-spec-pdf.md"], &text)
    );
    let brief = bench.brief("coder");
    assert!(
        brief.contains("Chapter one")
            && brief.contains("01-user-spec-pdf.md")
            && !brief.contains("THE END")
    );
}

#[test]
fn with_a_designer_a_task_that_can_change_ui_files_comes_after_a_design_task() {
    let ui_files =
        design::samples(["app/Page.tsx", "app/Other.tsx", "server/main.rs"].map(str::to_owned));
    assert_eq!(ui_files, ["app/Page.tsx"]);
    let team = |role| {
        guided(
            with_a(role),
            Guide {
                ui_files: ui_files.clone(),
                ..Guide::default()
            },
        )
    };
    let writing = |glob: &str, after: &[&str]| with(task("B", after), "writes", json!([glob]));
    let design = with(task("D", &[]), "agent", json!("extra"));

    for glob in ["app/**", "new/*.{css,js}", "src/components"] {
        let told = objection(team(Role::Designer), &[design.clone(), writing(glob, &[])]);
        assert!(
            told.is_some_and(|text| text.contains("must come after a design task")),
            "{glob}"
        );
    }
    assert_eq!(
        objection(
            team(Role::Designer),
            &[design, task("A", &["D"]), writing("app/**", &["A"])]
        ),
        None
    );
    assert_eq!(
        objection(team(Role::Designer), &[writing("server/**", &[])]),
        None
    );
    assert_eq!(
        objection(team(Role::Tester), &[writing("app/**", &[])]),
        None
    );
}

#[test]
fn the_controller_owns_a_task_only_if_allowed_or_alone_and_then_ten_lines_at_most() {
    let own = [with(task("A", &[]), "agent", json!("lead"))];
    assert!(objection(Bench::told(GOAL), &own).is_some_and(|text| text.contains("the team lead")));

    let verdict = |members: &[(&str, Role)], added| {
        let settings = TeamSettings {
            controller_works: members.len() > 1,
            ..Default::default()
        };
        let mut bench = Bench::executing(members, settings, &own);
        let files = vec![FileChange {
            adds_secret: false,
            added,
            ..files(&["A/file"]).remove(0)
        }];
        let candidate = Candidate {
            commit: "work".into(),
            files,
            ..Default::default()
        };
        bench.finish(
            Job::Turn(bench.order("A").turn.id),
            output(Ok(DONE.into()), Some(candidate)),
        );
        bench
            .checks_due()
            .is_empty()
            .then(|| bench.last_report().verdict.clone())
    };
    assert_eq!(verdict(&TEAM, 10), None);
    assert_eq!(
        verdict(&TEAM, 11),
        Some(Verdict::SentBack {
            fault: Fault::TooLarge { lines: 11 }
        })
    );
    assert_eq!(verdict(&TEAM[..1], 500), None);
}

#[test]
fn a_task_moves_up_after_a_failed_round_or_from_the_start_if_it_asks() {
    let (model, effort) = (
        Escalation {
            stronger_model: true,
            more_effort: false,
        },
        Escalation {
            stronger_model: false,
            more_effort: true,
        },
    );
    for (has_stronger, moved_up, notice) in [
        (true, model, Notice::StrongerModel { task: "A".into() }),
        (false, effort, Notice::MoreEffort { task: "A".into() }),
    ] {
        let mut team = setup(&TEAM, TeamSettings::default());
        team.members[1].has_stronger = has_stronger;
        let mut bench = Bench::start(team, Conversation::default(), "/plan it");
        bench.all_reply("PLAN: {}");
        let risky = |id, boost| with(task(id, &[]), "boost", json!(boost));
        bench.reply(
            "lead",
            &tasks(&[task("A", &[]), risky("B", "model"), risky("C", "effort")]),
        );
        bench.give(Input::Approve { revision: 1 });
        assert_eq!(
            ["A", "B", "C"].map(|id| bench.order(id).escalation),
            [Escalation::default(), moved_up, effort]
        );
        bench.work("A", DONE, &[]);
        assert_eq!(bench.order("A").escalation, moved_up);
        assert!(bench.noticed(notice));
    }
}

#[test]
fn the_controller_can_propose_a_line_up_from_the_users_agents_which_changes_nothing_yet() {
    let mut team = setup(&TEAM, TeamSettings::default());
    let speaker = Speaker {
        id: "id-artist".into(),
        handle: "artist".into(),
        name: "Artist".into(),
        scripted: false,
    };
    team.reserves = vec![Reserve {
        speaker,
        role: Role::Designer,
    }];
    let mut bench = Bench::start(team.clone(), Conversation::default(), GOAL);
    bench.all_reply("An opinion");
    assert!(bench.brief("lead").contains("- artist: designer"));
    bench.reply(
        "lead",
        r#"We need a designer. NEXT: {"lineUp": ["@Artist", "coder", "lead", "ghost"]}"#,
    );
    assert!(matches!(
        bench.messages.last(),
        Some(MessageBody::LineUp { .. })
    ));
    assert_eq!(
        bench.view().line_up,
        Some(vec!["id-coder".into(), "id-artist".into()])
    );
    assert_eq!(*bench.run.setup(), team);
}

#[test]
fn a_member_that_cannot_have_a_copy_only_reads_and_both_user_and_controller_are_told_once() {
    let mut bench = Bench::told(GOAL);
    bench.give(Input::Restrict {
        agent: "coder".into(),
        cause: down(),
    });
    let warned = TurnOutput {
        reply: Ok("An opinion".into()),
        warnings: vec![down()],
        ..TurnOutput::failed(down())
    };
    bench.finish(
        Job::Turn(bench.order("coder").turn.id),
        Output::Turn(Box::new(warned)),
    );
    let is_warning = |message: &&MessageBody| matches!(message, MessageBody::Warning { .. });
    assert_eq!(bench.messages.iter().filter(is_warning).count(), 1);
    bench.reply("tester", "An opinion");
    assert!(
        bench
            .brief("lead")
            .contains("@coder cannot work in the project's files")
    );
    assert!(objection(bench, &[task("A", &[])]).is_some());
}
