//! What the Gemini API refuses.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, Request},
    http::StatusCode,
    routing::get,
};
use serde_json::Value;

use super::{Checked, digest, fields, find, header, parameter, respond, schema, seal, unseal};
use crate::model::{
    Call, Format, Model, Refusal, Shared,
    catalog::GEMINI,
    format::{
        gemini::{description, is_models, model_list},
        items, text,
    },
    routes::calls,
};

const FIELDS: &str = "cacheControl cachedContent contents continuationToken generationConfig labels
    model safetySettings serviceTier store systemInstruction toolConfig tools";
const GENERATION_FIELDS: &str = "audioTranscriptionConfig candidateCount enableEnhancedCivicAnswers
    frequencyPenalty imageConfig logprobs maxOutputTokens mediaResolution presencePenalty
    responseJsonSchema responseLogprobs responseMimeType responseModalities responseSchema seed
    speechConfig stopSequences temperature thinkingConfig topK topP";
const THINKING_FIELDS: &str = "includeThoughts thinkingBudget thinkingLevel";
const PART_FIELDS: &str =
    "codeExecutionResult executableCode fileData functionCall functionResponse
    inlineData mediaResolution partMetadata text thought thoughtSignature toolCall toolResponse
    videoMetadata";
const FUNCTION_FIELDS: &str =
    "behavior description name parameters parametersJsonSchema response responseJsonSchema";
/// Of `parameters`. `parametersJsonSchema` takes any schema.
const SCHEMA_FIELDS: &str = "anyOf default description enum example format items maxItems maxLength
    maxProperties maximum minItems minLength minProperties minimum nullable pattern properties
    propertyOrdering required title type";
/// What stands for the signature of a call that another model made, as it is and in base64.
const NO_SIGNATURE: [&str; 2] = [
    "skip_thought_signature_validator",
    "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=",
];

pub fn routes() -> Router<Arc<Shared>> {
    let describe = async |Path(name): Path<String>| {
        respond(model(&name).map(|it| description(&it)), Format::Gemini)
    };
    Router::new()
        .route("/v1beta/models", get(Json(model_list(GEMINI))))
        .route("/v1beta/models/{name}", calls(Format::Gemini).get(describe))
}

pub fn admit(request: &Request, key: &str) -> Result<(), Refusal> {
    match header(request, "x-goog-api-key").or(parameter(request, "key")) {
        Some(given) if given == key => Ok(()),
        None | Some("") => Err(Refusal::new(
            StatusCode::FORBIDDEN,
            "Method doesn't allow unregistered callers (callers without established identity). Please use API Key or other form of API consumer identity to call this API.",
        )),
        Some(_) => {
            let refusal = Refusal::invalid("API key not valid. Please pass a valid API key.");
            Err(refusal.code("API_KEY_INVALID"))
        }
    }
}

fn model(name: &str) -> Result<Model<'static>, Refusal> {
    find(GEMINI, name).ok_or_else(|| {
        let message = format!(
            "models/{name} is not found for API version v1beta, or is not supported for generateContent. Call ListModels to see the list of available models and their supported methods."
        );
        Refusal::new(StatusCode::NOT_FOUND, message)
    })
}

pub fn check(call: &Call) -> Checked {
    let (body, model) = (&call.body, model(&call.model)?);
    let checked = || {
        check_fields(body, "", FIELDS)?;
        check_generation(body, &model)?;
        check_tools(items(&body["tools"]))?;
        check_contents(items(&body["contents"]))?;
        check_signatures(items(&body["contents"]), &model)?;
        Ok(Some(seal(&digest(body.to_string()))))
    };
    checked().map_err(|message: String| Refusal::invalid(message))
}

/// A name may be in snake case too.
fn check_fields(object: &Value, place: &str, known: &str) -> Result<(), String> {
    let is_known = |name: &str| {
        let name = name.replace('_', "");
        (known.split_whitespace()).any(|it| it.eq_ignore_ascii_case(&name))
    };
    let Some((name, _)) = fields(object).find(|(name, _)| !is_known(name)) else {
        return Ok(());
    };
    let place = match place {
        "" => String::new(),
        place => format!(" at '{place}'"),
    };
    Err(format!(
        r#"Invalid JSON payload received. Unknown name "{name}"{place}: Cannot find field."#
    ))
}

fn check_generation(body: &Value, model: &Model) -> Result<(), String> {
    let config = &body["generationConfig"];
    let thinking = &config["thinkingConfig"];
    check_fields(config, "generation_config", GENERATION_FIELDS)?;
    let place = "generation_config.thinking_config";
    check_fields(thinking, place, THINKING_FIELDS)?;
    let Some(level) = thinking["thinkingLevel"].as_str() else {
        return Ok(());
    };
    if !thinking["thinkingBudget"].is_null() {
        Err("You can only set only one of thinking budget and thinking level.".into())
    } else if model.efforts.is_empty() {
        Err("Thinking level is not supported for this model.".into())
    } else if !model.takes(&level.to_lowercase()) {
        Err(format!(
            "Thinking level {} is not supported for this model. Please retry with other thinking level.",
            level.to_uppercase()
        ))
    } else {
        Ok(())
    }
}

fn check_tools(tools: &[Value]) -> Result<(), String> {
    for (at, tool) in tools.iter().enumerate() {
        for (index, function) in items(&tool["functionDeclarations"]).iter().enumerate() {
            let place = format!("tools[{at}].function_declarations[{index}]");
            check_fields(function, &place, FUNCTION_FIELDS)?;
            for (way, node) in schema::nodes(&function["parameters"]) {
                let place = [vec![format!("{place}.parameters")], way]
                    .concat()
                    .join(".");
                check_fields(node, &place, SCHEMA_FIELDS)?;
                if schema::lacks_items(node) {
                    return Err(format!(
                        "* GenerateContentRequest.{place}.items: missing field.\n"
                    ));
                }
            }
        }
    }
    Ok(())
}

fn check_contents(contents: &[Value]) -> Result<(), String> {
    for (at, content) in contents.iter().enumerate() {
        check_fields(content, &format!("contents[{at}]"), "parts role")?;
        let parts = items(&content["parts"]);
        if parts.is_empty() {
            return Err(format!(
                "* GenerateContentRequest.contents[{at}].parts: contents.parts must not be empty.\n"
            ));
        }
        for (index, part) in parts.iter().enumerate() {
            check_fields(part, &format!("contents[{at}].parts[{index}]"), PART_FIELDS)?;
            let is_valid = |it| unseal(it).is_some() || NO_SIGNATURE.contains(&it);
            if !part["thoughtSignature"].as_str().is_none_or(is_valid) {
                return Err("Corrupted thought signature.".into());
            }
        }
    }
    Ok(())
}

/// From Gemini 3 on, each answer since the user last spoke needs the signature of its first call.
fn check_signatures(contents: &[Value], model: &Model) -> Result<(), String> {
    if model.version < (3, 0) {
        return Ok(());
    }
    for (at, content) in contents.iter().enumerate().rev() {
        let parts = items(&content["parts"]);
        if !is_models(content) && parts.iter().all(|it| it["functionResponse"].is_null()) {
            break;
        }
        let first = parts.iter().find(|it| it["functionCall"].is_object());
        if let Some(part) = first.filter(|it| it["thoughtSignature"].is_null()) {
            return Err(format!(
                "Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly, and missing thought_signature may lead to degraded model performance. Additional data, function call `default_api:{}` , position {}. Please refer to https://ai.google.dev/gemini-api/docs/thought-signatures for more details.",
                text(&part["functionCall"]["name"]),
                at + 1
            ));
        }
    }
    Ok(())
}
