//! Reading a result's changes, and remembering what the user has seen of them.

use convene_flow::{Looks, Span};
use convene_protocol::{
    AppError, DiffFiles, DiffHit, DiffScope, FileDiff, Result,
    command::{ChatMarkViewed, RunDiff, RunFiles, RunFind, RunLines},
};

use crate::{
    Engine,
    driver::{RunDriver, RunProject},
    locks::Lockable,
};

/// The changes that a scope stands for.
struct Changes<'a> {
    run: RunProject<'a>,
    span: Span,
    /// In order. What has been applied is no longer among a waiting result's.
    only: Option<Vec<String>>,
}

impl Engine {
    pub async fn run_files(&self, RunFiles { run, scope }: RunFiles) -> Result<DiffFiles> {
        let driver = self.runs.driver(&run)?;
        let Changes { run, span, only } = self.changes_in(&driver, &scope).await?;
        let mut files = run.project.diff_files(&span.base, &span.head, only).await?;
        let (chat, result) =
            driver.read(|run| (run.setup().chat.clone(), run.standing_result().ok()))?;
        let _held = self.locks.hold(Lockable::Result(chat.clone())).await;
        let mut looks: Looks = self.data.store.looks(&chat)?;
        for file in &mut files {
            file.viewed = looks.viewed(&file.change.path, &file.version);
        }
        if scope == DiffScope::Run && result.as_ref() == Some(&span) {
            looks.note(&span);
            self.data.store.save_looks(&chat, &looks)?;
        }
        let has_earlier_look = match result
            .as_ref()
            .and_then(|it| Some((it, looks.earlier_than(it)?)))
        {
            Some((result, earlier)) => run.project.builds_on(&result.head, &earlier.head).await?,
            None => false,
        };
        Ok(DiffFiles {
            head: span.head,
            files,
            has_earlier_look,
        })
    }

    pub async fn run_diff(
        &self,
        RunDiff {
            run,
            scope,
            path,
            from,
        }: RunDiff,
    ) -> Result<FileDiff> {
        let driver = self.runs.driver(&run)?;
        let Changes { run, span, .. } = self.changes_in(&driver, &scope).await?;
        Ok(run
            .project
            .diff(&span.base, &span.head, &path, from)
            .await?)
    }

    pub async fn run_lines(&self, request: RunLines) -> Result<Vec<String>> {
        let driver = self.runs.driver(&request.run)?;
        let Changes { run, span, .. } = self.changes_in(&driver, &request.scope).await?;
        Ok(run
            .project
            .lines(&span.head, &request.path, request.first, request.count)
            .await?)
    }

    pub async fn run_find(&self, RunFind { run, scope, query }: RunFind) -> Result<Vec<DiffHit>> {
        if query.is_empty() {
            return Ok(Vec::new());
        }
        let driver = self.runs.driver(&run)?;
        let Changes { run, span, only } = self.changes_in(&driver, &scope).await?;
        Ok(run
            .project
            .find(&span.base, &span.head, only, &query)
            .await?)
    }

    pub async fn chat_mark_viewed(
        &self,
        ChatMarkViewed {
            chat,
            path,
            version,
        }: ChatMarkViewed,
    ) -> Result<()> {
        let _held = self.locks.hold(Lockable::Result(chat.clone())).await;
        let mut looks: Looks = self.data.store.looks(&chat)?;
        looks.mark(path, version);
        self.data.store.save_looks(&chat, &looks)
    }

    async fn changes_in<'a>(
        &self,
        driver: &'a RunDriver,
        scope: &DiffScope,
    ) -> Result<Changes<'a>> {
        let (chat, span, only) = driver.read(|run| {
            let span = match scope {
                DiffScope::Run | DiffScope::SinceLastLook => run.result(),
                DiffScope::Task { task } => run.work_of(task),
            };
            let waiting = Vec::from_iter(run.unapplied().map(|it| it.path.clone()));
            let is_partly_applied =
                *scope == DiffScope::Run && run.latest_apply().is_some() && !waiting.is_empty();
            (
                run.setup().chat.clone(),
                span.cloned(),
                is_partly_applied.then_some(waiting),
            )
        })?;
        let (run, mut span) = (
            RunProject::open(driver).await?,
            span.ok_or(AppError::NothingToApply)?,
        );
        if *scope == DiffScope::SinceLastLook
            && let Some(earlier) = self.data.store.looks::<Looks>(&chat)?.earlier_than(&span)
        {
            span = run.since(earlier, &span).await?;
        }
        Ok(Changes { run, span, only })
    }
}
