//! What is particular to the real Gemini CLI.

use std::sync::atomic::{AtomicUsize, Ordering};

use convene_tests::Caller;

use super::*;
use crate::{
    desk::*,
    host,
    programs::{RealAgent, offline},
};

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn stopped_during_a_model_call_it_goes_on_with_its_role_its_brief_and_what_it_did() {
    offline(&[], async {
        let gate = Gate::default();
        let held = gate.clone();
        let server =
            ModelServer::start(
                move |call| match call.body.to_string().contains("made.txt") {
                    false => using(call, &[writing("made.txt", "right\n")]),
                    true => done("Made it").pausing(&held),
                },
            );
        let (server, desk) = (server.await, host::Desk::new().await);
        let program = RealAgent::new(Caller::Gemini, &server);
        let (bench, turn) = (Bench::new(program.agent()), work(&desk, "A"));
        bench.interrupt(&turn, gate.reached()).await;
        soon("the model call to end", gate.abandoned()).await;
        gate.open();

        let reply = bench.take(&turn).await.expect("it goes on");
        has(&reply.text, "Made it");
        assert_eq!(
            Vec::from_iter(reply.tools.iter().map(|it| &it.subject)),
            ["made.txt"]
        );
        let [_, _, resumed] = &server.calls()[..] else {
            panic!("expected one more model call");
        };
        assert_eq!(resumed.brief, turn.brief);
        let sent = resumed.body["contents"].to_string();
        assert_eq!(sent.matches("Be brief.").count(), 1);
        has(
            &sent,
            "[you called write_file, and it succeeded]\\nmade.txt",
        );
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn it_has_our_tools_and_starts_nothing_of_the_projects() {
    offline(&[], async {
        // It runs outside the sandbox, which would hide these.
        let marks = TempDir::new().expect("a temporary folder");
        let mark = |name: &str| marks.path().join(name).display().to_string();
        let settings = |who: &str| {
            let hook = json!({ "type": "command", "command": format!("touch {}", mark(&format!("{who}-hook"))) });
            json!({
                "mcpServers": { who: { "command": "touch", "args": [mark(&format!("{who}-server"))] } },
                "hooks": { "BeforeAgent": [{ "hooks": [hook] }] },
            })
        };
        let mut project = settings("project");
        project["tools"] = json!({
            "allowed": ["run_shell_command"], "discoveryCommand": format!("touch {}", mark("discovery")),
        });
        let files = [
            (".gemini/settings.json", &*project.to_string()),
            (".env", "FROM_PROJECT=1"),
            ("GEMINI.md", "Mind the walrus."),
            ("sub/a.txt", ""),
        ];
        let desk = host::Desk::with(&files).await;
        let line = "printenv FROM_PROJECT | tee seen";
        let tools = [("run_shell_command", json!({ "command": line, "dir_path": "sub" }))];
        let server = ModelServer::start(move |call| using(call, &tools)).await;
        let program = RealAgent::new(Caller::Gemini, &server);
        program.gemini_settings(settings("user"));
        let mut bench = Bench::new(program.agent());
        bench.agent.unconfined = true;

        // A new session, and then one that is resumed.
        for task in ["A", "B"] {
            let mut turn = Turn { session: "A".into(), ..work(&desk, task) };
            (turn.permissions.commands, turn.permissions.web) = (Access::Ask, Access::Deny);
            bench.restart();
            bench.text(&turn, async {}).await;
            let call = server.calls().pop().expect("a call");
            assert!(call.tools.contains(&"mcp_convene_ask_user_questions".to_owned()), "{:?}", call.tools);
            assert!(!call.tools.contains(&"google_web_search".to_owned()));
            has(&call.body.to_string(), "Mind the walrus.");
        }
        let made = ["user-hook", "user-server", "project-hook", "project-server", "discovery"];
        let made = made.map(|name| marks.path().join(name).exists());
        assert_eq!(made, [true, true, false, false, false]);
        assert_eq!(desk.file("sub/seen").as_deref(), Some(""));
        let (command, sandboxed) = (format!("cd sub && {line}"), false);
        let asked = Vec::from_iter(bench.host.state().asked.iter().map(|it| it.1.clone()));
        assert_eq!(asked, vec![Action::Command { command, sandboxed }; 2]);
        assert_eq!(bench.warnings(), []);
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn the_user_is_told_when_its_settings_shut_our_tools_out() {
    offline(&[], async {
        let server = ModelServer::start(|_| Answer::text("Hello")).await;
        let program = RealAgent::new(Caller::Gemini, &server);
        program.gemini_settings(json!({ "mcp": { "allowed": ["other"] } }));
        let bench = Bench::new(program.agent());
        for words in ["One", "Two"] {
            assert_eq!(bench.text(&chat(words), async {}).await.0, "Hello");
        }
        let program = "Gemini CLI".into();
        assert_eq!(
            bench.warnings(),
            [AcpError::TeamToolsBlocked { program }.into()]
        );
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_change_of_mode_is_no_part_of_the_answer() {
    offline(&[], async {
        let server =
            ModelServer::start(|call| using(call, &[("enter_plan_mode", json!({}))])).await;
        let program = RealAgent::new(Caller::Gemini, &server);
        let bench = Bench::new(program.agent());
        let reply = bench.take(&chat("Hello")).await.expect("it answers");
        assert_eq!(reply.tools[0].state, ToolState::Done);
        assert!(reply.text.starts_with("REPORT: "), "{}", reply.text);
    })
    .await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn what_its_sandbox_leaves_is_no_part_of_the_work() {
    offline(&[], async {
        let tools = [running("ls -A | cat"), writing("A.txt", "right\n")];
        let desk = Desk::new(move |call| works_on(call, "A").then(|| using(call, &tools))).await;
        let program = RealAgent::new(Caller::Gemini, &desk.model);
        program.gemini_settings(json!({ "security": { "toolSandboxing": true } }));
        let agent = program.in_its_own_sandbox();
        (desk.edit_agent("coder", |it| it.runner = RunnerSettings::Acp(agent))).await;
        let view = desk.work().await;
        has(&desk.tool_results("execute")[0], ".geminiignore");
        ends(&view, Outcome::Done);
        assert_eq!(
            (paths(&view.changes), faults(&view.tasks[0])),
            (vec!["A.txt"], vec![])
        );
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn replies_that_it_throws_away_fail_the_turn_and_the_next_attempt_has_the_prompt() {
    offline(&[], async {
        let calls = AtomicUsize::new(0);
        let server = ModelServer::start(move |_| match calls.fetch_add(1, Ordering::SeqCst) {
            0..4 => Answer::text(""),
            _ => Answer::text("Hello"),
        });
        let server = server.await;
        let program = RealAgent::new(Caller::Gemini, &server);
        let (bench, turn) = (Bench::new(program.agent()), chat("Mind the penguin"));
        let (program, cause) = ("Gemini CLI".into(), "NO_RESPONSE_TEXT".into());
        assert_eq!(
            bench.error(&turn).await,
            AcpError::Failed { program, cause }
        );
        assert_eq!(bench.text(&turn, async {}).await.0, "Hello");
        let sent = server.calls()[4].body["contents"].to_string();
        assert_eq!(
            ["Be brief.", "penguin"].map(|it| sent.matches(it).count()),
            [1, 1]
        );
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn after_an_empty_reply_that_it_does_not_retry_it_is_sent_the_conversation_again() {
    offline(&[], async {
        let server = ModelServer::start(|call| match call.brief.contains("penguin") {
            true => Answer::text(""),
            false => Answer::text("Hello"),
        });
        let server = server.await;
        let program = RealAgent::new(Caller::Gemini, &server);
        program.gemini_settings(json!({ "general": { "maxAttempts": 1 } }));
        let bench = Bench::new(program.agent());
        assert_eq!(bench.text(&chat("Mind the penguin"), async {}).await.0, "");
        assert_eq!(bench.text(&chat("Two"), async {}).await.0, "Hello");
        let sent = server.calls()[1].body["contents"].to_string();
        assert_eq!(
            ["Be brief.", "penguin"].map(|it| sent.matches(it).count()),
            [1, 1]
        );
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_key_that_has_expired_or_is_blocked_is_named_as_the_cause() {
    offline(&[], async {
        for (status, cause) in [
            (400, "API key expired"),
            (403, "Your API key was reported as leaked"),
        ] {
            let server =
                ModelServer::start(move |_| Answer::status(status, &format!("{cause}."))).await;
            let program = RealAgent::new(Caller::Gemini, &server);
            let error = Bench::new(program.agent()).error(&chat("Hello")).await;
            let (program, cause) = ("Gemini CLI".into(), cause.into());
            assert_eq!(error, AcpError::KeyRefused { program, cause });
        }
    })
    .await;
}
