//! Addresses, tokens and the device key, with no gateway behind them.

use std::{fs, os::unix::fs::PermissionsExt};

use convene_openclaw::{Gateways, Target, config::Variables};

use super::*;

const TOKEN: &str = "a-token-that-must-stay-secret";

async fn save(desk: &Desk, settings: GatewaySettings) -> Result<Gateway> {
    desk.gateway_save(GatewaySave {
        id: None,
        settings,
        token: Some(Secret::new(TOKEN)),
    })
    .await
}

#[tokio::test]
async fn an_address_is_taken_as_people_type_it() {
    let desk = Desk::new(|_| None).await;
    for (typed, stored) in [
        (" ws://127.0.0.1:4000/ ", "ws://127.0.0.1:4000"),
        ("http://localhost:4000/", "ws://localhost:4000"),
        ("localhost:4000", "ws://localhost:4000"),
        ("[::1]:4000", "ws://[::1]:4000"),
        ("HTTPS://Claw.invalid/gateway", "wss://claw.invalid/gateway"),
        ("claw.invalid:4000", "wss://claw.invalid:4000"),
    ] {
        let saved = save(&desk, at(typed)).await.expect(typed);
        assert_eq!(saved.settings.url, stored);
    }
    assert!(!is_stored(&desk, TOKEN));
}

#[tokio::test]
async fn an_address_that_would_give_the_token_away_is_refused() {
    let desk = Desk::new(|_| None).await;
    for typed in [
        "",
        TOKEN,
        "ftp://127.0.0.1",
        "ws://me:secret@127.0.0.1:4000",
        "http://127.0.0.1:4000/#token=secret",
        "wss://claw.invalid/?token=secret",
    ] {
        refused(save(&desk, at(typed)).await, GatewayError::BadAddress);
    }
    for address in ["ws://claw.invalid:4000", "ws://localhost.claw.invalid"] {
        let saved = save(&desk, at(address)).await;
        let address = address.to_owned();
        refused(saved, GatewayError::Unencrypted { address });
    }
    assert_eq!(desk.gateways(GetGateways {}).await, Ok(Vec::new()));
}

#[tokio::test]
async fn a_fingerprint_is_taken_as_tools_print_it() {
    let desk = Desk::new(|_| None).await;
    let pinning = |typed: &str| GatewaySettings {
        fingerprint: Some(typed.into()),
        ..at("wss://claw.invalid")
    };
    let plain = "ab".repeat(32);
    let openssl = format!("SHA256 Fingerprint={}\n", ["AB"; 32].join(":"));
    for typed in [&plain, &openssl, &format!("sha256:{plain}")] {
        let saved = save(&desk, pinning(typed)).await.expect(typed);
        assert_eq!(saved.settings.fingerprint.as_ref(), Some(&plain));
    }
    let short = save(&desk, pinning(&plain[2..])).await;
    refused(short, GatewayError::BadFingerprint);
}

#[tokio::test]
async fn another_service_is_told_from_a_gateway_and_the_device_key_is_private_and_kept() {
    let desk = Desk::new(|_| None).await;
    let key = desk.stage.path("data/openclaw/device.key");
    let mut keys = Vec::new();
    for scheme in ["ws", "wss"] {
        let url = format!("{scheme}://127.0.0.1:{}", desk.model.port());
        let error = test(&desk, at(&url), TOKEN).await.unwrap_err();
        has(&format!("{error:?}"), "WrongService");
        keys.push(fs::read(&key).unwrap());
    }
    assert_eq!(keys[0], keys[1]);
    assert_eq!(key.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn a_turn_fails_clearly_when_its_gateway_is_down_or_removed() {
    let desk = Desk::new(|_| None).await;
    // It hangs up on every connection, as a tunnel with nothing behind it does.
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let settings = GatewaySettings {
        token: TokenSource::Key {
            key: KeySource::None,
        },
        ..at(&url)
    };
    join(&desk, settings, "main").await;
    let view = desk.ask("@coder Hello").await;
    ends(&view, Outcome::Incomplete);
    let history = format!("{:?}", desk.history(&view.chat).await);
    has(
        &history,
        &format!("Unreachable {{ gateway: \"Home\", address: {url:?}"),
    );

    let id = desk.gateways(GetGateways {}).await.unwrap().remove(0).id;
    let delete = async || desk.gateway_delete(GatewayDelete { id: id.clone() }).await;
    assert_eq!(delete().await, Ok(()));
    refused(delete().await, GatewayError::NotFound);
}

#[tokio::test]
async fn a_gateway_on_another_machine_is_read_only_without_being_asked() {
    let stage = Stage::default();
    let target = Target::new(&at("wss://claw.invalid"), None, &Variables::default());
    let gateways = Gateways::new(&stage.path("data"));
    let gateway = "Home".to_owned();
    assert_eq!(
        gateways.restriction(target.unwrap()).await,
        Some(GatewayError::Remote { gateway }.into())
    );
}
