//! What OpenAI refuses in the Responses API.

use axum::http::StatusCode;
use serde_json::Value;

use super::{
    Checked, digest,
    openai::{
        check_answer_format, check_effort, check_fields, check_function, set_temperature,
        unsupported,
    },
    seal, unseal,
};
use crate::model::{
    Model, Refusal, Reply,
    format::{items, responses::is_answer, text},
};

const FIELDS: &str = "access_programs background background_options context_management conversation
    image include input instructions max_output_tokens max_tool_calls metadata model moderation
    parallel_tool_calls previous_response_id prompt prompt_cache_key prompt_cache_options
    prompt_cache_retention reasoning safety_identifier service_tier storage_routing store stream
    stream_options temperature text tool_choice tools top_logprobs top_p truncation user";
const REASONING_FIELDS: &str = "context effort experimental generate_summary mode summary";
const FUNCTION_FIELDS: &str =
    "allowed_callers async defer_loading description name output_schema parameters strict type";

pub fn check(body: &Value, model: &Model) -> Checked {
    check_fields(body, "", FIELDS)?;
    check_fields(&body["reasoning"], "reasoning.", REASONING_FIELDS)?;
    check_fields(&body["text"], "text.", "format verbosity")?;
    let effort = body["reasoning"]["effort"].as_str();
    let reasons = check_effort(model, effort, "reasoning.effort")?;
    if reasons && set_temperature(body).is_some() {
        return Err(unsupported("temperature"));
    }
    for (at, tool) in items(&body["tools"]).iter().enumerate() {
        if tool["type"] == "function" {
            check_fields(tool, &format!("tools[{at}]."), FUNCTION_FIELDS)?;
            check_function(tool, &format!("tools[{at}]"))?;
        }
    }
    check_answer_format(&body["text"]["format"], "text.format.schema")?;
    let input = items(&body["input"]);
    for (at, item) in input.iter().enumerate() {
        check_item(item, at)?;
        match item["type"] == "reasoning" {
            true => check_reasoning(item, input.get(at + 1), body["store"] != false)?,
            false => check_has_its_reasoning(item, &input[..at])?,
        }
    }
    Ok(reasons.then(|| seal(&digest(body.to_string()))))
}

fn check_item(item: &Value, at: usize) -> Result<(), Refusal> {
    let known = match item["type"].as_str().unwrap_or("message") {
        "message" => "content id phase role status type",
        "reasoning" => "content encrypted_content id status summary type",
        "function_call" => "arguments async call_id caller id name namespace status type",
        "function_call_output" => "call_id caller id name namespace output status type",
        _ => return Ok(()),
    };
    check_fields(item, &format!("input[{at}]."), known)?;
    let supported = match text(&item["role"]) {
        "" => return Ok(()),
        "assistant" => &["output_text", "refusal"][..],
        _ => &["input_text", "input_image", "input_file"],
    };
    let mut kinds = items(&item["content"]).iter().map(|it| text(&it["type"]));
    let Some(kind) = kinds.find(|kind| !supported.contains(kind)) else {
        return Ok(());
    };
    let supported = supported.join("', '");
    let message = format!("Invalid value: '{kind}'. Supported values are: '{supported}'.");
    let refusal = Refusal::invalid(message).param(format!("input[{at}].content"));
    Err(refusal.code("invalid_value"))
}

fn check_reasoning(item: &Value, next: Option<&Value>, stored: bool) -> Result<(), Refusal> {
    let id = text(&item["id"]);
    match item["encrypted_content"].as_str() {
        None if !stored => {
            let message = format!(
                "Item with id '{id}' not found. Items are not persisted when `store` is set to false. Try again with `store` set to true, or remove this item from your input."
            );
            Err(Refusal::new(StatusCode::NOT_FOUND, message).param("input"))
        }
        Some(content) if unseal(content).is_none() => {
            let message = format!("The encrypted content for item {id} could not be verified.");
            Err(Refusal::invalid(message).code("invalid_encrypted_content"))
        }
        _ if !next.is_some_and(is_answer) => {
            let message = format!(
                "Item '{id}' of type 'reasoning' was provided without its required following item."
            );
            Err(Refusal::invalid(message).param("input"))
        }
        _ => Ok(()),
    }
}

fn check_has_its_reasoning(item: &Value, earlier: &[Value]) -> Result<(), Refusal> {
    let (id, kind) = (text(&item["id"]), text(&item["type"]));
    match Reply::reasoning_id_for(id) {
        Some(needed) if !earlier.iter().any(|it| it["id"] == needed) => {
            let message = format!(
                "Item '{id}' of type '{kind}' was provided without its required 'reasoning' item: '{needed}'."
            );
            Err(Refusal::invalid(message).param("input"))
        }
        _ => Ok(()),
    }
}
