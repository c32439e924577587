//! The engine's side of a turn: its record, its budget, and its line to the user.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use convene_flow::{Input, TurnOrder};
use convene_protocol::{Action, AppError, ChatId, LiveState, LiveTurn, RequestId, Result};
use convene_runtime::{Entry, Host, Progress};
use convene_store::Step;

use crate::{Engine, driver::RunDriver, internal, live::Showing, lock, now};

pub(super) struct TurnHost<'a> {
    engine: &'a Engine,
    driver: &'a Arc<RunDriver>,
    order: &'a TurnOrder,
    showing: Showing,
    heard: Mutex<Heard>,
}

/// What the rules need to know of how the turn went.
#[derive(Clone, Default)]
pub(super) struct Heard {
    pub messages_read: usize,
    pub toolless_model: Option<String>,
}

impl<'a> TurnHost<'a> {
    pub fn new(
        engine: &'a Engine,
        driver: &'a Arc<RunDriver>,
        order: &'a TurnOrder,
        chat: ChatId,
    ) -> Self {
        let live = LiveTurn {
            turn: order.turn.id.clone(),
            chat,
            speaker: order.speaker.clone(),
            kind: order.turn.kind(),
            task: order.turn.purpose.task().cloned(),
            started_at: now(),
            state: LiveState::Working,
            text: String::new(),
            tools: Vec::new(),
        };
        Self {
            engine,
            driver,
            order,
            showing: Showing::new(engine, live),
            heard: Mutex::default(),
        }
    }

    pub fn heard(&self) -> Heard {
        lock(&self.heard).clone()
    }
}

#[async_trait]
impl Host for TurnHost<'_> {
    async fn history(&self) -> Result<Vec<Entry>> {
        let steps = self.engine.store().steps(&self.order.session)?.into_iter();
        Ok(steps
            .map(|Step { turn, usage, body }| Entry { turn, usage, body })
            .collect())
    }

    async fn record(&self, entry: &Entry) -> Result<()> {
        let Entry { turn, usage, body } = entry.clone();
        self.engine.store().add_step(
            &self.order.session,
            &self.driver.id,
            &Step { turn, usage, body },
        )
    }

    async fn may_call(&self) -> Result<()> {
        let spent = self
            .engine
            .store()
            .usage(&self.driver.id, None)?
            .unwrap_or_default()
            .total();
        match self.driver.read(self.engine, |run| run.affords(spent))? {
            true => Ok(()),
            false => Err(AppError::BudgetSpent { spent }.into()),
        }
    }

    async fn messages(&self, seen: usize) -> Result<Vec<String>> {
        let all = self.driver.read(self.engine, |run| {
            run.messages_for(&self.order.turn.id).to_vec()
        })?;
        lock(&self.heard).messages_read = all.len();
        Ok(all.into_iter().skip(seen).collect())
    }

    async fn permit(&self, call: &str, action: &Action) -> Result<bool> {
        let turn = &self.order.turn;
        let request = RequestId::from(format!("{}:{call}", turn.id));
        let mut moved = self.driver.watch();
        let ask = Input::Ask {
            turn: turn.id.clone(),
            request: request.clone(),
            action: action.clone(),
        };
        self.driver.submit(self.engine, ask)?;
        loop {
            if let Some(allowed) = self.driver.read(self.engine, |run| {
                run.permits(&turn.agent, &request, action)
            })? {
                return Ok(allowed);
            }
            moved.changed().await.map_err(internal)?;
        }
    }

    fn may_write(&self, path: &str) -> Result<(), String> {
        self.order.guard.check(path)
    }

    fn progress(&self, progress: Progress) {
        if let Progress::NoTools { model } = &progress {
            lock(&self.heard).toolless_model = Some(model.clone());
        }
        self.showing.show(progress);
    }
}
