//! A run as its user sees it, with what its own log cannot say: who drives it, what it has cost,
//! and what later runs have done.

use convene_flow::{Driver, Job, Run, Spending};
use convene_protocol::{Error, Need, Outcome, Result, RunStatus, RunView};

use super::RunDriver;
use crate::lock;

impl RunDriver {
    /// Reads the run, and says who drives it.
    pub fn observe<T>(&self, read: impl FnOnce(&Run, Driver) -> T) -> Result<T> {
        // Asked first: a driver that has let go since has written all that it will.
        let elsewhere = self.lock_file.is_claimed_elsewhere();
        let state = self.state()?;
        let driver = match state.working.is_empty() {
            false => Driver::Here,
            true if elsewhere && !state.run.jobs().is_empty() => Driver::Elsewhere,
            true => Driver::Nobody,
        };
        Ok(read(&state.run, driver))
    }

    /// Whether it is at work in this process, and on more than checks that only inform the user.
    pub fn is_at_work(&self) -> bool {
        let state = lock(&self.state);
        let mut jobs = state.working.keys();
        jobs.any(|job| matches!(job, Job::Turn(_)) || state.run.waits_on(job))
    }

    pub fn status(&self) -> Result<RunStatus> {
        self.standing(|_, _, status| status)
    }

    /// The run and its status, as of one moment.
    pub fn standing<T>(&self, read: impl FnOnce(&Run, Driver, RunStatus) -> T) -> Result<T> {
        let fault = self.fault();
        self.observe(|run, driver| read(run, driver, with_fault(run.status(driver), fault)))
    }

    /// See [`crate::runs::Runs::view`], which also looks at earlier runs.
    pub fn view(&self) -> Result<RunView> {
        let view = self.observe(|run, driver| {
            let mut spending = Spending::default();
            for (agent, task, usage) in self.data.store.spending(&self.id)? {
                spending.add(agent, task, usage);
            }
            let view = run.view(driver, &spending);
            Ok::<_, Error>(match self.data.store.is_superseded(&self.id)? {
                true => run.as_superseded(view),
                false => view,
            })
        })??;
        let status = with_fault(view.status.clone(), self.fault());
        Ok(RunView { status, ..view })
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
