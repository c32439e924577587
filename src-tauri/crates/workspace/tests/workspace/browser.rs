//! The real Chromium, in the sandbox.

use convene_protocol::Reach;
use convene_workspace::{BrowserAction, Environment, Page, Processes, Worktree};

use crate::{background, support::*};

const FORM: &str = r#"cat > index.html <<'END'
<meta charset=utf-8><title>Greeter</title><h1>Hello</h1>
<form onsubmit="out.textContent = `Hi ${who.value}`; return false"><label>Name <input id=who value=old></label></form>
<div style="height: 3000px"></div>
<button onclick="if (confirm('Sure?')) missing()">Break</button><button disabled>Off</button><p id=out></p>
<script>console.log("ready", {n: 1}, "\ud83d")</script>
END"#;

async fn act(tree: &Worktree, action: BrowserAction) -> Page {
    let page = tree.browse(action, None).await.expect("the sandbox works");
    assert_eq!(page.refusal, None);
    page
}

async fn refusal(tree: &Worktree, action: BrowserAction) -> String {
    let page = tree.browse(action, None).await.expect("the sandbox works");
    assert_eq!(page.screenshot, None);
    page.refusal.expect("a refusal")
}

fn open(address: &str) -> BrowserAction {
    BrowserAction::Open(address.into())
}

#[tokio::test]
async fn a_page_of_the_tasks_server_is_read_used_and_pictured() {
    let test = "browser::a_page_of_the_tasks_server_is_read_used_and_pictured";
    in_every_mode(
        test,
        || Site::new(FORM),
        async |site| {
            let processes = Processes::default();
            let tree = site
                .worktree(&Environment::default())
                .await
                .2
                .with_processes(&processes);
            let port = background::start(&tree, &background::server(0))
                .await
                .output;
            let page = act(&tree, open(&format!("localhost:{}", port.trim()))).await;
            assert_eq!(page.messages, ["log: ready {n: 1} \u{fffd}"]);
            for part in [
                "Title: Greeter\n",
                "heading \"Hello\"\n",
                "textbox \"Name\" = \"old\" [",
                "button \"Off\" disabled",
            ] {
                assert!(page.outline.contains(part), "{part} in {}", page.outline);
            }
            let button = page
                .outline
                .lines()
                .find_map(|it| it.strip_prefix("button \"Break\" "))
                .unwrap();

            act(
                &tree,
                BrowserAction::Fill {
                    target: "#who".into(),
                    text: "世界 a".into(),
                },
            )
            .await;
            let sent = act(
                &tree,
                BrowserAction::Press {
                    target: None,
                    key: "Enter".into(),
                },
            )
            .await;
            assert!(sent.outline.contains("Hi 世界 a\n"), "{}", sent.outline);
            assert!(
                refusal(&tree, BrowserAction::Click("button".into()))
                    .await
                    .contains("matches 2 elements")
            );
            let said = act(&tree, BrowserAction::Click(button.into()))
                .await
                .messages;
            assert_eq!(said[0], "dialog, accepted: Sure?");
            assert!(
                said[1].starts_with("error: Uncaught ReferenceError: missing is not defined"),
                "{said:?}"
            );

            assert_eq!(said.len(), 2);

            let own = act(&tree, BrowserAction::Screenshot { target: None })
                .await
                .screenshot
                .unwrap();
            let shots = tree.page_shots().await.unwrap();
            assert!(own.starts_with("iVBORw0KGgo") && shots[0].base64 == own);
            assert_eq!((shots.len(), shots[0].console_errors), (1, 1));
            // The agent's picture is of files that have changed since.
            output(&tree, "echo '<h1>New</h1>' > index.html").await;
            let shots = tree.page_shots().await.unwrap();
            assert!(shots[0].base64 != own && shots[0].console_errors == 0);
            tree.stop_background(1).await.unwrap();
            output(&tree, "echo '<h1>Newer</h1>' > index.html").await;
            let last = tree.page_shots().await.unwrap();
            assert!(
                !shots[0].is_outdated && last[0].is_outdated && last[0].base64 == shots[0].base64
            );
            // What the browser asks of its maker is no question for the user.
            assert!(failure(&tree, "sleep 2; false").await.unreached.is_empty());
        },
    )
    .await;
}

