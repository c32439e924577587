//! Gets one answer out of an agent's models: slots, retries, and falling back.

mod attempt;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use convene_agent::{
    Definition, Endpoint, Host, Keys, Message, Progress, Turn, session::Session, step::Answer,
};
use convene_protocol::{LiveState, ModelError, Result, Timestamp};

use crate::{
    BuiltIn,
    compact::{self, HistoryBudget, Load},
    images::Images,
    model::{Facts, Failure, Model, NextStep, Request},
    optional_parameters::OptionalParameters,
};

/// The waits, in backoffs, for a provider that has gone away: about two minutes in all.
const OUTAGE_WAITS: [u32; 9] = [4, 8, 16, 32, 32, 32, 32, 32, 32];
/// A shorter request fits the smallest context in use, so its length is not why it is refused.
const LONG_REQUEST_BYTES: usize = 12_000;
/// Requests for notes, each half as long as the last, on the guess that a request was too long.
const MAX_GUESSES: u32 = 3;

pub struct Caller<'a> {
    runtime: &'a BuiltIn,
    turn: &'a Turn,
    host: &'a dyn Host,
    system: String,
    tools: &'a [Definition],
    tool_bytes: usize,
    /// One for each model, made when it is first called.
    clients: Vec<OnceLock<Arc<dyn Model>>>,
    /// The turn stays with the model that last answered, and does not wait out another's retries
    /// at every step.
    current: usize,
    /// For each model, what it has not refused.
    forms: Vec<Form>,
    parameters: Vec<OptionalParameters>,
    images: Images,
}

/// The model being called, and what is known of it.
struct Target<'t> {
    endpoint: &'t Endpoint,
    model: &'t dyn Model,
    facts: Facts,
}

#[derive(Clone, Copy)]
struct Form {
    tools: bool,
    schema: bool,
    /// To write notes before it has to.
    notes: bool,
    /// The reasoning of earlier answers.
    reasoning: bool,
}

impl<'a> Caller<'a> {
    pub fn new(
        runtime: &'a BuiltIn,
        turn: &'a Turn,
        host: &'a dyn Host,
        tools: &'a [Definition],
    ) -> Self {
        let form = Form {
            tools: !tools.is_empty(),
            schema: turn.is_repair(),
            notes: true,
            reasoning: true,
        };
        Self {
            runtime,
            turn,
            host,
            system: Keys::of(turn).redact(&turn.system),
            tools,
            tool_bytes: tools.iter().map(Definition::bytes).sum(),
            clients: vec![OnceLock::new(); turn.models.len()],
            current: 0,
            forms: vec![form; turn.models.len()],
            parameters: turn.models.iter().map(OptionalParameters::of).collect(),
            images: Images::default(),
        }
    }

    /// Records the answer, and returns it with the name of the model that gave it. If none does,
    /// the error is a usage limit, which waiting or paying cures, or else that of the first one.
    pub async fn ask(&mut self, session: &mut Session<'_>) -> Result<(Answer, &'a str)> {
        if !self.turn.compact {
            self.images.load(self.turn, session, self.host);
        }
        let models = &self.turn.models;
        let mut errors: Vec<ModelError> = Vec::new();
        let mut gone = Vec::new();
        for _ in models {
            if let Some(error) = errors.last() {
                self.show_retry(error, Duration::ZERO);
            }
            let endpoint = &models[self.current];
            match self.call_with_retries(endpoint, session, false).await? {
                Ok(answer) => return Ok((answer, &endpoint.model)),
                Err(error) => errors.push(error),
            }
            session.withdraw_notes();
            if self.runtime.answered.by(&endpoint.provider) {
                gone.push((self.current, errors.len() - 1));
            }
            self.current = (self.current + 1) % models.len();
        }
        // Only now, so that no fallback waits for an outage to end.
        for backoffs in OUTAGE_WAITS {
            gone.retain(|&(_, at)| is_unreachable(&errors[at]));
            let Some(&(_, first)) = gone.first() else {
                break;
            };
            self.wait(&errors[first], self.backoff(backoffs)).await;
            for &(model, at) in &gone {
                self.current = model;
                let endpoint = &models[model];
                match self.call_with_retries(endpoint, session, true).await? {
                    Ok(answer) => return Ok((answer, &endpoint.model)),
                    Err(error) => errors[at] = error,
                }
                session.withdraw_notes();
            }
        }
        // Of several limits, the one that ends first.
        let limits = errors.iter().enumerate().filter(|(_, it)| it.is_limit());
        let limit = limits.min_by_key(|(_, it)| it.resets_at().unwrap_or(Timestamp::MAX));
        let at = limit.map_or(0, |(at, _)| at);
        let first = errors.into_iter().nth(at);
        Err(first.unwrap_or(ModelError::NoModel).into())
    }

