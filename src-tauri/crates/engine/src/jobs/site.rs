//! A run's project, and the names that its copies and commits have there.

use std::path::Path;

use convene_protocol::{AppError, CommitId, Result, SessionKey, TaskId};
use convene_workspace::{Environment, Project, Worktree};

use crate::{Engine, driver::RunDriver};

pub(crate) struct Site<'a> {
    engine: &'a Engine,
    driver: &'a RunDriver,
    pub project: Project,
}

impl<'a> Site<'a> {
    pub async fn open(engine: &'a Engine, driver: &'a RunDriver) -> Result<Self> {
        let folder = driver.read(engine, |run| run.setup().settings.folder.clone())?;
        let project =
            Project::open(&engine.0.home, Path::new(&folder.ok_or(AppError::NotNow)?)).await?;
        Ok(Self {
            engine,
            driver,
            project,
        })
    }

    pub fn name(&self, what: &str) -> String {
        format!("{}/{what}", self.driver.id)
    }

    /// By its place in the plan, since an id is a model's text.
    pub fn name_of(&self, task: &TaskId) -> Result<String> {
        let place = self.driver.read(self.engine, |run| run.place_of(task))?;
        let place = place.ok_or_else(|| AppError::TaskNotFound {
            task: task.to_string(),
        })?;
        Ok(self.name(&format!("task-{place}")))
    }

    /// The user's folder as the run found it.
    pub fn snapshot(&self) -> Result<CommitId> {
        let base = self.driver.read(self.engine, |run| {
            run.result().map(|result| result.base.clone())
        })?;
        Ok(base.ok_or(AppError::NotNow)?)
    }

    pub async fn keep(&self, what: &str, commit: &CommitId) -> Result<()> {
        Ok(self.project.keep(&self.name(what), commit).await?)
    }

    pub async fn worktree(&self, owner: &str, at: &CommitId, stamp: &str) -> Result<Worktree> {
        let environment = self.environment()?;
        let _leasing = self.driver.lease().await;
        Ok(self
            .project
            .worktree(owner, at, stamp, &environment)
            .await?)
    }

    pub async fn session_worktree(
        &self,
        owner: &str,
        session: &SessionKey,
        at: &CommitId,
        stamp: &str,
    ) -> Result<Worktree> {
        let environment = self.environment()?;
        let _leasing = self.driver.lease().await;
        Ok(self
            .project
            .session_worktree(owner, session.as_str(), at, stamp, &environment)
            .await?)
    }

    fn environment(&self) -> Result<Environment> {
        let settings = self
            .driver
            .read(self.engine, |run| run.setup().settings.clone())?;
        Ok(Environment {
            setup: settings.setup,
            copy_files: settings.copy_files,
            checks_network: settings.checks_network && !settings.local_only,
            commands_network: settings.commands_network && !settings.local_only,
            hidden_variables: self.engine.key_variables()?,
        })
    }
}
