//! What OpenAI refuses in both its formats, and in chat completions.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, Request},
    http::StatusCode,
    routing::get,
};
use serde_json::Value;

use super::{Checked, bearer, fields, find, respond, responses, schema, unknown_field};
use crate::model::{
    Call, Format, Model, Refusal, Shared,
    catalog::OPENAI,
    format::{chat, items, text},
    routes::calls,
};

const CHAT_FIELDS: &str = "audio frequency_penalty function_call functions logit_bias logprobs
    max_completion_tokens max_tokens messages metadata modalities model moderation n
    parallel_tool_calls prediction presence_penalty prompt_cache_key prompt_cache_options
    prompt_cache_retention reasoning_effort response_format safety_identifier seed service_tier stop
    store stream stream_options temperature tool_choice tools top_logprobs top_p user verbosity
    web_search_options";

pub fn routes() -> Router<Arc<Shared>> {
    let describe = async |Path(name): Path<String>| {
        respond(model(&name).map(|it| chat::description(&it)), Format::Chat)
    };
    Router::new()
        .route("/v1/models", get(Json(chat::model_list(OPENAI))))
        .route("/v1/models/{name}", get(describe))
        .route("/v1/chat/completions", calls(Format::Chat))
        .route("/v1/responses", calls(Format::Responses))
}

pub fn admit(request: &Request, key: &str) -> Result<(), Refusal> {
    let refuse = |message| Refusal::new(StatusCode::UNAUTHORIZED, message);
    match bearer(request) {
        Some(given) if given == key => Ok(()),
        Some(_) => Err(refuse(
            "Incorrect API key provided: sk-****. You can find your API key at https://platform.openai.com/account/api-keys.",
        )
        .code("invalid_api_key")),
        None => Err(refuse(
            "You didn't provide an API key. You need to provide your API key in an Authorization header using Bearer auth (i.e. Authorization: Bearer YOUR_KEY).",
        )),
    }
}

pub fn model(name: &str) -> Result<Model<'static>, Refusal> {
    find(OPENAI, name).ok_or_else(|| {
        let message = format!("The model `{name}` does not exist or you do not have access to it.");
        Refusal::new(StatusCode::NOT_FOUND, message).code("model_not_found")
    })
}

pub fn check(call: &Call, model: &Model) -> Checked {
    match call.format {
        Format::Responses => responses::check(&call.body, model),
        // Chat completions never show their reasoning.
        _ => check_chat(&call.body, model).map(|()| None),
    }
}

fn check_chat(body: &Value, model: &Model) -> Result<(), Refusal> {
    check_fields(body, "", CHAT_FIELDS)?;
    let effort = body["reasoning_effort"].as_str();
    let reasons = check_effort(model, effort, "reasoning_effort")?;
    let tools = items(&body["tools"]);
    let first_to_refuse = if effort.is_some() { (5, 4) } else { (5, 6) };
    if reasons && model.version >= first_to_refuse && !tools.is_empty() {
        let message = format!(
            "Function tools with reasoning_effort are not supported for {} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
            model.name
        );
        return Err(Refusal::invalid(message).param("reasoning_effort"));
    }
    if let Some(temperature) = set_temperature(body).filter(|_| reasons) {
        let message = format!(
            "Unsupported value: 'temperature' does not support {temperature} with this model. Only the default (1) value is supported."
        );
        let refusal = Refusal::invalid(message).param("temperature");
        return Err(refusal.code("unsupported_value"));
    }
    if model.version >= (5, 0) && !body["max_tokens"].is_null() {
        let mut refusal = unsupported("max_tokens");
        refusal.message += " Use 'max_completion_tokens' instead.";
        return Err(refusal);
    }
    for (at, tool) in tools.iter().enumerate() {
        check_function(&tool["function"], &format!("tools[{at}].function"))?;
    }
    check_answer_format(&body["response_format"]["json_schema"], "response_format")
}

/// `place` is the object's own, with a dot after it.
pub fn check_fields(object: &Value, place: &str, known: &str) -> Result<(), Refusal> {
    let Some(name) = unknown_field(object, known) else {
        return Ok(());
    };
    let refusal = Refusal::invalid(format!("Unknown parameter: '{place}{name}'."));
    let refusal = refusal.param(format!("{place}{name}"));
    Err(refusal.code("unknown_parameter"))
}

pub fn unsupported(param: &str) -> Refusal {
    let message = format!("Unsupported parameter: '{param}' is not supported with this model.");
    let refusal = Refusal::invalid(message).param(param);
    refusal.code("unsupported_parameter")
}

/// Tells whether the model reasons at this effort.
pub fn check_effort(model: &Model, effort: Option<&str>, param: &str) -> Result<bool, Refusal> {
    match effort {
        None => Ok(model.reasons),
        Some(effort) if model.takes(effort) => Ok(effort != "none"),
        Some(_) if model.efforts.is_empty() => Err(unsupported(param)),
        Some(effort) => {
            let message = format!(
                "Unsupported value: '{param}' does not support '{effort}' with this model. Supported values are: '{}'.",
                model.efforts.replace(' ', "', '")
            );
            let refusal = Refusal::invalid(message).param(param);
            Err(refusal.code("unsupported_value"))
        }
    }
}

/// Unless it is the default.
pub fn set_temperature(body: &Value) -> Option<f64> {
    body["temperature"].as_f64().filter(|it| *it != 1.0)
}

pub fn check_function(function: &Value, place: &str) -> Result<(), Refusal> {
    let name = text(&function["name"]);
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || "_-".contains(it);
    if name.is_empty() || !name.chars().all(is_allowed) {
        let message = format!(
            "Invalid '{place}.name': string does not match pattern. Expected a string that matches the pattern '^[a-zA-Z0-9_-]+$'."
        );
        let refusal = Refusal::invalid(message).param(format!("{place}.name"));
        return Err(refusal.code("invalid_value"));
    }
    check_schema(&function["parameters"], function["strict"] == true).map_err(|fault| {
        Refusal::invalid(format!("Invalid schema for function '{name}': {fault}"))
            .param(format!("{place}.parameters"))
            .code("invalid_function_parameters")
    })
}

pub fn check_answer_format(format: &Value, param: &str) -> Result<(), Refusal> {
    check_schema(&format["schema"], format["strict"] == true).map_err(|fault| {
        let name = text(&format["name"]);
        let message = format!("Invalid schema for response_format '{name}': {fault}");
        Refusal::invalid(message).param(param)
    })
}

fn check_schema(schema: &Value, strict: bool) -> Result<(), String> {
    for (way, node) in schema::nodes(schema) {
        let is_optional = |name: &&String| !items(&node["required"]).iter().any(|it| it == *name);
        let mut names = fields(&node["properties"]).map(|(name, _)| name);
        let fault = if schema::lacks_items(node) {
            "array schema missing items.".to_owned()
        } else if !strict || !schema::has_type(node, "object") {
            continue;
        } else if node["additionalProperties"] != false {
            "'additionalProperties' is required to be supplied and to be false.".to_owned()
        } else if let Some(name) = names.find(is_optional) {
            format!(
                "'required' is required to be supplied and to be an array including every key in properties. Missing '{name}'."
            )
        } else {
            continue;
        };
        let way = Vec::from_iter(way.iter().map(|name| format!("'{name}'")));
        return Err(format!("In context=({}), {fault}", way.join(", ")));
    }
    Ok(())
}
