//! A history that outgrows the model's context.

use convene_agent::Progress;
use convene_protocol::{ContextFill, ModelError, ProviderKind};
use convene_tests::{Answer, Call, ModelServer};
use serde_json::json;

use crate::host::{Desk, TestHost, endpoint, host_error, turn, with_facts};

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
    assert!(host.state().progress.contains(&Progress::Compacted));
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

/// Runs these calls, the last of which leaves its context of 10,000 tokens nearly full.
async fn filling(calls: Vec<Answer>) -> ModelServer {
    ModelServer::start(move |call| match &*call.kind {
        "compact" => Answer::text(NOTES),
        _ if holds(call, NOTES) || call.step >= calls.len() => Answer::text("ok"),
        _ if call.step + 1 < calls.len() => calls[call.step].clone(),
        _ => calls[call.step].clone().usage(8100, 10),
    })
    .await
}

fn read(path: &str) -> Answer {
    Answer::tool("read_file", json!({"path": path}))
}

fn kinds(server: &ModelServer) -> Vec<String> {
    server.calls().into_iter().map(|call| call.kind).collect()
}

#[tokio::test]
async fn a_history_is_compacted_before_it_overflows_and_keeps_the_result_not_yet_seen() {
    let unseen = "unseen ".repeat(200) + "end";
    let desk = Desk::with(&[("a.txt", "alpha"), ("b.txt", &unseen)]).await;
    let server = filling(vec![read("a.txt"), read("b.txt")]).await;
    let turn = with_facts(desk.turn(&server.url()), Some(10_000), None);
    let host = TestHost::default();
    // The count of tokens is in the record, so a new start goes by it.
    host.state().dies_after = Some(4);
    assert_eq!(host.take(&turn).await, Err(host_error()));
    host.state().dies_after = None;
    assert_eq!(host.text(&turn).await, "ok");
    assert_eq!(kinds(&server), ["execute", "execute", "compact", "execute"]);
    let after = server.calls().pop().unwrap();
    assert!(after.brief.starts_with(&turn.brief) && holds(&after, &unseen));
    assert!(!holds(&after, "alpha") && host.retries().is_empty());
    assert!(host.state().progress.contains(&Progress::Compacted));
    assert_eq!(host.context().used, 110);
}

#[tokio::test]
async fn the_users_answers_outlive_every_compaction() {
    let server = filling(vec![Answer::tool(
        "ask_user",
        json!({"question": "Which store?"}),
    )])
    .await;
    let mut turn = with_facts(turn(&server.url()), Some(10_000), None);
    let host = TestHost::default();
    host.state().answers = vec!["Redis, never SQL.".into()];
    host.text(&turn).await;
    turn.id = "turn-2".into();
    turn.brief = "[turn: fix T-1]\nAgain.".into();
    host.state().entries.last_mut().unwrap().context = Some(FULL);
    host.text(&turn).await;
    assert_eq!(kinds(&server)[3..], ["compact", "fix"]);
    let after = server.calls().pop().unwrap();
    assert!(holds(&after, "Which store?") && holds(&after, "Redis, never SQL."));
    assert!(!holds(&after, "Do it."));
}

const FULL: ContextFill = ContextFill {
    used: 9000,
    size: Some(10_000),
};

#[tokio::test]
async fn a_repair_keeps_the_brief_before_it_and_the_reply_that_it_is_about() {
    let server = ModelServer::start(|call| match &*call.kind {
        "compact" => Answer::text(NOTES),
        "repair" => Answer::text("{broken again").usage(9000, 10),
        _ => Answer::text("REPORT: {broken").usage(9000, 10),
    })
    .await;
    let mut turn = with_facts(turn(&server.url()), Some(10_000), None);
    let host = TestHost::default();
    turn.brief += "\n## Goal\nLimit the rate.";
    host.text(&turn).await;
    turn.brief = "[turn: repair T-1]".into();
    turn.schema = Some(json!({"type": "object"}));
    for (id, reply) in [("turn-2", "REPORT: {broken"), ("turn-3", "{broken again")] {
        turn.id = id.into();
        host.text(&turn).await;
        assert!(kinds(&server).ends_with(&["compact".into(), "repair".into()]));
        let after = server.calls().pop().unwrap();
        assert!(holds(&after, r"Do it.\n## Goal\nLimit the rate.") && holds(&after, reply));
    }
}

