//! Azure's addresses and keys for OpenAI's models.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::get,
};
use serde_json::json;

use super::{Service, bearer, find, header, parameter};
use crate::model::{
    Call, Format, Model, Refusal, Shared, catalog::OPENAI, format::chat, routes::calls,
};

const FIRST_VERSION_WITH_RESPONSES: &str = "2025-03-01-preview";

pub fn routes() -> Router<Arc<Shared>> {
    // It lists the models that can be deployed, and not the deployments.
    let list = get(Json(chat::model_list(OPENAI)));
    let deployed = "/openai/deployments/{name}/chat/completions";
    Router::new()
        .route("/openai/v1/models", list.clone())
        .route("/openai/v1/chat/completions", calls(Format::Chat))
        .route("/openai/v1/responses", calls(Format::Responses))
        .route("/openai/models", list)
        .route(deployed, calls(Format::Chat))
        .route("/openai/responses", calls(Format::Responses))
        .fallback(async || send(not_found()))
}

/// Only `/openai/v1` does without a version, and takes a key as a bearer token.
pub fn admit(request: &Request, key: &str) -> Result<(), Refusal> {
    let path = request.uri().path();
    let is_v1 = path.starts_with("/openai/v1/");
    let version = parameter(request, "api-version");
    if !is_v1 && version.is_none() {
        return Err(not_found());
    }
    if header(request, "api-key").or(bearer(request).filter(|_| is_v1)) != Some(key) {
        let message = "Access denied due to invalid subscription key or wrong API endpoint. Make sure to provide a valid key for an active subscription and use a correct regional API endpoint for your resource.";
        return Err(Refusal::new(StatusCode::UNAUTHORIZED, message).code("401"));
    }
    if path == "/openai/responses" && version < Some(FIRST_VERSION_WITH_RESPONSES) {
        let message = format!(
            "Azure OpenAI Responses API is enabled only for api-version {FIRST_VERSION_WITH_RESPONSES} and later"
        );
        return Err(Refusal::invalid(message).code("BadRequest"));
    }
    Ok(())
}

/// The errors of Azure's own gateway have a shorter shape than OpenAI's.
pub fn send(refusal: Refusal) -> Response {
    let error = json!({"error": {"code": refusal.code, "message": refusal.message}});
    (refusal.status, Json(error)).into_response()
}

fn not_found() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "Resource not found").code("404")
}

/// The one behind the deployment that the path names, or else the body.
pub fn model(call: &Call) -> Result<Model<'static>, Refusal> {
    let in_path = call.path.strip_prefix("/openai/deployments/");
    let deployment = in_path.and_then(|rest| rest.split('/').next());
    let model = match deployment.unwrap_or(&call.model) {
        Service::DEPLOYMENT => OPENAI.last().copied(),
        name => find(OPENAI, name),
    };
    model.ok_or_else(|| {
        let message = "The API deployment for this resource does not exist. If you created the deployment within the last 5 minutes, please wait a moment and try again.";
        Refusal::new(StatusCode::NOT_FOUND, message).code("DeploymentNotFound")
    })
}
