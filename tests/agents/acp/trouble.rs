//! Programs that are missing, die, hang or refuse, and when their processes end.

use super::{puppet::*, *};
use crate::desk::*;

const AT_ONCE: Duration = Duration::from_millis(1);

#[tokio::test]
async fn a_command_that_starts_no_agent_is_explained() {
    let error = async |words| Bench::new(command(words)).error(&chat("Hello")).await;
    assert_eq!(error(&[]).await, AcpError::NoCommand);
    let program = "no-such-program".into();
    assert_eq!(
        error(&["no-such-program"]).await,
        AcpError::NotFound { program }
    );
    let (program, output) = ("sh".into(), "Unknown flag [exit 2]".into());
    let complains = ["sh", "-c", "echo Usage; echo Unknown flag >&2; exit 2"];
    assert_eq!(error(&complains).await, AcpError::Ended { program, output });
}

#[tokio::test]
async fn a_program_that_dies_in_a_turn_leaves_its_last_words() {
    let puppet = Puppet::new().await;
    let (bench, turn) = (Bench::new(puppet.agent()), chat("Hello"));
    let (error, ()) = tokio::join!(bench.error(&turn), async { drop(puppet.prompted().await) });
    let (program, output) = ("bash".into(), "Out of cheese [exit 7]".into());
    assert_eq!(error, AcpError::Ended { program, output });
}

#[tokio::test]
async fn a_program_that_never_greets_is_given_up() {
    let timing = Timing {
        request: AT_ONCE,
        ..PATIENT
    };
    let bench = Bench::with_timing(command(&["sleep", "100000"]), timing);
    let error = bench.error(&chat("Hello")).await;
    assert!(matches!(error, AcpError::NoGreeting { .. }), "{error:?}");
}

#[tokio::test]
async fn a_silent_program_is_given_up_and_killed() {
    let puppet = Puppet::new().await;
    let timing = Timing {
        silence: AT_ONCE,
        stop: AT_ONCE,
        ..PATIENT
    };
    let (bench, turn) = (Bench::with_timing(puppet.agent(), timing), chat("Hello"));
    let program = async {
        let mut peer = puppet.greeted(resumes()).await;
        peer.begin().await;
        while peer.read().await.is_some() {}
    };
    let (error, ()) = tokio::join!(bench.error(&turn), program);
    assert!(matches!(error, AcpError::Silent { .. }), "{error:?}");
}

#[tokio::test]
async fn a_program_that_needs_a_sign_in_says_how_and_starts_afresh_next_time() {
    let puppet = Puppet::new().await;
    let (bench, turn) = (Bench::new(puppet.agent()), chat("Hello"));
    let program = async {
        let mut peer = puppet.greeted(resumes()).await;
        peer.expect("session/new").await;
        peer.fail(-32000, "Authentication required").await;
        assert_eq!(peer.read().await, None);
    };
    let (error, ()) = tokio::join!(bench.error(&turn), program);
    let how = "Run puppet login (Authentication required)".into();
    let program = "bash".into();
    assert_eq!(error, AcpError::SignIn { program, how });
}

#[tokio::test]
async fn only_a_finished_prompt_is_an_answer_and_no_key_is_shown() {
    const KEY: &str = "sk-0123456789abcdefghijklmnop";
    let puppet = Puppet::new().await;
    let (bench, mut turn) = (Bench::new(puppet.agent()), chat("Hello"));
    turn.secrets.push(Secret::new(KEY));
    let program = async {
        let mut peer = puppet.prompted().await;
        peer.say(&format!("The key is {KEY}")).await;
        peer.reply(json!({ "stopReason": "max_tokens" })).await;
        peer
    };
    let (error, mut peer) = tokio::join!(bench.error(&turn), program);
    assert!(matches!(error, AcpError::CutOff { .. }), "{error:?}");
    assert_eq!(bench.host.screen(), "The key is [key]");

    let program = async {
        peer.prompt().await;
        peer.fail(-32603, &format!("Internal error: Bad key {KEY}"))
            .await;
    };
    let (error, ()) = tokio::join!(bench.error(&turn), program);
    let (program, cause) = ("bash".into(), "Bad key [key]".into());
    assert_eq!(error, AcpError::Failed { program, cause });
}

