//! Reading a result's changes, and remembering what the user has seen of them.

use convene_flow::{ReviewProgress, Run, Span};
use convene_protocol::{
    AppError, DiffFiles, DiffHit, DiffScope, FileDiff, Result, RunId,
    command::{ChatMarkViewed, RunDiff, RunFiles, RunFind, RunLines},
};
use convene_workspace::Project;

use crate::{Engine, driver::RunProject, locks::Lockable};

impl Engine {
    pub async fn run_files(&self, RunFiles { run, scope }: RunFiles) -> Result<DiffFiles> {
        let driver = self.runs.driver(&run)?;
        let (project, span, only) = self.changes_in(&run, &scope).await?;
        let mut files = project.diff_files(&span.base, &span.head, only).await?;
        let (chat, result) = (&driver.chat, driver.read(Run::standing_result)?.ok());
        let _held = self.locks.hold(Lockable::Result(chat.clone())).await;
        let mut progress: ReviewProgress = self.store().review_progress(chat)?;
        for file in &mut files {
            file.viewed = progress.viewed(&file.change.path, &file.version);
        }
        if scope == DiffScope::Run && result.as_ref() == Some(&span) {
            progress.note(&span);
            self.store().save_review_progress(chat, &progress)?;
        }
        let mut has_earlier_look = false;
        if let Some(result) = &result
            && let Some(earlier) = progress.earlier_than(result)
        {
            has_earlier_look = project.builds_on(&result.head, &earlier.head).await?;
        }
        Ok(DiffFiles {
            head: span.head,
            files,
            has_earlier_look,
        })
    }

    pub async fn run_diff(&self, request: RunDiff) -> Result<FileDiff> {
        let (project, Span { base, head }, _) =
            self.changes_in(&request.run, &request.scope).await?;
        let diff = project.diff(&base, &head, &request.path, request.from);
        Ok(diff.await?)
    }

    pub async fn run_lines(&self, request: RunLines) -> Result<Vec<String>> {
        let (project, span, _) = self.changes_in(&request.run, &request.scope).await?;
        let lines = project.lines(&span.head, &request.path, request.first, request.count);
        Ok(lines.await?)
    }

    pub async fn run_find(&self, RunFind { run, scope, query }: RunFind) -> Result<Vec<DiffHit>> {
        if query.is_empty() {
            return Ok(Vec::new());
        }
        let (project, span, only) = self.changes_in(&run, &scope).await?;
        Ok(project.find(&span.base, &span.head, only, &query).await?)
    }

    pub async fn chat_mark_viewed(&self, request: ChatMarkViewed) -> Result<()> {
        let chat = &request.chat;
        let _held = self.locks.hold(Lockable::Result(chat.clone())).await;
        let mut progress: ReviewProgress = self.store().review_progress(chat)?;
        progress.mark(request.path, request.version);
        self.store().save_review_progress(chat, &progress)
    }

    /// The changes that a scope stands for. Once some are applied, only the listed paths are still among them.
    async fn changes_in(
        &self,
        run: &RunId,
        scope: &DiffScope,
    ) -> Result<(Project, Span, Option<Vec<String>>)> {
        let driver = self.runs.driver(run)?;
        let (span, only) = driver.read(|run| {
            let span = match scope {
                DiffScope::Run | DiffScope::SinceLastLook => run.result(),
                DiffScope::Task { task } => run.work_of(task),
            };
            let waiting = Vec::from_iter(run.unapplied().map(|it| it.path.clone()));
            let is_partly_applied =
                *scope == DiffScope::Run && run.latest_apply().is_some() && !waiting.is_empty();
            (span.cloned(), is_partly_applied.then_some(waiting))
        })?;
        let run = RunProject::open(&driver).await?;
        let mut span = span.ok_or(AppError::NothingToApply)?;
        if *scope == DiffScope::SinceLastLook
            && let Some(earlier) = self
                .store()
                .review_progress::<ReviewProgress>(&driver.chat)?
                .earlier_than(&span)
        {
            span = run.since(earlier, &span).await?;
        }
        Ok((run.project, span, only))
    }
}
