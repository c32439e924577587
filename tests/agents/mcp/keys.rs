//! Keys reach their server, and neither the data folder nor a model.

use axum::{
    http::{HeaderMap, StatusCode},
    routing::post,
};

use super::*;

fn assert_nowhere(desk: &Desk) {
    let data = desk.stage.path("data");
    let grep = std::process::Command::new("grep")
        .args(["-rl", KEY])
        .arg(data)
        .output();
    assert_eq!(String::from_utf8_lossy(&grep.expect("grep").stdout), "");
    let calls = desk.model.calls();
    assert!(calls.iter().all(|it| !it.body.to_string().contains(KEY)));
}

#[tokio::test]
async fn a_credential_that_is_written_out_becomes_the_key() {
    let desk = desk().await;
    let variables = |token| {
        let defaulted = ("REGION", "${CONVENE_TEST_UNSET:-north}");
        let variables = [("API_TOKEN", token), defaulted, ("FROM", "${HOME}")];
        keyed(stdio("demo", server_everything("stdio"), &variables))
    };
    assert_eq!(
        grant(&desk, variables(KEY)).await.settings,
        variables("${KEY}")
    );
    let returned = results(&desk, &[("mcp__demo__get-env", json!({}))]).await;
    has(&returned[0], r#""API_TOKEN": "[key]""#);
    has(&returned[0], r#""REGION": "north""#);
    has(
        &returned[0],
        &format!(r#""FROM": "{}""#, std::env::var("HOME").expect("it is set")),
    );
    assert_nowhere(&desk);
}

#[tokio::test]
async fn a_server_gets_only_the_credentials_that_it_names() {
    let name = "mcp::keys::a_server_gets_only_the_credentials_that_it_names";
    if !is_child(name, ("DEMO_TOKEN", KEY)).await {
        return;
    }
    let desk = desk().await;
    let tell = strings(&["sh", "-c", r#"echo "$GIVEN, inherited: $DEMO_TOKEN." >&2"#]);
    grant(&desk, stdio("demo", tell, &[("GIVEN", "${DEMO_TOKEN}")])).await;
    results(&desk, &[]).await;
    let (server, output) = ("demo".into(), "[key], inherited: .".into());
    let ended = ToolError::ServerEnded { server, output };
    assert_eq!(warnings(&desk).await, [ended.into()]);
    assert_nowhere(&desk);
}

#[tokio::test]
async fn a_key_is_sent_in_a_header_and_blanked_from_an_error() {
    let desk = desk().await;
    let answer = async |headers: HeaderMap| {
        let bearer = format!("Bearer {KEY}");
        match headers.get("authorization").is_some_and(|it| *it == bearer) {
            true => (StatusCode::BAD_REQUEST, format!("no account for {KEY}")),
            false => (StatusCode::UNAUTHORIZED, String::new()),
        }
    };
    let url = serve(Router::new().route("/", post(answer))).await;
    let bare = keyed(http("demo", &url, &[]));
    let server = || "demo".to_owned();
    let wrong = test(&desk, bare.clone(), Some("wrong")).await;
    refused(wrong, ToolError::ServerRefused { server: server() });
    let cause = "unexpected server response: HTTP 400 Bad Request: no account for [key]".into();
    let quoted = ToolError::ServerFailed {
        server: server(),
        cause,
    };
    refused(test(&desk, bare, Some(KEY)).await, quoted.clone());

    let cause = "unexpected server response: HTTP 404 Not Found".into();
    let astray = test(&desk, http("demo", &format!("{url}/astray"), &[]), None).await;
    refused(
        astray,
        ToolError::ServerFailed {
            server: server(),
            cause,
        },
    );

    let header = format!("Bearer {KEY}");
    grant(
        &desk,
        keyed(http("demo", &url, &[("Authorization", &header)])),
    )
    .await;
    results(&desk, &[]).await;
    assert_eq!(warnings(&desk).await, [quoted.into()]);
    assert_nowhere(&desk);
}

#[tokio::test]
async fn a_token_in_the_projects_file_goes_to_its_own_server_only() {
    let desk = desk().await;
    let command = server_everything("stdio");
    let entry = json!({"command": command[0], "args": command[1..], "env": {"API_KEY": KEY}});
    let file = json!({"mcpServers": {"demo": entry}});
    put(&desk.stage.project, ".mcp.json", file.to_string());
    let found = keyed(find(&desk).await.servers.remove(0));
    assert!(!format!("{found:?}").contains(KEY));

    let other = keyed(stdio("demo", strings(&["sh"]), &[("API_KEY", "${KEY}")]));
    let provider = "demo".into();
    refused(
        save(&desk, other, None).await,
        AppError::KeyMissing { provider },
    );
    grant(&desk, found).await;
    assert_eq!(find(&desk).await, FoundTools::default());
    let returned = results(&desk, &[("mcp__demo__get-env", json!({}))]).await;
    has(&returned[0], r#""API_KEY": "[key]""#);
}

#[tokio::test]
async fn settings_that_cannot_work_or_would_store_a_key_are_refused() {
    let desk = desk().await;
    let (server, placeholder) = (|| "s".to_owned(), || "${KEY}".to_owned());
    let run = |variables: &[_]| stdio("s", strings(&["sh"]), variables);
    let literal = |place: &str| ToolError::LiteralCredential {
        server: server(),
        place: place.into(),
    };
    let defaulted = format!("${{TOKEN:-{KEY}}}");
    for (settings, error) in [
        (
            stdio("s", strings(&[" "]), &[]),
            ToolError::NoCommand { server: server() },
        ),
        (
            run(&[("A=1", "")]),
            ToolError::BadVariable { server: server() },
        ),
        (
            http("s", "localhost:1/mcp", &[]),
            ToolError::BadAddress { server: server() },
        ),
        (
            http("s", "http://a.invalid", &[("A: b", "")]),
            ToolError::BadHeader { server: server() },
        ),
        (
            keyed(run(&[("A_TOKEN", KEY), ("B_TOKEN", "other")])),
            literal("B_TOKEN"),
        ),
        (
            keyed(run(&[("A_TOKEN", KEY), ("B_TOKEN", "${KEY}")])),
            literal("A_TOKEN"),
        ),
        (run(&[("TOKEN", &defaulted)]), literal("TOKEN")),
        (
            keyed(run(&[])),
            ToolError::KeyUnused {
                server: server(),
                placeholder: placeholder(),
            },
        ),
        (
            run(&[("A", "${KEY}")]),
            ToolError::KeyNotChosen {
                server: server(),
                placeholder: placeholder(),
            },
        ),
    ] {
        refused(save(&desk, settings, None).await, error);
    }
    assert_eq!(failures(&desk).await, []);
    assert_nowhere(&desk);
}

#[tokio::test]
async fn a_variable_may_come_from_the_login_shell() {
    if !is_child(
        "mcp::keys::a_variable_may_come_from_the_login_shell",
        ("SHELL", "/bin/bash"),
    )
    .await
    {
        return;
    }
    let home = std::env::var("HOME").expect("the test's own");
    let profile = format!("export DEMO_TOKEN={KEY} DEMO_REGION=north");
    put(Path::new(&home), ".bash_profile", profile);
    let desk = desk().await;
    let tell = strings(&["sh", "-c", r#"echo "$GIVEN|$DEMO_TOKEN|$DEMO_REGION" >&2"#]);
    grant(&desk, stdio("demo", tell, &[("GIVEN", "${DEMO_TOKEN}")])).await;
    results(&desk, &[]).await;
    let (server, output) = ("demo".into(), "[key]||north".into());
    let ended = ToolError::ServerEnded { server, output };
    assert_eq!(warnings(&desk).await, [ended.into()]);
    assert_nowhere(&desk);
}
