//! A model behind one of the provider APIs.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use convene_agent::{
    Keys, lock,
    net::{self, Clients},
    step::Answer,
};
use convene_protocol::{ModelError, ModelList, Provider, Secret};
use futures::StreamExt;
use rig_core::{
    ProviderError,
    completion::CompletionResponse,
    http_client,
    streaming::{Item, StreamEvent},
};
use tokio::sync::Notify;
use tracing::{Dispatch, instrument::WithSubscriber};

use super::{
    Catalog, Facts, Failure, Listener, Model, Piece, Request, Tokens, address,
    client::Client,
    convert,
    dialect::{Api, Dialect},
    failure::Subject,
    finish::AnswerEnd,
    listing,
    lookup::Lookup,
    refusal::Refusal,
    transport::{AbortReason, Transport},
    tuning::OLLAMA_CONTEXT,
};

const LISTING_TIME: Duration = Duration::from_secs(20);
/// A call waits for this, and can do without it.
const LOOKUP_TIME: Duration = Duration::from_secs(3);
/// The largest size of text, reasoning and tool arguments together: about a million tokens.
const MAX_ANSWER_BYTES: usize = 4 << 20;
const MAX_CALLS: usize = 200;

/// The dialect that a model has last answered in. All turns share it.
pub type Learnt = Arc<Mutex<Option<Dialect>>>;

