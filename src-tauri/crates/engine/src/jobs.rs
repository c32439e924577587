//! Carries out the jobs that the rules call for. Each can be dropped at any point and begun again.

mod capture;
mod folder_watch;
mod guide;
mod host;
mod proof;
mod site;
mod stopwatch;
mod turn;

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use convene_flow::{Input, Job, Output, Span, scope::Scope};
use convene_protocol::{CommitId, FileChange, Result, Runner, TaskId};
use convene_workspace::Merge;
use futures::FutureExt;

pub(crate) use host::TurnHost;
pub(crate) use site::Site;

use crate::{Engine, driver::RunDriver, internal, now};

pub(crate) async fn perform(engine: &Engine, driver: &Arc<RunDriver>, job: &Job) -> Output {
    let work = async {
        let site = || Site::open(engine, driver);
        match job {
            Job::Turn(id) => turn::take(engine, driver, id).await,
            Job::Snapshot { unapplied } => {
                restrict_members(engine, driver).await?;
                let applied = driver.read(engine, |run| run.applied_parts().to_vec())?;
                let site = site().await?;
                let output = snapshot(&site, unapplied.as_ref(), &applied).await?;
                if let Output::Merged { span, .. } = &output {
                    let setup = driver.read(engine, |run| run.setup().clone())?;
                    let guide = guide::read(&site, &setup, span).await?;
                    driver.submit(engine, Input::Guide { guide })?;
                }
                Ok(output)
            }
            Job::Baseline {
                start,
                commands,
                approved,
            } => proof::baseline(&site().await?, start, commands, *approved).await,
            Job::Prove {
                of,
                origin,
                work,
                commands,
            } => proof::prove(&site().await?, of, origin, work, commands).await,
            Job::Uncommitted { snapshot } => {
                let site = site().await?;
                let (limit, redactor) = (capture::MAX_PATCH_BYTES, site.redactor().await?);
                let patch = site.project.uncommitted(snapshot, limit, &redactor).await;
                Ok(Output::Patch(patch?))
            }
            Job::Alarm { at } => {
                // Timers stand still while the computer sleeps, so the clock is read each minute.
                while let left @ 1.. = at.saturating_sub(now()) {
                    tokio::time::sleep(Duration::from_millis(left.min(60_000))).await;
                }
                Ok(Output::Rang)
            }
            Job::Survey { at, patterns } => survey(&site().await?, at, patterns).await,
            Job::Rebase { task, work, onto } => rebase(&site().await?, task, work, onto).await,
            Job::Merge { task, work, result } => {
                let known = driver.read(engine, |run| run.changes_of(result).to_vec())?;
                merge(&site().await?, task, work, result, known).await
            }
        }
    };
    caught(work).await.unwrap_or_else(Output::Failed)
}

/// A fault of ours becomes an error, rather than leave the run waiting for ever.
pub(crate) async fn caught<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let caught = AssertUnwindSafe(work).catch_unwind().await;
    caught.unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(internal(text.unwrap_or("panic")))
    })
}

/// Finds the members that cannot work in our copies, before any task is planned for them.
async fn restrict_members(engine: &Engine, driver: &Arc<RunDriver>) -> Result<()> {
    let members = driver.read(engine, |run| run.setup().members.clone())?;
    for member in members
        .into_iter()
        .filter(|member| member.outside && member.can_write())
    {
        let runner = engine
            .store()
            .agent(&member.id)?
            .map(|agent| agent.settings.runner);
        if let Some(Runner::Openclaw(on)) = runner
            && let Some(cause) = engine.gateway_restriction(&on).await
        {
            let agent = member.handle;
            driver.submit(engine, Input::Restrict { agent, cause })?;
        }
    }
    Ok(())
}

async fn snapshot(site: &Site<'_>, unapplied: Option<&Span>, applied: &[Span]) -> Result<Output> {
    let base = site.project.snapshot().await?;
    site.keep("start", &base).await?;
    let (head, mut conflicts) = match unapplied {
        Some(earlier) => merged(site, &rest_of(site, earlier, applied).await?, &base).await?,
        None => (base.clone(), Vec::new()),
    };
    site.keep("result", &head).await?;
    // Markers from an earlier snapshot merge cleanly, and are no more resolved for that.
    conflicts.extend(site.project.conflicted(&base, &head).await?);
    conflicts.sort();
    conflicts.dedup();
    output(site, base, head, conflicts).await
}

/// What was applied is the user's now, to edit or delete, and must not come back.
async fn rest_of(site: &Site<'_>, result: &Span, applied: &[Span]) -> Result<Span> {
    let mut rest = result.clone();
    for part in applied {
        if let Merge::Clean(base) = site
            .project
            .merge(&part.base, &rest.base, &part.head)
            .await?
        {
            rest.base = base;
        }
    }
    Ok(rest)
}

async fn survey(site: &Site<'_>, at: &CommitId, patterns: &[String]) -> Result<Output> {
    let paths = site.project.paths(at).await?;
    let mut unmatched = Vec::new();
    for pattern in patterns {
        let scope = Scope::any_case(std::slice::from_ref(pattern))?;
        if !paths.iter().any(|path| scope.covers(path)) {
            unmatched.push(pattern.clone());
        }
    }
    Ok(Output::Unmatched(unmatched))
}

async fn rebase(site: &Site<'_>, task: &TaskId, work: &Span, onto: &CommitId) -> Result<Output> {
    let (head, conflicts) = merged(site, work, onto).await?;
    site.project.keep(&site.name_of(task)?, &head).await?;
    output(site, onto.clone(), head, conflicts).await
}

/// `known` is what `result` changes, or some of that.
async fn merge(
    site: &Site<'_>,
    task: &TaskId,
    work: &Span,
    result: &Span,
    known: Vec<FileChange>,
) -> Result<Output> {
    let (head, conflicts) = merged(site, work, &result.head).await?;
    if !conflicts.is_empty() {
        site.project.keep(&site.name_of(task)?, &head).await?;
        return output(site, result.head.clone(), head, conflicts).await;
    }
    site.keep("result", &head).await?;
    let base = result.base.clone();
    Ok(Output::Merged {
        changes: site
            .project
            .changes_after(&base, &head, &result.head, known)
            .await?,
        span: Span { base, head },
        conflicts,
    })
}

async fn merged(site: &Site<'_>, work: &Span, onto: &CommitId) -> Result<(CommitId, Vec<String>)> {
    Ok(
        match site.project.merge(&work.base, onto, &work.head).await? {
            Merge::Clean(head) => (head, Vec::new()),
            Merge::Conflict { paths, marked } => (marked, paths),
        },
    )
}

async fn output(
    site: &Site<'_>,
    base: CommitId,
    head: CommitId,
    conflicts: Vec<String>,
) -> Result<Output> {
    let changes = site.project.changes(&base, &head).await?;
    Ok(Output::Merged {
        span: Span { base, head },
        changes,
        conflicts,
    })
}
