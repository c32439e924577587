//! A result's changes as the user reads them: by file, with renames, in hunks, and less what they leave out.

use std::{collections::HashMap, path::Path};

use convene_protocol::{
    ChangeKind, CommitId, DiffFile, DiffHit, FileDiff, FolderError, LeftOut, MAX_DIFF_HITS, Viewed,
};
use git2::DiffFindOptions;

use super::{
    Project,
    diff::{compare, text},
    hunks,
};
use crate::{
    error::{GitContext, Result},
    repo::{self, Delta, FileEntry, Repo},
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
            let file = |(from, delta): (Option<String>, Delta)| {
                Ok(DiffFile {
                    version: repo::digest(
                        format!(
                            "{:?}",
                            [delta.from, delta.to].map(|it| it.map(|it| (it.blob, it.kind.mode())))
                        )
                        .as_bytes(),
                    )?,
                    change: compare(repo, &delta, None, |file, _| Ok(file))?,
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
            diff_of(repo, &delta(repo, &from, &to, path, old_path.as_deref())?)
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
            for (_, delta) in with_renames(repo, &from, &to, only.as_deref())? {
                caller.still_waiting()?;
                let diff = compare(repo, &delta, None, hunks::read)?;
                let lines = diff.hunks.into_iter().flat_map(|hunk| hunk.lines);
                let found = lines.filter(|line| line.text.to_lowercase().contains(&query));
                hits.extend(found.map(|line| DiffHit {
                    path: delta.path.clone(),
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
                let delta = delta(repo, &from, &to, path, old_path.as_deref())?;
                let mut set = |path: String, to| {
                    back.push(Delta {
                        path,
                        from: None,
                        to,
                    })
                };
                match (hunks, old_path) {
                    (Some(places), _) if places.is_empty() => {}
                    (Some(places), _) if delta.from.is_some() && delta.to.is_some() => {
                        let [old, new] = [delta.from, delta.to]
                            .map(|side| text(repo, side).map(Option::unwrap_or_default));
                        let (old, new) = (old?, new?);
                        let kept = compare(repo, &delta, None, |_, patch| {
                            patch
                                .map(|it| hunks::without(it, &places, &old, &new))
                                .transpose()
                        })?;
                        let blob = kept.map(|it| repo.0.blob(&it)).transpose().git()?;
                        set(
                            delta.path,
                            delta.to.map(|to| FileEntry {
                                blob: blob.unwrap_or(to.blob),
                                ..to
                            }),
                        );
                    }
                    (_, Some(old_path)) => {
                        set(delta.path, None);
                        set(old_path, delta.from);
                    }
                    (_, None) => set(delta.path, delta.from),
                }
            }
            repo.commit_deltas(&to, &back, &[&to])
        })
        .await
    }
}

fn diff_of(repo: &Repo, delta: &Delta) -> Result<FileDiff> {
    let mut diff = compare(repo, delta, None, hunks::read)?;
    diff.hunks.iter_mut().for_each(hunks::mark_words);
    if diff.file.kind == ChangeKind::Modified
        && !diff.clipped
        && let Some(new) = text(repo, delta.to)?
    {
        let lines = new.split_inclusive(|byte| *byte == b'\n').count();
        diff.after.count = (convene_protocol::count(lines) + 1).saturating_sub(diff.after.new);
    }
    Ok(diff)
}

fn delta(
    repo: &Repo,
    from: &CommitId,
    to: &CommitId,
    path: String,
    old_path: Option<&str>,
) -> Result<Delta> {
    let deltas = repo.deltas(from, to)?;
    let find = |path: &str| {
        deltas
            .iter()
            .find(|delta| delta.path == path)
            .ok_or(FolderError::NotInResult {
                path: path.to_owned(),
            })
    };
    Ok(Delta {
        from: find(old_path.unwrap_or(&path))?.from,
        to: find(&path)?.to,
        path,
    })
}

/// A rename is one delta, under its new path and beside its old one.
fn with_renames(
    repo: &Repo,
    from: &CommitId,
    to: &CommitId,
    only: Option<&[String]>,
) -> Result<Vec<(Option<String>, Delta)>> {
    let mut deltas = repo.deltas(from, to)?;
    deltas.retain(|delta| only.is_none_or(|paths| paths.binary_search(&delta.path).is_ok()));
    let gone = deltas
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
        let found = diff
            .deltas()
            .filter(|it| it.status() == git2::Delta::Renamed);
        renames.extend(found.map(|it| (name(it.new_file().path()), name(it.old_file().path()))));
        renames
            .retain(|new, old| gone.contains_key(old) && deltas.iter().any(|it| it.path == *new));
    }
    deltas.retain(|delta| !renames.values().any(|old| *old == delta.path));
    let joined = |delta: Delta| match renames.get(&delta.path) {
        Some(old) => (
            Some(old.clone()),
            Delta {
                from: gone[old],
                ..delta
            },
        ),
        None => (None, delta),
    };
    Ok(deltas.into_iter().map(joined).collect())
}