#[tokio::test]
async fn no_program_starts_once_the_budget_is_spent() {
    let bench = Bench::new(command(&["no-such-program"]));
    bench.host.state().budget = Some(0);
    let refusal = convene_agent::Host::may_call(&bench.host).await;
    refused(
        bench.take(&chat("Hello")).await,
        refusal.expect_err("it is spent"),
    );
}

#[tokio::test]
async fn an_idle_process_ends_and_the_next_turn_resumes_its_session() {
    let puppet = Puppet::new().await;
    let timing = Timing {
        idle: AT_ONCE,
        stop: AT_ONCE,
        ..PATIENT
    };
    let bench = Bench::with_timing(puppet.agent(), timing);
    let program = async {
        let mut peer = puppet.prompted().await;
        peer.answer("First").await;
        assert_eq!(peer.read().await, None);
    };
    bench.text(&chat("One"), program).await;
    let program = async {
        let mut peer = puppet.resumed().await;
        assert_eq!(peer.prompt().await, ["[turn: chat]\nTwo"]);
        peer.answer("Second").await;
        peer
    };
    assert_eq!(bench.text(&chat("Two"), program).await.0, "Second");
}

#[tokio::test]
async fn a_prompt_that_a_program_cancels_by_itself_is_not_blamed_on_a_limit() {
    let puppet = Puppet::new().await;
    let (bench, turn) = (Bench::new(puppet.agent()), chat("Hello"));
    let program = async {
        let mut peer = puppet.prompted().await;
        peer.reply(json!({ "stopReason": "cancelled" })).await;
        peer
    };
    let (error, _) = tokio::join!(bench.error(&turn), program);
    let program = "bash".into();
    assert_eq!(error, AcpError::Cancelled { program });
}

#[tokio::test]
async fn a_program_whose_every_prompt_ends_at_a_refusal_is_given_up() {
    let puppet = Puppet::new().await;
    let (bench, mut turn) = (Bench::new(puppet.agent()), chat("Hello"));
    turn.permissions.commands = Access::Deny;
    let program = async {
        let mut peer = puppet.prompted().await;
        for round in 0..=25 {
            if round > 0 {
                has(&peer.prompt().await[0], "make");
            }
            assert_eq!(
                peer.chosen(puppet::running("1", "make")).await,
                "reject_once"
            );
            peer.reply(json!({ "stopReason": "cancelled" })).await;
        }
        peer
    };
    let (error, _) = tokio::join!(bench.error(&turn), program);
    assert_eq!(error, AcpError::KeptAsking { times: 25 });
}

#[tokio::test]
async fn a_known_program_that_lacks_the_mode_that_asks_gets_no_work() {
    let puppet = Puppet::new().await;
    let (bench, turn) = (Bench::new(puppet.agent()), chat("Hello"));
    let program = async {
        let mut peer = puppet.started().await;
        let info = json!({ "name": "@zed-industries/claude-code-acp", "version": "0.1" });
        (peer.reply(json!({ "protocolVersion": 1, "agentInfo": info }))).await;
        peer.begin().await;
        assert_eq!(peer.read().await, None);
    };
    let (error, ()) = tokio::join!(bench.error(&turn), program);
    let (program, mode) = ("Claude Code".into(), "default".into());
    assert_eq!(error, AcpError::UnknownMode { program, mode });
}

#[tokio::test]
async fn a_known_program_under_a_new_name_is_still_put_in_the_mode_that_asks() {
    let (puppet, folder) = (Puppet::new().await, TempDir::new().expect("a folder"));
    let (mut agent, link) = (puppet.agent(), folder.path().join("claude-agent-acp"));
    std::os::unix::fs::symlink("/bin/bash", &link).expect("a link");
    agent.command[0] = link.display().to_string();
    let program = async {
        let mut peer = puppet.greeted(resumes()).await;
        peer.expect("session/new").await;
        let modes = ["default", "acceptEdits"].map(|id| json!({ "id": id, "name": id }));
        let modes = json!({ "currentModeId": "acceptEdits", "availableModes": modes });
        (peer.reply(json!({ "sessionId": "S", "modes": modes }))).await;
        assert_eq!(peer.expect("session/set_mode").await["modeId"], "default");
        peer.reply(json!({})).await;
        peer.prompt().await;
        peer.answer("Hello").await;
        peer
    };
    assert_eq!(
        Bench::new(agent).text(&chat("One"), program).await.0,
        "Hello"
    );
}
