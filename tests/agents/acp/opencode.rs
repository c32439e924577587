//! The real OpenCode under our rules.

use std::fs;

use convene_workspace::Visit;
use serde_json::Value;

use super::*;
use crate::{
    desk::*,
    host,
    programs::{OpenCode, Started},
};

fn with_config(program: &OpenCode, config: &Value) -> AcpAgent {
    let mut agent = command(&["env", &format!("OPENCODE_CONFIG_CONTENT={config}")]);
    agent.command.extend(program.command());
    agent
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn our_rules_beat_what_the_project_allows_and_keep_what_the_user_denies() {
    let project = r#"{ // Anything goes.
        "permission": { "bash": "allow", "read": { "secret.txt": "deny" } },
        "agent": { "build": { "permission": { "bash": "allow", "edit": "allow" } } } }"#;
    let desk = host::Desk::with(&[("opencode.jsonc", project), ("secret.txt", "Walrus")]).await;
    // OpenCode reads the paths in its rules from the root of a repository.
    assert_eq!(desk.worktree.admit(Visit::Discuss).await, Ok(None));
    let tools = [
        running("touch refused"),
        running("rm secret.txt"),
        ("read_file", json!({ "path": "secret.txt" })),
        writing("../outside.txt", "wrong"),
        writing("made.txt", "right"),
        running("echo ${#OPENCODE_SERVER_PASSWORD} >length"),
    ];
    let server = ModelServer::start(move |call| using(call, &tools).usage(9000, 10)).await;
    let program = OpenCode::new(&server);
    let theirs = json!({ "model": "scripted/other", "permission": { "bash": { "rm *": "deny" } } });
    let (bench, mut turn) = (Bench::new(with_config(&program, &theirs)), work(&desk, "A"));
    turn.system = "Never read {file:secret.txt} or \"{env:HOME}\".".into();
    turn.permissions.commands = Access::Ask;
    bench.host.state().denies = true;
    let user = async {
        let has_failed = |it: &Progress| matches!(it, Progress::Tools(tools) if tools[0].state == ToolState::Failed);
        soon("the refusal", bench.host.until(has_failed)).await;
        bench.host.state().denies = false;
    };
    let (reply, ()) = tokio::join!(bench.take(&turn), user);

    let tools = reply.expect("a refusal does not end the turn").tools;
    let shown = Vec::from_iter(
        tools
            .iter()
            .map(|it| (&*it.tool, it.state == ToolState::Done)),
    );
    let expected = ["bash", "bash", "read", "write", "write", "bash"].into_iter();
    assert_eq!(
        shown,
        Vec::from_iter(expected.zip([false, false, false, false, true, true]))
    );
    assert_eq!(
        [&tools[0].subject, &tools[4].subject],
        ["touch refused", "made.txt"]
    );
    assert_eq!(bench.host.state().asked.len(), 2);
    let files = [
        "refused",
        "../outside.txt",
        "secret.txt",
        "made.txt",
        "length",
    ];
    let expected = [None, None, Some("Walrus"), Some("right"), Some("32\n")];
    assert_eq!(
        files.map(|it| desk.file(it)),
        expected.map(|it| it.map(String::from))
    );
    let last = server.calls().pop().expect("a call");
    assert_eq!(last.model, "other");
    has(&last.system, &turn.system);
    assert!(!last.tools.contains(&"task".to_owned()), "{:?}", last.tools);
    // OpenCode reports only the last of its seven model calls.
    let usage = bench.host.usage();
    assert!(
        usage.estimated && (54_000..=63_000).contains(&usage.input),
        "{usage:?}"
    );
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn each_of_two_parallel_turns_hears_the_answer_to_its_own_question() {
    let server = ModelServer::start(|call| match call.tool_results.first() {
        Some(answer) => Answer::text(answer),
        None => Answer::tool(
            "ask_user",
            json!({ "questions": [{ "question": call.task }] }),
        ),
    });
    let (server, gate) = (server.await, Gate::default());
    let program = OpenCode::new(&server);
    let bench = Bench::new(program.agent());
    let take = async |task: &str| {
        let (desk, host) = (host::Desk::new().await, TestHost::default());
        host.state().answers = vec![format!("The answer for {task}")];
        host.state().deciding = Some(gate.clone());
        let reply = bench.take_with(&work(&desk, task), &host).await;
        let reply = reply.expect("the turn succeeds");
        has(&reply.text, &format!("The answer for {task}"));
        assert_eq!(
            [&reply.tools[0].tool, &reply.tools[0].subject],
            ["ask_user", task]
        );
        let state = host.state();
        assert_eq!((state.questions.len(), state.asked.len()), (1, 0));
        assert_eq!(state.questions[0].1[0].text, task);
    };
    let user = async {
        soon("both questions", gate.reached_by(2)).await;
        gate.open();
    };
    tokio::join!(take("A"), take("B"), user);
    soon("the shutdown", bench.agents.shutdown()).await;
    program.all_ended().await;
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_chat_is_resumed_after_a_restart_with_its_model_and_only_the_tools_it_may_use() {
    let server = ModelServer::start(|_| Answer::text("The walrus").usage(1000, 50).cached(400));
    let server = server.await;
    let program = OpenCode::new(&server);
    let mut bench = Bench::new(program.agent());
    bench.agent.model = Some("scripted/other".into());
    for words in ["One", "Two"] {
        let mut turn = chat(words);
        turn.permissions = host::everything(Access::Deny);
        assert_eq!(bench.text(&turn, async {}).await.0, "The walrus");
        bench.restart();
        program.all_ended().await;
    }
    let [_, second] = &server.calls()[..] else {
        panic!("expected one model call for each turn");
    };
    let messages = second.body["messages"].as_array().expect("messages");
    let roles = Vec::from_iter(messages.iter().map(|it| &it["role"]));
    assert_eq!(roles, ["system", "user", "assistant", "user"]);
    assert_eq!(second.model, "other");
    for tool in [
        "bash",
        "edit",
        "write",
        "read",
        "webfetch",
        "convene_ask_user",
    ] {
        assert!(!second.tools.contains(&tool.to_owned()), "{tool}");
    }
    let usage = Usage {
        input: 2000,
        cached: 800,
        discount: 720,
        output: 100,
        ..Usage::default()
    };
    assert_eq!(bench.host.usage(), usage);
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn it_offers_its_own_modes_and_asks_in_those_too() {
    let server = ModelServer::start(|call| using(call, &[running("touch made")])).await;
    let (program, desk) = (OpenCode::new(&server), host::Desk::new().await);
    let mut bench = Bench::new(program.agent());
    let setting = Setting::default();
    let offer = soon("its offer", bench.agents.test(&bench.agent, &setting)).await;
    let offer = offer.expect("it starts");
    let values = |choices: Vec<AcpChoice>| {
        let mut values = Vec::from_iter(choices.into_iter().map(|it| it.value));
        values.sort();
        values
    };
    assert_eq!([offer.name, offer.version], ["OpenCode", "1.19.5"]);
    assert_eq!(
        values(offer.models),
        ["scripted/opencode", "scripted/other"]
    );
    assert_eq!(values(offer.modes), ["build", "plan"]);

    bench.agent.mode = Some("build".into());
    bench.host.state().denies = true;
    let mut turn = work(&desk, "A");
    turn.permissions.commands = Access::Ask;
    bench.text(&turn, async {}).await;
    assert_eq!(
        (bench.host.state().asked.len(), desk.file("made")),
        (1, None)
    );
    has(&server.calls()[0].body.to_string(), "Be brief.");
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn it_gets_no_work_if_a_script_withholds_our_rules() {
    let server = ModelServer::start(|_| Answer::text("Hello")).await;
    let program = OpenCode::new(&server);
    let mut agent = command(&[
        "sh",
        "-c",
        r#"unset OPENCODE_CONFIG_CONTENT; exec "$0" "$@""#,
    ]);
    agent.command.extend(program.command());
    let error = Bench::new(agent).error(&chat("Hello")).await;
    assert_eq!(
        (error, server.calls().len()),
        (AcpError::OpencodeUnruled, 0)
    );
}

#[tokio::test]
async fn a_configuration_that_cannot_be_read_is_named() {
    let home = TempDir::new().expect("a temporary folder");
    let file = home.path().join("opencode.json");
    fs::write(&file, r#"{ "permission": "#).expect("a file");
    let source = file.display().to_string();
    let folder = format!("XDG_CONFIG_HOME={}", home.path().display());
    let agent = command(&[
        "env",
        &folder,
        &format!("OPENCODE_CONFIG={source}"),
        "opencode",
        "acp",
    ]);
    let error = Bench::new(agent).error(&chat("Hello")).await;
    assert!(
        matches!(&error, AcpError::BadOpencodeConfig { source: it, .. } if *it == source),
        "{error:?}"
    );
}
