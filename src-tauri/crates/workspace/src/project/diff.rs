//! What changed between two commits, for people and for reviewers.

use std::{collections::HashMap, io};

use convene_documents::{decode, encoding_of};
use convene_protocol::{ChangeKind, CommitId, FileChange, FolderError};
use git2::{DiffLineType, Patch};

use super::Project;
use crate::{
    disk,
    error::{GitContext, IoContext, Result},
    repo::{Delta, FileEntry, Repo},
    secrets::{Redactor, SecretPolicy},
};

/// Begins the last line of a patch that is not whole.
pub const CLIPPED: &str = "[The diff is clipped";
/// A larger file counts as binary.
pub(super) const MAX_TEXT_BYTES: usize = 16 << 20;

impl Project {
    /// The files that differ, by path. A rename is a deletion and an addition, so that both paths are held to a scope.
    pub async fn changes(&self, from: &CommitId, to: &CommitId) -> Result<Vec<FileChange>> {
        self.changes_after(from, to, from, Vec::new()).await
    }

    /// The same, where those from `from` to `earlier` are `known`. Only the files that have changed
    /// since are read.
    pub async fn changes_after(
        &self,
        from: &CommitId,
        to: &CommitId,
        earlier: &CommitId,
        known: Vec<FileChange>,
    ) -> Result<Vec<FileChange>> {
        let (from, to, earlier) = (from.clone(), to.clone(), earlier.clone());
        self.work(move |project, repo, _| {
            let redactor = Redactor::of(project, &SecretPolicy::default())?;
            let known = known.into_iter().map(|file| (file.path.clone(), file));
            let mut known: HashMap<_, _> = known.collect();
            if !known.is_empty() {
                for delta in repo.deltas(&earlier, &to)? {
                    known.remove(&delta.path);
                }
            }
            let change = |delta: &Delta| match known.remove(&delta.path) {
                Some(file) => Ok(file),
                None => change_of(repo, delta, &redactor),
            };
            repo.deltas(&from, &to)?.iter().map(change).collect()
        })
        .await
    }

    pub async fn paths(&self, commit: &CommitId) -> Result<Vec<String>> {
        let commit = commit.clone();
        self.work(move |_, repo, _| Ok(repo.files(&commit)?.into_keys().collect()))
            .await
    }

    /// A file of up to 16 MB, as it is in `commit`. For a link, that is its target's name.
    pub async fn file(&self, commit: &CommitId, path: &str) -> Result<Vec<u8>> {
        let (commit, path) = (commit.clone(), path.to_owned());
        self.work(move |_, repo, _| {
            let Some(entry) = repo.files(&commit)?.remove(&path) else {
                return Err(FolderError::NotInResult { path });
            };
            if is_large(repo, entry)? {
                return Err(io::ErrorKind::FileTooLarge.into()).at(path);
            }
            Ok(repo.blob(entry)?.content().to_vec())
        })
        .await
    }

    /// Exactly what changed in these paths, as `git apply` takes it anywhere in the user's repository.
    pub async fn git_patch(
        &self,
        from: &CommitId,
        to: &CommitId,
        paths: Vec<String>,
    ) -> Result<Vec<u8>> {
        let (from, to) = (from.clone(), to.clone());
        self.work(move |project, repo, _| {
            let prefix = project
                .origin()
                .map(|it| disk::join(&it.prefix, ""))
                .unwrap_or_default();
            let mut options = git2::DiffOptions::new();
            options
                .show_binary(true)
                .id_abbrev(40)
                .disable_pathspec_match(true);
            options
                .old_prefix(format!("a/{prefix}"))
                .new_prefix(format!("b/{prefix}"));
            for path in paths {
                options.pathspec(path);
            }
            let diff = repo.0.diff_tree_to_tree(
                Some(&repo.tree(&from)?),
                Some(&repo.tree(&to)?),
                Some(&mut options),
            );
            let mut patch = Vec::new();
            let printed = diff.git()?.print(git2::DiffFormat::Patch, |_, _, line| {
                patch.extend(is_content(&line).then_some(line.origin() as u8));
                patch.extend(line.content());
                true
            });
            printed.git().map(|()| patch)
        })
        .await
    }

    /// A unified diff for a model, of at most `max_bytes`, and after it a note of what did not fit. A file that is too
    /// long, such as a lock file, does not crowd out the short ones.
    pub async fn patch(
        &self,
        from: &CommitId,
        to: &CommitId,
        max_bytes: usize,
        redactor: &Redactor,
    ) -> Result<String> {
        let (from, to, redactor) = (from.clone(), to.clone(), redactor.clone());
        self.work(move |_, repo, _| {
            let deltas = repo.deltas(&from, &to)?;
            let texts = deltas.iter().map(|delta| {
                let mut text = compare(repo, delta, Some(&redactor), |file, patch| {
                    unified(delta, &file, patch)
                })?;
                text.truncate(text.ceil_char_boundary(max_bytes.saturating_add(1)));
                Ok(text)
            });
            let mut texts = texts.collect::<Result<Vec<_>>>()?;
            let mut order: Vec<_> = (0..texts.len()).collect();
            order.sort_by_key(|index| texts[*index].len());
            let (mut room, mut clipped) = (max_bytes, Vec::new());
            for (done, index) in order.into_iter().enumerate() {
                let (text, share) = (&mut texts[index], room / (deltas.len() - done));
                if text.len() > share {
                    let fits = &text[..text.floor_char_boundary(share)];
                    text.truncate(fits.rfind('\n').map_or(0, |end| end + 1));
                    clipped.push(deltas[index].path.as_str());
                }
                room -= text.len();
            }
            let mut patch = texts.concat();
            if !clipped.is_empty() {
                let (count, named) = (clipped.len(), clipped[..clipped.len().min(20)].join(", "));
                patch += &format!("{CLIPPED} in {count} file(s). Read them whole: {named}]\n");
            }
            Ok(patch)
        })
        .await
    }
}

