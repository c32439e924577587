//! Model calls and `fetch_url` behind a proxy. Only the test's own proxy is ever connected to.

use std::{env, io, net::IpAddr};

use async_trait::async_trait;
use convene_builtin::BuiltIn;
use convene_tools::Resolver;
use convene_translations::words;
use serde_json::json;

use crate::{
    host::{TakeTurn, TestHost, passes_with, turn},
    proxy::Proxy,
    server::{Response, Server},
    tools::calling,
};

const CHILD: &str = "CONVENE_TEST_CHILD";

/// In the parent, runs the test again behind each kind of proxy, which must be asked for just `hosts`.
async fn is_behind_proxy(test: &str, hosts: &[&str]) -> bool {
    if env::var_os(CHILD).is_some() {
        return true;
    }
    for (variable, scheme) in [
        ("ALL_PROXY", "socks5"),
        ("all_proxy", "socks5h"),
        ("all_proxy", "socks"),
        ("http_proxy", "http"),
    ] {
        let proxy = Proxy::start().await;
        passes_with(&format!("proxies::{test}"), |process| {
            for name in ["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"] {
                process.env_remove(name).env_remove(name.to_lowercase());
            }
            process.env(CHILD, "1").env(variable, proxy.url(scheme));
            process.env("no_proxy", "other.test, .excepted.test");
        })
        .await;
        assert_eq!(proxy.hosts(), hosts, "{scheme}");
    }
    false
}

/// Answers by the name's first label.
struct Names;

#[async_trait]
impl Resolver for Names {
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        let addresses = match host.split('.').next() {
            Some("fake") => "198.18.0.9",
            Some("fake6") => "fdfe:dcba:9876::9 198.19.0.9",
            Some("loopback") => "127.0.0.1",
            Some("private") => "10.1.2.3",
            Some("link") => "169.254.7.7",
            Some("mixed") => "198.18.0.9 192.168.7.7",
            _ => return Err(io::Error::other("no such name")),
        };
        let parse = |ip: &str| ip.parse().expect("an address");
        Ok(addresses.split(' ').map(parse).collect())
    }
}

async fn fetch(host: &str, server: &Server, allowed: &[&str]) -> String {
    let url = format!("http://{host}:{}/", server.port);
    let model = calling(vec![("fetch_url", json!({ "url": url }))]).await;
    let mut turn = turn(&model.url());
    turn.allowed_hosts = allowed.iter().map(|host| host.to_string()).collect();
    let runtime = BuiltIn::new(words).with_resolver(Names);
    let reply = runtime.take_turn(&turn, &TestHost::default()).await;
    reply.expect("the turn succeeds");
    model.calls()[1].tool_results.concat()
}

async fn page() -> Server {
    Server::start([Response::new(200, &["Content-Type: text/plain"], "a page")]).await
}

#[tokio::test]
async fn a_model_is_called_through_the_proxy() {
    if is_behind_proxy("a_model_is_called_through_the_proxy", &["models.invalid"]).await {
        let server = Server::start([Response::says("ok")]).await;
        let turn = turn(&format!("http://models.invalid:{}/v1", server.port));
        assert_eq!(TestHost::default().text(&turn).await, "ok");
    }
}

#[tokio::test]
async fn a_name_with_a_fake_address_or_none_is_fetched() {
    let test = "a_name_with_a_fake_address_or_none_is_fetched";
    if is_behind_proxy(test, &["fake.test", "fake6.test", "unknown.test", "wiki"]).await {
        let server = page().await;
        // The first has no address, and so shows that the proxy is used.
        for host in ["unknown.test", "fake.test", "fake6.test"] {
            assert_eq!(fetch(host, &server, &[]).await, "a page", "{host}");
        }
        assert_eq!(fetch("wiki", &server, &["wiki"]).await, "a page");
    }
}

#[tokio::test]
async fn what_is_private_stays_refused() {
    if is_behind_proxy("what_is_private_stays_refused", &["unknown.test"]).await {
        let server = page().await;
        assert_eq!(fetch("unknown.test", &server, &[]).await, "a page");
        let literal = "198.18.0.9 3323068425 [::ffff:198.18.0.9] [2001:2::9] [fc00::9] 127.0.0.1";
        let resolved = "loopback.test private.test link.test mixed.test";
        let named = "fake fake.lan fake.local. router wiki.internal app.localhost.";
        for host in [literal, resolved, named].join(" ").split(' ') {
            let told = fetch(host, &server, &[]).await;
            assert!(told.starts_with("Refused"), "{host}: {told}");
        }
        let onward = format!("Location: http://198.18.0.9:{}/", server.port);
        let redirecting = Server::start([Response::new(302, &[&onward], "")]).await;
        let told = fetch("unknown.test", &redirecting, &[]).await;
        assert!(told.starts_with("Refused: 198.18.0.9"), "{told}");
        assert_eq!(server.requests().len(), 1);
    }
}

#[tokio::test]
async fn an_excepted_or_allowed_host_skips_the_proxy() {
    if is_behind_proxy("an_excepted_or_allowed_host_skips_the_proxy", &[]).await {
        let server = page().await;
        let told = fetch("unknown.excepted.test", &server, &[]).await;
        assert!(told.starts_with("Could not look up"), "{told}");
        let told = fetch("loopback.test", &server, &["loopback.test"]).await;
        assert_eq!(told, "a page");
    }
}
