//! A run as its user sees it, with what its own log cannot say: who drives it, what it has cost,
//! and what later runs have done.

use std::sync::Arc;

use convene_flow::{Driver, Run, Spending};
use convene_protocol::{Error, Need, Outcome, Result, ResultState, RunStatus, RunView};

use super::RunDriver;
use crate::{Engine, lock};

impl RunDriver {
    /// Also says who drives it.
    pub fn observe<T>(&self, engine: &Engine, read: impl FnOnce(&Run, Driver) -> T) -> Result<T> {
        // Asked first: a driver that has let go since has written all that it will.
        let elsewhere = self.lock_file.is_claimed_elsewhere();
        let state = self.state(engine)?;
        let driver = match state.working.is_empty() {
            false => Driver::Here,
            true if elsewhere && !state.run.jobs().is_empty() => Driver::Elsewhere,
            true => Driver::Nobody,
        };
        Ok(read(&state.run, driver))
    }

    pub fn status(&self, engine: &Engine) -> Result<RunStatus> {
        Ok(self.with_fault(self.observe(engine, Run::status)?))
    }

    pub fn view(&self, engine: &Engine) -> Result<RunView> {
        let view = self.observe(engine, |run, driver| {
            let mut spending = Spending::default();
            for (agent, task, usage) in engine.store().spending(&self.id)? {
                spending.add(agent, task, usage);
            }
            Ok::<_, Error>(run.view(driver, &spending))
        })??;
        let mut view = RunView {
            status: self.with_fault(view.status.clone()),
            ..view
        };
        if engine.store().latest_run(&view.chat)?.as_ref() != Some(&self.id) {
            (view.can_converge, view.can_adopt, view.line_up) = (false, false, None);
            if view.result == ResultState::Ready && self.read(engine, Run::hands_on_result)? {
                view.result = ResultState::None;
            }
        }
        view.can_undo = view.can_undo || self.earlier_apply(engine)?.is_some();
        Ok(view)
    }

    /// The run whose apply an undo takes back when this one, the latest, has none of its own.
    pub fn earlier_apply(&self, engine: &Engine) -> Result<Option<Arc<Self>>> {
        let (chat, at_work) = self.read(engine, |run| {
            (run.setup().chat.clone(), run.takes_messages())
        })?;
        if at_work || engine.store().latest_run(&chat)?.as_ref() != Some(&self.id) {
            return Ok(None);
        }
        for run in engine.store().runs_that_applied(&chat)? {
            let earlier = engine.driver(&run)?;
            if run != self.id && earlier.read(engine, |run| run.latest_apply().is_some())? {
                return Ok(Some(earlier));
            }
        }
        Ok(None)
    }

    fn with_fault(&self, status: RunStatus) -> RunStatus {
        match (&status.need, lock(&self.state).fault.clone()) {
            (Some(Need::Resume), Some(error)) => RunStatus {
                outcome: Some(Outcome::Incomplete),
                need: Some(Need::Retry { error }),
                ..status
            },
            _ => status,
        }
    }
}
