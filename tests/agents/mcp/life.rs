//! Servers that start, stop, die and hang.

use super::*;

const SHORT: Duration = Duration::from_millis(50);

fn long_job() -> (&'static str, Value) {
    (LONG_JOB, json!({"duration": 100_000, "steps": 1}))
}

/// It notes what it is sent.
fn overheard(desk: &Desk) -> ServerSettings {
    wrapped(desk, r#"tee -a "$STAGE/heard" | "$@""#)
}

fn heard(desk: &Desk, words: &str) -> usize {
    let heard = fs::read_to_string(desk.stage.path("server/heard")).unwrap_or_default();
    heard.matches(words).count()
}

#[tokio::test]
async fn a_server_starts_when_needed_and_ends_with_its_settings_or_the_app() {
    let desk = desk().await;
    let Server { id, mut settings } = grant(&desk, demo(&desk)).await;
    desk.ask("@lead CALLS []").await;
    assert_eq!(started(&desk).len(), 0);
    results(&desk, &[echo("one")]).await;
    results(&desk, &[echo("two")]).await;
    assert_eq!(started(&desk).len(), 1);

    settings.name = "renamed".into();
    let saved = desk.server_save(ServerSave {
        id: Some(id.clone()),
        settings,
        key: None,
    });
    saved.await.expect("valid settings");
    until_gone(&started(&desk)[0]).await;
    results(&desk, &[]).await;
    assert!(offered(&desk).contains(&"mcp__renamed__echo".to_owned()));

    desk.server_delete(ServerDelete { id })
        .await
        .expect("it is there");
    until_gone(&started(&desk)[1]).await;
    results(&desk, &[]).await;
    assert_eq!((offered(&desk), warnings(&desk).await), (vec![], vec![]));

    grant(&desk, demo(&desk)).await;
    results(&desk, &[]).await;
    desk.shutdown().await;
    until_gone(&started(&desk)[2]).await;
}

#[tokio::test]
async fn an_idle_server_stops_and_only_a_call_starts_it_again() {
    let mut desk = desk().await;
    reopen_with(&mut desk, |it| it.servers.idle = Duration::ZERO).await;
    grant(&desk, demo(&desk)).await;
    results(&desk, &[echo("one"), echo("two")]).await;
    let tools = offered(&desk);
    until_gone(&started(&desk)[0]).await;
    results(&desk, &[]).await;
    assert_eq!((offered(&desk), started(&desk).len()), (tools, 1));
    assert_eq!(results(&desk, &[echo("three")]).await, ["Echo: three"]);
    assert_eq!(failures(&desk).await, [None]);
}

#[tokio::test]
async fn a_server_that_dies_shows_on_its_card_and_comes_back() {
    let desk = desk().await;
    grant(&desk, demo(&desk)).await;
    results(&desk, &[]).await;
    let mut updates = desk.updates(None);
    assert!(signal_all("KILL", &started(&desk)[0]));
    while failures(&desk).await == [None] {
        soon("word of the failure", updates.next()).await;
    }
    assert_eq!(results(&desk, &[echo("back")]).await, ["Echo: back"]);
    assert_eq!(failures(&desk).await, [None]);
}

#[tokio::test]
async fn a_death_in_a_call_fails_that_call_alone() {
    let desk = desk().await;
    grant(&desk, overheard(&desk)).await;
    let run = desk.send(&calling(&[long_job(), echo("back")])).await;
    until("the call", || heard(&desk, "tools/call") == 1).await;
    assert!(signal_all("KILL", &started(&desk)[0]));
    ends(
        &desk.wait(&run.expect("it is sent")).await,
        Outcome::Answered,
    );
    let returned = desk.tool_results("chat");
    has(&returned[0], "may have done some or all of its work");
    has(&returned[0], "demo ended unexpectedly");
    assert_eq!(returned[1], "Echo: back");
    assert_eq!(heard(&desk, "trigger-long"), 1);
}

#[tokio::test]
async fn a_call_that_quitting_cut_off_is_not_made_again() {
    let mut desk = desk().await;
    grant(&desk, overheard(&desk)).await;
    let run = desk
        .send(&calling(&[long_job()]))
        .await
        .expect("it is sent");
    until("the call", || heard(&desk, "tools/call") == 1).await;
    reopen_with(&mut desk, |_| ()).await;
    ends(&desk.resume(&run).await, Outcome::Answered);
    has(&desk.tool_results("chat")[0], "The call was interrupted");
    assert_eq!(heard(&desk, "tools/call"), 1);
}

#[tokio::test]
async fn stopping_a_turn_cancels_its_call() {
    let desk = desk().await;
    grant(&desk, overheard(&desk)).await;
    let run = desk
        .send(&calling(&[long_job()]))
        .await
        .expect("it is sent");
    until("the call", || heard(&desk, "tools/call") == 1).await;
    desk.stop(&run).await;
    until("a cancellation", || {
        heard(&desk, "notifications/cancelled") == 1
    })
    .await;
}

#[tokio::test]
async fn servers_that_cannot_start_are_shown_and_the_turn_goes_on() {
    let desk = desk().await;
    let crash = strings(&["sh", "-c", "echo no database >&2; exit 3"]);
    grant(&desk, stdio("crash", crash, &[])).await;
    grant(
        &desk,
        stdio("absent", strings(&["convene-no-such-program"]), &[]),
    )
    .await;
    grant(
        &desk,
        stdio("unset", strings(&["sh", "${CONVENE_TEST_UNSET}"]), &[]),
    )
    .await;
    grant(&desk, demo(&desk)).await;
    assert_eq!(results(&desk, &[echo("hi")]).await, ["Echo: hi"]);
    let expected = [
        ToolError::ServerEnded {
            server: "crash".into(),
            output: "no database".into(),
        },
        ToolError::ProgramMissing {
            server: "absent".into(),
            program: "convene-no-such-program".into(),
        },
        ToolError::VariableMissing {
            server: "unset".into(),
            variable: "CONVENE_TEST_UNSET".into(),
        },
    ]
    .map(Error::from);
    assert_eq!(warnings(&desk).await, expected);
    assert_eq!(failures(&desk).await[..3], expected.map(Some));
}

#[tokio::test]
async fn a_slow_start_holds_up_no_turn_and_its_tools_come_later() {
    let mut desk = desk().await;
    reopen_with(&mut desk, |it| it.servers.wait = SHORT).await;
    let script = r#"until [ -e "$STAGE/go" ]; do sleep 0.1; done; exec "$@""#;
    grant(&desk, wrapped(&desk, script)).await;
    results(&desk, &[]).await;
    let slow = Error::from(ToolError::ServerSlow {
        server: "demo".into(),
    });
    assert_eq!(failures(&desk).await, [Some(slow.clone())]);
    assert_eq!(warnings(&desk).await, [slow]);

    let mut updates = desk.updates(None);
    desk.stage.write("server/go", "");
    while failures(&desk).await != [None] {
        soon("word of the start", updates.next()).await;
    }
    assert_eq!(results(&desk, &[echo("hi")]).await, ["Echo: hi"]);
    assert_eq!(started(&desk).len(), 1);
}

#[tokio::test]
async fn a_server_that_never_starts_is_given_up() {
    let mut desk = desk().await;
    reopen_with(&mut desk, |it| it.servers.start = SHORT).await;
    let silent = stdio("silent", strings(&["sleep", "100000"]), &[]);
    let server = "silent".into();
    refused(
        test(&desk, silent, None).await,
        ToolError::ServerSlow { server },
    );
}

#[tokio::test]
async fn a_server_that_hangs_fails_the_call_and_is_ended() {
    let mut desk = desk().await;
    reopen_with(&mut desk, |it| it.servers.call = SHORT).await;
    grant(&desk, demo(&desk)).await;
    results(&desk, &[]).await;
    assert!(signal_all("STOP", &started(&desk)[0]));
    has(
        &results(&desk, &[echo("hi")]).await[0],
        "did not answer a call of echo in time",
    );
    let (server, tool) = ("demo".into(), "echo".into());
    let timed_out = ToolError::CallTimedOut { server, tool };
    assert_eq!(failures(&desk).await, [Some(timed_out.into())]);
    until_gone(&started(&desk)[0]).await;
}

#[tokio::test]
async fn a_test_saves_nothing_leaves_nothing_and_mends_the_card() {
    let desk = desk().await;
    let tools = test(&desk, demo(&desk), None).await.expect("it answers");
    assert_eq!(tools[0], "echo");
    until_gone(&started(&desk)[0]).await;
    assert_eq!(failures(&desk).await, []);

    // Many a server also prints a greeting where only messages belong.
    let script = r#"[ -e "$STAGE/go" ] && echo Ready && exec "$@""#;
    let Server { id, settings } = grant(&desk, wrapped(&desk, script)).await;
    let again = ServerTest {
        id: Some(id),
        settings,
        key: None,
    };
    let failure = desk.server_test(again.clone()).await.expect_err("it ends");
    assert_eq!(failures(&desk).await, [Some(failure)]);
    desk.stage.write("server/go", "");
    assert_eq!(desk.server_test(again).await, Ok(tools));
    assert_eq!(failures(&desk).await, [None]);
}
