//! Carries out the jobs that the rules call for. Each can be dropped at any point and begun again.

mod capture;
mod folder_watch;
mod guide;
mod host;
mod proof;
mod review;
mod stopwatch;
mod turn;

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use convene_flow::{Input, Job, Merged, Output, Span, scope::Scope};
use convene_protocol::{CommitId, FileChange, Result, TaskId};
use convene_workspace::Merge;
use futures::FutureExt;

use super::RunProject;
use crate::{driver::RunDriver, internal, now};

pub(crate) async fn perform(driver: &Arc<RunDriver>, job: &Job) -> Output {
    let work = async {
        let run = || RunProject::open(driver);
        match job {
            Job::Turn(id) => turn::take(driver, id).await,
            Job::Snapshot { unapplied } => {
                restrict_members(driver).await?;
                let applied = driver.read(|run| run.applied_parts().to_vec())?;
                let run = run().await?;
                let output = snapshot(&run, unapplied.as_ref(), &applied).await?;
                if let Output::Merged(Merged { span, .. }) = &output {
                    let setup = driver.read(|run| run.setup().clone())?;
                    let guide = guide::read(&run, &setup, span).await?;
                    driver.report(Input::Guide { guide })?;
                }
                Ok(output)
            }
            Job::Baseline {
                start,
                commands,
                approved,
            } => proof::baseline(&run().await?, start, commands, *approved).await,
            Job::Prove {
                of,
                origin,
                work,
                commands,
            } => proof::prove(&run().await?, of, origin, work, commands).await,
            Job::CrossTest {
                task,
                entries,
                commands,
            } => proof::cross_test(&run().await?, task, entries, commands).await,
            Job::TryTests(job) => proof::try_tests(&run().await?, job).await,
            Job::FindChanges { result, request } => {
                review::find_changes(&run().await?, result, request).await
            }
            Job::Alarm { at } => {
                // Timers stand still while the computer sleeps, so the clock is read each minute.
                while let left @ 1.. = at.saturating_sub(now()) {
                    tokio::time::sleep(Duration::from_millis(left.min(60_000))).await;
                }
                Ok(Output::TimerFired)
            }
            Job::Survey { at, patterns } => survey(&run().await?, at, patterns).await,
            Job::Rebase { task, work, onto } => rebase(&run().await?, task, work, onto).await,
            Job::Merge { task, work, result } => {
                let known = driver.read(|run| run.changes_of(result).to_vec())?;
                merge(&run().await?, task, work, result, known).await
            }
        }
    };
    caught(work).await.unwrap_or_else(Output::Failed)
}

/// A fault of ours becomes an error, rather than leave the run waiting for ever.
pub(crate) async fn caught<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let caught = AssertUnwindSafe(work).catch_unwind().await;
    caught.unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        Err(internal(text.unwrap_or("panic")))
    })
}

/// Finds the members that cannot work in our copies, before any task is planned for them.
async fn restrict_members(driver: &Arc<RunDriver>) -> Result<()> {
    let mut members = driver.read(|run| run.setup().members.clone())?;
    members.retain(|member| member.outside && member.can_write());
    for member in members {
        if let Some(agent) = driver.data.store.agent(&member.id)?
            && let Some(cause) = driver.shared.runners.restriction(&agent).await
        {
            let agent = member.handle;
            driver.report(Input::Restrict { agent, cause })?;
        }
    }
    Ok(())
}

async fn snapshot(
    run: &RunProject<'_>,
    unapplied: Option<&Span>,
    applied: &[Span],
) -> Result<Output> {
    let base = run.project.snapshot().await?;
    run.keep("start", &base).await?;
    let (head, mut conflicts) = match unapplied {
        Some(earlier) => {
            run.merged(&rest_of(run, earlier, applied).await?, &base)
                .await?
        }
        None => (base.clone(), Vec::new()),
    };
    run.keep("result", &head).await?;
    // Markers from an earlier snapshot merge cleanly, and are no more resolved for that.
    conflicts.extend(run.project.conflicted(&base, &head).await?);
    conflicts.sort();
    conflicts.dedup();
    output(run, base, head, conflicts).await
}

/// What was applied is the user's now, to edit or delete, and must not come back.
async fn rest_of(run: &RunProject<'_>, result: &Span, applied: &[Span]) -> Result<Span> {
    let mut rest = run.not_in_history(result).await?;
    for part in applied {
        if let Merge::Clean(base) = run
            .project
            .merge(&part.base, &rest.base, &part.head)
            .await?
        {
            rest.base = base;
        }
    }
    Ok(rest)
}

async fn survey(run: &RunProject<'_>, at: &CommitId, patterns: &[String]) -> Result<Output> {
    let paths = run.project.paths(at).await?;
    let mut unmatched = Vec::new();
    for pattern in patterns {
        let scope = Scope::any_case(std::slice::from_ref(pattern))?;
        if !paths.iter().any(|path| scope.covers(path)) {
            unmatched.push(pattern.clone());
        }
    }
    Ok(Output::Unmatched(unmatched))
}

async fn rebase(
    run: &RunProject<'_>,
    task: &TaskId,
    work: &Span,
    onto: &CommitId,
) -> Result<Output> {
    let (head, conflicts) = run.merged(work, onto).await?;
    run.project.keep(&run.name_of(task)?, &head).await?;
    output(run, onto.clone(), head, conflicts).await
}

/// `known` is what `result` changes, or some of that.
async fn merge(
    run: &RunProject<'_>,
    task: &TaskId,
    work: &Span,
    result: &Span,
    known: Vec<FileChange>,
) -> Result<Output> {
    let (head, conflicts) = run.merged(work, &result.head).await?;
    if !conflicts.is_empty() {
        run.project.keep(&run.name_of(task)?, &head).await?;
        return output(run, result.head.clone(), head, conflicts).await;
    }
    run.keep("result", &head).await?;
    let (project, base) = (&run.project, result.base.clone());
    let changes = project.changes_after(&base, &head, &result.head, known);
    Ok(Output::Merged(Merged {
        changes: changes.await?,
        span: Span { base, head },
        conflicts,
    }))
}

async fn output(
    run: &RunProject<'_>,
    base: CommitId,
    head: CommitId,
    conflicts: Vec<String>,
) -> Result<Output> {
    let changes = run.project.changes(&base, &head).await?;
    Ok(Output::Merged(Merged {
        span: Span { base, head },
        changes,
        conflicts,
    }))
}