pub struct Remote {
    client: Client,
    subject: Subject,
    lookup: Lookup,
    heard: Arc<Notify>,
    likely: Dialect,
    learnt: Learnt,
    /// The one that an address of Azure's names.
    deployment: Option<String>,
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
        let heard = Arc::new(Notify::new());
        let is_local = net::is_loopback(&url);
        let transport = Transport::new(client.clone(), silence, is_local, heard.clone());
        let base = url.as_str().trim_end_matches('/');
        let (catalog, model) = (Catalog::of(settings), model.trim());
        let subject = Subject {
            provider,
            address,
            model: model.to_owned(),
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
            client: Client {
                transport,
                catalog,
                base: base.to_owned(),
                key: Secret::new(key),
                model: model.to_owned(),
            },
            subject,
            lookup,
            heard,
            likely: Dialect::likely(settings.kind, catalog, model),
            learnt: Learnt::default(),
            deployment: address::deployment(&settings.base_url),
        })
    }

    pub fn redacting(mut self, keys: Keys) -> Self {
        self.subject.other_keys = keys;
        self
    }

    pub fn remembering(self, learnt: Learnt) -> Self {
        Self { learnt, ..self }
    }

    pub fn silent(&self, time: Duration) -> ModelError {
        self.subject.silent(time)
    }

    pub async fn list_models(&self) -> Result<ModelList, ModelError> {
        // Azure lists what could be deployed, and only a deployment can be called.
        if let Some(name) = &self.deployment {
            return Ok(ModelList {
                models: vec![name.clone()],
                suggested: Some(name.clone()),
            });
        }
        let catalog = self.client.catalog;
        let listing = unlogged(self.client.list_models(self.likely));
        let listed = tokio::time::timeout(LISTING_TIME, listing).await;
        let listed = listed.map_err(|_| self.subject.silent(LISTING_TIME))?;
        let names = match listed.map_err(|error| self.subject.explain(&error, false).error) {
            // Not every vendor has a list.
            Err(ModelError::WrongService { .. }) if matches!(catalog, Catalog::Vendor(_)) => {
                catalog.models()
            }
            names => names?,
        };
        Ok(listing::of_chat_models(catalog, names))
    }

    /// Tries each dialect that the server's refusals point to, once. A refusal costs no tokens.
    async fn negotiate(
        &self,
        request: &Request<'_>,
        hear: &mut Listener<'_>,
    ) -> Result<CompletionResponse, ProviderError> {
        let learnt = *lock(&self.learnt);
        let mut dialect = learnt.unwrap_or(self.likely);
        // Gateways say in many ways that they lack the Responses API.
        let is_guess = learnt.is_none()
            && dialect.api == Api::Responses
            && self.client.catalog == Catalog::Gateway;
        let mut refused: Vec<(Dialect, ProviderError)> = Vec::new();
        loop {
            let error = match self.stream(dialect, request, hear).await {
                Ok(response) => {
                    *lock(&self.learnt) = Some(dialect);
                    return Ok(response);
                }
                Err(error) => error,
            };
            let refusal = refusal(&error);
            let may_lack_it = lacks_endpoint(&error)
                || is_guess
                    && (refusal.as_ref()).is_some_and(|it| !matches!(it.status, 401 | 402 | 429));
            let next = match dialect.api {
                Api::Responses if may_lack_it => Some(Dialect {
                    api: Api::Chat,
                    ..dialect
                }),
                _ => refusal.and_then(|refusal| dialect.after(&refusal)),
            };
            let Some(next) = next else { return Err(error) };
            let Some(at) = refused.iter().position(|(tried, _)| *tried == next) else {
                refused.push((dialect, error));
                dialect = next;
                continue;
            };
            // Each of two dialects points to the other. One of the errors says what is really wrong.
            let (_, earlier) = refused.swap_remove(at);
            let is_earlier = match dialect.api {
                Api::Chat => !lacks_endpoint(&earlier),
                Api::Responses => lacks_endpoint(&error),
                _ => dialect.drops_unbound_thinking,
            };
            return Err(if is_earlier { earlier } else { error });
        }
    }

    async fn stream(
        &self,
        dialect: Dialect,
        request: &Request<'_>,
        hear: &mut Listener<'_>,
    ) -> Result<CompletionResponse, ProviderError> {
        let (model, request) = self.client.prepare(dialect, request);
        let mut stream = model.stream(request)?;
        let mut bytes = 0;
        loop {
            let item = tokio::select! {
                item = unlogged(stream.next()) => item,
                () = self.heard.notified() => {
                    hear(Piece::Unseen(""));
                    continue;
                }
            };
            let piece = match &item.transpose()? {
                Some(Item::Event(StreamEvent::Text { text, .. })) => {
                    hear(Piece::Text(text));
                    text.len()
                }
                Some(Item::Event(StreamEvent::Reasoning { text, .. })) => {
                    hear(Piece::Reasoning(text));
                    text.len()
                }
                Some(Item::Event(StreamEvent::Arguments { json: text, .. })) => {
                    hear(Piece::Unseen(text));
                    text.len()
                }
                Some(_) => 0,
                None => return unlogged(stream.finish()).await,
            };
            bytes += piece;
            if bytes > MAX_ANSWER_BYTES {
                return Err(http_client::Error::from(AbortReason::TooLarge).into());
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
        let response = self.negotiate(request, hear).await;
        let constrained = request.schema.is_some();
        let response = response.map_err(|error| self.subject.explain(&error, constrained))?;
        let (finish, mut tokens) = (AnswerEnd::of(&response), convert::tokens(&response));
        if matches!(self.likely.api, Api::Chat | Api::Responses) {
            tokens.cost = convert::charged(&response);
        }
        let answer = convert::answer(&response, request, matches!(finish, AnswerEnd::CutOff));
        let too_many = (answer.calls().count() > MAX_CALLS).then(|| self.subject.too_large());
        match self.subject.explain_finish(finish).or(too_many) {
            Some(error) => Err(Failure {
                tokens: tokens.input.map(|_| Box::new(tokens)),
                ..error.into()
            }),
            None => Ok((answer, tokens)),
        }
    }

    async fn describe(&self) -> Facts {
        let asked = self.lookup.facts(&self.subject.model);
        let told = tokio::time::timeout(LOOKUP_TIME, asked).await.ok();
        told.flatten().unwrap_or_default().or(Facts {
            // Ollama's is whatever we ask for.
            context: (self.likely.api == Api::Ollama).then_some(OLLAMA_CONTEXT),
            ..Facts::default()
        })
    }
}

/// `None` for an error that came after the answer had begun, or that is not the server's.
fn refusal(error: &ProviderError) -> Option<Refusal<'_>> {
    let response = error.provider_response()?;
    (!response.status?.is_success()).then(|| Refusal::read(response))
}

/// Some servers answer any unknown path with their home page.
fn lacks_endpoint(error: &ProviderError) -> bool {
    let is_page = |error: &_| matches!(error, http_client::Error::InvalidContentType(_));
    matches!(error, ProviderError::Http(error) if is_page(error))
        || refusal(error).is_some_and(|it| it.lacks_endpoint())
}

/// The library logs a server's errors as they come, with any key that they echo.
fn unlogged<F: Future>(future: F) -> impl Future<Output = F::Output> {
    future.with_subscriber(Dispatch::none())
}
