//! A model behind one of the four provider APIs.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use convene_protocol::{ModelError, Provider, ProviderKind, Secret};
use futures::StreamExt;
use rig_core::{
    DynModel,
    completion::{CompletionRequest, CompletionResponse, ToolDefinition},
    message::{ToolChoice, ToolName},
    operation::Completion,
    providers::{
        anthropic::{Anthropic, wire::AnthropicConfig},
        gemini::{Gemini, GeminiConfig},
        ollama::{Ollama, OllamaConfig},
        openai::{
            OpenAI, OpenAIConfig,
            wire::{Auth, Dialect, Quirks},
        },
    },
    schemars::Schema,
    streaming::{Item, StreamEvent},
};
use serde_json::json;
use tokio::sync::Notify;
use tracing::{Dispatch, instrument::WithSubscriber};

use super::{
    Failure, Listener, Model, Piece, Request, Tokens, address,
    context::{Lookup, OLLAMA_CONTEXT},
    convert,
    failure::Subject,
    sent::Sent,
    transport::Transport,
    tuning,
};
use crate::{
    Definition,
    keys::Keys,
    net::{self, Clients},
    step::Answer,
};

/// Anthropic needs an output limit. This one is for models whose own is not known.
const ANTHROPIC_OUTPUT: u64 = 16_384;
const LISTING_TIME: Duration = Duration::from_secs(20);
/// A call waits for this, and can do without it.
const LOOKUP_TIME: Duration = Duration::from_secs(3);
/// Of text, reasoning and tool arguments together: about a million tokens.
const MAX_ANSWER_BYTES: usize = 4 << 20;
const MAX_CALLS: usize = 200;

pub struct Remote {
    api: Api,
    subject: Subject,
    lookup: Lookup,
    heard: Arc<Notify>,
    sent: Sent,
}

enum Api {
    Openai(Box<OpenAI>),
    Anthropic(Anthropic),
    Gemini(Gemini),
    Ollama(Ollama),
}

