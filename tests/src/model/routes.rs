//! The paths of a lenient server, and the handler of calls that all servers share.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, State},
    http::{HeaderMap, Uri},
    routing::{MethodRouter, get, post},
};
use serde_json::Value;

use super::{
    Call, Format, Model, Shared,
    format::{anthropic, chat, gemini, ollama, text},
};

/// Every format at one address, under any key and for any model.
pub(super) fn lenient() -> Router<Arc<Shared>> {
    const LISTED: [Model; 1] = [Model::SCRIPTED];
    let list = async |headers: HeaderMap| match headers.contains_key("anthropic-version") {
        true => Json(anthropic::model_list(&LISTED)),
        false => Json(chat::model_list(&LISTED)),
    };
    let claude = async |Path(name): Path<String>| Json(anthropic::description(&Model::any(&name)));
    let gemini = async |Path(name): Path<String>| Json(gemini::description(&Model::any(&name)));
    let show = async |Json(body): Json<Value>| {
        Json(ollama::description(&Model::any(text(&body["model"]))))
    };
    Router::new()
        .route("/v1/models", get(list))
        .route("/v1/chat/completions", calls(Format::Chat))
        .route("/v1/responses", calls(Format::Responses))
        .route("/v1/models/{name}", get(claude))
        .route("/v1/messages", calls(Format::Anthropic))
        .route("/v1beta/models", get(Json(gemini::model_list(&LISTED))))
        .route("/v1beta/models/{name}", calls(Format::Gemini).get(gemini))
        .route("/api/tags", get(Json(ollama::model_list(&LISTED))))
        .route("/api/show", post(show))
        .route("/api/chat", calls(Format::Ollama))
}

pub(super) fn calls(format: Format) -> MethodRouter<Arc<Shared>> {
    post(
        async move |State(shared): State<Arc<Shared>>,
                    uri: Uri,
                    headers: HeaderMap,
                    Json(body): Json<Value>| {
            shared.answer(Call::read(format, &uri, headers, body)).await
        },
    )
}
