//! What a call costs in money.

use convene_protocol::{Price, ProviderKind};
use convene_tests::{Answer, ModelServer};
use serde_json::json;

use crate::{
    formats::says_ok,
    host::{TestHost, turn, with_facts},
    server::{DONE, Response, Server, event, finish, text},
};

const PRICE: Price = Price {
    input: 3.0,
    cached: Some(0.5),
    output: 15.0,
};

#[tokio::test]
async fn the_providers_figure_comes_before_the_users_prices() {
    let answer = || Answer::text("ok").usage(1000, 10).cached(800);
    for (answer, price, cost) in [
        (answer(), None, None),
        (answer(), Some(PRICE), Some(600 + 400 + 150)),
        (answer().cost(0.012_345), Some(PRICE), Some(12_345)),
        (answer().cost(0.0), Some(PRICE), Some(0)),
        (answer().cost(-1.0), None, None),
    ] {
        let server = ModelServer::start(move |_| answer.clone()).await;
        let host = TestHost::default();
        host.text(&with_facts(turn(&server.url()), None, price))
            .await;
        let usage = host.usage();
        assert_eq!(
            (usage.cost, usage.cached, usage.unpriced),
            (cost, 800, false)
        );
    }
}

#[tokio::test]
async fn a_gateway_that_uses_the_users_own_key_costs_its_fee_and_the_call() {
    for (own_key, cost) in [(true, 1050), (false, 50)] {
        let usage = event(json!({"choices": [], "usage": {
            "prompt_tokens": 70, "completion_tokens": 5, "prompt_cache_hit_tokens": 64,
            "cost": 0.00005, "is_byok": own_key, "cost_details": {"upstream_inference_cost": 0.001},
        }}));
        let events = [text("ok"), finish("stop"), usage, DONE.into()];
        let (server, host) = (
            Server::start([Response::events(events)]).await,
            TestHost::default(),
        );
        host.text(&turn(&server.url())).await;
        assert_eq!((host.usage().cost, host.usage().cached), (Some(cost), 64));
    }
}

#[tokio::test]
async fn a_call_that_broke_off_is_priced_too() {
    let server = Server::start([Response::events([text("half")]), Response::says("ok")]).await;
    let host = TestHost::default();
    host.text(&with_facts(turn(&server.url()), None, Some(PRICE)))
        .await;
    let lost = host.state().entries[1].usage;
    assert!(lost.estimated && lost.input > 0 && lost.cost == Some(PRICE.of(lost)));
}

#[tokio::test]
async fn a_price_comes_from_the_user_or_the_provider_or_the_catalogue() {
    let pricing =
        json!({"prompt": "0.000004", "completion": "0.00002", "input_cache_read": "0.000001"});
    let list = json!({"data": [{"id": "gpt-4o", "pricing": pricing}]});
    let told = || vec![("/v1/models", Response::json(200, list.clone()))];
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 600}});
    let usage = event(json!({"choices": [], "usage": usage}));
    let answer = Response::events([text("ok"), finish("stop"), usage, DONE.into()]);
    let uncached = Price {
        cached: None,
        ..PRICE
    };
    for (model, told, user, cost, counted) in [
        (
            "gpt-4o",
            told(),
            Some(PRICE),
            Some(1200 + 300 + 150),
            400 + 100 + 10,
        ),
        ("gpt-4o", told(), Some(uncached), Some(3000 + 150), 1010),
        (
            "gpt-4o",
            told(),
            None,
            Some(1600 + 600 + 200),
            400 + 150 + 10,
        ),
        (
            "gpt-4o",
            vec![],
            None,
            Some(1000 + 750 + 100),
            400 + 300 + 10,
        ),
        ("deepseek-v4-pro", vec![], None, None, 400 + 60 + 10),
    ] {
        let (server, host) = (
            Server::telling(told, [answer.clone()]).await,
            TestHost::default(),
        );
        host.text(&with_facts(
            server.turn(ProviderKind::Openai, model),
            None,
            user,
        ))
        .await;
        let usage = host.usage();
        assert_eq!(
            (usage.cost, usage.counted(), usage.total()),
            (cost, counted, 1010)
        );
    }
}

#[tokio::test]
async fn the_catalogue_prices_writes_to_the_cache_and_long_requests() {
    let kind = ProviderKind::Anthropic;
    let (server, host) = (Server::start([says_ok(kind)]).await, TestHost::default());
    host.text(&server.turn(kind, "claude-opus-5-5")).await;
    // Fresh input, input that is read from the cache and written to it, and output.
    assert_eq!(host.usage().cost, Some(10 * 4 + 4 + 5 * 5 + 7 * 20));

    for (input, rate) in [(272_000, 2), (272_001, 4)] {
        let server = ModelServer::start(move |_| Answer::text("ok").usage(input, 0)).await;
        let (mut turn, host) = (turn(&server.url()), TestHost::default());
        turn.models[0].model = "openai/gpt-6-sol".into();
        host.text(&turn).await;
        assert_eq!(host.usage().cost, Some(input * rate));
    }
}

#[tokio::test]
async fn kimis_count_of_cached_input_is_read() {
    let usage = json!({"prompt_tokens": 70, "completion_tokens": 5, "cached_tokens": 64});
    let events = [
        text("ok"),
        finish("stop"),
        event(json!({"choices": [], "usage": usage})),
        DONE.into(),
    ];
    let (server, host) = (
        Server::start([Response::events(events)]).await,
        TestHost::default(),
    );
    host.text(&turn(&server.url())).await;
    assert_eq!(host.usage().cached, 64);
}
