//! What is particular to the real Codex.

use std::process::Command;

use convene_tests::Caller;

use super::*;
use crate::{
    desk::*,
    host,
    programs::{RealAgent, Started, offline},
};

const KEY: &str = "sk-made-up-for-this-test";

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn it_is_told_of_a_refusal_and_goes_on() {
    offline(&[], async {
        let tools = [
            writing("../outside.txt", "wrong\n"),
            running("touch refused"),
            writing("made.txt", "right\n"),
        ];
        let server = ModelServer::start(move |call| using(call, &tools)).await;
        let (program, desk) = (
            RealAgent::new(Caller::Codex, &server),
            host::Desk::new().await,
        );
        let (bench, mut turn) = (Bench::new(program.agent()), work(&desk, "A"));
        turn.permissions.commands = Access::Deny;

        let reply = bench
            .take(&turn)
            .await
            .expect("a refusal does not end the turn");
        has(&reply.text, "Used them");
        let states = Vec::from_iter(reply.tools.iter().map(|it| it.state));
        assert_eq!(
            states,
            [ToolState::Failed, ToolState::Failed, ToolState::Done]
        );
        let files = ["../outside.txt", "refused", "made.txt"].map(|it| desk.file(it));
        assert_eq!(files, [None, None, Some("right\n".into())]);
        let [edit, command] = &server.calls()[3].messages[..] else {
            panic!(
                "expected to be told twice: {:?}",
                server.calls()[3].messages
            );
        };
        has(edit, "This was refused");
        has(edit, "outside.txt");
        has(command, "touch refused");
        let usage = bench.host.usage();
        assert_eq!((usage.input, usage.estimated), (400, false));
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_providers_error_is_no_answer() {
    offline(&[], async {
        let server = ModelServer::start(|call| match call.step {
            0 => Answer::tool("read_file", json!({ "path": "none" })).saying("Let me look."),
            _ => Answer::status(400, "The walrus has left"),
        });
        let server = server.await;
        let program = RealAgent::new(Caller::Codex, &server);
        let bench = Bench::new(program.agent());
        let (program, cause) = ("Codex".into(), "The walrus has left".into());
        let error = bench.error(&chat("Hello")).await;
        assert_eq!(error, AcpError::Failed { program, cause });
        assert_eq!(bench.host.screen(), "Let me look.");
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn its_warning_is_shown_once_and_is_no_part_of_an_answer() {
    offline(&[], async {
        let server = ModelServer::start(|_| Answer::text("Hello")).await;
        let program = RealAgent::new(Caller::Codex, &server);
        let config = program.read(".codex/config.toml").expect("a config");
        program.write(".codex/config.toml", &format!("{config}model = 'walrus'"));
        let bench = Bench::new(program.agent());
        for words in ["One", "Two"] {
            let mut turn = chat(words);
            turn.permissions.web = Access::Deny;
            assert_eq!(bench.text(&turn, async {}).await.0, "Hello");
        }
        let [Error::Acp(AcpError::Notice { text, .. })] = &bench.warnings()[..] else {
            panic!("expected one warning: {:?}", bench.warnings());
        };
        has(text, "walrus");
        assert!(!server.calls()[0].tools.contains(&"web_search".to_owned()));
        bench.text(&chat("Three"), async {}).await;
        assert!(server.calls()[2].tools.contains(&"web_search".to_owned()));
    })
    .await;
}

/// With OpenAI as its provider, at the scripted model's address.
fn on_openai(server: &ModelServer) -> (RealAgent, Bench) {
    let program = RealAgent::new(Caller::Codex, server);
    program.codex_config(&format!("openai_base_url = '{}'", server.url()));
    let home = format!("CODEX_HOME={}/.codex", program.home().display());
    let mut agent = command(&["env", &home, &program.command()[0]]);
    agent.variables = strings(&["CODEX_API_KEY"]);
    (program, Bench::new(agent))
}

fn files_with_key(program: &RealAgent, bench: &Bench) -> String {
    let mut grep = Command::new("grep");
    grep.args(["-rlsF", KEY])
        .args([program.home(), bench.home.path()]);
    String::from_utf8_lossy(&grep.output().expect("grep runs").stdout).into_owned()
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_key_alone_signs_it_in_and_is_written_nowhere() {
    offline(&[("CODEX_API_KEY", KEY)], async {
        let server =
            ModelServer::start(|call| using(call, &[("read_file", json!({ "path": "none" }))]))
                .await;
        let (program, mut bench) = on_openai(&server);
        for words in ["One", "Two"] {
            bench.restart();
            program.all_ended().await;
            bench.text(&chat(words), async {}).await;
            assert_eq!(files_with_key(&program, &bench), "");
        }
        let calls = server.calls();
        assert!(calls.iter().all(|call| call.key.as_deref() == Some(KEY)));
        has(&calls[2].body.to_string(), "[turn: chat]\\nOne");
        assert_eq!(bench.warnings(), []);
        assert_eq!(program.read(".codex/auth.json"), None);

        bench.agent.variables.clear();
        let error = bench.error(&chat("Three")).await;
        let says_how =
            matches!(&error, AcpError::SignIn { how, .. } if how.starts_with("codex login"));
        assert!(says_how, "{error:?}");
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn the_users_own_sign_in_comes_before_a_key_and_stays() {
    offline(&[("CODEX_API_KEY", KEY)], async {
        let server = ModelServer::start(|_| Answer::text("Hello")).await;
        let (program, bench) = on_openai(&server);
        let own = r#"{"auth_mode":"apikey","OPENAI_API_KEY":"sk-the-users-own"}"#;
        program.write(".codex/auth.json", own);
        assert_eq!(bench.text(&chat("One"), async {}).await.0, "Hello");
        assert_eq!(server.calls()[0].key.as_deref(), Some("sk-the-users-own"));
        assert_eq!(program.read(".codex/auth.json").as_deref(), Some(own));
        assert_eq!(files_with_key(&program, &bench), "");
    })
    .await;
}
