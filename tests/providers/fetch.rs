//! `fetch_url`. Every name here resolves to loopback, where the test's own servers listen.

use std::{
    io,
    net::{IpAddr, Ipv4Addr},
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use convene_builtin::BuiltIn;
use convene_tools::Resolver;
use convene_translations::words;
use serde_json::json;

use crate::{
    host::{TakeTurn, TestHost, turn},
    server::{Response, Server},
    tools::calling,
};

#[derive(Clone, Default)]
struct Loopback(Arc<Mutex<Vec<String>>>);

#[async_trait]
impl Resolver for Loopback {
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        self.0.lock().expect("not poisoned").push(host.to_owned());
        Ok(vec![Ipv4Addr::LOCALHOST.into()])
    }
}

/// What the model is told, and the names that were looked up.
async fn fetch(url: &str, allowed: &[&str]) -> (String, Vec<String>) {
    let model = calling(vec![("fetch_url", json!({"url": url}))]).await;
    let mut turn = turn(&model.url());
    turn.allowed_hosts = allowed.iter().map(|host| host.to_string()).collect();
    let resolver = Loopback::default();
    let runtime = BuiltIn::new(words).with_resolver(resolver.clone());
    let reply = runtime.take_turn(&turn, &TestHost::default()).await;
    reply.expect("the turn succeeds");
    let names = resolver.0.lock().expect("not poisoned").clone();
    (model.calls()[1].tool_results.concat(), names)
}

fn page(kind: &str, body: impl AsRef<[u8]>) -> Response {
    Response::new(200, &[&format!("Content-Type: {kind}")], body)
}

fn redirect(to: &str) -> Response {
    Response::new(302, &[&format!("Location: {to}")], "")
}

#[tokio::test]
async fn loopback_is_refused_however_it_is_spelt() {
    let server = Server::start([page("text/plain", "private")]).await;
    for host in [
        "127.0.0.1",
        "localhost",
        "docs.test",
        "2130706433",
        "0x7f.1",
        "[::ffff:127.0.0.1]",
    ] {
        let url = format!("http://{host}:{}/", server.port);
        let (told, _) = fetch(&url, &["other.test", "docs.test:1"]).await;
        assert!(told.starts_with("Refused"), "{host}: {told}");
    }
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn an_allowed_host_is_looked_up_once_and_read_as_text() {
    let html = "<style>p{}</style><script>let x</script><h1>Title</h1><p>Tom &amp; <b>Jo</b></p>";
    let server = Server::start([page("text/html", html)]).await;
    let url = format!("http://docs.test:{}/a", server.port);
    for entry in ["DOCS.test", &format!("docs.test:{}", server.port), &url] {
        let (told, names) = fetch(&url, &[entry]).await;
        assert_eq!(told.trim(), "# Title\n\nTom & **Jo**");
        assert_eq!(names, ["docs.test"]);
    }
}

#[tokio::test]
async fn each_redirect_is_checked() {
    let inner = Server::start([page("text/plain", "private")]).await;
    let outer = Server::start([redirect("/next"), redirect(&inner.url())]).await;
    let url = format!("http://docs.test:{}/", outer.port);
    assert!(fetch(&url, &["docs.test"]).await.0.starts_with("Refused"));
    assert!(inner.requests().is_empty());
    assert_eq!(fetch(&url, &["docs.test", "127.0.0.1"]).await.0, "private");
}

#[tokio::test]
async fn what_comes_back_is_bounded_text_or_a_reason() {
    let endless = page("text/plain", "x".repeat(3 << 20)).left_open();
    let gbk = [
        b"<meta charset=\"gbk\"><p>".as_slice(),
        &[0xc4, 0xe3, 0xba, 0xc3],
    ]
    .concat();
    for (response, words) in [
        (endless, "The rest of the page is left out"),
        (page("text/html", gbk), "你好"),
        (page("text/html", "<div>".repeat(400) + "inside"), "inside"),
        (
            page("text/html", "<blockquote>x".repeat(1000)),
            "nested too deeply",
        ),
        (page("image/png", [0, 1]), "not text"),
        (Response::new(404, &[], ""), "404"),
        (redirect("/"), "redirects more than"),
        (redirect("data:text/plain,hello"), "Only http and https"),
    ] {
        let server = Server::start([response]).await;
        let (told, _) = fetch(&server.url(), &["127.0.0.1"]).await;
        assert!(told.contains(words) && told.len() < 31_000, "{words}");
    }
}

#[tokio::test]
async fn a_page_gives_its_main_content_and_a_download_its_text() {
    let html = "<nav>Menu</nav><div>Advert</div><div><main><p>Story</p><nav>Next</nav>\
                <script>run()</script></main></div><footer>Legal</footer>";
    for response in [
        page("text/html", html),
        page(
            "text/html",
            "<nav>Menu</nav><p>Story</p><footer>Legal</footer>",
        ),
        page("application/octet-stream", "Story"),
    ] {
        let server = Server::start([response]).await;
        assert_eq!(fetch(&server.url(), &["127.0.0.1"]).await.0.trim(), "Story");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_document_is_read_by_a_child_of_the_windows_program() {
    convene_documents::use_program(crate::support::stage::program("convene-desktop"));
    let plan = include_str!("../../src-tauri/crates/documents/tests/samples/plan.pdf");
    let server = Server::start([page("application/pdf", plan)]).await;
    let (told, _) = fetch(&server.url(), &["127.0.0.1"]).await;
    assert_eq!(told, "[Page 1 of 1]\nGarden plan\n");

    let server = Server::start([page("application/pdf", "%PDF-1.4 torn")]).await;
    let (told, _) = fetch(&server.url(), &["127.0.0.1"]).await;
    assert!(told.starts_with("The document could not be read"), "{told}");
}
