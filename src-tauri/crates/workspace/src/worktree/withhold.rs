//! An outside agent reads its copy with tools of its own, so there the placeholders are on the disk.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashSet},
    fs,
};

use convene_documents::{Editable, decode, is_binary};
use git2::{Odb, Oid};
use walkdir::WalkDir;

use super::{LockedTree, Worktree};
use crate::{
    dependencies,
    disk::{self, Found, Kind},
    error::{GitContext, IoContext, Result, if_present},
    platform,
    project::MAX_FILE_BYTES,
    repo::{self, Delta, FileEntry, Files},
    secrets::Redactor,
};

/// Each has the redactor's mark, and then the blobs in which it found nothing.
const CLEAN_BLOBS: &str = "clean-blobs";
const CLEAN_HISTORY: &str = "clean-history";
/// For a secret file that is no text. It has a placeholder, so that a result that brings it back is refused.
const WITHHELD_VERSION: &str = "[secret:00000000] This version of a secret file is withheld.\n";
/// Raise it when [`shown`] comes to find more, so that blobs are looked at again.
const SCAN_REVISION: u8 = 2;
const OID_BYTES: usize = 20;

/// What an outside agent gets of a file.
enum Shown {
    Same,
    Text(Vec<u8>),
    /// It holds a secret, and is no text in which a placeholder could stand.
    Nothing,
}

impl Worktree {
    /// The files in which an outside agent finds placeholders.
    pub async fn withheld_files(&self) -> Result<Vec<String>> {
        self.hold(|held| Ok(held.state.withheld.iter().cloned().collect()))
            .await
    }
}