#[tokio::test]
async fn a_long_brief_alone_is_no_reason_to_compact() {
    let (desk, server) = (Desk::new().await, filling(vec![read("a.txt")]).await);
    let mut turn = with_facts(desk.turn(&server.url()), Some(10_000), None);
    turn.brief += &"word ".repeat(6000);
    TestHost::default().text(&turn).await;
    assert_eq!(kinds(&server), ["execute", "execute"]);
}

#[tokio::test]
async fn a_model_that_writes_no_notes_goes_on_while_its_history_fits() {
    let server = ModelServer::start(|call| match (&*call.kind, call.step) {
        ("compact", _) => Answer::text(""),
        (_, step @ 0..2) => read(["a.txt", "b.txt"][step]).usage(8100, 10),
        _ => Answer::text("ok"),
    })
    .await;
    let desk = Desk::new().await;
    let turn = with_facts(desk.turn(&server.url()), Some(10_000), None);
    assert_eq!(TestHost::default().text(&turn).await, "ok");
    assert_eq!(kinds(&server), ["execute", "compact", "execute", "execute"]);
}

#[tokio::test]
async fn a_file_larger_than_the_context_is_seen_whole_piece_by_piece() {
    let lines = Vec::from_iter((1..=1500).map(|at| format!("第 {at:04} 行 of the long file")));
    let desk = Desk::with(&[("a.txt", &lines.join("\n"))]).await;
    let server = ModelServer::start(|call| {
        let body = call.body.to_string();
        let next = body.rsplit_once("with first_line ");
        match next.and_then(|(_, rest)| rest.split_once('.')) {
            _ if call.kind == "compact" => Answer::text(NOTES.repeat(150)),
            _ if body.contains("第 1500 行") => Answer::text("ok"),
            Some((line, _)) => {
                Answer::tool("read_file", json!({"path": "a.txt", "first_line": line}))
            }
            None => read("a.txt"),
        }
    })
    .await;
    let turn = with_facts(desk.turn(&server.url()), Some(8192), None);
    assert_eq!(TestHost::default().text(&turn).await, "ok");
    let (notes, work): (Vec<_>, Vec<_>) = server
        .calls()
        .into_iter()
        .partition(|it| it.kind == "compact");
    assert!(notes.len() >= 2 && work.len() <= 8, "{:?}", kinds(&server));
    let seen = String::from_iter(work.iter().map(|call| call.body.to_string()));
    assert_eq!(lines.iter().find(|line| !seen.contains(*line)), None);
}

#[tokio::test]
async fn the_results_of_one_answer_share_the_room_and_a_search_keeps_both_ends() {
    let lines = format!(
        "first x\n{}last x\n",
        "很长的一行 x 很长的一行\n".repeat(150)
    );
    let desk = Desk::with(&[("a.txt", &lines), ("b.txt", &"长".repeat(2000))]).await;
    let server = crate::tools::calling(vec![
        ("search", json!({"pattern": "x"})),
        ("read_file", json!({"path": "b.txt"})),
    ])
    .await;
    let turn = with_facts(desk.turn(&server.url()), Some(8192), None);
    TestHost::default().text(&turn).await;
    let [found, read] = server.calls().remove(1).tool_results.try_into().unwrap();
    for part in ["first x", "left out to fit your context", "last x"] {
        assert!(found.contains(part), "{found}");
    }
    assert!(read.contains("This line was cut") && read.ends_with("first_line 2.]"));
    assert!(found.len() + read.len() < 8192 + 300);
}

