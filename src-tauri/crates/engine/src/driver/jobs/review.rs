//! What `/review` reads, and trying the commands with which a reviewer shows its findings.

use std::time::Duration;

use convene_flow::{
    Output, Span, TurnOrder,
    review::{self, ReviewDiff, Target},
};
use convene_forge::{Forge, Git, Link, LinkKind};
use convene_protocol::{
    AppError, CheckResult, CommitId, FolderError, ForgeError, Result, ReviewSubject,
};
use convene_workspace::{CLIPPED, CommandKind, Edit};

use super::capture::MAX_PATCH_BYTES;
use crate::driver::RunProject;

const COMMAND_LIMIT: Duration = Duration::from_mins(5);

pub(super) async fn find_changes(
    run: &RunProject<'_>,
    result: &Span,
    request: &str,
) -> Result<Output> {
    let (project, git) = (&run.project, Git::at(run.project.folder()));
    let names = match run.branch() {
        Some(_) if !request.is_empty() => git.names().await?,
        _ => Vec::new(),
    };
    let files = project.paths(&result.head).await?;
    let plain = |it: &str| it.trim_start_matches("./").trim_end_matches('/').to_owned();
    let is_path = |word: &str| {
        let word = plain(word);
        let mut rests = files.iter().filter_map(|it| it.strip_prefix(&word));
        rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let target = review::target(request, |word| names.iter().any(|it| it == word), is_path)?;
    let has_result = !run.paths_in(result).await?.is_empty();
    let of_folder = |base| Span {
        base,
        head: result.base.clone(),
    };
    let is_described = target == Target::Described;
    let (mut subject, Span { base, head }) = match target {
        Target::Result => (ReviewSubject::Result, result.clone()),
        Target::Pending | Target::Described if has_result => {
            (ReviewSubject::Result, result.clone())
        }
        Target::Pending | Target::Described | Target::Uncommitted => {
            match project.revision("HEAD", &result.base).await {
                Err(FolderError::NoHistory { .. }) if is_described => {
                    (ReviewSubject::Files, result.clone())
                }
                Err(FolderError::NoHistory { path }) => {
                    return Err(FolderError::NothingToCompare { path }.into());
                }
                base => (ReviewSubject::Uncommitted, of_folder(base?)),
            }
        }
        Target::Branch { head, base } => {
            let base = match base {
                Some(base) => base,
                None => default_branch(&git).await?,
            };
            let span = match &head {
                Some(head) => between(run, &base, head).await?,
                None => of_folder(project.revision(&base, &result.base).await?),
            };
            (ReviewSubject::Branch { head, base }, span)
        }
        Target::PullNumber(number) => pull(run, &git, number, None).await?,
        Target::PullAddress(address) => {
            let mut links = Link::all_in(&address).into_iter();
            let link = links.find(|it| it.kind == LinkKind::Pull);
            let link = link.ok_or(ForgeError::OtherRepository { address })?;
            pull(run, &git, link.number, Some(&link)).await?
        }
        Target::Paths(paths) => {
            let from = project.empty().await?;
            let without = paths.iter().map(|it| Edit::Take {
                path: plain(it),
                from: from.clone(),
            });
            let base = project.edit(&result.head, without.collect()).await?;
            let head = result.head.clone();
            (ReviewSubject::Files, Span { base, head })
        }
    };
    run.keep("reviewed", &head).await?;
    let redactor = run.redactor().await?;
    let patch = project.patch(&base, &head, MAX_PATCH_BYTES, &redactor);
    let patch = patch.await?;
    let is_only_described = is_described && patch.is_empty();
    if is_only_described {
        subject = ReviewSubject::Files;
    }
    let has_no_lines = !patch.is_empty() && !patch.contains("\n@@ ");
    let is_clipped = matches!(patch.lines().last(), Some(last) if last.starts_with(CLIPPED));
    Ok(Output::ToReview(ReviewDiff {
        subject,
        needs_reading: is_only_described || has_no_lines || is_clipped,
        at: head,
        patch,
    }))
}

async fn between(run: &RunProject<'_>, base: &str, head: &str) -> Result<Span> {
    let [base, head] = run.project.revisions(base, head, &run.snapshot()?).await?;
    Ok(Span { base, head })
}

async fn default_branch(git: &Git) -> Result<String> {
    if let Some(remote) = git.remotes().await?.first()
        && let Some(name) = git.default_branch(Some(remote)).await?
    {
        return Ok(format!("{remote}/{name}"));
    }
    let own = git.default_branch(None).await?;
    Ok(own.ok_or(AppError::NoDefaultBranch)?)
}

/// Fetches a pull request, with no `link` from the usual remote. With no tool for its forge, it is taken to go into the
/// default branch.
async fn pull(
    run: &RunProject<'_>,
    git: &Git,
    number: u64,
    link: Option<&Link>,
) -> Result<(ReviewSubject, Span)> {
    for remote in git.remotes().await? {
        let is_meant = |it: &Forge| link.is_none_or(|link| it.is(&link.repository));
        let Some(forge) = Forge::of(git, &remote).await?.filter(is_meant) else {
            continue;
        };
        let head = git.fetch(&remote, &forge.reference(number)).await?;
        let Some(head) = head else {
            return Err(ForgeError::NoPull { remote, number }.into());
        };
        let (branch, parting) = match forge.has_tool() {
            true => forge.base_of(number).await?,
            false => {
                let default = git.default_branch(Some(&remote)).await?;
                (default.ok_or(AppError::NoDefaultBranch)?, None)
            }
        };
        let tip = git.fetch_branch(&remote, &branch).await?;
        // Once it is merged, the branch has all its commits.
        let base = match tip {
            Some(tip) if !git.is_ancestor(&head, &tip).await? => Some(tip),
            Some(tip) => git.before_merging(&head, &tip).await?.or(parting),
            None => parting,
        };
        let base = base.ok_or(FolderError::UnknownRevision { name: branch })?;
        let span = between(run, &base, &head).await?;
        return Ok((ReviewSubject::Pull { number }, span));
    }
    match link.map(|it| it.address.clone()) {
        Some(address) => Err(ForgeError::OtherRepository { address }.into()),
        None => Err(ForgeError::NoRemote.into()),
    }
}

/// Runs each finding's command in a clean copy. A model wrote them, so nothing is run without a sandbox.
pub(super) async fn try_findings(
    run: &RunProject<'_>,
    order: &TurnOrder,
    at: &CommitId,
    reply: &str,
) -> Result<Vec<CheckResult>> {
    let commands = review::commands(reply, order.turn.repairs > 0);
    if commands.is_empty() || !convene_workspace::sandbox().await.confines_commands() {
        return Ok(Vec::new());
    }
    let _turn = run.turn_to_check().await?;
    let executor = run.executor(run.name(&format!("findings-{}", order.turn.id)))?;
    let mut results = Vec::new();
    for command in commands.chunks(1) {
        let trials = executor
            .run(at, command, CommandKind::Agent, COMMAND_LIMIT)
            .await?;
        results.extend(trials.into_iter().map(|it| it.result));
    }
    run.project.release(&executor.owner).await?;
    Ok(results)
}