impl LockedTree<'_> {
    /// Like the set-up's changes, these stay out of the result; `tracked` is given them.
    pub(super) fn withhold_secrets(&mut self, tracked: &mut Files) -> Result<()> {
        let redactor = self.slot.redactor()?;
        let files = self.files(tracked)?;
        let plain = files.iter().filter(|it| it.1.kind != Kind::Link);
        let blobs = plain.map(|(path, entry)| (path.clone(), entry.blob));
        let found = self.secrets_in(&redactor, &self.repo()?.0.odb().git()?, blobs, CLEAN_BLOBS)?;
        let with_entry = |(path, _, shown): (String, Oid, Shown)| {
            let entry = files.get(&path).copied();
            (path, entry, shown)
        };
        let mut changes = Vec::from_iter(found.into_iter().map(with_entry));
        for path in self.brought_files() {
            let content = self
                .disk
                .read(&path, MAX_FILE_BYTES as u64 + 1)
                .at(self.disk.full(&path))?;
            let shown = shown(&redactor, &path, &content);
            changes.push((path, None, shown));
        }
        let mut contents = Vec::new();
        for (path, from, shown) in changes {
            let content = match shown {
                Shown::Same => continue,
                Shown::Text(text) => Some(text),
                Shown::Nothing => None,
            };
            if let Some(entry) = from {
                let blob = content.as_ref().map(|it| self.repo()?.0.blob(it).git());
                let to = blob.transpose()?.map(|blob| FileEntry { blob, ..entry });
                if tracked.contains_key(&path) {
                    repo::set(tracked, &path, to);
                }
                let path = path.clone();
                self.state.generated.push(Delta { path, from, to });
            }
            self.state.withheld.insert(path.clone());
            contents.push((path, from.map_or(Kind::Plain, |it| it.kind), content));
        }
        self.save()?;
        for (path, kind, content) in contents {
            match content {
                Some(content) => self.disk.put(&path, kind, &content)?,
                None => self.disk.remove(&path)?,
            }
        }
        Ok(())
    }

    /// Has the copy's git give placeholders for the secrets in earlier versions of files, too.
    pub(super) fn withhold_history(&self, present: &Files) -> Result<()> {
        let (project, repo) = (&self.slot.project, self.repo()?);
        let (redactor, history) = (self.slot.redactor()?, Odb::new().git()?);
        history
            .add_disk_alternate(&disk::slashed(&project.private("history")))
            .git()?;
        let present = HashSet::<Oid>::from_iter(present.values().map(|it| it.blob));
        let versions = project.past_versions().into_iter();
        let past = versions.filter(|it| !present.contains(&it.blob) && history.exists(it.blob));
        let past = past.map(|it| (it.path, it.blob));
        let mut replaced = BTreeMap::new();
        for (_, blob, shown) in self.secrets_in(&redactor, &history, past, CLEAN_HISTORY)? {
            let text = match shown {
                Shown::Same => continue,
                Shown::Text(text) => text,
                Shown::Nothing => WITHHELD_VERSION.into(),
            };
            replaced.insert(blob, repo.0.blob(&text).git()?);
        }
        // A file that has not changed for long is in none of those.
        for delta in &self.state.generated {
            if let Some(from) = delta.from.filter(|it| !present.contains(&it.blob))
                && self.state.withheld.contains(&delta.path)
            {
                let notice = || repo.0.blob(WITHHELD_VERSION.as_bytes()).git();
                replaced.insert(from.blob, delta.to.map_or_else(notice, |it| Ok(it.blob))?);
            }
        }
        let lines = (replaced.iter()).map(|(old, new)| format!("{new} refs/replace/{old}\n"));
        let file = ".git/packed-refs";
        let refs = if_present(self.disk.read(file, u64::MAX)).at(self.disk.full(file))?;
        let refs = [refs.unwrap_or_default(), String::from_iter(lines).into()].concat();
        self.disk.put(file, Kind::Plain, &refs)
    }

    /// The `blobs` that are not shown as they are. Those that are, are noted in the file `cache`.
    fn secrets_in(
        &self,
        redactor: &Redactor,
        odb: &Odb,
        blobs: impl Iterator<Item = (String, Oid)>,
        cache: &str,
    ) -> Result<Vec<(String, Oid, Shown)>> {
        let (file, mut mark) = (self.slot.project.private(cache), redactor.mark());
        mark.push(SCAN_REVISION);
        let noted = fs::read(&file).unwrap_or_default();
        let is_whole = |blobs: &&[u8]| blobs.len().is_multiple_of(OID_BYTES);
        let noted = noted
            .strip_prefix(&mark[..])
            .filter(is_whole)
            .unwrap_or_default();
        let known = HashSet::<&[u8]>::from_iter(noted.chunks_exact(OID_BYTES));
        let (mut found, mut clean, mut has_news) = (Vec::new(), mark, false);
        for (path, blob) in blobs {
            self.caller.still_waiting()?;
            let is_ordinary = redactor.is_ordinary(&path);
            if !is_ordinary && !redactor.is_secret_file(&path) {
                continue;
            }
            if !(is_ordinary && known.contains(blob.as_bytes())) {
                let shown = match odb.read_header(blob).git()?.0 > MAX_FILE_BYTES {
                    true if is_ordinary => Shown::Same,
                    true => Shown::Nothing,
                    false => shown(redactor, &path, odb.read(blob).git()?.data()),
                };
                if !is_ordinary || !matches!(shown, Shown::Same) {
                    found.push((path, blob, shown));
                    continue;
                }
                has_news = true;
            }
            clean.extend(blob.as_bytes());
        }
        if has_news {
            // Other copies may be reading it.
            let partial = self.slot.folder.join(cache);
            (fs::write(&partial, clean).and_then(|()| platform::rename(&partial, &file)))
                .at(&file)?;
        }
        Ok(found)
    }

    /// The regular files of `copy_files`.
    fn brought_files(&self) -> Vec<String> {
        let walks = self.state.brought.iter().flat_map(|path| {
            let walk = WalkDir::new(self.disk.full(path)).follow_root_links(false);
            walk.into_iter()
                .filter_entry(|it| !dependencies::is_dependency(it.path()))
        });
        let inside = |entry: walkdir::DirEntry| {
            Some(disk::slashed(
                entry.path().strip_prefix(&self.slot.tree).ok()?,
            ))
        };
        let is_plain =
            |path: &String| matches!(self.disk.look(path), Ok(Found::File(it)) if it.is_file());
        walks
            .flatten()
            .filter_map(inside)
            .filter(is_plain)
            .collect()
    }
}

fn shown(redactor: &Redactor, path: &str, content: &[u8]) -> Shown {
    let is_text = content.len() <= MAX_FILE_BYTES && !is_binary(content);
    // Random bytes pass for text in some encoding.
    if redactor.is_secret_file(path) && !(is_text && str::from_utf8(content).is_ok()) {
        return Shown::Nothing;
    } else if !is_text {
        return Shown::Same;
    }
    let file = Editable::of(content);
    let text = (file.as_ref()).map_or_else(|| decode(content), |it| it.text.as_str().into());
    match redactor.redact(Some(path), &text) {
        Cow::Borrowed(_) => Shown::Same,
        Cow::Owned(text) => {
            (file.and_then(|it| it.encode(&text).ok())).map_or(Shown::Nothing, Shown::Text)
        }
    }
}
