//! What the user was being asked when Convene was killed, they are asked again.

use std::fs;

use convene_tests::Answer;
use serde_json::json;

use crate::support::{
    process::kill,
    script::{self, GOAL, model},
    stage::Stage,
};

#[tokio::test]
async fn a_kill_at_each_question_loses_neither_it_nor_an_earlier_answer() {
    let model = model(|call| {
        let options = ["Tabs", "Spaces"].map(|it| json!({"label": it, "description": "As usual"}));
        let questions = json!([{"text": "Which indent?", "options": options}]);
        (call.kind == "execute").then(|| match call.step {
            0 => Answer::tool("run_command", json!({"command": "echo right >> A.txt"})),
            1 => Answer::tool("ask_user", json!({ "questions": questions })),
            _ => script::done("Asked and ran it"),
        })
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", r#"permissions = { commands = "ask" }"#);

    let mut terminal = stage.on_terminal(&format!("run --team ../team.toml '{GOAL}'"));
    for (need, subject, prompt, reply) in [
        (Some("converge"), "", "Move on to a plan?", "y"),
        (Some("approval"), "May write: A.txt", "Approve this", "y"),
        (Some("permission"), "echo right >> A.txt", "Allow it?", "y"),
        (Some("answer"), "Which indent?", "A number, your own", "2"),
        (None, "", "Apply these changes", "y"),
    ] {
        terminal.stdout.until(prompt).await;
        let calls = model.calls().len();
        let pid = fs::read_to_string(stage.path("pid")).unwrap();
        assert!(kill("KILL", pid.trim()));
        terminal.end().await;
        assert_eq!(stage.shown().await["need"].as_str(), need);

        terminal = stage.on_terminal("resume");
        terminal.stdout.until(prompt).await;
        let shown = terminal.stdout.text();
        assert!(shown.contains(subject), "{shown}");
        assert_eq!(model.calls().len(), calls, "{prompt}");
        terminal.type_text(&format!("{reply}\n")).await;
    }
    terminal.end().await.exits(0);

    assert_eq!(stage.read("A.txt").unwrap(), "right\n");
    let last = model.calls().into_iter().rfind(|it| it.kind == "execute");
    assert!(last.unwrap().tool_results[1].contains("Spaces"));
}
