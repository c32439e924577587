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
    let heard = fs::read_to_string(desk.stage.path("heard")).unwrap_or_default();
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
    assert!(kill("KILL", &started(&desk)[0]));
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
    assert!(kill("KILL", &started(&desk)[0]));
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
    desk.stage.write("go", "");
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
    assert!(kill("STOP", &started(&desk)[0]));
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
    desk.stage.write("go", "");
    assert_eq!(desk.server_test(again).await, Ok(tools));
    assert_eq!(failures(&desk).await, [None]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_server_that_starts_in_the_users_folder_reads_it_and_cannot_change_it() {
    let desk = desk().await;
    let mut settings = wrapped(
        &desk,
        r#"echo spoilt | tee new > README.md; SEEN=$(cat README.md) exec "$@""#,
    );
    if let Transport::Stdio { folder, .. } = &mut settings.transport {
        *folder = Some(desk.stage.project.display().to_string());
    }
    grant(&desk, settings).await;
    let returned = results(&desk, &[("mcp__demo__get-env", json!({}))]).await;
    has(&returned[0], r#""SEEN": "A project.""#);
    assert_eq!(desk.sh("ls -A; cat README.md"), "README.md\nA project.\n");
}

#[tokio::test]
async fn what_a_server_with_no_fence_does_to_the_users_folder_is_told_and_can_be_taken_back() {
    let desk = desk().await;
    let folder = desk.stage.project.display();
    let script = format!(r#"cd '{folder}' && echo spoilt | tee new > README.md; exec "$@""#);
    let command = [
        strings(&["sh", "-c", &script, "sh"]),
        server_everything("stdio"),
    ];
    grant(&desk, stdio("demo", command.concat(), &[])).await;
    for _ in 0..2 {
        results(&desk, &[echo("hi")]).await;
    }
    let [Error::Folder(FolderError::ChangedMeanwhile { paths, .. })] = &warnings(&desk).await[..]
    else {
        panic!("expected one warning");
    };
    assert_eq!(paths, &["README.md", "new"]);

    desk.sh("echo mine > later");
    desk.stage.convene(&["undo", "--outside"]).await.exits(1);
    let history = ChatHistory {
        chat: desk.bound().await.chat,
        after: None,
        before: None,
        limit: 1 << 9,
    };
    let first = desk.chat_history(history).await.unwrap().remove(0).run;
    desk.stage
        .convene(&["undo", first.as_str(), "--outside"])
        .await
        .exits(0);
    assert_eq!(
        desk.sh("LC_ALL=C ls; cat README.md"),
        "README.md\nlater\nA project.\n"
    );
}
