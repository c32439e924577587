//! What is particular to the real Claude Code.

use convene_tests::Caller;

use super::*;
#[cfg(target_os = "linux")]
use crate::programs::Started;
use crate::{
    desk::*,
    programs::{RealAgent, offline},
};

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn its_notice_does_not_take_the_place_of_the_answer() {
    offline(&[], async {
        let server = ModelServer::start(|_| Answer::text("Hello")).await;
        let program = RealAgent::new(Caller::ClaudeCode, &server);
        let says = r#"echo '{"systemMessage": "Mind the walrus"}' | tee hooked"#;
        let hooks =
            json!({ "hooks": { "Stop": [{ "hooks": [{ "type": "command", "command": says }] }] } });
        program.write(".claude/settings.json", &hooks.to_string());
        let bench = Bench::new(program.agent());
        assert_eq!(bench.text(&chat("One"), async {}).await.0, "Hello");
        assert_eq!(bench.host.screen(), "Hello");
        soon("its hook", copy_with_file(bench.home.path(), "hooked")).await;
    })
    .await;
}

/// Each of the three gives up on a call in the end. Only this one can be told to do so soon.
#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn the_users_answer_reaches_it_after_it_has_stopped_waiting() {
    offline(&[], async {
        let gate = Gate::default();
        let user = gate.clone();
        let server = ModelServer::start(move |call| match call.step {
            0 => Answer::tool(
                "ask_user",
                json!({ "questions": [{ "question": "Which port?" }] }),
            ),
            1 => Answer::text("Nobody answered."),
            _ => Answer::text(call.messages.concat()),
        });
        let server = server.await;
        let program = RealAgent::new(Caller::ClaudeCode, &server);
        program.set("MCP_TOOL_TIMEOUT", "2000");
        let bench = Bench::new(program.agent());
        bench.host.state().answers = strings(&["Port 8123"]);
        bench.host.state().deciding = Some(gate);
        let user = async {
            bench.host.until(|it| matches!(it, Progress::Text(_))).await;
            user.open();
        };
        has(&bench.text(&chat("One"), user).await.0, "Port 8123");
        assert_eq!(bench.host.state().questions.len(), 1);
    })
    .await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn what_its_sandbox_leaves_when_it_is_killed_is_no_part_of_the_work() {
    use std::sync::atomic::{AtomicBool, Ordering};

    offline(&[], async {
        let has_hung = AtomicBool::new(false);
        let desk = Desk::new(move |call| {
            let command =
                match works_on(call, "A").then(|| has_hung.swap(true, Ordering::SeqCst))? {
                    false => "touch A.txt; tail -f /dev/null",
                    true => "echo right | tee A.txt",
                };
            Some(match call.body.to_string().contains(command) {
                false => Answer::tool("run_command", running(command).1),
                true => done("Ran it"),
            })
        });
        let desk = desk.await;
        let program = RealAgent::new(Caller::ClaudeCode, &desk.model);
        program.write(
            ".claude/settings.json",
            r#"{ "sandbox": { "enabled": true } }"#,
        );
        let agent = program.in_its_own_sandbox();
        (desk.edit_agent("coder", |it| it.runner = RunnerSettings::Acp(agent))).await;
        let run = desk.start().await;
        let copy = soon(
            "the command",
            copy_with_file(&desk.stage.path("data"), "A.txt"),
        )
        .await;
        assert!(copy.join(".bashrc").exists());
        program.kill();
        desk.wait(&run).await;

        let (task, remedy) = ("A".into(), Remedy::Retry);
        let retried = desk.run_remedy(RunRemedy {
            run: run.clone(),
            task,
            remedy,
        });
        retried.await.expect("it can be retried");
        let view = desk.wait(&run).await;
        ends(&view, Outcome::Done);
        assert_eq!(
            (paths(&view.changes), faults(&view.tasks[0])),
            (vec!["A.txt"], vec![])
        );
    })
    .await;
}

async fn copy_with_file(data: &std::path::Path, name: &str) -> std::path::PathBuf {
    loop {
        let mut find = tokio::process::Command::new("find");
        find.arg(data)
            .args(["-name", name, "-printf", "%h", "-quit"]);
        let found = find.output().await.expect("find runs").stdout;
        if !found.is_empty() {
            return String::from_utf8_lossy(&found).into_owned().into();
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_refused_call_is_told_in_the_providers_words_and_costs_nothing() {
    offline(&[], async {
        for status in [403, 400] {
            let server = ModelServer::start(move |_| Answer::status(status, "Key disabled.")).await;
            let program = RealAgent::new(Caller::ClaudeCode, &server);
            let bench = Bench::new(program.agent());
            match (status, bench.error(&chat("Hello")).await) {
                (403, AcpError::KeyRefused { cause, .. })
                | (400, AcpError::Failed { cause, .. }) => {
                    assert!(
                        cause.ends_with(&format!("{status} Key disabled")),
                        "{cause}"
                    );
                }
                other => panic!("{other:?}"),
            }
            assert_eq!(bench.host.usage().total(), 0, "{status}");
        }
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_command_line_that_ends_at_a_question_reports_the_open_turns_tokens() {
    offline(&[], async {
        let tools = [running("touch A.txt")];
        let model =
            model(move |call| works_on(call, "A").then(|| using(call, &tools).usage(40_000, 50)))
                .await;
        let program = RealAgent::new(Caller::ClaudeCode, &model);
        let seat = format!(
            "[[agents]]\nid = 'coder'\nrole = 'implementer'\npermissions = {{ commands = 'ask' }}\nacp = {}",
            json!(program.command())
        );
        let lead = "[[agents]]\nid = 'lead'\nrole = 'lead'\nmodels = ['local/scripted']";
        let provider = format!(
            "[providers.local]\nkind = 'openai'\nbase_url = '{}'",
            model.url()
        );
        let stage = Stage::default();
        stage.write(
            "team.toml",
            format!("name = 'Team'\n{provider}\n{lead}\n{seat}"),
        );

        let ended = stage.run(&["--yes", "--json", GOAL]).await.exits(3);
        let run = ended.json();
        assert_eq!([&run["outcome"], &run["need"]], ["waiting", "permission"]);
        assert_eq!(run["usage"], stage.shown().await["usage"]);
        assert!(run["usage"]["input"].as_u64() > Some(10_000), "{run}");
        ended.tells(&format!("{} in", run["usage"]["input"]));
    })
    .await;
}
