//! Dropped connections, and crashes of either side.

use super::*;
use crate::support::process::Process;

async fn shows_as_retrying(desk: &Desk) {
    let (mut updates, chat) = (desk.updates(None), desk.bound().await.chat);
    loop {
        let view = desk.chat_view(GetChatView { chat: chat.clone() }).await;
        let live = view.expect("the chat is there").live;
        if matches!(live[0].state, LiveState::Retrying { .. }) {
            return;
        }
        soon("the turn to show as retrying", updates.next()).await;
    }
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_long_reply_is_whole_after_a_dropped_connection() {
    // Longer than `agent.wait` gives, than a row of `chat.history` shows, and than one may hold.
    let long = (0..12_000).map(|line| format!("Line {line}, 你好 😀."));
    let long = Vec::from_iter(long).join("\n");
    let gate = Gate::default();
    let answer = Answer::text(&long).usage(900, 70).cached(200).after(&gate);
    let desk =
        Desk::new(move |call| call.brief.contains("at length").then(|| answer.clone())).await;
    let (_gateway, relay) = join_shared(&desk).await;
    ends(&desk.ask("@coder Hello").await, Outcome::Answered);

    let run = desk.send("@coder Now at length").await.expect("it is sent");
    soon("the model call", gate.reached()).await;
    relay.cut().await;
    gate.open();
    let view = desk.wait(&run).await;
    ends(&view, Outcome::Answered);
    assert!(replies(&desk, &view).await == ["Hello from an agent.", &long]);
    let Usage {
        input,
        cached,
        output,
        ..
    } = view.usage;
    assert_eq!((input, cached, output), (900, 200, 70));
    assert_eq!(desk.model.calls().len(), 2);
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn an_approval_outlasts_a_dropped_connection() {
    let command = "echo right | tee -a A.txt";
    let desk = Desk::new(move |call| works_on(call, "A").then(|| run_command(call, command))).await;
    let (_gateway, relay) = join_shared(&desk).await;
    let view = desk.work().await;
    let action = Action::Command {
        command: command.into(),
        sandboxed: false,
    };
    assert_eq!(view.requests[0].action, action);
    relay.cut().await;
    let view = desk.answer(&view, Decision::Once).await;
    ends(&view, Outcome::Done);
    desk.apply(&view.id).await.expect("it applies");
    assert_eq!(desk.read("A.txt").as_deref(), Some("right\n"));
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn a_gateway_that_crashed_finishes_the_turn_and_is_not_asked_again() {
    let gate = Gate::default();
    let held = gate.clone();
    let desk = Desk::new(move |call| {
        (works_on(call, "A") && call.step > 0).then(|| done("Wrote it").after(&held))
    });
    let desk = desk.await;
    let (mut gateway, _relay) = join_shared(&desk).await;
    let run = desk.start().await;
    soon("the file to be written", gate.reached()).await;
    gateway.kill();
    shows_as_retrying(&desk).await;
    gate.open();
    gateway.start().await;

    let view = desk.wait(&run).await;
    ends(&view, Outcome::Done);
    assert_eq!(paths(&view.changes), ["A.txt"]);
    // The write, the call that the crash ended, and the gateway's own second try.
    let calls = desk.calls("execute");
    assert_eq!(
        Vec::from_iter(calls.iter().map(|call| call.step)),
        [0, 1, 1]
    );
    has(&calls[2].messages.concat(), "gateway restart");
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn an_app_that_was_killed_takes_up_the_run_that_it_left() {
    let gate = Gate::default();
    let held = gate.clone();
    let model = model(move |call| {
        (works_on(call, "A") && call.step > 0).then(|| done("Wrote it").after(&held))
    });
    let model = model.await;
    let gateway = OpenClaw::shared(&model).await;
    let stage = Stage::with_team(&model.url(), "", "");
    let team = std::fs::read_to_string(stage.path("team.toml")).unwrap();
    let (built_in, _) = team.rsplit_once("models = ").unwrap();
    let (url, agent) = (gateway.url(), OpenClaw::AGENT);
    let runner = format!("openclaw = {{ url = {url:?}, agent = {agent:?}, token_env = \"CLAW\" }}");
    stage.write("team.toml", format!("{built_in}{runner}"));
    let start = |arguments: &[&str]| {
        let mut command = stage.command(crate::support::stage::program("convene"));
        Process::start(command.args(arguments).env("CLAW", OpenClaw::TOKEN))
    };

    let first = start(&["run", "--team", "../team.toml", "--yes", GOAL]);
    soon("the file to be written", gate.reached()).await;
    first.signal("KILL");
    first.end().await;
    let second = start(&["resume", "--yes", "--apply"]);
    gate.open();
    second.end().await.exits(0);
    assert_eq!(stage.read("A.txt").as_deref(), Some("right\n"));
    assert_eq!(stage.read("SOUL.md"), None);
    let calls = model.calls();
    assert_eq!(calls.iter().filter(|call| works_on(call, "A")).count(), 2);
}
