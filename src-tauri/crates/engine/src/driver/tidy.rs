//! Gives back the copies of the project that a run no longer needs.

use std::sync::Arc;

use convene_flow::{Commit, Event};
use convene_protocol::{Result, TaskId};

use super::{RunDriver, State};
use crate::{Engine, jobs::Site, lock};

impl RunDriver {
    pub(super) fn tidy_after(
        self: &Arc<Self>,
        engine: &Engine,
        state: &mut State,
        commit: &Commit,
    ) {
        let ended = commit
            .events
            .iter()
            .filter_map(|logged| match &logged.event {
                Event::TaskEnded { task, .. } => Some(task.clone()),
                _ => None,
            });
        let ended: Vec<_> = ended.collect();
        if state.run.result().is_some() && !(ended.is_empty() && state.run.needs_copy(None)) {
            self.spawn_tidy(engine, state, ended);
        }
    }

    /// For a run that another has followed, and that may have been stopped with copies in use.
    pub fn retire(self: &Arc<Self>, engine: &Engine) {
        let mut state = lock(&self.state);
        if state.run.result().is_some() && state.run.needs_copy(None) {
            self.spawn_tidy(engine, &mut state, Vec::new());
        }
    }

    fn spawn_tidy(self: &Arc<Self>, engine: &Engine, state: &mut State, ended: Vec<TaskId>) {
        let (driver, engine) = (self.clone(), engine.clone());
        let task = tokio::spawn(async move {
            if let Err(error) = driver.tidy(&engine, &ended).await {
                tracing::warn!(?error, run = %driver.id, "a copy of the project was not given back");
            }
        });
        state.ending.push((None, task));
    }

    /// Goes by how the run stands now, since the user may have reopened a task meanwhile.
    async fn tidy(&self, engine: &Engine, ended: &[TaskId]) -> Result<()> {
        let site = Site::open(engine, self).await?;
        let _leasing = self.leasing.write().await;
        let (chat, in_use) = self.read(engine, |run| {
            (run.setup().chat.clone(), run.needs_copy(None))
        })?;
        if !in_use || engine.store().latest_run(&chat)?.as_ref() != Some(&self.id) {
            return Ok(site.project.release_all(self.id.as_str()).await?);
        }
        for task in ended {
            if !self.read(engine, |run| run.needs_copy(Some(task)))? {
                site.project.release(&site.name_of(task)?).await?;
            }
        }
        Ok(())
    }
}
