//! Gets one answer out of an agent's models: slots, retries, and falling back.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use convene_protocol::{LiveState, ModelError, Provider, ProviderId, Result, Usage};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{
    BuiltIn, Endpoint, Host, Progress, Turn,
    compact::{self, Room},
    model::{Failure, Message, Piece, Recourse, Request, Tokens},
    session::Session,
    step::{Answer, Step},
    think::ThinkFilter,
    tools::Tool,
};

/// A server that asks for a longer wait has run into a usage limit, which is for the user to see.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub struct Caller<'a> {
    runtime: &'a BuiltIn,
    turn: &'a Turn,
    host: &'a dyn Host,
    tools: &'a [Tool],
    /// The turn stays with the model that last answered, and does not wait out another's retries
    /// at every step.
    current: usize,
    /// For each model, what it has not refused.
    forms: Vec<Form>,
}

#[derive(Clone, Copy)]
struct Form {
    tools: bool,
    schema: bool,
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
        };
        Self {
            runtime,
            turn,
            host,
            tools,
            current: 0,
            forms: vec![form; turn.models.len()],
        }
    }

    /// Records the answer, and returns it with the name of the model that gave it. If none does,
    /// the error is that of the first one tried.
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
        let first = errors.into_iter().next();
        Err(first.unwrap_or(ModelError::NoModel).into())
    }

    /// The outer error is the host's, and ends the turn.
    async fn insist(
        &mut self,
        endpoint: &Endpoint,
        session: &mut Session<'_>,
    ) -> Result<Result<Answer, ModelError>> {
        let mut retried = 0;
        let mut compacting = None;
        loop {
            let attempt = self.attempt(endpoint, session, compacting).await?;
            let Failure { error, recourse } = match attempt {
                Ok(_) if compacting.take().is_some() => continue,
                Ok(answer) => return Ok(Ok(answer)),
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
                Recourse::Compact if session.can_compact() => {
                    compacting = match compacting {
                        None => Some(Room::for_history(&session.messages())),
                        Some(room) => room.halved(),
                    };
                    if compacting.is_none() {
                        return Ok(Err(error));
                    }
                }
                Recourse::Retry { times, after } if retried < times => {
                    // The jitter keeps agents that failed together from returning together.
                    let factor = f64::from(1 << retried) * (1.0 + fastrand::f64() / 4.0);
                    let wait = after.unwrap_or(self.runtime.timing.backoff.mul_f64(factor));
                    if wait > LONGEST_WAIT {
                        return Ok(Err(error));
                    }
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
        endpoint: &Endpoint,
        session: &mut Session<'_>,
        compacting: Option<Room>,
    ) -> Result<Result<Answer, Failure>> {
        let model = match self.runtime.model(endpoint, self.turn) {
            Ok(model) => model,
            Err(failure) => return Ok(Err(failure)),
        };
        let _slot = self.runtime.slots.take(&endpoint.provider, self.host).await;
        self.host.may_call().await?;
        session.hear_user().await?;
        self.host.progress(Progress::State(LiveState::Working));
        self.host.progress(Progress::NewText);

        let form = self.forms[self.current];
        let brief = compacting.map(|room| compact::brief(&session.messages(), room));
        let request = match &brief {
            Some(brief) => Request {
                system: compact::SYSTEM,
                messages: vec![Message::User(brief)],
                tools: &[],
                may_call_tools: false,
                schema: None,
            },
            None => Request {
                system: &self.turn.system,
                messages: session.messages(),
                tools: if form.tools { self.tools } else { &[] },
                may_call_tools: self.turn.schema.is_none(),
                schema: self.turn.schema.as_ref().filter(|_| form.schema),
            },
        };
        let mut filter = ThinkFilter::default();
        let mut output_bytes = 0;
        let mut hear = |piece: Piece| match piece {
            Piece::Text(text) if compacting.is_none() => {
                output_bytes += text.len();
                self.show_text(filter.push(text));
            }
            Piece::Text(text) | Piece::Unseen(text) => output_bytes += text.len(),
        };
        let result = model.answer(&request, &mut hear).await;

        let bytes = (request.bytes(), output_bytes);
        match result {
            Ok((answer, tokens)) if compacting.is_some() => {
                let usage = usage(tokens, bytes);
                let Some(text) = compact::notes(&answer) else {
                    session.record_paid(Step::Lost, usage).await?;
                    return Ok(Err(still_full(endpoint)));
                };
                session.record_paid(Step::Notes { text }, usage).await?;
                Ok(Ok(answer))
            }
            Ok((answer, tokens)) => {
                self.show_text(filter.finish());
                let step = Step::Answer(answer.clone());
                session.record_paid(step, usage(tokens, bytes)).await?;
                Ok(Ok(answer))
            }
            Err(failure) => {
                if output_bytes > 0 {
                    self.host.progress(Progress::NewText);
                    let usage = usage(Tokens::default(), bytes);
                    session.record_paid(Step::Lost, usage).await?;
                }
                Ok(Err(failure))
            }
        }
    }

    fn show_text(&self, text: String) {
        if !text.is_empty() {
            self.host.progress(Progress::Text(text));
        }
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

/// What was not reported is estimated. Four bytes make about one token of English or code, and
/// of Chinese or Japanese too, whose characters take three bytes each.
fn usage(tokens: Tokens, (input_bytes, output_bytes): (usize, usize)) -> Usage {
    let estimate = |bytes: usize| bytes.div_ceil(4) as u64;
    Usage {
        input: tokens.input.unwrap_or(estimate(input_bytes)),
        cached: tokens.cached,
        output: tokens.output.unwrap_or(estimate(output_bytes)),
        estimated: tokens.input.is_none() || tokens.output.is_none(),
        ..Usage::default()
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
