//! A run's project, and the names that its copies and commits have there.

use std::{fs::File, sync::Arc};

use convene_flow::{Purpose, Run, Span, shipment::Shipment};
use convene_proof::{Prover, executor::CheckExecutor};
use convene_protocol::{
    AppError, CommitId, Handle, Result, SessionKey, TaskId, TeamSettings, text::stable_hash,
};
use convene_workspace::{Applied, Edit, Environment, Merge, Project, Redactor, Worktree};

use crate::driver::RunDriver;

impl RunDriver {
    /// The name of the folder in which the user opens its conversation's results.
    pub fn name_of_checkout(&self) -> String {
        format!("chat-{:x}", stable_hash(self.chat.as_str()))
    }
}

/// The user's project, with the names and settings under which one run has copies of it.
pub(crate) struct RunProject<'a> {
    driver: &'a RunDriver,
    pub project: Project,
}

impl<'a> RunProject<'a> {
    pub async fn open(driver: &'a RunDriver) -> Result<Self> {
        let project = Project::open(&driver.data.home, driver.folder()?.as_ref()).await?;
        Ok(Self { driver, project })
    }

    pub fn name(&self, what: &str) -> String {
        format!("{}/{what}", self.driver.id)
    }

    /// The name of the copy that turns outside tasks share.
    pub fn name_of_shared(&self) -> String {
        self.name("team")
    }

    /// The name of the copy in which such a turn runs commands. It is given back with the shared one at the latest.
    pub fn name_of_throwaway(&self, agent: &Handle) -> String {
        format!("{}/{agent}", self.name_of_shared())
    }

    /// What the user has edited there, and the result does not have.
    pub async fn edits(&self) -> Result<Option<Span>> {
        let name = self.driver.name_of_checkout();
        let edits = self.project.checkout_edits(&name).await?;
        let edits = edits.map(|[base, head]| Span { base, head });
        Ok(edits.filter(|it| it.base != it.head))
    }

    /// Fails while the opened result has edits, so that the user does not take a result for one that has them.
    pub async fn require_no_edits(&self) -> Result<()> {
        let Some(edits) = self.edits().await? else {
            return Ok(());
        };
        let paths = self.paths_in(&edits).await?;
        Err(AppError::EditsWaiting { paths }.into())
    }

    pub async fn paths_in(&self, Span { base, head }: &Span) -> Result<Vec<String>> {
        let changes = self.project.changes(base, head).await?;
        Ok(changes.into_iter().map(|it| it.path).collect())
    }

    /// `onto` with `work` merged in, and the files that conflict.
    pub async fn merged(&self, work: &Span, onto: &CommitId) -> Result<(CommitId, Vec<String>)> {
        match self.project.merge(&work.base, onto, &work.head).await? {
            Merge::Clean(head) => Ok((head, Vec::new())),
            Merge::Conflict { paths, marked } => Ok((marked, paths)),
        }
    }

    /// What `result` adds to an `earlier` one, without what the user has done in their folder meanwhile.
    pub async fn since(&self, earlier: &Span, result: &Span) -> Result<Span> {
        match self.project.builds_on(&result.head, &earlier.head).await? {
            true => self.instead_of(earlier, result).await,
            false => Ok(result.clone()),
        }
    }

    /// What brings the branch up to `result`.
    pub async fn unshipped(&self, shipment: Option<&Shipment>, result: &Span) -> Result<Span> {
        match shipment {
            Some(shipment) if shipment.is_rewound => {
                self.instead_of(&shipment.result, result).await
            }
            Some(shipment) => self.since(&shipment.result, result).await,
            None => Ok(result.clone()),
        }
    }

    pub async fn has_unshipped(&self, shipment: Option<&Shipment>, result: &Span) -> Result<bool> {
        let unshipped = self.unshipped(shipment, result).await?;
        Ok(!self.paths_in(&unshipped).await?.is_empty())
    }

    /// The part of an unapplied result that the user does not have from a commit on its branch.
    pub async fn not_in_history(&self, result: &Span) -> Result<Span> {
        match self
            .driver
            .data
            .store
            .shipment::<Shipment>(&self.driver.chat)?
        {
            Some(shipment) if self.project.head_has(&shipment.commit).await? => {
                self.since(&shipment.result, result).await
            }
            _ => Ok(result.clone()),
        }
    }

