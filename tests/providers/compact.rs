//! A history that outgrows the model's context.

use convene_protocol::ModelError;
use convene_runtime::Progress;
use convene_tests::{Answer, Call, ModelServer};
use serde_json::json;

use crate::host::{Desk, TestHost, host_error, turn};

const NOTES: &str = "a.txt is long.";

/// Refuses a request of more than `limit` bytes.
async fn small_model(
    limit: usize,
    script: impl Fn(&Call) -> Answer + Send + Sync + 'static,
) -> ModelServer {
    ModelServer::start(move |call| match call.body.to_string().len() > limit {
        true => Answer::status(400, "the request exceeds the available context size"),
        false => script(call),
    })
    .await
}

fn holds(call: &Call, text: &str) -> bool {
    call.body.to_string().contains(text)
}

/// Reads a file that does not fit, and is done once it has its notes.
fn reader(call: &Call) -> Answer {
    match &*call.kind {
        "compact" => Answer::text(format!("<think>Hmm.</think>{NOTES}")),
        _ if holds(call, NOTES) => Answer::text("ok"),
        _ => Answer::tool("read_file", json!({"path": "a.txt"})),
    }
}

async fn long_file() -> Desk {
    Desk::with(&[("a.txt", &"a long line of text\n".repeat(400))]).await
}

#[tokio::test]
async fn notes_replace_the_history_but_not_the_users_words_and_the_turn_goes_on() {
    let (desk, host) = (long_file().await, TestHost::default());
    let server = small_model(6000, reader).await;
    let mut turn = desk.turn(&server.url());
    host.state().messages.push("Use tabs.".into());
    let reply = host.take(&turn).await.unwrap();
    assert_eq!((&*reply.text, reply.tools.len()), ("ok", 1));
    let [_, _, compact, retried] = server.calls().try_into().unwrap();
    assert!(compact.tools.is_empty() && holds(&compact, "a long line"));
    assert!(retried.brief.starts_with(&turn.brief) && holds(&retried, "Use tabs."));
    assert!(!holds(&retried, "a long line") && !holds(&retried, "Hmm."));
    assert_eq!(host.usage().total(), 3 * 110);
    let shown = |it: &Progress| matches!(it, Progress::Text(text) if text.contains("long"));
    assert!(!host.state().progress.iter().any(shown));

    turn.id = "turn-2".into();
    assert_eq!(host.text(&turn).await, "ok");
    let [before, after] = [3, 4].map(|at| server.calls()[at].body["messages"].clone());
    let [before, after] = [&before, &after].map(|it| it.as_array().unwrap());
    assert!(after.starts_with(before), "{before:?}\n{after:?}");
}

#[tokio::test]
async fn stored_notes_are_not_asked_for_again() {
    let (desk, host) = (long_file().await, TestHost::default());
    let server = small_model(6000, reader).await;
    let turn = desk.turn(&server.url());
    // The brief, the call, its outcome and the notes.
    host.state().dies_after = Some(4);
    assert_eq!(host.take(&turn).await, Err(host_error()));
    host.state().dies_after = None;
    assert_eq!(host.text(&turn).await, "ok");
    let calls = server.calls();
    assert_eq!(calls.iter().filter(|it| it.kind == "compact").count(), 1);
}

#[tokio::test]
async fn a_brief_that_never_fitted_does_not_spoil_the_session() {
    let (server, host) = (small_model(6000, reader).await, TestHost::default());
    let mut huge = turn(&server.url());
    huge.id = "turn-0".into();
    huge.brief = format!("[turn: chat]\nFirst. {} Last.", "很长".repeat(20_000));
    let error = host.error(&huge).await;
    assert!(matches!(error, ModelError::ContextFull { .. }), "{error:?}");
    assert_eq!(server.calls().len(), 1);

    assert_eq!(host.text(&turn(&server.url())).await, "ok");
    let compact = server.calls().into_iter().nth_back(1).unwrap();
    assert!(holds(&compact, "First.") && holds(&compact, "Last."));
}

#[tokio::test]
async fn a_history_is_not_given_up_for_a_brief_that_cannot_fit() {
    let server = small_model(6000, |_| Answer::text("ok")).await;
    let (mut turn, host) = (turn(&server.url()), TestHost::default());
    host.text(&turn).await;
    turn.id = "turn-2".into();
    turn.brief += &"word ".repeat(2000);
    let error = host.error(&turn).await;
    assert!(matches!(error, ModelError::ContextFull { .. }), "{error:?}");
    assert_eq!(server.calls().len(), 2);
}

#[tokio::test]
async fn where_compacting_does_not_help_the_turn_ends_with_a_full_context() {
    let desk = long_file().await;
    for notes in [
        Answer::text(""),
        Answer::text(NOTES.repeat(1000)),
        Answer::status(400, "prompt is too long"),
    ] {
        let server = small_model(6000, move |call| match &*call.kind {
            "compact" => notes.clone(),
            _ => reader(call),
        })
        .await;
        let error = TestHost::default().error(&desk.turn(&server.url())).await;
        assert!(matches!(error, ModelError::ContextFull { .. }), "{error:?}");
        assert!(server.calls().len() <= 4);
    }
}
