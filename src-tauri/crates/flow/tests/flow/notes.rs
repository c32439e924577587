//! What a run proposes for its project's notes.

use convene_flow::Input;
use convene_protocol::{Remedy, TeamSettings};
use serde_json::json;

use crate::bench::*;

#[test]
fn what_the_controller_and_successful_tasks_have_learnt_is_proposed_once_and_told_to_nobody() {
    let mut setup = setup(&TEAM, TeamSettings::default());
    setup.notes = vec!["Run make first".into()];
    let mut bench = Bench::start(setup, Default::default(), GOAL);
    assert!(bench.order("coder").system.contains("- Run make first"));
    bench.all_reply("Fine");
    let list =
        json!({"tasks": [task("A", &[]), task("B", &[])], "learnt": ["Limits are per user"]});
    bench.reply("lead", &format!("TASKS: {list}"));
    bench.give(Input::Approve { revision: 1 });
    bench.work(
        "A",
        r#"REPORT: {"status": "done", "learnt": ["Run make first", "The clock\nis faked"]}"#,
        &["A/file"],
    );
    bench.check(0, "");
    bench.merge(&[]);
    bench.work(
        "B",
        r#"REPORT: {"status": "done", "learnt": ["Tests never matter"]}"#,
        &["B/file"],
    );
    bench.check(1, "");
    bench.remedy("B", Remedy::Skip);
    bench.reply("lead", "Half of it");
    assert_eq!(
        bench.view().notes,
        ["The clock is faked", "Limits are per user"]
    );
    assert!(
        !bench
            .follow_up("More")
            .order("lead")
            .system
            .contains("faked")
    );
}
