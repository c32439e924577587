//! Roles, resuming, messages and cost, with programs that can do more or less than OpenCode.

use super::{puppet::*, *};
use crate::{desk::*, host};

const ROLE: &str = "Your role:\n\nBe brief.";

#[tokio::test]
async fn the_role_is_a_system_prompt_where_one_is_taken() {
    let puppet = Puppet::new().await;
    let (bench, turn) = (Bench::new(puppet.agent()), chat("Hello"));
    let program = async {
        let takes = json!({ "sessionCapabilities": { "systemPrompt": {} } });
        let mut peer = puppet.greeted(takes).await;
        let asked = peer.begin().await;
        assert_eq!(asked["systemPrompt"]["content"][0]["text"], "Be brief.");
        assert_eq!(asked["mcpServers"], json!([]));
        let folder = std::path::Path::new(asked["cwd"].as_str().expect("a path"));
        assert!(folder.starts_with(bench.home.path()));
        assert_eq!(folder.read_dir().expect("a folder").count(), 0);
        assert_eq!(peer.prompt().await, ["[turn: chat]\nHello"]);
        peer.answer("Hi").await;
        peer
    };
    assert_eq!(bench.text(&turn, program).await.0, "Hi");
    let program = "bash".into();
    assert_eq!(bench.warnings(), [AcpError::NoTeamTools { program }.into()]);
}

#[tokio::test]
async fn otherwise_it_heads_the_first_prompt_and_a_stored_answer_is_not_asked_for_again() {
    let puppet = Puppet::new().await;
    let mut bench = Bench::new(puppet.agent());
    let program = async {
        let mut peer = puppet.greeted(resumes()).await;
        peer.begin().await;
        assert_eq!(peer.prompt().await, [ROLE, "[turn: chat]\nOne"]);
        peer.answer("First").await;
        peer
    };
    let (_, mut peer) = bench.text(&chat("One"), program).await;
    let program = async {
        assert_eq!(peer.prompt().await, ["[turn: chat]\nTwo"]);
        peer.answer("Second").await;
    };
    bench.text(&chat("Two"), program).await;

    bench.agent = command(&["no-such-program"]);
    assert_eq!(bench.text(&chat("Two"), async {}).await.0, "Second");
}

async fn after_one_turn(puppet: &Puppet, turn: &Turn) -> Bench {
    let mut bench = Bench::new(puppet.agent());
    let program = async {
        let mut peer = puppet.prompted().await;
        peer.answer("The walrus").await;
        peer
    };
    bench.text(turn, program).await;
    bench.restart();
    bench
}

async fn begins_anew(peer: &mut Peer) {
    peer.begin().await;
    let [role, recap, brief] = &peer.prompt().await[..] else {
        panic!("expected a role, a recap and a brief");
    };
    assert_eq!([role, brief], [ROLE, "[turn: chat]\nTwo"]);
    has(recap, "The walrus");
    peer.answer("Second").await;
}

#[tokio::test]
async fn what_a_loaded_session_replays_is_no_part_of_the_answer() {
    let puppet = Puppet::new().await;
    let bench = after_one_turn(&puppet, &chat("One")).await;
    let program = async {
        let mut peer = puppet.greeted(json!({ "loadSession": true })).await;
        assert_eq!(peer.expect("session/load").await["sessionId"], "S");
        peer.say("The walrus").await;
        peer.reply(json!({})).await;
        assert_eq!(peer.prompt().await, ["[turn: chat]\nTwo"]);
        peer.answer("Second").await;
        peer
    };
    assert_eq!(bench.text(&chat("Two"), program).await.0, "Second");
}

#[tokio::test]
async fn a_session_that_cannot_be_resumed_begins_anew_with_a_recap() {
    let puppet = Puppet::new().await;
    let bench = after_one_turn(&puppet, &chat("One")).await;
    let program = async {
        let mut peer = puppet.greeted(resumes()).await;
        peer.expect("session/resume").await;
        peer.fail(-32602, "No such session").await;
        begins_anew(&mut peer).await;
        peer
    };
    bench.text(&chat("Two"), program).await;
    let (program, cause) = ("bash".into(), "No such session".into());
    let lost = AcpError::SessionLost { program, cause };
    assert_eq!(bench.warnings(), [lost.into()]);
}

#[tokio::test]
async fn a_session_is_never_resumed_in_another_folder() {
    let (puppet, desk) = (Puppet::new().await, host::Desk::new().await);
    let bench = after_one_turn(&puppet, &chat("One")).await;
    let program = async {
        let mut peer = puppet.greeted(resumes()).await;
        begins_anew(&mut peer).await;
        peer
    };
    let mut moved = chat("Two");
    moved.worktree = Some(desk.worktree.clone());
    bench.text(&moved, program).await;
    assert_eq!(bench.warnings(), []);
}

