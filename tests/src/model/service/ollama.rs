//! What Ollama refuses. It ignores fields that it does not know.

use std::sync::Arc;

use axum::{
    Json, Router,
    http::StatusCode,
    routing::{get, post},
};
use serde_json::Value;

use super::{Checked, find, respond};
use crate::model::{
    Call, Format, Model, Refusal, Shared,
    catalog::OLLAMA,
    format::{
        items,
        ollama::{description, model_list},
        text,
    },
    routes::calls,
};

pub fn routes() -> Router<Arc<Shared>> {
    let show = async |Json(body): Json<Value>| {
        let model = model(text(&body["model"]));
        respond(model.map(|it| description(&it)), Format::Ollama)
    };
    Router::new()
        .route("/api/tags", get(Json(model_list(OLLAMA))))
        .route("/api/show", post(show))
        .route("/api/chat", calls(Format::Ollama))
}

fn model(name: &str) -> Result<Model<'static>, Refusal> {
    let missing = || Refusal::new(StatusCode::NOT_FOUND, format!("model '{name}' not found"));
    find(OLLAMA, name).ok_or_else(missing)
}

pub fn check(call: &Call) -> Checked {
    for message in items(&call.body["messages"]) {
        check_message(message).map_err(Refusal::invalid)?;
    }
    let model = model(&call.model)?;
    let thinks = match &call.body["think"] {
        Value::Null => model.reasons,
        think => think != false,
    };
    if thinks && !model.reasons {
        let message = format!(r#""{}" does not support thinking"#, model.name);
        return Err(Refusal::invalid(message));
    }
    // Its thinking has no signature.
    Ok(thinks.then(String::new))
}

/// The two ways in which a message of chat completions does not fit.
fn check_message(message: &Value) -> Result<(), &'static str> {
    let mut calls = items(&message["tool_calls"]).iter();
    if message["content"].is_array() {
        Err(
            "json: cannot unmarshal array into Go struct field ChatRequest.messages.content of type string",
        )
    } else if calls.any(|call| call["function"]["arguments"].is_string()) {
        Err("Value looks like object, but can't find closing '}' symbol")
    } else {
        Ok(())
    }
}
