//! Makes the copies of the project that a run is about to need, and gives back those that it is
//! done with.

use std::sync::Arc;

use convene_flow::{Commit, Event, Logged, Run, TaskEvent};
use convene_protocol::{Result, TaskId};
use tokio::sync::RwLockReadGuard;

use super::{RunDriver, RunProject, State, jobs::caught};
use crate::lock;

impl RunDriver {
    pub(super) fn tidy_after(self: &Arc<Self>, state: &mut State, commit: &Commit) {
        let ended = |logged: &Logged| match &logged.event {
            Event::Task {
                task,
                event: TaskEvent::Ended { .. },
            } => Some(task.clone()),
            _ => None,
        };
        let ended = Vec::from_iter(commit.events.iter().filter_map(ended));
        if state.run.result().is_some() && !(ended.is_empty() && state.run.needs_copy(None)) {
            self.spawn_tidy(state, ended);
        }
        match state.run.copies_ahead() {
            Some(_) if state.stocking.as_ref().is_some_and(|it| !it.is_finished()) => {}
            Some(_) if !self.is_closed() => self.spawn_stock(state),
            _ if !state.run.needs_copy(None) => state.stop_stocking(),
            _ => {}
        }
    }

    /// A copy that is on its way back is worth waiting for: a new one must be written whole.
    pub async fn lease(&self) -> RwLockReadGuard<'_, ()> {
        self.tidied().await;
        self.leasing.read().await
    }

    async fn tidied(&self) {
        let mut tidying = self.tidying.subscribe();
        let waited = tidying.wait_for(|count| *count == 0).await;
        drop(waited.expect("we hold the sender"));
    }

    /// Tidies up after a run that another has followed, and that may have been stopped with copies in use.
    pub fn retire(self: &Arc<Self>) {
        let mut state = lock(&self.state);
        if state.run.result().is_some() && state.run.needs_copy(None) {
            self.spawn_tidy(&mut state, Vec::new());
        }
    }

    fn spawn_tidy(self: &Arc<Self>, state: &mut State, ended: Vec<TaskId>) {
        let driver = self.clone();
        self.tidying.send_modify(|count| *count += 1);
        let task = tokio::spawn(async move {
            if let Err(error) = caught(driver.tidy(&ended)).await {
                tracing::warn!(?error, run = %driver.id, "a copy of the project was not given back");
            }
            driver.tidying.send_modify(|count| *count -= 1);
        });
        state.ending.push((None, task));
    }

    fn spawn_stock(self: &Arc<Self>, state: &mut State) {
        let driver = self.clone();
        state.stocking = Some(tokio::spawn(async move {
            if let Err(error) = driver.stock().await {
                tracing::warn!(?error, run = %driver.id, "tasks will make their own copies");
            }
        }));
    }

    async fn stock(&self) -> Result<()> {
        self.tidied().await;
        let run = RunProject::open(self).await?;
        if let Some((count, at)) = self.read(Run::copies_ahead)? {
            run.project.stock(self.id.as_str(), count, &at).await?;
        }
        Ok(())
    }

    /// Goes by how the run stands now, since the user may have reopened a task meanwhile.
    async fn tidy(&self, ended: &[TaskId]) -> Result<()> {
        let run = RunProject::open(self).await?;
        let _leasing = self.leasing.write().await;
        let (in_use, awaited) =
            self.read(|run| (run.needs_copy(None), run.copies_ahead().is_some()))?;
        if !(in_use || awaited) || self.data.store.is_superseded(&self.id)? {
            return Ok(run.project.release_all(self.id.as_str()).await?);
        } else if !in_use {
            return Ok(run.project.release(self.id.as_str()).await?);
        }
        if !self.read(Run::needs_shared_copy)? {
            run.project.release(&run.name_of_shared()).await?;
        }
        for task in ended {
            if !self.read(|run| run.needs_copy(Some(task)))? {
                run.project.release(&run.name_of(task)?).await?;
            }
        }
        Ok(())
    }
}

impl State {
    pub(super) fn stop_stocking(&mut self) {
        if let Some(task) = self.stocking.take() {
            task.abort();
            self.ending.push((None, task));
        }
    }
}