#[tokio::test]
async fn it_has_only_what_commands_have_and_shows_no_secret() {
    const SECRET: &str = "zq8Lk2Vw7Rt5Xn3Bm9Hc4Jd6";
    let service = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let site = Site::new(&format!(
        "echo API_TOKEN={SECRET} > .env; echo '<p>{SECRET}<script>console.error(\"{SECRET}\")</script>' > 'a b.html'; echo private > ../beside.txt"
    ));
    let processes = Processes::default();
    let tree = site
        .worktree(&Environment::default())
        .await
        .2
        .with_processes(&processes);
    let page = act(&tree, open("a b.html")).await;
    assert!(page.outline.contains("[secret:") && !format!("{page:?}").contains(SECRET));
    assert!(
        refusal(&tree, BrowserAction::Screenshot { target: None })
            .await
            .contains("shows a secret")
    );
    assert!(tree.page_shots().await.unwrap().is_empty());
    assert!(
        refusal(&tree, open("../beside.txt"))
            .await
            .contains("ERR_FILE_NOT_FOUND")
    );
    assert!(
        refusal(&tree, open("chrome://version"))
            .await
            .contains("`url` must be")
    );
    for (address, port) in [
        ("https://docs.invalid/a", 443),
        ("http://docs.invalid/a", 80),
    ] {
        let page = tree.browse(open(address), None).await.unwrap();
        assert_eq!(
            page.unreached,
            [Reach::of_host("docs.invalid", port).unwrap()],
            "{page:?}"
        );
    }
    let address = service.local_addr().unwrap();
    let page = tree
        .browse(open(&format!("http://{address}")), None)
        .await
        .unwrap();
    assert_eq!(
        page.unreached,
        [Reach::of_local_port(address.port())],
        "{page:?}"
    );
}

#[tokio::test]
async fn without_a_browser_it_says_what_to_install() {
    let Some(site) = Site::of_parent() else {
        let only_the_sandbox =
            "mkdir bin; ln -s $(command -v bwrap) bin; export PATH=$PWD/bin; unset SHELL";
        return Site::new("touch a").passes_as_child(
            "browser::without_a_browser_it_says_what_to_install",
            only_the_sandbox,
        );
    };
    let processes = Processes::default();
    let tree = site
        .worktree(&Environment::default())
        .await
        .2
        .with_processes(&processes);
    assert!(
        refusal(&tree, open("a"))
            .await
            .contains("install Google Chrome, Chromium or Microsoft Edge")
    );
}

#[tokio::test]
async fn a_secret_that_a_screen_reader_skips_or_the_console_shortens_is_withheld_too() {
    let secret = "zq8Lk2Vw7Rt5Xn3Bm9Hc4Jd6".repeat(6);
    let site = Site::new(&format!(
        r#"echo API_TOKEN={secret} > .env; echo '<p>{secret}' > inner.html
echo '<p>{secret}</p><dialog id=d>Hi</dialog><script>d.showModal()</script>' > 0.html
echo '<iframe src=inner.html></iframe>' > 1.html; echo '<p aria-hidden=true>{secret}' > 2.html
echo '<label>Key <input placeholder={secret}></label>' > 3.html
echo '<select><option>{secret}</select>' > 4.html; echo '<p style=text-transform:uppercase>{secret}' > 5.html
echo '<script>console.log({{token: "{secret}"}})</script><button>A</button><div style="position: fixed; inset: 0"></div>' > log.html"#
    ));
    let processes = Processes::default();
    let tree = site
        .worktree(&Environment::default())
        .await
        .2
        .with_processes(&processes);
    for page in 0..6 {
        act(&tree, open(&format!("/{page}.html"))).await;
        let refusal = refusal(&tree, BrowserAction::Screenshot { target: None }).await;
        assert!(refusal.contains("shows a secret"), "{page}");
    }
    assert!(tree.page_shots().await.unwrap().is_empty());
    assert_eq!(
        act(&tree, open("log.html")).await.messages,
        ["log: {token: [long]}"]
    );
    assert!(
        act(&tree, BrowserAction::Click("button".into()))
            .await
            .messages[0]
            .contains("lay over")
    );
}
