//! What holds for each of the real Claude Code, Codex and Gemini CLI, beyond the conformance suite.

use std::sync::atomic::{AtomicBool, Ordering};

use convene_tests::Caller;

use super::*;
use crate::{
    desk::*,
    host,
    programs::{RealAgent, Started, offline},
};

macro_rules! for_each {
    ($($name:ident: $caller:ident),*) => {$(
        mod $name {
            use super::*;

            #[tokio::test]
            async fn it_takes_a_goal_to_applied_work() {
                offline(&[], super::it_takes_a_goal_to_applied_work(Caller::$caller)).await;
            }

            for_each!(@slow $caller
                it_uses_the_team_tools_with_no_leave_to_run_commands
                a_model_that_it_lists_can_be_chosen
                the_tokens_of_a_stopped_turn_are_counted
                a_refused_key_is_told_at_once
                a_call_that_it_makes_again_is_shown_and_is_no_part_of_the_answer
            );
        }
    )*};
    (@slow $caller:ident $($case:ident)*) => {$(
        #[tokio::test]
        #[ignore = "slow; scripts/test-agents runs it"]
        async fn $case() {
            offline(&[], super::$case(Caller::$caller)).await;
        }
    )*};
}

for_each!(claude_code: ClaudeCode, codex: Codex, gemini: Gemini);

/// What Convene calls it, although its command does not say.
fn name(caller: Caller) -> &'static str {
    match caller {
        Caller::ClaudeCode => "Claude Code",
        Caller::Codex => "Codex",
        _ => "Gemini CLI",
    }
}

/// It has both seats, and Convene has no model of its own.
async fn it_takes_a_goal_to_applied_work(caller: Caller) {
    let model = model(|_| None).await;
    let (program, stage) = (RealAgent::new(caller, &model), Stage::default());
    program.set("GEMINI_CLI_NO_RELAUNCH", "");
    let seat = |id: &str, role: &str| {
        let command = json!(program.command());
        format!("[[agents]]\nid = '{id}'\nrole = '{role}'\nacp = {command}\n")
    };
    let seats = [seat("lead", "lead"), seat("coder", "implementer")].concat();
    stage.write("team.toml", format!("name = 'Real team'\n{seats}"));

    let ended = stage.run(&["--yes", "--apply", "--json", GOAL]).await;
    let ended = ended.exits(0);
    let run = ended.json();
    assert_eq!(
        [&run["outcome"], &run["tasks"][0]["state"]],
        ["done", "verified"]
    );
    assert_eq!(stage.read("A.txt").as_deref(), Some("right\n"));
    assert_eq!(stage.project.read_dir().expect("a folder").count(), 2);
    let calls = model.calls();
    assert!(calls.iter().all(|call| call.caller == caller));
    let tokens = [&run["usage"]["input"], &run["usage"]["output"]];
    assert_eq!(tokens, [100 * calls.len(), 10 * calls.len()], "{run}");
    assert!(!ended.stderr.contains(" warns: "), "{}", ended.stderr);
    program.all_ended().await;
}

async fn it_uses_the_team_tools_with_no_leave_to_run_commands(caller: Caller) {
    let tools = [
        (
            "ask_agent",
            json!({ "agent": "lead", "question": "Which word?" }),
        ),
        (
            "board_write",
            json!({ "topic": "word", "content": "It is right." }),
        ),
        ("board_read", json!({ "name": "01-implementer-word.md" })),
        (
            "ask_user",
            json!({ "questions": [{ "question": "Which port?" }] }),
        ),
        writing("A.txt", "right\n"),
    ];
    let names = Vec::from_iter(
        tools[..4]
            .iter()
            .map(|tool| (tool.0.to_owned(), ToolState::Done)),
    );
    let desk = Desk::new(move |call| match call.kind.as_str() {
        "execute" => Some(using(call, &tools)),
        "ask" => Some(Answer::text("The word is right.")),
        _ => None,
    });
    let desk = desk.await;
    let program = RealAgent::new(caller, &desk.model);
    desk.edit_agent("coder", |coder| {
        coder.runner = RunnerSettings::Acp(program.agent());
        coder.permissions.commands = Access::Deny;
    })
    .await;

    let view = desk.work().await;
    assert_eq!(view.requests, [], "{view:#?}");
    let [asked] = &view.inquiries[..] else {
        panic!("expected a question: {view:#?}");
    };
    assert_eq!(asked.questions[0].text, "Which port?");
    let answered = desk.run_reply(RunReply {
        run: view.id.clone(),
        inquiry: asked.id.clone(),
        answers: strings(&["Port 8123"]),
    });
    answered.await.expect("it is still asked");
    ends(&desk.wait(&view.id).await, Outcome::Done);

    let results = desk.tool_results("execute");
    has(&results[0], "The word is right.");
    has(&results[2], "It is right.");
    has(&results[3], "Port 8123");
    let tools = |body: MessageBody| match body {
        MessageBody::Reply { tools, .. } => tools,
        _ => Vec::new(),
    };
    let shown = desk.history(&view.chat).await.into_iter().flat_map(tools);
    assert_eq!(
        Vec::from_iter(shown.take(4).map(|it| (it.tool, it.state))),
        names
    );
}

