//! Gets one answer out of an agent's models: slots, retries, and falling back.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use convene_protocol::{ContextFill, LiveState, ModelError, Provider, ProviderId, Result, Usage};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{
    BuiltIn, Endpoint, Host, Progress, Turn,
    compact::{self, Load, Room},
    keys::Keys,
    model::{Failure, Message, Model, Piece, Recourse, Request, Tokens, tokens_in},
    session::Session,
    step::{Answer, Step},
    think::ThinkFilter,
    tools::Tool,
};

pub struct Caller<'a> {
    runtime: &'a BuiltIn,
    turn: &'a Turn,
    host: &'a dyn Host,
    system: String,
    tools: &'a [Tool],
    /// The turn stays with the model that last answered, and does not wait out another's retries
    /// at every step.
    current: usize,
    /// For each model, what it has not refused.
    forms: Vec<Form>,
}

/// The model being called, and the size of its context.
#[derive(Clone, Copy)]
struct Target<'t> {
    endpoint: &'t Endpoint,
    model: &'t dyn Model,
    size: Option<u64>,
}

#[derive(Clone, Copy)]
struct Form {
    tools: bool,
    schema: bool,
    /// To write notes before it has to.
    notes: bool,
}

impl<'a> Caller<'a> {
    pub fn new(
        runtime: &'a BuiltIn,
        turn: &'a Turn,
        host: &'a dyn Host,
        tools: &'a [Tool],
    ) -> Self {
        let form = Form {
            tools: !tools.is_empty(),
            schema: turn.schema.is_some(),
            notes: true,
        };
        Self {
            runtime,
            turn,
            host,
            system: Keys::of(turn).blank(&turn.system),
            tools,
            current: 0,
            forms: vec![form; turn.models.len()],
        }
    }

    /// Records the answer, and returns it with the name of the model that gave it. If none does,
    /// the error is a usage limit, which waiting or paying cures, or else that of the first one.
    pub async fn ask(&mut self, session: &mut Session<'_>) -> Result<(Answer, &'a str)> {
        let models = &self.turn.models;
        let mut errors: Vec<ModelError> = Vec::new();
        for _ in models {
            if let Some(error) = errors.last() {
                self.show_retry(error, Duration::ZERO);
            }
            let endpoint = &models[self.current];
            match self.insist(endpoint, session).await? {
                Ok(answer) => return Ok((answer, &endpoint.model)),
                Err(error) => errors.push(error),
            }
            self.current = (self.current + 1) % models.len();
        }
        let is_limit = |error: &ModelError| {
            matches!(
                error,
                ModelError::OutOfCredit { .. } | ModelError::RateLimited { .. }
            )
        };
        let at = errors.iter().position(is_limit).unwrap_or(0);
        let first = errors.into_iter().nth(at);
        Err(first.unwrap_or(ModelError::NoModel).into())
    }

    /// The outer error is the host's, and ends the turn.
    async fn insist(
        &mut self,
        endpoint: &Endpoint,
        session: &mut Session<'_>,
    ) -> Result<Result<Answer, ModelError>> {
        let model = match self.runtime.model(endpoint, self.turn) {
            Ok(model) => model,
            Err(failure) => return Ok(Err(failure.error)),
        };
        let sizes = &self.runtime.sizes;
        let mut target = Target {
            endpoint,
            model: &*model,
            size: sizes.of(endpoint, &*model).await,
        };
        let mut retried = 0;
        // Compacting ahead of need may fail, and the call is then made all the same.
        let mut early = self.forms[self.current].notes && self.load(target, session).is_due();
        let mut compacting = early.then(|| Room::for_history(&session.messages(), target.size));
        loop {
            let attempt = self.attempt(target, session, compacting).await?;
            let Failure { error, recourse } = match attempt {
                Ok(_) if compacting.take().is_some() => {
                    early = false;
                    continue;
                }
                Ok(answer) => {
                    sizes.model_answered(endpoint);
                    return Ok(Ok(answer));
                }
                Err(failure) => failure,
            };
            tracing::warn!(model = endpoint.model, ?error, "a model call failed");
            let form = &mut self.forms[self.current];
            match recourse {
                Recourse::WithoutTools if form.tools => {
                    form.tools = false;
                    let model = endpoint.model.clone();
                    self.host.progress(Progress::NoTools { model });
                }
                // Some servers take a schema, but not together with tools.
                Recourse::Simplify if form.schema && form.tools => form.tools = false,
                Recourse::Simplify if form.schema => form.schema = false,
                Recourse::NextModel if early && error == still_full(endpoint).error => {
                    (form.notes, early, compacting) = (false, false, None);
                }
                Recourse::Compact { size } => {
                    if let Some(size) = size {
                        sizes.learn(endpoint, size);
                        target.size = sizes.of(endpoint, &*model).await;
                    }
                    compacting = match compacting {
                        Some(room) => room.halved(),
                        None if !session.can_compact() => None,
                        None => Some(Room::for_history(&session.messages(), target.size)),
                    };
                    if compacting.is_none() {
                        return Ok(Err(error));
                    }
                }
                Recourse::Retry { times, after } if retried < times => {
                    // The jitter keeps agents that failed together from returning together.
                    let factor = f64::from(1 << retried) * (1.0 + fastrand::f64() / 4.0);
                    let wait = after.unwrap_or(self.runtime.timing.backoff.mul_f64(factor));
                    retried += 1;
                    self.show_retry(&error, wait);
                    tokio::time::sleep(wait).await;
                }
                _ => return Ok(Err(error)),
            }
        }
    }