    /// The change from `earlier`, on the folder as `result` found it, to `result`.
    async fn instead_of(&self, earlier: &Span, result: &Span) -> Result<Span> {
        let (carried, conflicts) = self.merged(earlier, &result.base).await?;
        let of_folder = conflicts.into_iter().map(|path| Edit::Take {
            path,
            from: result.base.clone(),
        });
        Ok(Span {
            base: self.project.edit(&carried, of_folder.collect()).await?,
            head: result.head.clone(),
        })
    }

    /// The name of a task's copy, by its place in the plan, since an id is a model's text.
    pub fn name_of(&self, task: &TaskId) -> Result<String> {
        let place = self.driver.read(|run| run.place_of(task))?;
        let place = place.ok_or_else(|| AppError::TaskNotFound {
            task: task.to_string(),
        })?;
        Ok(self.name(&format!("task-{place}")))
    }

    /// The name of the copy that a turn keeps to itself: its task's, or the one for blind tests.
    pub fn name_of_own(&self, purpose: &Purpose) -> Result<Option<String>> {
        match purpose {
            Purpose::Accept => Ok(Some(self.name("accept"))),
            _ => purpose.task().map(|task| self.name_of(task)).transpose(),
        }
    }

    /// The user's folder as the run found it.
    pub fn snapshot(&self) -> Result<CommitId> {
        let result = self.driver.read(|run| run.result().cloned())?;
        Ok(result.ok_or(AppError::NotNow)?.base)
    }

    pub fn branch(&self) -> Option<String> {
        convene_workspace::branch_of(&self.driver.data.home, self.project.folder())
    }

    /// Takes a change back in the user's folder.
    pub async fn undo(&self, id: &str, change: Span) -> Result<()> {
        let (before, after) = (change.base, change.head);
        self.project.undo(id, &Applied { before, after }).await?;
        Ok(())
    }

    pub async fn keep(&self, what: &str, commit: &CommitId) -> Result<()> {
        Ok(self.project.keep(&self.name(what), commit).await?)
    }

    pub async fn worktree(&self, owner: &str, at: &CommitId, stamp: &str) -> Result<Worktree> {
        let environment = self.environment()?;
        let _leasing = self.driver.lease().await;
        let leasing = self.project.worktree(owner, at, stamp, &environment);
        Ok(leasing.await?)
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
        let (project, session) = (&self.project, session.as_str());
        let leasing = project.session_worktree(owner, session, at, stamp, &environment);
        Ok(leasing.await?)
    }

    /// Checks have a copy that no agent works in. They share one unless they may run at once.
    pub async fn prover(&self, task: Option<&TaskId>) -> Result<Prover> {
        let at_once = self.driver.settings()?.parallel_checks;
        let owner = match task {
            Some(task) if at_once => format!("{}/checks", self.name_of(task)?),
            _ => self.name("checks"),
        };
        drop(self.driver.lease().await);
        let (executor, memory) = (self.executor(owner)?, self.driver.results.clone());
        Ok(Prover { executor, memory })
    }

    pub fn executor(&self, owner: String) -> Result<CheckExecutor> {
        Ok(CheckExecutor {
            project: self.project.clone(),
            owner,
            environment: self.environment()?,
        })
    }

    /// Waits for other conversations' checks, unless the team says that checks share nothing.
    pub async fn turn_to_check(&self) -> Result<Option<Arc<File>>> {
        if self.driver.settings()?.parallel_checks {
            return Ok(None);
        }
        let mut ours = self.driver.turn_to_check.lock().await;
        let turn = match ours.upgrade() {
            Some(turn) => turn,
            None => Arc::new(self.project.turn_to_check().await?),
        };
        *ours = Arc::downgrade(&turn);
        Ok(Some(turn))
    }

    pub fn excused(&self) -> Result<Vec<String>> {
        let excused = |run: &Run| run.setup().excused.iter().cloned().collect();
        self.driver.read(excused)
    }

    pub async fn redactor(&self) -> Result<Redactor> {
        Ok(self.project.redactor(&self.environment()?.secrets).await?)
    }

    pub fn environment(&self) -> Result<Environment> {
        let settings = self.driver.read(|run| TeamSettings {
            setup: run.setup_command().cloned(),
            ..run.setup().settings.clone()
        })?;
        self.driver.shared.runners.environment(&settings)
    }
}