    /// Bytes that the results of one answer's calls may take, if the context's size is known.
    pub async fn room_for_results(&self, session: &Session<'_>) -> Option<usize> {
        let endpoint = self.turn.models.get(self.current)?;
        let model = self.client().ok()?;
        let size = self.runtime.known.ask(endpoint, &*model).await.context?;
        let kept = self.request(session.kept(), Some(size), session).bytes();
        Some(compact::room_for_results(size, kept))
    }

    /// The client of the current model.
    fn client(&self) -> Result<Arc<dyn Model>, Failure> {
        let (client, endpoint) = (&self.clients[self.current], &self.turn.models[self.current]);
        if let Some(client) = client.get() {
            return Ok(client.clone());
        }
        let made = self.runtime.model(endpoint, self.turn)?;
        Ok(client.get_or_init(|| made).clone())
    }

    /// The outer error is the host's, and ends the turn. In an `outage` it tries to connect once.
    async fn call_with_retries(
        &mut self,
        endpoint: &Endpoint,
        session: &mut Session<'_>,
        outage: bool,
    ) -> Result<Result<Answer, ModelError>> {
        let model = match self.client() {
            Ok(model) => model,
            Err(failure) => return Ok(Err(failure.error)),
        };
        let known = &self.runtime.known;
        let mut target = Target {
            endpoint,
            model: &*model,
            facts: known.ask(endpoint, &*model).await,
        };
        let mut retried = 0;
        // Compacting ahead of need may fail, and the call is then made all the same.
        let asked = self.turn.compact;
        let mut early = !asked
            && self.forms[self.current].notes
            && self.load(target.facts.context, session).is_due();
        let mut compacting = (asked || early)
            .then(|| HistoryBudget::for_history(&session.messages(), target.facts.context));
        // What it asked for before it began to guess why it is refused.
        let mut before_guesses = None;
        let mut guesses = 0;
        loop {
            let attempt = self.attempt(&target, session, compacting, guesses > 0 && !asked);
            let (error, next_step) = match attempt.await? {
                Ok(_) if !asked && compacting.take().is_some() => {
                    early = false;
                    continue;
                }
                Ok(answer) => {
                    for refusal in self.parameters[self.current].refusals.drain(..) {
                        self.host.progress(Progress::Warning(refusal.into()));
                    }
                    self.forms[self.current].reasoning = true;
                    known.model_answered(endpoint);
                    self.runtime.answered.note(&endpoint.provider);
                    return Ok(Ok(answer));
                }
                Err(failure) => (failure.error, failure.next_step),
            };
            tracing::warn!(model = endpoint.model, ?error, "a model call failed");
            let has_images =
                compacting.is_none() && !self.images.among(&session.messages(), session).is_empty();
            let is_long = session.can_compact()
                && self.request(session.messages(), None, session).bytes() > LONG_REQUEST_BYTES;
            let form = &mut self.forms[self.current];
            let parameters = &mut self.parameters[self.current];
            match next_step {
                NextStep::WithoutReasoning if form.reasoning => form.reasoning = false,
                _ if parameters.drop_named(&error, has_images) => {}
                NextStep::WithoutTools if form.tools => {
                    form.tools = false;
                    let model = endpoint.model.clone();
                    self.host.progress(Progress::NoTools { model });
                }
                // Some servers take a schema, but not together with tools.
                NextStep::Simplify if form.schema && form.tools => form.tools = false,
                NextStep::Simplify if form.schema => form.schema = false,
                NextStep::NextModel if early && error == still_full(endpoint).error => {
                    (form.notes, early, compacting) = (false, false, None);
                }
                NextStep::Compact { size } => {
                    if let Some(size) = size {
                        known.overflowed(endpoint, size);
                        target.facts = known.ask(endpoint, &*model).await;
                    }
                    compacting = match compacting {
                        Some(room) => room.halved(),
                        None if !session.can_compact() => None,
                        None => Some(HistoryBudget::for_history(
                            &session.messages(),
                            target.facts.context,
                        )),
                    };
                    if compacting.is_none() {
                        return Ok(Err(error));
                    }
                }
                _ if outage && is_unreachable(&error) => return Ok(Err(error)),
                NextStep::Retry { times, after } if retried < times => {
                    let wait = self.backoff(1 << retried).max(after.unwrap_or_default());
                    retried += 1;
                    self.wait(&error, wait).await;
                }
                // What costs nothing is tried first, and taken back if it was not the cause.
                NextStep::Guess => {
                    if guesses == 0 {
                        let before = before_guesses.get_or_insert_with(|| parameters.clone());
                        if parameters.drop_any(&error, has_images) {
                            continue;
                        }
                        parameters.clone_from(before);
                    }
                    compacting = match compacting {
                        Some(room) if guesses < MAX_GUESSES => room.halved(),
                        None if guesses == 0 && is_long => Some(HistoryBudget::for_history(
                            &session.messages(),
                            target.facts.context,
                        )),
                        _ => None,
                    };
                    guesses += 1;
                    if compacting.is_none() {
                        return Ok(Err(error));
                    }
                }
                _ if parameters.drop_any(&error, has_images) => {}
                _ => return Ok(Err(error)),
            }
        }
    }

