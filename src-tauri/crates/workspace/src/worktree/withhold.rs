//! An outside agent reads its copy with tools of its own, so there the placeholders are on the disk.

use std::{borrow::Cow, collections::HashSet, fs};

use walkdir::WalkDir;

use super::{Held, Worktree};
use crate::{
    dependencies,
    disk::{self, Found},
    error::{GitContext, IoContext, Result},
    repo::{self, Entry, Files, Kind, Step},
    secrets::Redactor,
};

/// A larger file is data, and is looked at only if its name says that it is secret.
const MAX_BYTES: u64 = 1 << 20;
/// The redactor's mark, and then the blobs in which it found nothing.
const CLEAN_BLOBS: &str = "clean-blobs";
const OID_BYTES: usize = 20;

/// What an outside agent gets of a file.
enum Shown {
    Same,
    Text(Vec<u8>),
    /// It is secret, and no text in which a placeholder could stand.
    Nothing,
}

impl Worktree {
    /// The files in which an outside agent finds placeholders.
    pub async fn withheld_files(&self) -> Result<Vec<String>> {
        self.hold(|held| Ok(held.state.withheld.iter().cloned().collect()))
            .await
    }
}

impl Held<'_> {
    /// Like the set-up's changes, these stay out of the result; `tracked` is given them.
    pub(super) fn withhold_secrets(&mut self, tracked: &mut Files) -> Result<()> {
        let redactor = self.slot.redactor()?;
        let mut changes = self.secrets_in_files(&redactor, tracked)?;
        for path in self.brought_files() {
            let content = self
                .disk
                .read(&path, MAX_BYTES + 1)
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
                let to = blob.transpose()?.map(|blob| Entry { blob, ..entry });
                if tracked.contains_key(&path) {
                    repo::set(tracked, &path, to);
                }
                let path = path.clone();
                self.state.generated.push(Step { path, from, to });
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

    /// `git show` and `git log -p` would print what the history has of these files.
    pub(super) fn withhold_from_diffs(&self) -> Result<()> {
        let plain =
            |path: &String| path.replace(|c: char| c.is_whitespace() || "[\\".contains(c), "?");
        let lines = self
            .state
            .withheld
            .iter()
            .map(|it| format!("/{} -diff\n", plain(it)));
        (self.disk).put(
            ".git/info/attributes",
            Kind::Plain,
            String::from_iter(lines).as_bytes(),
        )
    }

    fn secrets_in_files(
        &self,
        redactor: &Redactor,
        tracked: &Files,
    ) -> Result<Vec<(String, Option<Entry>, Shown)>> {
        let (file, mark) = (self.slot.project.private(CLEAN_BLOBS), redactor.mark());
        let noted = fs::read(&file).unwrap_or_default();
        let noted = noted.strip_prefix(&mark[..]).unwrap_or_default();
        let known = HashSet::<&[u8]>::from_iter(noted.chunks_exact(OID_BYTES));
        let (mut found, mut clean, mut has_news) = (Vec::new(), mark, false);
        let odb = self.repo()?.0.odb().git()?;
        for (path, entry) in self.files(tracked)? {
            self.caller.still_waiting()?;
            let is_ordinary = redactor.is_ordinary(&path);
            if entry.kind == Kind::Link || !is_ordinary && !redactor.is_secret_file(&path) {
                continue;
            }
            if !(is_ordinary && known.contains(entry.blob.as_bytes())) {
                let shown = match odb.read_header(entry.blob).git()?.0 as u64 > MAX_BYTES {
                    true if is_ordinary => Shown::Same,
                    true => Shown::Nothing,
                    false => shown(redactor, &path, self.repo()?.blob(entry)?.content()),
                };
                if !is_ordinary || !matches!(shown, Shown::Same) {
                    found.push((path, Some(entry), shown));
                    continue;
                }
                has_news = true;
            }
            clean.extend(entry.blob.as_bytes());
        }
        if has_news {
            // Other copies may be reading it.
            let partial = self.slot.folder.join(CLEAN_BLOBS);
            (fs::write(&partial, clean).and_then(|()| fs::rename(&partial, &file))).at(&file)?;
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
    let is_whole = content.len() as u64 <= MAX_BYTES && !content.contains(&0);
    match str::from_utf8(content).ok().filter(|_| is_whole) {
        Some(text) => match redactor.redact(Some(path), text) {
            Cow::Borrowed(_) => Shown::Same,
            Cow::Owned(text) => Shown::Text(text.into_bytes()),
        },
        None if redactor.is_secret_file(path) => Shown::Nothing,
        None => Shown::Same,
    }
}
