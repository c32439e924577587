//! How the size of a model's context becomes known.

use convene_agent::Turn;
use convene_builtin::BuiltIn;
use convene_protocol::{ContextFill, ProviderKind, Secret};
use convene_tests::{Answer, ModelServer};
use convene_translations::words;
use serde_json::{Value, json};

use crate::{
    formats::says_ok,
    host::{QUICK, TakeTurn, TestHost, endpoint, turn, with_facts},
    server::{Response, Server},
};

fn turn_on(kind: ProviderKind, server: &Server) -> Turn {
    let mut turn = turn("");
    turn.models = vec![endpoint(kind, &server.url())];
    turn.models[0].key = Some(Secret::new("sk-test"));
    turn
}

/// The size that a new session ends up with.
async fn size(runtime: &BuiltIn, turn: &Turn) -> Option<u64> {
    let host = TestHost::default();
    runtime.take_turn(turn, &host).await.expect("it succeeds");
    host.context().size
}

fn ok(path: &'static str, body: Value) -> (&'static str, Response) {
    (path, Response::json(200, body))
}

fn listing(model: Value) -> (&'static str, Response) {
    let other = json!({"id": "other", "context_length": 999});
    ok("/v1/models", json!({"data": [other, model]}))
}

fn shown(parameters: &str, most: u64) -> (&'static str, Response) {
    let info = json!({"general.architecture": "qwen3", "qwen3.context_length": most});
    ok(
        "/api/show",
        json!({"parameters": parameters, "model_info": info}),
    )
}

#[tokio::test]
async fn each_answer_says_how_full_the_context_is_by_the_users_size() {
    let server = ModelServer::start(|_| Answer::text("ok").usage(700, 20)).await;
    let host = TestHost::default();
    host.text(&with_facts(turn(&server.url()), Some(9000), None))
        .await;
    let fills = Vec::from_iter(host.state().entries.iter().map(|it| it.context));
    let (used, size) = (720, Some(9000));
    assert_eq!(fills, [None, Some(ContextFill { used, size })]);
}

#[tokio::test]
async fn each_provider_is_asked_once_in_its_own_way() {
    use ProviderKind::{Anthropic, Gemini, Ollama, Openai};
    let llama = |meta| {
        let model = json!({"id": "a.gguf", "owned_by": "llamacpp", "meta": meta});
        ok("/v1/models", json!({"data": [model]}))
    };
    let props = ok(
        "/props",
        json!({"default_generation_settings": {"n_ctx": 8000}}),
    );
    let studio = listing(json!({"id": "m", "owned_by": "organization_owner"}));
    let loaded = json!({"id": "m", "max_context_length": 99_000, "loaded_context_length": 8000});
    let loaded = ok("/api/v0/models", json!({"data": [loaded]}));
    let cases = [
        (
            Openai,
            vec![listing(json!({"id": "m", "context_length": 8000}))],
        ),
        (
            Openai,
            vec![listing(json!({"id": "m", "max_model_len": 8000}))],
        ),
        (
            Openai,
            vec![llama(json!({"n_ctx": 8000, "n_ctx_train": 99_000}))],
        ),
        (Openai, vec![llama(json!({"n_ctx_train": 99_000})), props]),
        (Openai, vec![studio, loaded]),
        (
            Anthropic,
            vec![ok("/v1/models/m", json!({"max_input_tokens": 8000}))],
        ),
        (
            Gemini,
            vec![ok("/v1beta/models/m", json!({"inputTokenLimit": 8000}))],
        ),
        (Ollama, vec![shown("", 8000)]),
    ];
    for (at, (kind, told)) in cases.into_iter().enumerate() {
        let questions = told.len();
        let server = Server::telling(told, [says_ok(kind)]).await;
        let (runtime, turn) = (BuiltIn::new(words), turn_on(kind, &server));
        let together = tokio::join!(size(&runtime, &turn), size(&runtime, &turn));
        let sizes = [together.0, together.1, size(&runtime, &turn).await];
        assert_eq!(sizes, [Some(8000); 3], "case {at}");
        assert_eq!(server.lookups().len(), questions, "case {at}");
        let (header, key) = match kind {
            Anthropic => ("x-api-key", "sk-test"),
            Gemini => ("x-goog-api-key", "sk-test"),
            _ => ("authorization", "Bearer sk-test"),
        };
        assert_eq!(server.lookups()[0].header(header), Some(key));
    }
}

#[tokio::test]
async fn a_provider_that_does_not_tell_holds_up_no_call_and_is_asked_only_once_more() {
    for told in [
        Response::json(500, json!({})),
        Response::json(200, json!({"data": [{"id": "m", "context_length": 0}]})),
        Response::new(200, &[], "[".repeat(100_000)),
        Response::hang_up().left_open(),
    ] {
        let server = Server::telling(vec![("/v1/models", told)], [Response::says("ok")]).await;
        let (runtime, turn) = (BuiltIn::new(words), turn(&server.url()));
        for _ in 0..3 {
            assert_eq!(size(&runtime, &turn).await, None);
        }
        assert_eq!(server.lookups().len(), 2);
    }
}

