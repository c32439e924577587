//! The questions on a real terminal, which util-linux's `script` provides.

use crate::support::{
    process::Process,
    script::{self, GOAL, model, task, turns},
    stage::Stage,
};

pub fn on_terminal(stage: &Stage, flags: &str) -> Process {
    stage.on_terminal(&format!(r#"run --team ../team.toml {flags} "{GOAL}""#))
}

pub async fn answer(terminal: &mut Process, question: &str, reply: &str) {
    terminal.stdout.until(question).await;
    terminal.type_text(&format!("{reply}\n")).await;
}

#[tokio::test]
async fn the_user_converges_asks_for_changes_approves_permits_and_applies() {
    let model = model(|call| match call.kind.as_str() {
        "merge" if call.body.to_string().contains("Call it B") => {
            Some(script::tasks(&[task("B", &[])]))
        }
        "execute" => Some(script::run_command(call, "echo right > B.txt")),
        _ => None,
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", r#"permissions = { commands = "ask" }"#);

    let mut terminal = on_terminal(&stage, "");
    answer(&mut terminal, "Move on to a plan?", "y").await;
    terminal.stdout.until("May write: A.txt").await;
    answer(&mut terminal, "Approve this plan?", "Call it B").await;
    terminal.stdout.until("May write: B.txt").await;
    answer(&mut terminal, "Approve this plan?", "YES").await;
    terminal.stdout.until("echo right > B.txt").await;
    answer(&mut terminal, "Allow it?", "perhaps").await;
    answer(&mut terminal, "Allow it?", "y").await;
    answer(&mut terminal, "Apply these changes", "d").await;
    terminal.stdout.until("+++ b/B.txt").await;
    answer(&mut terminal, "Apply these changes", "y").await;
    terminal.end().await.exits(0);
    assert_eq!(
        (stage.read("A.txt"), stage.read("B.txt")),
        (None, Some("right\n".into()))
    );
}

#[tokio::test]
async fn a_terminal_is_shown_a_diff_of_gbk_and_shift_jis_files_as_their_text() {
    // The bytes of the short line would also pass for UTF-8.
    const WRITE: &str =
        "printf '这是本季度的销售报告，请查收。\\n谢谢\\n' | iconv -f UTF-8 -t GBK > A.txt
        echo これは今期の売上報告です。ご確認ください。 | iconv -f UTF-8 -t SHIFT_JIS > B.txt";
    const CHINESE: &str = "+这是本季度的销售报告，请查收。";
    const JAPANESE: &str = "+これは今期の売上報告です。ご確認ください。";
    let model = model(|call| match call.kind.as_str() {
        "merge" => Some(script::tasks(&[script::scoped("A", &["**"], &[])])),
        "execute" => Some(script::run_command(call, WRITE)),
        _ => None,
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");

    let mut terminal = on_terminal(&stage, "--yes");
    answer(&mut terminal, "Apply these changes", "d").await;
    answer(&mut terminal, "Apply these changes", "n").await;
    for shown in [terminal.end().await, stage.on_terminal("diff").end().await] {
        shown
            .exits(0)
            .prints(CHINESE)
            .prints("+谢谢")
            .prints(JAPANESE);
    }
}

#[tokio::test]
async fn the_teams_checks_on_the_untouched_project_come_before_the_question() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), r#"checks = ["test -f A.txt"]"#, "");

    let mut terminal = on_terminal(&stage, "");
    answer(&mut terminal, "Move on to a plan?", "y").await;
    terminal.stdout.until("✗ test -f A.txt").await;
    answer(&mut terminal, "Approve this plan?", "n").await;
    terminal.end().await.exits(3);
    stage.convene(&["show"]).await.prints("✗ test -f A.txt");
}

#[tokio::test]
async fn ctrl_c_ends_the_wait_for_slow_checks() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), r#"checks = ["tail -f README.md"]"#, "");

    let mut terminal = on_terminal(&stage, "");
    answer(&mut terminal, "Move on to a plan?", "y").await;
    terminal.stdout.until("Running the checks").await;
    terminal.type_text("\u{3}").await;
    terminal.end().await.exits(3);
    assert_eq!(stage.shown().await["need"], "approval");
}

#[tokio::test]
async fn enter_ctrl_d_and_ctrl_c_approve_nothing() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "", "");
    for key in ["\n", "\u{4}", "\u{3}"] {
        let mut terminal = on_terminal(&stage, "");
        answer(&mut terminal, "Move on to a plan?", "y").await;
        terminal.stdout.until("Approve this plan?").await;
        terminal.type_text(key).await;
        terminal.end().await.exits(3);
        assert_eq!(stage.shown().await["need"], "approval");
    }
    assert_eq!(turns(&model, "execute", Some("A")), 0);
}

#[tokio::test]
async fn yes_still_leaves_the_budget_and_the_apply_to_the_user() {
    let model = model(|_| None).await;
    let stage = Stage::with_team(&model.url(), "budget_tokens = 300", "");

    let mut terminal = on_terminal(&stage, "--yes");
    answer(&mut terminal, "330 tokens are spent", "100").await;
    answer(&mut terminal, "330 tokens are spent", "100,000").await;
    answer(&mut terminal, "Apply these changes", "").await;
    terminal.end().await.exits(0).prints("convene apply");
    assert_eq!(stage.read("A.txt"), None);
}

#[tokio::test]
async fn questions_outlive_ctrl_c_and_take_numbers_words_or_nothing() {
    let model = model(|call| (call.kind == "execute").then(|| script::ask(call))).await;
    let stage = Stage::with_team(&model.url(), "", "");

    let mut terminal = on_terminal(&stage, "--yes");
    answer(&mut terminal, "A number", "1").await;
    terminal.stdout.until("One or more numbers").await;
    terminal.type_text("\u{3}").await;
    terminal.end().await.exits(3);

    let mut terminal = stage.on_terminal("resume --apply");
    terminal.stdout.until("1. 80: Needs root").await;
    answer(&mut terminal, "A number", "2").await;
    answer(&mut terminal, "One or more numbers", "1, 3").await;
    answer(&mut terminal, "A number", "16").await;
    answer(&mut terminal, "Your answer", "").await;
    terminal.end().await.exits(0);

    let calls = model.calls();
    let told = calls.iter().find(|call| call.step == 1).unwrap();
    let answers: Vec<_> = told.tool_results[0]
        .lines()
        .filter_map(|line| line.strip_prefix("The user answered: "))
        .collect();
    assert_eq!(answers[..3], ["8080", "JSON, CSV", "16"]);
    assert!(answers[3].contains("leaves this to you"), "{answers:?}");
    assert_eq!(turns(&model, "execute", Some("A")), 1);
}

#[tokio::test]
async fn the_controller_asks_for_a_blocked_task_and_the_answer_reaches_its_agent() {
    let model = model(|call| match call.kind.as_str() {
        "execute" => Some(script::blocked("I lack the word")),
        "recover" => Some(script::recover("ask_user", "Which word?")),
        _ => None,
    })
    .await;
    let stage = Stage::with_team(&model.url(), "", "");

    let mut terminal = on_terminal(&stage, "--yes --apply");
    terminal.stdout.until("asks: Which word?").await;
    answer(&mut terminal, "Your answer", "It is 正しい").await;
    terminal.end().await.exits(0);
    let calls = model.calls();
    let fix = calls.iter().find(|call| call.kind == "fix").unwrap();
    assert!(fix.brief.contains("It is 正しい"), "{}", fix.brief);
}
