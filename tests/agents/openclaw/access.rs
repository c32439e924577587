//! A gateway that lets nobody in by itself, and one that signs its own certificate.

use std::{fs, time::Duration};

use convene_openclaw::config::{self, Variables};
use serde_json::Value;
use tokio::time::sleep;

use super::*;
use crate::support::process::Process;

const POLL: Duration = Duration::from_millis(500);
const PASSWORD: &str = "a password | with a bar";

/// Runs the command that the error tells the user to run.
async fn approve(gateway: &OpenClaw, error: Option<Error>) {
    let Some(Error::Gateway(
        GatewayError::Pairing { request, .. } | GatewayError::AdminPairing { request, .. },
    )) = error
    else {
        panic!("no request to approve in {error:?}");
    };
    let mut command = tokio::process::Command::from(gateway.command());
    command.args(["devices", "approve", &request, "--timeout", "300000"]);
    Process::start(&mut command).end().await.exits(0);
}

#[tokio::test]
#[ignore = "slow; scripts/test-agents runs it"]
async fn pairing_lets_it_read_and_only_the_admin_scope_lets_it_write() {
    let desk = Desk::new(|_| None).await;
    let gateway = OpenClaw::own(&desk.model, |config| {
        config["gateway"]["nodes"] = json!({ "pairing": { "autoApproveLocal": false } });
        config["gateway"]["auth"] = json!({ "mode": "password", "password": PASSWORD });
    });
    let gateway = gateway.await;
    let offer = async || test(&desk, at(&gateway.url()), PASSWORD).await;
    let unpaired = offer().await.err();
    assert_eq!(offer().await.err(), unpaired, "the request stays the same");
    approve(&gateway, unpaired).await;
    let no_admin = offer().await.expect("it is paired").read_only;
    assert!(no_admin.is_some());

    // It still has its say, but the controller is told to give it nothing to write.
    join(&desk, gateway.settings(), OpenClaw::AGENT).await;
    let view = desk.ask(GOAL).await;
    has(&desk.calls("discuss")[0].system, "cannot see the project");
    has(&desk.briefs("steer")[0], "Give it read-only tasks");
    let history = desk.history(&view.chat).await;
    let is_warning = |body: &&MessageBody| matches!(body, MessageBody::Warning { .. });
    let warnings = Vec::from_iter(history.iter().filter(is_warning));
    has(&format!("{warnings:?}"), "AdminPairing");
    desk.stop(&view.id).await;

    approve(&gateway, no_admin).await;
    assert_eq!(offer().await.expect("it is paired").read_only, None);
    desk.new_chat(None).await;
    ends(&desk.work().await, Outcome::Done);

    // With the same gateway, because it is slow to make one.
    its_own_certificate_is_trusted_by_fingerprint_alone(&desk, gateway).await;
}

async fn its_own_certificate_is_trusted_by_fingerprint_alone(desk: &Desk, mut gateway: OpenClaw) {
    gateway.kill();
    let mut config: Value =
        serde_json::from_slice(&fs::read(gateway.config()).expect("its config")).expect("JSON");
    config["gateway"]["tls"] = json!({ "enabled": true });
    fs::write(gateway.config(), config.to_string()).expect("it is ours");
    let url = format!("wss://127.0.0.1:{}", gateway.port);
    let pinning = async |fingerprint: Option<&str>| loop {
        let settings = GatewaySettings {
            fingerprint: fingerprint.map(str::to_owned),
            ..at(&url)
        };
        match test(desk, settings, PASSWORD).await {
            Err(Error::Gateway(GatewayError::Unreachable { .. })) => sleep(POLL).await,
            answer => break answer,
        }
    };
    // The fixture asks in plain HTTP whether it is ready, and so never hears.
    let untrusted = tokio::select! {
        () = gateway.start() => panic!("it answers without encryption"),
        answer = pinning(None) => answer.err(),
    };

    let state = (
        "OPENCLAW_STATE_DIR".into(),
        gateway.folder.display().to_string(),
    );
    let found = config::find(&Variables::new(&desk.stage.home(), [state]));
    let found = found.expect("it is readable").expect("it is there");
    assert_eq!(found.url, url);
    let fingerprint = found.fingerprint.clone().expect("that of its certificate");
    let shown = Some(Error::from(GatewayError::Untrusted {
        gateway: "Home".into(),
        fingerprint: fingerprint.clone(),
    }));
    assert_eq!(untrusted, shown);
    assert_eq!(pinning(Some(&"0".repeat(64))).await.err(), shown);
    let offer = soon("it to be ready", pinning(Some(&fingerprint))).await;
    assert_eq!(offer.expect("it is trusted").agents.len(), 1);

    join(desk, found, OpenClaw::AGENT).await;
    ends(&desk.ask("@coder Hello").await, Outcome::Answered);
}