#[tokio::test]
async fn testing_a_provider_has_it_asked_anew() {
    let told = vec![listing(json!({"id": "m", "context_length": 8000}))];
    let server = Server::telling(told, [Response::says("ok")]).await;
    let (runtime, turn) = (BuiltIn::new(words), turn(&server.url()));
    size(&runtime, &turn).await;
    let provider = &turn.models[0].provider;
    runtime.test(provider, None, None).await.unwrap();
    let asked = server.lookups().len();
    size(&runtime, &turn).await;
    assert_eq!(server.lookups().len(), asked + 1);
}

#[tokio::test]
async fn ollama_is_given_the_same_size_at_every_call() {
    let kind = ProviderKind::Ollama;
    for (told, chosen, expected) in [
        (vec![], None, 32_768),
        (vec![shown("", 262_144)], None, 32_768),
        (vec![shown("", 8192)], None, 8192),
        (
            vec![shown("stop  \"x\"\nnum_ctx    65536", 262_144)],
            None,
            65_536,
        ),
        (vec![shown("num_ctx 65536", 262_144)], Some(12_000), 12_000),
    ] {
        let server = Server::telling(told, [says_ok(kind)]).await;
        let (runtime, turn) = (BuiltIn::new(words), turn_on(kind, &server));
        let mut turn = with_facts(turn, chosen, None);
        assert_eq!(size(&runtime, &turn).await, Some(expected));
        turn.brief += &"word ".repeat(1000);
        size(&runtime, &turn).await;
        for request in server.requests() {
            assert_eq!(request.body["options"]["num_ctx"], expected);
        }
    }
}

#[tokio::test]
async fn an_overflow_error_teaches_the_size() {
    let said = |message| json!({"message": message});
    for error in [
        json!({"type": "exceed_context_size_error", "n_prompt_tokens": 9000, "n_ctx": 8000}),
        said("This model's maximum context length is 8,000 tokens. You requested 9000."),
        said("prompt is too long: 9000 tokens > 8000 maximum"),
        said("The input token count (9000) exceeds the maximum number of tokens allowed (8000)."),
        said("The model is loaded with context length of only 8000 tokens"),
        said("This model's maximum prompt length is 8000 but the request contains 9000 tokens."),
        said("Range of input length should be [1, 8000]"),
        said("Input length 9000 exceeds the maximum allowed input length of 8000 tokens."),
    ] {
        let told = vec![listing(json!({"id": "m", "context_length": 99_000}))];
        let full = Response::json(400, json!({"error": error}));
        let server = Server::telling(told, [full, Response::says("ok")]).await;
        let (runtime, turn) = (BuiltIn::new(words).with_timing(QUICK), turn(&server.url()));
        runtime
            .take_turn(&turn, &TestHost::default())
            .await
            .unwrap_err();
        assert_eq!(size(&runtime, &turn).await, Some(8000), "{error}");
    }
}

#[tokio::test]
async fn the_catalogue_comes_under_the_provider_and_the_user() {
    let told = || vec![listing(json!({"id": "gpt-4o", "context_length": 8000}))];
    for (told, user, expected) in [
        (vec![], None, 128_000),
        (told(), None, 8000),
        (told(), Some(9000), 9000),
    ] {
        let server = Server::telling(told, [Response::says("ok")]).await;
        let turn = with_facts(server.turn(ProviderKind::Openai, "gpt-4o"), user, None);
        assert_eq!(size(&BuiltIn::new(words), &turn).await, Some(expected));
    }
}

#[tokio::test]
async fn claude_may_write_as_much_as_its_provider_or_the_catalogue_says() {
    let kind = ProviderKind::Anthropic;
    let told = |path| vec![ok(path, json!({"max_tokens": 96_000}))];
    for (model, told, expected) in [
        ("claude-opus-9", told("/v1/models/claude-opus-9"), 96_000),
        (
            "claude-haiku-5-5",
            told("/v1/models/claude-haiku-5-5"),
            96_000,
        ),
        ("claude-haiku-5-5", vec![], 128_000),
    ] {
        let server = Server::telling(told, [says_ok(kind)]).await;
        // The user's size does not keep the provider from being asked.
        let turn = with_facts(server.turn(kind, model), Some(500_000), None);
        TestHost::default().text(&turn).await;
        assert_eq!(server.requests()[0].body["max_tokens"], expected, "{model}");
    }
}

#[tokio::test]
async fn whether_a_model_sees_images_comes_from_its_provider_or_the_catalogue() {
    use ProviderKind::{Ollama, Openai};
    let inputs =
        |id, inputs| listing(json!({"id": id, "architecture": {"input_modalities": inputs}}));
    let able = |list| ok("/api/show", json!({ "capabilities": list }));
    for (kind, model, told, expected) in [
        (Openai, "m", vec![], None),
        (Openai, "gpt-4o", vec![], Some(true)),
        (
            Openai,
            "gpt-4o",
            vec![inputs("gpt-4o", json!(["text"]))],
            Some(false),
        ),
        (
            Openai,
            "m",
            vec![inputs("m", json!(["text", "image"]))],
            Some(true),
        ),
        (
            Ollama,
            "m",
            vec![able(json!(["tools", "vision"]))],
            Some(true),
        ),
        (Ollama, "m", vec![able(json!(["tools"]))], Some(false)),
    ] {
        let server = Server::telling(told, [says_ok(kind)]).await;
        let (runtime, endpoint) = (
            BuiltIn::new(words),
            server.turn(kind, model).models.remove(0),
        );
        runtime.learn_about(&endpoint).await.unwrap();
        assert_eq!(runtime.sees_images(&endpoint.provider, model), expected);
    }
}
