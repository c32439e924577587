//! What the user does with a run's result.

use std::sync::Arc;

use convene_flow::{Applied, Input, Logged, Run, Span, ToApply};
use convene_protocol::{
    AppError, Result, RunId,
    command::{RunApply, RunDiscard, RunTakeBack, RunUndo},
};

use crate::{
    Engine, blocking,
    driver::{RunDriver, RunProject},
};

impl Engine {
    pub async fn run_apply(&self, request: RunApply) -> Result<()> {
        let (run, paths, on_branch) = (request.run, request.paths, request.on_branch);
        let driver = self.runs.driver(&run)?;
        let _held = (driver.decision_lock.lock().await, driver.claim().await?);
        let is_superseded = self.store().is_superseded(&run)?;
        let ToApply { id, result, paths } =
            driver.read(|run| run.to_apply(paths, is_superseded))??;
        let run_project = RunProject::open(&driver).await?;
        run_project.require_no_edits().await?;
        let branch = run_project.branch();
        driver.read(|run| run.may_apply_on(branch.as_deref(), on_branch.as_deref()))??;
        self.sync_store().await?;
        let (project, Span { base, head }) = (&run_project.project, &result);
        let done = project.apply(&id, base, head, Some(&paths)).await?;
        // The folder has changed, which must be logged whatever else fails.
        let install = project.install_after(&done.before, &done.after).await;
        let install =
            install.inspect_err(|error| tracing::warn!(?error, "what to install is not known"));
        let folder = Span {
            base: done.before,
            head: done.after,
        };
        let applied = Applied {
            id,
            folder,
            paths,
            branch,
            install: install.unwrap_or_default(),
        };
        driver.submit(Input::Applied { applied }).await?;
        self.forget_if_settled(&driver).await;
        Ok(())
    }

    /// An earlier run's result is then ready to be applied again.
    pub async fn run_undo(&self, RunUndo { run, on_branch }: RunUndo) -> Result<()> {
        let driver = self.runs.driver(&run)?;
        let _held = (driver.decision_lock.lock().await, driver.claim().await?);
        if driver.read(|run| run.latest_apply().is_some())? {
            return self.undo(&driver, on_branch.as_deref()).await;
        }
        let earlier = self.runs.earlier_apply(&driver)?;
        let earlier = earlier.ok_or(AppError::NothingToUndo)?;
        let _claim = earlier.claim().await?;
        self.undo(&earlier, on_branch.as_deref()).await?;
        // A result that still waits here must stay in view.
        let left = |run: &Run| (!run.holds_work()).then(|| run.hand_back(crate::now()));
        if let Some(conversation) = driver.read(left)? {
            self.store()
                .return_to::<Logged>(&earlier.id, &conversation, None)?;
            self.data.announce(Some(&driver.chat));
        }
        Ok(())
    }

    async fn undo(&self, driver: &Arc<RunDriver>, on_branch: Option<&str>) -> Result<()> {
        let latest = driver.read(|run| run.latest_apply().cloned().zip(run.result().cloned()))?;
        let (Applied { id, folder, .. }, result) = latest.ok_or(AppError::NothingToUndo)?;
        let run_project = RunProject::open(driver).await?;
        let branch = run_project.branch();
        driver.read(|run| run.may_undo_on(branch.as_deref(), on_branch))??;
        run_project.keep("start", &result.base).await?;
        run_project.keep("result", &result.head).await?;
        self.sync_store().await?;
        run_project.undo(&id, folder).await?;
        driver.submit(Input::Undone).await
    }

    /// The result, or what is left of it to apply, as a patch.
    pub async fn run_patch(&self, run: &RunId) -> Result<Vec<u8>> {
        let driver = self.runs.driver(run)?;
        let Span { base, head } = driver.standing_result()?;
        let changes = self.runs.view(&driver)?.changes;
        let paths = changes.into_iter().map(|it| it.path).collect();
        let project = RunProject::open(&driver).await?.project;
        Ok(project.git_patch(&base, &head, paths).await?)
    }

    /// Waits until all that is stored is on the disk.
    async fn sync_store(&self) -> Result<()> {
        let engine = self.clone();
        blocking(move || engine.store().sync()).await
    }

    pub async fn run_take_back(&self, RunTakeBack { run, after }: RunTakeBack) -> Result<()> {
        let driver = self.runs.driver(&run)?;
        let run_project = RunProject::open(&driver).await?;
        let branch = run_project.branch();
        let changes = driver.read(|run| run.to_take_back(after.as_ref(), branch.as_deref()))??;
        for change in changes {
            let id = run_project.name(change.head.as_str());
            run_project.undo(&id, change).await?;
        }
        Ok(())
    }

    pub async fn run_discard(&self, RunDiscard { run }: RunDiscard) -> Result<()> {
        let driver = self.runs.driver(&run)?;
        let _held = driver.decision_lock.lock().await;
        driver.submit(Input::Discard).await?;
        self.forget_if_settled(&driver).await;
        Ok(())
    }

    /// Drops the names and folders of a result that is applied or discarded, and of the earlier
    /// runs that it grew from. The user has what they asked for, so a failure here is only logged.
    async fn forget_if_settled(&self, driver: &RunDriver) {
        let forget = async {
            if !driver.read(Run::is_spent)? {
                return Ok(());
            }
            let project = RunProject::open(driver).await?.project;
            let runs = self.store().runs_of_chat(&driver.chat)?;
            let earlier = runs.iter().take_while(|run| **run != driver.id);
            for run in earlier.chain([&driver.id]) {
                project.forget(run.as_str()).await?;
            }
            project.forget(&driver.name_of_checkout()).await?;
            Ok::<_, convene_protocol::Error>(())
        };
        if let Err(error) = forget.await {
            tracing::warn!(?error, run = %driver.id, "a settled result's copies stay behind");
        }
    }
}