async fn a_model_that_it_lists_can_be_chosen(caller: Caller) {
    let server = ModelServer::start(|_| Answer::text("Hello")).await;
    let program = RealAgent::new(caller, &server);
    let (mut bench, setting) = (Bench::new(program.agent()), Setting::default());
    let offer = soon("its offer", bench.agents.test(&bench.agent, &setting)).await;
    let offer = offer.expect("it starts");
    let (version, family) = match caller {
        Caller::ClaudeCode => ("0.101.0", "haiku"),
        Caller::Codex => ("2.13.0", "luna"),
        _ => ("0.72.0", "flash-lite"),
    };
    assert_eq!(offer.version, version);
    let listed = offer.models.iter().find(|it| it.value.contains(family));
    bench.agent.model = Some(listed.expect("a small model").value.clone());
    assert_eq!(bench.text(&chat("One"), async {}).await.0, "Hello");
    has(&server.calls()[0].model, family);

    bench.agent.model = Some("walrus".into());
    let (program, model) = (name(caller).into(), "walrus".into());
    let error = bench.error(&chat("Two")).await;
    assert_eq!(error, AcpError::UnknownModel { program, model });
}

async fn the_tokens_of_a_stopped_turn_are_counted(caller: Caller) {
    let gate = Gate::default();
    let held = gate.clone();
    let server = ModelServer::start(move |call| {
        let answer = match call.step {
            0..3 => Answer::tool(
                "write_file",
                writing(&format!("{}.txt", call.step), "right\n").1,
            ),
            _ => Answer::text("The first half, and the second half").pausing(&held),
        };
        answer.usage(40_000 + 1000 * call.step as u64, 50)
    });
    let (server, desk) = (server.await, host::Desk::new().await);
    let program = RealAgent::new(caller, &server);
    let bench = Bench::new(program.agent());
    let is_text = |it: &Progress| matches!(it, Progress::Text(_));
    (bench.interrupt(&work(&desk, "A"), bench.host.until(is_text))).await;
    // The provider has read 166,000 tokens.
    let usage = bench.host.usage();
    assert!(
        usage.estimated && (164_000..168_000).contains(&usage.input),
        "{usage:?}"
    );
}

async fn a_refused_key_is_told_at_once(caller: Caller) {
    let server = ModelServer::start(move |_| match caller {
        Caller::Gemini => Answer::status(400, "API key not valid. Please pass a valid API key."),
        _ => Answer::status(401, "Incorrect key"),
    });
    let server = server.await;
    let program = RealAgent::new(caller, &server);
    let error = Bench::new(program.agent()).error(&chat("Hello")).await;
    let is_told = matches!(&error, AcpError::KeyRefused { program, .. } if program == name(caller));
    assert!(is_told, "{error:?}");
    // Left alone, Claude Code makes eleven calls in three minutes. Codex shows nothing of its six.
    let most = match caller {
        Caller::ClaudeCode => 3,
        Caller::Codex => 6,
        _ => 1,
    };
    assert!(
        (1..=most).contains(&server.calls().len()),
        "{}",
        server.calls().len()
    );
}

async fn a_call_that_it_makes_again_is_shown_and_is_no_part_of_the_answer(caller: Caller) {
    let is_shown = std::sync::Arc::new(AtomicBool::new(false));
    let has_recovered = is_shown.clone();
    let server = ModelServer::start(move |_| match has_recovered.load(Ordering::SeqCst) {
        true => Answer::text("Hello"),
        false => Answer::status(503, "The walrus is busy"),
    });
    let server = server.await;
    let program = RealAgent::new(caller, &server);
    let bench = Bench::new(program.agent());
    let watcher = async {
        let is_retry = |it: &Progress| matches!(it, Progress::State(LiveState::Retrying { .. }));
        bench.host.until(is_retry).await;
        is_shown.store(true, Ordering::SeqCst);
    };
    assert_eq!(bench.text(&chat("One"), watcher).await.0, "Hello");
    let progress = bench.host.state().progress.clone();
    let last = progress.iter().rfind(|it| matches!(it, Progress::State(_)));
    assert_eq!(last, Some(&Progress::State(LiveState::Working)));
}