    /// Holds its slot until the cost is recorded, so that the next call in the queue is checked
    /// against a budget that includes it. When `compacting`, it asks for notes and shows no text.
    async fn attempt(
        &self,
        target: Target<'_>,
        session: &mut Session<'_>,
        compacting: Option<Room>,
    ) -> Result<Result<Answer, Failure>> {
        let Target {
            endpoint,
            model,
            size,
        } = target;
        let _slot = self.runtime.slots.take(&endpoint.provider, self.host).await;
        self.host.may_call().await?;
        session.hear_user().await?;
        self.host.progress(Progress::State(LiveState::Working));
        self.host.progress(Progress::NewText);

        let brief = compacting.map(|room| compact::brief(&session.messages(), room));
        let request = match &brief {
            Some(brief) => Request {
                system: compact::SYSTEM,
                messages: vec![Message::User(brief)],
                tools: &[],
                may_call_tools: false,
                schema: None,
                context: size,
            },
            None => self.request(session.messages(), size),
        };
        let mut filter = ThinkFilter::default();
        let mut output_bytes = 0;
        let mut hear = |piece: Piece| match piece {
            Piece::Text(text) if compacting.is_none() => {
                output_bytes += text.len();
                self.show_text(filter.push(text));
            }
            Piece::Text(text) | Piece::Unseen(text) => {
                output_bytes += text.len();
                self.host.progress(Progress::Alive);
            }
        };
        let result = model.answer(&request, &mut hear).await;

        let reported = result.as_ref().map_or(Tokens::default(), |answer| answer.1);
        let usage = usage(endpoint, reported, request.bytes(), output_bytes);
        match result {
            Ok((answer, _)) if compacting.is_some() => {
                let spare = self.load(target, session).spare(self.turn.schema.is_some());
                let Some(text) = compact::notes(&answer, &session.messages(), spare) else {
                    session.record_paid(Step::Lost, usage, None).await?;
                    return Ok(Err(still_full(endpoint)));
                };
                session
                    .record_paid(Step::Notes { text }, usage, None)
                    .await?;
                self.host.progress(Progress::Compacted);
                Ok(Ok(answer))
            }
            Ok((answer, _)) => {
                self.show_text(filter.finish());
                let used = usage.total();
                // The sample's script has no context.
                let context = (used > 0).then_some(ContextFill { used, size });
                let step = Step::Answer(answer.clone());
                session.record_paid(step, usage, context).await?;
                Ok(Ok(answer))
            }
            Err(failure) => {
                if output_bytes > 0 {
                    self.host.progress(Progress::NewText);
                    session.record_paid(Step::Lost, usage, None).await?;
                }
                Ok(Err(failure))
            }
        }
    }

    fn request<'r>(&'r self, messages: Vec<Message<'r>>, context: Option<u64>) -> Request<'r> {
        let form = self.forms[self.current];
        Request {
            system: &self.system,
            messages,
            tools: if form.tools { self.tools } else { &[] },
            may_call_tools: self.turn.schema.is_none(),
            schema: self.turn.schema.as_ref().filter(|_| form.schema),
            context,
        }
    }

    fn load(&self, Target { size, .. }: Target, session: &Session) -> Load {
        Load {
            size,
            bytes: self.request(session.messages(), size).bytes(),
            lasting: self.request(session.lasting(), size).bytes(),
            measured: session.measured(),
        }
    }

    fn show_text(&self, text: String) {
        self.host.progress(match text.is_empty() {
            true => Progress::Alive,
            false => Progress::Text(text),
        });
    }

    fn show_retry(&self, error: &ModelError, wait: Duration) {
        let at = (SystemTime::now() + wait).duration_since(UNIX_EPOCH);
        self.host.progress(Progress::State(LiveState::Retrying {
            error: error.clone().into(),
            at: at.map_or(0, |at| at.as_millis() as u64),
        }));
    }
}

fn still_full(endpoint: &Endpoint) -> Failure {
    Failure {
        error: ModelError::ContextFull {
            provider: endpoint.provider.settings.name.clone(),
            model: endpoint.model.clone(),
        },
        recourse: Recourse::NextModel,
    }
}

/// Tokens that were not reported are estimated, and a cost is worked out from the user's prices.
fn usage(endpoint: &Endpoint, tokens: Tokens, input_bytes: usize, output_bytes: usize) -> Usage {
    let input = tokens.input.unwrap_or(tokens_in(input_bytes));
    let usage = Usage {
        input,
        cached: tokens.cached.min(input),
        output: tokens.output.unwrap_or(tokens_in(output_bytes)),
        estimated: tokens.input.is_none() || tokens.output.is_none(),
        ..Usage::default()
    };
    let facts = endpoint.provider.settings.facts(&endpoint.model);
    let priced = facts.and_then(|facts| Some(facts.price?.of(usage)));
    Usage {
        cost: tokens.cost.or(priced),
        ..usage
    }
}

/// Limits the calls in flight at each provider. A limit that the user changes starts afresh.
#[derive(Default)]
pub struct Slots(Mutex<HashMap<(ProviderId, u32), Arc<Semaphore>>>);

impl Slots {
    async fn take(&self, provider: &Provider, host: &dyn Host) -> Option<OwnedSemaphorePermit> {
        let limit = provider.settings.max_parallel?.max(1);
        let slots = {
            let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let slots = all.entry((provider.id.clone(), limit));
            let new = || Arc::new(Semaphore::new(limit as usize));
            slots.or_insert_with(new).clone()
        };
        if let Ok(slot) = slots.clone().try_acquire_owned() {
            return Some(slot);
        }
        host.progress(Progress::State(LiveState::Queued));
        Some(slots.acquire_owned().await.expect("it is never closed"))
    }
}