impl Remote {
    pub fn new(
        clients: &Clients,
        provider: &Provider,
        key: Option<&Secret>,
        model: &str,
        silence: Duration,
    ) -> Result<Self, ModelError> {
        let settings = &provider.settings;
        let provider = settings.name.clone();
        let Some(url) = address::base_url(settings.kind, &settings.base_url) else {
            return Err(ModelError::BadAddress { provider });
        };
        let key = key.map_or("", Secret::expose);
        if !key.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return Err(ModelError::BadKey { provider });
        }
        let address = address::shown(&url);
        let client = clients.to(&url).map_err(|error| ModelError::Unreachable {
            provider: provider.clone(),
            address: address.clone(),
            cause: net::root_cause(&error),
        })?;
        let (heard, sent) = (Arc::new(Notify::new()), Sent::default());
        let local = net::is_loopback(&url);
        let http = Transport::new(client.clone(), silence, local, heard.clone(), sent.clone());
        let base = url.as_str().trim_end_matches('/');
        let api = match settings.kind {
            ProviderKind::Anthropic => {
                Api::Anthropic(AnthropicConfig::new(key).with_base_url(base).connect(http))
            }
            ProviderKind::Gemini => {
                let config = GeminiConfig::new("").with_base_url(base);
                Api::Gemini(config.connect(http.with_google_key(key)))
            }
            ProviderKind::Ollama => {
                let config = OllamaConfig::new().with_base_url(base).with_api_key(key);
                Api::Ollama(config.connect(http))
            }
            ProviderKind::Openai | ProviderKind::Sample => {
                let config = OpenAIConfig::with_key(&compatible(), key).with_base_url(base);
                Api::Openai(Box::new(config.connect(http)))
            }
        };
        let subject = Subject {
            provider,
            address,
            model: model.trim().to_owned(),
            key: Secret::new(key),
            other_keys: Keys::default(),
        };
        let lookup = Lookup {
            client,
            kind: settings.kind,
            base: base.to_owned(),
            key: Secret::new(key),
        };
        Ok(Self {
            api,
            subject,
            lookup,
            heard,
            sent,
        })
    }

    pub fn blanking(mut self, keys: Keys) -> Self {
        self.subject.other_keys = keys;
        self
    }

    pub async fn list_models(&self) -> Result<Vec<String>, ModelError> {
        let listing = async {
            match &self.api {
                Api::Openai(api) => api.list_models().await,
                Api::Anthropic(api) => api.list_models().await,
                Api::Gemini(api) => api.list_models().await,
                Api::Ollama(api) => api.list_models().await,
            }
        };
        match tokio::time::timeout(LISTING_TIME, unlogged(listing)).await {
            Ok(Ok(list)) => Ok(list.data.into_iter().map(|model| model.id).collect()),
            Ok(Err(error)) => Err(self.subject.explain(&error, false).error),
            Err(_) => Err(self.subject.silent(LISTING_TIME)),
        }
    }

    fn prepare(&self, request: &Request) -> (DynModel<Completion>, CompletionRequest) {
        let new_from = match self.api {
            Api::Openai(_) => self.sent.expect(request),
            _ => None,
        };
        let wire = CompletionRequest::from(convert::messages(request, new_from.unwrap_or(0)));
        let (wire, tools) = match new_from {
            None => (wire.preamble(request.system), request.tools.len()),
            // With no tool at all, calls would be encoded as text.
            Some(_) => (wire, 1),
        };
        let mut wire = wire
            .temperature(request.temperature)
            .tools(request.tools.iter().take(tools).map(definition).collect())
            .output_schema(
                request
                    .schema
                    .and_then(|it| Schema::try_from(it.clone()).ok()),
            )
            .accept_unknown_finish_reasons(matches!(self.api, Api::Openai(_)));
        if !request.may_call_tools && !wire.tools.is_empty() {
            match self.api {
                // It has no way to declare tools and forbid them.
                Api::Ollama(_) => wire.tools.clear(),
                _ => wire.tool_choice = Some(ToolChoice::None),
            }
        }
        let name = self.subject.model.as_str();
        let effort = request
            .effort
            .map(|it| tuning::effort(self.lookup.kind, it));
        let mut fields = effort.unwrap_or(json!({}));
        let model = match &self.api {
            Api::Openai(api) => api.chat(name).erase(),
            Api::Anthropic(api) => {
                let mut model = api.completion(name);
                model.wire.prompt_caching = true;
                let limit = &mut model.wire.default_max_tokens;
                limit.get_or_insert(ANTHROPIC_OUTPUT);
                model.erase()
            }
            Api::Gemini(api) => api.completion(name.trim_start_matches("models/")).erase(),
            Api::Ollama(api) => {
                // Left to itself, it drops what does not fit and says nothing.
                let size = request.context.unwrap_or(OLLAMA_CONTEXT);
                let options = json!({"num_ctx": size, "truncate": false, "shift": false});
                crate::json::merge(&mut fields, options);
                api.native_completion(name).erase()
            }
        };
        crate::json::merge(&mut fields, request.options.clone().into());
        (
            model,
            wire.additional_params(Some(fields).filter(|it| *it != json!({}))),
        )
    }

    async fn stream(
        &self,
        request: &Request<'_>,
        hear: &mut Listener<'_>,
    ) -> Result<CompletionResponse, Failure> {
        let explain = |error| self.subject.explain(&error, request.schema.is_some());
        let (model, request) = self.prepare(request);
        let mut stream = model.stream(request).map_err(explain)?;
        let mut bytes = 0;
        loop {
            let item = tokio::select! {
                item = unlogged(stream.next()) => item,
                () = self.heard.notified() => {
                    hear(Piece::Unseen(""));
                    continue;
                }
            };
            let piece = match &item.transpose().map_err(explain)? {
                Some(Item::Event(StreamEvent::Text { text, .. })) => {
                    hear(Piece::Text(text));
                    text.len()
                }
                Some(Item::Event(
                    StreamEvent::Reasoning { text, .. } | StreamEvent::Arguments { json: text, .. },
                )) => {
                    hear(Piece::Unseen(text));
                    text.len()
                }
                Some(_) => 0,
                None => return unlogged(stream.finish()).await.map_err(explain),
            };
            bytes += piece;
            if bytes > MAX_ANSWER_BYTES {
                return Err(self.subject.too_large().into());
            }
        }
    }
}

#[async_trait]
impl Model for Remote {
    async fn answer(
        &self,
        request: &Request<'_>,
        hear: &mut Listener<'_>,
    ) -> Result<(Answer, Tokens), Failure> {
        let response = self.stream(request, hear).await?;
        if let Some(failure) = self.subject.explain_finish(&response) {
            return Err(failure);
        }
        let (answer, mut tokens) = convert::answer(&response);
        if answer.calls().count() > MAX_CALLS {
            return Err(self.subject.too_large().into());
        }
        if matches!(self.api, Api::Openai(_)) {
            tokens.cost = convert::charged(&response);
        }
        Ok((answer, tokens))
    }

    async fn context_size(&self) -> Option<u64> {
        let size = self.lookup.size(&self.subject.model);
        let told = tokio::time::timeout(LOOKUP_TIME, size).await.ok().flatten();
        // Ollama's is whatever we ask for.
        told.or(matches!(self.api, Api::Ollama(_)).then_some(OLLAMA_CONTEXT))
    }
}

/// The library logs a server's errors as they come, with any key that they echo.
fn unlogged<F: Future>(future: F) -> impl Future<Output = F::Output> {
    future.with_subscriber(Dispatch::none())
}

/// Chat completions, as forgiving as the servers that copy them need.
fn compatible() -> Dialect {
    let mut quirks = Quirks::openai().done_without_finish_reason();
    quirks.auth = Auth::OptionalBearer;
    quirks.response_format_with_tools = true;
    Dialect::gateway("openai-compatible", "", "").with_quirks(quirks)
}

fn definition(tool: &Definition) -> ToolDefinition {
    let name = ToolName::new(&tool.name).expect("every tool has a name");
    ToolDefinition::new(name, &tool.description, tool.schema.clone())
}
