//! The list of a provider's models, and the call that tests it.

use convene_builtin::BuiltIn;
use convene_protocol::{ProviderKind, ProviderTested, Result, TestCall};
use convene_translations::words;
use serde_json::json;

use crate::{
    formats::responses_output,
    host::endpoint,
    server::{Response, Server},
};

async fn listing(models: &[&str], answer: Response) -> Server {
    let data = Vec::from_iter(models.iter().map(|id| json!({ "id": id })));
    let list = Response::json(200, json!({ "data": data }));
    Server::telling(vec![("/v1/models", list)], [answer]).await
}

async fn test(url: &str, model: Option<&str>) -> Result<ProviderTested> {
    let provider = endpoint(ProviderKind::Openai, url).provider;
    BuiltIn::new(words).test(&provider, None, model).await
}

fn call(model: &str, called_tool: bool) -> Option<TestCall> {
    let model = model.to_owned();
    Some(TestCall { model, called_tool })
}

#[tokio::test]
async fn the_list_holds_chat_models_and_suggests_a_recent_one() {
    let others = [
        "text-embedding-3-large",
        "whisper-1",
        "gpt-image-2",
        "gpt-4o-mini-tts",
        "gpt-realtime",
        "omni-moderation-latest",
        "nomic-embed-text:latest",
        "gemini-omni-1.2-flash",
    ];
    for (chat, suggested) in [
        (
            &[
                "gpt-4o",
                "gpt-6-sol",
                "gpt-6.10-sol",
                "gpt-6.2-sol",
                "gpt-7-astra",
            ][..],
            "gpt-6.10-sol",
        ),
        (
            &[
                "claude-opus-5-6",
                "claude-sonnet-4-5-20250929",
                "claude-sonnet-5-6",
            ],
            "claude-sonnet-5-6",
        ),
        (
            &[
                "acme/first",
                "anthropic/claude-sonnet-5.5",
                "openai/gpt-6-sol",
            ],
            "anthropic/claude-sonnet-5.5",
        ),
        (&["big", "small"], "big"),
    ] {
        let server = listing(&[&others, chat].concat(), Response::hang_up()).await;
        let provider = endpoint(ProviderKind::Openai, &server.url()).provider;
        let list = BuiltIn::new(words)
            .list_models(&provider, None)
            .await
            .unwrap();
        assert_eq!(list.models, chat);
        assert_eq!(list.suggested.as_deref(), Some(suggested));
        assert!(server.requests().is_empty());
    }
}

#[tokio::test]
async fn it_calls_the_suggested_model_with_a_tool_as_a_turn_would() {
    let ping = json!({"type": "function_call", "call_id": "c", "name": "ping", "arguments": "{}"});
    let server = listing(&["gpt-4o", "gpt-6-sol"], responses_output(&[ping])).await;
    let tested = test(&server.url(), None).await.unwrap();
    assert_eq!(tested.call, call("gpt-6-sol", true));
    assert_eq!(server.paths(), ["/v1/responses"]);
    assert_eq!(server.requests()[0].body["tools"][0]["name"], "ping");
}

#[tokio::test]
async fn it_fails_where_a_turn_would_though_the_list_is_public() {
    for (status, code) in [
        (401, "unauthorized"),
        (402, "out_of_credit"),
        (429, "rate_limited"),
    ] {
        let server = listing(&["m"], Response::refusal(status, "No")).await;
        let error = test(&server.url(), None).await.unwrap_err();
        assert_eq!(json!(error)["error"]["code"], code);
        assert_eq!(server.requests().len(), 1);
    }
}

#[tokio::test]
async fn it_says_when_a_model_calls_no_tool_or_there_is_no_model() {
    for answer in [
        Response::says("ok"),
        Response::refusal(400, "m does not support tools"),
    ] {
        let server = listing(&["m"], answer).await;
        assert_eq!(
            test(&server.url(), None).await.unwrap().call,
            call("m", false)
        );
    }
    let server = listing(&[], Response::hang_up()).await;
    assert_eq!(test(&server.url(), None).await.unwrap().call, None);
}

#[tokio::test]
async fn a_server_with_no_list_is_tested_by_a_name_or_its_deployment() {
    let server = Server::start([Response::says("ok")]).await;
    let error = test(&server.url(), None).await.unwrap_err();
    assert_eq!(json!(error)["error"]["code"], "wrong_service");
    assert_eq!(
        test(&server.url(), Some("m")).await.unwrap().call,
        call("m", false)
    );

    let target = server.url() + "/openai/deployments/prod/chat/completions?api-version=2024-10-21";
    assert_eq!(test(&target, None).await.unwrap().list.models, ["prod"]);
    let request = server.requests().pop().unwrap();
    assert_eq!(
        (&*request.path, &request.body["model"]),
        ("/openai/v1/chat/completions", &json!("prod"))
    );
}
