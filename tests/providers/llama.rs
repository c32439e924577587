//! A real model behind a real server.

use convene_agent::{Progress, Turn};
use convene_builtin::BuiltIn;
use convene_protocol::{Access, Error, ModelError};
use convene_translations::words;
use serde_json::{Value, json};

use crate::{
    host::{Desk, TestHost, everything, turn, with_facts},
    support::real,
};

#[tokio::test]
#[ignore = "needs llama-server and a model, which scripts/test-real fetches"]
async fn llama_server_streams_obeys_a_schema_and_says_when_its_context_is_full() {
    let (_server, url) = real::llama_server().await;
    let (desk, host) = (Desk::new().await, TestHost::default());
    let mut turn = desk.turn(&url);
    let models = BuiltIn::new(words)
        .list_models(&turn.models[0].provider, None)
        .await;
    turn.models[0].model = models.unwrap().suggested.unwrap();

    turn.brief = "[turn: chat]\nWhat is the capital of France?".into();
    // So small a model sometimes rambles up to the length limit.
    match host.take(&turn).await {
        Ok(reply) => assert_eq!(reply.text.trim(), host.screen().trim()),
        Err(error) => assert!(
            matches!(error, Error::Model(ModelError::AnswerCutOff { .. })),
            "{error:?}"
        ),
    }
    assert!(!host.screen().is_empty());
    assert!(!host.usage().estimated && host.usage().output > 0);

    turn.id = "turn-2".into();
    turn.brief = "[turn: repair]\nGive your status as JSON.".into();
    let status = json!({"enum": ["done", "blocked"]});
    turn.schema =
        Some(json!({"type": "object", "properties": {"status": status}, "required": ["status"]}));
    let text = host.text(&turn).await;
    let object: Value = serde_json::from_str(&text).expect(&text);
    assert!(
        status["enum"]
            .as_array()
            .unwrap()
            .contains(&object["status"])
    );

    turn.id = "turn-3".into();
    turn.brief = "word ".repeat(300_000);
    assert!(matches!(
        host.error(&turn).await,
        ModelError::ContextFull { .. }
    ));
}

#[tokio::test]
#[ignore = "needs llama-server and a model, which scripts/test-real fetches"]
async fn llama_server_tells_its_context_and_a_history_is_compacted_before_it_is_full() {
    let (_server, url) = real::llama_server().await;
    let (mut turn, host) = (turn(&url), TestHost::default());
    turn.permissions = everything(Access::Deny);
    turn.brief = "[turn: chat]\nWhat is the capital of France? Answer in one word.".into();
    let take = async |turn: &Turn| {
        if let Err(error) = host.take(turn).await {
            let rambled = matches!(error, Error::Model(ModelError::AnswerCutOff { .. }));
            assert!(rambled, "{error:?}");
        }
    };
    take(&turn).await;
    assert_eq!(host.context().size, Some(8192));

    // Filling all of that would take minutes. Three such briefs overfill the size given here.
    let mut turn = with_facts(turn, Some(600), None);
    let words = "The quick brown fox jumps over the lazy dog. ".repeat(20);
    turn.brief = format!("[turn: chat]\n{words}\nWhich animal jumps? Answer in one word.");
    for id in ["turn-2", "turn-3", "turn-4"] {
        turn.id = id.into();
        take(&turn).await;
        if host.state().progress.contains(&Progress::Compacted) {
            break;
        }
    }
    assert!(host.state().progress.contains(&Progress::Compacted));
    assert!(host.usage().cached > 0 && !host.usage().estimated);
}