#[tokio::test]
async fn a_compact_turn_makes_one_call_and_only_where_it_helps() {
    use crate::server::{Response, Server};

    let answers = [&"long ".repeat(1000), "NOTES", "ok"].map(Response::says);
    let (server, host) = (Server::start(answers).await, TestHost::default());
    let take = async |id: &str, compact| {
        let mut turn = turn(&server.url());
        (turn.id, turn.brief, turn.compact) = (id.into(), format!("brief-{id}"), compact);
        (host.text(&turn).await, server.requests().len())
    };
    assert_eq!(take("empty", true).await, (String::new(), 0));
    take("first", false).await;
    for id in ["due", "due", "again"] {
        assert_eq!(take(id, true).await, (String::new(), 2));
    }
    assert!(host.state().progress.contains(&Progress::Compacted));
    take("last", false).await;
    let sent = Vec::from_iter(server.requests().iter().map(|it| it.body.to_string()));
    assert!(sent[1].contains("[turn: compact]"));
    assert!(sent[2].contains("NOTES") && !sent[2].contains("long long"));
    assert_eq!(sent[2].matches("brief-").count(), 1);
}

#[tokio::test]
async fn a_long_request_that_is_refused_in_unknown_words_is_compacted() {
    let desk = Desk::with(&[("a.txt", &"a long line of text\n".repeat(800))]).await;
    for (status, words) in [
        (400, "Range of input length should be [1, 30720]"),
        (400, "请求无效"),
        (422, "Nope."),
        (
            413,
            "Request too large on tokens per minute (TPM): Limit 8000, Requested 9000",
        ),
    ] {
        let server = ModelServer::start(move |call| match call.body.to_string().len() > 12_000 {
            true => Answer::status(status, words),
            false => reader(call),
        })
        .await;
        let (mut turn, host) = (desk.turn(&server.url()), TestHost::default());
        turn.models[0].tuning.temperature = Some(0.5);
        assert_eq!(host.text(&turn).await, "ok", "{words}");
        assert_eq!(server.calls().pop().unwrap().body["temperature"], 0.5);
        turn.id = "turn-2".into();
        host.text(&turn).await;
        assert!(
            holds(&server.calls().pop().unwrap(), NOTES),
            "they are stored"
        );
        let progress = &host.state().progress;
        assert!(progress.contains(&Progress::Compacted));
        assert!(!progress.iter().any(|it| matches!(it, Progress::Warning(_))));
    }
}

#[tokio::test]
async fn a_refusal_of_something_else_costs_at_most_one_compaction_and_no_history() {
    for (lines, compactions) in [(10, 0), (800, 1)] {
        let desk = Desk::with(&[("a.txt", &"a long line of text\n".repeat(lines))]).await;
        let server = ModelServer::start(|call| {
            match call.kind != "compact" && (call.step > 0 || holds(call, NOTES)) {
                true => Answer::status(400, "Nope"),
                false => reader(call),
            }
        })
        .await;
        let (mut turn, host) = (desk.turn(&server.url()), TestHost::default());
        let error = host.error(&turn).await;
        assert!(matches!(error, ModelError::Rejected { cause, .. } if cause == "Nope"));
        let compacts = server.calls().into_iter().filter(|it| it.kind == "compact");
        assert_eq!(compacts.count(), compactions);

        let spare = ModelServer::start(|_| Answer::text("ok")).await;
        turn.models
            .push(endpoint(ProviderKind::Openai, &spare.url()));
        assert_eq!(host.text(&turn).await, "ok");
        assert!(holds(&spare.calls()[0], "a long line") && !holds(&spare.calls()[0], NOTES));
        assert!(!host.state().progress.contains(&Progress::Compacted));
    }
}

#[tokio::test]
async fn a_server_that_refuses_everything_is_not_asked_on_and_on() {
    let desk = Desk::with(&[("a.txt", &"a long line of text\n".repeat(800))]).await;
    let server = ModelServer::start(|call| match call.kind == "compact" || call.step > 0 {
        true => Answer::status(400, "Nope"),
        false => reader(call).saying(&"Thinking aloud. ".repeat(2000)),
    })
    .await;
    let mut turn = desk.turn(&server.url());
    turn.models[0].tuning.temperature = Some(0.5);
    TestHost::default().error(&turn).await;
    let kinds = Vec::from_iter(server.calls().into_iter().map(|it| it.kind));
    assert_eq!(kinds, [["execute"; 3], ["compact"; 3]].concat());
}