    fn request<'r>(
        &'r self,
        messages: Vec<Message<'r>>,
        context: Option<u64>,
        session: &Session,
    ) -> Request<'r> {
        let form = self.forms[self.current];
        let parameters = &self.parameters[self.current];
        Request {
            images: match parameters.images {
                true => self.images.among(&messages, session),
                false => Vec::new(),
            },
            temperature: parameters.temperature,
            effort: parameters.effort(),
            options: &self.turn.models[self.current].tuning.options,
            system: &self.system,
            messages,
            without_reasoning: !form.reasoning,
            tools: if form.tools { self.tools } else { &[] },
            tool_bytes: if form.tools { self.tool_bytes } else { 0 },
            may_call_tools: !self.turn.is_repair(),
            schema: self.turn.schema.as_ref().filter(|_| form.schema),
            context,
            max_output: None,
        }
    }

    fn load(&self, size: Option<u64>, session: &Session) -> Load {
        Load {
            size,
            bytes: self.request(session.messages(), size, session).bytes(),
            lasting: self.request(session.lasting(), size, session).bytes(),
            kept: self.request(session.kept(), size, session).bytes(),
            measured: session.measured(),
        }
    }

    /// The jitter keeps agents that failed together from returning together.
    fn backoff(&self, times: u32) -> Duration {
        (self.runtime.timing.backoff * times).mul_f64(1.0 + fastrand::f64() / 4.0)
    }

    async fn wait(&self, error: &ModelError, time: Duration) {
        self.show_retry(error, time);
        tokio::time::sleep(time).await;
    }

    fn show_retry(&self, error: &ModelError, wait: Duration) {
        self.host.progress(Progress::State(LiveState::Retrying {
            error: error.clone().into(),
            at: crate::timestamp_in(wait),
        }));
    }
}

fn is_unreachable(error: &ModelError) -> bool {
    matches!(error, ModelError::Unreachable { .. })
}

fn still_full(endpoint: &Endpoint) -> Failure {
    let error = ModelError::ContextFull {
        provider: endpoint.provider.settings.name.clone(),
        model: endpoint.model.clone(),
    };
    Failure::new(error, NextStep::NextModel)
}
