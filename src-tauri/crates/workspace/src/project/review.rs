//! A result's changes as the user reads them: by file, with renames, in hunks, and less what they leave out.

use std::{collections::HashMap, path::Path};

use convene_protocol::{
    ChangeKind, CommitId, DiffFile, DiffHit, FileDiff, FolderError, LeftOut, MAX_DIFF_HITS, Viewed,
};
use git2::{Delta, DiffFindOptions};

use super::{
    Project,
    diff::{compare, text},
    hunks,
};
use crate::{
    error::{GitContext, Result},
    repo::{self, FileEntry, Repo, Step},
};

/// Beyond this many candidates, only files that are the same count as renamed.
const RENAME_CANDIDATES: usize = 400;

impl Project {
    /// The changed files, by path and with none of them viewed. With `only`, there are no others.
    pub async fn diff_files(
        &self,
        from: &CommitId,
        to: &CommitId,
        only: Option<Vec<String>>,
    ) -> Result<Vec<DiffFile>> {
        let (from, to) = (from.clone(), to.clone());
        self.work(move |_, repo, _| {
            let file = |(from, step): (Option<String>, Step)| {
                Ok(DiffFile {
                    version: repo::digest(
                        format!(
                            "{:?}",
                            [step.from, step.to].map(|it| it.map(|it| (it.blob, it.kind.mode())))
                        )
                        .as_bytes(),
                    )?,
                    change: compare(repo, &step, None, |file, _| Ok(file))?,
                    viewed: Viewed::No,
                    from,
                })
            };
            with_renames(repo, &from, &to, only.as_deref())?
                .into_iter()
                .map(file)
                .collect()
        })
        .await
    }

    /// `old_path` is the one that a renamed file had.
    pub async fn diff(
        &self,
        from: &CommitId,
        to: &CommitId,
        path: &str,
        old_path: Option<String>,
    ) -> Result<FileDiff> {
        let (from, to, path) = (from.clone(), to.clone(), path.to_owned());
        self.work(move |_, repo, _| {
            diff_of(repo, &step(repo, &from, &to, path, old_path.as_deref())?)
        })
        .await
    }

    /// At most `count` of a file's lines, from the line number `first` on.
    pub async fn lines(
        &self,
        commit: &CommitId,
        path: &str,
        first: u32,
        count: u32,
    ) -> Result<Vec<String>> {
        let bytes = self.file(commit, path).await?;
        let text = convene_documents::decode(&bytes);
        let lines = text
            .lines()
            .skip(first.saturating_sub(1) as usize)
            .take(hunks::MAX_LINES.min(count as usize));
        Ok(lines.map(|line| hunks::shown(line).to_owned()).collect())
    }

    /// Among the lines that the diffs show.
    pub async fn find(
        &self,
        from: &CommitId,
        to: &CommitId,
        only: Option<Vec<String>>,
        query: &str,
    ) -> Result<Vec<DiffHit>> {
        let (from, to, query) = (from.clone(), to.clone(), query.to_lowercase());
        self.work(move |_, repo, caller| {
            let mut hits = Vec::new();
            for (_, step) in with_renames(repo, &from, &to, only.as_deref())? {
                caller.still_waiting()?;
                let diff = compare(repo, &step, None, hunks::read)?;
                let lines = diff.hunks.into_iter().flat_map(|hunk| hunk.lines);
                let found = lines.filter(|line| line.text.to_lowercase().contains(&query));
                hits.extend(found.map(|line| DiffHit {
                    path: step.path.clone(),
                    old: line.old,
                    new: line.new,
                }));
                if hits.len() >= MAX_DIFF_HITS {
                    hits.truncate(MAX_DIFF_HITS);
                    break;
                }
            }
            Ok(hits)
        })
        .await
    }

