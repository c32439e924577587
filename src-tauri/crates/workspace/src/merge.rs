//! Three-way merges, of one file and of whole trees.

use std::collections::BTreeSet;

use git2::{MergeFileInput, MergeFileOptions};

use crate::{
    disk::Kind,
    error::{GitContext, Result},
    repo::{self, Delta, FileEntry, Files, Repo},
};

const OURS: &str = "convene: already there";
const THEIRS: &str = "convene: incoming";

pub(crate) enum Merged {
    Clean(Option<FileEntry>),
    /// Text with markers. What cannot hold markers stays as it was on our side.
    Conflict(Option<FileEntry>),
}

/// Takes their `delta` on a file of which we have the version `ours`.
pub(crate) fn file(repo: &Repo, ours: Option<FileEntry>, delta: &Delta) -> Result<Merged> {
    let (base, theirs) = (delta.from, delta.to);
    if let Some(entry) = one_sided(base, ours, theirs) {
        return Ok(Merged::Clean(entry));
    }
    let sides = [base, ours, theirs];
    if sides.iter().flatten().any(|entry| entry.kind == Kind::Link) {
        return Ok(Merged::Conflict(ours));
    }
    let [base_kind, our_kind, their_kind] = sides.map(|side| side.map(|entry| entry.kind));
    let kind = one_sided(base_kind, our_kind, their_kind).flatten();
    let kind = kind.or(our_kind).unwrap_or(Kind::Plain);
    let [base_id, our_id, their_id] = sides.map(|side| side.map(|entry| entry.blob));
    if let Some(blob) = one_sided(base_id, our_id, their_id) {
        return Ok(Merged::Clean(blob.map(|blob| FileEntry { blob, kind })));
    }

    let blobs = sides
        .iter()
        .map(|side| side.map(|entry| repo.blob(entry)).transpose());
    let blobs = blobs.collect::<Result<Vec<_>>>()?;
    if blobs
        .iter()
        .flatten()
        .any(|blob| blob.content().contains(&0))
    {
        return Ok(Merged::Conflict(ours));
    }
    let [base, our_text, their_text] = [0, 1, 2].map(|side| {
        let mut input = MergeFileInput::new();
        input.content(blobs[side].as_ref().map_or(&[], |blob| blob.content()));
        input
    });
    let mut options = MergeFileOptions::new();
    options.our_label(OURS).their_label(THEIRS);
    let text = git2::merge_file(&base, &our_text, &their_text, Some(&mut options)).git()?;
    let blob = repo.0.blob(text.content()).git()?;
    let entry = Some(FileEntry { blob, kind });
    Ok(
        if text.is_automergeable() && ours.is_some() && theirs.is_some() {
            Merged::Clean(entry)
        } else {
            Merged::Conflict(entry)
        },
    )
}

/// The outcome, unless the two sides changed in different ways.
fn one_sided<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base || ours == theirs {
        Some(theirs)
    } else {
        (theirs == base).then_some(ours)
    }
}

/// The deltas that bring everything into our `files`, and the paths that conflict.
pub(crate) fn trees(
    repo: &Repo,
    mut files: Files,
    deltas: &[Delta],
) -> Result<(Vec<Delta>, BTreeSet<String>)> {
    let (mut taken, mut conflicts) = (Vec::new(), BTreeSet::new());
    for delta in deltas {
        let (path, from) = (delta.path.clone(), files.get(&delta.path).copied());
        let to = match file(repo, from, delta)? {
            Merged::Clean(entry) => entry,
            Merged::Conflict(entry) => {
                conflicts.insert(path.clone());
                entry
            }
        };
        repo::set(&mut files, &path, to);
        taken.extend((from != to).then_some(Delta { path, from, to }));
    }
    // One name cannot be both a file and a folder. Our side stays.
    let clashes = |delta: &mut Delta| delta.from.is_none() && !repo::has_place(&files, &delta.path);
    conflicts.extend(taken.extract_if(.., clashes).map(|delta| delta.path));
    Ok((taken, conflicts))
}

/// The paths that `deltas` leave with our markers in them. Git's own do not count: a project may
/// have those in its tests or its manual.
pub(crate) fn marked(repo: &Repo, deltas: &[Delta]) -> Result<Vec<String>> {
    let markers = [format!("<<<<<<< {OURS}"), format!(">>>>>>> {THEIRS}")];
    let is_marker = |line: &[u8]| {
        markers
            .iter()
            .any(|marker| line.starts_with(marker.as_bytes()))
    };
    let mut paths = Vec::new();
    for delta in deltas {
        if let Some(entry) = delta.to
            && repo
                .blob(entry)?
                .content()
                .split(|byte| *byte == b'\n')
                .any(is_marker)
        {
            paths.push(delta.path.clone());
        }
    }
    Ok(paths)
}
