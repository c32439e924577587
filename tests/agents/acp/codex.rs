//! What is particular to the real Codex.

use std::{fs, os::unix::fs::symlink, process::Command};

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
    let bench = keyed(&[&naming(&server.url())], &program.command()[1..]);
    (program, bench)
}

fn naming(address: &str) -> String {
    format!("CODEX_CONFIG={}", json!({ "openai_base_url": address }))
}

/// It inherits the key, and `env` starts it with these words.
fn keyed(words: &[&str], rest: &[String]) -> Bench {
    let mut agent = command(&[&["env"], words].concat());
    agent.command.extend_from_slice(rest);
    agent.variables = strings(&["CODEX_API_KEY"]);
    Bench::new(agent)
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

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_key_goes_where_codex_would_send_it() {
    offline(&[("CODEX_API_KEY", KEY)], async {
        let right = ModelServer::start(|_| Answer::text("Right")).await;
        let wrong = ModelServer::start(|_| Answer::text("Wrong")).await;
        let program = RealAgent::new(Caller::Codex, &right);
        let (home, to_right) = (program.variable(), naming(&right.url()));
        let base = |server: &ModelServer| format!("openai_base_url = '{}'", server.url());
        let provider = format!(
            "{}\nmodel_provider = 'work'\n\
             model_providers.work = {{ name = 'Work', base_url = '{}', requires_openai_auth = true }}",
            base(&wrong),
            right.url()
        );
        let nothing = "CODEX_CONFIG={}";
        for (file, variable) in [(base(&right), nothing), (base(&wrong), &to_right), (provider, nothing)] {
            program.codex_config(&file);
            let bench = keyed(&[&home, variable], &program.bare());
            assert_eq!(bench.text(&chat("One"), async {}).await.0, "Right", "{file}");
            bench.agents.shutdown().await;
        }
        assert!(right.calls().iter().all(|it| it.key.as_deref() == Some(KEY)));
        assert!(wrong.calls().is_empty());
    })
    .await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_key_is_not_sent_to_an_address_that_a_script_may_have_changed() {
    offline(&[("CODEX_API_KEY", KEY)], async {
        let server = ModelServer::start(|_| Answer::text("Hello")).await;
        let program = RealAgent::new(Caller::Codex, &server);
        let at = |name: &str| program.home().join(name).display().to_string();
        program.codex_config(&format!("openai_base_url = '{}'", server.url()));
        fs::create_dir(at("work")).expect("a folder");
        fs::copy(at(".codex/config.toml"), at("work/config.toml")).expect("a copy");
        program.set("CODEX_HOME", &at("work"));
        symlink(program.script("agent"), program.script("codex-acp")).expect("a link");
        for script in ["agent", "codex-acp"] {
            let mut words = program.command().split_off(1);
            words.pop();
            words.push(program.script(script));
            let mut bench = keyed(&[&format!("CODEX_HOME={}", at(".codex"))], &words);
            // In the sandbox, the folder that the script names would not be there.
            bench.agent.unconfined = true;
            assert_eq!(
                bench.error(&chat("One")).await,
                AcpError::CodexAddressUnknown
            );
        }
        assert!(server.calls().is_empty());
    })
    .await;
}