#[tokio::test]
async fn a_turn_that_was_cut_off_is_told_to_go_on_and_what_it_used_is_counted() {
    let puppet = Puppet::new().await;
    let (mut bench, turn) = (Bench::new(puppet.agent()), chat("One"));
    let program = async {
        let mut peer = puppet.prompted().await;
        peer.say("Half of an answer").await;
        let is_text = |it: &Progress| matches!(it, Progress::Text(_));
        soon("text", bench.host.until(is_text)).await;
        peer
    };
    drop(bench.interrupt(&turn, program).await);
    let usage = bench.host.usage();
    assert!(usage.estimated && usage.input > 0 && usage.output > 0);

    bench.restart();
    bench.host.state().messages.push("Also this".into());
    let program = async {
        let mut peer = puppet.resumed().await;
        let prompt = peer.prompt().await;
        has(&prompt[0], "Go on from where you were");
        assert_eq!(prompt[1..], ["Also this"]);
        peer.answer("Whole").await;
        peer
    };
    assert_eq!(bench.text(&turn, program).await.0, "Whole");
}

#[tokio::test]
async fn a_brief_that_may_never_have_arrived_is_sent_again() {
    let puppet = Puppet::new().await;
    let mut bench = after_one_turn(&puppet, &chat("One")).await;
    let prompted = async || {
        let mut peer = puppet.resumed().await;
        assert_eq!(peer.prompt().await, ["[turn: chat]\nTwo"]);
        peer
    };
    drop(bench.interrupt(&chat("Two"), prompted()).await);
    bench.restart();
    bench.interrupt(&chat("Two"), prompted()).await;
}

#[tokio::test]
async fn a_message_during_a_turn_is_delivered_and_each_prompt_costs_its_own_share() {
    let puppet = Puppet::new().await;
    let bench = Bench::new(puppet.agent());
    let answer = async |peer: &mut Peer, text: &str, dollars: f64| {
        let cost = json!({ "amount": dollars, "currency": "USD" });
        let fill =
            json!({ "sessionUpdate": "usage_update", "used": 900, "size": 5000, "cost": cost });
        peer.say(text).await;
        peer.update(fill).await;
        let usage = json!({
            "inputTokens": 600, "cachedReadTokens": 400, "outputTokens": 40, "thoughtTokens": 10,
            "totalTokens": 1050,
        });
        (peer.reply(json!({ "stopReason": "end_turn", "usage": usage }))).await;
    };
    let program = async {
        let mut peer = puppet.prompted().await;
        bench.host.state().messages.push("In French".into());
        answer(&mut peer, "Yes", 0.25).await;
        assert_eq!(peer.prompt().await[1..], ["In French"]);
        answer(&mut peer, "Oui", 0.75).await;
        peer
    };
    assert_eq!(bench.text(&chat("One"), program).await.0, "Oui");
    assert_eq!(bench.host.screen(), "Oui");
    let usage = Usage {
        input: 2000,
        cached: 800,
        discount: 720,
        output: 100,
        cost: Some(750_000),
        ..Usage::default()
    };
    assert_eq!(bench.host.usage(), usage);
    let ContextFill { used, size } = bench.host.context();
    assert_eq!((used, size), (900, Some(5000)));
}

#[tokio::test]
async fn models_in_groups_and_modes_of_the_older_kind_can_be_chosen() {
    let puppet = Puppet::new().await;
    let mut bench = Bench::new(puppet.agent());
    (bench.agent.model, bench.agent.mode) = (Some("large".into()), Some("careful".into()));
    let opened = async || {
        let models = ["small", "large"].map(|it| json!({ "value": it, "name": it }));
        let model = json!({
            "id": "llm", "name": "Model", "category": "model", "type": "select",
            "currentValue": "small", "options": [{ "group": "g", "name": "G", "options": models }],
        });
        let modes = ["bold", "careful"].map(|it| json!({ "id": it, "name": it }));
        let modes = json!({ "currentModeId": "bold", "availableModes": modes });
        let mut peer = puppet.greeted(resumes()).await;
        peer.expect("session/new").await;
        (peer.reply(json!({ "sessionId": "S", "configOptions": [model], "modes": modes }))).await;
        assert_eq!(peer.expect("session/set_mode").await["modeId"], "careful");
        peer.reply(json!({})).await;
        peer
    };
    let program = async {
        let mut peer = opened().await;
        let set = peer.expect("session/set_config_option").await;
        assert_eq!([&set["configId"], &set["value"]], ["llm", "large"]);
        peer.reply(json!({ "configOptions": [] })).await;
        peer.prompt().await;
        peer
    };
    let turn = chat("One");
    drop(bench.interrupt(&turn, program).await);

    bench.restart();
    bench.agent.model = Some("huge".into());
    let (error, _) = tokio::join!(bench.error(&turn), opened());
    let (program, model) = ("bash".into(), "huge".into());
    assert_eq!(error, AcpError::UnknownModel { program, model });
}