pub(super) fn change_of(repo: &Repo, delta: &Delta, redactor: &Redactor) -> Result<FileChange> {
    compare(repo, delta, None, |mut file, patch| {
        if let Some(patch) = patch.filter(|_| file.added > 0) {
            let earlier = text(repo, delta.from)?.unwrap_or_default();
            file.adds_secret = redactor.finds_new(&delta.path, &added(patch)?, &decode(&earlier));
        }
        Ok(file)
    })
}

/// `then` gets a patch unless the file is binary.
pub(super) fn compare<T>(
    repo: &Repo,
    delta: &Delta,
    redactor: Option<&Redactor>,
    then: impl FnOnce(FileChange, Option<&Patch>) -> Result<T>,
) -> Result<T> {
    let mut file = FileChange {
        path: delta.path.clone(),
        kind: match (delta.from, delta.to) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        },
        added: 0,
        removed: 0,
        binary: true,
        adds_secret: false,
    };
    let (Some(old), Some(new)) = (text(repo, delta.from)?, text(repo, delta.to)?) else {
        return then(file, None);
    };
    // One encoding for both, so that a change of encoding shows as a change.
    let encoding = encoding_of(if new.is_ascii() { &old } else { &new });
    let [old, new] = [old, new].map(|bytes| {
        let text = encoding.decode_without_bom_handling(&bytes).0;
        // Whole files are redacted, since a hunk may hold only a part of a key.
        let redacted = redactor.map(|it| it.redact(Some(&delta.path), &text).into_owned());
        redacted.unwrap_or_else(|| text.into_owned()).into_bytes()
    });
    let mut options = git2::DiffOptions::new();
    let patch =
        Patch::from_buffers(&old, None, &new, None, Some(options.force_text(true))).git()?;
    let (_, added, removed) = patch.line_stats().git()?;
    (file.added, file.removed, file.binary) = (added as u32, removed as u32, false);
    then(file, Some(&patch))
}

/// The lines that a patch adds.
fn added(patch: &Patch) -> Result<String> {
    let mut text = String::new();
    for hunk in 0..patch.num_hunks() {
        for line in 0..patch.num_lines_in_hunk(hunk).git()? {
            let line = patch.line_in_hunk(hunk, line).git()?;
            if line.origin_value() == DiffLineType::Addition {
                text += &String::from_utf8_lossy(line.content());
            }
        }
    }
    Ok(text)
}

pub(super) fn text(repo: &Repo, entry: Option<FileEntry>) -> Result<Option<Vec<u8>>> {
    let Some(entry) = entry else {
        return Ok(Some(Vec::new()));
    };
    if is_large(repo, entry)? {
        return Ok(None);
    }
    let blob = repo.blob(entry)?;
    Ok((!blob.content().contains(&0)).then(|| blob.content().to_vec()))
}

fn is_large(repo: &Repo, entry: FileEntry) -> Result<bool> {
    Ok(repo.0.odb().git()?.read_header(entry.blob).git()?.0 > MAX_TEXT_BYTES)
}

/// Whether a line is a file's own, and not the remark that it has no newline at its end.
pub(super) fn is_content(line: &git2::DiffLine) -> bool {
    use DiffLineType::{Addition, Context, Deletion};
    matches!(line.origin_value(), Context | Addition | Deletion)
}

fn unified(delta: &Delta, file: &FileChange, patch: Option<&Patch>) -> Result<String> {
    let path = &file.path;
    let mut text = format!("diff --git a/{path} b/{path}\n");
    let [from, to] = [delta.from, delta.to].map(|side| side.map(|entry| entry.kind.mode()));
    text += &match (from, to) {
        (None, Some(mode)) => format!("new file mode {mode:o}\n"),
        (Some(mode), None) => format!("deleted file mode {mode:o}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old:o}\nnew mode {new:o}\n"),
        _ => String::new(),
    };
    let name =
        |side: Option<u32>, root| side.map_or("/dev/null".into(), |_| format!("{root}/{path}"));
    let (old, new) = (name(from, "a"), name(to, "b"));
    let Some(patch) = patch else {
        return Ok(format!("{text}Binary files {old} and {new} differ\n"));
    };
    text += &format!("--- {old}\n+++ {new}\n");
    for index in 0..patch.num_hunks() {
        let (hunk, count) = patch.hunk(index).git()?;
        text += &String::from_utf8_lossy(hunk.header());
        for line in 0..count {
            let line = patch.line_in_hunk(index, line).git()?;
            text.extend(is_content(&line).then(|| line.origin()));
            text += &String::from_utf8_lossy(line.content());
        }
    }
    Ok(text)
}
