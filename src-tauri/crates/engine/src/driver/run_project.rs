//! A run's project, and the names that its copies and commits have there.

use std::{fs::File, path::Path, sync::Arc};

use convene_flow::{Purpose, Run, Span, shipment::Shipment};
use convene_proof::{Prover, lab::Lab};
use convene_protocol::{
    AppError, CommitId, Handle, Result, SessionKey, TaskId, TeamSettings, text::stable_hash,
};
use convene_workspace::{Edit, Environment, Merge, Project, Redactor, Worktree};

use crate::driver::RunDriver;

/// The user's project, with the names and settings under which one run has copies of it.
pub(crate) struct RunProject<'a> {
    driver: &'a RunDriver,
    pub project: Project,
}

impl<'a> RunProject<'a> {
    pub async fn open(driver: &'a RunDriver) -> Result<Self> {
        let folder = driver.read(|run| run.setup().settings.folder.clone())?;
        let project = Project::open(
            &driver.data.home,
            Path::new(&folder.ok_or(AppError::NotNow)?),
        )
        .await?;
        Ok(Self { driver, project })
    }

    pub fn name(&self, what: &str) -> String {
        format!("{}/{what}", self.driver.id)
    }

    /// Of the copy that turns outside tasks share.
    pub fn name_of_shared(&self) -> String {
        self.name("team")
    }

    /// Of the copy in which such a turn runs commands. It is given back with the shared one at the latest.
    pub fn name_of_throwaway(&self, agent: &Handle) -> String {
        format!("{}/{agent}", self.name_of_shared())
    }

    /// Of the folder in which the user opens its conversation's results.
    pub fn name_of_checkout(&self) -> Result<String> {
        self.driver
            .read(|run| format!("chat-{:x}", stable_hash(run.setup().chat.as_str())))
    }

    /// What the user has edited there, and the result does not have.
    pub async fn edits(&self) -> Result<Option<Span>> {
        let edits = self
            .project
            .checkout_edits(&self.name_of_checkout()?)
            .await?;
        Ok(edits
            .filter(|[before, now]| before != now)
            .map(|[base, head]| Span { base, head }))
    }

    /// So that the user does not take a result for one that has their edits.
    pub async fn require_no_edits(&self) -> Result<()> {
        match self.edits().await? {
            None => Ok(()),
            Some(edits) => Err(AppError::EditsWaiting {
                paths: self.paths_in(&edits).await?,
            }
            .into()),
        }
    }

    pub async fn paths_in(&self, Span { base, head }: &Span) -> Result<Vec<String>> {
        Ok(self
            .project
            .changes(base, head)
            .await?
            .into_iter()
            .map(|it| it.path)
            .collect())
    }

    /// `onto` with `work` merged in, and the files that conflict.
    pub async fn merged(&self, work: &Span, onto: &CommitId) -> Result<(CommitId, Vec<String>)> {
        Ok(
            match self.project.merge(&work.base, onto, &work.head).await? {
                Merge::Clean(head) => (head, Vec::new()),
                Merge::Conflict { paths, marked } => (marked, paths),
            },
        )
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

    /// Of an unapplied result, what the user does not have from a commit on its branch.
    pub async fn not_in_history(&self, result: &Span) -> Result<Span> {
        let chat = self.driver.read(|run| run.setup().chat.clone())?;
        match self.driver.data.store.shipment::<Shipment>(&chat)? {
            Some(shipment) if self.project.head_has(&shipment.commit).await? => {
                self.since(&shipment.result, result).await
            }
            _ => Ok(result.clone()),
        }
    }

    /// From `earlier`, on the folder as `result` found it, to `result`.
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

    /// By its place in the plan, since an id is a model's text.
    pub fn name_of(&self, task: &TaskId) -> Result<String> {
        let place = self.driver.read(|run| run.place_of(task))?;
        let place = place.ok_or_else(|| AppError::TaskNotFound {
            task: task.to_string(),
        })?;
        Ok(self.name(&format!("task-{place}")))
    }

    /// Of the copy that a turn keeps to itself: its task's, or the one for blind tests.
    pub fn name_of_own(&self, purpose: &Purpose) -> Result<Option<String>> {
        match purpose {
            Purpose::Accept => Ok(Some(self.name("accept"))),
            _ => purpose.task().map(|task| self.name_of(task)).transpose(),
        }
    }

    /// The user's folder as the run found it.
    pub fn snapshot(&self) -> Result<CommitId> {
        let base = self
            .driver
            .read(|run| run.result().map(|result| result.base.clone()))?;
        Ok(base.ok_or(AppError::NotNow)?)
    }

    pub fn branch(&self) -> Option<String> {
        convene_workspace::branch_of(&self.driver.data.home, self.project.folder())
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

    /// Checks have a copy that no agent works in. They share one unless they may run at once.
    pub async fn prover(&self, task: Option<&TaskId>) -> Result<Prover> {
        let at_once = |run: &Run| run.setup().settings.parallel_checks;
        let owner = match task {
            Some(task) if self.driver.read(at_once)? => {
                format!("{}/checks", self.name_of(task)?)
            }
            _ => self.name("checks"),
        };
        drop(self.driver.lease().await);
        Ok(Prover {
            lab: Lab {
                project: self.project.clone(),
                owner,
                environment: self.environment()?,
            },
            memory: self.driver.results.clone(),
        })
    }

    /// Waits for other conversations' checks, unless the team says that checks share nothing.
    pub async fn turn_to_check(&self) -> Result<Option<Arc<File>>> {
        if self
            .driver
            .read(|run| run.setup().settings.parallel_checks)?
        {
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
