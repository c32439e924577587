//! What is particular to OpenClaw. What holds for every runtime is in `conformance`.

mod access;
mod config;
mod recovery;
mod settings;
mod turns;

use tokio::sync::MutexGuard;

use crate::{
    desk::*,
    programs::{OpenClaw, Relay},
};

/// Has the coder's turns taken by this agent of this gateway. Its commands wait for the user.
async fn join(desk: &Desk, settings: GatewaySettings, agent: &str) {
    let saved = desk.gateway_save(GatewaySave {
        id: None,
        settings,
        token: None,
    });
    let runner = RunnerSettings::Openclaw(GatewayAgent {
        gateway: saved.await.expect("valid settings").id,
        agent: agent.into(),
        unconfined_commands: false,
    });
    desk.edit_agent("coder", |it| it.runner = runner).await;
}

/// The same with the shared gateway, by a connection that can be cut.
async fn join_shared(desk: &Desk) -> (MutexGuard<'static, OpenClaw>, Relay) {
    let gateway = OpenClaw::shared(&desk.model).await;
    let relay = Relay::to(gateway.port).await;
    let settings = GatewaySettings {
        url: format!("ws://127.0.0.1:{}", relay.port),
        ..gateway.settings()
    };
    join(desk, settings, OpenClaw::AGENT).await;
    (gateway, relay)
}

/// Settings whose token is typed.
fn at(url: &str) -> GatewaySettings {
    GatewaySettings {
        name: "Home".into(),
        url: url.into(),
        token: TokenSource::Key {
            key: KeySource::UntilQuit,
        },
        fingerprint: None,
    }
}

async fn test(desk: &Desk, settings: GatewaySettings, token: &str) -> Result<GatewayOffer> {
    desk.gateway_test(GatewayTest {
        id: None,
        settings,
        token: Some(Secret::new(token)),
    })
    .await
}

async fn replies(desk: &Desk, view: &RunView) -> Vec<String> {
    let text = |body| match body {
        MessageBody::Reply { text, .. } => Some(text),
        _ => None,
    };
    let history = desk.history(&view.chat).await;
    history.into_iter().filter_map(text).collect()
}

/// Whether any file in the data folder holds this text.
fn is_stored(desk: &Desk, text: &str) -> bool {
    let mut grep = std::process::Command::new("grep");
    let found = grep.args(["-rqsF", text]).arg(desk.stage.path("data"));
    found.status().expect("grep").success()
}
