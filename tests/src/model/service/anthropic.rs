//! What Anthropic refuses.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, Request},
    http::StatusCode,
    routing::get,
};
use serde_json::Value;

use super::{Checked, binding, find, header, respond, unknown_field};
use crate::model::{
    Call, Format, Model, Refusal, Shared,
    catalog::ANTHROPIC,
    format::{
        anthropic::{blocks, description, model_list},
        items, text,
    },
    routes::calls,
};

/// With `temperature`, `top_k` and `top_p`, which the SDK has dropped and older models still take.
const FIELDS: &str =
    "cache_control container diagnostics inference_geo max_tokens messages metadata
    model output_config service_tier speed stop_sequences stream system temperature thinking
    tool_choice tools top_k top_p";
const TOOL_FIELDS: &str = "allowed_callers cache_control defer_loading description
    eager_input_streaming input_examples input_schema name strict type";
const MAX_CACHE_MARKS: usize = 4;

pub fn routes() -> Router<Arc<Shared>> {
    let describe = async |Path(name): Path<String>| {
        respond(model(&name).map(|it| description(&it)), Format::Anthropic)
    };
    Router::new()
        .route("/v1/models", get(Json(model_list(ANTHROPIC))))
        .route("/v1/models/{name}", get(describe))
        .route("/v1/messages", calls(Format::Anthropic))
}

pub fn admit(request: &Request, key: &str) -> Result<(), Refusal> {
    let refuse = |message| Err(Refusal::new(StatusCode::UNAUTHORIZED, message));
    match header(request, "x-api-key") {
        None => refuse("x-api-key header is required"),
        Some(given) if given != key => refuse("invalid x-api-key"),
        _ if header(request, "anthropic-version").is_none() => {
            Err(Refusal::invalid("anthropic-version: header is required"))
        }
        _ => Ok(()),
    }
}

fn model(name: &str) -> Result<Model<'static>, Refusal> {
    let missing = || Refusal::new(StatusCode::NOT_FOUND, format!("model: {name}"));
    find(ANTHROPIC, name).ok_or_else(missing)
}

pub fn check(call: &Call) -> Checked {
    let (body, model) = (&call.body, model(&call.model)?);
    let checked = || {
        check_fields(body, "", FIELDS)?;
        check_limits(body, &model)?;
        check_content(body)?;
        let thinks = check_thinking(call, &model)?;
        binding::check(call, &model)?;
        Ok(thinks.then(|| binding::sign(body)))
    };
    checked().map_err(|message: String| Refusal::invalid(message))
}

/// `place` is the object's own, with a dot after it.
fn check_fields(object: &Value, place: &str, known: &str) -> Result<(), String> {
    match unknown_field(object, known) {
        Some(name) => Err(format!("{place}{name}: Extra inputs are not permitted")),
        None => Ok(()),
    }
}

fn check_limits(body: &Value, model: &Model) -> Result<(), String> {
    let Model { name, output, .. } = *model;
    match body["max_tokens"].as_u64() {
        None => Err("max_tokens: Field required".into()),
        Some(asked) if asked > output => Err(format!(
            "max_tokens: {asked} > {output}, which is the maximum allowed number of output tokens for {name}"
        )),
        _ if model.version >= (4, 7) && sets_temperature(body) => {
            Err("`temperature` is deprecated for this model.".into())
        }
        _ => Ok(()),
    }
}

fn sets_temperature(body: &Value) -> bool {
    body["temperature"].as_f64().is_some_and(|it| it != 1.0)
}

/// Tells whether the model thinks.
fn check_thinking(call: &Call, model: &Model) -> Result<bool, String> {
    let (thinking, output) = (&call.body["thinking"], &call.body["output_config"]);
    let kind = text(&thinking["type"]);
    let mut known = match kind {
        "adaptive" => "type display",
        "enabled" => "type display budget_tokens",
        _ => "type",
    }
    .to_owned();
    let is_asked = matches!(kind, "adaptive" | "enabled");
    if is_asked && binding::has_beta(call) {
        known += " block_binding";
    }
    check_fields(thinking, &format!("thinking.{kind}."), &known)?;
    check_fields(output, "output_config.", "effort format")?;
    let fault = if kind == "adaptive" && model.version < (4, 6) {
        "adaptive thinking is not supported on this model"
    } else if kind == "enabled" && model.version >= (4, 7) {
        r#""thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior."#
    } else if output["effort"].as_str().is_some_and(|it| !model.takes(it)) {
        "This model does not support the effort parameter."
    } else if is_asked && sets_temperature(&call.body) {
        "`temperature` may only be set to 1 when thinking is enabled."
    } else {
        return Ok(is_asked || model.reasons && kind.is_empty());
    };
    Err(fault.into())
}

fn check_content(body: &Value) -> Result<(), String> {
    let mut marks = usize::from(body["cache_control"].is_object());
    for (at, tool) in items(&body["tools"]).iter().enumerate() {
        check_fields(tool, &format!("tools.{at}.custom."), TOOL_FIELDS)?;
        marks += usize::from(tool["cache_control"].is_object());
    }
    marks += check_blocks(items(&body["system"]), "system")?;
    let messages = items(&body["messages"]);
    for (at, message) in messages.iter().enumerate() {
        check_fields(message, &format!("messages.{at}."), "content role")?;
        let content = blocks(&message["content"]);
        if content.is_empty() && (at + 1 < messages.len() || message["role"] != "assistant") {
            return Err(format!(
                "messages.{at}: all messages must have non-empty content except for the optional final assistant message"
            ));
        }
        marks += check_blocks(&content, &format!("messages.{at}.content"))?;
    }
    if marks > MAX_CACHE_MARKS {
        return Err(format!(
            "A maximum of {MAX_CACHE_MARKS} blocks with cache_control may be provided. Found {marks}."
        ));
    }
    Ok(())
}

/// Counts their cache marks.
fn check_blocks(blocks: &[Value], place: &str) -> Result<usize, String> {
    let mut marks = 0;
    for (at, block) in blocks.iter().enumerate() {
        let kind = text(&block["type"]);
        let known = match kind {
            "text" => Some("type cache_control citations text"),
            "image" => Some("type cache_control source transformations"),
            "thinking" => Some("type signature thinking"),
            "tool_use" => Some("type cache_control caller id input name toolset_name"),
            "tool_result" => {
                Some("type cache_control content is_error status tool_use_id toolset_name")
            }
            _ => None,
        };
        let inside = format!("{place}.{at}.{kind}.");
        known.map_or(Ok(()), |known| check_fields(block, &inside, known))?;
        if kind == "text" && text(&block["text"]).trim().is_empty() {
            let part = place.split('.').next().unwrap_or_default();
            let rule = match text(&block["text"]) {
                "" => "be non-empty",
                _ => "contain non-whitespace text",
            };
            return Err(format!("{part}: text content blocks must {rule}"));
        }
        marks += usize::from(block["cache_control"].is_object());
        marks += check_blocks(items(&block["content"]), &(inside + "content"))?;
    }
    Ok(marks)
}
