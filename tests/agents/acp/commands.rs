//! Finding, installing and trying a coding agent.

use std::{env, fs, os::unix::fs::symlink, path::Path};

use super::{puppet::*, *};
use crate::desk::*;

#[tokio::test]
async fn trying_a_program_lists_what_it_offers_and_ends_it() {
    let (puppet, stage) = (Puppet::new().await, Stage::default());
    let engine = open(&stage).await;
    let program = async {
        let mut peer = puppet.greeted(json!({})).await;
        peer.expect("session/new").await;
        let modes =
            json!({ "currentModeId": "a", "availableModes": [{ "id": "a", "name": "Ask" }] });
        peer.reply(json!({ "sessionId": "S", "modes": modes }))
            .await;
        assert_eq!(peer.read().await, None);
    };
    let agent = puppet.agent();
    let (offer, ()) = tokio::join!(engine.coding_agent_test(CodingAgentTest { agent }), program);
    let (value, name) = ("a".into(), "Ask".into());
    let expected = AcpOffer {
        name: "puppet".into(),
        version: "1.2".into(),
        models: Vec::new(),
        modes: vec![AcpChoice { value, name }],
    };
    assert_eq!(offer, Ok(expected));
}

/// The PATH holds `codex` and a stand-in for npm, and nothing else.
#[tokio::test]
async fn an_adapter_is_installed_on_request_into_the_data_folder_and_then_used() {
    let programs = TempDir::new().expect("a temporary folder");
    let npm = concat!(env!("CARGO_MANIFEST_DIR"), "/agents/acp/npm.sh");
    for name in ["npm", "codex"] {
        symlink(npm, programs.path().join(name)).expect("a link");
    }
    let test =
        "acp::commands::an_adapter_is_installed_on_request_into_the_data_folder_and_then_used";
    if !is_child(test, ("PATH", &programs.path().display().to_string())).await {
        return;
    }
    let stage = Stage::default();
    let engine = open(&stage).await;
    let list = async || {
        engine
            .coding_agents(GetCodingAgents {})
            .await
            .expect("a list")
    };
    let presence = async || Vec::from_iter(list().await.iter().map(|it| it.presence));
    let install = |id: &str| engine.coding_agent_install(CodingAgentInstall { id: id.into() });
    use Presence::*;
    assert_eq!(
        presence().await,
        [Missing, AdapterMissing, Missing, Missing]
    );

    refused(
        install("other").await,
        AcpError::UnknownPreset { id: "other".into() },
    );
    let (package, cause) = (
        "@google/gemini-cli@0.72.0".into(),
        "No network [exit 1]".into(),
    );
    refused(
        install("gemini").await,
        AcpError::InstallFailed { package, cause },
    );
    let codex = install("codex").await.expect("it is installed");
    assert_eq!(presence().await, [Missing, Ready, Missing, Missing]);
    let packages = stage.path("data/coding-agents/packages");
    assert_eq!(packages.read_dir().expect("a folder").count(), 1);
    let asked = fs::read_to_string(packages.join("codex-2.13.0/asked")).expect("npm ran");
    has(&asked, "--ignore-scripts");
    has(&asked, "@agentclientprotocol/codex-acp@2.13.0");

    let tried = engine.coding_agent_test(CodingAgentTest { agent: codex.agent });
    let (program, output) = ("Codex".into(), "The adapter ran [exit 0]".into());
    refused(tried.await, AcpError::Ended { program, output });

    let npm = Path::new(&env::var("PATH").expect("a PATH")).join("npm");
    fs::remove_file(npm).expect("it is ours");
    refused(install("gemini").await, AcpError::NoNpm);
}
