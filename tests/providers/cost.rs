//! What a call costs in money.

use convene_protocol::{Price, ProviderKind};
use convene_tests::{Answer, ModelServer};
use serde_json::json;

use crate::{
    formats::says_ok,
    host::{TestHost, endpoint, turn, with_facts},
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
async fn no_price_is_assumed_for_a_well_known_model() {
    for (kind, model) in [
        (ProviderKind::Anthropic, "claude-sonnet-4-5"),
        (ProviderKind::Gemini, "gemini-2.5-flash"),
    ] {
        let (server, host) = (Server::start([says_ok(kind)]).await, TestHost::default());
        let mut turn = turn("");
        turn.models = vec![endpoint(kind, &server.url())];
        turn.models[0].model = model.into();
        host.text(&turn).await;
        assert_eq!(host.usage().cost, None);
    }
}
