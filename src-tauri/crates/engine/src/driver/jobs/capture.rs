//! Commits what a turn left in its copy, and gathers what the rules need to know of it.

use std::path::Path;

use convene_agent::{ImageStore, Leftovers};
use convene_flow::{Candidate, TurnOrder};
use convene_protocol::{CommitId, Error, FileChange, FolderError, Result, Screenshot, text::clip};
use convene_workspace::{LeftOut, Worktree};

use crate::driver::RunProject;

/// The largest size of the diff that a reviewer is sent. It can read the rest in its copy.
pub(super) const MAX_PATCH_BYTES: usize = 60_000;
const MAX_ADDRESS_CHARS: usize = 300;

pub(super) async fn capture(
    run: &RunProject<'_>,
    worktree: &Worktree,
    base: &CommitId,
    order: &TurnOrder,
    name: &str,
) -> Result<Candidate> {
    let (project, written) = (&run.project, worktree.commit(base).await?);
    let LeftOut { moved, ignored } = worktree.left_out(base, &written).await?;
    let (owner, environment) = (format!("{name}/locks"), run.environment()?);
    let locked = project.with_lock_files(&owner, base, &written, &environment);
    let (commit, lock_files) = match locked.await? {
        (_, paths) if paths.iter().any(|it| order.guard.is_off_limits(it)) => (written, Vec::new()),
        locked => locked,
    };
    let files = project.changes(base, &commit).await?;
    let patch = async |from: Option<&CommitId>| match from.filter(|_| order.wants_patch) {
        Some(from) => {
            let redactor = run.redactor().await?;
            let patch = project.patch(from, &commit, MAX_PATCH_BYTES, &redactor);
            patch.await.map_err(Error::from)
        }
        None => Ok(String::new()),
    };
    Ok(Candidate {
        restored: restored(run, &commit, &files, order).await?,
        conflicted: project.conflicted(base, &commit).await?,
        placeholders: worktree.stray_placeholders(base, &commit).await?,
        patch: patch(Some(base)).await?,
        patch_since_review: patch(order.reviewed.as_ref()).await?,
        moved_to_ignored: moved,
        ignored,
        lock_files,
        screenshots: Vec::new(),
        files,
        commit,
    })
}

pub(super) async fn screenshots(
    worktree: &Worktree,
    store: &dyn ImageStore,
) -> Result<Vec<Screenshot>> {
    let mut screenshots = Vec::new();
    for shot in worktree.page_shots().await? {
        let image = store.save(&clip(&shot.address, MAX_ADDRESS_CHARS), &shot.base64)?;
        screenshots.extend(image.map(|image| Screenshot {
            image,
            console_errors: shot.console_errors,
            outdated: shot.is_outdated,
        }));
    }
    Ok(screenshots)
}

/// Takes back what a runner's program, and not the agent, has changed.
pub(super) async fn tidy(
    run: &RunProject<'_>,
    worktree: &Worktree,
    base: &CommitId,
    order: &TurnOrder,
    leftovers: &Leftovers,
) -> Result<()> {
    for path in &leftovers.empty_files {
        if is_litter(run, worktree, order, path).await
            && let Err(error) = tokio::fs::remove_file(worktree.path().join(path)).await
        {
            tracing::warn!(%error, path, "a program's own file stays in the task's work");
        }
    }
    for &(path, is_own_edit) in &leftovers.edits {
        let file = worktree.path().join(path);
        if !file.is_file() {
            continue;
        }
        // A file that is new, or no text, is the agent's own change.
        let before = run.project.file(base, path).await.map(String::from_utf8);
        if let (Ok(Ok(before)), Ok(after)) = (before, tokio::fs::read_to_string(file).await)
            && is_own_edit(&before, &after)
            && let Err(error) = worktree.write_file(path, &before, &|_| Ok(())).await
        {
            let refusal = error.refusal()?;
            tracing::warn!(
                refusal,
                path,
                "a program's own change stays in the task's work"
            );
        }
    }
    Ok(())
}

/// Whether a file is empty, the task does not name it, and neither the project nor an earlier round had it.
async fn is_litter(
    run: &RunProject<'_>,
    worktree: &Worktree,
    order: &TurnOrder,
    path: &str,
) -> bool {
    let file = worktree.path().join(path);
    // A link in the copy may lead out of it.
    let is_plain = |path: &Path| path.symlink_metadata().is_ok_and(|it| !it.is_symlink());
    let is_empty = matches!(file.metadata(), Ok(it) if it.is_file() && it.len() == 0);
    if !is_empty
        || !file.ancestors().take(path.split('/').count()).all(is_plain)
        || order.guard.names(path)
    {
        return false;
    }
    for commit in order.capture.iter().chain(&order.at) {
        match run.project.file(commit, path).await {
            Err(FolderError::NotInResult { .. }) => {}
            Ok(_) => return false,
            Err(error) => {
                tracing::warn!(?error, path, "an empty file may be a program's own");
                return false;
            }
        }
    }
    true
}

async fn restored(
    run: &RunProject<'_>,
    commit: &CommitId,
    files: &[FileChange],
    order: &TurnOrder,
) -> Result<Vec<String>> {
    let mut paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
    paths.retain(|path| order.guard.is_off_limits(path));
    if !paths.is_empty() {
        let differing = run.project.changes(&run.snapshot()?, commit).await?;
        paths.retain(|path| !differing.iter().any(|file| file.path == *path));
    }
    Ok(paths)
}
