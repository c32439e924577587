//! Effort, temperature, options and images: how each kind is sent them, and what a refusal costs.

use std::sync::Arc;

use convene_agent::{Image, ImageStore, Progress, Turn};
use convene_protocol::{Attachment, Effort, ProviderKind, Result};
use serde_json::{Value, json};

use crate::{
    formats::{responses_ok, says_ok},
    host::{TestHost, endpoint, turn},
    server::{Response, Server},
};

const PIXELS: &str = "iVBORw0KGgoAAAAN";

struct OnePng;

impl ImageStore for OnePng {
    fn load(&self, _: &Attachment) -> Result<Image> {
        Ok(Image {
            media_type: "image/png",
            base64: PIXELS.repeat(10_000),
        })
    }

    fn save(&self, _: &str, _: &str) -> Result<Option<Attachment>> {
        Ok(None)
    }
}

fn tuned(kind: ProviderKind, server: &Server) -> Turn {
    let mut model = endpoint(kind, &server.url());
    model.tuning.temperature = Some(0.5);
    model.tuning.efforts = vec![Effort::Max, Effort::High];
    model.tuning.options.insert("seed".into(), 7.into());
    let image = Attachment {
        id: "abc".into(),
        name: "a.png".into(),
        image_type: Some("image/png".into()),
    };
    Turn {
        models: vec![model],
        images: vec![image],
        image_store: Some(Arc::new(OnePng)),
        ..turn("")
    }
}

fn warnings(host: &TestHost) -> usize {
    let is_warning = |it: &&Progress| matches!(it, Progress::Warning(_));
    host.state().progress.iter().filter(is_warning).count()
}

#[tokio::test]
async fn each_kind_gets_them_in_its_own_words() {
    use ProviderKind::*;
    let gemini = "/generationConfig/thinkingConfig/thinkingLevel";
    for (kind, effort, level, temperature, seed) in [
        (
            Openai,
            "/reasoning_effort",
            json!("xhigh"),
            "/temperature",
            "/seed",
        ),
        (
            Anthropic,
            "/output_config/effort",
            json!("max"),
            "/temperature",
            "/seed",
        ),
        (
            Gemini,
            gemini,
            json!("high"),
            "/generationConfig/temperature",
            "/seed",
        ),
        (
            Ollama,
            "/think",
            json!("high"),
            "/options/temperature",
            "/options/seed",
        ),
    ] {
        let (server, host) = (Server::start([says_ok(kind)]).await, TestHost::default());
        assert_eq!(host.text(&tuned(kind, &server)).await, "ok");
        let body = server.requests().remove(0).body;
        let sent = [effort, temperature, seed].map(|path| body.pointer(path).cloned());
        assert_eq!(sent, [level, json!(0.5), json!(7)].map(Some), "{kind:?}");
        assert!(body.to_string().contains(PIXELS), "{kind:?}");
        assert_eq!(warnings(&host), 0);
    }
}

#[tokio::test]
async fn an_image_stays_with_its_brief_by_reference() {
    let (server, host) = (
        Server::start([Response::says("ok")]).await,
        TestHost::default(),
    );
    let mut turn = tuned(ProviderKind::Openai, &server);
    host.text(&turn).await;
    assert!((1600..2600).contains(&host.usage().input));
    (turn.id, turn.images) = ("turn-2".into(), Vec::new());
    host.text(&turn).await;
    let body = server.requests().remove(1).body;
    let has_image = |message: &Value| message.to_string().contains(PIXELS);
    let shown = Vec::from_iter(body["messages"].as_array().unwrap().iter().map(has_image));
    assert_eq!(shown, [false, true, false, false]);
    assert!(!host.state().entries.iter().any(|it| has_image(&it.body)));
}

#[tokio::test]
async fn only_what_is_refused_is_given_up() {
    for (status, message, effort, temperature, image) in [
        (
            400,
            "Unsupported value: 'temperature'",
            "xhigh",
            false,
            true,
        ),
        (
            400,
            "Unsupported value: 'reasoning_effort'",
            "high",
            true,
            true,
        ),
        (500, "image input is not supported", "xhigh", true, false),
        (
            404,
            "No endpoints found that support image input",
            "xhigh",
            true,
            false,
        ),
        (422, "Extra inputs are not permitted", "high", true, true),
    ] {
        let server =
            Server::start([Response::refusal(status, message), Response::says("ok")]).await;
        let host = TestHost::default();
        assert_eq!(host.text(&tuned(ProviderKind::Openai, &server)).await, "ok");
        let body = server.requests().remove(1).body;
        assert_eq!(body["reasoning_effort"], effort, "{message}");
        assert_eq!(body["temperature"].is_number(), temperature, "{message}");
        assert_eq!(body.to_string().contains(PIXELS), image, "{message}");
        assert_eq!(warnings(&host), 1, "{message}");
    }
}

#[tokio::test]
async fn a_refusal_of_something_else_ends_with_no_warning() {
    let (server, host) = (
        Server::start([Response::refusal(400, "No.")]).await,
        TestHost::default(),
    );
    host.error(&tuned(ProviderKind::Openai, &server)).await;
    assert_eq!((server.requests().len(), warnings(&host)), (5, 0));
}

#[tokio::test]
async fn gemini_2_gets_a_budget_in_place_of_a_level() {
    let server = Server::start([says_ok(ProviderKind::Gemini)]).await;
    let mut turn = tuned(ProviderKind::Gemini, &server);
    turn.models[0].model = "gemini-2.5-flash".into();
    TestHost::default().text(&turn).await;
    let config = &server.requests()[0].body["generationConfig"]["thinkingConfig"];
    assert_eq!(*config, json!({"thinkingBudget": 24_576}));
}

#[tokio::test]
async fn the_responses_api_gets_them_and_options_that_were_written_for_chat() {
    for (model, effort) in [("gpt-6.3-astra", "max"), ("gpt-5.4", "xhigh")] {
        let (server, host) = (Server::start([responses_ok()]).await, TestHost::default());
        let mut turn = tuned(ProviderKind::Openai, &server);
        turn.models[0].model = model.into();
        let options = &mut turn.models[0].tuning.options;
        options.insert("max_completion_tokens".into(), 900.into());
        let format = json!({"type": "json_schema", "json_schema": {"name": "a"}});
        options.insert("response_format".into(), format);
        options.insert("verbosity".into(), "low".into());
        assert_eq!(host.text(&turn).await, "ok");
        let body = server.requests().remove(0).body;
        assert_eq!(body["reasoning"], json!({ "effort": effort }));
        assert_eq!(body["input"][1]["content"][0]["type"], "input_image");
        assert_eq!(body["max_output_tokens"], 900);
        assert_eq!(
            body["text"],
            json!({"verbosity": "low", "format": {"type": "json_schema", "name": "a"}})
        );
        for absent in [
            "seed",
            "verbosity",
            "max_completion_tokens",
            "reasoning_effort",
        ] {
            assert_eq!(body.get(absent), None, "{absent}");
        }
    }
}

#[tokio::test]
async fn an_option_of_null_leaves_its_field_out() {
    let server = Server::start([Response::says("ok")]).await;
    let mut turn = turn(&server.url());
    let options = &mut turn.models[0].tuning.options;
    options.insert("stream_options".into(), Value::Null);
    TestHost::default().text(&turn).await;
    assert_eq!(server.requests()[0].body.get("stream_options"), None);
}
