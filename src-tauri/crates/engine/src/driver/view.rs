//! A run as its user sees it, with what its own log cannot say: who drives it, what it has cost,
//! and what later runs have done.

use std::sync::Arc;

use convene_flow::{Driver, Job, Run, Spending};
use convene_protocol::{Error, Need, Outcome, Result, RunStatus, RunView};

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

    /// In this process, and on more than checks that only inform the user.
    pub fn is_at_work(&self) -> bool {
        let state = lock(&self.state);
        let mut jobs = state.working.keys();
        jobs.any(|job| matches!(job, Job::Turn(_)) || state.run.waits_on(job))
    }

    pub fn status(&self, engine: &Engine) -> Result<RunStatus> {
        self.standing(engine, |_, _, status| status)
    }

    /// The run and its status, as of one moment.
    pub fn standing<T>(
        &self,
        engine: &Engine,
        read: impl FnOnce(&Run, Driver, RunStatus) -> T,
    ) -> Result<T> {
        let fault = self.fault();
        self.observe(engine, |run, driver| {
            read(run, driver, with_fault(run.status(driver), fault))
        })
    }

    pub fn view(&self, engine: &Engine) -> Result<RunView> {
        let view = self.observe(engine, |run, driver| {
            let mut spending = Spending::default();
            for (agent, task, usage) in engine.store().spending(&self.id)? {
                spending.add(agent, task, usage);
            }
            let view = run.view(driver, &spending);
            Ok::<_, Error>(match engine.store().is_superseded(&self.id)? {
                true => run.as_superseded(view),
                false => view,
            })
        })??;
        let mut view = RunView {
            status: with_fault(view.status.clone(), self.fault()),
            ..view
        };
        view.can_undo = view.can_undo || self.earlier_apply(engine)?.is_some();
        Ok(view)
    }

    /// The run whose apply an undo takes back when this one, the latest, has none of its own.
    pub fn earlier_apply(&self, engine: &Engine) -> Result<Option<Arc<Self>>> {
        let (chat, folder, at_work) = self.read(engine, |run| {
            let folder = run.setup().settings.folder.clone();
            (run.setup().chat.clone(), folder, run.takes_messages())
        })?;
        if at_work || engine.store().is_superseded(&self.id)? {
            return Ok(None);
        }
        // A conversation can have been moved, and the undo is offered under this run's folder.
        let has_applied_here =
            |run: &Run| run.latest_apply().is_some() && run.setup().settings.folder == folder;
        for run in engine.store().runs_that_applied(&chat)? {
            let earlier = engine.driver(&run)?;
            if run != self.id && earlier.read(engine, has_applied_here)? {
                return Ok(Some(earlier));
            }
        }
        Ok(None)
    }

    fn fault(&self) -> Option<Error> {
        lock(&self.state).fault.clone()
    }
}

fn with_fault(status: RunStatus, fault: Option<Error>) -> RunStatus {
    match (&status.need, fault) {
        (Some(Need::Resume), Some(error)) => RunStatus {
            outcome: Some(Outcome::Incomplete),
            need: Some(Need::Retry { error }),
            ..status
        },
        _ => status,
    }
}