    /// `to` without these of its changes since `from`.
    pub async fn leave_out(
        &self,
        from: &CommitId,
        to: &CommitId,
        files: Vec<LeftOut>,
    ) -> Result<CommitId> {
        let (from, to) = (from.clone(), to.clone());
        self.work(move |_, repo, _| {
            let mut back = Vec::new();
            for LeftOut {
                path,
                from: old_path,
                hunks,
            } in files
            {
                let step = step(repo, &from, &to, path, old_path.as_deref())?;
                let mut set = |path: String, to| {
                    back.push(Step {
                        path,
                        from: None,
                        to,
                    })
                };
                match (hunks, old_path) {
                    (Some(places), _) if places.is_empty() => {}
                    (Some(places), _) if step.from.is_some() && step.to.is_some() => {
                        let [old, new] = [step.from, step.to]
                            .map(|side| text(repo, side).map(Option::unwrap_or_default));
                        let (old, new) = (old?, new?);
                        let kept = compare(repo, &step, None, |_, patch| {
                            patch
                                .map(|it| hunks::without(it, &places, &old, &new))
                                .transpose()
                        })?;
                        let blob = kept.map(|it| repo.0.blob(&it)).transpose().git()?;
                        set(
                            step.path,
                            step.to.map(|to| FileEntry {
                                blob: blob.unwrap_or(to.blob),
                                ..to
                            }),
                        );
                    }
                    (_, Some(old_path)) => {
                        set(step.path, None);
                        set(old_path, step.from);
                    }
                    (_, None) => set(step.path, step.from),
                }
            }
            repo.commit_steps(&to, &back, &[&to])
        })
        .await
    }
}

fn diff_of(repo: &Repo, step: &Step) -> Result<FileDiff> {
    let mut diff = compare(repo, step, None, hunks::read)?;
    diff.hunks.iter_mut().for_each(hunks::mark_words);
    if diff.file.kind == ChangeKind::Modified
        && !diff.clipped
        && let Some(new) = text(repo, step.to)?
    {
        let lines = new.split_inclusive(|byte| *byte == b'\n').count();
        diff.after.count = (convene_protocol::count(lines) + 1).saturating_sub(diff.after.new);
    }
    Ok(diff)
}

fn step(
    repo: &Repo,
    from: &CommitId,
    to: &CommitId,
    path: String,
    old_path: Option<&str>,
) -> Result<Step> {
    let steps = repo.steps(from, to)?;
    let find = |path: &str| {
        steps
            .iter()
            .find(|step| step.path == path)
            .ok_or(FolderError::NotInResult {
                path: path.to_owned(),
            })
    };
    Ok(Step {
        from: find(old_path.unwrap_or(&path))?.from,
        to: find(&path)?.to,
        path,
    })
}

/// A rename is one step, under its new path and beside its old one.
fn with_renames(
    repo: &Repo,
    from: &CommitId,
    to: &CommitId,
    only: Option<&[String]>,
) -> Result<Vec<(Option<String>, Step)>> {
    let mut steps = repo.steps(from, to)?;
    steps.retain(|step| only.is_none_or(|paths| paths.binary_search(&step.path).is_ok()));
    let gone = steps
        .iter()
        .filter(|it| it.to.is_none())
        .map(|it| (it.path.clone(), it.from));
    let (gone, mut renames) = (HashMap::<_, _>::from_iter(gone), HashMap::new());
    if !gone.is_empty() {
        let mut diff = repo
            .0
            .diff_tree_to_tree(Some(&repo.tree(from)?), Some(&repo.tree(to)?), None)
            .git()?;
        diff.find_similar(Some(
            DiffFindOptions::new()
                .renames(true)
                .rename_limit(RENAME_CANDIDATES),
        ))
        .git()?;
        let name = |path: Option<&Path>| path.map(crate::disk::slashed).unwrap_or_default();
        let found = diff.deltas().filter(|it| it.status() == Delta::Renamed);
        renames.extend(found.map(|it| (name(it.new_file().path()), name(it.old_file().path()))));
        renames.retain(|new, old| gone.contains_key(old) && steps.iter().any(|it| it.path == *new));
    }
    steps.retain(|step| !renames.values().any(|old| *old == step.path));
    let joined = |step: Step| match renames.get(&step.path) {
        Some(old) => (
            Some(old.clone()),
            Step {
                from: gone[old],
                ..step
            },
        ),
        None => (None, step),
    };
    Ok(steps.into_iter().map(joined).collect())
}
