//! The real services: their paths, their keys, and the requests that they refuse.

mod anthropic;
mod azure;
mod binding;
mod gemini;
mod ollama;
mod openai;
mod responses;
mod schema;

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use axum::{
    Json, Router,
    extract::{Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use serde_json::Value;

use super::{Call, Format, Model, Refusal, Shared};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    OpenAi,
    /// It has a deployment named after each of OpenAI's models, and [`Self::DEPLOYMENT`].
    Azure,
    Anthropic,
    Gemini,
    /// A local one, which takes no key.
    Ollama,
}

/// A request passes with the signature for its reply's reasoning, if the model is to reason.
type Checked = Result<Option<String>, Refusal>;

impl Service {
    /// A deployment at Azure whose name does not tell that its model is OpenAI's newest.
    pub const DEPLOYMENT: &str = "team-model";

    pub(super) fn routes(self, key: &str) -> Router<Arc<Shared>> {
        let routes = match self {
            Self::OpenAi => openai::routes(),
            Self::Azure => azure::routes(),
            Self::Anthropic => anthropic::routes(),
            Self::Gemini => gemini::routes(),
            Self::Ollama => ollama::routes(),
        };
        let state = (self, key.to_owned());
        routes.layer(middleware::from_fn_with_state(state, admit))
    }

    pub(super) fn check(self, call: &Call) -> Checked {
        match self {
            Self::OpenAi => openai::check(call, &openai::model(&call.model)?),
            Self::Azure => openai::check(call, &azure::model(call)?),
            Self::Anthropic => anthropic::check(call),
            Self::Gemini => gemini::check(call),
            Self::Ollama => ollama::check(call),
        }
    }
}

/// Checks the address and the headers, whatever is asked for.
async fn admit(
    State((service, key)): State<(Service, String)>,
    request: Request,
    next: Next,
) -> Response {
    let send = |format| move |refusal: Refusal| refusal.send(format);
    let refusal = match service {
        Service::OpenAi => openai::admit(&request, &key).err().map(send(Format::Chat)),
        Service::Azure => azure::admit(&request, &key).err().map(azure::send),
        Service::Anthropic => (anthropic::admit(&request, &key).err()).map(send(Format::Anthropic)),
        Service::Gemini => (gemini::admit(&request, &key).err()).map(send(Format::Gemini)),
        Service::Ollama => None,
    };
    match refusal {
        Some(refusal) => refusal,
        None => next.run(request).await,
    }
}

fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers().get(name)?.to_str().ok()
}

fn bearer(request: &Request) -> Option<&str> {
    header(request, "authorization")?.strip_prefix("Bearer ")
}

fn parameter<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    let mut pairs = request.uri().query()?.split('&');
    pairs.find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

fn find(models: &[Model<'static>], name: &str) -> Option<Model<'static>> {
    models.iter().find(|model| model.name == name).copied()
}

fn respond(result: Result<Value, Refusal>, format: Format) -> Response {
    result.map_or_else(|it| it.send(format), |it| Json(it).into_response())
}

fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// The first field whose name is not among `known`, which has spaces between them.
fn unknown_field<'a>(object: &'a Value, known: &str) -> Option<&'a str> {
    let mut names = fields(object).map(|(name, _)| name.as_str());
    names.find(|name| !known.split_whitespace().any(|it| it == *name))
}

/// Sixteen hexadecimal digits, which are also valid base64.
fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Adds a check sum, by which a server knows its own signatures without keeping them.
fn seal(content: &str) -> String {
    format!("{content}{}", digest(content))
}

fn unseal(signature: &str) -> Option<&str> {
    let (content, sum) = signature.split_at_checked(signature.len().checked_sub(16)?)?;
    (digest(content) == sum).then_some(content)
}
