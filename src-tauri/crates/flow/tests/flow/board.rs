//! The board, and links that nobody opened.

use convene_flow::{Job, Output, TurnOutput};
use convene_protocol::{TeamCall, TeamSettings, ToolState, ToolUse};
use serde_json::json;

use crate::bench::*;

fn write(topic: &str, content: &str) -> TeamCall {
    TeamCall::BoardWrite {
        topic: topic.into(),
        content: content.into(),
    }
}

/// A, which only reads, and then B.
fn reading() -> Bench {
    let first = with(
        with(task("A", &[]), "writes", json!([])),
        "agent",
        json!("tester"),
    );
    Bench::executing(&TEAM, TeamSettings::default(), &[first, task("B", &["A"])])
}

#[test]
fn a_file_is_rewritten_until_it_is_handed_on_and_then_gets_a_suffix() {
    let mut bench = reading();
    for text in ["Draft", "Final"] {
        bench
            .returned("A", write("Rate limits", text))
            .expect("written");
    }
    bench.work("A", DONE, &[]);
    bench.check(1, "no");
    bench
        .returned("A", write("rate-limits.md", "Revised"))
        .expect("written");
    bench
        .returned("A", write("../../限流: notes?", "More"))
        .expect("written");
    assert_eq!(
        bench.sheet_names(),
        [
            "01-tester-rate-limits.md",
            "01-tester-rate-limits.md",
            "01-tester-rate-limits-r2.md",
            "02-tester-限流-notes.md"
        ]
    );
    let frozen: Vec<_> = bench.run.board_files().map(|file| file.frozen).collect();
    assert_eq!(frozen, [true, false, false]);
}

#[test]
fn a_file_has_one_owner_who_alone_reads_it_while_opinions_are_blind() {
    let mut bench = Bench::told(GOAL);
    for who in ["coder", "tester"] {
        bench.returned(who, write("plan", "Mine")).expect("written");
    }
    assert_eq!(
        bench.sheet_names(),
        ["01-implementer-plan.md", "02-tester-plan.md"]
    );
    let reads = |bench: &Bench, who| {
        bench
            .run
            .board_file_for(&bench.order(who).turn.id, "01-implementer-plan")
            .is_ok()
    };
    assert!(reads(&bench, "coder"));
    bench.reply("coder", "See the board");
    assert!(!reads(&bench, "tester"));
    bench.reply("tester", "See the board");
    assert!(reads(&bench, "lead"));
}

#[test]
fn a_file_keeps_to_about_a_hundred_lines() {
    let mut bench = reading();
    assert!(
        bench
            .returned("A", write("long", &"line\n".repeat(120)))
            .is_ok()
    );
    for text in ["line\n".repeat(151), "x".repeat(20_001), " ".into()] {
        assert!(bench.returned("A", write("longer", &text)).is_err());
    }
    assert_eq!(bench.board_files.len(), 1);
}

#[test]
fn briefs_and_the_index_list_what_there_is_to_read_until_it_is_swept() {
    let mut bench = reading();
    assert!(bench.brief("A").contains("board_write"));
    bench
        .returned("A", write("findings", "Many"))
        .expect("written");
    bench.work("A", DONE, &[]);
    bench.check(0, "");
    assert_eq!(
        bench.last_report().evidence.board_files,
        ["01-tester-findings.md"]
    );
    assert!(
        bench
            .brief("B")
            .contains("Read on the board: 01-tester-findings.md")
    );
    let index = bench.run.board_index();
    assert!(
        index.contains("- 01-tester-findings.md (@tester, A)")
            && index.contains("B Task B (@coder): running")
    );

    bench.complete("B");
    bench.reply("lead", "Done");
    assert!(
        bench
            .follow_up("More")
            .brief("lead")
            .contains("01-tester-findings.md")
    );
    let mut conversation = bench.run.conversation();
    conversation.keep_boards(|_| false);
    let swept = Bench::start(bench.run.setup().clone(), conversation, "More");
    assert!(!swept.brief("lead").contains("01-tester-findings.md"));
}

#[test]
fn a_link_is_marked_unless_a_built_in_agent_opened_it() {
    let fetch = |url: &str, state| ToolUse {
        tool: "fetch_url".into(),
        subject: url.into(),
        state,
        output: String::new(),
        diff: String::new(),
    };
    let claim = json!({"status": "done", "result": ["See [it](https://A.example/x/#top), https://b.example/y."], "evidence": ["见https://c.example/Z_(z)。"]});
    let marked = |outside| {
        let mut team = setup(&TEAM, TeamSettings::default());
        team.members[2].outside = outside;
        let mut bench = Bench::start(team, Default::default(), "/test");
        let output = TurnOutput {
            reply: Ok(format!("REPORT: {claim}")),
            tools: vec![
                fetch("https://a.example/x", ToolState::Done),
                fetch("https://b.example/y", ToolState::Failed),
            ],
            ..TurnOutput::failed(down())
        };
        bench.finish(
            Job::Turn(bench.order("T-1").turn.id),
            Output::Turn(Box::new(output)),
        );
        bench.last_report().evidence.unopened_links.clone()
    };
    assert_eq!(
        marked(false),
        ["https://b.example/y", "https://c.example/Z_(z)"]
    );
    assert_eq!(marked(true).len(), 3);
}

#[test]
fn an_agent_without_our_tools_writes_to_the_board_in_its_report() {
    let mut team = setup(&TEAM, TeamSettings::default());
    team.members[2].outside = true;
    let mut bench = Bench::start(team, Default::default(), "/test");
    assert!(bench.brief("T-1").contains(r#""board": ["#));
    let report = |content: &str| {
        format!(
            "REPORT: {}",
            json!({"status": "done", "board": [{"topic": "Results", "content": content}]})
        )
    };
    bench.reply("T-1", &report(&"line\n".repeat(200)));
    assert_eq!(
        (bench.turns(), bench.board_files.len()),
        (vec!["tester repair T-1".to_owned()], 0)
    );
    bench.reply("T-1", &report("All pass"));
    assert_eq!(
        bench.last_report().evidence.board_files,
        ["01-tester-results.md"]
    );
    assert!(bench.run.board_files().all(|file| file.frozen));
}
